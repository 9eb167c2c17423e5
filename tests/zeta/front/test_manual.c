/* Compiles every example, and every block of Zeta in the manual.
 *
 * A block without `pub fn` is statements. It is run, and each line that ends in `// true` must be.
 */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void check_statements(char *block)
{
    WeftText text = {0};
    weft_text_printf(&text, "let mut all_true = true;\n");
    for (char *line = strtok(block, "\n"); line; line = strtok(NULL, "\n")) {
        const char *claim = strstr(line, "// true");
        if (claim)
            weft_text_printf(&text, "all_true &= %.*s;\n", (int)(claim - line), line);
        else
            weft_text_printf(&text, "%s\n", line);
    }
    weft_text_printf(&text, "all_true");
    test_assert_zeta("", text.data);
    weft_text_release(&text);
}

static void check_page(const char *path, char *text)
{
    static const char fence[] = "```zeta\n";
    WeftError err;
    int count = 0;
    for (char *block; (block = strstr(text, fence)) != NULL; count++) {
        block += strlen(fence);
        text = strstr(block, "```");
        assert_non_null(text);
        *text++ = '\0';
        if (strstr(block, "pub fn"))
            assert_ok(test_compile(path, block, &err), &err);
        else
            check_statements(block);
    }
    assert_true(count > 0);
}

static void test_pages_and_examples(void **state)
{
    (void)state;
    char paths[] = "README.md docs/getting-started.md docs/zeta-tutorial.md "
                   "docs/zeta-reference.md " TEST_EXAMPLES " ";
    for (char *path = paths, *end; (end = strchr(path, ' ')) != NULL; path = end + 1) {
        *end = '\0';
        char *text = test_read(path);
        WeftError err;
        if (strstr(path, ".md"))
            check_page(path, text);
        else
            assert_ok(test_compile(path, text, &err), &err);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_pages_and_examples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
