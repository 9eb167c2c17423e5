/* Moving trim, setpts and fps to the edge of a kernel.
 *
 * They choose frames and relabel them, so they can change places with any filter whose result
 * depends on its input's pixels alone. They go up, so that dropped frames are never computed,
 * unless they only repeat frames or would still be between two kernels. */
#include <string.h>

#include "lower/lowering.h"
#include "plan/filters/expr.h"
#include "plan/filters/syntax.h"

static bool can_be_crossed(const WeftLowering *l, const WeftElement *filter)
{
    return filter->native && weft_filter_is_timeless(l, filter);
}

/* The nearest filter that all the frames of `entry` go through, with no others and only by way of
 * filters that can be crossed; or NULL. */
static WeftElement *region_exit(WeftLowering *l, WeftPort entry)
{
    const size_t mark = ++l->last_mark;
    size_t open = weft_edge_of(l, entry)->readers;
    for (size_t i = weft_vertex_of(l, entry.element)->rank; i < l->filter_count; i++) {
        WeftElement *filter = l->filters[i];
        size_t inside = 0;
        for (size_t pad = 0; pad < filter->pads.input_count; pad++)
            inside += weft_port_equal(filter->inputs[pad], entry) ||
                      weft_vertex_of(l, filter->inputs[pad].element)->mark == mark;
        if (!inside)
            continue;
        if (inside < filter->pads.input_count || !can_be_crossed(l, filter))
            return NULL;
        if (open == inside)
            return filter;
        open += weft_vertex_of(l, filter)->edges[0].readers - inside;
        weft_vertex_of(l, filter)->mark = mark;
    }
    return NULL;
}

/* The reverse: the port whose region ends at `last`, or no port. */
static WeftPort region_entry(WeftLowering *l, const WeftElement *last)
{
    for (const WeftElement *at = last; can_be_crossed(l, at); at = at->inputs[0].element)
        if (region_exit(l, at->inputs[0]) == last)
            return at->inputs[0];
    return (WeftPort){0};
}

static void redirect(WeftLowering *l, WeftPort from, WeftPort to)
{
    for (size_t i = 0; i < l->filter_count; i++)
        for (size_t pad = 0; pad < l->filters[i]->pads.input_count; pad++)
            if (weft_port_equal(l->filters[i]->inputs[pad], from))
                l->filters[i]->inputs[pad] = to;
    for (size_t i = 0; i < l->route_count; i++)
        if (!weft_route_takes_packets(&l->routes[i]) &&
            weft_port_equal(l->routes[i].track->from, from))
            l->routes[i].track->from = to;
}

/* Puts the filter after `port`: for all of its readers, or for `only`. */
static WeftStatus move(WeftLowering *l, WeftElement *filter, WeftPort port, WeftElement *only)
{
    const WeftPort own = {filter, 0};
    redirect(l, own, filter->inputs[0]);
    if (only)
        only->inputs[0] = own;
    else
        redirect(l, port, own);
    filter->inputs[0] = port;
    return weft_lower_sort(l);
}

static WeftStatus move_up(WeftLowering *l, WeftElement *filter)
{
    WeftPort port = filter->inputs[0];
    WeftElement *only = filter;
    while (can_be_crossed(l, port.element) && (!only || weft_edge_of(l, port)->readers == 1)) {
        WeftElement *above = port.element;
        const bool is_single = above->pads.input_count == 1;
        const WeftPort entry = is_single ? above->inputs[0] : region_entry(l, above);
        if (!entry.element)
            break;
        port = entry;
        only = is_single ? above : NULL;
    }
    if (only == filter)
        return WEFT_OK;
    filter->placement = "it is moved before the kernel, which then computes no frame in vain";
    return move(l, filter, port, only);
}

/* Does so only if that takes it past every native filter that follows. */
static WeftStatus move_down(WeftLowering *l, WeftElement *filter)
{
    WeftPort port = {filter, 0};
    for (WeftElement *last; (last = region_exit(l, port)) != NULL;)
        port = (WeftPort){last, 0};
    if (port.element == filter || weft_edge_of(l, port)->feeds_kernel)
        return WEFT_OK;
    const WeftPort written = l->memos[filter->index].inputs[0];
    filter->placement =
        weft_port_equal(port, written) ? NULL : "it is moved after the kernel, to keep that whole";
    return move(l, filter, port, NULL);
}

/* The rate that an fps filter asks for, or 0 if it is not a plain number. */
static double rate_asked(const WeftElement *filter)
{
    WeftArena arena = {0};
    WeftArgument *arguments = NULL;
    WeftError ignored;
    size_t count = 0;
    const char *text = "25";
    double rate = 0;
    if (weft_arguments_parse(&arena, filter->filter.options, &arguments, &count, &ignored) ==
        WEFT_OK) {
        for (size_t i = 0; i < count; i++)
            if (arguments[i].key ? strcmp(arguments[i].key, "fps") == 0 : i == 0)
                text = arguments[i].value;
        if (weft_expr_constant(text, &rate, &ignored) != WEFT_OK)
            rate = 0;
    }
    weft_arena_release(&arena);
    return rate;
}

static bool is_fps(const WeftElement *element)
{
    return !element->source && strcmp(element->filter.name, "fps") == 0;
}

/* A guess, on which only speed depends. */
static bool repeats_frames(const WeftElement *filter)
{
    if (!is_fps(filter))
        return false;
    double asked = rate_asked(filter);
    const WeftElement *at = filter->inputs[0].element;
    for (; at->pads.input_count && !is_fps(at); at = at->inputs[0].element)
        if (at->native && weft_filter_timing(at->native)->per_field)
            asked /= 2;
    if (!at->source)
        return is_fps(at) && asked > rate_asked(at);
    const WeftRational rate = weft_element_stream(at)->format.frame_rate;
    return rate.num > 0 && asked * rate.den > rate.num * 1.0001;
}

/* Whether it stands between filters that could otherwise be one kernel. */
static bool follows_kernel(const WeftLowering *l, const WeftElement *filter)
{
    WeftPort port = filter->inputs[0];
    while (weft_element_retimes(port.element) && weft_edge_of(l, port)->readers == 1)
        port = port.element->inputs[0];
    return port.element->native && weft_edge_of(l, port)->readers == 1;
}

WeftStatus weft_lower_retiming(WeftLowering *l)
{
    WeftElement **movers = WEFT_NEW(l->arena, WeftElement *, l->filter_count);
    if (!movers)
        return weft_fail_memory(l->err);
    size_t count = 0;
    for (size_t i = 0; i < l->filter_count; i++)
        if (weft_element_retimes(l->filters[i]))
            movers[count++] = l->filters[i];
    l->heeds_time = count > 0;

    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = move_up(l, movers[i]);
    for (size_t i = count; i-- > 0 && status == WEFT_OK;)
        if (follows_kernel(l, movers[i]) || repeats_frames(movers[i]))
            status = move_down(l, movers[i]);
    for (size_t i = 0; i < count; i++) {
        WeftElement *filter = movers[i];
        if (follows_kernel(l, filter) && weft_vertex_of(l, filter)->edges[0].feeds_kernel)
            filter->placement = "it divides the kernel, since a filter on each side depends on "
                                "time, on other frames or on another stream";
        else if (!filter->placement)
            filter->placement = "it stays where it was written";
    }
    return status;
}
