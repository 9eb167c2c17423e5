/* Calls of helpers, methods and closures, each of which is inlined. */
#include "zeta/front/notes.h"

Place weft_elab_pass(Elab *e, const Node *node, Place place, const Node *type)
{
    if (failed(place.type))
        return place;
    const bool by_reference = type && type->kind == NODE_BORROW;
    if (by_reference && type->flags & FLAG_MUTABLE && !weft_elab_require_writable(e, node, place))
        return nowhere(e);
    const Storage *storage = place.storage;
    const bool whole_static = storage->kind == STORAGE_ARRAY && storage->shared && !place.steps;
    const bool handed_on = !type && place.borrowed && place.type->kind != TYPE_SCALAR;
    place.borrowed = by_reference || node->kind == NODE_BORROW || place.type->kind >= TYPE_VEC ||
                     handed_on || (whole_static && place.type->kind == TYPE_ARRAY);
    place.frozen = place.frozen || (by_reference && !(type->flags & FLAG_MUTABLE));
    if (place.borrowed && storage->kind != STORAGE_VALUE)
        return place;
    return weft_elab_temporary(e, weft_elab_load(e, node, place));
}

Place weft_elab_as_declared(Elab *e, const Node *node, Place place, const Type *declared)
{
    if (!declared)
        return place;
    if (declared->kind == TYPE_SLICE && place.type->kind == TYPE_ARRAY)
        declared = weft_elab_array_type(e, node, declared->item, place.type->count);
    if (failed(declared))
        return nowhere(e);
    if (!place.borrowed) {
        const Value value = weft_elab_convert(e, node, weft_elab_load(e, node, place), declared);
        if (!failed(value.type) || declared->kind >= TYPE_VEC)
            return weft_elab_temporary(e, value);
        return weft_elab_temporary(e, weft_elab_unknown(e, declared));
    }
    const bool as_slice = declared->kind == TYPE_SLICE && place.type->kind == TYPE_VEC;
    if (as_slice ? weft_elab_accepts(e, place.type->item, declared->item, true)
                 : weft_elab_accepts(e, place.type, declared, true))
        return place;
    weft_elab_error(e, node, "expected %s, found %s\nthe two types must agree",
                    weft_elab_type_name(e, declared), weft_elab_type_name(e, place.type));
    return nowhere(e);
}

static Place argument(Elab *e, const Node *node, const Node *type)
{
    const Place place =
        node->kind == NODE_CLOSURE
            ? weft_elab_code(e, (Callable){.node = node, .scope = e->scope, .frame = e->frame})
            : weft_elab_place(e, node);
    return weft_elab_pass(e, node, place, type);
}

const Callable *weft_elab_callable(Elab *e, const Node *node)
{
    const Place place = argument(e, node, NULL);
    if (place.type->kind == TYPE_CLOSURE)
        return place.storage->code;
    if (!failed(place.type))
        weft_elab_error(e, node, "expected a closure, found %s\nwrite one as '|x| ...'",
                        weft_elab_type_name(e, place.type));
    return NULL;
}

static const char *plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

bool weft_elab_count_arguments(Elab *e, const Node *call, const char *name, uint32_t given,
                               uint32_t wanted)
{
    if (given != wanted)
        weft_elab_error(e, call->kind == NODE_METHOD ? call->b : call,
                        "'%s' takes %u argument%s, but is given %u\n%s", name, (unsigned)wanted,
                        plural(wanted), (unsigned)given,
                        given < wanted ? "add what is missing" : "remove what is extra");
    return given == wanted;
}

static bool check_call(Elab *e, const Node *call, const Callable *code, uint32_t count)
{
    const Node *node = code->node;
    for (const Frame *frame = e->frame; code->item && frame; frame = frame->caller) {
        weft_elab_charge(e, 1);
        if (frame->function != code->item)
            continue;
        weft_elab_error(e, call, "'%s' calls itself, and Zeta has no recursion\nuse a loop",
                        node->name);
        return false;
    }
    uint32_t required = 0, position = 0;
    for (const Node *param = node->list; param; param = param->next, position++)
        if (!param->c)
            required = position + 1;
    if (count >= required && count <= node->count)
        return true;
    const uint32_t receiver = call->kind == NODE_METHOD && code->item && code->item->owner;
    if (code->item)
        return weft_elab_count_arguments(e, call, node->name, count - receiver,
                                         (count < required ? required : node->count) - receiver);
    weft_elab_error(e, node, "this closure takes %u parameter%s, but is given %u\n%s",
                    (unsigned)node->count, plural(node->count), (unsigned)count,
                    count == 1 ? "write it as '|x| ...'" : "give it a name for each");
    return false;
}

static bool is_self(const Node *param)
{
    return param && param->a->kind == NODE_BINDING && same(param->a->name, "self");
}

/* Returns whether any parameter takes its type from the call. */
static bool bind_parameters(Elab *e, const Node *node, const Argument *args, uint32_t count)
{
    bool generic = false;
    uint32_t i = 0;
    for (const Node *param = node->list; param; param = param->next, i++) {
        const Type *type = weft_elab_declared_type(e, param->b);
        const Argument given =
            i < count ? args[i] : (Argument){param->c, argument(e, param->c, param->b)};
        generic = generic || (!type && !is_self(param));
        weft_elab_bind_pattern(e, param->a,
                               weft_elab_as_declared(e, given.node, given.place, type));
    }
    return generic;
}

Value weft_elab_invoke(Elab *e, const Node *call, const Callable *code, const Argument *args,
                       uint32_t count)
{
    if (!check_call(e, call, code, count))
        return poison(e);
    const Node *node = code->node;
    const Frame *caller = e->frame;
    const Binding *scope = e->scope;
    const uint64_t path = e->path;
    Frame frame = {.function = code->item, .caller = caller};
    if (code->item) {
        frame.module = code->item->module;
        frame.owner = code->item->owner;
        e->items[code->item->id].progress = ITEM_DONE;
    }
    weft_elab_enter(e, call);
    e->frame = code->item ? &frame : code->frame;
    e->scope = code->scope;
    e->path = weft_elab_mix(path, (uintptr_t)call);
    if (bind_parameters(e, node, args, count) && call != node)
        frame.call = call;
    weft_elab_show_bindings(e, node, code->scope);

    const Type *declared = weft_elab_declared_type(e, node->b);
    if (declared && declared->kind >= TYPE_VEC)
        declared = weft_elab_error(e, node->b,
                                   "a function cannot return %s\nwrite the results to a 'mut' "
                                   "parameter",
                                   weft_elab_type_name(e, declared))
                       .type;
    Target target = {.kind = TARGET_RETURN, .node = node};
    weft_elab_open_target(e, &target, declared);
    weft_elab_arrive(e, &target.join, weft_elab_result_node(node->a),
                     weft_elab_expression(e, node->a));
    const Value value = weft_elab_close_target(e, &target);
    e->frame = caller;
    e->scope = scope;
    e->path = path;
    e->depth--;
    return value;
}

static Value call_with(Elab *e, const Node *call, const Callable *code, const Place *self)
{
    Argument *args = NEW(e, Argument, call->count + 1);
    const Node *param = code->node->list;
    uint32_t count = 0;
    if (self) {
        /* `self` by value is a copy, even of what was borrowed. */
        Place receiver = *self;
        receiver.borrowed = false;
        args[count++] = (Argument){call->a, weft_elab_pass(e, call->a, receiver, param->b)};
        param = param->next;
    }
    for (const Node *node = call->list; node; node = node->next) {
        args[count++] = (Argument){node, argument(e, node, param ? param->b : NULL)};
        param = param ? param->next : NULL;
    }
    return weft_elab_invoke(e, call, code, args, count);
}

/* `Pair(1, 2)` */
static Value construct(Elab *e, const Node *call, const Type *type)
{
    if (failed(type))
        return poison(e);
    if (type->kind != TYPE_STRUCT || type->count == 0 || !same(type->fields[0].name, "0"))
        return weft_elab_error(e, call->a,
                               "'%s' is not a function\nmake one with %s { field: value }",
                               call->a->name, call->a->name);
    if (!weft_elab_count_arguments(e, call, call->a->name, call->count, type->count))
        return poison(e);
    const Value value = weft_elab_value(e, type);
    const Field *field = type->fields;
    for (const Node *node = call->list; node; node = node->next, field++) {
        const Value part = weft_elab_convert(e, node, weft_elab_expression(e, node), field->type);
        if (failed(part.type))
            return part;
        for (uint32_t i = 0; i < part.type->leaves; i++)
            value.leaves[field->leaf + i] = part.leaves[i];
    }
    return value;
}

/* The arguments of a call that is in error may have faults of their own. */
static Value skip_arguments(Elab *e, const Node *call)
{
    for (const Node *node = call->list; node; node = node->next)
        if (node->kind != NODE_RANGE)
            argument(e, node, NULL);
    return poison(e);
}

Value weft_elab_call(Elab *e, const Node *node)
{
    const Node *path = node->a;
    const Binding *local = path->a ? NULL : weft_elab_local(e, path->name);
    if (local && local->place.type->kind == TYPE_CLOSURE)
        return call_with(e, node, local->place.storage->code, NULL);
    const Item *item = weft_elab_find(e, path);
    if (item && item->node->kind == NODE_FUNCTION)
        return call_with(e, node, &(Callable){.node = item->node, .item = item}, NULL);
    if (item && (item->node->kind == NODE_STRUCT || item->node->kind == NODE_ALIAS))
        return construct(e, node, weft_elab_item_type(e, path, item));

    Value value;
    const WeftType type = path->a ? weft_zeta_scalar_named(path->a->name) : WEFT_VOID;
    if (!path->a && weft_elab_builtin(e, node, &value))
        return value;
    if ((!path->a || type != WEFT_VOID) && weft_elab_maths(e, node, path->name, NULL, type, &value))
        return value;
    if (local && failed(local->place.type))
        return skip_arguments(e, node);
    if (local || item) {
        weft_elab_error(e, path, "'%s' is not a function\nan item of an array is taken with [i]",
                        path->name);
        return skip_arguments(e, node);
    }
    WeftSuggestion suggestion = {.word = path->name};
    weft_elab_suggest_maths(e, &suggestion);
    weft_elab_suggest_builtins(e, &suggestion, false);
    weft_elab_unknown_name(e, path, "function", &suggestion, "define it with 'fn'");
    return skip_arguments(e, node);
}

static Value unknown_method(Elab *e, const Node *node, const Type *type)
{
    WeftSuggestion suggestion = {.word = node->name};
    const char *hint = "the Zeta reference lists the methods";
    if (type->kind == TYPE_STRUCT) {
        const Item *declaration = type->declaration;
        for (const Item *item = declaration->module->items; item; item = item->next)
            if (item->owner && same(item->owner, declaration->node->name))
                weft_elab_offer(e, &suggestion, item->node->name);
        hint = "define it in an 'impl'";
    }
    if (type->kind == TYPE_SCALAR || is_vector(type))
        weft_elab_suggest_maths(e, &suggestion);
    if (type->item)
        weft_elab_suggest_builtins(e, &suggestion, true);
    if (type->kind == TYPE_VEC)
        hint = "a Vec has a fixed length, .len(), and its items are v[i]";
    weft_elab_error(e, node->b, "%s has no method '%s'\n%s", weft_elab_type_name(e, type),
                    node->name, weft_run_hint(&e->run, &suggestion, hint));
    return skip_arguments(e, node);
}

Value weft_elab_method(Elab *e, const Node *node)
{
    const Place self = weft_elab_place(e, node->a);
    const Type *type = self.type;
    if (failed(type))
        return skip_arguments(e, node);
    const Item *item =
        type->kind == TYPE_STRUCT ? weft_elab_find_member(e, type->declaration, node->name) : NULL;
    if (item && (item->node->kind != NODE_FUNCTION || !is_self(item->node->list)))
        return weft_elab_error(e, node->b, "'%s' does not take 'self'\nwrite it as %s::%s",
                               node->name, item->owner, node->name);
    if (item)
        return call_with(e, node, &(Callable){.node = item->node, .item = item}, &self);
    if (same(node->name, "clone") && node->count == 0)
        return weft_elab_load(e, node->a, self);
    if (type->kind == TYPE_IMAGE)
        return weft_elab_image_member(e, node, weft_elab_load(e, node->a, self));

    Value value;
    if (type->item && weft_elab_sequence_method(e, node, self, &value))
        return value;
    if (type->kind == TYPE_SCALAR || is_vector(type)) {
        const Value number = weft_elab_load(e, node->a, self);
        if (weft_elab_maths(e, node, node->name, &number, WEFT_VOID, &value))
            return value;
    }
    return unknown_method(e, node, type);
}
