/* From Zeta's control flow to the IR's regions.
 *
 * The IR can only leave its innermost loop. Any other jump sets its target's flag and leaves the
 * loops that are in the way, and the code between there and the target's end goes into a guard: an
 * IF on the flag, which stays open until the arm or the target around it ends. */
#include "zeta/front/elab.h"

typedef struct Arrival {
    const Node *node;
    Value value;
    struct Arrival *next;
} Arrival;

static WeftValue emit(Elab *e, WeftOp op)
{
    return weft_ir_append(e->ir, (WeftInst){.op = op});
}

WeftValue weft_elab_open_region(Elab *e, WeftOp op, WeftValue a, WeftValue b)
{
    Region *outer = e->region, *region = NEW(e, Region, 1);
    if (outer->depth == MAX_REGIONS)
        weft_elab_limit(e,
                        "more than %d branches and loops are open here\neach 'else if' and early "
                        "'return' counts; use a table, or split the work among helpers",
                        MAX_REGIONS);
    const bool repeats = op != WEFT_OP_IF;
    const WeftType type = op == WEFT_OP_FOR ? weft_ir_type(e->ir, a) : WEFT_VOID;
    *region =
        (Region){.parent = outer,
                 .loop = repeats ? region : outer->loop,
                 .start = weft_ir_append(e->ir, (WeftInst){.op = op, .type = type, .args = {a, b}}),
                 .condition = repeats ? 0 : a,
                 .depth = outer->depth + 1,
                 .loops = outer->loops + repeats,
                 .open = true};
    e->region = region;
    return region->start;
}

static void end_arm(Elab *e)
{
    if (e->exit != WEFT_OP_NONE)
        emit(e, e->exit);
    e->exit = WEFT_OP_NONE;
    e->region->open = false;
}

void weft_elab_close_regions(Elab *e, const Region *outside)
{
    for (; e->region != outside; e->region = e->region->parent) {
        end_arm(e);
        emit(e, WEFT_OP_END);
    }
}

WeftValue weft_elab_path_condition(Elab *e, const Region *since)
{
    WeftValue all = weft_ir_int(e->ir, WEFT_BOOL, 1);
    for (const Region *region = e->region; region && region != since; region = region->parent) {
        WeftValue condition = region->condition;
        if (region->divide)
            condition = weft_ir_unary(e->ir, WEFT_OP_NOT, condition);
        if (condition)
            all = weft_ir_binary(e->ir, WEFT_OP_AND, all, condition);
    }
    return all;
}

/* Keeps what follows from running on the paths that have jumped since the given time. A jump that
 * must leave the loop around here has done so, unless it was in an inner loop that has just ended.
 */
void weft_elab_resume(Elab *e, uint32_t since, bool after_loop)
{
    for (const Target *target = e->targets; target && e->clock != since; target = target->outer) {
        weft_elab_charge(e, 1);
        const Region *outside = e->region;
        const bool leaves_loop = outside->loops > target->region->loops;
        if (target->taken <= since || (leaves_loop ? !after_loop : e->dead))
            continue;
        const WeftValue jumped = weft_elab_get(e, target->flag);
        weft_elab_open_region(e, WEFT_OP_IF,
                              leaves_loop ? jumped : weft_ir_unary(e->ir, WEFT_OP_NOT, jumped), 0);
        if (leaves_loop) {
            e->exit = WEFT_OP_BREAK;
            weft_elab_close_regions(e, outside);
        }
    }
}

void weft_elab_if(Elab *e, Branch *branch, WeftValue condition)
{
    *branch = (Branch){.outside = e->region, .clock = e->clock};
    WeftScalar known;
    if (e->dead)
        branch->kind = BRANCH_DEAD;
    else if (weft_ir_constant(e->ir, condition, &known))
        branch->kind = known.u ? BRANCH_TAKEN : BRANCH_SKIPPED;
    else
        weft_elab_open_region(e, WEFT_OP_IF, condition, 0);
    e->dead = e->dead || branch->kind == BRANCH_SKIPPED;
}

void weft_elab_else(Elab *e, Branch *branch)
{
    branch->in_else = true;
    branch->then_dead = e->dead;
    e->dead = branch->kind == BRANCH_DEAD || branch->kind == BRANCH_TAKEN;
    if (branch->kind != BRANCH_EMITTED)
        return;
    Region *arm = e->region;
    while (arm->parent != branch->outside)
        arm = arm->parent;
    weft_elab_close_regions(e, arm);
    end_arm(e);
    e->region = memcpy(NEW(e, Region, 1), arm, sizeof *arm);
    e->region->divide = emit(e, WEFT_OP_ELSE);
    e->region->open = true;
}

void weft_elab_end_if(Elab *e, Branch *branch)
{
    const bool then_dead = branch->in_else ? branch->then_dead : e->dead;
    const bool else_dead =
        branch->in_else ? e->dead : branch->kind == BRANCH_DEAD || branch->kind == BRANCH_TAKEN;
    e->dead = then_dead && else_dead;
    if (branch->kind != BRANCH_EMITTED)
        return;
    weft_elab_close_regions(e, branch->outside);
    weft_elab_resume(e, branch->clock, false);
}

void weft_elab_open_join(Elab *e, Join *join, const Node *node, const Type *declared)
{
    *join = (Join){.node = node, .declared = declared, .region = e->region};
    /* With one path only, the value needs no variables. */
    if (e->dead || (node->kind != NODE_IF && node->kind != NODE_MATCH &&
                    node->kind != NODE_OPERAND && !(node->flags & FLAG_JUMPS)))
        return;
    join->fact = weft_elab_fact(e, node, FACT_JOIN);
    join->shape = join->fact->shape;
    if (!join->shape)
        return;
    if (join->fact->in_memory) {
        join->storage = weft_elab_array(e, NULL, join->shape, WEFT_ARRAY_PRIVATE, false);
        return;
    }
    join->variables = weft_elab_value(e, join->shape).leaves;
    for (uint32_t i = 0; i < join->shape->leaves; i++) {
        const WeftType type = weft_elab_leaf(join->shape, i).type;
        if (type != WEFT_VOID)
            join->variables[i] = weft_elab_variable(e, type);
    }
}

static void store_arrival(Elab *e, const Join *join, Value value)
{
    const Value cast = weft_elab_value(e, join->shape);
    for (uint32_t i = 0; i < value.type->leaves; i++)
        cast.leaves[i] = weft_ir_cast(e->ir, weft_elab_leaf(join->shape, i).type, value.leaves[i]);
    weft_elab_memory_store(e, (Place){.storage = join->storage, .type = join->shape}, cast);
}

static void hand_over(Elab *e, Join *join, const Node *node, Value value)
{
    if (join->storage) {
        if (!value.type->has_image)
            store_arrival(e, join, value);
        return;
    }
    weft_elab_charge(e, 4 * (uint64_t)value.type->leaves);
    for (uint32_t i = 0; i < value.type->leaves; i++) {
        const WeftType type = weft_elab_leaf(join->shape, i).type;
        const WeftValue leaf = value.leaves[i];
        WeftValue *slot = &join->variables[i];
        if ((type == WEFT_VOID) != ((leaf & IMAGE_LEAF) != 0))
            return;
        if (type != WEFT_VOID)
            weft_elab_set(e, *slot, weft_ir_cast(e->ir, type, leaf));
        else if (!*slot)
            *slot = leaf;
        else
            *slot = weft_elab_choose_image(e, node, weft_elab_path_condition(e, join->region), leaf,
                                           *slot);
    }
}

void weft_elab_arrive(Elab *e, Join *join, const Node *node, Value value)
{
    if (value.type->kind == TYPE_NEVER)
        return;
    if (join->declared)
        value = weft_elab_convert(e, node, value, join->declared);
    if (!failed(value.type)) {
        const Type *type =
            join->type ? weft_elab_unify(e, join->node, join->type, value.type, false) : value.type;
        if (type)
            join->type = type;
        else
            value = weft_elab_error(
                e, node, "this gives %s, but an earlier path gives %s\n%s",
                weft_elab_type_name(e, value.type), weft_elab_type_name(e, join->type),
                weft_elab_conversion_hint(e, join->type->leaves ? value.type : join->type,
                                          join->type->leaves ? join->type : value.type));
    }
    if (!e->dead) {
        join->live++;
        join->last = value;
        join->last_region = e->region;
    }
    if (failed(value.type)) {
        *(e->dead ? &join->doubtful : &join->failed) = true;
        return;
    }
    if (value.type->literal) {
        Arrival *arrival = NEW(e, Arrival, 1);
        *arrival = (Arrival){node, value, join->arrivals};
        join->arrivals = arrival;
    }
    if (!e->dead && join->shape && join->shape->leaves == value.type->leaves)
        hand_over(e, join, node, value);
}

static bool same_leaves(Elab *e, const Type *a, const Type *b)
{
    weft_elab_charge(e, b->leaves);
    bool equal = a && a->leaves == b->leaves;
    for (uint32_t i = 0; equal && i < b->leaves; i++)
        equal = weft_elab_leaf(a, i).type == weft_elab_leaf(b, i).type;
    return equal;
}

Value weft_elab_close_join(Elab *e, Join *join)
{
    /* Of paths that cannot be reached, one in error does not spoil the result of one that can. */
    if (join->failed || (join->doubtful && join->live == 0))
        return join->declared ? weft_elab_unknown(e, join->declared) : poison(e);
    if (!join->type)
        return (Value){&e->never, e->no_leaves};
    if (join->live == 1 && join->last_region->open)
        return weft_elab_coerce(e, join->node, join->last, join->type);

    const Type *type = weft_elab_settle_type(e, join->node, join->type, true);
    for (const Arrival *arrival = join->arrivals; arrival; arrival = arrival->next)
        weft_elab_coerce(e, arrival->node, arrival->value, type);
    if (join->live == 0 || type->leaves == 0)
        return weft_elab_unknown(e, type);
    if (!same_leaves(e, join->shape, type)) {
        join->fact->shape = type;
        join->fact->in_memory = weft_elab_is_long(e, type);
        e->again = true;
        return weft_elab_unknown(e, type);
    }
    if (join->storage)
        return (Value){
            type,
            weft_elab_load_array(e, (Place){.storage = join->storage, .type = join->shape}).leaves};
    const Value value = {type, join->variables};
    for (uint32_t i = 0; i < type->leaves; i++)
        if (!(value.leaves[i] & IMAGE_LEAF))
            value.leaves[i] = weft_elab_get(e, value.leaves[i]);
    return value;
}

void weft_elab_open_target(Elab *e, Target *target, const Type *declared)
{
    target->outer = e->targets;
    target->region = e->region;
    target->clock = e->clock;
    if (target->node->flags & FLAG_JUMPS && !e->dead)
        target->flag = weft_elab_variable(e, WEFT_BOOL);
    weft_elab_open_join(e, &target->join, target->node, declared);
    e->targets = target;
}

void weft_elab_jump(Elab *e, Target *target, const Node *node, Value value)
{
    weft_elab_arrive(e, &target->join, node, value);
    if (e->dead)
        return;
    const uint32_t loops = e->region->loops - target->region->loops;
    if (target->rolled && loops == (target->kind == TARGET_BREAK)) {
        e->exit = target->kind == TARGET_BREAK ? WEFT_OP_BREAK : WEFT_OP_CONTINUE;
    } else {
        weft_elab_set(e, target->flag, weft_ir_int(e->ir, WEFT_BOOL, 1));
        target->taken = ++e->clock;
        e->exit = loops > 0 ? WEFT_OP_BREAK : WEFT_OP_NONE;
    }
    e->dead = true;
}

Value weft_elab_close_target(Elab *e, Target *target)
{
    weft_elab_close_regions(e, target->region);
    e->targets = target->outer;
    e->dead = target->join.live == 0;
    const Value value = weft_elab_close_join(e, &target->join);
    weft_elab_resume(e, target->clock, false);
    return value;
}
