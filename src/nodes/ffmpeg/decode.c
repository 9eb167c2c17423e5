/* The node that decodes video or audio, gives every frame a rising time, and cuts to the span. */
#include "base/thread.h"
#include "nodes/ffmpeg/reading.h"

/* As many as libavcodec would choose by itself. */
enum { MOST_THREADS = 16 };

struct WeftAvDecoder {
    WeftAvScope scope;
    const WeftAvInput *input;
    size_t index;
    const AVStream *stream;
    WeftAvFormat format;
    bool upright;

    AVCodecContext *context;
    AVFrame *frame;
    WeftAvScaler scaler;
    WeftAvCut cut;
    int64_t frame_ticks;
    int64_t last_time, next_time; /* AV_NOPTS_VALUE before the first frame. */
    int64_t sample_clock;         /* av_rescale_delta()'s memory. */
    int64_t packet_time;

    /* A recording may begin anywhere, and what comes before its first whole picture, or leans on
     * something before that, cannot be decoded. That is not damage. */
    bool has_key, has_frame, cut_into;
    int64_t key_time;
    int early_failures;
};

enum { MOST_EARLY_AUDIO_FAILURES = 2 };

static void close_decoder(WeftNode *node, void *self)
{
    (void)node;
    WeftAvDecoder *decoder = self;
    weft_av_enter(&decoder->scope);
    avcodec_free_context(&decoder->context);
    av_frame_free(&decoder->frame);
    weft_av_scaler_release(&decoder->scaler);
}

static void destroy_decoder(void *object)
{
    close_decoder(NULL, object);
}

static WeftStatus open_context(WeftAvDecoder *decoder, const WeftAvDecoderDesc *desc,
                               WeftError *err)
{
    const AVCodec *codec = weft_av_usual_decoder(decoder->stream);
    WeftStatus status = WEFT_OK;
    if (desc->codec)
        status = weft_av_find_codec(desc->codec, decoder->stream->codecpar->codec_type, false,
                                    &codec, err);
    else if (!codec)
        status = weft_fail(err, WEFT_UNSUPPORTED, "this FFmpeg has no decoder for it");
    if (status != WEFT_OK || !codec)
        return status;
    decoder->context = weft_av_decoder_context(&decoder->scope, codec, decoder->stream);
    decoder->frame = av_frame_alloc();
    if (!decoder->context || !decoder->frame)
        return weft_fail_memory(err);

    const bool single = decoder->input->info.streams[decoder->index].is_cover;
    uint32_t threads = decoder->scope.av->desc.threads;
    if (threads == 0 && desc->shares_cores)
        threads = WEFT_MIN(weft_core_count(), MOST_THREADS);
    decoder->context->thread_count = single ? 1 : (int)threads;
    AVDictionary *options = NULL;
    status = weft_av_codec_options(codec, desc->options, &options, err);
    if (status == WEFT_OK)
        status = weft_av_apply_options(&decoder->scope, decoder->context, options, err);
    av_dict_free(&options);
    if (status != WEFT_OK)
        return status;
    weft_av_watch(&decoder->scope, WEFT_AV_WATCH_DECODER);
    const int code = avcodec_open2(decoder->context, codec, NULL);
    if (code < 0)
        return weft_av_fail(&decoder->scope, err, WEFT_FAILED, code, "cannot start %s",
                            codec->name);
    return WEFT_OK;
}

static void settle_format(WeftAvDecoder *decoder, const WeftAvDecoderDesc *desc)
{
    WeftAvFormat *format = &decoder->format;
    const WeftRational forced = decoder->input->forced_rate;
    if (format->kind == WEFT_AV_AUDIO) {
        format->time_base = (WeftRational){1, format->sample_rate};
    } else if (forced.num) {
        format->frame_rate = forced;
        format->time_base = (WeftRational){forced.den, forced.num};
    }
    if (desc->native && format->foreign && format->video.pixels) {
        AVFrame *shape = decoder->frame;
        weft_av_video_write(&format->video, format->foreign, shape);
        weft_av_shape_set_pixels(shape, av_get_pix_fmt(format->video.pixels->name));
        weft_av_video_read(shape, format);
        av_frame_unref(shape);
    }
    const AVRational base = weft_av_q(format->time_base);
    decoder->cut = weft_av_cut(&decoder->input->span, base);
    if (format->frame_rate.num)
        decoder->frame_ticks = av_rescale_q(1, av_inv_q(weft_av_q(format->frame_rate)), base);
}

WeftStatus weft_av_decoder_open(WeftAvInput *input, size_t stream, const WeftAvDecoderDesc *desc,
                                WeftAvDecoder **out, WeftAvFormat *format, WeftError *err)
{
    *out = NULL;
    const WeftAvStreamInfo *info = &input->info.streams[stream];
    WeftAvDecoder *decoder = weft_av_object(input->scope.av, sizeof *decoder, destroy_decoder);
    if (!decoder)
        return weft_fail_memory(err);
    decoder->input = input;
    decoder->index = stream;
    decoder->stream = input->probed->streams[stream];
    decoder->format = info->format;
    decoder->upright = desc->upright;
    decoder->last_time = decoder->next_time = decoder->sample_clock = AV_NOPTS_VALUE;
    decoder->packet_time = decoder->key_time = AV_NOPTS_VALUE;

    WeftStatus status = info->format.kind > WEFT_AV_AUDIO
                            ? weft_fail(err, WEFT_INVALID, "it is neither video nor audio")
                            : open_context(decoder, desc, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s: stream %zu (%s)", input->info.url, stream,
                                info->codec);
    if (!info->format.video.pixels && !info->format.sample_format)
        return weft_av_fail_damaged(input, stream, AV_NOPTS_VALUE,
                                    "no frame could be decoded to learn its format", err);
    settle_format(decoder, desc);
    *format = decoder->format;
    *out = decoder;
    return WEFT_OK;
}

static bool is_excused(WeftAvDecoder *decoder, int64_t time)
{
    if (decoder->format.kind == WEFT_AV_AUDIO)
        return !decoder->has_frame && decoder->early_failures++ < MOST_EARLY_AUDIO_FAILURES;
    if (!decoder->has_key || (decoder->cut_into && !decoder->has_frame))
        return true;
    return time != AV_NOPTS_VALUE && time < decoder->key_time;
}

/* Judges a call's result, and what the decoder logged meanwhile. */
static WeftStatus check_call(WeftAvDecoder *decoder, int code, WeftError *err)
{
    char cause[WEFT_AV_CAUSE_SIZE];
    if (code == AVERROR(ENOMEM))
        return weft_fail_memory(err);
    const bool logged = weft_av_take_damage(&decoder->scope, cause);
    if (!logged && (code >= 0 || code == AVERROR(EAGAIN) || code == AVERROR_EOF))
        return WEFT_OK;
    char detail[WEFT_AV_CAUSE_SIZE];
    if (!weft_av_take_cause(&decoder->scope, detail) && !logged)
        av_strerror(code, detail, sizeof detail);
    if (is_excused(decoder, decoder->packet_time))
        return WEFT_OK;
    return weft_av_fail_damaged(decoder->input, decoder->index, decoder->packet_time,
                                logged ? cause : detail, err);
}

static void time_frame(WeftAvDecoder *decoder, AVFrame *frame)
{
    const AVRational from = decoder->stream->time_base, to = weft_av_q(decoder->format.time_base);
    int64_t time = frame->best_effort_timestamp, duration = weft_av_frame_duration(frame);
    if (decoder->format.kind == WEFT_AV_AUDIO) {
        const AVRational sample = {1, frame->sample_rate};
        /* Containers round times, which would put tiny gaps and overlaps between frames. */
        if (time != AV_NOPTS_VALUE)
            time =
                av_rescale_delta(from, time, sample, frame->nb_samples, &decoder->sample_clock, to);
        duration = av_rescale_q(frame->nb_samples, sample, to);
    } else if (decoder->input->forced_rate.num) {
        const bool first = decoder->next_time == AV_NOPTS_VALUE && time != AV_NOPTS_VALUE;
        time = first ? av_rescale_q(time, from, to) : AV_NOPTS_VALUE;
        duration = 1;
    } else if (duration <= 0) {
        duration = decoder->frame_ticks;
    }

    if (time == AV_NOPTS_VALUE)
        time = decoder->next_time != AV_NOPTS_VALUE
                   ? decoder->next_time
                   : weft_av_from_us(decoder->input->span.start_us, to);
    if (time <= decoder->last_time)
        time = av_sat_add64(decoder->last_time, 1);
    frame->pts = decoder->last_time = time;
    decoder->next_time = av_sat_add64(time, duration);
    weft_av_frame_set_duration(frame, duration);
}

static int dress_video(const WeftAvDecoder *decoder, AVFrame *frame)
{
    const AVStream *stream = decoder->stream;
    const AVCodecParameters *stated = stream->codecpar;
    /* The container's aspect overrides the codec's, and its tags fill in what the codec omits. */
    if (stream->sample_aspect_ratio.num)
        frame->sample_aspect_ratio = stream->sample_aspect_ratio;
    if (weft_av_pixels_are_rgb(frame->format) == weft_av_pixels_are_rgb(stated->format)) {
        if (frame->colorspace == AVCOL_SPC_UNSPECIFIED)
            frame->colorspace = stated->color_space;
        if (frame->color_range == AVCOL_RANGE_UNSPECIFIED)
            frame->color_range = stated->color_range;
    }
    if (frame->color_primaries == AVCOL_PRI_UNSPECIFIED)
        frame->color_primaries = stated->color_primaries;
    if (frame->color_trc == AVCOL_TRC_UNSPECIFIED)
        frame->color_trc = stated->color_trc;

    const int code = weft_av_side_data_to_frame(stream, frame);
    if (decoder->upright)
        av_frame_remove_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    /* The old encoder's signature says nothing about the new stream. */
    av_frame_remove_side_data(frame, AV_FRAME_DATA_SEI_UNREGISTERED);
    return code;
}

static int dress_audio(const WeftAvDecoder *decoder, AVFrame *frame)
{
    if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
    const int64_t duration = weft_av_frame_duration(frame);
    if (frame->pts >= decoder->cut.start && av_sat_add64(frame->pts, duration) <= decoder->cut.end)
        return 0;
    const AVRational base = weft_av_q(decoder->format.time_base), sample = {1, frame->sample_rate};
    frame->pts = av_rescale_q(frame->pts, base, sample);
    const int code = weft_av_audio_trim(frame, weft_av_cut(&decoder->input->span, sample));
    frame->pts = av_rescale_q(frame->pts, sample, base);
    weft_av_frame_set_duration(frame, av_rescale_q(frame->nb_samples, sample, base));
    return code;
}

/* Sets `*more` unless the decoder is empty or the span is over, and `*sent` if a frame went out. */
static WeftStatus take_frame(WeftNode *node, WeftAvDecoder *decoder, bool *more, bool *sent,
                             WeftError *err)
{
    AVFrame *frame = decoder->frame;
    av_frame_unref(frame);
    const int code = avcodec_receive_frame(decoder->context, frame);
    *more = code != AVERROR(EAGAIN) && code != AVERROR_EOF;
    const WeftStatus status = check_call(decoder, code, err);
    if (status != WEFT_OK || code < 0)
        return status;
    if (frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT)) {
        if (is_excused(decoder, frame->best_effort_timestamp))
            return WEFT_OK;
        return weft_av_fail_damaged(decoder->input, decoder->index, frame->best_effort_timestamp,
                                    "a frame is corrupt", err);
    }
    if (!decoder->has_frame)
        weft_av_set_quiet(&decoder->scope, false);
    decoder->has_frame = true;

    time_frame(decoder, frame);
    if (frame->pts >= decoder->cut.end) {
        *more = false;
        weft_node_end_output(node, 0);
        return WEFT_OK;
    }
    const bool is_video = decoder->format.kind == WEFT_AV_VIDEO;
    if (is_video && frame->pts < decoder->cut.start)
        return WEFT_OK;
    if ((is_video ? dress_video(decoder, frame) : dress_audio(decoder, frame)) < 0)
        return weft_fail_memory(err);
    *sent = is_video || frame->nb_samples > 0;
    return *sent ? weft_av_emit_frame(node, 0, frame, &decoder->scaler, err) : WEFT_OK;
}

static void note_packet(WeftAvDecoder *decoder, const AVPacket *packet)
{
    decoder->packet_time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (decoder->has_key)
        return;
    /* Some streams flag no packet at all, but a frame shows that they have begun. */
    decoder->has_key = (packet->flags & AV_PKT_FLAG_KEY) || decoder->has_frame;
    decoder->cut_into |= !decoder->has_key;
    decoder->key_time = packet->pts;
    if (!decoder->has_frame && (decoder->cut_into || decoder->input->span.has_start))
        weft_av_set_quiet(&decoder->scope, true);
}

/* Also the flush, whose step has no packet. */
static WeftStatus decode(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    WeftAvDecoder *decoder = self;
    weft_av_enter(&decoder->scope);
    WeftStatus status = WEFT_OK;
    if (!step->resumed) {
        const AVPacket *packet = step->packet ? weft_av_coded_from(step->packet) : NULL;
        if (packet && packet->size == 0) /* It would be taken for the end. */
            return WEFT_OK;
        if (packet)
            note_packet(decoder, packet);
        status = check_call(decoder, avcodec_send_packet(decoder->context, packet), err);
    }
    bool more = true, sent = false;
    while (status == WEFT_OK && more && !sent)
        status = take_frame(node, decoder, &more, &sent, err);
    if (status != WEFT_OK)
        return status;
    if (more)
        weft_node_again(node);
    else if (!step->packet && !decoder->has_frame && decoder->packet_time != AV_NOPTS_VALUE &&
             !decoder->input->span.has_start)
        return weft_av_fail_damaged(decoder->input, decoder->index, AV_NOPTS_VALUE,
                                    "no frame could be decoded", err);
    return WEFT_OK;
}

static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    (void)err;
    const WeftAvDecoder *decoder = self;
    if (decoder->format.kind == WEFT_AV_AUDIO || !decoder->input->forced_rate.num)
        weft_node_advance(
            node, 0,
            av_rescale_q(bound, decoder->stream->time_base, weft_av_q(decoder->format.time_base)));
    return WEFT_OK;
}

static const WeftNodeClass decode_class = {.name = "decode",
                                           .process = decode,
                                           .advance = advance,
                                           .flush = decode,
                                           .close = close_decoder};

WeftStatus weft_av_decode_add(WeftNetwork *graph, WeftAvDecoder *decoder, WeftStream *packets,
                              WeftNode **out, WeftError *err)
{
    const WeftStreamDesc output = weft_av_stream_desc(&decoder->format);
    const char *name =
        weft_arena_printf(&decoder->scope.av->arena, "decode %s", decoder->context->codec->name);
    if (!name)
        return weft_fail_memory(err);
    const WeftNodeDesc desc = {.kind = &decode_class,
                               .self = decoder,
                               .name = name,
                               .inputs = &packets,
                               .input_count = 1,
                               .input_type = &weft_av_coded_packet,
                               .outputs = &output,
                               .output_count = 1};
    return weft_network_add(graph, &desc, out, err);
}
