/* A task module that the program holds, and calls with no graph. */
#include <stdlib.h>

#include "graph/app/options.h"
#include "graph/app/registry.h"
#include "graph/bmf/type.h"

static WeftStatus find_type(const WeftTaskModuleDesc *desc, WeftTaskModule *module, WeftError *err)
{
    WeftFinder finder = {.wants_tasks = true};
    WeftStatus status = WEFT_OK;
    if (desc->registry)
        finder.registry = weft_registry_ref(desc->registry);
    else
        status = weft_registry_create(&finder.registry, err);
    if (status != WEFT_OK)
        return status;
    WeftFaults faults = {0};
    const WeftNodeType *found =
        weft_finder_find(&finder, &(WeftBlueprintNode){.type = desc->type}, &faults);
    const WeftTaskType *type = found ? weft_task_type_of(&found->desc) : NULL;
    status = weft_faults_finish(&faults, err);
    if (status == WEFT_OK && type && !type->premade)
        module->type = weft_task_type_ref(type);
    else if (status == WEFT_OK)
        status =
            weft_fail(err, WEFT_INVALID,
                      "'%s' is not a type of task module\nhint: run it in a graph", desc->type);
    weft_finder_release(&finder);
    return status;
}

static WeftTaskSeat own_seat(const WeftTaskModule *module)
{
    return (WeftTaskSeat){.name = module->type->desc.name, .home = &module->home};
}

/* A graph may have left it with other queues. */
static WeftStatus set_ports(WeftTaskModule *module, WeftError *err)
{
    const bool fits = weft_task_ports_resize(&module->task.inputs, module->inputs) &&
                      weft_task_ports_resize(&module->task.outputs, module->outputs);
    return fits ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus name_failure(const WeftTaskModule *module, WeftStatus status, WeftError *err)
{
    return status == WEFT_OK ? WEFT_OK
                             : weft_fail_within(err, status, "%s", module->type->desc.name);
}

static WeftStatus set_up(WeftTaskModule *module, const WeftTaskModuleDesc *desc, WeftError *err)
{
    module->device = desc->device ? weft_string_copy(desc->device) : NULL;
    if (desc->device && !module->device)
        return weft_fail_memory(err);
    module->home = (WeftTaskHome){.callback = desc->callback,
                                  .interrupted = desc->interrupted,
                                  .callback_user = desc->user,
                                  .log = {desc->log, desc->user},
                                  .device = module->device};
    module->inputs = desc->inputs;
    module->outputs = desc->outputs;
    module->task.type = &module->type->desc;
    module->task.seat = own_seat(module);
    json_t *options = NULL;
    WeftStatus status =
        weft_options_overlay(NULL, desc->options ? desc->options : "{}", &options, err);
    if (status == WEFT_OK)
        status = set_ports(module, err);
    if (status == WEFT_OK)
        status = weft_task_create(&module->task, options, err);
    json_decref(options);
    return name_failure(module, status, err);
}

WeftStatus weft_task_module_create(const WeftTaskModuleDesc *desc, WeftTaskModule **out,
                                   WeftError *err)
{
    *out = NULL;
    WeftTaskModuleDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftTaskModuleDesc", err);
    if (status != WEFT_OK)
        return status;
    if (!full.type)
        return weft_fail(err, WEFT_INVALID, "WeftTaskModuleDesc.type is not set");
    WeftTaskModule *module = calloc(1, sizeof *module);
    if (!module)
        return weft_fail_memory(err);
    module->references.value = 1;
    status = find_type(&full, module, err);
    if (module->type)
        status = set_up(module, &full, err);
    if (status == WEFT_OK)
        *out = module;
    else
        weft_task_module_destroy(module);
    return status;
}

void weft_task_module_destroy(WeftTaskModule *module)
{
    if (!module || weft_atomic_add(&module->references, -1) > 0)
        return;
    weft_task_release(&module->task);
    weft_task_type_unref(module->type);
    free(module->device);
    free(module);
}

void weft_task_module_return(WeftTaskModule *module)
{
    (void)weft_task_ports_resize(&module->task.inputs, 0);
    (void)weft_task_ports_resize(&module->task.outputs, 0);
    module->task.seat = own_seat(module);
    weft_atomic_store(&module->is_in_use, 0);
}

static WeftStatus enter(WeftTaskModule *module, WeftError *err)
{
    if (!weft_atomic_compare_exchange(&module->is_in_use, 0, 1))
        return weft_fail(err, WEFT_INVALID, "%s: a graph or another call is running this module",
                         module->type->desc.name);
    const WeftStatus status = set_ports(module, err);
    if (status != WEFT_OK)
        weft_atomic_store(&module->is_in_use, 0);
    return status;
}

static WeftStatus leave(WeftTaskModule *module, WeftStatus status, WeftError *err)
{
    weft_atomic_store(&module->is_in_use, 0);
    return name_failure(module, status, err);
}

WeftStatus weft_task_module_send(WeftTaskModule *module, size_t input, WeftPacket *packet,
                                 int64_t time, WeftError *err)
{
    const WeftStatus status = enter(module, err);
    if (status == WEFT_OK)
        return leave(module,
                     weft_task_ports_add(&module->task.inputs, "input", input, packet, time, err),
                     err);
    weft_packet_unref(packet);
    return status;
}

WeftStatus weft_task_module_process(WeftTaskModule *module, WeftError *err)
{
    WeftStatus status = enter(module, err);
    if (status != WEFT_OK)
        return status;
    if (module->has_failed)
        status = weft_fail(err, WEFT_INVALID,
                           "it has failed\nhint: call weft_task_module_reset() before another job");
    else if (!module->task.is_done)
        status = weft_task_process(&module->task, err);
    module->has_failed = status != WEFT_OK;
    const bool is_done = module->task.is_done;
    status = leave(module, status, err);
    return status == WEFT_OK && is_done ? WEFT_END : status;
}

WeftPacket *weft_task_module_receive(WeftTaskModule *module, size_t output)
{
    if (enter(module, NULL) != WEFT_OK)
        return NULL;
    WeftPacket *packet = output < module->outputs
                             ? weft_task_queue_give(&module->task.outputs.queues[output])
                             : NULL;
    (void)leave(module, WEFT_OK, NULL);
    return packet;
}

WeftStatus weft_task_module_reset(WeftTaskModule *module, WeftError *err)
{
    WeftStatus status = enter(module, err);
    if (status != WEFT_OK)
        return status;
    status = weft_task_reset(&module->task, err);
    module->has_failed = status != WEFT_OK;
    return leave(module, status, err);
}

WeftStatus weft_task_module_reconfigure(WeftTaskModule *module, const char *options, WeftError *err)
{
    WeftStatus status = enter(module, err);
    if (status != WEFT_OK)
        return status;
    json_t *merged = NULL;
    status = weft_options_overlay(module->task.options, options, &merged, err);
    if (status == WEFT_OK)
        status = weft_task_reconfigure(&module->task, merged, err);
    json_decref(merged);
    return leave(module, status, err);
}
