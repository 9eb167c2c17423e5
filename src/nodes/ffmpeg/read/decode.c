/* The node that decodes video or audio, gives every frame a rising time, and cuts to the span. */
#include <string.h>

#include "base/thread.h"
#include "nodes/ffmpeg/damage/damage.h"
#include "nodes/ffmpeg/live/live.h"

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
    WeftAvLateness lateness;
    WeftAvCut cut;
    int64_t frame_ticks;
    int64_t last_time, next_time; /* AV_NOPTS_VALUE before the first frame. */
    int64_t sample_clock;         /* av_rescale_delta()'s memory. */
    int64_t packet_time, first_time;

    WeftAvDamage damage;
    int64_t whole_to; /* The end of the last frame, in the stream's time base. */
    bool holds_frame; /* It waits while damage before it is told. */
    int failures;     /* In a row. */

    /* A recording may begin anywhere, and what comes before its first whole picture, or leans on
     * something before that, cannot be decoded. That is not damage. */
    bool has_key, has_frame, cut_into;
    int64_t key_time;
    int early_failures;
};

enum { MOST_EARLY_AUDIO_FAILURES = 2, MOST_LEADING_FRAMES = 16, MOST_FAILURES_IN_A_ROW = 1000 };

/* Audio that is broadcast, and so may have been cut into. */
#define BROADCAST_AUDIO "mp1,mp2,mp3,aac,aac_latm,ac3,eac3,dts,truehd"
/* Their checksums can be trusted; those of MP3, for one, cannot. */
#define CHECKSUMMED "flac,ac3,eac3,wavpack,tta,tak,ape,png,apng,hevc"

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
    if (weft_av_is_one_of(avcodec_get_name(codec->id), CHECKSUMMED))
        decoder->context->err_recognition |= AV_EF_CRCCHECK;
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

static void forget_packets(WeftAvDecoder *decoder)
{
    decoder->last_time = decoder->next_time = decoder->sample_clock = AV_NOPTS_VALUE;
    decoder->packet_time = decoder->first_time = decoder->key_time = AV_NOPTS_VALUE;
    decoder->whole_to = AV_NOPTS_VALUE;
    decoder->damage = (WeftAvDamage){.input = decoder->input, .stream = decoder->index};
    decoder->holds_frame = decoder->has_key = decoder->has_frame = decoder->cut_into = false;
    decoder->failures = decoder->early_failures = 0;
}

WeftStatus weft_av_decoder_open(WeftAvInput *input, size_t stream, const WeftAvDecoderDesc *desc,
                                WeftAvDecoder **out, WeftAvFormat *format, WeftError *err)
{
    *out = NULL;
    const WeftAvStreamInfo *info = &input->info.streams[stream];
    const AVCodecParameters *stated = input->probed->streams[stream]->codecpar;
    if (WEFT_MAX(stated->width, stated->height) > WEFT_MAX_SIDE)
        return weft_fail(
            err, WEFT_UNSUPPORTED, "%s: stream %zu (%s) is %dx%d; each side may be at most %d",
            input->info.url, stream, info->codec, stated->width, stated->height, WEFT_MAX_SIDE);
    WeftAvDecoder *decoder = weft_av_object(input->scope.av, sizeof *decoder, destroy_decoder);
    if (!decoder)
        return weft_fail_memory(err);
    decoder->input = input;
    decoder->index = stream;
    decoder->stream = input->probed->streams[stream];
    decoder->format = info->format;
    decoder->upright = desc->upright;
    forget_packets(decoder);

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

/* FLAC's last packet also holds any tags that follow it, which FFmpeg 9 takes for a frame. */
static bool is_past_last_sample(const WeftAvDecoder *decoder)
{
    const WeftAvInput *input = decoder->input;
    const double stated_us = input->info.streams[decoder->index].duration_s * 1e6;
    const double done_us = (double)weft_av_to_us(decoder->whole_to, decoder->stream->time_base);
    return strcmp(input->info.format, "flac") == 0 && decoder->has_frame && !input->loops &&
           stated_us > 0 && done_us - (double)input->shift_us > stated_us - 2;
}

static bool is_excused(WeftAvDecoder *decoder, int64_t time)
{
    if (is_past_last_sample(decoder))
        return true;
    if (decoder->format.kind == WEFT_AV_AUDIO)
        return !decoder->has_frame &&
               weft_av_is_one_of(decoder->input->info.streams[decoder->index].codec,
                                 BROADCAST_AUDIO) &&
               decoder->early_failures++ < MOST_EARLY_AUDIO_FAILURES;
    if (!decoder->has_key || (decoder->cut_into && !decoder->has_frame))
        return true;
    return time != AV_NOPTS_VALUE && time < decoder->key_time;
}

/* A bare stream has nothing else to show that whole pictures are gone. Those just after its first
 * key frame may lean on ones from before the recording. */
static bool is_only_a_splice(const WeftAvDecoder *decoder, const WeftAvSign *sign)
{
    if (!strstr(sign->text, WEFT_AV_NO_REFERENCE) && !strstr(sign->text, WEFT_AV_NO_COLOCATED))
        return false;
    return strcmp(decoder->input->info.format, "h264") != 0 ||
           av_sat_sub64(sign->decoded_at, decoder->first_time) / MOST_LEADING_FRAMES <
               decoder->frame_ticks;
}

static void note_damage(WeftAvDecoder *decoder, int64_t time, int64_t spoils_from,
                        const char *cause)
{
    weft_av_damage_open(&decoder->damage, time, WEFT_MIN(time, spoils_from), cause);
    decoder->damage.latest = WEFT_MAX(decoder->damage.latest, av_sat_add64(time, 1));
}

/* Judges a call's result, and what the decoder logged meanwhile. */
static WeftStatus check_call(WeftAvDecoder *decoder, int code, WeftError *err)
{
    if (code == AVERROR(ENOMEM))
        return weft_fail_memory(err);
    const bool failed = code < 0 && code != AVERROR(EAGAIN) && code != AVERROR_EOF;
    decoder->failures = failed ? decoder->failures + 1 : 0;
    char cause[WEFT_AV_CAUSE_SIZE];
    bool logged = false;
    WeftAvSign sign;
    while (weft_av_take_sign(&decoder->scope, WEFT_AV_NO_PID, INT64_MAX, &sign)) {
        if (is_only_a_splice(decoder, &sign))
            continue;
        logged = true;
        if (!is_excused(decoder, sign.at))
            note_damage(decoder, sign.at, sign.decoded_at, sign.text);
    }
    /* What a decoder says of the frames that lean on damage adds nothing. */
    if ((logged || failed || decoder->damage.is_open) &&
        !weft_av_take_cause(&decoder->scope, cause))
        av_strerror(code, cause, sizeof cause);
    if (!failed || (logged && !decoder->damage.is_open) ||
        is_excused(decoder, decoder->packet_time))
        return WEFT_OK;
    /* With threads, an error comes not for the last packet, but in its frame's turn. */
    const bool is_delayed = decoder->format.kind == WEFT_AV_VIDEO;
    const int64_t time = !is_delayed          ? decoder->packet_time
                         : decoder->has_frame ? decoder->whole_to
                                              : decoder->first_time;
    note_damage(decoder, time, time, cause);
    return WEFT_OK;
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

/* Sets `holds_frame` if one came, and clears `*more` if the decoder is empty. */
static WeftStatus receive_frame(WeftAvDecoder *decoder, bool *more, WeftError *err)
{
    AVFrame *frame = decoder->frame;
    av_frame_unref(frame);
    const int code = avcodec_receive_frame(decoder->context, frame);
    const WeftStatus status = check_call(decoder, code, err);
    *more = code != AVERROR(EAGAIN) && code != AVERROR_EOF &&
            decoder->failures < MOST_FAILURES_IN_A_ROW;
    if (status != WEFT_OK || code < 0)
        return status;
    if (frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT)) {
        if (is_excused(decoder, frame->best_effort_timestamp))
            return WEFT_OK;
        const int64_t time = frame->best_effort_timestamp != AV_NOPTS_VALUE
                                 ? frame->best_effort_timestamp
                                 : decoder->whole_to;
        note_damage(decoder, time, time, "a frame is corrupt");
    }
    if (!decoder->has_frame)
        weft_av_set_quiet(&decoder->scope, false);
    decoder->has_frame = decoder->holds_frame = true;
    return WEFT_OK;
}

/* When the frame is shown, in the stream's time base. */
static WeftAvCut extent_of(const WeftAvDecoder *decoder, const AVFrame *frame)
{
    const AVRational base = decoder->stream->time_base;
    const WeftRational rate = decoder->input->info.streams[decoder->index].format.frame_rate;
    int64_t start = frame->best_effort_timestamp, ticks = weft_av_frame_duration(frame);
    if (start == AV_NOPTS_VALUE)
        start = decoder->whole_to != AV_NOPTS_VALUE ? decoder->whole_to : decoder->first_time;
    if (decoder->format.kind == WEFT_AV_AUDIO)
        ticks = av_rescale_q(frame->nb_samples, (AVRational){1, frame->sample_rate}, base);
    else if (ticks <= 0 && rate.num)
        ticks = av_rescale_q(1, av_inv_q(weft_av_q(rate)), base);
    return (WeftAvCut){start, av_sat_add64(start, WEFT_MAX(ticks, 1))};
}

/* Clears `*more` when the decoder is empty or the span is over. Sets `*sent` if the step is done:
 * a frame went out, or damage was told. With no node, the frame stays in the decoder. */
static WeftStatus take_frame(WeftNode *node, WeftAvDecoder *decoder, bool *more, bool *sent,
                             WeftError *err)
{
    AVFrame *frame = decoder->frame;
    WeftStatus status = decoder->holds_frame ? WEFT_OK : receive_frame(decoder, more, err);
    if (status != WEFT_OK || !decoder->holds_frame)
        return status;
    const WeftAvCut shown = extent_of(decoder, frame);
    const bool is_key = decoder->format.kind == WEFT_AV_AUDIO || weft_av_frame_is_key(frame);
    status = weft_av_damage_pass(&decoder->damage, node, shown, is_key, sent, err);
    if (status != WEFT_OK || *sent)
        return status;
    decoder->holds_frame = false;
    decoder->whole_to = shown.end;

    time_frame(decoder, frame);
    if (frame->pts >= decoder->cut.end) {
        *more = false;
        if (node)
            weft_node_end_output(node, 0);
        return WEFT_OK;
    }
    const bool is_video = decoder->format.kind == WEFT_AV_VIDEO;
    if (is_video && frame->pts < decoder->cut.start)
        return WEFT_OK;
    if (is_video && weft_av_lateness_drops(&decoder->lateness, decoder->input))
        return WEFT_OK;
    if ((is_video ? dress_video(decoder, frame) : dress_audio(decoder, frame)) < 0)
        return weft_fail_memory(err);
    *sent = is_video || frame->nb_samples > 0;
    return *sent && node ? weft_av_emit_frame(node, 0, frame, &decoder->scaler, err) : WEFT_OK;
}

static void note_packet(WeftAvDecoder *decoder, const AVPacket *packet)
{
    decoder->packet_time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    weft_av_lateness_note(&decoder->lateness, decoder->input, packet);
    weft_av_stamp(&decoder->scope, decoder->context, packet);
    if (decoder->has_key)
        return;
    decoder->first_time = decoder->packet_time;
    /* Some streams flag no packet at all, but a frame shows that they have begun. */
    decoder->has_key = (packet->flags & AV_PKT_FLAG_KEY) || decoder->has_frame;
    decoder->cut_into |= !decoder->has_key;
    decoder->key_time = packet->pts;
    if (!decoder->has_frame &&
        (decoder->cut_into || decoder->input->span.has_start || decoder->input->is_entered_late))
        weft_av_set_quiet(&decoder->scope, true);
}

/* Damage that no frame has followed. */
static WeftStatus end_stream(WeftNode *node, WeftAvDecoder *decoder, WeftError *err)
{
    WeftAvDamage *damage = &decoder->damage;
    const WeftAvSpan *span = &decoder->input->span;
    if (!decoder->has_frame && decoder->packet_time != AV_NOPTS_VALUE && !span->has_start &&
        !damage->is_open)
        note_damage(decoder, AV_NOPTS_VALUE, AV_NOPTS_VALUE, "no frame could be decoded");
    bool must_yield = false;
    WeftStatus status = WEFT_OK;
    if (damage->spoils_from < weft_av_cut(span, decoder->stream->time_base).end)
        status = weft_av_damage_tell(damage, node, &must_yield, err);
    if (must_yield)
        weft_node_again(node);
    else
        weft_av_damage_close(damage,
                             decoder->whole_to > damage->latest ? decoder->whole_to : INT64_MAX);
    return status;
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
    else if (!step->packet)
        return end_stream(node, decoder, err);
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

WeftStatus weft_av_decoder_send(WeftAvDecoder *decoder, const AVPacket *packet, WeftError *err)
{
    weft_av_enter(&decoder->scope);
    if (packet)
        note_packet(decoder, packet);
    if (!decoder->has_frame) /* It may have begun among pictures that lean on earlier ones. */
        weft_av_set_quiet(&decoder->scope, true);
    return check_call(decoder, avcodec_send_packet(decoder->context, packet), err);
}

WeftStatus weft_av_decoder_receive(WeftAvDecoder *decoder, WeftFrame *out, WeftError *err)
{
    *out = (WeftFrame){0};
    weft_av_enter(&decoder->scope);
    WeftStatus status = WEFT_OK;
    bool more = true, has_come = false;
    while (status == WEFT_OK && more && !has_come)
        status = take_frame(NULL, decoder, &more, &has_come, err);
    if (status != WEFT_OK || !has_come)
        return status;
    return weft_av_frame_take(decoder->frame, &decoder->scaler, decoder->input->info.url, out, err);
}

WeftStatus weft_av_decoder_restart(WeftAvDecoder *decoder, const WeftAvDecoderDesc *desc,
                                   WeftError *err)
{
    weft_av_enter(&decoder->scope);
    forget_packets(decoder);
    if (desc) {
        close_decoder(NULL, decoder);
        return open_context(decoder, desc, err);
    }
    /* FFmpeg 9's HEVC decoder keeps finished frames through a flush. */
    avcodec_send_packet(decoder->context, NULL);
    while (avcodec_receive_frame(decoder->context, decoder->frame) >= 0)
        av_frame_unref(decoder->frame);
    avcodec_flush_buffers(decoder->context);
    weft_av_watch(&decoder->scope, WEFT_AV_WATCH_DECODER);
    return WEFT_OK;
}
