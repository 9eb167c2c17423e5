/* Short ways to write IR in a test. */
#ifndef WEFT_TESTS_IR_BUILD_H
#define WEFT_TESTS_IR_BUILD_H

#include "support/random_ir.h"

static inline WeftValue i32(WeftIr *ir, int64_t value)
{
    return weft_ir_int(ir, WEFT_I32, value);
}

static inline WeftValue by(WeftIr *ir, WeftOp op, WeftValue a, double constant)
{
    return weft_ir_binary(ir, op, a, weft_ir_float(ir, weft_ir_type(ir, a), constant));
}

static inline WeftValue mark(WeftIr *ir, WeftOp op)
{
    return weft_ir_append(ir, (WeftInst){.op = op});
}

static inline WeftValue leaf(WeftIr *ir, WeftOp op, WeftType type, uint32_t ref)
{
    return weft_ir_append(ir, (WeftInst){.op = op, .type = type, .ref = ref});
}

static inline WeftValue param(WeftIr *ir, WeftType type)
{
    return leaf(ir, WEFT_OP_PARAM, type, weft_ir_add_param(ir, "p", type));
}

static inline uint32_t array(WeftIr *ir, WeftArrayKind kind, WeftType type, uint32_t length)
{
    return weft_ir_add_array(ir, &(WeftArray){"a", kind, type, length, .writable = true});
}

static inline WeftValue load(WeftIr *ir, uint32_t ref, WeftValue index)
{
    return weft_ir_append(ir, (WeftInst){WEFT_OP_LOAD, ir->arrays[ref].type, {index}, .ref = ref});
}

static inline WeftValue store(WeftIr *ir, uint32_t ref, WeftValue index, WeftValue value)
{
    return weft_ir_append(ir, (WeftInst){WEFT_OP_STORE, WEFT_VOID, {index, value}, .ref = ref});
}

static inline WeftValue count(WeftIr *ir, WeftOp op, int first, int end)
{
    const WeftValue from = i32(ir, first);
    return weft_ir_binary(ir, op, from, i32(ir, end));
}

#endif
