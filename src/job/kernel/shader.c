/* The targets "spirv" and "hlsl": a shader, or the JSON that tells a host how to call it. */
#include <stdlib.h>

#include "base/json.h"
#include "job/kernel/kernel.h"
#include "zeta/emit/hlsl.h"
#include "zeta/emit/spirv.h"

static void add_number(WeftJson *json, json_t *parent, const char *key, size_t number)
{
    weft_json_add(json, parent, key, json_integer((json_int_t)number));
}

static void add_elements(WeftJson *json, json_t *item, const WeftArray *array)
{
    weft_json_add_text(json, item, "type", weft_type_info(array->type)->name);
    add_number(json, item, "stride", weft_type_info(array->type)->size);
    weft_json_add(json, item, "writable", json_boolean(array->writable));
}

static json_t *add_arg(WeftJson *json, json_t *list, const char *name, const WeftShaderArg *arg)
{
    json_t *item = weft_json_add(json, list, NULL, json_object());
    weft_json_add_text(json, item, "name", name);
    weft_json_add_text(json, item, "type", weft_type_info(arg->type)->name);
    add_number(json, item, "offset", arg->offset);
    add_number(json, item, "size", arg->size);
    return item;
}

static void add_bindings(WeftJson *json, const WeftIr *ir)
{
    json_t *list = weft_json_add(json, json->root, "bindings", json_array());
    for (size_t i = 0, binding = 0; i < ir->array_count; i++) {
        const WeftArray *array = &ir->arrays[i];
        if (array->kind != WEFT_ARRAY_BUFFER)
            continue;
        json_t *item = weft_json_add(json, list, NULL, json_object());
        weft_json_add_text(json, item, "name", array->name);
        add_number(json, item, "set", 0);
        add_number(json, item, "binding", binding++);
        add_elements(json, item, array);
    }
}

static void add_push_constants(WeftJson *json, const WeftIr *ir, const WeftSpirv *module)
{
    add_number(json, json->root, "push_constant_size", module->arg_bytes);
    json_t *list = weft_json_add(json, json->root, "push_constants", json_array());
    for (const WeftShaderArg *arg = module->args; arg < module->args + module->arg_count; arg++)
        add_arg(json, list, ir->params[arg->index].name, arg);
}

static WeftJson begin_layout(const WeftIr *ir, const char *const *features, size_t feature_count)
{
    WeftJson json = weft_json_begin();
    weft_json_add_text(&json, json.root, "name", ir->name);
    weft_json_add_text(&json, json.root, "entry", "main");
    json_t *list = weft_json_add(&json, json.root, "workgroup", json_array());
    for (int axis = 0; axis < 3; axis++)
        add_number(&json, list, NULL, ir->workgroup[axis]);
    list = weft_json_add(&json, json.root, "features", json_array());
    for (size_t i = 0; i < feature_count; i++)
        weft_json_add_text(&json, list, NULL, features[i]);
    return json;
}

static WeftStatus finish_layout(WeftJson *json, WeftText *out, WeftError *err)
{
    char *text = NULL;
    const WeftStatus status = weft_json_finish(json, WEFT_STYLE_JSON, NULL, &text, err);
    if (status == WEFT_OK)
        weft_text_printf(out, "%s", text);
    free(text);
    return status;
}

static WeftStatus write_layout(const WeftIr *ir, const WeftSpirv *module, WeftText *out,
                               WeftError *err)
{
    WeftJson json = begin_layout(ir, module->features, module->feature_count);
    add_bindings(&json, ir);
    add_push_constants(&json, ir, module);
    return finish_layout(&json, out, err);
}

WeftStatus weft_kernel_write_spirv(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                                   WeftError *err)
{
    WeftSpirv module;
    WeftStatus status = weft_emit_spirv(ir, &(WeftSpirvDesc){.standalone = true}, &module, err);
    if (status == WEFT_OK && desc->layout)
        status = write_layout(ir, &module, out, err);
    else if (status == WEFT_OK)
        weft_text_append(out, (const char *)module.words, module.word_count * sizeof *module.words);
    weft_spirv_release(&module);
    return status;
}

static const WeftArray *buffer_at(const WeftIr *ir, uint32_t index)
{
    static const WeftArray tables = {.name = "tables", .type = WEFT_U32};
    for (size_t i = 0; i < ir->array_count; i++)
        if (ir->arrays[i].kind == WEFT_ARRAY_BUFFER && index-- == 0)
            return &ir->arrays[i];
    return &tables;
}

static void add_registers(WeftJson *json, const WeftIr *ir, const WeftHlsl *hlsl)
{
    static const char *const views[] = {
        [WEFT_HLSL_RAW] = "raw", [WEFT_HLSL_UINT] = "R32_UINT", [WEFT_HLSL_SINT] = "R32_SINT"};
    json_t *list = weft_json_add(json, json->root, "bindings", json_array());
    for (uint32_t i = 0; i < hlsl->binding_count; i++) {
        const WeftArray *array = buffer_at(ir, i);
        json_t *item = weft_json_add(json, list, NULL, json_object());
        weft_json_add_text(json, item, "name", array->name);
        add_number(json, item, "register", hlsl->bindings[i].slot);
        weft_json_add_text(json, item, "view", views[hlsl->bindings[i].view]);
        add_elements(json, item, array);
    }
}

static void add_constants(WeftJson *json, const WeftIr *ir, const WeftHlsl *hlsl)
{
    static const char *const kinds[] = {[WEFT_SHADER_PARAM] = "scalar",
                                        [WEFT_SHADER_LENGTH] = "length",
                                        [WEFT_SHADER_FIRST_GROUP] = "first_group",
                                        [WEFT_SHADER_GROUP_COUNT] = "group_count"};
    static const char *const axes[] = {"x", "y", "z"};
    add_number(json, json->root, "constant_size", hlsl->arg_bytes);
    json_t *list = weft_json_add(json, json->root, "constants", json_array());
    for (const WeftShaderArg *arg = hlsl->args; arg < hlsl->args + hlsl->arg_count; arg++) {
        const char *name = arg->kind == WEFT_SHADER_PARAM    ? ir->params[arg->index].name
                           : arg->kind == WEFT_SHADER_LENGTH ? buffer_at(ir, arg->index)->name
                                                             : axes[arg->index];
        weft_json_add_text(json, add_arg(json, list, name, arg), "kind", kinds[arg->kind]);
    }
}

static WeftStatus write_hlsl(const WeftIr *ir, bool standalone, bool layout, WeftText *out,
                             WeftError *err)
{
    static const char *const features[] = {"ExtendedDoublesShaderInstructions"};
    WeftHlsl hlsl;
    WeftStatus status = weft_emit_hlsl(ir, &(WeftHlslDesc){.standalone = standalone}, &hlsl, err);
    if (status == WEFT_OK && layout) {
        WeftJson json = begin_layout(ir, features, hlsl.uses_doubles);
        add_registers(&json, ir, &hlsl);
        add_constants(&json, ir, &hlsl);
        status = finish_layout(&json, out, err);
    } else if (status == WEFT_OK) {
        weft_text_printf(out, "%s", hlsl.text);
    }
    weft_hlsl_release(&hlsl);
    return status;
}

WeftStatus weft_kernel_write_hlsl(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                                  WeftError *err)
{
    return write_hlsl(ir, true, desc->layout, out, err);
}

WeftStatus weft_kernel_write_hlsl_pass(const WeftIr *ir, const WeftEmitDesc *desc, WeftText *out,
                                       WeftError *err)
{
    return write_hlsl(ir, false, desc->layout, out, err);
}
