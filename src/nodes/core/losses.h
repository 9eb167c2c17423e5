/* What a job does about a damaged input, and the list of what that has cost. */
#ifndef WEFT_NODES_CORE_LOSSES_H
#define WEFT_NODES_CORE_LOSSES_H

#include <stddef.h>

#include "base/error.h"
#include "base/thread.h"

struct WeftNode;

typedef enum WeftDamagePolicy {
    WEFT_DAMAGE_FAIL,
    WEFT_DAMAGE_SALVAGE, /* Read on, and list the losses at the end. */
    WEFT_DAMAGE_WARN     /* Read on, and log each loss as it is met. */
} WeftDamagePolicy;

enum { WEFT_MOST_LOSSES = 100, WEFT_LOSS_CAUSE_SIZE = 256 };

/* A stretch of a stream that is missing, or is not as it was recorded. */
typedef struct WeftLoss {
    const char *file, *codec; /* They must outlive the list. */
    size_t stream;
    double from_s, to_s; /* As a player would show them. `to_s` is HUGE_VAL if it is unknown. */
    char cause[WEFT_LOSS_CAUSE_SIZE];
} WeftLoss;

/* Set `monitor` and `log`, and zero the rest. Once the run is over, read it freely. */
typedef struct WeftLosses {
    WeftMonitor *monitor;
    WeftLog log;
    WeftLoss items[WEFT_MOST_LOSSES];
    size_t count;
    size_t unlisted; /* Met when the list was full. */
} WeftLosses;

/* Fails with WEFT_DAMAGED, in words that name the file, the stream and the time. */
WeftStatus weft_loss_fail(const WeftLoss *loss, WeftError *err);

/* For a node that has met damage: fails, or lists the loss, as the policy says. On success the node
 * must end its step before it gives anything that follows the damage; see weft_node_mark_damage().
 */
WeftStatus weft_losses_meet(WeftLosses *losses, WeftDamagePolicy policy, struct WeftNode *node,
                            const WeftLoss *loss, WeftError *err);
/* A loss that has been met turns out to reach as far as `loss->to_s`. */
void weft_losses_extend(WeftLosses *losses, const WeftLoss *loss);

/* Orders them by file, stream and time, and joins those that overlap. */
void weft_losses_tidy(WeftLosses *losses);
/* Fails with `status`, and a message of the heading and the first few losses, one a line. */
WeftStatus weft_losses_tell(const WeftLosses *losses, WeftStatus status, const char *heading,
                            WeftError *err);

#endif
