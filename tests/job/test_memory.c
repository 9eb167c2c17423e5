/* Whole jobs, with each allocation failing in turn. The sanitizer build finds what they leak. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/job.h>

#include "base/file.h"
#include "base/memory.h"
#include "nodes/ffmpeg/av.h"
#include "support/allocations.h"
#include "support/test.h"

#define NAMED(ending) ("test_job_memory." ending)
#define COMMON "--device", "interpreter", "--threads", "1", "-y"
#define RAW_INPUT "-pix_fmt", "gray", "-s", "2x2", "-i", NAMED("in.yuv")

enum { OUTPUTS = 2, LARGEST_FILE = 1 << 16 };

typedef struct Contents {
    char *bytes;
    size_t size;
} Contents;

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static Contents read_file(const char *path)
{
    Contents contents;
    WeftError err;
    assert_ok(weft_file_read(path, LARGEST_FILE, &contents.bytes, &contents.size, &err), &err);
    return contents;
}

static bool holds(const char *path, Contents expected)
{
    const Contents found = read_file(path);
    const bool same =
        found.size == expected.size && memcmp(found.bytes, expected.bytes, found.size) == 0;
    free(found.bytes);
    return same;
}

static WeftStatus run(const char *const *args, WeftError *err)
{
    WeftJobDesc desc = {.struct_size = sizeof desc, .args = args};
    while (args[desc.arg_count])
        desc.arg_count++;
    WeftJob *job;
    WeftStatus status = weft_job_create(&desc, &job, err);
    if (status == WEFT_OK)
        status = weft_job_run(job, err);
    weft_job_destroy(job);
    return status;
}

/* Some failures have a way round, such as reading in place of mapping. The result must then be the
 * same. */
static void fail_each_allocation(const char *const *args, const char *const outputs[OUTPUTS])
{
    static char older[] = "older";
    WeftError err;
    Contents complete[OUTPUTS];
    assert_ok(run(args, &err), &err);
    for (size_t i = 0; i < OUTPUTS; i++)
        complete[i] = read_file(outputs[i]);

    int32_t number = 0, errors = 0;
    WeftStatus status = WEFT_OK;
    for (bool reached = true; reached; errors += status != WEFT_OK) {
        for (size_t i = 0; i < OUTPUTS && status == WEFT_OK; i++)
            write_file(outputs[i], older);
        test_fail_allocation(++number);
        status = run(args, &err);
        reached = test_allocation_failed();
        if (status != WEFT_OK && (status != WEFT_NO_MEMORY || !reached))
            fail_msg("allocation %d: status %d: %s", number, (int)status, err.message);
        for (size_t i = 0; i < OUTPUTS; i++)
            if (!holds(outputs[i],
                       status == WEFT_OK ? complete[i] : (Contents){older, strlen(older)}))
                fail_msg("allocation %d: status %d, and %s is wrong", number, (int)status,
                         outputs[i]);
    }
    print_message("%d of %d allocations gave an error\n", errors, number - 1);
    assert_true(errors > number / 2);
    for (size_t i = 0; i < OUTPUTS; i++) {
        free(complete[i].bytes);
        assert_int_equal(remove(outputs[i]), 0);
    }
}

static void test_raw_files(void **state)
{
    (void)state;
    static const char *const outputs[] = {NAMED("out.yuv"), NAMED("out.y4m")};
    const char *const args[] = {COMMON, RAW_INPUT, "-vf", "hflip", outputs[0], outputs[1], NULL};
    fail_each_allocation(args, outputs);
}

static void test_through_ffmpeg(void **state)
{
    (void)state;
    if (!weft_av_version())
        skip();
    static const char *const outputs[] = {NAMED("out.nut"), NAMED("out.avi")};
    /* clang-format off */
    const char *const make[] = {
        COMMON, RAW_INPUT, "-lavfi", "sine=d=0.1:r=8000", "-c:v", "rawvideo", "-c:a", "pcm_s16le",
        NAMED("in.nut"), NULL};
    const char *const args[] = {
        COMMON, "-i", NAMED("in.nut"), "-vf", "shuffleframes", "-af", "volume=0.5",
        "-c:v", "ffv1", "-c:a", "pcm_u8", outputs[0], "-c", "copy", outputs[1], NULL};
    /* clang-format on */
    WeftError err;
    assert_ok(run(make, &err), &err);
    fail_each_allocation(args, outputs);
    assert_int_equal(remove(NAMED("in.nut")), 0);
}

int main(void)
{
    write_file(NAMED("in.yuv"), "abcdefghijkl");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_raw_files),
        cmocka_unit_test(test_through_ffmpeg),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return remove(NAMED("in.yuv")) == 0 ? failures : 1;
}
