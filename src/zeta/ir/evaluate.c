/* The arithmetic of the IR. Constant folding and the interpreter both come here. */
#include <math.h>
#include <string.h>

#include "zeta/ir/ops.h"

WeftScalar weft_scalar_wrap(WeftType type, uint64_t bits)
{
    switch (type) {
    case WEFT_BOOL:
        return (WeftScalar){.u = bits & 1};
    case WEFT_I8:
        return (WeftScalar){.u = ((bits & 0xff) ^ 0x80) - 0x80};
    case WEFT_U8:
        return (WeftScalar){.u = (uint8_t)bits};
    case WEFT_I16:
        return (WeftScalar){.i = (int16_t)bits};
    case WEFT_U16:
        return (WeftScalar){.u = (uint16_t)bits};
    case WEFT_I32:
        return (WeftScalar){.i = (int32_t)bits};
    case WEFT_U32:
        return (WeftScalar){.u = (uint32_t)bits};
    default:
        return (WeftScalar){.u = bits};
    }
}

static bool is_float(WeftType type)
{
    return type == WEFT_F32 || type == WEFT_F64;
}

double weft_scalar_to_double(WeftType type, WeftScalar value)
{
    if (is_float(type))
        return value.f;
    return type == WEFT_U64 ? (double)value.u : (double)value.i;
}

/* The processor's own conversions change a signalling NaN, which a copy or a BITCAST must not. */
static WeftScalar widen_f32(uint32_t bits)
{
    float single;
    memcpy(&single, &bits, sizeof single);
    if (!isnan(single))
        return (WeftScalar){.f = single};
    return (WeftScalar){.u = (uint64_t)(bits >> 31) << 63 | UINT64_C(0x7ff) << 52 |
                             (uint64_t)(bits & 0x7fffff) << 29};
}

static uint32_t narrow_f32(WeftScalar value)
{
    if (isnan(value.f))
        return (uint32_t)(value.u >> 63 << 31 | 0x7f800000 | (value.u >> 29 & 0x7fffff));
    const float single = (float)value.f;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

WeftScalar weft_scalar_load(WeftType type, const void *elements, size_t index)
{
    const uint8_t *bytes = elements;
    uint16_t half;
    uint32_t word;
    WeftScalar whole;
    switch (type) {
    case WEFT_BOOL:
        return (WeftScalar){.u = bytes[index] != 0};
    case WEFT_I8:
    case WEFT_U8:
        return weft_scalar_wrap(type, bytes[index]);
    case WEFT_I16:
    case WEFT_U16:
        memcpy(&half, bytes + index * sizeof half, sizeof half);
        return weft_scalar_wrap(type, half);
    case WEFT_I32:
    case WEFT_U32:
    case WEFT_F32:
        memcpy(&word, bytes + index * sizeof word, sizeof word);
        return type == WEFT_F32 ? widen_f32(word) : weft_scalar_wrap(type, word);
    default:
        memcpy(&whole, bytes + index * sizeof whole, sizeof whole);
        return whole;
    }
}

void weft_scalar_store(WeftType type, void *elements, size_t index, WeftScalar value)
{
    uint8_t *bytes = elements;
    const uint16_t half = (uint16_t)value.u;
    const uint32_t word = type == WEFT_F32 ? narrow_f32(value) : (uint32_t)value.u;
    switch (type) {
    case WEFT_BOOL:
    case WEFT_I8:
    case WEFT_U8:
        bytes[index] = (uint8_t)value.u;
        break;
    case WEFT_I16:
    case WEFT_U16:
        memcpy(bytes + index * sizeof half, &half, sizeof half);
        break;
    case WEFT_I32:
    case WEFT_U32:
    case WEFT_F32:
        memcpy(bytes + index * sizeof word, &word, sizeof word);
        break;
    default:
        memcpy(bytes + index * sizeof value, &value, sizeof value);
    }
}

/* The largest value of an integer type. */
static uint64_t largest(const WeftTypeInfo *info)
{
    return UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
}

bool weft_float_fits(double value, WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    /* For 64 bits the conversion rounds up to the same power of two. */
    const double past = (double)largest(info) + 1;
    if (info->is_signed)
        return value < past && (value >= -past || value > -past - 1);
    return value < past && value > -1;
}

static WeftScalar float_to_integer(double value, WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    if (weft_float_fits(value, type))
        return type == WEFT_U64 ? (WeftScalar){.u = (uint64_t)value}
                                : (WeftScalar){.i = (int64_t)value};
    if (value > 0)
        return (WeftScalar){.u = largest(info)};
    return (WeftScalar){.u = value < 0 && info->is_signed ? ~largest(info) : 0};
}

static WeftScalar cast(WeftType type, WeftType from, WeftScalar a)
{
    if (type == WEFT_BOOL)
        return (WeftScalar){.u = is_float(from) ? a.f != 0 : a.u != 0};
    if (type == WEFT_F64)
        return (WeftScalar){.f = weft_scalar_to_double(from, a)};
    if (type != WEFT_F32)
        return is_float(from) ? float_to_integer(a.f, type) : weft_scalar_wrap(type, a.u);
    /* Going through a double would round a 64-bit integer twice. */
    if (is_float(from))
        return (WeftScalar){.f = (float)a.f};
    return (WeftScalar){.f = from == WEFT_U64 ? (float)a.u : (float)a.i};
}

static bool compare(WeftOp op, WeftType type, WeftScalar a, WeftScalar b)
{
    const bool equal = is_float(type) ? a.f == b.f : a.u == b.u;
    if (op == WEFT_OP_EQ || op == WEFT_OP_NE)
        return equal == (op == WEFT_OP_EQ);
    if (equal)
        return op == WEFT_OP_LE;
    if (is_float(type))
        return a.f < b.f;
    return type == WEFT_U64 ? a.u < b.u : a.i < b.i;
}

/* A double has over twice an f32's digits, so rounding these results again gives the f32 result. */
static double float_arithmetic(WeftOp op, double a, double b)
{
    switch (op) {
    case WEFT_OP_ADD:
        return a + b;
    case WEFT_OP_SUB:
        return a - b;
    case WEFT_OP_MUL:
        return a * b;
    case WEFT_OP_DIV:
        return a / b;
    case WEFT_OP_NEG:
        return -a;
    case WEFT_OP_ABS:
        return fabs(a);
    case WEFT_OP_SQRT:
        return sqrt(a);
    case WEFT_OP_FLOOR:
        return floor(a);
    case WEFT_OP_CEIL:
        return ceil(a);
    default:
        return trunc(a);
    }
}

static uint64_t divide(WeftOp op, WeftType type, WeftScalar a, WeftScalar b)
{
    if (b.u == 0)
        return 0;
    if (type == WEFT_U64)
        return op == WEFT_OP_DIV ? a.u / b.u : a.u % b.u;
    if (b.i == -1)
        return op == WEFT_OP_DIV ? 0 - a.u : 0;
    return (uint64_t)(op == WEFT_OP_DIV ? a.i / b.i : a.i % b.i);
}

static uint64_t bit_arithmetic(WeftOp op, WeftType type, WeftScalar a, WeftScalar b)
{
    const unsigned width = 8u * weft_type_info(type)->size;
    const unsigned shift = (unsigned)b.u & (width - 1) & 63;
    if (op == WEFT_OP_SHL)
        return a.u << shift;
    if (op == WEFT_OP_SHR)
        return type != WEFT_U64 && a.i < 0 ? ~(~a.u >> shift) : a.u >> shift;
    unsigned ones = 0, length = 0;
    for (unsigned bit = 0; bit < width; bit++) {
        if (a.u >> bit & 1) {
            ones++;
            length = bit + 1;
        }
    }
    return op == WEFT_OP_COUNT_ONES ? ones : width - length;
}

static uint64_t integer_arithmetic(WeftOp op, WeftType type, WeftScalar a, WeftScalar b)
{
    switch (op) {
    case WEFT_OP_ADD:
        return a.u + b.u;
    case WEFT_OP_SUB:
        return a.u - b.u;
    case WEFT_OP_MUL:
        return a.u * b.u;
    case WEFT_OP_DIV:
    case WEFT_OP_REM:
        return divide(op, type, a, b);
    case WEFT_OP_NEG:
        return 0 - a.u;
    case WEFT_OP_ABS:
        return type != WEFT_U64 && a.i < 0 ? 0 - a.u : a.u;
    case WEFT_OP_AND:
        return a.u & b.u;
    case WEFT_OP_OR:
        return a.u | b.u;
    case WEFT_OP_XOR:
        return a.u ^ b.u;
    case WEFT_OP_NOT:
        return ~a.u;
    case WEFT_OP_MUL_Q15:
        return (a.u * b.u + 0x4000) >> 15;
    default:
        return bit_arithmetic(op, type, a, b);
    }
}

WeftScalar weft_op_evaluate(WeftOp op, WeftType type, WeftType from, WeftScalar a, WeftScalar b,
                            WeftScalar c)
{
    uint8_t bytes[sizeof(WeftScalar)] = {0};
    switch (op) {
    case WEFT_OP_MIN:
        return compare(WEFT_OP_LT, type, a, b) ? a : b;
    case WEFT_OP_MAX:
        return compare(WEFT_OP_LT, type, b, a) ? a : b;
    case WEFT_OP_EQ:
    case WEFT_OP_NE:
    case WEFT_OP_LT:
    case WEFT_OP_LE:
        return (WeftScalar){.u = compare(op, from, a, b)};
    case WEFT_OP_SELECT:
        return a.u ? b : c;
    case WEFT_OP_CAST:
        return cast(type, from, a);
    case WEFT_OP_BITCAST:
        weft_scalar_store(from, bytes, 0, a);
        return weft_scalar_load(type, bytes, 0);
    case WEFT_OP_ASSUME:
        return a;
    default:
        break;
    }
    if (type == WEFT_F32)
        return (WeftScalar){.f = (float)float_arithmetic(op, a.f, b.f)};
    if (type == WEFT_F64)
        return (WeftScalar){.f = float_arithmetic(op, a.f, b.f)};
    return weft_scalar_wrap(type, integer_arithmetic(op, type, a, b));
}
