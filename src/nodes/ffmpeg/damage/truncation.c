/* Signs that a file has been cut short, in formats that libavformat reads to their end in silence.
 */
#include <string.h>

#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>

#include "nodes/ffmpeg/damage/layout.h"
#include "nodes/ffmpeg/session.h"

/* A segment index lists the sizes of the fragments that follow it. */
static int64_t indexed_bytes(const WeftAvBytes *file, int64_t at)
{
    uint8_t head[32], entry[12];
    weft_av_reread(file, at, head, sizeof head);
    const int size = head[0] ? 32 : 24;
    int64_t bytes = AV_RB32(head + size - 8);
    at += size;
    for (int count = AV_RB16(head + size - 2);
         count > 0 && weft_av_reread(file, at, entry, sizeof entry); count--, at += sizeof entry)
        bytes += AV_RB32(entry) & 0x7FFFFFFF;
    return bytes;
}

/* Missing samples show in the index. This finds an index that is itself cut, or has no samples
 * after it. Cameras append data of their own, which is no box. */
static bool mp4_is_cut(const WeftAvBytes *file, const WeftAvEnding *ending)
{
    enum { HEADER = 8 };
    bool is_fragmented = false;
    int64_t box = 0;
    while (file->size - box >= HEADER) {
        uint8_t header[2 * HEADER];
        if (weft_av_reread(file, box, header, sizeof header) < HEADER) {
            /* The middle of a pipe is gone, but a fragment ends with its last sample. */
            if (!is_fragmented || ending->samples_end <= box)
                return false;
            box = ending->samples_end;
            continue;
        }
        const uint64_t size = AV_RB32(header) == 1 ? AV_RB64(header + HEADER) : AV_RB32(header);
        const bool is_fragment = memcmp(header + 4, "moof", 4) == 0;
        const bool is_index = memcmp(header + 4, "sidx", 4) == 0;
        if (size < HEADER || size > (uint64_t)(file->size - box))
            return size >= HEADER &&
                   (is_fragment || is_index || memcmp(header + 4, "moov", 4) == 0);
        if (is_index && indexed_bytes(file, box + HEADER) > file->size - box - (int64_t)size)
            return true;
        box += (int64_t)size;
        is_fragmented |= is_fragment;
    }
    return is_fragmented && box < file->size;
}

static bool ts_is_cut(const WeftAvBytes *file, const WeftAvEnding *ending)
{
    enum { PLAIN = 188, SYNC = 0x47 };
    if (ending->spacing < PLAIN)
        return false;
    const int64_t rest = (file->size - ending->last_packet) % ending->spacing;
    /* Blu-ray puts four bytes before each packet. Padding after the last has no sync byte. */
    const int64_t sync = file->size - rest + (ending->spacing == PLAIN + 4 ? 4 : 0);
    uint8_t byte;
    return rest > 0 && rest < PLAIN && sync < file->size &&
           (!weft_av_reread(file, sync, &byte, 1) || byte == SYNC);
}

static int byte_at(const WeftAvBytes *file, int64_t at)
{
    uint8_t byte;
    weft_av_reread(file, at, &byte, 1);
    return byte;
}

static int gif_palette_size(const WeftAvBytes *file, int64_t flags_at)
{
    const int flags = byte_at(file, flags_at);
    return flags & 0x80 ? 6 << (flags & 7) : 0;
}

/* Some writers leave the trailer out, so only an end inside a block counts. */
static bool gif_is_cut(const WeftAvBytes *file, const WeftAvEnding *ending)
{
    enum { SCREEN = 13, SCREEN_FLAGS = 10, DESCRIPTOR = 10 };
    (void)ending;
    int64_t at = SCREEN + gif_palette_size(file, SCREEN_FLAGS);
    for (int kind; (kind = byte_at(file, at)) == ',' || kind == '!'; at++) {
        at += kind == ',' ? DESCRIPTOR + gif_palette_size(file, at + DESCRIPTOR - 1) : 1;
        /* One byte, an image's code size or an extension's label, comes before counted runs. */
        at++;
        for (int run; (run = byte_at(file, at)) > 0;)
            at += 1 + run;
    }
    return at > file->size;
}

static bool has_flac_frame_at(const WeftAvBytes *file, int64_t at)
{
    uint8_t sync[2];
    weft_av_reread(file, at, sync, sizeof sync);
    return (AV_RB16(sync) & 0xFFFE) == 0xFFF8;
}

/* A frame states no length, but its checksum comes to zero at its end, and zeros keep it there. It
 * does so by chance too, so more must speak for an end that other bytes follow. */
bool weft_av_flac_ends_whole(const WeftAvBytes *file, const WeftAvEnding *ending)
{
    const AVCRC *table = av_crc_get_table(AV_CRC_16_ANSI);
    uint32_t crc = 0;
    uint8_t block[4096];
    int64_t at = ending->last_packet;
    if (!has_flac_frame_at(file, at))
        return false;
    for (size_t size; (size = weft_av_reread(file, at, block, sizeof block)) > 0;) {
        for (size_t i = 0; i < size; i++) {
            at++;
            crc = av_crc(table, crc, &block[i], 1);
            const bool is_padded = i + 1 < size && block[i + 1] == 0;
            if (crc == 0 && !is_padded && (ending->has_all_samples || weft_av_has_tag_at(file, at)))
                return true;
        }
    }
    return crc == 0;
}

static bool flac_is_cut(const WeftAvBytes *file, const WeftAvEnding *ending)
{
    return has_flac_frame_at(file, ending->last_packet) && !weft_av_flac_ends_whole(file, ending);
}

typedef struct Check {
    const char *format;
    bool (*is_cut)(const WeftAvBytes *file, const WeftAvEnding *ending);
    const char *sign;
} Check;

static const Check *check_of(const char *format)
{
    static const Check checks[] = {
        {"flac", flac_is_cut, "the file ends in the middle of a frame"},
        {"gif", gif_is_cut, "the file ends in the middle of a frame"},
        {"mp4", mp4_is_cut, "the file is shorter than its index says"},
        {"mpegts", ts_is_cut, "the file ends in the middle of a packet"},
    };
    for (size_t i = 0; i < WEFT_COUNT(checks); i++)
        if (weft_av_is_one_of(checks[i].format, format))
            return &checks[i];
    return NULL;
}

const char *weft_av_truncation(const WeftAvBytes *file, const WeftAvEnding *ending)
{
    if (file->promise.size > file->size)
        return "the file is shorter than its header says";
    const Check *check = check_of(file->format);
    if (!check)
        return weft_av_chain_end(file, ending->last_packet);
    return check->is_cut(file, ending) ? check->sign : NULL;
}

bool weft_av_is_reread(const char *format)
{
    return check_of(format) || weft_av_is_chain(format) || weft_av_is_one_of(format, "aac,wv");
}
