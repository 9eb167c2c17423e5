/* Patterns: testing a value, binding its parts, and checking that a `match` covers every value. */
#include <inttypes.h>
#include <math.h>

#include "zeta/front/elab.h"

/* A value of one leaf that lies just past the end of some pattern. */
typedef struct Point {
    WeftValue value;
    const struct Point *next;
} Point;

typedef struct Matcher {
    bool may_fail; /* In a `match`, as opposed to a `let`. */
    bool binds, in_alternative;
    const WeftValue *leaves; /* Of the whole value. */
    const Point **points;    /* Unless NULL, gathered here for each leaf. */
} Matcher;

static WeftValue test(Elab *e, Matcher *matcher, const Node *pattern, Value value);

static WeftValue truth(Elab *e, bool value)
{
    return weft_ir_int(e->ir, WEFT_BOOL, value);
}

static WeftValue compare(Elab *e, Matcher *matcher, const Node *node, Value value,
                         const char *relation, Value bound)
{
    if (!e->dead && !weft_elab_is_constant(e, bound))
        bound = weft_elab_error(e, node,
                                "a pattern must be known when compiling\nuse a guard, as in 'x if "
                                "x == limit'");
    const Value result = weft_elab_binary(e, node, weft_zeta_operator(relation), value, bound);
    if (failed(result.type))
        return truth(e, true);
    WeftScalar number;
    if (matcher->points && value.type->kind == TYPE_SCALAR && !is_float(value.type) &&
        !is_float(bound.type) && weft_ir_constant(e->ir, bound.leaves[0], &number)) {
        const Point **points = &matcher->points[value.leaves - matcher->leaves];
        Point *point = NEW(e, Point, 1);
        number.u += !same(relation, "<");
        *point = (Point){weft_ir_int(e->ir, value.type->scalar, number.i), *points};
        if (!same(relation, ">="))
            *points = point;
    }
    return result.leaves[0];
}

static WeftValue constant(Elab *e, Matcher *matcher, const Node *pattern, Value value)
{
    if (!matcher->may_fail) {
        weft_elab_error(e, pattern, "this pattern does not match every value\nuse 'match'");
        return truth(e, true);
    }
    if (pattern->kind != NODE_RANGE)
        return compare(e, matcher, pattern, value, "==", weft_elab_expression(e, pattern));
    const Node *low = pattern->a, *high = pattern->b;
    const WeftValue above =
        low ? compare(e, matcher, low, value, ">=", weft_elab_expression(e, low)) : truth(e, true);
    if (!high)
        return above;
    const char *relation = pattern->flags & FLAG_INCLUSIVE ? "<=" : "<";
    return weft_ir_binary(
        e->ir, WEFT_OP_AND, above,
        compare(e, matcher, high, value, relation, weft_elab_expression(e, high)));
}

static WeftValue binding(Elab *e, Matcher *matcher, const Node *pattern, Value value)
{
    if (matcher->may_fail && !pattern->a) {
        const Node name = {.kind = NODE_NAME, .span = pattern->span, .name = pattern->name};
        const Binding *local = weft_elab_local(e, name.name);
        const Item *item = local ? NULL : weft_elab_find(e, &name);
        if (local ? local->is_constant : item && item->node->kind == NODE_CONST) {
            const Place place = local ? local->place : weft_elab_item(e, pattern, item);
            return compare(e, matcher, pattern, value, "==", weft_elab_load(e, pattern, place));
        }
    }
    if (matcher->in_alternative)
        weft_elab_error(e, pattern,
                        "a name cannot be bound on one side of '|'\nwrite an arm for each side, or "
                        "'%s @ (1 | 2)'",
                        pattern->name);
    const WeftValue matches = pattern->a ? test(e, matcher, pattern->a, value) : truth(e, true);
    if (matcher->binds)
        weft_elab_bind(
            e, pattern->name,
            weft_elab_declare(e, pattern, pattern->name, value, pattern->flags & FLAG_MUTABLE),
            false);
    return matches;
}

static WeftValue either(Elab *e, Matcher *matcher, const Node *pattern, Value value)
{
    const bool outer = matcher->in_alternative;
    matcher->in_alternative = true;
    WeftValue any = truth(e, false);
    for (const Node *side = pattern->list; side; side = side->next)
        any = weft_ir_binary(e->ir, WEFT_OP_OR, any, test(e, matcher, side, value));
    matcher->in_alternative = outer;
    return any;
}

static WeftValue sequence(Elab *e, Matcher *matcher, const Node *pattern, Value value)
{
    uint32_t rests = 0;
    for (const Node *part = pattern->list; part; part = part->next)
        rests += part->kind == NODE_REST;
    const uint32_t named = pattern->count - rests, count = value.type->count;
    const TypeKind kind = pattern->kind == NODE_TUPLE ? TYPE_TUPLE : TYPE_ARRAY;
    if (!failed(value.type) &&
        (value.type->kind != kind || rests > 1 || (rests ? named > count : named != count)))
        value = weft_elab_error(e, pattern,
                                "this pattern does not have the shape of %s\nan array takes [a, "
                                "b], a tuple (a, b), and one '..' stands for the rest",
                                weft_elab_type_name(e, value.type));
    WeftValue all = truth(e, true);
    uint32_t i = 0;
    for (const Node *part = pattern->list; part; part = part->next) {
        if (part->kind == NODE_REST) {
            i += count - named;
            continue;
        }
        const Value item = failed(value.type) ? value : weft_elab_value_part(value, i++);
        all = weft_ir_binary(e->ir, WEFT_OP_AND, all, test(e, matcher, part, item));
    }
    return all;
}

static WeftValue record(Elab *e, Matcher *matcher, const Node *pattern, Value value)
{
    const Type *type = weft_elab_type(e, pattern->a);
    if (failed(type))
        value = poison(e);
    if (!failed(value.type) &&
        (type->kind != TYPE_STRUCT || type->declaration != value.type->declaration))
        value = weft_elab_error(
            e, pattern->a, "this pattern is for %s, but the value is %s\nthe two types must agree",
            weft_elab_type_name(e, type), weft_elab_type_name(e, value.type));
    WeftValue all = truth(e, true);
    for (const Node *member = pattern->list; member; member = member->next) {
        if (member->kind == NODE_REST)
            continue;
        const int32_t i = failed(value.type) ? -1 : weft_elab_field(e, member, type, member->name);
        const Value part = i < 0 ? poison(e) : weft_elab_value_part(value, (uint32_t)i);
        all = weft_ir_binary(e->ir, WEFT_OP_AND, all, test(e, matcher, member->a, part));
    }
    return all;
}

static WeftValue test(Elab *e, Matcher *matcher, const Node *pattern, Value value)
{
    weft_elab_charge(e, 8);
    switch (pattern->kind) {
    case NODE_WILDCARD:
    case NODE_REST:
        return truth(e, true);
    case NODE_BINDING:
        return binding(e, matcher, pattern, value);
    case NODE_EITHER:
        return either(e, matcher, pattern, value);
    case NODE_TUPLE:
    case NODE_ARRAY:
        return sequence(e, matcher, pattern, value);
    case NODE_RECORD:
        return record(e, matcher, pattern, value);
    default:
        return constant(e, matcher, pattern, value);
    }
}

void weft_elab_destructure(Elab *e, const Node *pattern, Value value)
{
    test(e, &(Matcher){.binds = true}, pattern, value);
}

void weft_elab_bind_pattern(Elab *e, const Node *pattern, Place place)
{
    if (place.borrowed && pattern->kind == NODE_BINDING)
        weft_elab_bind(e, pattern->name, place, false);
    else if (!place.borrowed || pattern->kind != NODE_WILDCARD)
        weft_elab_destructure(e, pattern, weft_elab_load(e, pattern, place));
}

WeftValue weft_elab_test(Elab *e, const Node *pattern, Value value)
{
    return test(e, &(Matcher){.may_fail = true, .binds = true}, pattern, value);
}

static bool is_covered(Elab *e, Matcher *matcher, const Node *match, Value value)
{
    for (const Node *arm = match->list; arm; arm = arm->next) {
        WeftScalar matches;
        /* While only types are checked, a constant may not have been worked out. */
        const bool known =
            !arm->b && weft_ir_constant(e->ir, test(e, matcher, arm->a, value), &matches);
        if (known ? matches.u != 0 : !arm->b && !matcher->points)
            return true;
    }
    return false;
}

static WeftValue lowest(Elab *e, WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    if (info->is_float)
        return weft_ir_float(e->ir, type, NAN);
    return weft_ir_int(e->ir, type, info->is_signed ? (int64_t)(1ULL << (8 * info->size - 1)) : 0);
}

static const char *describe(Elab *e, Value value)
{
    WeftScalar number;
    if (value.type->kind != TYPE_SCALAR || is_float(value.type) ||
        !weft_ir_constant(e->ir, value.leaves[0], &number))
        return weft_run_printf(&e->run, "every %s", weft_elab_type_name(e, value.type));
    if (value.type->scalar == WEFT_BOOL)
        return number.u ? "true" : "false";
    return value.type->scalar == WEFT_U64 ? weft_run_printf(&e->run, "%" PRIu64, number.u)
                                          : weft_run_printf(&e->run, "%" PRId64, number.i);
}

/* If some value is missed, so is one whose every leaf is its type's lowest or lies just past the
 * end of a pattern. Those are few, and the builder folds the test of each. */
void weft_elab_check_coverage(Elab *e, const Node *match, const Type *type)
{
    const Value probe = weft_elab_unknown(e, type);
    /* Each leaf must be unknown by itself, or tests of two would cancel. */
    for (uint32_t i = 1; i < type->leaves; i++)
        if (!(probe.leaves[i] & IMAGE_LEAF))
            probe.leaves[i] =
                weft_elab_unknown(e, &e->scalars[weft_elab_leaf(type, i).type]).leaves[0];
    Matcher matcher = {.may_fail = true, .leaves = probe.leaves};
    matcher.points = NEW(e, const Point *, type->leaves);
    if (is_covered(e, &matcher, match, probe))
        return;
    const Point **first = matcher.points, **next = NEW(e, const Point *, type->leaves);
    matcher.points = NULL;
    for (uint32_t changed = type->leaves;;) {
        /* As an odometer: leaves below the one that has just moved on start again. */
        for (uint32_t i = 0; i < changed; i++) {
            next[i] = first[i];
            if (!(probe.leaves[i] & IMAGE_LEAF))
                probe.leaves[i] = lowest(e, weft_elab_leaf(type, i).type);
        }
        weft_elab_charge(e, changed);
        if (!is_covered(e, &matcher, match, probe)) {
            weft_elab_error(e, match->a, "this 'match' does not cover %s\nend it with '_ => ...'",
                            describe(e, probe));
            return;
        }
        for (changed = 0; changed < type->leaves && !next[changed];)
            changed++;
        if (changed == type->leaves)
            return;
        probe.leaves[changed] = next[changed]->value;
        next[changed] = next[changed]->next;
    }
}
