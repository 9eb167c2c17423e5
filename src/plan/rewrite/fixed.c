/* Rewrites a stage's f32 arithmetic in 16-bit lanes, and bounds the error of doing so. */
#include <math.h>
#include <stdlib.h>

#include "plan/resample.h"
#include "plan/rewrite/form.h"
#include "plan/rewrite/rewrite.h"
#include "zeta/ir/ops.h"

typedef struct Fixer {
    WeftForms forms;
    const WeftNodes *nodes;
    WeftNode *node;
    WeftWant want;
    const WeftIr *from;
    const uint8_t *dependence;
    const WeftInterval *ranges;
    WeftForm *of;  /* For each value that is a sampled float. */
    double *slips; /* For each integer on its way to being a code. */
    const WeftValue *map;
} Fixer;

static bool is_sampled_float(const WeftIr *body, const uint8_t *dependence, WeftValue value)
{
    return (dependence[value] & WEFT_ON_SAMPLES) &&
           weft_type_info(body->insts[value].type)->is_float;
}

static bool can_fix(const WeftIr *body, const uint8_t *dependence, WeftValue value, WeftRole role)
{
    const WeftInst *inst = &body->insts[value];
    bool touches = is_sampled_float(body, dependence, value), varies = false;
    for (int i = 0; i < 3; i++) {
        const WeftValue arg = inst->args[i];
        touches |= is_sampled_float(body, dependence, arg);
        varies |= body->insts[arg].type == WEFT_F32 &&
                  (dependence[arg] & (WEFT_ON_X | WEFT_ON_SAMPLES)) == WEFT_ON_X;
    }
    /* Converting a float for each pixel would cost what the narrow lanes save. */
    if (varies && (touches || inst->op == WEFT_OP_OUTPUT))
        return false;
    if (!touches)
        return true;
    switch (inst->op) {
    case WEFT_OP_CAST:
        return role == WEFT_ROLE_NORMALISE || role == WEFT_ROLE_QUANTISE;
    case WEFT_OP_DIV:
        return weft_ir_constant(body, inst->args[1], NULL);
    case WEFT_OP_READ:
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
    case WEFT_OP_MUL:
    case WEFT_OP_NEG:
    case WEFT_OP_ABS:
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
    case WEFT_OP_SELECT:
    case WEFT_OP_ASSUME:
    case WEFT_OP_LT:
    case WEFT_OP_LE:
        return true;
    default:
        return inst->op == WEFT_OP_OUTPUT && role != WEFT_ROLE_SINK;
    }
}

WeftStatus weft_fixed_work(const WeftCanvas *canvas, uint32_t index, int *work, WeftError *err)
{
    const WeftIr *body = canvas->pipeline.stages[index].body;
    const WeftStageNote *note = &canvas->notes[index];
    if (note->weights) {
        const bool fits = !body || note->weights->count <= WEFT_MAX_UNROLLED_TAPS;
        *work = fits ? 2 * (int)note->weights->count : -1;
        return WEFT_OK;
    }
    *work = !body || weft_body_is_straight(body) ? 0 : -1;
    if (!body)
        return WEFT_OK;
    uint8_t *dependence = weft_body_dependence(body);
    if (!dependence)
        return weft_fail_memory(err);
    for (WeftValue v = 1; v < body->inst_count && *work >= 0; v++) {
        if (!can_fix(body, dependence, v, note->role))
            *work = -1;
        else if (is_sampled_float(body, dependence, v) && body->insts[v].op != WEFT_OP_READ)
            ++*work;
    }
    free(dependence);
    return WEFT_OK;
}

/* A float that is the same along a row is computed as it is, and then rounded. */
static WeftForm form_of_uniform(Fixer *fixer, WeftValue value)
{
    WeftIr *ir = fixer->forms.ir;
    const WeftInterval range = fixer->ranges[value];
    fixer->forms.failed |= range.maybe_nan || !(weft_magnitude(range) < 0x1p20);
    if (fixer->forms.failed)
        return (WeftForm){0};
    const double scale =
        weft_form_largest_scale(&fixer->forms, (WeftForm){.constant = weft_magnitude(range)}, 1);
    WeftValue whole = weft_body_with(ir, WEFT_OP_MUL, fixer->map[value], scale);
    whole = weft_ir_unary(ir, WEFT_OP_FLOOR, weft_body_with(ir, WEFT_OP_ADD, whole, 0.5));
    const WeftTerm term = {weft_ir_cast(ir, WEFT_I16, whole), 1 / scale, floor(range.low * scale),
                           ceil(range.high * scale)};
    return weft_form_of_term(&fixer->forms, term, 0.51 / scale);
}

static WeftForm form_of(Fixer *fixer, WeftValue value)
{
    WeftScalar constant;
    if (weft_ir_constant(fixer->from, value, &constant))
        return (WeftForm){.constant = constant.f};
    if (is_sampled_float(fixer->from, fixer->dependence, value))
        return fixer->of[value];
    return form_of_uniform(fixer, value);
}

static WeftForm form_of_edge(Fixer *fixer, WeftValue stored, const WeftEdge *edge)
{
    WeftIr *ir = fixer->forms.ir;
    WeftTerm term = {stored, edge->scale, edge->stored.low, edge->stored.high};
    double error = edge->error;
    /* The 32-bit sums of taps. A little room is left for the half that rounding to a code adds. */
    if (edge->type == WEFT_I32) {
        const int shift = (int)fmax(ceil(log2(weft_magnitude(edge->stored) / (INT16_MAX - 96))), 1);
        const double step = ldexp(1, shift);
        const WeftValue rounded = weft_body_with(
            ir, WEFT_OP_SHR, weft_body_with(ir, WEFT_OP_ADD, stored, step / 2), shift);
        term = (WeftTerm){weft_ir_cast(ir, WEFT_I16, rounded), edge->scale * step,
                          floor(term.low / step + 0.5), floor(term.high / step + 0.5)};
        error += fabs(term.weight) / 2;
    }
    WeftForm form = weft_form_of_term(&fixer->forms, term, error);
    form.constant = edge->offset;
    return form;
}

static bool is_whole(WeftForm form, double scale)
{
    return weft_form_is_whole(form, scale) &&
           fabs(form.constant * scale - round(form.constant * scale)) < 0.01;
}

/* A scale that both forms fit, in steps that divide a code. It is no finer than makes them exact,
 * since more would only cost a shift. */
static double common_scale(Fixer *fixer, WeftForm a, WeftForm b)
{
    const double unit = fixer->node->note->largest;
    double scale = fmin(weft_form_largest_scale(&fixer->forms, a, unit),
                        weft_form_largest_scale(&fixer->forms, b, unit));
    while (scale > unit && is_whole(a, scale / 2) && is_whole(b, scale / 2))
        scale /= 2;
    return scale;
}

static WeftForm product(Fixer *fixer, WeftForm a, WeftForm b)
{
    WeftForms *forms = &fixer->forms;
    if (a.count == 0 && b.count > 0)
        return product(fixer, b, a);
    if (b.count == 0) {
        WeftForm form = weft_form_scaled(forms, a, b.constant);
        form.error += b.error * (weft_magnitude(weft_form_range(a)) + a.error);
        return form;
    }
    WeftForm sides[2] = {a, b};
    for (int i = 0; i < 2; i++) {
        /* A lone term needs only a shift, whatever its weight. */
        const bool lone = sides[i].count == 1 && sides[i].constant == 0;
        const double unit = lone ? 1 / fabs(sides[i].terms[0].weight) : fixer->node->note->largest;
        sides[i] = weft_form_round(forms, sides[i], weft_form_largest_scale(forms, sides[i], unit));
    }
    const WeftTerm *x = sides[0].terms, *y = sides[1].terms;
    const double corners[4] = {x->low * y->low, x->low * y->high, x->high * y->low,
                               x->high * y->high};
    const double low = x->value == y->value && x->low < 0
                           ? 0
                           : fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3]));
    const double high = fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3]));
    const WeftTerm term = {weft_ir_binary(forms->ir, WEFT_OP_MUL_Q15, x->value, y->value),
                           x->weight * y->weight * 32768, floor(low / 32768 + 0.5),
                           floor(high / 32768 + 0.5)};
    const double error =
        weft_magnitude(weft_form_range(sides[0])) * sides[1].error +
        (weft_magnitude(weft_form_range(sides[1])) + sides[1].error) * sides[0].error;
    return weft_form_of_term(forms, term, error + term.weight / 2);
}

/* MIN, MAX or, with a condition, SELECT. */
static WeftForm choice(Fixer *fixer, WeftOp op, WeftValue condition, WeftForm a, WeftForm b)
{
    WeftForms *forms = &fixer->forms;
    const WeftInterval in_a = weft_form_range(a), in_b = weft_form_range(b);
    const double slack = 1e-6;
    if (op != WEFT_OP_SELECT && (in_a.high <= in_b.low + slack || in_b.high <= in_a.low + slack)) {
        WeftForm winner = (in_a.high <= in_b.low + slack) == (op == WEFT_OP_MIN) ? a : b;
        winner.error = fmax(a.error, b.error) + slack;
        return winner;
    }
    const double scale = common_scale(fixer, a, b);
    a = weft_form_round(forms, a, scale);
    b = weft_form_round(forms, b, scale);
    const WeftTerm *x = a.terms, *y = b.terms;
    const WeftTerm term = {
        op == WEFT_OP_SELECT ? weft_ir_select(forms->ir, condition, x->value, y->value)
                             : weft_ir_binary(forms->ir, op, x->value, y->value),
        1 / scale, op == WEFT_OP_MAX ? fmax(x->low, y->low) : fmin(x->low, y->low),
        op == WEFT_OP_MIN ? fmin(x->high, y->high) : fmax(x->high, y->high)};
    return weft_form_of_term(forms, term, fmax(a.error, b.error));
}

static WeftForm absolute(Fixer *fixer, WeftForm form)
{
    form = weft_form_round(&fixer->forms, form, common_scale(fixer, form, form));
    WeftTerm term = form.terms[0];
    term.value = weft_ir_unary(fixer->forms.ir, WEFT_OP_ABS, term.value);
    term.high = fmax(fabs(term.low), fabs(term.high));
    term.low = 0;
    return weft_form_of_term(&fixer->forms, term, form.error);
}

/* Whether `a` is less than `b`. An error could change the answer, so this succeeds only when the
 * difference moves in whole steps, none of which comes near zero. */
static WeftValue is_less(Fixer *fixer, WeftForm a, WeftForm b)
{
    WeftForms *forms = &fixer->forms;
    WeftForm difference = weft_form_sum(forms, a, weft_form_scaled(forms, b, -1));
    const double threshold = -difference.constant;
    difference.constant = 0;
    const double scale = common_scale(fixer, difference, difference);
    difference = weft_form_round(forms, difference, scale);
    const double steps = threshold * scale;
    forms->failed |= !(fabs(steps - round(steps)) > difference.error * scale + 0.05) ||
                     !(fabs(steps) < INT16_MAX);
    return weft_body_with(forms->ir, WEFT_OP_LT, difference.terms[0].value,
                          forms->failed ? 0 : ceil(steps));
}

static WeftForm compute(Fixer *fixer, const WeftCopy *copy, const WeftInst *inst)
{
    WeftForms *forms = &fixer->forms;
    const WeftValue *args = inst->args;
    if (inst->op == WEFT_OP_READ) {
        const WeftEdge *edge = &fixer->nodes->items[inst->ref].edges[inst->imm.u];
        return form_of_edge(fixer, weft_read_stored(copy, inst, edge), edge);
    }
    if (inst->op == WEFT_OP_CAST) {
        const WeftTerm code = {weft_ir_cast(forms->ir, WEFT_I16, copy->map[args[0]]), 1,
                               fixer->ranges[args[0]].low, fixer->ranges[args[0]].high};
        return weft_form_of_term(forms, code, 0);
    }
    const bool selects = inst->op == WEFT_OP_SELECT;
    const WeftForm a = form_of(fixer, args[selects]);
    const WeftForm b = weft_op_info(inst->op)->operands > 1 ? form_of(fixer, args[1 + selects]) : a;
    switch (inst->op) {
    case WEFT_OP_ADD:
        return weft_form_sum(forms, a, b);
    case WEFT_OP_SUB:
        return weft_form_sum(forms, a, weft_form_scaled(forms, b, -1));
    case WEFT_OP_NEG:
        return weft_form_scaled(forms, a, -1);
    case WEFT_OP_MUL:
        return product(fixer, a, b);
    case WEFT_OP_DIV:
        forms->failed |= !isfinite(1 / b.constant);
        return weft_form_scaled(forms, a, 1 / b.constant);
    case WEFT_OP_ABS:
        return absolute(fixer, a);
    case WEFT_OP_ASSUME:
        return a;
    default:
        return choice(fixer, inst->op, copy->map[args[0]], a, b);
    }
}

/* The whole part of a form that is about to become a code, as an i16. Cutting the constant short
 * changes no whole part when the terms are exact. */
static WeftValue whole_part(Fixer *fixer, WeftForm form, double *slip)
{
    double scale = weft_form_largest_scale(&fixer->forms, form, 1);
    fixer->forms.failed |= scale < 1;
    while (scale > 1 && weft_form_is_whole(form, scale / 2))
        scale /= 2;
    if (weft_form_is_whole(form, scale))
        form.constant = floor(form.constant * scale + 1e-3) / scale;
    form = weft_form_round(&fixer->forms, form, scale);
    *slip = form.error;
    return weft_body_with(fixer->forms.ir, WEFT_OP_SHR, form.terms[0].value, log2(scale));
}

/* A form as one term. If its weights are whole multiples of the smallest, as those of a mean are,
 * the term is their exact sum, and takes that weight. */
static WeftForm as_one_term(Fixer *fixer, WeftForm form)
{
    WeftForm sum = form;
    sum.constant = 0;
    double scale = 0;
    for (uint32_t i = 0; i < form.count; i++)
        scale = fmax(scale, 1 / fabs(form.terms[i].weight));
    if (scale == 0 || !(weft_magnitude(weft_form_range(sum)) * scale < INT16_MAX - 2) ||
        !weft_form_is_whole(sum, scale))
        return weft_form_round(&fixer->forms, form, common_scale(fixer, form, form));
    sum = weft_form_round(&fixer->forms, sum, scale);
    sum.constant = form.constant;
    return sum;
}

static void give_output(Fixer *fixer, const WeftInst *inst)
{
    WeftIr *ir = fixer->forms.ir;
    const WeftValue arg = inst->args[0];
    const WeftInterval range = fixer->node->note->ranges[inst->ref];
    WeftEdge *edge = &fixer->node->edges[inst->ref];
    WeftValue value = fixer->map[arg];
    if (weft_ir_type(fixer->from, arg) != WEFT_F32) {
        *edge = weft_edge_plain(weft_ir_type(fixer->from, arg), range, fixer->slips[arg]);
        weft_stage_output(ir, inst->ref, value);
        return;
    }
    /* The edge takes over a lone term's weight and constant, so an affine stage costs nothing. */
    WeftForm form = form_of(fixer, arg);
    if (form.count != 1)
        form = as_one_term(fixer, form);
    const WeftTerm *term = form.terms;
    const int shift =
        fixer->want == WEFT_WANT_FULL_SCALE ? weft_spare_bits(term->low, term->high) : 0;
    value = weft_body_with(ir, WEFT_OP_SHL, term->value, shift);
    *edge = (WeftEdge){WEFT_I16,      ldexp(term->weight, -shift),
                       form.constant, {ldexp(term->low, shift), ldexp(term->high, shift), false},
                       form.error,    shift};
    fixer->forms.failed |= !isfinite(edge->scale) || !isfinite(edge->offset);
    if (fixer->want == WEFT_WANT_FLOAT)
        value = weft_edge_to_float(ir, edge, value, range);
    weft_stage_output(ir, inst->ref, value);
}

static bool fix(const WeftCopy *copy, WeftValue value)
{
    Fixer *fixer = copy->user;
    const WeftInst *inst = &copy->from->insts[value];
    const WeftValue arg = inst->args[0];
    fixer->forms.ir = copy->to;
    fixer->map = copy->map;
    fixer->slips[value] = fixer->slips[arg];
    if (fixer->forms.failed)
        return true;
    /* A sum is emitted only where it is rounded, which may be past the filter's last line. */
    if (inst->line)
        copy->to->line = weft_ir_import_line(copy->to, copy->from, inst->line);

    WeftScalar bound;
    if (inst->op == WEFT_OP_OUTPUT)
        give_output(fixer, inst);
    else if (is_sampled_float(copy->from, fixer->dependence, value))
        fixer->of[value] = compute(fixer, copy, inst);
    else if ((inst->op == WEFT_OP_LT || inst->op == WEFT_OP_LE) &&
             (is_sampled_float(copy->from, fixer->dependence, arg) ||
              is_sampled_float(copy->from, fixer->dependence, inst->args[1])))
        copy->map[value] = is_less(fixer, form_of(fixer, arg), form_of(fixer, inst->args[1]));
    else if (inst->op == WEFT_OP_CAST && is_sampled_float(copy->from, fixer->dependence, arg))
        copy->map[value] = whole_part(fixer, fixer->of[arg], &fixer->slips[value]);
    else if ((inst->op == WEFT_OP_MIN || inst->op == WEFT_OP_MAX) && inst->type == WEFT_I32 &&
             weft_ir_type(copy->to, copy->map[arg]) == WEFT_I16 &&
             weft_ir_constant(copy->from, inst->args[1], &bound))
        copy->map[value] = weft_body_with(copy->to, inst->op, copy->map[arg],
                                          (double)WEFT_MIN(bound.i, INT16_MAX));
    else
        return false;
    return true;
}

WeftStatus weft_rewrite_fixed(WeftNodes *nodes, uint32_t index, WeftWant want, WeftError *err)
{
    const WeftIr *from = nodes->canvas->pipeline.stages[index].body;
    uint8_t *dependence = weft_body_dependence(from);
    WeftInterval *ranges = weft_canvas_ranges(nodes->canvas, index);
    Fixer fixer = {.nodes = nodes,
                   .node = &nodes->items[index],
                   .want = want,
                   .from = from,
                   .dependence = dependence,
                   .ranges = ranges};
    fixer.of = WEFT_NEW(&fixer.forms.arena, WeftForm, from->inst_count);
    fixer.slips = WEFT_NEW(&fixer.forms.arena, double, from->inst_count);

    WeftStatus status = dependence && ranges && fixer.of && fixer.slips
                            ? weft_body_copy(from, fix, &fixer, &fixer.node->stage.body, err)
                            : weft_fail_memory(err);
    if (fixer.forms.failed && status != WEFT_NO_MEMORY)
        status = WEFT_UNSUPPORTED;
    weft_arena_release(&fixer.forms.arena);
    free(ranges);
    free(dependence);
    return status;
}
