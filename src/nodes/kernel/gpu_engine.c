/* Passes on a GPU. Frames gather in a load, which goes to the card as one submission. Several loads
 * are under way at once, so that one's upload, another's passes and a third's download overlap. */
#include "nodes/kernel/transfers.h"

enum { LOADS = 4 };

/* While fewer loads than this are under way, a frame is sent at once. With more, the card has work
 * for now, and waiting for company delays nothing. */
enum { BUSY_LOADS = 2 };

/* A load takes frames up to about this size, with what its passes store. */
enum { LOAD_BYTES = 32 << 20, MOST_FRAMES = 8 };

typedef struct Load {
    WeftCargo cargo;
    WeftFrame *frames;
    size_t count, taken;
    WeftTicket ticket;
} Load;

typedef struct Gpu {
    WeftTransfers *transfers;
    Load loads[LOADS]; /* A ring: those that were sent, and then the one that gathers. */
    size_t oldest, sent;
    size_t capacity; /* Frames in a load. */

    /* For the load that gathers: frame by frame, then pass by pass. */
    WeftBuffer **buffers;
    WeftByteRange *ranges;
    WeftScalar *params;
    size_t slot_count, param_count; /* Of one frame. */
    WeftDispatch *bound, *ordered;
    const char **labels;
} Gpu;

static bool names_store(const WeftPass *pass, uint32_t store, bool in_the_past)
{
    for (const WeftSlot *slot = pass->slots; slot < pass->slots + pass->slot_count; slot++)
        if (slot->kind == WEFT_SLOT_STORE && slot->index == store && (slot->age > 0) == in_the_past)
            return true;
    return false;
}

/* Running pass by pass is wrong if a pass reads what a later one may store for earlier frames. */
static bool can_batch(const WeftPlan *plan)
{
    for (uint32_t store = 0; store < plan->store_count; store++) {
        bool was_read = false;
        for (size_t i = 0; plan->stores[store].history > 0 && i < plan->info.pass_count; i++) {
            if (was_read && names_store(&plan->passes[i], store, false))
                return false;
            was_read |= names_store(&plan->passes[i], store, true);
        }
    }
    return true;
}

static size_t usual_capacity(const WeftPlan *plan)
{
    size_t bytes = weft_frame_bytes(&(WeftFrame){.format = plan->info.output});
    for (size_t i = 0; i < plan->input_count; i++)
        bytes += weft_frame_bytes(&(WeftFrame){.format = plan->inputs[i]});
    for (size_t i = 0; i < plan->store_count; i++)
        bytes += plan->stores[i].bytes;
    return WEFT_MAX(WEFT_MIN(LOAD_BYTES / bytes, MOST_FRAMES), 1);
}

static bool allocate(WeftRunner *runner, Gpu *gpu)
{
    WeftArena *arena = &runner->arena;
    const WeftPlan *plan = runner->plan;
    const size_t passes = plan->info.pass_count, frames = gpu->capacity;
    gpu->labels = WEFT_NEW(arena, const char *, passes + 1);
    bool ready = gpu->labels != NULL;
    for (size_t i = 0; ready && i < passes; i++) {
        gpu->slot_count += plan->passes[i].slot_count;
        gpu->param_count += plan->passes[i].kernel->param_count;
        gpu->labels[i] = passes == 1 ? runner->desc.label
                                     : weft_arena_printf(arena, "%s: pass %zu of %zu",
                                                         runner->desc.label, i + 1, passes);
        ready = gpu->labels[i] != NULL;
    }
    for (size_t i = 0; ready && i < LOADS; i++) {
        gpu->loads[i].frames = WEFT_NEW(arena, WeftFrame, frames);
        ready = gpu->loads[i].frames != NULL;
    }
    gpu->buffers = WEFT_NEW(arena, WeftBuffer *, frames * gpu->slot_count + 1);
    gpu->ranges = WEFT_NEW(arena, WeftByteRange, frames * gpu->slot_count + 1);
    gpu->params = WEFT_NEW(arena, WeftScalar, frames * gpu->param_count + 1);
    gpu->bound = WEFT_NEW(arena, WeftDispatch, frames * passes + 1);
    gpu->ordered = WEFT_NEW(arena, WeftDispatch, frames * passes + 1);
    return ready && gpu->buffers && gpu->ranges && gpu->params && gpu->bound && gpu->ordered;
}

static WeftStatus create(WeftRunner *runner, WeftError *err)
{
    const WeftRunnerDesc *desc = &runner->desc;
    Gpu *gpu = runner->state = WEFT_NEW(&runner->arena, Gpu, 1);
    if (!gpu)
        return weft_fail_memory(err);
    const uint32_t batch = desc->batch ? desc->batch : (uint32_t)usual_capacity(runner->plan);
    gpu->capacity = desc->submission ? desc->submission : batch;
    runner->batch = can_batch(runner->plan) ? batch : 1;
    return allocate(runner, gpu) ? weft_transfers_create(runner, &gpu->transfers, err)
                                 : weft_fail_memory(err);
}

static void destroy(WeftRunner *runner)
{
    Gpu *gpu = runner->state;
    /* A load may read what an earlier one holds, so none is released until all have ended. */
    for (Load *load = gpu->loads; load < gpu->loads + LOADS; load++)
        weft_device_wait(runner->device, load->ticket, NULL);
    for (Load *load = gpu->loads; load < gpu->loads + LOADS; load++) {
        for (size_t i = load->taken; i < load->count; i++)
            weft_frame_release(&load->frames[i]);
        weft_cargo_release(&load->cargo);
    }
    weft_transfers_release(gpu->transfers);
}

static bool is_full(const WeftRunner *runner)
{
    return ((const Gpu *)runner->state)->sent == LOADS;
}

static Load *gathering(Gpu *gpu)
{
    return &gpu->loads[(gpu->oldest + gpu->sent) % LOADS];
}

static WeftStatus send(WeftRunner *runner, const WeftAtomic *cancel, WeftError *err)
{
    Gpu *gpu = runner->state;
    Load *load = gathering(gpu);
    const size_t passes = runner->plan->info.pass_count;
    size_t count = 0;
    for (size_t first = 0; first < load->count; first += runner->batch)
        for (size_t pass = 0; pass < passes; pass++)
            for (size_t i = first; i < WEFT_MIN(first + runner->batch, load->count); i++)
                gpu->ordered[count++] = gpu->bound[i * passes + pass];
    const WeftSubmission work = {.uploads = load->cargo.uploads.items,
                                 .upload_count = load->cargo.uploads.count,
                                 .dispatches = gpu->ordered,
                                 .dispatch_count = count,
                                 .downloads = load->cargo.downloads.items,
                                 .download_count = load->cargo.downloads.count,
                                 .cancel = cancel};
    gpu->sent++;
    return count > 0 || work.download_count > 0
               ? weft_device_start(runner->device, &work, &load->ticket, err)
               : WEFT_OK;
}

static WeftStatus send_if_due(WeftRunner *runner, const WeftAtomic *cancel, WeftError *err)
{
    Gpu *gpu = runner->state;
    const size_t count = is_full(runner) ? 0 : gathering(gpu)->count;
    const bool is_eager = runner->desc.submission == 0 && gpu->sent < BUSY_LOADS;
    return count == gpu->capacity || (count > 0 && is_eager) ? send(runner, cancel, err) : WEFT_OK;
}

static WeftStatus bind_slot(WeftRunner *runner, const WeftSlot *slot, WeftBuffer *const *targets,
                            size_t at, WeftError *err)
{
    Gpu *gpu = runner->state;
    WeftBuffer **buffer = &gpu->buffers[at];
    WeftStatus status = WEFT_OK;
    if (slot->kind == WEFT_SLOT_INPUT)
        status = weft_transfers_input(gpu->transfers, &gathering(gpu)->cargo, slot, buffer, err);
    else
        *buffer =
            slot->kind == WEFT_SLOT_STORE ? weft_runner_store(runner, slot) : targets[slot->plane];
    gpu->ranges[at] = (WeftByteRange){slot->offset, slot->size};
    return status;
}

static WeftStatus bind_frame(WeftRunner *runner, size_t frame, WeftBuffer *const *targets,
                             WeftError *err)
{
    Gpu *gpu = runner->state;
    const size_t passes = runner->plan->info.pass_count;
    size_t slot_at = frame * gpu->slot_count, param_at = frame * gpu->param_count;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < passes && status == WEFT_OK; i++) {
        const WeftPass *pass = &runner->plan->passes[i];
        gpu->bound[frame * passes + i] =
            (WeftDispatch){.program = runner->programs[i],
                           .buffers = gpu->buffers + slot_at,
                           .ranges = gpu->ranges + slot_at,
                           .params = gpu->params + param_at,
                           .buffer_count = pass->slot_count,
                           .param_count = pass->kernel->param_count,
                           .groups = {pass->groups[0], pass->groups[1], pass->groups[2]},
                           .label = gpu->labels[i]};
        for (size_t k = 0; k < pass->slot_count && status == WEFT_OK; k++)
            status = bind_slot(runner, &pass->slots[k], targets, slot_at++, err);
        /* A GPU's plan knows its planes' layout, so all its arguments are uniforms. */
        for (size_t k = 0; k < pass->kernel->param_count; k++)
            gpu->params[param_at++] = weft_reel_uniform(&runner->reel, &pass->args[k].uniform);
    }
    return status;
}

static WeftStatus begin(WeftRunner *runner, const WeftAtomic *cancel, WeftError *err)
{
    Gpu *gpu = runner->state;
    Load *load = gathering(gpu);
    const size_t index = load->count++;
    WeftBuffer *targets[WEFT_MAX_PLANES] = {0};
    WeftStatus status =
        weft_transfers_output(gpu->transfers, &load->cargo, &load->frames[index], targets, err);
    if (status == WEFT_OK)
        status = bind_frame(runner, index, targets, err);
    if (status == WEFT_OK)
        status = weft_transfers_stage(gpu->transfers, err);
    if (status != WEFT_OK)
        return status;
    weft_reel_advance(&runner->reel, &load->frames[index]);
    return send_if_due(runner, cancel, err);
}

static WeftStatus take(WeftRunner *runner, int64_t timeout_ns, const WeftAtomic *cancel,
                       WeftFrame *out, WeftError *err)
{
    Gpu *gpu = runner->state;
    Load *load = &gpu->loads[gpu->oldest];
    WeftStatus status = gpu->sent == 0 ? send(runner, cancel, err) : WEFT_OK;
    if (status == WEFT_OK)
        status =
            weft_device_wait_for(runner->device, load->ticket, timeout_ns, &runner->gpu_ns, err);
    if (status == WEFT_TIMED_OUT)
        return WEFT_OK;
    load->ticket = 0;
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s", runner->desc.label);
    weft_cargo_empty(&load->cargo);
    WeftFrame frame = load->frames[load->taken++];
    if (load->taken == load->count) {
        load->taken = load->count = 0;
        gpu->oldest = (gpu->oldest + 1) % LOADS;
        gpu->sent--;
        status = send_if_due(runner, cancel, err);
    }
    if (status == WEFT_OK)
        *out = frame;
    else
        weft_frame_release(&frame);
    return status;
}

const WeftEngine weft_gpu_engine = {create, destroy, begin, take, is_full};
