/* Orders the work on the CPU. A nest steps down the rows of its roots, and in each step every node
 * in it makes the rows that its readers are about to need. All of that is worked out here, as a
 * table, so the same kernel serves windows, resizes and flips alike. */
#include <math.h>
#include <stdlib.h>

#include "plan/rows.h"

/* A ring may always have this many rows. Beyond it, and a quarter of the picture, the rows that
 * neighbouring bands would both make cost more than a pass of its own. */
enum { SMALL_RING = 32 };

typedef struct Scheduler {
    WeftNodes *nodes;
    WeftArena *arena;
    WeftRowSpan **needs; /* Per node that has a nest: the rows needed in each step. */
    WeftRowSpan *spans;  /* Scratch, a row each. */
    uint8_t *reached;    /* Scratch, a node each. */
} Scheduler;

static WeftRowSpan *new_needs(const Scheduler *scheduler, uint32_t index, uint32_t nest)
{
    const uint32_t steps = scheduler->nodes->nests[nest].steps;
    WeftRowSpan *needs = WEFT_NEW(scheduler->arena, WeftRowSpan, steps);
    for (uint32_t t = 0; needs && t < steps; t++)
        needs[t] = (WeftRowSpan){INT32_MAX, INT32_MIN};
    scheduler->nodes->items[index].nest = nest;
    scheduler->needs[index] = needs;
    return needs;
}

/* A root's rows are shared out evenly over the steps. */
static bool make_root(const Scheduler *scheduler, uint32_t index, uint32_t nest)
{
    const int64_t height = scheduler->nodes->items[index].stage.height;
    const uint32_t steps = scheduler->nodes->nests[nest].steps;
    WeftRowSpan *needs = new_needs(scheduler, index, nest);
    for (uint32_t t = 0; needs && t < steps; t++)
        needs[t] =
            (WeftRowSpan){(int32_t)(t * height / steps), (int32_t)((t + 1) * height / steps) - 1};
    return needs != NULL;
}

/* A step is one of the root's rows, or two blocks of any node in its nest that works in blocks. */
static uint32_t count_steps(const Scheduler *scheduler, uint32_t root)
{
    const WeftNodes *nodes = scheduler->nodes;
    uint8_t *reached = scheduler->reached;
    int32_t steps = nodes->items[root].stage.height;
    for (uint32_t i = 0; i <= root; i++)
        reached[i] = i == root;
    for (uint32_t i = root + 1; i-- > 0;) {
        const WeftNode *node = &nodes->items[i];
        if (!reached[i] || (i != root && node->keep != WEFT_KEEP_RING))
            continue;
        if (weft_node_works_in_blocks(node))
            steps = WEFT_MIN(steps, WEFT_MAX(node->stage.height / (2 * WEFT_BLOCK_ROWS), 1));
        WeftChannel read;
        for (uint32_t at = 0; weft_stage_next_read(&node->stage, &at, &read);)
            reached[weft_nodes_stored(nodes, read.stage)] = true;
    }
    return (uint32_t)steps;
}

static uint32_t new_nest(const Scheduler *scheduler, uint32_t root)
{
    WeftNodes *nodes = scheduler->nodes;
    nodes->nests[nodes->nest_count] = (WeftNest){count_steps(scheduler, root), root};
    return nodes->nest_count++;
}

/* Sinks that share nothing get a nest each, so that only one's rings are in cache at a time. */
static bool place_sinks(const Scheduler *scheduler)
{
    WeftNodes *nodes = scheduler->nodes;
    for (uint32_t i = nodes->count; i-- > 0;) {
        WeftNode *node = &nodes->items[i];
        if (node->keep != WEFT_KEEP_OUTPUT)
            continue;
        node->nest = 0;
        while (node->nest < nodes->nest_count &&
               !weft_sinks_meet(nodes, i, nodes->nests[node->nest].root, scheduler->reached))
            node->nest++;
        if (node->nest == nodes->nest_count)
            new_nest(scheduler, i);
        WeftNest *nest = &nodes->nests[node->nest];
        nest->steps = WEFT_MIN(nest->steps, count_steps(scheduler, i));
    }
    bool placed = true;
    for (uint32_t i = 0; placed && i < nodes->count; i++) {
        if (nodes->items[i].keep == WEFT_KEEP_OUTPUT)
            placed = make_root(scheduler, i, nodes->items[i].nest);
    }
    return placed;
}

/* Turns what is needed in each step into rows that only ever move one way, and sizes the ring. */
static bool set_steps(const Scheduler *scheduler, uint32_t index)
{
    WeftNode *node = &scheduler->nodes->items[index];
    const WeftRowSpan *needs = scheduler->needs[index];
    const uint32_t count = scheduler->nodes->nests[node->nest].steps;
    const int32_t height = node->stage.height;
    WeftStepRows *steps = WEFT_NEW(scheduler->arena, WeftStepRows, count);
    if (!steps)
        return false;
    node->upwards = needs[count - 1].low + needs[count - 1].high < needs[0].low + needs[0].high;

    int32_t first = height, end = 0;
    for (uint32_t t = count; t-- > 0;) {
        first = WEFT_MIN(first, node->upwards ? height - 1 - needs[t].high : needs[t].low);
        steps[t].first = (int16_t)first;
    }
    node->rows = 1;
    for (uint32_t t = 0; t < count; t++) {
        steps[t].fresh = (int16_t)WEFT_MAX(steps[t].first, end);
        end = WEFT_MAX(end, node->upwards ? height - needs[t].low : needs[t].high + 1);
        steps[t].end = (int16_t)end;
        node->rows = WEFT_MAX(node->rows, end - steps[t].first);
    }
    node->steps = steps;
    return true;
}

/* The nest of sinks that has every reader of a fed-back node, or else UINT32_MAX. */
static uint32_t nest_of_readers(const Scheduler *scheduler, uint32_t index)
{
    const WeftNodes *nodes = scheduler->nodes;
    uint32_t nest = UINT32_MAX;
    bool is_fed_back = false;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        if (node->live && node->stage.kind != WEFT_STAGE_COMPUTED && node->stage.source == index) {
            if (node->stage.kind != WEFT_STAGE_PREVIOUS)
                return UINT32_MAX;
            is_fed_back = true;
        } else if (i > index && weft_node_reads(node, index)) {
            if (nest != UINT32_MAX && nest != node->nest)
                return UINT32_MAX;
            nest = node->nest;
        }
    }
    return is_fed_back && nest != UINT32_MAX &&
                   nodes->items[nodes->nests[nest].root].keep == WEFT_KEEP_OUTPUT &&
                   count_steps(scheduler, index) >= nodes->nests[nest].steps
               ? nest
               : UINT32_MAX;
}

/* Given the spans of the reader's rows: whether each step reads only rows that it makes. */
static bool reads_in_step(const Scheduler *scheduler, const WeftNode *reader, uint32_t source)
{
    const WeftRowSpan *made = scheduler->needs[source];
    for (uint32_t t = 0; t < scheduler->nodes->nests[reader->nest].steps; t++) {
        for (int32_t i = reader->steps[t].first; i < reader->steps[t].end; i++) {
            const WeftRowSpan read =
                scheduler->spans[reader->upwards ? reader->stage.height - 1 - i : i];
            if (read.low < made[t].low || read.high > made[t].high)
                return false;
        }
    }
    return true;
}

/* What is fed back is kept whole for the next frame's sake. If this frame reads it only row by row,
 * it is one more root of its readers' nest, which then find it in cache. */
static WeftStatus join_readers(const Scheduler *scheduler, uint32_t index, bool *has_joined,
                               WeftError *err)
{
    WeftNodes *nodes = scheduler->nodes;
    const uint32_t nest =
        nodes->items[index].history ? nest_of_readers(scheduler, index) : UINT32_MAX;
    *has_joined = nest != UINT32_MAX;
    if (*has_joined && !make_root(scheduler, index, nest))
        return weft_fail_memory(err);
    for (uint32_t i = index + 1; i < nodes->count && *has_joined; i++) {
        if (!weft_node_reads(&nodes->items[i], index))
            continue;
        const WeftStatus status = weft_node_rows_read(nodes, i, index, scheduler->spans, err);
        if (status != WEFT_OK)
            return status;
        *has_joined = reads_in_step(scheduler, &nodes->items[i], index);
    }
    return WEFT_OK;
}

static WeftStatus place(const Scheduler *scheduler, uint32_t index, WeftError *err)
{
    WeftNode *node = &scheduler->nodes->items[index];
    if (node->keep != WEFT_KEEP_FRAME) {
        if (!set_steps(scheduler, index))
            return weft_fail_memory(err);
        if (node->keep == WEFT_KEEP_OUTPUT ||
            node->rows <= WEFT_MAX(SMALL_RING, node->stage.height / 4))
            return WEFT_OK;
    }
    node->keep = WEFT_KEEP_FRAME;
    bool has_joined = false;
    const WeftStatus status = join_readers(scheduler, index, &has_joined, err);
    if (status != WEFT_OK)
        return status;
    if ((!has_joined && !make_root(scheduler, index, new_nest(scheduler, index))) ||
        !set_steps(scheduler, index))
        return weft_fail_memory(err);
    node->rows = node->stage.height;
    return WEFT_OK;
}

static WeftStatus need_rows(const Scheduler *scheduler, uint32_t reader, uint32_t source,
                            WeftError *err)
{
    const WeftNode *node = &scheduler->nodes->items[reader];
    WeftNode *ring = &scheduler->nodes->items[source];
    if (scheduler->needs[source] && ring->nest != node->nest) {
        ring->keep = WEFT_KEEP_FRAME;
        return WEFT_OK;
    }
    WeftRowSpan *needs = scheduler->needs[source] ? scheduler->needs[source]
                                                  : new_needs(scheduler, source, node->nest);
    if (!needs)
        return weft_fail_memory(err);
    const WeftStatus status =
        weft_node_rows_read(scheduler->nodes, reader, source, scheduler->spans, err);
    for (uint32_t t = 0; status == WEFT_OK && t < scheduler->nodes->nests[node->nest].steps; t++) {
        for (int32_t i = node->steps[t].first; i < node->steps[t].end; i++)
            needs[t] = weft_span_union(
                needs[t], scheduler->spans[node->upwards ? node->stage.height - 1 - i : i]);
    }
    return status;
}

static void need_pads(WeftNodes *nodes, uint32_t source, WeftInterval x)
{
    const WeftStage *stage = &nodes->items[source].stage;
    if (stage->kind == WEFT_STAGE_INPUT || stage->kind == WEFT_STAGE_TAPS ||
        stage->kind == WEFT_STAGE_TOTALS)
        return;
    WeftNode *stored = &nodes->items[weft_stage_is_earlier(stage) ? stage->source : source];
    const double beyond[2] = {-x.low, x.high - (stage->width - 1)};
    for (int side = 0; side < 2; side++) {
        if (beyond[side] <= WEFT_MAX_PAD)
            stored->pads[side] = (int32_t)fmax(stored->pads[side], beyond[side]);
    }
}

/* Tells the nodes that `index` reads what it needs of them. */
static WeftStatus pass_needs_on(const Scheduler *scheduler, uint32_t index, WeftError *err)
{
    WeftNodes *nodes = scheduler->nodes;
    const WeftIr *body = nodes->items[index].stage.body;
    WeftInterval *ranges = weft_node_ranges(nodes, index);
    bool *seen = calloc(nodes->count, sizeof *seen);
    WeftStatus status = ranges && seen ? WEFT_OK : weft_fail_memory(err);
    for (WeftValue v = 1; ranges && seen && v < body->inst_count && status == WEFT_OK; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op != WEFT_OP_READ)
            continue;
        need_pads(nodes, inst->ref, ranges[inst->args[0]]);
        const uint32_t source = weft_nodes_stored(nodes, inst->ref);
        if (!seen[source] && nodes->items[source].keep == WEFT_KEEP_RING)
            status = need_rows(scheduler, index, source, err);
        seen[source] = true;
    }
    free(seen);
    free(ranges);
    return status;
}

WeftStatus weft_nodes_schedule(WeftNodes *nodes, WeftError *err)
{
    WeftArena *arena = &nodes->canvas->pipeline.arena;
    const Scheduler scheduler = {
        nodes, arena, WEFT_NEW(arena, WeftRowSpan *, nodes->count),
        WEFT_NEW(arena, WeftRowSpan, WEFT_MAX_SIDE + 2 * WEFT_MAX_BOX_RADIUS + 1),
        WEFT_NEW(arena, uint8_t, nodes->count)};
    if (!scheduler.needs || !scheduler.spans || !scheduler.reached || !place_sinks(&scheduler))
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (uint32_t i = nodes->count; i-- > 0 && status == WEFT_OK;) {
        WeftNode *node = &nodes->items[i];
        /* Simplifying its readers may have taken the last of them away. */
        if (node->keep == WEFT_KEEP_RING && !scheduler.needs[i])
            node->keep = WEFT_KEEP_NOTHING;
        if (node->keep == WEFT_KEEP_NOTHING)
            continue;
        status = place(&scheduler, i, err);
        if (status == WEFT_OK)
            status = pass_needs_on(&scheduler, i, err);
    }
    return status;
}
