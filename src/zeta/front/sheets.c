/* Copies of the IR that record the notes of one sheet.
 *
 * A probe's record is a count for each name that may run more than once, and then for each note
 * that was passed, its site plus one and its words. A stage has nowhere to store them, so each
 * pixel of one row runs all the code and keeps only the word of its own column. */
#include "zeta/front/notes.h"
#include "zeta/ir/builder.h"

typedef struct Recorder {
    Elab *e;
    WeftInspection *inspection;
    uint32_t sheet;
    const WeftIr *from;
    WeftIr *ir;
    WeftValue *map;
    uint32_t *arrays;
    bool is_kernel, has_barriers;
    uint32_t buffer; /* A kernel's. */

    WeftValue words[2 * MOST_NUMBERS_SHOWN + 1]; /* Of the note that is being read, from 1. */
    uint32_t word_count, counter_count;
    WeftValue gate; /* 0 until the sheet starts. */
    /* Variables. */
    WeftValue fault[WEFT_FAULT_WORDS], cursor, kept, *counters;
} Recorder;

static WeftValue number(const Recorder *r, uint32_t value)
{
    return weft_ir_int(r->ir, WEFT_U32, value);
}

static WeftValue with(const Recorder *r, WeftOp op, WeftValue a, uint32_t b)
{
    return weft_ir_binary(r->ir, op, a, number(r, b));
}

static WeftValue both(const Recorder *r, WeftValue a, WeftValue b)
{
    return weft_ir_binary(r->ir, WEFT_OP_AND, a, b);
}

static WeftValue emit(const Recorder *r, WeftOp op, WeftType type, WeftValue a, WeftValue b)
{
    const uint32_t ref = weft_op_has(op, WEFT_TRAIT_ARRAY) ? r->buffer : 0;
    return weft_ir_append(r->ir, (WeftInst){.op = op, .type = type, .args = {a, b}, .ref = ref});
}

static WeftValue variable(const Recorder *r)
{
    return emit(r, WEFT_OP_VAR, WEFT_U32, 0, 0);
}

static WeftValue get(const Recorder *r, WeftValue variable)
{
    return emit(r, WEFT_OP_GET, WEFT_U32, variable, 0);
}

static void set_if(const Recorder *r, WeftValue condition, WeftValue variable, WeftValue value)
{
    emit(r, WEFT_OP_SET, WEFT_VOID, variable,
         weft_ir_select(r->ir, condition, value, get(r, variable)));
}

static WeftValue id(const Recorder *r, WeftOp op, uint32_t axis)
{
    return weft_ir_append(r->ir, (WeftInst){.op = op, .type = WEFT_U32, .ref = axis});
}

static WeftValue global_id(const Recorder *r, uint32_t axis)
{
    const WeftValue first =
        with(r, WEFT_OP_MUL, id(r, WEFT_OP_GROUP_ID, axis), r->ir->workgroup[axis]);
    return weft_ir_binary(r->ir, WEFT_OP_ADD, first, id(r, WEFT_OP_LOCAL_ID, axis));
}

static void store_if(const Recorder *r, WeftValue condition, WeftValue index, WeftValue word)
{
    emit(r, WEFT_OP_IF, WEFT_VOID, condition, 0);
    emit(r, WEFT_OP_STORE, WEFT_VOID, index, word);
    emit(r, WEFT_OP_END, WEFT_VOID, 0, 0);
}

/* Makes `word` the one at `index` of a probe's record. */
static void put(const Recorder *r, WeftValue condition, WeftValue index, WeftValue word)
{
    if (r->is_kernel) {
        store_if(r, both(r, condition, r->gate), index, word);
        return;
    }
    const WeftValue column = weft_ir_cast(r->ir, WEFT_U32, weft_stage_coord(r->ir, 0));
    set_if(r, both(r, condition, weft_ir_binary(r->ir, WEFT_OP_EQ, index, column)), r->kept, word);
}

static void record_value(Recorder *r, const Site *site, WeftValue passed)
{
    const uint32_t counter = r->inspection->sites[site->origin].counter;
    if (counter) {
        const WeftValue turns = r->counters[counter - 1], before = get(r, turns);
        const WeftValue after = with(r, WEFT_OP_ADD, before, 1);
        set_if(r, passed, turns, after);
        if (r->is_kernel)
            put(r, passed, number(r, counter - 1), after);
        passed = both(r, passed, with(r, WEFT_OP_LT, before, MOST_TURNS_SHOWN));
    }
    const WeftValue cursor = get(r, r->cursor);
    for (uint32_t i = 0; i < r->word_count; i++)
        put(r, passed, with(r, WEFT_OP_ADD, cursor, r->counter_count + i), r->words[i]);
    set_if(r, passed, r->cursor, with(r, WEFT_OP_ADD, cursor, r->word_count));
}

/* Invocations that run at once may mix their words, so only the group is sure to be right. It is
 * then run again by itself, an invocation at a time. */
static void report_fault(const Recorder *r, WeftValue is_first)
{
    emit(r, WEFT_OP_IF, WEFT_VOID, is_first, 0);
    WeftValue group = number(r, 0);
    for (uint32_t axis = 3; axis-- > 0;) {
        group = weft_ir_binary(r->ir, WEFT_OP_MUL, group, id(r, WEFT_OP_GROUP_COUNT, axis));
        group = weft_ir_binary(r->ir, WEFT_OP_ADD, group, id(r, WEFT_OP_GROUP_ID, axis));
    }
    emit(r, WEFT_OP_ATOMIC_MAX, WEFT_U32, number(r, WEFT_FAULT_GROUP),
         weft_ir_unary(r->ir, WEFT_OP_NOT, group));
    const WeftValue is_vacant =
        with(r, WEFT_OP_EQ, emit(r, WEFT_OP_LOAD, WEFT_U32, number(r, 0), 0), 0);
    emit(r, WEFT_OP_IF, WEFT_VOID, is_vacant, 0);
    for (uint32_t i = 0; i < r->word_count; i++)
        emit(r, WEFT_OP_STORE, WEFT_VOID, number(r, i), r->words[i]);
    for (uint32_t axis = 0; axis < 3; axis++)
        emit(r, WEFT_OP_STORE, WEFT_VOID, number(r, WEFT_FAULT_INVOCATION + axis),
             global_id(r, axis));
    emit(r, WEFT_OP_END, WEFT_VOID, 0, 0);
    emit(r, WEFT_OP_END, WEFT_VOID, 0, 0);
}

static void record_fault(Recorder *r, const Site *site, WeftValue passed)
{
    const WeftValue is_first = both(r, passed, with(r, WEFT_OP_EQ, get(r, r->fault[0]), 0));
    r->words[0] = with(r, WEFT_OP_OR, r->words[0], site->rank << WEFT_FAULT_RANK_SHIFT);
    if (r->is_kernel)
        report_fault(r, is_first);
    for (uint32_t i = 0; i < r->word_count; i++)
        set_if(r, is_first, r->fault[i], r->words[i]);
}

static void start(Recorder *r, WeftValue gate)
{
    for (uint32_t axis = 0; r->is_kernel && r->inspection->is_probe && axis < 3; axis++)
        gate = both(r, gate, with(r, WEFT_OP_EQ, global_id(r, axis), r->inspection->at[axis]));
    r->gate = gate;
    r->cursor = variable(r);
    r->kept = variable(r);
    for (uint32_t i = 0; i < WEFT_FAULT_WORDS; i++)
        r->fault[i] = variable(r);
    for (uint32_t i = 0; i < r->counter_count; i++)
        r->counters[i] = variable(r);
}

static void read_note(Recorder *r, const WeftInst *store)
{
    const uint32_t element = (uint32_t)r->from->insts[store->args[0]].imm.u;
    const WeftValue word = r->map[store->args[1]];
    if (element == 0) {
        r->words[r->word_count++] = word;
        return;
    }
    const Site *site = &r->inspection->sites[element - 1];
    if (site->sheet == r->sheet) {
        const WeftValue passed = with(r, WEFT_OP_NE, word, 0);
        r->words[0] = number(r, element);
        if (site->kind == SITE_START)
            start(r, passed);
        else if (site->kind == SITE_FAULT)
            record_fault(r, site, passed);
        else
            record_value(r, site, passed);
    }
    r->word_count = 1;
}

/* A fault may well be why a loop never ends. */
static void leave_loop_after_fault(const Recorder *r)
{
    emit(r, WEFT_OP_IF, WEFT_VOID, with(r, WEFT_OP_NE, get(r, r->fault[0]), 0), 0);
    emit(r, WEFT_OP_BREAK, WEFT_VOID, 0, 0);
    emit(r, WEFT_OP_END, WEFT_VOID, 0, 0);
}

static WeftValue position(const Recorder *r, uint32_t axis)
{
    if (!r->inspection->is_probe)
        return weft_stage_coord(r->ir, axis);
    const WeftSheet *sheet = &r->inspection->sheets[r->sheet];
    int32_t at[2];
    weft_sheet_position(r->inspection, sheet->size, sheet->whole, at);
    return weft_ir_int(r->ir, WEFT_I32, at[axis]);
}

static void copy_code(Recorder *r)
{
    const WeftIr *from = r->from;
    for (WeftValue v = 1; v < from->inst_count; v++)
        r->has_barriers |= from->insts[v].op == WEFT_OP_BARRIER;
    for (WeftValue v = 1; v < from->inst_count && r->ir->status == WEFT_OK; v++) {
        const WeftInst *inst = &from->insts[v];
        if (inst->op == WEFT_OP_STORE && same(from->arrays[inst->ref].name, NOTES_ARRAY))
            read_note(r, inst);
        else if (inst->op == WEFT_OP_COORD || (inst->op == WEFT_OP_PARAM && !r->is_kernel))
            r->map[v] = position(r, inst->ref % 2);
        else
            r->map[v] = weft_ir_import(r->ir, from, v, r->map, r->arrays);
        if (inst->op == WEFT_OP_LOOP && r->gate && !r->inspection->is_probe && !r->has_barriers)
            leave_loop_after_fault(r);
    }
}

/* Gives out the counters, and returns how long the record can get. */
static uint32_t lay_out(Recorder *r)
{
    uint64_t words = 1;
    for (size_t i = 0; i < r->inspection->site_count; i++) {
        Site *site = &r->inspection->sites[i];
        if (site->sheet != r->sheet || site->origin != i || site->kind == SITE_START)
            continue;
        uint32_t longest = 0;
        for (size_t k = i; k < r->inspection->site_count && site->copies > 1; k++)
            if (r->inspection->sites[k].origin == i)
                longest = WEFT_MAX(longest, r->inspection->sites[k].words);
        words += (uint64_t)(1 + WEFT_MAX(longest, site->words)) *
                 WEFT_MIN(site->copies, (uint32_t)MOST_TURNS_SHOWN);
        if (site->copies > MOST_TURNS_SHOWN && r->counter_count < MOST_SHEET_WORDS / 2)
            site->counter = ++r->counter_count;
    }
    return (uint32_t)WEFT_MIN(words + r->counter_count, (uint64_t)MOST_SHEET_WORDS);
}

static Recorder *begin(Elab *e, uint32_t sheet, const WeftIr *from)
{
    Recorder *r = NEW(e, Recorder, 1);
    *r = (Recorder){e, e->notes->inspection, sheet, from, .word_count = 1};
    r->map = weft_run_alloc(&e->run, from->inst_count, sizeof *r->map);
    r->arrays = weft_run_alloc(&e->run, from->array_count, sizeof *r->arrays);
    r->inspection->sheets[sheet].words =
        r->inspection->is_probe ? lay_out(r) : WEFT_FAULT_KERNEL_WORDS;
    r->counters = NEW(e, WeftValue, r->counter_count);
    r->ir = weft_ir_create_like(from);
    if (!r->ir)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    return r;
}

static void finish(const Recorder *r, WeftIr **ir)
{
    weft_ir_destroy(*ir);
    *ir = r->ir;
    weft_elab_check_status(r->e, weft_ir_status(*ir, &r->e->error_text), &r->e->error_text);
}

void weft_sheet_record_stage(Elab *e, uint32_t sheet, WeftIr **ir)
{
    Recorder *r = begin(e, sheet, *ir);
    r->ir->param_count = 0;
    copy_code(r);
    for (uint32_t i = 0; i < r->counter_count; i++)
        put(r, weft_ir_int(r->ir, WEFT_BOOL, 1), number(r, i), get(r, r->counters[i]));
    const bool is_probe = r->inspection->is_probe;
    for (uint32_t i = 0; i < (is_probe ? 1 : WEFT_FAULT_WORDS); i++) {
        WeftValue word = get(r, is_probe ? r->kept : r->fault[i]);
        if (!is_probe && i == 0)
            word = weft_ir_select(r->ir, r->gate, word, number(r, 0));
        weft_stage_output(r->ir, i, weft_ir_cast(r->ir, WEFT_I32, word));
    }
    finish(r, ir);
}

void weft_sheet_record_kernel(Elab *e, WeftIr **ir)
{
    static const WeftArray record = {"record", WEFT_ARRAY_BUFFER, WEFT_U32, .writable = true};
    Recorder *r = begin(e, e->notes->sheet, *ir);
    r->is_kernel = true;
    for (size_t i = 0; i < r->from->array_count; i++)
        if (r->from->arrays[i].kind == WEFT_ARRAY_BUFFER)
            r->arrays[i] = 1 + weft_ir_push_array(r->ir, &r->from->arrays[i]);
    r->buffer = weft_ir_add_array(r->ir, &record);
    copy_code(r);
    finish(r, ir);
}
