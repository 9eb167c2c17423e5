/* A footprint is the range of an address, so this runs range analysis once for each row or tile, on
 * just the instructions that the addresses depend on. */
#include "plan/rows.h"

#include <math.h>

#include "zeta/ir/ops.h"
#include "zeta/ir/ranges.h"

/* Steps of analysis for one source. Past them, neighbouring rows are taken together. */
enum { MAX_STEPS = 1 << 20 };

WeftRowSpan weft_span_union(WeftRowSpan a, WeftRowSpan b)
{
    return (WeftRowSpan){WEFT_MIN(a.low, b.low), WEFT_MAX(a.high, b.high)};
}

typedef struct Slice {
    WeftIr ir; /* The body's arrays, with instructions of its own. */
    WeftValue *map;
    WeftInst *reads;
    size_t read_count;
    WeftInterval *ranges;
    WeftNodePlace place;
    uint32_t axis;       /* Of the addresses. */
    double most_entries; /* Of a table, that are looked at one by one. */
    WeftArea area;
    WeftArena arena;
} Slice;

/* With the index known, a table gives the range of those entries and not of all. */
static bool table_range(const Slice *slice, const WeftInst *load, WeftInterval *out)
{
    const WeftArray *array = &slice->ir.arrays[load->ref];
    const WeftInterval index = slice->ranges[load->args[0]];
    if (array->kind != WEFT_ARRAY_CONSTANT || index.high - index.low >= slice->most_entries ||
        index.low < 0 || index.high >= array->length)
        return false;
    *out = weft_range_of_elements(array, (size_t)index.low, (size_t)index.high);
    return fmax(-out->low, out->high) < WEFT_EXACT_LIMIT;
}

static bool hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    Slice *slice = user;
    if (inst->op == WEFT_OP_LOAD)
        return table_range(slice, inst, out);
    if (inst->op != WEFT_OP_COORD)
        return weft_node_hint(&slice->place, ir, inst, out);
    const WeftRowSpan span = slice->area.along[inst->ref];
    *out = (WeftInterval){span.low, span.high, false};
    return true;
}

static bool is_read_of(const WeftNodes *nodes, const WeftInst *inst, uint32_t source)
{
    return inst->op == WEFT_OP_READ && weft_nodes_stored(nodes, inst->ref) == source;
}

/* Addresses that depend on a variable take the whole body with them. A loop's counter needs only
 * its ends. */
static void cut(Slice *slice, const WeftIr *body, uint32_t source)
{
    const WeftNodes *nodes = slice->place.nodes;
    bool whole = false;
    for (WeftValue v = (WeftValue)body->inst_count; v-- > 1;) {
        const WeftInst *inst = &body->insts[v];
        if (is_read_of(nodes, inst, source))
            slice->map[inst->args[slice->axis]] = 1;
        whole |= slice->map[v] && inst->op != WEFT_OP_FOR && !weft_inst_is_pure(body, inst);
        for (int i = 0; i < 3 && slice->map[v]; i++)
            slice->map[inst->args[i]] = 1;
    }
    slice->map[0] = 0;
    slice->ir.inst_count = 1;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        WeftInst inst = body->insts[v];
        for (int i = 0; i < 3; i++)
            inst.args[i] = slice->map[inst.args[i]];
        if (is_read_of(nodes, &inst, source))
            slice->reads[slice->read_count++] = inst;
        if (whole || slice->map[v]) {
            slice->map[v] = (WeftValue)slice->ir.inst_count;
            slice->ir.insts[slice->ir.inst_count++] = inst;
        }
    }
}

/* False when memory runs out. Either way the caller releases the slice's arena. */
static bool prepare(Slice *slice, uint32_t source)
{
    const WeftIr *body = slice->place.nodes->items[slice->place.index].stage.body;
    const size_t count = body->inst_count;
    slice->ir = *body;
    slice->ir.insts = WEFT_NEW(&slice->arena, WeftInst, count);
    slice->map = WEFT_NEW(&slice->arena, WeftValue, count);
    slice->reads = WEFT_NEW(&slice->arena, WeftInst, count);
    slice->ranges = WEFT_NEW(&slice->arena, WeftInterval, count);
    const bool ready = slice->map && slice->reads && slice->ranges && slice->ir.insts;
    if (ready)
        cut(slice, body, source);
    return ready;
}

static WeftRowSpan under_taps(const WeftTaps *taps, WeftRowSpan outputs)
{
    WeftRowSpan span = {INT32_MAX, INT32_MIN};
    for (int32_t x = outputs.low; x <= outputs.high; x++)
        span = weft_span_union(
            span, (WeftRowSpan){taps->first[x], taps->first[x] + (int32_t)taps->count - 1});
    return span;
}

static WeftRowSpan span_read(Slice *slice, WeftArea area)
{
    slice->area = area;
    weft_ir_ranges(&slice->ir, &(WeftRangeHints){hint, slice}, slice->ranges);
    WeftRowSpan span = {INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < slice->read_count; i++) {
        const WeftStage *stage = &slice->place.nodes->items[slice->reads[i].ref].stage;
        const WeftInterval at = slice->ranges[slice->reads[i].args[slice->axis]];
        const double last = (slice->axis ? stage->height : stage->width) - 1;
        const WeftRowSpan own = {(int32_t)fmin(fmax(at.low, 0), last),
                                 (int32_t)fmin(fmax(at.high, 0), last)};
        const bool is_tapped = slice->axis == 0 && stage->kind == WEFT_STAGE_TAPS;
        span = weft_span_union(span, is_tapped ? under_taps(&stage->taps, own) : own);
    }
    return span;
}

WeftStatus weft_node_rows_read(const WeftNodes *nodes, uint32_t reader, uint32_t source,
                               WeftRowSpan *spans, WeftError *err)
{
    const WeftStage *stage = &nodes->items[reader].stage;
    Slice slice = {.place = {nodes, reader}, .axis = 1, .most_entries = 1};
    const bool ready = prepare(&slice, source);
    const int32_t together = 1 + (int32_t)(slice.ir.inst_count * (size_t)stage->height / MAX_STEPS);
    for (int32_t row = 0; ready && row < stage->height;) {
        const WeftRowSpan rows = {row, WEFT_MIN(row + together, stage->height) - 1};
        const WeftRowSpan span = span_read(&slice, (WeftArea){{{0, stage->width - 1}, rows}});
        while (row <= rows.high)
            spans[row++] = span;
    }
    weft_arena_release(&slice.arena);
    return ready ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_node_spans_read(WeftNodePlace reader, uint32_t source, uint32_t axis,
                                const WeftArea *areas, size_t count, WeftRowSpan *spans,
                                WeftError *err)
{
    Slice slice = {.place = reader, .axis = axis, .most_entries = WEFT_MAX_SIDE};
    const bool ready = prepare(&slice, source);
    for (size_t i = 0; ready && i < count; i++)
        spans[i] = span_read(&slice, areas[i]);
    weft_arena_release(&slice.arena);
    return ready ? WEFT_OK : weft_fail_memory(err);
}
