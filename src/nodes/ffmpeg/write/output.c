/* Opening an output: its muxer, its options and where it goes. */
#include <stdlib.h>
#include <string.h>

#include <libavutil/opt.h>

#include "nodes/ffmpeg/write/writing.h"

static void destroy_output(void *object)
{
    WeftAvOutput *output = object;
    weft_av_files_release(output);
    av_dict_free(&output->protocol_options);
    av_dict_free(&output->watched_tags);
    weft_monitor_destroy(output->monitor);
    free(output->tracks);
}

static WeftStatus find_muxer(const WeftAvOutputDesc *desc, const AVOutputFormat **out,
                             WeftError *err)
{
    if (!desc->format) {
        *out = av_guess_format(NULL, desc->url, NULL);
        return *out ? WEFT_OK
                    : weft_fail(err, WEFT_INVALID,
                                "%s: the name does not tell the format; end it in .mp4, .mkv or "
                                "the like, or give -f",
                                desc->url);
    }
    /* It carries on when one of its outputs fails, so success would no longer mean complete. */
    if (strcmp(desc->format, "tee") == 0) {
        *out = NULL;
        return weft_fail(err, WEFT_UNSUPPORTED, "-f tee is not supported; name several outputs");
    }
    *out = av_guess_format(desc->format, NULL, NULL);
    if (!*out) {
        weft_av_load_devices();
        *out = av_guess_format(desc->format, NULL, NULL);
    }
    if (*out)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = desc->format};
    void *cursor = NULL;
    for (const AVOutputFormat *format; (format = av_muxer_iterate(&cursor));)
        weft_suggestion_offer(&suggestion, format->name);
    return weft_fail_unknown(err, &suggestion, "unknown output format '%s'", desc->format);
}

static WeftStatus apply_options(WeftAvOutput *output, const WeftAvOutputDesc *desc,
                                const char *protocol, WeftError *err)
{
    const AVClass *protocol_class = protocol ? avio_protocol_get_class(protocol) : NULL;
    for (size_t i = 0; i < desc->options.count; i++) {
        const WeftAvOption *option = &desc->options.items[i];
        int code;
        if (av_opt_find(output->context, option->name, NULL, AV_OPT_FLAG_ENCODING_PARAM,
                        AV_OPT_SEARCH_CHILDREN))
            code = av_opt_set(output->context, option->name, option->value, AV_OPT_SEARCH_CHILDREN);
        else if (protocol_class &&
                 (strcmp(option->name, "rw_timeout") == 0 ||
                  av_opt_find(&protocol_class, option->name, NULL, 0, AV_OPT_SEARCH_FAKE_OBJ)))
            code = av_dict_set(&output->protocol_options, option->name, option->value, 0);
        else
            continue;
        if (code < 0)
            return weft_av_fail(&output->scope, err, WEFT_INVALID, code,
                                "%s: %s does not take '-%s %s'", desc->url, output->info.format,
                                option->name, option->value);
        weft_av_option_mark(option);
    }
    return WEFT_OK;
}

static void describe_files(WeftAvOutput *output, const WeftAvPlace *place)
{
    const AVOutputFormat *format = output->context->oformat;
    int64_t update = 0;
    const bool pictures = strcmp(format->name, "image2") == 0;
    if (pictures)
        av_opt_get_int(output->context, "update", AV_OPT_SEARCH_CHILDREN, &update);
    const bool one_picture = pictures && !av_filename_number_test(place->url);
    const bool playlist = weft_av_is_one_of(format->name, "hls,dash");
    if (!(format->flags & AVFMT_NOFILE) || one_picture || playlist)
        output->info.path = place->path;
    output->holds_last_file = one_picture && !update;
    output->info.appears_early = playlist || update;
    if (output->is_pushed || output->writer)
        output->info.path = NULL;
    const bool to_stdout = weft_av_is_one_of(place->url, "pipe:,pipe:1");
    output->own_path = to_stdout ? "-" : place->path;
}

WeftStatus weft_av_output_open(WeftAv *av, const WeftAvOutputDesc *desc, WeftAvOutput **out,
                               WeftError *err)
{
    *out = NULL;
    WeftAvOutput *output = weft_av_object(av, sizeof *output, destroy_output);
    if (!output)
        return weft_fail_memory(err);
    const AVOutputFormat *format;
    WeftAvPlace place;
    WeftStatus status = find_muxer(desc, &format, err);
    if (status == WEFT_OK)
        status = weft_av_place(av, desc->url, true, &place, err);
    if (status != WEFT_OK || !format)
        return status;

    bool failed = false;
    output->info.url = weft_av_keep(av, desc->url, &failed);
    output->info.format = format->name;
    output->span = desc->span;
    if (!desc->span.has_start)
        output->span.start_us = 0;
    output->is_pushed = desc->is_pushed;
    if (desc->is_pushed && (format->flags & AVFMT_NOFILE))
        return weft_fail(err, WEFT_INVALID,
                         "%s: %s writes files of its own, which cannot be pushed", desc->url,
                         format->name);
    output->writer = desc->writer;
    if (desc->writer && (format->flags & AVFMT_NOFILE))
        return weft_fail(err, WEFT_INVALID, "%s: %s writes files of its own, so it needs a path",
                         desc->url, format->name);
    output->shortest = desc->shortest;
    output->monitor = weft_monitor_create();
    if (failed || !output->monitor ||
        avformat_alloc_output_context2(&output->context, format, NULL, place.url) < 0)
        return weft_fail_memory(err);
    output->context->interrupt_callback = weft_av_interrupt(av);
    output->context->max_delay = 700000; /* As ffmpeg sets it, for MPEG's system streams. */
    /* Packets arrive in order, so there is little point in waiting for a silent stream. */
    output->context->max_interleave_delta = AV_TIME_BASE;

    const char *protocol = place.path ? NULL : avio_find_protocol_name(place.url);
    if (!place.path && !protocol && !(format->flags & AVFMT_NOFILE))
        return weft_fail(err, WEFT_INVALID, "%s: this FFmpeg has no such protocol", desc->url);
    status = apply_options(output, desc, protocol, err);
    if (status != WEFT_OK)
        return status;
    weft_av_describe_container(output);
    describe_files(output, &place);
    if (weft_av_tag_file(output, desc) < 0)
        return weft_fail_memory(err);
    *out = output;
    return WEFT_OK;
}

const WeftAvOutputInfo *weft_av_output_info(const WeftAvOutput *output)
{
    return &output->info;
}

WeftAvProgress weft_av_output_progress(WeftAvOutput *output)
{
    weft_monitor_lock(output->monitor);
    const WeftAvProgress progress = output->progress;
    weft_monitor_unlock(output->monitor);
    return progress;
}
