/* A pool of threads for short parallel loops. */
#include <stdlib.h>

#include "base/thread.h"

/* A pass over a frame lasts about a millisecond, and waking a sleeping thread can take a tenth of
 * that. So a thread watches for this long before it sleeps. */
enum { SPIN_NS = 50000, SPINS_PER_LOOK = 32 };
enum { FEW_WORKERS = 3 };

/* Keeps a batch's counter, which each thread overshoots once, far from wrapping. */
enum { LARGEST_BATCH = 1 << 30 };

/* Lives on its caller's stack. */
typedef struct Batch {
    struct Batch *next;
    WeftTaskFn run;
    void *user;
    uint32_t first;
    int32_t count;
    WeftAtomic claimed;
    WeftAtomic helpers; /* Pool threads that may still touch this batch. */
} Batch;

typedef struct Worker {
    WeftWorkers *pool;
    WeftThread *thread;
    uint32_t index;
} Worker;

struct WeftWorkers {
    WeftMonitor *work; /* Guards `batches` and `stopping`; idle workers sleep on it. */
    WeftMonitor *done; /* Callers sleep on it until their helpers have left. */
    Batch *batches;    /* Oldest first. */
    bool stopping;
    int avoided_core;
    WeftAtomic news; /* Changes with each new batch, so that it can be watched without the lock. */
    uint32_t worker_count;
    Worker *workers;
};

/* Whether the counter changed from `value` within the time allowed. */
static bool spin_while_equal(const WeftAtomic *counter, int32_t value)
{
    const int64_t deadline = weft_clock_ns() + SPIN_NS;
    do {
        for (int i = 0; i < SPINS_PER_LOOK; i++) {
            if (weft_atomic_load(counter) != value)
                return true;
            weft_spin_pause();
        }
    } while (weft_clock_ns() < deadline);
    return false;
}

static void batch_drain(Batch *batch, uint32_t worker)
{
    for (int32_t task; (task = weft_atomic_add(&batch->claimed, 1) - 1) < batch->count;)
        batch->run(batch->user, batch->first + (uint32_t)task, worker);
}

/* Waits for a batch with tasks left, and joins it. NULL when the pool stops. */
static Batch *join_next_batch(WeftWorkers *pool)
{
    Batch *batch = NULL;
    weft_monitor_lock(pool->work);
    while (!pool->stopping) {
        batch = pool->batches;
        while (batch && weft_atomic_load(&batch->claimed) >= batch->count)
            batch = batch->next;
        if (batch) {
            weft_atomic_add(&batch->helpers, 1);
            break;
        }
        const int32_t seen = weft_atomic_load(&pool->news);
        weft_monitor_unlock(pool->work);
        (void)spin_while_equal(&pool->news, seen);
        weft_monitor_lock(pool->work);
        if (weft_atomic_load(&pool->news) == seen)
            weft_monitor_wait(pool->work);
    }
    weft_monitor_unlock(pool->work);
    return batch;
}

static void worker_main(void *user)
{
    const Worker *worker = user;
    WeftWorkers *pool = worker->pool;
    for (Batch *batch; (batch = join_next_batch(pool)) != NULL;) {
        batch_drain(batch, worker->index);
        if (weft_atomic_add(&batch->helpers, -1) == 0) {
            weft_monitor_lock(pool->done);
            weft_monitor_wake_all(pool->done);
            weft_monitor_unlock(pool->done);
        }
    }
}

/* Puts `to` where `from` is in the list; NULL stands for its end. */
static void replace_batch(WeftWorkers *pool, const Batch *from, Batch *to)
{
    Batch **link = &pool->batches;
    while (*link && *link != from)
        link = &(*link)->next;
    *link = to;
}

/* With few cores, Linux often wakes a worker on its waker's core, where it waits until the work is
 * over. Among many, it finds an idle one by itself. */
static void keep_workers_away(WeftWorkers *pool)
{
    const int core = weft_current_core();
    if (pool->worker_count > FEW_WORKERS || core == pool->avoided_core)
        return;
    pool->avoided_core = core;
    for (uint32_t i = 0; i < pool->worker_count; i++)
        weft_thread_avoid_core(pool->workers[i].thread, core);
}

static void batch_run(WeftWorkers *pool, Batch *batch)
{
    weft_monitor_lock(pool->work);
    keep_workers_away(pool);
    replace_batch(pool, NULL, batch);
    weft_atomic_add(&pool->news, 1);
    weft_monitor_unlock(pool->work);
    if ((uint32_t)batch->count > pool->worker_count)
        weft_monitor_wake_all(pool->work);
    else
        for (int32_t i = 1; i < batch->count; i++)
            weft_monitor_wake_one(pool->work);

    batch_drain(batch, 0);

    weft_monitor_lock(pool->work);
    replace_batch(pool, batch, batch->next);
    weft_monitor_unlock(pool->work);
    for (int32_t left; (left = weft_atomic_load(&batch->helpers)) != 0;) {
        if (spin_while_equal(&batch->helpers, left))
            continue;
        weft_monitor_lock(pool->done);
        while (weft_atomic_load(&batch->helpers) != 0)
            weft_monitor_wait(pool->done);
        weft_monitor_unlock(pool->done);
    }
}

void weft_workers_run(WeftWorkers *workers, uint32_t count, WeftTaskFn run, void *user)
{
    if (count == 1 || workers->worker_count == 0) {
        for (uint32_t task = 0; task < count; task++)
            run(user, task, 0);
        return;
    }
    for (uint32_t first = 0; first < count;) {
        const uint32_t size = WEFT_MIN(count - first, (uint32_t)LARGEST_BATCH);
        Batch batch = {.run = run, .user = user, .first = first, .count = (int32_t)size};
        batch_run(workers, &batch);
        first += size;
    }
}

WeftStatus weft_workers_create(uint32_t threads, WeftWorkers **out, WeftError *err)
{
    *out = NULL;
    WeftWorkers *pool = calloc(1, sizeof *pool);
    if (!pool)
        return weft_fail_memory(err);
    pool->avoided_core = -1;
    pool->work = weft_monitor_create();
    pool->done = weft_monitor_create();
    pool->workers = calloc(WEFT_MAX(threads, 1), sizeof *pool->workers);
    if (!pool->work || !pool->done || !pool->workers) {
        weft_workers_destroy(pool);
        return weft_fail_memory(err);
    }
    for (uint32_t index = 1; index < threads; index++) {
        Worker *worker = &pool->workers[pool->worker_count];
        *worker = (Worker){.pool = pool, .index = index};
        const WeftStatus status = weft_thread_start(worker_main, worker, &worker->thread, err);
        if (status != WEFT_OK) {
            weft_workers_destroy(pool);
            return status;
        }
        pool->worker_count++;
    }
    *out = pool;
    return WEFT_OK;
}

void weft_workers_destroy(WeftWorkers *workers)
{
    if (!workers)
        return;
    if (workers->worker_count) {
        weft_monitor_lock(workers->work);
        workers->stopping = true;
        weft_atomic_add(&workers->news, 1);
        weft_monitor_wake_all(workers->work);
        weft_monitor_unlock(workers->work);
    }
    for (uint32_t i = 0; i < workers->worker_count; i++)
        weft_thread_join(workers->workers[i].thread);
    weft_monitor_destroy(workers->work);
    weft_monitor_destroy(workers->done);
    free(workers->workers);
    free(workers);
}
