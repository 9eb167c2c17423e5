/* Decoding chosen frames, from the nearest entry and without the pictures that none leans on. */
#include <stdio.h>
#include <stdlib.h>

#include "nodes/ffmpeg/index/index.h"

/* Cursors share one input, so each takes its packets in runs, and seldom has to seek back. */
enum { SHORTEST_RUN = 4, MOST_QUEUED = 1024, MOST_QUEUED_BYTES = 32 << 20 };

struct WeftAvCursor {
    WeftAvScope scope;
    WeftAvIndex *index;
    WeftAvDecoder *decoder;
    uint32_t threads; /* Zero while the decoder is not open. */

    AVPacket *queue[MOST_QUEUED]; /* Read, and not yet sent. */
    size_t sent, queued;

    bool is_used, is_ready; /* Whether the decoder has had packets, and can take the next. */
    size_t entry, next_packet;
    size_t next_frame; /* Earlier ones have come out, or were passed over. */
};

/* The wanted frames that the decoder reaches with no jump. */
typedef struct Stretch {
    const size_t *frames;
    size_t count;
    size_t last_packet;
    bool goes_on;
} Stretch;

static void destroy_cursor(void *object)
{
    WeftAvCursor *cursor = object;
    for (size_t i = 0; i < MOST_QUEUED; i++)
        av_packet_free(&cursor->queue[i]);
}

WeftStatus weft_av_cursor_prepare(WeftAvIndex *index, uint32_t threads, WeftAvCursor **cursor,
                                  WeftError *err)
{
    if (!*cursor)
        *cursor = weft_av_object(index->scope.av, sizeof **cursor, destroy_cursor);
    WeftAvCursor *self = *cursor;
    if (!self)
        return weft_fail_memory(err);
    if (self->threads == threads)
        return WEFT_OK;
    char count[16], build[16];
    snprintf(count, sizeof count, "%u", (unsigned)threads);
    snprintf(build, sizeof build, "%d", index->examiner.x264_build);
    const WeftAvOption options[] = {{.name = "threads", .value = count},
                                    {.name = "x264_build", .value = build}};
    const WeftAvDecoderDesc desc = {
        .options = {options, index->examiner.x264_build ? 2 : 1}, .native = true, .upright = true};
    WeftAvFormat format;
    const WeftStatus status = self->decoder
                                  ? weft_av_decoder_restart(self->decoder, &desc, err)
                                  : weft_av_decoder_open(index->input, index->stream, &desc,
                                                         &self->decoder, &format, err);
    self->index = index;
    self->is_used = self->is_ready = false;
    self->threads = status == WEFT_OK ? threads : 0;
    return status;
}

static int compare_frames(const void *left, const void *right)
{
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static bool can_pass_over(const WeftAvIndex *index, const Stretch *stretch,
                          const WeftAvIndexed *packet)
{
    if (!packet->picture.is_leaf || packet->picture.layer != index->top_layer)
        return false;
    if (stretch->goes_on && packet->is_shown && packet->frame > stretch->frames[stretch->count - 1])
        return false;
    return !bsearch(&packet->frame, stretch->frames, stretch->count, sizeof(size_t),
                    compare_frames);
}

static WeftStatus fill_queue(WeftAvCursor *cursor, const Stretch *stretch, WeftError *err)
{
    WeftAvIndex *index = cursor->index;
    const size_t ahead = stretch->goes_on
                             ? WEFT_MIN(cursor->next_packet + SHORTEST_RUN, index->packet_count) - 1
                             : 0;
    const size_t last = WEFT_MAX(stretch->last_packet, ahead);
    WeftStatus status = WEFT_OK;
    size_t bytes = 0;
    cursor->sent = cursor->queued = 0;
    weft_monitor_lock(index->monitor);
    while (status == WEFT_OK && cursor->next_packet <= last && cursor->queued < MOST_QUEUED &&
           bytes < MOST_QUEUED_BYTES) {
        const size_t number = cursor->next_packet++;
        if (can_pass_over(index, stretch, &index->packets[number]))
            continue;
        AVPacket **packet = &cursor->queue[cursor->queued++];
        if (!*packet)
            *packet = av_packet_alloc();
        status = *packet ? weft_av_index_read(index, number, *packet, err) : weft_fail_memory(err);
        bytes += (size_t)index->packets[number].size;
    }
    weft_monitor_unlock(index->monitor);
    return status;
}

static WeftStatus fail_astray(const WeftAvCursor *cursor, WeftError *err)
{
    return weft_fail(err, WEFT_END, "%s: its packets do not tell its frames",
                     cursor->index->input->info.url);
}

/* Gives the decoder its next packet, or the end, which brings out the frames that it holds. */
static WeftStatus feed(WeftAvCursor *cursor, const Stretch *stretch, WeftError *err)
{
    const WeftAtomic *cancel = cursor->scope.av->desc.cancel;
    if (cancel && weft_atomic_load(cancel))
        return weft_fail(err, WEFT_CANCELLED, "cancelled");
    if (!cursor->is_ready)
        return fail_astray(cursor, err);
    if (cursor->sent < cursor->queued) {
        AVPacket *packet = cursor->queue[cursor->sent++];
        const WeftStatus status = weft_av_decoder_send(cursor->decoder, packet, err);
        av_packet_unref(packet);
        return status;
    }
    if (cursor->next_packet <
        (stretch->goes_on ? cursor->index->packet_count : stretch->last_packet + 1))
        return fill_queue(cursor, stretch, err);
    cursor->is_ready = false;
    return weft_av_decoder_send(cursor->decoder, NULL, err);
}

static WeftStatus decode_frame(WeftAvCursor *cursor, const Stretch *stretch, size_t frame,
                               WeftFrame *out, WeftError *err)
{
    const int64_t time = cursor->index->times[frame];
    cursor->next_frame = frame + 1;
    for (;;) {
        WeftStatus status = weft_av_decoder_receive(cursor->decoder, out, err);
        if (status == WEFT_OK && !out->format.pixels)
            status = feed(cursor, stretch, err);
        else if (status == WEFT_OK && out->time >= time)
            return out->time == time ? WEFT_OK : fail_astray(cursor, err);
        weft_frame_release(out);
        if (status != WEFT_OK)
            return status;
    }
}

/* Jumps, unless the decoder is on the way to the frame. */
static WeftStatus head_for(WeftAvCursor *cursor, size_t frame, WeftError *err)
{
    const size_t entry = weft_av_index_reach(cursor->index, frame).first;
    if (cursor->is_ready && frame >= cursor->next_frame && entry >= cursor->entry &&
        entry <= cursor->next_packet)
        return WEFT_OK;
    const bool was_used = cursor->is_used;
    for (; cursor->sent < cursor->queued; cursor->sent++)
        av_packet_free(&cursor->queue[cursor->sent]);
    cursor->entry = cursor->next_packet = entry;
    cursor->is_used = cursor->is_ready = true;
    return was_used ? weft_av_decoder_restart(cursor->decoder, NULL, err) : WEFT_OK;
}

static Stretch stretch_from(const WeftAvIndex *index, const WeftAvVisit *visit, size_t from)
{
    Stretch stretch = {.frames = visit->frames + from};
    for (; from + stretch.count < visit->count; stretch.count++) {
        const WeftAvReach reach = weft_av_index_reach(index, stretch.frames[stretch.count]);
        if (stretch.count && reach.first > stretch.last_packet + 1)
            break;
        stretch.last_packet = WEFT_MAX(stretch.last_packet, reach.last);
    }
    /* Draining would lose the frames that follow a recovery point closely. */
    const size_t entry = weft_av_index_reach(index, stretch.frames[0]).first;
    stretch.goes_on = (visit->goes_on && from + stretch.count == visit->count) ||
                      index->packets[entry].picture.is_recovery;
    return stretch;
}

WeftStatus weft_av_cursor_visit(WeftAvCursor *cursor, const WeftAvVisit *visit, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t done = 0; done < visit->count && status == WEFT_OK;) {
        const Stretch stretch = stretch_from(cursor->index, visit, done);
        status = head_for(cursor, stretch.frames[0], err);
        for (size_t i = 0; i < stretch.count && status == WEFT_OK; i++) {
            WeftFrame frame;
            status = decode_frame(cursor, &stretch, stretch.frames[i], &frame, err);
            if (status == WEFT_OK)
                status = visit->take(visit->user, &stretch.frames[i], &frame, err);
            weft_frame_release(&frame);
        }
        /* Otherwise later frames may have been passed over. */
        cursor->is_ready &= status == WEFT_OK && stretch.goes_on;
        done += stretch.count;
    }
    return status;
}
