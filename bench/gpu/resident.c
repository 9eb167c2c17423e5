#include "resident.h"

#include <stdlib.h>
#include <string.h>

#include "nodes/kernel/card_pool.h"
#include "plan/plan.h"

enum { COPIES = 8, COPY_GROUP = 256, COPY_WORDS = 4 };

struct WeftResident {
    WeftRunner *runner;
    WeftFrame *frames; /* The inputs of each frame in turn. */
    WeftRunnerInput *inputs;
    size_t count, input_count;
};

static WeftStatus upload_plane(WeftResident *r, WeftDevice *device, const WeftFrame *host,
                               size_t input, int plane, WeftError *err)
{
    const WeftVideoFormat *format = &host->format;
    const size_t row = weft_format_row_bytes(format->pixels, plane, format->width);
    const size_t rows = (size_t)weft_format_plane_height(format->pixels, plane, format->height);
    const size_t pitch = weft_gpu_pitch(row);
    uint8_t *bytes = calloc(rows, pitch);
    if (!bytes)
        return weft_fail_memory(err);
    for (size_t y = 0; y < rows; y++)
        memcpy(bytes + y * pitch,
               host->planes[plane].data + (ptrdiff_t)y * host->planes[plane].stride, row);
    const WeftCardPoolDesc desc = {"resident input", WEFT_ON_DEVICE, format, plane};
    WeftCardPool *pool;
    WeftStatus status = weft_card_pool_create(device, &desc, &pool, err);
    for (size_t i = 0; i < r->count && status == WEFT_OK; i++) {
        WeftFrame *frame = &r->frames[i * r->input_count + input];
        frame->format = *format;
        status = weft_card_pool_get(pool, &frame->planes[plane], err);
        if (status == WEFT_OK)
            status = weft_buffer_write(weft_card_buffer(frame->planes[plane].storage, device), 0,
                                       bytes, rows * pitch, err);
    }
    weft_card_pool_destroy(pool);
    free(bytes);
    return status;
}

WeftStatus weft_resident_create(const WeftPlan *plan, WeftDevice *device, const WeftFrame *inputs,
                                size_t frames, size_t batch, WeftResident **out, WeftError *err)
{
    WeftResident *r = *out = calloc(1, sizeof *r);
    if (!r)
        return weft_fail_memory(err);
    r->count = frames;
    r->input_count = plan->input_count;
    r->frames = calloc(frames * plan->input_count, sizeof *r->frames);
    r->inputs = calloc(plan->input_count, sizeof *r->inputs);
    const WeftRunnerDesc desc = {
        .stays_on_card = true, .batch = (uint32_t)batch, .submission = (uint32_t)frames};
    WeftStatus status = r->frames && r->inputs
                            ? weft_runner_open(plan, device, &desc, &r->runner, err)
                            : weft_fail_memory(err);
    for (size_t i = 0; r->frames && i < plan->input_count; i++)
        for (int p = 0; p < inputs[i].format.pixels->planes && status == WEFT_OK; p++)
            status = upload_plane(r, device, &inputs[i], i, p, err);
    if (status != WEFT_OK) {
        weft_resident_destroy(r);
        *out = NULL;
    }
    return status;
}

void weft_resident_destroy(WeftResident *resident)
{
    if (!resident)
        return;
    weft_runner_destroy(resident->runner);
    for (size_t i = 0; resident->frames && i < resident->count * resident->input_count; i++)
        weft_frame_release(&resident->frames[i]);
    free(resident->frames);
    free(resident->inputs);
    free(resident);
}

WeftStatus weft_resident_run(WeftResident *resident, double *gpu_seconds, WeftError *err)
{
    WeftRunner *runner = resident->runner;
    const int64_t before = weft_runner_gpu_ns(runner);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < resident->count && status == WEFT_OK; i++) {
        for (size_t k = 0; k < resident->input_count; k++)
            resident->inputs[k] = (WeftRunnerInput){
                &resident->frames[i * resident->input_count + k], (double)i / 25, (int64_t)i};
        status = weft_runner_feed(runner, resident->inputs, NULL, err);
    }
    while (status == WEFT_OK && weft_runner_is_busy(runner)) {
        WeftFrame frame;
        status = weft_runner_take(runner, WEFT_NO_TIMEOUT, NULL, &frame, err);
        weft_frame_release(&frame);
    }
    *gpu_seconds = (double)(weft_runner_gpu_ns(runner) - before) / 1e9;
    return status;
}

static WeftStatus build_copy(WeftDevice *device, WeftProgram **out, WeftError *err)
{
    WeftIr *ir = weft_ir_create("copy");
    if (!ir)
        return weft_fail_memory(err);
    ir->workgroup[0] = COPY_GROUP;
    for (int i = 0; i < 2; i++)
        weft_ir_add_array(ir, &(WeftArray){.name = i ? "to" : "from",
                                           .kind = WEFT_ARRAY_BUFFER,
                                           .type = WEFT_U32,
                                           .writable = i == 1});
    WeftValue at = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_GROUP_ID, .type = WEFT_U32});
    at = weft_ir_binary(ir, WEFT_OP_MUL, at, weft_ir_int(ir, WEFT_U32, COPY_GROUP));
    at = weft_ir_binary(ir, WEFT_OP_ADD, at,
                        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_LOCAL_ID, .type = WEFT_U32}));
    at = weft_ir_binary(ir, WEFT_OP_MUL, at, weft_ir_int(ir, WEFT_U32, COPY_WORDS));
    WeftValue places[COPY_WORDS], words[COPY_WORDS];
    for (int k = 0; k < COPY_WORDS; k++) {
        places[k] = weft_ir_binary(ir, WEFT_OP_ADD, at, weft_ir_int(ir, WEFT_U32, k));
        words[k] = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_LOAD,
                                                 .type = WEFT_U32,
                                                 .args = {places[k]},
                                                 .flags = WEFT_INST_IN_RANGE});
    }
    for (int k = 0; k < COPY_WORDS; k++)
        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_STORE,
                                      .args = {places[k], words[k]},
                                      .ref = 1,
                                      .flags = WEFT_INST_IN_RANGE});
    WeftStatus status = weft_ir_status(ir, err);
    if (status == WEFT_OK)
        status = weft_program_build(device, ir, out, err);
    weft_ir_destroy(ir);
    return status;
}

/* Each list is a submission of its own, so that an upload and a download overlap. */
static WeftStatus time_work(WeftDevice *device, const WeftSubmission work[2], double *seconds,
                            WeftError *err)
{
    WeftTicket tickets[2] = {0};
    WeftStatus status = WEFT_OK;
    int64_t busy_ns = 0;
    const int64_t start = weft_clock_ns();
    for (int i = 0; i < 2 && status == WEFT_OK; i++)
        status = weft_device_start(device, &work[i], &tickets[i], err);
    for (int i = 0; i < 2; i++) {
        const WeftStatus waited =
            weft_device_wait_for(device, tickets[i], WEFT_NO_TIMEOUT, &busy_ns, err);
        status = status == WEFT_OK ? waited : status;
    }
    *seconds = (double)(busy_ns > 0 ? busy_ns : weft_clock_ns() - start) / 1e9;
    return status;
}

WeftStatus weft_resident_copy_rate(WeftDevice *device, WeftLink link, size_t bytes,
                                   double *bytes_per_second, WeftError *err)
{
    const size_t group_bytes = sizeof(uint32_t) * COPY_WORDS * COPY_GROUP;
    bytes = WEFT_MIN(bytes, weft_device_gpu(device)->buffer_bytes) / group_bytes * group_bytes;
    WeftBuffer *buffers[4] = {0}; /* Two on the card, and two on the host. */
    WeftProgram *program = NULL;
    WeftStatus status = link == WEFT_LINK_NONE ? build_copy(device, &program, err) : WEFT_OK;
    for (int i = 0; i < (link == WEFT_LINK_NONE ? 2 : 4) && status == WEFT_OK; i++)
        status = weft_buffer_allocate(device, i < 2 ? WEFT_ON_DEVICE : WEFT_ON_HOST, bytes,
                                      &buffers[i], err);
    const WeftDispatch dispatch = {.program = program,
                                   .buffers = buffers,
                                   .buffer_count = 2,
                                   .groups = {(uint32_t)(bytes / group_bytes), 1, 1}};
    const WeftSubmission work[2] = {
        {.downloads = &(WeftBufferCopy){buffers[3], buffers[1], .size = bytes},
         .download_count = link == WEFT_LINK_DOWN || link == WEFT_LINK_BOTH},
        {.uploads = &(WeftBufferCopy){buffers[0], buffers[2], .size = bytes},
         .upload_count = link == WEFT_LINK_UP || link == WEFT_LINK_BOTH,
         .dispatches = &dispatch,
         .dispatch_count = link == WEFT_LINK_NONE}};
    const double moved = (double)bytes * (link == WEFT_LINK_NONE || link == WEFT_LINK_BOTH ? 2 : 1);
    *bytes_per_second = 0;
    for (int i = 0; i < COPIES && status == WEFT_OK; i++) {
        double seconds;
        status = time_work(device, work, &seconds, err);
        *bytes_per_second = WEFT_MAX(*bytes_per_second, moved / seconds);
    }
    weft_program_destroy(program);
    for (size_t i = 0; i < WEFT_COUNT(buffers); i++)
        weft_buffer_destroy(buffers[i]);
    return status;
}
