/* Watching what goes into a track, and naming whatever its codec or container will lose. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/opt.h>

#include "base/characters.h"
#include "nodes/ffmpeg/write/writing.h"

/* These hold sound as one run of samples. */
#define GAPLESS_FORMATS "avi,wav,w64,aiff,au,caf,flac,mp3,mp2,adts,ac3,eac3,wv,tta"
/* These hold nothing but the data, as whoever asks for them knows. */
#define BARE_FORMATS "null,rawvideo,data,md5,crc,hash,streamhash"

static const double AUDIBLE_GAP_S = 0.06; /* Longer than any codec's priming. */
static const double TIME_ROUNDING_S = 0.002;

WeftAvFidelity *weft_av_fidelity_create(WeftAv *av)
{
    WeftAvFidelity *fidelity = weft_av_object(av, sizeof *fidelity, NULL);
    if (fidelity)
        weft_av_set_quiet(&fidelity->scope, true);
    return fidelity;
}

static const char *codec_of(const WeftAvTrack *track)
{
    return track->codec ? track->codec->name : avcodec_get_name(track->source->codecpar->codec_id);
}

void weft_av_warn_lost(const WeftAvTrack *track, const char *format, ...)
{
    char what[256];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    weft_log(&track->scope.av->desc.log, WEFT_LOG_WARNING, "%s: %s in %s cannot hold %s",
             track->label, codec_of(track), track->output->info.format, what);
}

/* Of a lossless codec; otherwise 0. */
static int sample_bits(const AVCodecParameters *parameters)
{
    const AVCodecDescriptor *about = avcodec_descriptor_get(parameters->codec_id);
    if (!about || (about->props & AV_CODEC_PROP_LOSSY) || !(about->props & AV_CODEC_PROP_LOSSLESS))
        return 0;
    const int exact = av_get_exact_bits_per_sample(parameters->codec_id);
    return exact                             ? exact
           : parameters->bits_per_raw_sample ? parameters->bits_per_raw_sample
                                             : 8 * av_get_bytes_per_sample(parameters->format);
}

WeftStatus weft_av_watch_sound(const WeftAvTrack *track, WeftError *err)
{
    const WeftAvFormat *source =
        track->source ? &track->input->info.streams[track->source->index].format : NULL;
    if (!source || !source->sample_format ||
        weft_av_is_one_of(track->output->info.format, BARE_FORMATS))
        return WEFT_OK;
    /* Filters may have changed it too, so only what the encoder would force anyway counts. */
    AVFrame *forced = weft_av_shape(source);
    if (!forced || weft_av_track_adapt(track, forced) < 0) {
        av_frame_free(&forced);
        return weft_fail_memory(err);
    }
    const int channels = forced->ch_layout.nb_channels, rate = forced->sample_rate;
    av_frame_free(&forced);
    if (!track->channels && !track->layout.nb_channels && channels < source->channels &&
        channels == track->shape->ch_layout.nb_channels)
        weft_av_warn_lost(track, "%d channels, so they are mixed down to %d", (int)source->channels,
                          channels);
    if (!track->sample_rate && rate < source->sample_rate && rate == track->shape->sample_rate)
        weft_av_warn_lost(track, "the sample rate of %d Hz, so it becomes %d Hz",
                          (int)source->sample_rate, rate);

    const int had = sample_bits(track->source->codecpar),
              has = sample_bits(track->stream->codecpar);
    if (has && has < had && !track->names_codec && track->sample_format == AV_SAMPLE_FMT_NONE)
        weft_av_warn_lost(track, "the depth of %d bits, so it becomes %d; -c:a names another codec",
                          had, has);
    return WEFT_OK;
}

/* `frame` is how long one lasts at the track's rate. */
static void watch_time(WeftAvTrack *track, AVRational frame, double time_s)
{
    const WeftAvOutput *output = track->output;
    const char *format = output->info.format;
    WeftAvFidelity *fidelity = track->fidelity;
    const bool is_gif = strcmp(format, "gif") == 0;
    /* Only decode times are stored, so reordering would move a gap to another frame. */
    const bool reorders =
        track->codec ? track->encoder->has_b_frames : track->source->codecpar->video_delay;
    const bool may_skip = is_gif || (!reorders && weft_av_is_one_of(format, "avi,ogg,ogv"));
    const bool has_no_times =
        output->info.constant_rate || (output->context->oformat->flags & AVFMT_NOTIMESTAMPS);
    if (fidelity->has_moved || (!may_skip && !has_no_times) || frame.num <= 0 || frame.den <= 0 ||
        weft_av_is_one_of(format, BARE_FORMATS))
        return;
    if (fidelity->next_slot == 0)
        fidelity->first_s = time_s;
    const double unit_s = is_gif ? 0.01 : av_q2d(frame), since_s = time_s - fidelity->first_s;
    const double slot = fmax(fidelity->next_slot, may_skip ? round(since_s / unit_s) : 0);
    fidelity->next_slot = slot + 1;
    fidelity->has_moved =
        fabs(slot * unit_s - since_s) > (is_gif ? unit_s : fmax(unit_s / 4, TIME_ROUNDING_S));
    if (fidelity->has_moved)
        weft_av_warn_lost(track, "%s, so the frame at %.3f s moves; -r makes a constant rate",
                          is_gif ? "a frame rate above 100" : "a variable frame rate", time_s);
}

static bool is_full_range(const AVFrame *frame)
{
    return frame->color_range == AVCOL_RANGE_JPEG;
}

static const char *change_in(const AVFrame *first, const AVFrame *frame)
{
    const AVRational was = first->sample_aspect_ratio, is = frame->sample_aspect_ratio;
    if (first->width != frame->width || first->height != frame->height)
        return "size";
    if (first->format != frame->format || is_full_range(first) != is_full_range(frame))
        return "pixel format";
    if (was.num && is.num && av_cmp_q(was, is) != 0)
        return "pixel aspect";
    const bool has_new_transfer =
        frame->color_trc != first->color_trc && frame->color_trc != AVCOL_TRC_UNSPECIFIED;
    const bool has_new_primaries = frame->color_primaries != first->color_primaries &&
                                   frame->color_primaries != AVCOL_PRI_UNSPECIFIED;
    return has_new_transfer || has_new_primaries ? "colour tag" : NULL;
}

void weft_av_watch_frame(WeftAvTrack *track, const AVFrame *first, const AVFrame *frame,
                         double time_s)
{
    WeftAvFidelity *fidelity = track->fidelity;
    const char *change = fidelity->has_changed ? NULL : change_in(first, frame);
    if (change && strcmp(track->output->info.format, "null") != 0) {
        fidelity->has_changed = true;
        weft_log(&track->scope.av->desc.log, WEFT_LOG_WARNING,
                 "%s: the %s changes at %.3f s, but the file keeps that of the first frame",
                 track->label, change, time_s);
    }
    watch_time(track, av_inv_q(track->encoder->framerate), time_s);
}

static void watch_gaps(WeftAvTrack *track, double start_s, double length_s, bool is_first)
{
    WeftAvFidelity *fidelity = track->fidelity;
    const bool is_late = start_s - fidelity->end_s > AUDIBLE_GAP_S &&
                         (!is_first || (track->output->track_count > 1 &&
                                        strcmp(track->output->info.format, "avi") == 0));
    if (is_late && !fidelity->has_moved) {
        fidelity->has_moved = true;
        weft_av_warn_lost(track,
                          "the gap before the sound at %.3f s, which comes early; "
                          "-af aresample=async=1:first_pts=0 fills it",
                          start_s);
    }
    fidelity->end_s = length_s > 0 ? start_s + length_s : HUGE_VAL;
}

static void watch_overlaps(WeftAvTrack *track, double start_s, double length_s)
{
    WeftAvFidelity *fidelity = track->fidelity;
    if (start_s < fidelity->end_s - TIME_ROUNDING_S && !fidelity->has_moved) {
        fidelity->has_moved = true;
        weft_av_warn_lost(track, "subtitles that overlap, as at %.3f s", start_s);
    }
    fidelity->end_s = start_s + length_s;
}

/* A file of its own may be in any encoding, but players take what is in a container as UTF-8. */
static void watch_text(WeftAvTrack *track, const AVPacket *packet, AVRational base)
{
    if (track->fidelity->has_foreign_text || !track->output->info.encoders[WEFT_AV_VIDEO] ||
        !weft_av_is_one_of(codec_of(track), "subrip,ass,ssa,webvtt,text"))
        return;
    size_t left = (size_t)packet->size, length = 1;
    for (uint32_t code; left && length; left -= length)
        length = weft_utf8_read((const char *)packet->data + packet->size - left, left, &code);
    track->fidelity->has_foreign_text = left > 0;
    if (left)
        weft_log(&track->scope.av->desc.log, WEFT_LOG_WARNING,
                 "%s: the subtitle at %.3f s is not UTF-8, so players will garble it; name its "
                 "encoding before -i, as in -sub_charenc cp1252",
                 track->label, (double)packet->pts * av_q2d(base));
}

/* The muxer of FFmpeg 5.1 would give the last picture the delay of the one before. */
static void keep_final_delay(WeftAvTrack *track, double length_s, bool is_first)
{
    void *muxer = track->output->context->priv_data;
    if (is_first)
        track->fidelity->sets_delay = av_opt_is_set_to_default_by_name(muxer, "final_delay", 0) > 0;
    if (track->fidelity->sets_delay && length_s > 0)
        av_opt_set_int(muxer, "final_delay", llrint(fmin(length_s * 100, UINT16_MAX)), 0);
}

static void watch_pictures(WeftAvTrack *track, const AVPacket *packet, AVRational base,
                           bool is_first)
{
    const char *format = track->output->info.format;
    const enum AVCodecID id = track->stream->codecpar->codec_id;
    const bool is_bare = weft_av_is_one_of(format, BARE_FORMATS);
    if (is_first && !is_bare && (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9) &&
        av_packet_get_side_data(packet, AV_PKT_DATA_MATROSKA_BLOCKADDITIONAL, NULL) &&
        !weft_av_is_one_of(format, "matroska,webm,webm_chunk"))
        weft_av_warn_lost(track, "alpha, so any transparency is lost");
    if (strcmp(format, "gif") == 0)
        keep_final_delay(track, (double)packet->duration * av_q2d(base), is_first);
    if (track->codec)
        return;

    /* QuickTime's muxer hides what comes before time zero, and nothing else. */
    const bool stays_hidden = packet->pts < 0 && weft_av_is_one_of(format, WEFT_AV_QUICKTIME);
    if ((packet->flags & AV_PKT_FLAG_DISCARD) && !stays_hidden && !is_bare &&
        !track->fidelity->has_shown_hidden) {
        track->fidelity->has_shown_hidden = true;
        weft_av_warn_lost(track, "the edit list, so hidden frames show; an encoder applies it");
    }
    /* Reordering leaves the decode times of uneven frames uneven too. */
    if (packet->dts != AV_NOPTS_VALUE)
        watch_time(track, av_inv_q(weft_av_stream_rate(track->source)),
                   (double)packet->dts * av_q2d(base));
}

WeftStatus weft_av_watch_packet(WeftAvTrack *track, const AVPacket *packet, AVRational base,
                                WeftError *err)
{
    if (packet->size == 0 || weft_av_track_is_cover(track))
        return WEFT_OK;
    const bool is_first = !track->fidelity->has_packet;
    track->fidelity->has_packet = true;
    if (is_first && !weft_av_is_one_of(track->output->info.format, BARE_FORMATS)) {
        const WeftStatus status = weft_av_rehearse_tags(track, packet, err);
        if (status != WEFT_OK)
            return status;
    }
    if (track->kind == WEFT_AV_SUBTITLE && !track->codec)
        watch_text(track, packet, base);
    if (track->kind == WEFT_AV_VIDEO) {
        watch_pictures(track, packet, base, is_first);
        return is_first ? weft_av_rehearse(track, packet, err) : WEFT_OK;
    }
    if (packet->pts == AV_NOPTS_VALUE)
        return WEFT_OK;
    const double start_s = (double)packet->pts * av_q2d(base);
    const double length_s = (double)packet->duration * av_q2d(base);
    if (track->stream->codecpar->codec_id == AV_CODEC_ID_MOV_TEXT)
        watch_overlaps(track, start_s, length_s);
    else if (track->kind == WEFT_AV_AUDIO &&
             weft_av_is_one_of(track->output->info.format, GAPLESS_FORMATS))
        watch_gaps(track, start_s, length_s, is_first);
    return WEFT_OK;
}
