/* Runs through the code as far as it can be run without its inputs, knowing what each variable
 * holds. Every SET is kept, and dies later if no GET is left.
 *
 * A slot is a variable, named by its VAR. A FOR that is unrolled in spite of its jumps has two
 * flags as slots: the FOR says that the turn is over, and its END that the loop is. */
#include <stdlib.h>

#include "zeta/ir/rebuild.h"

enum {
    MAX_TURNS = 32,
    MAX_UNROLLED_SIZE = 8000, /* Operations that one loop may become. */
    UNROLL_BUDGET = 40000,    /* And all loops of one pass. */
    MAX_UNROLLED_JUMPS = 32,
    /* Operations in a branch that becomes selects. Straight code is worth far more in a stage,
     * where it lets the planner use fixed point. */
    MAX_KERNEL_BRANCH = 48,
    MAX_STAGE_BRANCH = 1000,
    MAX_DEPTH = 200 /* Regions that are nested more deeply are copied, to bound the stack. */
};

/* Totals over the instructions before one, so that a span's is a difference. */
typedef struct Totals {
    uint64_t work;     /* Operations, once the loops with constant bounds are unrolled. */
    uint32_t blockers; /* What cannot run unless its branch is taken. */
    uint32_t eaches, jumps;
} Totals;

typedef struct Slot {
    WeftValue variable; /* The new VAR. */
    WeftValue known;    /* What it holds, or 0. */
    uint32_t merged_at;
} Slot;

typedef struct Change {
    WeftValue slot, before;
    bool is_assignment; /* Otherwise only what is known of it changed. */
} Change;

/* What the arms of a branch leave in a slot; 0 where they leave it alone. */
typedef struct Outcome {
    WeftValue slot, yes, no;
} Outcome;

typedef struct Span {
    WeftValue begin, end;
} Span;

typedef struct Flattener {
    WeftRebuild *r;
    WeftIr *to;
    Totals *totals;
    Slot *slots;
    Change *changes; /* A log, to be undone at the end of an arm. */
    Outcome *outcomes;
    size_t change_count, change_capacity, outcome_count, outcome_capacity;
    uint64_t budget, max_branch;
    uint32_t merge_count;
    WeftValue unrolled; /* The innermost loop, if it is being unrolled with flags. */
    bool speculating;   /* Both arms run, so SETs wait for the select. */
} Flattener;

static bool walk(Flattener *f, Span span);

static void record(Flattener *f, WeftValue slot, WeftValue value, bool is_assignment)
{
    if (!WEFT_GROW(f->changes, f->change_capacity, f->change_count + 1)) {
        weft_ir_fail(f->to, WEFT_NO_MEMORY);
        return;
    }
    f->changes[f->change_count++] = (Change){slot, f->slots[slot].known, is_assignment};
    f->slots[slot].known = value;
}

static void undo(Flattener *f, size_t mark)
{
    while (f->change_count > mark) {
        const Change *change = &f->changes[--f->change_count];
        f->slots[change->slot].known = change->before;
    }
}

static void declare(Flattener *f, WeftValue slot, WeftType type)
{
    f->slots[slot].variable = weft_ir_append(f->to, (WeftInst){.op = WEFT_OP_VAR, .type = type});
    record(f, slot, weft_ir_int(f->to, type, 0), false);
}

static WeftValue current(Flattener *f, WeftValue slot)
{
    if (!f->slots[slot].known)
        record(f, slot, weft_ir_unary(f->to, WEFT_OP_GET, f->slots[slot].variable), false);
    return f->slots[slot].known;
}

static void assign(Flattener *f, WeftValue slot, WeftValue value)
{
    if (f->slots[slot].known == value)
        return;
    record(f, slot, value, true);
    if (!f->speculating)
        weft_ir_binary(f->to, WEFT_OP_SET, f->slots[slot].variable, value);
}

static void forget(Flattener *f, WeftValue slot)
{
    if (f->slots[slot].known)
        record(f, slot, 0, false);
}

static bool is_jump(WeftOp op)
{
    return op == WEFT_OP_BREAK || op == WEFT_OP_CONTINUE;
}

static void forget_assigned(Flattener *f, Span span)
{
    const WeftValue *partners = f->r->partners;
    for (WeftValue v = span.begin; v < span.end; v++) {
        const WeftInst *inst = &f->r->from->insts[v];
        if (inst->op == WEFT_OP_SET)
            forget(f, inst->args[0]);
        if (is_jump(inst->op))
            forget(f, partners[v]);
        if (inst->op == WEFT_OP_BREAK)
            forget(f, partners[partners[v]]);
    }
}

static void mark_region(Flattener *f, WeftOp op, WeftValue operand)
{
    weft_ir_append(f->to, (WeftInst){.op = op, .args = {operand}});
}

/* Walks an arm that may or may not run. */
static void walk_apart(Flattener *f, Span span)
{
    const size_t mark = f->change_count;
    walk(f, span);
    undo(f, mark);
}

static void walk_speculating(Flattener *f, Span span, size_t first_outcome, bool is_yes)
{
    const size_t mark = f->change_count;
    const bool was_speculating = f->speculating;
    f->speculating = true;
    walk(f, span);
    f->speculating = was_speculating;
    for (size_t i = mark; i < f->change_count; i++) {
        if (!f->changes[i].is_assignment)
            continue;
        if (!WEFT_GROW(f->outcomes, f->outcome_capacity, f->outcome_count + 1)) {
            weft_ir_fail(f->to, WEFT_NO_MEMORY);
            break;
        }
        f->outcomes[f->outcome_count++] = (Outcome){.slot = f->changes[i].slot};
    }
    for (size_t i = first_outcome; i < f->outcome_count; i++) {
        Outcome *outcome = &f->outcomes[i];
        *(is_yes ? &outcome->yes : &outcome->no) = f->slots[outcome->slot].known;
    }
    undo(f, mark);
}

static void branch_by_selects(Flattener *f, WeftValue condition, Span yes, Span no)
{
    const size_t first = f->outcome_count;
    walk_speculating(f, yes, first, true);
    walk_speculating(f, no, first, false);
    /* A slot may be listed many times. Its first entry has seen both arms. */
    const uint32_t stamp = ++f->merge_count;
    for (size_t i = first; i < f->outcome_count; i++) {
        const Outcome outcome = f->outcomes[i];
        const bool is_local = outcome.slot >= yes.begin && outcome.slot < no.end;
        if (is_local || f->slots[outcome.slot].merged_at == stamp)
            continue;
        f->slots[outcome.slot].merged_at = stamp;
        const WeftValue if_yes = outcome.yes ? outcome.yes : current(f, outcome.slot);
        const WeftValue if_no = outcome.no ? outcome.no : current(f, outcome.slot);
        assign(f, outcome.slot, weft_ir_select(f->to, condition, if_yes, if_no));
    }
    f->outcome_count = first;
}

/* `no` follows `yes`, and may be empty. Like walk(), it says whether it ended in a jump. */
static bool branch(Flattener *f, WeftValue condition, Span yes, Span no)
{
    const Totals *before = &f->totals[yes.begin], *after = &f->totals[no.end];
    WeftScalar truth;
    if (weft_ir_constant(f->to, condition, &truth)) {
        f->r->restructured = true;
        return walk(f, truth.u ? yes : no);
    }
    if (after->blockers == before->blockers && after->work - before->work <= f->max_branch) {
        f->r->restructured = true;
        branch_by_selects(f, condition, yes, no);
        return false;
    }
    mark_region(f, WEFT_OP_IF, condition);
    walk_apart(f, yes);
    if (no.begin < no.end) {
        mark_region(f, WEFT_OP_ELSE, 0);
        walk_apart(f, no);
    }
    mark_region(f, WEFT_OP_END, 0);
    forget_assigned(f, (Span){yes.begin, no.end});
    return false;
}

static void branch_unless(Flattener *f, WeftValue flag, Span span)
{
    branch(f, weft_ir_unary(f->to, WEFT_OP_NOT, current(f, flag)), span,
           (Span){span.end, span.end});
}

/* The turns of a FOR from `first` to `last`, or more than MAX_TURNS if that is not known. */
static uint64_t count_turns(const WeftIr *ir, WeftValue first, WeftValue last)
{
    WeftScalar a, b;
    if (!weft_ir_constant(ir, first, &a) || !weft_ir_constant(ir, last, &b))
        return UINT64_MAX;
    return weft_op_evaluate(WEFT_OP_LT, WEFT_BOOL, weft_ir_type(ir, first), a, b, b).u ? b.u - a.u
                                                                                       : 0;
}

static bool unroll(Flattener *f, WeftValue loop, Span body)
{
    const WeftInst *inst = &f->r->from->insts[loop];
    const WeftValue first = weft_rebuild_value(f->r, inst->args[0]);
    const uint64_t turns = count_turns(f->to, first, weft_rebuild_value(f->r, inst->args[1]));
    const Totals *before = &f->totals[body.begin], *after = &f->totals[body.end];
    const uint32_t jumps = after->jumps - before->jumps;
    const uint64_t steps = turns * (body.end - body.begin);
    /* Copies of an EACH would have to share its PRIVATE arrays. */
    if (turns > MAX_TURNS || (turns > 1 && after->eaches != before->eaches) ||
        jumps > MAX_UNROLLED_JUMPS || turns * (after->work - before->work) > MAX_UNROLLED_SIZE ||
        steps > f->budget)
        return false;
    f->budget -= steps;
    f->r->restructured = true;
    f->unrolled = jumps ? loop : 0;
    if (jumps)
        declare(f, body.end, WEFT_BOOL);
    for (uint64_t turn = 0; turn < turns; turn++) {
        const uint64_t counter = f->to->insts[first].imm.u + turn;
        f->r->map[loop] = weft_ir_int(f->to, inst->type, (int64_t)counter);
        if (jumps) {
            declare(f, loop, WEFT_BOOL);
            branch_unless(f, body.end, body);
        } else {
            walk(f, body);
        }
    }
    return true;
}

static void walk_loop(Flattener *f, WeftValue loop)
{
    const Span body = {loop + 1, f->r->partners[loop]};
    const WeftValue outer = f->unrolled;
    if (f->r->from->insts[loop].op != WEFT_OP_FOR || !unroll(f, loop, body)) {
        f->unrolled = 0;
        forget_assigned(f, body);
        weft_rebuild_copy(f->r, loop);
        walk_apart(f, body);
        mark_region(f, WEFT_OP_END, 0);
    }
    f->unrolled = outer;
}

static bool walk_if(Flattener *f, WeftValue opener)
{
    const WeftValue middle = f->r->partners[opener], end = weft_rebuild_end(f->r, opener);
    const WeftValue condition = weft_rebuild_value(f->r, f->r->from->insts[opener].args[0]);
    return branch(f, condition, (Span){opener + 1, middle}, (Span){WEFT_MIN(middle + 1, end), end});
}

static void walk_simple(Flattener *f, WeftValue value)
{
    const WeftInst *inst = &f->r->from->insts[value];
    if (inst->op == WEFT_OP_VAR) {
        declare(f, value, inst->type);
    } else if (inst->op == WEFT_OP_GET) {
        f->r->map[value] = current(f, inst->args[0]);
    } else if (inst->op == WEFT_OP_SET) {
        assign(f, inst->args[0], weft_rebuild_value(f->r, inst->args[1]));
    } else if (is_jump(inst->op) && f->unrolled) {
        assign(f, f->unrolled, weft_ir_int(f->to, WEFT_BOOL, 1));
        if (inst->op == WEFT_OP_BREAK)
            assign(f, f->r->partners[f->unrolled], weft_ir_int(f->to, WEFT_BOOL, 1));
    } else if (f->speculating) {
        weft_rebuild_speculate(f->r, value);
    } else {
        weft_rebuild_copy(f->r, value);
    }
}

/* Says whether it ended in a jump that is still one, after which nothing may follow in the arm. */
static bool walk(Flattener *f, Span span)
{
    for (WeftValue v = span.begin; v < span.end && f->to->status == WEFT_OK; v++) {
        const WeftInst *inst = &f->r->from->insts[v];
        f->to->line = inst->line;
        if (weft_op_has(inst->op, WEFT_TRAIT_REPEATS)) {
            walk_loop(f, v);
            v = f->r->partners[v];
        } else if (inst->op == WEFT_OP_IF) {
            const uint32_t jumps_before = f->totals[v].jumps;
            if (walk_if(f, v))
                return true;
            v = weft_rebuild_end(f->r, v);
            if (f->unrolled && f->totals[v].jumps != jumps_before) {
                branch_unless(f, f->unrolled, (Span){v + 1, span.end});
                return false;
            }
        } else {
            walk_simple(f, v);
            if (is_jump(inst->op))
                return !f->unrolled;
        }
    }
    return false;
}

static bool is_blocker(const WeftIr *ir, const WeftInst *inst)
{
    /* A branch around a load from memory usually guards it, or saves it. */
    if (inst->op == WEFT_OP_LOAD)
        return ir->arrays[inst->ref].kind != WEFT_ARRAY_CONSTANT &&
               ir->arrays[inst->ref].kind != WEFT_ARRAY_PRIVATE;
    return inst->op == WEFT_OP_TAPS || is_jump(inst->op) ||
           weft_op_has(inst->op, WEFT_TRAIT_REPEATS) ||
           (weft_op_info(inst->op)->op_class == WEFT_CLASS_EFFECT && inst->op != WEFT_OP_SET);
}

/* Fills in the totals, and returns how deeply regions nest. */
static uint32_t survey(Flattener *f)
{
    const WeftIr *ir = f->r->from;
    uint32_t depth = 0, deepest = 0;
    for (WeftValue v = 0; v < ir->inst_count; v++) {
        const WeftInst *inst = &ir->insts[v];
        Totals totals = f->totals[v];
        totals.work += inst->op != WEFT_OP_NONE && inst->op != WEFT_OP_CONST &&
                       (weft_inst_is_pure(ir, inst) || weft_op_has(inst->op, WEFT_TRAIT_ARRAY));
        totals.blockers += is_blocker(ir, inst);
        totals.eaches += inst->op == WEFT_OP_EACH;
        totals.jumps += is_jump(inst->op);
        const WeftValue opener = f->r->partners[v];
        if (inst->op == WEFT_OP_END && ir->insts[opener].op == WEFT_OP_FOR) {
            const WeftValue *bounds = ir->insts[opener].args;
            const uint64_t turns = count_turns(ir, bounds[0], bounds[1]);
            const uint64_t body = totals.work - f->totals[opener].work;
            if (turns > 1 && turns <= MAX_TURNS && turns * body <= MAX_UNROLLED_SIZE)
                totals.work += (turns - 1) * body;
        }
        f->totals[v + 1] = totals;
        if (inst->op == WEFT_OP_OUTPUT)
            f->max_branch = MAX_STAGE_BRANCH;
        depth += weft_op_has(inst->op, WEFT_TRAIT_OPENS) - (inst->op == WEFT_OP_END);
        deepest = WEFT_MAX(deepest, depth);
    }
    return deepest;
}

void weft_pass_flatten(WeftRebuild *r)
{
    const WeftValue count = (WeftValue)r->from->inst_count;
    Flattener f = {.r = r,
                   .to = r->to,
                   .totals = WEFT_PER_VALUE(r, Totals),
                   .slots = WEFT_PER_VALUE(r, Slot),
                   .budget = count < UNROLL_BUDGET ? UNROLL_BUDGET - count : 0,
                   .max_branch = MAX_KERNEL_BRANCH};
    if (!f.totals || !f.slots)
        return;
    if (survey(&f) <= MAX_DEPTH) {
        walk(&f, (Span){1, count});
    } else {
        for (WeftValue v = 1; v < count; v++)
            weft_rebuild_copy(r, v);
    }
    free(f.changes);
    free(f.outcomes);
}
