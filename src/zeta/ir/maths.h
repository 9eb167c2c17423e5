/* Functions that are built from the IR's basic operations, so that they vectorise and every device
 * gives the same bits. Zeros, infinities, NaNs and denormals give what C's functions give.
 *
 * The largest errors seen in 700,000 samples of each function and type, against libm in a higher
 * precision, in units in the last place:
 *
 *                     f32  f64                f32  f64                f32  f64
 *     sin, cos        1.9  2.3    exp, exp2   1.0  1.0    cbrt        0.8  0.8
 *     tan             3.3  3.7    ln          0.9  1.2    hypot       1.2  1.2
 *     asin, acos      2.3  2.3    log2, log10 2.0  1.9    sinh, cosh  1.6  1.6
 *     atan, atan2     1.9  2.0    powf        2.5  2.4    tanh        2.3  2.3
 *
 * powf is that good for exponents up to 3 in size; past that its error grows in proportion.
 *
 * sin, cos and tan are that good up to 10^3 for an f32 and 10^8 for an f64, away from the very
 * nearest arguments to a multiple of pi / 2, which samples rarely hit. An f32's sine stays within
 * 2^-23 up to 10^5. Further out the error is about the spacing of the argument, and from 2^22 (2^51
 * for an f64) all that holds is that sin and cos lie in [-1, 1].
 *
 * round, fract, signum and copysign are exact, and recip is one division. to_degrees and to_radians
 * are within one unit. mul_add rounds twice, as a * b + c does. */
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
