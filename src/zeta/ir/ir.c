/* An IR's lifetime, and its arrays, taps and parameters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "zeta/ir/builder.h"

/* A table may be megabytes, and every pass builds a new IR. */
typedef struct WeftElements {
    WeftAtomic users;
    uint64_t words[];
} WeftElements;

WeftValue weft_ir_fail(WeftIr *ir, WeftStatus status)
{
    if (ir->status == WEFT_OK)
        ir->status = status;
    return 0;
}

static const void *keep(WeftIr *ir, const void *data, size_t size)
{
    const void *copy = size ? weft_arena_copy(&ir->arena, data, size) : "";
    if (!copy)
        weft_ir_fail(ir, WEFT_NO_MEMORY);
    return copy;
}

static const char *keep_name(WeftIr *ir, const char *name)
{
    return name ? keep(ir, name, strlen(name) + 1) : "";
}

static WeftIr *unless_failed(WeftIr *ir)
{
    if (ir->status == WEFT_OK)
        return ir;
    weft_ir_destroy(ir);
    return NULL;
}

WeftIr *weft_ir_create(const char *name)
{
    WeftIr *ir = calloc(1, sizeof *ir);
    if (!ir)
        return NULL;
    ir->workgroup[0] = ir->workgroup[1] = ir->workgroup[2] = 1;
    ir->name = keep_name(ir, name);
    ir->builder = calloc(1, sizeof *ir->builder);
    if (!ir->builder)
        weft_ir_fail(ir, WEFT_NO_MEMORY);
    weft_ir_append_verbatim(ir, (WeftInst){.op = WEFT_OP_NONE});
    return unless_failed(ir);
}

WeftIr *weft_ir_create_like(const WeftIr *from)
{
    WeftIr *ir = weft_ir_create(from->name);
    if (!ir)
        return NULL;
    memcpy(ir->workgroup, from->workgroup, sizeof ir->workgroup);
    for (size_t i = 0; i < from->param_count; i++)
        weft_ir_add_param(ir, from->params[i].name, from->params[i].type);
    for (size_t i = 0; i < from->source_count; i++)
        weft_ir_share_source(ir, &from->sources[i]);
    return unless_failed(ir);
}

void weft_ir_destroy(WeftIr *ir)
{
    if (!ir)
        return;
    if (ir->builder) {
        free(ir->builder->places);
        free(ir->builder->walk.ranges);
        free(ir->builder->table);
        free(ir->builder);
    }
    for (size_t i = 0; i < ir->array_count; i++) {
        WeftElements *owner = ir->arrays[i].owner;
        if (owner && weft_atomic_add(&owner->users, -1) == 0)
            free(owner);
    }
    weft_ir_release_sources(ir);
    free(ir->insts);
    free(ir->arrays);
    free(ir->taps);
    free(ir->params);
    weft_arena_release(&ir->arena);
    free(ir);
}

WeftStatus weft_ir_status(const WeftIr *ir, WeftError *err)
{
    if (!ir || ir->status == WEFT_NO_MEMORY)
        return weft_fail_memory(err);
    if (ir->status == WEFT_INVALID)
        return weft_fail(err, WEFT_INVALID, "%s: the code is too large: over %d operations",
                         ir->name, WEFT_IR_MAX_INSTS);
    if (ir->status != WEFT_OK)
        return weft_fail(err, ir->status,
                         "%s: internal error: instruction %zu refers to what does not exist",
                         ir->name, ir->inst_count);
    return WEFT_OK;
}

uint64_t weft_ir_hash(uint64_t hash, const void *data, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, WEFT_MIN(sizeof word, size - at));
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15) + size;
        hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
        hash ^= hash >> 29;
    }
    return hash;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || a == b || memcmp(a, b, size) == 0;
}

static size_t data_size(const WeftArray *array)
{
    const bool has_data = array->kind == WEFT_ARRAY_CONSTANT;
    return has_data ? (size_t)array->length * weft_type_info(array->type)->size : 0;
}

uint32_t weft_ir_push_array(WeftIr *ir, const WeftArray *array)
{
    WeftArray copy = *array;
    if (ir->status != WEFT_OK || !WEFT_GROW(ir->arrays, ir->array_capacity, ir->array_count + 1))
        return weft_ir_fail(ir, WEFT_NO_MEMORY);
    copy.name = keep_name(ir, copy.name);
    if (ir->status != WEFT_OK)
        return 0;
    if (copy.kind == WEFT_ARRAY_CONSTANT && !copy.owner) {
        copy.owner = malloc(sizeof *copy.owner + data_size(&copy));
        if (!copy.owner)
            return weft_ir_fail(ir, WEFT_NO_MEMORY);
        copy.owner->users = (WeftAtomic){0};
        if (copy.length)
            memcpy(copy.owner->words, copy.data, data_size(&copy));
    }
    copy.data = copy.owner ? copy.owner->words : NULL;
    if (copy.owner)
        weft_atomic_add(&copy.owner->users, 1);
    ir->arrays[ir->array_count] = copy;
    return (uint32_t)ir->array_count++;
}

static bool find_constant(const WeftIr *ir, const WeftArray *array, uint32_t *index)
{
    for (*index = 0; array->kind == WEFT_ARRAY_CONSTANT && *index < ir->array_count; ++*index) {
        const WeftArray *other = &ir->arrays[*index];
        if (other->kind == array->kind && other->hash == array->hash &&
            other->type == array->type && other->length == array->length &&
            same_bytes(other->data, array->data, data_size(array)))
            return true;
    }
    return false;
}

uint32_t weft_ir_add_array(WeftIr *ir, const WeftArray *array)
{
    WeftArray full = *array;
    const size_t size = data_size(array);
    if (size && !array->data)
        return weft_ir_fail(ir, WEFT_FAILED);
    full.owner = NULL;
    full.hash = weft_ir_hash(0, array->data, size);
    uint32_t index;
    if (find_constant(ir, &full, &index))
        return index;
    full.range = size ? weft_range_of_elements(array, 0, array->length - 1)
                      : weft_range_of_type(array->type);
    return weft_ir_push_array(ir, &full);
}

static size_t weights_size(const WeftTaps *taps)
{
    return (size_t)taps->outputs * taps->count * weft_type_info(taps->type)->size;
}

static double largest_gain(const WeftTaps *taps)
{
    double largest = 0;
    for (size_t output = 0; output < taps->outputs; output++) {
        double sum = 0;
        for (size_t k = output * taps->count; k < (output + 1) * taps->count; k++)
            sum += fabs(
                weft_scalar_to_double(taps->type, weft_scalar_load(taps->type, taps->weights, k)));
        largest = isnan(sum) ? INFINITY : fmax(largest, sum);
    }
    return largest;
}

static bool find_taps(const WeftIr *ir, const WeftTaps *taps, uint32_t *index)
{
    for (*index = 0; *index < ir->taps_count; ++*index) {
        const WeftTaps *other = &ir->taps[*index];
        if (other->hash == taps->hash && other->type == taps->type &&
            other->outputs == taps->outputs && other->count == taps->count &&
            same_bytes(other->first, taps->first, taps->outputs * sizeof *taps->first) &&
            same_bytes(other->weights, taps->weights, weights_size(taps)))
            return true;
    }
    return false;
}

static uint32_t push_taps(WeftIr *ir, WeftTaps taps)
{
    if (ir->status != WEFT_OK || !WEFT_GROW(ir->taps, ir->taps_capacity, ir->taps_count + 1))
        return weft_ir_fail(ir, WEFT_NO_MEMORY);
    taps.first = keep(ir, taps.first, taps.outputs * sizeof *taps.first);
    taps.weights = keep(ir, taps.weights, weights_size(&taps));
    if (ir->status != WEFT_OK)
        return 0;
    ir->taps[ir->taps_count] = taps;
    return (uint32_t)ir->taps_count++;
}

uint32_t weft_ir_add_taps(WeftIr *ir, const WeftTaps *taps)
{
    WeftTaps full = *taps;
    full.hash = weft_ir_hash(0, taps->first, taps->outputs * sizeof *taps->first);
    full.hash = weft_ir_hash(full.hash, taps->weights, weights_size(taps));
    uint32_t index;
    if (find_taps(ir, &full, &index))
        return index;
    full.gain = largest_gain(taps);
    return push_taps(ir, full);
}

uint32_t weft_ir_add_param(WeftIr *ir, const char *name, WeftType type)
{
    name = keep_name(ir, name);
    if (ir->status != WEFT_OK || !WEFT_GROW(ir->params, ir->param_capacity, ir->param_count + 1))
        return weft_ir_fail(ir, WEFT_NO_MEMORY);
    ir->params[ir->param_count] = (WeftParam){name, type};
    return (uint32_t)ir->param_count++;
}

WeftIr *weft_ir_clone(const WeftIr *ir)
{
    WeftIr *copy = weft_ir_create_like(ir);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < ir->array_count; i++)
        weft_ir_push_array(copy, &ir->arrays[i]);
    for (size_t i = 0; i < ir->taps_count; i++)
        push_taps(copy, ir->taps[i]);
    for (size_t v = 1; v < ir->inst_count; v++)
        weft_ir_append_verbatim(copy, ir->insts[v]);
    copy = unless_failed(copy);
    if (copy) {
        copy->line = ir->line;
        copy->status = ir->status;
    }
    return copy;
}

WeftInst weft_ir_translate(WeftIr *to, const WeftIr *from, WeftValue value, const WeftValue *map,
                           uint32_t *array_map)
{
    WeftInst inst = from->insts[value];
    for (int i = 0; i < weft_op_info(inst.op)->operands; i++)
        inst.args[i] = map[inst.args[i]];
    inst.line = weft_ir_import_line(to, from, inst.line);
    uint32_t index;
    if (weft_op_has(inst.op, WEFT_TRAIT_ARRAY)) {
        const WeftArray *array = &from->arrays[inst.ref];
        if (!array_map[inst.ref])
            array_map[inst.ref] =
                1 + (find_constant(to, array, &index) ? index : weft_ir_push_array(to, array));
        inst.ref = array_map[inst.ref] - 1;
    }
    if (inst.op == WEFT_OP_TAPS) {
        const WeftTaps *taps = &from->taps[inst.imm.u];
        inst.imm.u = find_taps(to, taps, &index) ? index : push_taps(to, *taps);
    }
    return inst;
}

WeftValue weft_ir_import(WeftIr *to, const WeftIr *from, WeftValue value, const WeftValue *map,
                         uint32_t *array_map)
{
    return weft_ir_append(to, weft_ir_translate(to, from, value, map, array_map));
}
