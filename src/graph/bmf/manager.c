#include "graph/bmf/manager.h"

#include <stdlib.h>

enum { CLOCK = 0 }; /* The input that ticks, for WEFT_MANAGER_CLOCK_SYNC. */

static size_t input_count(const WeftInputManager *manager)
{
    return manager->task->inputs.count;
}

static bool serves_jobs(const WeftInputManager *manager)
{
    return manager->task->seat.home->serves_jobs;
}

bool weft_manager_grow(WeftInputManager *manager, size_t count)
{
    return count <= input_count(manager) || (WEFT_GROW(manager->inputs, manager->capacity, count) &&
                                             weft_task_ports_resize(&manager->task->inputs, count));
}

void weft_manager_release(WeftInputManager *manager)
{
    for (size_t i = 0; i < manager->capacity; i++) {
        weft_task_queue_release(&manager->inputs[i].held);
        weft_packet_unref(manager->inputs[i].latest);
    }
    free(manager->inputs);
}

bool weft_manager_receive(WeftInputManager *manager, size_t input, WeftPacket *packet)
{
    WeftArrivals *arrivals = &manager->inputs[input];
    arrivals->has_ended |= weft_packet_is_eof(packet) && !serves_jobs(manager);
    return arrivals->has_ended || weft_task_queue_add(&arrivals->held, weft_packet_ref(packet));
}

void weft_manager_end(WeftInputManager *manager, size_t input, bool was_removed)
{
    manager->inputs[input].has_ended = true;
    manager->task->inputs.queues[input].is_removed |= was_removed;
}

static bool is_empty(const WeftArrivals *arrivals)
{
    return weft_task_queue_length(&arrivals->held) == 0;
}

static bool is_dry(const WeftArrivals *arrivals)
{
    return arrivals->has_ended && is_empty(arrivals);
}

/* Takes the reference. A module that is done with its job gets no more of it. */
static WeftStatus hand_over(WeftInputManager *manager, size_t input, WeftPacket *packet,
                            int64_t time, bool *moved, WeftError *err)
{
    if (manager->task->is_done) {
        weft_packet_unref(packet);
        return WEFT_OK;
    }
    *moved = true;
    return weft_task_ports_add(&manager->task->inputs, "input", input, packet, time, err);
}

static WeftStatus deliver_all(WeftInputManager *manager, bool *moved, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < input_count(manager); i++) {
        WeftArrivals *arrivals = &manager->inputs[i];
        while (status == WEFT_OK && !arrivals->is_spent && !is_empty(arrivals)) {
            WeftPacket *packet = weft_task_queue_give(&arrivals->held);
            manager->in_job = true;
            arrivals->is_spent = weft_packet_is_eof(packet);
            if (arrivals->is_spent)
                weft_packet_unref(packet);
            else
                status = hand_over(manager, i, packet, packet->time, moved, err);
        }
    }
    return status;
}

static void take_latest(WeftArrivals *arrivals)
{
    weft_packet_unref(arrivals->latest);
    arrivals->latest = weft_task_queue_give(&arrivals->held);
}

static WeftStatus repeat_latest(WeftInputManager *manager, int64_t time, bool *moved,
                                WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < input_count(manager) && status == WEFT_OK; i++)
        if (manager->inputs[i].latest && !manager->inputs[i].is_spent)
            status =
                hand_over(manager, i, weft_packet_ref(manager->inputs[i].latest), time, moved, err);
    return status;
}

/* The packets of one time arrive together. The first input that has not ended leads: each of its
 * packets goes with the latest of every other, at its own time. */
static WeftStatus deliver_frames(WeftInputManager *manager, bool *moved, WeftError *err)
{
    size_t leader = 0;
    while (leader < input_count(manager) && is_dry(&manager->inputs[leader]))
        leader++;
    const bool leads = leader < input_count(manager) && !is_empty(&manager->inputs[leader]);
    for (size_t i = 0; i < input_count(manager); i++)
        if (!is_empty(&manager->inputs[i]))
            take_latest(&manager->inputs[i]);
    return leads ? repeat_latest(manager, manager->inputs[leader].latest->time, moved, err)
                 : WEFT_OK;
}

static uint64_t distance(int64_t a, int64_t b)
{
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

/* A tick waits for the next, which gives the other inputs one period to deliver. */
static bool has_tick(const WeftInputManager *manager)
{
    const WeftArrivals *clock = &manager->inputs[CLOCK];
    return weft_task_queue_length(&clock->held) > (clock->has_ended ? 0 : 1);
}

/* At each tick, every other input gives the packet that is nearest in time of those that it has. */
static WeftStatus deliver_tick(WeftInputManager *manager, bool *moved, WeftError *err)
{
    if (!has_tick(manager))
        return WEFT_OK;
    WeftPacket *packet = weft_task_queue_give(&manager->inputs[CLOCK].held);
    const uint64_t tick = (uint64_t)packet->time;
    weft_packet_unref(packet);
    for (size_t i = CLOCK + 1; i < input_count(manager) && !manager->clock_is_set; i++) {
        const WeftPacket *first = weft_task_queue_peek(&manager->inputs[i].held);
        manager->clock_is_set = first != NULL;
        manager->clock_offset = first ? (int64_t)((uint64_t)first->time - tick) : 0;
    }
    const int64_t time = (int64_t)(tick + (uint64_t)manager->clock_offset);
    for (size_t i = CLOCK + 1; i < input_count(manager); i++) {
        WeftArrivals *arrivals = &manager->inputs[i];
        arrivals->is_spent |= is_dry(arrivals);
        while (!is_empty(arrivals) &&
               (!arrivals->latest || distance(weft_task_queue_peek(&arrivals->held)->time, time) <=
                                         distance(arrivals->latest->time, time)))
            take_latest(arrivals);
    }
    return repeat_latest(manager, time, moved, err);
}

/* The clock and what it paces end together. */
static void stop_clock(WeftInputManager *manager)
{
    bool is_needed = input_count(manager) == 1;
    for (size_t i = CLOCK + 1; i < input_count(manager); i++)
        is_needed |= !manager->inputs[i].is_spent;
    if (is_needed && !is_dry(&manager->inputs[CLOCK]))
        return;
    for (size_t i = 0; i < input_count(manager); i++) {
        weft_task_queue_clear(&manager->inputs[i].held);
        manager->inputs[i].has_ended = manager->inputs[i].is_spent = true;
    }
}

static void note_ends(WeftInputManager *manager)
{
    bool all_dry = true;
    for (size_t i = 0; i < input_count(manager); i++)
        all_dry &= is_dry(&manager->inputs[i]);
    /* Frames are repeated to the very end. An input that has ended is empty in each later job. */
    if ((manager->kind == WEFT_MANAGER_FRAME_SYNC && !all_dry) ||
        (serves_jobs(manager) && !manager->in_job))
        return;
    for (size_t i = 0; i < input_count(manager); i++)
        manager->inputs[i].is_spent |= is_dry(&manager->inputs[i]);
}

/* Many modules are done at their first EOF. So where BMF gives none until every input has ended, or
 * none at all as for a producer that was removed, it is kept for last. */
static bool is_eof_due(const WeftInputManager *manager, size_t input)
{
    const WeftTaskQueue *queue = &manager->task->inputs.queues[input];
    if (!manager->inputs[input].is_spent || queue->has_eof || manager->task->is_done)
        return false;
    return (manager->kind != WEFT_MANAGER_DEFAULT && !queue->is_removed) ||
           weft_manager_is_spent(manager);
}

static WeftStatus deliver_eofs(WeftInputManager *manager, bool *moved, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < input_count(manager) && status == WEFT_OK; i++)
        if (is_eof_due(manager, i))
            status = hand_over(manager, i, weft_packet_eof(), WEFT_TIME_UNSET, moved, err);
    return status;
}

WeftStatus weft_manager_deliver(WeftInputManager *manager, bool *moved, WeftError *err)
{
    *moved = false;
    if (input_count(manager) == 0)
        return WEFT_OK;
    const WeftStatus status =
        manager->kind == WEFT_MANAGER_FRAME_SYNC   ? deliver_frames(manager, moved, err)
        : manager->kind == WEFT_MANAGER_CLOCK_SYNC ? deliver_tick(manager, moved, err)
                                                   : deliver_all(manager, moved, err);
    if (status != WEFT_OK)
        return status;
    if (manager->kind == WEFT_MANAGER_CLOCK_SYNC)
        stop_clock(manager);
    else
        note_ends(manager);
    /* EOFs get a call of their own, or it would be chance whether they came with the last packet.
     */
    return *moved ? WEFT_OK : deliver_eofs(manager, moved, err);
}

bool weft_manager_has_due(const WeftInputManager *manager)
{
    for (size_t i = 0; i < input_count(manager); i++) {
        const bool has_packet =
            manager->kind == WEFT_MANAGER_CLOCK_SYNC
                ? has_tick(manager)
                : !manager->inputs[i].is_spent && !is_empty(&manager->inputs[i]);
        if (has_packet || is_eof_due(manager, i))
            return true;
    }
    return false;
}

bool weft_manager_is_spent(const WeftInputManager *manager)
{
    for (size_t i = 0; i < input_count(manager); i++)
        if (!manager->inputs[i].is_spent)
            return false;
    return true;
}

bool weft_manager_has_ended(const WeftInputManager *manager)
{
    for (size_t i = 0; i < input_count(manager); i++)
        if (!is_dry(&manager->inputs[i]))
            return false;
    return !manager->in_job;
}

void weft_manager_next_job(WeftInputManager *manager)
{
    for (size_t i = 0; i < input_count(manager); i++)
        manager->inputs[i].is_spent = false;
    manager->in_job = false;
}

size_t weft_manager_fullest(const WeftInputManager *manager, uint64_t *total)
{
    size_t fullest = 0, most = 0;
    *total = 0;
    for (size_t i = 0; i < input_count(manager); i++) {
        const size_t bytes = manager->inputs[i].held.bytes + manager->task->inputs.queues[i].bytes;
        fullest = bytes > most ? i : fullest;
        most = WEFT_MAX(most, bytes);
        *total += bytes;
    }
    return fullest;
}
