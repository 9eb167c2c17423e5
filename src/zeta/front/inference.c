/* How types meet: literals, numbers whose type is still open, and conversions without `as`. */
#include <inttypes.h>

#include "zeta/front/elab.h"

static bool is_signed(const Type *type)
{
    return weft_type_info(type->scalar)->is_signed;
}

static Fact *root_of(Fact *fact)
{
    while (fact->merged) {
        if (fact->merged->merged)
            fact->merged = fact->merged->merged;
        fact = fact->merged;
    }
    return fact;
}

/* The type that an open number has been given during this walk, if any. */
static const Type *current(const Elab *e, const Type *type)
{
    const WeftType decided = type->open ? root_of(type->open)->decided : WEFT_VOID;
    return decided == WEFT_VOID ? type : &e->scalars[decided];
}

static void decide(Elab *e, const Type *open, const Type *type)
{
    root_of(open->open)->decided = type->scalar;
    e->again = true;
}

static void merge(const Type *a, const Type *b)
{
    Fact *kept = root_of(a->open), *other = root_of(b->open);
    if (kept == other)
        return;
    other->merged = kept;
    kept->may_narrow = kept->may_narrow && other->may_narrow;
}

typedef struct Settling {
    const Node *node;
    uint32_t count;
    bool may_narrow;
} Settling;

static const Type *settle(Elab *e, Settling *settling, const Type *type)
{
    if (!type->literal)
        return type;
    if (type->kind == TYPE_ARRAY)
        return weft_elab_array_type(e, settling->node, settle(e, settling, type->item),
                                    type->count);
    if (type->kind == TYPE_TUPLE) {
        Field *fields = NEW(e, Field, type->count);
        for (uint32_t i = 0; i < type->count; i++)
            fields[i].type = settle(e, settling, type->fields[i].type);
        return weft_elab_record_type(e, settling->node, NULL, fields, type->count);
    }
    Type *open = NEW(e, Type, 1);
    *open = e->scalars[is_float(type) ? WEFT_F32 : WEFT_I32];
    open->open =
        weft_elab_fact(e, settling->node, FACT_NUMBER + 2 * settling->count++ + is_float(type));
    open->open->may_narrow = settling->may_narrow;
    return current(e, open);
}

const Type *weft_elab_settle_type(Elab *e, const Node *node, const Type *type, bool may_narrow)
{
    Settling settling = {node, 0, may_narrow};
    return settle(e, &settling, type);
}

Value weft_elab_settle(Elab *e, const Node *node, Value value)
{
    return weft_elab_coerce(e, node, value, weft_elab_settle_type(e, node, value.type, false));
}

/* Both are integers, or both floats, and neither is a literal or open. */
static const Type *unify_fixed(Elab *e, const Type *a, const Type *b, bool widen)
{
    if (is_narrow(a) && is_narrow(b))
        return a->scalar == b->scalar && !widen ? a : &e->scalars[WEFT_I32];
    if (a->size == b->size)
        return a->scalar == b->scalar ? a : NULL;
    const Type *lesser = a->size < b->size ? a : b, *greater = a->size < b->size ? b : a;
    return is_float(a) || is_narrow(lesser) || is_signed(greater) || !is_signed(lesser) ? greater
                                                                                        : NULL;
}

static const Type *unify_scalars(Elab *e, const Node *node, const Type *a, const Type *b,
                                 bool widen)
{
    if (a->scalar == WEFT_BOOL || b->scalar == WEFT_BOOL)
        return a->scalar == b->scalar ? a : NULL;
    if (is_float(a) != is_float(b)) {
        const Type *real = is_float(a) ? a : b;
        return a->literal && b->literal ? real : weft_elab_settle_type(e, node, real, false);
    }
    if (a->literal && b->literal)
        return a->scalar == WEFT_U64 ? a : b;
    if (a->literal || b->literal) {
        const Type *other = a->literal ? b : a;
        return widen && is_narrow(other) ? &e->scalars[WEFT_I32] : other;
    }
    if (a->open && b->open) {
        merge(a, b);
        return a->scalar == WEFT_I32 ? b : a;
    }
    if (!a->open && !b->open)
        return unify_fixed(e, a, b, widen);
    const Type *open = a->open ? a : b, *fixed = a->open ? b : a;
    /* A sum of bytes must not become a byte. */
    if (is_narrow(fixed))
        return open;
    decide(e, open, fixed);
    return fixed;
}

const Type *weft_elab_unify(Elab *e, const Node *node, const Type *a, const Type *b, bool widen)
{
    weft_elab_charge(e, 2);
    if (a->kind != b->kind || a->count != b->count || a->kind >= TYPE_VEC)
        return NULL;
    if (a->kind == TYPE_SCALAR)
        return unify_scalars(e, node, current(e, a), current(e, b), widen);
    if (a == b)
        return a;
    if (a->kind == TYPE_ARRAY) {
        const Type *item = weft_elab_unify(e, node, a->item, b->item, widen);
        if (!item)
            return NULL;
        return item == a->item ? a : weft_elab_array_type(e, node, item, a->count);
    }
    if (a->kind != TYPE_TUPLE)
        return a->kind == TYPE_STRUCT && a->declaration == b->declaration ? a : NULL;
    Field *fields = NEW(e, Field, a->count);
    for (uint32_t i = 0; i < a->count; i++) {
        fields[i].type = weft_elab_unify(e, node, a->fields[i].type, b->fields[i].type, widen);
        if (!fields[i].type)
            return NULL;
    }
    return weft_elab_record_type(e, node, NULL, fields, a->count);
}

static bool accepts_scalar(Elab *e, const Type *from, const Type *to, bool exact)
{
    if (from->scalar == WEFT_BOOL || to->scalar == WEFT_BOOL)
        return from->scalar == to->scalar;
    if (is_float(from) != is_float(to))
        return is_float(to) && !exact;
    if (from->literal)
        return true;
    if (from->open && to->open) {
        merge(from, to);
    } else if (from->open) {
        if (is_narrow(to) && !exact && !root_of(from->open)->may_narrow)
            return false;
        decide(e, from, to);
    } else if (to->open) {
        if (!is_narrow(from))
            decide(e, to, from);
    } else if (from->scalar != to->scalar) {
        return !exact && from->size < to->size &&
               (is_float(to) || is_signed(to) || !is_signed(from));
    }
    return true;
}

bool weft_elab_accepts(Elab *e, const Type *from, const Type *to, bool exact)
{
    weft_elab_charge(e, 2);
    if (from == to)
        return true;
    if (from->kind != to->kind || from->count != to->count)
        return false;
    if (from->kind == TYPE_SCALAR)
        return accepts_scalar(e, current(e, from), current(e, to), exact);
    if (from->item)
        return weft_elab_accepts(e, from->item, to->item, exact || from->kind != TYPE_ARRAY);
    if (from->kind != TYPE_TUPLE)
        return from->kind == TYPE_STRUCT && from->declaration == to->declaration;
    for (uint32_t i = 0; i < from->count; i++)
        if (!weft_elab_accepts(e, from->fields[i].type, to->fields[i].type, exact))
            return false;
    return true;
}

bool weft_elab_in_range(WeftType from, WeftScalar value, WeftType to)
{
    const bool negative = weft_type_info(from)->is_signed && value.i < 0;
    const bool stays_negative = weft_type_info(to)->is_signed && value.i < 0;
    return weft_scalar_wrap(to, value.u).u == value.u && negative == stays_negative;
}

static void check_literal(Elab *e, const Node *node, Value value, const Type *to)
{
    WeftScalar number;
    /* In dead code, what would have decided an open type may not have been worked out. */
    if (!is_integer(to) || to->literal || (to->open && e->dead) ||
        !weft_ir_constant(e->ir, value.leaves[0], &number) ||
        weft_elab_in_range(value.type->scalar, number, to->scalar))
        return;
    const bool negative = value.type->scalar == WEFT_I64 && number.i < 0;
    const char *name = weft_elab_type_name(e, to);
    weft_elab_error(
        e, node, "%s%" PRIu64 " does not fit in %s\n%s", negative ? "-" : "",
        negative ? 0 - number.u : number.u, name,
        to->open ? "give it a suffix such as u32 or u64"
                 : weft_run_printf(&e->run, "use another type, or wrap it with 'as %s'", name));
}

static void coerce(Elab *e, const Node *node, Value from, Value to)
{
    weft_elab_charge(e, 2);
    if (to.type->kind == TYPE_IMAGE) {
        to.leaves[0] = from.leaves[0];
    } else if (to.type->kind == TYPE_SCALAR) {
        if (from.type->literal)
            check_literal(e, node, from, to.type);
        to.leaves[0] = weft_ir_cast(e->ir, to.type->scalar, from.leaves[0]);
    } else {
        for (uint32_t i = 0; i < to.type->count; i++)
            coerce(e, node, weft_elab_value_part(from, i), weft_elab_value_part(to, i));
    }
}

Value weft_elab_coerce(Elab *e, const Node *node, Value value, const Type *to)
{
    if (failed(to) || failed(value.type))
        return failed(to) ? poison(e) : value;
    if (value.type == to ||
        (to->scalar != WEFT_VOID && to->scalar == value.type->scalar && !value.type->literal))
        return (Value){to, value.leaves};
    const Value result = weft_elab_value(e, to);
    coerce(e, node, value, result);
    return result;
}

const char *weft_elab_conversion_hint(Elab *e, const Type *from, const Type *to)
{
    const Type *a = element_of(from), *b = element_of(to);
    const bool same_shape = from->kind == to->kind && from->count == to->count;
    if (to->kind == TYPE_SCALAR && to->scalar == WEFT_BOOL && from->kind == TYPE_SCALAR)
        return "compare it, as in 'x != 0'";
    if (same_shape && b->open && is_float(a) && is_integer(b))
        return "start the variable from a float, such as 0.0, or convert with 'as i32'";
    if (same_shape && a->kind == TYPE_SCALAR && b->kind == TYPE_SCALAR && b->scalar != WEFT_BOOL)
        return weft_run_printf(&e->run, "convert it with 'as %s'", weft_elab_type_name(e, b));
    if (from->kind == TYPE_TUPLE && from->count == 0)
        return "a block gives a value only if it ends without ';', and an 'if' only with an 'else'";
    if (from->kind == TYPE_IMAGE && to->kind != TYPE_IMAGE)
        return "read a pixel of it with [p]";
    if (from->kind == TYPE_IMAGE && from->image == WEFT_IMAGE_PLANE && to->image == WEFT_IMAGE_YUV)
        return "put a plane into an image with .with_y(plane)";
    if (from->kind == TYPE_IMAGE)
        return "a closure that gives a number makes a Plane; a colour makes an Image<Rgb>";
    if (to->kind == TYPE_IMAGE)
        return "make an image with image(size, |p| ...) or .map(|v| ...)";
    if (from->kind == TYPE_SCALAR && to->kind == TYPE_ARRAY)
        return weft_run_printf(&e->run, "repeat it with [value; %u]", (unsigned)to->count);
    return "the two types must agree";
}

Value weft_elab_convert(Elab *e, const Node *node, Value value, const Type *to)
{
    if (failed(to) || failed(value.type) || weft_elab_accepts(e, value.type, to, false))
        return weft_elab_coerce(e, node, value, to);
    return weft_elab_error(e, node, "expected %s, found %s\n%s", weft_elab_type_name(e, to),
                           weft_elab_type_name(e, value.type),
                           weft_elab_conversion_hint(e, value.type, to));
}
