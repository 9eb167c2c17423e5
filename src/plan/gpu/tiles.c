/* Sizes and places tiles. What a tile must hold is the range of the addresses that its readers'
 * tiles use, for each row and each column of groups. */
#include "plan/gpu/tiles.h"

#include <math.h>
#include <stdlib.h>

/* Where the tiles of a node would together be this many times its size, it is a whole frame. */
static const double MOST_OVERLAP = 3;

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

bool weft_node_reads_stored(const WeftNodes *nodes, const WeftNode *reader, uint32_t source)
{
    WeftChannel read;
    for (uint32_t at = 0; weft_stage_next_read(&reader->stage, &at, &read);) {
        if (weft_nodes_stored(nodes, read.stage) == source)
            return true;
    }
    return false;
}

typedef struct Placer {
    const WeftTiling *tiling;
    const WeftNode *items;
    uint32_t nest;
    WeftArena *arena;
} Placer;

static bool is_read_in_nest(const Placer *placer, uint32_t reader, uint32_t source)
{
    return weft_node_is_in(&placer->items[reader], placer->nest) &&
           weft_node_reads_stored(placer->tiling->nodes, &placer->items[reader], source);
}

static bool is_root(const Placer *placer, uint32_t index)
{
    const WeftNode *node = &placer->items[index];
    return weft_node_is_in(node, placer->nest) && node->keep != WEFT_KEEP_RING;
}

static int32_t round_up(int32_t number, int32_t unit)
{
    return weft_divide_up(number, unit) * unit;
}

/* A chroma root's tile is smaller in proportion, so that both need the same part of a source. */
static bool place_roots(const Placer *placer, uint32_t axis, int32_t size)
{
    const WeftTiling *tiling = placer->tiling;
    uint32_t *groups = &tiling->grids[placer->nest].groups[axis];
    int32_t whole = 0;
    for (uint32_t i = 0; i < tiling->nodes->count; i++)
        whole = WEFT_MAX(whole,
                         is_root(placer, i) ? weft_stage_size(&placer->items[i].stage, axis) : 0);
    *groups = 1;
    for (uint32_t i = 0; i < tiling->nodes->count; i++) {
        if (!is_root(placer, i))
            continue;
        WeftTile *tile = &tiling->tiles[i];
        const int32_t own = weft_stage_size(&placer->items[i].stage, axis);
        const int32_t share = weft_divide_up(size, weft_divide_up(whole, own));
        tile->size[axis] = round_up(WEFT_MIN(share, own), tile->block[axis]);
        *groups = WEFT_MAX(*groups, (uint32_t)weft_divide_up(own, tile->size[axis]));
    }
    for (uint32_t i = 0; i < tiling->nodes->count; i++) {
        if (!is_root(placer, i))
            continue;
        WeftTile *tile = &tiling->tiles[i];
        tile->starts[axis] = WEFT_NEW(placer->arena, int32_t, *groups);
        if (!tile->starts[axis])
            return false;
        for (uint32_t g = 0; g < *groups; g++)
            tile->starts[axis][g] = (int32_t)g * tile->size[axis];
    }
    return true;
}

/* What the nest reads of a node along `axis`, for each line of groups along `along`. */
static WeftStatus find_needs(const Placer *placer, uint32_t index, uint32_t axis, uint32_t along,
                             WeftRowSpan *needs, WeftError *err)
{
    const WeftTiling *tiling = placer->tiling;
    const uint32_t *groups = tiling->grids[placer->nest].groups;
    const uint32_t count = groups[along];
    WeftArea *areas = calloc(count, sizeof *areas);
    WeftRowSpan *spans = calloc(count, sizeof *spans);
    WeftStatus status = areas && spans ? WEFT_OK : weft_fail_memory(err);
    for (uint32_t g = 0; g < count; g++)
        needs[g] = (WeftRowSpan){INT32_MAX, INT32_MIN};
    for (uint32_t r = index + 1; areas && spans && r < tiling->nodes->count && status == WEFT_OK;
         r++) {
        if (!is_read_in_nest(placer, r, index))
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
static WeftStatus try_following(const Placer *placer, uint32_t index, uint32_t axis, uint32_t along,
                                WeftError *err)
{
    WeftTile *tile = &placer->tiling->tiles[index];
    const uint32_t count = placer->tiling->grids[placer->nest].groups[along];
    WeftRowSpan *needs = WEFT_NEW(placer->arena, WeftRowSpan, count);
    int32_t *starts = WEFT_NEW(placer->arena, int32_t, count);
    if (!needs || !starts)
        return weft_fail_memory(err);
    const WeftStatus status = find_needs(placer, index, axis, along, needs, err);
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
    const int32_t end = round_up(weft_stage_size(&placer->items[index].stage, axis), unit);
    for (uint32_t g = 0; g < count; g++)
        starts[g] = WEFT_MAX(WEFT_MIN(starts[g], end - size), 0);
    tile->size[axis] = size;
    tile->follows[axis] = along;
    tile->starts[axis] = starts;
    return WEFT_OK;
}

static WeftStatus place_tile(const Placer *placer, uint32_t index, WeftError *err)
{
    const WeftTiling *tiling = placer->tiling;
    WeftTile *tile = &tiling->tiles[index];
    for (uint32_t r = index + 1; r < tiling->nodes->count; r++) {
        if (is_read_in_nest(placer, r, index)) {
            tile->depth = WEFT_MAX(tile->depth, tiling->tiles[r].depth + 1);
            tile->by_columns |= weft_body_reads_columns(placer->items[r].stage.body);
        }
    }
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < 4 && status == WEFT_OK; i++)
        status = try_following(placer, index, i / 2, (i / 2) ^ (i % 2), err);
    return status;
}

static bool overlaps_too_much(const Placer *placer, uint32_t index)
{
    const WeftTile *tile = &placer->tiling->tiles[index];
    const WeftStage *stage = &placer->items[index].stage;
    const uint32_t *groups = placer->tiling->grids[placer->nest].groups;
    const double whole =
        (double)round_up(stage->width, tile->block[0]) * round_up(stage->height, tile->block[1]);
    /* The last groups make a full tile, however little of it they need. */
    return (double)tile->size[0] * tile->size[1] * fmax(groups[0] - 0.5, 1) *
               fmax(groups[1] - 0.5, 1) >
           MOST_OVERLAP * whole;
}

WeftStatus weft_tiles_place(const WeftTiling *tiling, uint32_t nest, const int32_t shape[2],
                            uint32_t *wasteful, WeftError *err)
{
    const WeftNodes *nodes = tiling->nodes;
    const Placer placer = {tiling, nodes->items, nest, &nodes->canvas->pipeline.arena};
    WeftGrid *grid = &tiling->grids[nest];
    *wasteful = grid->depth = 0;
    if (!place_roots(&placer, 0, shape[0]) || !place_roots(&placer, 1, shape[1]))
        return weft_fail_memory(err);
    for (uint32_t i = nodes->count; i-- > 0 && !*wasteful;) {
        if (!weft_node_is_in(&nodes->items[i], nest) || is_root(&placer, i))
            continue;
        const WeftStatus status = place_tile(&placer, i, err);
        if (status != WEFT_OK)
            return status;
        grid->depth = WEFT_MAX(grid->depth, tiling->tiles[i].depth);
        *wasteful = overlaps_too_much(&placer, i) ? i : 0;
    }
    return WEFT_OK;
}
