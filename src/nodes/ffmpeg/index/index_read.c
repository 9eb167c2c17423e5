/* Reading a packet of an index again. Demuxers seek only roughly, so where one lands is checked. */
#include "nodes/ffmpeg/index/index.h"

/* The times of these may restart, or are only counted from where reading began. */
static bool seeks_by_bytes(const WeftAvIndex *index)
{
    const AVFormatContext *context = index->input->context;
    const int flags = context->iformat->flags;
    const bool is_bare =
        (flags & AVFMT_NOTIMESTAMPS) || (index->lacks_times && (flags & AVFMT_GENERIC_INDEX));
    return context->pb && (is_bare || (flags & AVFMT_TS_DISCONT)) && !(flags & AVFMT_NO_BYTE_SEEK);
}

static int64_t unshifted(const WeftAvIndex *index, int64_t time)
{
    const AVRational base = index->input->probed->streams[index->stream]->time_base;
    return av_sat_sub64(time, weft_av_from_us(index->input->shift_us, base));
}

static int read_next(const WeftAvIndex *index, AVPacket *packet)
{
    int code;
    do {
        av_packet_unref(packet);
        code = av_read_frame(index->input->context, packet);
    } while (code >= 0 && ((size_t)packet->stream_index != index->stream || packet->size == 0));
    return code;
}

/* Negative if the packet that was read comes before the entry, and zero if it is that. */
static int compare_places(const WeftAvIndex *index, const AVPacket *packet,
                          const WeftAvIndexed *entry)
{
    const bool by_bytes = seeks_by_bytes(index);
    const int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const int64_t at = by_bytes ? packet->pos : time;
    const int64_t wanted = by_bytes ? entry->position : unshifted(index, entry->time);
    return at < wanted ? -1 : at > wanted || packet->size != entry->size;
}

static int seek_near(const WeftAvIndex *index, const WeftAvIndexed *entry, bool is_early)
{
    AVFormatContext *context = index->input->context;
    if (seeks_by_bytes(index))
        return av_seek_frame(context, -1, is_early ? 0 : entry->position, AVSEEK_FLAG_BYTE);
    return av_seek_frame(context, (int)index->stream,
                         unshifted(index, is_early ? entry->dts : entry->time),
                         AVSEEK_FLAG_BACKWARD);
}

/* Where several packets begin in one piece of the container, only the first has a position. */
static size_t placed_entry(const WeftAvIndex *index, size_t number)
{
    size_t entry = index->packets[number].entry;
    while (entry > 0 && seeks_by_bytes(index) && index->packets[entry].position < 0)
        entry = index->packets[entry - 1].entry;
    return entry;
}

/* Reads the entry, aiming ever further before it until the demuxer does not land beyond. */
static int read_entry(const WeftAvIndex *index, size_t number, AVPacket *packet)
{
    size_t aim = number;
    bool is_last_try = false;
    for (size_t step = 1;; step *= 4) {
        int code = seek_near(index, &index->packets[aim], is_last_try), order = -1;
        while (code >= 0 && order < 0 && (code = read_next(index, packet)) >= 0)
            order = compare_places(index, packet, &index->packets[number]);
        if (order == 0 || code == AVERROR_EXIT || code == AVERROR(ENOMEM))
            return code;
        if (is_last_try)
            return AVERROR_EOF;
        is_last_try = aim == 0;
        aim = placed_entry(index, aim - WEFT_MIN(step, aim));
    }
}

WeftStatus weft_av_index_read(WeftAvIndex *index, size_t number, AVPacket *out, WeftError *err)
{
    weft_av_enter(&index->input->scope);
    const size_t entry = placed_entry(index, number);
    size_t next = index->next_packet;
    int code = 0;
    if (next > number || next < entry) {
        code = read_entry(index, entry, out);
        next = entry + 1;
    }
    for (; code >= 0 && next <= number; next++)
        if ((code = read_next(index, out)) >= 0 && out->size != index->packets[next].size)
            code = AVERROR_EOF;
    index->next_packet = code >= 0 ? next : SIZE_MAX;
    if (code < 0)
        return weft_av_fail(&index->input->scope, err, WEFT_END, code, "%s: cannot seek in it",
                            index->input->info.url);
    const WeftAvIndexed *packet = &index->packets[number];
    out->pts = packet->time;
    out->dts = packet->dts;
    out->duration = packet->duration;
    return WEFT_OK;
}
