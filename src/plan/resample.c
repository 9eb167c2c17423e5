#include "plan/resample.h"

#include <math.h>

#include "zeta/ir/ops.h"

WeftAxisMap weft_axis_between(WeftAxisMap from, WeftAxisMap to, double ratio)
{
    const double pixel = (to.start + 0.5) * ratio - 0.5;
    return (WeftAxisMap){to.step * ratio / from.step, (pixel - from.start) / from.step};
}

typedef struct Sum {
    WeftIr *body;
    const WeftWeights *weights;
    uint32_t axis;
    WeftChannel channel;
    WeftType type;
    const void *values;
    WeftValue position; /* Along the axis. */
    WeftValue first;
} Sum;

static WeftValue read_tap(const Sum *sum, WeftValue k)
{
    WeftValue at[2] = {weft_stage_coord(sum->body, 0), weft_stage_coord(sum->body, 1)};
    at[sum->axis] = weft_ir_binary(sum->body, WEFT_OP_ADD, sum->first, k);
    return weft_ir_append(sum->body, (WeftInst){.op = WEFT_OP_READ,
                                                .type = sum->type,
                                                .args = {at[0], at[1]},
                                                .ref = sum->channel.stage,
                                                .imm.u = sum->channel.index});
}

static WeftValue constant_weight(const Sum *sum, size_t index)
{
    return weft_ir_append(sum->body,
                          (WeftInst){.op = WEFT_OP_CONST,
                                     .type = sum->type,
                                     .imm = weft_scalar_load(sum->type, sum->values, index)});
}

/* `k` is a constant if the table is a doubling. */
static WeftValue weighted_tap(const Sum *sum, WeftValue k)
{
    WeftIr *body = sum->body;
    const uint32_t count = sum->weights->count;
    WeftScalar tap = {0};
    WeftValue weight;
    if (sum->weights->doubles && weft_ir_constant(body, k, &tap)) {
        const WeftValue parity = weft_body_with(body, WEFT_OP_AND, sum->position, 1);
        weight = weft_ir_select(body, weft_body_with(body, WEFT_OP_EQ, parity, 0),
                                constant_weight(sum, tap.u), constant_weight(sum, count + tap.u));
    } else {
        const WeftValue row = weft_body_affine(body, sum->position, (int32_t)count, 0);
        weight =
            weft_body_lookup(body, "weights", sum->type, sum->values, sum->weights->outputs * count,
                             weft_ir_binary(body, WEFT_OP_ADD, row, k));
    }
    return weft_ir_binary(body, sum->type == WEFT_F32 ? WEFT_OP_MUL : WEFT_OP_MUL_Q15,
                          read_tap(sum, k), weight);
}

static WeftValue sum_in_loop(const Sum *sum)
{
    WeftIr *body = sum->body;
    const WeftValue total = weft_ir_append(body, (WeftInst){.op = WEFT_OP_VAR, .type = sum->type});
    const WeftInst get = {.op = WEFT_OP_GET, .type = sum->type, .args = {total}};
    const WeftValue from = weft_ir_int(body, WEFT_I32, 0);
    const WeftValue to = weft_ir_int(body, WEFT_I32, sum->weights->count);
    const WeftValue k =
        weft_ir_append(body, (WeftInst){.op = WEFT_OP_FOR, .type = WEFT_I32, .args = {from, to}});
    const WeftValue tap = weighted_tap(sum, k);
    const WeftValue next = weft_ir_binary(body, WEFT_OP_ADD, weft_ir_append(body, get), tap);
    weft_ir_append(body, (WeftInst){.op = WEFT_OP_SET, .args = {total, next}});
    weft_ir_append(body, (WeftInst){.op = WEFT_OP_END});
    return weft_ir_append(body, get);
}

WeftValue weft_resample_sum(WeftIr *body, const WeftStageNote *note, WeftChannel channel,
                            WeftType type, const void *values)
{
    const WeftWeights *weights = note->weights;
    Sum sum = {body, weights, note->axis, channel, type, values, weft_stage_coord(body, note->axis),
               0};
    if (weights->doubles) {
        const WeftValue half = weft_body_with(
            body, WEFT_OP_SHR, weft_body_affine(body, sum.position, 1, weights->phase), 1);
        sum.first = weft_body_affine(body, half, 1, weights->first[0]);
    } else {
        sum.first = weft_body_lookup(body, "first", WEFT_I32, weights->first, weights->outputs,
                                     sum.position);
    }
    if (weights->count == 1)
        return read_tap(&sum, weft_ir_int(body, WEFT_I32, 0));
    if (weights->count > WEFT_MAX_UNROLLED_TAPS)
        return sum_in_loop(&sum);
    WeftValue total = weighted_tap(&sum, weft_ir_int(body, WEFT_I32, 0));
    for (uint32_t k = 1; k < weights->count; k++)
        total = weft_ir_binary(body, WEFT_OP_ADD, total,
                               weighted_tap(&sum, weft_ir_int(body, WEFT_I32, k)));
    return total;
}

/* A stage that only hands the planes on, clamped or not. */
static WeftStatus pass_on(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                          const char *label, bool clamp, WeftError *err)
{
    WeftDraft draft;
    const WeftStatus status = weft_draft_begin(canvas, samples, mask, label, &draft, err);
    if (status != WEFT_OK)
        return status;
    for (int p = 0; p < 4; p++) {
        if (!(mask >> p & 1))
            continue;
        const WeftValue value = weft_draft_read(&draft, p, draft.x, draft.y);
        weft_draft_give(&draft, p,
                        clamp ? weft_layout_clamp(&samples->layout, draft.body, value) : value);
    }
    return weft_draft_end(&draft, err);
}

/* Adds the stage that resamples the one stage that holds all the planes. Along x that is a TAPS
 * stage, except for a doubling, whose reads vectorise as they are. */
static WeftStatus add_axis_stage(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                                 WeftStageNote note, int32_t size, WeftError *err)
{
    const WeftWeights *weights = note.weights;
    const uint32_t source = samples->planes[weft_first_plane(mask)].channel.stage;
    WeftStage stage = canvas->pipeline.stages[source];
    stage.label = note.axis == 0 ? "resize x" : "resize y";
    stage.source = source;
    stage.moved_by = 0;
    stage.body = NULL;
    *(note.axis == 0 ? &stage.width : &stage.height) = size;
    const float *values = weft_weights_as_float(&canvas->pipeline.arena, weights);
    if (!values)
        return weft_fail_memory(err);

    if (note.axis == 0 && !weights->doubles) {
        stage.kind = WEFT_STAGE_TAPS;
        stage.taps = (WeftTaps){.type = WEFT_F32,
                                .outputs = weights->outputs,
                                .count = weights->count,
                                .first = weights->first,
                                .weights = values};
    } else {
        stage.kind = WEFT_STAGE_COMPUTED;
        note.role = WEFT_ROLE_RESAMPLE;
        stage.body = weft_ir_create(stage.label);
        if (!stage.body)
            return weft_fail_memory(err);
        for (uint32_t c = 0; c < stage.channels; c++)
            weft_stage_output(
                stage.body, c,
                weft_resample_sum(stage.body, &note, (WeftChannel){source, c}, WEFT_F32, values));
    }
    uint32_t index = 0;
    const WeftStatus status = weft_canvas_add(canvas, &stage, &note, &index, err);
    for (int p = 0; p < 4; p++) {
        if (mask >> p & 1)
            samples->planes[p] =
                (WeftSamplePlane){.channel = {index, samples->planes[p].channel.index}};
    }
    return status;
}

static bool in_one_computed_stage(const WeftCanvas *canvas, const WeftSamples *samples,
                                  unsigned mask)
{
    const WeftStage *stage = weft_samples_stage(canvas, samples, weft_first_plane(mask));
    bool together = stage->kind == WEFT_STAGE_COMPUTED;
    for (int p = 0; p < 4; p++)
        together &= !(mask >> p & 1) || weft_samples_stage(canvas, samples, p) == stage;
    for (uint32_t c = 0; c < stage->channels; c++)
        together &= stage->types[c] == WEFT_F32;
    return together;
}

/* NULL, with `*failed` left alone, if the axis stays as it is. */
static const WeftWeights *axis_weights(WeftCanvas *canvas, const WeftResampling *how, int axis,
                                       int32_t inputs, bool *failed)
{
    const WeftAxisMap map = how->maps[axis];
    if (inputs == how->size[axis] && fabs(map.step - 1) < 1e-12 && fabs(map.start) < 1e-9)
        return NULL;
    WeftArena *arena = &canvas->pipeline.arena;
    const bool doubles = fabs(map.step - 0.5) < 1e-12;
    const WeftWeights *weights =
        doubles ? weft_weights_make_doubling(arena, how->kernel, map.start) : NULL;
    if (!doubles || (weights && weights->count > WEFT_MAX_UNROLLED_TAPS))
        weights = weft_weights_make(arena, how->kernel, map, inputs, how->size[axis]);
    *failed |= !weights;
    return weights;
}

/* The axis to do first. A tap along x needs shuffles, and costs about two along y. */
static int first_axis(const WeftWeights *const weights[2], const int32_t from[2],
                      const int32_t to[2])
{
    if (!weights[0] || !weights[1])
        return 0;
    const double x_cost = (weights[0]->doubles ? 1.5 : 2.0) * (weights[0]->count + 1.0) * to[0];
    const double y_cost = (weights[1]->count + 1.0) * to[1];
    return x_cost * from[1] + y_cost * to[0] < y_cost * from[0] + x_cost * to[1] ? 0 : 1;
}

WeftStatus weft_samples_resample(WeftCanvas *canvas, WeftSamples *samples, unsigned mask,
                                 const WeftResampling *how, WeftError *err)
{
    const WeftStage *stage = weft_samples_stage(canvas, samples, weft_first_plane(mask));
    const int32_t from[2] = {stage->width, stage->height};
    bool failed = false;
    const WeftWeights *const weights[2] = {axis_weights(canvas, how, 0, from[0], &failed),
                                           axis_weights(canvas, how, 1, from[1], &failed)};
    if (failed)
        return weft_fail_memory(err);
    if (!weights[0] && !weights[1])
        return WEFT_OK;

    WeftStatus status = weft_samples_normalise(canvas, samples, mask, err);
    const int first = first_axis(weights, from, how->size);
    bool overshoots = false;
    for (int turn = 0; turn < 2 && status == WEFT_OK; turn++) {
        const int axis = turn ^ first;
        if (!weights[axis])
            continue;
        overshoots |= weights[axis]->undershoot > 0;
        if (!in_one_computed_stage(canvas, samples, mask))
            status = pass_on(canvas, samples, mask, "collect", false, err);
        const WeftStageNote note = {.largest = weft_layout_largest(&samples->layout),
                                    .weights = weights[axis],
                                    .axis = (uint32_t)axis};
        if (status == WEFT_OK)
            status = add_axis_stage(canvas, samples, mask, note, how->size[axis], err);
    }
    if (mask & WEFT_CHROMA_MASK)
        samples->origin.valid = false;
    if (status == WEFT_OK && (overshoots || !in_one_computed_stage(canvas, samples, mask)))
        status = pass_on(canvas, samples, mask, overshoots ? "clamp" : "collect", overshoots, err);
    return status;
}
