/* Functions that are built from the IR's basic operations, so that they vectorise and every device
 * gives the same bits. */
#ifndef WEFT_ZETA_IR_MATHS_H
#define WEFT_ZETA_IR_MATHS_H

#include "zeta/ir/ir.h"

/* Its operands and result are all f32 or all f64. */
typedef struct WeftMathFunction {
    const char *name; /* Rust's method name, as "sin", "ln", "powf" or "round". */
    int operands;
    WeftValue (*build)(WeftIr *ir, const WeftValue *operands);
} WeftMathFunction;

const WeftMathFunction *weft_math_find(const char *name); /* NULL if there is none. */
const WeftMathFunction *weft_math_at(size_t index);       /* NULL past the end. */

/* Rust's `%` on floats. */
WeftValue weft_math_remainder(WeftIr *ir, WeftValue a, WeftValue b);

#endif
