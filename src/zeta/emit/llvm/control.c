/* Control flow. Where lanes agree it is a branch; where they may not, a mask. Code never runs with
 * no lane active, so whatever is uniform can be computed once, as a scalar, even under a mask. */
#include "zeta/emit/llvm/emitter.h"

/* A FOR of at most this many turns, with no loop inside, does not look at `cancel`. */
enum { SHORT_LOOP = 4096 };
/* Outside an EACH, one of at most this many looks once, before it starts. */
enum { BRIEF_LOOP = 1 << 20 };

typedef struct Loop {
    WeftValue body;
    WeftLabel next, exit;
    bool is_masked, has_continue;
    WeftSlot live; /* The lanes that have not left the loop. */
    WeftSlot turn; /* Those that have not left this turn. With no CONTINUE, it is `live`. */
} Loop;

static bool emit_block(WeftEmitter *e, WeftValue begin, WeftValue end, const Loop *loop);

/* Masks and bool variables cross blocks as wide integers: LLVM would pack vectors of i1. */
static WeftLl to_mask(WeftEmitter *e, WeftLl bools)
{
    return weft_ll_resize(e->w, bools, e->each.mask_bits, true);
}

/* From its halves, if it has them, for the reason that keep_halves() gives. */
static WeftLl mask_of(WeftEmitter *e, const WeftLanes *bools)
{
    if (!bools->halves[0].type.kind)
        return to_mask(e, bools->reg);
    const WeftLl low = to_mask(e, bools->halves[0]);
    return weft_ll_concat(e->w, (WeftLl[]){low, to_mask(e, bools->halves[1])}, 2);
}

static WeftLl to_bools(WeftEmitter *e, WeftLl mask)
{
    return weft_ll_compare(e->w, "icmp slt", mask, weft_ll_zero(mask.type));
}

static WeftLl current_mask(WeftEmitter *e)
{
    if (e->mask.type.kind)
        return e->mask;
    return weft_ll_int(e->w, weft_ll_ints(e->each.mask_bits, e->each.lanes), -1);
}

WeftLl weft_emit_active(WeftEmitter *e)
{
    return to_bools(e, current_mask(e));
}

/* Goes on with the active lanes that are also in `mask`, or to `otherwise` if there are none. */
static void narrow(WeftEmitter *e, WeftLl mask, WeftLabel otherwise)
{
    e->mask = e->mask.type.kind ? weft_ll_binary(e->w, "and", e->mask, mask) : mask;
    weft_ll_require(e->w, weft_ll_reduce(e->w, "or", weft_emit_active(e)), otherwise);
}

static void remove_active(WeftEmitter *e, WeftSlot slot)
{
    const WeftLl others = weft_ll_with(e->w, "xor", current_mask(e), -1);
    weft_ll_set(e->w, slot, weft_ll_binary(e->w, "and", weft_ll_get(e->w, slot), others));
}

static WeftValue region_end(const WeftEmitter *e, WeftValue start)
{
    const WeftValue partner = e->partners[start];
    return e->ir->insts[partner].op == WEFT_OP_ELSE ? e->partners[partner] : partner;
}

/* Like emit_block(), it returns whether lanes may have left the turn of a masked loop. */
static bool emit_if(WeftEmitter *e, WeftValue at, const Loop *loop)
{
    WeftWriter *w = e->w;
    const WeftValue middle = e->partners[at], end = region_end(e, at);
    const WeftLl condition = e->values[e->ir->insts[at].args[0]].reg, outer = e->mask;
    const int truth = weft_emit_truth(condition);
    if (truth >= 0)
        return truth ? emit_block(e, at + 1, middle, loop) : emit_block(e, middle + 1, end, loop);

    const WeftLabel otherwise = weft_ll_label(w), done = weft_ll_label(w);
    const WeftLl taken =
        condition.type.lanes ? mask_of(e, &e->values[e->ir->insts[at].args[0]]) : condition;
    if (condition.type.lanes)
        narrow(e, taken, otherwise);
    else
        weft_ll_require(w, condition, otherwise);
    bool left = emit_block(e, at + 1, middle, loop);
    e->mask = outer;
    weft_ll_jump(w, condition.type.lanes ? otherwise : done, otherwise);
    if (middle != end) {
        if (condition.type.lanes)
            narrow(e, weft_ll_with(w, "xor", taken, -1), done);
        left |= emit_block(e, middle + 1, end, loop);
        e->mask = outer;
    }
    weft_ll_enter(w, done);
    return left;
}

static bool has_continue(const WeftEmitter *e, WeftValue at)
{
    const WeftValue end = e->partners[at];
    for (WeftValue inner = at + 1; inner < end; inner++) {
        if (e->ir->insts[inner].op == WEFT_OP_CONTINUE && e->partners[inner] == at)
            return true;
    }
    return false;
}

static bool may_run_long(const WeftEmitter *e, WeftValue at, double turns)
{
    const WeftInst *inst = &e->ir->insts[at];
    if (inst->op == WEFT_OP_LOOP || weft_emit_size(inst->type) > 4 ||
        e->ranges[inst->args[1]].high - e->ranges[inst->args[0]].low > turns)
        return true;
    for (WeftValue inner = at + 1; inner < e->partners[at]; inner++) {
        if (weft_op_has(e->ir->insts[inner].op, WEFT_TRAIT_REPEATS))
            return true;
    }
    return false;
}

void weft_emit_poll_cancel(WeftEmitter *e)
{
    const WeftLlType type = weft_ll_ints(32, 0);
    const WeftLl flag = weft_ll_op(e->w, type, "load atomic i32, $v monotonic, align 4", e->cancel);
    weft_ll_expect(e->w, weft_ll_compare(e->w, "icmp eq", flag, weft_ll_zero(type)), e->quit);
}

static void test_counter(WeftEmitter *e, WeftValue at, const Loop *loop)
{
    const WeftInst *inst = &e->ir->insts[at];
    const char *below = weft_type_info(inst->type)->is_signed ? "icmp slt" : "icmp ult";
    const WeftLanes *counter = &e->values[at], *end = &e->values[inst->args[1]];
    if (weft_lanes_uniform(counter) && weft_lanes_uniform(end)) {
        weft_ll_require(e->w, weft_ll_compare(e->w, below, counter->reg, end->reg), loop->exit);
        return;
    }
    const WeftLl counters = weft_emit_vector(e, at);
    const WeftLl inside =
        weft_ll_compare(e->w, below, counters, weft_emit_vector(e, inst->args[1]));
    narrow(e, to_mask(e, inside), loop->exit);
    weft_ll_set(e->w, loop->live, e->mask);
}

static void emit_loop(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLl outer = e->mask;
    const WeftLabel head = weft_ll_label(w);
    Loop loop = {.body = at + 1,
                 .is_masked = e->each.lanes && (e->spread[at] & WEFT_SPREAD_SPLITS),
                 .has_continue = has_continue(e, at)};
    const bool repeats = loop.has_continue || e->ir->insts[e->partners[at] - 1].op != WEFT_OP_BREAK;
    loop.next = weft_ll_label(w);
    loop.exit = weft_ll_label(w);
    if (loop.is_masked)
        loop.live = weft_ll_slot(w, current_mask(e));
    const bool polls_turns = may_run_long(e, at, e->each.at ? SHORT_LOOP : BRIEF_LOOP);
    if (!polls_turns && may_run_long(e, at, SHORT_LOOP))
        weft_emit_poll_cancel(e);
    WeftSlot counter = {0};
    if (inst->op == WEFT_OP_FOR) {
        const WeftLanes *first = &e->values[inst->args[0]];
        counter = weft_ll_slot(w, weft_lanes_uniform(first) ? first->reg
                                                            : weft_emit_vector(e, inst->args[0]));
    }

    weft_ll_enter(w, head);
    if (loop.is_masked && repeats)
        e->mask = weft_ll_get(w, loop.live);
    if (inst->op == WEFT_OP_FOR) {
        e->values[at] = (WeftLanes){.reg = weft_ll_get(w, counter)};
        test_counter(e, at, &loop);
    }
    if (loop.is_masked)
        loop.turn = loop.has_continue ? weft_ll_slot(w, current_mask(e)) : loop.live;
    emit_block(e, at + 1, e->partners[at], &loop);

    weft_ll_enter(w, loop.next);
    if (repeats) {
        /* Without a CONTINUE, the body has left the loop already if no lane is live. */
        if (loop.is_masked && loop.has_continue) {
            e->mask = (WeftLl){0};
            narrow(e, weft_ll_get(w, loop.live), loop.exit);
        }
        if (inst->op == WEFT_OP_FOR)
            weft_ll_set(w, counter, weft_ll_with(w, "add", e->values[at].reg, 1));
        if (polls_turns)
            weft_emit_poll_cancel(e);
    }
    weft_ll_jump(w, repeats ? head : loop.exit, loop.exit);
    e->mask = outer;
}

static bool emit_exit(WeftEmitter *e, bool is_break, const Loop *loop)
{
    if (!loop->is_masked) {
        weft_ll_jump(e->w, is_break ? loop->exit : loop->next, weft_ll_label(e->w));
        return false;
    }
    if (is_break && loop->has_continue)
        remove_active(e, loop->live);
    remove_active(e, loop->turn);
    return true;
}

static void emit_variable(WeftEmitter *e, WeftValue at)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    if (inst->op == WEFT_OP_VAR) {
        WeftLlType type =
            weft_emit_type(inst->type, e->spread[at] & WEFT_SPREAD_VALUE ? e->each.lanes : 0);
        if (type.lanes && inst->type == WEFT_BOOL)
            type.bits = (uint8_t)e->each.mask_bits;
        e->values[at] = (WeftLanes){.slot = weft_ll_slot(w, weft_ll_zero(type))};
        return;
    }
    const WeftSlot slot = e->values[inst->args[0]].slot;
    const bool is_mask = slot.type.lanes && e->ir->insts[inst->args[0]].type == WEFT_BOOL;
    if (inst->op == WEFT_OP_GET) {
        const WeftLl value = weft_ll_get(w, slot);
        e->values[at] = (WeftLanes){.reg = is_mask ? to_bools(e, value) : value};
        return;
    }
    WeftLl value =
        slot.type.lanes ? weft_emit_vector(e, inst->args[1]) : e->values[inst->args[1]].reg;
    if (is_mask)
        value = to_mask(e, value);
    if (slot.type.lanes && e->mask.type.kind) {
        const WeftLl old = weft_ll_get(w, slot);
        value = weft_ll_select(w, weft_emit_active(e), value, old);
    }
    weft_ll_set(w, slot, value);
}

static WeftLl fixed_value(WeftEmitter *e, const WeftInst *inst)
{
    switch (inst->op) {
    case WEFT_OP_PARAM:
        return e->params[inst->ref];
    case WEFT_OP_LENGTH:
        return e->arrays[inst->ref].length;
    case WEFT_OP_GROUP_ID:
        return e->group_id[inst->ref];
    case WEFT_OP_GROUP_COUNT:
        return e->group_count[inst->ref];
    default:
        return weft_ll_i32(e->w, 0); /* The local id in a group of one. */
    }
}

void weft_emit_value(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const WeftOpClass op_class = weft_op_info(inst->op)->op_class;
    if (inst->op == WEFT_OP_NONE || inst->op == WEFT_OP_CONST || inst->op == WEFT_OP_BARRIER)
        return;
    if (op_class == WEFT_CLASS_ARITHMETIC) {
        if (e->each.trusts_guards && e->facts[at].is_guarded)
            e->values[at] = weft_emit_guarded_value(e, at);
        else
            weft_emit_arithmetic(e, at);
    } else if (inst->op == WEFT_OP_VAR || inst->op == WEFT_OP_GET || inst->op == WEFT_OP_SET) {
        emit_variable(e, at);
    } else if (inst->op == WEFT_OP_TAPS) {
        weft_emit_taps(e, at);
    } else if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH) {
        weft_emit_access(e, at);
    } else {
        e->values[at] = (WeftLanes){.reg = fixed_value(e, inst)};
    }
}

static bool emit_block(WeftEmitter *e, WeftValue begin, WeftValue end, const Loop *loop)
{
    const WeftLl outer = e->mask;
    WeftLabel done = 0;
    bool left = false;
    for (WeftValue at = begin; at < end && !weft_writer_failed(e->w); at++) {
        const WeftOp op = e->ir->insts[at].op;
        if (op == WEFT_OP_IF && emit_if(e, at, loop)) {
            left = true;
            const bool is_body = begin == loop->body, ends_loop = is_body && !loop->has_continue;
            if (is_body)
                e->mask = (WeftLl){0}; /* It holds every lane of `turn`. */
            done = done || ends_loop ? done : weft_ll_label(e->w);
            narrow(e, weft_ll_get(e->w, loop->turn), ends_loop ? loop->exit : done);
        } else if (op == WEFT_OP_LOOP || op == WEFT_OP_FOR) {
            emit_loop(e, at);
        } else if (op == WEFT_OP_EACH) {
            weft_emit_each(e, at);
        } else if (op == WEFT_OP_BREAK || op == WEFT_OP_CONTINUE) {
            left |= emit_exit(e, op == WEFT_OP_BREAK, loop);
        } else if (op != WEFT_OP_IF) {
            weft_emit_value(e, at);
        }
        if (weft_op_has(op, WEFT_TRAIT_OPENS))
            at = region_end(e, at);
    }
    if (done)
        weft_ll_enter(e->w, done);
    e->mask = outer;
    return left;
}

void weft_emit_range(WeftEmitter *e, WeftValue begin, WeftValue end)
{
    const Loop no_loop = {0};
    emit_block(e, begin, end, &no_loop);
}
