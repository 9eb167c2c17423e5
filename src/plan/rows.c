/* A footprint is the range of an address, so this runs range analysis once for each row, on just
 * the instructions that the addresses depend on. */
#include "plan/rows.h"

#include <math.h>

#include "zeta/ir/ops.h"

/* Steps of analysis for one source. Past them, neighbouring rows are taken together. */
enum { MAX_STEPS = 1 << 20 };

WeftRowSpan weft_span_union(WeftRowSpan a, WeftRowSpan b)
{
    return (WeftRowSpan){WEFT_MIN(a.low, b.low), WEFT_MAX(a.high, b.high)};
}

typedef struct Slice {
    WeftIr ir; /* The body's arrays, with instructions of its own. */
    WeftValue *map;
    WeftValue *addresses;
    size_t address_count;
    WeftInterval *ranges;
    WeftNodePlace place;
    WeftRowSpan rows;
} Slice;

/* With the index known, a table gives one entry and not the range of all. */
static bool table_range(const Slice *slice, const WeftInst *load, WeftInterval *out)
{
    const WeftArray *array = &slice->ir.arrays[load->ref];
    const WeftInterval index = slice->ranges[load->args[0]];
    if (array->kind != WEFT_ARRAY_CONSTANT || index.low != index.high || index.low < 0 ||
        index.low >= array->length)
        return false;
    const double entry = weft_scalar_to_double(
        array->type, weft_scalar_load(array->type, array->data, (size_t)index.low));
    *out = (WeftInterval){entry, entry, false};
    return fabs(entry) < 0x1p53;
}

static bool hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    Slice *slice = user;
    if (inst->op == WEFT_OP_LOAD)
        return table_range(slice, inst, out);
    if (inst->op != WEFT_OP_COORD || inst->ref != 1)
        return weft_node_hint(&slice->place, ir, inst, out);
    *out = (WeftInterval){slice->rows.low, slice->rows.high, false};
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
            slice->map[inst->args[1]] = 1;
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
            slice->addresses[slice->address_count++] = inst.args[1];
        if (whole || slice->map[v]) {
            slice->map[v] = (WeftValue)slice->ir.inst_count;
            slice->ir.insts[slice->ir.inst_count++] = inst;
        }
    }
}

WeftStatus weft_node_rows_read(const WeftNodes *nodes, uint32_t reader, uint32_t source,
                               WeftRowSpan *spans, WeftError *err)
{
    const WeftStage *stage = &nodes->items[reader].stage;
    const size_t count = stage->body->inst_count;
    WeftArena arena = {0};
    Slice slice = {.ir = *stage->body,
                   .map = WEFT_NEW(&arena, WeftValue, count),
                   .addresses = WEFT_NEW(&arena, WeftValue, count),
                   .ranges = WEFT_NEW(&arena, WeftInterval, count),
                   .place = {nodes, reader}};
    slice.ir.insts = WEFT_NEW(&arena, WeftInst, count);
    const bool ready = slice.map && slice.addresses && slice.ranges && slice.ir.insts;
    if (ready)
        cut(&slice, stage->body, source);

    const double last = nodes->items[source].stage.height - 1;
    const int32_t together = 1 + (int32_t)(slice.ir.inst_count * (size_t)stage->height / MAX_STEPS);
    for (int32_t row = 0; ready && row < stage->height;) {
        slice.rows = (WeftRowSpan){row, WEFT_MIN(row + together, stage->height) - 1};
        weft_ir_ranges(&slice.ir, &(WeftRangeHints){hint, &slice}, slice.ranges);
        WeftRowSpan span = {INT32_MAX, INT32_MIN};
        for (size_t i = 0; i < slice.address_count; i++) {
            const WeftInterval y = slice.ranges[slice.addresses[i]];
            span = weft_span_union(span, (WeftRowSpan){(int32_t)fmin(fmax(y.low, 0), last),
                                                       (int32_t)fmin(fmax(y.high, 0), last)});
        }
        while (row <= slice.rows.high)
            spans[row++] = span;
    }
    weft_arena_release(&arena);
    return ready ? WEFT_OK : weft_fail_memory(err);
}
