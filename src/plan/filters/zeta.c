/* zeta=FILE or zeta=source=TEXT: a user's filter, whose options are the parameters of its entry
 * function. */
#include <string.h>

#include "plan/canvas.h"
#include "plan/filters/binder.h"
#include "plan/inspect.h"
#include "plan/live/knobs.h"

#define SOURCE_NAME "<source>"

typedef struct Program {
    const WeftZeta *zeta;
    WeftZeta *owned;   /* The same, if the filter loaded it. */
    WeftZetaArg *args; /* One per parameter. */
    WeftKnobs *knobs;
} Program;

static const WeftFilterOptionInfo file_option[] = {
    {.name = "file",
     .help = "The source file. Its own options follow, by name or in order.",
     WEFT_TEXT_OPTION("path", NULL)},
};

static WeftStatus read_arg(WeftArena *arena, const WeftZetaParam *param, const char *text,
                           WeftZetaArg *arg, WeftError *err)
{
    if (param->kind == WEFT_PARAM_VEC)
        return weft_zeta_table_read(arena, param, text, arg, err);
    WeftScalar *values = WEFT_NEW(arena, WeftScalar, param->count);
    if (!values)
        return weft_fail_memory(err);
    arg->values = values;
    arg->value_count = param->count;
    return weft_zeta_option_parse(param, text, values, err);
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
        const char *text = param->defaults ? weft_zeta_default_text(&filter->arena, param) : NULL;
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
    return weft_knobs_create(signature, program->args, &program->knobs, err);
}

/* A table that is written out may run to megabytes. */
static WeftStatus shorten_label(WeftFilter *filter, WeftError *err)
{
    enum { SHOWN = 500 };
    if (strlen(filter->label) > SHOWN && strchr(filter->label + SHOWN, '|')) {
        const size_t length = SHOWN + strcspn(filter->label + SHOWN, "|");
        filter->label = weft_arena_printf(&filter->arena, "%.*s|...", (int)length, filter->label);
    }
    return filter->label ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus bind_signature(WeftFilter *filter, const WeftZetaSignature *signature,
                                 WeftError *err)
{
    if (!signature->is_filter)
        return weft_fail(err, WEFT_INVALID,
                         "'%s' is a buffer kernel, which 'weft dispatch' runs; a filter takes and "
                         "returns a Plane or an Image",
                         signature->name);
    WeftStatus status = shorten_label(filter, err);
    if (status == WEFT_OK)
        status = describe(filter, signature, err);
    if (status == WEFT_OK)
        status = weft_options_match(filter, filter->arguments, filter->argument_count, err);
    return status == WEFT_OK ? read_args(filter, signature, err) : status;
}

/* Removes the file from the arguments and returns it, or NULL. */
static const char *take_file(WeftFilter *filter)
{
    WeftArgument *arguments = filter->arguments;
    for (size_t i = 0; i < filter->argument_count; i++) {
        if (arguments[i].key && strcmp(arguments[i].key, file_option->name) != 0)
            continue;
        const char *path = arguments[i].value;
        memmove(&arguments[i], &arguments[i + 1],
                (--filter->argument_count - i) * sizeof *arguments);
        return path;
    }
    return NULL;
}

/* The same for `source=TEXT`, which comes first. The label gets a short name in its place. */
static WeftStatus take_source(WeftFilter *filter, const char **text, WeftError *err)
{
    const WeftArgument *first = filter->arguments;
    if (!filter->argument_count || strcmp(first->key, "source") != 0)
        return WEFT_OK;
    *text = first->value;
    filter->arguments++;
    filter->argument_count--;
    filter->label = "zeta=" SOURCE_NAME;
    for (size_t i = 0; i < filter->argument_count && filter->label; i++)
        filter->label = weft_arena_printf(&filter->arena, "%s:%s=%s", filter->label,
                                          filter->arguments[i].key, filter->arguments[i].value);
    return filter->label ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus zeta_bind(WeftFilter *filter, WeftError *err)
{
    Program *program = filter->state;
    const char *path = take_file(filter), *text = NULL;
    WeftStatus status = path ? WEFT_OK : take_source(filter, &text, err);
    if (status != WEFT_OK)
        return status;
    if (text)
        path = SOURCE_NAME;
    if (!path || !*path)
        return weft_fail(err, WEFT_INVALID, "zeta: name a source file, as in zeta=sharpen.zeta");
    const WeftZetaDesc desc = {.path = path, .text = text, .size = text ? strlen(text) : 0};
    status = weft_zeta_open(&desc, &program->owned, err);
    if (status != WEFT_OK)
        return status;
    program->zeta = program->owned;
    status = bind_signature(filter, weft_zeta_signature(program->zeta), err);
    return status == WEFT_OK ? status : weft_fail_within(err, status, "%s", path);
}

WeftStatus weft_filter_bind_zeta(const WeftZeta *zeta, const char *options, WeftFilter **out,
                                 WeftError *err)
{
    WeftStatus status = weft_filter_create(&weft_zeta_binder, options, out, err);
    if (status != WEFT_OK)
        return status;
    Program *program = (*out)->state;
    program->zeta = zeta;
    status = bind_signature(*out, weft_zeta_signature(zeta), err);
    return weft_filter_keep_if(status, out);
}

const WeftZeta *weft_filter_zeta(const WeftFilter *filter)
{
    return filter->binder == &weft_zeta_binder ? ((const Program *)filter->state)->zeta : NULL;
}

static void zeta_release(WeftFilter *filter)
{
    const Program *program = filter->state;
    weft_knobs_destroy(program->knobs);
    weft_zeta_destroy(program->owned);
}

WeftKnobs *weft_filter_knobs(const WeftFilter *filter)
{
    return filter->binder == &weft_zeta_binder ? ((const Program *)filter->state)->knobs : NULL;
}

static WeftStatus zeta_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const Program *program = filter->state;
    const size_t count = weft_zeta_signature(program->zeta)->param_count;
    WeftZetaArg *args =
        weft_arena_copy(&canvas->pipeline.arena, program->args, count * sizeof *args);
    const WeftStatus status =
        args ? weft_knobs_attach(program->knobs, canvas, inputs, args, err) : weft_fail_memory(err);
    return status == WEFT_OK
               ? weft_inspect_filter(canvas, program->zeta, args, inputs, picture, err)
               : status;
}

const WeftBinder weft_zeta_binder = {
    .info = {"zeta", "Runs an image filter written in Zeta.", file_option, 1},
    .has_timeline = true,
    .reads_arguments = true,
    .state_size = sizeof(Program),
    .bind = zeta_bind,
    .release = zeta_release,
    .apply = zeta_apply,
};
