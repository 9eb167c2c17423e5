/* Timing rivals against each other in one process. run.py reads what this prints. */
#ifndef WEFT_BENCH_RACE_H
#define WEFT_BENCH_RACE_H

#include <weft/weft.h>

#include "base/error.h"

typedef struct Rival {
    const char *name;
    void (*run)(void *user); /* Makes one frame. */
    void *user;
} Rival;

/* The rivals take turns, `rounds` times. Each turn prints the name and the ms per frame. */
void bench_race(const Rival *rivals, size_t count, int rounds);

/* Ends the program unless `status` is WEFT_OK. */
void bench_require(WeftStatus status, const WeftError *err);

WeftDevice *bench_open_cpu(uint32_t threads);

/* Draws smooth waves with a little noise, about mid-grey. `seed` gives each plane its own. */
void bench_draw(uint8_t *data, ptrdiff_t stride, int width, int height, int seed);

void bench_convert(int rounds);
void bench_scaling(int rounds);
void bench_buffer_kernel(int rounds);
/* One turn of `filters`, each as NAME=OPTIONS, on the gray frame in `path`. The result replaces it.
 */
void bench_chain(const char *path, char **filters, size_t count);

#endif
