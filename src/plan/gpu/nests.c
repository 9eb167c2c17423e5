/* Decides which nodes share a GPU's pass, and the size of its tiles and of its groups. The
 * constants were fitted to timings on an NVIDIA H200. */
#include <inttypes.h>
#include <math.h>

#include "plan/gpu/habits.h"

enum {
    INVOCATIONS = 256, /* Or half as many, where that costs less. */
    LANES = 32,        /* Invocations that run as one. */
    SHARED_BYTES = 22528,
    CROWDING_BYTES = 32768, /* With this much, too few groups run at once, and work costs double. */
    GROUP_INSTS = 60,       /* That each invocation spends on starting. */
    IDLE_PERCENT = 25,      /* What an invocation with no block to make costs. */
    PASS_INSTS = 40000,
    SCAN_LINES = 16,
    MANY_PIXELS = 64, /* For an invocation. A group's sum of 16-bit codes still fits 32 bits. */
    NO_NEST = UINT16_MAX
};

/* Tiles of the largest root, from the largest to the smallest. */
static const int32_t shapes[][2] = {{128, 32}, {64, 64}, {128, 16}, {64, 32}, {128, 8},
                                    {64, 16},  {128, 4}, {32, 16},  {32, 8},  {16, 4}};

typedef struct Tiler {
    WeftTiling *tiling;
    WeftNode *items;
    WeftHabits *habits; /* Per node. */
    uint32_t nest;
} Tiler;

/* A node is a tile of the nest if only the nest reads it. Gives whether any is. */
static bool gather_tiles(const Tiler *tiler)
{
    const WeftNodes *nodes = tiler->tiling->nodes;
    const uint32_t root = nodes->nests[tiler->nest].root;
    bool any = false;
    for (uint32_t i = root; i-- > 0;) {
        WeftNode *node = &tiler->items[i];
        if (node->keep != WEFT_KEEP_RING || node->nest < tiler->nest)
            continue;
        bool inside = false, outside = false;
        for (uint32_t r = i + 1; r < nodes->count; r++) {
            const WeftNode *reader = &tiler->items[r];
            if (reader->keep != WEFT_KEEP_NOTHING && weft_node_reads_stored(nodes, reader, i))
                *(reader->nest == tiler->nest ? &inside : &outside) = true;
        }
        node->nest = NO_NEST;
        if (!inside && !outside)
            node->keep = WEFT_KEEP_NOTHING; /* Simplifying its readers took the last away. */
        else if (inside && (outside || node->stage.scan || tiler->items[root].stage.scan ||
                            tiler->items[root].stage.fold == WEFT_FOLD_ONCE))
            node->keep = WEFT_KEEP_FRAME;
        else if (inside)
            node->nest = tiler->nest;
        any |= node->nest == tiler->nest;
    }
    return any;
}

/* Of one group, with the tiles as they are placed. */
typedef struct Costs {
    double shared_bytes, work;
    double insts, turns; /* In its code, and of one invocation's loops. */
    uint32_t largest;    /* The node whose tile takes the most room, or 0. */
} Costs;

static double tile_bytes(const WeftNode *node, const WeftTile *tile)
{
    double bytes = 0;
    for (uint32_t c = 0; c < node->stage.channels && node->keep == WEFT_KEEP_RING; c++)
        bytes += node->live >> c & 1 ? 4.0 * weft_tile_words(tile, node->stage.types[c]) : 0;
    return bytes;
}

static Costs count_costs(const Tiler *tiler, double invocations)
{
    Costs costs = {.work = GROUP_INSTS * invocations};
    double most_bytes = 0;
    for (uint32_t i = 0; i < tiler->tiling->nodes->count; i++) {
        const WeftNode *node = &tiler->items[i];
        const WeftTile *tile = &tiler->tiling->tiles[i];
        if (!weft_node_is_in(node, tiler->nest))
            continue;
        const double pixels = tile->block[0] * tile->block[1];
        const double insts = pixels * (double)tiler->habits[i].insts;
        const double blocks = (double)tile->size[0] * tile->size[1] / pixels;
        const double each = ceil(blocks / invocations), busy = ceil(blocks / LANES) * LANES;
        const double turns = each * (1 + pixels * tiler->habits[i].turns);
        const double bytes = tile_bytes(node, tile);
        costs.shared_bytes += 4.0 * weft_gpu_fold_words(tiler->tiling, i);
        costs.insts += insts;
        costs.turns += node->stage.scan ? 2 * turns + invocations : turns;
        costs.work += insts * (busy + (each * invocations - busy) * IDLE_PERCENT / 100);
        costs.shared_bytes += bytes;
        costs.largest = bytes > most_bytes ? i : costs.largest;
        most_bytes = fmax(most_bytes, bytes);
    }
    return costs;
}

static bool turns_fit(const WeftGpuLimits *limits, const Costs *costs)
{
    return !limits->loop_turns || costs->turns <= limits->loop_turns;
}

/* Of the whole nest. Infinite if it does not fit. */
static double total_cost(const Tiler *tiler, const Costs *costs, uint32_t invocations)
{
    const WeftGpuLimits *limits = tiler->tiling->limits;
    const uint32_t *groups = tiler->tiling->grids[tiler->nest].groups;
    if (costs->shared_bytes > WEFT_MIN(limits->shared_bytes, SHARED_BYTES) ||
        costs->insts > PASS_INSTS || !turns_fit(limits, costs))
        return INFINITY;
    const double crowding = costs->shared_bytes / CROWDING_BYTES * INVOCATIONS / invocations;
    return costs->work * groups[0] * groups[1] * (1 + crowding * crowding);
}

/* The largest power of two that is at most `wanted` and that a group may have. */
static uint32_t count_invocations(const WeftGpuLimits *limits, uint32_t wanted)
{
    const uint32_t most = WEFT_MIN(WEFT_MIN(limits->invocations, limits->workgroup[0]), wanted);
    uint32_t count = 1;
    while (2 * count <= most)
        count *= 2;
    return count;
}

/* Sets `*evicted` to a node that must be a whole frame for the rest to fit, or else to 0. */
static WeftStatus choose_shape(const Tiler *tiler, uint32_t *evicted, WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    const int32_t *best = NULL;
    double least = INFINITY;
    uint32_t largest = 0, first_wasteful = 0;
    for (size_t i = 0; i < WEFT_COUNT(shapes); i++) {
        uint32_t wasteful = 0;
        const WeftStatus status = weft_tiles_place(tiling, tiler->nest, shapes[i], &wasteful, err);
        if (status != WEFT_OK)
            return status;
        first_wasteful = first_wasteful ? first_wasteful : wasteful;
        for (int halved = 0; halved < 2 && !wasteful; halved++) {
            const uint32_t invocations = count_invocations(tiling->limits, INVOCATIONS >> halved);
            const Costs costs = count_costs(tiler, invocations);
            const double cost = total_cost(tiler, &costs, invocations);
            largest = costs.largest;
            if (cost < least) {
                least = cost;
                best = shapes[i];
                tiling->grids[tiler->nest].invocations = invocations;
            }
        }
    }
    *evicted = first_wasteful ? first_wasteful : largest;
    return best ? weft_tiles_place(tiling, tiler->nest, best, evicted, err) : WEFT_OK;
}

/* With no shared tiles, each invocation makes one block of the first root. A running sum gives each
 * group whole lines, so that no sum crosses from one group to another. */
static WeftStatus place_plainly(const Tiler *tiler, WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    const WeftGpuLimits *limits = tiling->limits;
    uint32_t root = 0, wasteful = 0;
    while (!weft_node_is_in(&tiler->items[root], tiler->nest))
        root++;
    const WeftStage *stage = &tiler->items[root].stage;
    const int32_t *block = tiling->tiles[root].block;
    const bool folds = weft_stage_has_totals(stage);
    const uint32_t wanted = stage->fold == WEFT_FOLD_ONCE ? 1
                            : folds                       ? INVOCATIONS
                                                          : INVOCATIONS / 2;
    const uint32_t invocations = count_invocations(
        limits, stage->scan ? WEFT_MIN(INVOCATIONS, limits->shared_bytes / 4) : wanted);
    /* Filling curves, and atomics on the frame's totals, cost a group the same for few pixels. */
    const WeftHabits *habits = &tiler->habits[root];
    const int32_t rows =
        (folds || habits->has_curves) && habits->turns == 0 ? MANY_PIXELS / block[0] : block[1];
    const int32_t across = WEFT_MIN((int32_t)invocations, stage->scan ? SCAN_LINES : LANES);
    const int32_t shape[2] = {stage->scan == WEFT_SCAN_X ? stage->width : across * block[0],
                              stage->scan == WEFT_SCAN_Y ? stage->height
                                                         : (int32_t)invocations / across * rows};
    tiling->grids[tiler->nest].invocations = invocations;
    const WeftStatus status = weft_tiles_place(tiling, tiler->nest, shape, &wasteful, err);
    const Costs costs = count_costs(tiler, invocations);
    if (status != WEFT_OK || turns_fit(limits, &costs))
        return status;
    return weft_fail(err, WEFT_UNSUPPORTED,
                     "%s: its loops turn %.0f times for a few pixels, and this GPU stops them "
                     "after %" PRIu32 "; use --device cpu",
                     tiler->items[root].note->filter, costs.turns, limits->loop_turns);
}

static WeftStatus tile_nest(const Tiler *tiler, WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    for (;;) {
        const bool has_tiles = gather_tiles(tiler);
        for (uint32_t i = 0; i < tiling->nodes->count; i++) {
            if (weft_node_is_in(&tiler->items[i], tiler->nest))
                tiling->tiles[i] =
                    weft_tile_begin(&tiler->items[i], &tiler->habits[i], tiling->limits, has_tiles);
        }
        if (!has_tiles)
            return place_plainly(tiler, err);
        uint32_t evicted = 0;
        const WeftStatus status = choose_shape(tiler, &evicted, err);
        if (status != WEFT_OK || !evicted)
            return status;
        tiler->items[evicted].keep = WEFT_KEEP_FRAME;
        tiler->items[evicted].nest = NO_NEST;
    }
}

/* Sinks share a nest if they share a tile or need none. Otherwise each is better off with tiles of
 * its own size, and their passes need no barrier between them. */
static void gather_sinks(const Tiler *tiler, uint32_t root, uint8_t *reached)
{
    const WeftNodes *nodes = tiler->tiling->nodes;
    for (uint32_t i = 0; i < root; i++) {
        if (tiler->items[i].keep == WEFT_KEEP_OUTPUT &&
            (weft_sinks_meet(nodes, i, root, reached) ||
             !(weft_sinks_meet(nodes, i, i, reached) ||
               weft_sinks_meet(nodes, root, root, reached))))
            tiler->items[i].nest = tiler->nest;
    }
}

WeftStatus weft_tiling_make(WeftTiling *tiling, WeftError *err)
{
    WeftNodes *nodes = tiling->nodes;
    WeftArena *arena = &nodes->canvas->pipeline.arena;
    Tiler tiler = {.tiling = tiling,
                   .items = nodes->items,
                   .habits = WEFT_NEW(arena, WeftHabits, nodes->count),
                   .nest = 0};
    tiling->tiles = WEFT_NEW(arena, WeftTile, nodes->count);
    tiling->grids = WEFT_NEW(arena, WeftGrid, nodes->count);
    uint8_t *reached = WEFT_NEW(arena, uint8_t, nodes->count);
    if (!reached || !tiler.habits || !tiling->tiles || !tiling->grids)
        return weft_fail_memory(err);
    for (uint32_t i = 0; i < nodes->count; i++) {
        WeftNode *node = &nodes->items[i];
        node->nest = NO_NEST;
        if (node->keep != WEFT_KEEP_NOTHING && !weft_node_habits(nodes, i, &tiler.habits[i]))
            return weft_fail_memory(err);
    }
    WeftStatus status = WEFT_OK;
    for (uint32_t i = nodes->count; i-- > 0 && status == WEFT_OK;) {
        WeftNode *node = &nodes->items[i];
        if (node->nest != NO_NEST || node->keep == WEFT_KEEP_NOTHING ||
            node->keep == WEFT_KEEP_RING)
            continue;
        tiler.nest = node->nest = nodes->nest_count++;
        nodes->nests[tiler.nest].root = i;
        if (node->keep == WEFT_KEEP_OUTPUT)
            gather_sinks(&tiler, i, reached);
        status = tile_nest(&tiler, err);
    }
    return status;
}
