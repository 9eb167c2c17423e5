/* A live job: ending it as though its inputs had ended, and what it has dropped. */
#include <inttypes.h>

#include "job/state.h"

/* What has not ended by then is fed by a filter that never ends, or has a long queue before it. */
enum { DRAIN_NS = 1000000000 };

int weft_job_stop(WeftJob *job)
{
    if (job->description.av_desc.is_live)
        weft_atomic_store(&job->stop, 1);
    return job->description.av_desc.is_live;
}

static bool feeds_output(const WeftJob *job, const WeftStream *stream)
{
    for (const WeftPart *part = job->lowered.parts; part; part = part->next)
        for (size_t i = 0; part->kind == WEFT_PART_WRITE && i < part->input_count; i++)
            if (part->inputs[i] == stream)
                return true;
    return false;
}

/* Whether it is an encoder, or a writer that has none to wait for. */
static bool begins_output(const WeftJob *job, const WeftNode *node)
{
    for (size_t i = 0; weft_node_input(node, i); i++)
        if (!feeds_output(job, weft_node_input(node, i)))
            return false;
    return true;
}

void weft_live_tick(WeftJob *job)
{
    if (!weft_atomic_load(&job->stop))
        return;
    if (!job->stopped_ns)
        job->stopped_ns = weft_clock_ns();
    const bool is_overdue = weft_clock_ns() - job->stopped_ns > DRAIN_NS;
    for (size_t i = 0; i < weft_network_node_count(job->lowered.graph); i++) {
        WeftNode *node = weft_network_node(job->lowered.graph, i);
        if (!weft_node_input(node, 0) || (is_overdue && begins_output(job, node)))
            weft_node_retire(node);
    }
}

void weft_live_poll(void *user)
{
    WeftJob *job = user;
    if (!job->planned && job->desc.interrupted && job->desc.interrupted(job->desc.user))
        weft_atomic_store(&job->cancel, 1);
}

uint64_t weft_live_dropped_frames(const WeftJob *job)
{
    return (uint32_t)weft_atomic_load(&weft_av_live_counts(job->description.av)->dropped_frames);
}

void weft_live_sum_up(const WeftJob *job)
{
    const uint64_t dropped = weft_live_dropped_frames(job);
    if (dropped > 0)
        weft_log(&job->description.av_desc.log, WEFT_LOG_WARNING, "%" PRIu64 " late %s dropped",
                 dropped, dropped == 1 ? "frame was" : "frames were");
}
