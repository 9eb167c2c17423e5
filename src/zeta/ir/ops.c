#include "zeta/ir/ops.h"

static const WeftTypeInfo types[WEFT_TYPE_COUNT] = {
    [WEFT_VOID] = {.name = "void"},
    [WEFT_BOOL] = {.name = "bool", .size = 1},
    [WEFT_I8] = {.name = "i8", .size = 1, .is_integer = true, .is_signed = true},
    [WEFT_U8] = {.name = "u8", .size = 1, .is_integer = true},
    [WEFT_I16] = {.name = "i16", .size = 2, .is_integer = true, .is_signed = true},
    [WEFT_U16] = {.name = "u16", .size = 2, .is_integer = true},
    [WEFT_I32] = {.name = "i32", .size = 4, .is_integer = true, .is_signed = true},
    [WEFT_U32] = {.name = "u32", .size = 4, .is_integer = true},
    [WEFT_I64] = {.name = "i64", .size = 8, .is_integer = true, .is_signed = true},
    [WEFT_U64] = {.name = "u64", .size = 8, .is_integer = true},
    [WEFT_F32] = {.name = "f32", .size = 4, .is_float = true},
    [WEFT_F64] = {.name = "f64", .size = 8, .is_float = true},
};

enum {
    NOTHING = 1 << WEFT_VOID,
    TRUTH = 1 << WEFT_BOOL,
    I16 = 1 << WEFT_I16,
    I32 = 1 << WEFT_I32,
    U32 = 1 << WEFT_U32,
    F32 = 1 << WEFT_F32,
    WORDS = I32 | U32,
    INTEGERS = (1 << (WEFT_U64 + 1)) - (1 << WEFT_I8),
    FLOATS = F32 | 1 << WEFT_F64,
    NUMBERS = INTEGERS | FLOATS,
    BITS = INTEGERS | TRUTH,
    ANY = NUMBERS | TRUTH,

    SWAPS = WEFT_TRAIT_COMMUTATIVE,
    WRITES = WEFT_TRAIT_ARRAY | WEFT_TRAIT_WRITES,
    REPEATS = WEFT_TRAIT_OPENS | WEFT_TRAIT_REPEATS
};

static const WeftOpInfo ops[WEFT_OP_COUNT] = {
    [WEFT_OP_NONE] = {"none", 0, WEFT_CLASS_PURE, NOTHING | ANY, 0},
    [WEFT_OP_CONST] = {"const", 0, WEFT_CLASS_PURE, ANY, 0},
    [WEFT_OP_PARAM] = {"param", 0, WEFT_CLASS_PURE, ANY, WEFT_TRAIT_REF},
    [WEFT_OP_ADD] = {"add", 2, WEFT_CLASS_ARITHMETIC, NUMBERS, SWAPS},
    [WEFT_OP_SUB] = {"sub", 2, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_MUL] = {"mul", 2, WEFT_CLASS_ARITHMETIC, NUMBERS, SWAPS},
    [WEFT_OP_DIV] = {"div", 2, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_REM] = {"rem", 2, WEFT_CLASS_ARITHMETIC, INTEGERS, 0},
    [WEFT_OP_NEG] = {"neg", 1, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_ABS] = {"abs", 1, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_MIN] = {"min", 2, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_MAX] = {"max", 2, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_AND] = {"and", 2, WEFT_CLASS_ARITHMETIC, BITS, SWAPS},
    [WEFT_OP_OR] = {"or", 2, WEFT_CLASS_ARITHMETIC, BITS, SWAPS},
    [WEFT_OP_XOR] = {"xor", 2, WEFT_CLASS_ARITHMETIC, BITS, SWAPS},
    [WEFT_OP_NOT] = {"not", 1, WEFT_CLASS_ARITHMETIC, BITS, 0},
    [WEFT_OP_SHL] = {"shl", 2, WEFT_CLASS_ARITHMETIC, INTEGERS, 0},
    [WEFT_OP_SHR] = {"shr", 2, WEFT_CLASS_ARITHMETIC, INTEGERS, 0},
    [WEFT_OP_COUNT_ONES] = {"count_ones", 1, WEFT_CLASS_ARITHMETIC, INTEGERS, 0},
    [WEFT_OP_LEADING_ZEROS] = {"leading_zeros", 1, WEFT_CLASS_ARITHMETIC, INTEGERS, 0},
    [WEFT_OP_MUL_Q15] = {"mul_q15", 2, WEFT_CLASS_ARITHMETIC, I16, SWAPS},
    [WEFT_OP_SQRT] = {"sqrt", 1, WEFT_CLASS_ARITHMETIC, FLOATS, 0},
    [WEFT_OP_FLOOR] = {"floor", 1, WEFT_CLASS_ARITHMETIC, FLOATS, 0},
    [WEFT_OP_CEIL] = {"ceil", 1, WEFT_CLASS_ARITHMETIC, FLOATS, 0},
    [WEFT_OP_TRUNC] = {"trunc", 1, WEFT_CLASS_ARITHMETIC, FLOATS, 0},
    [WEFT_OP_EQ] = {"eq", 2, WEFT_CLASS_ARITHMETIC, TRUTH, WEFT_TRAIT_COMPARES | SWAPS},
    [WEFT_OP_NE] = {"ne", 2, WEFT_CLASS_ARITHMETIC, TRUTH, WEFT_TRAIT_COMPARES | SWAPS},
    [WEFT_OP_LT] = {"lt", 2, WEFT_CLASS_ARITHMETIC, TRUTH, WEFT_TRAIT_COMPARES},
    [WEFT_OP_LE] = {"le", 2, WEFT_CLASS_ARITHMETIC, TRUTH, WEFT_TRAIT_COMPARES},
    [WEFT_OP_SELECT] = {"select", 3, WEFT_CLASS_ARITHMETIC, ANY, 0},
    [WEFT_OP_CAST] = {"cast", 1, WEFT_CLASS_ARITHMETIC, ANY, 0},
    [WEFT_OP_BITCAST] = {"bitcast", 1, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_ASSUME] = {"assume", 3, WEFT_CLASS_ARITHMETIC, NUMBERS, 0},
    [WEFT_OP_VAR] = {"var", 0, WEFT_CLASS_STATE, ANY, 0},
    [WEFT_OP_GET] = {"get", 1, WEFT_CLASS_STATE, ANY, 0},
    [WEFT_OP_SET] = {"set", 2, WEFT_CLASS_EFFECT, NOTHING, 0},
    [WEFT_OP_LENGTH] = {"length", 0, WEFT_CLASS_PURE, U32, WEFT_TRAIT_ARRAY},
    [WEFT_OP_LOAD] = {"load", 1, WEFT_CLASS_STATE, ANY, WEFT_TRAIT_ARRAY},
    [WEFT_OP_STORE] = {"store", 2, WEFT_CLASS_EFFECT, NOTHING, WRITES},
    [WEFT_OP_ATOMIC_ADD] = {"atomic_add", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_MIN] = {"atomic_min", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_MAX] = {"atomic_max", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_AND] = {"atomic_and", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_OR] = {"atomic_or", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_XOR] = {"atomic_xor", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_EXCHANGE] = {"atomic_exchange", 2, WEFT_CLASS_EFFECT, WORDS, WRITES},
    [WEFT_OP_ATOMIC_COMPARE_EXCHANGE] = {"atomic_compare_exchange", 3, WEFT_CLASS_EFFECT, WORDS,
                                         WRITES},
    [WEFT_OP_TAPS] = {"taps", 2, WEFT_CLASS_STATE, I32 | F32, WEFT_TRAIT_ARRAY},
    [WEFT_OP_IF] = {"if", 1, WEFT_CLASS_REGION, NOTHING, WEFT_TRAIT_OPENS},
    [WEFT_OP_ELSE] = {"else", 0, WEFT_CLASS_REGION, NOTHING, 0},
    [WEFT_OP_LOOP] = {"loop", 0, WEFT_CLASS_REGION, NOTHING, REPEATS},
    [WEFT_OP_FOR] = {"for", 2, WEFT_CLASS_REGION, INTEGERS, REPEATS},
    [WEFT_OP_EACH] = {"each", 2, WEFT_CLASS_REGION, I32, REPEATS},
    [WEFT_OP_END] = {"end", 0, WEFT_CLASS_REGION, NOTHING, 0},
    [WEFT_OP_BREAK] = {"break", 0, WEFT_CLASS_REGION, NOTHING, 0},
    [WEFT_OP_CONTINUE] = {"continue", 0, WEFT_CLASS_REGION, NOTHING, 0},
    [WEFT_OP_LOCAL_ID] = {"local_id", 0, WEFT_CLASS_PURE, U32, WEFT_TRAIT_REF},
    [WEFT_OP_GROUP_ID] = {"group_id", 0, WEFT_CLASS_PURE, U32, WEFT_TRAIT_REF},
    [WEFT_OP_GROUP_COUNT] = {"group_count", 0, WEFT_CLASS_PURE, U32, WEFT_TRAIT_REF},
    [WEFT_OP_BARRIER] = {"barrier", 0, WEFT_CLASS_EFFECT, NOTHING, 0},
    [WEFT_OP_COORD] = {"coord", 0, WEFT_CLASS_PURE, I32, WEFT_TRAIT_REF},
    [WEFT_OP_UNIFORM] = {"uniform", 0, WEFT_CLASS_PURE, ANY, WEFT_TRAIT_REF},
    [WEFT_OP_READ] = {"read", 2, WEFT_CLASS_PURE, ANY, WEFT_TRAIT_REF},
    [WEFT_OP_OUTPUT] = {"output", 1, WEFT_CLASS_EFFECT, NOTHING, WEFT_TRAIT_REF},
};

const WeftTypeInfo *weft_type_info(WeftType type)
{
    return &types[(unsigned)type < WEFT_TYPE_COUNT ? type : WEFT_VOID];
}

const WeftOpInfo *weft_op_info(WeftOp op)
{
    return &ops[(unsigned)op < WEFT_OP_COUNT ? op : WEFT_OP_NONE];
}

bool weft_op_has(WeftOp op, WeftOpTrait trait)
{
    return (weft_op_info(op)->traits & (uint32_t)trait) != 0;
}

WeftValue weft_ir_region_end(const WeftIr *ir, WeftValue start, WeftValue *otherwise)
{
    if (otherwise)
        *otherwise = 0;
    size_t depth = 0;
    for (WeftValue v = start + 1; v < ir->inst_count; v++) {
        const WeftOp op = ir->insts[v].op;
        if (weft_op_has(op, WEFT_TRAIT_OPENS))
            depth++;
        else if (op == WEFT_OP_ELSE && depth == 0 && otherwise)
            *otherwise = v;
        else if (op == WEFT_OP_END && depth-- == 0)
            return v;
    }
    return 0;
}

void weft_ir_match_regions(const WeftIr *ir, WeftValue *partners)
{
    /* While an arm is open, its entry links it to the arm around it, so no stack is needed. An
     * ELSE links to its IF. */
    WeftValue open = 0;
    for (WeftValue v = 0; v < ir->inst_count; v++) {
        const WeftOp op = ir->insts[v].op;
        partners[v] = 0;
        if (weft_op_has(op, WEFT_TRAIT_OPENS) || op == WEFT_OP_ELSE) {
            partners[v] = open;
            open = v;
        } else if (op == WEFT_OP_END) {
            const WeftValue arm = open;
            const WeftValue opener = ir->insts[arm].op == WEFT_OP_ELSE ? partners[arm] : arm;
            open = partners[opener];
            partners[opener] = arm;
            partners[arm] = v;
            partners[v] = opener;
        } else if (op == WEFT_OP_BREAK || op == WEFT_OP_CONTINUE) {
            WeftValue loop = open;
            while (loop && !weft_op_has(ir->insts[loop].op, WEFT_TRAIT_REPEATS))
                loop = partners[loop];
            partners[v] = loop;
        }
    }
}

bool weft_array_is_read_only(const WeftArray *array)
{
    return array->kind == WEFT_ARRAY_CONSTANT ||
           (array->kind == WEFT_ARRAY_BUFFER && !array->writable);
}

bool weft_inst_is_pure(const WeftIr *ir, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_LOAD || inst->op == WEFT_OP_TAPS)
        return inst->ref < ir->array_count && weft_array_is_read_only(&ir->arrays[inst->ref]);
    const WeftOpClass op_class = weft_op_info(inst->op)->op_class;
    return op_class == WEFT_CLASS_ARITHMETIC || op_class == WEFT_CLASS_PURE;
}
