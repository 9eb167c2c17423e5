#include "plan/cpu/runs.h"

#include <math.h>
#include <stdlib.h>

#include "zeta/ir/ops.h"

/* Sums of two values within this cannot wrap. */
static const double MAX_REACH = 0x1p28;

typedef struct Fact {
    /* The value is `slope * x` plus what is the same along the row, where clamps let it through.
     * Clamps that do not move are left to pieces, and end this. */
    bool linear;
    int32_t slope;
    double reach;      /* Its magnitude is then at most this. */
    uint64_t uniforms; /* A bit for each that it depends on. */
    bool is_window;    /* A bool that holds for one run of columns. */
    bool is_tested;    /* The test is true only if this is. */
} Fact;

typedef struct Cutter {
    const WeftNodes *nodes;
    const WeftPiece *piece;
    Fact *facts;
    WeftValue test;
    uint64_t uniforms; /* The core is for what moves with these alone. */
    bool has_edges;    /* Something has narrowed the columns. */
    WeftValue ends[4]; /* The bounds so far, in columns. */
} Cutter;

static bool is_clamp(const WeftInst *inst)
{
    return inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX;
}

static void follow_slope(const WeftIr *body, const WeftInst *inst, Fact a, Fact b, Fact *fact)
{
    WeftScalar factor = {0};
    double slope = a.slope + b.slope;
    fact->reach = a.reach + b.reach;
    if (inst->op == WEFT_OP_SUB) {
        slope = a.slope - b.slope;
    } else if (inst->op == WEFT_OP_MUL || inst->op == WEFT_OP_SHL) {
        fact->linear = weft_ir_constant(body, inst->args[1], &factor);
        const double by = inst->op == WEFT_OP_MUL ? (double)factor.i : ldexp(1, factor.i & 31);
        slope = a.slope * by;
        fact->reach = a.reach * fabs(by);
    } else {
        fact->linear = inst->op == WEFT_OP_ADD || inst->op == WEFT_OP_ASSUME ||
                       (is_clamp(inst) && fact->uniforms);
    }
    fact->linear &= inst->type == WEFT_I32 && fact->reach <= MAX_REACH;
    fact->slope = fact->linear ? (int32_t)slope : 0;
}

static Fact fact_of(const Cutter *cutter, WeftValue value)
{
    const WeftIr *body = cutter->piece->body;
    const WeftInst *inst = &body->insts[value];
    const WeftInterval range = cutter->piece->ranges[value];
    const Fact a = cutter->facts[inst->args[0]], b = cutter->facts[inst->args[1]],
               c = cutter->facts[inst->args[2]];
    Fact fact = {.linear = a.linear && b.linear && c.linear && inst->op != WEFT_OP_READ,
                 .slope = inst->op == WEFT_OP_COORD && inst->ref == 0,
                 .reach = fmax(fmax(-range.low, range.high), 1),
                 .uniforms = a.uniforms | b.uniforms | c.uniforms};
    if (inst->op == WEFT_OP_UNIFORM)
        fact.uniforms = UINT64_C(1) << inst->ref % 64;
    if (fact.linear && (a.slope || b.slope || c.slope)) {
        fact.linear = !c.slope && !(a.slope && b.slope);
        fact.is_window = fact.linear && (inst->op == WEFT_OP_LT || inst->op == WEFT_OP_LE) &&
                         a.reach + b.reach <= MAX_REACH;
        if (fact.linear)
            follow_slope(body, inst, a, b, &fact);
    }
    if (inst->type == WEFT_BOOL)
        fact.is_window |= fact.linear || (inst->op == WEFT_OP_AND && a.is_window && b.is_window);
    return fact;
}

/* A test of a clamped value would be decided wrongly where the clamp acts. */
static bool has_moving_clamp(const Cutter *cutter, WeftValue value)
{
    const WeftInst *inst = &cutter->piece->body->insts[value];
    while (cutter->facts[value].slope && inst->op != WEFT_OP_COORD) {
        if (is_clamp(inst))
            return true;
        value = inst->args[!cutter->facts[inst->args[0]].slope];
        inst = &cutter->piece->body->insts[value];
    }
    return false;
}

static bool moves(const Cutter *cutter, WeftValue value)
{
    const Fact *fact = &cutter->facts[value];
    return fact->slope && fact->uniforms && !(fact->uniforms & ~cutter->uniforms);
}

/* Picks the last test that moves. False if nothing does. */
static bool survey(Cutter *cutter)
{
    const WeftIr *body = cutter->piece->body;
    bool meets_edge = false;
    cutter->facts[0].linear = true;
    cutter->uniforms = UINT64_MAX;
    for (WeftValue v = 1; v < body->inst_count; v++) {
        const WeftInst *inst = &body->insts[v];
        const WeftValue first = inst->args[0];
        cutter->facts[v] = fact_of(cutter, v);
        cutter->facts[v].is_window &=
            !has_moving_clamp(cutter, first) && !has_moving_clamp(cutter, inst->args[1]);
        if (inst->op == WEFT_OP_SELECT && cutter->facts[first].is_window &&
            cutter->facts[first].uniforms && !cutter->facts[v].linear)
            cutter->test = first;
        if (inst->op != WEFT_OP_READ)
            continue;
        /* Taps need constant bounds. */
        const WeftNode *source = &cutter->nodes->items[inst->ref];
        if (source->stage.kind == WEFT_STAGE_TAPS)
            return false;
        const WeftInterval x = cutter->piece->ranges[first];
        const bool overruns =
            x.low < -source->pads[0] || x.high >= source->stage.width + source->pads[1];
        meets_edge |= moves(cutter, first) && (overruns || has_moving_clamp(cutter, first));
    }
    for (WeftValue v = cutter->test; v > 0; v--) {
        const WeftInst *inst = &body->insts[v];
        cutter->facts[v].is_tested |= v == cutter->test;
        if (cutter->facts[v].is_tested && !cutter->facts[v].linear && inst->op == WEFT_OP_AND)
            cutter->facts[inst->args[0]].is_tested = cutter->facts[inst->args[1]].is_tested = true;
    }
    if (cutter->test)
        cutter->uniforms = cutter->facts[cutter->test].uniforms;
    return cutter->test || meets_edge;
}

/* Division by a positive constant, rounded down. */
static WeftValue floor_divide(WeftIr *ir, WeftValue value, int32_t by)
{
    const WeftValue lower = weft_ir_select(ir, weft_body_with(ir, WEFT_OP_LT, value, 0),
                                           weft_body_with(ir, WEFT_OP_SUB, value, by - 1), value);
    return by == 1 ? value : weft_body_with(ir, WEFT_OP_DIV, lower, by);
}

/* Narrows `*from` .. `*to` to the columns where slope * x <= room. */
static void narrow(WeftIr *ir, int32_t slope, WeftValue room, WeftValue *from, WeftValue *to)
{
    const WeftValue edge = floor_divide(ir, room, abs(slope));
    if (slope > 0)
        *to = weft_ir_binary(ir, WEFT_OP_MIN, *to, weft_body_affine(ir, edge, 1, 1));
    else
        *from = weft_ir_binary(ir, WEFT_OP_MAX, *from, weft_body_affine(ir, edge, -1, 0));
}

/* Narrows the core, or what is touched, to where `low` + `gap` <= `high`. Both are as at x = 0. */
static void require(Cutter *cutter, WeftIr *ir, bool of_core, int32_t slope, WeftValue low,
                    int32_t gap, WeftValue high)
{
    const WeftValue room =
        weft_body_affine(ir, weft_ir_binary(ir, WEFT_OP_SUB, high, low), 1, -gap);
    cutter->has_edges = true;
    narrow(ir, slope, room, &cutter->ends[of_core ? WEFT_RUN_CORE : WEFT_RUN_TOUCHED],
           &cutter->ends[of_core ? WEFT_RUN_CORE_END : WEFT_RUN_TOUCHED_END]);
}

static bool is_guard(const Cutter *cutter, WeftValue value)
{
    const WeftInst *inst = &cutter->piece->body->insts[value];
    return moves(cutter, inst->op == WEFT_OP_READ ? inst->args[0] : value) &&
           (inst->op == WEFT_OP_READ || is_clamp(inst));
}

/* Copies what is linear, as it is at x = 0, and collects what the test and the guards ask. */
static bool copy_bounds(const WeftCopy *copy, WeftValue value)
{
    Cutter *cutter = copy->user;
    WeftIr *ir = copy->to;
    const WeftInst *inst = &copy->from->insts[value];
    const Fact *fact = &cutter->facts[value];
    const int32_t slope_a = cutter->facts[inst->args[0]].slope;
    const int32_t slope = slope_a - cutter->facts[inst->args[1]].slope;
    const WeftValue a = copy->map[inst->args[0]], b = copy->map[inst->args[1]];
    if (is_guard(cutter, value) && inst->op == WEFT_OP_READ) {
        const int32_t last = cutter->nodes->items[inst->ref].stage.width - 1;
        require(cutter, ir, true, -slope_a, weft_ir_int(ir, WEFT_I32, 0), 0, a);
        require(cutter, ir, true, slope_a, a, 0, weft_ir_int(ir, WEFT_I32, last));
    } else if (is_guard(cutter, value)) {
        const bool rises = (inst->op == WEFT_OP_MIN) == (slope_a != 0); /* a <= b lets it pass. */
        require(cutter, ir, true, rises ? slope : -slope, rises ? a : b, 0, rises ? b : a);
    } else if (fact->is_tested && !fact->linear && inst->op != WEFT_OP_AND) {
        require(cutter, ir, false, slope, a, inst->op == WEFT_OP_LT, b);
    }
    if (fact->slope && inst->op == WEFT_OP_COORD)
        copy->map[value] = weft_ir_int(ir, WEFT_I32, 0);
    else if (fact->slope && (is_clamp(inst) || inst->op == WEFT_OP_ASSUME))
        copy->map[value] = slope_a ? a : b;
    else
        return !fact->linear || inst->op == WEFT_OP_OUTPUT;
    return true;
}

static WeftValue in_blocks(const Cutter *cutter, WeftIr *ir, WeftValue column, bool up)
{
    const int32_t shift = (up ? WEFT_RUN_BLOCK - 1 : 0) - cutter->piece->from[0];
    return floor_divide(ir, weft_body_affine(ir, column, 1, shift), WEFT_RUN_BLOCK);
}

static bool write_bounds(const WeftCopy *copy, WeftValue value)
{
    Cutter *cutter = copy->user;
    WeftIr *ir = copy->to;
    WeftValue *ends = cutter->ends;
    for (int i = 0; i < 4 && value == 1; i++)
        ends[i] = weft_ir_int(ir, WEFT_I32, i < 2 ? cutter->piece->from[0] : cutter->piece->to[0]);
    if (value + 1 < copy->from->inst_count)
        return copy_bounds(copy, value);

    /* The last instruction is an output, which is not needed. */
    const WeftValue none = weft_ir_int(ir, WEFT_I32, cutter->piece->from[0]);
    for (WeftValue v = 1; v < value; v++) {
        if (cutter->facts[v].is_tested && cutter->facts[v].linear)
            ends[WEFT_RUN_TOUCHED_END] =
                weft_ir_select(ir, copy->map[v], ends[WEFT_RUN_TOUCHED_END], none);
    }
    ends[WEFT_RUN_CORE] =
        weft_ir_binary(ir, WEFT_OP_MAX, ends[WEFT_RUN_CORE], ends[WEFT_RUN_TOUCHED]);
    ends[WEFT_RUN_CORE_END] =
        weft_ir_binary(ir, WEFT_OP_MIN, ends[WEFT_RUN_CORE_END], ends[WEFT_RUN_TOUCHED_END]);
    for (uint32_t i = 0; i < 4; i++)
        weft_stage_output(ir, i, in_blocks(cutter, ir, ends[i], i % 2));
    return true;
}

static bool write_core(const WeftCopy *copy, WeftValue value)
{
    const Cutter *cutter = copy->user;
    WeftInst inst = copy->from->insts[value];
    if (cutter->facts[value].is_tested) {
        copy->map[value] = weft_ir_int(copy->to, WEFT_BOOL, true);
    } else if (!is_guard(cutter, value)) {
        return false;
    } else if (inst.op == WEFT_OP_READ) {
        const WeftInterval row = {0, cutter->nodes->items[inst.ref].stage.width - 1, false};
        inst.args[0] = weft_body_assume(copy->to, copy->map[inst.args[0]], row);
        inst.args[1] = copy->map[inst.args[1]];
        inst.line = weft_ir_import_line(copy->to, copy->from, inst.line);
        copy->map[value] = weft_ir_append(copy->to, inst);
    } else {
        const WeftValue passed = copy->map[inst.args[!cutter->facts[inst.args[0]].slope]];
        copy->map[value] = weft_body_assume(copy->to, passed, cutter->piece->ranges[value]);
    }
    return true;
}

static bool write_outside(const WeftCopy *copy, WeftValue value)
{
    const Cutter *cutter = copy->user;
    if (value == cutter->test)
        copy->map[value] = weft_ir_int(copy->to, WEFT_BOOL, false);
    return value == cutter->test;
}

static WeftStatus derive(WeftNodePlace place, Cutter *cutter, WeftCopyFn write, WeftPiece *out,
                         WeftError *err)
{
    const WeftPiece *piece = cutter->piece;
    *out =
        (WeftPiece){.from = {piece->from[0], piece->from[1]}, .to = {piece->to[0], piece->to[1]}};
    WeftIr *body = NULL;
    WeftStatus status = weft_body_copy(piece->body, write, cutter, &body, err);
    if (status == WEFT_OK)
        status = weft_piece_specialise(place, body, true, out, err);
    weft_ir_destroy(body);
    return status;
}

WeftStatus weft_piece_runs(WeftNodePlace place, const WeftPiece *piece, WeftRuns *out,
                           WeftError *err)
{
    *out = (WeftRuns){0};
    if (!weft_body_is_straight(piece->body) || piece->to[0] - piece->from[0] < 2 * WEFT_RUN_BLOCK ||
        piece->body->insts[piece->body->inst_count - 1].op != WEFT_OP_OUTPUT)
        return WEFT_OK;
    Cutter cutter = {.nodes = place.nodes,
                     .piece = piece,
                     .facts = calloc(piece->body->inst_count, sizeof(Fact))};
    if (!cutter.facts)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    if (survey(&cutter)) {
        status = derive(place, &cutter, write_bounds, &out->bounds, err);
        out->whole_rows = !cutter.has_edges;
        if (status == WEFT_OK)
            status = derive(place, &cutter, write_core, &out->core, err);
        if (status == WEFT_OK && cutter.test)
            status = derive(place, &cutter, write_outside, &out->outside, err);
    }
    free(cutter.facts);
    return status;
}

void weft_runs_release(WeftRuns *runs)
{
    weft_piece_release(&runs->bounds);
    weft_piece_release(&runs->core);
    weft_piece_release(&runs->outside);
}
