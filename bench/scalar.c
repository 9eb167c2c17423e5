#include "scalar.h"

static uint32_t code(float value)
{
    const float rounded = value + 0.5F;
    const float above = rounded > 0 ? rounded : 0;
    return (uint32_t)(above < 255 ? above : 255);
}

void bench_scalar_yuv444_to_rgba(const uint8_t *y, const uint8_t *u, const uint8_t *v,
                                 uint32_t *rgba, uint32_t width, uint32_t height)
{
    for (uint32_t row = 0; row < height; row++) {
        for (uint32_t column = 0; column < width; column++) {
            const uint32_t i = row * width + column;
            const float luma = 1.164F * (y[i] - 16.0F);
            const float cb = u[i] - 128.0F;
            const float cr = v[i] - 128.0F;
            const uint32_t r = code(luma + 1.596F * cr);
            const uint32_t g = code(luma - 0.392F * cb - 0.813F * cr);
            const uint32_t b = code(luma + 2.017F * cb);
            rgba[i] = r | g << 8 | b << 16 | 0xFF000000U;
        }
    }
}
