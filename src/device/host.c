#include "device/host.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* More tasks than workers, so that a core that other threads also want holds nobody up. */
    TASKS_PER_WORKER = 8,
    /* The most groups that run between two looks at the cancel flag. */
    SLICE_GROUPS = 4096,
    /* Prefetchers stay within a page, so they never take lines from a neighbour's scratch. */
    SCRATCH_SPACING = 4096
};

/* The memory that one submission needs. It is kept for the next, which finds it in cache. */
typedef struct Workspace {
    struct Workspace *next;
    uint8_t *scratch; /* A part for each worker. */
    size_t scratch_stride;
    WeftBinding *bindings;
    size_t binding_capacity;
} Workspace;

struct WeftHost {
    WeftWorkers *workers;
    uint32_t threads;
    WeftMonitor *lock; /* Of `idle`. */
    Workspace *idle;
};

WeftStatus weft_host_create(uint32_t threads, WeftHost **out, WeftError *err)
{
    *out = NULL;
    WeftHost *host = calloc(1, sizeof *host);
    if (!host)
        return weft_fail_memory(err);
    host->threads = threads;
    host->lock = weft_monitor_create();
    const WeftStatus status =
        host->lock ? weft_workers_create(threads, &host->workers, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        *out = host;
    else
        weft_host_destroy(host);
    return status;
}

void weft_host_destroy(WeftHost *host)
{
    if (!host)
        return;
    weft_workers_destroy(host->workers);
    weft_monitor_destroy(host->lock);
    while (host->idle) {
        Workspace *space = host->idle;
        host->idle = space->next;
        weft_aligned_free(space->scratch);
        free(space->bindings);
        free(space);
    }
    free(host);
}

static Workspace *take_workspace(WeftHost *host)
{
    weft_monitor_lock(host->lock);
    Workspace *space = host->idle;
    if (space)
        host->idle = space->next;
    weft_monitor_unlock(host->lock);
    return space ? space : calloc(1, sizeof *space);
}

static void return_workspace(WeftHost *host, Workspace *space)
{
    weft_monitor_lock(host->lock);
    space->next = host->idle;
    host->idle = space;
    weft_monitor_unlock(host->lock);
}

static bool reserve_scratch(Workspace *space, size_t size, uint32_t workers)
{
    if (size < space->scratch_stride)
        return true;
    if (size >= SIZE_MAX / workers - SCRATCH_SPACING)
        return false;
    const size_t stride = (size / SCRATCH_SPACING + 1) * SCRATCH_SPACING;
    weft_aligned_free(space->scratch);
    space->scratch = weft_aligned_alloc(stride * workers);
    space->scratch_stride = space->scratch ? stride : 0;
    return space->scratch != NULL;
}

/* One dispatch, as `units` runs of `unit` consecutive groups that are dealt out to `tasks`. */
typedef struct Work {
    const WeftHostProgram *program;
    const Workspace *space;
    WeftLaunch launch;
    uint64_t unit, units;
    uint32_t tasks;
    WeftAtomic failures;
    WeftStatus status; /* This and `err` belong to the first task that fails. */
    WeftError *err;
} Work;

static void run_task(void *user, uint32_t task, uint32_t worker)
{
    Work *work = user;
    void *scratch = work->space->scratch + worker * work->space->scratch_stride;
    const uint64_t end = work->units * (task + 1) / work->tasks * work->unit;
    const uint64_t slice =
        work->unit < SLICE_GROUPS ? SLICE_GROUPS / work->unit * work->unit : SLICE_GROUPS;
    for (uint64_t at = work->units * task / work->tasks * work->unit; at < end; at += slice) {
        if (weft_atomic_load(work->launch.cancel) || weft_atomic_load(&work->failures))
            return;
        WeftError why;
        const WeftStatus status = work->program->run(work->program, &work->launch, at,
                                                     WEFT_MIN(slice, end - at), scratch, &why);
        if (status != WEFT_OK && weft_atomic_add(&work->failures, 1) == 1)
            work->status = weft_fail(work->err, status, "%s", why.message);
    }
}

static WeftStatus run_dispatch(WeftHost *host, Workspace *space, const WeftDispatch *dispatch,
                               const WeftAtomic *cancel, WeftError *err)
{
    const uint32_t *groups = dispatch->groups;
    if (groups[0] == 0 || groups[1] == 0 || groups[2] == 0)
        return WEFT_OK;
    const WeftHostProgram *program = dispatch->program->state;
    if (!reserve_scratch(space, program->scratch_size, host->threads) ||
        !WEFT_GROW(space->bindings, space->binding_capacity, dispatch->buffer_count + 1))
        return weft_fail_memory(err);
    for (size_t i = 0; i < dispatch->buffer_count; i++) {
        const WeftByteRange range = weft_dispatch_range(dispatch, i);
        space->bindings[i] = (WeftBinding){(uint8_t *)dispatch->buffers[i]->memory + range.offset,
                                           range.size / dispatch->program->slots[i].element_size};
    }

    /* Whole rows of groups keep two workers from writing to one line of the cache. */
    const uint32_t wanted = host->threads == 1 ? 1 : host->threads * TASKS_PER_WORKER;
    const uint64_t rows = (uint64_t)groups[1] * groups[2];
    Work work = {.program = program, .space = space, .err = err};
    work.launch = (WeftLaunch){.buffers = space->bindings,
                               .params = dispatch->params,
                               .cancel = cancel,
                               .groups = {groups[0], groups[1], groups[2]}};
    work.unit = rows >= wanted ? groups[0] : 1;
    work.units = rows * groups[0] / work.unit;
    work.tasks = (uint32_t)WEFT_MIN(work.units, wanted);
    weft_workers_run(host->workers, work.tasks, run_task, &work);
    return work.status;
}

static void run_copies(const WeftBufferCopy *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)list[i].to->memory + list[i].to_offset,
               (const uint8_t *)list[i].from->memory + list[i].from_offset, list[i].size);
}

WeftStatus weft_host_run(WeftHost *host, const WeftSubmission *work, WeftError *err)
{
    Workspace *space = take_workspace(host);
    if (!space)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    run_copies(work->uploads, work->upload_count);
    for (size_t i = 0; status == WEFT_OK && i < work->dispatch_count; i++) {
        status = run_dispatch(host, space, &work->dispatches[i], work->cancel, err);
        if (weft_atomic_load(work->cancel))
            status = weft_fail(err, WEFT_CANCELLED, "cancelled");
    }
    if (status == WEFT_OK)
        run_copies(work->downloads, work->download_count);
    return_workspace(host, space);
    return status;
}

WeftStatus weft_host_buffer_create(WeftBuffer *buffer, WeftError *err)
{
    if (buffer->memory)
        return WEFT_OK;
    buffer->memory = buffer->state = weft_aligned_alloc(WEFT_MAX(buffer->size, 1));
    if (!buffer->memory)
        return weft_fail(err, WEFT_NO_MEMORY, "out of memory for %zu bytes", buffer->size);
    if (buffer->zeroed)
        memset(buffer->memory, 0, buffer->size);
    return WEFT_OK;
}

void weft_host_buffer_destroy(WeftBuffer *buffer)
{
    weft_aligned_free(buffer->state);
}
