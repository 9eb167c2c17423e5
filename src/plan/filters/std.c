#include "plan/filters/std.h"

#include <stdio.h>
#include <string.h>

#include "zeta/front/library.h"
#include "zeta/ir/ops.h"

static WeftStatus parse(const WeftStdCall *call, WeftArena *arena, WeftZeta **out, WeftError *err)
{
    const WeftStdFile *file = weft_std_find(call->file);
    if (!file)
        return weft_fail(err, WEFT_FAILED, "std/ has no file '%s'", call->file);
    const char *text = file->text,
               *mark = call->generated ? strstr(text, WEFT_STD_GENERATED) : NULL;
    if (call->generated)
        text =
            weft_arena_printf(arena, "%.*s%s", (int)(mark ? (size_t)(mark - text) : strlen(text)),
                              text, call->generated);
    return text ? weft_zeta_parse(file->path, text, strlen(text), out, err) : weft_fail_memory(err);
}

static bool give(WeftArena *arena, const WeftZetaParam *param, const WeftStdArg *given,
                 WeftUniform option, WeftZetaArg *arg)
{
    if (param->kind == WEFT_PARAM_VEC) {
        arg->table = given->table;
        arg->table_size = given->table_size;
        return true;
    }
    WeftScalar *values = WEFT_NEW(arena, WeftScalar, param->count);
    WeftUniform *uniforms = WEFT_NEW(arena, WeftUniform, param->count);
    for (uint32_t i = 0; values && uniforms && i < param->count; i++) {
        const WeftScalar number = {.f = given->values ? given->values[i] : given->number};
        values[i] = weft_op_evaluate(WEFT_OP_CAST, param->type, WEFT_F64, number, number, number);
        uniforms[i] = option;
        uniforms[i].type = param->type;
        uniforms[i].slot = given->slot + i;
        uniforms[i].low = param->type == WEFT_BOOL ? 0 : given->low;
        uniforms[i].high = param->type == WEFT_BOOL ? 1 : given->high;
    }
    *arg = (WeftZetaArg){
        .values = values, .value_count = param->count, .uniforms = given->varies ? uniforms : NULL};
    return values && uniforms;
}

static WeftStatus run(WeftCanvas *canvas, const WeftStdCall *call, const WeftZeta *zeta,
                      WeftArena *arena, const WeftPicture *inputs, WeftPicture *out, WeftError *err)
{
    const WeftZetaSignature *signature = weft_zeta_signature(zeta);
    WeftZetaArg *args = WEFT_NEW(arena, WeftZetaArg, signature->param_count);
    WeftUniform option = {0};
    if (!args)
        return weft_fail_memory(err);
    const WeftStatus status =
        call->control.evaluate ? weft_picture_control(canvas, inputs, &call->control, &option, err)
                               : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    for (size_t i = 0; i < call->arg_count; i++) {
        size_t at = 0;
        while (at < signature->param_count &&
               strcmp(signature->params[at].name, call->args[i].name) != 0)
            at++;
        if (at == signature->param_count)
            return weft_fail(err, WEFT_FAILED, "std/%s.zeta has no parameter '%s'", call->file,
                             call->args[i].name);
        if (!give(arena, &signature->params[at], &call->args[i], option, &args[at]))
            return weft_fail_memory(err);
    }
    return weft_picture_filter(canvas, zeta, args, inputs, out, err);
}

WeftStatus weft_std_run(WeftCanvas *canvas, const WeftStdCall *call, const WeftPicture *inputs,
                        WeftPicture *out, WeftError *err)
{
    WeftArena arena = {0};
    WeftZeta *zeta = NULL;
    WeftStatus status = parse(call, &arena, &zeta, err);
    if (status == WEFT_OK)
        status = run(canvas, call, zeta, &arena, inputs, out, err);
    weft_zeta_destroy(zeta);
    weft_arena_release(&arena);
    return status;
}

static const WeftFormat *as_planar(const WeftFormat *pixels, WeftModel model)
{
    const char *family = model == WEFT_MODEL_RGB ? "gbrp" : "yuv444p";
    char name[16];
    (void)snprintf(name, sizeof name, "%s%dle", family, WEFT_MIN(pixels->depth, 16));
    const WeftFormat *planar = weft_format_find(pixels->depth > 8 ? name : family, NULL);
    return pixels->has_alpha ? weft_format_with_alpha(planar) : planar;
}

WeftStatus weft_picture_require(WeftCanvas *canvas, WeftPicture *picture, WeftModel model,
                                const char *why, WeftError *err)
{
    const WeftFormat *pixels = picture->format.pixels;
    if (pixels->model == model || pixels->model == WEFT_MODEL_YUV || model == WEFT_MODEL_GRAY)
        return weft_picture_hold(canvas, picture, model, why, err);
    const WeftVideoFormat to = weft_format_converted(&picture->format, as_planar(pixels, model));
    return weft_picture_convert(canvas, picture, &to, why, err);
}

WeftStatus weft_std_run_in(WeftCanvas *canvas, const WeftStdCall *call, WeftModel model,
                           WeftPicture *picture, WeftError *err)
{
    static const char *const reasons[] = {[WEFT_MODEL_GRAY] = "the filter works on gray",
                                          [WEFT_MODEL_YUV] = "the filter works on YUV",
                                          [WEFT_MODEL_RGB] = "the filter works on RGB"};
    const WeftStatus status = weft_picture_require(canvas, picture, model, reasons[model], err);
    return status == WEFT_OK ? weft_std_run(canvas, call, picture, picture, err) : status;
}
