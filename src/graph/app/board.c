#include "graph/app/board.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void weft_board_release(WeftBoard *board)
{
    while (board->counters) {
        WeftCounter *counter = board->counters;
        board->counters = counter->next;
        free(counter);
    }
    weft_monitor_destroy(board->monitor);
}

WeftPacket *weft_board_read(WeftBoard *board, const WeftSlot *slot)
{
    weft_monitor_lock(board->monitor);
    WeftPacket *packet = slot->packet;
    weft_monitor_unlock(board->monitor);
    return packet;
}

bool weft_board_write(WeftBoard *board, WeftSlot *slot, WeftPacket *packet)
{
    weft_monitor_lock(board->monitor);
    const bool is_free = !slot->packet;
    if (is_free)
        slot->packet = packet;
    weft_monitor_unlock(board->monitor);
    return is_free;
}

static WeftCounter *make_counter(const char *node, const char *name)
{
    const size_t prefix = strlen(node) + 1, size = prefix + strlen(name) + 1;
    WeftCounter *counter = calloc(1, sizeof *counter + size);
    if (counter) {
        (void)snprintf(counter->name, size, "%s-%s", node, name);
        counter->own_name = counter->name + prefix;
    }
    return counter;
}

static int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

bool weft_board_count(WeftBoard *board, WeftCounter **of_node, const char *node, const char *name,
                      int64_t amount)
{
    WeftCounter *counter = *of_node;
    while (counter && strcmp(counter->own_name, name) != 0)
        counter = counter->next_of_node;
    if (!counter) {
        if (!(counter = make_counter(node, name)))
            return false;
        weft_monitor_lock(board->monitor);
        counter->next = board->counters;
        counter->next_of_node = *of_node;
        board->counters = *of_node = counter;
        weft_monitor_unlock(board->monitor);
    }
    weft_tally_add(&counter->value, amount);
    return true;
}

/* A node that takes the name of a removed one carries on its counts, so namesakes add up. */
int64_t weft_board_counter(WeftBoard *board, const char *name)
{
    int64_t value = 0;
    weft_monitor_lock(board->monitor);
    for (const WeftCounter *counter = board->counters; counter; counter = counter->next)
        if (strcmp(counter->name, name) == 0)
            value = wrapping_sum(value, weft_tally_read(&counter->value));
    weft_monitor_unlock(board->monitor);
    return value;
}

json_t *weft_board_counters(WeftBoard *board)
{
    json_t *all = json_object();
    weft_monitor_lock(board->monitor);
    for (const WeftCounter *counter = board->counters; counter && all; counter = counter->next) {
        const int64_t before = json_integer_value(json_object_get(all, counter->name));
        if (json_object_set_new(
                all, counter->name,
                json_integer(wrapping_sum(before, weft_tally_read(&counter->value))))) {
            json_decref(all);
            all = NULL;
        }
    }
    weft_monitor_unlock(board->monitor);
    return all;
}
