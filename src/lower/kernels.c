/* Choosing the native filters that share a kernel.
 *
 * A filter joins a kernel if all its readers are in it. So a kernel has one result, branches that
 * meet again are inside it, and no cycle can pass through it.
 *
 * All pictures in a kernel belong to one sequence of frames. A filter that makes a new sequence, by
 * lining up streams or by doubling frames, is its kernel's gate: a node ahead of the kernel does
 * that work, and so only filters that cannot tell may come before the gate. */
#include "lower/lowering.h"

enum { OTHER_FRAMES = WEFT_TRAIT_PAST | WEFT_TRAIT_FUTURE };

/* What a filter's readers, and theirs within the kernel, ask of it. */
typedef struct Demands {
    WeftElement *kernel; /* The last filter of the readers' kernel. */
    size_t readers;      /* In that kernel. */
    unsigned traits;
    bool has_gate;
    bool is_repeated; /* Its frames may be used many times over. */
} Demands;

bool weft_filter_is_timeless(const WeftLowering *l, const WeftElement *filter)
{
    const WeftFilterTiming *timing = weft_filter_timing(filter->native);
    return !timing->drops_first && !timing->per_field &&
           !(l->memos[filter->index].traits & (WEFT_TRAIT_TIME | OTHER_FRAMES));
}

/* Two ports of one clock have frames at the same times. */
static WeftPort clock_of(const WeftLowering *l, WeftPort port)
{
    return port.element->native ? weft_vertex_of(l, port.element)->clock : port;
}

static void find_gates(WeftLowering *l)
{
    for (size_t i = 0; i < l->filter_count; i++) {
        WeftElement *filter = l->filters[i];
        if (!filter->native)
            continue;
        WeftVertex *vertex = weft_vertex_of(l, filter);
        const WeftFilterTiming *timing = weft_filter_timing(filter->native);
        vertex->clock = clock_of(l, filter->inputs[0]);
        vertex->is_gate = timing->per_field;
        for (size_t pad = 1; pad < filter->pads.input_count; pad++)
            vertex->is_gate |= !weft_port_equal(clock_of(l, filter->inputs[pad]), vertex->clock);
        if (vertex->is_gate || timing->drops_first) {
            vertex->clock = (WeftPort){filter, 0};
            l->heeds_time = true;
        }
    }
}

/* A logo is better scaled once than for each frame that it is laid on. */
static bool may_be_still(const WeftLowering *l, WeftPort port)
{
    const WeftElement *origin = clock_of(l, port).element;
    if (!origin->source || origin->source->is_feed)
        return false;
    const WeftRational rate = weft_element_stream(origin)->format.frame_rate;
    return origin->source->info.duration_s * rate.num < 1.5 * rate.den;
}

static bool meets(const WeftLowering *l, const WeftElement *filter, const Demands *demands)
{
    const WeftVertex *vertex = weft_vertex_of(l, filter);
    const WeftFilterTiming *timing = weft_filter_timing(filter->native);
    if (!demands->kernel || demands->readers != vertex->edges[0].readers || demands->is_repeated)
        return false;
    if (demands->has_gate && (filter->pads.input_count > 1 || !weft_filter_is_timeless(l, filter)))
        return false;
    /* It would be computed again for each frame that is looked at. */
    if ((demands->traits & WEFT_TRAIT_FUTURE) &&
        (l->memos[filter->index].traits & WEFT_TRAIT_COSTLY))
        return false;
    /* The frame is dropped only after the kernel. */
    if (timing->drops_first && (demands->traits & (WEFT_TRAIT_TIME | OTHER_FRAMES)))
        return false;
    /* Skipping the filter takes another plan, which remembers no frames. */
    return !(vertex->is_gate && timing->sync == WEFT_SYNC_MAIN && (demands->traits & OTHER_FRAMES));
}

WeftStatus weft_lower_kernels(WeftLowering *l)
{
    Demands *all = WEFT_NEW(l->arena, Demands, l->description->element_count);
    if (!all)
        return weft_fail_memory(l->err);
    find_gates(l);
    for (size_t i = l->filter_count; i-- > 0;) {
        WeftElement *filter = l->filters[i];
        if (!filter->native)
            continue;
        WeftVertex *vertex = weft_vertex_of(l, filter);
        const Demands own = meets(l, filter, &all[filter->index]) ? all[filter->index]
                                                                  : (Demands){.kernel = filter};
        const WeftFilterTiming *timing = weft_filter_timing(filter->native);
        vertex->kernel = own.kernel;
        for (size_t pad = 0; pad < filter->pads.input_count; pad++) {
            Demands *above = &all[filter->inputs[pad].element->index];
            above->kernel = above->kernel ? above->kernel : own.kernel;
            above->readers += above->kernel == own.kernel;
            above->traits |= own.traits | l->memos[filter->index].traits |
                             (timing->drops_first ? WEFT_TRAIT_PAST : 0);
            above->has_gate |= own.has_gate || vertex->is_gate;
            above->is_repeated |=
                vertex->is_gate && pad > 0 && may_be_still(l, filter->inputs[pad]);
        }
    }
    return WEFT_OK;
}
