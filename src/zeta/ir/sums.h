/* 32-bit integers as sums of multiples of other values, which shows indices that differ only by a
 * constant however they were written. */
#ifndef WEFT_ZETA_IR_SUMS_H
#define WEFT_ZETA_IR_SUMS_H

#include "zeta/ir/ir.h"

enum { WEFT_SUM_TERMS = 4 };

typedef struct WeftTerm {
    WeftValue value;
    uint32_t factor;
} WeftTerm;

/* Modulo 2^32. Terms are in rising order of value, and unused ones are zero. */
typedef struct WeftSum {
    WeftTerm terms[WEFT_SUM_TERMS];
    uint32_t count;
    uint32_t constant;
} WeftSum;

bool weft_type_is_index(WeftType type); /* i32 or u32. */

/* Fills `sums`, which has an entry per instruction. What is no such sum is its own one term. */
void weft_ir_sums(const WeftIr *ir, WeftSum *sums);

/* Whether the two differ by a constant; if so, `*distance` is b - a. */
bool weft_sum_distance(const WeftSum *a, const WeftSum *b, int32_t *distance);

#endif
