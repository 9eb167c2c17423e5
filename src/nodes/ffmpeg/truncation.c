/* Signs that a file has been cut short, in formats that libavformat reads to their end in silence.
 */
#include <string.h>

#include "nodes/ffmpeg/reading.h"

typedef struct File {
    AVIOContext *bytes;
    int64_t size;
    int64_t last_packet;
} File;

static int64_t left(const File *file)
{
    return file->size - avio_tell(file->bytes);
}

/* A writer that could not know the size gives one near the largest. */
static bool wav_is_cut(const File *file)
{
    if (avio_seek(file->bytes, 0, SEEK_SET) != 0 ||
        avio_rl32(file->bytes) != MKTAG('R', 'I', 'F', 'F'))
        return false;
    const uint32_t size = avio_rl32(file->bytes);
    return size < 0x7F000000 && size > file->size + 8;
}

/* A packet's position is that of its page. Whatever follows the last page, such as a tag, is not
 * ours to judge. */
static bool ogg_is_cut(const File *file)
{
    enum { BEFORE_COUNT = 22 };
    for (int64_t page = file->last_packet; page < file->size;) {
        if (avio_seek(file->bytes, page, SEEK_SET) != page ||
            avio_rl32(file->bytes) != MKTAG('O', 'g', 'g', 'S'))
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
    if (avio_seek(file->bytes, 10, SEEK_SET) != 10 || !skip_gif_palette(file, 2))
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
    while (avio_seek(file->bytes, start, SEEK_SET) == start &&
           avio_read(file->bytes, id3, sizeof id3) == sizeof id3 && memcmp(id3, "ID3", 3) == 0)
        start += ID3_HEADER + (id3[6] << 21 | id3[7] << 14 | id3[8] << 7 | id3[9]);
    if (avio_seek(file->bytes, start, SEEK_SET) != start)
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
        {"gif", gif_is_cut, "the file ends in the middle of a frame"},
        {"mp3", mp3_is_cut, "the file is shorter than its header says"},
        {"ogg", ogg_is_cut, "the file ends in the middle of a page"},
        {"wav", wav_is_cut, "the file is shorter than its header says"},
    };
    const File file = {input->context->pb, size, last_packet};
    for (size_t i = 0; i < WEFT_COUNT(checks); i++) {
        if (strcmp(input->info.format, checks[i].format) != 0)
            continue;
        const int64_t position = avio_tell(file.bytes);
        const bool is_cut = checks[i].is_cut(&file);
        avio_seek(file.bytes, position, SEEK_SET);
        return is_cut ? checks[i].sign : NULL;
    }
    return NULL;
}
