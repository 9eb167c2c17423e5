/* Building a libavfilter graph from text, and reading off the formats that it settles on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavfilter/buffersink.h>
#include <libavutil/avstring.h>

#include "nodes/ffmpeg/filter/filtering.h"
#include "nodes/ffmpeg/write/writing.h"

static void destroy_filters(void *object)
{
    WeftAvFilters *filters = object;
    avfilter_graph_free(&filters->graph);
    av_frame_free(&filters->frame);
    for (size_t i = 0; i < filters->source_count; i++) {
        av_frame_free(&filters->sources[i].shape);
        av_frame_free(&filters->sources[i].waiting);
    }
    for (size_t i = 0; i < filters->sink_count; i++)
        weft_av_scaler_release(&filters->sinks[i].scaler);
}

void weft_av_filters_label(AVFrame *frame)
{
    if (frame->width > 0 && frame->color_range == AVCOL_RANGE_JPEG &&
        !weft_av_filters_know_colour())
        frame->format = weft_av_pixels_jpeg(frame->format);
}

static int add_source(WeftAvFilters *filters, WeftAvSource *source, const AVFilterInOut *pad)
{
    const bool is_video = source->format.kind == WEFT_AV_VIDEO;
    const AVFrame *shape = source->shape;
    source->filter = avfilter_graph_alloc_filter(
        filters->graph, avfilter_get_by_name(is_video ? "buffer" : "abuffer"), "input");
    AVBufferSrcParameters *parameters = source->filter ? av_buffersrc_parameters_alloc() : NULL;
    if (!parameters)
        return AVERROR(ENOMEM);
    parameters->format = shape->format;
    parameters->time_base = weft_av_q(source->format.time_base);
    if (is_video) {
        parameters->width = shape->width;
        parameters->height = shape->height;
        parameters->sample_aspect_ratio = shape->sample_aspect_ratio;
        parameters->frame_rate = weft_av_q(source->format.frame_rate);
        weft_av_source_set_colour(parameters, shape);
    } else {
        parameters->sample_rate = shape->sample_rate;
        parameters->ch_layout = shape->ch_layout; /* Lent: the call copies it. */
    }
    int code = av_buffersrc_parameters_set(source->filter, parameters);
    av_free(parameters);
    if (code >= 0)
        code = avfilter_init_str(source->filter, NULL);
    return code < 0 ? code
                    : avfilter_link(source->filter, 0, pad->filter_ctx, (unsigned)pad->pad_idx);
}

static void list_pixels(WeftText *text, const enum AVPixelFormat *list, bool native)
{
    for (; *list != AV_PIX_FMT_NONE; list++) {
        if (native && !weft_av_pixels_row(*list))
            continue;
        weft_text_printf(text, "%s%s", text->size ? "|" : "pix_fmts=", av_get_pix_fmt_name(*list));
        /* Or full range would be converted, where it needs only another label. */
        if (weft_av_pixels_jpeg(*list) != *list && !weft_av_filters_know_colour())
            weft_text_printf(text, "|%s", av_get_pix_fmt_name(weft_av_pixels_jpeg(*list)));
    }
}

static void limit_video(const WeftAvFilterOutput *limits, WeftText *text)
{
    enum AVPixelFormat list[WEFT_AV_MOST_PIXELS];
    if (limits->track && limits->track->codec && weft_av_track_pixels(limits->track, list))
        list_pixels(text, list, limits->native);
    if (text->size || !limits->native)
        return;
    size_t count = 0;
    for (size_t i = 0; weft_format_at(i) && count < WEFT_AV_MOST_PIXELS - 1; i++) {
        list[count] = av_get_pix_fmt(weft_format_at(i)->name);
        count += list[count] != AV_PIX_FMT_NONE;
    }
    list[count] = AV_PIX_FMT_NONE;
    list_pixels(text, list, false);
}

/* Only what the user asked for, so that filters such as loudnorm and pan can work towards it. The
 * encoder's own limits are met by its node. */
static void limit_audio(const WeftAvTrack *track, WeftText *text)
{
    if (track->sample_format != AV_SAMPLE_FMT_NONE)
        weft_text_printf(text, "sample_fmts=%s", av_get_sample_fmt_name(track->sample_format));
    if (track->sample_rate)
        weft_text_printf(text, "%ssample_rates=%d", text->size ? ":" : "", track->sample_rate);
    char layout[512];
    if (track->layout.nb_channels &&
        av_channel_layout_describe(&track->layout, layout, sizeof layout) >= 0)
        weft_text_printf(text, "%schannel_layouts=%s", text->size ? ":" : "", layout);
}

static int add_sink(WeftAvFilters *filters, WeftAvSink *sink, const AVFilterInOut *pad)
{
    const bool is_video = sink->format.kind == WEFT_AV_VIDEO;
    WeftText limits = {0};
    if (is_video)
        limit_video(&sink->limits, &limits);
    else if (sink->limits.track)
        limit_audio(sink->limits.track, &limits);

    AVFilterContext *last = pad->filter_ctx;
    unsigned last_pad = (unsigned)pad->pad_idx;
    int code = limits.failed ? AVERROR(ENOMEM) : 0;
    if (code >= 0 && limits.size) {
        AVFilterContext *format;
        code = avfilter_graph_create_filter(&format,
                                            avfilter_get_by_name(is_video ? "format" : "aformat"),
                                            "limits", limits.data, NULL, filters->graph);
        if (code >= 0)
            code = avfilter_link(last, last_pad, format, 0);
        last = format;
        last_pad = 0;
    }
    weft_text_release(&limits);
    if (code >= 0)
        code = avfilter_graph_create_filter(
            &sink->filter, avfilter_get_by_name(is_video ? "buffersink" : "abuffersink"), "output",
            NULL, NULL, filters->graph);
    return code < 0 ? code : avfilter_link(last, last_pad, sink->filter, 0);
}

/* The pad labelled `prefix` and `index`, or else the next that has no label. */
static const AVFilterInOut *find_pad(const AVFilterInOut *pads, const char *prefix, size_t index,
                                     const AVFilterInOut **unlabelled)
{
    char label[32];
    snprintf(label, sizeof label, "%s%zu", prefix, index);
    for (const AVFilterInOut *pad = pads; pad; pad = pad->next)
        if (pad->name && strcmp(pad->name, label) == 0)
            return pad;
    const AVFilterInOut *pad = *unlabelled;
    while (pad && pad->name)
        pad = pad->next;
    *unlabelled = pad ? pad->next : NULL;
    return pad;
}

static WeftStatus fail_to_build(WeftAvFilters *filters, int code, WeftError *err)
{
    return weft_av_fail(&filters->scope, err, WEFT_INVALID, code, "filters '%s'", filters->text);
}

static WeftStatus connect_pads(WeftAvFilters *filters, const AVFilterInOut *inputs,
                               const AVFilterInOut *outputs, WeftError *err)
{
    int code = 0;
    const AVFilterInOut *unlabelled = inputs;
    for (size_t i = 0; i < filters->source_count && code >= 0; i++) {
        const AVFilterInOut *pad = find_pad(inputs, "in", i, &unlabelled);
        if (!pad)
            return weft_fail(err, WEFT_INVALID, "filters '%s': nothing takes input %zu",
                             filters->text, i);
        const WeftAvKind kind = weft_av_pad_kind(pad, true);
        if (kind != filters->sources[i].format.kind)
            return weft_fail(err, WEFT_INVALID, "%s takes %s, which this stream is not",
                             pad->filter_ctx->filter->name,
                             kind == WEFT_AV_VIDEO ? "video" : "audio");
        code = add_source(filters, &filters->sources[i], pad);
    }
    unlabelled = outputs;
    for (size_t i = 0; i < filters->sink_count && code >= 0; i++) {
        const AVFilterInOut *pad = find_pad(outputs, "out", i, &unlabelled);
        if (!pad)
            return weft_fail(err, WEFT_INVALID, "filters '%s': nothing gives output %zu",
                             filters->text, i);
        filters->sinks[i].format.kind = weft_av_pad_kind(pad, false);
        code = add_sink(filters, &filters->sinks[i], pad);
    }
    if (code >= 0)
        code = avfilter_graph_config(filters->graph, NULL);
    return code < 0 ? fail_to_build(filters, code, err) : WEFT_OK;
}

WeftStatus weft_av_filters_build(WeftAvFilters *filters, WeftError *err)
{
    /* A graph that saw no frame has no statistics to print. */
    weft_av_set_quiet(&filters->scope, !filters->running);
    avfilter_graph_free(&filters->graph);
    weft_av_set_quiet(&filters->scope, false);

    AVFilterGraph *graph = filters->graph = avfilter_graph_alloc();
    if (!graph || (filters->scale_flags &&
                   !(graph->scale_sws_opts = av_asprintf("flags=%s", filters->scale_flags))))
        return weft_fail_memory(err);
    graph->opaque = &filters->scope;
    graph->nb_threads = (int)filters->scope.av->desc.threads;
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    const int code = avfilter_graph_parse2(graph, filters->text, &inputs, &outputs);
    const WeftStatus status =
        code < 0 ? fail_to_build(filters, code, err) : connect_pads(filters, inputs, outputs, err);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    return status;
}

/* Links carry few of a picture's tags, so the rest are taken to pass through from the first video.
 */
static void read_video_sink(const WeftAvFilters *filters, WeftAvSink *sink, AVFrame *shape)
{
    const enum AVPixelFormat pixels = av_buffersink_get_format(sink->filter);
    shape->format = pixels;
    for (size_t i = filters->source_count; i-- > 0;)
        if (filters->sources[i].format.kind == WEFT_AV_VIDEO)
            weft_av_video_write(&filters->sources[i].format.video,
                                filters->sources[i].format.foreign, shape);
    if (weft_av_pixels_jpeg(pixels) != pixels && shape->color_range == AVCOL_RANGE_JPEG)
        shape->color_range = AVCOL_RANGE_MPEG; /* Or it would have been yuvj. */
    weft_av_shape_set_pixels(shape, pixels);
    weft_av_sink_get_colour(sink->filter, shape);
    shape->format = pixels;
    shape->width = av_buffersink_get_w(sink->filter);
    shape->height = av_buffersink_get_h(sink->filter);
    shape->sample_aspect_ratio = av_buffersink_get_sample_aspect_ratio(sink->filter);
    weft_av_video_read(shape, &sink->format);
    sink->format.frame_rate = weft_av_rational(av_buffersink_get_frame_rate(sink->filter));
}

static WeftStatus read_sink(WeftAvFilters *filters, WeftAvSink *sink, WeftError *err)
{
    AVFrame *shape = filters->frame;
    av_frame_unref(shape);
    sink->format.time_base = weft_av_rational(av_buffersink_get_time_base(sink->filter));
    sink->format.frame_rate = (WeftRational){0, 1};
    if (sink->format.kind == WEFT_AV_VIDEO) {
        read_video_sink(filters, sink, shape);
        if (WEFT_MAX(shape->width, shape->height) > WEFT_MAX_SIDE)
            return weft_fail(err, WEFT_INVALID,
                             "filters '%s' give %dx%d; each side may be at most %d", filters->text,
                             shape->width, shape->height, WEFT_MAX_SIDE);
        return WEFT_OK;
    }
    shape->format = av_buffersink_get_format(sink->filter);
    shape->sample_rate = av_buffersink_get_sample_rate(sink->filter);
    if (av_buffersink_get_ch_layout(sink->filter, &shape->ch_layout) < 0)
        return weft_fail_memory(err);
    return weft_av_audio_read(filters->scope.av, shape, &sink->format, err);
}

static bool copy_desc(WeftAvFilters *filters, const WeftAvFiltersDesc *desc)
{
    WeftAv *av = filters->scope.av;
    bool failed = false;
    filters->text = weft_av_keep(av, desc->text, &failed);
    filters->scale_flags = weft_av_keep(av, desc->scale_flags, &failed);
    filters->passes_bounds = desc->passes_bounds;
    filters->sources = WEFT_NEW(&av->arena, WeftAvSource, desc->input_count + 1);
    filters->sinks = WEFT_NEW(&av->arena, WeftAvSink, desc->output_count + 1);
    if (failed || !filters->sources || !filters->sinks || !(filters->frame = av_frame_alloc()))
        return false;
    for (size_t i = 0; i < desc->input_count; i++) {
        WeftAvSource *source = &filters->sources[filters->source_count++];
        source->format = desc->inputs[i];
        if (!(source->shape = weft_av_shape(&source->format)) ||
            !(source->waiting = av_frame_alloc()))
            return false;
        weft_av_filters_label(source->shape);
    }
    for (size_t i = 0; i < desc->output_count; i++)
        filters->sinks[filters->sink_count++] =
            (WeftAvSink){.limits = desc->outputs[i], .next_time = AV_NOPTS_VALUE};
    return true;
}

WeftStatus weft_av_filters_open(WeftAv *av, const WeftAvFiltersDesc *desc, WeftAvFilters **out,
                                WeftAvFormat *formats, WeftError *err)
{
    *out = NULL;
    WeftAvFilters *filters = weft_av_object(av, sizeof *filters, destroy_filters);
    if (!filters || !copy_desc(filters, desc))
        return weft_fail_memory(err);
    WeftStatus status = weft_av_filters_build(filters, err);
    for (size_t i = 0; i < filters->sink_count && status == WEFT_OK; i++) {
        status = read_sink(filters, &filters->sinks[i], err);
        formats[i] = filters->sinks[i].format;
    }
    av_frame_unref(filters->frame);
    if (status == WEFT_OK)
        *out = filters;
    return status;
}
