/* Asking a muxer what it would do, by having it write a small file to memory. */
#include <libavutil/opt.h>

#include "nodes/ffmpeg/write/writing.h"

static int refuse_file(AVFormatContext *context, AVIOContext **io, const char *url, int flags,
                       AVDictionary **options)
{
    (void)context;
    (void)io;
    (void)url;
    (void)flags;
    (void)options;
    return AVERROR(EPERM);
}

/* Options such as -movflags use_metadata_tags decide which tags have a place. */
static int add_tag(AVFormatContext *context, const WeftAvOutput *output, const WeftAvTrial *trial)
{
    if (context->oformat == output->context->oformat && context->oformat->priv_class) {
        const int code = av_opt_copy(context->priv_data, output->context->priv_data);
        if (code < 0)
            return code;
        av_opt_set(context->priv_data, "movflags", "-faststart", 0); /* It would open the file. */
    }
    return av_dict_set(trial->tags_file ? &context->metadata : &context->streams[0]->metadata,
                       trial->key, trial->value, 0);
}

static int write_as_only_packet(AVFormatContext *context, const AVPacket *given)
{
    AVPacket *packet = av_packet_clone(given);
    if (!packet)
        return AVERROR(ENOMEM);
    packet->pts = packet->dts = packet->stream_index = 0;
    packet->duration = 1;
    packet->flags &= ~AV_PKT_FLAG_DISCARD;
    const int code = av_write_frame(context, packet);
    av_packet_free(&packet);
    return code < 0 ? code : av_write_trailer(context);
}

int weft_av_trial_write(const WeftAvOutput *output, const WeftAvTrial *trial, uint8_t **bytes)
{
    const AVOutputFormat *format = weft_av_container_of(output);
    AVFormatContext *context = NULL;
    int code = format ? avformat_alloc_output_context2(&context, format, NULL, NULL)
                      : AVERROR_MUXER_NOT_FOUND;
    if (code < 0)
        return code;
    context->strict_std_compliance = output->context->strict_std_compliance;
    context->flags |= AVFMT_FLAG_BITEXACT;
    context->io_open = refuse_file;
    AVStream *stream = avformat_new_stream(context, NULL);
    code = stream ? weft_av_copy_stream(output, stream, trial->stream) : AVERROR(ENOMEM);
    if (code >= 0 && trial->key)
        code = add_tag(context, output, trial);
    if (code >= 0)
        code = avio_open_dyn_buf(&context->pb);
    if (code >= 0)
        code = avformat_write_header(context, NULL);
    if (code >= 0 && trial->packet)
        code = write_as_only_packet(context, trial->packet);
    AVIOContext *memory = context->pb;
    avformat_free_context(context);
    const int size = memory ? avio_close_dyn_buf(memory, bytes) : 0;
    return code < 0 ? code : size > 0 && !*bytes ? AVERROR(ENOMEM) : size;
}
