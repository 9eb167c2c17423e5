/* The module: its entry, which reads the launch and loops over groups, and the layout of scratch.
 */
#include <stddef.h>
#include <stdio.h>

#include "zeta/emit/llvm/emitter.h"

/* Regions are emitted by recursion, which a thread's stack must hold. */
enum { MAX_NESTING = 512 };
enum { LARGE_TABLE = 16384, LINE = 64 }; /* In bytes. */

static WeftLl argument(WeftLlType type, const char *name)
{
    return (WeftLl){.type = type, .text = name};
}

static WeftLl load_field(WeftWriter *w, WeftLlType type, WeftLl record, size_t offset)
{
    return weft_ll_load_fixed(w, type, weft_ll_offset(w, record, (int64_t)offset));
}

static void note_uses(WeftEmitter *e, WeftValue at)
{
    const WeftInst *inst = &e->ir->insts[at];
    const uint8_t widens = inst->op == WEFT_OP_CAST ? (uint8_t)weft_emit_size(inst->type) : 1;
    for (int i = 0; i < 3 && inst->args[i]; i++) {
        WeftFacts *facts = &e->facts[inst->args[i]];
        facts->widen_to = facts->last_use ? WEFT_MIN(facts->widen_to, widens) : widens;
        facts->last_use = at;
    }
}

static WeftStatus survey(WeftEmitter *e, WeftError *err)
{
    WeftValue each = 0;
    int depth = 0;
    for (WeftValue at = 1; at < e->ir->inst_count; at++) {
        const WeftInst *inst = &e->ir->insts[at];
        if (inst->op >= WEFT_OP_COORD)
            return weft_fail(err, WEFT_INVALID, "%s: this is a stage, not a kernel", e->ir->name);
        depth += weft_op_has(inst->op, WEFT_TRAIT_OPENS) - (inst->op == WEFT_OP_END);
        if (depth > MAX_NESTING)
            return weft_fail(err, WEFT_UNSUPPORTED, "%s: branches and loops nest deeper than %d",
                             e->ir->name, MAX_NESTING);
        if (inst->op == WEFT_OP_EACH)
            each = at;
        else if (inst->op == WEFT_OP_END && e->partners[at] == each)
            each = 0;
        note_uses(e, at);
        if (inst->op == WEFT_OP_CONST) {
            const WeftLlType type = weft_emit_type(inst->type, 0);
            e->values[at].reg = type.kind == 'f' ? weft_ll_float(e->w, type, inst->imm.f)
                                                 : weft_ll_int(e->w, type, inst->imm.i);
            e->values[at].align = weft_emit_alignment(e, at);
        } else if (weft_op_has(inst->op, WEFT_TRAIT_ARRAY) && inst->op != WEFT_OP_LENGTH) {
            e->arrays[inst->ref].is_written |= weft_op_has(inst->op, WEFT_TRAIT_WRITES);
            if (e->ir->arrays[inst->ref].kind == WEFT_ARRAY_PRIVATE)
                e->arrays[inst->ref].each = each;
        }
    }
    return WEFT_OK;
}

static uint64_t array_bytes(const WeftArray *array)
{
    return (uint64_t)array->length * (uint64_t)weft_emit_size(array->type);
}

static WeftLl place_table(WeftEmitter *e, const WeftArray *array, WeftText *tables)
{
    static const char zeros[WEFT_LL_TABLE_SLACK + LINE];
    const size_t size = (size_t)array_bytes(array);
    if (!tables || size < LARGE_TABLE)
        return weft_ll_table(e->w, array->data, size);
    const size_t start = tables->size;
    weft_text_append(tables, array->data, size);
    weft_text_append(tables, zeros, sizeof zeros - size % LINE);
    e->w->failed |= tables->failed;
    const WeftLl all =
        load_field(e->w, weft_ll_pointer(), argument(weft_ll_pointer(), "%scratch"), 0);
    return weft_ll_offset(e->w, all, (int64_t)start);
}

/* Returns the size of scratch. */
static uint64_t place_arrays(WeftEmitter *e, WeftLl launch, WeftText *tables)
{
    WeftWriter *w = e->w;
    const WeftLl buffers = load_field(w, weft_ll_pointer(), launch, offsetof(WeftLaunch, buffers));
    uint64_t used = tables ? LINE : 0;
    size_t binding = 0;
    for (size_t i = 0; i < e->ir->array_count; i++) {
        const WeftArray *array = &e->ir->arrays[i];
        WeftArrayPlace *place = &e->arrays[i];
        place->length = weft_ll_i32(w, array->length);
        if (array->kind == WEFT_ARRAY_BUFFER) {
            place->address =
                load_field(w, weft_ll_pointer(), buffers, binding + offsetof(WeftBinding, data));
            place->length = weft_ll_resize(w,
                                           load_field(w, weft_ll_ints(64, 0), buffers,
                                                      binding + offsetof(WeftBinding, length)),
                                           32, false);
            place->last_word = weft_emit_last_word(e, (uint32_t)i);
            binding += sizeof(WeftBinding);
        } else if (array->kind == WEFT_ARRAY_CONSTANT) {
            place->address = place_table(e, array, tables);
        } else {
            place->address =
                weft_ll_offset(w, argument(weft_ll_pointer(), "%scratch"), (int64_t)used);
            const uint64_t copies =
                place->each ? WEFT_MIN(2 * e->isa->vector_bytes, WEFT_MAX_LANES) : 1;
            used += (array_bytes(array) * copies + 63) / 64 * 64;
        }
    }
    return used + WEFT_SCRATCH_SLACK;
}

static void read_launch(WeftEmitter *e, WeftLl launch, size_t param_count)
{
    WeftWriter *w = e->w;
    const WeftLl params = load_field(w, weft_ll_pointer(), launch, offsetof(WeftLaunch, params));
    for (size_t i = 0; i < param_count; i++) {
        const WeftLlType type = weft_emit_type(e->ir->params[i].type, 0);
        const WeftLl held =
            load_field(w, (WeftLlType){type.kind, 64, 0}, params, i * sizeof(WeftScalar));
        e->params[i] = weft_ll_convert(w, type.kind == 'f' ? "fptrunc" : "trunc", held, type);
    }
    e->cancel = load_field(w, weft_ll_pointer(), launch, offsetof(WeftLaunch, cancel));
    for (size_t axis = 0; axis < 3; axis++)
        e->group_count[axis] = load_field(w, weft_ll_ints(32, 0), launch,
                                          offsetof(WeftLaunch, groups) + axis * sizeof(uint32_t));

    static const uint8_t zeros[WEFT_MAX_VECTOR_BYTES];
    e->zeros = weft_ll_table(w, zeros, sizeof zeros);
    e->sink = weft_ll_stack(w, WEFT_MAX_VECTOR_BYTES);
    for (size_t i = 0; i < WEFT_COUNT(e->lane_buffers); i++)
        e->lane_buffers[i] = weft_ll_stack(w, WEFT_MAX_VECTOR_BYTES);
}

/* With `in_runs`, the last parameter is the number of groups that the body is to take at once. */
static void emit_groups(WeftEmitter *e, bool in_runs)
{
    WeftWriter *w = e->w;
    const WeftLlType wide = weft_ll_ints(64, 0);
    const WeftLl first = argument(wide, "%first");
    const WeftLl end = weft_ll_binary(w, "add", first, argument(wide, "%count"));
    const WeftSlot position = weft_ll_slot(w, first);
    weft_emit_prepare_prefetch(e);
    const WeftLabel head = weft_ll_label(w);
    e->quit = weft_ll_label(w);
    weft_ll_enter(w, head);
    const WeftLl group = weft_ll_get(w, position);
    weft_ll_require(w, weft_ll_compare(w, "icmp ult", group, end), e->quit);

    WeftLl rest = group, step = weft_ll_int(w, wide, 1);
    for (int axis = 0; axis < 3; axis++) {
        const WeftLl count = weft_ll_resize(w, e->group_count[axis], 64, false);
        const WeftLl divisor = weft_ll_intrinsic(w, "umax", count, weft_ll_int(w, wide, 1));
        const WeftLl id = axis < 2 ? weft_ll_binary(w, "urem", rest, divisor) : rest;
        rest = weft_ll_binary(w, "udiv", rest, divisor);
        e->group_id[axis] = weft_ll_resize(w, id, 32, false);
        if (axis == 0 && in_runs) {
            step = weft_ll_binary(w, "sub", divisor, id);
            step = weft_ll_intrinsic(w, "umin", step, weft_ll_binary(w, "sub", end, group));
            step = weft_ll_intrinsic(w, "umin", step, weft_ll_int(w, wide, WEFT_MAX_GROUP_RUN));
            e->params[e->ir->param_count - 1] = weft_ll_resize(w, step, 32, false);
        }
    }
    weft_ll_set(w, position, weft_ll_binary(w, "add", group, step));
    for (size_t i = 0; i < e->ir->array_count; i++) {
        const WeftArray *array = &e->ir->arrays[i];
        if (array->kind == WEFT_ARRAY_SHARED ||
            (array->kind == WEFT_ARRAY_PRIVATE && !e->arrays[i].each))
            weft_emit_clear(e, e->arrays[i].address, array_bytes(array));
    }
    weft_emit_range(e, 1, (WeftValue)e->ir->inst_count);
    weft_ll_jump(w, head, e->quit);
}

static void finish(WeftEmitter *e, WeftText *out)
{
    weft_writer_finish(e->w,
                       "void @" WEFT_LLVM_ENTRY
                       "(ptr %launch, i64 %first, i64 %count, ptr noalias align 64 %scratch) #0",
                       out);
    const unsigned bits = e->isa->vector_bytes * 8;
    weft_text_printf(out,
                     "attributes #0 = { nounwind %s\"no-builtins\" \"target-cpu\"=\"%s\" "
                     "\"target-features\"=\"%s\" \"min-legal-vector-width\"=\"%u\" "
                     "\"prefer-vector-width\"=\"%u\" }\n",
                     e->spills ? "alignstack=64 " : "", e->isa->cpu, e->isa->features, bits, bits);
}

static WeftStatus emit_kernel(const WeftIr *ir, const WeftIsa *isa, bool in_runs, WeftText *out,
                              WeftText *tables, size_t *scratch_size, WeftError *err)
{
    WeftWriter w = {0};
    WeftEmitter e = {
        .w = &w,
        .ir = ir,
        .isa = isa,
        .partners = weft_ll_alloc(&w, ir->inst_count, sizeof *e.partners),
        .ranges = weft_ll_alloc(&w, ir->inst_count, sizeof *e.ranges),
        .sums = weft_ll_alloc(&w, ir->inst_count, sizeof *e.sums),
        .spread = weft_ll_alloc(&w, ir->inst_count, sizeof *e.spread),
        .facts = weft_ll_alloc(&w, ir->inst_count, sizeof *e.facts),
        .values = weft_ll_alloc(&w, ir->inst_count, sizeof *e.values),
        .arrays = weft_ll_alloc(&w, ir->array_count, sizeof *e.arrays),
        .params = weft_ll_alloc(&w, ir->param_count, sizeof *e.params),
    };
    WeftStatus status = w.failed ? weft_fail_memory(err) : weft_ir_spread(ir, e.spread, err);
    if (w.failed || status != WEFT_OK)
        goto done;
    weft_ir_match_regions(ir, e.partners);
    weft_ir_ranges(ir, NULL, e.ranges);
    weft_ir_sums(ir, e.sums);
    status = survey(&e, err);
    if (status != WEFT_OK)
        goto done;

    const WeftLl launch = argument(weft_ll_pointer(), "%launch");
    read_launch(&e, launch, ir->param_count - in_runs);
    *scratch_size = (size_t)place_arrays(&e, launch, tables);
    emit_groups(&e, in_runs);
    finish(&e, out);
    if (weft_writer_failed(&w) || out->failed)
        status = weft_fail_memory(err);
done:
    weft_writer_release(&w);
    return status;
}

WeftStatus weft_emit_llvm_apart(const WeftIr *ir, const WeftIsa *isa, WeftText *out,
                                WeftText *tables, size_t *scratch_size, WeftError *err)
{
    *scratch_size = 0;
    const bool is_alone = ir->workgroup[0] == 1 && ir->workgroup[1] == 1 && ir->workgroup[2] == 1;
    const bool in_runs = weft_ir_groups_can_merge(ir);
    WeftIr *serial = NULL;
    WeftStatus status = is_alone  ? weft_ir_vectorise_loops(ir, &serial, err)
                        : in_runs ? weft_ir_serialise_run(ir, &serial, err)
                                  : weft_ir_serialise_group(ir, &serial, err);
    if (serial)
        status = weft_ir_optimise(&serial, NULL, err);
    if (status == WEFT_OK)
        status = emit_kernel(serial ? serial : ir, isa, in_runs, out, tables, scratch_size, err);
    weft_ir_destroy(serial);
    return status;
}

WeftStatus weft_emit_llvm(const WeftIr *ir, const WeftIsa *isa, WeftText *out, size_t *scratch_size,
                          WeftError *err)
{
    return weft_emit_llvm_apart(ir, isa, out, NULL, scratch_size, err);
}
