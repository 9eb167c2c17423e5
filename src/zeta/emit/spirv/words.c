/* Instructions as words, and one id for each type and constant. */
#include <stdlib.h>
#include <string.h>

#include "zeta/emit/spirv/encoder.h"

uint32_t weft_spv_id(WeftSpvEncoder *e)
{
    return e->bound++;
}

/* Zeroed room at the end of the instruction that began at `start`, or NULL. */
static uint32_t *extend(WeftSpvEncoder *e, WeftSpvSection section, size_t start, size_t count)
{
    WeftSpvWords *to = &e->sections[section];
    e->failed = e->failed || !WEFT_GROW(to->words, to->capacity, to->count + count);
    if (e->failed)
        return NULL;
    to->words[start] += (uint32_t)count << SpvWordCountShift;
    to->count += count;
    return to->words + to->count - count;
}

void weft_spv_add(WeftSpvEncoder *e, WeftSpvSection section, size_t start, const uint32_t *operands,
                  size_t count)
{
    uint32_t *room = count ? extend(e, section, start, count) : NULL;
    if (room)
        memcpy(room, operands, count * sizeof *room);
}

void weft_spv_add_text(WeftSpvEncoder *e, WeftSpvSection section, size_t start, const char *text,
                       size_t size)
{
    uint32_t *room = extend(e, section, start, size / 4 + 1);
    for (size_t i = 0; room && i < size; i++)
        room[i / 4] |= (uint32_t)(uint8_t)text[i] << i % 4 * 8;
}

void weft_spv_put(WeftSpvEncoder *e, WeftSpvSection section, SpvOp op, const uint32_t *operands,
                  size_t count)
{
    const size_t start = e->sections[section].count;
    uint32_t *first = extend(e, section, start, 1);
    if (first)
        *first |= (uint32_t)op;
    weft_spv_add(e, section, start, operands, count);
}

void weft_spv_put_text(WeftSpvEncoder *e, WeftSpvSection section, SpvOp op,
                       const uint32_t *operands, size_t count, const char *text)
{
    const size_t start = e->sections[section].count;
    const size_t size = strlen(text), most = (WEFT_SPV_MAX_WORDS - 1 - count) * 4 - 1;
    weft_spv_put(e, section, op, operands, count);
    weft_spv_add_text(e, section, start, text, WEFT_MIN(size, most));
}

uint32_t weft_spv_value(WeftSpvEncoder *e, SpvOp op, uint32_t type, const uint32_t *operands,
                        size_t count)
{
    const size_t start = e->sections[WEFT_SPV_BODY].count;
    const uint32_t id = weft_spv_id(e);
    weft_spv_put(e, WEFT_SPV_BODY, op, WEFT_WORDS(type, id));
    weft_spv_add(e, WEFT_SPV_BODY, start, operands, count);
    return id;
}

/* A type has its id first, and a constant has it after its type. */
static size_t id_position(const uint32_t *inst)
{
    return (inst[0] & SpvOpCodeMask) >= SpvOpConstantTrue ? 2 : 1;
}

/* The slot that holds an instruction equal to this one but for its id, or else an empty slot. */
static uint32_t *find_slot(const WeftSpvEncoder *e, const uint32_t *inst)
{
    const size_t count = inst[0] >> SpvWordCountShift, skipped = id_position(inst);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ (i == skipped ? 0 : inst[i])) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t at = (size_t)(hash >> 32);; at++) {
        uint32_t *slot = &e->known[at & (e->known_capacity - 1)];
        if (!*slot)
            return slot;
        const uint32_t *other = e->sections[WEFT_SPV_GLOBALS].words + *slot - 1;
        size_t same = 0;
        while (same < count && (same == skipped || other[same] == inst[same]))
            same++;
        if (same == count)
            return slot;
    }
}

static bool make_room(WeftSpvEncoder *e)
{
    const size_t old_capacity = e->known_capacity;
    if (2 * e->known_count < old_capacity)
        return true;
    const size_t capacity = old_capacity ? 4 * old_capacity : 256;
    uint32_t *old = e->known, *grown = calloc(capacity, sizeof *grown);
    if (!grown)
        return false;
    e->known = grown;
    e->known_capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i])
            *find_slot(e, e->sections[WEFT_SPV_GLOBALS].words + old[i] - 1) = old[i];
    }
    free(old);
    return true;
}

uint32_t weft_spv_shared(WeftSpvEncoder *e, SpvOp op, uint32_t type, const uint32_t *operands,
                         size_t count)
{
    e->failed = e->failed || !make_room(e);
    if (e->failed)
        return 0;
    uint32_t inst[6] = {(uint32_t)op, type};
    const size_t id_at = id_position(inst);
    inst[0] |= (uint32_t)(id_at + 1 + count) << SpvWordCountShift;
    for (size_t i = 0; i < count; i++)
        inst[id_at + 1 + i] = operands[i];
    const WeftSpvWords *globals = &e->sections[WEFT_SPV_GLOBALS];
    uint32_t *slot = find_slot(e, inst);
    if (*slot)
        return globals->words[*slot - 1 + id_at];
    *slot = (uint32_t)globals->count + 1;
    e->known_count++;
    inst[id_at] = weft_spv_id(e);
    weft_spv_put(e, WEFT_SPV_GLOBALS, op, inst + 1, id_at + count);
    return inst[id_at];
}

uint32_t weft_spv_type(WeftSpvEncoder *e, WeftType type)
{
    const WeftTypeInfo *info = weft_type_info(type);
    e->uses[type] = true;
    if (info->is_integer)
        return weft_spv_shared(e, SpvOpTypeInt, 0, WEFT_WORDS(8u * info->size, info->is_signed));
    if (info->is_float)
        return weft_spv_shared(e, SpvOpTypeFloat, 0, WEFT_WORDS(8u * info->size));
    return weft_spv_shared(e, type == WEFT_BOOL ? SpvOpTypeBool : SpvOpTypeVoid, 0, NULL, 0);
}

uint32_t weft_spv_vector(WeftSpvEncoder *e, WeftType type, uint32_t lanes)
{
    const uint32_t scalar = weft_spv_type(e, type);
    return lanes == 1 ? scalar : weft_spv_shared(e, SpvOpTypeVector, 0, WEFT_WORDS(scalar, lanes));
}

uint32_t weft_spv_pointer(WeftSpvEncoder *e, SpvStorageClass storage, uint32_t type)
{
    return weft_spv_shared(e, SpvOpTypePointer, 0, WEFT_WORDS(storage, type));
}

uint32_t weft_spv_constant(WeftSpvEncoder *e, WeftType type, uint64_t bits)
{
    const uint32_t id = weft_spv_type(e, type), halves[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    if (type == WEFT_BOOL)
        return weft_spv_shared(e, bits ? SpvOpConstantTrue : SpvOpConstantFalse, id, NULL, 0);
    return weft_spv_shared(e, SpvOpConstant, id, halves, weft_type_info(type)->size == 8 ? 2 : 1);
}

uint32_t weft_spv_word(WeftSpvEncoder *e, uint32_t value)
{
    return weft_spv_constant(e, WEFT_U32, value);
}
