/* The reference interpreter as a device. */
#include <stdlib.h>

#include "device/host.h"

typedef struct Interpreted {
    WeftHostProgram host;
    WeftIr *ir;
} Interpreted;

static WeftStatus create(WeftDevice *device, const void *options, WeftError *err)
{
    (void)options;
    WeftHost *host = NULL;
    const WeftStatus status = weft_host_create(device->threads, &host, err);
    device->state = host;
    return status;
}

static void destroy(WeftDevice *device)
{
    weft_host_destroy(device->state);
}

static WeftStatus run(const WeftHostProgram *program, const WeftLaunch *launch, uint64_t first,
                      uint64_t count, void *scratch, WeftError *err)
{
    (void)scratch;
    return weft_ir_interpret(((const Interpreted *)program)->ir, launch, first, count, err);
}

static WeftStatus program_create(WeftProgram *program, const WeftIr *ir, WeftError *err)
{
    Interpreted *state = program->state = calloc(1, sizeof *state);
    if (!state)
        return weft_fail_memory(err);
    state->host.run = run;
    state->ir = weft_ir_clone(ir);
    return state->ir ? WEFT_OK : weft_fail_memory(err);
}

static void program_destroy(WeftProgram *program)
{
    Interpreted *state = program->state;
    if (state)
        weft_ir_destroy(state->ir);
    free(state);
}

static WeftStatus submit(WeftDevice *device, const WeftSubmission *work, WeftTicket *ticket,
                         WeftError *err)
{
    (void)ticket;
    return weft_host_run(device->state, work, err);
}

const WeftBackend weft_interpreter_backend = {
    .name = "interpreter",
    .create = create,
    .destroy = destroy,
    .program_create = program_create,
    .program_destroy = program_destroy,
    .buffer_create = weft_host_buffer_create,
    .buffer_destroy = weft_host_buffer_destroy,
    .submit = submit,
};
