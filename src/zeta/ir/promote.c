/* A PRIVATE array with only constant indices becomes one variable per element that is used. */
#include "zeta/ir/rebuild.h"

enum { MAX_PROMOTED_LENGTH = 4096 };

typedef struct Candidate {
    bool refused;
    WeftValue *variables; /* Per element. */
} Candidate;

static bool is_access(const WeftInst *inst)
{
    return weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH;
}

static void choose(WeftRebuild *r, Candidate *candidates)
{
    const WeftIr *from = r->from;
    for (WeftValue v = 1; v < from->inst_count; v++) {
        const WeftInst *inst = &from->insts[v];
        if (!is_access(inst))
            continue;
        const WeftArray *array = &from->arrays[inst->ref];
        candidates[inst->ref].refused |= array->kind != WEFT_ARRAY_PRIVATE ||
                                         array->length > MAX_PROMOTED_LENGTH ||
                                         (inst->op != WEFT_OP_LOAD && inst->op != WEFT_OP_STORE) ||
                                         !weft_ir_constant(from, inst->args[0], NULL);
    }
}

/* The variable for what `inst` accesses. NULL if its index is out of range, or memory runs out. */
static WeftValue *variable_of(WeftRebuild *r, Candidate *candidate, const WeftInst *inst)
{
    const uint32_t length = r->from->arrays[inst->ref].length;
    const uint64_t index = r->from->insts[inst->args[0]].imm.u;
    if (!candidate->variables)
        candidate->variables = weft_rebuild_alloc(r, length, sizeof(WeftValue));
    return candidate->variables && index < length ? &candidate->variables[index] : NULL;
}

/* Declares the variables that are used from `begin` to `end`, outside any EACH in between. */
static void declare(WeftRebuild *r, Candidate *candidates, WeftValue begin, WeftValue end)
{
    for (WeftValue v = begin; v < end; v++) {
        const WeftInst *inst = &r->from->insts[v];
        if (inst->op == WEFT_OP_EACH)
            v = r->partners[v];
        if (!is_access(inst) || candidates[inst->ref].refused)
            continue;
        WeftValue *variable = variable_of(r, &candidates[inst->ref], inst);
        if (variable && !*variable)
            *variable = weft_ir_append(
                r->to, (WeftInst){.op = WEFT_OP_VAR, .type = r->from->arrays[inst->ref].type});
    }
}

void weft_pass_promote(WeftRebuild *r)
{
    const WeftIr *from = r->from;
    Candidate *candidates = weft_rebuild_alloc(r, from->array_count, sizeof *candidates);
    if (!candidates)
        return;
    choose(r, candidates);
    declare(r, candidates, 1, (WeftValue)from->inst_count);
    for (WeftValue v = 1; v < from->inst_count; v++) {
        const WeftInst *inst = &from->insts[v];
        r->to->line = inst->line;
        if (!is_access(inst) || candidates[inst->ref].refused) {
            weft_rebuild_copy(r, v);
            if (inst->op == WEFT_OP_EACH)
                declare(r, candidates, v + 1, r->partners[v]);
            continue;
        }
        const WeftValue *variable = variable_of(r, &candidates[inst->ref], inst);
        if (inst->op == WEFT_OP_LOAD)
            r->map[v] = variable ? weft_ir_unary(r->to, WEFT_OP_GET, *variable)
                                 : weft_ir_int(r->to, inst->type, 0);
        else if (variable)
            weft_ir_binary(r->to, WEFT_OP_SET, *variable, weft_rebuild_value(r, inst->args[1]));
        r->restructured = true;
    }
}
