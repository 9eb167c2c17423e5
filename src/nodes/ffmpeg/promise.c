/* The size that a file's header promises. It is read at the start, when a pipe still has it. */
#include <string.h>

#include <libavutil/intreadwrite.h>

#include "nodes/ffmpeg/reading.h"

enum { HEAD_BYTES = 2048, SHORTEST_HEAD = 32 };

typedef struct Head {
    uint8_t bytes[HEAD_BYTES];
    size_t size;
} Head;

/* A writer that could not know the size gives zero, or one near the largest signed or unsigned. */
static int64_t if_known(int64_t offset, uint32_t size)
{
    return size == 0 || (size >= 0x7F000000 && size <= 0x80000000) || size >= 0xFFFF0000
               ? 0
               : offset + size;
}

/* The samples' own chunk is trusted first, since tag editors get the outer size wrong. */
static int64_t end_of_chunk(const Head *head, const char *name, bool big_endian)
{
    for (uint64_t at = 12; at + 8 <= head->size;) {
        const uint8_t *chunk = head->bytes + at;
        const uint32_t size = big_endian ? AV_RB32(chunk + 4) : AV_RL32(chunk + 4);
        if (memcmp(chunk, name, 4) == 0)
            return if_known((int64_t)at + 8, size & ~1U);
        at += 8 + (uint64_t)size + (size & 1);
    }
    return if_known(-8, big_endian ? AV_RB32(head->bytes + 4) : AV_RL32(head->bytes + 4));
}

static int64_t wav_size(const Head *head)
{
    if (memcmp(head->bytes + 12, "ds64", 4) == 0)
        return (int64_t)(AV_RL64(head->bytes + 20) & INT64_MAX) % INT64_MAX;
    return end_of_chunk(head, "data", memcmp(head->bytes, "RIFX", 4) == 0);
}

static int64_t aiff_size(const Head *head)
{
    return end_of_chunk(head, "SSND", true);
}

static int64_t au_size(const Head *head)
{
    return if_known(AV_RB32(head->bytes + 4), AV_RB32(head->bytes + 8));
}

static int64_t avi_size(const Head *head)
{
    return if_known(0, AV_RL32(head->bytes + 4));
}

static int64_t plausible(uint64_t size)
{
    return size < (uint64_t)1 << 60 ? (int64_t)size : 0;
}

static int64_t w64_size(const Head *head)
{
    return plausible(AV_RL64(head->bytes + 16));
}

/* What follows `key`, if at least `needed` bytes do. */
static const uint8_t *after(const Head *head, const char *key, size_t length, size_t needed)
{
    for (size_t at = 0; at + length + needed <= head->size; at++)
        if (memcmp(head->bytes + at, key, length) == 0)
            return head->bytes + at + length;
    return NULL;
}

/* Its duration is no promise: a writer to a pipe states what it expects. */
static int64_t flv_size(const Head *head)
{
    static const char key[] = "\0\010filesize"; /* The final zero is the type: a number. */
    const uint8_t *value = after(head, key, sizeof key, 8);
    const double size = value ? av_int2double(AV_RB64(value)) : 0;
    return size > 0 && size < 1e18 ? (int64_t)size : 0;
}

static int64_t asf_size(const Head *head)
{
    enum { SIZE_AT = 24, FLAGS_AT = 72, IS_BROADCAST = 1 };
    static const char key[] = "\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11\x8E\xE4\x00\xC0\x0C\x20\x53\x65";
    const uint8_t *properties = after(head, key, sizeof key - 1, FLAGS_AT + 1);
    return properties && !(properties[FLAGS_AT] & IS_BROADCAST)
               ? plausible(AV_RL64(properties + SIZE_AT))
               : 0;
}

static void read_head(AVIOContext *file, Head *head)
{
    const int64_t position = avio_tell(file), buffered = file->buf_end - file->buffer;
    if (file->pos == buffered && (buffered >= HEAD_BYTES || !file->seekable)) {
        head->size = (size_t)WEFT_MIN(buffered, HEAD_BYTES);
        memcpy(head->bytes, file->buffer, head->size);
    } else if (file->seekable && avio_seek(file, 0, SEEK_SET) == 0) {
        const int size = avio_read(file, head->bytes, HEAD_BYTES);
        head->size = (size_t)WEFT_MAX(size, 0);
        avio_seek(file, position, SEEK_SET);
    }
}

int64_t weft_av_promised_size(const AVFormatContext *context)
{
    static const struct {
        const char *format;
        int64_t (*size)(const Head *head);
    } formats[] = {
        {"aiff", aiff_size}, {"asf", asf_size}, {"au", au_size},   {"avi", avi_size},
        {"flv", flv_size},   {"w64", w64_size}, {"wav", wav_size},
    };
    for (size_t i = 0; context->pb && i < WEFT_COUNT(formats); i++) {
        if (strcmp(context->iformat->name, formats[i].format) != 0)
            continue;
        Head head = {0};
        read_head(context->pb, &head);
        const bool is_tagged = memcmp(head.bytes, "ID3", 3) == 0;
        return head.size >= SHORTEST_HEAD && !is_tagged ? formats[i].size(&head) : 0;
    }
    return 0;
}
