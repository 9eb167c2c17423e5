/* Our own look at a container's structure. No demuxer runs. A first line names the format, and says
 * where its last packet lies and how large packets are. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

#if HAVE_AVUTIL
#include "nodes/ffmpeg/read/reading.h"

enum { LONGEST_LINE = 63, SMALL_HEAD = 61, SMALL_TAIL = 300 };

typedef struct Case {
    const char *format;
    const uint8_t *data;
    size_t size;
    size_t last_packet, packet_size;
} Case;

typedef struct Verdict {
    int64_t promised_size, frames, faults;
    const char *truncation;
    int64_t breaks;
} Verdict;

/* As a demuxer would give them, but cut anywhere. */
static void take_packets(const Case *input, WeftAvBytes *file, Verdict *verdict)
{
    WeftAvBareAudio audio = {0};
    for (size_t at = 0; at < input->size; at += input->packet_size + input->last_packet % 8) {
        const size_t size = WEFT_MIN(input->packet_size, input->size - at);
        uint8_t *padded = calloc(size + AV_INPUT_BUFFER_PADDING_SIZE, 1);
        AVPacket packet = {
            .data = memcpy(padded, input->data + at, size), .size = (int)size, .pos = (int64_t)at};
        file->home = (int64_t)(at + size);
        verdict->faults += weft_av_bare_audio_take(&audio, file, &packet);
        assert_true(packet.size == 0 || packet.data + packet.size == padded + size);
        free(padded);
    }
    verdict->frames = audio.frames;
}

static Verdict judge(const Case *input, WeftAvBytes file)
{
    file.format = input->format;
    file.size = (int64_t)input->size;
    file.promise = weft_av_promise(&file);
    assert_true(file.promise.size >= 0 && file.promise.frames >= 0 && file.promise.unit_size >= 0);
    const int64_t last = (int64_t)input->last_packet;
    const WeftAvEnding ending = {.last_packet = last,
                                 .samples_end = last,
                                 .spacing = (int64_t)input->packet_size,
                                 .has_all_samples = input->packet_size % 2};
    Verdict verdict = {.promised_size = file.promise.size,
                       .truncation = weft_av_truncation(&file, &ending),
                       .breaks = weft_av_chain_breaks(&file, 0, last)};
    if (weft_av_is_bare_audio(input->format))
        take_packets(input, &file, &verdict);
    return verdict;
}

static Verdict judge_piped(const Case *input, AVIOContext *io, size_t tail_size)
{
    WeftAvTrail *trail = weft_av_trail_create(SMALL_HEAD, tail_size);
    for (size_t at = 0; at < input->size; at += input->packet_size)
        weft_av_trail_add(trail, input->data + at, WEFT_MIN(input->packet_size, input->size - at));
    const WeftAvBytes file = {.io = io, .trail = trail};
    uint8_t seen[SMALL_TAIL];
    const size_t count = weft_av_reread(&file, (int64_t)input->last_packet, seen, sizeof seen);
    const size_t left = input->size - input->last_packet;
    assert_in_range(count, left <= sizeof seen ? left : 0, left);
    assert_memory_equal(seen, input->data + input->last_packet, count);
    const Verdict verdict = judge(input, file);
    av_free(trail);
    return verdict;
}

static void run(const uint8_t *data, size_t size)
{
    char line[LONGEST_LINE + 1] = "";
    const uint8_t *end = memchr(data, '\n', WEFT_MIN(size, LONGEST_LINE));
    if (!end)
        return;
    memcpy(line, data, (size_t)(end - data));
    char *numbers = line + strcspn(line, " ");
    *numbers++ = '\0';
    Case input = {.format = line, .data = end + 1, .size = size - (size_t)(end + 1 - data)};
    input.last_packet = strtoul(numbers, &numbers, 10) % (input.size + 1);
    input.packet_size = strtoul(numbers, NULL, 10) % 4096;
    input.packet_size = WEFT_MAX(input.packet_size, 16);

    AVIOContext *io =
        weft_av_memory_open(&(WeftAvInputDesc){.bytes = input.data, .size_in_bytes = input.size});
    assert_non_null(io);
    const Verdict of_file = judge(&input, (WeftAvBytes){.io = io, .may_seek = true});
    const Verdict of_pipe = judge_piped(&input, io, input.size + SMALL_TAIL);
    assert_memory_equal(&of_file, &of_pipe, sizeof of_file);
    (void)judge_piped(&input, io, SMALL_TAIL);
    weft_av_memory_close(&io);
}
#else
static void run(const uint8_t *data, size_t size)
{
    (void)data, (void)size;
}
#endif

const FuzzTarget fuzz_containers = {"containers", .run = run};
