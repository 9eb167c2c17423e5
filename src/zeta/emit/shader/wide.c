/* Finds the neighbouring loads, and stores, of a buffer or a table that can be one aligned access.
 * The loads move up to the first of them, and the stores down to the last. */
#include "zeta/emit/shader/lowering.h"
#include "zeta/ir/sums.h"

/* How many later accesses to the buffer are looked at for the rest of a group. */
enum { MAX_LOOKAHEAD = 256 };

typedef struct Fact {
    WeftValue next;   /* The next access to the same array. */
    WeftValue arm;    /* The opener or ELSE around it. */
    uint32_t fences;  /* Jumps and barriers so far. No access may move past one. */
    uint32_t divisor; /* 1, 2 or 4: the value is certain to be a multiple of this. */
} Fact;

typedef struct Search {
    WeftLowering *l;
    WeftSum *sums;
    Fact *facts;
} Search;

static uint32_t divisor_of_number(uint32_t number)
{
    number |= WEFT_SHADER_LANES;
    return number & (0 - number);
}

static uint32_t divisor_of(const Search *s, const WeftInst *inst)
{
    const uint32_t a = s->facts[inst->args[0]].divisor, b = s->facts[inst->args[1]].divisor;
    WeftScalar count;
    if (!weft_type_info(inst->type)->is_integer)
        return 1;
    switch (inst->op) {
    case WEFT_OP_CONST:
        return divisor_of_number((uint32_t)inst->imm.u);
    case WEFT_OP_ADD:
    case WEFT_OP_SUB:
    case WEFT_OP_MIN:
    case WEFT_OP_MAX:
    case WEFT_OP_OR:
        return WEFT_MIN(a, b);
    case WEFT_OP_AND:
        return WEFT_MAX(a, b);
    case WEFT_OP_MUL:
        return divisor_of_number(a * b);
    case WEFT_OP_SHL:
        if (!weft_ir_constant(s->l->ir, inst->args[1], &count))
            return a;
        return divisor_of_number(a << (count.u & 7));
    case WEFT_OP_SELECT:
        return WEFT_MIN(b, s->facts[inst->args[2]].divisor);
    case WEFT_OP_CAST:
    case WEFT_OP_BITCAST:
    case WEFT_OP_ASSUME:
        return a;
    default:
        return 1;
    }
}

static void gather_facts(const Search *s, WeftValue *last_access)
{
    const WeftIr *ir = s->l->ir;
    WeftValue arm = 0;
    uint32_t fences = 0;
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        const WeftInst *inst = &ir->insts[v];
        if (inst->op == WEFT_OP_ELSE || inst->op == WEFT_OP_END)
            arm = s->facts[arm].arm;
        fences += inst->op == WEFT_OP_BREAK || inst->op == WEFT_OP_CONTINUE ||
                  inst->op == WEFT_OP_BARRIER;
        s->facts[v] = (Fact){.arm = arm, .fences = fences, .divisor = divisor_of(s, inst)};
        if (inst->op == WEFT_OP_ELSE || weft_op_has(inst->op, WEFT_TRAIT_OPENS))
            arm = v;
        if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH) {
            s->facts[last_access[inst->ref]].next = v;
            last_access[inst->ref] = v;
        }
    }
}

static bool is_candidate(WeftLowering *l, WeftValue value)
{
    const WeftInst *inst = &l->ir->insts[value];
    if ((inst->op != WEFT_OP_LOAD && inst->op != WEFT_OP_STORE) || l->wide[value].lanes)
        return false;
    const WeftArray *array = &l->ir->arrays[inst->ref];
    if (!(inst->flags & WEFT_INST_IN_RANGE) || array->type == WEFT_BOOL ||
        array->kind == WEFT_ARRAY_PRIVATE)
        return false;
    const WeftArrayPlace *place = weft_lower_array_place(l, inst->ref);
    return place->view.space == WEFT_SPACE_BUFFER && !place->packed &&
           weft_type_info(place->view.type)->size == 4;
}

static bool has_aligned_terms(const Search *s, const WeftSum *sum, uint32_t lanes)
{
    for (uint32_t i = 0; i < sum->count; i++) {
        if (sum->terms[i].factor * s->facts[sum->terms[i].value].divisor % lanes)
            return false;
    }
    return true;
}

/* Fills in the other members of the group whose earliest is `first`. */
static bool complete(const Search *s, WeftValue first, WeftWideAccess *wide)
{
    const WeftInst *insts = s->l->ir->insts;
    WeftSum base = s->sums[insts[first].args[0]];
    if (!has_aligned_terms(s, &base, wide->lanes))
        return false;
    wide->members[base.constant % wide->lanes] = first;
    base.constant -= base.constant % wide->lanes;
    uint32_t found = 1;
    WeftValue at = s->facts[first].next;
    for (int step = 0; at && step < MAX_LOOKAHEAD; step++, at = s->facts[at].next) {
        if (s->facts[at].fences != s->facts[first].fences)
            return false;
        int32_t lane;
        const bool related = insts[at].op != WEFT_OP_TAPS &&
                             weft_sum_distance(&base, &s->sums[insts[at].args[0]], &lane);
        if (related && (uint32_t)lane >= wide->lanes)
            continue;
        if (related && !wide->members[lane] && insts[at].op == insts[first].op &&
            s->facts[at].arm == s->facts[first].arm && is_candidate(s->l, at)) {
            wide->members[lane] = at;
            wide->leader = insts[at].op == WEFT_OP_LOAD ? first : at;
            if (++found == wide->lanes)
                return true;
        } else if (insts[first].op == WEFT_OP_STORE ||
                   weft_op_has(insts[at].op, WEFT_TRAIT_WRITES)) {
            return false;
        }
    }
    return false;
}

void weft_lower_find_wide(WeftLowering *l)
{
    const WeftIr *ir = l->ir;
    const Search s = {l, WEFT_NEW(&l->arena, WeftSum, ir->inst_count),
                      WEFT_NEW(&l->arena, Fact, ir->inst_count)};
    WeftValue *last_access = WEFT_NEW(&l->arena, WeftValue, ir->array_count);
    l->failed |= !s.sums || !s.facts || !last_access;
    if (!s.sums || !s.facts || !last_access)
        return;
    weft_ir_sums(ir, s.sums);
    gather_facts(&s, last_access);
    for (uint32_t lanes = WEFT_SHADER_LANES; lanes > 1; lanes /= 2) {
        for (WeftValue v = 1; v < ir->inst_count; v++) {
            WeftWideAccess wide = {.lanes = lanes};
            if (!is_candidate(l, v) || !complete(&s, v, &wide))
                continue;
            for (uint32_t i = 0; i < lanes; i++)
                l->wide[wide.members[i]] = wide;
        }
    }
}
