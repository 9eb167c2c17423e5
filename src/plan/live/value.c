/* The values of a live option, checked once and then shared. */
#include <math.h>
#include <string.h>

#include "plan/filters/binder.h"
#include "plan/live/knob.h"
#include "zeta/ir/ops.h"

enum { SHOWN = 60, SLACK = 128 /* Vector code may read a little past a picture's end. */ };

static const char value_kind;

uint8_t *weft_knob_value_bytes(const WeftStorage *value)
{
    return weft_storage_object(value, &value_kind);
}

WeftStatus weft_knob_value_of_arg(const WeftKnob *knob, const WeftZetaArg *arg, WeftStorage **out,
                                  WeftError *err)
{
    const WeftZetaParam *param = knob->param;
    const size_t room = knob->format.pixels
                            ? weft_frame_bytes(&(WeftFrame){.format = knob->format}) + SLACK
                            : knob->size;
    uint8_t *bytes = weft_aligned_alloc(WEFT_MAX(room, 1));
    *out = bytes ? weft_storage_create(&value_kind, bytes, weft_aligned_free) : NULL;
    if (!*out) {
        weft_aligned_free(bytes);
        return weft_fail_memory(err);
    }
    memset(bytes, 0, room);
    if (arg->table)
        memcpy(bytes, arg->table, knob->size);
    for (uint32_t i = 0; !arg->table && i < param->count; i++)
        weft_scalar_store(param->type, bytes, i, (arg->values ? arg->values : param->defaults)[i]);
    return WEFT_OK;
}

static WeftStatus check_size(const WeftKnob *knob, size_t size, WeftError *err)
{
    const WeftZetaParam *param = knob->param;
    const size_t item = (size_t)param->count * weft_type_info(param->type)->size;
    if (size == knob->size)
        return WEFT_OK;
    if (param->kind != WEFT_PARAM_VEC)
        return weft_fail(err, WEFT_INVALID, "%s has %zu bytes, not %zu", param->type_name,
                         knob->size, size);
    return weft_fail(err, WEFT_INVALID,
                     "it has %zu %s, but a live table keeps the length that it started with: %zu "
                     "items",
                     size % item ? size : size / item, size % item ? "bytes" : "items",
                     knob->size / item);
}

/* A plan counts on the bounds, even on those that the source does not state. */
static WeftStatus check_bounds(const WeftKnob *knob, const WeftScalar *values, WeftError *err)
{
    WeftZetaParam bounded = *knob->param;
    bounded.range = knob->bounds;
    return weft_zeta_check_values(&bounded, values, err);
}

static WeftStatus read_table(const WeftKnob *knob, const WeftLiveValue *given, WeftArena *arena,
                             WeftZetaArg *arg, WeftError *err)
{
    *arg = (WeftZetaArg){.table = given->data, .table_size = given->size};
    const WeftStatus status =
        given->text ? weft_zeta_table_read(arena, knob->param, given->text, arg, err)
                    : weft_zeta_check_table(knob->param, given->data, given->size, err);
    return status == WEFT_OK ? check_size(knob, arg->table_size, err) : status;
}

static WeftStatus read_scalars(const WeftKnob *knob, const WeftLiveValue *given, WeftArena *arena,
                               WeftZetaArg *arg, WeftError *err)
{
    const WeftZetaParam *param = knob->param;
    WeftScalar *values = WEFT_NEW(arena, WeftScalar, param->count + 1);
    if (!values)
        return weft_fail_memory(err);
    *arg = (WeftZetaArg){.values = values};
    const WeftStatus status = given->text ? weft_zeta_option_parse(param, given->text, values, err)
                                          : check_size(knob, given->size, err);
    for (uint32_t i = 0; status == WEFT_OK && !given->text && i < param->count; i++)
        values[i] = weft_scalar_load(param->type, given->data, i);
    return status == WEFT_OK ? check_bounds(knob, values, err) : status;
}

WeftStatus weft_knob_value_create(const WeftKnob *knob, const WeftLiveValue *given,
                                  WeftStorage **out, WeftError *err)
{
    *out = NULL;
    const char *name = knob->param->name;
    if (!given->text == !given->data)
        return weft_fail(err, WEFT_INVALID, "'%s' needs a value, as text or as data", name);
    WeftArena arena = {0};
    WeftZetaArg arg = {0};
    WeftStatus status = knob->param->kind == WEFT_PARAM_VEC
                            ? read_table(knob, given, &arena, &arg, err)
                            : read_scalars(knob, given, &arena, &arg, err);
    if (status == WEFT_OK)
        status = weft_knob_value_of_arg(knob, &arg, out, err);
    weft_arena_release(&arena);
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    if (!given->text)
        return weft_fail_within(err, WEFT_INVALID, "'%s'", name);
    return weft_fail_within(err, WEFT_INVALID, "%s='%.*s%s'", name, SHOWN, given->text,
                            strlen(given->text) > SHOWN ? "..." : "");
}
