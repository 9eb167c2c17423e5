/* A long chain of float arithmetic, cut into legs that run side by side on successive vectors.
 *
 * A processor looks only a few dozen operations ahead. In a longer body it waits on each division
 * and each step of a polynomial, with nothing to do, though the next vector's work is independent.
 * So each turn of the loop does the first leg of one vector, the second of the one before, and so
 * on. The first turns store rubbish at the start of the row, and the real results replace it. */
#include <string.h>

#include "zeta/emit/llvm/emitter.h"

enum {
    LEAST_FLOATS = 96, /* In a shorter body, or a shallower one, the processor finds the overlap. */
    LEAST_DEPTH = 40,
    MOST_FLOATS = 400, /* Beyond this, spilling costs more than waiting did. */
    LEAST_TURNS = 16,  /* Each leg after the first adds one. */
    DIVISION_COST = 5  /* Spreads divisions out, so that they do not queue for their unit. */
};

/* Work comes from memory, or is a float. The rest is addresses, which each leg works out anew. */
static bool find_work(WeftEmitter *e, WeftLegs *legs)
{
    bool *is_work = legs->is_work = weft_ll_alloc(e->w, e->ir->inst_count, sizeof *is_work);
    int *costs = legs->costs = weft_ll_alloc(e->w, e->ir->inst_count, sizeof *costs);
    for (WeftValue at = e->each.at + 1; is_work && costs && at < e->partners[e->each.at]; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        is_work[at] =
            inst->op == WEFT_OP_STORE ||
            ((e->spread[at] & WEFT_SPREAD_VALUE) &&
             (inst->type == WEFT_F32 || weft_op_has(inst->op, WEFT_TRAIT_ARRAY) ||
              is_work[inst->args[0]] || is_work[inst->args[1]] || is_work[inst->args[2]]));
        const bool divides = inst->op == WEFT_OP_DIV || inst->op == WEFT_OP_SQRT;
        costs[at + 1] = costs[at] + (!is_work[at] ? 0 : divides ? DIVISION_COST : 1);
    }
    return is_work && costs;
}

/* Narrows `*first` and `*last` to where a leg may start: after whatever rubbish could send astray,
 * and before the stores. False if the body cannot be cut at all. */
static bool find_middle(const WeftEmitter *e, const bool *is_work, WeftValue *first,
                        WeftValue *last)
{
    for (WeftValue at = e->each.at + 1; at < e->partners[e->each.at]; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        const bool is_access = weft_op_has(inst->op, WEFT_TRAIT_ARRAY);
        const bool reads = inst->op == WEFT_OP_LOAD || inst->op == WEFT_OP_TAPS;
        if (is_access && e->ir->arrays[inst->ref].kind == WEFT_ARRAY_PRIVATE)
            return false;
        if (inst->op == WEFT_OP_STORE && !is_work[inst->args[0]])
            *last = WEFT_MIN(*last, at);
        else if (!reads && !weft_inst_is_pure(e->ir, inst))
            return false;
        const bool divides = inst->op == WEFT_OP_DIV || inst->op == WEFT_OP_REM;
        if (is_work[at] && ((reads && !weft_emit_is_word_table(e, at)) ||
                            (divides && weft_type_info(inst->type)->is_integer)))
            *first = at + 1;
    }
    return true;
}

bool weft_emit_is_long_chain(const WeftEmitter *e, WeftValue each)
{
    int floats = 0;
    for (WeftValue at = each + 1; at < e->partners[each]; at++)
        floats += e->ir->insts[at].type == WEFT_F32 && (e->spread[at] & WEFT_SPREAD_VALUE);
    return floats >= LEAST_FLOATS && floats <= MOST_FLOATS &&
           (e->ir->insts[each].flags & WEFT_INST_REPEATABLE);
}

bool weft_emit_find_legs(WeftEmitter *e, int64_t turns, WeftLegs *legs)
{
    const WeftValue begin = e->each.at + 1, end = e->partners[e->each.at];
    int depth = 0;
    for (WeftValue at = begin; at < end; at++)
        depth = WEFT_MAX(depth, e->facts[at].depth);
    *legs = (WeftLegs){.starts = {begin}, .count = 1};
    WeftValue first = begin, last = end, busy_until = 0;
    if (turns < LEAST_TURNS || depth < LEAST_DEPTH || !weft_emit_is_long_chain(e, e->each.at) ||
        !find_work(e, legs) || !find_middle(e, legs->is_work, &first, &last))
        return false;
    /* Only floats cross a cut, since the emitter looks behind integers for cheaper forms. */
    for (WeftValue at = begin; at <= last && at < end && legs->count < WEFT_MAX_LEGS; at++) {
        const int share = legs->costs[end] / WEFT_MAX_LEGS;
        if (at >= first && at > busy_until && legs->costs[at] >= share * legs->count &&
            legs->costs[at] - legs->costs[legs->starts[legs->count - 1]] > share / 2 &&
            legs->costs[end] - legs->costs[at] > share / 2)
            legs->starts[legs->count++] = at;
        if (legs->is_work[at] && e->ir->insts[at].type != WEFT_F32)
            busy_until = WEFT_MAX(busy_until, e->facts[at].last_use);
    }
    legs->starts[legs->count] = end;
    return legs->count > 1;
}

typedef struct Leg {
    WeftLanes *values;
    WeftSlot place;     /* Where its vector starts. */
    WeftSlot *received; /* For each float of the legs before it. LLVM drops those it never reads. */
    WeftValue next;
} Leg;

static bool crosses(const WeftEmitter *e, const WeftLegs *legs, WeftValue at)
{
    return legs->is_work[at] && e->ir->insts[at].type == WEFT_F32;
}

static bool prepare(WeftEmitter *e, const WeftLegs *legs, int index, Leg *leg)
{
    WeftWriter *w = e->w;
    const size_t count = e->ir->inst_count;
    *leg = (Leg){.values = weft_ll_alloc(w, count, sizeof *leg->values),
                 .place = weft_ll_slot(w, weft_ll_i32(w, 0)),
                 .received = weft_ll_alloc(w, count, sizeof *leg->received),
                 .next = legs->starts[index]};
    if (!leg->values || !leg->received)
        return false;
    memcpy(leg->values, e->values, count * sizeof *leg->values);
    for (WeftValue at = legs->starts[0]; at < legs->starts[legs->count]; at++) {
        if (e->ir->insts[at].op != WEFT_OP_CONST)
            leg->values[at] = (WeftLanes){0};
        if (at < leg->next && crosses(e, legs, at))
            leg->received[at] =
                weft_ll_slot(w, weft_ll_zero(weft_emit_type(WEFT_F32, e->each.lanes)));
    }
    return true;
}

/* Gives a leg all that comes before it. */
static void catch_up(WeftEmitter *e, const WeftLegs *legs, const Leg *leg, int align)
{
    const WeftLl first = weft_ll_with(e->w, "add", weft_ll_get(e->w, leg->place), e->each.begin);
    e->values = leg->values;
    e->values[e->each.at] = weft_emit_counter(e, first, e->each.begin & ((1 << align) - 1), align);
    for (WeftValue at = legs->starts[0]; at < leg->next; at++) {
        if (crosses(e, legs, at))
            e->values[at].reg = weft_ll_get(e->w, leg->received[at]);
        else if (!legs->is_work[at])
            weft_emit_range(e, at, at + 1);
    }
}

/* The leg that has gone the least share of its way; NULL when all have arrived. */
static Leg *furthest_behind(const WeftLegs *legs, Leg *all)
{
    Leg *found = NULL;
    double least = 0;
    for (int i = 0; i < legs->count; i++) {
        const WeftValue next = all[i].next, end = legs->starts[i + 1];
        if (next == end)
            continue;
        const int start = legs->costs[legs->starts[i]];
        const double middle = (legs->costs[next] + legs->costs[next + 1]) / 2.0;
        const double share = (middle - start) / (legs->costs[end] - start + 1);
        if (!found || share < least) {
            found = &all[i];
            least = share;
        }
    }
    return found;
}

static void hand_on(WeftEmitter *e, const WeftLegs *legs, const Leg *from, const Leg *to)
{
    e->values = from->values;
    weft_ll_set(e->w, to->place, weft_ll_get(e->w, from->place));
    for (WeftValue at = legs->starts[0]; at < from->next; at++)
        if (crosses(e, legs, at))
            weft_ll_set(e->w, to->received[at], weft_emit_vector(e, at));
}

void weft_emit_staggered_turns(WeftEmitter *e, const WeftLegs *legs, int64_t turns, int align)
{
    WeftWriter *w = e->w;
    WeftLanes *const values = e->values;
    const int lanes = e->each.lanes;
    e->spills = true;
    Leg all[WEFT_MAX_LEGS] = {0};
    for (int i = 0; i < legs->count; i++)
        if (!prepare(e, legs, i, &all[i]))
            return;
    const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 0));
    const WeftLl whole =
        weft_ll_intrinsic(w, "umin", loop.counter, weft_ll_i32(w, (turns - 1) * lanes));
    e->each.turn = weft_ll_with(w, "lshr", whole, weft_trailing_zeros((uint32_t)lanes));
    weft_ll_set(w, all[0].place,
                weft_ll_intrinsic(w, "umin", whole, weft_ll_i32(w, e->each.last - e->each.begin)));
    weft_emit_prefetch(e, turns);
    for (int i = 0; i < legs->count; i++)
        catch_up(e, legs, &all[i], align);

    for (Leg *leg; (leg = furthest_behind(legs, all)) != NULL; leg->next++) {
        e->values = leg->values;
        weft_emit_range(e, leg->next, leg->next + 1);
    }
    for (int i = legs->count - 1; i > 0; i--)
        hand_on(e, legs, &all[i - 1], &all[i]);
    e->values = values;
    weft_ll_repeat(w, &loop, lanes, weft_ll_i32(w, (turns + legs->count - 1) * lanes));
    weft_emit_pass_row(e);
}
