/* The node that writes an output. Its inputs are merged by decode time, and an encoder describes
 * its stream before it sends or promises anything, so by the first step the header can be written.
 */
#include <libavutil/avstring.h>

#include "nodes/ffmpeg/chunks/file.h"

typedef struct Lane {
    WeftAvTrack *track;
    bool dense;
    WeftAvReorderer *reorderer; /* May be NULL. */
    /* Encoders cut and shift their own frames; anything else is cut here, and these are set. */
    WeftAvCut cut;
    int64_t origin;
    bool awaits_key, has_skipped;

    int64_t count, end_us;
    int64_t last_dts, sample_clock; /* In the muxer's time base. */
} Lane;

typedef struct Muxer {
    WeftAvScope scope;
    WeftAvOutput *output;
    Lane *lanes;
    const Lane *counted; /* Whose frames are the progress. */
    AVPacket *packet;
    bool started;
    int64_t limit_us; /* Where a track that ends the whole file has ended. */
} Muxer;

static void destroy_muxer(void *object)
{
    av_packet_free(&((Muxer *)object)->packet);
}

static WeftStatus open_muxer(WeftNode *node, void *self, WeftError *err)
{
    (void)node;
    WeftAvOutput *output = ((Muxer *)self)->output;
    weft_av_enter(&output->scope);
    return weft_av_files_open(output, err);
}

static WeftStatus start_bitstream_filters(WeftAvTrack *track, WeftError *err)
{
    AVBSFContext *filters = track->bitstream_filters;
    filters->time_base_in = track->time_base;
    int code = avcodec_parameters_copy(filters->par_in, track->stream->codecpar);
    if (code >= 0)
        code = av_bsf_init(filters);
    if (code >= 0)
        code = avcodec_parameters_copy(track->stream->codecpar, filters->par_out);
    return code < 0 ? weft_av_fail(&track->output->scope, err, WEFT_INVALID, code, "%s: -bsf",
                                   track->label)
                    : WEFT_OK;
}

static WeftStatus start(Muxer *muxer, WeftError *err)
{
    WeftAvOutput *output = muxer->output;
    weft_av_enter(&output->scope);
    if (muxer->started)
        return WEFT_OK;
    muxer->started = true;
    for (size_t i = 0; i < output->track_count; i++) {
        WeftAvTrack *track = output->tracks[i];
        const WeftStatus status =
            track->bitstream_filters ? start_bitstream_filters(track, err) : WEFT_OK;
        if (status != WEFT_OK)
            return status;
    }
    const WeftStatus status = weft_av_files_check(
        output, avformat_write_header(output->context, NULL), "write these streams", err);
    if (err && status == WEFT_INVALID && output->context->pb && !output->context->pb->seekable &&
        weft_av_is_one_of(output->info.format, WEFT_AV_QUICKTIME))
        av_strlcat(err->message, "\nhint: a pipe takes it with -movflags frag_keyframe+delay_moov",
                   sizeof err->message);
    return status;
}

static void rescale(Lane *lane, AVPacket *packet, AVRational from)
{
    const WeftAvTrack *track = lane->track;
    AVStream *stream = track->stream;
    const int samples = track->kind == WEFT_AV_AUDIO && !track->codec &&
                                stream->codecpar->sample_rate > 0 && packet->dts != AV_NOPTS_VALUE
                            ? av_get_audio_frame_duration2(stream->codecpar, packet->size)
                            : 0;
    const int64_t dts = packet->dts;
    av_packet_rescale_ts(packet, from, stream->time_base);
    /* Times that the old container rounded would leave gaps and overlaps in a finer one. */
    if (samples > 0)
        packet->pts = packet->dts =
            av_rescale_delta(from, dts, (AVRational){1, stream->codecpar->sample_rate}, samples,
                             &lane->sample_clock, stream->time_base);
    const int64_t delay = weft_av_muxer_delay(track->output->context->oformat, stream);
    if (delay && packet->pts != AV_NOPTS_VALUE)
        packet->pts = packet->dts = av_sat_add64(packet->pts, delay);
}

/* libavformat stops waiting for a silent stream after max_interleave_delta, unless it is VP8 or
 * VP9. Then it would hold every packet of the others. */
static bool waits_in_vain(const Muxer *muxer, const Lane *ahead)
{
    const int64_t most_us = muxer->output->context->max_interleave_delta;
    for (size_t i = 0; most_us > 0 && i < muxer->output->track_count; i++) {
        const Lane *lane = &muxer->lanes[i];
        const enum AVCodecID codec = lane->track->stream->codecpar->codec_id;
        if ((codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9) &&
            av_sat_sub64(ahead->end_us, lane->end_us) > most_us)
            return true;
    }
    return false;
}

static WeftStatus write_packet(Muxer *muxer, Lane *lane, AVRational base, WeftError *err)
{
    WeftAvOutput *output = muxer->output;
    AVPacket *packet = muxer->packet;
    const WeftStatus watched = weft_av_watch_packet(lane->track, packet, base, err);
    if (watched != WEFT_OK)
        return watched;
    rescale(lane, packet, base);
    /* Rounding, loops and careless sources all give times that a muxer would refuse. */
    if (packet->dts != AV_NOPTS_VALUE) {
        const bool may_repeat =
            !lane->dense || (output->context->oformat->flags & AVFMT_TS_NONSTRICT);
        if (packet->pts != AV_NOPTS_VALUE)
            packet->dts = WEFT_MIN(packet->dts, packet->pts);
        if (lane->last_dts != AV_NOPTS_VALUE)
            packet->dts = WEFT_MAX(packet->dts, av_sat_add64(lane->last_dts, !may_repeat));
        packet->pts = WEFT_MAX(packet->pts, packet->dts);
        lane->last_dts = packet->dts;
    }
    packet->stream_index = lane->track->stream->index;
    packet->pos = -1;

    weft_monitor_lock(output->monitor);
    output->progress.has_packets |= packet->size > 0;
    output->progress.frames += lane == muxer->counted;
    if (lane->track->codec == NULL || lane->track->codec->id != AV_CODEC_ID_WRAPPED_AVFRAME)
        output->progress.bytes += (uint64_t)packet->size;
    if (lane->dense)
        output->progress.position_s =
            WEFT_MAX(output->progress.position_s, (double)lane->end_us / 1e6);
    weft_monitor_unlock(output->monitor);
    int code = av_interleaved_write_frame(output->context, packet);
    if (code >= 0 && lane->dense && waits_in_vain(muxer, lane))
        code = av_interleaved_write_frame(output->context, NULL);
    return weft_av_files_check(output, code, "write to it", err);
}

/* Takes `muxer->packet`; an empty one drains the bitstream filters. */
static WeftStatus filter_and_write(Muxer *muxer, Lane *lane, WeftError *err)
{
    AVBSFContext *filters = lane->track->bitstream_filters;
    if (!filters)
        return write_packet(muxer, lane, lane->track->time_base, err);
    WeftStatus status = WEFT_OK;
    int code = av_bsf_send_packet(filters, muxer->packet);
    while (status == WEFT_OK && code >= 0 &&
           (code = av_bsf_receive_packet(filters, muxer->packet)) >= 0)
        status = write_packet(muxer, lane, filters->time_base_out, err);
    if (status != WEFT_OK || code == AVERROR(EAGAIN) || code == AVERROR_EOF)
        return status;
    return weft_av_fail(&muxer->output->scope, err, WEFT_FAILED, code, "%s: -bsf",
                        lane->track->label);
}

static void note_end(Lane *lane, const AVPacket *packet)
{
    const int64_t shown = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const int64_t end = av_sat_add64(shown, packet->duration);
    lane->end_us = WEFT_MAX(lane->end_us, weft_av_to_us(end, lane->track->time_base));
}

/* Takes `packet`, which is the muxer's own, or NULL for the end. */
static WeftStatus reorder_and_write(Muxer *muxer, Lane *lane, AVPacket *packet, WeftError *err)
{
    if (!lane->reorderer)
        return packet ? filter_and_write(muxer, lane, err) : WEFT_OK;
    WeftStatus status =
        weft_av_reorderer_send(lane->reorderer, packet) < 0 ? weft_fail_memory(err) : WEFT_OK;
    weft_av_enter(&muxer->output->scope);
    while (status == WEFT_OK && weft_av_reorderer_receive(lane->reorderer, muxer->packet)) {
        note_end(lane, muxer->packet);
        status = filter_and_write(muxer, lane, err);
        av_packet_unref(muxer->packet);
    }
    return status;
}

static WeftStatus end_lane(WeftNode *node, Muxer *muxer, Lane *lane, WeftError *err)
{
    const WeftStatus status = reorder_and_write(muxer, lane, NULL, err);
    const WeftAvOutput *output = muxer->output;
    /* As in ffmpeg, a track that reaches its -frames ends the others too. */
    if (lane->dense && (output->shortest || lane->count >= lane->track->frame_limit))
        muxer->limit_us = WEFT_MIN(muxer->limit_us, lane->end_us);
    weft_node_close_input(node, (size_t)(lane - muxer->lanes));
    return status;
}

/* Returns whether anything of the packet is left. */
static bool cut_packet(Lane *lane, AVPacket *packet)
{
    if (lane->awaits_key && !(packet->flags & AV_PKT_FLAG_KEY)) {
        lane->has_skipped = true;
        return false;
    }
    const int64_t shown = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (shown < lane->cut.start) {
        const int64_t end = av_sat_add64(shown, packet->duration);
        if (lane->track->kind == WEFT_AV_VIDEO ? lane->awaits_key : end <= lane->cut.start)
            return false;
        if (lane->track->kind == WEFT_AV_SUBTITLE) {
            packet->pts = packet->dts = lane->cut.start;
            packet->duration = end - lane->cut.start;
        }
    }
    lane->awaits_key = false;
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts = av_sat_sub64(packet->pts, lane->origin);
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts = av_sat_sub64(packet->dts, lane->origin);
    return true;
}

static WeftStatus send_pushed(WeftNode *node, WeftAvOutput *output, int64_t time_us, WeftError *err)
{
    if (!output->is_pushed)
        return WEFT_OK;
    avio_flush(output->context->pb);
    WeftText *pushed = &output->pushed;
    if (!pushed->size && !pushed->failed)
        return WEFT_OK;
    WeftPacket *packet = pushed->failed ? NULL : weft_packet_bytes(pushed->data, pushed->size);
    const int64_t key = weft_node_next_key(node, 0, time_us);
    pushed->size = 0;
    return weft_node_emit(node, 0, weft_packet_stamp(packet, key, key), err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Muxer *muxer = self;
    Lane *lane = &muxer->lanes[step->input];
    const WeftAvTrack *track = lane->track;
    WeftStatus status = start(muxer, err);
    if (status != WEFT_OK)
        return status;

    if (track->stream->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT) /* The header has it. */
        return WEFT_OK;

    const AVPacket *given = weft_av_coded_from(step->packet);
    const int64_t time = given->dts != AV_NOPTS_VALUE ? given->dts : step->packet->key;
    /* An encoder's last word, such as FLAC's checksum, is side data on an empty packet. */
    const bool is_frame = given->size > 0 || !given->side_data_elems;
    if (is_frame &&
        (time >= lane->cut.end || lane->count >= track->frame_limit ||
         weft_av_to_us(av_sat_sub64(time, lane->origin), track->time_base) >= muxer->limit_us))
        return end_lane(node, muxer, lane, err);

    AVPacket *packet = muxer->packet;
    if (av_packet_ref(packet, given) < 0)
        return weft_fail_memory(err);
    if (cut_packet(lane, packet)) {
        note_end(lane, packet);
        lane->count += is_frame;
        status = reorder_and_write(muxer, lane, packet, err);
        if (status == WEFT_OK)
            status = send_pushed(node, muxer->output, weft_av_to_us(time, track->time_base), err);
    }
    av_packet_unref(packet);
    if (status == WEFT_OK && lane->count >= track->frame_limit)
        status = end_lane(node, muxer, lane, err);
    return status;
}

static WeftStatus input_ended(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Muxer *muxer = self;
    return end_lane(node, muxer, &muxer->lanes[step->input], err);
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    Muxer *muxer = self;
    WeftAvOutput *output = muxer->output;
    WeftStatus status = start(muxer, err);
    for (size_t i = 0; i < output->track_count && status == WEFT_OK; i++) {
        Lane *lane = &muxer->lanes[i];
        status = reorder_and_write(muxer, lane, NULL, err);
        if (status == WEFT_OK && lane->track->bitstream_filters)
            status = filter_and_write(muxer, lane, err);
        if (status == WEFT_OK && lane->awaits_key && lane->has_skipped && !output->span.has_start &&
            !lane->track->input->span.has_start && !output->span.has_duration)
            status = weft_av_fail_damaged(lane->track->input, (size_t)lane->track->source->index,
                                          AV_NOPTS_VALUE, "it has no key frame", err);
        else if (lane->dense && lane->count == 0 && lane->track->frame_limit > 0)
            weft_log(weft_node_log(node), WEFT_LOG_WARNING,
                     "%s is empty; check -ss, -t and the filters", lane->track->label);
    }
    if (status == WEFT_OK)
        status = weft_av_files_write_trailer(output, err);
    if (status == WEFT_OK)
        status = send_pushed(node, output, WEFT_NO_TIME, err);
    if (status != WEFT_OK)
        return status;
    const int64_t size = output->context->pb ? avio_size(output->context->pb) : 0;
    weft_monitor_lock(output->monitor);
    if (size > 0)
        output->progress.bytes = (uint64_t)size;
    weft_monitor_unlock(output->monitor);
    return weft_av_files_finish(output, err);
}

static WeftOutput *file(void *self, size_t index)
{
    return weft_av_files_at(((Muxer *)self)->output, index);
}

static void abandon(void *self)
{
    WeftOutput *each;
    for (size_t i = 0; (each = file(self, i)); i++)
        weft_output_abandon(each);
}

/* A run that failed leaves nothing behind, however long the session lives on. */
static void release_files(void *self)
{
    WeftAvOutput *output = ((Muxer *)self)->output;
    weft_av_enter(&output->scope);
    weft_av_set_quiet(&output->scope, true);
    weft_av_files_release(output);
}

static const WeftNodeClass mux_class = {.name = "mux",
                                        .open = open_muxer,
                                        .process = process,
                                        .input_ended = input_ended,
                                        .flush = flush,
                                        .file = file,
                                        .abandon = abandon,
                                        .destroy = release_files};

static bool copies_video_of(const WeftAvOutput *output, const WeftAvInput *input)
{
    for (size_t i = 0; i < output->track_count; i++) {
        const WeftAvTrack *track = output->tracks[i];
        if (track->kind == WEFT_AV_VIDEO && !track->codec && track->input == input &&
            !weft_av_track_is_cover(track))
            return true;
    }
    return false;
}

static Lane lane_for(WeftAvTrack *track)
{
    const WeftAvOutput *output = track->output;
    Lane lane = {.track = track,
                 .dense = track->kind <= WEFT_AV_AUDIO && !weft_av_track_is_cover(track),
                 .cut = {INT64_MIN, INT64_MAX},
                 .last_dts = AV_NOPTS_VALUE,
                 .sample_clock = AV_NOPTS_VALUE};
    if ((track->codec && track->kind != WEFT_AV_SUBTITLE) || weft_av_track_is_cover(track))
        return lane;
    lane.cut = weft_av_cut(&output->span, track->time_base);
    lane.origin = weft_av_from_us(output->span.start_us, track->time_base);
    lane.awaits_key = track->kind == WEFT_AV_VIDEO;
    /* Seeking lands on a key frame before the input's span. Copied video needs that lead, and the
     * sound that goes with it; beside video that is cut exactly, it would be sound with no picture.
     */
    if (!copies_video_of(output, track->input))
        lane.cut.start =
            WEFT_MAX(lane.cut.start, weft_av_cut(&track->input->span, track->time_base).start);
    return lane;
}

static WeftStatus add_encoder(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                              WeftError *err)
{
    if (!track->codec)
        return WEFT_OK;
    if (track->kind == WEFT_AV_SUBTITLE)
        return weft_av_subtitles_add(graph, track, stream, err);
    if (!track->encoder)
        return weft_fail(err, WEFT_INVALID, "%s has been given no format", track->label);
    return track->kind == WEFT_AV_VIDEO ? weft_av_encode_video_add(graph, track, stream, err)
                                        : weft_av_encode_audio_add(graph, track, stream, err);
}

WeftStatus weft_av_mux_add(WeftNetwork *graph, WeftAvOutput *output, WeftStream *const *streams,
                           WeftNode **out, WeftError *err)
{
    WeftAv *av = output->scope.av;
    const size_t count = output->track_count;
    if (count == 0)
        return weft_fail(err, WEFT_INVALID, "%s: there is no stream to write", output->info.url);
    Muxer *muxer = weft_av_object(av, sizeof *muxer, destroy_muxer);
    WeftStream **inputs = weft_arena_copy(&av->arena, streams, count * sizeof *streams);
    const char *name = weft_arena_printf(&av->arena, "write %s", output->info.url);
    if (!muxer || !inputs || !name || !(muxer->packet = av_packet_alloc()) ||
        !(muxer->lanes = WEFT_NEW(&av->arena, Lane, count)))
        return weft_fail_memory(err);
    if (weft_av_output_is_set_aside(output))
        return weft_av_set_aside_add(graph, output, inputs, out, err);
    muxer->output = output;
    muxer->limit_us = INT64_MAX;

    WeftStatus status = weft_av_shortest_add(graph, output, inputs, err);
    for (size_t i = 0; i < count; i++) {
        if (status == WEFT_OK)
            status = add_encoder(graph, output->tracks[i], &inputs[i], err);
        if (status != WEFT_OK)
            return status;
        muxer->lanes[i] = lane_for(output->tracks[i]);
        if (weft_av_watch_tags(output->tracks[i]) < 0 ||
            !weft_av_reorderer_create(output->tracks[i], &muxer->lanes[i].reorderer))
            return weft_fail_memory(err);
        if (!muxer->counted && muxer->lanes[i].dense && output->tracks[i]->kind == WEFT_AV_VIDEO)
            muxer->counted = &muxer->lanes[i];
    }
    const WeftStreamDesc pushed = {.time_base = {1, 1000000}};
    const WeftNodeDesc desc = {.kind = &mux_class,
                               .outputs = &pushed,
                               .output_count = output->is_pushed,
                               .self = muxer,
                               .name = name,
                               .line_up = WEFT_LINE_UP_MERGE,
                               .inputs = inputs,
                               .input_count = count,
                               .input_type = &weft_av_coded_packet};
    return weft_network_add(graph, &desc, out, err);
}
