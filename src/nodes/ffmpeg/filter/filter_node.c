/* The node that runs a libavfilter graph. It pulls on the output that is furthest behind, and takes
 * frames from the input that the graph then asks for, so that neither side piles up. */
#include <libavfilter/buffersink.h>

#include "nodes/ffmpeg/chunking.h"
#include "nodes/ffmpeg/filter/filtering.h"

static WeftStatus fail_to_run(WeftAvFilters *filters, int code, WeftError *err)
{
    return weft_av_fail(&filters->scope, err, WEFT_FAILED, code, "filters '%s'", filters->text);
}

static bool is_waiting(const WeftAvSource *source)
{
    return source->waiting->buf[0];
}

/* Before libavfilter kept durations true, one is believable only if the timing is the input's. */
static int64_t duration_of(const WeftAvFilters *filters, const WeftAvSink *sink,
                           const AVFrame *frame)
{
    const AVRational base = weft_av_q(sink->format.time_base);
    if (sink->format.kind == WEFT_AV_AUDIO)
        return av_rescale_q(frame->nb_samples, (AVRational){1, frame->sample_rate}, base);
    const AVRational rate = weft_av_q(sink->format.frame_rate);
    const WeftAvFormat *first = &filters->sources[0].format;
    const bool believable =
        weft_av_filters_know_colour() ||
        (filters->source_count && !av_cmp_q(base, weft_av_q(first->time_base)) &&
         !av_cmp_q(rate, weft_av_q(first->frame_rate)));
    if (believable && weft_av_frame_duration(frame) > 0)
        return av_rescale_q(weft_av_frame_duration(frame),
                            av_buffersink_get_time_base(sink->filter), base);
    return rate.num ? av_rescale_q(1, av_inv_q(rate), base) : 0;
}

/* Sets `*got` if the sink had a frame, or ended. */
static WeftStatus pull(WeftNode *node, WeftAvFilters *filters, size_t output, int flags, bool *got,
                       WeftError *err)
{
    WeftAvSink *sink = &filters->sinks[output];
    AVFrame *frame = filters->frame;
    const int code =
        sink->ended ? AVERROR(EAGAIN) : av_buffersink_get_frame_flags(sink->filter, frame, flags);
    if (code == AVERROR(EAGAIN))
        return WEFT_OK;
    *got = true;
    if (code == AVERROR_EOF) {
        sink->ended = true;
        weft_node_end_output(node, output);
        return WEFT_OK;
    }
    if (code < 0)
        return fail_to_run(filters, code, err);

    const int64_t duration = duration_of(filters, sink, frame);
    if (frame->pts != AV_NOPTS_VALUE)
        frame->pts = av_rescale_q(frame->pts, av_buffersink_get_time_base(sink->filter),
                                  weft_av_q(sink->format.time_base));
    else
        frame->pts = sink->next_time != AV_NOPTS_VALUE ? sink->next_time : 0;
    weft_av_frame_set_duration(frame, duration);
    sink->next_time = av_sat_add64(frame->pts, duration);
    if (filters->skips && !filters->model && weft_av_stand_in_of(frame) &&
        !(filters->model = av_frame_clone(frame)))
        return weft_fail_memory(err);
    return weft_av_emit_frame(node, output, frame, &sink->scaler, err);
}

/* Takes one frame from each sink that has one ready. */
static WeftStatus reap(WeftNode *node, WeftAvFilters *filters, bool *got, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < filters->sink_count && status == WEFT_OK; i++)
        status = pull(node, filters, i, AV_BUFFERSINK_FLAG_NO_REQUEST, got, err);
    return status;
}

static size_t furthest_behind(const WeftNode *node, const WeftAvFilters *filters)
{
    size_t found = SIZE_MAX;
    for (size_t i = 0; i < filters->sink_count; i++) {
        const WeftAvSink *sink = &filters->sinks[i];
        if (sink->ended || !weft_node_wanted(node, i))
            continue;
        if (sink->next_time == AV_NOPTS_VALUE)
            return i;
        if (found == SIZE_MAX || weft_time_compare(sink->next_time, sink->format.time_base,
                                                   filters->sinks[found].next_time,
                                                   filters->sinks[found].format.time_base) < 0)
            found = i;
    }
    return found;
}

/* Some filters drop what they hold when they see an input end, so the order of frames and ends must
 * not be left to the scheduler. If the graph asks for none, the first live input is as good as any.
 */
static void choose_hungriest(WeftNode *node, const WeftAvFilters *filters)
{
    size_t chosen = WEFT_ANY_INPUT;
    unsigned most = 0;
    for (size_t i = 0; i < filters->source_count; i++) {
        const WeftAvSource *source = &filters->sources[i];
        const unsigned requests = av_buffersrc_get_nb_failed_requests(source->filter);
        if (!source->ended && (requests > most || chosen == WEFT_ANY_INPUT)) {
            chosen = i;
            most = requests;
        }
    }
    weft_node_choose_input(node, chosen);
}

static WeftStatus pump(WeftNode *node, WeftAvFilters *filters, WeftError *err)
{
    bool got = false;
    WeftStatus status = reap(node, filters, &got, err);
    const size_t output = furthest_behind(node, filters);
    if (output == SIZE_MAX) {
        if (filters->sink_count) /* Otherwise it ends in sinks of its own, and runs to the end. */
            weft_node_finish(node);
        return status;
    }
    if (status == WEFT_OK && !got)
        status = pull(node, filters, output, 0, &got, err);
    if (status == WEFT_OK && !got)
        status = reap(node, filters, &got, err);
    if (got)
        weft_node_again(node);
    else if (filters->source_count > 1)
        choose_hungriest(node, filters);
    return status;
}

static int push_flags(const WeftAvFilters *filters)
{
    return filters->sink_count ? 0 : AV_BUFFERSRC_FLAG_PUSH;
}

static int close_source(const WeftAvFilters *filters, const WeftAvSource *source)
{
    const int code =
        av_buffersrc_close(source->filter, source->end_time, (unsigned)push_flags(filters));
    return code == AVERROR_EOF ? 0 : code;
}

static bool has_changed(const WeftAvFilters *filters, const WeftAvSource *source)
{
    const AVFrame *had = source->shape, *has = source->waiting;
    if (!weft_av_same_shape(had, has))
        return true;
    if (source->format.kind == WEFT_AV_AUDIO)
        return false;
    if (!filters->running && av_cmp_q(had->sample_aspect_ratio, has->sample_aspect_ratio) != 0)
        return true;
    return weft_av_filters_know_colour() &&
           (had->colorspace != has->colorspace || had->color_range != has->color_range);
}

/* Builds the graph anew if a waiting frame is not what it was built for. As in ffmpeg, frames that
 * a filter still holds are lost. Sets `*rebuilt`. */
static WeftStatus follow_changes(WeftNode *node, WeftAvFilters *filters, bool *rebuilt,
                                 WeftError *err)
{
    for (size_t i = 0; i < filters->source_count; i++) {
        WeftAvSource *source = &filters->sources[i];
        if (!is_waiting(source) || !has_changed(filters, source))
            continue;
        *rebuilt = true;
        const AVFrame *frame = source->waiting;
        av_frame_unref(source->shape);
        source->shape->format = frame->format;
        source->shape->width = frame->width;
        source->shape->height = frame->height;
        if (av_frame_copy_props(source->shape, frame) < 0 ||
            av_channel_layout_copy(&source->shape->ch_layout, &frame->ch_layout) < 0)
            return weft_fail_memory(err);
    }
    WeftStatus status = WEFT_OK;
    for (bool got = *rebuilt && filters->running; got && status == WEFT_OK;) {
        got = false;
        status = reap(node, filters, &got, err);
    }
    return status == WEFT_OK && *rebuilt ? weft_av_filters_build(filters, err) : status;
}

/* Gives the graph the waiting frames. It starts only when each input has shown one, since building
 * it again for a later input's first frame would lose the others'. */
static WeftStatus feed(WeftNode *node, WeftAvFilters *filters, WeftError *err)
{
    for (size_t i = 0; i < filters->source_count && !filters->running; i++)
        if (!is_waiting(&filters->sources[i]) && !filters->sources[i].ended) {
            weft_node_choose_input(node, i);
            return WEFT_OK;
        }
    bool fresh = false;
    const WeftStatus status = follow_changes(node, filters, &fresh, err);
    if (status != WEFT_OK)
        return status;
    if (!filters->running && filters->source_count)
        weft_node_choose_input(node, WEFT_ANY_INPUT);
    fresh |= !filters->running;
    filters->running = true;

    for (size_t i = 0; i < filters->source_count; i++) {
        WeftAvSource *source = &filters->sources[i];
        int code = 0;
        if (is_waiting(source))
            code =
                av_buffersrc_add_frame_flags(source->filter, source->waiting, push_flags(filters));
        av_frame_unref(source->waiting);
        if (code == AVERROR_EOF) { /* Nothing behind it wants more. */
            source->ended = true;
            weft_node_close_input(node, i);
        } else if (code < 0 ||
                   (source->ended && fresh && (code = close_source(filters, source)) < 0)) {
            return fail_to_run(filters, code, err);
        }
    }
    return pump(node, filters, err);
}

void weft_av_filters_skip(WeftAvFilters *filters)
{
    filters->skips = true;
}

/* Sends the model at the time of a stand-in, which it empties. */
static WeftStatus skip(WeftNode *node, WeftAvFilters *filters, AVFrame *stand_in, WeftError *err)
{
    WeftAvSink *sink = &filters->sinks[0];
    AVFrame *frame = filters->frame;
    const int code = av_frame_ref(frame, filters->model);
    const AVRational base = weft_av_q(sink->format.time_base);
    frame->pts = av_rescale_q(stand_in->pts, weft_av_q(filters->sources[0].format.time_base), base);
    weft_av_frame_set_duration(frame, duration_of(filters, sink, stand_in));
    FFSWAP(AVBufferRef *, frame->opaque_ref, stand_in->opaque_ref);
    av_frame_unref(stand_in);
    return code < 0 ? weft_fail_memory(err)
                    : weft_av_emit_frame(node, 0, frame, &sink->scaler, err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    WeftAvFilters *filters = self;
    weft_av_enter(&filters->scope);
    if (step->resumed || !step->packet) {
        filters->running = true;
        return pump(node, filters, err);
    }
    WeftAvSource *source = &filters->sources[step->input];
    AVFrame *frame = source->waiting;
    const int code = weft_av_frame_from(step->packet, frame);
    if (code < 0)
        return fail_to_run(filters, code, err);
    weft_av_filters_label(frame);
    source->end_time = av_sat_add64(frame->pts, weft_av_frame_duration(frame));
    return filters->model && weft_av_stand_in_of(frame) ? skip(node, filters, frame, err)
                                                        : feed(node, filters, err);
}

static WeftStatus input_ended(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    WeftAvFilters *filters = self;
    WeftAvSource *source = &filters->sources[step->input];
    weft_av_enter(&filters->scope);
    source->ended = true;
    if (!filters->running)
        return feed(node, filters, err);
    const int code = step->resumed ? 0 : close_source(filters, source);
    return code < 0 ? fail_to_run(filters, code, err) : pump(node, filters, err);
}

/* These hold sound back, so they can pass a bound on only while they have had none. That is enough
 * for a stream that starts late, behind which a muxer's other inputs would all wait. */
static bool starts_with_its_input(const WeftAvFilters *filters)
{
    static const char names[] = "abuffer,abuffersink,acompressor,aformat,alimiter,anull,aresample,"
                                "channelmap,dynaudnorm,highpass,loudnorm,lowpass,pan,volume";
    if (filters->running || filters->source_count != 1 || strstr(filters->text, "first_pts"))
        return false;
    for (unsigned i = 0; i < filters->graph->nb_filters; i++)
        if (!weft_av_is_one_of(filters->graph->filters[i]->filter->name, names))
            return false;
    return true;
}

static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    const WeftAvFilters *filters = self;
    return filters->passes_bounds || starts_with_its_input(filters)
               ? weft_node_pass_bound(node, self, bound, err)
               : WEFT_OK;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    WeftAvFilters *filters = self;
    weft_av_enter(&filters->scope);
    /* One with no inputs comes here only when it is stopped, and may have no end to reach. */
    return filters->source_count == 0 || furthest_behind(node, filters) == SIZE_MAX
               ? WEFT_OK
               : pump(node, filters, err);
}

static WeftStatus open_node(WeftNode *node, void *self, WeftError *err)
{
    (void)err;
    if (((WeftAvFilters *)self)->source_count > 1)
        weft_node_choose_input(node, 0);
    return WEFT_OK;
}

/* Filters such as psnr and volumedetect print their results now. */
static void close_node(WeftNode *node, void *self)
{
    (void)node;
    WeftAvFilters *filters = self;
    weft_av_enter(&filters->scope);
    avfilter_graph_free(&filters->graph);
    av_frame_free(&filters->model);
}

static const WeftNodeClass filter_class = {.name = "libavfilter",
                                           .open = open_node,
                                           .process = process,
                                           .input_ended = input_ended,
                                           .advance = advance,
                                           .flush = flush,
                                           .close = close_node};

WeftStatus weft_av_filters_add(WeftNetwork *graph, WeftAvFilters *filters,
                               WeftStream *const *inputs, WeftNode **out, WeftError *err)
{
    if (!filters->source_count && !filters->sink_count)
        return weft_fail(err, WEFT_INVALID, "filters '%s' have neither input nor output",
                         filters->text);
    WeftStreamDesc *outputs =
        WEFT_NEW(&filters->scope.av->arena, WeftStreamDesc, filters->sink_count + 1);
    if (!outputs)
        return weft_fail_memory(err);
    for (size_t i = 0; i < filters->sink_count; i++)
        outputs[i] = weft_av_stream_desc(&filters->sinks[i].format);
    const WeftNodeDesc desc = {.kind = &filter_class,
                               .self = filters,
                               .line_up = WEFT_LINE_UP_ARRIVAL,
                               .inputs = inputs,
                               .input_count = filters->source_count,
                               .outputs = outputs,
                               .output_count = filters->sink_count};
    return weft_network_add(graph, &desc, out, err);
}
