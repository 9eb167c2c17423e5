/* A PNG that is quick to write and to load, because its deflate blocks are stored ones. */
#include <stdlib.h>
#include <string.h>

#include "job/preview/state.h"

enum { BLOCK_BYTES = 65535, BLOCK_HEAD = 5, CHUNK_HEAD = 8, BACKGROUND = 0x20 };
/* Adler's sums are taken down this many columns at once, for as many rows as 32 bits allow. */
enum { ADLER_MODULUS = 65521, ADLER_COLUMNS = 32 };

/* The data of a tEXt chunk that follows the header, at this place in the file. */
static const char mark[] = "Software\0weft preview";
enum { MARK_OFFSET = 41, MARK_BYTES = sizeof mark - 1 };

typedef struct Png {
    WeftOutput *output;
    WeftStatus status;
    WeftError *err;
    uint32_t crc_tables[8][256];
    uint64_t low, high; /* Adler's sums. */
    size_t size;        /* Of the block so far. */
    uint8_t chunk[CHUNK_HEAD + BLOCK_HEAD + BLOCK_BYTES + 4];
} Png;

static void make_crc_tables(Png *png)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
            png->crc_tables[bit / 8][byte] = crc;
        }
    }
}

static uint32_t crc_of(const Png *png, const uint8_t *data, size_t size)
{
    const uint32_t(*tables)[256] = png->crc_tables;
    uint32_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, data += 8)
        crc = tables[7][(crc ^ data[0]) & 255] ^ tables[6][(crc >> 8 ^ data[1]) & 255] ^
              tables[5][(crc >> 16 ^ data[2]) & 255] ^ tables[4][crc >> 24 ^ data[3]] ^
              tables[3][data[4]] ^ tables[2][data[5]] ^ tables[1][data[6]] ^ tables[0][data[7]];
    for (; size > 0; size--)
        crc = crc >> 8 ^ tables[0][(crc ^ *data++) & 255];
    return ~crc;
}

/* Of one block. Sums down columns vectorise, where the running sums of the definition do not. */
static void add_to_adler(Png *png, const uint8_t *data, size_t size)
{
    uint32_t sums[ADLER_COLUMNS] = {0}, sums_of_sums[ADLER_COLUMNS] = {0};
    const size_t whole = size - size % ADLER_COLUMNS;
    for (size_t row = 0; row < whole; row += ADLER_COLUMNS) {
        for (size_t i = 0; i < ADLER_COLUMNS; i++) {
            sums[i] += data[row + i];
            sums_of_sums[i] += sums[i];
        }
    }
    png->high += png->low * whole;
    for (size_t i = 0; i < ADLER_COLUMNS; i++) {
        png->low += sums[i];
        png->high += (uint64_t)sums_of_sums[i] * ADLER_COLUMNS - (uint64_t)sums[i] * i;
    }
    for (size_t i = whole; i < size; i++)
        png->high += png->low += data[i];
    png->low %= ADLER_MODULUS;
    png->high %= ADLER_MODULUS;
}

static void put_number(uint8_t *at, uint32_t number)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(number >> (24 - 8 * i));
}

/* Its data is in place, unless it is given. */
static void write_chunk(Png *png, const char *type, const uint8_t *data, size_t size)
{
    if (data)
        memcpy(png->chunk + CHUNK_HEAD, data, size);
    put_number(png->chunk, (uint32_t)size);
    memcpy(png->chunk + 4, type, 4);
    put_number(png->chunk + CHUNK_HEAD + size, crc_of(png, png->chunk + 4, 4 + size));
    if (png->status == WEFT_OK)
        png->status = weft_output_write(png->output, png->chunk, CHUNK_HEAD + size + 4, png->err);
}

static void write_block(Png *png, bool is_last)
{
    const size_t size = png->size;
    const uint8_t head[BLOCK_HEAD] = {is_last, (uint8_t)size, (uint8_t)(size >> 8), (uint8_t)~size,
                                      (uint8_t)(~size >> 8)};
    memcpy(png->chunk + CHUNK_HEAD, head, sizeof head);
    add_to_adler(png, png->chunk + CHUNK_HEAD + BLOCK_HEAD, size);
    write_chunk(png, "IDAT", NULL, BLOCK_HEAD + size);
    png->size = 0;
}

static void put_bytes(Png *png, const uint8_t *data, size_t size)
{
    while (size > 0) {
        if (png->size == BLOCK_BYTES)
            write_block(png, false);
        const size_t part = WEFT_MIN(size, BLOCK_BYTES - png->size);
        memcpy(png->chunk + CHUNK_HEAD + BLOCK_HEAD + png->size, data, part);
        png->size += part;
        data += part;
        size -= part;
    }
}

static void put_row(Png *png, const WeftFrame *frame, int32_t y, size_t channels)
{
    const size_t width = (size_t)frame->format.width, own = frame->format.pixels->has_alpha ? 4 : 3;
    const uint8_t *row =
        y < frame->format.height ? frame->planes[0].data + y * frame->planes[0].stride : NULL;
    if (row && own == channels) {
        put_bytes(png, row, width * channels);
        return;
    }
    uint8_t pixel[4] = {BACKGROUND, BACKGROUND, BACKGROUND, UINT8_MAX};
    for (size_t x = 0; x < width; x++) {
        if (row)
            memcpy(pixel, row + 3 * x, 3);
        put_bytes(png, pixel, channels);
    }
}

WeftStatus weft_png_write(WeftOutput *output, const WeftFrame *const *frames, size_t count,
                          WeftError *err)
{
    static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
    static const uint8_t zlib_head[] = {0x78, 0x01}, no_filter = 0;
    enum { TYPE_RGB = 2, TYPE_RGBA = 6 };
    int32_t width = 0, height = 0;
    bool has_alpha = false;
    for (size_t i = 0; i < count; i++) {
        width += frames[i]->format.width;
        height = WEFT_MAX(height, frames[i]->format.height);
        has_alpha |= frames[i]->format.pixels->has_alpha;
    }
    Png *png = calloc(1, sizeof *png);
    if (!png)
        return weft_fail_memory(err);
    png->output = output;
    png->err = err;
    png->low = 1;
    png->status = weft_output_write(output, signature, sizeof signature, err);
    make_crc_tables(png);

    uint8_t header[13] = {[8] = 8, [9] = has_alpha ? TYPE_RGBA : TYPE_RGB}, adler[4];
    put_number(header, (uint32_t)width);
    put_number(header + 4, (uint32_t)height);
    write_chunk(png, "IHDR", header, sizeof header);
    write_chunk(png, "tEXt", (const uint8_t *)mark, MARK_BYTES);
    write_chunk(png, "IDAT", zlib_head, sizeof zlib_head);
    for (int32_t y = 0; y < height && png->status == WEFT_OK; y++) {
        put_bytes(png, &no_filter, 1);
        for (size_t i = 0; i < count; i++)
            put_row(png, frames[i], y, has_alpha ? 4 : 3);
    }
    write_block(png, true);
    put_number(adler, (uint32_t)(png->high << 16 | png->low));
    write_chunk(png, "IDAT", adler, sizeof adler);
    write_chunk(png, "IEND", NULL, 0);
    const WeftStatus status = png->status;
    free(png);
    return status;
}

WeftStatus weft_png_is_preview(const char *path, bool *out, WeftError *err)
{
    char *data = NULL;
    size_t size = 0;
    const WeftStatus status = weft_file_read(path, INT32_MAX, &data, &size, err);
    *out = status == WEFT_OK && size >= MARK_OFFSET + MARK_BYTES &&
           memcmp(data + MARK_OFFSET, mark, MARK_BYTES) == 0;
    free(data);
    return status;
}
