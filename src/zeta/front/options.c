/* The attributes of the entry's parameters: #[range], #[len] and #[live]. */
#include <float.h>
#include <math.h>

#include "zeta/front/elab.h"

static const Node *attribute_of(const Node *param, const char *name)
{
    const Node *attribute = param->list;
    while (attribute && !same(attribute->name, name))
        attribute = attribute->next;
    return attribute;
}

WeftZetaRange weft_zeta_whole_range(WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    if (info->is_float) {
        const double most = type == WEFT_F32 ? FLT_MAX : DBL_MAX;
        return (WeftZetaRange){.low.f = -most, .high.f = most};
    }
    const uint64_t most =
        type == WEFT_BOOL ? 1 : UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
    return (WeftZetaRange){.low.u = info->is_signed ? ~most : 0, .high.u = most};
}

static const char *spelling(Elab *e, WeftType type, WeftScalar value)
{
    WeftText text = {0};
    char digits[40] = "";
    weft_zeta_scalar_print(&text, type, value);
    const bool printed = !text.failed;
    if (printed)
        memcpy(digits, text.data, WEFT_MIN(text.size, sizeof digits - 1));
    weft_text_release(&text);
    if (!printed)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    return weft_run_printf(&e->run, "%s", digits);
}

static bool is_at_most(WeftType type, WeftScalar a, WeftScalar b)
{
    return weft_op_evaluate(WEFT_OP_LE, WEFT_BOOL, type, a, b, b).u;
}

/* False after an error. */
static bool read_bound(Elab *e, const Node *node, WeftType type, WeftScalar *out)
{
    Node constant = {.c = (Node *)node};
    const Value value =
        weft_elab_convert(e, node, weft_elab_constant_item(e, &constant), &e->scalars[type]);
    if (failed(value.type) || !weft_ir_constant(e->ir, value.leaves[0], out))
        return false;
    if (!weft_type_info(type)->is_float || isfinite(out->f))
        return true;
    weft_elab_error(e, node, "a bound must be a finite number\nleave it out, as in '0.0..'");
    return false;
}

static WeftScalar just_below(WeftType type, WeftScalar value)
{
    if (!weft_type_info(type)->is_float)
        return (WeftScalar){.u = value.u - 1};
    return (WeftScalar){.f = type == WEFT_F32 ? nextafterf((float)value.f, -INFINITY)
                                              : nextafter(value.f, -INFINITY)};
}

/* It has no text after an error. */
static WeftZetaRange read_range(Elab *e, const Node *node, WeftType type)
{
    const bool is_span = node->kind == NODE_RANGE;
    const Node *first = is_span ? node->a : node, *last = is_span ? node->b : node;
    WeftZetaRange range = weft_zeta_whole_range(type);
    if ((first && !read_bound(e, first, type, &range.low)) ||
        (last && !read_bound(e, last, type, &range.high)))
        return range;
    const bool is_open = is_span && last && !(node->flags & FLAG_INCLUSIVE);
    if (is_open ? is_at_most(type, range.high, range.low)
                : !is_at_most(type, range.low, range.high)) {
        weft_elab_error(e, node, "this range holds no value\nput the lower bound first");
        return range;
    }
    const bool says_below = is_open && weft_type_info(type)->is_float;
    const WeftScalar written = range.high;
    range.high = is_open ? just_below(type, written) : written;
    const char *low = spelling(e, type, range.low);
    const char *high = spelling(e, type, says_below ? written : range.high);
    if (!last)
        range.text = weft_run_printf(&e->run, "at least %s", low);
    else if (!first)
        range.text = weft_run_printf(&e->run, "%s %s", says_below ? "below" : "at most", high);
    else if (says_below)
        range.text = weft_run_printf(&e->run, "at least %s and below %s", low, high);
    else
        range.text = same(low, high) ? low : weft_run_printf(&e->run, "%s to %s", low, high);
    return range;
}

static void check_default(Elab *e, const Node *param, Value fallback, const WeftZetaRange *range)
{
    for (uint32_t i = 0; fallback.type && i < fallback.type->leaves; i++) {
        const WeftType type = fallback.type->scalar;
        WeftScalar value;
        if (weft_ir_constant(e->ir, fallback.leaves[i], &value) &&
            !weft_zeta_range_holds(range, type, value)) {
            weft_elab_error(e, param->c,
                            "the default of '%s' %s %s, outside its range\n%s must be %s",
                            param->a->name, fallback.type->leaves > 1 ? "holds" : "is",
                            spelling(e, type, value),
                            fallback.type->leaves > 1 ? "each value" : "it", range->text);
            return;
        }
    }
}

static void read_values(Elab *e, const Node *attribute, const Type *type, WeftZetaParam *out)
{
    const WeftType scalar = (type->kind == TYPE_VEC ? type->item : type)->scalar;
    if (type->kind == TYPE_IMAGE || scalar <= WEFT_BOOL)
        weft_elab_error(e, attribute,
                        "%s cannot have a range\nonly numbers can, and arrays or Vecs of one type "
                        "of number",
                        weft_elab_type_name(e, type));
    else if (out->writable)
        weft_elab_error(e, attribute,
                        "a 'mut' Vec cannot have a range\nnothing checks what a kernel writes");
    else if (attribute->count != 1 || attribute->list->kind != NODE_RANGE)
        weft_elab_error(e, attribute, "#[range] takes one range\nwrite #[range(0.0..=1.0)]");
    else
        out->range = read_range(e, attribute->list, scalar);
}

static void read_length(Elab *e, const Node *attribute, const Type *type, WeftZetaParam *out)
{
    if (type->kind != TYPE_VEC)
        weft_elab_error(e, attribute, "only a Vec can have #[len]\n%s",
                        type->kind == TYPE_ARRAY ? "an array's length is part of its type"
                                                 : "remove the attribute");
    else if (attribute->count != 1)
        weft_elab_error(e, attribute,
                        "#[len] takes a number or a range\nwrite #[len(256)] or #[len(2..=64)]");
    else
        out->length = read_range(e, attribute->list, WEFT_U64);
}

void weft_elab_read_attributes(Elab *e, const Node *param, const Type *type, Value fallback,
                               WeftZetaParam *out)
{
    const Node *range = attribute_of(param, "range"), *length = attribute_of(param, "len");
    const Node *live = attribute_of(param, "live");
    if (failed(type))
        return;
    if (range)
        read_values(e, range, type, out);
    if (length)
        read_length(e, length, type, out);
    if (live && type->kind == TYPE_IMAGE)
        weft_elab_error(e, live, "an image cannot be #[live]\nonly options can");
    else if (live && live->count > 0)
        weft_elab_error(e, live, "#[live] takes no arguments\nwrite #[live]");
    out->live = live != NULL;
    check_default(e, param, fallback, &out->range);
}
