/* What the builder, its rewrite rules and the passes share. */
#ifndef WEFT_ZETA_IR_BUILDER_H
#define WEFT_ZETA_IR_BUILDER_H

#include "zeta/ir/ops.h"
#include "zeta/ir/ranges.h"

typedef struct WeftPlace {
    WeftValue arm;   /* The opener or ELSE whose arm holds the instruction, or 0. */
    WeftValue level; /* The latest loop that its value may change with, or 0. */
    bool closed;     /* For an opener or an ELSE: its arm has ended. */
} WeftPlace;

typedef struct WeftIrBuilder {
    WeftPlace *places; /* One per instruction, as are the walk's ranges. */
    WeftRangeWalk walk;
    WeftValue *table; /* Pure instructions, hashed; a power of two long and at most half full. */
    size_t place_capacity, range_capacity, table_size, table_used;
    WeftValue arm;
    uint32_t rule_depth;
    bool marks_in_range;
} WeftIrBuilder;

/* Records the builder's first failure, and returns 0. */
WeftValue weft_ir_fail(WeftIr *ir, WeftStatus status);

/* An empty IR with `from`'s name, workgroup, parameters and sources. NULL without memory. */
WeftIr *weft_ir_create_like(const WeftIr *from);
/* Adds an array whose hash and range are known at the next index, even if an equal one is there. */
uint32_t weft_ir_push_array(WeftIr *ir, const WeftArray *array);
uint32_t weft_ir_share_source(WeftIr *ir, const WeftIrSource *source);
void weft_ir_release_sources(WeftIr *ir);
uint64_t weft_ir_hash(uint64_t hash, const void *data, size_t size);
/* The instruction that weft_ir_import() would append. */
WeftInst weft_ir_translate(WeftIr *to, const WeftIr *from, WeftValue value, const WeftValue *map,
                           uint32_t *array_map);

/* The rule about types and references that an instruction breaks, or NULL. Its operands exist. */
const char *weft_inst_fault(const WeftIr *ir, const WeftInst *inst);

/* Rewrite rules. Each gives a value equal to the well-typed `inst`, or 0 if it knows none better.
 */
WeftValue weft_simplify(WeftIr *ir, const WeftInst *inst);
WeftValue weft_simplify_integer(WeftIr *ir, const WeftInst *inst);

static inline WeftInterval weft_ir_range(const WeftIr *ir, WeftValue value)
{
    return ir->builder->walk.ranges[value];
}

/* Whether `value` is `op` of some `*operand` and the `*constant`. */
static inline bool weft_ir_match(const WeftIr *ir, WeftValue value, WeftOp op, WeftValue *operand,
                                 WeftScalar *constant)
{
    const WeftInst *inst = &ir->insts[value];
    if (inst->op != op || !weft_ir_constant(ir, inst->args[1], constant))
        return false;
    *operand = inst->args[0];
    return true;
}

#endif
