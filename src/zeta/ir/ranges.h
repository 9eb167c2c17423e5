/* Range analysis one instruction at a time, which lets the builder keep it up as it appends. */
#ifndef WEFT_ZETA_IR_RANGES_H
#define WEFT_ZETA_IR_RANGES_H

#include "zeta/ir/passes.h"

/* Below this size a double holds every integer. */
#define WEFT_EXACT_LIMIT 0x1p53

typedef struct WeftRangeWalk {
    const WeftRangeHints *hints;
    WeftInterval *ranges; /* A VAR's entry covers all that it has been set to so far. */
    bool workgroup_is_final;
    uint32_t depth;      /* Of open regions. */
    WeftValue last_loop; /* No open loop is later than this one; 0 if none is open. */
} WeftRangeWalk;

/* The range that a well-typed instruction has if it comes next. */
WeftInterval weft_range_of(const WeftIr *ir, const WeftRangeWalk *walk, const WeftInst *inst);
/* Moves past the next instruction, `value`, and records its range. */
void weft_range_step(const WeftIr *ir, WeftRangeWalk *walk, WeftValue value, WeftInterval range);

WeftInterval weft_range_of_type(WeftType type);
WeftInterval weft_range_of_scalar(WeftType type, WeftScalar value);
WeftInterval weft_range_of_elements(const WeftArray *array, size_t first, size_t last);
WeftInterval weft_range_union(WeftInterval a, WeftInterval b);

/* An arithmetic operation on one or two operands of the result's type. `same` says that both are
 * one value. */
WeftInterval weft_range_integer(WeftOp op, WeftType type, WeftInterval a, WeftInterval b,
                                bool same);
WeftInterval weft_range_float(WeftOp op, WeftType type, WeftInterval a, WeftInterval b, bool same);
/* What the integers from `low` to `high` become in `type`. */
WeftInterval weft_range_wrap(WeftType type, double low, double high);

/* Whether the integers from `low` to `high` are all exact as doubles, and values of `type`. */
bool weft_range_fits(WeftType type, double low, double high);
bool weft_range_has_minus_zero(WeftInterval range);

#endif
