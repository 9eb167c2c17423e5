/* Signs that a file has been cut short, in formats that libavformat reads to their end in silence.
 * Of a pipe only the last bytes can be read again, and what cannot be seen is taken to be whole. */
#include <string.h>

#include <libavutil/opt.h>

#include "nodes/ffmpeg/damage.h"

typedef struct File {
    AVIOContext *bytes;
    void *demuxer; /* Its options. */
    int64_t size;
    int64_t last_packet;
} File;

static int64_t left(const File *file)
{
    return file->size - avio_tell(file->bytes);
}

static bool go_to(const File *file, int64_t position)
{
    return avio_seek(file->bytes, position, SEEK_SET) == position;
}

/* A segment index lists the sizes of the fragments that follow it. */
static int64_t indexed_bytes(const File *file)
{
    const bool is_wide = avio_r8(file->bytes) != 0;
    avio_skip(file->bytes, is_wide ? 23 : 15);
    int64_t bytes = avio_rb32(file->bytes);
    avio_skip(file->bytes, 2);
    for (unsigned count = avio_rb16(file->bytes); count > 0 && left(file) > 0; count--) {
        bytes += avio_rb32(file->bytes) & 0x7FFFFFFF;
        avio_skip(file->bytes, 8);
    }
    return bytes;
}

/* Missing samples show in the index. This finds an index that is itself cut, or has no samples
 * after it. Cameras append data of their own, which is no box. */
static bool mp4_is_cut(const File *file)
{
    enum { HEADER = 8 };
    bool is_fragmented = false;
    int64_t box = 0;
    while (file->size - box >= HEADER) {
        if (!go_to(file, box))
            return false;
        uint64_t size = avio_rb32(file->bytes);
        const uint32_t type = avio_rl32(file->bytes);
        if (size == 1)
            size = avio_rb64(file->bytes);
        const bool is_fragment = type == MKTAG('m', 'o', 'o', 'f');
        const bool is_index = type == MKTAG('s', 'i', 'd', 'x');
        if (size < HEADER || size > (uint64_t)(file->size - box))
            return size >= HEADER && (is_fragment || is_index || type == MKTAG('m', 'o', 'o', 'v'));
        box += (int64_t)size;
        if (is_index && indexed_bytes(file) > file->size - box)
            return true;
        is_fragmented |= is_fragment;
    }
    return is_fragmented && box < file->size;
}

static bool ts_is_cut(const File *file)
{
    enum { PLAIN = 188, SYNC = 0x47 };
    int64_t spacing = 0;
    if (av_opt_get_int(file->demuxer, "ts_packetsize", 0, &spacing) < 0 || spacing < PLAIN)
        return false;
    const int64_t rest = (file->size - file->last_packet) % spacing;
    /* Blu-ray puts four bytes before each packet. Padding after the last has no sync byte. */
    const int64_t sync = file->size - rest + (spacing == PLAIN + 4 ? 4 : 0);
    return rest > 0 && rest < PLAIN && sync < file->size &&
           (!go_to(file, sync) || avio_r8(file->bytes) == SYNC);
}

static bool ps_is_cut(const File *file)
{
    enum { END_CODE = 0x1B9, PACK_CODE = 0x1BA, LAST_CODE = 0x1FF };
    for (int64_t at = file->last_packet; at < file->size && go_to(file, at);) {
        const uint32_t code = avio_rb32(file->bytes);
        if (code <= END_CODE || code > LAST_CODE)
            return false;
        if (code != PACK_CODE) {
            at += 6 + avio_rb16(file->bytes);
        } else if (avio_r8(file->bytes) >> 6 != 1) { /* MPEG-1 */
            at += 12;
        } else {
            avio_skip(file->bytes, 8);
            at += 14 + (avio_r8(file->bytes) & 7);
        }
        if (at > file->size)
            return true;
    }
    return false;
}

/* Some writers leave out the size that should follow the last tag. */
static bool flv_is_cut(const File *file)
{
    enum { AUDIO = 8, VIDEO = 9, SCRIPT = 18, HEADER = 11, TRAILER = 4 };
    for (int64_t tag = file->last_packet; tag < file->size && go_to(file, tag); tag += TRAILER) {
        const int type = avio_r8(file->bytes);
        if (type != AUDIO && type != VIDEO && type != SCRIPT)
            return false;
        tag += HEADER + avio_rb24(file->bytes);
        if (tag > file->size)
            return true;
    }
    return false;
}

/* A packet's position is that of its page. Whatever follows the last page, such as a tag, is not
 * ours to judge. */
static bool ogg_is_cut(const File *file)
{
    enum { BEFORE_COUNT = 22 };
    for (int64_t page = file->last_packet; page < file->size;) {
        if (!go_to(file, page) || avio_rl32(file->bytes) != MKTAG('O', 'g', 'g', 'S'))
            return false;
        if (left(file) <= BEFORE_COUNT)
            return true;
        avio_skip(file->bytes, BEFORE_COUNT);
        const int segments = avio_r8(file->bytes);
        page = avio_tell(file->bytes) + segments;
        for (int i = 0; i < segments; i++)
            page += avio_r8(file->bytes);
        if (page > file->size)
            return true;
    }
    return false;
}

static bool skip(const File *file, int64_t count)
{
    return count <= left(file) && avio_skip(file->bytes, count) >= 0;
}

/* Reads a GIF descriptor's flags and passes the `rest` of it, and then its palette. */
static bool skip_gif_palette(const File *file, int rest)
{
    const int flags = avio_r8(file->bytes);
    return skip(file, rest + (flags & 0x80 ? 6 << (flags & 7) : 0));
}

/* Some writers leave the trailer out, so only an end inside a block counts. */
static bool gif_is_cut(const File *file)
{
    if (!go_to(file, 10))
        return false;
    if (!skip_gif_palette(file, 2))
        return true;
    for (int kind; (kind = avio_r8(file->bytes)) == ',' || kind == '!';) {
        if (kind == ',' && !(skip(file, 8) && skip_gif_palette(file, 0)))
            return true;
        /* One byte, an image's code size or an extension's label, comes before counted runs. */
        for (int run = 1; run > 0; run = avio_r8(file->bytes)) {
            if (!skip(file, run) || left(file) == 0)
                return true;
        }
    }
    return false;
}

/* The first frame may be a Xing header, which counts the bytes from that frame on. */
static bool mp3_is_cut(const File *file)
{
    enum { HAS_FRAMES = 1, HAS_BYTES = 2, ID3_HEADER = 10, LONGEST_FRAME = 2881 };
    static const int side_info[2][2] = {{17, 9}, {32, 17}}; /* By MPEG-1, and by mono. */
    uint8_t id3[ID3_HEADER];
    int64_t start = 0;
    while (go_to(file, start) && avio_read(file->bytes, id3, sizeof id3) == sizeof id3 &&
           memcmp(id3, "ID3", 3) == 0)
        start += ID3_HEADER + (id3[6] << 21 | id3[7] << 14 | id3[8] << 7 | id3[9]);
    if (!go_to(file, start))
        return false;
    const uint32_t header = avio_rb32(file->bytes);
    avio_skip(file->bytes, side_info[(header >> 19 & 3) == 3][(header >> 6 & 3) == 3]);
    const uint32_t tag = avio_rl32(file->bytes), flags = avio_rb32(file->bytes);
    if ((tag != MKTAG('X', 'i', 'n', 'g') && tag != MKTAG('I', 'n', 'f', 'o')) ||
        !(flags & HAS_BYTES))
        return false;
    avio_skip(file->bytes, flags & HAS_FRAMES ? 4 : 0);
    /* Writers differ on whether tags count, and those can be edited later. */
    return avio_rb32(file->bytes) > file->size + LONGEST_FRAME;
}

const char *weft_av_truncation(const WeftAvInput *input, int64_t size, int64_t last_packet)
{
    static const struct {
        const char *format;
        bool (*is_cut)(const File *file);
        const char *sign;
    } checks[] = {
        {"flv", flv_is_cut, "the file ends in the middle of a packet"},
        {"gif", gif_is_cut, "the file ends in the middle of a frame"},
        {"mp3", mp3_is_cut, "the file is shorter than its header says"},
        {"mp4", mp4_is_cut, "the file is shorter than its index says"},
        {"mpeg", ps_is_cut, "the file ends in the middle of a packet"},
        {"mpegts", ts_is_cut, "the file ends in the middle of a packet"},
        {"ogg", ogg_is_cut, "the file ends in the middle of a page"},
    };
    if (input->promised_size > size)
        return "the file is shorter than its header says";
    const File file = {input->context->pb, input->context->priv_data, size, last_packet};
    for (size_t i = 0; i < WEFT_COUNT(checks); i++) {
        if (!weft_av_is_one_of(checks[i].format, input->info.format))
            continue;
        const int64_t position = avio_tell(file.bytes);
        const bool is_cut = checks[i].is_cut(&file);
        avio_seek(file.bytes, position, SEEK_SET);
        return is_cut ? checks[i].sign : NULL;
    }
    return NULL;
}
