/* Built-in functions other than maths, and the methods of arrays and Vecs. */
#include "zeta/front/elab.h"

typedef struct Builtin Builtin;
struct Builtin {
    const char *name;
    uint32_t arguments;
    WeftOp op;
    Value (*build)(Elab *e, const Node *call, const Builtin *builtin);
};

static Value ids(Elab *e, const Node *call, const Builtin *builtin)
{
    if (!weft_elab_require_kernel(e, call, builtin->name))
        return poison(e);
    WeftIr *ir = e->ir;
    const Value value = weft_elab_lanes_value(e, call, &e->scalars[WEFT_U32], 3);
    for (uint32_t axis = 0; axis < 3; axis++) {
        WeftInst inst = {.op = builtin->op, .type = WEFT_U32, .ref = axis};
        if (builtin->op != WEFT_OP_NONE) {
            value.leaves[axis] = weft_ir_append(ir, inst);
            continue;
        }
        inst.op = WEFT_OP_GROUP_ID;
        const WeftValue size = weft_ir_int(ir, WEFT_U32, ir->workgroup[axis]);
        const WeftValue first = weft_ir_binary(ir, WEFT_OP_MUL, weft_ir_append(ir, inst), size);
        inst.op = WEFT_OP_LOCAL_ID;
        value.leaves[axis] = weft_ir_binary(ir, WEFT_OP_ADD, first, weft_ir_append(ir, inst));
    }
    return value;
}

static Value barrier(Elab *e, const Node *call, const Builtin *builtin)
{
    if (!weft_elab_require_kernel(e, call, builtin->name) || e->dead)
        return unit(e);
    Barrier *entry = NEW(e, Barrier, 1);
    *entry = (Barrier){call, e->barriers};
    e->barriers = entry;
    weft_ir_append(e->ir, (WeftInst){.op = WEFT_OP_BARRIER, .line = ir_line(call->span)});
    return unit(e);
}

static bool is_atomic_place(Elab *e, const Node *node, const Builtin *builtin, Place place)
{
    if (failed(place.type))
        return false;
    const Storage *storage = place.storage;
    const bool orders = builtin->op == WEFT_OP_ATOMIC_MIN || builtin->op == WEFT_OP_ATOMIC_MAX;
    if (storage->kind != STORAGE_ARRAY || !storage->shared)
        weft_elab_error(e, node,
                        "'%s' needs an item of a Vec or a static\nno other invocation sees this; "
                        "assign to it in the usual way",
                        builtin->name);
    else if (!is_integer(place.type) || place.type->size != 4)
        weft_elab_error(e, node, "'%s' does not work on %s\natomics take u32 and i32",
                        builtin->name, weft_elab_type_name(e, place.type));
    else if (storage->unit != place.type->scalar && (storage->unit != WEFT_U32 || orders))
        weft_elab_error(e, node,
                        "'%s' cannot reach a field that lies among fields of other types\nkeep "
                        "the counters in an array of their own",
                        builtin->name);
    else
        return weft_elab_require_writable(e, node, place);
    return false;
}

static Value atomic(Elab *e, const Node *call, const Builtin *builtin)
{
    const Place place = weft_elab_place(e, call->list);
    bool sound = is_atomic_place(e, call->list, builtin, place);
    WeftValue operands[2] = {0}, *next = operands;
    for (const Node *node = call->list->next; node; node = node->next) {
        const Value value = weft_elab_convert(e, node, weft_elab_expression(e, node),
                                              sound ? place.type : &e->error);
        sound = !failed(value.type);
        *next++ = sound ? value.leaves[0] : 0;
    }
    if (!sound)
        return poison(e);
    WeftOp op = builtin->op;
    if (op == WEFT_OP_SUB) {
        operands[0] =
            weft_ir_binary(e->ir, op, weft_ir_int(e->ir, place.type->scalar, 0), operands[0]);
        op = WEFT_OP_ATOMIC_ADD;
    }
    return weft_elab_scalar(e, place.type,
                            weft_elab_memory_atomic(e, place, op, operands[0], operands[1]));
}

static Value colour(Elab *e, const Node *call, const Builtin *builtin)
{
    (void)builtin;
    const Type *f32 = &e->scalars[WEFT_F32];
    const Value value = weft_elab_lanes_value(e, call, f32, 4);
    value.leaves[3] = weft_ir_float(e->ir, WEFT_F32, 1);
    WeftValue *next = value.leaves;
    bool sound = true;
    for (const Node *node = call->list; node; node = node->next) {
        const Value part = weft_elab_convert(e, node, weft_elab_expression(e, node), f32);
        sound = sound && !failed(part.type);
        *next++ = sound ? part.leaves[0] : 0;
    }
    return sound ? value : poison(e);
}

static Value colour_with_alpha(Elab *e, const Node *call, const Builtin *builtin)
{
    (void)builtin;
    const Type *f32 = &e->scalars[WEFT_F32];
    const Node *first = call->list, *second = first->next;
    const Value rgb = weft_elab_convert(e, first, weft_elab_expression(e, first),
                                        weft_elab_array_type(e, first, f32, 3));
    const Value alpha = weft_elab_convert(e, second, weft_elab_expression(e, second), f32);
    if (failed(rgb.type) || failed(alpha.type))
        return poison(e);
    const Value value = weft_elab_lanes_value(e, call, f32, 4);
    memcpy(value.leaves, rgb.leaves, 3 * sizeof *rgb.leaves);
    value.leaves[3] = alpha.leaves[0];
    return value;
}

static Value image(Elab *e, const Node *call, const Builtin *builtin)
{
    (void)builtin;
    return weft_elab_make_image(e, call);
}

static Value previous(Elab *e, const Node *call, const Builtin *builtin)
{
    (void)builtin;
    return weft_elab_previous(e, call);
}

static Value remember(Elab *e, const Node *call, const Builtin *builtin)
{
    (void)builtin;
    return weft_elab_remember(e, call);
}

static Value noise(Elab *e, const Node *call, const Builtin *builtin)
{
    (void)builtin;
    return weft_elab_noise(e, call);
}

/* A name may have neighbouring rows, for different numbers of arguments. */
static const Builtin builtins[] = {
    {"image", 2, WEFT_OP_NONE, image},
    {"rgba", 2, WEFT_OP_NONE, colour_with_alpha},
    {"rgba", 4, WEFT_OP_NONE, colour},
    {"rgb", 3, WEFT_OP_NONE, colour},
    {"global_id", 0, WEFT_OP_NONE, ids},
    {"group_id", 0, WEFT_OP_GROUP_ID, ids},
    {"local_id", 0, WEFT_OP_LOCAL_ID, ids},
    {"group_count", 0, WEFT_OP_GROUP_COUNT, ids},
    {"spirv_group", 0, WEFT_OP_GROUP_ID, ids},
    {"spirv_local", 0, WEFT_OP_LOCAL_ID, ids},
    {"barrier", 0, WEFT_OP_BARRIER, barrier},
    {"atomic_add", 2, WEFT_OP_ATOMIC_ADD, atomic},
    {"atomic_sub", 2, WEFT_OP_SUB, atomic},
    {"atomic_min", 2, WEFT_OP_ATOMIC_MIN, atomic},
    {"atomic_max", 2, WEFT_OP_ATOMIC_MAX, atomic},
    {"atomic_and", 2, WEFT_OP_ATOMIC_AND, atomic},
    {"atomic_or", 2, WEFT_OP_ATOMIC_OR, atomic},
    {"atomic_xor", 2, WEFT_OP_ATOMIC_XOR, atomic},
    {"atomic_exchange", 2, WEFT_OP_ATOMIC_EXCHANGE, atomic},
    {"atomic_compare_exchange", 3, WEFT_OP_ATOMIC_COMPARE_EXCHANGE, atomic},
    {"previous", 1, WEFT_OP_NONE, previous},
    {"remember", 2, WEFT_OP_NONE, remember},
    {"noise", 2, WEFT_OP_NONE, noise},
};

bool weft_elab_builtin(Elab *e, const Node *call, Value *out)
{
    const Builtin *last = &builtins[WEFT_COUNT(builtins) - 1];
    for (const Builtin *builtin = builtins; builtin <= last; builtin++) {
        if (!same(builtin->name, call->a->name))
            continue;
        if (call->count != builtin->arguments && builtin < last &&
            same(builtin[1].name, builtin->name))
            continue;
        *out = poison(e);
        if (weft_elab_count_arguments(e, call, builtin->name, call->count, builtin->arguments))
            *out = builtin->build(e, call, builtin);
        return true;
    }
    return false;
}

static Value length(Elab *e, const Node *call, Place self)
{
    (void)call;
    if (self.type->kind == TYPE_VEC)
        return weft_elab_scalar(e, &e->scalars[WEFT_U32], weft_elab_vec_length(e, self.storage));
    return weft_elab_scalar(e, &e->literals[WEFT_I64],
                            weft_ir_int(e->ir, WEFT_I64, self.type->count));
}

static Value swap(Elab *e, const Node *call, Place self)
{
    const Node *first = call->list, *second = first->next;
    const Place a = weft_elab_index(e, first, self, weft_elab_expression(e, first));
    const Place b = weft_elab_index(e, second, self, weft_elab_expression(e, second));
    if (weft_elab_require_writable(e, call->a, self)) {
        const Value was = weft_elab_load(e, call, a);
        weft_elab_store(e, call, a, weft_elab_load(e, call, b));
        weft_elab_store(e, call, b, was);
    }
    return unit(e);
}

static Value map(Elab *e, const Node *call, Place self)
{
    const Value array = weft_elab_load(e, call->a, self);
    const Callable *code = weft_elab_callable(e, call->list);
    if (failed(array.type) || !code)
        return poison(e);
    Value mapped;
    if (weft_elab_map_mirrored(e, call, code, array, &mapped))
        return mapped;
    Argument *results = NEW(e, Argument, array.type->count);
    for (uint32_t i = 0; i < array.type->count; i++) {
        const Argument item = {call->a, weft_elab_temporary(e, weft_elab_value_part(array, i))};
        const Value result = weft_elab_invoke(e, call, code, &item, 1);
        results[i] = (Argument){call->list, weft_elab_temporary(e, result)};
    }
    return weft_elab_gather(e, results, array.type->count, call);
}

static Value sum(Elab *e, const Node *call, Place self)
{
    const Value array = weft_elab_load(e, call->a, self);
    Value total = failed(array.type) ? array : weft_elab_value_part(array, 0);
    if (weft_elab_sum_mirrored(e, call, array, &total))
        return total;
    for (uint32_t i = 1; i < array.type->count; i++)
        total = weft_elab_binary(e, call, weft_zeta_operator("+"), total,
                                 weft_elab_value_part(array, i));
    return total;
}

static Value same_items(Elab *e, const Node *call, Place self)
{
    return weft_elab_load(e, call->a, self);
}

static const struct {
    const char *name;
    uint32_t arguments;
    Value (*build)(Elab *e, const Node *call, Place self);
} sequence_methods[] = {
    {"len", 0, length}, {"swap", 2, swap},       {"map", 1, map},
    {"sum", 0, sum},    {"iter", 0, same_items},
};

bool weft_elab_sequence_method(Elab *e, const Node *call, Place self, Value *out)
{
    for (size_t i = 0; i < WEFT_COUNT(sequence_methods); i++) {
        if (!same(sequence_methods[i].name, call->name))
            continue;
        *out = weft_elab_count_arguments(e, call, call->name, call->count,
                                         sequence_methods[i].arguments)
                   ? sequence_methods[i].build(e, call, self)
                   : poison(e);
        return true;
    }
    return false;
}

void weft_elab_suggest_builtins(Elab *e, WeftSuggestion *suggestion, bool methods)
{
    for (size_t i = 0; methods && i < WEFT_COUNT(sequence_methods); i++)
        weft_elab_offer(e, suggestion, sequence_methods[i].name);
    for (size_t i = 0; !methods && i < WEFT_COUNT(builtins); i++)
        weft_elab_offer(e, suggestion, builtins[i].name);
}
