/* The module's variables, and the accesses to them. Memory is declared with the kernel's own types,
 * signs included, so that a debugger and a host's reflection show them. */
#include <stdio.h>

#include "zeta/emit/spirv/encoder.h"
#include "zeta/ir/ops.h"

static const SpvStorageClass classes[] = {
    [WEFT_SPACE_BUFFER] = SpvStorageClassStorageBuffer,
    [WEFT_SPACE_SHARED] = SpvStorageClassWorkgroup,
    [WEFT_SPACE_PRIVATE] = SpvStorageClassPrivate,
    [WEFT_SPACE_CONSTANT] = SpvStorageClassPrivate,
};

static const SpvOp atomics[WEFT_SH_COUNT] = {
    [WEFT_SH_ATOMIC_LOAD] = SpvOpAtomicLoad,
    [WEFT_SH_ATOMIC_ADD] = SpvOpAtomicIAdd,
    [WEFT_SH_ATOMIC_MIN] = SpvOpAtomicUMin,
    [WEFT_SH_ATOMIC_MAX] = SpvOpAtomicUMax,
    [WEFT_SH_ATOMIC_SIGNED_MIN] = SpvOpAtomicSMin,
    [WEFT_SH_ATOMIC_SIGNED_MAX] = SpvOpAtomicSMax,
    [WEFT_SH_ATOMIC_AND] = SpvOpAtomicAnd,
    [WEFT_SH_ATOMIC_OR] = SpvOpAtomicOr,
    [WEFT_SH_ATOMIC_XOR] = SpvOpAtomicXor,
    [WEFT_SH_ATOMIC_EXCHANGE] = SpvOpAtomicExchange,
    [WEFT_SH_ATOMIC_COMPARE_EXCHANGE] = SpvOpAtomicCompareExchange,
};

static const struct {
    SpvBuiltIn builtin;
    uint32_t lanes;
    const char *name;
} builtins[WEFT_SPV_BUILTINS] = {
    {SpvBuiltInLocalInvocationId, 3, "local_id"},
    {SpvBuiltInWorkgroupId, 3, "group_id"},
    {SpvBuiltInNumWorkgroups, 3, "group_count"},
    {SpvBuiltInLocalInvocationIndex, 1, "local_index"},
};

static void decorate(WeftSpvEncoder *e, const uint32_t *operands, size_t count)
{
    weft_spv_put(e, WEFT_SPV_DECORATIONS, SpvOpDecorate, operands, count);
}

static uint32_t declare(WeftSpvEncoder *e, const char *name, SpvStorageClass storage, uint32_t type,
                        uint32_t initial)
{
    const uint32_t pointer = weft_spv_pointer(e, storage, type), id = weft_spv_id(e);
    const uint32_t operands[] = {pointer, id, storage, initial};
    weft_spv_put(e, WEFT_SPV_GLOBALS, SpvOpVariable, operands, initial ? 4 : 3);
    weft_spv_put_text(e, WEFT_SPV_NAMES, SpvOpName, WEFT_WORDS(id), name);
    return id;
}

static void describe_member(WeftSpvEncoder *e, uint32_t block, uint32_t member, const char *name,
                            uint32_t offset, bool read_only)
{
    weft_spv_put_text(e, WEFT_SPV_NAMES, SpvOpMemberName, WEFT_WORDS(block, member), name);
    weft_spv_put(e, WEFT_SPV_DECORATIONS, SpvOpMemberDecorate,
                 WEFT_WORDS(block, member, SpvDecorationOffset, offset));
    if (read_only)
        weft_spv_put(e, WEFT_SPV_DECORATIONS, SpvOpMemberDecorate,
                     WEFT_WORDS(block, member, SpvDecorationNonWritable));
}

static uint32_t declare_block(WeftSpvEncoder *e, const char *name, uint32_t block, uint32_t binding)
{
    const bool is_bound = binding != WEFT_SPIRV_NO_BINDING;
    const uint32_t id = declare(
        e, name, is_bound ? SpvStorageClassStorageBuffer : SpvStorageClassPushConstant, block, 0);
    weft_spv_put_text(e, WEFT_SPV_NAMES, SpvOpName, WEFT_WORDS(block), name);
    decorate(e, WEFT_WORDS(block, SpvDecorationBlock));
    if (is_bound) {
        decorate(e, WEFT_WORDS(id, SpvDecorationDescriptorSet, 0));
        decorate(e, WEFT_WORDS(id, SpvDecorationBinding, binding));
    }
    return id;
}

static bool has_other_view(const WeftShader *shader, const WeftShaderView *view)
{
    for (size_t i = 0; i < shader->view_count; i++) {
        const WeftShaderView *other = &shader->views[i];
        if (other != view && other->space == view->space && other->binding == view->binding)
            return true;
    }
    return false;
}

static uint32_t declare_buffer(WeftSpvEncoder *e, const WeftShaderView *view)
{
    const uint32_t element = weft_spv_vector(e, view->type, view->lanes);
    const uint32_t array = weft_spv_id(e), block = weft_spv_id(e);
    const uint32_t stride = weft_type_info(view->type)->size * view->lanes;
    weft_spv_put(e, WEFT_SPV_GLOBALS, SpvOpTypeRuntimeArray, WEFT_WORDS(array, element));
    weft_spv_put(e, WEFT_SPV_GLOBALS, SpvOpTypeStruct, WEFT_WORDS(block, array));
    decorate(e, WEFT_WORDS(array, SpvDecorationArrayStride, stride));
    describe_member(e, block, 0, "elements", 0, !view->writable);
    const uint32_t id = declare_block(e, view->name, block, view->binding);
    const bool is_aliased = view->writable && has_other_view(e->shader, view);
    decorate(e, WEFT_WORDS(id, is_aliased ? SpvDecorationAliased : SpvDecorationRestrict));
    if (view->coherent)
        weft_spv_put(e, WEFT_SPV_DECORATIONS, SpvOpMemberDecorate,
                     WEFT_WORDS(block, 0, SpvDecorationCoherent));
    return id;
}

static uint32_t array_type(WeftSpvEncoder *e, const WeftShaderView *view)
{
    const uint32_t element = weft_spv_type(e, view->type), length = weft_spv_word(e, view->length);
    return weft_spv_shared(e, SpvOpTypeArray, 0, WEFT_WORDS(element, length));
}

static uint32_t constant_array(WeftSpvEncoder *e, const WeftShaderView *view)
{
    const WeftType bits = weft_type_info(view->type)->size == 8 ? WEFT_U64 : WEFT_U32;
    uint32_t *operands = WEFT_NEW(&e->arena, uint32_t, view->length + 2);
    e->failed |= !operands;
    if (!operands)
        return 0;
    operands[0] = array_type(e, view);
    operands[1] = weft_spv_id(e);
    for (uint32_t i = 0; i < view->length; i++)
        operands[2 + i] = weft_spv_constant(e, view->type, weft_scalar_load(bits, view->data, i).u);
    weft_spv_put(e, WEFT_SPV_GLOBALS, SpvOpConstantComposite, operands, view->length + 2);
    return operands[1];
}

static WeftType stored_type(const WeftShaderArg *arg)
{
    const WeftTypeInfo *info = weft_type_info(arg->type);
    if (info->size >= 4)
        return arg->type;
    return info->is_signed ? WEFT_I32 : WEFT_U32;
}

static void declare_args(WeftSpvEncoder *e, uint32_t binding)
{
    static const char *const hidden[] = {[WEFT_SHADER_LENGTH] = "length",
                                         [WEFT_SHADER_FIRST_GROUP] = "first_group",
                                         [WEFT_SHADER_GROUP_COUNT] = "group_count"};
    const size_t count = e->shader->arg_count;
    const bool is_bound = binding != WEFT_SPIRV_NO_BINDING;
    uint32_t *operands = WEFT_NEW(&e->arena, uint32_t, count + 1);
    e->failed |= !operands;
    if (!operands)
        return;
    const uint32_t block = operands[0] = weft_spv_id(e);
    for (uint32_t i = 0; i < count; i++) {
        const WeftShaderArg *arg = &e->shader->args[i];
        char name[32];
        if (arg->kind != WEFT_SHADER_PARAM)
            (void)snprintf(name, sizeof name, "%s_%u", hidden[arg->kind], (unsigned)arg->index);
        operands[1 + i] = weft_spv_type(e, stored_type(arg));
        describe_member(e, block, i,
                        arg->kind == WEFT_SHADER_PARAM ? e->ir->params[arg->index].name : name,
                        arg->offset, is_bound);
    }
    weft_spv_put(e, WEFT_SPV_GLOBALS, SpvOpTypeStruct, operands, count + 1);
    e->args = declare_block(e, "arguments", block, binding);
    e->arg_class = is_bound ? SpvStorageClassStorageBuffer : SpvStorageClassPushConstant;
}

void weft_spv_declare_memory(WeftSpvEncoder *e, uint32_t arg_binding)
{
    for (size_t i = 0; i < e->shader->view_count; i++) {
        const WeftShaderView *view = &e->shader->views[i];
        if (view->space == WEFT_SPACE_BUFFER) {
            e->views[i] = declare_buffer(e, view);
            continue;
        }
        const uint32_t initial = view->data ? constant_array(e, view) : 0;
        e->views[i] = declare(e, view->name, classes[view->space], array_type(e, view), initial);
    }
    if (e->shader->arg_count)
        declare_args(e, arg_binding);
}

/* Between a type in memory and the type of the values that hold it. */
static uint32_t convert(WeftSpvEncoder *e, uint32_t value, WeftType from, WeftType to)
{
    const WeftTypeInfo *a = weft_type_info(from), *b = weft_type_info(to);
    if (from == to)
        return value;
    const SpvOp op = a->size == b->size             ? SpvOpBitcast
                     : a->is_signed || b->is_signed ? SpvOpSConvert
                                                    : SpvOpUConvert;
    return weft_spv_value(e, op, weft_spv_type(e, to), WEFT_WORDS(value));
}

static uint32_t element_pointer(WeftSpvEncoder *e, const WeftShaderInst *inst)
{
    const WeftShaderView *view = &e->shader->views[inst->ref];
    const uint32_t type =
        weft_spv_pointer(e, classes[view->space], weft_spv_vector(e, view->type, view->lanes));
    const uint32_t variable = e->views[inst->ref], index = e->ids[inst->args[0]];
    if (view->space != WEFT_SPACE_BUFFER)
        return weft_spv_value(e, SpvOpAccessChain, type, WEFT_WORDS(variable, index));
    const uint32_t member = weft_spv_word(e, 0);
    return weft_spv_value(e, SpvOpAccessChain, type, WEFT_WORDS(variable, member, index));
}

static uint32_t stored_operand(WeftSpvEncoder *e, const WeftShaderInst *inst, size_t operand)
{
    const WeftType type = e->shader->views[inst->ref].type;
    return convert(e, e->ids[inst->args[operand]], weft_shader_type(type), type);
}

static void store(WeftSpvEncoder *e, const WeftShaderInst *inst, const WeftShaderView *view)
{
    uint32_t lanes[WEFT_SHADER_LANES] = {0};
    for (uint32_t i = 0; i < view->lanes; i++)
        lanes[i] = stored_operand(e, inst, 1 + i);
    if (view->lanes > 1)
        lanes[0] = weft_spv_value(e, SpvOpCompositeConstruct,
                                  weft_spv_vector(e, view->type, view->lanes), lanes, view->lanes);
    const uint32_t pointer = element_pointer(e, inst);
    weft_spv_put(e, WEFT_SPV_BODY, SpvOpStore, WEFT_WORDS(pointer, lanes[0]));
}

static uint32_t atomic(WeftSpvEncoder *e, const WeftShaderInst *inst, const WeftShaderView *view)
{
    uint32_t operands[6] = {element_pointer(e, inst)};
    size_t count = 1;
    operands[count++] =
        weft_spv_word(e, view->space == WEFT_SPACE_BUFFER ? SpvScopeDevice : SpvScopeWorkgroup);
    const uint32_t relaxed = weft_spv_word(e, SpvMemorySemanticsMaskNone);
    operands[count++] = relaxed;
    if (inst->args[2]) {
        operands[count++] = relaxed;
        operands[count++] = stored_operand(e, inst, 2);
    }
    if (inst->args[1])
        operands[count++] = stored_operand(e, inst, 1);
    return weft_spv_value(e, atomics[inst->op], weft_spv_type(e, view->type), operands, count);
}

uint32_t weft_spv_access(WeftSpvEncoder *e, const WeftShaderInst *inst)
{
    const WeftShaderView *view = &e->shader->views[inst->ref];
    const uint32_t variable = e->views[inst->ref];
    uint32_t id;
    switch (inst->op) {
    case WEFT_SH_LENGTH:
        return weft_spv_value(e, SpvOpArrayLength, weft_spv_type(e, WEFT_U32),
                              WEFT_WORDS(variable, 0));
    case WEFT_SH_CLEAR:
        id = weft_spv_shared(e, SpvOpConstantNull, array_type(e, view), NULL, 0);
        weft_spv_put(e, WEFT_SPV_BODY, SpvOpStore, WEFT_WORDS(variable, id));
        return 0;
    case WEFT_SH_STORE:
        store(e, inst, view);
        return 0;
    case WEFT_SH_LOAD:
        id = element_pointer(e, inst);
        id = weft_spv_value(e, SpvOpLoad, weft_spv_vector(e, view->type, view->lanes),
                            WEFT_WORDS(id));
        if (view->lanes > 1)
            return id;
        break;
    case WEFT_SH_LANE:
        id = weft_spv_value(e, SpvOpCompositeExtract, weft_spv_type(e, view->type),
                            WEFT_WORDS(e->ids[inst->args[0]], (uint32_t)inst->bits));
        break;
    default:
        id = atomic(e, inst, view);
    }
    return convert(e, id, view->type, inst->type);
}

uint32_t weft_spv_read_arg(WeftSpvEncoder *e, const WeftShaderInst *inst)
{
    const WeftType stored = stored_type(&e->shader->args[inst->ref]);
    const uint32_t type = weft_spv_type(e, stored), member = weft_spv_word(e, inst->ref);
    const uint32_t pointer = weft_spv_value(
        e, SpvOpAccessChain, weft_spv_pointer(e, e->arg_class, type), WEFT_WORDS(e->args, member));
    return convert(e, weft_spv_value(e, SpvOpLoad, type, WEFT_WORDS(pointer)), stored, inst->type);
}

uint32_t weft_spv_read_builtin(WeftSpvEncoder *e, const WeftShaderInst *inst)
{
    const size_t which = inst->op - WEFT_SH_LOCAL_ID;
    const uint32_t type = weft_spv_vector(e, WEFT_U32, builtins[which].lanes);
    if (!e->builtins[which]) {
        e->builtins[which] = declare(e, builtins[which].name, SpvStorageClassInput, type, 0);
        decorate(e, WEFT_WORDS(e->builtins[which], SpvDecorationBuiltIn, builtins[which].builtin));
    }
    const uint32_t all = weft_spv_value(e, SpvOpLoad, type, WEFT_WORDS(e->builtins[which]));
    if (builtins[which].lanes == 1)
        return all;
    return weft_spv_value(e, SpvOpCompositeExtract, weft_spv_type(e, WEFT_U32),
                          WEFT_WORDS(all, inst->ref));
}
