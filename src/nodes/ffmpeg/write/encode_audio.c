/* The node that encodes audio, after resampling it and cutting it into the encoder's frames. */
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>

#include "nodes/ffmpeg/write/writing.h"

/* A frame that is later than this follows a real gap; less is the rounding of its container. */
enum { GAP_US = 20000 };

typedef struct AudioEncoder {
    WeftAvScope scope;
    WeftAvTrack *track;
    AVRational base; /* The input's. */
    AVFrame *frame, *work;
    AVFrame *resampler_shape; /* What `resampler` takes. */
    SwrContext *resampler;
    AVAudioFifo *fifo;
    int64_t head; /* The time of the first sample in `fifo`, or AV_NOPTS_VALUE. */
} AudioEncoder;

static void destroy_audio_encoder(void *object)
{
    AudioEncoder *audio = object;
    av_frame_free(&audio->frame);
    av_frame_free(&audio->work);
    av_frame_free(&audio->resampler_shape);
    swr_free(&audio->resampler);
    av_audio_fifo_free(audio->fifo);
}

static int copy_shape(AVFrame *to, const AVFrame *from)
{
    av_frame_unref(to);
    to->format = from->format;
    to->sample_rate = from->sample_rate;
    return av_channel_layout_copy(&to->ch_layout, &from->ch_layout);
}

static int make_room(AudioEncoder *audio, int samples)
{
    const int code = copy_shape(audio->work, audio->track->shape);
    audio->work->nb_samples = samples;
    return code < 0 ? code : av_frame_get_buffer(audio->work, 0);
}

/* With no frame, it drains the resampler. */
static int resample(AudioEncoder *audio, const AVFrame *frame)
{
    const int given = frame ? frame->nb_samples : 0;
    const int room = swr_get_out_samples(audio->resampler, given);
    int code = room <= 0 ? room : make_room(audio, room);
    if (room <= 0 || code < 0)
        return code;
    code = swr_convert(audio->resampler, audio->work->extended_data, room,
                       frame ? (const uint8_t **)frame->extended_data : NULL, given);
    return code <= 0 ? code
                     : av_audio_fifo_write(audio->fifo, (void **)audio->work->extended_data, code);
}

static int take_samples(AudioEncoder *audio, AVFrame *frame)
{
    AVFrame *shape = audio->track->shape;
    int code = 0;
    if (audio->resampler && !weft_av_same_shape(frame, audio->resampler_shape)) {
        code = resample(audio, NULL);
        swr_free(&audio->resampler);
    }
    if (code < 0)
        return code;
    if (weft_av_same_shape(frame, shape))
        return av_audio_fifo_write(audio->fifo, (void **)frame->extended_data, frame->nb_samples);

    if (!audio->resampler) {
        code = swr_alloc_set_opts2(&audio->resampler, &shape->ch_layout, shape->format,
                                   shape->sample_rate, &frame->ch_layout, frame->format,
                                   frame->sample_rate, 0, NULL);
        if (code >= 0)
            code = swr_init(audio->resampler);
        if (code >= 0)
            code = copy_shape(audio->resampler_shape, frame);
    }
    return code < 0 ? code : resample(audio, frame);
}

static WeftStatus fail_to_convert(AudioEncoder *audio, int code, WeftError *err)
{
    return weft_av_fail(&audio->track->scope, err, WEFT_FAILED, code,
                        "%s: cannot convert the audio", audio->track->label);
}

static WeftStatus encode_waiting(WeftNode *node, AudioEncoder *audio, bool all, WeftError *err)
{
    WeftAvTrack *track = audio->track;
    const bool any_size = track->codec->capabilities & AV_CODEC_CAP_VARIABLE_FRAME_SIZE;
    const int size = any_size ? 0 : track->encoder->frame_size;
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK) {
        const int waiting = av_audio_fifo_size(audio->fifo);
        if (waiting == 0 || (waiting < size && !all))
            break;
        const int count = size ? WEFT_MIN(size, waiting) : waiting;
        const int code = make_room(audio, count);
        if (code < 0)
            return fail_to_convert(audio, code, err);
        av_audio_fifo_read(audio->fifo, (void **)audio->work->extended_data, count);
        audio->work->pts = audio->head;
        audio->head = av_sat_add64(audio->head, count);
        status = weft_av_encoder_send(node, track, audio->work, NULL, NULL, err);
    }
    return status;
}

/* Samples are counted, except across a gap. `time` is in the encoder's samples. */
static void follow_time(AudioEncoder *audio, int64_t time)
{
    const AVRational base = audio->track->time_base;
    const int64_t held = av_audio_fifo_size(audio->fifo) +
                         (audio->resampler ? swr_get_delay(audio->resampler, base.den) : 0);
    const int64_t head = av_sat_sub64(time, held);
    if (audio->head == AV_NOPTS_VALUE ||
        av_sat_sub64(head, audio->head) > weft_av_from_us(GAP_US, base))
        audio->head = head;
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    AudioEncoder *audio = self;
    const WeftAvSpan *span = &audio->track->output->span;
    AVFrame *frame = audio->frame;
    weft_av_enter(&audio->track->scope);
    av_frame_unref(frame);
    int code = weft_av_frame_from(step->packet, frame);
    if (code < 0 || frame->sample_rate <= 0)
        return fail_to_convert(audio, code < 0 ? code : AVERROR(EINVAL), err);

    const AVRational sample = {1, frame->sample_rate};
    const WeftAvCut cut = weft_av_cut(span, sample);
    frame->pts = av_rescale_q(frame->pts != AV_NOPTS_VALUE ? frame->pts : step->packet->key,
                              audio->base, sample);
    if (av_sat_add64(frame->pts, frame->nb_samples) >= cut.end)
        weft_node_finish(node);
    code = weft_av_audio_trim(frame, cut);
    if (code >= 0 && frame->nb_samples > 0) {
        const int64_t time = av_sat_sub64(frame->pts, weft_av_from_us(span->start_us, sample));
        follow_time(audio, av_rescale_q(time, sample, audio->track->time_base));
        code = take_samples(audio, frame);
    }
    return code < 0 ? fail_to_convert(audio, code, err) : encode_waiting(node, audio, false, err);
}

static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    (void)err;
    const AudioEncoder *audio = self;
    const WeftAvSpan *span = &audio->track->output->span;
    const int64_t time = av_sat_sub64(bound, weft_av_from_us(span->start_us, audio->base));
    if (bound >= weft_av_cut(span, audio->base).end)
        weft_node_finish(node);
    else
        weft_node_advance(node, 0, av_rescale_q(time, audio->base, audio->track->time_base));
    return WEFT_OK;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    AudioEncoder *audio = self;
    weft_av_enter(&audio->track->scope);
    if (audio->head == AV_NOPTS_VALUE)
        return WEFT_OK;
    const int code = audio->resampler ? resample(audio, NULL) : 0;
    const WeftStatus status =
        code < 0 ? fail_to_convert(audio, code, err) : encode_waiting(node, audio, true, err);
    return status != WEFT_OK ? status
                             : weft_av_encoder_send(node, audio->track, NULL, NULL, NULL, err);
}

static void close_node(WeftNode *node, void *self)
{
    (void)node;
    weft_av_encoder_close(((AudioEncoder *)self)->track);
}

static const WeftNodeClass encode_class = {
    .name = "encode", .process = process, .advance = advance, .flush = flush, .close = close_node};

WeftStatus weft_av_encode_audio_add(WeftNetwork *graph, WeftAvTrack *track, WeftStream **stream,
                                    WeftError *err)
{
    AudioEncoder *audio = weft_av_object(track->scope.av, sizeof *audio, destroy_audio_encoder);
    if (!audio)
        return weft_fail_memory(err);
    audio->track = track;
    audio->base = weft_av_q(weft_stream_time_base(*stream));
    audio->head = AV_NOPTS_VALUE;
    audio->frame = av_frame_alloc();
    audio->work = av_frame_alloc();
    audio->resampler_shape = av_frame_alloc();
    audio->fifo = av_audio_fifo_alloc(track->shape->format, track->shape->ch_layout.nb_channels, 1);
    if (!audio->frame || !audio->work || !audio->resampler_shape || !audio->fifo)
        return weft_fail_memory(err);
    return weft_av_encoder_node_add(graph, track, &encode_class, audio, stream, err);
}
