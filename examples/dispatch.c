/* Runs a Zeta buffer kernel from C. Build it with:
 *   cc dispatch.c $(pkg-config --cflags --libs frameweft) */
#include <stdio.h>
#include <weft/weft.h>

static const char source[] = "#[workgroup(64)]\n"
                             "pub fn amplify(mut samples: Vec<f32>, gain: f32) {\n"
                             "    let i = global_id()[0];\n"
                             "    samples[i] = (samples[i] * gain).clamp(-1.0, 1.0);\n"
                             "}\n";

int main(void)
{
    float samples[] = {0.125F, -0.25F, 0.375F, -0.5F, 0.625F};
    const uint32_t count = sizeof samples / sizeof samples[0];
    const float gain = 2;

    const WeftKernelDesc desc = {.struct_size = sizeof desc, .text = source};
    WeftKernel *kernel = NULL;
    WeftDevice *device = NULL;
    WeftBuffer *buffer = NULL;
    WeftDispatcher *dispatcher = NULL;
    WeftError err;

    /* WEFT_OK is zero, so this stops at the first failure. */
    const int failed = weft_kernel_load(&desc, &kernel, &err) ||
                       weft_device_open(NULL, &device, &err) ||
                       weft_buffer_create(device, sizeof samples, &buffer, &err) ||
                       weft_buffer_write(buffer, 0, samples, sizeof samples, &err) ||
                       weft_dispatcher_create(kernel, device, &dispatcher, &err) ||
                       weft_dispatcher_set_buffer(dispatcher, "samples", buffer, &err) ||
                       weft_dispatcher_set_value(dispatcher, "gain", &gain, sizeof gain, &err) ||
                       weft_dispatcher_run(dispatcher, (count + 63) / 64, 1, 1, &err) ||
                       weft_buffer_read(buffer, 0, samples, sizeof samples, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    for (uint32_t i = 0; !failed && i < count; i++)
        printf("%g\n", samples[i]);

    weft_dispatcher_destroy(dispatcher);
    weft_buffer_destroy(buffer);
    weft_device_destroy(device);
    weft_kernel_destroy(kernel);
    return failed;
}
