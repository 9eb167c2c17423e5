/* What a job does about a damaged input, and the list of what that has cost. */
#ifndef WEFT_NODES_CORE_LOSSES_H
#define WEFT_NODES_CORE_LOSSES_H

typedef enum WeftDamagePolicy {
    WEFT_DAMAGE_FAIL,
    WEFT_DAMAGE_SALVAGE, /* Read on, and list the losses at the end. */
    WEFT_DAMAGE_WARN     /* Read on, and log each loss as it is met. */
} WeftDamagePolicy;

#endif
