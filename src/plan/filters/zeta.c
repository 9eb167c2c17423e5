/* zeta=FILE: a user's filter, whose options are the parameters of its entry function. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/chain.h"
#include "plan/filters/binder.h"

typedef struct Program {
    WeftZeta *zeta;
    WeftZetaArg *args; /* One per parameter. */
} Program;

static const WeftFilterOptionInfo options[] = {
    {.name = "file",
     .help = "The source file. Its own options follow, by name or in order.",
     WEFT_TEXT_OPTION("path", NULL)},
};

static WeftStatus read_integer(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    const WeftTypeInfo *info = weft_type_info(type);
    const uint64_t max = UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
    const uint64_t least_magnitude = info->is_signed ? max + 1 : 0;
    bool negative = text[0] == '-', fits;
    uint64_t magnitude;
    /* Plain digits are read as they are, since a double does not hold every 64-bit integer. */
    const char *digits = text + negative;
    if (*digits && strspn(digits, "0123456789") == strlen(digits)) {
        errno = 0;
        magnitude = strtoull(digits, NULL, 10);
        fits = errno == 0;
    } else {
        double value;
        const WeftStatus status = weft_expr_constant(text, &value, err);
        if (status != WEFT_OK)
            return status;
        if (value != floor(value))
            return weft_fail(err, WEFT_INVALID, "%s holds only whole numbers", info->name);
        negative = value < 0;
        fits = fabs(value) < 0x1p64;
        magnitude = fits ? (uint64_t)fabs(value) : 0;
    }
    if (!fits || magnitude > (negative ? least_magnitude : max))
        return weft_fail(err, WEFT_INVALID, "%s holds only %s%" PRIu64 " to %" PRIu64, info->name,
                         info->is_signed ? "-" : "", least_magnitude, max);
    out->u = negative ? 0 - magnitude : magnitude;
    return WEFT_OK;
}

static WeftStatus read_float(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    double value;
    const WeftStatus status = weft_expr_constant(text, &value, err);
    if (status != WEFT_OK)
        return status;
    if (!(fabs(value) <= (type == WEFT_F32 ? FLT_MAX : DBL_MAX)))
        return weft_fail(err, WEFT_INVALID, "it is not a finite %s", weft_type_info(type)->name);
    out->f = type == WEFT_F32 ? (float)value : value;
    return WEFT_OK;
}

static WeftStatus read_scalar(const char *text, WeftType type, WeftScalar *out, WeftError *err)
{
    if (type != WEFT_BOOL)
        return (weft_type_info(type)->is_float ? read_float : read_integer)(text, type, out, err);
    bool truth;
    const WeftStatus status = weft_bool_parse(text, &truth, err);
    out->u = truth;
    return status;
}

static WeftStatus read_colour(const char *text, WeftScalar *out, size_t count, WeftError *err)
{
    uint8_t rgba[4];
    const WeftStatus status = weft_colour_parse(text, rgba, err);
    for (size_t i = 0; status == WEFT_OK && i < WEFT_MIN(count, 4); i++)
        out[i].f = (float)(rgba[i] / 255.0);
    return status;
}

static WeftStatus read_arg(WeftArena *arena, const WeftZetaParam *param, const char *text,
                           WeftZetaArg *arg, WeftError *err)
{
    size_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == '|';
    if (param->kind == WEFT_PARAM_COLOUR)
        count = param->count;
    if (param->kind == WEFT_PARAM_VEC ? count % param->count != 0 : count != param->count)
        return weft_fail(err, WEFT_INVALID, "%s takes %s%u value%s, not %zu", param->type_name,
                         param->kind == WEFT_PARAM_VEC ? "a multiple of " : "",
                         (unsigned)param->count, param->count == 1 ? "" : "s with '|' between them",
                         count);
    WeftScalar *values = WEFT_NEW(arena, WeftScalar, count);
    if (!values)
        return weft_fail_memory(err);
    arg->values = values;
    arg->value_count = count;
    if (param->kind == WEFT_PARAM_COLOUR)
        return read_colour(text, values, count, err);
    for (size_t i = 0; i < count; i++, text += *text == '|') {
        const char *item = weft_token_read(arena, &text, "|");
        const WeftStatus status =
            item ? read_scalar(item, param->type, &values[i], err) : weft_fail_memory(err);
        if (status != WEFT_OK)
            return count > 1 ? weft_fail_within(err, status, "value %zu", i + 1) : status;
    }
    return WEFT_OK;
}

/* With as few digits as read back the same. */
static void print_float(WeftText *text, double value, WeftType type)
{
    const size_t start = text->size;
    for (int digits = 6; digits <= 17; digits++) {
        text->size = start;
        weft_text_printf(text, "%.*g", digits, value);
        const double back = text->failed ? value : weft_parse_double(text->data + start, NULL);
        if ((type == WEFT_F32 ? (float)back : back) == value)
            break;
    }
}

/* As a user would give it. NULL when memory runs out. */
static const char *default_text(WeftArena *arena, const WeftZetaParam *param)
{
    const WeftTypeInfo *info = weft_type_info(param->type);
    WeftText text = {0};
    weft_text_printf(&text, "%s", param->kind == WEFT_PARAM_COLOUR ? "#" : "");
    for (uint32_t i = 0; i < param->count; i++) {
        const WeftScalar value = param->defaults[i];
        if (param->kind == WEFT_PARAM_COLOUR) {
            if (i < 3 || value.f != 1)
                weft_text_printf(&text, "%02x", (unsigned)round(255 * fmin(fmax(value.f, 0), 1)));
            continue;
        }
        weft_text_append(&text, "|", i > 0);
        if (info->is_float)
            print_float(&text, value.f, param->type);
        else if (param->type == WEFT_BOOL)
            weft_text_printf(&text, "%s", value.u ? "true" : "false");
        else if (info->is_signed)
            weft_text_printf(&text, "%" PRId64, value.i);
        else
            weft_text_printf(&text, "%" PRIu64, value.u);
    }
    const char *copy = text.failed ? NULL : weft_arena_string(arena, text.data, text.size);
    weft_text_release(&text);
    return copy;
}

/* Makes the filter's description, and its count of inputs, those of the file. */
static WeftStatus describe(WeftFilter *filter, const WeftZetaSignature *signature, WeftError *err)
{
    WeftFilterOptionInfo *list =
        WEFT_NEW(&filter->arena, WeftFilterOptionInfo, signature->param_count);
    if (!list)
        return weft_fail_memory(err);
    filter->info = (WeftFilterInfo){signature->name, signature->help, list, 0};
    filter->input_count = 0;
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        if (param->kind == WEFT_PARAM_IMAGE) {
            filter->input_count++;
            continue;
        }
        const char *text = param->defaults ? default_text(&filter->arena, param) : NULL;
        if (param->defaults && !text)
            return weft_fail_memory(err);
        list[filter->info.option_count++] = (WeftFilterOptionInfo){.name = param->name,
                                                                   .type = param->type_name,
                                                                   .default_text = text,
                                                                   .help = param->help};
    }
    if (filter->input_count < 1 || filter->input_count > WEFT_MAX_FILTER_INPUTS)
        return weft_fail(err, WEFT_INVALID, "'%s' takes %zu images, but a filter takes 1 to %d",
                         signature->name, filter->input_count, WEFT_MAX_FILTER_INPUTS);
    return WEFT_OK;
}

static WeftStatus read_args(WeftFilter *filter, const WeftZetaSignature *signature, WeftError *err)
{
    Program *program = filter->state;
    program->args = WEFT_NEW(&filter->arena, WeftZetaArg, signature->param_count);
    if (!program->args)
        return weft_fail_memory(err);
    for (size_t i = 0, option = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        if (param->kind == WEFT_PARAM_IMAGE)
            continue;
        const WeftOptionValue *value = &filter->values[option];
        if (!value->text)
            return weft_fail(err, WEFT_INVALID,
                             "the option '%s' (%s) has no default; add :%s=VALUE", param->name,
                             param->type_name, param->name);
        const WeftStatus status =
            value->given ? read_arg(&filter->arena, param, value->text, &program->args[i], err)
                         : WEFT_OK;
        if (status != WEFT_OK)
            return weft_option_blame(filter, option, status, err);
        option++;
    }
    return WEFT_OK;
}

static WeftStatus bind_signature(WeftFilter *filter, const WeftZetaSignature *signature,
                                 WeftError *err)
{
    if (!signature->is_filter)
        return weft_fail(err, WEFT_INVALID,
                         "'%s' is a buffer kernel, which 'weft dispatch' runs; a filter takes and "
                         "returns a Plane or an Image",
                         signature->name);
    WeftStatus status = describe(filter, signature, err);
    if (status == WEFT_OK)
        status = weft_options_match(filter, filter->arguments, filter->argument_count, err);
    return status == WEFT_OK ? read_args(filter, signature, err) : status;
}

/* Removes the file from the arguments and returns it, or NULL. */
static const char *take_file(WeftFilter *filter)
{
    WeftArgument *arguments = filter->arguments;
    for (size_t i = 0; i < filter->argument_count; i++) {
        if (arguments[i].key && strcmp(arguments[i].key, options[0].name) != 0)
            continue;
        const char *path = arguments[i].value;
        memmove(&arguments[i], &arguments[i + 1],
                (--filter->argument_count - i) * sizeof *arguments);
        return path;
    }
    return NULL;
}

static WeftStatus zeta_bind(WeftFilter *filter, WeftError *err)
{
    Program *program = filter->state;
    const char *path = take_file(filter);
    if (!path || !*path)
        return weft_fail(err, WEFT_INVALID, "zeta: name a source file, as in zeta=sharpen.zeta");
    WeftStatus status = weft_zeta_load(path, &program->zeta, err);
    if (status != WEFT_OK)
        return status;
    status = bind_signature(filter, weft_zeta_signature(program->zeta), err);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "%s", path);
}

static void zeta_release(WeftFilter *filter)
{
    const Program *program = filter->state;
    weft_zeta_destroy(program->zeta);
}

static WeftStatus zeta_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Program *program = filter->state;
    return weft_picture_filter(canvas, program->zeta, program->args, inputs, picture, err);
}

const WeftBinder weft_zeta_binder = {
    .info = {"zeta", "Runs an image filter written in Zeta.", options, WEFT_COUNT(options)},
    .reads_arguments = true,
    .state_size = sizeof(Program),
    .bind = zeta_bind,
    .release = zeta_release,
    .apply = zeta_apply,
};
