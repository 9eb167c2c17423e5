/* A plane's statistics, and the long arrays that are worked out from them.
 *
 * An array that is a value is only its leaves, so to index it at run time they would all be stored
 * again, for each pixel or each turn of a loop. A mirror says where they already lie, in memory
 * that will not change. */
#include "zeta/front/elab.h"
#include "zeta/ir/reduce.h"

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

/* Whether the image has stages to reduce. */
static bool begin(Elab *e, const Image *image)
{
    e->has_statistics = e->has_statistics || !e->dead;
    if (image->unbuilt || e->dead)
        return false;
    weft_elab_charge(e, 8 * e->pipeline->stage_count);
    return true;
}

Value weft_elab_statistic(Elab *e, const Node *call, const Image *image, uint32_t which)
{
    const Value value = weft_elab_lanes_value(e, call, &e->scalars[WEFT_F32],
                                              weft_elab_plane_count(image->base.kind));
    if (!begin(e, image))
        return weft_elab_unknown(e, value.type);
    WeftError *err = &e->error_text;
    for (uint32_t i = 0; i < value.type->leaves; i++) {
        const WeftStatus status =
            weft_pipeline_statistic(e->pipeline, image->base.planes[i].channel,
                                    (WeftStatistic)which, e->ir, &value.leaves[i], err);
        weft_elab_check_status(e, status, err);
    }
    return value;
}

static WeftValue read_count(Elab *e, WeftChannel counts, WeftValue bin)
{
    bin = weft_ir_cast(e->ir, WEFT_I32, bin);
    return weft_stage_read(e->ir, e->pipeline, counts, bin, weft_ir_int(e->ir, WEFT_I32, 0));
}

Value weft_elab_histogram(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    (void)detail;
    int64_t bins = 0;
    if (!weft_elab_known_integer(e, call->list, weft_elab_expression(e, call->list),
                                 "the number of bins", 1, WEFT_MAX_BINS, &bins))
        return poison(e);
    const Type *type = weft_elab_array_type(e, call, &e->scalars[WEFT_U32], (uint64_t)bins);
    if (!begin(e, image))
        return weft_elab_unknown(e, type);
    WeftError *err = &e->error_text;
    WeftChannel counts;
    const WeftStatus status = weft_pipeline_histogram(e->pipeline, image->base.planes[0].channel,
                                                      (int32_t)bins, &counts, err);
    weft_elab_check_status(e, status, err);
    const Value value = weft_elab_value(e, type);
    for (uint32_t i = 0; i < type->count; i++)
        value.leaves[i] = read_count(e, counts, weft_ir_int(e->ir, WEFT_I32, i));
    return mirror(e, value, NULL, counts);
}

static void copy_in_loop(Elab *e, const Storage *to, const Mirror *from)
{
    WeftIr *ir = e->ir;
    const Region *outside = e->region;
    const WeftValue first = weft_ir_int(ir, WEFT_I32, 0);
    const WeftValue end =
        weft_ir_int(ir, WEFT_I32, to->type->size / weft_type_info(to->unit)->size);
    const WeftValue i = weft_elab_open_region(e, WEFT_OP_FOR, first, end);
    WeftInst load = {.op = WEFT_OP_LOAD, .type = to->unit, .args = {i}};
    load.ref = from->storage ? from->storage->array : 0;
    const WeftValue unit =
        from->storage ? weft_ir_append(ir, load) : read_count(e, from->counts, i);
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_STORE, .args = {i, unit}, .ref = to->array});
    weft_elab_close_regions(e, outside);
}

Value weft_elab_load_array(Elab *e, Place place)
{
    const Storage *storage = place.storage;
    /* Nothing can change an array while a closure that it is outside runs. */
    const bool is_outside = storage->stage != e->stage;
    if (!e->has_statistics || e->dead || place.steps || place.type->leaves <= SHORT ||
        (e->stage && !is_outside))
        return weft_elab_memory_load(e, place);
    if (storage->writable && !is_outside) {
        place.storage = weft_elab_array(e, storage->name, place.type, WEFT_ARRAY_PRIVATE, false);
        copy_in_loop(e, place.storage, &(Mirror){.storage = storage});
    }
    return mirror(e, weft_elab_memory_load(e, place), place.storage, (WeftChannel){0});
}

void weft_elab_mirror_value(Elab *e, const char *name, Value value)
{
    const Type *type = value.type;
    if (e->has_statistics && !e->dead && !e->stage && !failed(type) && type->leaves > SHORT &&
        !type->has_image && !type->literal && !weft_elab_is_constant(e, value) &&
        !mirror_of(e, value))
        mirror(e, value, weft_elab_spill(e, name, value, false), (WeftChannel){0});
}

bool weft_elab_wants_mirror(const Elab *e, Place place)
{
    return e->has_statistics && !e->dead && place.storage->kind == STORAGE_CELLS &&
           place.storage->stage != e->stage && !place.steps && place.type->leaves > SHORT &&
           !place.type->has_image;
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

bool weft_elab_store_mirrored(Elab *e, Place place, Value value)
{
    const bool is_long = !e->dead && !place.steps && value.type->leaves > SHORT;
    const Mirror *found = is_long ? mirror_of(e, value) : NULL;
    if (found)
        copy_in_loop(e, place.storage, found);
    return found != NULL;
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
