/* Running a buffer kernel with arguments that are given by name. */
#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "job/kernel/inspect.h"
#include "plan/filter.h"
#include "zeta/ir/ops.h"

typedef struct Argument {
    size_t place; /* In `buffers`, or of its first scalar in `scalars`. */
    bool is_set;
} Argument;

struct WeftDispatcher {
    const WeftKernel *kernel;
    WeftDevice *device;
    WeftProgram *program;
    Argument *arguments; /* One per parameter. */
    WeftBuffer **buffers;
    WeftScalar *scalars;
    WeftScalar *parsed; /* Room for any one value, so that bad text changes nothing. */
    size_t buffer_count, scalar_count;
    WeftAtomic cancel;
    WeftArena arena;
};

static WeftStatus lay_out_arguments(WeftDispatcher *d, WeftError *err)
{
    const WeftZetaSignature *signature = d->kernel->signature;
    d->arguments = WEFT_NEW(&d->arena, Argument, signature->param_count + 1);
    if (!d->arguments)
        return weft_fail_memory(err);
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        if (param->kind == WEFT_PARAM_VEC) {
            d->arguments[i].place = d->buffer_count++;
        } else {
            d->arguments[i] = (Argument){d->scalar_count, param->defaults != NULL};
            d->scalar_count += param->count;
        }
    }
    d->buffers = WEFT_NEW(&d->arena, WeftBuffer *, d->buffer_count + 1);
    d->scalars = WEFT_NEW(&d->arena, WeftScalar, d->scalar_count + 1);
    d->parsed = WEFT_NEW(&d->arena, WeftScalar, d->scalar_count + 1);
    if (!d->buffers || !d->scalars || !d->parsed)
        return weft_fail_memory(err);
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        if (param->kind != WEFT_PARAM_VEC && param->defaults)
            memcpy(d->scalars + d->arguments[i].place, param->defaults,
                   param->count * sizeof(WeftScalar));
    }
    return WEFT_OK;
}

WeftStatus weft_dispatcher_create(const WeftKernel *kernel, WeftDevice *device,
                                  WeftDispatcher **out, WeftError *err)
{
    *out = NULL;
    if (!kernel || !device)
        return weft_fail(err, WEFT_INVALID, "a dispatcher needs a kernel and a device");
    if (kernel->info.is_filter)
        return weft_fail(err, WEFT_INVALID,
                         "%s is an image filter, not a buffer kernel; run it in a job, as the "
                         "filter zeta=%s",
                         kernel->path, kernel->path);
    WeftDispatcher *dispatcher = calloc(1, sizeof *dispatcher);
    if (!dispatcher)
        return weft_fail_memory(err);
    dispatcher->kernel = kernel;
    dispatcher->device = device;

    WeftIr *ir = NULL;
    WeftStatus status = weft_zeta_build_kernel(kernel->zeta, &ir, err);
    if (status == WEFT_OK)
        status = weft_program_build(device, ir, &dispatcher->program, err);
    if (status == WEFT_OK)
        status = lay_out_arguments(dispatcher, err);
    weft_ir_destroy(ir);
    if (status == WEFT_OK)
        *out = dispatcher;
    else
        weft_dispatcher_destroy(dispatcher);
    return status;
}

void weft_dispatcher_destroy(WeftDispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    weft_program_destroy(dispatcher->program);
    weft_arena_release(&dispatcher->arena);
    free(dispatcher);
}

/* Finds the parameter `name`, and checks that it can take `argument`, which is of that `kind`. */
static WeftStatus find(const WeftKernel *kernel, const char *name, WeftArgKind kind,
                       const void *argument, size_t *index, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name ? name : ""};
    for (*index = 0; *index < kernel->info.param_count; ++*index) {
        const WeftParamInfo *param = &kernel->params[*index];
        weft_suggestion_offer(&suggestion, param->name);
        if (strcmp(param->name, suggestion.word) != 0)
            continue;
        if (param->kind == kind && argument)
            return WEFT_OK;
        return weft_fail(err, WEFT_INVALID, "'%s' has the type %s, so it needs a %s", param->name,
                         param->type, param->kind == WEFT_ARG_BUFFER ? "buffer" : "value");
    }
    return weft_fail_unknown(err, &suggestion, "%s has no parameter '%s'", kernel->path,
                             suggestion.word);
}

WeftStatus weft_dispatcher_set_buffer(WeftDispatcher *dispatcher, const char *name,
                                      WeftBuffer *buffer, WeftError *err)
{
    size_t index;
    const WeftStatus status = find(dispatcher->kernel, name, WEFT_ARG_BUFFER, buffer, &index, err);
    if (status != WEFT_OK)
        return status;
    const WeftParamInfo *param = &dispatcher->kernel->params[index];
    if (param->item_size > 0 && weft_buffer_size(buffer) % param->item_size != 0)
        return weft_fail(err, WEFT_INVALID,
                         "%zu bytes do not fit '%s', a %s whose items have %zu bytes each",
                         weft_buffer_size(buffer), param->name, param->type, param->item_size);
    const WeftZetaParam *declared = &dispatcher->kernel->signature->params[index];
    if (weft_zeta_check_length(declared, weft_buffer_size(buffer), err) != WEFT_OK)
        return weft_fail_within(err, WEFT_INVALID, "'%s'", param->name);
    weft_buffer_name(buffer, param->name);
    dispatcher->buffers[dispatcher->arguments[index].place] = buffer;
    dispatcher->arguments[index].is_set = true;
    return WEFT_OK;
}

static void keep_parsed(WeftDispatcher *dispatcher, size_t index)
{
    Argument *argument = &dispatcher->arguments[index];
    memcpy(dispatcher->scalars + argument->place, dispatcher->parsed,
           dispatcher->kernel->signature->params[index].count * sizeof(WeftScalar));
    argument->is_set = true;
}

WeftStatus weft_dispatcher_set_value(WeftDispatcher *dispatcher, const char *name,
                                     const void *value, size_t size, WeftError *err)
{
    size_t index;
    WeftStatus status = find(dispatcher->kernel, name, WEFT_ARG_VALUE, value, &index, err);
    if (status != WEFT_OK)
        return status;
    const WeftZetaParam *param = &dispatcher->kernel->signature->params[index];
    const size_t wanted = dispatcher->kernel->params[index].item_size;
    if (size != wanted)
        return weft_fail(err, WEFT_INVALID, "'%s' has the type %s, which is %zu bytes, not %zu",
                         param->name, param->type_name, wanted, size);
    for (uint32_t i = 0; i < param->count; i++)
        dispatcher->parsed[i] = weft_scalar_load(param->type, value, i);
    status = weft_zeta_check_values(param, dispatcher->parsed, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "'%s'", param->name);
    keep_parsed(dispatcher, index);
    return WEFT_OK;
}

WeftStatus weft_dispatcher_set_text(WeftDispatcher *dispatcher, const char *name, const char *text,
                                    WeftError *err)
{
    size_t index;
    WeftStatus status = find(dispatcher->kernel, name, WEFT_ARG_VALUE, text, &index, err);
    if (status != WEFT_OK)
        return status;
    const WeftZetaParam *param = &dispatcher->kernel->signature->params[index];
    status = weft_zeta_option_parse(param, text, dispatcher->parsed, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s=%s", param->name, text);
    keep_parsed(dispatcher, index);
    return WEFT_OK;
}

static WeftStatus check_all_set(const WeftDispatcher *dispatcher, WeftError *err)
{
    const WeftKernel *kernel = dispatcher->kernel;
    WeftText missing = {0};
    for (size_t i = 0; i < kernel->info.param_count; i++)
        if (!dispatcher->arguments[i].is_set)
            weft_text_printf(&missing, "%s'%s' (%s)", missing.size > 0 ? ", " : "",
                             kernel->params[i].name, kernel->params[i].type);
    WeftStatus status = WEFT_OK;
    if (missing.failed)
        status = weft_fail_memory(err);
    else if (missing.size > 0)
        status = weft_fail(err, WEFT_INVALID, "%s: no argument for %s", kernel->path, missing.data);
    weft_text_release(&missing);
    return status;
}

/* At each run, since a buffer's contents can change after it is set. */
static WeftStatus check_tables(const WeftDispatcher *dispatcher, WeftError *err)
{
    const WeftZetaSignature *signature = dispatcher->kernel->signature;
    for (size_t i = 0; i < signature->param_count; i++) {
        const WeftZetaParam *param = &signature->params[i];
        if (param->kind != WEFT_PARAM_VEC || !param->range.text)
            continue;
        const WeftBuffer *buffer = dispatcher->buffers[dispatcher->arguments[i].place];
        const size_t size = weft_buffer_size(buffer);
        void *items = malloc(size + 1);
        WeftStatus status =
            items ? weft_buffer_read(buffer, 0, items, size, err) : weft_fail_memory(err);
        if (status == WEFT_OK)
            status = weft_zeta_check_table(param, items, size, err);
        free(items);
        if (status != WEFT_OK)
            return weft_fail_within(err, status, "'%s'", param->name);
    }
    return WEFT_OK;
}

static WeftDispatch dispatch_of(const WeftDispatcher *dispatcher, uint32_t x, uint32_t y,
                                uint32_t z)
{
    return (WeftDispatch){.program = dispatcher->program,
                          .buffers = dispatcher->buffers,
                          .params = dispatcher->scalars,
                          .buffer_count = dispatcher->buffer_count,
                          .param_count = dispatcher->scalar_count,
                          .groups = {x, y, z}};
}

static WeftStatus spend_cancel(WeftDispatcher *dispatcher, WeftStatus status)
{
    if (status == WEFT_CANCELLED)
        weft_atomic_store(&dispatcher->cancel, 0);
    return status;
}

WeftStatus weft_dispatcher_run(WeftDispatcher *dispatcher, uint32_t x, uint32_t y, uint32_t z,
                               WeftError *err)
{
    const WeftDispatch dispatch = dispatch_of(dispatcher, x, y, z);
    WeftDevice *device = dispatcher->device;
    WeftTicket ticket = 0;
    WeftStatus status = check_all_set(dispatcher, err);
    if (status == WEFT_OK)
        status = check_tables(dispatcher, err);
    if (status == WEFT_OK)
        status = weft_device_submit(device, &dispatch, 1, &dispatcher->cancel, &ticket, err);
    if (status == WEFT_OK)
        status = weft_device_wait(device, ticket, err);
    return spend_cancel(dispatcher, status);
}

WeftStatus weft_dispatcher_check(WeftDispatcher *dispatcher, uint32_t x, uint32_t y, uint32_t z,
                                 WeftError *err)
{
    const WeftDispatch dispatch = dispatch_of(dispatcher, x, y, z);
    WeftStatus status = check_all_set(dispatcher, err);
    if (status == WEFT_OK)
        status =
            weft_kernel_check_dispatch(dispatcher->kernel, &dispatch, &dispatcher->cancel, err);
    return spend_cancel(dispatcher, status);
}

WeftStatus weft_dispatcher_probe(WeftDispatcher *dispatcher, uint32_t x, uint32_t y, uint32_t z,
                                 const uint32_t id[3], char **out, WeftError *err)
{
    *out = NULL;
    const WeftDispatch dispatch = dispatch_of(dispatcher, x, y, z);
    WeftStatus status = check_all_set(dispatcher, err);
    if (status == WEFT_OK)
        status = weft_kernel_probe_dispatch(dispatcher->kernel, &dispatch, id, &dispatcher->cancel,
                                            out, err);
    return spend_cancel(dispatcher, status);
}

void weft_dispatcher_cancel(WeftDispatcher *dispatcher)
{
    weft_atomic_store(&dispatcher->cancel, 1);
}
