/* From a chain to its circuit: the planner's rewritten stages, gathered into units. */
#include <stdlib.h>
#include <string.h>

#include "plan/build.h"
#include "plan/live/knobs.h"
#include "plan/samples.h"
#include "plan/stream/uses.h"
#include "zeta/ir/builder.h"

enum { MAX_TAPS = 1024, MAX_OPERATIONS = 6000, MAX_SKEW = 64 };

/* A read of the unit in the making, before it is given to a window. */
typedef struct Tap {
    WeftUnitTap tap;
    unsigned borders[2];
    WeftValue value;
} Tap;

typedef struct Made {
    uint32_t unit;
    WeftValue value; /* In the body of unit number `body`, counted from 1. */
    uint32_t body;
} Made;

typedef struct Gatherer {
    WeftCircuit *circuit;
    const WeftNodes *nodes;
    WeftStageUse *uses;
    Made (*made)[WEFT_MAX_CHANNELS];
    WeftStatus status;
    WeftError *err;

    WeftUnit unit; /* In the making. */
    uint32_t bodies;
    Tap *taps;
} Gatherer;

static void fail_memory(Gatherer *g)
{
    if (g->status == WEFT_OK)
        g->status = weft_fail_memory(g->err);
}

static WeftMeasure constant(int32_t value)
{
    return (WeftMeasure){.plus = value};
}

static bool are_equal(const WeftMeasure a[2], const WeftMeasure b[2])
{
    return a[0].plus == b[0].plus && a[1].plus == b[1].plus;
}

static void follow_taps(const WeftCircuit *circuit, WeftUnit *unit)
{
    for (size_t i = 0; i < unit->tap_count; i++) {
        const WeftUnit *source = &circuit->units[unit->taps[i].unit];
        unit->skipped = WEFT_MAX(unit->skipped, source->skipped);
        const bool alike = i == 0 || unit->route == source->route;
        unit->route = alike ? source->route : circuit->unit_count;
    }
    const int32_t move[] = {(int32_t)unit->kind, unit->start[0].plus * (int32_t)unit->step,
                            unit->size[0].plus * (int32_t)unit->step};
    if (unit->kind == WEFT_UNIT_CROP || unit->kind == WEFT_UNIT_MIRROR)
        unit->route = weft_ir_hash(unit->route + 1, move, sizeof move);
}

/* It copies the taps, and takes the body, also when it fails. */
static uint32_t add_unit(Gatherer *g, WeftUnit unit)
{
    WeftCircuit *circuit = g->circuit;
    unit.taps =
        weft_arena_copy(&circuit->arena, unit.taps, (unit.tap_count + 1) * sizeof *unit.taps);
    if (g->status == WEFT_OK && circuit->unit_count == WEFT_MAX_UNITS)
        g->status = weft_spot_refuse(unit.spot, g->err, "the chain needs more than %d units",
                                     WEFT_MAX_UNITS);
    /* The canvas will go, and with it the lines of all but the unit's own body. */
    const WeftSpot spot = unit.spot;
    unit.spot =
        (WeftSpot){weft_arena_printf(&circuit->arena, "%s", spot.filter), unit.body,
                   unit.body && spot.line ? weft_ir_import_line(unit.body, spot.ir, spot.line) : 0};
    if (!unit.taps || !unit.spot.filter || (unit.body && unit.body->status != WEFT_OK) ||
        !WEFT_GROW(circuit->units, circuit->unit_capacity, circuit->unit_count + 1))
        fail_memory(g);
    if (g->status != WEFT_OK || !unit.taps) {
        weft_ir_destroy(unit.body);
        return 0;
    }
    follow_taps(circuit, &unit);
    for (size_t i = 0; i < unit.tap_count && g->status == WEFT_OK; i++)
        if (unit.skipped - circuit->units[unit.taps[i].unit].skipped > MAX_SKEW)
            g->status = weft_spot_refuse(spot, g->err,
                                         "it joins crops that start over %d rows apart", MAX_SKEW);
    unit.skipped += unit.start[1].plus;
    circuit->units[circuit->unit_count] = unit;
    return (uint32_t)circuit->unit_count++;
}

/* A unit that hands on the samples of `source`, which it has yet to tap. */
static WeftUnit mover(const Gatherer *g, WeftUnitKind kind, uint32_t source, WeftSpot spot)
{
    const WeftUnit *from = &g->circuit->units[source];
    return (WeftUnit){.kind = kind,
                      .spot = spot,
                      .plane = from->plane,
                      .step = from->step,
                      .size = {from->size[0], from->size[1]},
                      .range = from->range,
                      .tap_count = 1};
}

static uint32_t add_mover(Gatherer *g, WeftUnit unit, uint32_t source)
{
    for (uint32_t i = source + 1; i < g->circuit->unit_count && unit.kind != WEFT_UNIT_WINDOW;
         i++) {
        const WeftUnit *other = &g->circuit->units[i];
        if (other->kind == unit.kind && other->taps[0].unit == source &&
            are_equal(other->size, unit.size) && are_equal(other->start, unit.start))
            return i;
    }
    WeftUnitTap taps[2] = {{.unit = source}};
    unit.taps = taps;
    return add_unit(g, unit);
}

static WeftValue tap(Gatherer *g, const WeftInst *read, const WeftAxisRead at[2], WeftSpot spot)
{
    uint32_t source = g->made[read->ref][read->imm.u].unit;
    if (at[0].reversed)
        source = add_mover(g, mover(g, WEFT_UNIT_MIRROR, source, spot), source);
    WeftUnit crop = mover(g, WEFT_UNIT_CROP, source, spot);
    if (!are_equal(crop.size, g->unit.size)) {
        for (int axis = 0; axis < 2; axis++) {
            crop.size[axis] = g->unit.size[axis];
            crop.start[axis] = constant(at[axis].start);
        }
        source = add_mover(g, crop, source);
    }
    Tap next = {{source, {at[0].offset, at[1].offset}, 0}, {at[0].borders, at[1].borders}, 0};
    for (size_t i = 0; i < g->unit.tap_count; i++)
        if (memcmp(&g->taps[i], &next, offsetof(Tap, value)) == 0)
            return g->taps[i].value;
    if (g->unit.tap_count == MAX_TAPS && g->status == WEFT_OK)
        g->status = weft_spot_refuse(spot, g->err, "it reads over %d samples for one", MAX_TAPS);
    if (g->status != WEFT_OK)
        return 0;
    const uint32_t param = weft_ir_add_param(g->unit.body, "tap", read->type);
    next.value = weft_ir_append(g->unit.body,
                                (WeftInst){.op = WEFT_OP_PARAM, .type = read->type, .ref = param});
    g->taps[g->unit.tap_count++] = next;
    return next.value;
}

static bool has_unit(const Gatherer *g, WeftChannel channel)
{
    const WeftChannelUse *use = &g->uses[channel.stage].channels[channel.index];
    return use->used && use->host.stage == channel.stage && use->host.index == channel.index;
}

/* Appends the channel's arithmetic to the unit in the making. */
static WeftValue compute(Gatherer *g, WeftChannel channel)
{
    Made *made = &g->made[channel.stage][channel.index];
    if (made->body == g->bodies)
        return made->value;
    const WeftStageUse *stage = &g->uses[channel.stage];
    const WeftIr *from = stage->body;
    const WeftValue output = weft_body_output(from, channel.index);
    WeftValue *map = calloc(from->inst_count + from->array_count, sizeof *map);
    if (!map) {
        fail_memory(g);
        return 0;
    }
    weft_body_mark_needs(from, output, stage->needed);
    for (WeftValue v = 1; v <= output && g->status == WEFT_OK; v++) {
        const WeftInst *inst = &from->insts[v];
        const WeftChannel source = {inst->ref, (uint32_t)inst->imm.u};
        if (!stage->needed[v])
            continue;
        if (inst->op != WEFT_OP_READ)
            map[v] = weft_ir_import(g->unit.body, from, v, map, map + from->inst_count);
        else if (has_unit(g, source))
            map[v] = tap(g, inst, stage->reads[v], stage->channels[channel.index].spot);
        else
            map[v] = compute(g, source);
    }
    made->body = g->bodies;
    made->value = map[output];
    free(map);
    return made->value;
}

/* Makes a window for tap `first`, and gives it every tap of that source that agrees with it about
 * the borders. */
static void add_window(Gatherer *g, size_t first)
{
    const uint32_t source = g->taps[first].tap.unit;
    WeftUnit window = mover(g, WEFT_UNIT_WINDOW, source, g->unit.spot);
    unsigned borders[2] = {g->taps[first].borders[0], g->taps[first].borders[1]};
    for (Tap *t = g->taps; t < g->taps + g->unit.tap_count; t++) {
        if (t->tap.unit != source || !(borders[0] & t->borders[0]) || !(borders[1] & t->borders[1]))
            continue;
        t->tap.unit = (uint32_t)g->circuit->unit_count;
        for (int axis = 0; axis < 2; axis++) {
            borders[axis] &= t->borders[axis];
            window.reach[axis] = WEFT_MAX(window.reach[axis], abs(t->tap.at[axis]));
        }
    }
    weft_borders_choose(borders[0], window.borders[0]);
    weft_borders_choose(borders[1], window.borders[1]);
    add_mover(g, window, source);
}

static uint32_t add_channel(Gatherer *g, WeftChannel channel)
{
    const WeftNode *node = &g->nodes->items[channel.stage];
    const WeftChannelUse *use = &g->uses[channel.stage].channels[channel.index];
    for (uint32_t i = 0; !g->uses[channel.stage].body; i++)
        if (g->circuit->units[i].plane == use->plane && g->circuit->units[i].byte == use->byte)
            return i;
    WeftUnitTap taps[MAX_TAPS + 1] = {{0}};
    g->unit = (WeftUnit){.kind = WEFT_UNIT_COMPUTE,
                         .spot = use->spot,
                         .plane = use->plane,
                         .step = use->step,
                         .size = {constant(node->stage.width), constant(node->stage.height)},
                         .taps = taps,
                         .range = node->edges[channel.index].stored,
                         .body = weft_ir_create(use->spot.line ? use->spot.ir->name : "lane")};
    if (!g->unit.body) {
        fail_memory(g);
        return 0;
    }

    g->bodies++;
    weft_stage_output(g->unit.body, 0, compute(g, channel));
    const size_t first_window = g->circuit->unit_count;
    for (size_t i = 0; i < g->unit.tap_count && g->status == WEFT_OK; i++)
        if (g->taps[i].tap.unit < first_window && (g->taps[i].tap.at[0] || g->taps[i].tap.at[1]))
            add_window(g, i);
    for (size_t i = 0; i < g->unit.tap_count; i++)
        taps[i] = g->taps[i].tap;
    if (g->status == WEFT_OK)
        g->status = weft_ir_status(g->unit.body, g->err);
    if (g->status == WEFT_OK && g->unit.body->inst_count > MAX_OPERATIONS)
        g->status = weft_spot_refuse(
            use->spot, g->err,
            "a sample takes over %d operations, and each is built for every sample of a word",
            MAX_OPERATIONS);
    return add_unit(g, g->unit);
}

static void add_sources(Gatherer *g)
{
    const WeftVideoFormat *input = &g->circuit->input;
    const WeftLayout layout = weft_layout_of(input);
    for (int c = 0; c < 4; c++) {
        const WeftComponent place = input->pixels->components[c];
        if (weft_format_has_component(input->pixels, c))
            add_unit(g,
                     (WeftUnit){.kind = WEFT_UNIT_SOURCE,
                                .spot.filter = "the input",
                                .plane = place.plane,
                                .step = place.step,
                                .size = {constant(weft_layout_size(&layout, c, 0, input->width)),
                                         constant(weft_layout_size(&layout, c, 1, input->height))},
                                .taps = &(WeftUnitTap){0},
                                .range = {0, UINT8_MAX, false},
                                .byte = place.offset});
    }
}

static void add_units(Gatherer *g)
{
    const WeftFormat *pixels = g->circuit->input.pixels;
    WeftUnitTap taps[WEFT_MAX_PLANES][WEFT_MAX_CHANNELS + 1] = {{{0}}};
    size_t counts[WEFT_MAX_PLANES] = {0};
    for (uint32_t i = 0; i < g->nodes->count && g->status == WEFT_OK; i++) {
        const WeftStageNote *note = g->nodes->items[i].note;
        WeftChannelUse *use = g->uses[i].channels;
        const WeftTarget *target = note->role == WEFT_ROLE_SINK ? note->targets : NULL;
        if (target && !use->constant && (use->plane != target->plane || use->step != target->step))
            g->status = weft_spot_refuse(use->spot, g->err,
                                         "it makes one plane from another, and they pass through "
                                         "a core in turn");
        if (target) {
            use->plane = target->plane;
            use->step = target->step;
        }
        for (uint32_t c = 0; c < WEFT_MAX_CHANNELS && g->status == WEFT_OK; c++)
            if (has_unit(g, (WeftChannel){i, c}))
                g->made[i][c].unit = add_channel(g, (WeftChannel){i, c});
        if (target)
            taps[use->plane][counts[use->plane]++] =
                (WeftUnitTap){.unit = g->made[i][0].unit, .byte = target->offset};
    }
    for (uint32_t p = 0; p < pixels->planes && g->status == WEFT_OK; p++) {
        WeftUnit sink =
            mover(g, WEFT_UNIT_SINK, taps[p][0].unit, (WeftSpot){.filter = "the output"});
        sink.taps = taps[p];
        sink.tap_count = counts[p];
        add_unit(g, sink);
    }
}

static WeftStatus gather(const WeftNodes *nodes, bool sampled, WeftCircuit *out, WeftError *err)
{
    WeftArena *arena = &nodes->canvas->pipeline.arena;
    Gatherer g = {.circuit = out,
                  .nodes = nodes,
                  .uses = WEFT_NEW(arena, WeftStageUse, nodes->count),
                  .made = weft_arena_alloc(arena, nodes->count, sizeof *g.made),
                  .taps = WEFT_NEW(arena, Tap, MAX_TAPS),
                  .err = err};
    if (!g.uses || !g.made || !g.taps)
        return weft_fail_memory(err);
    g.status = weft_uses_find(nodes, out->input.pixels, sampled, g.uses, err);
    add_sources(&g);
    add_units(&g);
    for (uint32_t i = 0; i < nodes->count; i++)
        weft_ir_destroy(g.uses[i].body);
    return g.status;
}

/* Every component gets a sink, even one that the CPU would share with the input. */
static WeftStatus add_sinks(WeftCanvas *canvas, WeftPicture *picture, WeftError *err)
{
    WeftStatus status = weft_picture_round(canvas, picture, err);
    if (status != WEFT_OK)
        return status;
    WeftSamples samples = weft_samples_of(picture);
    const WeftFormat *pixels = picture->format.pixels;
    if (pixels->has_alpha && !(samples.present & WEFT_ALPHA_MASK)) {
        const int32_t size[2] = {picture->format.width, picture->format.height};
        status = weft_samples_fill(canvas, &samples, WEFT_ALPHA_MASK, size, 1, err);
        if (status == WEFT_OK)
            status = weft_samples_quantise(canvas, &samples, err);
    }
    for (int c = 0; c < 4 && status == WEFT_OK; c++) {
        WeftDraft draft;
        if (!weft_format_has_component(pixels, c))
            continue;
        status = weft_draft_begin(canvas, &samples, 1U << c, "pack", &draft, err);
        if (status != WEFT_OK)
            break;
        const WeftComponent place = pixels->components[c];
        draft.note.role = WEFT_ROLE_SINK;
        draft.note.targets[0] = (WeftTarget){place.plane, place.offset, place.step};
        weft_draft_give(&draft, -1, weft_draft_read(&draft, c, draft.x, draft.y));
        status = weft_draft_end(&draft, err);
    }
    return status;
}

static WeftStatus check_options(const WeftChain *chain, WeftError *err)
{
    for (size_t i = 0; i < chain->step_count; i++) {
        const WeftChainStep *step = &chain->steps[i];
        const WeftKnobs *knobs = weft_filter_knobs(step->filter);
        if (knobs && weft_knobs_first_name(knobs))
            return weft_fail(err, WEFT_UNSUPPORTED,
                             "%s: '%s' is #[live], but a core's options are built into its logic\n"
                             "hint: remove #[live], or use another device",
                             weft_filter_label(step->filter), weft_knobs_first_name(knobs));
    }
    return WEFT_OK;
}

WeftStatus weft_circuit_gather(const WeftChain *chain, bool sampled, WeftCircuit *out,
                               WeftError *err)
{
    *out = (WeftCircuit){.input = chain->inputs[0]};
    WeftCanvas canvas = {0};
    WeftNodes nodes = {0};
    WeftPicture picture = {0};
    WeftStatus status = check_options(chain, err);
    if (status == WEFT_OK)
        status = weft_chain_build(chain, &canvas, &picture, NULL, err);
    out->output = picture.format;
    if (status == WEFT_OK && picture.format.pixels != out->input.pixels)
        status = weft_fail(err, WEFT_UNSUPPORTED,
                           "a stream keeps its pixel format, but this chain makes %s of %s",
                           picture.format.pixels->name, out->input.pixels->name);
    if (status == WEFT_OK)
        status = add_sinks(&canvas, &picture, err);
    if (status == WEFT_OK)
        status = weft_nodes_create(&canvas, &nodes, err);
    if (status == WEFT_OK)
        status = weft_nodes_rewrite(&nodes, chain->float_span, err);
    if (status == WEFT_OK)
        status = gather(&nodes, sampled, out, err);
    weft_nodes_release(&nodes);
    weft_canvas_release(&canvas);
    return status;
}

void weft_circuit_release(WeftCircuit *circuit)
{
    for (size_t i = 0; i < circuit->unit_count; i++)
        weft_ir_destroy(circuit->units[i].body);
    free(circuit->units);
    weft_arena_release(&circuit->arena);
    *circuit = (WeftCircuit){0};
}

bool weft_unit_hint(void *user, const WeftIr *ir, const WeftInst *inst, WeftInterval *out)
{
    (void)ir;
    const WeftUnitPlace *place = user;
    if (inst->op == WEFT_OP_PARAM)
        *out = place->circuit->units[place->unit->taps[inst->ref].unit].range;
    return inst->op == WEFT_OP_PARAM;
}
