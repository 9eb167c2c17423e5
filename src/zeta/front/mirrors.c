/* The long arrays that a filter works out from statistics.
 *
 * An array that is a value is only its leaves, so to index it at run time they would all be stored
 * again, for each pixel or each turn of a loop. A mirror says where they already lie, in memory
 * that will not change. Copies are then loops too, which a GPU's compiler takes in a moment, where
 * hundreds of stores in a row may cost it minutes. */
#include "zeta/front/elab.h"

/* A shorter array is indexed by selects, and a shorter loop is unrolled. */
enum { SHORT = 32 };

typedef struct Mirror {
    Value value;
    const Storage *storage; /* NULL for a histogram's counts. */
    WeftChannel counts;
    const struct Mirror *next;
} Mirror;

static Value mirror(Elab *e, Value value, const Storage *storage, WeftChannel counts)
{
    Mirror *made = NEW(e, Mirror, 1);
    *made = (Mirror){weft_elab_value(e, value.type), storage, counts, e->mirrors};
    memcpy(made->value.leaves, value.leaves, value.type->leaves * sizeof *value.leaves);
    e->mirrors = made;
    return value;
}

static const Mirror *mirror_of(Elab *e, Value value)
{
    const Mirror *found = e->mirrors;
    for (; found; found = found->next) {
        const Type *type = found->value.type;
        weft_elab_charge(e, 2);
        if (type->leaves == value.type->leaves && type->size == value.type->size &&
            type->scalar == value.type->scalar &&
            memcmp(found->value.leaves, value.leaves, type->leaves * sizeof *value.leaves) == 0)
            break;
    }
    return found;
}

static WeftValue read_count(Elab *e, WeftChannel counts, WeftValue bin)
{
    bin = weft_ir_cast(e->ir, WEFT_I32, bin);
    return weft_stage_read(e->ir, e->pipeline, counts, bin, weft_ir_int(e->ir, WEFT_I32, 0));
}

Value weft_elab_counts(Elab *e, const Type *type, WeftChannel counts)
{
    const Value value = weft_elab_value(e, type);
    for (uint32_t i = 0; i < type->count; i++)
        value.leaves[i] = read_count(e, counts, weft_ir_int(e->ir, WEFT_I32, i));
    return mirror(e, value, NULL, counts);
}

static WeftValue open_loop(Elab *e, uint32_t first, uint32_t end)
{
    const WeftValue from = weft_ir_int(e->ir, WEFT_U32, first);
    return weft_elab_open_region(e, WEFT_OP_FOR, from, weft_ir_int(e->ir, WEFT_U32, end));
}

/* Units of a mirror. */
typedef struct Stretch {
    const Mirror *mirror;
    uint32_t first, count;
} Stretch;

/* `at` is the u32 index of the first unit of `to` that is written. */
static void copy_in_loop(Elab *e, const Storage *to, WeftValue at, Stretch from)
{
    WeftIr *ir = e->ir;
    const Region *outside = e->region;
    const Storage *source = from.mirror->storage;
    const WeftValue i = open_loop(e, 0, from.count);
    const WeftValue index =
        weft_ir_binary(ir, WEFT_OP_ADD, i, weft_ir_int(ir, WEFT_U32, from.first));
    WeftValue unit = source ? weft_ir_append(ir, (WeftInst){.op = WEFT_OP_LOAD,
                                                            .type = source->unit,
                                                            .args = {index},
                                                            .ref = source->array})
                            : read_count(e, from.mirror->counts, index);
    unit = weft_ir_bitcast(ir, to->unit, unit);
    const WeftValue target = weft_ir_binary(ir, WEFT_OP_ADD, at, i);
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_STORE, .args = {target, unit}, .ref = to->array});
    weft_elab_close_regions(e, outside);
}

bool weft_elab_is_long(const Elab *e, const Type *type)
{
    return e->has_statistics && !e->dead && !failed(type) && type->leaves > SHORT &&
           !type->has_image;
}

Value weft_elab_load_array(Elab *e, Place place)
{
    const Storage *storage = place.storage;
    if (!weft_elab_is_long(e, place.type) || place.steps)
        return weft_elab_memory_load(e, place);
    /* Nothing can change an array while a closure that it is outside runs. */
    if (storage->writable && storage->stage == e->stage) {
        const Stretch all = {&(Mirror){.storage = storage}, 0,
                             place.type->size / weft_type_info(storage->unit)->size};
        place.storage = weft_elab_array(e, storage->name, place.type, WEFT_ARRAY_PRIVATE, false);
        copy_in_loop(e, place.storage, weft_ir_int(e->ir, WEFT_U32, 0), all);
    }
    return mirror(e, weft_elab_memory_load(e, place), place.storage, (WeftChannel){0});
}

void weft_elab_mirror_value(Elab *e, const char *name, Value value)
{
    if (weft_elab_is_long(e, value.type) && !e->stage && !value.type->literal &&
        !weft_elab_is_constant(e, value) && !mirror_of(e, value))
        mirror(e, value, weft_elab_spill(e, name, value, false), (WeftChannel){0});
}

bool weft_elab_wants_mirror(const Elab *e, Place place)
{
    return weft_elab_is_long(e, place.type) && !place.steps &&
           place.storage->kind == STORAGE_CELLS && place.storage->stage != e->stage;
}

bool weft_elab_load_mirrored(Elab *e, Place place, Value *out)
{
    const Storage *storage = place.storage;
    const Mirror *found = storage->kind == STORAGE_VALUE
                              ? mirror_of(e, (Value){storage->type, storage->leaves})
                              : NULL;
    if (found && found->storage) {
        place.storage = found->storage;
        *out = weft_elab_memory_load(e, place);
    } else if (found && !place.steps->previous && place.type->kind == TYPE_SCALAR) {
        WeftIr *ir = e->ir;
        const WeftValue bin = weft_ir_cast(ir, WEFT_U32, place.steps->index);
        const WeftValue end = weft_ir_int(ir, WEFT_U32, storage->type->count);
        const WeftValue inside = weft_ir_binary(ir, WEFT_OP_LT, bin, end);
        const WeftValue count = read_count(e, found->counts, bin);
        *out = weft_elab_scalar(e, place.type,
                                weft_ir_select(ir, inside, count, weft_ir_int(ir, WEFT_U32, 0)));
    } else {
        return false;
    }
    return true;
}

/* How many of the leaves from `at` on are those of a mirror from `first` on, and in both are
 * neighbouring units of `size` bytes. */
static uint32_t count_alike(Value value, uint32_t at, Value mirrored, uint32_t first, uint32_t size)
{
    const uint32_t bytes[2] = {weft_elab_leaf(value.type, at).byte,
                               weft_elab_leaf(mirrored.type, first).byte};
    uint32_t count = 0;
    for (; at + count < value.type->leaves && first + count < mirrored.type->leaves; count++) {
        const Leaf leaf = weft_elab_leaf(value.type, at + count);
        if (value.leaves[at + count] != mirrored.leaves[first + count] ||
            weft_type_info(leaf.type)->size != size || leaf.byte != bytes[0] + count * size ||
            weft_elab_leaf(mirrored.type, first + count).byte != bytes[1] + count * size)
            break;
    }
    return count;
}

/* A mirror's leaves were made one after another, so they rise. */
static uint32_t find_leaf(Value mirrored, WeftValue leaf)
{
    uint32_t low = 0;
    for (uint32_t high = mirrored.type->leaves; low + 1 < high;) {
        const uint32_t middle = (low + high) / 2;
        *(mirrored.leaves[middle] <= leaf ? &low : &high) = middle;
    }
    return low;
}

uint32_t weft_elab_store_mirrored(Elab *e, const Storage *to, WeftValue index, Value value,
                                  uint32_t leaf)
{
    if (!weft_elab_is_long(e, value.type))
        return 0;
    const uint32_t size = weft_type_info(to->unit)->size;
    index = weft_ir_cast(e->ir, WEFT_U32, index);
    const Mirror *whole = leaf == 0 ? mirror_of(e, value) : NULL;
    if (whole && whole->value.type->smallest == size) {
        copy_in_loop(e, to, index, (Stretch){whole, 0, value.type->size / size});
        return value.type->leaves;
    }
    for (const Mirror *from = e->mirrors; from; from = from->next) {
        weft_elab_charge(e, 16);
        const uint32_t first = find_leaf(from->value, value.leaves[leaf]);
        const uint32_t count = count_alike(value, leaf, from->value, first, size);
        if (count <= SHORT || from->value.type->smallest != size)
            continue;
        const WeftValue offset =
            weft_ir_int(e->ir, WEFT_U32, weft_elab_leaf(value.type, leaf).byte / size);
        copy_in_loop(e, to, weft_ir_binary(e->ir, WEFT_OP_ADD, index, offset),
                     (Stretch){from, weft_elab_leaf(from->value.type, first).byte / size, count});
        return count;
    }
    return 0;
}

static Value item_of(Elab *e, const Node *call, Value array, WeftValue index)
{
    return weft_elab_load(e, call, weft_elab_step(e, weft_elab_temporary(e, array), 0, index));
}

bool weft_elab_sum_mirrored(Elab *e, const Node *call, Value array, Value *out)
{
    const Type *item = array.type->item;
    if (!weft_elab_is_long(e, array.type) || item->kind != TYPE_SCALAR || item->size < 4 ||
        !mirror_of(e, array))
        return false;
    const Region *outside = e->region;
    const WeftValue total = weft_elab_variable(e, item->scalar);
    weft_elab_set(e, total, array.leaves[0]);
    const Value next = item_of(e, call, array, open_loop(e, 1, array.type->count));
    weft_elab_set(e, total,
                  weft_ir_binary(e->ir, WEFT_OP_ADD, weft_elab_get(e, total), next.leaves[0]));
    weft_elab_close_regions(e, outside);
    *out = weft_elab_scalar(e, item, weft_elab_get(e, total));
    return true;
}

bool weft_elab_map_mirrored(Elab *e, const Node *call, const Callable *code, Value array,
                            Value *out)
{
    if (!weft_elab_is_long(e, array.type) || !mirror_of(e, array))
        return false;
    const Region *outside = e->region;
    const WeftValue i = open_loop(e, 0, array.type->count);
    const Argument item = {call->a, weft_elab_temporary(e, item_of(e, call, array, i))};
    const Value result = weft_elab_settle(e, call, weft_elab_invoke(e, call, code, &item, 1));
    Place all = {.type = weft_elab_array_type(e, call, result.type, array.type->count)};
    if (!failed(all.type) && all.type->has_image) {
        all.type = weft_elab_error(e, call->list,
                                   "this gives an image for each of a statistic's items\ngive "
                                   "numbers, and make one image of them")
                       .type;
    } else if (!failed(all.type) && all.type->leaves > 0) {
        all.storage = weft_elab_array(e, NULL, all.type, WEFT_ARRAY_PRIVATE, false);
        weft_elab_memory_store(e, weft_elab_step(e, all, 0, i), result);
    }
    weft_elab_close_regions(e, outside);
    *out = all.storage ? weft_elab_load_array(e, all) : (Value){all.type, e->no_leaves};
    return true;
}

bool weft_elab_should_roll(Elab *e, WeftValue since)
{
    if (!e->has_statistics || e->stage || e->constant || e->copies <= SHORT)
        return false;
    for (WeftValue v = since; v < e->ir->inst_count; v++) {
        const WeftOp op = e->ir->insts[v].op;
        if (op != WEFT_OP_CONST && op != WEFT_OP_VAR && op != WEFT_OP_SET)
            return true;
    }
    return false;
}
