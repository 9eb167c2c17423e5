#ifndef WEFT_BENCH_SCALAR_H
#define WEFT_BENCH_SCALAR_H

#include <stdint.h>

/* yuv444_to_rgba.zeta as a plain loop. Its file is built with auto-vectorisation off. */
void bench_scalar_yuv444_to_rgba(const uint8_t *y, const uint8_t *u, const uint8_t *v,
                                 uint32_t *rgba, uint32_t width, uint32_t height);

#endif
