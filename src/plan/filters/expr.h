/* FFmpeg's expression language: text to a tree (expr_parse.c), and a tree to a number
 * (expr_evaluate.c). */
#ifndef WEFT_PLAN_FILTERS_EXPR_H
#define WEFT_PLAN_FILTERS_EXPR_H

#include <stdint.h>

#include "base/memory.h"

enum {
    WEFT_EXPR_MAX_NESTING = 100,   /* Of brackets and calls. */
    WEFT_EXPR_MAX_HEIGHT = 1000,   /* Of the tree, so that recursion over it is safe. */
    WEFT_EXPR_MAX_STEPS = 4000000, /* Nodes visited in one evaluation. */
    WEFT_EXPR_REGISTERS = 10       /* For st() and ld(). */
};

typedef enum WeftExprOp {
    WEFT_EXPR_NUMBER,
    WEFT_EXPR_VARIABLE,
    WEFT_EXPR_CALL, /* Of a filter's own function. */
    /* Operators. */
    WEFT_EXPR_NEGATE,
    WEFT_EXPR_ADD,
    WEFT_EXPR_MULTIPLY,
    WEFT_EXPR_DIVIDE,
    WEFT_EXPR_SEQUENCE,
    /* Functions of their arguments alone. */
    WEFT_EXPR_ABS,
    WEFT_EXPR_ACOS,
    WEFT_EXPR_ASIN,
    WEFT_EXPR_ATAN,
    WEFT_EXPR_ATAN2,
    WEFT_EXPR_BETWEEN,
    WEFT_EXPR_BITAND,
    WEFT_EXPR_BITOR,
    WEFT_EXPR_CEIL,
    WEFT_EXPR_CLIP,
    WEFT_EXPR_COS,
    WEFT_EXPR_COSH,
    WEFT_EXPR_EQ,
    WEFT_EXPR_EXP,
    WEFT_EXPR_FLOOR,
    WEFT_EXPR_GAUSS,
    WEFT_EXPR_GCD,
    WEFT_EXPR_GT,
    WEFT_EXPR_GTE,
    WEFT_EXPR_HYPOT,
    WEFT_EXPR_ISINF,
    WEFT_EXPR_ISNAN,
    WEFT_EXPR_LERP,
    WEFT_EXPR_LOG,
    WEFT_EXPR_LT,
    WEFT_EXPR_LTE,
    WEFT_EXPR_MAX,
    WEFT_EXPR_MIN,
    WEFT_EXPR_MOD,
    WEFT_EXPR_NOT,
    WEFT_EXPR_POW,
    WEFT_EXPR_ROUND,
    WEFT_EXPR_SGN,
    WEFT_EXPR_SIN,
    WEFT_EXPR_SINH,
    WEFT_EXPR_SQRT,
    WEFT_EXPR_SQUISH,
    WEFT_EXPR_TAN,
    WEFT_EXPR_TANH,
    WEFT_EXPR_TRUNC,
    /* Functions that use the registers. */
    WEFT_EXPR_LD,
    WEFT_EXPR_ST,
    WEFT_EXPR_RANDOM,
    WEFT_EXPR_RANDOMI,
    /* Functions that decide when their arguments are evaluated. */
    WEFT_EXPR_IF,
    WEFT_EXPR_IFNOT,
    WEFT_EXPR_WHILE,
    WEFT_EXPR_TAYLOR,
    WEFT_EXPR_ROOT,
    WEFT_EXPR_OP_COUNT
} WeftExprOp;

typedef struct WeftExprOpInfo {
    const char *function; /* NULL unless it is written as a call. */
    uint8_t least, most;  /* Arguments. */
    bool writes_register; /* And leaves it changed. */
} WeftExprOpInfo;

const WeftExprOpInfo *weft_expr_op_info(WeftExprOp op);

/* A function that one filter adds to the language. A list of these ends with a NULL name. */
typedef struct WeftExprFunction {
    const char *name;
    uint8_t arg_count; /* 1 to 3. */
    /* `values` are the variables, by slot. NULL if only a pixel's program can call it. */
    double (*evaluate)(const double *values, const double *args);
} WeftExprFunction;

/* A node. `a - b` is `a + -b`, and `a ^ b` is pow(a, b). */
typedef struct WeftExpr {
    WeftExprOp op;
    uint32_t column;                  /* In the text, from 1. */
    uint32_t height;                  /* 1 for a leaf. */
    uint32_t slot;                    /* Of a variable. */
    const WeftExprFunction *function; /* Of a call. */
    double number;
    uint32_t arg_count;
    const struct WeftExpr *args[3];
} WeftExpr;

/* Several names may share a slot. A list of these ends with a NULL name. */
typedef struct WeftExprVariable {
    const char *name;
    uint32_t slot;
} WeftExprVariable;

/* The tree lives in `arena`. `variables` may be NULL. WEFT_UNSUPPORTED is for print() and time(),
 * which reach outside the expression. */
WeftStatus weft_expr_parse(WeftArena *arena, const char *text, const WeftExprVariable *variables,
                           const WeftExpr **out, WeftError *err);

/* The same, with a filter's own `functions`, which may be NULL. */
WeftStatus weft_expr_parse_with(WeftArena *arena, const char *text,
                                const WeftExprVariable *variables,
                                const WeftExprFunction *functions, const WeftExpr **out,
                                WeftError *err);

bool weft_expr_reads(const WeftExpr *expr, uint32_t slot);
/* FFmpeg keeps registers from one evaluation to the next, so such a value can vary by itself. */
bool weft_expr_writes_register(const WeftExpr *expr);

/* The register of an ld() or an st(); -1 if it varies. */
int weft_expr_register(const WeftExpr *expr);
/* A bit for each fixed register that st() may set. */
unsigned weft_expr_stored_registers(const WeftExpr *expr);
/* WEFT_UNSUPPORTED, with the column and the reason, if the value may depend on earlier
 * evaluations. */
WeftStatus weft_expr_check_stateless(const WeftExpr *expr, WeftError *err);

/* `values` is indexed by slot, and the registers start at zero. Fails only past the step limit. */
WeftStatus weft_expr_evaluate(const WeftExpr *expr, const double *values, double *out,
                              WeftError *err);

/* The same for one of a series, which hands its WEFT_EXPR_REGISTERS `registers` on to the next. */
WeftStatus weft_expr_evaluate_next(const WeftExpr *expr, const double *values, double *registers,
                                   double *out, WeftError *err);

/* Parses and evaluates text that has no variables. */
WeftStatus weft_expr_constant(const char *text, double *out, WeftError *err);

#endif
