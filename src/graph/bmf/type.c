#include "graph/bmf/type.h"

#include <stdlib.h>
#include <string.h>

#include "graph/bmf/node.h"

const WeftTaskType *weft_task_type_of(const WeftNodeTypeDesc *desc)
{
    return desc->process == weft_task_node_process ? desc->user : NULL;
}

const WeftTaskType *weft_task_type_ref(const WeftTaskType *type)
{
    if (type->self)
        weft_atomic_add(&type->self->references, 1);
    return type;
}

void weft_task_type_unref(const WeftTaskType *type)
{
    if (!type || !type->self || weft_atomic_add(&type->self->references, -1) > 0)
        return;
    if (type->desc.release)
        type->desc.release(type->desc.user);
    weft_task_module_destroy(type->premade);
    free(type->self);
}

static void release_type(void *user)
{
    weft_task_type_unref(user);
}

/* Takes what `desc` and `premade` hold, even if it fails. */
static WeftStatus add_type(WeftRegistry *registry, const WeftTaskTypeDesc *desc,
                           WeftTaskModule *premade, WeftError *err)
{
    const size_t name_size = strlen(desc->name) + 1;
    WeftTaskType *type = malloc(sizeof *type + name_size);
    if (!type) {
        if (desc->release)
            desc->release(desc->user);
        weft_task_module_destroy(premade);
        return weft_fail_memory(err);
    }
    *type = (WeftTaskType){.desc = *desc, .premade = premade, .self = type, .references = {1}};
    type->desc.name = memcpy(type + 1, desc->name, name_size);
    type->desc.help = NULL;
    WeftNodeTypeDesc node =
        WEFT_TASK_NODE_TYPE(desc->name, desc->help, type, weft_task_node_contract);
    node.release = release_type;
    return weft_registry_add(registry, &node, err);
}

WeftStatus weft_registry_add_task_type(WeftRegistry *registry, const WeftTaskTypeDesc *desc,
                                       WeftError *err)
{
    WeftTaskTypeDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftTaskTypeDesc", err);
    if (status == WEFT_OK && full.name && full.name[0] && full.process)
        return add_type(registry, &full, NULL, err);
    if (status == WEFT_OK)
        status = weft_fail(err, WEFT_INVALID, "WeftTaskTypeDesc.%s is not set",
                           full.process ? "name" : "process");
    if (desc && desc->struct_size >= offsetof(WeftTaskTypeDesc, create) && desc->release)
        desc->release(desc->user);
    return status;
}

WeftStatus weft_registry_add_task_module(WeftRegistry *registry, const char *name,
                                         WeftTaskModule *module, WeftError *err)
{
    if (!name || !name[0] || !module)
        return weft_fail(err, WEFT_INVALID, "weft_registry_add_task_module() needs %s",
                         module ? "a name" : "a module");
    weft_atomic_add(&module->references, 1);
    return add_type(registry, &(WeftTaskTypeDesc){.name = name}, module, err);
}
