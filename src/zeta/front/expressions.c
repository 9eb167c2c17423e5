/* Expressions: the way in to all of them, literals, aggregates, fields and indices. */
#include <inttypes.h>

#include "zeta/front/notes.h"

Value weft_elab_literal(Elab *e, const Node *node, bool negated)
{
    if (node->kind == NODE_BOOL)
        return weft_elab_scalar(e, &e->scalars[WEFT_BOOL],
                                weft_ir_int(e->ir, WEFT_BOOL, node->number.i));
    WeftScalar number = node->number;
    WeftType held = WEFT_F64;
    if (node->kind == NODE_INTEGER) {
        if (negated && number.u > (uint64_t)INT64_MAX + 1)
            return weft_elab_error(e, node, "-%" PRIu64 " does not fit in i64\nuse a float",
                                   number.u);
        held = negated || number.u <= INT64_MAX ? WEFT_I64 : WEFT_U64;
        number.u = negated ? 0 - number.u : number.u;
    }
    const Value value =
        weft_elab_scalar(e, &e->literals[held], weft_ir_scalar(e->ir, held, number));
    return node->suffix ? weft_elab_coerce(e, node, value, &e->scalars[node->suffix]) : value;
}

static Value literal(Elab *e, const Node *node)
{
    return weft_elab_literal(e, node, false);
}

static void put_part(Value whole, uint32_t index, Value part)
{
    if (part.type->leaves > 0)
        memcpy(weft_elab_value_part(whole, index).leaves, part.leaves,
               part.type->leaves * sizeof *part.leaves);
}

static Value array(Elab *e, const Node *node)
{
    Argument *items = NEW(e, Argument, node->count), *next = items;
    for (const Node *item = node->list; item; item = item->next)
        *next++ = (Argument){item, weft_elab_temporary(e, weft_elab_expression(e, item))};
    return weft_elab_gather(e, items, node->count, node);
}

static Value repeat(Elab *e, const Node *node)
{
    const Value item = weft_elab_expression(e, node->a);
    int64_t count;
    if (!weft_elab_known_integer(e, node->b, weft_elab_expression(e, node->b), "an array's length",
                                 1, MAX_VALUE_LEAVES, &count))
        return poison(e);
    const Value value =
        weft_elab_value(e, weft_elab_array_type(e, node, item.type, (uint64_t)count));
    for (uint32_t i = 0; i < value.type->count; i++)
        put_part(value, i, item);
    return value;
}

static Value tuple(Elab *e, const Node *node)
{
    Value *parts = NEW(e, Value, node->count);
    Field *fields = NEW(e, Field, node->count);
    uint32_t count = 0;
    for (const Node *item = node->list; item; item = item->next, count++) {
        parts[count] = weft_elab_expression(e, item);
        fields[count].type = parts[count].type;
    }
    const Value value = weft_elab_value(e, weft_elab_record_type(e, node, NULL, fields, count));
    for (uint32_t i = 0; i < value.type->count; i++)
        put_part(value, i, parts[i]);
    return value;
}

static Value record(Elab *e, const Node *node)
{
    const Type *type = weft_elab_type(e, node->a);
    if (failed(type))
        return poison(e);
    if (type->kind != TYPE_STRUCT)
        return weft_elab_error(e, node->a, "%s is not a struct\nonly a struct has named fields",
                               weft_elab_type_name(e, type));
    const Value value = weft_elab_value(e, type);
    bool *given = NEW(e, bool, type->count), sound = true;
    for (const Node *member = node->list; member; member = member->next) {
        Value part = weft_elab_expression(e, member->a);
        if (member->kind == NODE_REST) {
            part = weft_elab_convert(e, member->a, part, type);
            for (uint32_t i = 0; i < part.type->count; i++) {
                if (!given[i])
                    put_part(value, i, weft_elab_value_part(part, i));
                given[i] = true;
            }
        } else {
            const int32_t i = weft_elab_field(e, member, type, member->name);
            if (i >= 0 && given[i])
                weft_elab_error(e, member, "the field '%s' is given twice\ndelete one of them",
                                member->name);
            part = weft_elab_convert(e, member->a, part, i < 0 ? &e->error : type->fields[i].type);
            if (i >= 0) {
                put_part(value, (uint32_t)i, part);
                given[i] = true;
            }
        }
        sound = sound && !failed(part.type);
    }
    for (uint32_t i = 0; sound && i < type->count; i++)
        if (!given[i])
            return weft_elab_error(e, node, "the field '%s' of %s is missing\ngive it a value",
                                   type->fields[i].name, weft_elab_type_name(e, type));
    return sound ? value : poison(e);
}

/* `.x` is a place; `.rgb` and `.yx` are new vectors. */
static Place vector_field(Elab *e, const Node *node, Place whole)
{
    const char *letters = strchr("xyzw", node->name[0]) ? "xyzw" : "rgba";
    const size_t count = strlen(node->name);
    uint32_t lanes[4];
    for (size_t i = 0; i < count; i++) {
        const char *letter = count <= 4 ? strchr(letters, node->name[i]) : NULL;
        if (!letter || (uint32_t)(letter - letters) >= whole.type->count) {
            const int reach = 3 * (int)whole.type->count - 1;
            weft_elab_error(e, node->b, "%s has no field '%s'\nits elements are %.*s, or %.*s",
                            weft_elab_type_name(e, whole.type), node->name, reach, ".x .y .z .w",
                            reach, ".r .g .b .a");
            return nowhere(e);
        }
        lanes[i] = (uint32_t)(letter - letters);
    }
    if (count == 1)
        return weft_elab_step(e, whole, lanes[0], 0);
    const Value source = weft_elab_load(e, node, whole);
    const Value value = weft_elab_lanes_value(e, node, source.type->item, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        value.leaves[i] = source.leaves[lanes[i]];
    return weft_elab_temporary(e, value);
}

static Place field(Elab *e, const Node *node)
{
    const Place whole = weft_elab_place(e, node->a);
    const Type *type = whole.type;
    if (type->kind == TYPE_IMAGE)
        return weft_elab_temporary(e,
                                   weft_elab_image_member(e, node, weft_elab_load(e, node, whole)));
    if (is_vector(type))
        return vector_field(e, node, whole);
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_TUPLE) {
        const int32_t index = weft_elab_field(e, node->b, type, node->name);
        return index < 0 ? nowhere(e) : weft_elab_step(e, whole, (uint32_t)index, 0);
    }
    if (!failed(type))
        weft_elab_error(e, node->b, "%s has no field '%s'\n%s", weft_elab_type_name(e, type),
                        node->name,
                        type->item ? "take an item with [i], and the length with .len()"
                                   : "a method is called with '()'");
    return nowhere(e);
}

Place weft_elab_index(Elab *e, const Node *node, Place whole, Value index)
{
    if (failed(whole.type) || failed(index.type))
        return nowhere(e);
    if (!is_integer(index.type)) {
        weft_elab_error(e, node, "an index must be an integer, not %s\n%s",
                        weft_elab_type_name(e, index.type),
                        weft_elab_conversion_hint(e, index.type, &e->scalars[WEFT_I32]));
        return nowhere(e);
    }
    WeftIr *ir = e->ir;
    WeftValue at = index.leaves[0];
    if (index.type->size < 4) {
        at = weft_ir_cast(ir, WEFT_I32, at);
    } else if (index.type->size > 4) {
        /* No array is this long, so what does not fit stays out of range. */
        at = weft_ir_binary(ir, WEFT_OP_MIN, weft_ir_cast(ir, WEFT_U64, at),
                            weft_ir_int(ir, WEFT_U64, UINT32_MAX));
        at = weft_ir_cast(ir, WEFT_U32, at);
    }
    weft_elab_check_index(e, node, whole, index, at);
    return weft_elab_step(e, whole, 0, at);
}

static Place indexed(Elab *e, const Node *node)
{
    const Place whole = weft_elab_place(e, node->a);
    const Value index = weft_elab_expression(e, node->b);
    if (whole.type->kind == TYPE_IMAGE)
        return weft_elab_temporary(
            e, weft_elab_image_index(e, node, weft_elab_load(e, node, whole), index));
    if (failed(whole.type) || whole.type->item)
        return weft_elab_index(e, node->b, whole, index);
    weft_elab_error(e, node->a, "%s cannot be indexed\n%s", weft_elab_type_name(e, whole.type),
                    whole.type->kind == TYPE_TUPLE ? "a tuple's fields are .0, .1 and so on"
                                                   : "only an array, a Vec or an image can be");
    return nowhere(e);
}

static Place borrow(Elab *e, const Node *node)
{
    Place place = weft_elab_place(e, node->a);
    if (!(node->flags & FLAG_MUTABLE))
        place.frozen = true;
    else if (!weft_elab_require_writable(e, node->a, place))
        return nowhere(e);
    place.borrowed = true;
    return place;
}

static Place dereference(Elab *e, const Node *node)
{
    Place place = weft_elab_place(e, node->a);
    place.borrowed = false;
    return place;
}

static Value misplaced(Elab *e, const Node *node)
{
    if (node->kind == NODE_CLOSURE)
        return weft_elab_error(e, node,
                               "a closure can only be an argument\nwrite it inside the call, or "
                               "make it a helper with 'fn'");
    return weft_elab_error(e, node,
                           "a range can only follow 'for ... in'\nloop over it, or compare with "
                           "its ends");
}

/* Each kind has one of the two. */
static const struct {
    Value (*value)(Elab *e, const Node *node);
    Place (*place)(Elab *e, const Node *node);
} rules[NODE_KIND_COUNT] = {
    [NODE_INTEGER] = {.value = literal},
    [NODE_FLOAT] = {.value = literal},
    [NODE_BOOL] = {.value = literal},
    [NODE_NAME] = {.place = weft_elab_name},
    [NODE_ARRAY] = {.value = array},
    [NODE_REPEAT] = {.value = repeat},
    [NODE_TUPLE] = {.value = tuple},
    [NODE_RECORD] = {.value = record},
    [NODE_NEGATE] = {.value = weft_elab_unary},
    [NODE_NOT] = {.value = weft_elab_unary},
    [NODE_BORROW] = {.place = borrow},
    [NODE_DEREF] = {.place = dereference},
    [NODE_CHAIN] = {.value = weft_elab_chain},
    [NODE_CAST] = {.value = weft_elab_cast},
    [NODE_ASSIGN] = {.value = weft_elab_assign},
    [NODE_RANGE] = {.value = misplaced},
    [NODE_FIELD] = {.place = field},
    [NODE_INDEX] = {.place = indexed},
    [NODE_CALL] = {.value = weft_elab_call},
    [NODE_METHOD] = {.value = weft_elab_method},
    [NODE_CLOSURE] = {.value = misplaced},
    [NODE_BLOCK] = {.value = weft_elab_block},
    [NODE_IF] = {.value = weft_elab_arms},
    [NODE_MATCH] = {.value = weft_elab_arms},
    [NODE_LOOP] = {.value = weft_elab_while},
    [NODE_FOR] = {.value = weft_elab_for},
    [NODE_BREAK] = {.value = weft_elab_leave},
    [NODE_CONTINUE] = {.value = weft_elab_leave},
    [NODE_RETURN] = {.value = weft_elab_leave},
};

Value weft_elab_expression(Elab *e, const Node *node)
{
    const uint32_t line = e->ir->line;
    weft_elab_enter(e, node);
    const Value value = rules[node->kind].value
                            ? rules[node->kind].value(e, node)
                            : weft_elab_load(e, node, rules[node->kind].place(e, node));
    e->depth--;
    e->ir->line = line;
    return value;
}

Place weft_elab_place(Elab *e, const Node *node)
{
    if (!rules[node->kind].place)
        return weft_elab_temporary(e, weft_elab_expression(e, node));
    const uint32_t line = e->ir->line;
    weft_elab_enter(e, node);
    const Place place = rules[node->kind].place(e, node);
    e->depth--;
    e->ir->line = line;
    return place;
}

WeftValue weft_elab_condition(Elab *e, const Node *node)
{
    const Type *type = &e->scalars[WEFT_BOOL];
    Value value = weft_elab_expression(e, node);
    if (node->kind == NODE_ASSIGN && !node->op)
        value = weft_elab_error(e, node, "a condition cannot be an assignment\ncompare with '=='");
    value = weft_elab_convert(e, node, value, type);
    return (failed(value.type) ? weft_elab_unknown(e, type) : value).leaves[0];
}
