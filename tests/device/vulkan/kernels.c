#include "device/vulkan/kernels.h"

#include <string.h>

#include "zeta/front/zeta.h"

const char test_add_source[] = "#[workgroup(64)]\n"
                               "pub fn add(from: Vec<u32>, mut to: Vec<u32>, amount: u32) {\n"
                               "    let i = global_id().x;\n"
                               "    to[i] = from[i] + amount;\n"
                               "}\n";

WeftIr *test_kernel_ir(const char *source)
{
    WeftZeta *zeta;
    WeftIr *ir;
    WeftError err;
    assert_ok(weft_zeta_parse("test.zeta", source, strlen(source), &zeta, &err), &err);
    assert_ok(weft_zeta_build_kernel(zeta, &ir, &err), &err);
    weft_zeta_destroy(zeta);
    return ir;
}

WeftProgram *test_kernel_build(WeftDevice *device, const char *source)
{
    WeftIr *ir = test_kernel_ir(source);
    WeftProgram *program;
    WeftError err;
    assert_ok(weft_program_build(device, ir, &program, &err), &err);
    weft_ir_destroy(ir);
    return program;
}

WeftStatus test_kernel_run(WeftDevice *device, const WeftDispatch *list, size_t count,
                           WeftError *err)
{
    WeftTicket ticket;
    const WeftStatus status = weft_device_submit(device, list, count, NULL, &ticket, err);
    return status == WEFT_OK ? weft_device_wait(device, ticket, err) : status;
}

WeftDispatch test_add(const WeftProgram *program, WeftBuffer *const *from_and_to,
                      const WeftScalar *amount)
{
    const size_t words = weft_buffer_size(from_and_to[1]) / sizeof(uint32_t);
    return (WeftDispatch){program, from_and_to, amount,
                          2,       1,           .groups = {(uint32_t)(words + 63) / 64, 1, 1}};
}
