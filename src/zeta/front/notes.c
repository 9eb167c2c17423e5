/* Leaving notes in the IR, and keeping the sheets that they belong to. */
#include "zeta/front/notes.h"

#include <stdlib.h>

#include "zeta/front/library.h"
#include "zeta/ir/passes.h"
#include "zeta/ir/reduce.h"

enum { MOST_SITES = WEFT_IR_MAX_INSTS };

void weft_inspection_release(WeftInspection *inspection)
{
    free(inspection->sheets);
    free(inspection->sites);
    weft_arena_release(&inspection->arena);
}

static bool is_noted(const Elab *e, const Node *node)
{
    return e->notes && !e->dead && node->span.source &&
           !(e->notes->std_files >> node->span.source->index & 1);
}

bool weft_elab_probes(const Elab *e, const Node *node)
{
    return is_noted(e, node) && e->notes->inspection->is_probe && !e->constant;
}

bool weft_elab_checks(const Elab *e, const Node *node)
{
    return is_noted(e, node) && !e->notes->inspection->is_probe;
}

void weft_note_add(Elab *e, Note *note, WeftValue value)
{
    SiteNumber *number = &note->numbers[note->count];
    note->values[note->count++] = value;
    *number = (SiteNumber){.type = weft_ir_type(e->ir, value)};
    number->is_known = weft_ir_constant(e->ir, value, &number->known);
    if (!number->is_known)
        note->site.words += weft_type_info(number->type)->size == 8 ? 2 : 1;
}

static void *keep(Elab *e, const void *data, size_t size)
{
    void *copy = size ? weft_arena_copy(&e->notes->inspection->arena, data, size) : NULL;
    if (size && !copy)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    return copy;
}

static const char *keep_text(Elab *e, const char *text)
{
    return text ? keep(e, text, strlen(text) + 1) : NULL;
}

static void store(Elab *e, uint32_t element, WeftValue value)
{
    const WeftValue index = weft_ir_int(e->ir, WEFT_U32, element);
    const WeftValue word = weft_ir_cast(e->ir, WEFT_U32, value);
    weft_ir_append(e->ir,
                   (WeftInst){.op = WEFT_OP_STORE, .args = {index, word}, .ref = e->notes->array});
}

static void store_words(Elab *e, WeftValue value)
{
    const WeftTypeInfo *info = weft_type_info(weft_ir_type(e->ir, value));
    if (info->is_float)
        value = weft_ir_bitcast(e->ir, weft_elab_unsigned_of(info->size), value);
    store(e, 0, value);
    if (info->size == 8)
        store(e, 0,
              weft_ir_binary(e->ir, WEFT_OP_SHR, weft_ir_cast(e->ir, WEFT_U64, value),
                             weft_ir_int(e->ir, WEFT_U64, 32)));
}

static bool has_same_name(const Site *a, const Site *b)
{
    return a->kind == SITE_VALUE && a->sheet == b->sheet && a->span.source == b->span.source &&
           a->span.start == b->span.start && same(a->name, b->name);
}

static void find_origin(Elab *e, uint32_t index)
{
    Site *sites = e->notes->inspection->sites, *site = &sites[index];
    site->origin = index;
    for (uint32_t i = index; site->kind == SITE_VALUE && i-- > 0 && site->origin == index;) {
        if (sites[i].kind == SITE_START && sites[i].sheet == site->sheet)
            break;
        if (has_same_name(&sites[i], site))
            site->origin = sites[i].origin;
    }
    sites[site->origin].copies += e->region->loop ? MOST_TURNS_SHOWN + 1 : 1;
}

void weft_elab_leave_note(Elab *e, const Note *note, WeftValue condition)
{
    WeftInspection *inspection = e->notes->inspection;
    WeftScalar known;
    condition = weft_ir_binary(e->ir, WEFT_OP_AND, condition, e->notes->guard);
    if (note->site.kind != SITE_START && weft_ir_constant(e->ir, condition, &known) && !known.u)
        return;
    if (inspection->site_count == MOST_SITES)
        weft_elab_limit(e, "the filters are too large to inspect\ntry one at a time");
    if (!WEFT_GROW(inspection->sites, inspection->site_capacity, inspection->site_count + 1))
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    Site site = note->site;
    site.name = keep_text(e, site.name);
    site.text = keep_text(e, site.text);
    site.numbers = keep(e, note->numbers, note->count * sizeof *note->numbers);
    site.sheet = e->notes->sheet;
    site.rank = 2 * inspection->stage_count;
    const uint32_t index = (uint32_t)inspection->site_count++;
    inspection->sites[index] = site;
    find_origin(e, index);
    for (uint32_t i = 0; i < note->count; i++)
        if (!note->numbers[i].is_known)
            store_words(e, note->values[i]);
    store(e, index + 1, condition);
}

WeftValue weft_elab_eager_logic(Elab *e, WeftOp op, WeftValue first, const Node *second)
{
    Notes *notes = e->notes;
    const WeftValue guard = notes ? notes->guard : 0;
    if (notes)
        notes->guard =
            weft_ir_binary(e->ir, WEFT_OP_AND, guard,
                           op == WEFT_OP_AND ? first : weft_ir_unary(e->ir, WEFT_OP_NOT, first));
    const WeftValue value = weft_elab_condition(e, second);
    if (notes)
        notes->guard = guard;
    return weft_ir_binary(e->ir, op, first, value);
}

static void start_sheet(Elab *e, Notes notes)
{
    WeftInspection *inspection = notes.inspection;
    if (!WEFT_GROW(inspection->sheets, inspection->sheet_capacity, inspection->sheet_count + 1))
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    notes.sheet = (uint32_t)inspection->sheet_count++;
    notes.guard = weft_ir_int(e->ir, WEFT_BOOL, 1);
    inspection->sheets[notes.sheet] =
        (WeftSheet){.whole = {inspection->whole[0], inspection->whole[1]}};
    e->notes = memcpy(NEW(e, Notes, 1), &notes, sizeof notes);
    if (!e->dead)
        weft_elab_leave_note(e, &(Note){.site.kind = SITE_START}, notes.gate);
}

static uint32_t find_std_files(const WeftZeta *zeta)
{
    uint32_t bits = 0;
    for (uint32_t i = 1; i < zeta->module_count; i++)
        for (const WeftStdFile *file = weft_std_files; file->name; file++)
            bits |= (uint32_t)same(file->path, zeta->modules[i]->source.path) << i;
    return bits;
}

void weft_elab_start_notes(Elab *e, WeftInspection *inspection)
{
    if (!inspection)
        return;
    /* Those of an earlier walk are dropped. */
    if (e->first_sheet) {
        inspection->sheet_count = e->first_sheet - 1;
        while (inspection->site_count > 0 &&
               inspection->sites[inspection->site_count - 1].sheet >= inspection->sheet_count)
            inspection->site_count--;
        inspection->stage_count = e->first_rank;
    }
    e->first_sheet = (uint32_t)inspection->sheet_count + 1;
    e->first_rank = inspection->stage_count;
    const WeftArray array = {NOTES_ARRAY, WEFT_ARRAY_PRIVATE, WEFT_U32, MOST_SITES + 1,
                             .writable = true};
    start_sheet(e, (Notes){.inspection = inspection,
                           .array = weft_ir_add_array(e->ir, &array),
                           .std_files = find_std_files(e->zeta),
                           .gate = weft_ir_int(e->ir, WEFT_BOOL, 1)});
}

void weft_elab_open_sheet(Elab *e)
{
    if (!e->notes)
        return;
    Notes notes = *e->notes;
    notes.outer = e->notes;
    /* An image inside a closure is made whatever the pixels of that one are. */
    if (e->stage->level == 0)
        notes.gate =
            weft_ir_binary(e->ir, WEFT_OP_AND, weft_elab_path_condition(e, NULL), notes.guard);
    start_sheet(e, notes);
}

static const char *plane_name(const WeftZetaImage *image, uint32_t plane)
{
    static const char *const names[2][4] = {{"Y", "U", "V", "A"}, {"R", "G", "B", "A"}};
    const WeftZetaPlane *own = &image->planes[plane];
    return image->kind == WEFT_IMAGE_RGB ? "RGB" : names[own->is_rgb][own->index];
}

/* False if the current sheet has nothing to record. */
static bool add_stage(Elab *e, const Stage *own)
{
    WeftInspection *inspection = e->notes->inspection;
    const uint32_t index = e->notes->sheet;
    bool is_empty = true;
    for (size_t i = inspection->site_count; is_empty && i-- > 0;)
        is_empty = inspection->sites[i].sheet != index || inspection->sites[i].kind == SITE_START;
    if (is_empty)
        return false;

    WeftError *err = &e->error_text;
    weft_elab_copy_code(e, own);
    weft_sheet_record_stage(e, index, &e->body);
    weft_elab_check_status(e, weft_ir_remove_dead(&e->body, err), err);
    const bool is_probe = inspection->is_probe;
    if (own && !is_probe && e->has_statistics)
        weft_elab_check_status(e, weft_pipeline_hoist(e->pipeline, &e->body, err), err);
    WeftSheet *sheet = &inspection->sheets[index];
    const WeftStage stage = {.label = is_probe ? "probe" : "check",
                             .width =
                                 is_probe ? (int32_t)sheet->words : WEFT_MAX(sheet->size[0], 1),
                             .height = is_probe ? 1 : WEFT_MAX(sheet->size[1], 1),
                             .channels = is_probe ? 1 : WEFT_FAULT_WORDS,
                             .types = {WEFT_I32, WEFT_I32, WEFT_I32, WEFT_I32},
                             .body = e->body,
                             .is_whole = !own && !is_probe};
    e->body = NULL;
    weft_elab_check_status(e, weft_pipeline_add(e->pipeline, &stage, &sheet->stage, err), err);
    inspection->stage_count++;
    return true;
}

uint32_t weft_elab_close_sheet(Elab *e, const Image *image, uint32_t plane)
{
    if (!e->notes)
        return 0;
    WeftInspection *inspection = e->notes->inspection;
    uint32_t index = e->notes->sheet;
    if (image) {
        WeftSheet *sheet = &inspection->sheets[index];
        memcpy(sheet->size, image->sizes[plane], sizeof sheet->size);
        sheet->plane = plane_name(&image->base, plane);
        /* It is made whole before anything reads it. */
        for (size_t i = 0; i < inspection->site_count; i++)
            if (inspection->sites[i].sheet == index)
                inspection->sites[i].rank = 2 * inspection->stage_count + 1;
    }
    if (!image || !add_stage(e, e->stage))
        index = 0;
    e->notes = e->notes->outer;
    return index;
}

void weft_elab_finish_filter_notes(Elab *e, Value result)
{
    if (!e->notes || e->again || e->run.error_count > 0)
        return;
    const Node *function = e->zeta->entry->node;
    weft_elab_show(e, weft_elab_result_node(function->a), "result", weft_elab_temporary(e, result));
    if (e->first_input && e->first_input->base.kind == WEFT_IMAGE_PLANE)
        e->notes->inspection->sheets[e->notes->sheet].plane = plane_name(&e->first_input->base, 0);
    add_stage(e, NULL);
}
