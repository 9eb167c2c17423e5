#include "plan/gpu/tiles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "zeta/ir/ops.h"

enum {
    INVOCATIONS = 256,
    /* More shared memory for a group leaves too few groups at a time to hide their barriers. */
    SHARED_BYTES = 32768,
    BLOCK_INSTS = 1200, /* A larger block would run out of registers. */
    PASS_INSTS = 40000,
    WIDEST_ACCESS = 16,
    TILED_WIDTH = 8,
    USUAL_HEIGHT = 2,
    SHARING_HEIGHT = 4,
    BLOCKS_ACROSS = 32,
    SCAN_LINES = 16
};

/* Where the tiles of a node would together be this many times its size, it is a whole frame. */
static const double MOST_OVERLAP = 3;

/* Tiles of the largest root, from the best to the smallest. */
static const int32_t shapes[][2] = {{128, 32}, {64, 64}, {64, 32}, {64, 16},
                                    {32, 16},  {32, 8},  {16, 4}};

int32_t weft_tile_pitch(const WeftTile *tile, WeftType type)
{
    /* An odd pitch spreads a column over the banks. */
    return tile->size[0] * weft_type_info(type)->size / 4 | tile->by_columns;
}

uint32_t weft_tile_words(const WeftTile *tile, WeftType type)
{
    /* Taps read whole words, so the last may lie past the row. Its weights are zero. */
    return (uint32_t)weft_tile_pitch(tile, type) * (uint32_t)tile->size[1] + 1;
}

WeftArea weft_tile_area(const WeftTiling *tiling, uint32_t index, WeftArea groups)
{
    const WeftTile *tile = &tiling->tiles[index];
    WeftArea area;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const WeftRowSpan from = groups.along[tile->follows[axis]];
        const int32_t last = weft_stage_size(&tiling->nodes->items[index].stage, axis) - 1;
        WeftRowSpan span = {INT32_MAX, INT32_MIN};
        for (int32_t g = from.low; g <= from.high; g++) {
            const int32_t start = tile->starts[axis][g];
            span = weft_span_union(span, (WeftRowSpan){start, start + tile->size[axis] - 1});
        }
        area.along[axis] = (WeftRowSpan){WEFT_MIN(span.low, last), WEFT_MIN(span.high, last)};
    }
    return area;
}

/* What a body's reads say about the best block for it. */
typedef struct Habits {
    bool gathers;     /* Neighbouring pixels do not read neighbouring samples. */
    bool shares_rows; /* The pixels of a column have work in common. */
    bool looks_up_rows;
    bool tests_parity; /* Of y, or of anything else. */
    size_t insts;
    double turns; /* That its loops are certain to make, if they are reached. */
} Habits;

static double certain_turns(const WeftIr *body, const WeftInterval *ranges, WeftValue from,
                            WeftValue to)
{
    double turns = 0;
    for (WeftValue v = from; v < to; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op != WEFT_OP_FOR)
            continue;
        const WeftValue end = weft_ir_region_end(body, v, NULL);
        turns += fmax(ranges[inst->args[1]].low - ranges[inst->args[0]].high, 0) *
                 (1 + certain_turns(body, ranges, v + 1, end));
        v = end;
    }
    return turns;
}

static void note_read(const WeftNodes *nodes, const WeftIr *body, const WeftInst *read,
                      Habits *habits)
{
    const WeftStage *source = &nodes->items[read->ref].stage;
    WeftScalar row;
    const bool by_row = weft_value_along(body, read->args[1], 1, 2, &row);
    const bool of_columns = weft_read_is_of_columns(body, read);
    habits->gathers |= source->kind == WEFT_STAGE_TAPS || of_columns ||
                       !weft_value_along(body, read->args[0], 0, 0, NULL);
    habits->shares_rows |= source->kind == WEFT_STAGE_TAPS || of_columns;
    habits->looks_up_rows |= !by_row && !of_columns;
    if (source->kind != WEFT_STAGE_TAPS)
        return;
    const bool is_long = source->taps.count > WEFT_GPU_UNROLLED_TAPS;
    habits->insts += 5 * (size_t)WEFT_MIN(source->taps.count, WEFT_GPU_UNROLLED_TAPS);
    habits->turns += is_long ? source->taps.count : 0;
}

static bool find_habits(const WeftNodes *nodes, uint32_t index, Habits *habits)
{
    const WeftIr *body = nodes->items[index].stage.body;
    WeftInterval *ranges = weft_node_ranges(nodes, index);
    if (!ranges)
        return false;
    *habits = (Habits){.insts = body->inst_count,
                       .turns = certain_turns(body, ranges, 1, (WeftValue)body->inst_count)};
    free(ranges);
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_READ)
            note_read(nodes, body, inst, habits);
        habits->tests_parity |= (inst->op == WEFT_OP_SHR || inst->op == WEFT_OP_AND) &&
                                weft_value_along(body, v, 1, 0, NULL);
    }
    return true;
}

/* The fewest pixels that fill whole words, and the most that one access can store. */
static WeftRowSpan block_widths(const WeftNode *node)
{
    WeftRowSpan widths = {1, WEFT_MAX_BLOCK_WIDTH};
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (!(node->live >> c & 1))
            continue;
        const int32_t step =
            node->keep == WEFT_KEEP_OUTPUT ? (int32_t)node->note->targets[c].step : 1;
        const int32_t bytes = step * weft_type_info(node->stage.types[c])->size;
        while (widths.low * bytes % 4)
            widths.low *= 2;
        widths.high =
            WEFT_MIN(widths.high, WIDEST_ACCESS / WEFT_MIN(bytes & -bytes, WIDEST_ACCESS));
    }
    return widths;
}

static void choose_block(const WeftNode *node, const Habits *habits, bool has_tiles, WeftTile *tile)
{
    const WeftRowSpan widths = block_widths(node);
    const bool sums_down = node->stage.scan == WEFT_SCAN_Y;
    int32_t width = has_tiles ? WEFT_MIN(widths.high, TILED_WIDTH) : widths.high;
    int32_t height = USUAL_HEIGHT;
    if (habits->gathers || sums_down)
        width = widths.low;
    if (sums_down || (habits->shares_rows && !node->stage.scan))
        height = SHARING_HEIGHT;
    else if (habits->looks_up_rows || node->stage.scan)
        height = 1;
    const int32_t most = habits->turns > 0 ? 0 : (int32_t)(BLOCK_INSTS / habits->insts);
    while (width * height > most && (width > widths.low || height > 1)) {
        if (width > widths.low && (width > 2 * height || height == 1))
            width /= 2;
        else
            height /= 2;
    }
    *tile = (WeftTile){
        .block = {width, height},
        .unit = {width, node->keep == WEFT_KEEP_RING && !habits->tests_parity ? 1 : height},
        .follows = {0, 1}};
}

typedef struct Tiler {
    WeftTiling *tiling;
    WeftNode *items;
    Habits *habits; /* Per node. */
    uint32_t nest;
    WeftArena *arena;

    /* Of the shape that is being tried. */
    double shared_bytes, insts, turns;
    uint32_t largest; /* The node whose tile takes the most room, or 0. */
    double largest_bytes;
} Tiler;

static bool reads_from(const WeftNodes *nodes, const WeftNode *reader, uint32_t source)
{
    WeftChannel read;
    for (uint32_t at = 0; weft_stage_next_read(&reader->stage, &at, &read);) {
        if (weft_nodes_stored(nodes, read.stage) == source)
            return true;
    }
    return false;
}

static bool is_read_in_nest(const Tiler *tiler, uint32_t reader, uint32_t source)
{
    return weft_node_is_in(&tiler->items[reader], tiler->nest) &&
           reads_from(tiler->tiling->nodes, &tiler->items[reader], source);
}

enum { NO_NEST = UINT16_MAX };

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
            if (reader->keep != WEFT_KEEP_NOTHING && reads_from(nodes, reader, i))
                *(reader->nest == tiler->nest ? &inside : &outside) = true;
        }
        node->nest = NO_NEST;
        if (!inside && !outside)
            node->keep = WEFT_KEEP_NOTHING; /* Simplifying its readers took the last away. */
        else if (inside && (outside || node->stage.scan || tiler->items[root].stage.scan))
            node->keep = WEFT_KEEP_FRAME;
        else if (inside)
            node->nest = tiler->nest;
        any |= node->nest == tiler->nest;
    }
    return any;
}

static bool is_root(const Tiler *tiler, uint32_t index)
{
    const WeftNode *node = &tiler->items[index];
    return weft_node_is_in(node, tiler->nest) && node->keep != WEFT_KEEP_RING;
}

static int32_t round_up(int32_t number, int32_t unit)
{
    return weft_divide_up(number, unit) * unit;
}

/* A chroma root's tile is smaller in proportion, so that both need the same part of a source. */
static bool place_roots(const Tiler *tiler, uint32_t axis, int32_t size)
{
    const WeftTiling *tiling = tiler->tiling;
    uint32_t *groups = &tiling->grids[tiler->nest].groups[axis];
    int32_t whole = 0;
    for (uint32_t i = 0; i < tiling->nodes->count; i++)
        whole =
            WEFT_MAX(whole, is_root(tiler, i) ? weft_stage_size(&tiler->items[i].stage, axis) : 0);
    *groups = 1;
    for (uint32_t i = 0; i < tiling->nodes->count; i++) {
        if (!is_root(tiler, i))
            continue;
        WeftTile *tile = &tiling->tiles[i];
        const int32_t own = weft_stage_size(&tiler->items[i].stage, axis);
        const int32_t share = weft_divide_up(size, weft_divide_up(whole, own));
        tile->size[axis] = round_up(WEFT_MIN(share, own), tile->block[axis]);
        *groups = WEFT_MAX(*groups, (uint32_t)weft_divide_up(own, tile->size[axis]));
    }
    for (uint32_t i = 0; i < tiling->nodes->count; i++) {
        if (!is_root(tiler, i))
            continue;
        WeftTile *tile = &tiling->tiles[i];
        tile->starts[axis] = WEFT_NEW(tiler->arena, int32_t, *groups);
        if (!tile->starts[axis])
            return false;
        for (uint32_t g = 0; g < *groups; g++)
            tile->starts[axis][g] = (int32_t)g * tile->size[axis];
    }
    return true;
}

/* What the nest reads of a node along `axis`, for each line of groups along `along`. */
static WeftStatus find_needs(const Tiler *tiler, uint32_t index, uint32_t axis, uint32_t along,
                             WeftRowSpan *needs, WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    const uint32_t *groups = tiling->grids[tiler->nest].groups;
    const uint32_t count = groups[along];
    WeftArea *areas = calloc(count, sizeof *areas);
    WeftRowSpan *spans = calloc(count, sizeof *spans);
    WeftStatus status = areas && spans ? WEFT_OK : weft_fail_memory(err);
    for (uint32_t g = 0; g < count; g++)
        needs[g] = (WeftRowSpan){INT32_MAX, INT32_MIN};
    for (uint32_t r = index + 1; areas && spans && r < tiling->nodes->count && status == WEFT_OK;
         r++) {
        if (!is_read_in_nest(tiler, r, index))
            continue;
        WeftArea line = {{{0, (int32_t)groups[0] - 1}, {0, (int32_t)groups[1] - 1}}};
        for (uint32_t g = 0; g < count; g++) {
            line.along[along] = (WeftRowSpan){(int32_t)g, (int32_t)g};
            areas[g] = weft_tile_area(tiling, r, line);
        }
        status = weft_node_spans_read((WeftNodePlace){tiling->nodes, r}, index, axis, areas, count,
                                      spans, err);
        for (uint32_t g = 0; g < count && status == WEFT_OK; g++)
            needs[g] = weft_span_union(needs[g], spans[g]);
    }
    free(spans);
    free(areas);
    return status;
}

/* Lets the tile follow the groups along `along`, if that makes it smaller. */
static WeftStatus try_following(const Tiler *tiler, uint32_t index, uint32_t axis, uint32_t along,
                                WeftError *err)
{
    WeftTile *tile = &tiler->tiling->tiles[index];
    const uint32_t count = tiler->tiling->grids[tiler->nest].groups[along];
    WeftRowSpan *needs = WEFT_NEW(tiler->arena, WeftRowSpan, count);
    int32_t *starts = WEFT_NEW(tiler->arena, int32_t, count);
    if (!needs || !starts)
        return weft_fail_memory(err);
    const WeftStatus status = find_needs(tiler, index, axis, along, needs, err);
    if (status != WEFT_OK)
        return status;
    const int32_t unit = tile->unit[axis];
    int32_t size = 0;
    for (uint32_t g = 0; g < count; g++) {
        starts[g] = needs[g].low / unit * unit;
        size = WEFT_MAX(size, round_up(needs[g].high + 1 - starts[g], tile->block[axis]));
    }
    if (along != axis && size >= tile->size[axis])
        return WEFT_OK;
    const int32_t end = round_up(weft_stage_size(&tiler->items[index].stage, axis), unit);
    for (uint32_t g = 0; g < count; g++)
        starts[g] = WEFT_MAX(WEFT_MIN(starts[g], end - size), 0);
    tile->size[axis] = size;
    tile->follows[axis] = along;
    tile->starts[axis] = starts;
    return WEFT_OK;
}

static WeftStatus place_tile(const Tiler *tiler, uint32_t index, WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    WeftTile *tile = &tiling->tiles[index];
    for (uint32_t r = index + 1; r < tiling->nodes->count; r++) {
        if (is_read_in_nest(tiler, r, index)) {
            tile->depth = WEFT_MAX(tile->depth, tiling->tiles[r].depth + 1);
            tile->by_columns |= weft_body_reads_columns(tiler->items[r].stage.body);
        }
    }
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < 4 && status == WEFT_OK; i++)
        status = try_following(tiler, index, i / 2, (i / 2) ^ (i % 2), err);
    return status;
}

static bool overlaps_too_much(const Tiler *tiler, uint32_t index)
{
    const WeftTile *tile = &tiler->tiling->tiles[index];
    const WeftStage *stage = &tiler->items[index].stage;
    const uint32_t *groups = tiler->tiling->grids[tiler->nest].groups;
    const double whole =
        (double)round_up(stage->width, tile->block[0]) * round_up(stage->height, tile->block[1]);
    /* The last groups make a full tile, however little of it they need. */
    return (double)tile->size[0] * tile->size[1] * fmax(groups[0] - 0.5, 1) *
               fmax(groups[1] - 0.5, 1) >
           MOST_OVERLAP * whole;
}

static void count_costs(Tiler *tiler, uint32_t index)
{
    const WeftNode *node = &tiler->items[index];
    const WeftTile *tile = &tiler->tiling->tiles[index];
    WeftGrid *grid = &tiler->tiling->grids[tiler->nest];
    const double pixels = tile->block[0] * tile->block[1];
    const double blocks = ceil((double)tile->size[0] * tile->size[1] / pixels / grid->invocations);
    tiler->insts += pixels * (double)tiler->habits[index].insts;
    tiler->turns += (node->stage.scan ? 2 : 1) * blocks * (1 + pixels * tiler->habits[index].turns);
    tiler->turns += node->stage.scan ? grid->invocations : 0;
    grid->depth = WEFT_MAX(grid->depth, tile->depth);

    double bytes = 0;
    for (uint32_t c = 0; c < node->stage.channels && node->keep == WEFT_KEEP_RING; c++)
        bytes += node->live >> c & 1 ? 4.0 * weft_tile_words(tile, node->stage.types[c]) : 0;
    tiler->shared_bytes += bytes;
    if (bytes > tiler->largest_bytes) {
        tiler->largest = index;
        tiler->largest_bytes = bytes;
    }
}

/* Sizes every tile of the nest. It stops at one that overlaps too much, and sets `*wasteful`. */
static WeftStatus try_shape(Tiler *tiler, const int32_t shape[2], uint32_t *wasteful,
                            WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    tiler->shared_bytes = tiler->insts = tiler->turns = tiler->largest_bytes = 0;
    tiling->grids[tiler->nest].depth = 0;
    if (!place_roots(tiler, 0, shape[0]) || !place_roots(tiler, 1, shape[1]))
        return weft_fail_memory(err);
    for (uint32_t i = tiling->nodes->count; i-- > 0;) {
        if (!weft_node_is_in(&tiler->items[i], tiler->nest))
            continue;
        const WeftStatus status = is_root(tiler, i) ? WEFT_OK : place_tile(tiler, i, err);
        if (status != WEFT_OK)
            return status;
        if (!is_root(tiler, i) && overlaps_too_much(tiler, i)) {
            *wasteful = i;
            return WEFT_OK;
        }
        count_costs(tiler, i);
    }
    return WEFT_OK;
}

static bool turns_fit(const Tiler *tiler)
{
    return !tiler->tiling->limits->loop_turns || tiler->turns <= tiler->tiling->limits->loop_turns;
}

/* Sets `*evicted` to a node that must be a whole frame for the rest to fit, or else to 0. */
static WeftStatus choose_shape(Tiler *tiler, uint32_t *evicted, WeftError *err)
{
    const double room = WEFT_MIN(tiler->tiling->limits->shared_bytes, SHARED_BYTES);
    uint32_t largest = 0;
    for (size_t i = 0; i < WEFT_COUNT(shapes); i++) {
        *evicted = 0;
        const WeftStatus status = try_shape(tiler, shapes[i], evicted, err);
        if (status != WEFT_OK || (*evicted && !largest))
            return status;
        if (*evicted)
            break;
        if (tiler->shared_bytes <= room && tiler->insts <= PASS_INSTS && turns_fit(tiler))
            return WEFT_OK;
        largest = tiler->largest;
    }
    *evicted = *evicted ? *evicted : largest;
    return WEFT_OK;
}

/* With no tiles, each invocation makes one block of the first root. A running sum gives each group
 * whole lines, so that no sum crosses from one group to another. */
static void plain_shape(const Tiler *tiler, int32_t shape[2])
{
    const WeftTiling *tiling = tiler->tiling;
    uint32_t root = 0;
    while (!is_root(tiler, root))
        root++;
    const WeftStage *stage = &tiler->items[root].stage;
    const int32_t *block = tiling->tiles[root].block;
    const int32_t invocations = (int32_t)tiling->grids[tiler->nest].invocations;
    const int32_t across = WEFT_MIN(invocations, stage->scan ? SCAN_LINES : BLOCKS_ACROSS);
    shape[0] = stage->scan == WEFT_SCAN_X ? stage->width : across * block[0];
    shape[1] = stage->scan == WEFT_SCAN_Y ? stage->height : invocations / across * block[1];
}

static uint32_t count_invocations(const WeftGpuLimits *limits, bool scans)
{
    uint32_t most = WEFT_MIN(limits->invocations, limits->workgroup[0]), count = INVOCATIONS;
    if (scans)
        most = WEFT_MIN(most, limits->shared_bytes / 4);
    while (count > most && count > 1)
        count /= 2;
    return count;
}

static WeftStatus tile_nest(Tiler *tiler, WeftError *err)
{
    const WeftTiling *tiling = tiler->tiling;
    const WeftNode *root = &tiler->items[tiling->nodes->nests[tiler->nest].root];
    tiling->grids[tiler->nest].invocations = count_invocations(tiling->limits, root->stage.scan);
    for (;;) {
        const bool has_tiles = gather_tiles(tiler);
        for (uint32_t i = 0; i < tiling->nodes->count; i++) {
            if (weft_node_is_in(&tiler->items[i], tiler->nest))
                choose_block(&tiler->items[i], &tiler->habits[i], has_tiles, &tiling->tiles[i]);
        }
        if (!has_tiles)
            break;
        uint32_t evicted = 0;
        const WeftStatus status = choose_shape(tiler, &evicted, err);
        if (status != WEFT_OK || !evicted)
            return status;
        tiler->items[evicted].keep = WEFT_KEEP_FRAME;
        tiler->items[evicted].nest = NO_NEST;
    }
    int32_t shape[2];
    uint32_t none = 0;
    plain_shape(tiler, shape);
    const WeftStatus status = try_shape(tiler, shape, &none, err);
    if (status != WEFT_OK || turns_fit(tiler))
        return status;
    return weft_fail(
        err, WEFT_UNSUPPORTED,
        "%s: its loops turn %.0f times for a few pixels, and this GPU stops them after "
        "%" PRIu32 "; use --device cpu",
        root->note->filter, tiler->turns, tiling->limits->loop_turns);
}

WeftStatus weft_tiling_make(WeftTiling *tiling, WeftError *err)
{
    WeftNodes *nodes = tiling->nodes;
    WeftArena *arena = &nodes->canvas->pipeline.arena;
    Tiler tiler = {.tiling = tiling,
                   .items = nodes->items,
                   .habits = WEFT_NEW(arena, Habits, nodes->count),
                   .arena = arena};
    tiling->tiles = WEFT_NEW(arena, WeftTile, nodes->count);
    tiling->grids = WEFT_NEW(arena, WeftGrid, nodes->count);
    if (!tiler.habits || !tiling->tiles || !tiling->grids)
        return weft_fail_memory(err);
    for (uint32_t i = 0; i < nodes->count; i++) {
        WeftNode *node = &nodes->items[i];
        node->nest = node->keep == WEFT_KEEP_OUTPUT ? 0 : NO_NEST;
        if (node->keep != WEFT_KEEP_NOTHING && !find_habits(nodes, i, &tiler.habits[i]))
            return weft_fail_memory(err);
    }
    WeftStatus status = WEFT_OK;
    for (uint32_t i = nodes->count; i-- > 0 && status == WEFT_OK;) {
        WeftNode *node = &nodes->items[i];
        const bool starts_nest =
            node->keep == WEFT_KEEP_OUTPUT ? nodes->nest_count == 0 : node->keep == WEFT_KEEP_FRAME;
        if (!starts_nest)
            continue;
        tiler.nest = node->nest = nodes->nest_count++;
        nodes->nests[tiler.nest].root = i;
        status = tile_nest(&tiler, err);
    }
    return status;
}
