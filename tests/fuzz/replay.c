/* Runs each file of findings/, named TARGET-WHAT, through its target. It needs no libFuzzer. */
#define _POSIX_C_SOURCE 200809L

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "base/file.h"
#include "base/library.h"
#include "fuzz/fuzz.h"

static void replay(void **state)
{
    const FuzzTarget *target = *state;
    char pattern[1024];
    (void)snprintf(pattern, sizeof pattern, "%s/tests/fuzz/findings/%s-*", TEST_SOURCE_ROOT,
                   target->name);
    glob_t found = {0};
    const int code = glob(pattern, 0, NULL, &found);
    assert_true(code == 0 || code == GLOB_NOMATCH);
    if (target->open)
        target->open();
    fuzz_run(target, (const uint8_t *)"", 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        WeftError err;
        char *data;
        size_t size;
        print_message("%s\n", strrchr(found.gl_pathv[i], '/') + 1);
        assert_ok(weft_file_read(found.gl_pathv[i], 1 << 20, &data, &size, &err), &err);
        fuzz_run(target, (const uint8_t *)data, size);
        free(data);
    }
    if (target->close)
        target->close();
    globfree(&found);
}

static void look_outside(const uint8_t *data, size_t size)
{
    (void)data, (void)size;
    static const char real[] = TEST_SOURCE_ROOT "/tests/fuzz/replay.c";
    char *text = fuzz_text("second");
    assert_string_equal(text, "two");
    free(text);
    assert_null(fuzz_text(real));
    assert_int_equal(weft_file_kind(real, NULL), WEFT_FILE_MISSING);
    WeftOutput *output;
    assert_int_equal(weft_output_open("/dev/null", &output, NULL), WEFT_IO);
    WeftLibrary *library;
    assert_int_equal(weft_library_open("libm.so.6", &library, NULL), WEFT_UNSUPPORTED);

    const char *const args[] = {"-f", "lavfi", "-i", "color", "-f", "null", "-"};
    const WeftJobDesc desc = {sizeof desc, .args = args, .arg_count = WEFT_COUNT(args)};
    WeftJob *job;
    WeftError err;
    assert_int_equal(weft_job_create(&desc, &job, &err), WEFT_UNSUPPORTED);
    assert_non_null(strstr(err.message, "outside the sandbox"));
}

static void an_input_sees_only_its_own_files(void **state)
{
    (void)state;
    static const char input[] = "one\n=== second\ntwo";
    fuzz_run(&(FuzzTarget){.run = look_outside}, (const uint8_t *)input, strlen(input));
}

static int leave(void **state)
{
    (void)state;
    fuzz_leave_sandbox();
    return 0;
}

#define REPLAY(target)                                                                             \
    {                                                                                              \
#target, replay, NULL, leave, (void *)&fuzz_##target                                       \
    }

int main(void)
{
    if (!freopen("/dev/null", "r", stdin))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_input_sees_only_its_own_files, leave),
        REPLAY(zeta),
        REPLAY(compiler),
        REPLAY(graph),
        REPLAY(command),
        REPLAY(filter),
        REPLAY(formats),
        REPLAY(containers),
        REPLAY(chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
