/* libFuzzer's way in to the target FUZZ_TARGET. */
#include <string.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer fixes the signature. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    if (FUZZ_TARGET.open)
        FUZZ_TARGET.open();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(&FUZZ_TARGET, data, size);
    return 0;
}

static bool is_in_number(uint8_t byte)
{
    return (byte >= '0' && byte <= '9') || byte == '.';
}

/* Changing bytes mostly breaks the syntax, so one change in three gives a number an extreme value.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char *const extremes[] = {"0",
                                           "1",
                                           "-1",
                                           "64",
                                           "255",
                                           "16384",
                                           "65536",
                                           "2147483647",
                                           "-2147483648",
                                           "4294967295",
                                           "9223372036854775807",
                                           "-9223372036854775808",
                                           "1e-300",
                                           "1e30",
                                           "-1e308",
                                           "nan",
                                           "inf"};
    TestRandom random = {.state = seed};
    size_t start = size && seed % 3 == 0 ? test_next(&random) % size : size;
    while (start < size && !is_in_number(data[start]))
        start++;
    size_t end = start;
    while (end < size && is_in_number(data[end]))
        end++;
    const char *number = extremes[test_next(&random) % WEFT_COUNT(extremes)];
    const size_t length = strlen(number), result = start + length + size - end;
    if (start == size || result > most)
        return LLVMFuzzerMutate(data, size, most);
    while (start > 0 && is_in_number(data[start - 1]))
        start--;
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, number, length); /* NOLINT(bugprone-not-null-terminated-result): bytes */
    return start + length + size - end;
}
