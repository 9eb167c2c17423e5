#include "nodes/ffmpeg/read/dash.h"

#include <libavutil/adler32.h>
#include <string.h>

/* More packets than a segment has. */
enum { REMEMBERED = 4096, SUMMED_BYTES = 256 };

typedef struct Mark {
    int64_t dts;
    int size;
    uint32_t sum;
} Mark;

typedef struct Lane {
    bool has_ended;
    int64_t clock; /* The last packet's time at 90 kHz, as the demuxer keeps it. */
    uint64_t count;
    Mark marks[REMEMBERED];
} Lane;

struct WeftAvDash {
    AVStream **streams;
    Lane *lanes;
    size_t count;
};

bool weft_av_dash_create(const WeftAvInput *input, WeftAvDash **out)
{
    *out = NULL;
    if (input->receiver || strcmp(input->info.format, "dash") != 0)
        return true;
    WeftArena *arena = &input->scope.av->arena;
    const size_t count = input->info.stream_count;
    WeftAvDash *dash = WEFT_NEW(arena, WeftAvDash, 1);
    Lane *lanes = WEFT_NEW(arena, Lane, count);
    if (!dash || !lanes)
        return false;
    *dash = (WeftAvDash){input->context->streams, lanes, count};
    *out = dash;
    return true;
}

static void end_stream(WeftAvDash *dash, size_t stream)
{
    dash->lanes[stream].has_ended = true;
    dash->streams[stream]->discard = AVDISCARD_ALL;
}

/* The demuxer reads from the first stream that is furthest behind, so that is the one that has
 * ended. Returns whether others remain. */
static bool end_earliest(WeftAvDash *dash)
{
    size_t earliest = 0, open = 0;
    for (size_t i = 0; i < dash->count; i++) {
        if (dash->streams[i]->discard == AVDISCARD_ALL)
            continue;
        if (open++ == 0 || dash->lanes[i].clock < dash->lanes[earliest].clock)
            earliest = i;
    }
    if (open > 1)
        end_stream(dash, earliest);
    return open > 1;
}

/* A time that only steps back is not enough, since some writers let segments overlap. */
static bool is_repeat(const Lane *lane, Mark mark)
{
    if (!lane->count || mark.dts > lane->marks[(lane->count - 1) % REMEMBERED].dts)
        return false;
    for (uint64_t i = 0; i < WEFT_MIN(lane->count, REMEMBERED); i++) {
        const Mark *seen = &lane->marks[i];
        if (seen->dts == mark.dts && seen->size == mark.size && seen->sum == mark.sum)
            return true;
    }
    return false;
}

bool weft_av_dash_skips(WeftAvDash *dash, AVPacket *packet, int code)
{
    if (!dash || code < 0)
        return dash && code == AVERROR_EOF && end_earliest(dash);
    const size_t stream = (size_t)packet->stream_index;
    if (stream >= dash->count || packet->dts == AV_NOPTS_VALUE)
        return false;
    Lane *lane = &dash->lanes[stream];
    const size_t summed = (size_t)WEFT_MIN(packet->size, SUMMED_BYTES);
    const Mark mark = {packet->dts, packet->size, av_adler32_update(1, packet->data, summed)};
    if (lane->has_ended || is_repeat(lane, mark)) {
        end_stream(dash, stream);
        av_packet_unref(packet);
        return true;
    }
    lane->marks[lane->count++ % REMEMBERED] = mark;
    lane->clock =
        av_rescale_q(packet->pts, dash->streams[stream]->time_base, (AVRational){1, 90000});
    return false;
}

bool weft_av_dash_has_ended(const WeftAvDash *dash, size_t stream)
{
    return dash && stream < dash->count && dash->lanes[stream].has_ended;
}

bool weft_av_dash_is_over(const WeftAvDash *dash)
{
    for (size_t i = 0; dash && i < dash->count; i++) {
        if (dash->streams[i]->discard != AVDISCARD_ALL)
            return false;
    }
    return dash != NULL;
}

void weft_av_dash_rewind(WeftAvDash *dash)
{
    if (dash)
        memset(dash->lanes, 0, dash->count * sizeof *dash->lanes);
}
