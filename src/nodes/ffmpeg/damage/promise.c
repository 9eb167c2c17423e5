/* What a file's header promises. */
#include <string.h>

#include <libavutil/intreadwrite.h>

#include "base/memory.h"
#include "nodes/ffmpeg/damage/layout.h"

enum { HEAD_BYTES = 8192, SHORTEST_HEAD = 32 };

typedef struct Head {
    uint8_t bytes[HEAD_BYTES];
    size_t size;
    WeftAvPromise promise; /* Whatever else a reader of its size learns. */
} Head;

/* A writer that could not know the size gives zero, or one near the largest signed or unsigned. */
static int64_t if_known(int64_t offset, uint32_t size)
{
    return size == 0 || (size >= 0x7F000000 && size <= 0x80000000) || size >= 0xFFFF0000
               ? 0
               : WEFT_MAX(offset + size, 0);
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

static int64_t wav_size(Head *head)
{
    if (memcmp(head->bytes + 12, "ds64", 4) == 0)
        return (int64_t)(AV_RL64(head->bytes + 20) & INT64_MAX) % INT64_MAX;
    return end_of_chunk(head, "data", memcmp(head->bytes, "RIFX", 4) == 0);
}

static int64_t aiff_size(Head *head)
{
    return end_of_chunk(head, "SSND", true);
}

static int64_t au_size(Head *head)
{
    return if_known(AV_RB32(head->bytes + 4), AV_RB32(head->bytes + 8));
}

static int64_t avi_size(Head *head)
{
    return if_known(0, AV_RL32(head->bytes + 4));
}

static int64_t plausible(uint64_t size)
{
    return size < (uint64_t)1 << 60 ? (int64_t)size : 0;
}

static int64_t w64_size(Head *head)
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
static int64_t flv_size(Head *head)
{
    static const char key[] = "\0\010filesize"; /* The final zero is the type: a number. */
    const uint8_t *value = after(head, key, sizeof key, 8);
    const double size = value ? av_int2double(AV_RB64(value)) : 0;
    return size > 0 && size < 1e18 ? (int64_t)size : 0;
}

static int64_t asf_size(Head *head)
{
    enum { SIZE_AT = 24, FLAGS_AT = 72, PACKET_SIZE_AT = 80, IS_BROADCAST = 1 };
    static const char key[] = "\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11\x8E\xE4\x00\xC0\x0C\x20\x53\x65";
    const uint8_t *properties = after(head, key, sizeof key - 1, PACKET_SIZE_AT + 4);
    if (!properties)
        return 0;
    head->promise.unit_size = AV_RL32(properties + PACKET_SIZE_AT);
    return properties[FLAGS_AT] & IS_BROADCAST ? 0 : plausible(AV_RL64(properties + SIZE_AT));
}

static int64_t caf_size(Head *head)
{
    for (int64_t at = 8; at + 12 <= (int64_t)head->size;) {
        const int64_t size = plausible(AV_RB64(head->bytes + at + 4));
        if (memcmp(head->bytes + at, "data", 4) == 0)
            return size ? at + 12 + size : 0;
        at += 12 + size;
    }
    return 0;
}

/* Where its footer starts. */
static int64_t mxf_size(Head *head)
{
    enum { KEY = 16, LONG_FORM = 0x80, FOOTER_AT = 24 };
    const int first = head->bytes[KEY], digits = first & LONG_FORM ? first - LONG_FORM : 0;
    return AV_RB32(head->bytes) == 0x060E2B34
               ? plausible(AV_RB64(head->bytes + KEY + 1 + digits + FOOTER_AT))
               : 0;
}

/* It states none. FFmpeg puts its name in a comment straight after the stream's description. */
static int64_t flac_size(Head *head)
{
    enum { VENDOR_AT = 50 };
    head->promise.may_be_excerpt = memcmp(head->bytes + VENDOR_AT, "Lavf", 4) == 0 ||
                                   memcmp(head->bytes + VENDOR_AT, "ffmpeg", 6) == 0;
    return 0;
}

/* The first frame may be a Xing header, which counts the frames and bytes from there on. Writers
 * differ on whether it counts itself, and tags, which can be edited later. */
static int64_t mp3_size(Head *head)
{
    enum { HAS_FRAMES = 1, HAS_BYTES = 2, LONGEST_FRAME = 2881 };
    static const int side_info[2][2] = {{17, 9}, {32, 17}}; /* By MPEG-1, and by mono. */
    const uint32_t header = AV_RB32(head->bytes);
    const uint8_t *tag =
        head->bytes + 4 + side_info[(header >> 19 & 3) == 3][(header >> 6 & 3) == 3];
    if (memcmp(tag, "Xing", 4) != 0 && memcmp(tag, "Info", 4) != 0)
        return 0;
    const uint32_t flags = AV_RB32(tag + 4);
    if (flags & HAS_FRAMES)
        head->promise.frames = if_known(-1, AV_RB32(tag + 8));
    return flags & HAS_BYTES
               ? if_known(-LONGEST_FRAME, AV_RB32(tag + (flags & HAS_FRAMES ? 12 : 8)))
               : 0;
}

WeftAvPromise weft_av_promise(const WeftAvBytes *file)
{
    static const struct {
        const char *format;
        int64_t (*size)(Head *head);
    } formats[] = {
        {"aiff", aiff_size}, {"asf", asf_size},   {"au", au_size},   {"avi", avi_size},
        {"caf", caf_size},   {"flac", flac_size}, {"flv", flv_size}, {"mp3", mp3_size},
        {"mxf", mxf_size},   {"w64", w64_size},   {"wav", wav_size},
    };
    for (size_t i = 0; i < WEFT_COUNT(formats); i++) {
        if (strcmp(file->format, formats[i].format) != 0)
            continue;
        /* Any of them may follow ID3 tags, which only ever make it longer than it says. */
        Head head = {0};
        int64_t start = 0;
        do {
            start += weft_av_tag_length(head.bytes, head.size);
            head.size = weft_av_reread(file, start, head.bytes, sizeof head.bytes);
        } while (head.size >= SHORTEST_HEAD && memcmp(head.bytes, "ID3", 3) == 0);
        if (head.size >= SHORTEST_HEAD)
            head.promise.size = formats[i].size(&head);
        return head.promise;
    }
    return (WeftAvPromise){0};
}
