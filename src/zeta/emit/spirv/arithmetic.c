/* The operations on values. */
#include <spirv/unified1/GLSL.std.450.h>

#include "zeta/emit/spirv/encoder.h"

enum { MATHS = 1 << 16 }; /* Marks an instruction of GLSL.std.450. */

/* By the type of the first operand. */
typedef struct Spelling {
    uint32_t integer, real, truth;
} Spelling;

static const Spelling spellings[WEFT_SH_COUNT] = {
    [WEFT_SH_ADD] = {SpvOpIAdd, SpvOpFAdd, 0},
    [WEFT_SH_SUB] = {SpvOpISub, SpvOpFSub, 0},
    [WEFT_SH_MUL] = {SpvOpIMul, SpvOpFMul, 0},
    [WEFT_SH_DIV] = {SpvOpUDiv, SpvOpFDiv, 0},
    [WEFT_SH_SIGNED_DIV] = {SpvOpSDiv, 0, 0},
    [WEFT_SH_REM] = {SpvOpUMod, 0, 0},
    [WEFT_SH_NEG] = {SpvOpSNegate, SpvOpFNegate, 0},
    [WEFT_SH_ABS] = {MATHS + GLSLstd450SAbs, MATHS + GLSLstd450FAbs, 0},
    [WEFT_SH_MIN] = {MATHS + GLSLstd450UMin, MATHS + GLSLstd450NMin, 0},
    [WEFT_SH_MAX] = {MATHS + GLSLstd450UMax, MATHS + GLSLstd450NMax, 0},
    [WEFT_SH_SIGNED_MIN] = {MATHS + GLSLstd450SMin, 0, 0},
    [WEFT_SH_SIGNED_MAX] = {MATHS + GLSLstd450SMax, 0, 0},
    [WEFT_SH_AND] = {SpvOpBitwiseAnd, 0, SpvOpLogicalAnd},
    [WEFT_SH_OR] = {SpvOpBitwiseOr, 0, SpvOpLogicalOr},
    [WEFT_SH_XOR] = {SpvOpBitwiseXor, 0, SpvOpLogicalNotEqual},
    [WEFT_SH_NOT] = {SpvOpNot, 0, SpvOpLogicalNot},
    [WEFT_SH_SHL] = {SpvOpShiftLeftLogical, 0, 0},
    [WEFT_SH_SHR] = {SpvOpShiftRightLogical, 0, 0},
    [WEFT_SH_SIGNED_SHR] = {SpvOpShiftRightArithmetic, 0, 0},
    [WEFT_SH_FIELD] = {SpvOpBitFieldUExtract, 0, 0},
    [WEFT_SH_SIGNED_FIELD] = {SpvOpBitFieldSExtract, 0, 0},
    [WEFT_SH_COUNT_ONES] = {SpvOpBitCount, 0, 0},
    [WEFT_SH_HIGHEST_BIT] = {MATHS + GLSLstd450FindUMsb, 0, 0},
    [WEFT_SH_SQRT] = {0, MATHS + GLSLstd450Sqrt, 0},
    [WEFT_SH_FLOOR] = {0, MATHS + GLSLstd450Floor, 0},
    [WEFT_SH_CEIL] = {0, MATHS + GLSLstd450Ceil, 0},
    [WEFT_SH_TRUNC] = {0, MATHS + GLSLstd450Trunc, 0},
    [WEFT_SH_EQ] = {SpvOpIEqual, SpvOpFOrdEqual, SpvOpLogicalEqual},
    [WEFT_SH_NE] = {SpvOpINotEqual, SpvOpFUnordNotEqual, SpvOpLogicalNotEqual},
    [WEFT_SH_LT] = {SpvOpULessThan, SpvOpFOrdLessThan, 0},
    [WEFT_SH_LE] = {SpvOpULessThanEqual, SpvOpFOrdLessThanEqual, 0},
    [WEFT_SH_SIGNED_LT] = {SpvOpSLessThan, 0, 0},
    [WEFT_SH_SIGNED_LE] = {SpvOpSLessThanEqual, 0, 0},
    [WEFT_SH_SELECT] = {0, 0, SpvOpSelect},
    [WEFT_SH_CONVERT] = {SpvOpUConvert, SpvOpConvertFToU, 0},
    [WEFT_SH_SIGNED_CONVERT] = {SpvOpSConvert, SpvOpConvertFToS, 0},
    [WEFT_SH_BITCAST] = {SpvOpBitcast, SpvOpBitcast, 0},
};

/* For the operations that are spelt otherwise when they give a float. */
static const Spelling to_real[WEFT_SH_COUNT] = {
    [WEFT_SH_CONVERT] = {SpvOpConvertUToF, SpvOpFConvert, 0},
    [WEFT_SH_SIGNED_CONVERT] = {SpvOpConvertSToF, SpvOpFConvert, 0},
};

uint32_t weft_spv_arithmetic(WeftSpvEncoder *e, const WeftShaderInst *inst)
{
    const WeftTypeInfo *from = weft_type_info(e->shader->insts[inst->args[0]].type);
    const bool gives_real = weft_type_info(inst->type)->is_float;
    const Spelling *row =
        gives_real && to_real[inst->op].real ? &to_real[inst->op] : &spellings[inst->op];
    const uint32_t code = from->is_float ? row->real : from->is_integer ? row->integer : row->truth;
    uint32_t operands[5] = {e->maths, code - MATHS};
    size_t count = code >= MATHS ? 2 : 0;
    for (size_t i = 0; i < 3 && inst->args[i]; i++)
        operands[count++] = e->ids[inst->args[i]];
    const uint32_t id = weft_spv_value(e, code >= MATHS ? SpvOpExtInst : (SpvOp)code,
                                       weft_spv_type(e, inst->type), operands, count);
    if (gives_real && inst->op < WEFT_SH_EQ)
        weft_spv_put(e, WEFT_SPV_DECORATIONS, SpvOpDecorate,
                     WEFT_WORDS(id, SpvDecorationNoContraction));
    return id;
}
