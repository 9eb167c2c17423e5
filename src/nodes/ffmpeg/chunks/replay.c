/* The chunks' packets, in order, as though one encoder had made them. */
#include <string.h>

#include <libavutil/imgutils.h>

#include "nodes/ffmpeg/chunks/file.h"

enum { REMEMBERED = 2 * WEFT_AV_MOST_DELAY };

struct WeftAvReplay {
    WeftAvScope scope;
    WeftAvTrack *track;
    const WeftAvPass *pass;
    WeftAvChunkFile file;
    size_t index; /* Of the chunk. */
    AVPacket *packet;
    AVFrame *frame;
    int64_t frame_count;
    WeftTiming timings[REMEMBERED], first;
    int64_t last_dts;
    bool has_header;
    WeftDigest header; /* Some encoders know theirs only with their first packet. */
};

static void destroy_replay(void *object)
{
    WeftAvReplay *replay = object;
    weft_av_chunk_close(&replay->file);
    av_packet_free(&replay->packet);
    av_frame_free(&replay->frame);
}

WeftAvReplay *weft_av_replay_create(WeftAvTrack *track, const WeftAvPass *pass)
{
    WeftAvReplay *replay = weft_av_object(track->scope.av, sizeof *replay, destroy_replay);
    if (!replay || !(replay->packet = av_packet_alloc()) || !(replay->frame = av_frame_alloc()))
        return NULL;
    replay->track = track;
    replay->pass = pass;
    replay->last_dts = AV_NOPTS_VALUE;
    return replay;
}

/* An encoder that reorders decodes packet n at the time of frame n - delay, and makes up times for
 * the frames that it did not see. Those may overlap the chunk before, so they get the true ones. */
static void mend_decode_time(const WeftAvReplay *replay, AVPacket *packet)
{
    const WeftAvChunk *chunk = &replay->pass->chunks->items[replay->index];
    const int64_t delay = WEFT_MIN(replay->pass->delay, WEFT_AV_MOST_DELAY);
    const int64_t own = (int64_t)replay->file.packet_count - 1, frame = chunk->first + own - delay;
    if (own >= delay || (chunk->first == 0 && chunk->count > delay))
        return;
    packet->dts = frame >= 0 ? replay->timings[frame % REMEMBERED].time
                             : replay->first.time + frame * replay->first.duration;
}

static WeftStatus fail_to_join(const WeftAvReplay *replay, const char *why, WeftError *err)
{
    return weft_fail(err, WEFT_FAILED, "%s cannot be joined to the chunks before it: %s",
                     replay->pass->chunks->items[replay->index].path, why);
}

static WeftStatus check_header(WeftAvReplay *replay, AVPacket *packet, WeftError *err)
{
    size_t size = 0;
    const uint8_t *data = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
    if (!data)
        return WEFT_OK;
    const WeftDigest header = weft_bytes_digest(data, size);
    if (!replay->has_header) {
        replay->has_header = true;
        replay->header = header;
        return WEFT_OK;
    }
    if (memcmp(&header, &replay->header, sizeof header) != 0)
        return fail_to_join(replay, "its codec's header is not theirs", err);
    for (int i = 0; i < packet->side_data_elems; i++) {
        if (packet->side_data[i].type != AV_PKT_DATA_NEW_EXTRADATA)
            continue;
        av_free(packet->side_data[i].data);
        packet->side_data[i] = packet->side_data[--packet->side_data_elems];
    }
    return WEFT_OK;
}

static void copy_times(void *user, AVPacket *packet)
{
    const AVPacket *stored = user;
    packet->pts = stored->pts;
    packet->dts = stored->dts;
    packet->duration = stored->duration;
}

static WeftStatus send_wrapped(WeftAvReplay *replay, WeftNode *node, WeftError *err)
{
    const AVCodecContext *encoder = replay->track->encoder;
    AVPacket *packet = replay->packet;
    AVFrame *frame = replay->frame;
    frame->format = encoder->pix_fmt;
    frame->width = encoder->width;
    frame->height = encoder->height;
    frame->pts = packet->pts;
    WeftStatus status = WEFT_OK;
    if (av_image_fill_arrays(frame->data, frame->linesize, packet->data, frame->format,
                             frame->width, frame->height, 1) != packet->size)
        status = fail_to_join(replay, "a frame has another size", err);
    else if (!(frame->buf[0] = av_buffer_ref(packet->buf)))
        status = weft_fail_memory(err);
    else
        status = weft_av_encoder_send(node, replay->track, frame, copy_times, packet, err);
    av_frame_unref(frame);
    return status;
}

static WeftStatus send_packet(WeftAvReplay *replay, WeftNode *node, WeftError *err)
{
    AVPacket *packet = replay->packet;
    av_packet_unref(packet);
    WeftStatus status = weft_av_chunk_read(&replay->file, packet, err);
    if (status == WEFT_OK)
        status = check_header(replay, packet, err);
    if (status != WEFT_OK)
        return status;
    mend_decode_time(replay, packet);
    if (replay->file.packet_count == 1 && !(packet->flags & AV_PKT_FLAG_KEY))
        return fail_to_join(replay, "it does not begin with a key frame", err);
    if (replay->file.packet_count == 1 && packet->dts <= replay->last_dts)
        return fail_to_join(replay, "its times do not follow theirs", err);
    replay->last_dts = packet->dts;
    return replay->track->codec->id == AV_CODEC_ID_WRAPPED_AVFRAME
               ? send_wrapped(replay, node, err)
               : weft_av_emit_coded(node, 0, packet, 0, err);
}

static WeftStatus open_chunk(WeftAvReplay *replay, const WeftNode *node, WeftError *err)
{
    const WeftAvPass *pass = replay->pass;
    const WeftStatus status = pass->await(pass->user, node, replay->index, err);
    return status == WEFT_OK ? weft_av_chunk_open(&replay->file, pass->chunks, replay->index, err)
                             : status;
}

WeftStatus weft_av_replay_step(WeftAvReplay *replay, WeftNode *node, WeftTiming timing,
                               WeftError *err)
{
    const WeftAvChunks *chunks = replay->pass->chunks;
    const WeftAvChunk *chunk = &chunks->items[replay->index];
    if (replay->frame_count == 0)
        replay->first = timing;
    WeftStatus status =
        replay->frame_count == chunk->first ? open_chunk(replay, node, err) : WEFT_OK;
    replay->timings[replay->frame_count++ % REMEMBERED] = timing;
    /* An encoder may drop frames, or add packets that show none. */
    if (replay->frame_count < chunk->first + chunk->count)
        return status == WEFT_OK && replay->file.left > 0 ? send_packet(replay, node, err) : status;
    while (status == WEFT_OK)
        status = send_packet(replay, node, err);
    weft_av_chunk_close(&replay->file);
    replay->index++;
    return status == WEFT_END ? WEFT_OK : status;
}
