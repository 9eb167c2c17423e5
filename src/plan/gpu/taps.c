/* A resize along x, on rows of words.
 *
 * A float fills its word, and its sum keeps its order. Integers come in pairs, so each window is
 * widened to whole words with weights of zero. A word is `low + 65536 * high` if `low` is not
 * negative, so `a * low + b * high` is `a * word + (b - 65536 * a) * high`, which spares taking
 * `low` out. Where it could be negative it is stored with 32768 added, and the sum starts at what
 * makes up for that. */
#include <string.h>

#include "plan/gpu/writer.h"

enum { BIAS = 0x8000, QUAD = 4 };

uint32_t weft_gpu_flipped_bits(const WeftNodes *nodes, WeftChannel channel)
{
    const WeftStage *stage = &nodes->items[channel.stage].stage;
    const uint32_t index = stage->kind == WEFT_STAGE_PAST ? stage->source : channel.stage;
    const WeftEdge *edge = &nodes->items[index].edges[channel.index];
    for (uint32_t i = index + 1; i < nodes->count && edge->type == WEFT_I16 && edge->stored.low < 0;
         i++) {
        if (nodes->items[i].live && weft_nodes_stored(nodes, i) == index)
            return BIAS;
    }
    return 0;
}

/* An output loads four of its weights at a time, from beside its neighbours' four. */
typedef struct Window {
    int32_t words, outputs;
    uint32_t *heads; /* For each output its first word, and the start of its sum. */
    uint32_t *weights;
    uint32_t length; /* Of the weights. */
} Window;

static void fill_output(const Window *window, const WeftTaps *taps, uint32_t bias, size_t x)
{
    const size_t first = (size_t)taps->first[x], per_word = taps->type == WEFT_F32 ? 1 : 2;
    window->heads[2 * x] = (uint32_t)(first / per_word);
    for (size_t k = 0; k < taps->count; k++) {
        const size_t at = first % per_word + k, word = at / per_word, from = x * taps->count + k;
        uint32_t *entry = &window->weights[(word / QUAD * taps->outputs + x) * QUAD + word % QUAD];
        if (taps->type == WEFT_F32) {
            memcpy(entry, (const float *)taps->weights + from, sizeof *entry);
            continue;
        }
        const uint32_t weight = (uint32_t)((const int16_t *)taps->weights)[from];
        *entry += at % 2 ? weight : 0 - (weight << 16);
        window->heads[2 * x + 1] -= at % 2 ? 0 : weight * bias;
    }
}

static bool make_window(WeftArena *arena, const WeftTaps *taps, uint32_t bias, Window *window)
{
    const int32_t per_word = taps->type == WEFT_F32 ? 1 : 2;
    *window = (Window){.outputs = (int32_t)taps->outputs};
    for (uint32_t x = 0; x < taps->outputs; x++)
        window->words =
            WEFT_MAX(window->words,
                     weft_divide_up(taps->first[x] % per_word + (int32_t)taps->count, per_word));
    window->length = (uint32_t)weft_divide_up(window->words, QUAD) * QUAD * taps->outputs;
    window->heads = WEFT_NEW(arena, uint32_t, 2 * (size_t)taps->outputs);
    window->weights = WEFT_NEW(arena, uint32_t, window->length);
    for (size_t x = 0; window->heads && window->weights && x < taps->outputs; x++)
        fill_output(window, taps, bias, x);
    return window->heads && window->weights;
}

typedef struct Sum {
    WeftIr *ir;
    const Window *window;
    const WeftWords *source;
    WeftType type; /* Of the result. */
    WeftValue x, y, first;
} Sum;

static WeftValue head(const Sum *sum, int32_t which)
{
    return weft_body_lookup(sum->ir, "windows", WEFT_I32, sum->window->heads,
                            2 * (uint32_t)sum->window->outputs,
                            weft_body_affine(sum->ir, sum->x, 2, which));
}

/* A total that is no value is a sum that has not begun. */
static WeftValue add_product(WeftIr *ir, WeftValue total, WeftValue a, WeftValue b)
{
    const WeftValue product = weft_ir_binary(ir, WEFT_OP_MUL, a, b);
    return total ? weft_ir_binary(ir, WEFT_OP_ADD, total, product) : product;
}

/* Adds the first `count` words of one quad of the window. */
static WeftValue add_quad(const Sum *sum, WeftValue total, WeftValue quad, int32_t count)
{
    WeftIr *ir = sum->ir;
    const Window *window = sum->window;
    const WeftValue entry =
        weft_ir_binary(ir, WEFT_OP_ADD, weft_body_affine(ir, quad, window->outputs, 0), sum->x);
    const WeftValue start =
        weft_ir_binary(ir, WEFT_OP_ADD, sum->first, weft_body_affine(ir, quad, QUAD, 0));
    for (int32_t k = 0; k < count; k++) {
        const WeftValue weight =
            weft_body_lookup(ir, "weights", sum->type, window->weights, window->length,
                             weft_body_affine(ir, entry, QUAD, k));
        const WeftValue word = weft_ir_bitcast(
            ir, sum->type,
            weft_words_touch(ir, sum->source, weft_body_affine(ir, start, 1, k), sum->y, 0));
        if (sum->type == WEFT_F32) {
            total = add_product(ir, total, weight, word);
            continue;
        }
        const WeftValue a =
            weft_body_with(ir, WEFT_OP_SHR, weft_body_affine(ir, weight, -1, INT16_MAX), 16);
        total = add_product(ir, total, a, word);
        total = add_product(ir, total, weight, weft_body_with(ir, WEFT_OP_SHR, word, 16));
    }
    return total;
}

static WeftValue add_quads_in_loop(const Sum *sum, WeftValue start, int32_t end)
{
    WeftIr *ir = sum->ir;
    const WeftValue total = weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = sum->type});
    weft_ir_binary(ir, WEFT_OP_SET, total, start);
    const WeftValue second = weft_ir_int(ir, WEFT_I32, 1);
    const WeftValue quad = weft_ir_binary(ir, WEFT_OP_FOR, second, weft_ir_int(ir, WEFT_I32, end));
    weft_ir_binary(ir, WEFT_OP_SET, total,
                   add_quad(sum, weft_ir_unary(ir, WEFT_OP_GET, total), quad, QUAD));
    weft_body_close(ir);
    return weft_ir_unary(ir, WEFT_OP_GET, total);
}

static WeftValue add_window(Sum *sum, bool in_loop)
{
    const int32_t words = sum->window->words;
    sum->first = head(sum, 0);
    WeftValue total = sum->source->flipped ? head(sum, 1) : 0;
    for (int32_t quad = 0; quad * QUAD < words; quad++) {
        total = add_quad(sum, total, weft_ir_int(sum->ir, WEFT_I32, quad),
                         WEFT_MIN(words - quad * QUAD, QUAD));
        if (in_loop && quad == 0) {
            total = add_quads_in_loop(sum, total, words / QUAD);
            quad = words / QUAD - 1;
        }
    }
    return total;
}

WeftValue weft_gpu_taps(WeftGpuWriter *writer, uint32_t index, const WeftWords *source, WeftValue x,
                        WeftValue y)
{
    WeftIr *ir = writer->pass.ir;
    const WeftTaps *taps = &writer->pass.nodes->items[index].stage.taps;
    WeftArena arena = {0};
    Window window;
    Sum sum = {ir, &window, source, taps->type == WEFT_F32 ? WEFT_F32 : WEFT_I32, x, y, 0};
    WeftValue total = 0;
    if (make_window(&arena, taps, source->flipped, &window))
        total = add_window(&sum, taps->count > WEFT_GPU_UNROLLED_TAPS);
    else
        ir->status = WEFT_NO_MEMORY;
    weft_arena_release(&arena);
    return total;
}
