/* A plainly written buffer kernel against the same loop in scalar C. */
#include <string.h>

#include "race.h"
#include "scalar.h"

enum { WIDTH = 2560, HEIGHT = 1440, PIXELS = WIDTH * HEIGHT, GROUP_SIDE = 32 };

typedef struct Pictures {
    uint8_t planes[3][PIXELS];
    uint32_t scalar[PIXELS], zeta[PIXELS];
} Pictures;

static void run_scalar(void *user)
{
    Pictures *p = user;
    bench_scalar_yuv444_to_rgba(p->planes[0], p->planes[1], p->planes[2], p->scalar, WIDTH, HEIGHT);
}

static void run_zeta(void *dispatcher)
{
    WeftError err;
    bench_require(weft_dispatcher_run(dispatcher, WIDTH / GROUP_SIDE, HEIGHT / GROUP_SIDE, 1, &err),
                  &err);
}

void bench_buffer_kernel(int rounds)
{
    static const char *const names[] = {"y", "u", "v", "rgba"};
    static Pictures pictures;
    const WeftKernelDesc desc = {.struct_size = sizeof desc, .path = "yuv444_to_rgba.zeta"};
    const uint32_t width = WIDTH, height = HEIGHT;
    WeftDevice *device = bench_open_cpu(1);
    WeftKernel *kernel = NULL;
    WeftDispatcher *zeta = NULL;
    WeftBuffer *buffers[4] = {0};
    WeftError err;
    bench_require(weft_kernel_load(&desc, &kernel, &err), &err);
    bench_require(weft_dispatcher_create(kernel, device, &zeta, &err), &err);
    bench_require(weft_dispatcher_set_value(zeta, "width", &width, sizeof width, &err), &err);
    bench_require(weft_dispatcher_set_value(zeta, "height", &height, sizeof height, &err), &err);
    for (int i = 0; i < 4; i++) {
        const size_t size = i < 3 ? PIXELS : sizeof pictures.zeta;
        bench_require(weft_buffer_create(device, size, &buffers[i], &err), &err);
        bench_require(weft_dispatcher_set_buffer(zeta, names[i], buffers[i], &err), &err);
    }
    for (int i = 0; i < 3; i++) {
        bench_draw(pictures.planes[i], WIDTH, WIDTH, HEIGHT, i);
        bench_require(weft_buffer_write(buffers[i], 0, pictures.planes[i], PIXELS, &err), &err);
    }

    const Rival rivals[] = {{"zeta", run_zeta, zeta}, {"scalar", run_scalar, &pictures}};
    bench_race(rivals, WEFT_COUNT(rivals), rounds);
    bench_require(weft_buffer_read(buffers[3], 0, pictures.zeta, sizeof pictures.zeta, &err), &err);
    if (memcmp(pictures.zeta, pictures.scalar, sizeof pictures.zeta) != 0)
        bench_require(weft_fail(&err, WEFT_FAILED, "the kernel and the loop disagree"), &err);

    weft_dispatcher_destroy(zeta);
    for (int i = 0; i < 4; i++)
        weft_buffer_destroy(buffers[i]);
    weft_kernel_destroy(kernel);
    weft_device_destroy(device);
}
