/* `loop`, `while` and `for`.
 *
 * A loop normally stays a loop, and the optimiser may unroll it. It is unrolled here only when
 * something in it needs each turn's constants: an image, a frame's age, an index into a small
 * variable, or a table that is being computed. */
#include "zeta/front/notes.h"

enum { SMALL_LOOP = 32, SMALL_NEST = 256, FOLDED_NEST = 1024 };

/* What a `for` runs over: `count` numbers from `first`, `step` apart, or the items they index. */
typedef struct Sequence {
    const Type *type;
    WeftValue first, step, count; /* Of at least 32 bits; `count` is unsigned. */
    WeftValue end;                /* Set while the numbers are simply first..end. */
    /* A bool: it covers a whole type, which is one more number than `count` holds. */
    WeftValue is_whole;
    Place items;
    bool has_items, numbered, needs_copy;
} Sequence;

bool weft_elab_unroll(Elab *e, bool only_small)
{
    bool asked = false;
    uint64_t copies = e->copies;
    for (const Target *target = e->targets; target; target = target->outer) {
        weft_elab_charge(e, 1);
        if (!target->rolled || !target->fact)
            continue;
        copies *= only_small ? target->turns : 1;
        if (only_small && (target->turns > SMALL_LOOP || copies == 0 || copies > SMALL_NEST))
            break;
        target->fact->unroll = true;
        asked = true;
    }
    e->again = e->again || asked;
    return asked;
}

static Target *open_loop(Elab *e, const Node *node)
{
    Target *loop = NEW(e, Target, 1);
    *loop = (Target){.kind = TARGET_BREAK, .node = node};
    weft_elab_open_target(e, loop, node->b ? &e->unit : NULL);
    return loop;
}

static void body(Elab *e, const Target *loop)
{
    /* On the stack, since an unrolled loop has one for each turn. */
    Target turn = {.kind = TARGET_CONTINUE, .node = loop->node, .rolled = loop->rolled};
    weft_elab_open_target(e, &turn, &e->unit);
    weft_elab_expression(e, loop->node->c);
    if (loop->rolled) {
        /* The loop's end is the turn's end, so nothing needs guarding. */
        e->targets = turn.outer;
        return;
    }
    weft_elab_arrive(e, &turn.join, loop->node, unit(e));
    weft_elab_close_target(e, &turn);
}

static Value close_loop(Elab *e, Target *loop, const Region *outside)
{
    if (!loop->rolled)
        return weft_elab_close_target(e, loop);
    weft_elab_close_regions(e, outside);
    e->targets = loop->outer;
    e->dead = true;
    weft_elab_resume(e, loop->clock, true);
    return weft_elab_close_target(e, loop);
}

static void finish_turns(Elab *e, Target *loop)
{
    weft_elab_arrive(e, &loop->join, loop->node, unit(e));
}

static void leave_unless(Elab *e, Target *loop, WeftValue condition)
{
    Branch branch;
    weft_elab_if(e, &branch, weft_ir_unary(e->ir, WEFT_OP_NOT, condition));
    weft_elab_jump(e, loop, loop->node, unit(e));
    weft_elab_end_if(e, &branch);
}

static void while_turn(Elab *e, Target *loop)
{
    if (loop->node->b)
        leave_unless(e, loop, weft_elab_condition(e, loop->node->b));
    body(e, loop);
}

Value weft_elab_while(Elab *e, const Node *node)
{
    Fact *fact = weft_elab_fact(e, node, FACT_LOOP);
    const bool peels = fact->unroll || e->constant, was_dead = e->dead;
    Target *loop = open_loop(e, node);
    if (peels && !loop->flag && !was_dead)
        loop->flag = weft_elab_variable(e, WEFT_BOOL);
    if (was_dead)
        while_turn(e, loop);
    /* Turns are peeled off for as long as constants decide that there is another. */
    for (uint32_t turns = 0;
         peels && !e->dead && e->region == loop->region && (turns < MAX_UNROLL || e->constant);
         turns++)
        while_turn(e, loop);

    const Region *outside = e->region;
    if (!e->dead) {
        loop->rolled = true;
        loop->fact = peels ? NULL : fact;
        weft_elab_open_region(e, WEFT_OP_LOOP, 0, 0);
        while_turn(e, loop);
    }
    return close_loop(e, loop, outside);
}

static WeftValue apply(Elab *e, WeftOp op, WeftValue a, WeftValue b)
{
    return weft_ir_binary(e->ir, op, a, weft_ir_cast(e->ir, weft_ir_type(e->ir, a), b));
}

static WeftValue like(Elab *e, WeftValue model, int64_t value)
{
    return weft_ir_int(e->ir, weft_ir_type(e->ir, model), value);
}

static bool is_false(const Elab *e, WeftValue condition)
{
    WeftScalar known;
    return weft_ir_constant(e->ir, condition, &known) && !known.u;
}

/* The test of the span adds nothing, except that it is often a constant where the ends are not. */
static WeftValue covers_type(Elab *e, WeftValue first, WeftValue last, WeftValue span)
{
    const WeftTypeInfo *info = weft_type_info(weft_ir_type(e->ir, first));
    const int64_t lowest = !info->is_signed ? 0 : info->size == 8 ? INT64_MIN : INT32_MIN;
    const WeftValue widest = apply(e, WEFT_OP_EQ, span, like(e, span, -1));
    if (is_false(e, widest))
        return widest;
    return apply(e, WEFT_OP_AND, apply(e, WEFT_OP_EQ, first, like(e, first, lowest)),
                 apply(e, WEFT_OP_EQ, last, like(e, last, ~lowest)));
}

static WeftValue last_turn(Elab *e, const Sequence *sequence)
{
    const WeftValue count = sequence->count;
    return weft_ir_select(e->ir, sequence->is_whole, count,
                          apply(e, WEFT_OP_SUB, count, like(e, count, 1)));
}

static void count_from(Elab *e, Sequence *sequence, WeftValue first, WeftValue last, bool inclusive)
{
    WeftIr *ir = e->ir;
    const WeftTypeInfo *info = weft_type_info(weft_ir_type(ir, first));
    const WeftValue span =
        weft_ir_cast(ir, info->size == 8 ? WEFT_U64 : WEFT_U32, apply(e, WEFT_OP_SUB, last, first));
    const WeftValue count =
        inclusive ? apply(e, WEFT_OP_ADD, apply(e, WEFT_OP_MIN, span, like(e, span, -2)),
                          like(e, span, 1))
                  : span;
    const WeftValue any = apply(e, WEFT_OP_LE, first, last);
    sequence->is_whole = inclusive && !is_narrow(sequence->type) ? covers_type(e, first, last, span)
                                                                 : weft_ir_int(ir, WEFT_BOOL, 0);
    sequence->first = first;
    sequence->step = like(e, first, 1);
    sequence->count = weft_ir_select(ir, any, count, like(e, span, 0));
    sequence->end = inclusive ? apply(e, WEFT_OP_ADD, last, sequence->step) : last;
    WeftScalar fits;
    if (inclusive && !is_narrow(sequence->type) &&
        !(weft_ir_constant(ir, apply(e, WEFT_OP_LT, last, sequence->end), &fits) && fits.u))
        sequence->end = 0;
}

static bool range(Elab *e, const Node *node, Sequence *sequence)
{
    const Value low = weft_elab_expression(e, node->a);
    const Value high = node->b ? weft_elab_expression(e, node->b)
                               : weft_elab_error(e, node,
                                                 "this range has no end\ngive it one, or use "
                                                 "'loop' with 'break'");
    if (failed(low.type) || failed(high.type))
        return false;
    if (!is_integer(low.type) || !is_integer(high.type)) {
        weft_elab_error(e, node, "a range needs integers, not %s\nconvert its ends with 'as i32'",
                        weft_elab_type_name(e, is_integer(low.type) ? high.type : low.type));
        return false;
    }
    const Type *type = weft_elab_unify(e, node, low.type, high.type, false);
    if (!type) {
        weft_elab_mismatch(e, node, "..", low.type, high.type);
        return false;
    }
    sequence->type = weft_elab_settle_type(e, node, type, false);
    const WeftType wide = is_narrow(type) ? WEFT_I32 : sequence->type->scalar;
    const WeftValue first = weft_elab_lane(e, node->a, low, 0, sequence->type);
    const WeftValue last = weft_elab_lane(e, node->b, high, 0, sequence->type);
    count_from(e, sequence, weft_ir_cast(e->ir, wide, first), weft_ir_cast(e->ir, wide, last),
               node->flags & FLAG_INCLUSIVE);
    return true;
}

static bool items(Elab *e, const Node *node, Sequence *sequence, bool writes)
{
    Place place = weft_elab_place(e, node);
    if (!place.type->item) {
        if (!failed(place.type))
            weft_elab_error(
                e, node,
                "'for' cannot run over %s\ngive it a range such as 0..n, an array or a Vec",
                weft_elab_type_name(e, place.type));
        return false;
    }
    writes = writes || (node->kind == NODE_BORROW && node->flags & FLAG_MUTABLE);
    if (!writes && (place.storage->kind != STORAGE_ARRAY || sequence->needs_copy))
        place = weft_elab_temporary(e, weft_elab_load(e, node, place));
    sequence->items = place;
    sequence->items.borrowed = writes;
    sequence->has_items = true;
    sequence->type = &e->scalars[WEFT_U32];
    const WeftValue count = place.type->kind == TYPE_VEC
                                ? weft_elab_vec_length(e, place.storage)
                                : weft_ir_int(e->ir, WEFT_U32, place.type->count);
    count_from(e, sequence, like(e, count, 0), count, false);
    return true;
}

static bool step_by(Elab *e, const Node *node, Sequence *sequence)
{
    const Value value = weft_elab_expression(e, node);
    int64_t known;
    if (!is_integer(value.type) || weft_elab_is_constant(e, value))
        if (!weft_elab_known_integer(e, node, value, "a step", 1, INT32_MAX, &known))
            return false;
    /* A step that turns out to be below one gives no turns. */
    const WeftValue zero = like(e, sequence->count, 0), one = like(e, zero, 1);
    const WeftValue step = value.leaves[0];
    const WeftValue any =
        weft_ir_binary(e->ir, WEFT_OP_AND, apply(e, WEFT_OP_NE, sequence->count, zero),
                       apply(e, WEFT_OP_LT, like(e, step, 0), step));
    const WeftValue more = apply(e, WEFT_OP_DIV, last_turn(e, sequence), step);
    sequence->is_whole =
        apply(e, WEFT_OP_AND, sequence->is_whole, apply(e, WEFT_OP_EQ, step, like(e, step, 1)));
    const WeftValue count =
        weft_ir_select(e->ir, sequence->is_whole, more, apply(e, WEFT_OP_ADD, more, one));
    sequence->count = weft_ir_select(e->ir, any, count, zero);
    sequence->step = apply(e, WEFT_OP_MUL, sequence->step, step);
    sequence->end = 0;
    return true;
}

static void reverse(Elab *e, Sequence *sequence)
{
    const WeftValue steps = last_turn(e, sequence);
    sequence->first =
        apply(e, WEFT_OP_ADD, sequence->first, apply(e, WEFT_OP_MUL, sequence->step, steps));
    sequence->step = apply(e, WEFT_OP_SUB, like(e, sequence->step, 0), sequence->step);
    sequence->end = 0;
}

static bool read_sequence(Elab *e, const Node *node, Sequence *sequence)
{
    if (node->kind == NODE_RANGE)
        return range(e, node, sequence);
    const char *name = node->kind == NODE_METHOD ? node->name : "";
    const bool iterates = same(name, "iter") || same(name, "iter_mut") || same(name, "into_iter");
    if (!iterates && !same(name, "rev") && !same(name, "step_by") && !same(name, "enumerate"))
        return items(e, node, sequence, false);
    if (!weft_elab_count_arguments(e, node, name, node->count, same(name, "step_by")))
        return false;
    if (iterates)
        return items(e, node->a, sequence, same(name, "iter_mut"));

    weft_elab_enter(e, node);
    const bool sound = read_sequence(e, node->a, sequence);
    e->depth--;
    if (sound && sequence->numbered)
        weft_elab_error(e, node->b, "'%s' cannot follow 'enumerate'\nput .enumerate() last", name);
    if (!sound || sequence->numbered)
        return false;
    if (same(name, "step_by"))
        return step_by(e, node->list, sequence);
    if (same(name, "rev"))
        reverse(e, sequence);
    sequence->numbered = same(name, "enumerate");
    return true;
}

static void bind_turn(Elab *e, const Node *pattern, const Sequence *sequence, WeftValue turn,
                      WeftValue number)
{
    const Value value =
        weft_elab_scalar(e, sequence->type, weft_ir_cast(e->ir, sequence->type->scalar, number));
    Place place = weft_elab_temporary(e, value);
    if (sequence->has_items) {
        place = weft_elab_index(e, pattern, sequence->items, value);
        place.borrowed = sequence->items.borrowed;
    }
    if (!sequence->numbered) {
        weft_elab_bind_pattern(e, pattern, place);
    } else if (pattern->kind == NODE_TUPLE && pattern->count == 2) {
        const Type *type = weft_elab_settle_type(e, pattern, &e->literals[WEFT_I64], false);
        weft_elab_destructure(e, pattern->list,
                              weft_elab_scalar(e, type, weft_ir_cast(e->ir, type->scalar, turn)));
        weft_elab_bind_pattern(e, pattern->list->next, place);
    } else {
        weft_elab_destructure(
            e, pattern, weft_elab_error(e, pattern, "'enumerate' gives pairs\nwrite '(i, item)'"));
    }
}

static void for_turn(Elab *e, const Target *loop, const Sequence *sequence, WeftValue turn,
                     WeftValue number)
{
    const Binding *scope = e->scope;
    if (!number)
        number =
            apply(e, WEFT_OP_ADD, sequence->first, apply(e, WEFT_OP_MUL, sequence->step, turn));
    bind_turn(e, loop->node->a, sequence, turn, number);
    weft_elab_show_bindings(e, loop->node->a, scope);
    body(e, loop);
    e->scope = scope;
}

static void unroll(Elab *e, Target *loop, const Sequence *sequence, uint64_t count, Fact *fact)
{
    const uint32_t copies = e->copies;
    e->copies = (uint32_t)WEFT_MIN(copies * WEFT_MIN(count, MAX_UNROLL), MAX_UNROLL);
    for (uint64_t turn = 0; turn < count && !e->dead; turn++) {
        /* One guard a turn, side by side, instead of each inside the last. */
        if (e->region != loop->region) {
            weft_elab_close_regions(e, loop->region);
            weft_elab_resume(e, loop->clock, false);
        }
        const WeftValue since = (WeftValue)e->ir->inst_count;
        for_turn(e, loop, sequence, like(e, sequence->count, (int64_t)turn), 0);
        if (!fact->unroll && !fact->roll && weft_elab_should_roll(e, since)) {
            e->again = fact->roll = true;
            break;
        }
    }
    e->copies = copies;
}

static bool should_unroll(const Elab *e, const Fact *fact, const Sequence *sequence, uint64_t count)
{
    if (e->constant || (count <= MAX_UNROLL && fact->unroll))
        return true;
    if (count > FOLDED_NEST || fact->roll)
        return false;
    if (e->is_filter && !e->stage)
        return count * e->copies <= FOLDED_NEST;
    return sequence->has_items && sequence->items.storage->kind != STORAGE_ARRAY &&
           count <= SMALL_LOOP && count * e->copies <= SMALL_NEST;
}

/* No FOR can count every number of its type, so a second round takes the last one. Where ranges
 * show that there is none, the optimiser leaves only the inner loop. */
static void roll_in_rounds(Elab *e, Target *loop, const Sequence *sequence)
{
    const WeftValue count = sequence->count, zero = like(e, count, 0), one = like(e, count, 1);
    const WeftValue rounds = weft_ir_select(e->ir, sequence->is_whole, like(e, count, 2), one);
    const WeftValue round = weft_elab_open_region(e, WEFT_OP_FOR, zero, rounds);
    const WeftValue is_last =
        apply(e, WEFT_OP_AND, sequence->is_whole, apply(e, WEFT_OP_NE, round, zero));
    const Region *outer = e->region;
    const WeftValue i =
        weft_elab_open_region(e, WEFT_OP_FOR, zero, weft_ir_select(e->ir, is_last, one, count));
    for_turn(e, loop, sequence, weft_ir_select(e->ir, is_last, count, i), 0);
    weft_elab_close_regions(e, outer);
    e->dead = false;
    weft_elab_resume(e, loop->clock, true);
}

static void roll(Elab *e, Target *loop, const Sequence *sequence)
{
    if (!is_false(e, sequence->is_whole)) {
        roll_in_rounds(e, loop, sequence);
        return;
    }
    const bool plain = sequence->end && !sequence->numbered;
    const WeftValue first = plain ? sequence->first : like(e, sequence->count, 0);
    const WeftValue i =
        weft_elab_open_region(e, WEFT_OP_FOR, first, plain ? sequence->end : sequence->count);
    for_turn(e, loop, sequence, i, plain ? i : 0);
}

/* A loop runs over a copy of an array. One that is in memory is copied only if that can be told. */
static bool writes_items(const Elab *e, const Sequence *sequence, WeftValue since)
{
    const Storage *storage = sequence->items.storage;
    if (!sequence->has_items || sequence->items.borrowed || storage->kind != STORAGE_ARRAY ||
        storage->shared || !storage->writable)
        return false;
    for (WeftValue v = since; v < e->ir->inst_count; v++) {
        if (e->ir->insts[v].op == WEFT_OP_STORE && e->ir->insts[v].ref == storage->array)
            return true;
    }
    return false;
}

Value weft_elab_for(Elab *e, const Node *node)
{
    Sequence *sequence = NEW(e, Sequence, 1);
    Fact *fact = weft_elab_fact(e, node, FACT_LOOP);
    sequence->needs_copy = fact->writes_items;
    const bool sound = read_sequence(e, node->b, sequence);
    const WeftValue since = (WeftValue)e->ir->inst_count;
    WeftScalar count = {0};
    const bool counted = sound && weft_ir_constant(e->ir, sequence->count, &count);
    Target *loop = open_loop(e, node);
    const Region *outside = e->region;

    if (!sound || e->dead || (counted && count.u == 0)) {
        const Binding *scope = e->scope;
        finish_turns(e, loop);
        e->dead = true;
        if (sound) {
            const Type *type = &e->scalars[weft_ir_type(e->ir, sequence->first)];
            for_turn(e, loop, sequence, weft_elab_unknown(e, type).leaves[0], 0);
        } else {
            weft_elab_destructure(e, node->a, poison(e));
            body(e, loop);
        }
        e->scope = scope;
    } else if (counted && should_unroll(e, fact, sequence, count.u)) {
        unroll(e, loop, sequence, count.u, fact);
        finish_turns(e, loop);
    } else {
        finish_turns(e, loop);
        loop->rolled = true;
        loop->fact = counted && count.u <= MAX_UNROLL ? fact : NULL;
        loop->turns = (uint32_t)count.u;
        roll(e, loop, sequence);
    }
    if (!fact->writes_items && writes_items(e, sequence, since))
        e->again = fact->writes_items = true;
    return close_loop(e, loop, outside);
}
