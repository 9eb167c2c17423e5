/* Smooth curves through points, made of cubics. */
#ifndef WEFT_PLAN_FILTERS_SPLINE_H
#define WEFT_PLAN_FILTERS_SPLINE_H

#include "base/memory.h"

typedef struct WeftKnot {
    double x, y, slope;
} WeftKnot;

/* Knots rise in x. The curve is level beyond them, and with none it is y = x. */
typedef struct WeftSpline {
    WeftKnot *knots;
    size_t count;
} WeftSpline;

/* Sets the slopes so that the curve bends least. False when memory runs out. */
bool weft_spline_fit_natural(WeftArena *arena, WeftSpline *spline);
/* Sets the slopes so that between two knots the curve never turns back: Fritsch and Butland's. */
void weft_spline_fit_monotone(WeftSpline *spline);

double weft_spline_at(const WeftSpline *spline, double x);

#endif
