/* Frames that are kept between renders, and getting them by a seek. */
#include <stdlib.h>
#include <string.h>

#include "job/preview/state.h"
#include "job/reader/state.h"

enum { DEFAULT_BUDGET = 1 << 30 };
/* So early a frame is sooner decoded from the start than a long file is indexed. */
enum { EARLY_FRAMES = 16 };

typedef struct WeftTake {
    WeftFrame frame;
    double seconds;
    int64_t index;
} WeftTake;

size_t weft_footage_budget(const WeftPreview *preview)
{
    return (size_t)weft_option_number(&preview->line.command.global, WEFT_OPT_MEMORY,
                                      DEFAULT_BUDGET);
}

void weft_footage_release(WeftFootage *footage)
{
    for (size_t i = 0; i < footage->count * footage->input_count; i++)
        weft_frame_release(&footage->takes[i].frame);
    free(footage->takes);
    free(footage->origin);
    *footage = (WeftFootage){0};
}

bool weft_footage_covers(const WeftFootage *footage, WeftReach reach)
{
    const int64_t before = footage->wanted - footage->first;
    const int64_t after = (int64_t)footage->count - 1 - before;
    return before >= 0 && after >= 0 && (footage->first == 0 || before >= reach.back) &&
           (footage->has_end || after >= reach.ahead);
}

/* Where its inputs change their format, a kernel is planned again, which only a run does. */
static bool follows_on(const WeftFootage *footage, const WeftRunnerInput *inputs, size_t count)
{
    bool follows =
        count == footage->input_count && inputs->index == footage->first + (int64_t)footage->count;
    for (size_t i = 0; follows && i < count; i++)
        follows =
            weft_video_format_equal(&footage->takes[i].frame.format, &inputs[i].frame->format);
    return follows;
}

bool weft_footage_add(WeftFootage *footage, const WeftRunnerInput *inputs, size_t count)
{
    if ((footage->count > 0 && !follows_on(footage, inputs, count)) ||
        !WEFT_GROW(footage->takes, footage->capacity, (footage->count + 1) * count)) {
        weft_footage_release(footage);
        return false;
    }
    footage->input_count = count;
    footage->first = inputs->index - (int64_t)footage->count;
    WeftTake *takes = &footage->takes[footage->count++ * count];
    for (size_t i = 0; i < count; i++) {
        takes[i] = (WeftTake){.seconds = inputs[i].seconds, .index = inputs[i].index};
        weft_frame_ref(&takes[i].frame, inputs[i].frame);
        footage->bytes += weft_frame_bytes(inputs[i].frame);
    }
    return true;
}

void weft_footage_drop_first(WeftFootage *footage)
{
    const size_t each = footage->input_count;
    for (size_t i = 0; i < each; i++) {
        footage->bytes -= weft_frame_bytes(&footage->takes[i].frame);
        weft_frame_release(&footage->takes[i].frame);
    }
    footage->first++;
    memmove(footage->takes, footage->takes + each, --footage->count * each * sizeof(WeftTake));
}

WeftRunnerInput weft_footage_at(const WeftFootage *footage, int64_t number, size_t input)
{
    const WeftTake *take =
        &footage->takes[(size_t)(number - footage->first) * footage->input_count + input];
    return (WeftRunnerInput){&take->frame, take->seconds, take->index};
}

static WeftStatus keep_frame(void *user, const WeftFrame *frame, const WeftWant *wants,
                             size_t count, WeftError *err)
{
    (void)err;
    WeftFrame *frames = user;
    for (size_t i = 0; i < count; i++) {
        weft_frame_release(&frames[wants[i].slot]);
        weft_frame_ref(&frames[wants[i].slot], frame);
    }
    return WEFT_OK;
}

static WeftStatus fetch(WeftReader *reader, WeftFootage *footage, int64_t first, size_t count,
                        WeftError *err)
{
    size_t *numbers = calloc(count, sizeof *numbers);
    WeftFrame *frames = calloc(count, sizeof *frames);
    WeftStatus status = numbers && frames ? WEFT_OK : weft_fail_memory(err);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = (size_t)first + i;
    if (status == WEFT_OK)
        status = weft_reader_gather(reader, numbers, count, keep_frame, frames, err);
    const WeftRational base = reader->streams[reader->selection.stream].format.time_base;
    for (size_t i = 0; frames && i < count; i++) {
        const WeftRunnerInput input = {&frames[i], weft_time_seconds(frames[i].time, base),
                                       first + (int64_t)i};
        if (status == WEFT_OK && !weft_footage_add(footage, &input, 1))
            status = WEFT_END;
        weft_frame_release(&frames[i]);
    }
    free(frames);
    free(numbers);
    return status;
}

static WeftStatus read_around(const WeftPreview *preview, WeftFootage *footage,
                              const WeftElement *stream, WeftAim aim, WeftReach reach,
                              WeftError *err)
{
    WeftReader *reader = preview->reader;
    const int64_t *times;
    size_t total = 0, wanted = (size_t)aim.number;
    int can_seek = 0;
    WeftStatus status = weft_reader_select(reader, stream->stream, NULL, err);
    if (status == WEFT_OK)
        status = weft_reader_can_seek(reader, &can_seek, err);
    if (status == WEFT_OK && can_seek)
        status = weft_reader_times(reader, &times, &total, err);
    if (status == WEFT_OK && can_seek && aim.by_time)
        status = weft_reader_find(reader, aim.time_us, &wanted, err);
    if (status != WEFT_OK || !can_seek)
        return status;
    if (wanted >= total)
        return weft_fail(err, WEFT_END,
                         "there is no frame %zu; the video has %zu, which count from 0", wanted,
                         total);

    const int64_t first = (int64_t)wanted - WEFT_MIN((int64_t)wanted, reach.back);
    const size_t end = WEFT_MIN(wanted + (size_t)reach.ahead + 1, total);
    const WeftFrame like = {.format = weft_element_stream(stream)->format.video};
    if (end - (size_t)first > weft_footage_budget(preview) / weft_frame_bytes(&like))
        return WEFT_OK;
    status = fetch(reader, footage, first, end - (size_t)first, err);
    footage->wanted = (int64_t)wanted;
    footage->has_end = end == total;
    return status == WEFT_END ? WEFT_OK : status;
}

WeftStatus weft_footage_seek(WeftPreview *preview, WeftFootage *footage, const WeftElement *stream,
                             WeftAim aim, WeftReach reach, WeftError *err)
{
    const WeftCommand *command = &preview->line.command;
    const WeftOptions *file = &command->inputs[stream->source->index];
    const char *path = weft_url_path(file->url, 0);
    const WeftAvFormat *format = &weft_element_stream(stream)->format;
    const bool is_early = aim.by_time ? aim.time_us == 0 : aim.number < EARLY_FRAMES;
    if (is_early || !path || weft_file_kind(path, NULL) != WEFT_FILE_REGULAR || format->foreign ||
        !format->video.pixels || weft_option_last(&command->global, WEFT_OPT_COPY_TIMES))
        return WEFT_OK;

    WeftArena arena = {0};
    const WeftWords words = weft_preview_option_words(&arena, file);
    const WeftInputDesc input = {.struct_size = sizeof input, .url = file->url};
    const WeftReaderDesc desc = {.struct_size = sizeof desc,
                                 .input = &input,
                                 .shared_device = preview->host,
                                 .threads = preview->threads,
                                 .args = words.items,
                                 .arg_count = words.count};
    WeftStatus status =
        words.items ? weft_reader_create(&desc, &preview->reader, err) : weft_fail_memory(err);
    weft_arena_release(&arena);
    /* A reader refuses options that cut or retime, such as -ss. */
    if (status != WEFT_OK)
        return status == WEFT_INVALID ? WEFT_OK : status;
    weft_atomic_store(&preview->has_reader, 1);
    if (weft_atomic_load(&preview->cancelled))
        weft_reader_cancel(preview->reader);
    status = read_around(preview, footage, stream, aim, reach, err);
    weft_preview_withdraw(preview, &preview->has_reader);
    weft_reader_destroy(preview->reader);
    if (status == WEFT_END && !aim.takes_nearest)
        return err->status = WEFT_INVALID;
    /* Whatever else went wrong, a job tells it better, or does not meet it. */
    return status == WEFT_NO_MEMORY || status == WEFT_CANCELLED ? status : WEFT_OK;
}
