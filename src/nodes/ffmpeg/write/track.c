/* Adding a track to an output: its codec, its options, and what it inherits from its source. */
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "nodes/ffmpeg/write/writing.h"

static const enum AVMediaType media_types[] = {
    [WEFT_AV_VIDEO] = AVMEDIA_TYPE_VIDEO,           [WEFT_AV_AUDIO] = AVMEDIA_TYPE_AUDIO,
    [WEFT_AV_SUBTITLE] = AVMEDIA_TYPE_SUBTITLE,     [WEFT_AV_DATA] = AVMEDIA_TYPE_DATA,
    [WEFT_AV_ATTACHMENT] = AVMEDIA_TYPE_ATTACHMENT,
};

static void destroy_track(void *object)
{
    WeftAvTrack *track = object;
    weft_av_encoder_close(track);
    av_frame_free(&track->shape);
    av_bsf_free(&track->bitstream_filters);
    av_dict_free(&track->options);
    av_dict_free(&track->decoder_options);
    av_dict_free(&track->watched_tags);
    av_channel_layout_uninit(&track->layout);
}

/* A number, or four characters. */
static uint32_t parse_tag(const char *text)
{
    char *end;
    const unsigned long number = strtoul(text, &end, 0);
    if (!*end)
        return (uint32_t)number;
    uint32_t tag = 0;
    for (size_t i = 0; i < 4 && text[i]; i++)
        tag |= (uint32_t)(uint8_t)text[i] << (8 * i);
    return tag;
}

/* FLAC's header has the count and checksum of all its samples, so a part would look truncated. */
static void forget_flac_length(const WeftAvTrack *track)
{
    enum { COUNT_AT = 13, HEADER_BYTES = 34 };
    const AVCodecParameters *parameters = track->stream->codecpar;
    const WeftAvSpan *in = &track->input->span, *out = &track->output->span;
    const bool is_whole = !in->has_start && !in->has_duration && !out->has_start &&
                          !out->has_duration && !track->input->loops && !track->output->shortest &&
                          track->frame_limit == INT64_MAX &&
                          track->scope.av->desc.on_damage == WEFT_DAMAGE_FAIL;
    if (is_whole || parameters->codec_id != AV_CODEC_ID_FLAC ||
        parameters->extradata_size != HEADER_BYTES)
        return;
    parameters->extradata[COUNT_AT] &= 0xF0;
    memset(parameters->extradata + COUNT_AT + 1, 0, HEADER_BYTES - COUNT_AT - 1);
}

static WeftStatus set_up_copy(WeftAvTrack *track, const WeftAvTrackDesc *desc, WeftError *err)
{
    const struct {
        const char *flag;
        bool given;
    } needs_encoder[] = {
        {"-q", desc->quality},
        {"-pix_fmt", desc->pixels},
        {"-force_key_frames", desc->key_frames},
        {"-r", desc->kind == WEFT_AV_VIDEO &&
                   (desc->frame_rate.num || (desc->input && desc->input->forced_rate.num))},
        {"-enc_time_base", desc->time_base.num},
        {"-sample_fmt", desc->sample_format},
        {"-channel_layout", desc->layout},
        {"-ar", desc->sample_rate},
        {"-ac", desc->channels},
    };
    if (!track->source)
        return weft_fail(err, WEFT_INVALID,
                         "what a filter makes cannot be copied; name an encoder");
    for (size_t i = 0; i < WEFT_COUNT(needs_encoder); i++)
        if (needs_encoder[i].given)
            return weft_fail(err, WEFT_INVALID, "%s needs an encoder, but the stream is copied",
                             needs_encoder[i].flag);

    AVStream *stream = track->stream;
    if (weft_av_copy_stream(track->output, stream, track->source) < 0)
        return weft_fail_memory(err);
    forget_flac_length(track);
    track->time_base = track->source->time_base;
    if (desc->tag)
        stream->codecpar->codec_tag = track->tag;
    if (desc->aspect.num && stream->codecpar->width > 0)
        stream->codecpar->sample_aspect_ratio = stream->sample_aspect_ratio =
            av_mul_q(weft_av_q(desc->aspect),
                     (AVRational){stream->codecpar->height, stream->codecpar->width});
    return WEFT_OK;
}

static WeftStatus read_video_wishes(WeftAvTrack *track, const WeftAvTrackDesc *desc, WeftError *err)
{
    track->frame_rate = desc->frame_rate;
    track->asked_time_base = desc->time_base;
    track->aspect = desc->aspect;
    if (desc->pixels) {
        WeftAvFormat checked = {0};
        const WeftStatus status = weft_av_format_set_pixels(&checked, desc->pixels, err);
        if (status != WEFT_OK)
            return status;
        const enum AVPixelFormat *list = weft_av_encoder_limits(track->codec).pixels;
        const enum AVPixelFormat asked = av_get_pix_fmt(desc->pixels);
        track->pixels = asked;
        if (list && !weft_av_pixels_listed(list, weft_av_pixels_plain(asked)) &&
            !weft_av_pixels_listed(list, weft_av_pixels_jpeg(asked))) {
            track->pixels = weft_av_pixels_best(list, asked);
            weft_log(&track->scope.av->desc.log, WEFT_LOG_WARNING,
                     "%s: %s cannot encode %s; using %s", track->label, track->codec->name,
                     desc->pixels, av_get_pix_fmt_name(track->pixels));
        }
    }
    return desc->key_frames ? weft_av_key_frames_parse(track->scope.av, desc->key_frames,
                                                       &track->key_frames, err)
                            : WEFT_OK;
}

static WeftStatus read_audio_wishes(WeftAvTrack *track, const WeftAvTrackDesc *desc, WeftError *err)
{
    track->sample_rate = desc->sample_rate;
    track->channels = desc->channels;
    if (desc->layout && av_channel_layout_from_string(&track->layout, desc->layout) < 0)
        return weft_fail(err, WEFT_INVALID, "unknown channel layout '%s'", desc->layout);
    if (desc->layout && desc->channels && desc->channels != track->layout.nb_channels)
        return weft_fail(err, WEFT_INVALID, "the layout '%s' does not have %d channels",
                         desc->layout, (int)desc->channels);
    if (!desc->sample_format)
        return WEFT_OK;
    track->sample_format = av_get_sample_fmt(desc->sample_format);
    if (track->sample_format != AV_SAMPLE_FMT_NONE)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = desc->sample_format};
    for (int i = 0; i < AV_SAMPLE_FMT_NB; i++)
        weft_suggestion_offer(&suggestion, av_get_sample_fmt_name(i));
    return weft_fail_unknown(err, &suggestion, "unknown sample format '%s'", desc->sample_format);
}

static WeftStatus set_up_subtitles(WeftAvTrack *track, const WeftAvTrackDesc *desc, WeftError *err)
{
    if (!track->source || !weft_av_usual_decoder(track->source))
        return weft_fail(err, WEFT_UNSUPPORTED, "these subtitles cannot be decoded, only copied");
    const int kinds = AV_CODEC_PROP_BITMAP_SUB | AV_CODEC_PROP_TEXT_SUB;
    const AVCodecDescriptor *from = avcodec_descriptor_get(track->source->codecpar->codec_id);
    const AVCodecDescriptor *to = avcodec_descriptor_get(track->codec->id);
    if (from && to && (from->props & kinds) && (from->props & kinds) != (to->props & kinds))
        return weft_fail(err, WEFT_INVALID,
                         "%s subtitles cannot become %s: one is text and the other pictures",
                         from->name, to->name);
    if (track->codec->id == AV_CODEC_ID_DVB_SUBTITLE)
        return weft_fail(err, WEFT_UNSUPPORTED, "DVB subtitles can be copied, but not encoded");
    if (from && from->id == AV_CODEC_ID_ASS && track->codec->id != AV_CODEC_ID_ASS)
        weft_av_warn_lost(track, "all of the styles and positions of ASS subtitles");
    return weft_av_codec_options(weft_av_usual_decoder(track->source), desc->decoder_options,
                                 &track->decoder_options, err);
}

static WeftStatus set_up_encoder(WeftAvTrack *track, const WeftAvTrackDesc *desc, WeftError *err)
{
    const WeftAvOutputInfo *info = &track->output->info;
    const char *medium = av_get_media_type_string(media_types[desc->kind]);
    if (desc->kind > WEFT_AV_SUBTITLE)
        return weft_fail(err, WEFT_INVALID, "a stream of the kind '%s' can only be copied", medium);
    const char *name = desc->codec ? desc->codec : info->encoders[desc->kind];
    if (!desc->codec && track->source &&
        (track->source->disposition & AV_DISPOSITION_ATTACHED_PIC) &&
        weft_av_holds_cover(track->output, AV_CODEC_ID_PNG))
        name = "png";
    if (!name)
        return weft_fail(err, WEFT_INVALID, "%s has no usual encoder for %s; name one with -c:%c",
                         info->format, medium, medium[0]);
    WeftStatus status = weft_av_find_codec(name, media_types[desc->kind], true, &track->codec, err);
    if (status == WEFT_OK)
        status = weft_av_codec_options(track->codec, desc->options, &track->options, err);
    if (status != WEFT_OK)
        return status;

    track->names_codec = desc->codec != NULL;
    if (desc->quality) {
        const char *end;
        const double quality = weft_parse_double(desc->quality, &end);
        if (end == desc->quality || *end || !(quality >= 0 && quality <= 1e6))
            return weft_fail(err, WEFT_INVALID, "-q takes a number from 0 up, not '%s'",
                             desc->quality);
        track->quality = (int)(quality * FF_QP2LAMBDA);
    }
    if (desc->kind == WEFT_AV_VIDEO)
        return read_video_wishes(track, desc, err);
    return desc->kind == WEFT_AV_AUDIO ? read_audio_wishes(track, desc, err)
                                       : set_up_subtitles(track, desc, err);
}

/* "0", or names joined by + and -. A leading sign changes the inherited flags. */
static WeftStatus set_disposition(AVStream *stream, const char *text, WeftError *err)
{
    if (*text != '+' && *text != '-')
        stream->disposition = 0;
    while (*text && strcmp(text, "0") != 0) {
        const bool clears = *text == '-';
        text += clears || *text == '+';
        char name[64];
        const size_t length = strcspn(text, "+-");
        av_strlcpy(name, text, WEFT_MIN(length + 1, sizeof name));
        text += length;
        const int flag = av_disposition_from_string(name);
        if (flag < 0) {
            WeftSuggestion suggestion = {.word = name};
            for (int bit = 0; bit < 31; bit++)
                if (av_disposition_to_string(1 << bit))
                    weft_suggestion_offer(&suggestion, av_disposition_to_string(1 << bit));
            return weft_fail_unknown(err, &suggestion, "unknown disposition '%s'", name);
        }
        stream->disposition = clears ? stream->disposition & ~flag : stream->disposition | flag;
    }
    return WEFT_OK;
}

static WeftStatus describe_track(WeftAvTrack *track, const WeftAvTrackDesc *desc, WeftError *err)
{
    AVStream *stream = track->stream;
    if (track->source)
        stream->disposition = track->source->disposition;
    if (weft_av_tag_track(track, desc) < 0)
        return weft_fail_memory(err);
    if (desc->disposition && set_disposition(stream, desc->disposition, err) != WEFT_OK)
        return WEFT_INVALID;
    const enum AVCodecID id = track->codec ? track->codec->id : stream->codecpar->codec_id;
    const char *filters = desc->bitstream_filters;
    if (!filters && (filters = weft_av_container_repacker(track->output, id)) && !desc->tag)
        stream->codecpar->codec_tag = 0; /* It told of the old packing. */
    const int code = filters ? av_bsf_list_parse_str(filters, &track->bitstream_filters) : 0;
    if (code < 0)
        return weft_av_fail(&track->scope, err, WEFT_INVALID, code, "-bsf %s", filters);

    const bool is_held_cover =
        weft_av_track_is_cover(track) && weft_av_holds_cover(track->output, id);
    if (!desc->tag && !desc->bitstream_filters && !is_held_cover &&
        !weft_av_container_takes(track->output->context->oformat, id))
        return weft_fail(err, WEFT_INVALID, "%s cannot hold %s; choose another codec or container",
                         track->output->info.format,
                         desc->kind == WEFT_AV_ATTACHMENT ? "an attachment" : avcodec_get_name(id));
    return weft_av_set_up_cover(track) < 0 ? weft_fail_memory(err) : WEFT_OK;
}

WeftStatus weft_av_track_add(WeftAvOutput *output, const WeftAvTrackDesc *desc, WeftAvTrack **out,
                             WeftError *err)
{
    *out = NULL;
    WeftAv *av = output->scope.av;
    if (output->track_count >= (size_t)output->context->max_streams)
        return weft_fail(err, WEFT_INVALID, "%s: an output may have at most %d streams",
                         output->info.url, output->context->max_streams);
    WeftAvFidelity *fidelity = weft_av_fidelity_create(av);
    WeftAvTrack *track = weft_av_object(av, sizeof *track, destroy_track);
    if (!fidelity || !track ||
        !WEFT_GROW(output->tracks, output->track_capacity, output->track_count + 1))
        return weft_fail_memory(err);
    track->label =
        weft_arena_printf(&av->arena, "%s: stream %zu", output->info.url, output->track_count);
    track->stream = avformat_new_stream(output->context, NULL);
    if (!track->label || !track->stream)
        return weft_fail_memory(err);
    output->tracks[output->track_count++] = track;
    track->output = output;
    track->fidelity = fidelity;
    track->kind = desc->kind;
    track->input = desc->input;
    track->source = desc->input ? desc->input->probed->streams[desc->stream] : NULL;
    track->frame_limit = desc->has_frame_limit ? desc->frame_limit : INT64_MAX;
    track->tag = desc->tag ? parse_tag(desc->tag) : 0;
    track->quality = -1;
    track->pixels = AV_PIX_FMT_NONE;
    track->sample_format = AV_SAMPLE_FMT_NONE;

    const bool copied =
        desc->codec ? strcmp(desc->codec, "copy") == 0 : desc->kind > WEFT_AV_SUBTITLE;
    WeftStatus status = copied ? set_up_copy(track, desc, err) : set_up_encoder(track, desc, err);
    if (status == WEFT_OK)
        status = describe_track(track, desc, err);
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "%s", track->label);
    *out = track;
    return WEFT_OK;
}

const char *weft_av_track_codec(const WeftAvTrack *track)
{
    return track->codec ? track->codec->name : "copy";
}
