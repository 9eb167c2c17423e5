/* Places in arrays of the IR: Vecs, statics, tables and large local arrays.
 *
 * An array of the IR has one type, its unit. Where a struct mixes types, the unit is an unsigned
 * integer as wide as the narrowest of them, and wider leaves take several, lowest first. */
#include "zeta/front/elab.h"

/* From this many equal leaves on, a loop stores them. */
enum { SHORTEST_FILL = 16 };

typedef struct Address {
    WeftValue index; /* In units. */
    WeftValue valid; /* Whether each index is within its own dimension. */
} Address;

WeftType weft_elab_unsigned_of(uint32_t size)
{
    return size == 1 ? WEFT_U8 : size == 2 ? WEFT_U16 : size == 4 ? WEFT_U32 : WEFT_U64;
}

static uint32_t size_of(WeftType type)
{
    return weft_type_info(type)->size;
}

WeftType weft_elab_unit_of(const Type *type)
{
    return type->scalar > WEFT_BOOL ? type->scalar : weft_elab_unsigned_of(type->smallest);
}

static Storage *add_array(Elab *e, const Type *type, WeftArray array)
{
    array.type = weft_elab_unit_of(type);
    if (array.length == 0)
        array.length = type->size / size_of(array.type);
    Storage *storage = NEW(e, Storage, 1);
    *storage = (Storage){STORAGE_ARRAY, array.writable, array.name, type, .stage = e->stage};
    array.name = array.name ? array.name : "table";
    array.writable = array.writable || array.kind == WEFT_ARRAY_PRIVATE;
    weft_elab_charge(e, e->ir->array_count);
    storage->array = weft_ir_add_array(e->ir, &array);
    storage->unit = array.type;
    storage->shared = array.kind == WEFT_ARRAY_BUFFER || array.kind == WEFT_ARRAY_SHARED;
    return storage;
}

Storage *weft_elab_array(Elab *e, const char *name, const Type *type, WeftArrayKind kind,
                         bool writable)
{
    return add_array(e, type, (WeftArray){.name = name, .kind = kind, .writable = writable});
}

Storage *weft_elab_table(Elab *e, const char *name, const Type *type, const void *items,
                         size_t size)
{
    const uint32_t length = (uint32_t)(size / size_of(weft_elab_unit_of(type)));
    return add_array(
        e, type,
        (WeftArray){.name = name, .kind = WEFT_ARRAY_CONSTANT, .length = length, .data = items});
}

static WeftValue touch(Elab *e, const Storage *storage, WeftOp op, WeftValue index, WeftValue b,
                       WeftValue c)
{
    if (storage->live)
        return weft_elab_live_load(e, storage, index);
    const WeftType type = op == WEFT_OP_STORE ? WEFT_VOID : storage->unit;
    return weft_ir_append(
        e->ir, (WeftInst){.op = op, .type = type, .args = {index, b, c}, .ref = storage->array});
}

static Storage *table(Elab *e, const char *name, Value value)
{
    char *data = NEW(e, char, value.type->size);
    for (uint32_t i = 0; i < value.type->leaves; i++) {
        const Leaf leaf = weft_elab_leaf(value.type, i);
        WeftScalar number = {0};
        weft_ir_constant(e->ir, value.leaves[i], &number);
        weft_scalar_store(leaf.type, data + leaf.byte, 0, number);
    }
    return add_array(e, value.type,
                     (WeftArray){.name = name, .kind = WEFT_ARRAY_CONSTANT, .data = data});
}

Storage *weft_elab_spill(Elab *e, const char *name, Value value, bool writable)
{
    if (!writable && weft_elab_is_constant(e, value))
        return table(e, name, value);
    Storage *storage = weft_elab_array(e, name, value.type, WEFT_ARRAY_PRIVATE, writable);
    bool zero = !e->region->loop;
    for (uint32_t i = 0; zero && i < value.type->leaves; i++) {
        WeftScalar number;
        zero = weft_ir_constant(e->ir, value.leaves[i], &number) && number.u == 0;
    }
    if (!zero)
        weft_elab_memory_store(e, (Place){.storage = storage, .type = value.type}, value);
    return storage;
}

static WeftValue u32(Elab *e, uint32_t value)
{
    return weft_ir_int(e->ir, WEFT_U32, value);
}

WeftValue weft_elab_vec_length(Elab *e, const Storage *storage)
{
    const WeftInst length = {.op = WEFT_OP_LENGTH, .type = WEFT_U32, .ref = storage->array};
    const WeftValue units =
        storage->live ? weft_elab_live_length(e, storage) : weft_ir_append(e->ir, length);
    return weft_ir_binary(e->ir, WEFT_OP_DIV, units,
                          u32(e, storage->type->item->size / size_of(storage->unit)));
}

static Address locate(Elab *e, const Storage *storage, const Step *step)
{
    WeftIr *ir = e->ir;
    const uint32_t unit_size = size_of(storage->unit);
    if (!step)
        return (Address){u32(e, 0), weft_ir_int(ir, WEFT_BOOL, 1)};
    Address address = locate(e, storage, step->previous);
    WeftValue offset = u32(e, weft_elab_part(step->whole, step->field).byte / unit_size);
    if (step->index) {
        const uint32_t stride = step->whole->item->size / unit_size;
        /* The IR's own check of the index is the right one. */
        if (stride == 1 && !step->previous && step->whole->item->kind == TYPE_SCALAR)
            return (Address){step->index, address.valid};
        const WeftValue index = weft_ir_cast(ir, WEFT_U32, step->index);
        const WeftValue count = step->whole->kind == TYPE_VEC ? weft_elab_vec_length(e, storage)
                                                              : u32(e, step->whole->count);
        address.valid = weft_ir_binary(ir, WEFT_OP_AND, address.valid,
                                       weft_ir_binary(ir, WEFT_OP_LT, index, count));
        offset = weft_ir_binary(ir, WEFT_OP_MUL, index, u32(e, stride));
    }
    address.index = weft_ir_binary(ir, WEFT_OP_ADD, address.index, offset);
    return address;
}

static WeftValue unit_at(Elab *e, const Storage *storage, Address address, uint32_t byte)
{
    const WeftType type = weft_ir_type(e->ir, address.index);
    return weft_ir_binary(e->ir, WEFT_OP_ADD, address.index,
                          weft_ir_int(e->ir, type, byte / size_of(storage->unit)));
}

static WeftValue reinterpret(Elab *e, WeftType type, WeftValue value)
{
    const WeftType from = weft_ir_type(e->ir, value);
    if (!weft_type_info(type)->is_float == !weft_type_info(from)->is_float)
        return weft_ir_cast(e->ir, type, value);
    return weft_ir_bitcast(e->ir, type, value);
}

static WeftValue load_leaf(Elab *e, const Storage *storage, Address address, Leaf leaf)
{
    WeftIr *ir = e->ir;
    WeftValue bits = touch(e, storage, WEFT_OP_LOAD, unit_at(e, storage, address, leaf.byte), 0, 0);
    const WeftType wide = weft_elab_unsigned_of(size_of(leaf.type));
    for (uint32_t at = size_of(storage->unit); at < size_of(leaf.type);
         at += size_of(storage->unit)) {
        WeftValue piece =
            touch(e, storage, WEFT_OP_LOAD, unit_at(e, storage, address, leaf.byte + at), 0, 0);
        piece = weft_ir_cast(ir, wide, piece);
        piece = weft_ir_binary(ir, WEFT_OP_SHL, piece, weft_ir_int(ir, wide, 8 * at));
        bits = weft_ir_binary(ir, WEFT_OP_OR, weft_ir_cast(ir, wide, bits), piece);
    }
    return reinterpret(e, leaf.type, bits);
}

static void store_leaf(Elab *e, const Storage *storage, Address address, Leaf leaf, WeftValue value)
{
    WeftIr *ir = e->ir;
    const WeftType wide = weft_elab_unsigned_of(size_of(leaf.type));
    for (uint32_t at = 0; at < size_of(leaf.type); at += size_of(storage->unit)) {
        WeftValue piece = value;
        if (leaf.type != storage->unit) {
            piece = reinterpret(e, wide, value);
            piece = weft_ir_binary(ir, WEFT_OP_SHR, piece, weft_ir_int(ir, wide, 8 * at));
            piece = weft_ir_cast(ir, storage->unit, piece);
        }
        touch(e, storage, WEFT_OP_STORE, unit_at(e, storage, address, leaf.byte + at), piece, 0);
    }
}

Value weft_elab_memory_load(Elab *e, Place place)
{
    if (e->dead)
        return weft_elab_unknown(e, place.type);
    const Address address = locate(e, place.storage, place.steps);
    const uint32_t count = place.type->leaves;
    WeftScalar valid;
    const bool known = weft_ir_constant(e->ir, address.valid, &valid);
    if (known && !valid.u)
        return weft_elab_zero(e, place.type);

    /* A branch, unlike a select of the index, leaves the address linear for the vectoriser. */
    const Value value = weft_elab_value(e, place.type);
    for (uint32_t i = 0; !known && i < count; i++)
        value.leaves[i] = weft_elab_variable(e, weft_elab_leaf(place.type, i).type);
    Branch branch;
    weft_elab_if(e, &branch, address.valid);
    for (uint32_t i = 0; i < count; i++) {
        const WeftValue leaf = load_leaf(e, place.storage, address, weft_elab_leaf(place.type, i));
        if (known)
            value.leaves[i] = leaf;
        else
            weft_elab_set(e, value.leaves[i], leaf);
    }
    weft_elab_end_if(e, &branch);
    for (uint32_t i = 0; !known && i < count; i++)
        value.leaves[i] = weft_elab_get(e, value.leaves[i]);
    return value;
}

static bool is_fill(const Storage *storage, Value value)
{
    bool equal = value.type->leaves >= SHORTEST_FILL && value.type->scalar == storage->unit;
    for (uint32_t i = 1; equal && i < value.type->leaves; i++)
        equal = value.leaves[i] == value.leaves[0];
    return equal;
}

void weft_elab_memory_store(Elab *e, Place place, Value value)
{
    const Storage *storage = place.storage;
    const Address address = locate(e, storage, place.steps);
    Branch branch;
    weft_elab_if(e, &branch, address.valid);
    if (!e->dead && is_fill(storage, value)) {
        const Region *outside = e->region;
        const WeftValue first = u32(e, 0), end = u32(e, value.type->leaves);
        const WeftValue i = weft_elab_open_region(e, WEFT_OP_FOR, first, end);
        touch(e, storage, WEFT_OP_STORE, weft_ir_binary(e->ir, WEFT_OP_ADD, address.index, i),
              value.leaves[0], 0);
        weft_elab_close_regions(e, outside);
    } else {
        for (uint32_t i = 0; !e->dead && i < place.type->leaves;) {
            const uint32_t copied = weft_elab_store_mirrored(e, storage, address.index, value, i);
            if (!copied)
                store_leaf(e, storage, address, weft_elab_leaf(place.type, i), value.leaves[i]);
            i += WEFT_MAX(copied, 1);
        }
    }
    weft_elab_end_if(e, &branch);
}

WeftValue weft_elab_memory_atomic(Elab *e, Place place, WeftOp op, WeftValue b, WeftValue c)
{
    const Storage *storage = place.storage;
    const Address address = locate(e, storage, place.steps);
    const WeftValue old = weft_elab_variable(e, storage->unit);
    b = weft_ir_cast(e->ir, storage->unit, b);
    c = c ? weft_ir_cast(e->ir, storage->unit, c) : 0;
    Branch branch;
    weft_elab_if(e, &branch, address.valid);
    if (!e->dead)
        weft_elab_set(e, old, touch(e, storage, op, address.index, b, c));
    weft_elab_end_if(e, &branch);
    return weft_ir_cast(e->ir, place.type->scalar, weft_elab_get(e, old));
}
