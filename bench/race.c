#include "race.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"

enum { FRAMES_PER_TURN = 10 };

void bench_race(const Rival *rivals, size_t count, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            const Rival *rival = &rivals[(i + (size_t)round) % count];
            rival->run(rival->user); /* The one before left its own data in the caches. */
            const int64_t start = weft_clock_ns();
            for (int frame = 0; frame < FRAMES_PER_TURN; frame++)
                rival->run(rival->user);
            const double ms = (double)(weft_clock_ns() - start) / 1e6;
            printf("%s %.5f\n", rival->name, ms / FRAMES_PER_TURN);
        }
    }
}

void bench_require(WeftStatus status, const WeftError *err)
{
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s\n", err->message);
    exit(1);
}

WeftDevice *bench_open_cpu(uint32_t threads)
{
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .name = "cpu", .threads = threads};
    WeftDevice *device = NULL;
    WeftError err;
    bench_require(weft_device_open(&desc, &device, &err), &err);
    return device;
}

void bench_draw(uint8_t *data, ptrdiff_t stride, int width, int height, int seed)
{
    uint32_t noise = (uint32_t)seed;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            noise = noise * 1664525U + 1013904223U;
            const double wave = sin(x / (70.0 + 9 * seed)) * cos(y / (90.0 - 7 * seed));
            data[y * stride + x] = (uint8_t)(126 + (seed == 0 ? 105 : 60) * wave + (noise >> 31));
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int rounds);
    } races[] = {
        {"convert", bench_convert}, {"scaling", bench_scaling}, {"kernel", bench_buffer_kernel}};
    for (size_t i = 0; argc == 3 && i < WEFT_COUNT(races); i++) {
        if (strcmp(argv[1], races[i].name) == 0) {
            races[i].run(atoi(argv[2]));
            return 0;
        }
    }
    if (argc > 3 && strcmp(argv[1], "chain") == 0) {
        bench_chain(argv[2], argv + 3, (size_t)argc - 3);
        return 0;
    }
    fprintf(stderr, "usage: bench_pixels convert|scaling|kernel ROUNDS, in the bench folder\n"
                    "       bench_pixels chain FILE FILTER...\n");
    return 2;
}
