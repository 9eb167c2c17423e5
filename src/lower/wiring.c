/* The edges between filters: their order, and the filters that are no more than wiring.
 *
 * Which filters are native changes as lowering learns more, so each round starts from the edges as
 * they were written. */
#include <string.h>

#include "lower/lowering.h"

static bool is_one_of(const WeftElement *element, const char *const *names)
{
    for (; element->filter.name && *names; names++)
        if (strcmp(element->filter.name, *names) == 0)
            return true;
    return false;
}

bool weft_element_retimes(const WeftElement *element)
{
    return is_one_of(element, (const char *const[]){"fps", "setpts", "settb", "trim", NULL});
}

static bool is_split(const WeftElement *element)
{
    return is_one_of(element, (const char *const[]){"split", NULL});
}

static bool ignores_pixels(const WeftElement *element)
{
    return weft_element_retimes(element) || is_split(element) ||
           is_one_of(element, (const char *const[]){"null", "sendcmd", "setdar", "setsar", NULL});
}

static bool is_wiring(const WeftLowering *l, const WeftElement *element)
{
    return weft_vertex_of(l, element)->is_wiring;
}

static WeftStatus remember_edges(WeftLowering *l)
{
    const WeftDescription *description = l->description;
    l->memos = WEFT_NEW(l->arena, WeftMemo, description->element_count);
    l->written_ends = WEFT_NEW(l->arena, WeftPort, l->route_count);
    if (!l->memos || !l->written_ends)
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < description->element_count; i++) {
        const WeftElement *element = description->elements[i];
        WeftPort *inputs = l->memos[i].inputs =
            WEFT_NEW(l->arena, WeftPort, element->pads.input_count);
        if (!inputs)
            return weft_fail_memory(l->err);
        memcpy(inputs, element->inputs, element->pads.input_count * sizeof *inputs);
    }
    for (size_t i = 0; i < l->route_count; i++)
        l->written_ends[i] = l->routes[i].track->from;
    return WEFT_OK;
}

static void restore_edges(const WeftLowering *l)
{
    for (size_t i = 0; i < l->description->element_count; i++) {
        WeftElement *element = l->description->elements[i];
        memcpy(element->inputs, l->memos[i].inputs, element->pads.input_count * sizeof(WeftPort));
        element->placement = NULL;
    }
    for (size_t i = 0; i < l->route_count; i++)
        l->routes[i].track->from = l->written_ends[i];
}

void weft_lower_unwire(WeftLowering *l)
{
    restore_edges(l);
    l->memos = NULL;
}

static WeftStatus start_round(WeftLowering *l)
{
    const WeftDescription *description = l->description;
    l->vertices = WEFT_NEW(l->arena, WeftVertex, description->element_count);
    l->filters = WEFT_NEW(l->arena, WeftElement *, description->element_count);
    if (!l->vertices || !l->filters)
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < description->element_count; i++) {
        WeftElement *element = description->elements[i];
        l->vertices[i] = (WeftVertex){
            .joined = i, .edges = WEFT_NEW(l->arena, WeftEdge, element->pads.output_count)};
        if (!l->vertices[i].edges)
            return weft_fail_memory(l->err);
    }
    restore_edges(l);
    return WEFT_OK;
}

static void count_readers(WeftLowering *l)
{
    const WeftDescription *description = l->description;
    for (size_t i = 0; i < description->element_count; i++)
        memset(l->vertices[i].edges, 0,
               description->elements[i]->pads.output_count * sizeof(WeftEdge));
    for (size_t i = 0; i < l->filter_count; i++) {
        const WeftElement *filter = l->filters[i];
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            WeftEdge *edge = weft_edge_of(l, filter->inputs[pad]);
            edge->readers++;
            edge->feeds_kernel |= filter->native != NULL;
            edge->is_tapped |= filter->function != NULL;
        }
    }
    for (size_t i = 0; i < l->route_count; i++) {
        if (weft_route_takes_packets(&l->routes[i]))
            continue;
        WeftEdge *edge = weft_edge_of(l, l->routes[i].track->from);
        edge->leaves_group = true;
        edge->is_tapped |= l->routes[i].sink->is_tap;
        edge->route = ++edge->readers == 1 ? &l->routes[i] : NULL;
    }
}

static bool follows_sorted(const WeftLowering *l, const WeftElement *filter)
{
    for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
        const WeftElement *producer = filter->inputs[pad].element;
        if (!producer->source && !weft_vertex_of(l, producer)->rank)
            return false;
    }
    return true;
}

WeftStatus weft_lower_sort(WeftLowering *l)
{
    const WeftDescription *description = l->description;
    l->filter_count = 0;
    for (size_t i = 0; i < description->element_count; i++)
        l->vertices[i].rank = 0;
    for (;;) {
        const size_t before = l->filter_count;
        const WeftElement *waiting = NULL;
        for (size_t i = 0; i < description->element_count; i++) {
            WeftElement *element = description->elements[i];
            if (element->source || l->vertices[i].rank || is_wiring(l, element))
                continue;
            if (follows_sorted(l, element)) {
                l->filters[l->filter_count++] = element;
                l->vertices[i].rank = l->filter_count;
            } else if (!waiting) {
                waiting = element;
            }
        }
        if (!waiting)
            break;
        if (l->filter_count == before)
            return weft_fail(l->err, WEFT_INVALID, "%s: the input of '%s' comes from a cycle",
                             waiting->filter.place, waiting->filter.name);
    }
    count_readers(l);
    return WEFT_OK;
}

/* A filter that ignores pixels goes with its neighbours. Among libavfilter's it would only cut
 * their graph in two, and force a conversion on pixels that we do not have. */
static WeftStatus leave_among_libavfilter(WeftLowering *l)
{
    /* Each looks through other filters that ignore pixels. */
    typedef struct {
        bool after_libavfilter, before_kernel, before_track;
    } Setting;
    Setting *settings = WEFT_NEW(l->arena, Setting, l->description->element_count);
    if (!settings)
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < l->filter_count; i++) {
        if (!ignores_pixels(l->filters[i]))
            continue;
        const WeftElement *from = l->filters[i]->inputs[0].element;
        settings[l->filters[i]->index].after_libavfilter =
            from->source           ? weft_element_stream(from)->format.foreign != NULL
            : ignores_pixels(from) ? settings[from->index].after_libavfilter
                                   : !from->native && !from->function;
    }
    for (size_t i = 0; i < l->route_count; i++)
        settings[l->routes[i].track->from.element->index].before_track = true;
    for (size_t i = l->filter_count; i-- > 0;) {
        WeftElement *filter = l->filters[i];
        const Setting own = settings[filter->index];
        const bool ignores = ignores_pixels(filter);
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            Setting *above = &settings[filter->inputs[pad].element->index];
            above->before_kernel |= ignores ? own.before_kernel : filter->native != NULL;
            above->before_track |= ignores && own.before_track;
        }
        if (!ignores || !filter->native || own.before_kernel ||
            (is_split(filter) ? own.before_track : !own.after_libavfilter))
            continue;
        weft_fail(l->err, WEFT_UNSUPPORTED, "it has no native neighbour, and copies no pixels");
        if (weft_element_demote(l->description, filter, l->err) == WEFT_NO_MEMORY)
            return WEFT_NO_MEMORY;
    }
    return WEFT_OK;
}

static void skip_wiring(const WeftLowering *l, WeftPort *port)
{
    if (is_wiring(l, port->element))
        *port = port->element->inputs[0];
}

/* A stream may have any number of readers, so those of a split read what it reads. */
static void dissolve_splits(WeftLowering *l)
{
    for (size_t i = 0; i < l->filter_count; i++) {
        WeftElement *filter = l->filters[i];
        for (size_t pad = 0; pad < filter->pads.input_count; pad++)
            skip_wiring(l, &filter->inputs[pad]);
        weft_vertex_of(l, filter)->is_wiring = filter->native && is_split(filter);
    }
    for (size_t i = 0; i < l->route_count; i++)
        skip_wiring(l, &l->routes[i].track->from);
}

WeftStatus weft_lower_wiring(WeftLowering *l)
{
    WeftStatus status = l->memos ? WEFT_OK : remember_edges(l);
    if (status == WEFT_OK)
        status = start_round(l);
    if (status == WEFT_OK)
        status = weft_lower_sort(l);
    if (status == WEFT_OK)
        status = leave_among_libavfilter(l);
    if (status != WEFT_OK)
        return status;
    dissolve_splits(l);
    return weft_lower_sort(l);
}
