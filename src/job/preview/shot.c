/* One frame of a job: from footage if it can be, and otherwise by running the job up to it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/preview/state.h"
#include "nodes/core/video.h"
#include "nodes/kernel/inspector.h"
#include "nodes/kernel/kernel_node.h"

/* Footage holds a little more than is needed, so that an edit may look a little further. */
static const WeftReach spare = {4, 2};

/* From here on, the frames before are worth a word. */
enum { DEEP_FRAME = 50, DEEP_US = 2000000 };

typedef struct Camera {
    WeftPreview *preview;
    WeftWords words;
    WeftAim aim;
    WeftFootage *footage;
    bool is_quiet; /* The job's warnings have been told before. */

    WeftJob *job;
    WeftFinale finale;
    bool is_recording;
    int64_t frame_count; /* That the output has had. */
    bool has_passed;     /* One of them is after the one that is aimed at. */
    WeftShot shot;
} Camera;

static bool is_past(WeftAim aim, int64_t number, int64_t time_us)
{
    return aim.by_time ? number > 0 && time_us > aim.time_us : number > aim.number;
}

static WeftStatus take(void *user, WeftPacket *packet, WeftError *err)
{
    Camera *camera = user;
    const WeftFrame *frame = weft_video_frame(packet);
    const int64_t number = camera->frame_count++, time_us = weft_packet_time(packet);
    weft_atomic_add(&camera->preview->frames_taken, 1);
    camera->has_passed = is_past(camera->aim, number, time_us);
    if (frame && !camera->has_passed) {
        weft_frame_release(&camera->shot.frame);
        camera->shot = (WeftShot){.number = number, .time_us = time_us};
        weft_frame_ref(&camera->shot.frame, frame);
    }
    weft_packet_unref(packet);
    if (!frame)
        return weft_fail(err, WEFT_INVALID, "a preview shows video, and this is audio");
    return camera->has_passed || (!camera->aim.by_time && number == camera->aim.number) ? WEFT_END
                                                                                        : WEFT_OK;
}

static int is_interrupted(void *user)
{
    return weft_atomic_load(&((const Camera *)user)->preview->cancelled);
}

static void tell(void *user, WeftLogLevel level, const char *message)
{
    const Camera *camera = user;
    const WeftLog *log = &camera->preview->log;
    if (log->fn && (level != WEFT_LOG_WARNING || !camera->is_quiet || camera->job))
        log->fn(log->user, level, message);
}

static WeftStatus open_job(Camera *camera, WeftError *err)
{
    WeftPreview *preview = camera->preview;
    const WeftJobOutput output = {sizeof output, WEFT_PREVIEW_OUTPUT, .take = take, .user = camera};
    const WeftJobOutput *outputs = &output;
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = camera->words.items,
                              .arg_count = camera->words.count,
                              .log = tell,
                              .user = camera,
                              .interrupted = is_interrupted,
                              .shared_device = preview->device,
                              .outputs = &outputs,
                              .output_count = 1};
    const WeftStatus status = weft_job_create(&desc, &preview->job, err);
    if (status != WEFT_OK)
        return status;
    camera->job = preview->job;
    camera->is_quiet = true;
    weft_atomic_store(&preview->has_job, 1);
    return is_interrupted(camera) ? weft_fail(err, WEFT_CANCELLED, "cancelled")
                                  : weft_finale_find(camera->job, &camera->finale, err);
}

static void close_job(Camera *camera)
{
    weft_preview_withdraw(camera->preview, &camera->preview->has_job);
    weft_job_destroy(camera->job);
    camera->job = NULL;
}

/* The stream that the output's frames come from, by way of each filter's first input; or NULL. */
static const WeftElement *first_stream(const WeftJob *job)
{
    const WeftElement *element = job->description.sinks[0]->tracks[0]->from.element;
    while (!element->source && element->pads.input_count > 0)
        element = element->inputs[0].element;
    return element->source ? element : NULL;
}

/* Whether the finale has one input, which is that stream as it is decoded. */
static bool reads_stream(const Camera *camera)
{
    const WeftFinale *finale = &camera->finale;
    return finale->kernel && !finale->obstacle && finale->kernel->input_count == 1 &&
           first_stream(camera->job);
}

static WeftReach generous(WeftReach reach)
{
    return (WeftReach){WEFT_MAX(reach.back, spare.back), WEFT_MAX(reach.ahead, spare.ahead)};
}

static int64_t microseconds(double seconds)
{
    return (int64_t)llround(seconds * 1e6);
}

static void record(void *user, const WeftRunnerInput *inputs, size_t count)
{
    Camera *camera = user;
    WeftFootage *footage = camera->footage;
    const WeftReach reach = generous(camera->finale.reach);
    if (!is_past(camera->aim, inputs->index, microseconds(inputs->seconds)))
        footage->wanted = inputs->index;
    if (!camera->is_recording || inputs->index - footage->wanted > reach.ahead)
        return;
    camera->is_recording = weft_footage_add(footage, inputs, count);
    /* With feedback it takes every frame, and all but the last few are of no use without. */
    const bool is_over =
        footage->first > 0 || footage->bytes > weft_footage_budget(camera->preview);
    const int64_t back = reach.back == INT64_MAX && is_over ? spare.back : reach.back;
    while (footage->count > 1 && footage->wanted - footage->first > back)
        weft_footage_drop_first(footage);
}

/* A negative number leaves all frames alone. */
static void aim_debugging(const Camera *camera, int64_t number)
{
    WeftDebugging *debugging = camera->job->debugging;
    const int64_t given = camera->preview->line.probed_frame;
    if (!debugging)
        return;
    debugging->probes = debugging->probes && number >= 0;
    debugging->checks = debugging->checks && number >= 0;
    debugging->probed_frame = given >= 0 ? given : number;
    /* Another filter may count its frames otherwise. */
    if (debugging->filter_count == weft_finale_inspected_filters(&camera->finale))
        debugging->first_checked = debugging->last_checked = number;
}

/* Whether the finale alone gives all that is asked for. */
static bool can_replay(const Camera *camera)
{
    const WeftDebugging *debugging = camera->job->debugging;
    const int64_t given = camera->preview->line.probed_frame;
    if (!camera->finale.kernel || !weft_footage_covers(camera->footage, camera->finale.reach) ||
        camera->footage->input_count !=
            weft_kernel_node_chain(camera->finale.kernel->node)->input_count)
        return false;
    return !debugging ||
           (debugging->filter_count == weft_finale_inspected_filters(&camera->finale) &&
            (given < 0 || given == camera->footage->wanted));
}

static WeftStatus check_arrival(const Camera *camera, WeftError *err)
{
    const WeftShot *shot = &camera->shot;
    const WeftAim aim = camera->aim;
    if (!shot->frame.format.pixels)
        return weft_fail(err, WEFT_INVALID, "the filters give no frame");
    if (!aim.by_time && shot->number != aim.number)
        return weft_fail(err, WEFT_INVALID,
                         "there is no frame %" PRId64 "; the video has %" PRId64
                         ", which count from 0",
                         aim.number, camera->frame_count);
    const int64_t end_us = shot->time_us + WEFT_MAX(shot->frame.duration, 1);
    if (aim.by_time && !aim.takes_nearest && !camera->has_passed && aim.time_us >= end_us)
        return weft_fail(err, WEFT_INVALID,
                         "no frame is on show at %.6g s; the video ends at %.6g s",
                         (double)aim.time_us / 1e6, (double)end_us / 1e6);
    return WEFT_OK;
}

/* Sends the kernel's result through the steps after it, by a run that has no other frame. */
static WeftStatus follow_through(Camera *camera, WeftError *err)
{
    const WeftPart *kernel = camera->finale.kernel;
    camera->aim = (WeftAim){.number = camera->shot.number};
    camera->frame_count = camera->shot.number;
    weft_kernel_node_substitute(kernel->node, &camera->shot.frame);
    for (const WeftPart *part = kernel->next; part; part = part->next)
        if (part->kind == WEFT_PART_KERNEL)
            weft_kernel_node_count_from(part->node, camera->shot.number);
    const WeftStatus status = weft_job_run(camera->job, err);
    return status == WEFT_OK ? check_arrival(camera, err) : status;
}

static WeftStatus replay(Camera *camera, WeftError *err)
{
    const WeftFootage *footage = camera->footage;
    const int64_t wanted = footage->wanted;
    const int64_t first = wanted - WEFT_MIN(wanted - footage->first, camera->finale.reach.back);
    const int64_t end =
        WEFT_MIN(wanted + camera->finale.reach.ahead + 1, footage->first + (int64_t)footage->count);
    const size_t each = footage->input_count, count = (size_t)(end - first);
    WeftRunnerInput *inputs = calloc(count * each, sizeof *inputs);
    if (!inputs)
        return weft_fail_memory(err);
    for (size_t i = 0; i < count * each; i++)
        inputs[i] = weft_footage_at(footage, first + (int64_t)(i / each), i % each);
    aim_debugging(camera, wanted);
    camera->shot.number = wanted;
    camera->shot.time_us = microseconds(weft_footage_at(footage, wanted, 0).seconds);
    const WeftStatus status =
        weft_kernel_node_replay(camera->finale.kernel->node, inputs, count,
                                (size_t)(wanted - first), &camera->shot.frame, err);
    free(inputs);
    return status == WEFT_OK && camera->finale.last != camera->finale.kernel
               ? follow_through(camera, err)
               : status;
}

static WeftStatus run(Camera *camera, WeftError *err)
{
    WeftFootage *footage = camera->footage;
    weft_footage_release(footage);
    camera->is_recording = camera->finale.kernel != NULL;
    if (camera->finale.kernel)
        weft_kernel_node_listen(camera->finale.kernel->node, record, camera);
    aim_debugging(camera, camera->aim.by_time ? -1 : camera->aim.number);
    WeftStatus status = weft_job_run(camera->job, err);
    if (status == WEFT_OK)
        status = check_arrival(camera, err);
    if (status != WEFT_OK || footage->wanted != camera->shot.number)
        weft_footage_release(footage);
    /* A kernel gives a frame before it has those that it looks ahead to only at the end. */
    footage->has_end =
        footage->first + (int64_t)footage->count <= footage->wanted + camera->finale.reach.ahead;
    return status;
}

/* It is said once, and before the wait. */
static void explain_delay(const Camera *camera)
{
    WeftPreview *preview = camera->preview;
    const WeftAim aim = camera->aim;
    if (preview->has_explained_delay || !weft_preview_is_talkative(preview) ||
        (aim.by_time ? aim.time_us < DEEP_US : aim.number < DEEP_FRAME) ||
        !first_stream(camera->job))
        return;
    WeftText why = {0};
    weft_finale_explain_delay(&camera->finale, &why);
    preview->has_explained_delay = why.size > 0;
    if (why.size > 0)
        weft_log(&preview->log, WEFT_LOG_INFO,
                 "every earlier frame is filtered too, since %s; to start nearer, put -ss TIME "
                 "before -i, and count --frame or --time from there",
                 why.data);
    weft_text_release(&why);
}

static WeftStatus work(Camera *camera, bool replays, WeftError *err)
{
    WeftLookout lookout;
    WeftStatus status = weft_lookout_start(&lookout, camera->preview, err);
    if (status == WEFT_OK)
        status = replays ? replay(camera, err) : run(camera, err);
    camera->preview->is_overtaken = weft_lookout_end(&lookout) && status == WEFT_CANCELLED;
    return status;
}

/* It leaves the job open, also after a failure. */
static WeftStatus shoot(Camera *camera, WeftError *err)
{
    WeftFootage *footage = camera->footage;
    char *origin = NULL;
    WeftStatus status = open_job(camera, err);
    if (status == WEFT_OK)
        status = weft_finale_describe_origin(camera->job, &camera->finale, &camera->preview->watch,
                                             &origin, err);
    if (status != WEFT_OK)
        return status;
    if (footage == &camera->preview->footage)
        explain_delay(camera);
    if (!footage->origin || strcmp(footage->origin, origin) != 0 ||
        !weft_footage_covers(footage, camera->finale.reach)) {
        weft_footage_release(footage);
        if (reads_stream(camera))
            status = weft_footage_seek(camera->preview, footage, first_stream(camera->job),
                                       camera->aim, generous(camera->finale.reach), err);
    }
    const bool replays = can_replay(camera);
    if (status == WEFT_OK)
        status = work(camera, replays, err);
    free(footage->origin);
    footage->origin = origin;
    if (status != WEFT_OK || replays || !camera->aim.by_time || !camera->job->debugging)
        return status;

    /* Only now is it known which frame to probe or check. */
    close_job(camera);
    weft_frame_release(&camera->shot.frame);
    camera->aim = (WeftAim){.number = camera->shot.number};
    camera->frame_count = 0;
    return shoot(camera, err);
}

/* The time that the shot had before the output's -ss. */
static int64_t uncut_time_us(const Camera *camera)
{
    return camera->shot.time_us +
           weft_option_number(camera->preview->line.command.outputs, WEFT_OPT_START, 0);
}

/* A probe goes by a frame's number, which a later step may change. */
static void warn_of_other_probe(const Camera *camera)
{
    const WeftDebugging *debugging = camera->job->debugging;
    if (!debugging || !debugging->probes || camera->preview->line.probed_frame >= 0)
        return;
    const double shown = (double)uncut_time_us(camera) / 1e6, slack = 0.001;
    if (!debugging->has_probed || debugging->earliest_probe < shown - slack ||
        debugging->latest_probe > shown + slack)
        weft_log(&camera->job->description.av_desc.log, WEFT_LOG_WARNING,
                 "--probe: a later step drops, repeats or retimes frames, so the filter's frame "
                 "%" PRId64 " may not be the one that is shown; beside --frame or --time, "
                 "--probe X,Y,FRAME chooses another",
                 camera->shot.number);
}

static bool is_turned(const WeftElement *stream)
{
    const WeftAvStreamInfo *info = weft_element_stream(stream);
    return !stream->keep_orientation &&
           (info->transpose || info->hflip || info->vflip || info->other_degrees != 0);
}

/* Either takes the frame before from the footage, or sets up a camera for it, or neither. */
static WeftStatus prepare_before(const Camera *after, WeftArena *arena, Camera *before,
                                 char **origin, WeftError *err)
{
    const WeftPreview *preview = after->preview;
    const WeftElement *stream = first_stream(after->job);
    if (!stream)
        return WEFT_OK;
    before->aim = (WeftAim){true, true, .time_us = uncut_time_us(after)};
    WeftText text = {0};
    weft_text_printf(&text, "%zu:%zu at %" PRId64 "\n", stream->source->index, stream->stream,
                     before->aim.time_us);
    for (size_t i = 0; i < preview->watch.count && !preview->watch.files[i].options; i++)
        weft_watched_write(&preview->watch.files[i], &text);
    const WeftStatus status = weft_text_finish(&text, origin, err);
    if (status != WEFT_OK ||
        (preview->before_origin && strcmp(preview->before_origin, *origin) == 0))
        return status;
    if (reads_stream(after) && !is_turned(stream) &&
        weft_footage_covers(after->footage, (WeftReach){0})) {
        weft_frame_ref(&before->shot.frame,
                       weft_footage_at(after->footage, after->shot.number, 0).frame);
        return WEFT_OK;
    }
    if (weft_preview_is_pipe(stream->source->desc.url))
        return weft_fail(err, WEFT_INVALID,
                         "%s: a pipe can be read only once, and this preview needs it twice; save "
                         "it to a file first",
                         stream->source->desc.url);
    before->words = weft_preview_plain_words(arena, &preview->line, stream);
    return before->words.items ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_preview_shoot(WeftPreview *preview, WeftShot *after, WeftShot *before,
                              WeftError *err)
{
    WeftArena arena = {0};
    WeftFootage plain = {0};
    Camera first = {preview, preview->line.words, preview->line.aim, &preview->footage,
                    .is_quiet = preview->has_rendered};
    Camera second = {preview, .footage = &plain};
    char *origin = NULL;
    WeftStatus status = shoot(&first, err);
    if (status == WEFT_OK) {
        warn_of_other_probe(&first);
        status = prepare_before(&first, &arena, &second, &origin, err);
    }
    close_job(&first);
    if (status == WEFT_OK && second.words.items)
        status = shoot(&second, err);
    close_job(&second);
    weft_footage_release(&plain);
    weft_arena_release(&arena);
    *after = first.shot;
    *before = second.shot;
    if (status == WEFT_OK) {
        free(preview->before_origin);
        preview->before_origin = origin;
    } else {
        free(origin);
    }
    return status;
}
