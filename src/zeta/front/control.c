/* Blocks, `let`, `if`, `match` and jumps. */
#include "zeta/front/notes.h"

const Node *weft_elab_result_node(const Node *node)
{
    while (node->kind == NODE_BLOCK && node->a)
        node = node->a;
    return node;
}

/* `let x: f32;` starts at zero, and may be assigned later. */
static void declare_ahead(Elab *e, const Node *node, const Type *type)
{
    const Node *pattern = node->a;
    if (!type || type->has_image || type->kind >= TYPE_VEC || pattern->kind != NODE_BINDING) {
        weft_elab_destructure(e, pattern,
                              weft_elab_error(e, pattern,
                                              "this needs a value\nwrite 'let x = value;', or give "
                                              "a number its type, as in 'let x: f32;'"));
        return;
    }
    weft_elab_bind(e, pattern->name,
                   weft_elab_declare(e, pattern, pattern->name, weft_elab_zero(e, type), true),
                   false);
}

static const Type *let(Elab *e, const Node *node)
{
    const Type *type = weft_elab_declared_type(e, node->b);
    if (!node->c) {
        declare_ahead(e, node, type);
        return &e->unit;
    }
    Place place = weft_elab_place(e, node->c);
    const Type *given = place.type;
    if (place.borrowed || given->kind >= TYPE_VEC)
        place = weft_elab_pass(e, node->c, place, node->b);
    else
        place = weft_elab_temporary(e, weft_elab_load(e, node->c, place));
    weft_elab_bind_pattern(e, node->a, weft_elab_as_declared(e, node->c, place, type));
    return given;
}

static Value statements(Elab *e, const Node *node)
{
    const Binding *scope = e->scope;
    bool diverges = false;
    for (const Node *statement = node->list; statement; statement = statement->next) {
        const Type *type = &e->unit;
        e->ir->line = ir_line(statement->span);
        if (statement->kind == NODE_LET) {
            const Binding *before = e->scope;
            type = let(e, statement);
            if (statement->c)
                weft_elab_show_bindings(e, statement, before);
        } else if (statement->kind == NODE_CONST) {
            const Value value = weft_elab_constant_item(e, statement);
            weft_elab_bind(e, statement->name,
                           weft_elab_declare(e, statement, statement->name, value, false), true);
        } else {
            type = weft_elab_expression(e, statement).type;
        }
        diverges = diverges || type->kind == TYPE_NEVER;
    }
    Value value = diverges ? (Value){&e->never, e->no_leaves} : unit(e);
    if (node->a)
        value = weft_elab_expression(e, node->a);
    e->scope = scope;
    return value;
}

Value weft_elab_block(Elab *e, const Node *node)
{
    if (!node->name)
        return statements(e, node);
    Target *target = NEW(e, Target, 1);
    *target = (Target){.kind = TARGET_BLOCK, .node = node};
    weft_elab_open_target(e, target, NULL);
    weft_elab_arrive(e, &target->join, weft_elab_result_node(node), statements(e, node));
    return weft_elab_close_target(e, target);
}

/* The guard runs only if the pattern matches. */
static WeftValue guarded(Elab *e, const Node *guard, WeftValue matches)
{
    WeftScalar known;
    if (!(guard->flags & FLAG_EFFECTS) || (weft_ir_constant(e->ir, matches, &known) && known.u))
        return weft_elab_eager_logic(e, WEFT_OP_AND, matches, guard);
    const WeftValue passed = weft_elab_variable(e, WEFT_BOOL);
    Branch branch;
    weft_elab_if(e, &branch, matches);
    weft_elab_set(e, passed, weft_elab_condition(e, guard));
    weft_elab_end_if(e, &branch);
    return branch.kind == BRANCH_SKIPPED ? matches : weft_elab_get(e, passed);
}

static Value arm_value(Elab *e, const Node *arm, bool lacks_else)
{
    const Value value = weft_elab_expression(e, arm->c);
    if (!lacks_else || value.type->kind == TYPE_NEVER)
        return value;
    /* A call may stand there for its effect, as atomic_add() does. */
    const Node *result = weft_elab_result_node(arm->c);
    if (value.type->leaves > 0 && result->kind != NODE_CALL && result->kind != NODE_METHOD)
        return weft_elab_error(e, result,
                               "this 'if' gives a value but has no 'else'\nadd an 'else', or use "
                               "'return' to leave early");
    return unit(e);
}

/* Each arm is in the `else` of the one before. The branches are kept in an array, not on the stack,
 * since there may be many. */
Value weft_elab_arms(Elab *e, const Node *node)
{
    const bool is_match = node->kind == NODE_MATCH;
    Value subject = unit(e);
    if (is_match)
        subject = weft_elab_settle(e, node->a, weft_elab_expression(e, node->a));
    if (is_match && !failed(subject.type))
        weft_elab_check_coverage(e, node, subject.type);
    bool lacks_else = false;
    for (const Node *arm = node->list; arm; arm = arm->next)
        lacks_else = !is_match && arm->b;

    const Binding *scope = e->scope;
    Branch *branches = NEW(e, Branch, node->count), *branch = branches;
    Join *join = NEW(e, Join, 1);
    weft_elab_open_join(e, join, node, NULL);
    for (const Node *arm = node->list; arm; arm = arm->next, branch++) {
        WeftValue condition = is_match ? weft_elab_test(e, arm->a, subject) : 0;
        if (!is_match || (!arm->next && !arm->b))
            condition = weft_ir_int(e->ir, WEFT_BOOL, 1);
        weft_elab_if(e, branch, arm->b ? guarded(e, arm->b, condition) : condition);
        weft_elab_arrive(e, join, weft_elab_result_node(arm->c), arm_value(e, arm, lacks_else));
        e->scope = scope;
        if (arm->next || is_match)
            weft_elab_else(e, branch);
    }
    /* No value gets past the last arm of a `match`. */
    e->dead = e->dead || is_match;
    while (branch > branches)
        weft_elab_end_if(e, --branch);
    if (lacks_else)
        return join->failed || join->doubtful ? poison(e) : unit(e);
    return node->list ? weft_elab_close_join(e, join) : poison(e);
}

static Target *find_target(Elab *e, const Node *node)
{
    for (Target *target = e->targets; target; target = target->outer) {
        weft_elab_charge(e, 1);
        if (target->kind == TARGET_RETURN)
            return node->kind == NODE_RETURN ? target : NULL;
        const char *label = target->node->name;
        const bool is_meant =
            node->name ? label && same(label, node->name) : target->kind != TARGET_BLOCK;
        if (node->kind != NODE_RETURN && is_meant &&
            (node->kind == NODE_CONTINUE) == (target->kind == TARGET_CONTINUE))
            return target;
    }
    return NULL;
}

Value weft_elab_leave(Elab *e, const Node *node)
{
    const Value value = node->a ? weft_elab_expression(e, node->a) : unit(e);
    Target *target = find_target(e, node);
    if (!target && node->name)
        return weft_elab_error(e, node,
                               "no loop around this has the label '%s\nwrite '%s: before one",
                               node->name, node->name);
    if (!target)
        return weft_elab_error(e, node, "%s",
                               node->kind == NODE_RETURN
                                   ? "'return' is outside any function\njust give the value"
                                   : "this is outside any loop\nleave a function or a closure "
                                     "with 'return'");
    if (node->a && target->kind == TARGET_BREAK && target->node->b)
        return weft_elab_error(e, node,
                               "only a 'loop' can be left with a value\nstore the value in a "
                               "variable first");
    weft_elab_jump(e, target, node->a ? node->a : node, value);
    return (Value){&e->never, e->no_leaves};
}
