#include "media/transfer.h"

static const WeftFormat *with_8_bits(const WeftFormat *pixels)
{
    const WeftFormat *best[2] = {NULL, NULL};
    for (size_t i = 0; pixels->depth > 8 && (best[1] = weft_format_at(i)) != NULL; i++)
        if (best[1]->depth == 8 && best[1]->model == pixels->model)
            best[0] = best[0] ? weft_format_best(pixels, best, 2) : best[1];
    return best[0] ? best[0] : pixels;
}

void weft_video_make_plain_sdr(WeftVideoFormat *format)
{
    format->pixels = with_8_bits(format->pixels);
    if (format->pixels->model == WEFT_MODEL_RGB) {
        format->colour.matrix = WEFT_MATRIX_RGB;
        format->colour.range = WEFT_RANGE_FULL;
        return;
    }
    if (format->pixels->model != WEFT_MODEL_YUV)
        return;
    format->colour.matrix = WEFT_MATRIX_BT709;
    format->colour.range = WEFT_RANGE_LIMITED;
    if (format->colour.siting == WEFT_SITING_TOP_LEFT)
        format->colour.siting = WEFT_SITING_LEFT;
}
