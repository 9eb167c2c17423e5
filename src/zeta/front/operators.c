/* Unary and binary operators, and `as`. */
#include <math.h>

#include "zeta/front/notes.h"
#include "zeta/ir/maths.h"

uint32_t weft_elab_lanes(Elab *e, const Node *node, const char *name, const Value *values,
                         uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (failed(values[i].type))
            return 0;
    const Type *vector = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Type *type = values[i].type;
        if (type->kind == TYPE_SCALAR)
            continue;
        if (!is_vector(type)) {
            weft_elab_error(e, node, "'%s' does not work on %s\n%s", name,
                            weft_elab_type_name(e, type),
                            type->kind == TYPE_IMAGE
                                ? "work on its pixels, with image(size, |p| ...) or .map(|v| ...)"
                                : "it takes numbers, and arrays of 2 to 4 numbers");
            return 0;
        }
        if (vector && vector->count != type->count) {
            weft_elab_error(e, node, "'%s' cannot combine %s with %s\nthe lengths must be equal",
                            name, weft_elab_type_name(e, vector), weft_elab_type_name(e, type));
            return 0;
        }
        vector = type;
    }
    return vector ? vector->count : 1;
}

WeftValue weft_elab_lane(Elab *e, const Node *node, Value value, uint32_t lane, const Type *type)
{
    if (value.type->kind == TYPE_ARRAY)
        value = weft_elab_value_part(value, lane);
    return weft_elab_coerce(e, node, value, type).leaves[0];
}

Value weft_elab_lanes_value(Elab *e, const Node *node, const Type *element, uint32_t lanes)
{
    return weft_elab_value(e, lanes > 1 ? weft_elab_array_type(e, node, element, lanes) : element);
}

Value weft_elab_mismatch(Elab *e, const Node *node, const char *name, const Type *a, const Type *b)
{
    const char *hint = "the two types must agree";
    if (is_integer(element_of(a)) && is_integer(element_of(b)) && a->count == b->count)
        hint = weft_run_printf(&e->run, "convert one side with 'as %s' or 'as %s'",
                               weft_elab_type_name(e, element_of(a)),
                               weft_elab_type_name(e, element_of(b)));
    else if ((a->scalar == WEFT_BOOL) != (b->scalar == WEFT_BOOL))
        hint = "a bool becomes a number with 'as i32'";
    else if (a->scalar != b->scalar)
        hint = "convert one side with 'as'";
    return weft_elab_error(e, node, "'%s' cannot combine %s with %s\n%s", name,
                           weft_elab_type_name(e, a), weft_elab_type_name(e, b), hint);
}

static bool fits_i32(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

/* Whether the result is the same in every type that holds the operands, so that it can stay a
 * literal. If i32 would wrap, it cannot. */
static bool is_exact(WeftOp op, int64_t a, int64_t b)
{
    const bool within_i32 = fits_i32(a) && fits_i32(b);
    const bool shifts = op == WEFT_OP_SHL || op == WEFT_OP_SHR;
    if (shifts && (b < 0 || b >= (within_i32 ? 32 : 64)))
        return false;
    const double reach = op == WEFT_OP_MUL   ? (double)a * (double)b
                         : op == WEFT_OP_SHL ? ldexp((double)a, (int)b)
                                             : fabs((double)a) + fabs((double)b);
    const WeftScalar result = weft_op_evaluate(op, WEFT_I64, WEFT_I64, (WeftScalar){.i = a},
                                               (WeftScalar){.i = b}, (WeftScalar){0});
    return fabs(reach) < 0x1p62 && (!within_i32 || fits_i32(result.i));
}

static bool stays_literal(Elab *e, const Operator *op, Value a, Value b, uint32_t lanes)
{
    if (a.type->scalar != WEFT_I64 || b.type->scalar != WEFT_I64)
        return false;
    if (op->group == OPERATOR_EQUALITY || op->group == OPERATOR_ORDER)
        return true;
    for (uint32_t i = 0; i < lanes; i++) {
        WeftScalar x, y;
        if (!weft_ir_constant(e->ir, a.leaves[i % a.type->leaves], &x) ||
            !weft_ir_constant(e->ir, b.leaves[i % b.type->leaves], &y) ||
            !is_exact(op->op, x.i, y.i))
            return false;
    }
    return true;
}

/* The count does not have to match what is shifted, and never changes its sign. */
static const Type *shift_type(Elab *e, const Node *node, Value a, const Type *count)
{
    const Type *type = element_of(a.type);
    const bool lends_type = !count->literal && !count->open && !is_narrow(count);
    if (is_narrow(type))
        return lends_type && !weft_type_info(type->scalar)->is_signed ? count
                                                                      : &e->scalars[WEFT_I32];
    if (!type->literal || count->literal)
        return type;
    const Type *settled = weft_elab_settle_type(e, node, type, false);
    for (uint32_t i = 0; i < a.type->leaves; i++) {
        WeftScalar number;
        if (!weft_ir_constant(e->ir, a.leaves[i], &number) || !lends_type || !settled->open ||
            !weft_elab_in_range(type->scalar, number, count->scalar))
            return settled;
    }
    Type *open = NEW(e, Type, 1);
    *open = *count;
    open->open = settled->open;
    return open;
}

static Value compare_wholes(Elab *e, const Node *node, const Operator *op, Value a, Value b)
{
    const Type *type = weft_elab_unify(e, node, a.type, b.type, true);
    if (!type)
        return weft_elab_mismatch(e, node, op->text, a.type, b.type);
    if (type->has_image)
        return weft_elab_error(e, node, "images cannot be compared\ncompare their pixels");
    type = weft_elab_settle_type(e, node, type, false);
    a = weft_elab_coerce(e, node, a, type);
    b = weft_elab_coerce(e, node, b, type);
    WeftValue equal = weft_ir_int(e->ir, WEFT_BOOL, 1);
    for (uint32_t i = 0; i < type->leaves; i++)
        equal = weft_ir_binary(e->ir, WEFT_OP_AND, equal,
                               weft_ir_binary(e->ir, WEFT_OP_EQ, a.leaves[i], b.leaves[i]));
    if (op->op == WEFT_OP_NE)
        equal = weft_ir_unary(e->ir, WEFT_OP_NOT, equal);
    return weft_elab_scalar(e, &e->scalars[WEFT_BOOL], equal);
}

static bool applies_to(Elab *e, const Node *node, const Operator *op, const Type *type)
{
    const Type *element = element_of(type);
    const char *hint = NULL;
    if (element->scalar == WEFT_BOOL && op->group != OPERATOR_BITWISE &&
        op->group != OPERATOR_EQUALITY)
        hint = "a bool becomes a number with 'as i32'";
    else if (is_float(element) && (op->group == OPERATOR_BITWISE || op->group == OPERATOR_SHIFT))
        hint = op->op == WEFT_OP_XOR ? "for a power, use .powf(n) or .powi(n)"
                                     : "convert it with 'as u32', or take its bits with .to_bits()";
    else if (type != element && op->group == OPERATOR_ORDER)
        hint = "compare one element at a time, and join the results with '&&'";
    if (hint)
        weft_elab_error(e, node, "'%s' does not work on %s\n%s", op->text,
                        weft_elab_type_name(e, type), hint);
    return !hint;
}

Value weft_elab_binary(Elab *e, const Node *node, const Operator *op, Value a, Value b)
{
    if (failed(a.type) || failed(b.type))
        return poison(e);
    if (op->group == OPERATOR_EQUALITY &&
        (a.type->kind != TYPE_SCALAR || b.type->kind != TYPE_SCALAR))
        return compare_wholes(e, node, op, a, b);
    const uint32_t lanes = weft_elab_lanes(e, node, op->text, (Value[]){a, b}, 2);
    if (lanes == 0 || !applies_to(e, node, op, a.type) || !applies_to(e, node, op, b.type))
        return poison(e);

    const bool shifts = op->group == OPERATOR_SHIFT;
    const Type *type = shifts
                           ? shift_type(e, node, a, element_of(b.type))
                           : weft_elab_unify(e, node, element_of(a.type), element_of(b.type), true);
    if (!type)
        return weft_elab_mismatch(e, node, op->text, a.type, b.type);
    if (type->literal && !stays_literal(e, op, a, b, lanes))
        type = weft_elab_settle_type(e, node, type, false);

    const bool compares = op->group == OPERATOR_EQUALITY || op->group == OPERATOR_ORDER;
    const Value result =
        weft_elab_lanes_value(e, node, compares ? &e->scalars[WEFT_BOOL] : type, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        const WeftValue x = weft_elab_lane(e, node, a, i, type);
        const WeftValue y = shifts ? weft_ir_cast(e->ir, type->scalar, b.leaves[i % b.type->leaves])
                                   : weft_elab_lane(e, node, b, i, type);
        if (op->op == WEFT_OP_REM && is_float(type))
            result.leaves[i] = weft_math_remainder(e->ir, x, y);
        else
            result.leaves[i] =
                weft_ir_binary(e->ir, op->op, op->swapped ? y : x, op->swapped ? x : y);
        weft_elab_check_operator(e, node, op, x, y, result.leaves[i]);
    }
    return result;
}

Value weft_elab_unary(Elab *e, const Node *node)
{
    const bool negates = node->kind == NODE_NEGATE;
    if (negates && node->a->kind == NODE_INTEGER)
        return weft_elab_literal(e, node->a, true);
    const Value a = weft_elab_expression(e, node->a);
    const uint32_t lanes = weft_elab_lanes(e, node, negates ? "-" : "!", &a, 1);
    if (lanes == 0)
        return poison(e);

    const Type *type = element_of(a.type);
    if (is_narrow(type))
        type = &e->scalars[WEFT_I32];
    if (!negates)
        type = weft_elab_settle_type(e, node, type, false);
    if (negates && !is_float(type) && !weft_type_info(type->scalar)->is_signed)
        return weft_elab_error(e, node, "'-' does not work on %s\nconvert it with 'as i32' first",
                               weft_elab_type_name(e, a.type));
    if (!negates && is_float(type))
        return weft_elab_error(e, node, "'!' does not work on %s\nit takes a bool or an integer",
                               weft_elab_type_name(e, a.type));
    const Value result = weft_elab_lanes_value(e, node, type, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        result.leaves[i] = weft_ir_unary(e->ir, negates ? WEFT_OP_NEG : WEFT_OP_NOT,
                                         weft_elab_lane(e, node, a, i, type));
    return result;
}

static Value logical(Elab *e, const Node *operand, const Node *left_node, Value left)
{
    const Type *type = &e->scalars[WEFT_BOOL];
    left = weft_elab_convert(e, left_node, left, type);
    const WeftValue first = (failed(left.type) ? weft_elab_unknown(e, type) : left).leaves[0];
    const WeftOp op = operand->op->op;
    /* Every operation is defined for every input, so only an effect needs a branch. */
    if (!(operand->a->flags & FLAG_EFFECTS))
        return weft_elab_scalar(e, type, weft_elab_eager_logic(e, op, first, operand->a));

    Join join;
    Branch branch;
    weft_elab_open_join(e, &join, operand, type);
    weft_elab_if(e, &branch, op == WEFT_OP_AND ? first : weft_ir_unary(e->ir, WEFT_OP_NOT, first));
    weft_elab_arrive(e, &join, operand,
                     weft_elab_scalar(e, type, weft_elab_condition(e, operand->a)));
    weft_elab_else(e, &branch);
    weft_elab_arrive(e, &join, operand,
                     weft_elab_scalar(e, type, weft_ir_int(e->ir, WEFT_BOOL, op == WEFT_OP_OR)));
    weft_elab_end_if(e, &branch);
    return weft_elab_close_join(e, &join);
}

Value weft_elab_chain(Elab *e, const Node *node)
{
    const Node *left = node->a;
    Value value = weft_elab_expression(e, left);
    for (const Node *operand = node->list; operand; left = operand, operand = operand->next) {
        if (operand->op->group == OPERATOR_LOGICAL)
            value = logical(e, operand, left, value);
        else
            value = weft_elab_binary(e, operand, operand->op, value,
                                     weft_elab_expression(e, operand->a));
    }
    return value;
}

Value weft_elab_cast(Elab *e, const Node *node)
{
    Value value = weft_elab_expression(e, node->a);
    const Type *to = weft_elab_type(e, node->b);
    if (failed(value.type) || failed(to))
        return poison(e);
    const Type *from = value.type, *element = element_of(to);
    if (element_of(from)->kind != TYPE_SCALAR || element->kind != TYPE_SCALAR ||
        (to != element && to->count != from->count) ||
        (element->scalar == WEFT_BOOL && from->scalar != WEFT_BOOL))
        return weft_elab_error(e, node, "'as' cannot turn %s into %s\n%s",
                               weft_elab_type_name(e, from), weft_elab_type_name(e, to),
                               element->scalar == WEFT_BOOL
                                   ? "compare it, as in 'x != 0'"
                                   : "it converts a number, or each number of an array");
    if (from->literal && is_float(element_of(from)) && element->scalar != WEFT_F64)
        value = weft_elab_settle(e, node, value);
    if (from->kind == TYPE_ARRAY && to == element)
        to = weft_elab_array_type(e, node, element, from->count);
    if (is_integer(element))
        weft_elab_check_numbers(e, node, "the number that is cast", value);
    const Value result = weft_elab_value(e, to);
    for (uint32_t i = 0; i < to->leaves; i++)
        result.leaves[i] = weft_ir_cast(e->ir, element->scalar, value.leaves[i]);
    return result;
}
