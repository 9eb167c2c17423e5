/* `noise(p, seed)`. Its values are part of the language, and docs/zeta-reference.md defines them.
 *
 * The seed and the row choose two keys, so along a row each sample costs one hash. With one key,
 * some rows of a picture would be shifted copies of others. */
#include "zeta/front/elab.h"

static WeftValue with(WeftIr *ir, WeftOp op, WeftValue value, uint32_t constant)
{
    return weft_ir_binary(ir, op, value, weft_ir_int(ir, WEFT_U32, constant));
}

static WeftValue fold(WeftIr *ir, WeftValue value, uint32_t bits)
{
    return weft_ir_binary(ir, WEFT_OP_XOR, value, with(ir, WEFT_OP_SHR, value, bits));
}

/* Of `value + offset`. The constants are those of Chris Wellons's `triple32`, which is in the
 * public domain. The key goes in after its first round. */
static WeftValue hash(WeftIr *ir, WeftValue value, WeftValue offset, WeftValue key)
{
    value = weft_ir_binary(ir, WEFT_OP_ADD, value, offset);
    value = with(ir, WEFT_OP_MUL, fold(ir, value, 17), 0xED5AD4BB);
    value = weft_ir_binary(ir, WEFT_OP_XOR, value, key);
    value = with(ir, WEFT_OP_MUL, fold(ir, value, 11), 0xAC4C1B51);
    value = with(ir, WEFT_OP_MUL, fold(ir, value, 15), 0x31848BAB);
    return fold(ir, value, 14);
}

static bool are_integers(Elab *e, const Node *place, const Type *position, const Type *seed)
{
    if (failed(position) || failed(seed))
        return false;
    if (!is_integer(element_of(position)) ||
        (position->kind == TYPE_ARRAY && (!is_vector(position) || position->count > 3)))
        weft_elab_error(e, place, "noise's position is one to three integers, not %s\n%s",
                        weft_elab_type_name(e, position),
                        is_float(element_of(position)) ? "convert it with '.floor() as i32'"
                                                       : "write it as [x, y]");
    else if (!is_integer(seed))
        weft_elab_error(e, place->next,
                        "noise's seed is an integer, not %s\nsrc.index gives each frame its own",
                        weft_elab_type_name(e, seed));
    else
        return true;
    return false;
}

Value weft_elab_noise(Elab *e, const Node *call)
{
    const Value position = weft_elab_expression(e, call->list);
    const Value given = weft_elab_expression(e, call->list->next);
    if (!are_integers(e, call->list, position.type, given.type))
        return poison(e);
    WeftIr *ir = e->ir;
    const WeftValue zero = weft_ir_int(ir, WEFT_U32, 0);
    WeftValue at[3] = {zero, zero, zero};
    for (uint32_t i = 0; i < position.type->leaves; i++)
        at[i] = weft_ir_cast(ir, WEFT_U32, position.leaves[i]);
    const WeftValue seed = weft_ir_cast(ir, WEFT_U32, given.leaves[0]);
    const WeftValue sheet = hash(ir, seed, weft_ir_int(ir, WEFT_U32, 0x9E3779B9), at[2]);
    const WeftValue row = hash(ir, at[1], sheet, seed);
    const WeftValue bits = hash(ir, at[0], row, hash(ir, row, zero, sheet));
    /* An f32 holds 24 bits exactly. */
    const WeftValue whole = weft_ir_cast(ir, WEFT_I32, with(ir, WEFT_OP_SHR, bits, 8));
    const WeftValue step = weft_ir_float(ir, WEFT_F32, 0x1p-24);
    return weft_elab_scalar(
        e, &e->scalars[WEFT_F32],
        weft_ir_binary(ir, WEFT_OP_MUL, weft_ir_cast(ir, WEFT_F32, whole), step));
}
