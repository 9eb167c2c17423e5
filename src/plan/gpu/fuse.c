/* Whether a GPU should compute a node where it is read. An invocation makes a block of neighbouring
 * pixels, which share whatever they read at one place, so this counts places for a whole block. */
#include <stdlib.h>

#include "plan/gpu/gpu.h"
#include "plan/gpu/tiles.h"
#include "zeta/ir/ops.h"

/* Costs are instructions for one pixel and channel. A tile also pays for its halo and a barrier. */
static const double LOAD_COST = 1.5, STORE_COST = 4, HALO = 1.2;
/* At most this much for each channel, and a node is a conversion of what it reads. */
static const double TRIVIAL_COST = 5;
/* Each pixel of a block gets its own copy of a body. */
enum { LARGE_BODY = 2048 };
enum { BLOCK_WIDTH = 8, BLOCK_HEIGHT = 2, BLOCK = BLOCK_WIDTH * BLOCK_HEIGHT, MAX_PLACES = 256 };

typedef struct Tally {
    double places; /* At which the node would be computed, if it were inlined. */
    bool grows_large, reads_columns;
} Tally;

typedef struct Place {
    int64_t at[2];
    WeftValue unknown[2]; /* The address, along an axis where it is no function of the position. */
} Place;

typedef struct Places {
    Place items[MAX_PLACES];
    size_t count;
} Places;

static Place place_of(const WeftStage *reader, const WeftInst *read, int32_t pixel)
{
    const int32_t position[2] = {
        reader->width / (2 * BLOCK_WIDTH) * BLOCK_WIDTH + pixel % BLOCK_WIDTH,
        reader->height / (2 * BLOCK_HEIGHT) * BLOCK_HEIGHT + pixel / BLOCK_WIDTH};
    Place place = {.at = {pixel, pixel}};
    for (uint32_t axis = 0; axis < 2; axis++) {
        WeftScalar at;
        if (weft_value_along(reader->body, read->args[axis], axis, position[axis], &at) ||
            weft_value_along(reader->body, read->args[axis], 1 - axis, position[1 - axis], &at))
            place.at[axis] = at.i;
        else
            place.unknown[axis] = read->args[axis];
    }
    return place;
}

static bool is_new(Places *places, Place place)
{
    for (size_t i = 0; i < places->count; i++) {
        const Place *seen = &places->items[i];
        if (seen->at[0] == place.at[0] && seen->at[1] == place.at[1] &&
            seen->unknown[0] == place.unknown[0] && seen->unknown[1] == place.unknown[1])
            return false;
    }
    if (places->count < MAX_PLACES)
        places->items[places->count++] = place;
    return true;
}

static void tally_reader(const WeftStage *reader, uint32_t index, size_t size, Tally *tally)
{
    const WeftIr *body = reader->body;
    Places places = {.count = 0};
    size_t insts = body->inst_count;
    double count = 0;
    WeftValue loop_end = 0;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        if (v > loop_end && weft_op_has(inst->op, WEFT_TRAIT_REPEATS))
            loop_end = weft_ir_region_end(body, v, NULL);
        if (inst->op != WEFT_OP_READ || inst->ref != index || !weft_body_channels_at(body, v))
            continue;
        insts += size;
        tally->reads_columns |= weft_read_is_of_columns(body, inst);
        for (int32_t pixel = 0; pixel < BLOCK; pixel++)
            count += v < loop_end ? BLOCK : is_new(&places, place_of(reader, inst, pixel));
    }
    tally->places += count / BLOCK * reader->width * reader->height;
    tally->grows_large |= insts > LARGE_BODY;
}

/* For all its channels. Addresses cost nothing, since a block shares most of each. */
static double body_cost(const WeftNodes *nodes, const WeftIr *body, const uint8_t *dependence)
{
    double cost = 0;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        const bool is_free = inst->op == WEFT_OP_ASSUME || inst->op == WEFT_OP_OUTPUT ||
                             (inst->op == WEFT_OP_CAST && inst->type != WEFT_F32);
        if (inst->op == WEFT_OP_READ)
            cost += LOAD_COST + 3.0 * nodes->items[inst->ref].stage.taps.count;
        else if (!is_free && (dependence[v] & WEFT_ON_SAMPLES ||
                              (dependence[v] & WEFT_UNEVEN && inst->type == WEFT_F32)))
            cost += inst->op == WEFT_OP_MUL_Q15 ? 2 : 1;
    }
    return cost;
}

static bool has_loop(const WeftIr *body)
{
    for (WeftValue v = 1; v < body->inst_count; v++) {
        if (weft_op_has(body->insts[v].op, WEFT_TRAIT_REPEATS))
            return true;
    }
    return false;
}

WeftStatus weft_gpu_should_inline(const WeftNodes *nodes, uint32_t index, bool *answer,
                                  WeftError *err)
{
    const WeftNode *node = &nodes->items[index];
    const WeftIr *body = node->stage.body;
    uint8_t *dependence = weft_body_dependence(body);
    if (!dependence)
        return weft_fail_memory(err);
    const double cost = body_cost(nodes, body, dependence);
    free(dependence);

    Tally tally = {0};
    for (uint32_t i = index + 1; i < nodes->count; i++) {
        if (weft_node_reads(&nodes->items[i], index))
            tally_reader(&nodes->items[i].stage, index, body->inst_count, &tally);
    }
    double channels = 0;
    for (uint32_t c = 0; c < node->stage.channels; c++)
        channels += node->live >> c & 1;
    const double stored =
        (cost + STORE_COST * channels) * HALO * node->stage.width * node->stage.height +
        tally.places * LOAD_COST * channels;
    const bool is_trivial = cost <= TRIVIAL_COST * channels && weft_body_is_straight(body);
    /* A tile is filled along its rows, so it turns reads down columns into whole lines of cache. */
    *answer = !tally.reads_columns && !has_loop(body) && (is_trivial || !tally.grows_large) &&
              tally.places * cost <= stored;
    return WEFT_OK;
}
