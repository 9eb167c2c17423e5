#include "nodes/ffmpeg/audio.h"

#include <string.h>
#include <weft/media.h>

#include "nodes/ffmpeg/frames.h"

static void free_frame(void *user)
{
    AVFrame *frame = user;
    av_frame_free(&frame);
}

WeftStatus weft_av_audio_export(const WeftPacket *packet, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    AVFrame *frame = av_frame_alloc();
    if (!frame || weft_av_frame_from(packet, frame) < 0) {
        av_frame_free(&frame);
        return weft_fail_memory(err);
    }
    char layout[512] = "";
    av_channel_layout_describe(&frame->ch_layout, layout, sizeof layout);
    const WeftAudio audio = {.struct_size = sizeof audio,
                             .format = av_get_sample_fmt_name(frame->format),
                             .rate = frame->sample_rate,
                             .channels = frame->ch_layout.nb_channels,
                             .samples = frame->nb_samples,
                             .layout = layout,
                             .planes = (void *const *)frame->extended_data};
    return weft_packet_wrap_audio(&audio, free_frame, frame, out, err);
}

static WeftStatus fill_frame(const WeftAudio *audio, AVFrame *frame, WeftError *err)
{
    if (frame->ch_layout.nb_channels != audio->channels)
        return weft_fail(err, WEFT_INVALID, "the audio has %d channels, but its layout is %s",
                         (int)audio->channels, audio->layout);
    frame->nb_samples = audio->samples;
    if (av_frame_get_buffer(frame, 0) < 0)
        return weft_fail_memory(err);
    for (int32_t i = 0; i < audio->plane_count; i++)
        memcpy(frame->extended_data[i], audio->planes[i], audio->plane_bytes);
    return WEFT_OK;
}

WeftStatus weft_av_audio_import(const WeftPacket *packet, WeftRational base, int64_t time,
                                int64_t key, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    WeftAudio audio = {.struct_size = sizeof audio};
    WeftStatus status = weft_packet_get_audio(packet, &audio, err);
    if (status != WEFT_OK)
        return status;
    const WeftAvFormat format = {.kind = WEFT_AV_AUDIO,
                                 .sample_format = audio.format,
                                 .layout = audio.layout,
                                 .sample_rate = audio.rate,
                                 .channels = audio.channels};
    AVFrame *frame = weft_av_shape(&format);
    if (!frame)
        return weft_fail_memory(err);
    status = fill_frame(&audio, frame, err);
    if (status != WEFT_OK) {
        av_frame_free(&frame);
        return status;
    }
    frame->pts = time;
    weft_av_frame_set_duration(
        frame, av_rescale_q(audio.samples, (AVRational){1, audio.rate}, weft_av_q(base)));
    const size_t bytes = weft_av_frame_bytes(frame);
    *out = weft_packet_create(weft_av_stream_desc(&format).type, &frame, key, bytes);
    return *out ? WEFT_OK : weft_fail_memory(err);
}
