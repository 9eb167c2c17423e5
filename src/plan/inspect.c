#include "plan/inspect.h"

static WeftStatus note_outside(WeftCanvas *canvas, WeftError *err)
{
    WeftInspection *inspection = canvas->inspection;
    if (!WEFT_GROW(inspection->sheets, inspection->sheet_capacity, inspection->sheet_count + 1))
        return weft_fail_memory(err);
    inspection->sheets[inspection->sheet_count++] = (WeftSheet){
        .whole = {inspection->whole[0], inspection->whole[1]}, .filter = canvas->filter};
    return WEFT_OK;
}

WeftStatus weft_inspect_filter(WeftCanvas *canvas, const WeftZeta *zeta, const WeftZetaArg *args,
                               const WeftPicture *inputs, WeftPicture *out, WeftError *err)
{
    /* A probe's place in each image follows from the size of the result, so that comes first. */
    WeftInspection *inspection = canvas->inspection;
    WeftStatus status = weft_picture_filter(canvas, zeta, args, inputs, out, err);
    if (status != WEFT_OK || !inspection)
        return status;
    inspection->whole[0] = out->format.width;
    inspection->whole[1] = out->format.height;
    if (inspection->is_probe && (inspection->at[0] >= (uint32_t)out->format.width ||
                                 inspection->at[1] >= (uint32_t)out->format.height))
        return note_outside(canvas, err);

    const size_t first = inspection->sheet_count;
    canvas->pipeline.inspection = inspection;
    status = weft_picture_filter(canvas, zeta, args, inputs, out, err);
    canvas->pipeline.inspection = NULL;
    for (size_t i = first; i < inspection->sheet_count; i++)
        inspection->sheets[i].filter = inspection->sheets[i].stage ? canvas->filter : NULL;
    return status;
}

WeftStatus weft_inspect_switch(WeftCanvas *canvas, const WeftPicture *input,
                               const WeftControl *control, WeftError *err)
{
    const WeftInspection *inspection = canvas->inspection;
    WeftUniform on = {0};
    const WeftStatus status =
        inspection ? weft_picture_control(canvas, input, control, &on, err) : WEFT_OK;
    on.type = WEFT_BOOL;
    on.high = 1;
    for (size_t i = 0; inspection && i < inspection->sheet_count; i++) {
        WeftSheet *sheet = &inspection->sheets[i];
        if (sheet->filter == canvas->filter) {
            sheet->is_switched = true;
            sheet->on = on;
        }
    }
    return status;
}

void weft_inspect_mark_needs(const WeftPipeline *pipeline, size_t first_stage, uint8_t *needed)
{
    const WeftInspection *inspection = pipeline->inspection;
    for (size_t i = 0; inspection && i < inspection->sheet_count; i++) {
        const uint32_t stage = inspection->sheets[i].stage;
        if (stage >= first_stage)
            needed[stage] = (uint8_t)((1U << pipeline->stages[stage].channels) - 1);
    }
}

void weft_inspect_forget(const WeftPipeline *pipeline, size_t first_stage)
{
    const WeftInspection *inspection = pipeline->inspection;
    for (size_t i = 0; inspection && i < inspection->sheet_count; i++)
        if (inspection->sheets[i].stage >= first_stage)
            inspection->sheets[i].stage = 0;
}

static WeftValue read_word(WeftCanvas *canvas, WeftIr *body, const WeftSheet *sheet, uint32_t word)
{
    const WeftValue value =
        weft_stage_read(body, &canvas->pipeline, (WeftChannel){sheet->stage, word},
                        weft_stage_coord(body, 0), weft_stage_coord(body, 1));
    if (!sheet->is_switched || word > 0)
        return value;
    return weft_ir_select(body, weft_stage_uniform(body, &canvas->pipeline, sheet->on), value,
                          weft_ir_int(body, WEFT_I32, 0));
}

/* Its channels go to the planes of the same numbers, from element `offset` on. */
static WeftStatus add_sink(WeftCanvas *canvas, WeftStage *stage, const WeftValue *words,
                           uint32_t offset, WeftError *err)
{
    WeftStageNote note = {.role = WEFT_ROLE_SINK};
    stage->label = "record";
    for (uint32_t i = 0; i < stage->channels; i++) {
        stage->types[i] = WEFT_I32;
        note.targets[i] = (WeftTarget){i, offset, 1};
        weft_stage_output(stage->body, i, words[i]);
    }
    uint32_t index;
    return weft_canvas_add(canvas, stage, &note, &index, err);
}

/* All records lie in one row of a frame. Gives the length to which long ones are cut, to fit. */
static uint32_t longest_record(const WeftInspection *inspection)
{
    for (uint32_t longest = WEFT_MAX_SIDE;; longest -= 1 + longest / 32) {
        uint64_t width = 1;
        for (size_t i = 0; i < inspection->sheet_count; i++)
            if (inspection->sheets[i].stage)
                width += WEFT_MIN(inspection->sheets[i].words, longest);
        if (width <= WEFT_MAX_SIDE || longest == 1)
            return longest;
    }
}

static WeftStatus pack_probe(WeftCanvas *canvas, WeftVideoFormat *format, WeftError *err)
{
    const WeftInspection *inspection = canvas->inspection;
    const uint32_t longest = longest_record(inspection);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < inspection->sheet_count && status == WEFT_OK; i++) {
        WeftSheet *sheet = &inspection->sheets[i];
        if (!sheet->stage)
            continue;
        sheet->words = WEFT_MIN(sheet->words, longest);
        sheet->offset = (uint32_t)format->width - 1;
        format->width += (int32_t)sheet->words;
        WeftStage sink = {.width = (int32_t)sheet->words,
                          .height = 1,
                          .channels = 1,
                          .body = weft_ir_create("record")};
        if (!sink.body)
            return weft_fail_memory(err);
        const WeftValue word = read_word(canvas, sink.body, sheet, 0);
        status = add_sink(canvas, &sink, &word, sheet->offset, err);
    }
    return status;
}

static bool may_fault(const WeftCanvas *canvas, const WeftSheet *sheet)
{
    const WeftInterval codes = canvas->notes[sheet->stage].ranges[0];
    return sheet->stage && (codes.low != 0 || codes.high != 0);
}

/* Less one and unsigned, the code of no fault is the highest. */
static WeftValue order_of(WeftIr *body, WeftValue code)
{
    return weft_ir_cast(body, WEFT_U32, weft_body_with(body, WEFT_OP_SUB, code, 1));
}

/* A smaller image repeats its edge, which only adds faults that come after real ones. */
static WeftStatus pack_faults(WeftCanvas *canvas, WeftVideoFormat *format, WeftError *err)
{
    const WeftInspection *inspection = canvas->inspection;
    WeftStage sink = {.channels = WEFT_FAULT_WORDS, .body = weft_ir_create("record")};
    WeftIr *body = sink.body;
    if (!body)
        return weft_fail_memory(err);
    WeftValue first[WEFT_FAULT_WORDS] = {0};
    for (size_t i = 0; i < inspection->sheet_count; i++) {
        const WeftSheet *sheet = &inspection->sheets[i];
        if (!may_fault(canvas, sheet))
            continue;
        sink.width = format->width = WEFT_MAX(format->width, sheet->size[0]);
        sink.height = format->height = WEFT_MAX(format->height, sheet->size[1]);
        const WeftValue code = read_word(canvas, body, sheet, 0);
        const WeftValue is_earlier =
            first[0]
                ? weft_ir_binary(body, WEFT_OP_LT, order_of(body, code), order_of(body, first[0]))
                : 0;
        for (uint32_t k = 0; k < WEFT_FAULT_WORDS; k++) {
            const WeftValue word = read_word(canvas, body, sheet, k);
            first[k] = is_earlier ? weft_ir_select(body, is_earlier, word, first[k]) : word;
        }
    }
    if (sink.width > 0)
        return add_sink(canvas, &sink, first, 0, err);
    weft_ir_destroy(body);
    return WEFT_OK;
}

WeftStatus weft_inspect_pack(WeftCanvas *canvas, WeftVideoFormat *format, WeftError *err)
{
    const bool is_probe = canvas->inspection->is_probe;
    *format =
        (WeftVideoFormat){.pixels = weft_format_find(is_probe ? "grayf32le" : "gbrapf32le", NULL),
                          .width = 1,
                          .height = 1};
    return (is_probe ? pack_probe : pack_faults)(canvas, format, err);
}
