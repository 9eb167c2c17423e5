/* Stages that stay in f32: converting what they read and write, and bounding how far the errors of
 * fixed point before them can grow inside them. */
#include <math.h>
#include <stdlib.h>

#include "plan/rewrite/form.h"
#include "plan/rewrite/rewrite.h"
#include "zeta/ir/ops.h"

WeftEdge weft_edge_plain(WeftType type, WeftInterval range, double error)
{
    return (WeftEdge){.type = type, .scale = 1, .stored = range, .error = error};
}

WeftValue weft_read_stored(const WeftCopy *copy, const WeftInst *read, const WeftEdge *edge)
{
    WeftInst inst = *read;
    inst.type = edge->type;
    inst.line = weft_ir_import_line(copy->to, copy->from, read->line);
    inst.args[0] = copy->map[read->args[0]];
    inst.args[1] = copy->map[read->args[1]];
    return weft_ir_append(copy->to, inst);
}

WeftValue weft_edge_to_float(WeftIr *ir, WeftEdge *edge, WeftValue value, WeftInterval range)
{
    const float scale = (float)edge->scale, offset = (float)edge->offset;
    value = weft_body_with(ir, WEFT_OP_MUL, weft_ir_cast(ir, WEFT_F32, value), scale);
    if (offset != 0)
        value = weft_body_with(ir, WEFT_OP_ADD, value, offset);

    /* The readers were simplified on the strength of `range`, so it has to hold. */
    const float ends[2] = {(float)edge->stored.low * scale + offset,
                           (float)edge->stored.high * scale + offset};
    if (fminf(ends[0], ends[1]) < range.low)
        value = weft_body_with(ir, WEFT_OP_MAX, value, range.low);
    if (fmaxf(ends[0], ends[1]) > range.high)
        value = weft_body_with(ir, WEFT_OP_MIN, value, range.high);
    const double rounding =
        (weft_magnitude(edge->stored) * fabs(edge->scale) + fabs(edge->offset)) * 0x1p-22;
    *edge = weft_edge_plain(WEFT_F32, range, edge->error + rounding);
    return value;
}

static bool can_narrow(WeftInterval range)
{
    return !range.maybe_nan && weft_magnitude(range) < 64;
}

static WeftValue edge_to_fixed(WeftIr *ir, WeftEdge *edge, WeftValue value, double unit)
{
    const double offset = floor(fmin(edge->stored.low, 0) * unit) / unit;
    const double span = fmax(edge->stored.high - offset, 0x1p-8);
    const double scale = ldexp(unit, (int)floor(log2((INT16_MAX - 2) / (span * unit))));
    value = weft_body_with(ir, WEFT_OP_ADD, weft_body_with(ir, WEFT_OP_MUL, value, scale),
                           0.5 - offset * scale);
    /* The half step that is left is for f32's own rounding. */
    *edge = (WeftEdge){.type = WEFT_I16,
                       .scale = 1 / scale,
                       .offset = offset,
                       .stored = {0, floor(span * scale + 0.52), false},
                       .error = edge->error + 0.52 / scale};
    return weft_ir_cast(ir, WEFT_I16, weft_ir_cast(ir, WEFT_I32, value));
}

typedef struct Floater {
    const WeftNodes *nodes;
    WeftNode *node;
    bool narrows;
    const WeftInterval *ranges;
    double *errors;
    bool lost; /* An error went into a branch, a variable or an array, where it is not followed. */
} Floater;

static double times(double error, double factor)
{
    return error == 0 ? 0 : error * factor;
}

static double least_magnitude(WeftInterval range)
{
    return fmax(fmax(range.low, -range.high), 0);
}

/* If `value` is a sum of a few squares, how far the vector of their roots can move. Its length
 * moves no further, even near zero, where a square root alone is steep without limit. */
static double vector_drift(const Floater *floater, const WeftIr *body, WeftValue value, int depth)
{
    const WeftInst *inst = &body->insts[value];
    if (floater->errors[value] == 0 && floater->ranges[value].low >= 0)
        return 0;
    if (inst->op == WEFT_OP_MUL && inst->args[0] == inst->args[1])
        return floater->errors[inst->args[0]];
    if (inst->op != WEFT_OP_ADD || depth == 0)
        return INFINITY;
    return hypot(vector_drift(floater, body, inst->args[0], depth - 1),
                 vector_drift(floater, body, inst->args[1], depth - 1));
}

/* How far the result can move when the operands move by their errors. Whatever can jump, as a
 * comparison or a cast does, has no bound. */
static double drift(const Floater *floater, const WeftIr *body, const WeftInst *inst)
{
    const WeftValue *args = inst->args;
    const double a = floater->errors[args[0]], b = floater->errors[args[1]],
                 c = floater->errors[args[2]];
    if (a == 0 && b == 0 && c == 0)
        return 0;
    const WeftInterval in_a = floater->ranges[args[0]], in_b = floater->ranges[args[1]];
    if (inst->op == WEFT_OP_CAST && floater->node->note->role == WEFT_ROLE_QUANTISE)
        return a;
    switch (inst->op) {
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
    case WEFT_OP_NEG:
    case WEFT_OP_ABS:
    case WEFT_OP_ASSUME:
        return a + b;
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
        return fmax(a, b);
    case WEFT_OP_SELECT:
        return a > 0 ? INFINITY : fmax(b, c);
    case WEFT_OP_MUL:
        return times(a, weft_magnitude(in_b)) + times(b, weft_magnitude(in_a));
    case WEFT_OP_DIV:
        return times(a, 1 / least_magnitude(in_b)) +
               times(b, weft_magnitude(in_a) / pow(least_magnitude(in_b), 2));
    case WEFT_OP_SQRT:
        return fmin(in_a.low < 0 ? INFINITY : sqrt(in_a.low + a) - sqrt(in_a.low),
                    vector_drift(floater, body, args[0], 4));
    default:
        return INFINITY;
    }
}

static void give_output(Floater *floater, const WeftCopy *copy, const WeftInst *inst)
{
    const WeftNode *node = floater->node;
    const WeftType type = weft_ir_type(copy->from, inst->args[0]);
    double error = floater->lost ? INFINITY : floater->errors[inst->args[0]];
    if (node->note->weights) {
        const double source = floater->nodes->items[node->stage.source].edges[inst->ref].error;
        error = (source + (source > 0 ? 0x1p-20 : 0)) * (1 + 2 * node->note->weights->undershoot);
    }
    if (node->note->is_matrix && error < WEFT_F32_NOISE)
        error = 0;
    WeftEdge *edge = &floater->node->edges[inst->ref];
    *edge = weft_edge_plain(type, node->note->ranges[inst->ref], error);
    WeftValue value = copy->map[inst->args[0]];
    if (floater->narrows && type == WEFT_F32)
        value = edge_to_fixed(copy->to, edge, value, node->note->largest);
    weft_stage_output(copy->to, inst->ref, value);
}

/* The READs whose squares `value` adds, or false. */
static bool find_sides(const WeftIr *body, WeftValue value, const WeftInst *reads[2])
{
    const WeftInst *sum = &body->insts[value];
    for (int i = 0; i < 2; i++) {
        const WeftInst *product = &body->insts[sum->args[i]];
        reads[i] = &body->insts[product->args[0]];
        if (sum->op != WEFT_OP_ADD || product->op != WEFT_OP_MUL ||
            product->args[0] != product->args[1] || reads[i]->op != WEFT_OP_READ ||
            reads[i]->type != WEFT_F32)
            return false;
    }
    return true;
}

bool weft_float_takes_integers(const WeftIr *body)
{
    const WeftInst *reads[2];
    for (WeftValue v = 1; body && v < body->inst_count; v++) {
        if (find_sides(body, v, reads))
            return true;
    }
    return false;
}

/* The squared length of a gradient is exact in 32-bit integers, which saves converting its sides.
 */
static bool add_squares(const Floater *floater, const WeftCopy *copy, WeftValue value)
{
    const WeftInst *reads[2];
    const WeftEdge *edges[2];
    double most = 0;
    if (!find_sides(copy->from, value, reads))
        return false;
    for (int i = 0; i < 2; i++) {
        edges[i] = &floater->nodes->items[reads[i]->ref].edges[reads[i]->imm.u];
        if (edges[i]->type != WEFT_I16 || edges[i]->offset != 0)
            return false;
        most += pow(weft_magnitude(edges[i]->stored), 2);
    }
    const WeftInterval range = floater->ranges[value];
    if (fabs(edges[0]->scale) != fabs(edges[1]->scale) || most > INT32_MAX || range.low > 0)
        return false;

    WeftIr *ir = copy->to;
    WeftValue squares[2];
    for (int i = 0; i < 2; i++) {
        const WeftValue side =
            weft_ir_cast(ir, WEFT_I32, weft_read_stored(copy, reads[i], edges[i]));
        squares[i] = weft_ir_binary(ir, WEFT_OP_MUL, side, side);
    }
    const WeftValue sum =
        weft_body_assume(ir, weft_ir_binary(ir, WEFT_OP_ADD, squares[0], squares[1]),
                         (WeftInterval){0, most, false});
    WeftEdge edge = {
        .type = WEFT_I32, .scale = pow(edges[0]->scale, 2), .stored = {0, most, false}};
    copy->map[value] = weft_edge_to_float(ir, &edge, sum, range);
    return true;
}

static bool keep_float(const WeftCopy *copy, WeftValue value)
{
    Floater *floater = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    if (inst->op == WEFT_OP_OUTPUT) {
        give_output(floater, copy, inst);
        return true;
    }
    if (inst->line)
        copy->to->line = weft_ir_import_line(copy->to, copy->from, inst->line);
    const double error = drift(floater, copy->from, inst);
    floater->errors[value] = isnan(error) ? INFINITY : error;
    floater->lost |= error != 0 && !weft_inst_is_pure(copy->from, inst);
    if (inst->op == WEFT_OP_ADD)
        return add_squares(floater, copy, value);
    if (inst->op != WEFT_OP_READ || inst->type != WEFT_F32)
        return false;

    const WeftNode *source = &floater->nodes->items[inst->ref];
    WeftEdge edge = source->edges[inst->imm.u];
    copy->map[value] = weft_read_stored(copy, inst, &edge);
    if (edge.type != WEFT_F32)
        copy->map[value] = weft_edge_to_float(copy->to, &edge, copy->map[value],
                                              source->note->ranges[inst->imm.u]);
    floater->errors[value] += edge.error;
    return true;
}

WeftStatus weft_rewrite_float(WeftNodes *nodes, uint32_t index, WeftWant want, WeftError *err)
{
    WeftNode *node = &nodes->items[index];
    const WeftIr *from = nodes->canvas->pipeline.stages[index].body;
    WeftInterval *ranges = weft_canvas_ranges(nodes->canvas, index);
    Floater floater = {
        nodes, node, want != WEFT_WANT_FLOAT, ranges, calloc(from->inst_count, sizeof(double)),
        false};
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if ((node->live >> c & 1) && node->stage.types[c] == WEFT_F32)
            floater.narrows &= can_narrow(node->note->ranges[c]);
    }
    const WeftStatus status = ranges && floater.errors ? weft_body_copy(from, keep_float, &floater,
                                                                        &node->stage.body, err)
                                                       : weft_fail_memory(err);
    free(floater.errors);
    free(ranges);
    return status;
}
