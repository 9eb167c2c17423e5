#include "base/indices.h"

size_t weft_parse_indices(const char *text, uint32_t *numbers, size_t most)
{
    for (size_t count = 0; count < most; text++) {
        const char *start = text;
        uint64_t number = 0;
        for (; *text >= '0' && *text <= '9' && number <= INT32_MAX; text++)
            number = number * 10 + (uint64_t)(*text - '0');
        if (text == start || number > INT32_MAX || (*text && *text != ','))
            return 0;
        numbers[count++] = (uint32_t)number;
        if (!*text)
            return count;
    }
    return 0;
}
