/* Laying a filter's live options out, and giving them to a plan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/canvas.h"
#include "plan/live/knob.h"
#include "plan/samples.h"
#include "zeta/ir/ops.h"

enum {
    /* A longer array is mostly read at an index that varies, for which each pixel would copy it. */
    MOST_UNIFORMS = 32,
    TABLE_WIDTH = 4096
};

static WeftZetaRange bounds_of(const WeftZetaParam *param)
{
    if (param->range.text)
        return param->range;
    WeftZetaRange bounds = weft_zeta_whole_range(param->type);
    bounds.text = "a finite number";
    if (param->kind != WEFT_PARAM_COLOUR)
        return bounds;
    const WeftZetaRange unit = {"0 to 1", .low.f = 0, .high.f = 1};
    for (uint32_t i = 0; param->defaults && i < param->count; i++)
        if (!weft_zeta_range_holds(&unit, param->type, param->defaults[i]))
            return bounds;
    return unit;
}

/* Integers of over 16 bits, and doubles, take several samples. */
static WeftVideoFormat table_format(WeftType type, size_t size)
{
    const char *name = type == WEFT_F32                  ? "grayf32le"
                       : weft_type_info(type)->size == 1 ? "gray"
                                                         : "gray16le";
    const WeftFormat *pixels = weft_format_find(name, NULL);
    const size_t samples = size / pixels->element_size;
    return (WeftVideoFormat){.pixels = pixels,
                             .width = (int32_t)WEFT_MIN(samples, TABLE_WIDTH),
                             .height = (int32_t)((samples + TABLE_WIDTH - 1) / TABLE_WIDTH)};
}

static WeftStatus add_knob(WeftKnobs *knobs, const WeftZetaParam *param, const WeftZetaArg *arg,
                           WeftError *err)
{
    WeftKnob *knob = &knobs->items[knobs->count++];
    const bool is_vec = param->kind == WEFT_PARAM_VEC;
    knob->param = param;
    knob->size =
        is_vec ? arg->table_size : (size_t)param->count * weft_type_info(param->type)->size;
    knob->bounds = bounds_of(param);
    if (is_vec || param->count > MOST_UNIFORMS) {
        knob->format = table_format(param->type, knob->size);
        knob->slot = knobs->table_count++;
    } else {
        knob->slot = knobs->scalar_count;
        knobs->scalar_count += param->count;
    }
    for (uint32_t i = 0; !is_vec && !arg->values && i < param->count; i++)
        if (!weft_zeta_range_holds(&knob->bounds, param->type, param->defaults[i]))
            return weft_fail(err, WEFT_INVALID, "'%s' is #[live], so its default must be finite",
                             param->name);
    return weft_knob_value_of_arg(knob, arg, &knob->initial, err);
}

WeftStatus weft_knobs_create(const WeftZetaSignature *signature, const WeftZetaArg *args,
                             WeftKnobs **out, WeftError *err)
{
    WeftKnobs *knobs = *out = calloc(1, sizeof *knobs);
    if (!knobs)
        return weft_fail_memory(err);
    *knobs = (WeftKnobs){.signature = signature,
                         .items = calloc(signature->param_count + 1, sizeof *knobs->items),
                         .monitor = weft_monitor_create(),
                         .latest = WEFT_NO_TIME};
    WeftStatus status = knobs->items && knobs->monitor ? WEFT_OK : WEFT_NO_MEMORY;
    for (size_t i = 0; i < signature->param_count && status == WEFT_OK; i++)
        if (signature->params[i].live)
            status = add_knob(knobs, &signature->params[i], &args[i], err);
    if (status == WEFT_OK)
        return WEFT_OK;
    weft_knobs_destroy(knobs);
    *out = NULL;
    return status == WEFT_NO_MEMORY ? weft_fail_memory(err) : status;
}

void weft_knobs_destroy(WeftKnobs *knobs)
{
    if (!knobs)
        return;
    for (size_t k = 0; k < knobs->count; k++) {
        WeftKnob *knob = &knobs->items[k];
        weft_timeline_release(&knob->timeline);
        weft_storage_unref(knob->initial);
        weft_storage_unref(knob->set.value);
        weft_storage_unref(knob->next);
        for (size_t i = 0; i < knob->waiting_count; i++)
            weft_storage_unref(knob->waiting[i].value);
        free(knob->waiting);
    }
    weft_monitor_destroy(knobs->monitor);
    free(knobs->items);
    free(knobs);
}

const WeftZetaParam *weft_knobs_find(const WeftKnobs *knobs, const char *option)
{
    const WeftZetaSignature *signature = knobs->signature;
    for (size_t i = 0; i < signature->param_count; i++)
        if (signature->params[i].kind != WEFT_PARAM_IMAGE &&
            strcmp(signature->params[i].name, option) == 0)
            return &signature->params[i];
    return NULL;
}

const char *weft_knobs_first_name(const WeftKnobs *knobs)
{
    return knobs->count ? knobs->items->param->name : NULL;
}

WeftStatus weft_knob_named(const WeftKnobs *knobs, const char *option, WeftKnob **out,
                           WeftError *err)
{
    const WeftZetaParam *param = weft_knobs_find(knobs, option);
    for (*out = knobs->items; *out < knobs->items + knobs->count; ++*out)
        if ((*out)->param == param)
            return WEFT_OK;
    WeftText live = {0};
    weft_text_printf(&live, knobs->count == 0   ? "the filter has no live options"
                            : knobs->count == 1 ? "the only live option is "
                                                : "the live options are ");
    for (size_t i = 0; i < knobs->count; i++)
        weft_text_printf(&live, "%s%s", i ? ", " : "", knobs->items[i].param->name);
    const WeftStatus status = live.failed ? WEFT_NO_MEMORY : WEFT_INVALID;
    if (live.failed)
        weft_fail_memory(err);
    else if (param)
        weft_fail(err, status, "'%s' is not #[live], so it is compiled in and cannot change; %s",
                  option, live.data);
    else
        weft_fail(err, status, "unknown option '%.100s'; %s", option, live.data);
    weft_text_release(&live);
    return status;
}

static WeftStatus attach_table(const WeftKnob *knob, WeftCanvas *canvas, WeftZetaArg *arg,
                               WeftError *err)
{
    const WeftFormat *pixels = knob->format.pixels;
    WeftChannel *channel = WEFT_NEW(&canvas->pipeline.arena, WeftChannel, 1);
    if (!channel || !WEFT_GROW(canvas->tables, canvas->table_capacity, canvas->table_count + 1))
        return weft_fail_memory(err);
    const WeftStage stage = {.kind = WEFT_STAGE_INPUT,
                             .label = knob->param->name,
                             .width = knob->format.width,
                             .height = knob->format.height,
                             .channels = 1,
                             .types = {pixels->is_float            ? WEFT_F32
                                       : pixels->element_size == 1 ? WEFT_U8
                                                                   : WEFT_U16},
                             .input = (uint32_t)(canvas->input_count + canvas->table_count)};
    canvas->tables[canvas->table_count++] = knob->format;
    arg->source = channel;
    arg->table_size = knob->size;
    return weft_canvas_add(canvas, &stage, &(WeftStageNote){0}, &channel->stage, err);
}

/* A double does not hold every 64-bit integer, so such a bound is moved outwards. */
static double bound_of(WeftType type, WeftScalar bound, double outwards)
{
    const double value = weft_scalar_to_double(type, bound);
    return weft_type_info(type)->is_integer && fabs(value) >= 0x1p53 ? nextafter(value, outwards)
                                                                     : value;
}

static WeftStatus attach_scalars(const WeftKnob *knob, WeftCanvas *canvas, WeftUniform uniform,
                                 WeftZetaArg *arg, WeftError *err)
{
    const WeftZetaParam *param = knob->param;
    WeftUniform *uniforms = WEFT_NEW(&canvas->pipeline.arena, WeftUniform, param->count + 1);
    if (!uniforms)
        return weft_fail_memory(err);
    uniform.type = param->type;
    uniform.low = bound_of(param->type, knob->bounds.low, -INFINITY);
    uniform.high = bound_of(param->type, knob->bounds.high, INFINITY);
    for (uint32_t i = 0; i < param->count; i++) {
        uniforms[i] = uniform;
        uniforms[i].slot = (uint32_t)knob->slot + i;
    }
    arg->values = arg->values ? arg->values : param->defaults;
    arg->value_count = param->count;
    arg->uniforms = uniforms;
    return WEFT_OK;
}

WeftStatus weft_knobs_attach(WeftKnobs *knobs, WeftCanvas *canvas, const WeftPicture *picture,
                             WeftZetaArg *args, WeftError *err)
{
    if (knobs->count == 0)
        return WEFT_OK;
    const WeftKnobControl state = {.knobs = knobs,
                                   .input = picture->samples->input,
                                   .width = picture->format.width,
                                   .height = picture->format.height,
                                   .scalar_count = knobs->scalar_count,
                                   .first_table = canvas->input_count + canvas->table_count,
                                   .table_count = knobs->table_count};
    WeftUniform uniform;
    WeftStatus status = weft_picture_control(
        canvas, picture, &(WeftControl){NULL, &state, sizeof state}, &uniform, err);
    for (size_t i = 0; i < knobs->count && status == WEFT_OK; i++) {
        const WeftKnob *knob = &knobs->items[i];
        WeftZetaArg *arg = &args[knob->param - knobs->signature->params];
        status = knob->format.pixels ? attach_table(knob, canvas, arg, err)
                                     : attach_scalars(knob, canvas, uniform, arg, err);
    }
    return status;
}
