/* Batches from C: on this process's threads, by hand, and with too little memory. */
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "base/file.h"
#include "base/hidden.h"
#include "support/allocations.h"
#include "support/system.h"
#include "support/test.h"

#define HEAD "YUV4MPEG2 W2 H2 F25:1 C420jpeg\nFRAME\n"

static const char *const words[] = {"--jobs", "2",   "--device", "interpreter",           "-i",
                                    "in",     "-vf", "hflip",    "out/{dir}/{number}.y4m"};

static void save(const char *path, const char *text)
{
    assert_int_equal(weft_file_write(&(WeftOutputDesc){.path = path}, text, strlen(text), NULL), 0);
}

static int set_up(void **state)
{
    const int result = test_enter_folder(state);
    assert_int_equal(weft_folder_create("in/sub", NULL), WEFT_OK);
    save("in/a.y4m", HEAD "abcdef");
    save("in/b.y4m", HEAD "abc");
    save("in/sub/c.y4m", HEAD "ghijkl");
    return result;
}

static void count_failure(void *user, const WeftBatchFileInfo *file)
{
    *(int *)user += strcmp(file->input, "in/b.y4m") == 0 ? 1 : 100;
}

static WeftStatus create(const char *const *worker, int *failures, WeftBatchJob **out,
                         WeftError *err)
{
    const WeftBatchJobDesc desc = {.struct_size = sizeof desc,
                                   .args = words,
                                   .arg_count = WEFT_COUNT(words),
                                   .failed = failures ? count_failure : NULL,
                                   .user = failures,
                                   .worker = worker};
    return weft_batch_job_create(&desc, out, err);
}

static void expect_states(const WeftBatchJob *batch, const char *letters)
{
    for (size_t i = 0; letters[i]; i++)
        assert_int_equal("posvf"[weft_batch_job_file(batch, i)->state], letters[i]);
    assert_null(weft_batch_job_file(batch, strlen(letters)));
}

static WeftStatus plan_and_report(void *user, WeftError *err)
{
    (void)user;
    WeftBatchJob *batch = NULL;
    char *report = NULL;
    WeftStatus status = create(NULL, NULL, &batch, err);
    if (status == WEFT_OK) {
        expect_states(batch, "sps");
        status = weft_batch_job_report(batch, &report, err);
    }
    weft_free(report);
    weft_batch_job_destroy(batch);
    return status;
}

static void test_runs_on_threads(void **state)
{
    (void)state;
    WeftBatchJob *batch;
    WeftError err;
    int failures = 0;
    assert_int_equal(create(NULL, &failures, &batch, &err), WEFT_OK);
    assert_int_equal(weft_batch_job_run(batch, &err), WEFT_FAILED);
    assert_string_equal(err.message, "1 of 3 files failed");
    assert_int_equal(failures, 1);
    expect_states(batch, "ofo");
    assert_int_equal(weft_batch_job_run(batch, &err), WEFT_INVALID);
    weft_batch_job_destroy(batch);

    char *bytes;
    assert_int_equal(weft_file_read("out/sub/3.y4m", 1000, &bytes, NULL, &err), WEFT_OK);
    assert_non_null(strstr(bytes, "FRAME\nhgjikl"));
    free(bytes);
    test_each_allocation_failing(plan_and_report, NULL);
}

static void test_takes_results_from_elsewhere(void **state)
{
    (void)state;
    WeftBatchJob *batch;
    WeftError err;
    assert_int_equal(create(NULL, NULL, &batch, &err), WEFT_OK);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(weft_batch_job_begin(batch, i, &err), WEFT_OK);
    assert_int_equal(weft_batch_job_begin(batch, 0, &err), WEFT_INVALID);
    assert_int_equal(weft_batch_job_begin(batch, 3, &err), WEFT_INVALID);
    save(weft_batch_job_file(batch, 0)->outputs[0], "made far away");
    save(weft_batch_job_file(batch, 2)->outputs[0], "its program dies before it can say so");
    weft_batch_job_end(batch, 0, NULL, NULL);
    weft_batch_job_end(batch, 1, NULL, NULL); /* As by a machine that does not share the folder. */
    expect_states(batch, "ofp");
    weft_batch_job_destroy(batch);

    assert_int_equal(create(NULL, NULL, &batch, &err), WEFT_OK);
    expect_states(batch, "spp");
    assert_string_equal(weft_batch_job_file(batch, 2)->message, "it was interrupted");
    assert_int_equal(weft_batch_job_run(batch, &err), WEFT_FAILED);
    expect_states(batch, "sfo");
    weft_batch_job_destroy(batch);
}

static void test_blames_no_file_for_a_missing_worker_or_a_cancel(void **state)
{
    (void)state;
    static const char *const worker[] = {"./no-such-program", NULL};
    for (int cancels = 0; cancels < 2; cancels++) {
        WeftBatchJob *batch;
        WeftError err;
        assert_int_equal(create(worker, NULL, &batch, &err), WEFT_OK);
        if (cancels)
            weft_batch_job_cancel(batch);
        assert_int_equal(weft_batch_job_run(batch, &err), cancels ? WEFT_CANCELLED : WEFT_IO);
        expect_states(batch, "ppp");
        weft_batch_job_destroy(batch);
    }
}

static void test_a_large_folder_is_not_swept_for_every_file(void **state)
{
    (void)state;
    static const char abandoned[] = "in/.a.0123abcd.weft-part";
    weft_hidden_note_sweep(abandoned, 1000); /* As if it had that many files. */
    FILE *file = weft_file_create_stream(abandoned);
    assert_non_null(file);
    assert_int_equal(fclose(file), 0);
    int outputs = 0;
    for (; outputs < 100 && weft_file_kind(abandoned, NULL) != WEFT_FILE_MISSING; outputs++)
        save("in/new", "");
    assert_in_range(outputs, 2, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_large_folder_is_not_swept_for_every_file, set_up,
                                        test_leave_folder),
        cmocka_unit_test_setup_teardown(test_runs_on_threads, set_up, test_leave_folder),
        cmocka_unit_test_setup_teardown(test_takes_results_from_elsewhere, set_up,
                                        test_leave_folder),
        cmocka_unit_test_setup_teardown(test_blames_no_file_for_a_missing_worker_or_a_cancel,
                                        set_up, test_leave_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
