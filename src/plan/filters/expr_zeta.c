/* Walks an expression, and writes the Zeta that gives its value at a pixel. */
#include "plan/filters/expr_zeta.h"

#include <math.h>

#include "plan/filters/expr_value.h"
#include "plan/samples.h"

/* MOST_TURNS is of all loops together, at one pixel; it keeps an endless one from hanging a job. */
enum { MOST_TURNS = 65536, MOST_NODES = 4000, DEEPEST_LOOP = 8, LAST_EXACT_INDEX = 1 << 24 };

typedef WeftExprValue Value;

typedef struct Registers {
    Value values[WEFT_EXPR_REGISTERS];
} Registers;

typedef struct Translator {
    WeftExprWriter writer;
    WeftPixelProgram *program;
    int plane;
    Registers registers;
    /* Both branches of an if() are computed. This is whether the one at hand counts. */
    const char *taken;
} Translator;

static WeftStatus refuse(const WeftExpr *expr, const char *reason, WeftError *err)
{
    return weft_fail(err, WEFT_UNSUPPORTED, "column %u: %s", (unsigned)expr->column, reason);
}

static WeftStatus check_node(const WeftExpr *expr, int loops, int *nodes, WeftError *err)
{
    if (++*nodes > MOST_NODES)
        return refuse(expr, "an expression this long is not native", err);
    if (expr->op == WEFT_EXPR_TAYLOR || expr->op == WEFT_EXPR_ROOT)
        return refuse(expr, "taylor() and root() at every pixel are not native", err);
    loops += expr->op == WEFT_EXPR_WHILE;
    if (loops > DEEPEST_LOOP)
        return refuse(expr, "loops nested this deep are not native", err);
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < expr->arg_count && status == WEFT_OK; i++)
        status = check_node(expr->args[i], loops, nodes, err);
    return status;
}

WeftStatus weft_expr_check_pixelwise(const WeftExpr *expr, WeftError *err)
{
    int nodes = 0;
    const WeftStatus status = check_node(expr, 0, &nodes, err);
    return status == WEFT_OK ? weft_expr_check_stateless(expr, err) : status;
}

static bool is_same_all_over_frame(const WeftExpr *expr)
{
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (!is_same_all_over_frame(expr->args[i]))
            return false;
    }
    if (expr->op == WEFT_EXPR_VARIABLE)
        return expr->slot >= WEFT_PIXEL_N;
    return expr->op != WEFT_EXPR_CALL && expr->op != WEFT_EXPR_LD && expr->op != WEFT_EXPR_ST &&
           expr->op != WEFT_EXPR_WHILE;
}

static Value translate(Translator *t, const WeftExpr *expr);

static Value sample_at(Translator *t, const char *plane, const char *position)
{
    WeftExprWriter *writer = &t->writer;
    const double largest = t->program->largest;
    if (largest == 0)
        return weft_value_real(writer, weft_writer_print(writer, "%s[%s]", plane, position));
    return weft_value_whole(writer, weft_writer_print(writer, "code_at(%s, %s)", plane, position),
                            0, largest);
}

static Value translate_read(Translator *t, const WeftExpr *expr, const Value args[3])
{
    WeftExprWriter *writer = &t->writer;
    const WeftPixelProgram *program = t->program;
    const char *plane = program->sources[expr->function - program->readers];
    if (program->nearest || (args[0].denominator == 1 && args[1].denominator == 1))
        return sample_at(t, plane,
                         weft_writer_print(writer, "[%s, %s]", weft_value_as_i32(writer, args[0]),
                                           weft_value_as_i32(writer, args[1])));
    return weft_value_real(writer, weft_writer_print(writer, "%s.sample([%s, %s]) * %.1f", plane,
                                                     weft_value_as_f32(writer, args[0]),
                                                     weft_value_as_f32(writer, args[1]),
                                                     fmax(program->largest, 1)));
}

static Value translate_variable(Translator *t, uint32_t slot)
{
    WeftExprWriter *writer = &t->writer;
    const WeftFrameTerms *terms = &t->program->terms;
    const double *known = terms->variables[t->plane];
    switch (slot) {
    case WEFT_PIXEL_X:
        return weft_value_whole(writer, "p.x", 0, known[WEFT_PIXEL_W] - 1);
    case WEFT_PIXEL_Y:
        return weft_value_whole(writer, "p.y", 0, known[WEFT_PIXEL_H] - 1);
    case WEFT_PIXEL_TOP:
        return sample_at(t, "top", "p");
    case WEFT_PIXEL_BOTTOM:
        return sample_at(t, "bottom", "p");
    case WEFT_PIXEL_N:
        return weft_value_whole(writer,
                                weft_writer_print(writer, "clamp(src.index + %d, 0, %d)",
                                                  (int)terms->first_index, LAST_EXACT_INDEX),
                                0, LAST_EXACT_INDEX);
    case WEFT_PIXEL_T:
        return weft_value_real(writer, "src.time");
    default:
        return weft_value_constant(writer, known[slot]);
    }
}

static Value translate_if(Translator *t, const WeftExpr *expr)
{
    WeftExprWriter *writer = &t->writer;
    const Value test = translate(t, expr->args[0]);
    const bool inverse = expr->op == WEFT_EXPR_IFNOT;
    /* By whether the test is true. */
    const WeftExpr *branches[2] = {expr->args[inverse ? 1 : 2], expr->args[inverse ? 2 : 1]};
    if (test.is_constant) {
        const WeftExpr *branch = branches[test.constant != 0];
        return branch ? translate(t, branch) : weft_value_constant(writer, 0);
    }
    const char *condition = weft_value_as_bool(writer, test), *taken = t->taken;
    const Registers before = t->registers;
    Registers after[2];
    Value results[2];
    for (int i = 0; i < 2; i++) {
        t->registers = before;
        t->taken = weft_writer_let(
            writer, false, weft_writer_print(writer, "%s && %s%s", taken, i ? "" : "!", condition));
        results[i] = branches[i] ? translate(t, branches[i]) : weft_value_constant(writer, 0);
        after[i] = t->registers;
    }
    t->taken = taken;
    for (int r = 0; r < WEFT_EXPR_REGISTERS; r++)
        t->registers.values[r] =
            weft_value_select(writer, condition, after[1].values[r], after[0].values[r]);
    return weft_value_select(writer, condition, results[1], results[0]);
}

/* Copies the variables of a loop into the registers, which must not change under a later store. */
static void load_carried(Translator *t, const char *const *carried)
{
    for (int r = 0; r < WEFT_EXPR_REGISTERS; r++) {
        if (carried[r])
            t->registers.values[r] = weft_value_real(&t->writer, carried[r]);
    }
}

static void store_carried(Translator *t, const char *const *carried)
{
    for (int r = 0; r < WEFT_EXPR_REGISTERS; r++) {
        if (carried[r])
            weft_text_printf(t->writer.out, "%s = %s;\n", carried[r],
                             weft_value_as_f32(&t->writer, t->registers.values[r]));
    }
}

static Value translate_while(Translator *t, const WeftExpr *expr)
{
    WeftExprWriter *writer = &t->writer;
    const unsigned stored = weft_expr_stored_registers(expr);
    const char *carried[WEFT_EXPR_REGISTERS] = {0};
    for (int r = 0; r < WEFT_EXPR_REGISTERS; r++) {
        if (stored >> r & 1)
            carried[r] =
                weft_writer_let(writer, true, weft_value_as_f32(writer, t->registers.values[r]));
    }
    const char *result = weft_writer_let(writer, true, "f32::NAN");
    weft_text_printf(writer->out, "loop {\n");
    load_carried(t, carried);
    const char *condition = weft_value_as_bool(writer, translate(t, expr->args[0]));
    store_carried(t, carried);
    weft_text_printf(writer->out, "if !(%s && %s) || turns >= %d { break; }\nturns += 1;\n",
                     t->taken, condition, MOST_TURNS);
    const char *value = weft_value_as_f32(writer, translate(t, expr->args[1]));
    store_carried(t, carried);
    weft_text_printf(writer->out, "%s = %s;\n}\n", result, value);
    load_carried(t, carried);
    return weft_value_real(writer, result);
}

static Value translate_node(Translator *t, const WeftExpr *expr)
{
    if (expr->op == WEFT_EXPR_IF || expr->op == WEFT_EXPR_IFNOT)
        return translate_if(t, expr);
    if (expr->op == WEFT_EXPR_WHILE)
        return translate_while(t, expr);
    Value args[3] = {{0}};
    for (uint32_t i = 0; i < expr->arg_count; i++)
        args[i] = translate(t, expr->args[i]);
    switch (expr->op) {
    case WEFT_EXPR_NUMBER:
        return weft_value_constant(&t->writer, expr->number);
    case WEFT_EXPR_VARIABLE:
        return translate_variable(t, expr->slot);
    case WEFT_EXPR_CALL:
        return translate_read(t, expr, args);
    case WEFT_EXPR_LD:
        return t->registers.values[weft_expr_register(expr)];
    case WEFT_EXPR_ST:
        return t->registers.values[weft_expr_register(expr)] = args[1];
    default:
        return weft_value_apply(&t->writer, expr->op, args);
    }
}

/* A part that the host can evaluate takes the place of any smaller ones within it. */
static Value translate(Translator *t, const WeftExpr *expr)
{
    WeftFrameTerms *terms = &t->program->terms;
    const uint32_t slot = terms->count;
    const Value value = translate_node(t, expr);
    if (value.is_constant || slot == WEFT_MAX_CONTROL_VALUES ||
        (value.denominator != 0 && slot == terms->count) || !is_same_all_over_frame(expr))
        return value;
    terms->exprs[slot] = expr;
    terms->planes[slot] = (uint8_t)t->plane;
    terms->count = slot + 1;
    const char *term = weft_writer_print(&t->writer, "terms[%u]", (unsigned)slot);
    if (value.denominator == 1 && fmax(-value.low, value.high) <= LAST_EXACT_INDEX)
        return weft_value_whole(&t->writer, weft_writer_print(&t->writer, "%s as i32", term),
                                value.low, value.high);
    return weft_value_real(&t->writer, term);
}

WeftPixelProgram weft_pixel_program(const WeftPicture *picture)
{
    const WeftLayout layout = weft_samples_of(picture).layout;
    const int32_t size[2] = {picture->format.width, picture->format.height};
    WeftPixelProgram program = {.largest = layout.unbounded ? 0 : weft_layout_largest(&layout)};
    for (int plane = 0; plane < 4; plane++) {
        for (int axis = 0; axis < 2; axis++) {
            const double side = weft_layout_size(&layout, plane, axis, size[axis]);
            program.terms.variables[plane][WEFT_PIXEL_W + axis] = side;
            program.terms.variables[plane][WEFT_PIXEL_SW + axis] = side / size[axis];
        }
    }
    return program;
}

void weft_pixel_program_add(WeftPixelProgram *program, int plane, const WeftExpr *expr)
{
    Translator t = {
        .writer = {.out = &program->text}, .program = program, .plane = plane, .taken = "true"};
    WeftExprWriter *writer = &t.writer;
    for (int r = 0; r < WEFT_EXPR_REGISTERS; r++)
        t.registers.values[r] = weft_value_constant(writer, 0);
    weft_text_printf(writer->out, "{\nlet mut turns = 0;\n");
    const Value value = translate(&t, expr);
    if (program->largest == 0)
        weft_text_printf(writer->out, "%s", weft_value_as_f32(writer, value));
    else if (value.denominator == 0)
        weft_text_printf(writer->out, "sample_of_real(src, %s)", value.text);
    else if (value.low >= 0 && value.high < (program->largest + 1) * value.denominator)
        weft_text_printf(writer->out, "%s as f32 / %.1f", weft_value_as_i32(writer, value),
                         program->largest);
    else
        weft_text_printf(writer->out, "sample_of_code(src, %s)", weft_value_as_i32(writer, value));
    weft_text_printf(writer->out, "\n}");
    weft_arena_release(&writer->arena);
}

static void evaluate_terms(const void *state, const WeftFrameClock *clock, double *values)
{
    WeftFrameTerms terms = *(const WeftFrameTerms *)state;
    for (uint32_t i = 0; i < WEFT_MAX_CONTROL_VALUES; i++) {
        double *variables = terms.variables[terms.planes[i]];
        variables[WEFT_PIXEL_N] = (double)(clock->index + terms.first_index);
        variables[WEFT_PIXEL_T] = clock->seconds;
        values[i] = 0;
        /* A term has no loop, so it cannot run out of steps. */
        if (i < terms.count)
            (void)weft_expr_evaluate(terms.exprs[i], variables, &values[i], NULL);
    }
}

WeftStatus weft_pixel_program_run(const WeftPixelProgram *program, WeftCanvas *canvas,
                                  const char *file, WeftStdArg *args, size_t arg_count,
                                  const WeftPicture *inputs, WeftPicture *out, WeftError *err)
{
    if (program->text.failed)
        return weft_fail_memory(err);
    WeftStdCall call = {
        .file = file, .generated = program->text.data, .args = args, .arg_count = arg_count};
    if (program->terms.count) {
        args[call.arg_count++] =
            (WeftStdArg){.name = "terms", .varies = true, .low = -INFINITY, .high = INFINITY};
        call.control = (WeftControl){evaluate_terms, &program->terms, sizeof program->terms};
    }
    return weft_std_run(canvas, &call, inputs, out, err);
}
