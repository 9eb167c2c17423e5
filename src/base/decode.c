/* Bytes to UTF-8, from whichever encoding an editor saved. */
#include "base/characters.h"

enum { BYTE_ORDER_MARK = 0xFEFF, REPLACEMENT = 0xFFFD };

/* Its bytes from 0x80. From 0xA0 on, as in Latin-1, a byte is its own code. */
static const uint16_t windows_1252[] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

static bool continues(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

static size_t utf8_length(uint8_t lead)
{
    return lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 1;
}

size_t weft_utf8_read(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = utf8_length(bytes[0]);
    if (length == 1 || bytes[0] >= 0xF8 || length > size)
        return 0;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!continues(bytes[i]))
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = *code >= 0xD800 && *code < 0xE000;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

static size_t utf16_read(const uint8_t *bytes, size_t size, bool big, uint32_t *code)
{
    *code = REPLACEMENT;
    if (size < 2)
        return size;
    const uint32_t first = (uint32_t)bytes[!big] << 8 | bytes[big];
    if (first < 0xD800 || first >= 0xE000) {
        *code = first;
        return 2;
    }
    const uint32_t second = size < 4 ? 0 : (uint32_t)bytes[2 + !big] << 8 | bytes[2 + big];
    if (first >= 0xDC00 || second < 0xDC00 || second >= 0xE000)
        return 2;
    *code = 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
    return 4;
}

static void utf8_append(WeftText *text, uint32_t code)
{
    static const uint8_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3F));
    bytes[0] = (char)(lead[length] | code);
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

/* Without a mark, UTF-16 shows in the zero halves of its first ASCII letters. A short first line
 * from a terminal must not wait for more. */
static bool choose_encoding(WeftDecoder *decoder, const uint8_t *bytes, size_t size, bool is_last)
{
    const unsigned first = size < 2 ? 0 : (unsigned)bytes[0] << 8 | bytes[1];
    const bool half_zero = size >= 2 && !bytes[0] != !bytes[1];
    if (!is_last && (size == 1 ? bytes[0] != '\n' : half_zero && size < 4))
        return false;
    const bool unmarked =
        half_zero && size >= 4 && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3];
    if (first == 0xFFFE || (unmarked && bytes[0]))
        decoder->encoding = WEFT_UTF16_LITTLE;
    else
        decoder->encoding = first == BYTE_ORDER_MARK || unmarked ? WEFT_UTF16_BIG : WEFT_UTF8;
    return true;
}

/* Whether the bytes end within a character. */
static bool is_cut(const WeftDecoder *decoder, const uint8_t *bytes, size_t size)
{
    if (decoder->encoding != WEFT_UTF8)
        return size < 2 ||
               (size < 4 && (bytes[decoder->encoding != WEFT_UTF16_BIG] & 0xFC) == 0xD8);
    size_t length = 1;
    while (length < WEFT_MIN(size, 4) && continues(bytes[length]))
        length++;
    return length == size && size < utf8_length(bytes[0]);
}

static size_t read_character(const WeftDecoder *decoder, const uint8_t *bytes, size_t size,
                             uint32_t *code)
{
    if (decoder->encoding != WEFT_UTF8)
        return utf16_read(bytes, size, decoder->encoding == WEFT_UTF16_BIG, code);
    const size_t length = weft_utf8_read((const char *)bytes, size, code);
    if (!length)
        *code = bytes[0] < 0xA0 ? windows_1252[bytes[0] - 0x80] : bytes[0];
    return length ? length : 1;
}

size_t weft_decode(WeftDecoder *decoder, const char *bytes, size_t size, bool is_last,
                   WeftText *out)
{
    const uint8_t *data = (const uint8_t *)bytes;
    if (!size || (!decoder->encoding && !choose_encoding(decoder, data, size, is_last)))
        return 0;
    size_t at = 0;
    for (; at < size; decoder->has_begun = true) {
        const bool may_copy = decoder->encoding == WEFT_UTF8 && !decoder->after_return;
        const size_t run = may_copy ? plain_run(data + at, size - at) : 0;
        if (run) {
            weft_text_append(out, bytes + at, run);
            at += run;
            continue;
        }
        if (!is_last && is_cut(decoder, data + at, size - at))
            break;
        uint32_t code;
        at += read_character(decoder, data + at, size - at, &code);
        const bool is_mark = code == BYTE_ORDER_MARK && !decoder->has_begun;
        if (!is_mark && !(code == '\n' && decoder->after_return))
            utf8_append(out, code == '\r' ? '\n' : code);
        decoder->after_return = code == '\r';
    }
    return at;
}
