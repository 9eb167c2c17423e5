#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"

static const char help[] =
    "Usage: weft compile FILE.zeta [OPTIONS] [NAME=VALUE ...]\n"
    "\n"
    "Translates a Zeta file. An image filter is compiled for one pixel format and size, with the\n"
    "options NAME=VALUE as constants.\n"
    "\n"
    "  --target NAME    ir (Frameweft's own) or llvm; default: by the ending of -o, else ir\n"
    "  -o FILE          default: standard output\n"
    "  --isa NAME       for llvm: sse2, avx2, avx512 or neon; default: this machine's widest\n"
    "  --pix_fmt NAME   a filter's input format; default: yuv420p\n"
    "  -s WxH           a filter's input size; default: 1920x1080\n"
    "\n"
    "Examples:\n"
    "  weft compile histogram.zeta --target ir\n"
    "  weft compile sharpen.zeta --target llvm --isa neon -s 1280x720 amount=0.8 -o sharpen.ll\n";

static const char *target_of(const char *path)
{
    static const struct {
        const char *ending, *target;
    } endings[] = {{".ll", "llvm"}, {".spv", "spirv"}, {".hlsl", "hlsl"}, {".sv", "sv"}};
    for (size_t i = 0; i < WEFT_COUNT(endings); i++)
        if (weft_cli_ends_with(path, endings[i].ending))
            return endings[i].target;
    return NULL;
}

static WeftStatus compile(const char *source, const WeftEmitDesc *desc, const char *output,
                          WeftError *err)
{
    if (weft_file_same(source, output))
        return weft_fail(err, WEFT_INVALID, "the output '%s' is the source file", output);
    const WeftKernelDesc file = {.struct_size = sizeof file, .path = source};
    WeftKernel *kernel = NULL;
    char *code = NULL;
    size_t size = 0;
    WeftStatus status = weft_kernel_load(&file, &kernel, err);
    if (status == WEFT_OK)
        status = weft_kernel_emit(kernel, desc, &code, &size, err);
    if (status == WEFT_OK)
        status = weft_cli_write(output, code, size, err);
    weft_free(code);
    weft_kernel_destroy(kernel);
    return status;
}

static WeftStatus run(CliWords words, WeftError *err)
{
    WeftEmitDesc desc = {.struct_size = sizeof desc};
    const char *output = "-", *size = NULL;
    const CliOption options[] = {
        {"--target", .value = &desc.target},
        {"-o", .value = &output},
        {"--isa", .value = &desc.isa},
        {"--pix_fmt", .value = &desc.pixel_format},
        {"-pix_fmt", .value = &desc.pixel_format},
        {"-s", .value = &size},
        {0},
    };
    WeftStatus status = weft_cli_parse_options(&words, options, err);
    if (status != WEFT_OK)
        return status;
    if (words.count == 0)
        return weft_fail(err, WEFT_INVALID, "compile needs a Zeta file");
    uint32_t sides[2] = {0};
    if (size && weft_cli_read_numbers(size, 'x', UINT32_MAX, sides, 2) != 2)
        return weft_fail(err, WEFT_INVALID, "-s takes a size such as 1280x720, not '%s'", size);
    for (size_t i = 1; i < words.count; i++)
        if (!strchr(words.items[i], '='))
            return weft_fail(err, WEFT_INVALID, "expected NAME=VALUE after the file, not '%s'",
                             words.items[i]);

    WeftText settings = {0};
    for (size_t i = 1; i < words.count; i++)
        weft_text_printf(&settings, "%s%s", i > 1 ? ":" : "", words.items[i]);
    desc.target = desc.target ? desc.target : target_of(output);
    desc.width = sides[0];
    desc.height = sides[1];
    desc.options = settings.data;
    status = settings.failed ? weft_fail_memory(err) : compile(words.items[0], &desc, output, err);
    weft_text_release(&settings);
    return status;
}

const CliCommand weft_cli_compile = {"compile", "translate a Zeta file to IR or to LLVM's text",
                                     help, run};
