/* The entry function: its blocks, variables and barriers. */
#include "zeta/emit/spirv/encoder.h"

enum { MAX_DEPTH = 1023 }; /* Of nested regions, by SPIR-V's universal limits. */

typedef struct Region {
    uint32_t merge;
    uint32_t header;    /* Of a loop; 0 for an IF. */
    uint32_t next;      /* A loop's continue block, or an IF's second arm until that begins. */
    uint32_t innermost; /* The depth of the loop that a BREAK here leaves. */
} Region;

typedef struct Body {
    WeftSpvEncoder *e;
    Region *regions; /* Entry 0 is the function. */
    uint32_t depth;
    bool has_jumped; /* The block has ended. */
} Body;

static void put(const Body *b, SpvOp op, const uint32_t *operands, size_t count)
{
    weft_spv_put(b->e, WEFT_SPV_BODY, op, operands, count);
}

static void jump(Body *b, uint32_t target)
{
    if (!b->has_jumped)
        put(b, SpvOpBranch, WEFT_WORDS(target));
    b->has_jumped = true;
}

/* Ends the block with a jump to `target`, unless it has ended, and begins another. */
static void jump_and_begin(Body *b, uint32_t target, uint32_t label)
{
    jump(b, target);
    put(b, SpvOpLabel, WEFT_WORDS(label));
    b->has_jumped = false;
    b->e->line = 0;
}

static void open_region(Body *b, const WeftShaderInst *inst)
{
    Region region = {.innermost = b->regions[b->depth].innermost};
    const uint32_t first = weft_spv_id(b->e);
    region.next = weft_spv_id(b->e);
    region.merge = weft_spv_id(b->e);
    b->depth++;
    if (inst->op == WEFT_SH_LOOP) {
        region.header = weft_spv_id(b->e);
        region.innermost = b->depth;
        jump_and_begin(b, region.header, region.header);
        put(b, SpvOpLoopMerge, WEFT_WORDS(region.merge, region.next, SpvLoopControlMaskNone));
    } else {
        put(b, SpvOpSelectionMerge, WEFT_WORDS(region.merge, SpvSelectionControlMaskNone));
        put(b, SpvOpBranchConditional, WEFT_WORDS(b->e->ids[inst->args[0]], first, region.next));
        b->has_jumped = true;
    }
    jump_and_begin(b, first, first);
    b->regions[b->depth] = region;
}

static void close_region(Body *b)
{
    const Region *region = &b->regions[b->depth--];
    if (region->next)
        jump_and_begin(b, region->header ? region->next : region->merge, region->next);
    jump_and_begin(b, region->header ? region->header : region->merge, region->merge);
}

static void write_control(Body *b, const WeftShaderInst *inst)
{
    Region *region = &b->regions[b->depth];
    switch (inst->op) {
    case WEFT_SH_ELSE:
        jump_and_begin(b, region->merge, region->next);
        region->next = 0;
        break;
    case WEFT_SH_END:
        close_region(b);
        break;
    case WEFT_SH_BREAK:
        jump(b, b->regions[region->innermost].merge);
        break;
    case WEFT_SH_CONTINUE:
        jump(b, b->regions[region->innermost].next);
        break;
    default:
        open_region(b, inst);
    }
}

static void write_barrier(const Body *b, const WeftShaderInst *inst)
{
    const uint32_t scope = weft_spv_word(b->e, SpvScopeWorkgroup);
    const uint32_t semantics = weft_spv_word(
        b->e, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask |
                  (inst->ref ? SpvMemorySemanticsUniformMemoryMask : 0));
    put(b, SpvOpControlBarrier, WEFT_WORDS(scope, scope, semantics));
}

static uint32_t declare_variable(WeftSpvEncoder *e, WeftType type)
{
    const uint32_t pointer = weft_spv_pointer(e, SpvStorageClassFunction, weft_spv_type(e, type));
    const uint32_t id = weft_spv_id(e);
    weft_spv_put(e, WEFT_SPV_LOCALS, SpvOpVariable,
                 WEFT_WORDS(pointer, id, SpvStorageClassFunction));
    return id;
}

static uint32_t write_inst(Body *b, const WeftShaderInst *inst)
{
    WeftSpvEncoder *e = b->e;
    if (inst->op >= WEFT_SH_ADD && inst->op <= WEFT_SH_BITCAST)
        return weft_spv_arithmetic(e, inst);
    if (inst->op >= WEFT_SH_LENGTH && inst->op <= WEFT_SH_ATOMIC_COMPARE_EXCHANGE)
        return weft_spv_access(e, inst);
    if (inst->op >= WEFT_SH_LOCAL_ID && inst->op <= WEFT_SH_LOCAL_INDEX)
        return weft_spv_read_builtin(e, inst);
    switch (inst->op) {
    case WEFT_SH_CONST:
        return weft_spv_constant(e, inst->type, inst->bits);
    case WEFT_SH_ARG:
        return weft_spv_read_arg(e, inst);
    case WEFT_SH_VAR:
        return declare_variable(e, inst->type);
    case WEFT_SH_GET:
        return weft_spv_value(e, SpvOpLoad, weft_spv_type(e, inst->type),
                              WEFT_WORDS(e->ids[inst->args[0]]));
    case WEFT_SH_SET:
        put(b, SpvOpStore, WEFT_WORDS(e->ids[inst->args[0]], e->ids[inst->args[1]]));
        return 0;
    case WEFT_SH_BARRIER:
        write_barrier(b, inst);
        return 0;
    default:
        write_control(b, inst);
        return 0;
    }
}

WeftStatus weft_spv_write_body(WeftSpvEncoder *e, WeftError *err)
{
    Body b = {.e = e, .regions = WEFT_NEW(&e->arena, Region, MAX_DEPTH + 1)};
    if (!b.regions)
        return weft_fail_memory(err);
    const uint32_t nothing = weft_spv_type(e, WEFT_VOID);
    const uint32_t signature = weft_spv_shared(e, SpvOpTypeFunction, 0, WEFT_WORDS(nothing));
    const uint32_t start = weft_spv_id(e);
    weft_spv_put(e, WEFT_SPV_LOCALS, SpvOpFunction,
                 WEFT_WORDS(nothing, e->main, SpvFunctionControlMaskNone, signature));
    weft_spv_put(e, WEFT_SPV_LOCALS, SpvOpLabel, WEFT_WORDS(start));
    for (size_t v = 1; v < e->shader->inst_count; v++) {
        const WeftShaderInst *inst = &e->shader->insts[v];
        if (b.depth == MAX_DEPTH && (inst->op == WEFT_SH_IF || inst->op == WEFT_SH_LOOP))
            return weft_fail(
                err, WEFT_UNSUPPORTED,
                "%s: branches and loops nest over %d deep, which SPIR-V does not allow",
                e->ir->name, MAX_DEPTH);
        if (inst->op != WEFT_SH_CONST && !b.has_jumped)
            weft_spv_mark_line(e, inst->line);
        e->ids[v] = write_inst(&b, inst);
    }
    put(&b, SpvOpReturn, NULL, 0);
    put(&b, SpvOpFunctionEnd, NULL, 0);
    return WEFT_OK;
}
