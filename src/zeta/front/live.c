/* Options that change from frame to frame: reading a table of them, and naming the one that keeps a
 * value from being known when compiling. */
#include "zeta/front/elab.h"

Storage *weft_elab_live_table(Elab *e, const char *name, const Type *type, const WeftZetaArg *arg)
{
    Storage *storage = NEW(e, Storage, 1);
    *storage = (Storage){.kind = STORAGE_ARRAY, .name = name, .type = type, .stage = e->stage};
    storage->unit = weft_elab_unit_of(type);
    storage->live = arg;
    return storage;
}

WeftValue weft_elab_live_length(Elab *e, const Storage *storage)
{
    const size_t units = storage->live->table_size / weft_type_info(storage->unit)->size;
    return weft_ir_int(e->ir, WEFT_U32, (int64_t)units);
}

static WeftValue read_element(Elab *e, WeftChannel channel, WeftValue index)
{
    WeftIr *ir = e->ir;
    const WeftStage *stage = &e->pipeline->stages[channel.stage];
    WeftValue x = index, y = weft_ir_int(ir, WEFT_U32, 0);
    if (stage->height > 1) {
        const WeftValue width = weft_ir_int(ir, WEFT_U32, stage->width);
        x = weft_ir_binary(ir, WEFT_OP_REM, index, width);
        y = weft_ir_binary(ir, WEFT_OP_DIV, index, width);
    }
    return weft_stage_read(ir, e->pipeline, channel, weft_ir_cast(ir, WEFT_I32, x),
                           weft_ir_cast(ir, WEFT_I32, y));
}

WeftValue weft_elab_live_load(Elab *e, const Storage *storage, WeftValue index)
{
    WeftIr *ir = e->ir;
    const WeftChannel channel = *storage->live->source;
    const WeftType unit = storage->unit, element = e->pipeline->stages[channel.stage].types[0];
    const uint32_t size = weft_type_info(element)->size, parts = weft_type_info(unit)->size / size;
    const WeftType bits = element == unit ? unit : weft_elab_unsigned_of(parts * size);
    index = weft_ir_cast(ir, WEFT_U32, index);
    const WeftValue first =
        weft_ir_binary(ir, WEFT_OP_MUL, index, weft_ir_int(ir, WEFT_U32, parts));
    WeftValue value = weft_ir_cast(ir, bits, read_element(e, channel, first));
    for (uint32_t i = 1; i < parts; i++) {
        const WeftValue at = weft_ir_binary(ir, WEFT_OP_ADD, first, weft_ir_int(ir, WEFT_U32, i));
        WeftValue part = weft_ir_cast(ir, bits, read_element(e, channel, at));
        part = weft_ir_binary(ir, WEFT_OP_SHL, part, weft_ir_int(ir, bits, 8 * (int64_t)size * i));
        value = weft_ir_binary(ir, WEFT_OP_OR, value, part);
    }
    value = unit == WEFT_F64 ? weft_ir_bitcast(ir, unit, value) : weft_ir_cast(ir, unit, value);
    const WeftValue inside =
        weft_ir_binary(ir, WEFT_OP_LT, index, weft_elab_live_length(e, storage));
    return weft_ir_select(ir, inside, value, weft_ir_scalar(ir, unit, (WeftScalar){0}));
}

static bool gives(const Elab *e, const WeftZetaArg *arg, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_READ)
        return arg->source && arg->source->stage == inst->ref;
    const WeftUniform *uniform = &e->pipeline->uniforms[inst->ref];
    return arg->uniforms && uniform->kind == WEFT_UNIFORM_OPTION &&
           uniform->control == arg->uniforms->control &&
           uniform->slot - arg->uniforms->slot < arg->value_count;
}

/* One pass backwards. A variable stands for all that is stored in it, and a store for the regions
 * around it. */
static const WeftZetaParam *live_origin(Elab *e, WeftValue value)
{
    const WeftIr *ir = e->ir;
    const WeftZetaSignature *signature = &e->zeta->signature;
    bool *matters = NEW(e, bool, ir->inst_count);
    matters[value] = true;
    uint32_t depth = 0, stored_at = 0;
    for (WeftValue at = (WeftValue)ir->inst_count - 1; at > 0; at--) {
        const WeftInst *inst = &ir->insts[at];
        depth += inst->op == WEFT_OP_END;
        if (inst->op == WEFT_OP_SET && matters[inst->args[0]]) {
            matters[at] = true;
            stored_at = depth;
        } else if (weft_op_has(inst->op, WEFT_TRAIT_OPENS) && depth > 0) {
            matters[at] = matters[at] || stored_at == depth;
            stored_at -= stored_at == depth--;
        }
        if (!matters[at])
            continue;
        for (size_t i = 0; i < WEFT_COUNT(inst->args); i++)
            matters[inst->args[i]] = true;
        const bool is_given = inst->op == WEFT_OP_UNIFORM || inst->op == WEFT_OP_READ;
        for (size_t i = 0; is_given && i < signature->param_count; i++)
            if (signature->params[i].live && gives(e, &e->args[i], inst))
                return &signature->params[i];
    }
    return NULL;
}

const char *weft_elab_live_hint(Elab *e, WeftValue value, const char *otherwise)
{
    const WeftZetaParam *param =
        e->args && value < e->ir->inst_count ? live_origin(e, value) : NULL;
    return param ? weft_run_printf(&e->run,
                                   "it depends on '%s', which is #[live] and so may change on any "
                                   "frame; remove #[live], or use another option here",
                                   param->name)
                 : otherwise;
}
