/* Accesses of single elements, and of vectors lane by lane. One that is out of range is pointed at
 * zeros or at a sink, so that the check needs no branch. */
#include "zeta/emit/llvm/emitter.h"

enum { UNROLLED_LANES = 8 };

static const char *const atomic_names[][2] = {
    [WEFT_OP_ATOMIC_ADD] = {"add", "add"},        [WEFT_OP_ATOMIC_MIN] = {"umin", "min"},
    [WEFT_OP_ATOMIC_MAX] = {"umax", "max"},       [WEFT_OP_ATOMIC_AND] = {"and", "and"},
    [WEFT_OP_ATOMIC_OR] = {"or", "or"},           [WEFT_OP_ATOMIC_XOR] = {"xor", "xor"},
    [WEFT_OP_ATOMIC_EXCHANGE] = {"xchg", "xchg"},
};

WeftLlType weft_emit_element(const WeftEmitter *e, uint32_t array, int lanes)
{
    return weft_ll_ints(weft_emit_size(e->ir->arrays[array].type) * 8, lanes);
}

WeftLl weft_emit_stored_form(WeftEmitter *e, WeftLl value)
{
    if (value.type.bits == 1)
        return weft_ll_resize(e->w, value, 8, false);
    return weft_ll_view(e->w, value, 'i', value.type.bits);
}

WeftLl weft_emit_loaded_form(WeftEmitter *e, WeftLl bits, WeftType type)
{
    if (type == WEFT_BOOL)
        return weft_ll_compare(e->w, "icmp ne", bits, weft_ll_zero(bits.type));
    return weft_ll_convert(e->w, "bitcast", bits, weft_emit_type(type, bits.type.lanes));
}

bool weft_emit_in_range(const WeftEmitter *e, WeftValue access)
{
    return (e->each.trusts_guards && e->facts[access].is_guarded) ||
           ((e->ir->insts[access].flags & WEFT_INST_IN_RANGE) && !e->mask.type.kind);
}

/* Such an array holds each element once per lane, side by side. */
bool weft_emit_is_per_lane(const WeftEmitter *e, uint32_t array)
{
    return e->each.lanes && e->arrays[array].each == e->each.at;
}

bool weft_emit_has_slack(const WeftEmitter *e, uint32_t array)
{
    return e->ir->arrays[array].kind != WEFT_ARRAY_BUFFER && !weft_emit_is_per_lane(e, array);
}

WeftLl weft_emit_address(WeftEmitter *e, uint32_t array, WeftLl index, WeftLl lane)
{
    return weft_emit_address_from(e, array, e->arrays[array].address, index, lane);
}

WeftLl weft_emit_address_from(WeftEmitter *e, uint32_t array, WeftLl base, WeftLl index,
                              WeftLl lane)
{
    const int size = weft_emit_size(e->ir->arrays[array].type);
    if (!weft_emit_is_per_lane(e, array))
        return weft_ll_index(e->w, base, index, size);
    const WeftLl row = weft_ll_index(e->w, base, index, size * e->each.lanes);
    return weft_ll_index(e->w, row, lane, size);
}

void weft_emit_spill(WeftEmitter *e, int buffer, WeftLl vector)
{
    weft_ll_store(e->w, vector, e->lane_buffers[buffer]);
}

WeftLl weft_emit_lane(WeftEmitter *e, int buffer, WeftLlType type, WeftLl lane)
{
    type.lanes = 0;
    return weft_ll_load(e->w, type,
                        weft_ll_index(e->w, e->lane_buffers[buffer], lane, type.bits / 8));
}

void weft_emit_clear(WeftEmitter *e, WeftLl address, uint64_t bytes)
{
    if (bytes == 0)
        return;
    const WeftLlType type = weft_ll_ints(64, 0);
    const WeftLlLoop loop = weft_ll_loop(e->w, weft_ll_zero(type));
    weft_ll_store(e->w, weft_ll_zero(weft_ll_ints(32, 16)),
                  weft_ll_index(e->w, address, loop.counter, 1));
    weft_ll_repeat(e->w, &loop, 64, weft_ll_int(e->w, type, (int64_t)((bytes + 63) / 64 * 64)));
}

/* One thread runs a whole group, so only a buffer needs the processor's atomics. */
static WeftLl update(WeftEmitter *e, const WeftInst *inst, WeftLl address, WeftLl b, WeftLl c)
{
    WeftWriter *w = e->w;
    const bool is_signed = e->ir->arrays[inst->ref].type == WEFT_I32;
    const bool compares = inst->op == WEFT_OP_ATOMIC_COMPARE_EXCHANGE;
    if (e->ir->arrays[inst->ref].kind == WEFT_ARRAY_BUFFER) {
        if (!compares)
            return weft_ll_op(w, b.type, "atomicrmw $s $v, $v seq_cst",
                              atomic_names[inst->op][is_signed], address, b);
        const WeftLl pair =
            weft_ll_op(w, b.type, "cmpxchg $v, $v, $v seq_cst seq_cst", address, b, c);
        return weft_ll_op(w, b.type, "extractvalue {i32, i1} $n, 0", pair);
    }
    const WeftLl old = weft_ll_load(w, b.type, address);
    WeftLl next = b;
    if (compares)
        next = weft_ll_select(w, weft_ll_compare(w, "icmp eq", old, b), c, old);
    else if (inst->op == WEFT_OP_ATOMIC_MIN)
        next = weft_ll_intrinsic(w, is_signed ? "smin" : "umin", old, b);
    else if (inst->op == WEFT_OP_ATOMIC_MAX)
        next = weft_ll_intrinsic(w, is_signed ? "smax" : "umax", old, b);
    else if (inst->op != WEFT_OP_ATOMIC_EXCHANGE)
        next = weft_ll_binary(w, atomic_names[inst->op][is_signed], old, b);
    weft_ll_store(w, next, address);
    return old;
}

/* `args` are in their stored form, and so is the result. With vectors for `type` and the value, it
 * reaches all lanes of a per-lane array. */
static WeftLl access_one(WeftEmitter *e, const WeftInst *inst, WeftLlType type, const WeftLl *args,
                         WeftLl lane, bool is_checked)
{
    WeftWriter *w = e->w;
    WeftLl address = weft_emit_address(e, inst->ref, args[0], lane);
    const WeftLl inside = weft_ll_compare(w, "icmp ult", args[0], e->arrays[inst->ref].length);
    if (inst->op != WEFT_OP_LOAD && inst->op != WEFT_OP_STORE) {
        const WeftSlot old = weft_ll_slot(w, weft_ll_zero(type));
        const WeftLabel done = weft_ll_label(w);
        if (is_checked)
            weft_ll_expect(w, inside, done);
        weft_ll_set(w, old, update(e, inst, address, args[1], args[2]));
        weft_ll_enter(w, done);
        return weft_ll_get(w, old);
    }
    if (is_checked)
        address = weft_ll_select(w, inside, address, inst->op == WEFT_OP_LOAD ? e->zeros : e->sink);
    if (inst->op == WEFT_OP_LOAD)
        return weft_ll_load(w, type, address);
    WeftLl value = args[1];
    if (type.lanes && e->mask.type.kind) {
        const WeftLl old = weft_ll_load(w, type, address);
        value = weft_ll_select(w, weft_emit_active(e), value, old);
    }
    weft_ll_store(w, value, address);
    return (WeftLl){0};
}

WeftLl weft_emit_lane_loop(WeftEmitter *e, WeftValue at, WeftLl indices)
{
    WeftWriter *w = e->w;
    const WeftInst *inst = &e->ir->insts[at];
    const WeftLlType type = weft_emit_element(e, inst->ref, 0);
    const int operands = weft_op_info(inst->op)->operands;
    if (e->mask.type.kind) {
        const WeftLl outside = weft_ll_int(w, indices.type, -1);
        indices = weft_ll_select(w, weft_emit_active(e), indices, outside);
    }
    weft_emit_spill(e, 0, indices);
    for (int i = 1; i < operands; i++)
        weft_emit_spill(e, i, weft_emit_stored_form(e, weft_emit_vector(e, inst->args[i])));

    const bool is_checked = e->mask.type.kind || !weft_emit_in_range(e, at);
    const bool gives = inst->op == WEFT_OP_LOAD || e->facts[at].last_use;
    /* Scatters and atomics have no faster form, so this is where their time goes. */
    const bool is_hot =
        inst->op != WEFT_OP_LOAD && !e->each.is_rare && !e->values[inst->args[0]].offsets;
    const int copies = is_hot ? WEFT_MIN(e->each.lanes, UNROLLED_LANES) : 1;
    const WeftLlLoop loop = weft_ll_loop(w, weft_ll_i32(w, 0));
    for (int copy = 0; copy < copies; copy++) {
        const WeftLl lane = weft_ll_with(w, "add", loop.counter, copy);
        WeftLl args[3] = {0};
        for (int i = 0; i < operands; i++)
            args[i] = weft_emit_lane(e, i, i ? type : indices.type, lane);
        const WeftLl result = access_one(e, inst, type, args, lane, is_checked);
        if (gives)
            weft_ll_store(w, result, weft_ll_index(w, e->lane_buffers[1], lane, type.bits / 8));
    }
    weft_ll_repeat(w, &loop, copies, weft_ll_i32(w, e->each.lanes));
    if (!gives)
        return (WeftLl){0};
    return weft_ll_load(w, weft_emit_element(e, inst->ref, e->each.lanes), e->lane_buffers[1]);
}

static WeftLl access_at_uniform_index(WeftEmitter *e, const WeftInst *inst, int lanes)
{
    WeftLl args[3] = {e->values[inst->args[0]].reg};
    for (int i = 1; i < 3 && inst->args[i]; i++)
        args[i] = weft_emit_stored_form(e, lanes ? weft_emit_vector(e, inst->args[i])
                                                 : e->values[inst->args[i]].reg);
    return access_one(e, inst, weft_emit_element(e, inst->ref, lanes), args, weft_ll_i32(e->w, 0),
                      !(inst->flags & WEFT_INST_IN_RANGE));
}

void weft_emit_access(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const bool is_load = inst->op == WEFT_OP_LOAD, is_store = inst->op == WEFT_OP_STORE;
    const bool is_uniform = weft_lanes_uniform(&e->values[inst->args[0]]);
    if (e->values[at].done)
        return;
    WeftLl result = {0};
    if (e->each.lanes && !is_load && !is_store)
        result = weft_emit_lane_loop(e, at, weft_emit_vector(e, inst->args[0]));
    else if (is_uniform && !e->values[at].stores && weft_emit_is_per_lane(e, inst->ref))
        result = access_at_uniform_index(e, inst, e->each.lanes);
    else if (is_uniform && !e->values[at].stores && weft_lanes_uniform(&e->values[inst->args[1]]))
        result = access_at_uniform_index(e, inst, 0);
    else if (is_load)
        weft_emit_load(e, at);
    else
        weft_emit_store(e, at);
    if (result.type.kind)
        e->values[at] = (WeftLanes){.reg = weft_emit_loaded_form(e, result, inst->type)};
}
