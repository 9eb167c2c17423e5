/* The public interface of jobs, on files that need no FFmpeg. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/job.h>

#include "base/file.h"
#include "support/allocations.h"
#include "support/test.h"

#define INPUT "test_job_input.yuv"
#define OUTPUT "test_job_output.yuv"

typedef struct Calls {
    int answer, questions, warnings;
    WeftProgressInfo last;
} Calls;

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void expect_output(const char *expected)
{
    char *text;
    size_t size;
    WeftError err;
    assert_ok(weft_file_read(OUTPUT, 100, &text, &size, &err), &err);
    assert_string_equal(text, expected);
    free(text);
}

static int make_files(void **state)
{
    (void)state;
    write_file(INPUT, "abcdefghijkl");
    write_file(OUTPUT, "older");
    return 0;
}

static int remove_files(void **state)
{
    (void)state;
    return remove(INPUT) | remove(OUTPUT);
}

static void on_log(void *user, WeftLogLevel level, const char *message)
{
    ((Calls *)user)->warnings += level == WEFT_LOG_WARNING && strstr(message, "-c:a");
}

static void on_progress(void *user, const WeftProgressInfo *progress)
{
    ((Calls *)user)->last = *progress;
}

static int on_confirm(void *user, const char *path)
{
    Calls *calls = user;
    calls->questions += strcmp(path, OUTPUT) == 0;
    return calls->answer;
}

static WeftStatus create(Calls *calls, WeftJob **out, WeftError *err)
{
    /* clang-format off */
    static const char *const args[] = {
        "--device", "interpreter", "--threads", "1", "-pix_fmt", "gray", "-s", "2x2", "-i", INPUT,
        "-lavfi", "[0:v]hflip[a];[a]vflip[b]", "-map", "[b]", "-frames:v", "2", "-c:a", "copy",
        OUTPUT};
    /* clang-format on */
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .log = on_log,
                              .progress = on_progress,
                              .confirm = on_confirm,
                              .user = calls};
    return weft_job_create(&desc, out, err);
}

static void test_run_and_its_callbacks(void **state)
{
    (void)state;
    Calls calls = {.answer = 1};
    WeftJob *job;
    WeftError err;
    char *report;
    assert_ok(create(&calls, &job, &err), &err);
    assert_int_equal(weft_job_report(job, &report, NULL), WEFT_INVALID);
    assert_ok(weft_job_prepare(job, &err), &err);
    assert_int_equal(calls.questions, 0);
    expect_output("older");

    assert_ok(weft_job_run(job, &err), &err);
    expect_output("dcbahgfe");
    assert_true(calls.questions == 1 && calls.warnings == 1 && calls.last.finished);
    assert_true(calls.last.frames == 2 && calls.last.bytes == 8);
    assert_float_equal(calls.last.position_s, 0.08, 1e-6);
    assert_float_equal(calls.last.duration_s, 0.08, 1e-6);
    assert_int_equal(weft_job_run(job, NULL), WEFT_INVALID);
    assert_ok(weft_job_report(job, &report, &err), &err);
    assert_non_null(strstr(report, "\"status\": \"ok\""));
    weft_free(report);
    weft_job_destroy(job);
}

static void test_refusal_and_cancelling_keep_the_older_file(void **state)
{
    (void)state;
    for (int cancels = 0; cancels < 2; cancels++) {
        Calls calls = {.answer = cancels};
        WeftJob *job;
        assert_int_equal(create(&calls, &job, NULL), WEFT_OK);
        if (cancels)
            weft_job_cancel(job);
        assert_int_equal(weft_job_run(job, NULL), cancels ? WEFT_CANCELLED : WEFT_INVALID);
        weft_job_destroy(job);
        assert_false(calls.last.finished);
        expect_output("older");
    }
}

static void test_missing_arguments(void **state)
{
    (void)state;
    WeftJob *job;
    const WeftJobDesc desc = {.struct_size = sizeof desc, .arg_count = 1};
    assert_int_equal(weft_job_create(NULL, &job, NULL), WEFT_INVALID);
    assert_int_equal(weft_job_create(&desc, &job, NULL), WEFT_INVALID);
    assert_null(job);
    weft_job_destroy(NULL);
}

static WeftStatus attempt_job(void *user, WeftError *err)
{
    WeftJob *job;
    char *text = NULL, *report = NULL;
    WeftStatus status = create(user, &job, err);
    if (status == WEFT_OK)
        status = weft_job_explain(job, WEFT_STYLE_TEXT, &text, err);
    /* The frames are left out: the reader survives some failures, by reading in place of mapping.
     */
    if (status == WEFT_OK) {
        weft_job_cancel(job);
        status = weft_job_run(job, err);
    }
    if (status == WEFT_CANCELLED)
        status = weft_job_report(job, &report, err);
    weft_free(text);
    weft_free(report);
    weft_job_destroy(job);
    return status;
}

static void test_failing_allocations(void **state)
{
    (void)state;
    test_each_allocation_failing(attempt_job, &(Calls){.answer = 1});
    expect_output("older");
}

#define WITH_FILES(test) cmocka_unit_test_setup_teardown(test, make_files, remove_files)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FILES(test_run_and_its_callbacks),
        WITH_FILES(test_refusal_and_cancelling_keep_the_older_file),
        cmocka_unit_test(test_missing_arguments),
        WITH_FILES(test_failing_allocations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
