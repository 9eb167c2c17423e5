#include "nodes/core/losses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "graph/node.h"

enum { MOST_TOLD = 20 };

/* A live input that is bad throughout gets about one warning a stream in this time. */
#define WARNING_PERIOD_S 1.0

#define DAMAGE_FORMAT "%s: stream %zu (%s) is damaged at %.3f s: %s"

WeftStatus weft_loss_fail(const WeftLoss *loss, WeftError *err)
{
    return weft_fail(err, WEFT_DAMAGED, DAMAGE_FORMAT, loss->file, loss->stream, loss->codec,
                     loss->from_s, loss->cause);
}

static int compare_streams(const WeftLoss *a, const WeftLoss *b)
{
    const int by_file = strcmp(a->file, b->file);
    return by_file ? by_file : (a->stream > b->stream) - (a->stream < b->stream);
}

/* The listed loss in which this one starts, or less than `reach_s` after whose end; or NULL. */
static WeftLoss *find(WeftLosses *losses, const WeftLoss *loss, double reach_s)
{
    for (size_t i = losses->count; i-- > 0;) {
        WeftLoss *item = &losses->items[i];
        if (compare_streams(item, loss) == 0 && item->from_s <= loss->from_s &&
            loss->from_s <= item->to_s + reach_s)
            return item;
    }
    return NULL;
}

static void add(WeftLosses *losses, const WeftLoss *loss)
{
    WeftLoss *item = &losses->items[losses->count++];
    *item = *loss;
    item->cause[strcspn(item->cause, "\n")] = '\0';
}

static void list(WeftLosses *losses, const WeftLoss *loss)
{
    weft_monitor_lock(losses->monitor);
    WeftLoss *item = find(losses, loss, 0);
    if (item)
        item->to_s = fmax(item->to_s, loss->to_s);
    else if (losses->count < WEFT_MOST_LOSSES)
        add(losses, loss);
    else
        losses->unlisted++;
    weft_monitor_unlock(losses->monitor);
}

/* Here the list only remembers when the latest warnings were. */
static void warn(WeftLosses *losses, const WeftLoss *loss)
{
    weft_monitor_lock(losses->monitor);
    const bool is_new = !find(losses, loss, WARNING_PERIOD_S);
    if (is_new) {
        losses->count %= WEFT_MOST_LOSSES;
        add(losses, loss);
        losses->items[losses->count - 1].to_s = loss->from_s;
    }
    weft_monitor_unlock(losses->monitor);
    if (is_new)
        weft_log(&losses->log, WEFT_LOG_WARNING, DAMAGE_FORMAT, loss->file, loss->stream,
                 loss->codec, loss->from_s, loss->cause);
}

WeftStatus weft_losses_meet(WeftLosses *losses, WeftDamagePolicy policy, WeftNode *node,
                            const WeftLoss *loss, WeftError *err)
{
    if (policy == WEFT_DAMAGE_FAIL)
        return weft_loss_fail(loss, err);
    if (policy == WEFT_DAMAGE_WARN) {
        warn(losses, loss);
    } else {
        list(losses, loss);
        weft_node_mark_damage(node);
    }
    return WEFT_OK;
}

void weft_losses_extend(WeftLosses *losses, const WeftLoss *loss)
{
    weft_monitor_lock(losses->monitor);
    WeftLoss *item = find(losses, loss, 0);
    if (item)
        item->to_s = fmax(item->to_s, loss->to_s);
    weft_monitor_unlock(losses->monitor);
}

static int compare(const void *left, const void *right)
{
    const WeftLoss *a = left, *b = right;
    const int by_stream = compare_streams(a, b);
    return by_stream ? by_stream : (a->from_s > b->from_s) - (a->from_s < b->from_s);
}

void weft_losses_tidy(WeftLosses *losses)
{
    qsort(losses->items, losses->count, sizeof *losses->items, compare);
    size_t kept = 0;
    for (size_t i = 0; i < losses->count; i++) {
        const WeftLoss *loss = &losses->items[i];
        WeftLoss *last = kept ? &losses->items[kept - 1] : NULL;
        if (last && compare_streams(last, loss) == 0 && loss->from_s <= last->to_s)
            last->to_s = fmax(last->to_s, loss->to_s);
        else
            losses->items[kept++] = *loss;
    }
    losses->count = kept;
}

WeftStatus weft_losses_tell(const WeftLosses *losses, WeftStatus status, const char *heading,
                            WeftError *err)
{
    WeftText text = {0};
    const size_t told = WEFT_MIN(losses->count, (size_t)MOST_TOLD);
    for (size_t i = 0; i < told; i++) {
        const WeftLoss *loss = &losses->items[i];
        weft_text_printf(&text, "\n  %s: stream %zu (%s), %.3f s to ", loss->file, loss->stream,
                         loss->codec, loss->from_s);
        if (isfinite(loss->to_s))
            weft_text_printf(&text, "%.3f s: %s", loss->to_s, loss->cause);
        else
            weft_text_printf(&text, "the end: %s", loss->cause);
    }
    if (losses->count + losses->unlisted > told)
        weft_text_printf(&text, "\n  and %zu more", losses->count + losses->unlisted - told);
    /* The outputs may have their names by now, so the status stands even if memory has run out. */
    weft_fail(err, status, "%s%s", heading, text.data && !text.failed ? text.data : "");
    weft_text_release(&text);
    return status;
}
