/* Joining filters into nodes.
 *
 * Each filter gets a level, which rises along every edge that cannot be inside a node. Only
 * neighbours of one level join in a libavfilter graph, and a kernel has one result, so the
 * nodes cannot form a cycle. */
#include <stdlib.h>

#include "lower/lowering.h"

static bool can_join(const WeftLowering *l, WeftPort from, const WeftElement *reader)
{
    const WeftElement *producer = from.element;
    if (reader->native)
        return weft_vertex_of(l, producer)->kernel == weft_vertex_of(l, reader)->kernel;
    if (reader->function || producer->function)
        return false;
    return !producer->source && !producer->native && weft_edge_of(l, from)->readers == 1 &&
           (!l->desc->chunking || weft_chunking_may_join(producer, reader));
}

/* Gives each filter the lowest level that it can have. */
static void set_levels(WeftLowering *l)
{
    for (size_t i = 0; i < l->filter_count; i++) {
        const WeftElement *filter = l->filters[i];
        size_t level = 1;
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            const WeftPort from = filter->inputs[pad];
            const size_t below = weft_vertex_of(l, from.element)->level;
            level = WEFT_MAX(level, below + !can_join(l, from, filter));
        }
        weft_vertex_of(l, filter)->level = level;
    }
}

/* Raises each of libavfilter's filters to the level of a reader that it can then join. */
static WeftStatus raise_levels(WeftLowering *l)
{
    typedef struct {
        size_t level; /* The highest that its readers allow, or 0 if it has none. */
        bool joins;
    } Ceiling;
    Ceiling *ceilings = WEFT_NEW(l->arena, Ceiling, l->description->element_count);
    if (!ceilings)
        return weft_fail_memory(l->err);
    for (size_t i = l->filter_count; i-- > 0;) {
        const WeftElement *filter = l->filters[i];
        WeftVertex *vertex = weft_vertex_of(l, filter);
        if (!filter->native && ceilings[filter->index].joins)
            vertex->level = ceilings[filter->index].level;
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            const bool joins = can_join(l, filter->inputs[pad], filter);
            const size_t level = vertex->level - !joins;
            Ceiling *ceiling = &ceilings[filter->inputs[pad].element->index];
            if (!ceiling->level || level < ceiling->level || (level == ceiling->level && joins))
                *ceiling = (Ceiling){level, joins};
        }
    }
    return WEFT_OK;
}

static WeftVertex *leader_of(const WeftLowering *l, const WeftElement *element)
{
    size_t at = element->index;
    while (l->vertices[at].joined != at)
        at = l->vertices[at].joined = l->vertices[l->vertices[at].joined].joined;
    return &l->vertices[at];
}

static void join_neighbours(WeftLowering *l)
{
    for (size_t i = 0; i < l->filter_count; i++) {
        const WeftElement *filter = l->filters[i];
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            const WeftPort from = filter->inputs[pad];
            const bool level =
                weft_vertex_of(l, from.element)->level == weft_vertex_of(l, filter)->level;
            if (can_join(l, from, filter) && (filter->native || level))
                leader_of(l, from.element)->joined = leader_of(l, filter)->joined;
            else
                weft_edge_of(l, from)->leaves_group = true;
        }
    }
}

static WeftStatus count_members(WeftLowering *l)
{
    l->group_count = 0;
    l->groups = WEFT_NEW(l->arena, WeftGroup *, l->filter_count);
    WeftGroup *groups = WEFT_NEW(l->arena, WeftGroup, l->filter_count);
    if (!l->groups || !groups)
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < l->filter_count; i++) {
        const WeftElement *filter = l->filters[i];
        WeftVertex *vertex = weft_vertex_of(l, filter), *leader = leader_of(l, filter);
        if (!leader->group) {
            leader->group = l->groups[l->group_count] = &groups[l->group_count];
            l->group_count++;
        }
        WeftGroup *group = vertex->group = leader->group;
        group->native = filter->native != NULL;
        group->level = WEFT_MAX(group->level, vertex->level);
        if (vertex->is_gate)
            group->gate = filter;
        group->drops_first |= filter->native && weft_filter_timing(filter->native)->drops_first;
        group->member_count++;
        group->input_count += filter->pads.input_count;
        group->output_count += filter->pads.output_count;
    }
    return WEFT_OK;
}

static WeftStatus list_members(WeftLowering *l)
{
    for (size_t i = 0; i < l->group_count; i++) {
        WeftGroup *group = l->groups[i];
        group->members = WEFT_NEW(l->arena, WeftElement *, group->member_count);
        group->inputs = WEFT_NEW(l->arena, WeftPort, group->input_count);
        group->outputs = WEFT_NEW(l->arena, WeftPort, group->output_count);
        if (!group->members || !group->inputs || !group->outputs)
            return weft_fail_memory(l->err);
        group->member_count = group->input_count = group->output_count = 0;
    }
    for (size_t i = 0; i < l->filter_count; i++) {
        WeftElement *filter = l->filters[i];
        WeftVertex *vertex = weft_vertex_of(l, filter);
        WeftGroup *group = vertex->group;
        group->members[group->member_count++] = filter;
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            const WeftPort from = filter->inputs[pad];
            if (weft_vertex_of(l, from.element)->group != group)
                group->inputs[group->input_count++] = from;
        }
        for (size_t pad = 0; pad < filter->pads.output_count; pad++)
            if (vertex->edges[pad].leaves_group || !vertex->edges[pad].readers)
                group->outputs[group->output_count++] = (WeftPort){filter, pad};
    }
    return WEFT_OK;
}

static int compare_groups(const void *a, const void *b)
{
    const WeftGroup *x = *(WeftGroup *const *)a, *y = *(WeftGroup *const *)b;
    if (x->level != y->level)
        return x->level < y->level ? -1 : 1;
    return (x > y) - (x < y);
}

WeftStatus weft_lower_groups(WeftLowering *l)
{
    set_levels(l);
    WeftStatus status = raise_levels(l);
    if (status != WEFT_OK)
        return status;
    join_neighbours(l);
    status = count_members(l);
    if (status == WEFT_OK)
        status = list_members(l);
    if (status == WEFT_OK)
        qsort(l->groups, l->group_count, sizeof *l->groups, compare_groups);
    return status;
}
