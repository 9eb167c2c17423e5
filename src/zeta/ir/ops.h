/* Facts about each operation, and what the arithmetic ones compute. */
#ifndef WEFT_ZETA_IR_OPS_H
#define WEFT_ZETA_IR_OPS_H

#include "zeta/ir/ir.h"

typedef enum WeftOpClass {
    WEFT_CLASS_ARITHMETIC, /* A function of its operands alone: weft_op_evaluate() gives it. */
    WEFT_CLASS_PURE,       /* Also depends on what is fixed for an invocation, as a PARAM does. */
    WEFT_CLASS_STATE,      /* VAR, GET, LOAD and TAPS: no effect, but their place matters. */
    WEFT_CLASS_EFFECT,     /* SET, STORE, the atomics, BARRIER and OUTPUT. */
    WEFT_CLASS_REGION      /* Opens, divides, closes or leaves a region. */
} WeftOpClass;

typedef enum WeftOpTrait {
    WEFT_TRAIT_COMMUTATIVE = 1, /* MIN and MAX are so only on integers, and do not have it. */
    WEFT_TRAIT_COMPARES = 2,    /* Gives a bool from two operands of one type. */
    WEFT_TRAIT_ARRAY = 4,       /* `ref` names an array. */
    WEFT_TRAIT_WRITES = 8,      /* Writes to that array. */
    WEFT_TRAIT_OPENS = 16,      /* IF, LOOP, FOR and EACH. */
    WEFT_TRAIT_REPEATS = 32,    /* LOOP, FOR and EACH. */
    WEFT_TRAIT_REF = 64 /* `ref` is an axis, a parameter, a uniform, a stage or a channel. */
} WeftOpTrait;

typedef struct WeftOpInfo {
    const char *name;
    uint8_t operands; /* The rest of `args` are 0. */
    WeftOpClass op_class;
    uint32_t types; /* Bit t is set if the result may have type t. */
    uint32_t traits;
} WeftOpInfo;

const WeftOpInfo *weft_op_info(WeftOp op);
bool weft_op_has(WeftOp op, WeftOpTrait trait);

/* The END of the region that `start` opens, or of the IF that the ELSE `start` divides; 0 if it is
 * still open. `*otherwise`, unless NULL, becomes the region's ELSE, or 0. It scans the region. */
WeftValue weft_ir_region_end(const WeftIr *ir, WeftValue start, WeftValue *otherwise);

/* The same for all regions in one scan. `partners` has an entry per instruction. An IF's becomes
 * its ELSE if it has one, any other opener's and an ELSE's their END, an END's its opener, a
 * BREAK's and a CONTINUE's their loop, and the rest 0. The regions must be balanced. */
void weft_ir_match_regions(const WeftIr *ir, WeftValue *partners);

/* Whether nothing can change the array while the kernel runs. */
bool weft_array_is_read_only(const WeftArray *array);

/* Whether the instruction gives the same value wherever it is visible, and does nothing else. This
 * includes LOAD and TAPS on a read-only array. */
bool weft_inst_is_pure(const WeftIr *ir, const WeftInst *inst);

/* Computes an operation of WEFT_CLASS_ARITHMETIC. `type` is the result's and `from` is a's. For a
 * CAST, a bool is 0 or 1, and a number is true unless it equals zero. */
WeftScalar weft_op_evaluate(WeftOp op, WeftType type, WeftType from, WeftScalar a, WeftScalar b,
                            WeftScalar c);

/* The low bits of `bits` as a value of an integer type; for a bool, the lowest. */
WeftScalar weft_scalar_wrap(WeftType type, uint64_t bits);
double weft_scalar_to_double(WeftType type, WeftScalar value); /* Rounds a 64-bit integer. */
/* Element `index` of an array in memory, which need not be aligned. */
WeftScalar weft_scalar_load(WeftType type, const void *elements, size_t index);
void weft_scalar_store(WeftType type, void *elements, size_t index, WeftScalar value);
/* Whether the float `value` is no NaN, and becomes the integer `type` without saturating. */
bool weft_float_fits(double value, WeftType type);

#endif
