#include "plan/filters/spline.h"

#include <math.h>

/* Both are of the piece from `knot` to the next. */
static double width_of(const WeftKnot *knot)
{
    return knot[1].x - knot[0].x;
}

static double chord_of(const WeftKnot *knot)
{
    return (knot[1].y - knot[0].y) / width_of(knot);
}

/* Equal curvature on both sides of each knot, and none at the ends, is a tridiagonal system. */
bool weft_spline_fit_natural(WeftArena *arena, WeftSpline *spline)
{
    WeftKnot *knots = spline->knots;
    const size_t count = spline->count;
    if (count < 2)
        return true;
    double *pull = WEFT_NEW(arena, double, count); /* Of the next slope on each. */
    if (!pull)
        return false;
    for (size_t i = 0; i < count; i++) {
        const double left = i > 0 ? 1 / width_of(&knots[i - 1]) : 0;
        const double right = i + 1 < count ? 1 / width_of(&knots[i]) : 0;
        double pivot = 2 * (left + right);
        double sum = i + 1 < count ? 3 * right * chord_of(&knots[i]) : 0;
        if (i > 0) {
            pivot -= left * pull[i - 1];
            sum += left * (3 * chord_of(&knots[i - 1]) - knots[i - 1].slope);
        }
        pull[i] = right / pivot;
        knots[i].slope = sum / pivot;
    }
    for (size_t i = count - 1; i-- > 0;)
        knots[i].slope -= pull[i] * knots[i + 1].slope;
    return true;
}

/* The slope at the end of a parabola through the two outermost pieces, held to what is monotone. */
static double end_slope(const WeftKnot *outer, const WeftKnot *inner)
{
    const double chord = chord_of(outer);
    const double share = width_of(outer) / (width_of(outer) + width_of(inner));
    const double slope = chord + share * (chord - chord_of(inner));
    return fmin(fmax(slope, fmin(0, 3 * chord)), fmax(0, 3 * chord));
}

void weft_spline_fit_monotone(WeftSpline *spline)
{
    WeftKnot *knots = spline->knots;
    if (spline->count < 2)
        return;
    const size_t last = spline->count - 1, inwards = last > 1;
    knots[0].slope = end_slope(&knots[0], &knots[inwards]);
    knots[last].slope = end_slope(&knots[last - 1], &knots[last - 1 - inwards]);
    for (size_t i = 1; i < last; i++) {
        const double before = chord_of(&knots[i - 1]), after = chord_of(&knots[i]);
        const double share = (1 + width_of(&knots[i]) / (knots[i + 1].x - knots[i - 1].x)) / 3;
        knots[i].slope = before * after > 0 ? 1 / (share / before + (1 - share) / after) : 0;
    }
}

double weft_spline_at(const WeftSpline *spline, double x)
{
    const WeftKnot *knots = spline->knots;
    if (spline->count < 2)
        return spline->count ? knots[0].y : x;
    size_t low = 0;
    for (size_t high = spline->count - 1; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(knots[middle].x <= x ? &low : &high) = middle;
    }
    const WeftKnot *knot = &knots[low];
    const double width = width_of(knot), chord = chord_of(knot);
    const double t = fmin(fmax((x - knot->x) / width, 0), 1);
    const double bulge = (1 - t) * (knot[0].slope - chord) - t * (knot[1].slope - chord);
    return knot->y + width * t * (chord + (1 - t) * bulge);
}
