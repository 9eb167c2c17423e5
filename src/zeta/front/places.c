/* Variables, and reading and writing parts of them.
 *
 * Each leaf of a `let mut` is a variable of the IR, but straight-line code never reads it: the last
 * value stored is used for as long as it is sure to be there. An array that is indexed at run time
 * is a row of selects while it is small, and otherwise moves to an array of the IR. */
#include "zeta/front/notes.h"

enum { MOST_CELLS = 256, MOST_CELL_CHOICES = 8, MOST_VALUE_CHOICES = 32, MOST_TABLE_CHOICES = 4 };

/* One of the leaves at which a place may start. */
typedef struct Choice {
    uint32_t leaf;
    WeftValue condition;
} Choice;

typedef struct Choices {
    Choice *items;
    uint32_t count;
} Choices;

static Storage *new_storage(Elab *e, StorageKind kind, const Type *type)
{
    Storage *storage = NEW(e, Storage, 1);
    *storage = (Storage){.kind = kind, .type = type, .stage = e->stage};
    return storage;
}

static Place whole_of(const Storage *storage)
{
    return (Place){.storage = storage, .type = storage->type};
}

static Place named_value(Elab *e, const char *name, Value value)
{
    if (failed(value.type))
        return (Place){.type = value.type};
    Storage *storage = new_storage(e, STORAGE_VALUE, value.type);
    storage->name = name;
    storage->leaves = value.leaves;
    return whole_of(storage);
}

Place weft_elab_temporary(Elab *e, Value value)
{
    return named_value(e, NULL, value);
}

Place weft_elab_code(Elab *e, Callable code)
{
    Storage *storage = new_storage(e, STORAGE_CODE, &e->closure);
    storage->code = memcpy(NEW(e, Callable, 1), &code, sizeof code);
    return whole_of(storage);
}

Place weft_elab_declare(Elab *e, const Node *node, const char *name, Value value, bool writable)
{
    if (!writable)
        weft_elab_mirror_value(e, name, value);
    if (!writable || failed(value.type))
        return named_value(e, name, value);
    value = weft_elab_settle(e, node, value);
    const Type *type = value.type;
    Fact *fact = type->depth > 0 ? weft_elab_fact(e, node, FACT_STORAGE) : NULL;
    /* Outside any pixel, a filter's tables usually fold to constants. */
    const bool may_fold = e->constant || (e->is_filter && !e->stage);
    if (fact && !e->dead && !type->has_image &&
        (fact->in_memory || (type->leaves > MOST_CELLS && !may_fold)))
        return whole_of(weft_elab_spill(e, name, value, true));

    Storage *storage = new_storage(e, STORAGE_CELLS, type);
    storage->name = name;
    storage->writable = true;
    storage->fact = fact;
    if (e->dead)
        value = weft_elab_unknown(e, type);
    storage->cells = NEW(e, Cell, type->leaves);
    for (uint32_t i = 0; i < type->leaves; i++) {
        Cell *cell = &storage->cells[i];
        *cell = (Cell){.known = value.leaves[i], .region = e->region};
        if (cell->known & IMAGE_LEAF || e->dead)
            continue;
        cell->variable = weft_elab_variable(e, weft_ir_type(e->ir, cell->known));
        weft_elab_set(e, cell->variable, cell->known);
    }
    return whole_of(storage);
}

Place weft_elab_step(Elab *e, Place whole, uint32_t field, WeftValue index)
{
    Step *step = NEW(e, Step, 1);
    *step = (Step){whole.steps, whole.type, field, index};
    return (Place){whole.storage, weft_elab_part(whole.type, field).type, step,
                   .frozen = whole.frozen};
}

/* How many places this one may be, given the indices that are not known. */
static uint64_t count_choices(const Elab *e, const Step *step)
{
    uint64_t count = 1;
    for (; step; step = step->previous)
        if (step->index && !weft_ir_constant(e->ir, step->index, NULL))
            count *= step->whole->count;
    return count;
}

/* Whether every index is known and in range. If so, `*leaf` is where the place starts. */
static bool is_fixed(const Elab *e, const Step *step, uint32_t *leaf)
{
    for (*leaf = 0; step; step = step->previous) {
        WeftScalar at = {.u = step->field};
        if ((step->index && !weft_ir_constant(e->ir, step->index, &at)) ||
            at.u >= step->whole->count)
            return false;
        *leaf += weft_elab_part(step->whole, (uint32_t)at.u).leaf;
    }
    return true;
}

static Choices list_choices(Elab *e, const Step *step)
{
    WeftIr *ir = e->ir;
    if (!step) {
        Choice *only = NEW(e, Choice, 1);
        only->condition = weft_ir_int(ir, WEFT_BOOL, 1);
        return (Choices){only, 1};
    }
    const Choices outer = list_choices(e, step->previous);
    WeftScalar at = {.u = step->field};
    const bool known = !step->index || weft_ir_constant(ir, step->index, &at);
    const uint32_t each = known ? at.u < step->whole->count : step->whole->count;
    const Choices choices = {NEW(e, Choice, outer.count * each), outer.count * each};
    for (uint32_t i = 0; i < choices.count; i++) {
        Choice *choice = &choices.items[i];
        const uint32_t part = known ? (uint32_t)at.u : i % each;
        *choice = outer.items[i / each];
        choice->leaf += weft_elab_part(step->whole, part).leaf;
        if (known)
            continue;
        const WeftValue number = weft_ir_int(ir, weft_ir_type(ir, step->index), part);
        choice->condition = weft_ir_binary(ir, WEFT_OP_AND, choice->condition,
                                           weft_ir_binary(ir, WEFT_OP_EQ, step->index, number));
    }
    return choices;
}

static bool is_known(const Elab *e, const Storage *storage, const Cell *cell)
{
    /* A later part of a loop may store to it, unless the loop is in an image's closure. */
    return !cell->variable || (cell->region->open && (cell->region->loop == e->region->loop ||
                                                      storage->stage != e->stage));
}

static WeftValue read_leaf(Elab *e, const Storage *storage, uint32_t leaf)
{
    if (storage->kind == STORAGE_VALUE)
        return storage->leaves[leaf];
    const Cell *cell = &storage->cells[leaf];
    return is_known(e, storage, cell) ? cell->known : weft_elab_get(e, cell->variable);
}

static Value read_leaves(Elab *e, const Storage *storage, const Type *type, uint32_t first)
{
    if (storage->kind == STORAGE_VALUE)
        return (Value){type, storage->leaves + first};
    const Value value = weft_elab_value(e, type);
    for (uint32_t i = 0; i < type->leaves; i++)
        value.leaves[i] = read_leaf(e, storage, first + i);
    return value;
}

static bool holds_constants(Elab *e, const Storage *storage)
{
    weft_elab_charge(e, storage->type->leaves);
    for (uint32_t i = 0; storage->kind == STORAGE_CELLS && i < storage->type->leaves; i++)
        if (!is_known(e, storage, &storage->cells[i]))
            return false;
    return weft_elab_is_constant(e, read_leaves(e, storage, storage->type, 0));
}

/* The same steps, into other storage of the same shape. */
static Place transplant(Elab *e, const Step *step, Place root)
{
    if (!step)
        return root;
    return weft_elab_step(e, transplant(e, step->previous, root), step->field, step->index);
}

/* Returns true if the next walk will reach these cells in a better way than by selects. */
static bool improve_cells(Elab *e, Place place)
{
    const Storage *storage = place.storage;
    const uint64_t count = count_choices(e, place.steps);
    if (count > 1 && weft_elab_unroll(e, true))
        return true;
    if (count <= MOST_CELL_CHOICES || storage->type->has_image)
        return false;
    storage->fact->in_memory = true;
    e->again = true;
    return true;
}

static void refuse_image_index(Elab *e, const Node *node)
{
    if (!weft_elab_unroll(e, false))
        weft_elab_error(e, node,
                        "an index that picks an image must be known when compiling, and in "
                        "range\nread a pixel of each image, and pick between those");
}

static Value load_indexed(Elab *e, const Node *node, Place place)
{
    const Storage *storage = place.storage;
    if (storage->type->literal) {
        const Value whole = weft_elab_settle(e, node, (Value){storage->type, storage->leaves});
        place = transplant(e, place.steps, named_value(e, storage->name, whole));
        storage = place.storage;
    }
    if (place.type->has_image && !e->dead)
        refuse_image_index(e, node);
    if (place.type->has_image || e->dead)
        return weft_elab_unknown(e, place.type);

    Value mirrored;
    if (weft_elab_load_mirrored(e, place, &mirrored))
        return mirrored;

    const uint64_t count = count_choices(e, place.steps);
    const bool is_table = count > MOST_TABLE_CHOICES && holds_constants(e, storage);
    if (!is_table && storage->kind == STORAGE_CELLS && improve_cells(e, place))
        return weft_elab_unknown(e, place.type);
    if (is_table || (count > MOST_VALUE_CHOICES && !storage->type->has_image)) {
        const Value whole = read_leaves(e, storage, storage->type, 0);
        const Storage *copy = weft_elab_spill(e, storage->name, whole, false);
        return weft_elab_memory_load(e, transplant(e, place.steps, whole_of(copy)));
    }

    const Choices choices = list_choices(e, place.steps);
    const Value value = weft_elab_zero(e, place.type);
    weft_elab_charge(e, 4 * count * place.type->leaves);
    for (uint32_t k = 0; k < choices.count; k++)
        for (uint32_t i = 0; i < place.type->leaves; i++)
            value.leaves[i] =
                weft_ir_select(e->ir, choices.items[k].condition,
                               read_leaf(e, storage, choices.items[k].leaf + i), value.leaves[i]);
    return value;
}

Value weft_elab_load(Elab *e, const Node *node, Place place)
{
    if (failed(place.type))
        return (Value){place.type, e->no_leaves};
    if (place.type->kind == TYPE_CLOSURE)
        return weft_elab_error(e, node,
                               "a function or closure is not a value\ncall it, or pass it as an "
                               "argument");
    if (place.type->kind == TYPE_VEC)
        return weft_elab_error(e, node,
                               "a whole Vec is not a value\ntake an item with [i], or pass it as "
                               "an argument");
    if (place.storage->kind == STORAGE_ARRAY)
        return weft_elab_load_array(e, place);
    if (weft_elab_wants_mirror(e, place) && !holds_constants(e, place.storage))
        e->again = place.storage->fact->in_memory = true;
    uint32_t leaf;
    if (is_fixed(e, place.steps, &leaf))
        return read_leaves(e, place.storage, place.type, leaf);
    return load_indexed(e, node, place);
}

static void write_cell(Elab *e, const Node *node, Cell *cell, WeftValue value)
{
    if (!(value & IMAGE_LEAF)) {
        weft_elab_set(e, cell->variable, value);
        cell->known = value;
        cell->region = e->region;
    } else if (cell->region == e->region) {
        cell->known = value;
    } else {
        cell->known = weft_elab_choose_image(e, node, weft_elab_path_condition(e, cell->region),
                                             value, cell->known);
    }
}

/* For a store that is left to the next walk: stale constants would mislead the rest of this one. */
static void forget_cells(Elab *e, const Storage *storage)
{
    static const Region closed = {.open = false};
    weft_elab_charge(e, storage->type->leaves);
    for (uint32_t i = 0; i < storage->type->leaves; i++)
        if (storage->cells[i].variable)
            storage->cells[i].region = &closed;
}

void weft_elab_store(Elab *e, const Node *node, Place place, Value value)
{
    if (e->dead || failed(place.type) || failed(value.type))
        return;
    const Storage *storage = place.storage;
    const uint32_t count = place.type->leaves;
    uint32_t leaf;
    weft_elab_charge(e, 4 * (uint64_t)count);
    if (storage->kind == STORAGE_ARRAY) {
        weft_elab_memory_store(e, place, value);
    } else if (is_fixed(e, place.steps, &leaf)) {
        for (uint32_t i = 0; i < count; i++)
            write_cell(e, node, &storage->cells[leaf + i], value.leaves[i]);
    } else if (place.type->has_image) {
        refuse_image_index(e, node);
    } else if (improve_cells(e, place)) {
        forget_cells(e, storage);
    } else {
        const Choices choices = list_choices(e, place.steps);
        weft_elab_charge(e, 8 * (uint64_t)choices.count * count);
        for (const Choice *at = choices.items; at < choices.items + choices.count; at++)
            for (uint32_t i = 0; i < count; i++)
                write_cell(e, node, &storage->cells[at->leaf + i],
                           weft_ir_select(e->ir, at->condition, value.leaves[i],
                                          read_leaf(e, storage, at->leaf + i)));
    }
}

bool weft_elab_require_writable(Elab *e, const Node *node, Place place)
{
    if (failed(place.type))
        return false;
    const Storage *storage = place.storage;
    const char *name = storage->name;
    if (!name)
        weft_elab_error(e, node, "this cannot be changed\n%s",
                        e->is_filter && node->kind == NODE_INDEX
                            ? "an image is made whole, by image(size, |p| ...)"
                            : "only a variable, or a part of one, can be");
    else if (!storage->writable)
        weft_elab_error(e, node, "cannot change '%s', which is not mutable\ndeclare it as 'mut %s'",
                        name, name);
    else if (place.frozen)
        weft_elab_error(e, node, "cannot change '%s' through '&'\nborrow it with '&mut'", name);
    else if (storage->stage != e->stage)
        weft_elab_error(e, node,
                        "an image's closure cannot change '%s', which is outside it\neach pixel is "
                        "computed alone; declare '%s' inside the closure",
                        name, name);
    else
        return true;
    return false;
}

static void refuse_store(Elab *e, const Node *node, Place place, const Type *type)
{
    const char *name = place.storage->name;
    const char *hint = weft_elab_conversion_hint(e, type, place.type);
    const Type *whole = place.storage->type;
    if (whole->kind == TYPE_VEC && whole->item->kind == TYPE_SCALAR && type->kind == TYPE_SCALAR)
        hint = weft_run_printf(&e->run, "%s, or declare '%s' as Vec<%s>", hint, name,
                               weft_elab_type_name(e, type));
    weft_elab_error(e, node, "cannot store a value of type %s in '%s', which holds %s\n%s",
                    weft_elab_type_name(e, type), name, weft_elab_type_name(e, place.type), hint);
}

static void assign(Elab *e, const Node *node, const Node *target, Value value)
{
    if (!node->op && (target->kind == NODE_TUPLE || target->kind == NODE_ARRAY)) {
        const TypeKind kind = target->kind == NODE_TUPLE ? TYPE_TUPLE : TYPE_ARRAY;
        uint32_t i = 0;
        if (value.type->kind == kind && value.type->count == target->count)
            for (const Node *part = target->list; part; part = part->next)
                assign(e, node, part, weft_elab_value_part(value, i++));
        else if (!failed(value.type))
            weft_elab_error(e, target,
                            "this does not have the shape of %s\ngive it one place for each part",
                            weft_elab_type_name(e, value.type));
        return;
    }
    const Place place = weft_elab_place(e, target);
    if (!weft_elab_require_writable(e, target, place))
        return;
    bool wraps = false;
    if (node->op) {
        value = weft_elab_binary(e, node, node->op, weft_elab_load(e, target, place), value);
        /* The operation was widened, which `x += 1` on a byte cannot undo with `as`. */
        wraps = is_narrow(element_of(place.type)) && is_integer(element_of(value.type)) &&
                place.type->count == value.type->count;
    }
    if (failed(value.type))
        return;
    if (!wraps && !weft_elab_accepts(e, value.type, place.type, false)) {
        refuse_store(e, node->b, place, value.type);
        return;
    }
    value = weft_elab_coerce(e, node->b, value, place.type);
    if (place.storage->kind == STORAGE_ARRAY && place.storage->shared)
        weft_elab_check_numbers(e, node->b, "the number that is stored", value);
    weft_elab_show_assignment(e, target, value);
    weft_elab_store(e, target, place, value);
}

Value weft_elab_assign(Elab *e, const Node *node)
{
    assign(e, node, node->a, weft_elab_expression(e, node->b));
    return unit(e);
}
