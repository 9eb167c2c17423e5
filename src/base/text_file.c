/* Text files, in whichever encoding an editor saved them. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

typedef enum Encoding { UTF8, LATIN1, UTF16_LITTLE, UTF16_BIG } Encoding;

enum { REPLACEMENT = 0xFFFD };

/* The length of the well-formed UTF-8 sequence at `bytes`, or 0. */
static size_t utf8_read(const uint8_t *bytes, size_t size, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8 || length > size)
        return 0;
    *point &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = *point >= 0xD800 && *point < 0xE000;
    return *point < least[length] || *point > 0x10FFFF || surrogate ? 0 : length;
}

static size_t utf16_read(const uint8_t *bytes, size_t size, bool big, uint32_t *point)
{
    *point = REPLACEMENT;
    if (size < 2)
        return size;
    const uint32_t first = (uint32_t)bytes[!big] << 8 | bytes[big];
    if (first < 0xD800 || first >= 0xE000) {
        *point = first;
        return 2;
    }
    const uint32_t second = size < 4 ? 0 : (uint32_t)bytes[2 + !big] << 8 | bytes[2 + big];
    if (first >= 0xDC00 || second < 0xDC00 || second >= 0xE000)
        return 2;
    *point = 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
    return 4;
}

static void utf8_append(WeftText *text, uint32_t point)
{
    static const uint8_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3F));
    bytes[0] = (char)(lead[length] | point);
    weft_text_append(text, bytes, length);
}

/* How many of the bytes are ASCII that needs no change. */
static size_t plain_run(const uint8_t *bytes, size_t size)
{
    size_t length = 0;
    while (length < size && bytes[length] < 0x80 && bytes[length] != '\r')
        length++;
    return length;
}

static Encoding detect_encoding(const uint8_t *bytes, size_t size, size_t *mark_size)
{
    *mark_size = 0;
    if (size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0)) {
        *mark_size = 2;
        return bytes[0] == 0xFF ? UTF16_LITTLE : UTF16_BIG;
    }
    /* Without a mark, UTF-16 shows in the zero halves of its first ASCII letters. */
    if (size >= 4 && size % 2 == 0 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] &&
        !bytes[1] == !bytes[3])
        return bytes[0] ? UTF16_LITTLE : UTF16_BIG;
    if (size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0)
        *mark_size = 3;
    for (size_t at = *mark_size; (at += plain_run(bytes + at, size - at)) < size;) {
        uint32_t point;
        const size_t length = utf8_read(bytes + at, size - at, &point);
        if (!length)
            return LATIN1;
        at += length;
    }
    return UTF8;
}

static void decode(const uint8_t *bytes, size_t size, WeftText *text)
{
    size_t at;
    const Encoding encoding = detect_encoding(bytes, size, &at);
    for (uint32_t previous = 0; at < size;) {
        const bool by_byte = encoding == UTF8 || encoding == LATIN1;
        const size_t run = by_byte && previous != '\r' ? plain_run(bytes + at, size - at) : 0;
        if (run) {
            weft_text_append(text, (const char *)bytes + at, run);
            at += run;
            continue;
        }
        uint32_t point = bytes[at];
        if (encoding == UTF8)
            at += utf8_read(bytes + at, size - at, &point);
        else if (encoding == LATIN1)
            at++;
        else
            at += utf16_read(bytes + at, size - at, encoding == UTF16_BIG, &point);
        if (point != '\n' || previous != '\r')
            utf8_append(text, point == '\r' ? '\n' : point);
        previous = point;
    }
}

WeftStatus weft_file_read_text(const char *path, size_t limit, char **out, size_t *size,
                               WeftError *err)
{
    *out = NULL;
    if (size)
        *size = 0;
    char *bytes;
    size_t byte_count;
    WeftStatus status = weft_file_read(path, limit, &bytes, &byte_count, err);
    if (status != WEFT_OK)
        return status;
    WeftText text = {0};
    decode((const uint8_t *)bytes, byte_count, &text);
    free(bytes);
    const size_t text_size = text.size;
    status = weft_text_finish(&text, out, err);
    if (status == WEFT_OK && size)
        *size = text_size;
    return status;
}

WeftStatus weft_output_commit_text(WeftOutput *output, WeftStatus status, char *text,
                                   WeftError *err)
{
    if (status == WEFT_OK)
        status = weft_output_write(output, text, strlen(text), err);
    free(text);
    return status == WEFT_OK ? weft_output_commit(output, err) : status;
}
