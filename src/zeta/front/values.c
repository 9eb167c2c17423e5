/* Making values, and asking what is known of them. */
#include <inttypes.h>

#include "zeta/front/elab.h"

Value weft_elab_value(Elab *e, const Type *type)
{
    if (type->leaves > MAX_VALUE_LEAVES)
        weft_elab_limit(e,
                        "this value has more than %d numbers\nkeep large tables in a static or a "
                        "Vec, and use them an item at a time",
                        MAX_VALUE_LEAVES);
    /* Each leaf is about to cost an instruction as well. */
    weft_elab_charge(e, 3 * (uint64_t)type->leaves);
    return (Value){type, NEW(e, WeftValue, type->leaves)};
}

Value weft_elab_scalar(Elab *e, const Type *type, WeftValue leaf)
{
    const Value value = weft_elab_value(e, type);
    value.leaves[0] = leaf;
    return value;
}

Value weft_elab_value_part(Value whole, uint32_t index)
{
    const Field part = weft_elab_part(whole.type, index);
    return (Value){part.type, whole.leaves + part.leaf};
}

Value weft_elab_zero(Elab *e, const Type *type)
{
    const Value value = weft_elab_value(e, type);
    for (uint32_t i = 0; i < type->leaves; i++)
        value.leaves[i] = weft_ir_scalar(e->ir, weft_elab_leaf(type, i).type, (WeftScalar){0});
    return value;
}

/* A load, since the builder can tell what a new variable holds. */
static WeftValue unknown_leaf(Elab *e, WeftType type)
{
    const WeftType held = type == WEFT_BOOL ? WEFT_U8 : type;
    const WeftArray array = {"unknown", WEFT_ARRAY_PRIVATE, held, 1, .writable = true};
    if (!e->unknowns[held])
        e->unknowns[held] = weft_ir_add_array(e->ir, &array) + 1;
    const WeftInst load = {
        WEFT_OP_LOAD, held, {weft_ir_int(e->ir, WEFT_U32, 0)}, .ref = e->unknowns[held] - 1};
    return weft_ir_cast(e->ir, type, weft_ir_append(e->ir, load));
}

static void fill_unknown(Elab *e, Value value)
{
    const Type *type = value.type;
    if (type->kind == TYPE_IMAGE) {
        const Image image = {.base.kind = type->image, .unbuilt = true};
        value.leaves[0] = weft_elab_image_value(e, &image).leaves[0];
    } else if (type->scalar != WEFT_VOID) {
        /* A literal is always a constant. */
        const WeftValue leaf = type->literal ? weft_ir_scalar(e->ir, type->scalar, (WeftScalar){0})
                                             : unknown_leaf(e, type->scalar);
        for (uint32_t i = 0; i < type->leaves; i++)
            value.leaves[i] = leaf;
    } else {
        for (uint32_t i = 0; i < type->count; i++)
            if (weft_elab_part(type, i).type->leaves > 0)
                fill_unknown(e, weft_elab_value_part(value, i));
    }
}

Value weft_elab_unknown(Elab *e, const Type *type)
{
    const Value value = weft_elab_value(e, type);
    if (type->leaves > 0)
        fill_unknown(e, value);
    return value;
}

Value weft_elab_gather(Elab *e, const Argument *items, uint32_t count, const Node *node)
{
    const Type *item = items[0].place.type;
    for (uint32_t i = 0; i < count; i++) {
        const Type *next = items[i].place.type;
        if (failed(next))
            return poison(e);
        const Type *common = i ? weft_elab_unify(e, node, item, next, false) : next;
        if (!common)
            return weft_elab_error(e, items[i].node,
                                   "this item is %s, but those before it are %s\n%s",
                                   weft_elab_type_name(e, next), weft_elab_type_name(e, item),
                                   weft_elab_conversion_hint(e, next, item));
        item = common;
    }
    const Value array = weft_elab_value(e, weft_elab_array_type(e, node, item, count));
    for (uint32_t i = 0; i < array.type->count; i++) {
        const Value value = weft_elab_load(e, items[i].node, items[i].place);
        memcpy(weft_elab_value_part(array, i).leaves,
               weft_elab_coerce(e, items[i].node, value, item).leaves,
               item->leaves * sizeof(WeftValue));
    }
    return array;
}

bool weft_elab_is_constant(Elab *e, Value value)
{
    weft_elab_charge(e, value.type->leaves);
    for (uint32_t i = 0; i < value.type->leaves; i++)
        if (value.leaves[i] & IMAGE_LEAF || !weft_ir_constant(e->ir, value.leaves[i], NULL))
            return false;
    return true;
}

bool weft_elab_known_integer(Elab *e, const Node *node, Value value, const char *what, int64_t low,
                             int64_t high, int64_t *out)
{
    WeftScalar number;
    if (failed(value.type))
        return false;
    if (!is_integer(value.type)) {
        weft_elab_error(e, node, "%s must be an integer, not %s\n%s", what,
                        weft_elab_type_name(e, value.type),
                        weft_elab_conversion_hint(e, value.type, &e->scalars[WEFT_I32]));
        return false;
    }
    if (!weft_ir_constant(e->ir, value.leaves[0], &number)) {
        const char *hint = e->is_filter
                               ? "make it from literals, constants, options and the sizes of images"
                               : "make it from literals and constants";
        if (!e->dead && !weft_elab_unroll(e, false))
            weft_elab_error(e, node, "%s must be known when compiling\n%s", what,
                            weft_elab_live_hint(e, value.leaves[0], hint));
        return false;
    }
    *out = number.i;
    if (number.i >= low && number.i <= high)
        return true;
    /* The branch that was not taken may be the very check that guards this. */
    if (!e->dead)
        weft_elab_error(e, node, "%s is %" PRId64 "\nit must be %" PRId64 " to %" PRId64, what,
                        number.i, low, high);
    return false;
}

WeftValue weft_elab_variable(Elab *e, WeftType type)
{
    return weft_ir_append(e->ir, (WeftInst){.op = WEFT_OP_VAR, .type = type});
}

WeftValue weft_elab_get(Elab *e, WeftValue variable)
{
    const WeftType type = weft_ir_type(e->ir, variable);
    return weft_ir_append(e->ir, (WeftInst){.op = WEFT_OP_GET, .type = type, .args = {variable}});
}

void weft_elab_set(Elab *e, WeftValue variable, WeftValue value)
{
    if (!e->dead)
        weft_ir_append(e->ir, (WeftInst){.op = WEFT_OP_SET, .args = {variable, value}});
}
