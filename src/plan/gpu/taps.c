/* A resize along x, on rows of words. Each output's window is widened to whole words with weights
 * of zero, which leave an integer sum as it is. A float fills its word, so its sum keeps its order.
 */
#include <string.h>

#include "plan/gpu/writer.h"

/* Word k of output x is `weights[k * outputs + x]`, so that neighbours load neighbouring words. */
typedef struct Window {
    int32_t words, outputs;
    int32_t *first;
    uint32_t *weights;
} Window;

static bool make_window(WeftArena *arena, const WeftTaps *taps, Window *window)
{
    const size_t size = weft_type_info(taps->type)->size;
    const int32_t per_word = 4 / (int32_t)size;
    *window = (Window){.outputs = (int32_t)taps->outputs};
    for (uint32_t x = 0; x < taps->outputs; x++)
        window->words =
            WEFT_MAX(window->words,
                     weft_divide_up(taps->first[x] % per_word + (int32_t)taps->count, per_word));
    window->first = WEFT_NEW(arena, int32_t, taps->outputs);
    window->weights = WEFT_NEW(arena, uint32_t, (size_t)window->words * taps->outputs);
    if (!window->first || !window->weights)
        return false;
    for (size_t x = 0; x < taps->outputs; x++) {
        window->first[x] = taps->first[x] / per_word;
        for (size_t k = 0; k < taps->count; k++) {
            const size_t byte = ((size_t)(taps->first[x] % per_word) + k) * size;
            memcpy((char *)&window->weights[byte / 4 * taps->outputs + x] + byte % 4,
                   (const char *)taps->weights + (x * taps->count + k) * size, size);
        }
    }
    return true;
}

typedef struct Sum {
    WeftIr *ir;
    const Window *window;
    const WeftWords *source;
    WeftType type;
    WeftValue x, y, first;
} Sum;

static WeftValue weigh_word(const Sum *sum, WeftValue k)
{
    WeftIr *ir = sum->ir;
    const Window *window = sum->window;
    const WeftValue entry =
        weft_ir_binary(ir, WEFT_OP_ADD, weft_body_affine(ir, k, window->outputs, 0), sum->x);
    const WeftValue weights =
        weft_body_lookup(ir, "weights", WEFT_U32, window->weights,
                         (uint32_t)window->words * (uint32_t)window->outputs, entry);
    const WeftValue samples = weft_words_touch(
        ir, sum->source, weft_ir_binary(ir, WEFT_OP_ADD, sum->first, k), sum->y, 0);
    const WeftType wide = sum->type == WEFT_F32 ? WEFT_F32 : WEFT_I32;
    WeftValue total = 0;
    for (int i = 0; i < 4 / weft_type_info(sum->type)->size; i++) {
        const WeftValue position = weft_ir_int(ir, WEFT_I32, i);
        const WeftValue weight =
            weft_ir_cast(ir, wide, weft_word_element(ir, weights, sum->type, position));
        const WeftValue sample =
            weft_ir_cast(ir, wide, weft_word_element(ir, samples, sum->type, position));
        const WeftValue product = weft_ir_binary(ir, WEFT_OP_MUL, weight, sample);
        total = i ? weft_ir_binary(ir, WEFT_OP_ADD, total, product) : product;
    }
    return total;
}

static WeftValue sum_in_loop(const Sum *sum, WeftValue start)
{
    WeftIr *ir = sum->ir;
    const WeftValue total =
        weft_ir_append(ir, (WeftInst){.op = WEFT_OP_VAR, .type = weft_ir_type(ir, start)});
    weft_ir_binary(ir, WEFT_OP_SET, total, start);
    const WeftValue from = weft_ir_int(ir, WEFT_I32, 1);
    const WeftValue k =
        weft_ir_binary(ir, WEFT_OP_FOR, from, weft_ir_int(ir, WEFT_I32, sum->window->words));
    const WeftValue term = weigh_word(sum, k);
    weft_ir_binary(ir, WEFT_OP_SET, total,
                   weft_ir_binary(ir, WEFT_OP_ADD, weft_ir_unary(ir, WEFT_OP_GET, total), term));
    weft_body_close(ir);
    return weft_ir_unary(ir, WEFT_OP_GET, total);
}

WeftValue weft_gpu_taps(WeftGpuWriter *writer, uint32_t index, const WeftWords *source, WeftValue x,
                        WeftValue y)
{
    WeftIr *ir = writer->pass.ir;
    const WeftTaps *taps = &writer->pass.nodes->items[index].stage.taps;
    WeftArena arena = {0};
    Window window;
    WeftValue total = 0;
    if (make_window(&arena, taps, &window)) {
        const Sum sum = {ir,
                         &window,
                         source,
                         taps->type,
                         x,
                         y,
                         weft_body_lookup(ir, "first", WEFT_I32, window.first, taps->outputs, x)};
        total = weigh_word(&sum, weft_ir_int(ir, WEFT_I32, 0));
        const bool is_long = taps->count > WEFT_GPU_UNROLLED_TAPS;
        for (int32_t k = 1; k < window.words && !is_long; k++)
            total = weft_ir_binary(ir, WEFT_OP_ADD, total,
                                   weigh_word(&sum, weft_ir_int(ir, WEFT_I32, k)));
        total = is_long ? sum_in_loop(&sum, total) : total;
    } else {
        ir->status = WEFT_NO_MEMORY;
    }
    weft_arena_release(&arena);
    return total;
}
