/* Cover art, which libavformat reads as a stream of one picture, and which few muxers take back. */
#include <string.h>

#include <libavutil/opt.h>

#include "nodes/ffmpeg/write/writing.h"

static const struct {
    const char *formats, *codecs;
} holders[] = {
    {"mp4,ipod", "mjpeg,png,bmp"},
    {"mp3,flac", "mjpeg,png,bmp,gif,tiff"},
    {"matroska", "mjpeg,png,gif,tiff"},
};

/* The muxer then writes the cover as a broken track, or before it has come. */
static bool is_fragmented(const WeftAvOutput *output)
{
    static const char *const flags[] = {"empty_moov",  "frag_keyframe", "frag_every_frame",
                                        "frag_custom", "delay_moov",    "dash",
                                        "cmaf",        "isml"};
    void *muxer = output->context->priv_data;
    for (size_t i = 0; i < WEFT_COUNT(flags); i++)
        if (av_opt_flag_is_set(muxer, "movflags", flags[i]))
            return true;
    return av_opt_is_set_to_default_by_name(muxer, "frag_duration", 0) == 0 ||
           av_opt_is_set_to_default_by_name(muxer, "frag_size", 0) == 0;
}

bool weft_av_holds_cover(const WeftAvOutput *output, enum AVCodecID codec)
{
    for (size_t i = 0; i < WEFT_COUNT(holders); i++)
        if (weft_av_is_one_of(output->info.format, holders[i].formats))
            return weft_av_is_one_of(avcodec_get_name(codec), holders[i].codecs) &&
                   !is_fragmented(output);
    return false;
}

/* Matroska's muxer would make it a video track, which players then show in place of the film. */
static int attach(AVStream *stream, const AVPacket *picture)
{
    AVCodecParameters *parameters = stream->codecpar;
    const AVCodecDescriptor *about = avcodec_descriptor_get(parameters->codec_id);
    av_freep(&parameters->extradata);
    parameters->extradata_size = 0;
    parameters->extradata = av_mallocz((size_t)picture->size + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!parameters->extradata)
        return AVERROR(ENOMEM);
    memcpy(parameters->extradata, picture->data, (size_t)picture->size);
    parameters->extradata_size = picture->size;
    parameters->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    parameters->codec_tag = 0;

    int code =
        av_dict_set(&stream->metadata, "mimetype", about->mime_types[0], AV_DICT_DONT_OVERWRITE);
    if (code < 0 || av_dict_get(stream->metadata, "filename", NULL, 0))
        return code;
    code = av_dict_set(&stream->metadata, "filename", "cover.", 0);
    const char *extension = parameters->codec_id == AV_CODEC_ID_MJPEG ? "jpg" : about->name;
    return code < 0 ? code : av_dict_set(&stream->metadata, "filename", extension, AV_DICT_APPEND);
}

int weft_av_set_up_cover(WeftAvTrack *track)
{
    const WeftAvOutput *output = track->output;
    /* In a file that has no place for sound, the picture is the whole point. */
    if (!weft_av_track_is_cover(track) || !output->info.encoders[WEFT_AV_AUDIO] ||
        strcmp(output->info.format, "null") == 0)
        return 0;
    const bool attaches = strcmp(output->info.format, "matroska") == 0;
    const AVPacket *picture =
        track->codec ? NULL : &track->input->context->streams[track->source->index]->attached_pic;
    const enum AVCodecID id = track->codec ? track->codec->id : track->stream->codecpar->codec_id;
    if (!weft_av_holds_cover(output, id) || (attaches && (!picture || !picture->size))) {
        weft_av_warn_lost(track, "cover art, so it is lost or becomes a video track");
        return 0;
    }
    return attaches ? attach(track->stream, picture) : 0;
}
