/* A job's chunks, made by other jobs as a cluster's workers would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "base/tree.h"
#include "nodes/ffmpeg/av.h"
#include "support/allocations.h"
#include "support/test.h"

#define INPUT "test_chunks.in.yuv"
#define OUTPUT "test_chunks.out.yuv"
#define KERNEL "test_chunks.zeta"
#define FOLDER OUTPUT ".chunks"

static const char frames[] = "aaaaeeeeiiiimmmmqqqquuuu";
static const char averaged[] = "ccccggggkkkkoooossss";

static WeftStatus create(const char *filters, WeftJob **out, WeftError *err)
{
    /* clang-format off */
    const char *const args[] = {
        "--device", "interpreter", "--threads", "1", "-y", "--resume", "--chunk-length", "0.08",
        "-pix_fmt", "gray", "-s", "2x2", "-i", INPUT, "-vf", filters, OUTPUT};
    /* clang-format on */
    const WeftJobDesc desc = {sizeof desc, .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_job_create(&desc, out, err);
}

static const char usual[] = "fps=25,tblend=all_mode=average,limiter";

static WeftJob *job_of(const char *filters)
{
    WeftJob *job;
    WeftError err;
    assert_ok(create(filters, &job, &err), &err);
    return job;
}

static void assert_complete(void)
{
    char *bytes;
    WeftError err;
    assert_ok(weft_file_read(OUTPUT, 100, &bytes, NULL, &err), &err);
    assert_string_equal(bytes, averaged);
    free(bytes);
    assert_int_equal(weft_file_kind(FOLDER, NULL), WEFT_FILE_MISSING);
    assert_int_equal(remove(OUTPUT), 0);
}

static void test_workers_make_the_chunks(void **state)
{
    (void)state;
    WeftError err;
    size_t count;
    WeftJob *first = job_of(usual), *second = job_of(usual), *worker = job_of(usual);
    assert_int_equal(weft_job_run_chunk(worker, 0, &err), WEFT_INVALID);
    assert_non_null(strstr(err.message, "has not been split"));

    assert_ok(weft_job_split(first, &count, &err), &err);
    assert_int_equal(count, 3);
    assert_int_equal(weft_job_split(second, &count, &err), WEFT_IO);
    assert_ok(weft_job_run_chunk(worker, 2, &err), &err);
    assert_ok(weft_job_run_chunk(worker, 2, &err), &err);
    assert_int_equal(weft_job_run_chunk(worker, 3, &err), WEFT_INVALID);
    weft_job_destroy(first);

    WeftJob *stranger = job_of("fps=25,tblend=all_mode=darken,limiter");
    assert_int_equal(weft_job_run_chunk(stranger, 1, &err), WEFT_INVALID);
    assert_non_null(strstr(err.message, "-vf of the output was"));
    weft_job_destroy(stranger);

    assert_ok(weft_job_split(second, &count, &err), &err);
    for (size_t i = 0; i <= count; i++)
        assert_int_equal(weft_job_chunk_is_done(second, i), i == 2);
    assert_ok(weft_job_run_chunk(worker, 0, &err), &err);
    assert_ok(weft_job_run(second, &err), &err);
    char *report;
    assert_ok(weft_job_report(second, &report, &err), &err);
    assert_non_null(strstr(report, "\"made\": 1"));
    weft_free(report);
    assert_complete();
    assert_int_equal(weft_job_run_chunk(worker, 0, &err), WEFT_IO);
    weft_job_destroy(worker);
    weft_job_destroy(second);
}

static void test_a_job_in_chunks_takes_no_change_and_can_be_cancelled(void **state)
{
    (void)state;
    WeftError err;
    WeftJob *job = job_of(usual);
    assert_int_equal(weft_job_set(job, "zeta", "gain", "2", &err), WEFT_INVALID);
    assert_non_null(strstr(err.message, "--resume"));
    weft_job_cancel(job);
    assert_int_equal(weft_job_run(job, &err), WEFT_CANCELLED);
    weft_job_destroy(job);
    assert_int_equal(weft_file_kind(FOLDER, NULL), WEFT_FILE_MISSING);
}

/* It splits the job, makes a chunk, and takes that up as a second run would. */
static WeftStatus run_twice(void *user, WeftError *err)
{
    (void)user;
    static const char filters[] = "trim=end_frame=2,limiter,zeta=" KERNEL;
    WeftJob *job;
    WeftStatus status = create(filters, &job, err);
    if (status == WEFT_OK)
        status = weft_job_split(job, NULL, err);
    if (status == WEFT_OK)
        status = weft_job_run_chunk(job, 0, err);
    weft_job_destroy(job);
    job = NULL;
    if (status == WEFT_OK)
        status = create(filters, &job, err);
    if (status == WEFT_OK)
        status = weft_job_run(job, err);
    weft_job_destroy(job);
    /* Clearing up comes after the output is complete, so a failure there only leaves files. */
    if (status == WEFT_OK && weft_file_kind(FOLDER, NULL) != WEFT_FILE_MISSING)
        status = weft_fail_memory(err);
    static const char *const names[] = {FOLDER "/manifest.json", FOLDER "/joined.json",
                                        FOLDER "/0.index", FOLDER "/000000.chunk"};
    for (size_t i = 0; i < WEFT_COUNT(names); i++)
        weft_file_remove(names[i]);
    weft_tree_remove_if_empty(FOLDER);
    weft_file_remove(OUTPUT);
    return status;
}

static void test_allocations_failing(void **state)
{
    (void)state;
    static const char source[] = "pub fn late(src: Plane) -> Plane { src.past(1) }";
    WeftError err;
    assert_ok(weft_file_write(&(WeftOutputDesc){.path = KERNEL}, source, strlen(source), &err),
              &err);
    test_each_path_failing(run_twice, NULL);
    assert_int_equal(remove(KERNEL), 0);
}

int main(void)
{
    const WeftOutputDesc input = {.path = INPUT};
    if (!weft_av_version())
        return 77;
    if (weft_file_write(&input, frames, strlen(frames), NULL) != WEFT_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_workers_make_the_chunks),
        cmocka_unit_test(test_a_job_in_chunks_takes_no_change_and_can_be_cancelled),
        cmocka_unit_test(test_allocations_failing),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return remove(INPUT) == 0 ? failures : 1;
}
