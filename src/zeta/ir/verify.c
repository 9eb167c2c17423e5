/* The rules of ir.h, as checks. */
#include <inttypes.h>
#include <math.h>

#include "zeta/ir/builder.h"
#include "zeta/ir/pipeline.h"

static const char *const wrong_operand = "an operand has the wrong type";

static const char *require(bool holds, const char *fault)
{
    return holds ? NULL : fault;
}

static bool is_absent_or(WeftType operand, WeftType wanted)
{
    return operand == WEFT_VOID || operand == wanted;
}

static const char *constant_fault(const WeftInst *inst)
{
    if (inst->type == WEFT_F32)
        return require(isnan(inst->imm.f) || (float)inst->imm.f == inst->imm.f,
                       "the constant is not an f32");
    return require(weft_scalar_wrap(inst->type, inst->imm.u).u == inst->imm.u,
                   "the constant is outside its type");
}

static const char *array_fault(const WeftIr *ir, const WeftInst *inst, const WeftType *operands)
{
    if (inst->ref >= ir->array_count)
        return "there is no such array";
    const WeftArray *array = &ir->arrays[inst->ref];
    if (inst->op == WEFT_OP_LENGTH)
        return NULL;
    if (inst->op == WEFT_OP_TAPS) {
        if (inst->imm.u >= ir->taps_count)
            return "there are no such taps";
        if (array->type != (inst->type == WEFT_I32 ? WEFT_I16 : WEFT_F32) ||
            ir->taps[inst->imm.u].type != array->type)
            return "the array, the weights and the result do not match";
        return require(operands[0] == WEFT_I32 && operands[1] == WEFT_I32, wrong_operand);
    }
    if (operands[0] != WEFT_I32 && operands[0] != WEFT_U32)
        return "the index is not an i32 or a u32";
    if (inst->op != WEFT_OP_LOAD && weft_array_is_read_only(array))
        return "the array is read-only";
    if (!is_absent_or(operands[1], array->type) || !is_absent_or(operands[2], array->type))
        return wrong_operand;
    return require(inst->op == WEFT_OP_STORE || inst->type == array->type,
                   "the result does not have the array's type");
}

static const char *operand_fault(const WeftIr *ir, const WeftInst *inst, const WeftType *operands)
{
    const WeftType a = operands[0], b = operands[1], c = operands[2];
    switch (inst->op) {
    case WEFT_OP_CONST:
        return constant_fault(inst);
    case WEFT_OP_PARAM:
        return require(inst->ref < ir->param_count && ir->params[inst->ref].type == inst->type,
                       "there is no such parameter of this type");
    case WEFT_OP_SELECT:
        return require(a == WEFT_BOOL && b == inst->type && c == inst->type, wrong_operand);
    case WEFT_OP_CAST:
        return NULL;
    case WEFT_OP_BITCAST:
        return require(a != WEFT_BOOL &&
                           weft_type_info(a)->size == weft_type_info(inst->type)->size,
                       wrong_operand);
    case WEFT_OP_SET:
        return require(a == b, wrong_operand);
    case WEFT_OP_IF:
        return require(a == WEFT_BOOL, wrong_operand);
    case WEFT_OP_LOCAL_ID:
    case WEFT_OP_GROUP_ID:
    case WEFT_OP_GROUP_COUNT:
    case WEFT_OP_COORD:
        return require(inst->ref < (inst->op == WEFT_OP_COORD ? 2u : 3u), "there is no such axis");
    case WEFT_OP_READ:
        if (inst->imm.u >= WEFT_MAX_CHANNELS)
            return "there is no such channel";
        return require(a == WEFT_I32 && b == WEFT_I32, wrong_operand);
    case WEFT_OP_OUTPUT:
        return require(inst->ref < WEFT_MAX_CHANNELS, "there is no such channel");
    default:
        break;
    }
    if (inst->op == WEFT_OP_ASSUME &&
        !(weft_ir_constant(ir, inst->args[1], NULL) && weft_ir_constant(ir, inst->args[2], NULL)))
        return "a bound is not a constant";
    const WeftType wanted = weft_op_has(inst->op, WEFT_TRAIT_COMPARES) ? a : inst->type;
    return require(is_absent_or(a, wanted) && is_absent_or(b, wanted) && is_absent_or(c, wanted),
                   wrong_operand);
}

const char *weft_inst_fault(const WeftIr *ir, const WeftInst *inst)
{
    if ((unsigned)inst->op >= WEFT_OP_COUNT || (unsigned)inst->type >= WEFT_TYPE_COUNT)
        return "the operation or the type is unknown";
    const WeftOpInfo *info = weft_op_info(inst->op);
    if (!(info->types >> inst->type & 1))
        return "the operation cannot have this type";
    WeftType operands[3] = {WEFT_VOID, WEFT_VOID, WEFT_VOID};
    for (int i = 0; i < 3; i++) {
        if (i >= info->operands) {
            if (inst->args[i])
                return "there are too many operands";
            continue;
        }
        const WeftInst *operand = &ir->insts[inst->args[i]];
        const bool wants_variable = i == 0 && (inst->op == WEFT_OP_GET || inst->op == WEFT_OP_SET);
        if (operand->type == WEFT_VOID || operand->op == WEFT_OP_NONE)
            return "an operand is not a value";
        if (wants_variable != (operand->op == WEFT_OP_VAR))
            return wants_variable ? "the operand is not a variable"
                                  : "a variable is used as a value";
        operands[i] = operand->type;
    }
    return info->traits & WEFT_TRAIT_ARRAY ? array_fault(ir, inst, operands)
                                           : operand_fault(ir, inst, operands);
}

typedef struct Scope {
    WeftValue arm;  /* The opener or ELSE around the instruction. */
    WeftValue loop; /* For an opener or an ELSE: the innermost loop around its arm. */
    bool closed;
} Scope;

typedef struct ArrayUse {
    bool used;
    WeftValue each;                /* Around its first use. */
    WeftValue read_in, written_in; /* The last EACH to do so. */
} ArrayUse;

typedef struct Verifier {
    const WeftIr *ir;
    Scope *scopes;
    ArrayUse *uses;
    WeftValue arm, each;
    uint32_t outputs; /* A bit per channel. */
    bool has_jumped, is_kernel, is_stage;
} Verifier;

static const char *check_operands(const Verifier *v, WeftValue value)
{
    const WeftInst *inst = &v->ir->insts[value];
    for (size_t i = 0; i < WEFT_COUNT(inst->args); i++) {
        if (inst->args[i] >= value)
            return "an operand is not made before its use";
        /* A loop's counter ends with the loop itself. */
        const Scope *scope = &v->scopes[inst->args[i]];
        if (scope->closed || v->scopes[scope->arm].closed)
            return "an operand's region has ended";
    }
    return weft_inst_fault(v->ir, inst);
}

static const char *check_region(Verifier *v, WeftValue value)
{
    const WeftIr *ir = v->ir;
    const WeftOp op = ir->insts[value].op;
    Scope *scopes = v->scopes;
    if (op == WEFT_OP_ELSE || op == WEFT_OP_END) {
        if (!v->arm || (op == WEFT_OP_ELSE && ir->insts[v->arm].op != WEFT_OP_IF))
            return "no region of the right kind is open";
        if (v->arm == v->each)
            v->each = 0;
        scopes[v->arm].closed = true;
        v->arm = scopes[v->arm].arm;
        v->has_jumped = false;
    } else if (v->has_jumped && op != WEFT_OP_CONST) {
        return "it follows a break or a continue";
    }
    const WeftValue loop = scopes[v->arm].loop;
    scopes[value].arm = op == WEFT_OP_CONST ? 0 : v->arm;
    if (op == WEFT_OP_BREAK || op == WEFT_OP_CONTINUE) {
        v->has_jumped = true;
        return require(loop && loop != v->each, "it is not directly within a loop or a for");
    }
    if (op == WEFT_OP_EACH) {
        if (v->each)
            return "it is within another each";
        if (ir->workgroup[0] != 1 || ir->workgroup[1] != 1 || ir->workgroup[2] != 1)
            return "the workgroup is not 1, 1, 1";
        v->each = value;
    }
    if (op == WEFT_OP_ELSE || weft_op_has(op, WEFT_TRAIT_OPENS)) {
        scopes[value].loop = weft_op_has(op, WEFT_TRAIT_REPEATS) ? value : loop;
        v->arm = value;
    }
    return NULL;
}

static const char *check_access(Verifier *v, const WeftInst *inst)
{
    ArrayUse *use = &v->uses[inst->ref];
    const bool is_private = v->ir->arrays[inst->ref].kind == WEFT_ARRAY_PRIVATE;
    if (!use->used)
        *use = (ArrayUse){.used = true, .each = v->each};
    if (is_private)
        return require(use->each == v->each, "the private array is used in an each and outside it");
    if (inst->op != WEFT_OP_STORE)
        use->read_in = v->each;
    if (weft_op_has(inst->op, WEFT_TRAIT_WRITES))
        use->written_in = v->each;
    const bool repeats = v->each && v->ir->insts[v->each].flags & WEFT_INST_REPEATABLE;
    return require(!repeats || use->read_in != v->each || use->written_in != v->each,
                   "a repeatable each both reads and writes the array");
}

static const char *check_context(Verifier *v, const WeftInst *inst)
{
    v->is_kernel |= inst->op >= WEFT_OP_LOCAL_ID && inst->op <= WEFT_OP_BARRIER;
    v->is_stage |= inst->op >= WEFT_OP_COORD;
    if (v->is_kernel && v->is_stage)
        return "operations of kernels and of stages are mixed";
    if (inst->op == WEFT_OP_SET && inst->args[0] < v->each)
        return "an each sets a variable from outside it";
    if (inst->op == WEFT_OP_OUTPUT) {
        if (v->arm || v->outputs >> inst->ref & 1)
            return v->arm ? "it is within a region" : "the channel is given twice";
        v->outputs |= 1u << inst->ref;
    }
    const bool accesses = weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH;
    return accesses ? check_access(v, inst) : NULL;
}

static const char *check_declarations(const WeftIr *ir)
{
    if (!ir->workgroup[0] || !ir->workgroup[1] || !ir->workgroup[2])
        return "the workgroup is empty";
    for (size_t i = 0; i < ir->array_count; i++) {
        const WeftArray *array = &ir->arrays[i];
        if (!weft_type_info(array->type)->size || array->length > INT32_MAX ||
            (array->kind == WEFT_ARRAY_BUFFER && array->length))
            return "an array has a wrong type or length";
    }
    for (size_t i = 0; i < ir->taps_count; i++) {
        if (!ir->taps[i].outputs || !ir->taps[i].count)
            return "a table of taps is empty";
    }
    return NULL;
}

static WeftStatus check_all(Verifier *v, WeftError *err)
{
    const WeftIr *ir = v->ir;
    const char *fault = check_declarations(ir);
    for (WeftValue value = 1; !fault && value < ir->inst_count; value++) {
        const WeftInst *inst = &ir->insts[value];
        if (inst->op == WEFT_OP_NONE)
            continue;
        fault = check_operands(v, value);
        if (!fault)
            fault = check_region(v, value);
        if (!fault)
            fault = check_context(v, inst);
        if (fault)
            return weft_fail(err, WEFT_FAILED, "%s: internal error: %%%" PRIu32 " = %s %s: %s",
                             ir->name, value, weft_op_info(inst->op)->name,
                             weft_type_info(inst->type)->name, fault);
    }
    if (!fault && v->arm)
        fault = "a region has no end";
    return fault ? weft_fail(err, WEFT_FAILED, "%s: internal error: %s", ir->name, fault) : WEFT_OK;
}

WeftStatus weft_ir_verify(const WeftIr *ir, WeftError *err)
{
    WeftStatus status = weft_ir_status(ir, err);
    if (status != WEFT_OK)
        return status;
    WeftArena arena = {0};
    Verifier v = {.ir = ir,
                  .scopes = WEFT_NEW(&arena, Scope, ir->inst_count),
                  .uses = WEFT_NEW(&arena, ArrayUse, ir->array_count)};
    status = v.scopes && v.uses ? check_all(&v, err) : weft_fail_memory(err);
    weft_arena_release(&arena);
    return status;
}
