/* What a container holds, as far as that is known before anything is written. */
#include <string.h>

#include <libavutil/opt.h>

#include "nodes/ffmpeg/write/writing.h"

/* Containers that count frames where others store times. */
#define COUNTING_FORMATS "avi,yuv4mpegpipe,mxf,mxf_d10,mxf_opatom,dv,gxf,ogg,ogv"
#define CHAPTER_FORMATS WEFT_AV_QUICKTIME ",matroska,webm,nut,mp3,asf,ffmetadata," WEFT_AV_COMMENTED
#define SEGMENTERS "segment,stream_segment,ssegment"
#define PROGRAM_STREAMS "mpeg,vob,dvd,vcd,svcd"

/* Muxers with no list to ask. The first two would write anything, as data that nothing plays. */
static const struct {
    const char *formats, *codecs;
} unlisted[] = {
    {"mpegts,hls,rtp_mpegts", "h264,hevc,vvc,mpeg1video,mpeg2video,mpeg4,vc1,aac,aac_latm,mp2,mp3,"
                              "ac3,eac3,dts,truehd,opus,s302m,dvb_subtitle,dvb_teletext"},
    {PROGRAM_STREAMS, "mpeg1video,mpeg2video,h264,mp2,mp3,ac3,dts,pcm_dvd,dvd_subtitle"},
    {"ogg,oga,ogv", "vorbis,opus,flac,speex,theora,vp8"},
    {"dash", "h264,hevc,vp9,av1,aac,ac3,eac3,opus"},
};

/* Bitstream filters without which the muxer refuses a stream, or writes one that nothing plays:
 * these containers want start codes, or have no place for headers but in the stream itself. */
static const struct {
    const char *formats, *codecs, *filter;
} repackers[] = {
    {PROGRAM_STREAMS ",avi", "h264", "h264_mp4toannexb"},
    {PROGRAM_STREAMS ",avi", "hevc", "hevc_mp4toannexb"},
    {PROGRAM_STREAMS ",mpegts,rtp_mpegts,m4v", "mpeg4", "dump_extra"},
};

static const AVCodec *usual_encoder(const WeftAvOutput *output, enum AVMediaType type)
{
    const AVOutputFormat *format = output->context->oformat;
    const AVCodec *codec =
        avcodec_find_encoder(av_guess_codec(format, NULL, output->info.url, NULL, type));
    if (!weft_av_is_one_of(format->name, WEFT_AV_QUICKTIME))
        return codec;
    if (type == AVMEDIA_TYPE_SUBTITLE)
        return avcodec_find_encoder(AV_CODEC_ID_MOV_TEXT);
    /* 3GP's own choice is AMR, which few builds can encode. */
    return !codec && type == AVMEDIA_TYPE_AUDIO ? avcodec_find_encoder(AV_CODEC_ID_AAC) : codec;
}

void weft_av_describe_container(WeftAvOutput *output)
{
    static const enum AVMediaType types[] = {AVMEDIA_TYPE_VIDEO, AVMEDIA_TYPE_AUDIO,
                                             AVMEDIA_TYPE_SUBTITLE};
    for (size_t kind = 0; kind < WEFT_COUNT(types); kind++) {
        const AVCodec *codec = usual_encoder(output, types[kind]);
        output->info.encoders[kind] = codec ? codec->name : NULL;
    }
    output->info.constant_rate = weft_av_is_one_of(output->info.format, COUNTING_FORMATS);
    output->info.holds_chapters = weft_av_is_one_of(output->info.format, CHAPTER_FORMATS);
}

static const AVOutputFormat *format_of_segments(const WeftAvOutput *output)
{
    uint8_t *name = NULL;
    if (av_opt_get(output->context->priv_data, "segment_format", 0, &name) < 0)
        return NULL;
    const AVOutputFormat *format = name[0] ? av_guess_format((const char *)name, NULL, NULL)
                                           : av_guess_format(NULL, output->info.url, NULL);
    av_free(name);
    return format && !(format->flags & AVFMT_NOFILE) ? format : NULL;
}

const AVOutputFormat *weft_av_container_of(const WeftAvOutput *output)
{
    const AVOutputFormat *format = output->context->oformat;
    if (!(format->flags & AVFMT_NOFILE))
        return format;
    if (weft_av_is_one_of(format->name, SEGMENTERS))
        return format_of_segments(output);
    int64_t fragments = strcmp(format->name, "dash") == 0;
    if (strcmp(format->name, "hls") == 0)
        av_opt_get_int(output->context->priv_data, "hls_segment_type", 0, &fragments);
    else if (!fragments)
        return NULL;
    return av_guess_format(fragments ? "mp4" : "mpegts", NULL, NULL);
}

const char *weft_av_container_repacker(const WeftAvOutput *output, enum AVCodecID codec)
{
    const AVOutputFormat *format = weft_av_container_of(output);
    for (size_t i = 0; format && i < WEFT_COUNT(repackers); i++)
        if (weft_av_is_one_of(format->name, repackers[i].formats) &&
            weft_av_is_one_of(avcodec_get_name(codec), repackers[i].codecs))
            return repackers[i].filter;
    return NULL;
}

AVRational weft_av_stream_rate(const AVStream *stream)
{
    return stream->r_frame_rate.num ? stream->r_frame_rate : stream->avg_frame_rate;
}

int weft_av_copy_stream(const WeftAvOutput *output, AVStream *to, const AVStream *from)
{
    const AVOutputFormat *inner = weft_av_container_of(output);
    const AVOutputFormat *format = inner ? inner : output->context->oformat;
    const int code = weft_av_stream_copy_parameters(to, from);
    if (code < 0)
        return code;
    AVCodecParameters *parameters = to->codecpar;
    /* A tag that means something else here gives way to the muxer's own. */
    unsigned own_tag;
    if (format->codec_tag &&
        av_codec_get_id(format->codec_tag, parameters->codec_tag) != parameters->codec_id &&
        av_codec_get_tag2(format->codec_tag, parameters->codec_id, &own_tag))
        parameters->codec_tag = 0;
    /* For these the block size was the old container's, not the codec's. */
    if (parameters->codec_id == AV_CODEC_ID_AC3 || parameters->codec_id == AV_CODEC_ID_MP3)
        parameters->block_align = 0;

    if (from->sample_aspect_ratio.num)
        parameters->sample_aspect_ratio = from->sample_aspect_ratio;
    to->sample_aspect_ratio = parameters->sample_aspect_ratio;
    to->avg_frame_rate = from->avg_frame_rate;
    to->r_frame_rate = from->r_frame_rate;
    to->time_base = from->time_base;
    const AVRational rate = weft_av_stream_rate(from);
    if (parameters->codec_type == AVMEDIA_TYPE_VIDEO && rate.num &&
        weft_av_is_one_of(format->name, COUNTING_FORMATS))
        to->time_base = av_inv_q(rate);
    return 0;
}

bool weft_av_container_takes(const AVOutputFormat *format, enum AVCodecID codec)
{
    /* The answer is "no" also from muxers that go on to write the codec under a generic tag, or
     * that list only one of the tags they know; those are left to refuse for themselves. */
    return avformat_query_codec(format, codec, FF_COMPLIANCE_EXPERIMENTAL) != 0 ||
           !weft_av_is_one_of(format->name, "mp4,ipod,3gp,3g2,psp,webm,flv");
}

/* A muxer's list is not its last word: it may refuse a sample rate, or call a codec experimental.
 */
static bool header_succeeds(const WeftAvOutput *output, const AVStream *source)
{
    uint8_t *bytes = NULL;
    const int code = weft_av_trial_write(output, &(WeftAvTrial){.stream = source}, &bytes);
    av_free(bytes);
    return code >= 0;
}

static bool can_copy(const WeftAvOutput *output, const AVStream *source)
{
    const AVOutputFormat *format = output->context->oformat;
    if (weft_av_is_one_of(format->name, SEGMENTERS) && !(format = format_of_segments(output)))
        return false;
    const enum AVCodecID id = source->codecpar->codec_id;
    if (source->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT)
        return strcmp(format->name, "matroska") == 0;
    if (source->codecpar->codec_type == AVMEDIA_TYPE_DATA ||
        (source->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && source->codecpar->width <= 0) ||
        (source->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && source->codecpar->sample_rate <= 0))
        return false;
    if ((source->disposition & AV_DISPOSITION_ATTACHED_PIC) && output->info.encoders[WEFT_AV_AUDIO])
        return weft_av_holds_cover(output, id);
    for (size_t i = 0; i < WEFT_COUNT(unlisted); i++)
        if (weft_av_is_one_of(format->name, unlisted[i].formats))
            return weft_av_is_one_of(avcodec_get_name(id), unlisted[i].codecs);
    /* These take any picture, but it is the file's name that says which kind is wanted. */
    if (weft_av_is_one_of(format->name, "image2,image2pipe"))
        return id == av_guess_codec(format, NULL, output->info.url, NULL, AVMEDIA_TYPE_VIDEO);
    /* Players expect plain samples in these, whatever the muxer would allow. */
    if (weft_av_is_one_of(format->name, "wav,w64,aiff,au"))
        return strncmp(avcodec_get_name(id), "pcm_", 4) == 0 && header_succeeds(output, source);
    /* NUT has no place for the block size, without which these cannot be decoded. */
    if (strcmp(format->name, "nut") == 0 &&
        weft_av_is_one_of(avcodec_get_name(id), "wmav1,wmav2,wmapro,wmalossless,wmavoice"))
        return false;
    if (avformat_query_codec(format, id, output->context->strict_std_compliance) != 1)
        return false;
    return (format->flags & AVFMT_NOFILE) || header_succeeds(output, source);
}

/* Whether a copy would show frames that the source's edit list hides. QuickTime's muxer can hide
 * those at the start again. */
static bool reveals_frames(const WeftAvOutput *output, AVStream *source)
{
    const int count = avformat_index_get_entries_count(source);
    const bool is_quicktime = weft_av_is_one_of(output->info.format, WEFT_AV_QUICKTIME);
    bool has_begun = false;
    for (int i = 0; i < count; i++) {
        const AVIndexEntry *entry = avformat_index_get_entry(source, i);
        if (!(entry->flags & AVINDEX_DISCARD_FRAME))
            has_begun = true;
        else if (!is_quicktime || (has_begun && entry->timestamp >= 0))
            return true;
    }
    return false;
}

static WeftAvFit fit_of_copied_video(const WeftAvOutput *output, const WeftAvInput *input,
                                     size_t stream)
{
    const char *format = output->info.format;
    if (!output->info.encoders[WEFT_AV_VIDEO])
        return WEFT_AV_FIT_COPY;
    if (reveals_frames(output, input->context->streams[stream]))
        return WEFT_AV_FIT_CONVERT;
    const bool holds_rotation =
        weft_av_is_one_of(format, WEFT_AV_QUICKTIME ",dash") ||
        (weft_av_is_one_of(format, "matroska,webm") && weft_av_matroska_holds_rotation());
    return holds_rotation || !weft_av_stream_is_turned(input->probed->streams[stream])
               ? WEFT_AV_FIT_COPY
               : WEFT_AV_FIT_UPRIGHT;
}

WeftAvFit weft_av_output_fit(const WeftAvOutput *output, const WeftAvInput *input, size_t stream)
{
    WeftAvScope *general = &output->scope.av->general;
    weft_av_enter(general);
    weft_av_set_quiet(general, true);
    const bool copies = can_copy(output, input->probed->streams[stream]);
    weft_av_set_quiet(general, false);
    const WeftAvStreamInfo *info = &input->info.streams[stream];
    const WeftAvKind kind = info->format.kind;
    if (copies)
        return kind == WEFT_AV_VIDEO && !info->is_cover ? fit_of_copied_video(output, input, stream)
                                                        : WEFT_AV_FIT_COPY;

    if (kind > WEFT_AV_SUBTITLE || !output->info.encoders[kind])
        return WEFT_AV_FIT_NONE;
    /* Broadcasts announce sound tracks that never come. */
    if (kind == WEFT_AV_AUDIO && !info->format.sample_format)
        return WEFT_AV_FIT_NONE;
    if (kind == WEFT_AV_SUBTITLE &&
        (info->is_bitmap || !weft_av_usual_decoder(input->probed->streams[stream])))
        return WEFT_AV_FIT_NONE;
    return WEFT_AV_FIT_CONVERT;
}
