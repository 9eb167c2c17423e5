/* Decides, from the last node to the first, whether each is computed where it is read or stored. */
#include <math.h>
#include <stdlib.h>

#include "plan/nodes.h"
#include "zeta/ir/ops.h"

/* Costs are vector operations on 16-bit lanes, for one pixel. */
static const double STORE_COST = 1.5;
/* A guess at how often a loop turns. */
static const double LOOP_TURNS = 8;
/* At most this much for each channel, and a node is a conversion of what it reads. */
static const double TRIVIAL_COST = 7;
enum { MAX_INLINED_INSTS = 20000 };
/* Inlining copies the reader. Beside one this large a store costs nothing, so it grows no more. */
enum { LARGE_READER = 4096 };

static double lanes_cost(WeftType type)
{
    return WEFT_MAX(weft_type_info(type)->size, 2) / 2.0;
}

static double inst_cost(const WeftInst *inst, unsigned dependence)
{
    const bool address = !(dependence & (WEFT_UNEVEN | WEFT_ON_SAMPLES));
    if (!(dependence & WEFT_ON_X) || address || inst->op == WEFT_OP_ASSUME ||
        inst->op == WEFT_OP_OUTPUT)
        return 0;
    const bool slow =
        inst->op == WEFT_OP_DIV || inst->op == WEFT_OP_SQRT || inst->op == WEFT_OP_LOAD;
    const bool widens = inst->op == WEFT_OP_CAST && weft_type_info(inst->type)->is_integer;
    return lanes_cost(inst->type) * (slow ? 4 : widens ? 0.5 : 1);
}

/* What is known of the node that is being decided. */
typedef struct Producer {
    uint32_t index;
    const WeftNode *node;
    double costs[1 << WEFT_MAX_CHANNELS]; /* Of computing each set of channels. */
    bool reads_taps;
} Producer;

static bool measure(const WeftNodes *nodes, Producer *producer)
{
    const WeftIr *body = producer->node->stage.body;
    uint8_t *dependence = weft_body_dependence(body);
    uint8_t *feeds = calloc(body->inst_count, 1); /* The channels that need each value. */
    const double turns = weft_body_is_straight(body) ? 1 : LOOP_TURNS;
    for (WeftValue v = (WeftValue)body->inst_count; dependence && feeds && v-- > 1;) {
        const WeftInst *inst = &body->insts[v];
        if (!weft_inst_is_pure(body, inst))
            feeds[v] = inst->op == WEFT_OP_OUTPUT ? 1U << inst->ref : 0xF;
        for (int i = 0; i < 3; i++)
            feeds[inst->args[i]] |= feeds[v];
        double cost = inst_cost(inst, dependence[v]) * turns;
        if (inst->op == WEFT_OP_READ && nodes->items[inst->ref].stage.kind == WEFT_STAGE_TAPS) {
            producer->reads_taps = true;
            cost *= 2.0 * nodes->items[inst->ref].stage.taps.count;
        }
        for (unsigned set = 1; set < WEFT_COUNT(producer->costs); set++)
            producer->costs[set] += set & feeds[v] ? cost : 0;
    }
    const bool measured = dependence && feeds;
    free(feeds);
    free(dependence);
    return measured;
}

typedef struct Tally {
    double inlined, stored; /* What the readers would spend each way. */
    size_t insts;           /* That inlining would add. */
    bool must_store;
} Tally;

unsigned weft_body_channels_at(const WeftIr *body, WeftValue first)
{
    const WeftInst *read = &body->insts[first];
    unsigned channels = 0;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op != WEFT_OP_READ || inst->ref != read->ref || inst->args[0] != read->args[0] ||
            inst->args[1] != read->args[1])
            continue;
        if (v < first)
            return 0;
        channels |= 1U << inst->imm.u;
    }
    return channels;
}

static bool is_only_site(const WeftIr *body, WeftValue site)
{
    const WeftInst *read = &body->insts[site];
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (inst->op == WEFT_OP_READ && inst->ref == read->ref && inst->args[0] != read->args[0])
            return false;
    }
    return true;
}

typedef struct Reader {
    const WeftStage *stage;
    WeftInterval *ranges;
    uint8_t *dependence;
} Reader;

static void tally_site(const Producer *producer, const Reader *reader, WeftValue site, double turns,
                       Tally *tally)
{
    const WeftIr *body = reader->stage->body;
    const WeftValue *at = body->insts[site].args;
    const unsigned channels = weft_body_channels_at(body, site);
    if (!channels)
        return;
    double loads = 0, count = 0;
    for (uint32_t c = 0; c < WEFT_MAX_CHANNELS; c++) {
        loads += channels >> c & 1 ? lanes_cost(producer->node->stage.types[c]) : 0;
        count += channels >> c & 1;
    }
    const bool along_x = (reader->dependence[at[0]] | reader->dependence[at[1]]) & WEFT_ON_X;
    double uses = turns * reader->stage->height * (along_x ? reader->stage->width : 1);
    tally->insts += producer->node->stage.body->inst_count;
    tally->must_store |= producer->reads_taps && !weft_value_along(body, at[0], 0, 0, NULL);

    /* Inlined where lanes scatter, all of the node's own reads would too, so only a conversion is,
     * which leaves narrower samples to be gathered. Where a row's end is crossed, a stored row can
     * be padded, and the reads stay plain. */
    const WeftInterval x = reader->ranges[at[0]];
    const double beyond = fmax(-x.low, x.high - (producer->node->stage.width - 1));
    const bool scatters =
        (reader->dependence[at[0]] & WEFT_UNEVEN) || (reader->dependence[at[1]] & WEFT_ON_X);
    /* One picture placed in another is read at one place. Its row is cut where the picture ends,
     * and nothing is read beyond. */
    const bool placed = beyond > 0 && !scatters && turns == 1 && is_only_site(body, site) &&
                        weft_value_along(body, at[0], 0, 0, NULL);
    if (placed)
        uses = fmin(uses, (double)producer->node->stage.width * producer->node->stage.height);
    if (along_x && !placed && (beyond > WEFT_MAX_PAD || (reader->dependence[at[1]] & WEFT_ON_X))) {
        tally->must_store |= producer->costs[channels] > TRIVIAL_COST * count;
        return;
    }
    tally->must_store |=
        along_x && !placed &&
        (beyond > 0 || (scatters && producer->costs[channels] > TRIVIAL_COST * count));
    tally->inlined += uses * producer->costs[channels];
    tally->stored += uses * loads;
}

static bool tally_reader(const WeftNodes *nodes, const Producer *producer, uint32_t index,
                         Tally *tally)
{
    const WeftIr *body = nodes->items[index].stage.body;
    tally->must_store |= body->inst_count > LARGE_READER;
    if (tally->must_store)
        return true;
    const Reader reader = {&nodes->items[index].stage, weft_node_ranges(nodes, index),
                           weft_body_dependence(body)};
    const bool ready = reader.ranges && reader.dependence;
    WeftValue loop_end = 0;
    for (WeftValue v = 1; ready && v < body->inst_count && !tally->must_store; v++) {
        const WeftInst *inst = &body->insts[v];
        if (v > loop_end && weft_op_has(inst->op, WEFT_TRAIT_REPEATS))
            loop_end = weft_ir_region_end(body, v, NULL);
        if (inst->op == WEFT_OP_READ && inst->ref == producer->index)
            tally_site(producer, &reader, v, v < loop_end ? LOOP_TURNS : 1, tally);
        tally->must_store |= tally->insts > MAX_INLINED_INSTS;
    }
    free(reader.dependence);
    free(reader.ranges);
    return ready;
}

bool weft_node_reads(const WeftNode *node, uint32_t source)
{
    WeftChannel read;
    for (uint32_t at = 0;
         node->keep != WEFT_KEEP_NOTHING && weft_stage_next_read(&node->stage, &at, &read);) {
        if (read.stage == source)
            return true;
    }
    return false;
}

WeftStatus weft_cpu_should_inline(const WeftNodes *nodes, uint32_t index, bool *answer,
                                  WeftError *err)
{
    Producer producer = {.index = index, .node = &nodes->items[index]};
    if (!measure(nodes, &producer))
        return weft_fail_memory(err);
    const WeftStage *stage = &producer.node->stage;
    double each = producer.costs[producer.node->live];
    for (uint32_t c = 0; c < stage->channels; c++)
        each += producer.node->live >> c & 1 ? STORE_COST * lanes_cost(stage->types[c]) : 0;

    Tally tally = {.stored = each * stage->width * stage->height};
    for (uint32_t i = index + 1; i < nodes->count; i++) {
        if (weft_node_reads(&nodes->items[i], index) && !tally_reader(nodes, &producer, i, &tally))
            return weft_fail_memory(err);
    }
    *answer = !tally.must_store && tally.inlined <= tally.stored;
    return WEFT_OK;
}

typedef struct Splice {
    uint32_t index;
    const WeftStage *stage;
    const WeftInterval *ranges; /* The reader's. */
    WeftValue outputs[WEFT_MAX_CHANNELS];
} Splice;

/* Whether the READ before `value` was at the same place, with its values still in sight. */
static bool follows_same_read(const WeftIr *body, WeftValue value)
{
    const WeftInst *read = &body->insts[value];
    while (--value > 0 && weft_op_info(body->insts[value].op)->op_class != WEFT_CLASS_REGION) {
        const WeftInst *inst = &body->insts[value];
        if (inst->op == WEFT_OP_READ && inst->ref == read->ref)
            return inst->args[0] == read->args[0] && inst->args[1] == read->args[1];
    }
    return false;
}

static bool splice_reader(const WeftCopy *copy, WeftValue value)
{
    Splice *splice = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    if (inst->op != WEFT_OP_READ || inst->ref != splice->index)
        return false;
    /* The builder shares repeated arithmetic by itself, but not repeated loops. */
    if (!follows_same_read(copy->from, value)) {
        const int32_t size[2] = {splice->stage->width, splice->stage->height};
        WeftValue at[2];
        for (int axis = 0; axis < 2; axis++)
            at[axis] = weft_body_confine(copy->to, copy->map[inst->args[axis]],
                                         splice->ranges[inst->args[axis]], 0, size[axis] - 1);
        weft_body_splice(copy->to, splice->stage->body, at, splice->outputs);
    }
    copy->map[value] = splice->outputs[inst->imm.u];
    return true;
}

static WeftStatus inline_into(WeftNodes *nodes, uint32_t producer, uint32_t reader, WeftError *err)
{
    WeftStage *stage = &nodes->items[reader].stage;
    WeftInterval *ranges = weft_node_ranges(nodes, reader);
    if (!ranges)
        return weft_fail_memory(err);
    Splice splice = {.index = producer, .stage = &nodes->items[producer].stage, .ranges = ranges};
    WeftIr *body = NULL;
    const WeftStatus status = weft_body_copy(stage->body, splice_reader, &splice, &body, err);
    free(ranges);
    if (status != WEFT_OK)
        return status;
    weft_ir_destroy(stage->body);
    stage->body = body;
    nodes->items[producer].host = reader;
    return weft_ir_remove_dead(&stage->body, err);
}

/* Taps and past frames can only come from something that is stored. */
static void keep_source(WeftNodes *nodes, uint32_t index, WeftKeep keep)
{
    WeftNode *node = &nodes->items[index];
    WeftNode *source = &nodes->items[node->stage.source];
    source->history = WEFT_MAX(source->history, node->stage.age);
    source->keep = source->history ? WEFT_KEEP_FRAME : keep;
    for (uint32_t i = index + 1; i < nodes->count; i++) {
        if (weft_node_reads(&nodes->items[i], index))
            node->host = i;
    }
}

WeftStatus weft_nodes_inline(WeftNodes *nodes, WeftShouldInline should_inline, WeftError *err)
{
    const WeftKeep stored = should_inline ? WEFT_KEEP_RING : WEFT_KEEP_FRAME;
    /* What is fed back is decided before the stage that shows it, so that speaks up first. */
    for (uint32_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i].live && nodes->items[i].stage.kind == WEFT_STAGE_PREVIOUS)
            keep_source(nodes, i, stored);
    }
    WeftStatus status = WEFT_OK;
    for (uint32_t i = nodes->count; i-- > 0 && status == WEFT_OK;) {
        WeftNode *node = &nodes->items[i];
        if (!node->live || node->stage.kind == WEFT_STAGE_INPUT)
            continue;
        if (node->stage.kind != WEFT_STAGE_COMPUTED) {
            keep_source(nodes, i, stored);
            continue;
        }
        bool inlines = false;
        if (node->note->role == WEFT_ROLE_SINK)
            node->keep = WEFT_KEEP_OUTPUT;
        if (node->stage.is_whole)
            node->keep = WEFT_KEEP_FRAME;
        if (node->keep == WEFT_KEEP_NOTHING && should_inline && !node->stage.scan &&
            !node->stage.fold)
            status = should_inline(nodes, i, &inlines, err);
        if (node->keep == WEFT_KEEP_NOTHING && !inlines)
            node->keep = stored;
        for (uint32_t reader = i + 1; inlines && reader < nodes->count && status == WEFT_OK;
             reader++) {
            if (weft_node_reads(&nodes->items[reader], i))
                status = inline_into(nodes, i, reader, err);
        }
    }
    for (uint32_t i = 0; i < nodes->count && status == WEFT_OK; i++) {
        WeftNodePlace place = {nodes, i};
        if (nodes->items[i].keep != WEFT_KEEP_NOTHING)
            status = weft_ir_optimise(&nodes->items[i].stage.body,
                                      &(WeftRangeHints){weft_node_hint, &place}, err);
        if (nodes->items[i].keep != WEFT_KEEP_NOTHING && status == WEFT_OK)
            status = weft_node_tabulate(nodes, i, err);
    }
    return status;
}

WeftStatus weft_nodes_work(const WeftNodes *nodes, double *work, WeftError *err)
{
    *work = 0;
    for (const WeftNode *node = nodes->items; node < nodes->items + nodes->count; node++) {
        Producer producer = {.node = node};
        if (node->keep == WEFT_KEEP_NOTHING)
            continue;
        if (node->stage.body && !measure(nodes, &producer))
            return weft_fail_memory(err);
        *work += (producer.costs[WEFT_COUNT(producer.costs) - 1] + STORE_COST) * node->stage.width *
                 node->stage.height;
    }
    return WEFT_OK;
}
