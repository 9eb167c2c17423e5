#define _POSIX_C_SOURCE 200809L

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "support/allocations.h"
#include "support/test.h"

static char folder[32];

/* Counts the entries of the current folder, hidden ones too. */
static int count_files(bool remove_them)
{
    int count = 0;
    DIR *dir = opendir(".");
    for (const struct dirent *entry; dir && (entry = readdir(dir)) != NULL;) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (remove_them)
            (void)remove(entry->d_name);
    }
    return dir && closedir(dir) == 0 ? count : -1;
}

static int enter_folder(void **state)
{
    (void)state;
    (void)snprintf(folder, sizeof folder, "/tmp/weft-test-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int leave_folder(void **state)
{
    (void)state;
    (void)count_files(true);
    return chdir("/") || rmdir(folder);
}

static WeftStatus write_file(const char *path, const char *data, size_t size, WeftError *err)
{
    WeftOutput *output;
    WeftStatus status = weft_output_open(path, &output, err);
    if (status == WEFT_OK)
        status = weft_output_write(output, data, size, err);
    if (status == WEFT_OK)
        status = weft_output_commit(output, err);
    weft_output_destroy(output);
    return status;
}

static void expect_file(const char *path, const char *text)
{
    WeftError err;
    char *data;
    size_t size;
    assert_ok(weft_file_read(path, 100, &data, &size, &err), &err);
    assert_string_equal(data, text);
    assert_int_equal(size, strlen(text));
    free(data);
}

static void test_a_file_appears_only_when_committed(void **state)
{
    (void)state;
    WeftError err;
    WeftOutput *output;
    assert_ok(weft_output_open("out", &output, &err), &err);
    assert_ok(weft_output_write(output, "hello", 5, &err), &err);
    assert_ok(weft_output_seek(output, 0, &err), &err);
    assert_ok(weft_output_write(output, "j", 1, &err), &err);
    assert_ok(weft_output_finish(output, &err), &err);
    assert_int_equal(weft_output_working_path(output)[0], '.');
    expect_file(weft_output_working_path(output), "jello");
    assert_int_equal(weft_file_kind("out", NULL), WEFT_FILE_MISSING);
    assert_ok(weft_output_commit(output, &err), &err);
    weft_output_destroy(output);

    assert_ok(weft_output_open("out", &output, &err), &err);
    assert_ok(weft_output_write(output, "abandoned", 9, &err), &err);
    weft_output_destroy(output);
    expect_file("out", "jello");
    assert_int_equal(count_files(false), 1);
}

static void test_links_and_permissions_are_kept(void **state)
{
    (void)state;
    WeftError err;
    assert_int_equal(symlink("target", "link"), 0);
    assert_ok(write_file("./link", "one", 3, &err), &err);
    assert_int_equal(chmod("target", 0640), 0);
    assert_ok(write_file("link", "two", 3, &err), &err);
    expect_file("target", "two");
    assert_true(weft_file_same("link", "target"));
    struct stat info = {0};
    assert_true(lstat("link", &info) == 0 && S_ISLNK(info.st_mode));
    assert_true(stat("target", &info) == 0 && (info.st_mode & 0777) == 0640);
}

static void test_the_longest_name_leaves_room_for_a_hidden_one(void **state)
{
    (void)state;
    WeftError err;
    char name[256] = {0};
    memset(name, 'n', sizeof name - 1);
    assert_ok(write_file(name, "x", 1, &err), &err);
    expect_file(name, "x");
}

static void test_a_pipe_is_written_in_place(void **state)
{
    (void)state;
    WeftError err;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(write_file("pipe", "abc", 3, &err), &err);
    char data[8] = {0};
    assert_int_equal(read(reader, data, sizeof data), 3);
    assert_string_equal(data, "abc");
    assert_int_equal(close(reader), 0);
    assert_int_equal(weft_file_kind("pipe", NULL), WEFT_FILE_SPECIAL);
}

static void test_a_failed_write_cannot_be_committed(void **state)
{
    (void)state;
    WeftError err;
    WeftOutput *output;
    assert_ok(weft_output_open("out", &output, &err), &err);
    struct rlimit usual = {0};
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max}), 0);
    const WeftStatus status = weft_output_write(output, "too much", 8, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(status, WEFT_IO);
    assert_string_equal(err.message, "out: cannot write: File too large");
    assert_int_equal(weft_output_commit(output, &err), WEFT_IO);
    weft_output_destroy(output);
    assert_int_equal(count_files(false), 0);
}

static void test_errors_name_the_path_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a/b/out", "a/b/out: cannot create: the folder 'a/b' does not exist"},
        {".", ".: cannot create: it names a folder"},
        {"new/", "new/: cannot create: it names a folder"},
        {"loop", "loop: cannot create: Too many levels of symbolic links"},
        {"", "the output's name is empty"},
    };
    WeftError err;
    assert_int_equal(symlink("loop", "loop"), 0);
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        assert_int_not_equal(write_file(cases[i][0], "", 0, &err), WEFT_OK);
        assert_string_equal(err.message, cases[i][1]);
    }
    char *data;
    assert_int_equal(weft_file_read("none", 9, &data, NULL, &err), WEFT_IO);
    assert_string_equal(err.message, "none: cannot open: No such file or directory");
    assert_int_equal(weft_file_read(".", 9, &data, NULL, &err), WEFT_IO);
    assert_string_equal(err.message, ".: cannot read: Is a directory");
    assert_int_equal(weft_file_read("/dev/zero", 9, &data, NULL, &err), WEFT_INVALID);
    assert_string_equal(err.message, "/dev/zero: the file is larger than the limit of 9 bytes");
}

static WeftStatus write_and_read_text(void *user, WeftError *err)
{
    (void)user;
#define BYTES(literal) (literal), sizeof(literal) - 1
    static const struct {
        const char *bytes;
        size_t size;
        const char *text;
    } cases[] = {
        {BYTES(""), ""},
        {BYTES("\xEF\xBB\xBFx\xC3\xA9\r\ny\rz\n\n"), "x\xC3\xA9\ny\nz\n\n"},
        {BYTES("x\xE9\n"), "x\xC3\xA9\n"},
        {BYTES("\xFF\xFEx\0\r\0\n\0\x3D\xD8\x00\xDE"), "x\n\xF0\x9F\x98\x80"},
        {BYTES("\xFE\xFF\0x\x20\xAC\xD8\x3D"), "x\xE2\x82\xAC\xEF\xBF\xBD"},
        {BYTES("x\0y\0"), "xy"},
    };
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < WEFT_COUNT(cases) && status == WEFT_OK; i++) {
        char *text = NULL;
        size_t size = 0;
        status = write_file("text", cases[i].bytes, cases[i].size, err);
        if (status == WEFT_OK)
            status = weft_file_read_text("text", 100, &text, &size, err);
        if (text) {
            assert_string_equal(text, cases[i].text);
            assert_int_equal(size, strlen(cases[i].text));
        }
        free(text);
    }
    return status;
}

static void test_text_in_any_encoding(void **state)
{
    (void)state;
    test_each_allocation_failing(write_and_read_text, NULL);
    assert_int_equal(count_files(false), 1);
}

static void test_several_files_appear_together_or_not_at_all(void **state)
{
    (void)state;
    static const char *const names[] = {"replaced", "new", "blocked"};
    WeftError err;
    assert_ok(write_file("replaced", "older", 5, &err), &err);
    for (int blocked = 1; blocked >= 0; blocked--) {
        WeftOutput *outputs[3];
        for (size_t i = 0; i < 3; i++) {
            assert_ok(weft_output_open(names[i], &outputs[i], &err), &err);
            assert_ok(weft_output_write(outputs[i], "newer", 5, &err), &err);
        }
        assert_true(!blocked || mkdir("blocked", 0700) == 0);
        assert_int_equal(weft_outputs_commit(outputs, 3, &err), blocked ? WEFT_IO : WEFT_OK);
        for (size_t i = 0; i < 3; i++)
            weft_output_destroy(outputs[i]);
        assert_true(!blocked || rmdir("blocked") == 0);
        expect_file("replaced", blocked ? "older" : "newer");
        assert_int_equal(count_files(false), blocked ? 1 : 3);
    }
}

static void test_only_the_files_of_a_dead_writer_are_swept_away(void **state)
{
    (void)state;
    WeftError err;
    WeftOutput *living;
    assert_ok(weft_output_open("living", &living, &err), &err);
    assert_ok(weft_output_finish(living, &err), &err);
    assert_ok(write_file(".mine.weft-part", "", 0, &err), &err);
    const pid_t child = fork();
    if (child == 0) {
        WeftOutput *dying;
        (void)weft_output_open("dying", &dying, NULL);
        (void)raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(count_files(false), 3);

    assert_ok(write_file("later", "", 0, &err), &err);
    assert_ok(weft_output_commit(living, &err), &err);
    weft_output_destroy(living);
    expect_file(".mine.weft-part", "");
    assert_int_equal(count_files(false), 3);
}

static void test_waiting_for_a_pipe_can_be_cancelled(void **state)
{
    (void)state;
    static char plenty[4 << 20];
    const WeftAtomic cancel = {1};
    const WeftOutputDesc desc = {.path = "pipe", .cancel = &cancel};
    WeftError err;
    WeftOutput *output;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(weft_output_create(&desc, &output, &err), WEFT_CANCELLED);

    const int idle_reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(weft_output_create(&desc, &output, &err), &err);
    assert_int_equal(weft_output_write(output, plenty, sizeof plenty, &err), WEFT_CANCELLED);
    assert_int_equal(weft_output_commit(output, &err), WEFT_IO);
    weft_output_destroy(output);
    assert_int_equal(close(idle_reader), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_file_appears_only_when_committed, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_links_and_permissions_are_kept, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_the_longest_name_leaves_room_for_a_hidden_one,
                                        enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(test_a_pipe_is_written_in_place, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_a_failed_write_cannot_be_committed, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_errors_name_the_path_and_the_cause, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_several_files_appear_together_or_not_at_all,
                                        enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(test_only_the_files_of_a_dead_writer_are_swept_away,
                                        enter_folder, leave_folder),
        cmocka_unit_test_setup_teardown(test_waiting_for_a_pipe_can_be_cancelled, enter_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(test_text_in_any_encoding, enter_folder, leave_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
