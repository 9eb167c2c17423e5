/* Splits a stage's body into what differs between pixels and what does not. The second part becomes
 * a stage that runs once, and leaves what the first needs in a table of words.
 *
 * A variable or an array is a place, and belongs to the pixel if the pixel's code writes it, or
 * reads it before its last write. A region belongs to the pixel if anything in it does. The rest of
 * what is in it is lifted out, and so runs whether or not any pixel goes there. */
#include <string.h>

#include "zeta/ir/builder.h"
#include "zeta/ir/passes.h"
#include "zeta/ir/reduce.h"

/* In operations. Below the first, each pixel repeating them costs less than a pass. */
enum { WORTH_A_PASS = 64, DIVISION_COST = 12 };

/* One for each instruction, and after those one for each array. */
typedef struct Item {
    bool per_pixel;
    bool is_needed; /* The pixel needs it from the table. */
    int32_t word;   /* Where it starts there. */

    WeftValue region;      /* The innermost around it. An ELSE or an END is in its own. */
    WeftValue loop, guard; /* The innermost that repeats, and that belongs to the pixel. */
    WeftValue divide, end; /* Of a region. */
    WeftValue first, last; /* Of an array's accesses. */
    WeftValue first_read;  /* Of those by the pixel. */
} Item;

typedef struct Splitter {
    WeftPipeline *pipeline;
    const WeftIr *from;
    Item *items;
    WeftValue *map;
    uint32_t *arrays;
    WeftInterval *ranges;
    int32_t words;
    bool only_for_loops;
    WeftChannel table;
} Splitter;

/* The item of the variable or PRIVATE array that it touches, or 0. */
static size_t place_of(const WeftIr *ir, const WeftInst *inst)
{
    if (inst->op == WEFT_OP_GET || inst->op == WEFT_OP_SET)
        return inst->args[0];
    const bool touches = inst->op == WEFT_OP_LOAD || weft_op_has(inst->op, WEFT_TRAIT_WRITES);
    return touches && ir->arrays[inst->ref].kind == WEFT_ARRAY_PRIVATE ? ir->inst_count + inst->ref
                                                                       : 0;
}

static bool writes(const WeftInst *inst)
{
    return inst->op == WEFT_OP_SET || weft_op_has(inst->op, WEFT_TRAIT_WRITES);
}

/* These cost nothing, so either part has its own. */
static bool is_given(const WeftInst *inst)
{
    return inst->op == WEFT_OP_CONST || inst->op == WEFT_OP_UNIFORM;
}

static void find_regions(const Splitter *s)
{
    const WeftIr *ir = s->from;
    WeftValue open = 0;
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        const WeftOp op = ir->insts[v].op;
        Item *region = &s->items[open], *place = &s->items[place_of(ir, &ir->insts[v])];
        s->items[v].region = open;
        s->items[v].loop =
            weft_op_has(ir->insts[open].op, WEFT_TRAIT_REPEATS) ? open : region->loop;
        place->first = place->first ? place->first : v;
        place->last = v;
        if (op == WEFT_OP_ELSE)
            region->divide = v;
        if (op == WEFT_OP_END)
            region->end = v;
        open = op == WEFT_OP_END ? region->region : weft_op_has(op, WEFT_TRAIT_OPENS) ? v : open;
    }
}

/* Whether what a write leaves is seen only in the arm of `guard` that holds it, and in that turn.
 */
static bool stays_inside(const Splitter *s, size_t index, WeftValue guard)
{
    if (index < s->from->inst_count)
        return index > guard;
    const Item *array = &s->items[index], *region = &s->items[guard];
    return s->from->insts[guard].op == WEFT_OP_IF && !region->loop && array->first > guard &&
           array->last < region->end &&
           (array->first < region->divide) == (array->last < region->divide);
}

/* Whether it relies on the pixel's region around it. A loop may do so in order to end. */
static bool is_held(const Splitter *s, WeftValue value)
{
    const WeftIr *ir = s->from;
    const WeftInst *inst = &ir->insts[value];
    const Item *item = &s->items[value];
    switch (inst->op) {
    case WEFT_OP_ELSE:
    case WEFT_OP_END:
        return item->guard == item->region;
    case WEFT_OP_BREAK:
    case WEFT_OP_CONTINUE:
        return s->items[item->loop].per_pixel;
    case WEFT_OP_LOOP:
        return true;
    case WEFT_OP_FOR:
        return !weft_ir_constant(ir, inst->args[0], NULL) ||
               !weft_ir_constant(ir, inst->args[1], NULL);
    case WEFT_OP_ASSUME:
        return !(inst->flags & WEFT_INST_ALWAYS);
    default:
        return inst->flags & WEFT_INST_IN_RANGE ||
               (writes(inst) && !stays_inside(s, place_of(ir, inst), item->guard));
    }
}

static bool needs_pixel(const Splitter *s, WeftValue value)
{
    const WeftInst *inst = &s->from->insts[value];
    const Item *place = &s->items[place_of(s->from, inst)];
    return inst->op == WEFT_OP_COORD || inst->op == WEFT_OP_OUTPUT ||
           s->items[inst->args[0]].per_pixel || s->items[inst->args[1]].per_pixel ||
           s->items[inst->args[2]].per_pixel || place->per_pixel ||
           (writes(inst) && place->first_read && place->first_read < value) ||
           (s->items[value].guard && is_held(s, value));
}

/* Gives whether it marked anything, which earlier code may have to hear of. */
static bool mark(const Splitter *s)
{
    const WeftIr *ir = s->from;
    bool changed = false;
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        Item *item = &s->items[v], *place = &s->items[place_of(ir, &ir->insts[v])];
        const Item *region = &s->items[item->region];
        item->guard = region->per_pixel ? item->region : region->guard;
        if (item->per_pixel || !needs_pixel(s, v))
            continue;
        changed = item->per_pixel = true;
        if (place != s->items && writes(&ir->insts[v]))
            place->per_pixel = true;
        else if (place != s->items && (!place->first_read || v < place->first_read))
            place->first_read = v;
        /* The regions around it are now the pixel's, so go through them again. */
        for (WeftValue up = item->region; up && !s->items[up].per_pixel; up = s->items[up].region) {
            s->items[up].per_pixel = true;
            v = up;
        }
    }
    return changed;
}

static bool is_worth_a_pass(const Splitter *s)
{
    size_t cost = 0;
    for (WeftValue v = 1; v < s->from->inst_count; v++) {
        const WeftOp op = s->from->insts[v].op;
        if (s->items[v].per_pixel)
            continue;
        if (weft_op_has(op, WEFT_TRAIT_REPEATS))
            return true;
        if (op == WEFT_OP_DIV || op == WEFT_OP_REM || op == WEFT_OP_SQRT)
            cost += DIVISION_COST;
        else
            cost += op == WEFT_OP_STORE || weft_op_info(op)->op_class == WEFT_CLASS_ARITHMETIC;
    }
    return cost >= WORTH_A_PASS && !s->only_for_loops;
}

static int32_t words_of(WeftType type)
{
    return weft_type_info(type)->size > 4 ? 2 : 1;
}

static void need(Splitter *s, size_t index)
{
    const WeftIr *ir = s->from;
    Item *item = &s->items[index];
    const WeftArray *array = index < ir->inst_count ? NULL : &ir->arrays[index - ir->inst_count];
    if (!index || item->per_pixel || item->is_needed || (!array && is_given(&ir->insts[index])))
        return;
    item->is_needed = true;
    item->word = s->words;
    s->words +=
        array ? (int32_t)array->length * words_of(array->type) : words_of(ir->insts[index].type);
}

static void lay_out_table(Splitter *s)
{
    for (WeftValue v = 1; v < s->from->inst_count; v++) {
        const WeftInst *inst = &s->from->insts[v];
        if (!s->items[v].per_pixel)
            continue;
        need(s, place_of(s->from, inst));
        for (size_t i = 0; i < WEFT_COUNT(inst->args); i++)
            need(s, inst->args[i]);
    }
}

/* Word `part` of element `index` of what starts at `word`. */
static WeftValue address(WeftIr *ir, int32_t word, WeftValue index, WeftType type, int32_t part)
{
    const WeftValue offset =
        weft_ir_binary(ir, WEFT_OP_MUL, index, weft_ir_int(ir, WEFT_I32, words_of(type)));
    return weft_ir_binary(ir, WEFT_OP_ADD, offset, weft_ir_int(ir, WEFT_I32, word + part));
}

static void put(WeftIr *ir, uint32_t table, int32_t word, WeftValue index, WeftValue value)
{
    const WeftType type = weft_ir_type(ir, value);
    const WeftType wide = words_of(type) == 2 ? WEFT_U64 : WEFT_U32;
    value = (weft_type_info(type)->is_float ? weft_ir_bitcast : weft_ir_cast)(ir, wide, value);
    for (int32_t part = 0; part < words_of(type); part++) {
        const WeftValue shifted =
            weft_ir_binary(ir, WEFT_OP_SHR, value, weft_ir_int(ir, wide, INT64_C(32) * part));
        const WeftValue bits = weft_ir_cast(ir, WEFT_U32, shifted);
        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_STORE,
                                      .args = {address(ir, word, index, type, part), bits},
                                      .ref = table});
    }
}

static WeftValue get(const Splitter *s, WeftIr *ir, int32_t word, WeftValue index, WeftType type)
{
    const WeftType wide = words_of(type) == 2 ? WEFT_U64 : WEFT_U32;
    const WeftValue top = weft_ir_int(ir, WEFT_I32, 0);
    WeftValue value = weft_ir_int(ir, wide, 0);
    for (int32_t part = 0; part < words_of(type); part++) {
        const WeftValue x = address(ir, word, index, type, part);
        const WeftValue bits =
            weft_ir_cast(ir, wide, weft_stage_read(ir, s->pipeline, s->table, x, top));
        const WeftValue shifted =
            weft_ir_binary(ir, WEFT_OP_SHL, bits, weft_ir_int(ir, wide, INT64_C(32) * part));
        value = weft_ir_binary(ir, WEFT_OP_OR, value, shifted);
    }
    return (weft_type_info(type)->is_float ? weft_ir_bitcast : weft_ir_cast)(ir, type, value);
}

static void put_array(const Splitter *s, WeftIr *ir, uint32_t table, uint32_t index)
{
    const WeftArray *array = &s->from->arrays[index];
    const uint32_t own = s->arrays[index] ? s->arrays[index] - 1 : weft_ir_add_array(ir, array);
    const WeftValue zero = weft_ir_int(ir, WEFT_I32, 0);
    const WeftValue i =
        weft_ir_binary(ir, WEFT_OP_FOR, zero, weft_ir_int(ir, WEFT_I32, array->length));
    const WeftValue element = weft_ir_append(
        ir, (WeftInst){.op = WEFT_OP_LOAD, .type = array->type, .args = {i}, .ref = own});
    put(ir, table, s->items[s->from->inst_count + index].word, i, element);
    weft_ir_append(ir, (WeftInst){.op = WEFT_OP_END});
}

/* A constant may stand in a region of the other part. */
static void copy(const Splitter *s, WeftIr *ir, WeftValue value)
{
    const WeftInst *inst = &s->from->insts[value];
    for (size_t i = 0; i < WEFT_COUNT(inst->args); i++) {
        if (inst->args[i] && is_given(&s->from->insts[inst->args[i]]))
            s->map[inst->args[i]] = weft_ir_import(ir, s->from, inst->args[i], s->map, s->arrays);
    }
    s->map[value] = weft_ir_import(ir, s->from, value, s->map, s->arrays);
}

static void write_frame_part(const Splitter *s, WeftIr *ir)
{
    const WeftIr *from = s->from;
    const uint32_t table = weft_ir_add_array(
        ir, &(WeftArray){
                .name = "table", .kind = WEFT_ARRAY_BUFFER, .type = WEFT_U32, .writable = true});
    for (WeftValue v = 1; v < from->inst_count; v++) {
        if (!s->items[v].per_pixel && !is_given(&from->insts[v]))
            copy(s, ir, v);
    }
    for (WeftValue v = 1; v < from->inst_count; v++) {
        if (s->items[v].is_needed)
            put(ir, table, s->items[v].word, weft_ir_int(ir, WEFT_I32, 0), s->map[v]);
    }
    for (uint32_t i = 0; i < from->array_count; i++) {
        if (s->items[from->inst_count + i].is_needed)
            put_array(s, ir, table, i);
    }
    weft_stage_output(ir, 0, weft_ir_int(ir, WEFT_U32, 0));
}

/* What was known of a value's range still holds, and may bound a footprint or spare a clamp. */
static WeftValue get_value(const Splitter *s, WeftIr *ir, WeftValue value)
{
    const WeftType type = s->from->insts[value].type;
    const WeftValue got = get(s, ir, s->items[value].word, weft_ir_int(ir, WEFT_I32, 0), type);
    const WeftInterval range = s->ranges[value], all = weft_range_of_type(type);
    if (weft_type_info(type)->size != 4 || (range.low <= all.low && range.high >= all.high))
        return got;
    const WeftValue low = weft_ir_float(ir, type, range.low);
    return weft_ir_append(ir, (WeftInst){.op = WEFT_OP_ASSUME,
                                         .type = type,
                                         .args = {got, low, weft_ir_float(ir, type, range.high)},
                                         .flags = s->items[value].guard ? 0 : WEFT_INST_ALWAYS});
}

static WeftValue get_element(const Splitter *s, WeftIr *ir, const WeftInst *load)
{
    const WeftInst *given = &s->from->insts[load->args[0]];
    if (is_given(given))
        copy(s, ir, load->args[0]);
    const WeftValue index = weft_ir_cast(ir, WEFT_U32, s->map[load->args[0]]);
    const WeftValue last = weft_ir_int(ir, WEFT_U32, s->from->arrays[load->ref].length - 1);
    const WeftValue held = weft_ir_cast(ir, WEFT_I32, weft_ir_binary(ir, WEFT_OP_MIN, index, last));
    const WeftValue element = get(s, ir, s->items[place_of(s->from, load)].word, held, load->type);
    const WeftValue inside = weft_ir_binary(ir, WEFT_OP_LE, index, last);
    return weft_ir_select(ir, inside, element, weft_ir_int(ir, load->type, 0));
}

static void write_pixel_part(const Splitter *s, WeftIr *ir)
{
    const WeftIr *from = s->from;
    memset(s->arrays, 0, from->array_count * sizeof *s->arrays);
    for (WeftValue v = 1; v < from->inst_count; v++) {
        const WeftInst *inst = &from->insts[v];
        const size_t place = place_of(from, inst);
        ir->line = weft_ir_import_line(ir, from, inst->line);
        if (s->items[v].is_needed)
            s->map[v] = get_value(s, ir, v);
        else if (s->items[v].per_pixel && s->items[place].is_needed)
            s->map[v] = get_element(s, ir, inst);
        else if (s->items[v].per_pixel)
            copy(s, ir, v);
    }
}

static bool is_same_code(const WeftIr *a, const WeftIr *b)
{
    bool same = a->inst_count == b->inst_count && a->array_count == b->array_count;
    for (size_t i = 0; same && i < a->inst_count; i++) {
        const WeftInst *x = &a->insts[i], *y = &b->insts[i];
        same = x->op == y->op && x->type == y->type && x->ref == y->ref && x->flags == y->flags &&
               x->imm.u == y->imm.u && memcmp(x->args, y->args, sizeof x->args) == 0;
    }
    for (size_t i = 0; same && i < a->array_count; i++) {
        const WeftArray *x = &a->arrays[i], *y = &b->arrays[i];
        same = x->kind == y->kind && x->type == y->type && x->length == y->length &&
               (!x->data ||
                memcmp(x->data, y->data, (size_t)x->length * weft_type_info(x->type)->size) == 0);
    }
    return same;
}

/* The planes of an image that is mapped as a whole share their table. */
static WeftStatus add_frame_part(Splitter *s, WeftError *err)
{
    const WeftStage fold = {.label = s->from->name,
                            .width = 1,
                            .height = 1,
                            .channels = 1,
                            .types = {WEFT_U32},
                            .body = weft_ir_create(s->from->name),
                            .fold = WEFT_FOLD_ONCE,
                            .is_whole = true};
    if (!fold.body)
        return weft_fail_memory(err);
    write_frame_part(s, fold.body);
    const WeftStage *stages = s->pipeline->stages;
    for (uint32_t i = 0; i < s->pipeline->stage_count && fold.body->status == WEFT_OK; i++) {
        if (stages[i].kind == WEFT_STAGE_TOTALS && stages[i].width == s->words &&
            is_same_code(stages[stages[i].source].body, fold.body)) {
            s->table.stage = i;
            weft_ir_destroy(fold.body);
            return WEFT_OK;
        }
    }
    return weft_pipeline_add_fold(s->pipeline, &fold, s->words, &s->table.stage, err);
}

static WeftStatus split(Splitter *s, WeftIr **body, WeftError *err)
{
    find_regions(s);
    while (mark(s))
        continue;
    lay_out_table(s);
    if (s->words == 0 || !is_worth_a_pass(s))
        return WEFT_OK;
    weft_ir_ranges(s->from, NULL, s->ranges);
    const WeftStatus status = add_frame_part(s, err);
    if (status != WEFT_OK)
        return status;
    WeftIr *ir = weft_ir_create(s->from->name);
    if (!ir)
        return weft_fail_memory(err);
    write_pixel_part(s, ir);
    weft_ir_destroy(*body);
    *body = ir;
    return weft_ir_remove_dead(body, err);
}

static WeftStatus hoist(WeftPipeline *pipeline, WeftIr **body, bool only_for_loops, bool *moved,
                        WeftError *err)
{
    const WeftIr *from = *body;
    WeftArena arena = {0};
    Splitter s = {.pipeline = pipeline,
                  .from = from,
                  .only_for_loops = only_for_loops,
                  .items = WEFT_NEW(&arena, Item, from->inst_count + from->array_count),
                  .map = WEFT_NEW(&arena, WeftValue, from->inst_count),
                  .arrays = WEFT_NEW(&arena, uint32_t, from->array_count + 1),
                  .ranges = WEFT_NEW(&arena, WeftInterval, from->inst_count)};
    const WeftStatus status =
        s.items && s.map && s.arrays && s.ranges ? split(&s, body, err) : weft_fail_memory(err);
    weft_arena_release(&arena);
    *moved = s.table.stage != 0;
    return status;
}

static bool has_nested_loops(const WeftIr *ir)
{
    WeftValue end = 0;
    for (WeftValue v = 1; v < ir->inst_count; v++) {
        if (!weft_op_has(ir->insts[v].op, WEFT_TRAIT_REPEATS))
            continue;
        if (v < end)
            return true;
        end = weft_ir_region_end(ir, v, NULL);
    }
    return false;
}

WeftStatus weft_pipeline_hoist(WeftPipeline *pipeline, WeftIr **body, WeftError *err)
{
    bool moved;
    WeftStatus status = hoist(pipeline, body, false, &moved, err);
    if (status != WEFT_OK || !has_nested_loops(*body))
        return status;
    /* An inner loop may need only the counter of a short one, as in a search for each quartile. */
    WeftIr *unrolled = weft_ir_clone(*body);
    if (!unrolled)
        return weft_fail_memory(err);
    status = weft_ir_optimise(&unrolled, NULL, err);
    if (status == WEFT_OK)
        status = hoist(pipeline, &unrolled, true, &moved, err);
    const bool is_better = status == WEFT_OK && moved;
    weft_ir_destroy(is_better ? *body : unrolled);
    *body = is_better ? unrolled : *body;
    return status;
}
