/* Probes, checks and previews through the public calls, while allocations fail. */
#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

#include "base/file.h"
#include "support/allocations.h"
#include "support/test.h"

#define NAMED(ending) ("test_job_debugging." ending)

/* A render makes thousands. The seed chooses among them, and a WEFT_TEST_SCALE of this takes all.
 */
enum { STRIDE = 101 };

static void write_file(const char *path, const char *text)
{
    WeftError err;
    const WeftOutputDesc desc = {.path = path, .is_disposable = true};
    assert_ok(weft_file_write(&desc, text, strlen(text), &err), &err);
}

static void fail_allocations(WeftStatus (*attempt)(WeftError *err), WeftStatus outcome,
                             const char *message)
{
    TestRandom random = test_random();
    const int32_t stride = WEFT_MAX(STRIDE / test_rounds(1), 1);
    bool reached = true;
    for (int32_t number = test_between(&random, 1, stride); reached; number += stride) {
        WeftError err = {0};
        test_fail_allocation(number);
        const WeftStatus status = attempt(&err);
        reached = test_allocation_failed();
        if (status == WEFT_NO_MEMORY ? !reached
                                     : status != outcome || !strstr(err.message, message))
            fail_msg("allocation %d: status %d: %s", (int)number, (int)status, err.message);
    }
}

static void note_probe(void *user, WeftLogLevel level, const char *message)
{
    (void)level;
    *(int *)user += strstr(message, ":2: twice = 4\n") != NULL;
}

/* The second render is from the frames that the first has kept. */
static WeftStatus preview_twice(WeftError *err)
{
    static const char *const args[] = {
        "--device",  "interpreter", "--threads", "1",
        "-pix_fmt",  "gray",        "-s",        "2x1",
        "-i",        NAMED("yuv"),  "-vf",       "zeta=test_job_debugging.zeta",
        "--checked", "--probe",     "1,0,2",     NAMED("png")};
    int probes = 0;
    const WeftPreviewDesc desc = {sizeof desc, args, WEFT_COUNT(args), note_probe, &probes};
    WeftPreview *preview;
    WeftStatus status = weft_preview_create(&desc, &preview, err);
    for (int i = 0; i < 2 && status == WEFT_OK; i++)
        status = weft_preview_render(preview, err);
    if (status == WEFT_OK) {
        assert_int_equal(probes, 2);
        weft_preview_cancel(preview);
        status = weft_preview_wait(preview, err);
    }
    weft_preview_destroy(preview);
    return status;
}

static void test_preview(void **state)
{
    (void)state;
    write_file(NAMED("yuv"), "abcdefgh");
    write_file(NAMED("zeta"), "pub fn f(src: Plane) -> Plane {\n"
                              "let twice = 2 * src.index; src.past(1).map(|v| 0.1 / v) }");
    fail_allocations(preview_twice, WEFT_CANCELLED, "cancelled");
    assert_int_equal(remove(NAMED("png")), 0);
    assert_int_equal(remove(NAMED("zeta")), 0);
    assert_int_equal(remove(NAMED("yuv")), 0);
}

static WeftStatus probe_kernel(WeftError *err)
{
    const WeftKernelDesc source = {sizeof source, .text = "#[workgroup(2)] pub fn k(n: u32) {\n"
                                                          "let part = 12 / (n - global_id().x); }"};
    const WeftDeviceDesc host = {sizeof host, "interpreter", .threads = 1};
    WeftKernel *kernel = NULL;
    WeftDevice *device = NULL;
    WeftDispatcher *dispatcher = NULL;
    char *text = NULL;
    WeftStatus status = weft_kernel_load(&source, &kernel, err);
    if (status == WEFT_OK)
        status = weft_device_open(&host, &device, err);
    if (status == WEFT_OK)
        status = weft_dispatcher_create(kernel, device, &dispatcher, err);
    if (status == WEFT_OK)
        status = weft_dispatcher_set_text(dispatcher, "n", "5", err);
    if (status == WEFT_OK)
        status = weft_dispatcher_probe(dispatcher, 4, 1, 1, (const uint32_t[3]){2}, &text, err);
    if (status == WEFT_OK) {
        assert_non_null(strstr(text, "kernel.zeta:2: part = 4"));
        status = weft_dispatcher_check(dispatcher, 4, 1, 1, err);
    }
    weft_free(text);
    weft_dispatcher_destroy(dispatcher);
    weft_device_destroy(device);
    weft_kernel_destroy(kernel);
    return status;
}

static void test_dispatcher(void **state)
{
    (void)state;
    fail_allocations(probe_kernel, WEFT_FAILED, "division by zero: 12 / 0, in invocation 5,0,0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_preview),
        cmocka_unit_test(test_dispatcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
