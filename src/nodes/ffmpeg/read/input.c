/* Opening an input, and saying in plain words why one cannot be opened. */
#include <libavutil/opt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "nodes/ffmpeg/live/live.h"

enum { FURTHER_PROBE_BYTES = 64 << 20 };

static void destroy_input(void *object)
{
    WeftAvInput *input = object;
    weft_av_drop_peeked(input);
    avformat_close_input(&input->context);
    avformat_free_context(input->probed);
    weft_av_memory_close(&input->memory);
    weft_av_link_release(&input->link);
}

static WeftStatus find_demuxer(const char *name, const AVInputFormat **out, WeftError *err)
{
    *out = av_find_input_format(name);
    if (!*out) {
        weft_av_load_devices();
        *out = av_find_input_format(name);
    }
    if (*out)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = name};
    void *cursor = NULL;
    for (const AVInputFormat *format; (format = av_demuxer_iterate(&cursor));)
        weft_suggestion_offer(&suggestion, format->name);
    return weft_fail_unknown(err, &suggestion, "unknown input format '%s'", name);
}

static bool is_device(const AVInputFormat *format)
{
    return format && format->priv_class && AV_IS_INPUT_DEVICE(format->priv_class->category);
}

/* The options that stand for a demuxer's own. */
static const struct {
    const char *flag, *names[2];
} hints[] = {
    {"-s", {"video_size"}},
    {"-pix_fmt", {"pixel_format"}},
    {"-ar", {"sample_rate"}},
    {"-ac", {"ch_layout", "channels"}},
};

/* FFmpeg 5.1's demuxers that take a layout also take a count, but warn of it. */
static bool takes_layout(const char *name)
{
    const AVInputFormat *format = name ? av_find_input_format(name) : NULL;
    const AVClass *class = format ? format->priv_class : NULL;
    return class && av_opt_find((void *)&class, "ch_layout", NULL, 0, AV_OPT_SEARCH_FAKE_OBJ);
}

static int collect_options(const WeftAvInputDesc *desc, bool exists, AVDictionary **out)
{
    char rate[32], sample_rate[16], layout[16], channels[16];
    snprintf(rate, sizeof rate, "%d/%d", (int)desc->frame_rate.num, (int)desc->frame_rate.den);
    snprintf(sample_rate, sizeof sample_rate, "%d", (int)desc->sample_rate);
    snprintf(layout, sizeof layout, "%dC", (int)desc->channels);
    snprintf(channels, sizeof channels, "%d", (int)desc->channels);
    const char *const ours[][2] = {
        {"pattern_type", exists ? "none" : NULL}, /* my%20dog.png is no sequence. */
        /* A protocol limits what a playlist in it may open. Bytes have none, and get a pipe's. */
        {"protocol_whitelist", weft_av_input_is_given(desc) ? "crypto,data" : NULL},
        {"framerate", desc->frame_rate.num ? rate : NULL},
        {"video_size", desc->size},
        {"pixel_format", desc->pixels},
        {"sample_rate", desc->sample_rate ? sample_rate : NULL},
        {"ch_layout", desc->channels ? layout : NULL},
        {"channels", desc->channels && !takes_layout(desc->format) ? channels : NULL},
    };
    int code = 0;
    for (size_t i = 0; i < WEFT_COUNT(ours) && code >= 0; i++)
        if (ours[i][1])
            code = av_dict_set(out, ours[i][0], ours[i][1], 0);
    for (size_t i = 0; i < desc->options.count && code >= 0; i++)
        code = av_dict_set(out, desc->options.items[i].name, desc->options.items[i].value, 0);
    return code;
}

static bool is_left(const AVDictionary *left, const char *name)
{
    return av_dict_get(left, name, NULL, AV_DICT_MATCH_CASE);
}

static WeftStatus account_for_options(WeftAvInput *input, const WeftAvInputDesc *desc,
                                      const AVDictionary *left, WeftError *err)
{
    for (size_t i = 0; i < desc->options.count; i++)
        if (!is_left(left, desc->options.items[i].name))
            weft_av_option_mark(&desc->options.items[i]);
    for (size_t i = 0; i < WEFT_COUNT(hints); i++)
        if (is_left(left, hints[i].names[0]) &&
            (!hints[i].names[1] || is_left(left, hints[i].names[1])))
            return weft_fail(err, WEFT_INVALID,
                             "%s: %s does not apply to a %s input, which describes itself; "
                             "to convert, put it before the output",
                             desc->url, hints[i].flag, input->context->iformat->name);
    if (desc->frame_rate.num && is_left(left, "framerate"))
        input->forced_rate = desc->frame_rate;
    return WEFT_OK;
}

static WeftStatus fail_to_open(WeftAvInput *input, int code, WeftError *err)
{
    const char *name = input->info.url;
    char cause[WEFT_AV_CAUSE_SIZE];
    if (code == AVERROR(ENOENT) && input->info.path &&
        weft_file_kind(input->info.path, NULL) == WEFT_FILE_MISSING) {
        weft_av_take_cause(&input->scope, cause);
        return weft_fail(err, WEFT_INVALID, "%s: no such file", name);
    }
    if (code == AVERROR_INVALIDDATA || code == AVERROR_EOF) {
        /* Only a demuxer that knew the file has anything to say about it. */
        if (weft_av_take_cause(&input->scope, cause))
            return weft_fail(err, WEFT_DAMAGED, "%s: damaged, or not a media file: %s", name,
                             cause);
        return weft_fail(
            err, WEFT_INVALID,
            "%s: not a media file of a known format; raw data needs -f and its options", name);
    }
    const bool wrong = code == AVERROR(EINVAL) || code == AVERROR(ERANGE) ||
                       code == AVERROR_PROTOCOL_NOT_FOUND || code == AVERROR_OPTION_NOT_FOUND ||
                       code == AVERROR_FILTER_NOT_FOUND;
    return weft_av_fail(&input->scope, err, wrong ? WEFT_INVALID : WEFT_IO, code,
                        "%s: cannot open it", name);
}

/* lavfi is listed among the devices, but makes its frames on demand. */
static bool is_capture(const AVInputFormat *format)
{
    return format && is_device(format) && strcmp(format->name, "lavfi") != 0;
}

static int gather_gif(WeftAvInput *input)
{
    const AVBPrint *whole = &input->link.whole;
    const int code = weft_av_link_gather_gif(&input->link);
    if (code < 0 || !whole->len)
        return code;
    const WeftAvInputDesc desc = {.bytes = whole->str, .size_in_bytes = whole->len};
    input->memory = weft_av_memory_open(&desc);
    return input->memory ? 0 : AVERROR(ENOMEM);
}

/* Sets `*failure` to libav's, if that is what failed. */
static WeftStatus open_context(WeftAvInput *input, const WeftAvInputDesc *desc, int *failure,
                               WeftError *err)
{
    WeftAv *av = input->scope.av;
    const AVInputFormat *format = NULL;
    WeftAvPlace place = {.url = desc->url};
    WeftStatus status = desc->format ? find_demuxer(desc->format, &format, err) : WEFT_OK;
    if (status == WEFT_OK && !is_device(format) && !weft_av_input_is_given(desc))
        status = weft_av_place(av, desc->url, false, &place, err);
    if (status != WEFT_OK)
        return status;

    input->info.path = place.path;
    uint64_t size = 0;
    const WeftFileKind kind = place.path ? weft_file_kind(place.path, &size) : WEFT_FILE_MISSING;
    if (kind == WEFT_FILE_FOLDER)
        return weft_fail(err, WEFT_INVALID, "%s is a folder, not a file", desc->url);
    if (kind == WEFT_FILE_REGULAR && size == 0)
        return weft_fail(err, WEFT_INVALID, "%s: the file is empty", desc->url);

    AVDictionary *options = NULL;
    int code = collect_options(desc, kind != WEFT_FILE_MISSING, &options);
    if (code >= 0 && weft_av_input_is_given(desc) && !(input->memory = weft_av_memory_open(desc)))
        code = AVERROR(ENOMEM);
    if (code >= 0 && !(input->context = avformat_alloc_context()))
        code = AVERROR(ENOMEM);
    if (code >= 0)
        status = weft_av_link_prepare(
            &input->link, weft_av_input_is_given(desc) ? &(WeftAvPlace){.url = ""} : &place,
            is_capture(format), input->context, &options, err);
    if (code >= 0 && status == WEFT_OK && (!format || strcmp(format->name, "gif") == 0))
        code = gather_gif(input);
    if (code >= 0 && status == WEFT_OK) {
        if (input->memory)
            input->context->pb = input->memory;
        input->context->opaque = input; /* The log tells it from those that it opens itself. */
        code = avformat_open_input(&input->context, place.url, format, &options);
    }
    *failure = code;
    if (status == WEFT_OK)
        status = code < 0 ? fail_to_open(input, code, err)
                          : account_for_options(input, desc, options, err);
    av_dict_free(&options);
    /* This demuxer would draw any text as a terminal shows it. */
    if (status == WEFT_OK && !format && strcmp(input->context->iformat->name, "tty") == 0)
        return weft_fail(err, WEFT_INVALID, "%s: this is text, not a media file", desc->url);
    return status;
}

static void seek(WeftAvInput *input, int64_t time_us)
{
    AVFormatContext *context = input->context;
    /* Such an index is in decode time, where a reordered frame comes before it is shown. */
    bool reorders = false;
    for (unsigned i = 0; i < context->nb_streams; i++)
        reorders |= context->streams[i]->codecpar->video_delay > 0;
    if (reorders && !(context->iformat->flags & AVFMT_SEEK_TO_PTS))
        time_us -= 3 * AV_TIME_BASE / 23;

    /* Where seeking fails, reading from the start gives the same frames. */
    if (context->pb && !context->pb->seekable)
        return;
    if (avformat_seek_file(context, -1, INT64_MIN, time_us, time_us, 0) >= 0) {
        weft_av_drop_peeked(input);
        input->peek_error = 0;
        input->has_sought = true;
        weft_av_watch(&input->scope, WEFT_AV_WATCH_DEMUXER);
    }
}

static WeftStatus settle_times(WeftAvInput *input, const WeftAvInputDesc *desc, WeftError *err)
{
    const AVFormatContext *context = input->context;
    const int64_t whole_us = context->duration > 0 ? context->duration : 0;
    int64_t skip_us = desc->span.has_start ? desc->span.start_us : 0;
    if (desc->from_end) {
        if (!whole_us)
            return weft_fail(err, WEFT_INVALID, "%s: -sseof needs a length, and this has none",
                             desc->url);
        skip_us = WEFT_MAX(whole_us + skip_us, 0);
    }
    input->origin_us = context->start_time != AV_NOPTS_VALUE ? context->start_time : 0;
    const int64_t start_us = av_sat_add64(input->origin_us, skip_us);
    input->shift_us = av_sat_sub64(desc->offset_us, desc->keep_times ? 0 : start_us);
    input->span = desc->span;
    input->span.start_us = av_sat_add64(start_us, input->shift_us);
    input->keep_times = desc->keep_times;
    input->loops = desc->loops;
    input->read_rate = desc->read_rate;
    if (desc->loops && context->pb && !context->pb->seekable)
        return weft_fail(err, WEFT_INVALID, "%s: -stream_loop needs an input that can be rewound",
                         desc->url);

    double left_us = HUGE_VAL;
    if (whole_us && desc->loops >= 0)
        left_us = fmax((double)whole_us * (1.0 + desc->loops) - (double)skip_us, 0);
    if (desc->span.has_duration)
        left_us = fmin(left_us, (double)desc->span.duration_us);
    input->info.duration_s = isfinite(left_us) ? left_us / 1e6 : 0;

    if (skip_us > 0)
        seek(input, start_us);
    return WEFT_OK;
}

WeftAvBytes weft_av_input_bytes(const WeftAvInput *input, bool is_rare)
{
    AVIOContext *bytes = input->context->pb;
    return (WeftAvBytes){.format = input->context->iformat->name,
                         .io = bytes,
                         .trail = input->link.trail,
                         .may_seek = bytes && bytes->seekable &&
                                     (is_rare || input->link.kind != WEFT_AV_LINK_NETWORK),
                         .home = bytes ? avio_tell(bytes) : 0,
                         .promise = input->promise};
}

/* To reach an index at the end of an MP4, its demuxer has had to pass all the samples. */
static bool has_passed_samples(const AVFormatContext *context)
{
    const AVIOContext *bytes = context->pb;
    if (!bytes || bytes->seekable || !weft_av_is_one_of("mp4", context->iformat->name))
        return false;
    for (unsigned i = 0; i < context->nb_streams; i++) {
        const AVIndexEntry *first = avformat_index_get_entry(context->streams[i], 0);
        if (first && first->pos < bytes->pos - (bytes->buf_end - bytes->buffer))
            return true;
    }
    return false;
}

static WeftStatus open_and_probe(WeftAvInput *input, const WeftAvInputDesc *desc, bool further,
                                 int *failure, WeftError *err)
{
    weft_av_watch(&input->scope, WEFT_AV_WATCH_NOTHING);
    const WeftStatus status = open_context(input, desc, failure, err);
    if (status != WEFT_OK)
        return status;
    AVFormatContext *context = input->context;
    if (has_passed_samples(context))
        return weft_fail(err, WEFT_INVALID,
                         "%s: its index is at its end, and this input cannot go back from there; "
                         "read it from a file, or write it with -movflags faststart",
                         desc->url);
    const WeftAvBytes file = weft_av_input_bytes(input, true);
    if (file.io)
        input->promise = weft_av_promise(&file);
    weft_av_reread_done(&file);
    if (!weft_av_is_reread(file.format))
        av_freep((void *)&input->link.trail);
    if (further) {
        context->probesize = FURTHER_PROBE_BYTES;
        context->max_analyze_duration = INT64_MAX / 2;
    }

    /* Complaints about a header are warnings. From here on packets are read, and probing may well
     * reach the end of a short file, so the demuxer's errors are kept for the demux node. */
    weft_av_enter(&input->scope);
    weft_av_watch(&input->scope, WEFT_AV_WATCH_DEMUXER);
    const int code = avformat_find_stream_info(context, NULL);
    if (code == AVERROR(ENOMEM) || code == AVERROR_EXIT)
        return weft_av_fail(&input->scope, err, WEFT_IO, code, "%s: cannot read it", desc->url);
    if (context->nb_streams > 0)
        return WEFT_OK;
    *failure = AVERROR_EOF;
    return weft_fail(err, WEFT_INVALID, "%s: it holds no media streams", desc->url);
}

static bool has_unknown_format(const AVFormatContext *context)
{
    for (unsigned i = 0; i < context->nb_streams; i++) {
        const AVCodecParameters *parameters = context->streams[i]->codecpar;
        if ((parameters->codec_type == AVMEDIA_TYPE_VIDEO ||
             parameters->codec_type == AVMEDIA_TYPE_AUDIO) &&
            parameters->format < 0 && avcodec_find_decoder(parameters->codec_id))
            return true;
    }
    return false;
}

static bool was_lost_too_soon(const WeftAvInput *input)
{
    const AVIOContext *bytes = input->context->pb;
    return bytes && bytes->eof_reached && has_unknown_format(input->context) &&
           !weft_av_recording_size(input->context);
}

/* A live job waits for its sender. */
static WeftStatus await_input(WeftAvInput *input, const WeftAvInputDesc *desc, WeftError *err)
{
    WeftAvLink *link = &input->link;
    for (;;) {
        WeftError fault;
        int code = 0;
        WeftStatus status = open_and_probe(input, desc, false, &code, &fault);
        if (status == WEFT_OK && weft_av_link_may_come(link, AVERROR_EOF) &&
            was_lost_too_soon(input)) {
            code = AVERROR_EOF;
            status = weft_fail(&fault, WEFT_IO, "%s: it broke off at its start", desc->url);
        }
        if (status == WEFT_OK)
            return WEFT_OK;
        if (code >= 0 || !weft_av_link_may_come(link, code))
            return weft_fail(err, status, "%s", fault.message);
        avformat_close_input(&input->context);
        if (status != WEFT_CANCELLED && weft_av_warning_is_due(&link->warning_due_ns))
            weft_log(&link->av->desc.log, WEFT_LOG_WARNING, "%s; waiting for the sender",
                     fault.message);
        if (!weft_av_link_pause(link))
            return weft_fail(err, WEFT_CANCELLED, "cancelled");
    }
}

/* The whole job is planned from the formats, and a stream that starts late has shown none yet. */
static bool should_probe_further(const WeftAvInput *input)
{
    const AVFormatContext *context = input->context;
    return input->info.path && context->pb && context->pb->seekable &&
           !context->max_analyze_duration && context->probesize < FURTHER_PROBE_BYTES &&
           has_unknown_format(context);
}

WeftStatus weft_av_input_open(WeftAv *av, const WeftAvInputDesc *desc, WeftAvInput **out,
                              WeftError *err)
{
    *out = NULL;
    bool failed = false;
    WeftAvInput *input = weft_av_object(av, sizeof *input, destroy_input);
    if (input)
        input->info.url = weft_av_keep(av, desc->url, &failed);
    if (!input || failed)
        return weft_fail_memory(err);
    input->link = (WeftAvLink){.av = av, .name = input->info.url};
    WeftStatus status = await_input(input, desc, err);
    if (status == WEFT_OK && should_probe_further(input)) {
        avformat_close_input(&input->context);
        status = open_and_probe(input, desc, true, &(int){0}, err);
    }
    if (status != WEFT_OK)
        return status;

    input->info.format = input->context->iformat->name;
    input->info.chapter_count = input->context->nb_chapters;
    status = weft_av_probe(input, err);
    if (status == WEFT_OK)
        status = settle_times(input, desc, err);
    if (status == WEFT_OK)
        status = weft_av_live_attach(input, err);
    if (status == WEFT_OK)
        *out = input;
    return status;
}

const WeftAvInputInfo *weft_av_input_info(const WeftAvInput *input)
{
    return &input->info;
}

bool weft_av_input_tag(const WeftAvInput *input, size_t index, const char **key, const char **value)
{
    const AVDictionaryEntry *tag = NULL;
    for (size_t i = 0; i <= index; i++)
        if (!(tag = av_dict_get(input->context->metadata, "", tag, AV_DICT_IGNORE_SUFFIX)))
            return false;
    *key = tag->key;
    *value = tag->value;
    return true;
}

WeftStatus weft_av_input_match(WeftAvInput *input, size_t stream, const char *specifier,
                               bool *matches, WeftError *err)
{
    weft_av_enter(&input->scope);
    const int code =
        avformat_match_stream_specifier(input->context, input->context->streams[stream], specifier);
    *matches = code > 0;
    if (code >= 0)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "'%s' is not a stream specifier", specifier);
}
