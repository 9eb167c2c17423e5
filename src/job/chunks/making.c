/* Making the missing chunks, and joining them. The join follows one chunk behind, on a thread of
 * its own, so that the sound is encoded beside the video, as in a plain run. */
#include "job/chunks/state.h"

enum { POLL_NS = 10000000 }; /* A cancel may come from a signal handler, so it wakes nobody. */

typedef struct Follower {
    WeftJob *job;
    WeftThread *thread;
    WeftMonitor *monitor;
    size_t ready; /* The chunks before this one are whole. */
    WeftStatus status;
    WeftError fault;
} Follower;

/* Others may have made chunks since the split. The join reads every byte again. */
static WeftStatus make_if_missing(WeftJob *job, size_t index, int32_t *delay, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    const WeftAvChunks *list = &chunks->manifest.chunks;
    WeftAvReceipt receipt;
    WeftStatus status =
        weft_av_chunk_check(list, index, chunks->was_done[index], &job->cancel, &receipt, err);
    if (status == WEFT_DAMAGED)
        weft_log(&job->description.av_desc.log, WEFT_LOG_WARNING, "%s, so it is made again",
                 err->message);
    if (status == WEFT_OK && !chunks->was_done[index])
        weft_chunks_count_done(chunks, index, receipt.bytes, &chunks->done);
    if (status == WEFT_END || status == WEFT_DAMAGED) {
        status = weft_chunks_make_one(job, index, err);
        if (status == WEFT_OK)
            status = weft_av_chunk_check(list, index, true, &job->cancel, &receipt, err);
    }
    if (status == WEFT_OK)
        *delay = WEFT_MAX(*delay, receipt.delay);
    return status == WEFT_END ? weft_fail(err, WEFT_IO, "%s has been removed during the run",
                                          list->items[index].path)
                              : status;
}

static WeftStatus await_chunk(void *user, const WeftNode *waiter, size_t index, WeftError *err)
{
    Follower *follower = user;
    const int64_t start = weft_clock_ns();
    weft_monitor_lock(follower->monitor);
    while (index >= follower->ready && !weft_atomic_load(&follower->job->cancel))
        weft_monitor_wait_for(follower->monitor, POLL_NS);
    const bool is_ready = index < follower->ready;
    weft_monitor_unlock(follower->monitor);
    follower->job->chunks->waiter = waiter;
    follower->job->chunks->waited_ns += weft_clock_ns() - start;
    return is_ready ? WEFT_OK : weft_fail(err, WEFT_CANCELLED, "cancelled");
}

static void announce(Follower *follower, size_t ready)
{
    weft_monitor_lock(follower->monitor);
    follower->ready = ready;
    weft_monitor_wake_all(follower->monitor);
    weft_monitor_unlock(follower->monitor);
}

static void follow(void *user)
{
    Follower *follower = user;
    follower->status = weft_network_run(follower->job->lowered.graph, &follower->fault);
    if (follower->status != WEFT_OK)
        weft_job_cancel(follower->job);
}

/* The join must know the encoder's delay from its start, and only a long chunk shows all of it. */
static bool may_follow(const WeftJob *job, size_t made)
{
    const WeftAvChunks *list = &job->chunks->manifest.chunks;
    return job->threads > 1 && made + 1 < list->count &&
           list->items[made].count > WEFT_AV_MOST_DELAY;
}

static WeftStatus make_all(WeftJob *job, Follower *follower, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    WeftAvPass *join = &chunks->join.pass;
    const size_t count = chunks->manifest.chunks.count;
    int32_t delay = 0;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        announce(follower, i);
        status = make_if_missing(job, i, &delay, err);
        if (status != WEFT_OK || follower->thread)
            continue;
        join->delay = delay;
        if (may_follow(job, i))
            status = weft_thread_start(follow, follower, &follower->thread, err);
    }
    return status;
}

WeftStatus weft_chunks_run(WeftJob *job, WeftError *err)
{
    WeftChunks *chunks = job->chunks;
    WeftStatus status = weft_chunks_split(job, err);
    chunks->done = chunks->resumed;
    if (status != WEFT_OK || chunks->is_joined)
        return status;
    Follower follower = {.job = job, .monitor = weft_monitor_create()};
    if (!follower.monitor)
        return weft_fail_memory(err);
    for (size_t i = 0; i < chunks->manifest.source_count; i++)
        chunks->join.cues[i].listing = chunks->manifest.sources[i].listing;
    chunks->join.pass.await = await_chunk;
    chunks->join.pass.user = &follower;

    weft_atomic_store(&chunks->is_making, 1);
    status = make_all(job, &follower, err);
    weft_atomic_store(&chunks->is_making, 0);
    if (status == WEFT_OK)
        announce(&follower, chunks->manifest.chunks.count);
    else if (follower.thread)
        weft_job_cancel(job);
    if (status == WEFT_OK && !follower.thread)
        follow(&follower);
    weft_thread_join(follower.thread);
    chunks->join.pass.await = NULL;
    chunks->join.pass.user = NULL;
    weft_monitor_destroy(follower.monitor);
    /* Whichever failed first has cancelled the other. */
    if (follower.status != WEFT_OK && (status == WEFT_OK || status == WEFT_CANCELLED))
        return weft_fail(err, follower.status, "%s", follower.fault.message);
    return status;
}

bool weft_chunks_are_being_made(const WeftChunks *chunks)
{
    return chunks && weft_atomic_load(&chunks->is_making);
}
