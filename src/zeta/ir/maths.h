/* Functions that are built from the IR's basic operations, so that they vectorise and every device
 * gives the same bits. Zeros, infinities, NaNs and denormals give what C's functions give.
 *
 * sin, cos and tan are that good up to 10^3 for an f32 and 10^8 for an f64. An f32's sin and cos
 * stay within 2^-23 up to 10^5. Further out the error is about the spacing of the argument, and
 * from 2^22 (2^51 for an f64) all that holds is that sin and cos lie in [-1, 1].
 *
 * round, fract, signum, copysign and recip are exact. mul_add rounds twice, as a * b + c does. */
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

/* Rust's `%` on floats. It is exact while |a / b| is under 2^24 (2^53 for an f64) and neither is in
 * the type's top binade. Past that it is only some value of a's sign that is smaller than b. */
WeftValue weft_math_remainder(WeftIr *ir, WeftValue a, WeftValue b);

#endif
