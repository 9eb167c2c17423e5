/* A group's invocations as loops. Barriers, and the regions that hold them, cut the kernel into
 * segments; each segment becomes one loop over the group, and what lives across a cut is kept in an
 * array with an element per invocation. */
#include "zeta/ir/ops.h"
#include "zeta/ir/passes.h"
#include "zeta/ir/sums.h"

/* The largest expression that is computed again rather than kept. */
enum { MAX_RECOMPUTED = 24 };

/* How an invocation stands in the current turn of a loop that holds a barrier. */
enum { TURN_RUNNING, TURN_BROKE, TURN_CONTINUED };

typedef struct Fact {
    uint32_t segment; /* 0 for a cut. */
    uint32_t cost;    /* Of computing it again; 0 if that cannot be done. */
    uint32_t array;   /* Where it is kept, plus one. */
    uint32_t mapped;  /* The scope in which `map` holds it. */
    uint32_t written; /* A kept VAR: the last scope that sets it. */
    WeftValue within; /* A cut: the loop with a barrier around it, or 0. */
    bool is_cut, is_kept;
    bool some_skip; /* A VAR: only some invocations declare or set it. */
    bool has_exits; /* A loop with a barrier: it has a BREAK or a CONTINUE. */
    bool exit_seen; /* ... and one has been passed. */
    bool guarded;   /* A region with a barrier: it stands in an IF of our making. */
} Fact;

typedef struct ArrayFact {
    uint32_t segment;
    bool expanded; /* A PRIVATE array that outlives a segment. */
    bool has_taps; /* Its elements must stay neighbours. */
} ArrayFact;

typedef struct Serialiser {
    const WeftIr *from;
    WeftIr *to;
    Fact *facts;
    ArrayFact *arrays;
    uint8_t *spread;
    WeftSum *sums; /* Only when a run of groups is merged. */
    WeftValue *map, *partners;
    uint32_t *array_map;
    uint32_t invocations, scope;
    /* Inside a segment's loops; between them they describe invocation 0. */
    WeftValue local[3], invocation;
    WeftValue group_x, global_x, run;
} Serialiser;

static WeftValue put(Serialiser *s, WeftOp op, WeftType type, WeftValue a, WeftValue b)
{
    return weft_ir_append(s->to, (WeftInst){.op = op, .type = type, .args = {a, b}});
}

static WeftValue number(Serialiser *s, uint32_t value)
{
    return weft_ir_int(s->to, WEFT_U32, value);
}

/* a * factor + b */
static WeftValue scale_add(Serialiser *s, WeftValue a, uint32_t factor, WeftValue b)
{
    const WeftValue product =
        weft_ir_binary(s->to, WEFT_OP_MUL, weft_ir_cast(s->to, WEFT_U32, a), number(s, factor));
    return weft_ir_binary(s->to, WEFT_OP_ADD, product, b);
}

static WeftValue load_kept(Serialiser *s, WeftValue owner, WeftType type)
{
    return weft_ir_append(s->to, (WeftInst){.op = WEFT_OP_LOAD,
                                            .type = type,
                                            .args = {s->invocation},
                                            .ref = s->facts[owner].array - 1,
                                            .flags = WEFT_INST_IN_RANGE});
}

static void keep(Serialiser *s, WeftValue owner, WeftValue value)
{
    weft_ir_append(s->to, (WeftInst){.op = WEFT_OP_STORE,
                                     .args = {s->invocation, value},
                                     .ref = s->facts[owner].array - 1,
                                     .flags = WEFT_INST_IN_RANGE});
}

static uint32_t add_kept_array(Serialiser *s, WeftType type)
{
    const WeftArray array = {.name = "kept",
                             .kind = WEFT_ARRAY_SCRATCH,
                             .type = type,
                             .length = s->invocations,
                             .writable = true};
    return weft_ir_add_array(s->to, &array) + 1;
}

static bool is_exit(WeftOp op)
{
    return op == WEFT_OP_BREAK || op == WEFT_OP_CONTINUE;
}

/* A loop with a barrier makes no value but its counter, so its fact's array holds the turn state.
 */
static void open_if_turn_is(Serialiser *s, WeftValue loop, int state)
{
    const WeftValue is = weft_ir_binary(s->to, WEFT_OP_EQ, load_kept(s, loop, WEFT_I32),
                                        weft_ir_int(s->to, WEFT_I32, state));
    put(s, WEFT_OP_IF, WEFT_VOID, is, 0);
}

static void find_cuts(Serialiser *s)
{
    WeftValue last_barrier = 0;
    for (WeftValue at = 1; at < s->from->inst_count; at++) {
        const WeftOp op = s->from->insts[at].op;
        if (op == WEFT_OP_BARRIER) {
            last_barrier = at;
            s->facts[at].is_cut = true;
        } else if (op == WEFT_OP_END && s->partners[at] < last_barrier) {
            const WeftValue start = s->partners[at];
            s->facts[start].is_cut = s->facts[s->partners[start]].is_cut = true;
            s->facts[at].is_cut = true;
        }
    }
}

static void note_operands(Serialiser *s, WeftValue at)
{
    const WeftInst *inst = &s->from->insts[at];
    Fact *fact = &s->facts[at];
    const bool is_pure = weft_op_info(inst->op)->op_class <= WEFT_CLASS_PURE;
    uint32_t cost = 1;
    for (int i = 0; i < 3 && inst->args[i]; i++) {
        Fact *operand = &s->facts[inst->args[i]];
        cost += operand->cost ? operand->cost : MAX_RECOMPUTED;
        if (!operand->cost && operand->segment != fact->segment)
            operand->is_kept = true;
    }
    if (is_pure && cost <= MAX_RECOMPUTED)
        fact->cost = cost;
    else if (fact->is_cut && inst->op == WEFT_OP_FOR)
        fact->cost = 1;
    if ((s->spread[at] & WEFT_SPREAD_PARTIAL))
        s->facts[inst->op == WEFT_OP_SET ? inst->args[0] : at].some_skip = true;
}

static void find_what_is_kept(Serialiser *s)
{
    uint32_t segment = 1;
    WeftValue loop = 0;
    for (WeftValue at = 1; at < s->from->inst_count; at++) {
        const WeftInst *inst = &s->from->insts[at];
        Fact *fact = &s->facts[at];
        if (fact->is_cut) {
            segment++;
            fact->within = loop;
            if (weft_op_has(inst->op, WEFT_TRAIT_REPEATS))
                loop = at;
            else if (inst->op == WEFT_OP_END)
                loop = s->facts[s->partners[at]].within;
        } else {
            fact->segment = segment;
        }
        note_operands(s, at);
        if (is_exit(inst->op) && s->facts[s->partners[at]].is_cut)
            s->facts[s->partners[at]].has_exits = true;
        if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH &&
            s->from->arrays[inst->ref].kind == WEFT_ARRAY_PRIVATE) {
            ArrayFact *array = &s->arrays[inst->ref];
            array->expanded |= loop || (array->segment && array->segment != segment);
            array->has_taps |= inst->op == WEFT_OP_TAPS;
            array->segment = segment;
        }
    }
}

static WeftStatus declare(Serialiser *s, WeftError *err)
{
    const WeftIr *from = s->from;
    for (size_t i = 0; i < from->param_count; i++)
        weft_ir_add_param(s->to, from->params[i].name, from->params[i].type);
    for (size_t i = 0; i < from->array_count; i++) {
        WeftArray array = from->arrays[i];
        if (s->arrays[i].expanded) {
            if ((uint64_t)array.length * s->invocations > INT32_MAX)
                return weft_fail(err, WEFT_UNSUPPORTED,
                                 "%s: an array of %u elements for each of %u invocations is too "
                                 "large to keep across a barrier",
                                 from->name, array.length, s->invocations);
            array.kind = WEFT_ARRAY_SHARED;
            array.length *= s->invocations;
        }
        s->array_map[i] = weft_ir_add_array(s->to, &array) + 1;
    }
    for (WeftValue at = 1; at < from->inst_count; at++) {
        Fact *fact = &s->facts[at];
        if (fact->is_kept || fact->has_exits)
            fact->array = add_kept_array(s, fact->has_exits ? WEFT_I32 : from->insts[at].type);
    }
    return WEFT_OK;
}

/* In a run, a sum that holds group * width + local is given the run's own counter in their place,
 * so that it is plainly linear. 0 if `at` is no such sum. */
static WeftValue as_global(Serialiser *s, WeftValue at)
{
    const WeftSum *sum = &s->sums[at];
    uint32_t group = 0, local = 0;
    bool is_id[WEFT_SUM_TERMS] = {0};
    for (uint32_t i = 0; i < sum->count; i++) {
        const WeftInst *term = &s->from->insts[sum->terms[i].value];
        is_id[i] = (term->op == WEFT_OP_GROUP_ID || term->op == WEFT_OP_LOCAL_ID) && term->ref == 0;
        if (is_id[i])
            *(term->op == WEFT_OP_GROUP_ID ? &group : &local) += sum->terms[i].factor;
    }
    if (local == 0 || group != local * s->from->workgroup[0])
        return 0;
    WeftValue total = number(s, sum->constant);
    for (uint32_t i = 0; i < sum->count; i++) {
        if (!is_id[i])
            total = scale_add(s, s->map[sum->terms[i].value], sum->terms[i].factor, total);
    }
    return weft_ir_cast(s->to, s->from->insts[at].type, scale_add(s, s->global_x, local, total));
}

static WeftValue copy_expanded_access(Serialiser *s, WeftValue at)
{
    const WeftInst *inst = &s->from->insts[at];
    const uint32_t length = s->from->arrays[inst->ref].length;
    if (inst->op == WEFT_OP_LENGTH)
        return number(s, length);
    const WeftValue given = s->map[inst->args[0]];
    WeftValue index = weft_ir_cast(s->to, WEFT_U32, given);
    const WeftValue inside = weft_ir_binary(s->to, WEFT_OP_LT, index, number(s, length));
    if (s->arrays[inst->ref].has_taps) {
        index = scale_add(s, s->invocation, length, index);
        if (inst->op != WEFT_OP_TAPS)
            index = weft_ir_select(s->to, inside, index, number(s, UINT32_MAX));
    } else {
        index = weft_ir_select(s->to, inside, index, number(s, length));
        index = scale_add(s, index, s->invocations, s->invocation);
    }
    WeftInst access = *inst;
    for (int i = 1; i < 3; i++)
        access.args[i] = s->map[inst->args[i]];
    access.args[0] = weft_ir_cast(s->to, WEFT_I32, index);
    access.ref = s->array_map[inst->ref] - 1;
    if (inst->op == WEFT_OP_TAPS)
        access.imm.u = weft_ir_add_taps(s->to, &s->from->taps[inst->imm.u]);
    return weft_ir_append(s->to, access);
}

static WeftValue copy(Serialiser *s, WeftValue at)
{
    const WeftInst *inst = &s->from->insts[at];
    if (inst->op == WEFT_OP_LOCAL_ID)
        return s->local[inst->ref];
    if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && s->arrays[inst->ref].expanded)
        return copy_expanded_access(s, at);
    if (s->sums) {
        if (inst->op == WEFT_OP_GROUP_ID && inst->ref == 0)
            return s->group_x;
        const WeftValue global = as_global(s, at);
        if (global)
            return global;
    }
    return weft_ir_import(s->to, s->from, at, s->map, s->array_map);
}

/* Makes a value of an earlier segment visible here. */
static void fetch(Serialiser *s, WeftValue value)
{
    const WeftInst *inst = &s->from->insts[value];
    Fact *fact = &s->facts[value];
    if (!value || fact->is_cut || fact->mapped == s->scope)
        return;
    fact->mapped = s->scope;
    if (!fact->cost) {
        s->map[value] = load_kept(s, value, inst->type);
        return;
    }
    for (int i = 0; i < 3; i++)
        fetch(s, inst->args[i]);
    s->map[value] = copy(s, value);
}

static void stand_between_segments(Serialiser *s)
{
    s->invocation = s->local[0] = s->local[1] = s->local[2] = number(s, 0);
}

/* Opens the loops over the group, and returns how many they are. */
static int open_group(Serialiser *s)
{
    const uint32_t *size = s->from->workgroup;
    const int inner = size[0] > 1 ? 0 : size[1] > 1 ? 1 : 2;
    const WeftValue zero = weft_ir_int(s->to, WEFT_I32, 0);
    int depth = 0;
    for (int axis = 2; axis >= inner; axis--) {
        if (size[axis] == 1)
            continue;
        WeftValue end = number(s, size[axis]);
        if (s->sums && axis == 0)
            end = weft_ir_binary(s->to, WEFT_OP_MUL, s->run, end);
        const WeftValue counter = put(s, axis == inner ? WEFT_OP_EACH : WEFT_OP_FOR, WEFT_I32, zero,
                                      weft_ir_cast(s->to, WEFT_I32, end));
        s->local[axis] = weft_ir_cast(s->to, WEFT_U32, counter);
        depth++;
    }
    if (s->sums) {
        const WeftValue first = put(s, WEFT_OP_GROUP_ID, WEFT_U32, 0, 0), along = s->local[0];
        const WeftValue width = number(s, size[0]);
        s->global_x = scale_add(s, first, size[0], along);
        s->group_x = scale_add(s, weft_ir_binary(s->to, WEFT_OP_DIV, along, width), 1, first);
        s->local[0] = weft_ir_binary(s->to, WEFT_OP_REM, along, width);
    }
    s->invocation =
        scale_add(s, scale_add(s, s->local[2], size[1], s->local[1]), size[0], s->local[0]);
    return depth;
}

static void close_regions(Serialiser *s, int count)
{
    for (int i = 0; i < count; i++)
        put(s, WEFT_OP_END, WEFT_VOID, 0, 0);
}

/* Fetches what [begin, end) takes from earlier segments. What all invocations agree on is read
 * once, before the loops, so that it is still seen to be uniform. */
static void fetch_operands(Serialiser *s, WeftValue begin, WeftValue end, bool only_uniform)
{
    for (WeftValue at = begin; at < end; at++) {
        for (int i = 0; i < 3; i++) {
            const WeftValue value = s->from->insts[at].args[i];
            const Fact *fact = &s->facts[value];
            const bool is_uniform =
                fact->is_kept && !fact->some_skip && !(s->spread[value] & WEFT_SPREAD_VALUE);
            if (value < begin && (is_uniform || !only_uniform))
                fetch(s, value);
        }
    }
}

/* Gives each kept variable that the segment uses a local one, which starts as it was left. */
static void open_variables(Serialiser *s, WeftValue begin, WeftValue end)
{
    for (WeftValue at = begin; at < end; at++) {
        const WeftInst *inst = &s->from->insts[at];
        const bool uses = inst->op == WEFT_OP_GET || inst->op == WEFT_OP_SET;
        const WeftValue var = uses ? inst->args[0] : at;
        Fact *fact = &s->facts[var];
        if (s->from->insts[var].op != WEFT_OP_VAR || !fact->is_kept || fact->written == s->scope)
            continue;
        const WeftValue local = put(s, WEFT_OP_VAR, s->from->insts[var].type, 0, 0);
        if (uses)
            put(s, WEFT_OP_SET, WEFT_VOID, local, s->map[var]);
        s->map[var] = local;
        fact->written = s->scope;
    }
}

static void close_variables(Serialiser *s, WeftValue begin, WeftValue end)
{
    for (WeftValue at = begin; at < end; at++) {
        const WeftInst *inst = &s->from->insts[at];
        const WeftValue var = inst->op == WEFT_OP_SET ? inst->args[0] : at;
        if (s->facts[var].written != s->scope)
            continue;
        s->facts[var].written = 0;
        keep(s, var, put(s, WEFT_OP_GET, s->from->insts[var].type, s->map[var], 0));
    }
}

/* A way out of `loop`, the innermost with a barrier, is recorded, and leaves only the segment. */
static void copy_body(Serialiser *s, WeftValue begin, WeftValue end, WeftValue loop)
{
    bool leaves = false;
    for (WeftValue at = begin; at < end; at++)
        leaves |= is_exit(s->from->insts[at].op) && s->partners[at] == loop;
    if (leaves)
        put(s, WEFT_OP_LOOP, WEFT_VOID, 0, 0);
    for (WeftValue at = begin; at < end; at++) {
        const WeftOp op = s->from->insts[at].op;
        if (is_exit(op) && s->partners[at] == loop) {
            keep(s, loop,
                 weft_ir_int(s->to, WEFT_I32, op == WEFT_OP_BREAK ? TURN_BROKE : TURN_CONTINUED));
            put(s, WEFT_OP_BREAK, WEFT_VOID, 0, 0);
        } else if (op != WEFT_OP_VAR || !s->facts[at].is_kept) {
            s->map[at] = copy(s, at);
            if (s->facts[at].is_kept)
                keep(s, at, s->map[at]);
        }
    }
    if (!leaves)
        return;
    if (!is_exit(s->from->insts[end - 1].op))
        put(s, WEFT_OP_BREAK, WEFT_VOID, 0, 0);
    close_regions(s, 1);
    s->facts[loop].exit_seen = true;
}

static void copy_segment(Serialiser *s, WeftValue begin, WeftValue end, WeftValue loop)
{
    const bool guarded = s->facts[loop].exit_seen;
    const bool splits = s->spread[loop] & WEFT_SPREAD_SPLITS;
    s->scope++;
    if (guarded && !splits)
        open_if_turn_is(s, loop, TURN_RUNNING);
    fetch_operands(s, begin, end, true);
    const int depth = open_group(s);
    if (guarded && splits)
        open_if_turn_is(s, loop, TURN_RUNNING);
    fetch_operands(s, begin, end, false);
    open_variables(s, begin, end);
    copy_body(s, begin, end, loop);
    close_variables(s, begin, end);
    close_regions(s, depth + guarded);
    stand_between_segments(s);
}

/* All invocations agree at a cut, so invocation 0 decides for them. */
static void copy_cut(Serialiser *s, WeftValue at)
{
    const WeftOp op = s->from->insts[at].op;
    Fact *fact = &s->facts[at];
    s->scope++;
    if (op == WEFT_OP_END) {
        const Fact *region = &s->facts[s->partners[at]];
        if (region->has_exits) {
            open_if_turn_is(s, s->partners[at], TURN_BROKE);
            put(s, WEFT_OP_BREAK, WEFT_VOID, 0, 0);
        }
        close_regions(s, 1 + region->has_exits + region->guarded);
    } else if (op != WEFT_OP_BARRIER) {
        fact->guarded = op != WEFT_OP_ELSE && s->facts[fact->within].exit_seen;
        if (fact->guarded)
            open_if_turn_is(s, fact->within, TURN_RUNNING);
        fetch_operands(s, at, at + 1, false);
        s->map[at] = copy(s, at);
    }
    if (fact->has_exits) {
        const int depth = open_group(s);
        keep(s, at, weft_ir_int(s->to, WEFT_I32, TURN_RUNNING));
        close_regions(s, depth);
        stand_between_segments(s);
    }
}

static void copy_kernel(Serialiser *s)
{
    const WeftValue count = (WeftValue)s->from->inst_count;
    if (s->sums) {
        const WeftInst param = {.op = WEFT_OP_PARAM,
                                .type = WEFT_U32,
                                .ref = weft_ir_add_param(s->to, "run", WEFT_U32)};
        const WeftValue run = weft_ir_append(s->to, param);
        s->run = weft_ir_binary(s->to, WEFT_OP_MIN, run, number(s, WEFT_MAX_GROUP_RUN));
    }
    stand_between_segments(s);
    for (WeftValue at = 1; at < count && s->to->status == WEFT_OK;) {
        WeftValue end = at;
        while (end < count && !s->facts[end].is_cut)
            end++;
        if (end > at)
            copy_segment(s, at, end, end < count ? s->facts[end].within : 0);
        if (end < count)
            copy_cut(s, end);
        at = end + 1;
    }
}

static WeftStatus serialise(const WeftIr *ir, bool merge, WeftIr **out, WeftError *err)
{
    WeftArena arena = {0};
    Serialiser s = {
        .from = ir,
        .to = weft_ir_create(ir->name),
        .facts = WEFT_NEW(&arena, Fact, ir->inst_count),
        .arrays = WEFT_NEW(&arena, ArrayFact, ir->array_count + 1),
        .spread = WEFT_NEW(&arena, uint8_t, ir->inst_count),
        .sums = merge ? WEFT_NEW(&arena, WeftSum, ir->inst_count) : NULL,
        .map = WEFT_NEW(&arena, WeftValue, ir->inst_count),
        .partners = WEFT_NEW(&arena, WeftValue, ir->inst_count),
        .array_map = WEFT_NEW(&arena, uint32_t, ir->array_count + 1),
        .invocations = ir->workgroup[0] * ir->workgroup[1] * ir->workgroup[2],
    };
    WeftStatus status;
    if (!s.to || !s.facts || !s.arrays || !s.spread || (merge && !s.sums) || !s.map ||
        !s.partners || !s.array_map) {
        status = weft_fail_memory(err);
        goto done;
    }
    status = weft_ir_spread(ir, s.spread, err);
    if (status != WEFT_OK)
        goto done;
    weft_ir_match_regions(ir, s.partners);
    if (merge)
        weft_ir_sums(ir, s.sums);
    find_cuts(&s);
    find_what_is_kept(&s);
    status = declare(&s, err);
    if (status != WEFT_OK)
        goto done;
    copy_kernel(&s);
    status = weft_ir_status(s.to, err);
done:
    *out = status == WEFT_OK ? s.to : NULL;
    if (status != WEFT_OK)
        weft_ir_destroy(s.to);
    weft_arena_release(&arena);
    return status;
}

WeftStatus weft_ir_serialise_group(const WeftIr *ir, WeftIr **out, WeftError *err)
{
    if (ir->workgroup[0] > 1 || ir->workgroup[1] > 1 || ir->workgroup[2] > 1)
        return serialise(ir, false, out, err);
    *out = weft_ir_clone(ir);
    return *out ? WEFT_OK : weft_fail_memory(err);
}

bool weft_ir_groups_can_merge(const WeftIr *ir)
{
    for (size_t i = 0; i < ir->array_count; i++) {
        if (ir->arrays[i].kind == WEFT_ARRAY_SHARED || ir->arrays[i].kind == WEFT_ARRAY_SCRATCH)
            return false;
    }
    for (size_t at = 1; at < ir->inst_count; at++) {
        if (ir->insts[at].op == WEFT_OP_BARRIER)
            return false;
    }
    return ir->workgroup[0] > 1 && ir->workgroup[0] <= INT32_MAX / WEFT_MAX_GROUP_RUN;
}

WeftStatus weft_ir_serialise_run(const WeftIr *ir, WeftIr **out, WeftError *err)
{
    return serialise(ir, true, out, err);
}
