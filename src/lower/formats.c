/* Formats flow forward: from each decoder, through each group of filters. */
#include <string.h>

#include "lower/lowering.h"
#include "media/transfer.h"
#include "nodes/core/flow.h"

static bool encodes_video(const WeftLowering *l)
{
    for (size_t i = 0; i < l->route_count; i++) {
        const WeftRoute *route = &l->routes[i];
        if (route->sink->plain == WEFT_PLAIN_NONE && !route->copied &&
            weft_port_kind(route->track->from) == WEFT_AV_VIDEO)
            return true;
    }
    return false;
}

static WeftStatus settle_stream(WeftLowering *l, const WeftElement *element)
{
    WeftVertex *vertex = weft_vertex_of(l, element);
    WeftEdge *edge = &vertex->edges[0];
    edge->format = weft_element_stream(element)->format;
    if (edge->readers && element->source->av) {
        const bool is_video = edge->format.kind == WEFT_AV_VIDEO;
        vertex->decoder_desc = (WeftAvDecoderDesc){
            .codec = element->decoder,
            .options = element->decoder_options,
            .native = is_video && (edge->feeds_kernel || edge->is_tapped || !edge->format.foreign),
            .upright = is_video && !element->keep_orientation,
            .shares_cores = encodes_video(l),
        };
        const WeftStatus status =
            weft_av_decoder_open(element->source->av, element->stream, &vertex->decoder_desc,
                                 &vertex->decoder, &edge->format, l->err);
        if (status != WEFT_OK)
            return status;
    }
    if (element->highest_rate.num) {
        edge->format.frame_rate = element->highest_rate;
        edge->format.time_base =
            (WeftRational){element->highest_rate.den, element->highest_rate.num};
    }
    edge->kept = edge->format.video;
    return WEFT_OK;
}

static bool asks_for_pixels(const WeftGroup *group)
{
    for (size_t i = 0; i < group->member_count; i++) {
        const WeftFilterDesc *filter = &group->members[i]->filter;
        const bool by_option = !group->native && filter->options &&
                               (strstr(filter->options, "format=") != NULL ||
                                strstr(filter->options, "pix_fmt") != NULL);
        if (by_option || strcmp(filter->name, "format") == 0 ||
            strcmp(filter->name, "noformat") == 0 || strcmp(filter->name, "mergeplanes") == 0)
            return true;
    }
    return false;
}

/* The edge that enters the group on the way to `port`, by each filter's first pad; or NULL. */
static const WeftPort *main_input(const WeftLowering *l, const WeftGroup *group, WeftPort port)
{
    const WeftPort *at = NULL;
    for (const WeftElement *e = port.element; weft_vertex_of(l, e)->group == group;
         e = at->element) {
        if (e->pads.input_count == 0)
            return NULL;
        at = &e->inputs[0];
    }
    return at;
}

/* What a file would have kept of the group's input, as it suits the colours that the group gives.
 */
static WeftVideoFormat kept_after(const WeftGroup *group, const WeftEdge *input,
                                  const WeftVideoFormat *made)
{
    const WeftVideoFormat *given = &input->format.video;
    WeftVideoFormat kept = input->kept;
    if (made->colour.primaries != given->colour.primaries &&
        made->pixels->model == WEFT_MODEL_YUV && kept.pixels->model == WEFT_MODEL_YUV)
        kept.colour.matrix = made->colour.matrix;
    const bool was_hdr = made->colour.transfer != given->colour.transfer ||
                         made->pixels->depth < given->pixels->depth;
    for (size_t i = 0; i < group->member_count && was_hdr; i++)
        if (strcmp(group->members[i]->filter.name, "tosdr") == 0)
            weft_video_make_plain_sdr(&kept);
    return kept;
}

/* A filter that merely works in other pixels does not change those of the file. One that makes gray
 * or a palette means to. */
static void set_format(WeftLowering *l, const WeftGroup *group, WeftPort port,
                       const WeftAvFormat *format)
{
    WeftEdge *edge = weft_edge_of(l, port);
    edge->format = *format;
    edge->kept = format->video;
    const WeftPort *from = main_input(l, group, port);
    if (format->kind != WEFT_AV_VIDEO || !from || weft_port_kind(*from) != WEFT_AV_VIDEO)
        return;
    const WeftEdge *input = weft_edge_of(l, *from);
    if (!format->foreign && !input->format.foreign && !asks_for_pixels(group) &&
        format->video.pixels->model != WEFT_MODEL_GRAY &&
        input->kept.pixels->model != WEFT_MODEL_GRAY)
        edge->kept = kept_after(group, input, &format->video);
}

static uint32_t find_input(const WeftGroup *group, WeftPort port)
{
    uint32_t index = 0;
    while (!weft_port_equal(group->inputs[index], port))
        index++;
    return index;
}

/* The chain's first input sets its timing, and a stream that is read twice enters once. */
static void order_kernel_inputs(const WeftLowering *l, WeftGroup *group)
{
    const WeftPort first = *main_input(l, group, group->outputs[0]);
    group->inputs[find_input(group, first)] = group->inputs[0];
    group->inputs[0] = first;
    size_t count = 0;
    for (size_t i = 0; i < group->input_count; i++)
        if (find_input(group, group->inputs[i]) >= count)
            group->inputs[count++] = group->inputs[i];
    group->input_count = count;
}

static WeftStatus make_chain(WeftLowering *l, WeftGroup *group)
{
    order_kernel_inputs(l, group);
    WeftVideoFormat *inputs = WEFT_NEW(l->arena, WeftVideoFormat, group->input_count);
    WeftChainStep *steps = WEFT_NEW(l->arena, WeftChainStep, group->member_count);
    if (!inputs || !steps)
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < group->input_count; i++)
        inputs[i] = weft_edge_of(l, group->inputs[i])->format.video;
    for (size_t i = 0; i < group->member_count; i++) {
        const WeftElement *filter = group->members[i];
        if (filter->pads.input_count > WEFT_MAX_FILTER_INPUTS)
            return weft_fail(l->err, WEFT_INVALID, "%s: a filter may have at most %d inputs",
                             filter->filter.place, WEFT_MAX_FILTER_INPUTS);
        steps[i].filter = filter->native;
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            const WeftVertex *from = weft_vertex_of(l, filter->inputs[pad].element);
            steps[i].inputs[pad] =
                from->group == group ? from->picture : find_input(group, filter->inputs[pad]);
        }
        weft_vertex_of(l, filter)->picture = (uint32_t)(group->input_count + i);
    }
    group->chain = (WeftChain){.inputs = inputs,
                               .input_count = group->input_count,
                               .steps = steps,
                               .step_count = group->member_count,
                               .float_span = l->desc->float_span,
                               .no_fuse = l->desc->no_fuse};
    for (size_t i = 0; i < group->member_count; i++)
        group->chain.dither |= group->members[i]->dither;
    return WEFT_OK;
}

/* The first step of a failing chain at which it fails. The error is left as that step gives it. */
static WeftStatus find_failing_step(WeftLowering *l, const WeftChain *chain, size_t *step)
{
    WeftChain prefix = *chain;
    WeftVideoFormat unused;
    size_t good = 0, bad = chain->step_count;
    while (good + 1 < bad) {
        prefix.step_count = (good + bad) / 2;
        if (weft_chain_format(&prefix, &unused, l->err) == WEFT_OK)
            good = prefix.step_count;
        else
            bad = prefix.step_count;
    }
    prefix.step_count = bad;
    *step = bad - 1;
    return weft_chain_format(&prefix, &unused, l->err);
}

/* Says whether the groups were made in ignorance of something that they depend on. */
static bool learn_traits(WeftLowering *l, WeftGroup *group, const unsigned *traits)
{
    unsigned news = 0;
    for (size_t i = 0; i < group->member_count; i++) {
        WeftMemo *memo = &l->memos[group->members[i]->index];
        news |= traits[i] & ~memo->traits;
        memo->traits |= traits[i];
        group->looks_ahead |= (traits[i] & WEFT_TRAIT_FUTURE) != 0;
    }
    return (news && group->looks_ahead && group->member_count > 1) ||
           ((news & ~(unsigned)WEFT_TRAIT_COSTLY) && l->heeds_time);
}

/* The time base and the rate of the frames that come through a kernel's gate. */
static void pass_gate(const WeftLowering *l, const WeftGroup *group, WeftAvFormat *format)
{
    const WeftFilterTiming *timing = weft_filter_timing(group->gate->native);
    WeftRational *rate = &format->frame_rate;
    if (timing->per_field) {
        format->time_base = weft_fields_time_base(format->time_base);
        if (rate->num)
            *rate = weft_rational_make(2 * (int64_t)rate->num, rate->den);
    }
    for (size_t i = 1; i < group->input_count && timing->sync == WEFT_SYNC_ALL; i++) {
        const WeftAvFormat *other = &weft_edge_of(l, group->inputs[i])->format;
        format->time_base = weft_time_base_common(format->time_base, other->time_base);
        if ((int64_t)rate->num * other->frame_rate.den !=
            (int64_t)other->frame_rate.num * rate->den)
            *rate = (WeftRational){0, 1};
    }
}

/* These convert to whichever pixels their reader asks for, which it can do only in their graph. */
static bool converts_on_request(const WeftElement *element)
{
    static const char *const names[] = {"libplacebo", "scale", "zscale"};
    for (size_t i = 0; i < WEFT_COUNT(names) && !element->source && !element->native; i++)
        if (strcmp(element->filter.name, names[i]) == 0)
            return true;
    return false;
}

/* What makes the filter's pixels. A request for them passes through the timing filters. */
static const WeftElement *maker_for(const WeftElement *filter)
{
    const WeftElement *maker = filter->inputs[0].element;
    while (weft_element_retimes(maker))
        maker = maker->inputs[0].element;
    return maker;
}

/* A member that has pixels to ask of such a filter, or NULL. */
static WeftElement *find_requester(const WeftLowering *l, const WeftGroup *group)
{
    for (size_t i = 0; i < group->member_count; i++) {
        WeftElement *filter = group->members[i];
        if (!converts_on_request(maker_for(filter)))
            continue;
        const bool has_floats = weft_edge_of(l, filter->inputs[0])->format.video.pixels->is_float;
        if (strcmp(filter->filter.name, "format") == 0 ||
            (strcmp(filter->filter.name, "tonemap") == 0 && !has_floats))
            return filter;
    }
    return NULL;
}

static WeftStatus settle_kernel(WeftLowering *l, WeftGroup *group, bool *again)
{
    WeftElement *requester = find_requester(l, group);
    if (requester) {
        *again = true;
        weft_fail(l->err, WEFT_UNSUPPORTED, "it chooses the pixels that %s makes",
                  maker_for(requester)->filter.name);
        return weft_element_demote(l->description, requester, l->err);
    }
    unsigned *traits = WEFT_NEW(l->arena, unsigned, group->member_count);
    if (!traits)
        return weft_fail_memory(l->err);
    WeftStatus status = make_chain(l, group);
    if (status != WEFT_OK)
        return status;
    WeftAvFormat format = weft_edge_of(l, group->inputs[0])->format;
    format.foreign = NULL;
    if (group->gate)
        pass_gate(l, group, &format);
    status = weft_chain_survey(&group->chain, &format.video, traits, l->err);
    if (status == WEFT_OK) {
        set_format(l, group, group->outputs[0], &format);
        *again = learn_traits(l, group, traits);
    }
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;

    size_t step;
    status = find_failing_step(l, &group->chain, &step);
    /* The tags that colorspace misses may be set by libavfilter once frames flow. */
    const WeftElement *before = group->inputs[0].element;
    const bool awaits_tags = status == WEFT_INVALID && !before->source && !before->native &&
                             strcmp(group->members[step]->filter.name, "colorspace") == 0;
    if (status == WEFT_UNSUPPORTED || awaits_tags)
        status = weft_element_demote(l->description, group->members[step], l->err);
    *again = true;
    return status == WEFT_OK ? WEFT_OK : weft_lower_blame(l, group->members[step], status);
}

static const char *write_graph(WeftLowering *l, const WeftGroup *group)
{
    WeftText text = {0};
    size_t inputs = 0, outputs = 0;
    for (size_t i = 0; i < group->member_count; i++) {
        const WeftElement *filter = group->members[i];
        weft_text_printf(&text, "%s", i ? ";" : "");
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            const WeftPort from = filter->inputs[pad];
            if (weft_vertex_of(l, from.element)->group == group)
                weft_text_printf(&text, "[link%zu_%zu]", from.element->index, from.pad);
            else
                weft_text_printf(&text, "[in%zu]", inputs++);
        }
        weft_element_write(filter, &text);
        for (size_t pad = 0; pad < filter->pads.output_count; pad++) {
            if (outputs < group->output_count && group->outputs[outputs].element == filter &&
                group->outputs[outputs].pad == pad)
                weft_text_printf(&text, "[out%zu]", outputs++);
            else
                weft_text_printf(&text, "[link%zu_%zu]", filter->index, pad);
        }
    }
    return weft_lower_keep_text(l, &text);
}

static WeftStatus settle_libavfilter(WeftLowering *l, WeftGroup *group)
{
    WeftAvFormat *inputs = WEFT_NEW(l->arena, WeftAvFormat, group->input_count);
    WeftAvFormat *formats = WEFT_NEW(l->arena, WeftAvFormat, group->output_count);
    WeftAvFilterOutput *outputs = WEFT_NEW(l->arena, WeftAvFilterOutput, group->output_count);
    WeftAvFiltersDesc desc = {.text = write_graph(l, group),
                              .inputs = inputs,
                              .input_count = group->input_count,
                              .outputs = outputs,
                              .output_count = group->output_count};
    if (!inputs || !formats || !outputs || !desc.text)
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < group->member_count && !desc.scale_flags; i++)
        desc.scale_flags = group->members[i]->filter.scale_flags;
    desc.passes_bounds = group->input_count == 1 || l->desc->is_island;
    for (size_t i = 0; i < group->member_count; i++)
        desc.passes_bounds &= weft_element_keeps_time(group->members[i]);
    for (size_t i = 0; i < group->input_count; i++)
        inputs[i] = weft_edge_of(l, group->inputs[i])->format;
    for (size_t i = 0; i < group->output_count; i++) {
        const WeftEdge *edge = weft_edge_of(l, group->outputs[i]);
        outputs[i].native = edge->feeds_kernel || edge->is_tapped;
        /* Video is converted for its encoder afterwards, by a kernel. */
        if (edge->route && weft_port_kind(group->outputs[i]) == WEFT_AV_AUDIO)
            outputs[i].track = edge->route->av;
    }
    WeftStatus status = weft_description_need_av(l->description, l->err);
    if (status == WEFT_OK)
        status = weft_av_filters_open(l->description->av, &desc, &group->filters, formats, l->err);
    if (status != WEFT_OK)
        return group->member_count == 1 ? weft_lower_blame(l, group->members[0], status) : status;
    for (size_t i = 0; i < group->output_count; i++)
        set_format(l, group, group->outputs[i], &formats[i]);
    return WEFT_OK;
}

/* The `format` before a function says what that works in, not what a file should get. */
static WeftStatus settle_call(WeftLowering *l, const WeftGroup *group)
{
    const WeftPort from = group->inputs[0];
    WeftEdge *edge = weft_edge_of(l, group->outputs[0]);
    const WeftStatus status = weft_call_format(
        group->members[0]->function, &weft_edge_of(l, from)->format, &edge->format, l->err);
    edge->kept = edge->format.video;
    if (status != WEFT_OK || edge->format.kind != WEFT_AV_VIDEO ||
        weft_has_only_taps(l->description))
        return status;
    const WeftElement *before = from.element;
    const WeftPort *origin = !before->source && strcmp(before->filter.name, "format") == 0
                                 ? main_input(l, weft_vertex_of(l, before)->group, from)
                                 : &from;
    const WeftEdge *input = origin ? weft_edge_of(l, *origin) : NULL;
    if (input && input->format.kind == WEFT_AV_VIDEO && !input->format.foreign &&
        input->kept.pixels->model != WEFT_MODEL_GRAY)
        edge->kept = input->kept;
    return WEFT_OK;
}

WeftStatus weft_lower_formats(WeftLowering *l, bool *again)
{
    *again = false;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < l->description->element_count && status == WEFT_OK; i++)
        if (l->description->elements[i]->source)
            status = settle_stream(l, l->description->elements[i]);
    for (size_t i = 0; i < l->group_count && status == WEFT_OK && !*again; i++) {
        WeftGroup *group = l->groups[i];
        status = group->native                 ? settle_kernel(l, group, again)
                 : group->members[0]->function ? settle_call(l, group)
                                               : settle_libavfilter(l, group);
    }
    return status;
}
