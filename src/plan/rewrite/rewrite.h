/* The ways in which one stage can be rewritten. rewrite.c chooses among them. */
#ifndef WEFT_PLAN_REWRITE_REWRITE_H
#define WEFT_PLAN_REWRITE_REWRITE_H

#include "plan/nodes.h"

/* What f32's own rounding does in a colour matrix. After one, an error below this is none. */
#define WEFT_F32_NOISE 0x1p-19

/* What a stage's readers want of its f32 channels. */
typedef enum WeftWant {
    WEFT_WANT_FLOAT,
    WEFT_WANT_FIXED,     /* At a scale that shifts to codes, if that costs nothing. */
    WEFT_WANT_ANY_SCALE, /* Taps change the scale as they go. */
    WEFT_WANT_FULL_SCALE /* Fixed point that fills its 16 bits, to be multiplied by fractions. */
} WeftWant;

/* How many operations the canvas's stage does on f32 samples, or -1 if fixed point lacks one of
 * them. */
WeftStatus weft_fixed_work(const WeftCanvas *canvas, uint32_t index, int *work, WeftError *err);

/* These set the node's body and edges. The first needs every channel that the stage reads to be an
 * integer, and gives WEFT_UNSUPPORTED, with no message, if its numbers do not fit. The error of a
 * QUANTISE stage's edges is that of its values before they are rounded, in codes. */
WeftStatus weft_rewrite_fixed(WeftNodes *nodes, uint32_t index, WeftWant want, WeftError *err);
WeftStatus weft_rewrite_float(WeftNodes *nodes, uint32_t index, WeftWant want, WeftError *err);
/* Whether a stage in f32 would start its work on integers, if it were given them. */
bool weft_float_takes_integers(const WeftIr *body);

/* As weft_rewrite_fixed(), for a stage with weights. */
WeftStatus weft_rewrite_fixed_resample(WeftNodes *nodes, uint32_t index, WeftWant want,
                                       WeftError *err);

/* Makes `value`, which `edge` describes, an f32 within `range`, and updates the edge. */
WeftValue weft_edge_to_float(WeftIr *ir, WeftEdge *edge, WeftValue value, WeftInterval range);

/* The edge of a channel that is stored as the canvas has it. */
WeftEdge weft_edge_plain(WeftType type, WeftInterval range, double error);

/* A copy of a READ, in the type that its channel is now stored in. */
WeftValue weft_read_stored(const WeftCopy *copy, const WeftInst *read, const WeftEdge *edge);

#endif
