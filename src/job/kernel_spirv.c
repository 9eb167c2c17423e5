/* The target "spirv": a module, or the JSON that tells a host how to call it. */
#include <stdlib.h>

#include "base/json.h"
#include "job/kernel.h"
#include "zeta/emit/spirv.h"

static void add_number(WeftJson *json, json_t *parent, const char *key, size_t number)
{
    weft_json_add(json, parent, key, json_integer((json_int_t)number));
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
        weft_json_add_text(json, item, "type", weft_type_info(array->type)->name);
        add_number(json, item, "stride", weft_type_info(array->type)->size);
        weft_json_add(json, item, "writable", json_boolean(array->writable));
    }
}

static void add_push_constants(WeftJson *json, const WeftIr *ir, const WeftSpirv *module)
{
    add_number(json, json->root, "push_constant_size", module->arg_bytes);
    json_t *list = weft_json_add(json, json->root, "push_constants", json_array());
    for (const WeftShaderArg *arg = module->args; arg < module->args + module->arg_count; arg++) {
        json_t *item = weft_json_add(json, list, NULL, json_object());
        weft_json_add_text(json, item, "name", ir->params[arg->index].name);
        weft_json_add_text(json, item, "type", weft_type_info(arg->type)->name);
        add_number(json, item, "offset", arg->offset);
        add_number(json, item, "size", arg->size);
    }
}

static WeftStatus write_layout(const WeftIr *ir, const WeftSpirv *module, WeftText *out,
                               WeftError *err)
{
    WeftJson json = weft_json_begin();
    weft_json_add_text(&json, json.root, "name", ir->name);
    weft_json_add_text(&json, json.root, "entry", "main");
    json_t *list = weft_json_add(&json, json.root, "workgroup", json_array());
    for (int axis = 0; axis < 3; axis++)
        add_number(&json, list, NULL, ir->workgroup[axis]);
    list = weft_json_add(&json, json.root, "features", json_array());
    for (size_t i = 0; i < module->feature_count; i++)
        weft_json_add_text(&json, list, NULL, module->features[i]);
    add_bindings(&json, ir);
    add_push_constants(&json, ir, module);
    char *text = NULL;
    const WeftStatus status = weft_json_finish(&json, WEFT_STYLE_JSON, NULL, &text, err);
    if (status == WEFT_OK)
        weft_text_printf(out, "%s", text);
    free(text);
    return status;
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
