/* The order of the passes, and what they share. */
#include "zeta/ir/rebuild.h"

/* A round unrolls loops, which lets arrays become variables, which lets branches become selects. */
enum { MAX_ROUNDS = 4 };

void *weft_rebuild_alloc(WeftRebuild *r, size_t count, size_t item_size)
{
    void *room = weft_arena_alloc(&r->arena, count, item_size);
    if (!room)
        weft_ir_fail(r->to, WEFT_NO_MEMORY);
    return room;
}

WeftValue weft_rebuild_value(WeftRebuild *r, WeftValue old)
{
    const WeftInst *inst = &r->from->insts[old];
    if (inst->op == WEFT_OP_CONST && !r->map[old])
        r->map[old] = weft_ir_scalar(r->to, inst->type, inst->imm);
    return r->map[old];
}

static void append(WeftRebuild *r, WeftValue old, uint32_t kept_flags)
{
    WeftInst inst = r->from->insts[old];
    if (inst.op == WEFT_OP_CONST || inst.op == WEFT_OP_NONE)
        return;
    for (int i = 0; i < weft_op_info(inst.op)->operands; i++)
        inst.args[i] = weft_rebuild_value(r, inst.args[i]);
    inst.flags &= kept_flags;
    if (r->dropped_promise)
        inst.flags &= ~(uint32_t)WEFT_INST_ALWAYS;
    r->map[old] = weft_ir_append(r->to, inst);
}

void weft_rebuild_copy(WeftRebuild *r, WeftValue old)
{
    append(r, old, UINT32_MAX);
}

void weft_rebuild_speculate(WeftRebuild *r, WeftValue old)
{
    const WeftInst *inst = &r->from->insts[old];
    if (inst->op == WEFT_OP_ASSUME && (r->dropped_promise || !(inst->flags & WEFT_INST_ALWAYS))) {
        r->map[old] = weft_rebuild_value(r, inst->args[0]);
        r->dropped_promise = true;
        return;
    }
    append(r, old, ~(uint32_t)WEFT_INST_IN_RANGE);
    /* A load that may now miss may give a zero, which its old range need not have held. */
    const WeftInst *made = &r->to->insts[r->map[old]];
    if (inst->op == WEFT_OP_LOAD && made->op == WEFT_OP_LOAD && inst->flags & ~made->flags)
        r->dropped_promise = true;
}

WeftValue weft_rebuild_end(const WeftRebuild *r, WeftValue opener)
{
    const WeftValue partner = r->partners[opener];
    return r->from->insts[partner].op == WEFT_OP_ELSE ? r->partners[partner] : partner;
}

/* An empty IR with `from`'s arrays and taps. Their data, which may be large, is not copied. */
static WeftIr *create_borrowing(const WeftIr *from, const WeftRangeHints *hints)
{
    WeftIr *ir = weft_ir_create_like(from);
    if (!ir || !WEFT_GROW(ir->taps, ir->taps_capacity, from->taps_count + 1)) {
        weft_ir_destroy(ir);
        return NULL;
    }
    for (size_t i = 0; i < from->array_count; i++)
        weft_ir_push_array(ir, &from->arrays[i]);
    for (; ir->taps_count < from->taps_count; ir->taps_count++)
        ir->taps[ir->taps_count] = from->taps[ir->taps_count];
    ir->builder->walk.hints = hints;
    ir->builder->walk.workgroup_is_final = true;
    ir->builder->marks_in_range = true;
    if (ir->status == WEFT_OK)
        return ir;
    weft_ir_destroy(ir);
    return NULL;
}

typedef struct Optimiser {
    const WeftIr *original; /* It owns the data that the others borrow. */
    const WeftRangeHints *hints;
    WeftIr *latest; /* NULL until a pass has run. */
    bool restructured;
} Optimiser;

/* Blanks what is dead, so that the next pass neither copies it nor counts it. */
static void blank_dead(WeftRebuild *r)
{
    WeftIr *ir = r->to;
    bool *live = weft_rebuild_alloc(r, ir->inst_count, sizeof *live);
    if (!live || !weft_ir_find_live(ir, live)) {
        weft_ir_fail(ir, WEFT_NO_MEMORY);
        return;
    }
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        if (!live[v])
            ir->insts[v] = (WeftInst){.op = WEFT_OP_NONE};
    }
}

static WeftStatus run_pass(Optimiser *o, void (*pass)(WeftRebuild *), WeftError *err)
{
    WeftRebuild r = {.from = o->latest ? o->latest : o->original,
                     .to = create_borrowing(o->original, o->hints)};
    if (!r.to)
        return weft_fail_memory(err);
    r.map = WEFT_PER_VALUE(&r, WeftValue);
    r.partners = WEFT_PER_VALUE(&r, WeftValue);
    if (r.map && r.partners) {
        weft_ir_match_regions(r.from, r.partners);
        pass(&r);
    }
    if (r.to->status == WEFT_OK)
        blank_dead(&r);
    weft_arena_release(&r.arena);
    if (r.to->status != WEFT_OK) {
        /* Code that is near the limit on size is left as it is. */
        const WeftStatus status =
            r.to->status == WEFT_INVALID ? WEFT_OK : weft_ir_status(r.to, err);
        weft_ir_destroy(r.to);
        return status;
    }
    weft_ir_destroy(o->latest);
    o->latest = r.to;
    o->restructured |= r.restructured;
    return WEFT_OK;
}

static bool has_private_array(const WeftIr *ir)
{
    for (size_t i = 0; i < ir->array_count; i++) {
        if (ir->arrays[i].kind == WEFT_ARRAY_PRIVATE)
            return true;
    }
    return false;
}

static bool has_loop(const WeftIr *ir)
{
    for (size_t v = 0; v < ir->inst_count; v++) {
        if (weft_op_has(ir->insts[v].op, WEFT_TRAIT_REPEATS))
            return true;
    }
    return false;
}

WeftStatus weft_ir_optimise(WeftIr **ir, const WeftRangeHints *hints, WeftError *err)
{
    Optimiser o = {.original = *ir, .hints = hints, .restructured = true};
    WeftStatus status = weft_ir_verify(*ir, err);
    for (int round = 0; status == WEFT_OK && o.restructured && round < MAX_ROUNDS; round++) {
        o.restructured = false;
        if (round > 0 && has_private_array(*ir))
            status = run_pass(&o, weft_pass_promote, err);
        if (status == WEFT_OK)
            status = run_pass(&o, weft_pass_flatten, err);
        o.restructured |= round == 0 && has_private_array(*ir);
    }
    if (status == WEFT_OK && o.latest && has_loop(o.latest))
        status = run_pass(&o, weft_pass_hoist, err);
    /* This also gives the result data of its own. */
    if (status == WEFT_OK)
        status = weft_ir_remove_dead(o.latest ? &o.latest : ir, err);
    if (status == WEFT_OK && o.latest) {
        weft_ir_destroy(*ir);
        *ir = o.latest;
    } else {
        weft_ir_destroy(o.latest);
    }
    return status;
}
