/* What a name means: a local, an item or a built-in constant. */
#include <float.h>
#include <math.h>

#include "zeta/front/elab.h"

/* These need no prefix, and are then literals. */
static const struct {
    const char *name;
    double value;
} numbers[] = {
    {"PI", 3.14159265358979323846},
    {"TAU", 6.28318530717958647693},
    {"E", 2.71828182845904523536},
    {"SQRT_2", 1.41421356237309504880},
    {"FRAC_1_SQRT_2", 0.70710678118654752440},
    {"FRAC_PI_2", 1.57079632679489661923},
    {"FRAC_PI_4", 0.78539816339744830962},
    {"FRAC_1_PI", 0.31830988618379067154},
    {"LN_2", 0.69314718055994530942},
    {"LN_10", 2.30258509299404568402},
    {"LOG2_E", 1.44269504088896340736},
    {"INFINITY", INFINITY},
    {"NEG_INFINITY", -INFINITY},
    {"NAN", NAN},
};

static const struct {
    const char *name;
    double of_f32, of_f64;
} float_limits[] = {
    {"MAX", FLT_MAX, DBL_MAX},
    {"MIN", -FLT_MAX, -DBL_MAX},
    {"MIN_POSITIVE", FLT_MIN, DBL_MIN},
    {"EPSILON", FLT_EPSILON, DBL_EPSILON},
};

void weft_elab_bind(Elab *e, const char *name, Place place, bool is_constant)
{
    Binding *binding = NEW(e, Binding, 1);
    *binding = (Binding){name, place, is_constant, e->scope};
    e->scope = binding;
}

const Binding *weft_elab_local(Elab *e, const char *name)
{
    const Binding *binding = e->scope;
    uint64_t steps = 0;
    for (; binding && !same(binding->name, name); binding = binding->next)
        steps++;
    weft_elab_charge(e, steps);
    return binding;
}

static const Item *find_in(Elab *e, const Module *module, const char *owner, const char *name)
{
    weft_elab_charge(e, module->search_cost);
    return weft_module_find(module, owner, name);
}

const Item *weft_elab_find_member(Elab *e, const Item *type, const char *name)
{
    const Item *item = find_in(e, type->module, type->node->name, name);
    return item ? item : find_in(e, e->frame->module, type->node->name, name);
}

const Item *weft_elab_find(Elab *e, const Node *path)
{
    const Frame *frame = e->frame;
    if (!path->a)
        return find_in(e, frame->module, NULL,
                       frame->owner && same(path->name, "Self") ? frame->owner : path->name);
    const Module *module = path->a->a ? NULL : weft_module_find_used(frame->module, path->a->name);
    const Item *item = module ? find_in(e, module, NULL, path->name) : NULL;
    if (item)
        return item;
    const Item *type = weft_elab_find(e, path->a);
    return type && type->node->kind == NODE_STRUCT ? weft_elab_find_member(e, type, path->name)
                                                   : NULL;
}

void weft_elab_isolate(Elab *e, Isolation *isolation, const Item *item)
{
    *isolation = (Isolation){.frame = {.module = item->module, .owner = item->owner},
                             .outer_frame = e->frame,
                             .scope = e->scope,
                             .targets = e->targets,
                             .path = e->path,
                             .exit = e->exit,
                             .dead = e->dead,
                             .constant = e->constant};
    e->frame = &isolation->frame;
    e->scope = NULL;
    e->targets = NULL;
    e->path = item->id;
    e->exit = WEFT_OP_NONE;
    e->dead = false;
    e->constant = true;
}

void weft_elab_rejoin(Elab *e, const Isolation *isolation)
{
    e->frame = isolation->outer_frame;
    e->scope = isolation->scope;
    e->targets = isolation->targets;
    e->path = isolation->path;
    e->exit = isolation->exit;
    e->dead = isolation->dead;
    e->constant = isolation->constant;
}

Value weft_elab_constant_item(Elab *e, const Node *node)
{
    const Type *type = weft_elab_declared_type(e, node->b);
    const bool outer = e->constant;
    e->constant = true;
    Value value = weft_elab_expression(e, node->c);
    e->constant = outer;
    if (type)
        value = weft_elab_convert(e, node->c, value, type);
    if (value.type->kind < TYPE_VEC &&
        (e->dead || weft_elab_is_constant(e, value) || weft_elab_unroll(e, false)))
        return value;
    const char *hint = "make it from literals and constants";
    for (uint32_t i = 0; value.type->kind < TYPE_IMAGE && i < WEFT_MIN(value.type->leaves, 4); i++)
        hint = weft_elab_live_hint(e, value.leaves[i], hint);
    return weft_elab_error(e, node->c, "this must be known when compiling\n%s", hint);
}

bool weft_elab_require_kernel(Elab *e, const Node *node, const char *name)
{
    if (e->constant)
        weft_elab_error(e, node, "'%s' is not known when compiling\nuse it with 'let' instead",
                        name);
    else if (e->is_filter && !e->uncalled)
        weft_elab_error(e, node,
                        "'%s' belongs in a buffer kernel, not an image filter\neach pixel is "
                        "computed alone, from its position p",
                        name);
    else
        return true;
    return false;
}

static Place static_item(Elab *e, const Node *node)
{
    const Type *type = weft_elab_type(e, node->b);
    if (failed(type))
        return nowhere(e);
    if (type->leaves == 0 || type->has_image) {
        weft_elab_error(e, node->b, "a static cannot be %s\nit holds numbers, or groups of them",
                        weft_elab_type_name(e, type));
        return nowhere(e);
    }
    const Value start = node->c ? weft_elab_constant_item(e, node) : unit(e);
    for (uint32_t i = 0; i < start.type->leaves; i++) {
        WeftScalar number;
        if (weft_ir_constant(e->ir, start.leaves[i], &number) && number.u != 0) {
            weft_elab_error(e, node->c,
                            "a static starts at zero\nleave the value out, or make it a 'const'");
            break;
        }
    }
    return (Place){.storage = weft_elab_array(e, node->name, type, WEFT_ARRAY_SHARED, true),
                   .type = type};
}

static Place constant_item(Elab *e, const Item *item)
{
    const Node *node = item->node;
    Value value = weft_elab_constant_item(e, node);
    if (item->given && value.type->kind == TYPE_SCALAR)
        value =
            weft_elab_scalar(e, value.type, weft_ir_float(e->ir, value.type->scalar, *item->given));
    else if (item->given && !failed(value.type))
        value = weft_elab_error(e, node, "'%s' is given a number, but is %s\nmake it a number",
                                node->name, weft_elab_type_name(e, value.type));
    return weft_elab_declare(e, node, node->name, value, false);
}

Place weft_elab_item(Elab *e, const Node *use, const Item *item)
{
    const Node *node = item->node;
    if (node->kind == NODE_FUNCTION)
        return weft_elab_code(e, (Callable){.node = node, .item = item});
    if (node->kind != NODE_CONST && node->kind != NODE_STATIC) {
        const Type *type = weft_elab_item_type(e, use, item);
        if (failed(type) || (type->kind == TYPE_STRUCT && type->count == 0))
            return weft_elab_temporary(e, (Value){type, e->no_leaves});
        weft_elab_error(e, use, "'%s' is a type, not a value\nmake one with %s { field: value }",
                        node->name, node->name);
        return nowhere(e);
    }
    ItemState *state = &e->items[item->id];
    if (state->progress == ITEM_BUSY) {
        weft_elab_error(e, use, "'%s' is defined by itself\ngive it a value that does not use it",
                        node->name);
        return nowhere(e);
    }
    if (state->progress == ITEM_UNSEEN) {
        Isolation isolation;
        state->progress = ITEM_BUSY;
        weft_elab_isolate(e, &isolation, item);
        state->place = node->kind == NODE_STATIC ? static_item(e, node) : constant_item(e, item);
        weft_elab_rejoin(e, &isolation);
        state->progress = ITEM_DONE;
    }
    return state->place;
}

static bool integer_limit(Elab *e, WeftType type, const char *name, Value *out)
{
    const WeftTypeInfo *info = weft_type_info(type);
    const uint64_t max = UINT64_MAX >> (64 - 8 * info->size + info->is_signed);
    if (same(name, "BITS"))
        *out = weft_elab_scalar(e, &e->scalars[WEFT_U32],
                                weft_ir_int(e->ir, WEFT_U32, 8 * info->size));
    else if (same(name, "MAX") || same(name, "MIN"))
        *out =
            weft_elab_scalar(e, &e->scalars[type],
                             weft_ir_int(e->ir, type, (int64_t)(same(name, "MAX") ? max : ~max)));
    else
        return false;
    return true;
}

/* NAME, TYPE::NAME or std::TYPE::consts::NAME. */
static bool built_in(Elab *e, const Node *node, WeftSuggestion *suggestion, Value *out)
{
    const Node *prefix = node->a && same(node->a->name, "consts") ? node->a->a : node->a;
    const WeftType type = prefix ? weft_zeta_scalar_named(prefix->name) : WEFT_VOID;
    if (weft_type_info(type)->is_integer)
        return integer_limit(e, type, node->name, out);
    if (prefix && !weft_type_info(type)->is_float)
        return false;

    const Type *result = prefix ? &e->scalars[type] : &e->literals[WEFT_F64];
    const double *value = NULL;
    for (size_t i = 0; i < WEFT_COUNT(numbers); i++)
        if (same(numbers[i].name, node->name))
            value = &numbers[i].value;
    for (size_t i = 0; prefix && i < WEFT_COUNT(float_limits); i++)
        if (same(float_limits[i].name, node->name))
            value = type == WEFT_F32 ? &float_limits[i].of_f32 : &float_limits[i].of_f64;
    if (value)
        *out = weft_elab_scalar(e, result, weft_ir_float(e->ir, result->scalar, *value));
    for (size_t i = 0; !value && prefix && i < WEFT_COUNT(numbers); i++)
        weft_elab_offer(e, suggestion, numbers[i].name);
    return value != NULL;
}

static void offer_items(Elab *e, WeftSuggestion *suggestion, const Module *module,
                        const char *owner)
{
    for (const Item *item = module->items; item; item = item->next)
        if (owner && item->owner ? same(owner, item->owner) : owner == item->owner)
            weft_elab_offer(e, suggestion, item->node->name);
}

Value weft_elab_unknown_name(Elab *e, const Node *node, const char *what,
                             WeftSuggestion *suggestion, const char *hint)
{
    const Module *module = e->frame->module;
    if (node->a) {
        const Module *used = weft_module_find_used(module, node->a->name);
        const Item *type = weft_elab_find(e, node->a);
        if (used || type)
            offer_items(e, suggestion, used ? used : type->module, used ? NULL : type->node->name);
        else if (weft_zeta_scalar_named(node->a->name) == WEFT_VOID)
            hint = weft_run_printf(&e->run, "to use %s.zeta, add 'use %s;'", node->a->name,
                                   node->a->name);
        return weft_elab_error(e, node, "unknown %s '%s::%s'\n%s", what, node->a->name, node->name,
                               weft_run_hint(&e->run, suggestion, hint));
    }
    for (const Binding *binding = e->scope; binding; binding = binding->next)
        weft_elab_offer(e, suggestion, binding->name);
    offer_items(e, suggestion, module, NULL);
    for (const Item *use = module->items; use; use = use->next)
        if (use->target && (!use->node->a->a || same(use->node->name, "*")))
            offer_items(e, suggestion, use->target, NULL);
    return weft_elab_error(e, node, "unknown %s '%s'\n%s", what, node->name,
                           weft_run_hint(&e->run, suggestion, hint));
}

Place weft_elab_name(Elab *e, const Node *node)
{
    const Binding *binding = node->a ? NULL : weft_elab_local(e, node->name);
    if (binding)
        return binding->place;
    const Item *item = weft_elab_find(e, node);
    if (item && item->node->kind == NODE_STATIC && !weft_elab_require_kernel(e, node, node->name))
        return nowhere(e);
    if (item)
        return weft_elab_item(e, node, item);
    Value value;
    WeftSuggestion suggestion = {.word = node->name};
    if (!built_in(e, node, &suggestion, &value))
        value = weft_elab_unknown_name(e, node, "name", &suggestion,
                                       node->a ? "a number type has MIN and MAX"
                                               : "declare it with 'let' before it is used");
    return weft_elab_temporary(e, value);
}
