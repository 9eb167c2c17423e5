/* The resize primitive in fixed point. Knowing that the weights add up to 1 gives far closer bounds
 * than following its arithmetic would. */
#include <math.h>

#include "plan/resample.h"
#include "plan/rewrite/form.h"
#include "plan/rewrite/rewrite.h"

/* The edge of a sum whose stored value is `gain` times the weighted mean of `source`'s, give or
 * take `rounding` steps. */
static WeftEdge summed_edge(const WeftEdge *source, const WeftWeights *weights,
                            const WeftFixedWeights *fixed, double gain, double rounding)
{
    /* Q15 products that drop only zero bits, as those of chroma interpolation do, round nothing. */
    const int zeros = weights->count == 1 ? source->zeros : source->zeros + fixed->zeros - 15;
    if (zeros >= 0)
        rounding = 0;
    const double span = source->stored.high - source->stored.low;
    const double middle = fabs(source->stored.high + source->stored.low) / 2;
    const double slip =
        fixed->spread_error * span / 2 + fixed->sum_error * middle + rounding / gain;
    const double margin = span * weights->undershoot + slip;
    WeftEdge edge = {WEFT_I16,
                     source->scale / gain,
                     source->offset,
                     {floor((source->stored.low - margin) * gain),
                      ceil((source->stored.high + margin) * gain), false},
                     source->error * (1 + 2 * weights->undershoot) + slip * fabs(source->scale),
                     WEFT_MAX(zeros, 0)};
    if (weights->undershoot == 0 && source->stored.low >= 0)
        edge.stored.low = fmax(edge.stored.low, 0);
    return edge;
}

/* Fills in the live channels' edges, and says whether all stay within `limit`. */
static bool fits(WeftNode *node, const WeftNode *source, const WeftFixedWeights *fixed, double gain,
                 double rounding, double limit)
{
    bool all = true;
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (!(node->live >> c & 1))
            continue;
        node->edges[c] = summed_edge(&source->edges[c], node->note->weights, fixed, gain, rounding);
        all &= weft_magnitude(node->edges[c].stored) <= limit;
    }
    return all;
}

static WeftStatus rewrite_taps(WeftArena *arena, WeftNode *node, const WeftNode *source,
                               WeftError *err)
{
    /* The weights are as large as they can be while the sum is a shift away from codes. */
    const WeftWeights *weights = node->note->weights;
    const double step =
        fabs(source->edges[weft_first_plane(node->live)].scale) * node->note->largest;
    const double most =
        fmin((INT16_MAX - 1) / weights->largest, 65000 / (1 + 2 * weights->undershoot));
    const double one = ldexp(step, (int)floor(log2(most / step)));
    WeftFixedWeights fixed;
    if (!(one >= 1024))
        return WEFT_UNSUPPORTED;
    if (!weft_weights_as_fixed(arena, weights, one, &fixed))
        return weft_fail_memory(err);
    if (!fits(node, source, &fixed, one, 0, INT32_MAX - 0x1p17))
        return WEFT_UNSUPPORTED;
    for (uint32_t c = 0; c < node->stage.channels; c++)
        node->edges[c].type = WEFT_I32;
    node->stage.taps.type = WEFT_I16;
    node->stage.taps.weights = fixed.values;
    return WEFT_OK;
}

static bool is_in_quarters(const WeftWeights *weights)
{
    for (size_t i = 0; i < (size_t)weights->outputs * weights->count; i++) {
        if (fabs(4 * weights->values[i] - round(4 * weights->values[i])) > 1e-9)
            return false;
    }
    return true;
}

/* Q15 weights, made smaller until they and the sum fit. */
static WeftStatus choose_weights(WeftArena *arena, WeftNode *node, const WeftNode *source,
                                 WeftWant want, WeftFixedWeights *fixed, WeftError *err)
{
    static const double gains[] = {1, 0.75, 0.5, 0.25, 0.125};
    const WeftWeights *weights = node->note->weights;
    *fixed = (WeftFixedWeights){0};
    if (weights->count == 1)
        return fits(node, source, fixed, 1, 0, INT16_MAX) ? WEFT_OK : WEFT_UNSUPPORTED;
    for (size_t i = 0; i < WEFT_COUNT(gains); i++) {
        const double gain = gains[i];
        if (gain == 0.75 && want != WEFT_WANT_ANY_SCALE)
            continue;
        if (weights->largest * gain > 1 + 1e-9 ||
            !fits(node, source, &(WeftFixedWeights){0}, gain, 0, INT16_MAX))
            continue;
        if (!weft_weights_as_fixed(arena, weights, 32768 * gain, fixed))
            return weft_fail_memory(err);
        /* A weight of 1 just misses Q15. Where halving makes every weight exact, it is worth the
         * bit. */
        const bool nearly = gain > 0.5 && weights->largest > 1 - 1e-9 && is_in_quarters(weights);
        if (!nearly && fits(node, source, fixed, gain, 0.5 * weights->count, INT16_MAX))
            return WEFT_OK;
    }
    return WEFT_UNSUPPORTED;
}

WeftStatus weft_rewrite_fixed_resample(WeftNodes *nodes, uint32_t index, WeftWant want,
                                       WeftError *err)
{
    WeftArena *arena = &nodes->canvas->pipeline.arena;
    WeftNode *node = &nodes->items[index];
    const WeftNode *source = &nodes->items[node->stage.source];
    if (node->stage.kind == WEFT_STAGE_TAPS)
        return rewrite_taps(arena, node, source, err);

    WeftFixedWeights fixed;
    const WeftStatus status = choose_weights(arena, node, source, want, &fixed, err);
    if (status != WEFT_OK)
        return status;
    WeftIr *body = node->stage.body = weft_ir_create(node->stage.label);
    if (!body)
        return weft_fail_memory(err);
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (!(node->live >> c & 1))
            continue;
        WeftEdge *edge = &node->edges[c];
        const WeftChannel channel = {node->stage.source, c};
        const WeftValue sum = weft_resample_sum(body, node->note, channel, WEFT_I16, fixed.values);
        WeftValue value = weft_body_assume(body, sum, edge->stored);
        if (want == WEFT_WANT_FULL_SCALE && edge->zeros < 3) {
            const int shift = weft_spare_bits(edge->stored.low, edge->stored.high);
            value = weft_body_with(body, WEFT_OP_SHL, value, shift);
            edge->scale = ldexp(edge->scale, -shift);
            edge->zeros += shift;
            edge->stored = (WeftInterval){ldexp(edge->stored.low, shift),
                                          ldexp(edge->stored.high, shift), false};
        } else if (want == WEFT_WANT_FLOAT) {
            value = weft_edge_to_float(body, edge, value, node->note->ranges[c]);
        }
        weft_stage_output(body, c, value);
    }
    return weft_ir_status(body, err);
}
