/* Reductions whose results no schedule can change. Integers are folded in any order. A sum of
 * floats is a fixed tree of ordinary stages. */
#include "zeta/ir/reduce.h"

#include "zeta/ir/builder.h"

/* Samples that one step of a tree adds. The first may be given a copy of its source for each. */
enum { FIRST_FAN = 8, FAN = 32 };
/* Up to here f32 rounds no code into the next bin, so a shift finds the same one. */
enum { LARGEST_SHIFTED_CODE = 4095 };

/* What is read: the plane itself, or the codes that it is made of. */
typedef struct Source {
    WeftChannel channel;
    WeftType type;
    double largest; /* A sample is its code over this. 0 for floats. */
    int32_t width, height;
} Source;

static WeftValue with(WeftIr *ir, WeftOp op, WeftValue value, double constant)
{
    const WeftType type = weft_ir_type(ir, value);
    return weft_ir_binary(ir, op, value,
                          type == WEFT_F32 ? weft_ir_float(ir, type, constant)
                                           : weft_ir_int(ir, type, (int64_t)constant));
}

static bool is_own_place(const WeftIr *body, WeftValue value, uint32_t axis, int32_t size)
{
    return size == 1 || (body->insts[value].op == WEFT_OP_COORD && body->insts[value].ref == axis);
}

static Source source_of(const WeftPipeline *pipeline, WeftChannel plane)
{
    const WeftStage *stage = &pipeline->stages[plane.stage];
    Source source = {plane, WEFT_F32, 0, stage->width, stage->height};
    const WeftIr *body = stage->body;
    for (WeftValue v = 1; body && v < body->inst_count; v++) {
        WeftValue cast = 0;
        WeftScalar largest;
        if (body->insts[v].op != WEFT_OP_OUTPUT || body->insts[v].ref != plane.index ||
            !weft_ir_match(body, body->insts[v].args[0], WEFT_OP_DIV, &cast, &largest) ||
            body->insts[cast].op != WEFT_OP_CAST)
            continue;
        const WeftInst *read = &body->insts[body->insts[cast].args[0]];
        if (read->op != WEFT_OP_READ || (read->type != WEFT_U8 && read->type != WEFT_U16))
            continue;
        const WeftStage *codes = &pipeline->stages[read->ref];
        if (codes->width == stage->width && codes->height == stage->height &&
            is_own_place(body, read->args[0], 0, stage->width) &&
            is_own_place(body, read->args[1], 1, stage->height))
            source = (Source){{read->ref, (uint32_t)read->imm.u},
                              read->type,
                              largest.f,
                              stage->width,
                              stage->height};
    }
    return source;
}

/* Finds the stage that holds what such a fold makes of `channel`. `length` is of its TOTALS. */
static bool find(const WeftPipeline *pipeline, WeftFold fold, WeftChannel channel, int32_t length,
                 uint32_t *out)
{
    for (*out = channel.stage + 1; *out < pipeline->stage_count; ++*out) {
        const WeftStage *stage = &pipeline->stages[*out];
        if (fold != WEFT_FOLD_STEP && (stage->kind != WEFT_STAGE_TOTALS || stage->width != length))
            continue;
        stage = fold == WEFT_FOLD_STEP ? stage : &pipeline->stages[stage->source];
        uint32_t at = 0;
        WeftChannel read;
        if (stage->fold == fold && weft_stage_next_read(stage, &at, &read) &&
            read.stage == channel.stage && read.index == channel.index)
            return true;
    }
    return false;
}

WeftStatus weft_pipeline_add_fold(WeftPipeline *pipeline, const WeftStage *fold, int32_t length,
                                  uint32_t *totals, WeftError *err)
{
    WeftStage stage = {.kind = WEFT_STAGE_TOTALS,
                       .width = length,
                       .height = 1,
                       .channels = fold->channels,
                       .types = {WEFT_U32, WEFT_U32, WEFT_U32, WEFT_U32}};
    const WeftStatus status = weft_pipeline_add(pipeline, fold, &stage.source, err);
    if (status != WEFT_OK)
        return status;
    stage.label = pipeline->stages[stage.source].label;
    return weft_pipeline_add(pipeline, &stage, totals, err);
}

/* Gives the sample at the fold's own pixel, or 0 when memory runs out. */
static WeftValue begin_fold(const WeftPipeline *pipeline, const Source *source, WeftStage *fold)
{
    fold->width = source->width;
    fold->height = source->height;
    fold->is_whole = true;
    fold->body = weft_ir_create(fold->label);
    if (!fold->body)
        return 0;
    const WeftValue x = weft_stage_coord(fold->body, 0), y = weft_stage_coord(fold->body, 1);
    return weft_stage_read(fold->body, pipeline, source->channel, x, y);
}

static void give(WeftStage *stage, WeftValue value)
{
    stage->types[stage->channels] = weft_ir_type(stage->body, value);
    weft_stage_output(stage->body, stage->channels++, value);
}

/* A float's key is a u32 in the same order. Keys 0 and ~0 belong to NaNs. */
static WeftValue flip_negatives(WeftIr *ir, WeftValue bits)
{
    const WeftValue sign = weft_ir_cast(ir, WEFT_U32, with(ir, WEFT_OP_SHR, bits, 31));
    return weft_ir_binary(ir, WEFT_OP_XOR, weft_ir_cast(ir, WEFT_U32, bits),
                          with(ir, WEFT_OP_SHR, sign, 1));
}

static WeftValue key_of(WeftIr *ir, WeftValue sample)
{
    return with(ir, WEFT_OP_XOR, flip_negatives(ir, weft_ir_bitcast(ir, WEFT_I32, sample)), 0x1p31);
}

static WeftValue float_of(WeftIr *ir, WeftValue key)
{
    const WeftValue bits = weft_ir_cast(ir, WEFT_I32, with(ir, WEFT_OP_XOR, key, 0x1p31));
    return weft_ir_bitcast(ir, WEFT_F32, flip_negatives(ir, bits));
}

/* One fold serves all statistics of a plane, since the planner drops the channels that none reads.
 */
static WeftStatus summarise(WeftPipeline *pipeline, const Source *source, uint32_t *totals,
                            WeftError *err)
{
    if (find(pipeline, WEFT_FOLD_SUMMARY, source->channel, 2, totals))
        return WEFT_OK;
    WeftStage fold = {.label = "statistics", .fold = WEFT_FOLD_SUMMARY};
    const WeftValue sample = begin_fold(pipeline, source, &fold);
    WeftIr *ir = fold.body;
    if (!ir)
        return weft_fail_memory(err);
    if (source->type == WEFT_F32) {
        const WeftValue key = key_of(ir, sample), zero = weft_ir_int(ir, WEFT_U32, 0);
        const WeftValue is_number = weft_ir_binary(ir, WEFT_OP_EQ, sample, sample);
        give(&fold, weft_ir_select(ir, is_number, key, weft_ir_unary(ir, WEFT_OP_NOT, zero)));
        give(&fold, weft_ir_select(ir, is_number, key, zero));
    } else {
        while (fold.channels <= WEFT_SUM_CHANNEL)
            give(&fold, sample);
    }
    return weft_pipeline_add_fold(pipeline, &fold, 2, totals, err);
}

/* Adds `down` neighbouring rows and `across` columns that are far apart, in pairs. */
static WeftStatus add_step(WeftPipeline *pipeline, WeftChannel from, bool is_first, uint32_t *out,
                           WeftError *err)
{
    const int32_t width = pipeline->stages[from.stage].width;
    const int32_t height = pipeline->stages[from.stage].height;
    const int32_t fan = is_first ? FIRST_FAN : FAN;
    const int32_t down = WEFT_MIN(height, fan), across = WEFT_MIN(width, fan / down);
    WeftStage step = {.label = "partial sums",
                      .width = (width + across - 1) / across,
                      .height = (height + down - 1) / down,
                      .fold = WEFT_FOLD_STEP};
    /* Threads share out the rows of the first, and every pixel may read the last. */
    step.is_whole = is_first || (step.width == 1 && step.height == 1);
    WeftIr *ir = step.body = weft_ir_create(step.label);
    if (!ir)
        return weft_fail_memory(err);
    const WeftValue left = weft_stage_coord(ir, 0);
    const WeftValue top = with(ir, WEFT_OP_MUL, weft_stage_coord(ir, 1), down);
    WeftValue terms[FAN] = {0};
    for (int32_t i = 0; i < down * across; i++) {
        const int32_t column = i / down * step.width;
        const WeftValue x = with(ir, WEFT_OP_ADD, left, column);
        const WeftValue y = with(ir, WEFT_OP_ADD, top, i % down);
        const WeftValue in_row = with(ir, WEFT_OP_LT, x, width);
        const WeftValue inside =
            weft_ir_binary(ir, WEFT_OP_AND, in_row, with(ir, WEFT_OP_LT, y, height));
        const WeftValue sample = weft_stage_read(ir, pipeline, from, x, y);
        terms[i] = weft_ir_select(ir, inside, sample, weft_ir_float(ir, WEFT_F32, 0));
    }
    for (int32_t apart = 1; apart < down * across; apart *= 2)
        for (int32_t i = 0; i + apart < down * across; i += 2 * apart)
            terms[i] = weft_ir_binary(ir, WEFT_OP_ADD, terms[i], terms[i + apart]);
    give(&step, terms[0]);
    return weft_pipeline_add(pipeline, &step, out, err);
}

static WeftStatus add_tree(WeftPipeline *pipeline, WeftChannel plane, uint32_t *out, WeftError *err)
{
    for (bool is_first = true;; is_first = false) {
        const WeftStatus status = find(pipeline, WEFT_FOLD_STEP, plane, 0, out)
                                      ? WEFT_OK
                                      : add_step(pipeline, plane, is_first, out, err);
        if (status != WEFT_OK ||
            (pipeline->stages[*out].width == 1 && pipeline->stages[*out].height == 1))
            return status;
        plane = (WeftChannel){*out, 0};
    }
}

static WeftValue word_of(WeftIr *ir, const WeftPipeline *pipeline, WeftChannel totals, int32_t word)
{
    const WeftValue x = weft_ir_int(ir, WEFT_I32, word);
    return weft_stage_read(ir, pipeline, totals, x, weft_ir_int(ir, WEFT_I32, 0));
}

/* The sum or the mean of codes, in codes. A mean is a whole estimate and what the exact sum leaves
 * over, so that of a flat plane is its one code. */
static WeftValue read_sum(WeftIr *ir, const WeftPipeline *pipeline, uint32_t totals, double count,
                          bool is_mean)
{
    const WeftChannel words = {totals, WEFT_SUM_CHANNEL};
    const WeftValue low = word_of(ir, pipeline, words, 0), high = word_of(ir, pipeline, words, 1);
    const WeftValue upper = with(ir, WEFT_OP_MUL, weft_ir_cast(ir, WEFT_F32, high), 0x1p32);
    const WeftValue sum = weft_ir_binary(ir, WEFT_OP_ADD, upper, weft_ir_cast(ir, WEFT_F32, low));
    if (!is_mean)
        return sum;
    const WeftValue whole = weft_ir_cast(ir, WEFT_U32, with(ir, WEFT_OP_MUL, sum, 1 / count));
    const WeftValue rest = weft_ir_cast(
        ir, WEFT_I32, weft_ir_binary(ir, WEFT_OP_SUB, low, with(ir, WEFT_OP_MUL, whole, count)));
    const WeftValue part = with(ir, WEFT_OP_DIV, weft_ir_cast(ir, WEFT_F32, rest), count);
    return weft_ir_binary(ir, WEFT_OP_ADD, weft_ir_cast(ir, WEFT_F32, whole), part);
}

WeftStatus weft_pipeline_statistic(WeftPipeline *pipeline, WeftChannel plane, WeftStatistic which,
                                   WeftIr *reader, WeftValue *out, WeftError *err)
{
    const Source source = source_of(pipeline, plane);
    const double count = (double)source.width * source.height;
    const bool is_mean = which == WEFT_STATISTIC_MEAN, is_least = which == WEFT_STATISTIC_MINIMUM;
    const bool adds = is_mean || which == WEFT_STATISTIC_SUM, has_codes = source.type != WEFT_F32;
    uint32_t stage = 0;
    const WeftStatus status = adds && !has_codes ? add_tree(pipeline, plane, &stage, err)
                                                 : summarise(pipeline, &source, &stage, err);
    if (status != WEFT_OK)
        return status;
    WeftValue value;
    if (adds && has_codes) {
        value = read_sum(reader, pipeline, stage, count, is_mean);
    } else if (adds) {
        value = word_of(reader, pipeline, (WeftChannel){stage, 0}, 0);
        value = is_mean ? with(reader, WEFT_OP_DIV, value, count) : value;
    } else {
        const WeftChannel end = {stage, is_least ? WEFT_LEAST_CHANNEL : WEFT_GREATEST_CHANNEL};
        value = word_of(reader, pipeline, end, 0);
        value = is_least ? weft_ir_unary(reader, WEFT_OP_NOT, value) : value;
        value = has_codes ? weft_ir_cast(reader, WEFT_F32, weft_ir_cast(reader, source.type, value))
                          : float_of(reader, value);
    }
    *out = has_codes ? with(reader, WEFT_OP_DIV, value, source.largest) : value;
    return WEFT_OK;
}

static WeftValue bin_of(WeftIr *ir, const Source *source, WeftValue sample, int32_t bins)
{
    int shift = 0;
    while ((bins << shift) < source->largest + 1)
        shift++;
    if (source->type != WEFT_F32 && source->largest <= LARGEST_SHIFTED_CODE &&
        (bins << shift) == source->largest + 1)
        return weft_ir_cast(ir, WEFT_I32, with(ir, WEFT_OP_SHR, sample, shift));
    if (source->type != WEFT_F32)
        sample = with(ir, WEFT_OP_DIV, weft_ir_cast(ir, WEFT_F32, sample), source->largest);
    return weft_ir_cast(ir, WEFT_I32, with(ir, WEFT_OP_MUL, sample, bins));
}

WeftStatus weft_pipeline_histogram(WeftPipeline *pipeline, WeftChannel plane, int32_t bins,
                                   WeftChannel *out, WeftError *err)
{
    const Source source = source_of(pipeline, plane);
    *out = (WeftChannel){0, 0};
    if (find(pipeline, WEFT_FOLD_COUNT, source.channel, bins, &out->stage))
        return WEFT_OK;
    WeftStage fold = {.label = "histogram", .fold = WEFT_FOLD_COUNT};
    const WeftValue sample = begin_fold(pipeline, &source, &fold);
    WeftIr *ir = fold.body;
    if (!ir)
        return weft_fail_memory(err);
    const WeftValue bin = with(ir, WEFT_OP_MAX, bin_of(ir, &source, sample, bins), 0);
    give(&fold, with(ir, WEFT_OP_MIN, bin, bins - 1));
    return weft_pipeline_add_fold(pipeline, &fold, bins, &out->stage, err);
}
