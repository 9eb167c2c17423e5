/* The notes of a check: each holds where an operation is a fault, and has its operands. */
#include "zeta/front/notes.h"

static bool is_known(const Elab *e, WeftValue condition, bool value)
{
    WeftScalar known;
    return weft_ir_constant(e->ir, condition, &known) && (known.u != 0) == value;
}

static _Noreturn void fail_in_constant(Elab *e, const Node *node, const Site *site)
{
    WeftText text = {0};
    weft_site_write(site, NULL, &text);
    const char *message =
        text.failed ? NULL : weft_arena_string(&e->run.arena, text.data, text.size);
    weft_text_release(&text);
    if (!message)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    e->node = node;
    weft_elab_limit(e, "%s, in a constant", message);
}

/* `text` has a SITE_NUMBER for each operand. Together they take at most three words. */
static void check(Elab *e, const Node *node, WeftValue is_fault, const char *text,
                  const WeftValue *operands, uint32_t count)
{
    Note note = {.site = {SITE_FAULT, node->span, .text = text}};
    for (uint32_t i = 0; i < count; i++) {
        const bool is_wide = weft_ir_type(e->ir, operands[i]) == WEFT_F64;
        weft_note_add(e, &note, is_wide ? weft_ir_cast(e->ir, WEFT_F32, operands[i]) : operands[i]);
    }
    note.site.numbers = note.numbers;
    /* A constant is worked out where it is first named, which says nothing of who uses it. */
    if (!e->constant)
        weft_elab_leave_note(e, &note, is_fault);
    else if (!e->again && note.site.words == 0 && is_known(e, is_fault, true) &&
             !is_known(e, e->notes->guard, false))
        fail_in_constant(e, node, &note.site);
}

static WeftValue is_nan(Elab *e, WeftValue value)
{
    return weft_ir_binary(e->ir, WEFT_OP_NE, value, value);
}

static bool may_be_nan(Elab *e, WeftValue value)
{
    return weft_type_info(weft_ir_type(e->ir, value))->is_float &&
           !is_known(e, is_nan(e, value), false);
}

static WeftValue is_zero(Elab *e, WeftValue value)
{
    return weft_ir_binary(e->ir, WEFT_OP_EQ, value,
                          weft_ir_int(e->ir, weft_ir_type(e->ir, value), 0));
}

void weft_elab_check_index(Elab *e, const Node *node, Place whole, Value index, WeftValue at)
{
    if (!weft_elab_checks(e, node))
        return;
    const WeftValue length = whole.type->kind == TYPE_VEC
                                 ? weft_elab_vec_length(e, whole.storage)
                                 : weft_ir_int(e->ir, WEFT_U32, whole.type->count);
    const WeftValue is_beyond =
        weft_ir_binary(e->ir, WEFT_OP_LE, length, weft_ir_cast(e->ir, WEFT_U32, at));
    const char *name = whole.storage->name;
    const char *what =
        name ? weft_run_printf(&e->run, "%s'%s'", whole.steps ? "an array in " : "", name)
             : "an array";
    check(e, node, is_beyond,
          weft_run_printf(
              &e->run, "index " SITE_NUMBER " is out of range for %s of length " SITE_NUMBER, what),
          (WeftValue[]){index.leaves[0], length}, 2);
}

void weft_elab_check_operator(Elab *e, const Node *node, const Operator *op, WeftValue a,
                              WeftValue b, WeftValue result)
{
    if (!weft_elab_checks(e, node))
        return;
    if (op->op == WEFT_OP_DIV || op->op == WEFT_OP_REM)
        check(e, node, is_zero(e, b),
              weft_run_printf(&e->run, "division by zero: " SITE_NUMBER " %s %s", op->text,
                              weft_type_info(weft_ir_type(e->ir, b))->is_float ? "0.0" : "0"),
              &a, 1);
    if (may_be_nan(e, result))
        check(e, node, is_nan(e, result),
              weft_run_printf(&e->run, SITE_NUMBER " %s " SITE_NUMBER " is NaN", op->text),
              (WeftValue[]){a, b}, 2);
}

void weft_elab_check_function(Elab *e, const Node *call, const char *name,
                              const WeftValue *operands, uint32_t count, WeftValue result)
{
    static const char *const dividers[] = {"div_ceil",   "div_euclid",   "recip",
                                           "rem_euclid", "wrapping_div", "wrapping_rem"};
    static const char *const lists[] = {"...", SITE_NUMBER, SITE_NUMBER ", " SITE_NUMBER,
                                        SITE_NUMBER ", " SITE_NUMBER ", " SITE_NUMBER};
    if (!weft_elab_checks(e, call))
        return;
    const Node *node = call->kind == NODE_METHOD ? call->b : call;
    for (size_t i = 0; i < WEFT_COUNT(dividers); i++)
        if (same(dividers[i], name))
            check(e, node, is_zero(e, operands[count - 1]),
                  weft_run_printf(&e->run, "division by zero: %s(" SITE_NUMBER "%s)", name,
                                  count > 1 ? ", 0" : ""),
                  operands, 1);
    if (may_be_nan(e, result))
        check(e, node, is_nan(e, result),
              weft_run_printf(&e->run, "%s(%s) is NaN", name, lists[count]), operands, count);
}

void weft_elab_check_numbers(Elab *e, const Node *node, const char *what, Value value)
{
    if (!weft_elab_checks(e, node) || value.type->has_image)
        return;
    WeftValue any = weft_ir_int(e->ir, WEFT_BOOL, 0);
    for (uint32_t i = 0; i < value.type->leaves; i++)
        if (may_be_nan(e, value.leaves[i]))
            any = weft_ir_binary(e->ir, WEFT_OP_OR, any, is_nan(e, value.leaves[i]));
    check(e, node, any, weft_run_printf(&e->run, "%s is NaN", what), NULL, 0);
}
