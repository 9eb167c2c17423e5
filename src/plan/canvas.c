#include "plan/canvas.h"

#include <math.h>
#include <stdlib.h>

#include "plan/feedback.h"
#include "zeta/ir/ops.h"

void weft_canvas_release(WeftCanvas *canvas)
{
    weft_pipeline_release(&canvas->pipeline);
    free(canvas->notes);
    free(canvas->conversions);
    free(canvas->controls);
    free(canvas->tables);
    *canvas = (WeftCanvas){0};
}

WeftScalar weft_option_value(const WeftUniform *option, double value)
{
    /* Adding zero makes a negative zero positive, as a range that starts at 0 promises. */
    const WeftScalar held = {.f = fmin(fmax(value, option->low), option->high) + 0.0};
    return weft_op_evaluate(WEFT_OP_CAST, option->type, WEFT_F64, held, held, held);
}

WeftInterval weft_type_range(WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    if (!info->is_integer)
        return (WeftInterval){-INFINITY, INFINITY, true};
    const double values = ldexp(1, 8 * info->size);
    return info->is_signed ? (WeftInterval){-values / 2, values / 2 - 1, false}
                           : (WeftInterval){0, values - 1, false};
}

bool weft_canvas_given_range(const WeftCanvas *canvas, uint32_t stage, const WeftInst *inst,
                             WeftInterval *out)
{
    if (inst->op == WEFT_OP_COORD) {
        const WeftStage *grid = &canvas->pipeline.stages[stage];
        *out = (WeftInterval){0, (inst->ref == 0 ? grid->width : grid->height) - 1, false};
        return true;
    }
    const WeftUniform *uniform =
        inst->op == WEFT_OP_UNIFORM ? &canvas->pipeline.uniforms[inst->ref] : NULL;
    if (!uniform || uniform->kind != WEFT_UNIFORM_OPTION)
        return false;
    *out = (WeftInterval){
        weft_scalar_to_double(uniform->type, weft_option_value(uniform, uniform->low)),
        weft_scalar_to_double(uniform->type, weft_option_value(uniform, uniform->high)), false};
    return true;
}

typedef struct Place {
    const WeftCanvas *canvas;
    uint32_t stage;
} Place;

static bool hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    (void)ir;
    const Place *place = user;
    if (inst->op == WEFT_OP_READ) {
        *out = place->canvas->notes[inst->ref].ranges[inst->imm.u];
        return true;
    }
    return weft_canvas_given_range(place->canvas, place->stage, inst, out);
}

WeftInterval *weft_canvas_ranges(const WeftCanvas *canvas, uint32_t stage)
{
    const WeftIr *body = canvas->pipeline.stages[stage].body;
    WeftInterval *ranges = calloc(body->inst_count, sizeof *ranges);
    Place place = {canvas, stage};
    if (ranges)
        weft_ir_ranges(body, &(WeftRangeHints){hint, &place}, ranges);
    return ranges;
}

static bool is_float_zero(const WeftIr *ir, WeftValue value)
{
    WeftScalar constant;
    return weft_ir_type(ir, value) == WEFT_F32 && weft_ir_constant(ir, value, &constant) &&
           constant.f == 0;
}

/* Reads of constant channels become constants, and zeros swallow products. The second is not exact
 * for an infinite factor, but it is what shows that a blend of opaque pictures is opaque. */
static bool spread_constants(const WeftCopy *copy, WeftValue value)
{
    const WeftCanvas *canvas = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    if (inst->op == WEFT_OP_READ) {
        const WeftInterval range = canvas->notes[inst->ref].ranges[inst->imm.u];
        if (range.low != range.high || range.maybe_nan)
            return false;
        copy->map[value] = inst->type == WEFT_F32
                               ? weft_ir_float(copy->to, WEFT_F32, range.low)
                               : weft_ir_int(copy->to, inst->type, (int64_t)range.low);
        return true;
    }
    for (int side = 0; side < 2 && (inst->op == WEFT_OP_MUL || inst->op == WEFT_OP_ADD); side++) {
        if (is_float_zero(copy->to, copy->map[inst->args[side]])) {
            copy->map[value] = copy->map[inst->args[inst->op == WEFT_OP_MUL ? side : 1 - side]];
            return true;
        }
    }
    return false;
}

static WeftStatus simplify(WeftCanvas *canvas, uint32_t index, WeftError *err)
{
    WeftStage *stage = &canvas->pipeline.stages[index];
    Place place = {canvas, index};
    WeftStatus status = WEFT_OK;
    /* Unrolling a loop can lay bare more constants, so a body with one goes round twice. */
    for (int round = weft_body_is_straight(stage->body); round < 2 && status == WEFT_OK; round++) {
        WeftIr *body = NULL;
        status = weft_body_copy(stage->body, spread_constants, canvas, &body, err);
        if (status != WEFT_OK)
            return status;
        weft_ir_destroy(stage->body);
        stage->body = body;
        /* Fixed point may overshoot a real range, so the clamp before a code always stays. */
        if (canvas->notes[index].role != WEFT_ROLE_QUANTISE)
            status = weft_ir_optimise(&stage->body, &(WeftRangeHints){hint, &place}, err);
    }
    return status;
}

/* Intervals alone would forget that the weights of one output add up to 1. */
static WeftInterval resampled_range(WeftInterval range, const WeftWeights *weights)
{
    if (!isfinite(range.low) || !isfinite(range.high))
        return weft_type_range(WEFT_F32);
    const double size = fmax(fabs(range.low), fabs(range.high)) * (1 + 2 * weights->undershoot);
    const double rounding = size * (weights->count + 2) * 0x1p-23;
    const double margin = (range.high - range.low) * weights->undershoot + rounding;
    if (size > 1e30)
        return weft_type_range(WEFT_F32);
    return (WeftInterval){range.low < 0 || weights->undershoot > 0 ? range.low - margin : 0,
                          range.high + margin, range.maybe_nan};
}

static WeftStatus settle_stage(WeftCanvas *canvas, uint32_t index, WeftError *err)
{
    const WeftStage *stage = &canvas->pipeline.stages[index];
    WeftStageNote *note = &canvas->notes[index];
    if (stage->kind == WEFT_STAGE_PREVIOUS) {
        weft_loop_ranges(stage, note);
        return WEFT_OK;
    }
    if (stage->kind != WEFT_STAGE_COMPUTED || note->weights) {
        for (uint32_t c = 0; c < stage->channels; c++) {
            const WeftInterval source = canvas->notes[stage->source].ranges[c];
            const bool is_raw = stage->kind == WEFT_STAGE_INPUT || stage->kind == WEFT_STAGE_TOTALS;
            note->ranges[c] = is_raw          ? weft_type_range(stage->types[c])
                              : note->weights ? resampled_range(source, note->weights)
                                              : source;
        }
        return WEFT_OK;
    }
    WeftStatus status = simplify(canvas, index, err);
    if (status == WEFT_OK)
        status = weft_canvas_merge(canvas, index, err);
    if (status != WEFT_OK)
        return status;
    WeftInterval *ranges = weft_canvas_ranges(canvas, index);
    if (!ranges)
        return weft_fail_memory(err);
    for (WeftValue v = 1; v < stage->body->inst_count; v++) {
        const WeftInst *inst = &stage->body->insts[v];
        if (inst->op == WEFT_OP_OUTPUT)
            note->ranges[inst->ref] =
                stage->scan ? weft_type_range(WEFT_I32) : ranges[inst->args[0]];
    }
    free(ranges);
    /* Fixed point may round to the next code. */
    for (uint32_t c = 0; c < stage->channels && note->role == WEFT_ROLE_QUANTISE; c++) {
        WeftInterval *range = &note->ranges[c];
        if (range->low < range->high)
            *range = (WeftInterval){fmax(range->low - 1, 0), fmin(range->high + 1, note->largest),
                                    false};
    }
    return WEFT_OK;
}

WeftStatus weft_canvas_settle(WeftCanvas *canvas, const WeftStageNote *note, WeftError *err)
{
    if (!WEFT_GROW(canvas->notes, canvas->note_capacity, canvas->pipeline.stage_count))
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (; status == WEFT_OK && canvas->note_count < canvas->pipeline.stage_count;
         canvas->note_count++) {
        const WeftStage *stage = &canvas->pipeline.stages[canvas->note_count];
        WeftStageNote *own = &canvas->notes[canvas->note_count];
        *own = stage->moved_by ? canvas->notes[stage->original] : *note;
        own->filter = stage->moved_by ? own->filter : canvas->filter;
        status = settle_stage(canvas, (uint32_t)canvas->note_count, err);
    }
    return status;
}

WeftStatus weft_canvas_add(WeftCanvas *canvas, const WeftStage *stage, const WeftStageNote *note,
                           uint32_t *index, WeftError *err)
{
    const WeftStatus status = weft_pipeline_add(&canvas->pipeline, stage, index, err);
    return status == WEFT_OK ? weft_canvas_settle(canvas, note, err) : status;
}
