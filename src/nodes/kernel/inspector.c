#include "nodes/kernel/inspector.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "plan/inspect.h"
#include "plan/plan.h"

/* One plan, and the frames that it is wanted for. */
typedef struct Shadow {
    WeftInspection inspection;
    WeftPlan *plan;
    WeftRunner *runner;
    int64_t first, last;
    int64_t next; /* The frame that its next result is of. */
} Shadow;

struct WeftInspector {
    WeftDebugging *debugging;
    WeftDevice *host; /* Opened if the real device is not one. */
    Shadow probe, check;
    size_t filter_count;
    double probed_seconds;
};

static WeftStatus plan(Shadow *shadow, WeftChain chain, WeftError *err)
{
    chain.output = NULL;
    chain.gpu = NULL;
    chain.no_fuse = false;
    chain.inspection = &shadow->inspection;
    /* The real plan shows that the filters are sound, so this is a fault in a constant. */
    const WeftStatus status = weft_plan_create(&chain, &shadow->plan, err);
    if (status == WEFT_INVALID && err)
        err->status = WEFT_FAILED;
    return status == WEFT_INVALID ? WEFT_FAILED : status;
}

WeftStatus weft_inspector_create(WeftDebugging *debugging, const WeftChain *chain,
                                 WeftInspector **out, WeftError *err)
{
    *out = NULL;
    size_t count = 0;
    for (size_t i = 0; i < chain->step_count; i++)
        count += weft_filter_is_users(chain->steps[i].filter);
    if (!debugging || count == 0)
        return WEFT_OK;
    WeftInspector *inspector = malloc(sizeof *inspector);
    if (!inspector)
        return weft_fail_memory(err);
    *inspector = (WeftInspector){
        .debugging = debugging,
        .probe.inspection = {.is_probe = true, .at = {debugging->pixel[0], debugging->pixel[1]}},
        .filter_count = count};
    WeftStatus status = debugging->probes ? plan(&inspector->probe, *chain, err) : WEFT_OK;
    if (status == WEFT_OK && debugging->checks)
        status = plan(&inspector->check, *chain, err);
    if (status == WEFT_OK)
        *out = inspector;
    else
        weft_inspector_destroy(inspector);
    return status;
}

static void release(Shadow *shadow)
{
    weft_runner_destroy(shadow->runner);
    weft_plan_destroy(shadow->plan);
    weft_inspection_release(&shadow->inspection);
}

void weft_inspector_destroy(WeftInspector *inspector)
{
    if (!inspector)
        return;
    release(&inspector->probe);
    release(&inspector->check);
    weft_device_destroy(inspector->host);
    free(inspector);
}

void weft_inspector_count(const WeftInspector *inspector)
{
    if (!inspector)
        return;
    WeftDebugging *debugging = inspector->debugging;
    const WeftInspection *inspection = &inspector->probe.inspection;
    debugging->filter_count += inspector->filter_count;
    for (size_t i = 0; i < inspection->sheet_count; i++) {
        const WeftSheet *sheet = &inspection->sheets[i];
        if (sheet->filter && !sheet->stage) {
            debugging->outside_count++;
            memcpy(debugging->outside_size, sheet->whole, sizeof sheet->whole);
        }
    }
}

size_t weft_inspector_filter_count(const WeftInspector *inspector)
{
    return inspector ? inspector->filter_count : 0;
}

void weft_inspector_reach(const WeftInspector *inspector, int64_t *back, int64_t *ahead)
{
    for (int i = 0; inspector && i < 2; i++) {
        const WeftPlan *own = i ? inspector->check.plan : inspector->probe.plan;
        if (own) {
            *back = WEFT_MAX(*back, weft_plan_frames_back(own));
            *ahead = WEFT_MAX(*ahead, own->ahead);
        }
    }
}

static void print_sheet(const WeftInspector *inspector, size_t index, const uint32_t *words,
                        WeftText *text)
{
    const WeftInspection *inspection = &inspector->probe.inspection;
    const WeftSheet *sheet = &inspection->sheets[index];
    weft_text_printf(text, "%s%s at pixel %" PRIu32 ",%" PRIu32 " of frame %" PRId64 " (%.3f s)",
                     text->size ? "\n" : "", sheet->filter, inspection->at[0], inspection->at[1],
                     inspector->probe.first, inspector->probed_seconds);
    if (sheet->plane)
        weft_text_printf(text, ", plane %s", sheet->plane);
    const size_t size = text->size;
    if (sheet->stage)
        weft_inspection_print(inspection, index, words, text);
    else
        weft_text_printf(text, ": that is outside its %dx%d picture", (int)sheet->whole[0],
                         (int)sheet->whole[1]);
    if (text->size == size)
        weft_text_printf(text, ": it is not enabled");
}

static WeftStatus print_probe(const WeftInspector *inspector, const WeftFrame *record,
                              WeftError *err)
{
    WeftDebugging *debugging = inspector->debugging;
    const WeftInspection *inspection = &inspector->probe.inspection;
    WeftText text = {0};
    for (size_t i = 0; i < inspection->sheet_count; i++)
        if (inspection->sheets[i].filter && inspection->sheets[i].size[0] == 0)
            print_sheet(inspector, i, (const void *)record->planes[0].data, &text);
    if (text.size == 0)
        weft_text_printf(&text, "--probe: the filter is never enabled");
    const WeftStatus status = text.failed ? weft_fail_memory(err) : WEFT_OK;
    if (status == WEFT_OK)
        debugging->found.fn(debugging->found.user, WEFT_LOG_INFO, text.data);
    weft_text_release(&text);
    weft_monitor_lock(debugging->monitor);
    if (!debugging->has_probed || inspector->probed_seconds < debugging->earliest_probe)
        debugging->earliest_probe = inspector->probed_seconds;
    if (!debugging->has_probed || inspector->probed_seconds > debugging->latest_probe)
        debugging->latest_probe = inspector->probed_seconds;
    debugging->has_probed = true;
    weft_monitor_unlock(debugging->monitor);
    return status;
}

static const uint32_t *row_of(const WeftFrame *record, int plane, int32_t y)
{
    return (const void *)(record->planes[plane].data + y * record->planes[plane].stride);
}

static bool has_fault(const uint32_t *row, int32_t width)
{
    uint32_t any = 0;
    for (int32_t x = 0; x < width; x++)
        any |= row[x];
    return any != 0;
}

/* The first is in the image that is made first, and there the first in reading order. */
static WeftStatus find_fault(const Shadow *check, const WeftFrame *record, int64_t frame,
                             WeftError *err)
{
    const int32_t width = record->format.width;
    uint32_t fault[WEFT_FAULT_WORDS] = {0};
    int32_t pixel[2] = {0};
    for (int32_t y = 0; y < record->format.height; y++) {
        const uint32_t *row = row_of(record, 0, y);
        for (int32_t x = has_fault(row, width) ? 0 : width; x < width; x++) {
            if (!row[x] || (fault[0] && weft_fault_rank(row[x]) >= weft_fault_rank(fault[0])))
                continue;
            for (int word = 0; word < WEFT_FAULT_WORDS; word++)
                fault[word] = row_of(record, word, y)[x];
            pixel[0] = x;
            pixel[1] = y;
        }
    }
    return fault[0] ? weft_inspection_fail_at_pixel(&check->inspection, fault, pixel, frame, err)
                    : WEFT_OK;
}

static WeftStatus read_record(const WeftInspector *inspector, Shadow *shadow, WeftFrame *record,
                              WeftError *err)
{
    const int64_t frame = shadow->next++;
    WeftStatus status = WEFT_OK;
    if (frame >= shadow->first && frame <= shadow->last)
        status = shadow->inspection.is_probe ? print_probe(inspector, record, err)
                                             : find_fault(shadow, record, frame, err);
    weft_frame_release(record);
    return status;
}

static WeftStatus open_runner(WeftInspector *inspector, Shadow *shadow, WeftDevice *device,
                              const WeftAtomic *cancel, WeftError *err)
{
    const bool is_host = weft_device_is_host(device);
    const WeftDeviceDesc desc = {.struct_size = sizeof desc,
                                 .threads = inspector->debugging->threads};
    const WeftStatus status =
        is_host || inspector->host ? WEFT_OK : weft_device_open(&desc, &inspector->host, err);
    if (status != WEFT_OK)
        return status;
    return weft_runner_open(shadow->plan, is_host ? device : inspector->host,
                            &(WeftRunnerDesc){.cancel = cancel}, &shadow->runner, err);
}

static WeftStatus feed(WeftInspector *inspector, Shadow *shadow, WeftDevice *device,
                       const WeftRunnerInput *inputs, const WeftAtomic *cancel, WeftError *err)
{
    const WeftPlan *plan = shadow->plan;
    if (!plan || shadow->next > shadow->last ||
        (!shadow->inspection.is_probe && plan->info.pass_count == 0) ||
        shadow->first - inputs->index > weft_plan_frames_back(plan))
        return WEFT_OK;
    WeftStatus status = WEFT_OK;
    if (!shadow->runner) {
        shadow->next = inputs->index;
        status = open_runner(inspector, shadow, device, cancel, err);
    }
    WeftFrame record = {0};
    if (status == WEFT_OK)
        status = weft_runner_run(shadow->runner, inputs, cancel, &record, err);
    return record.format.pixels ? read_record(inspector, shadow, &record, err) : status;
}

WeftStatus weft_inspector_feed(WeftInspector *inspector, WeftDevice *device,
                               const WeftRunnerInput *inputs, const WeftAtomic *cancel,
                               WeftError *err)
{
    if (!inspector)
        return WEFT_OK;
    WeftDebugging *debugging = inspector->debugging;
    weft_monitor_lock(debugging->monitor);
    debugging->frame_count = WEFT_MAX(debugging->frame_count, inputs->index + 1);
    weft_monitor_unlock(debugging->monitor);
    inspector->probe.first = debugging->probed_frame;
    inspector->probe.last = debugging->probes ? debugging->probed_frame : -1;
    inspector->check.first = debugging->first_checked;
    inspector->check.last = debugging->checks ? debugging->last_checked : -1;
    if (inputs->index == debugging->probed_frame)
        inspector->probed_seconds = inputs->seconds;
    const WeftStatus status = feed(inspector, &inspector->probe, device, inputs, cancel, err);
    return status == WEFT_OK ? feed(inspector, &inspector->check, device, inputs, cancel, err)
                             : status;
}

static WeftStatus catch_up(const WeftInspector *inspector, Shadow *shadow, const WeftAtomic *cancel,
                           WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK && shadow->next <= shadow->last &&
           weft_runner_is_behind(shadow->runner)) {
        WeftFrame record;
        status = weft_runner_catch_up(shadow->runner, cancel, &record, err);
        if (status == WEFT_OK)
            status = read_record(inspector, shadow, &record, err);
    }
    return status;
}

WeftStatus weft_inspector_finish(WeftInspector *inspector, const WeftAtomic *cancel, WeftError *err)
{
    if (!inspector)
        return WEFT_OK;
    const WeftStatus status = catch_up(inspector, &inspector->probe, cancel, err);
    return status == WEFT_OK ? catch_up(inspector, &inspector->check, cancel, err) : status;
}
