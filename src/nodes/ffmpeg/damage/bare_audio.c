/* MP3, ADTS and AC-3 with no container. Each frame states its length and the next follows at once,
 * so whatever else lies between two frames is a tag, or what is left of lost ones. */
#include <string.h>

#include <libavcodec/ac3_parser.h>
#include <libavutil/intreadwrite.h>

#include "nodes/ffmpeg/damage/layout.h"
#include "nodes/ffmpeg/session.h"

enum {
    /* A recording may start in the middle of a frame, and some writers pad every frame. */
    TRUSTED_RUN = 3,
    MOST_HARMLESS_BYTES = 4, /* Some encoders miscount a frame's padding. */
    LONGEST_TAG = 16 << 20,
    APE_HEADER = 32
};

static bool starts_with(const uint8_t *bytes, size_t size, const char *mark, size_t least_size)
{
    return size >= least_size && memcmp(bytes, mark, strlen(mark)) == 0;
}

int64_t weft_av_tag_length(const uint8_t *bytes, size_t size)
{
    enum { ID3V1 = 128, ID3V2_HEADER = 10, APE_IS_HEADER = 1 << 29 };
    if (starts_with(bytes, size, "TAG", ID3V1))
        return ID3V1;
    if (starts_with(bytes, size, "ID3", ID3V2_HEADER))
        return ID3V2_HEADER + (bytes[6] << 21 | bytes[7] << 14 | bytes[8] << 7 | bytes[9]);
    if (starts_with(bytes, size, "APETAGEX", APE_HEADER))
        return APE_HEADER +
               (AV_RL32(bytes + 20) & APE_IS_HEADER ? (int64_t)AV_RL32(bytes + 12) : 0);
    return starts_with(bytes, size, "LYRICSBEGIN", ID3V1) ? (int64_t)size : 0;
}

bool weft_av_has_tag_at(const WeftAvBytes *file, int64_t at)
{
    uint8_t bytes[128];
    return weft_av_tag_length(bytes, weft_av_reread(file, at, bytes, sizeof bytes)) > 0;
}

/* Each gives the length of the frame that starts here, or 0. A packet's padding may be read. */

static int mpeg_length(const uint8_t *bytes)
{
    static const uint16_t kilobits[][15] = {
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},     /* Layer 3 */
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},    /* Layer 2 */
        {0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448}, /* Layer 1 */
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},       /* MPEG-2: 3 and 2 */
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256}}; /* MPEG-2: 1 */
    static const int rates[] = {44100, 48000, 32000}, halvings[] = {2, 0, 1, 0};
    const int version = bytes[1] >> 3 & 3, layer = 4 - (bytes[1] >> 1 & 3);
    const int speed = bytes[2] >> 4, rate = bytes[2] >> 2 & 3, padding = bytes[2] >> 1 & 1;
    if (AV_RB16(bytes) < 0xFFE0 || version == 1 || layer == 4 || speed % 15 == 0 || rate == 3)
        return 0;
    const bool is_mpeg1 = version == 3;
    const int bits = 1000 * kilobits[is_mpeg1 ? 3 - layer : 3 + (layer == 1)][speed];
    const int hertz = rates[rate] >> halvings[version];
    if (layer == 1)
        return (12 * bits / hertz + padding) * 4;
    return (layer == 3 && !is_mpeg1 ? 72 : 144) * bits / hertz + padding;
}

static int adts_length(const uint8_t *bytes)
{
    return (AV_RB16(bytes) & 0xFFF6) == 0xFFF0 ? (int)(AV_RB24(bytes + 3) >> 5 & 0x1FFF) : 0;
}

static int ac3_length(const uint8_t *bytes)
{
    enum { HEADER = 16 };
    uint8_t version;
    uint16_t length;
    return AV_RB16(bytes) == 0x0B77 && av_ac3_parse_header(bytes, HEADER, &version, &length) >= 0
               ? length
               : 0;
}

typedef struct Syntax {
    const char *format;
    int (*length)(const uint8_t *bytes);
    uint32_t kind_mask; /* Of a header's first four bytes. */
    bool drops_strays;  /* Its demuxer gives only the frames. */
} Syntax;

static const Syntax *syntax_of(const char *format)
{
    static const Syntax syntaxes[] = {{"mp3", mpeg_length, 0xFFFE0C00, false},
                                      {"aac", adts_length, 0xFFFFFC00, true},
                                      {"ac3", ac3_length, 0xFFFF0000, false},
                                      {"eac3", ac3_length, 0xFFFF0000, false}};
    for (size_t i = 0; i < WEFT_COUNT(syntaxes); i++)
        if (strcmp(syntaxes[i].format, format) == 0)
            return &syntaxes[i];
    return NULL;
}

bool weft_av_is_bare_audio(const char *format)
{
    return syntax_of(format) != NULL;
}

/* Sets `stray` to what lies in the file between the last packet and this one. */
static void find_in_file(WeftAvBareAudio *audio, const WeftAvBytes *file, const AVPacket *packet)
{
    uint8_t seen[16];
    const size_t size = WEFT_MIN((size_t)packet->size, sizeof seen);
    const int64_t expected = audio->next_at;
    audio->next_at = 0;
    for (int64_t at = expected ? expected : packet->pos;
         at < file->home && weft_av_reread(file, at, seen, size) == size; at++) {
        if (memcmp(seen, packet->data, size) != 0)
            continue;
        audio->next_at = at + packet->size;
        if (expected && at > expected && !weft_av_has_tag_at(file, expected))
            audio->stray = at - expected;
        return;
    }
}

/* An APE tag may have only a footer, which counts the bytes back to its start. */
static int64_t headless_tag_length(const AVPacket *packet)
{
    for (int end = APE_HEADER; end <= packet->size; end++) {
        const uint8_t *footer = packet->data + end - APE_HEADER;
        if (memcmp(footer, "APETAGEX", 8) == 0 && AV_RL32(footer + 12) == (uint32_t)end)
            return end;
    }
    return 0;
}

static bool is_blank(const AVPacket *packet)
{
    int zeros = 0;
    while (zeros < packet->size && packet->data[zeros] == 0)
        zeros++;
    return zeros == packet->size;
}

/* Passes as much of a tag as `size` bytes hold, and returns how many that is. */
static int pass_tag(WeftAvBareAudio *audio, int64_t length, int size)
{
    const int passed = (int)WEFT_MIN(length, size);
    audio->tag_left = length <= LONGEST_TAG ? length - passed : 0;
    audio->follows_tag = true;
    return passed;
}

/* Tags after the audio, or between two files that were joined, come out as packets or at the front
 * of one. */
static void strip_tags(WeftAvBareAudio *audio, const Syntax *syntax, AVPacket *packet)
{
    while (packet->size > 0) {
        int64_t length = audio->tag_left;
        if (!length)
            length = weft_av_tag_length(packet->data, (size_t)packet->size);
        if (!length && !syntax->length(packet->data))
            length = headless_tag_length(packet);
        if (!length)
            break;
        const int passed = pass_tag(audio, length, packet->size);
        packet->data += passed;
        packet->size -= passed;
    }
    if (is_blank(packet)) {
        audio->stray += packet->size;
        packet->size = 0;
    }
}

/* `missing` is how much of it the packet lacks. */
static WeftAvBareFault count_frame(WeftAvBareAudio *audio, int missing)
{
    const bool is_trusted = audio->run == TRUSTED_RUN, is_next = audio->stray == 0;
    const bool follows_hole = audio->stray > MOST_HARMLESS_BYTES && !audio->follows_tag;
    if (!is_trusted)
        audio->run = is_next ? audio->run + 1 : 1;
    audio->frames++;
    audio->stray = 0;
    audio->follows_tag = false;
    if (!is_trusted)
        return WEFT_AV_BARE_WHOLE;
    /* Stray bytes at the end may look like the start of a frame. */
    if (missing > 0)
        return is_next ? WEFT_AV_BARE_CUT : WEFT_AV_BARE_WHOLE;
    return follows_hole ? WEFT_AV_BARE_HOLE : WEFT_AV_BARE_WHOLE;
}

WeftAvBareFault weft_av_bare_audio_take(WeftAvBareAudio *audio, const WeftAvBytes *file,
                                        AVPacket *packet)
{
    const Syntax *syntax = syntax_of(file->format);
    if (syntax->drops_strays && file->io && packet->size > 0)
        find_in_file(audio, file, packet);
    strip_tags(audio, syntax, packet);
    WeftAvBareFault worst = WEFT_AV_BARE_WHOLE;
    for (int at = 0, length; at < packet->size; at += length) {
        const uint8_t *bytes = packet->data + at;
        const int left = packet->size - at;
        const uint32_t kind = AV_RB32(bytes) & syntax->kind_mask;
        const int64_t tag = weft_av_tag_length(bytes, (size_t)left);
        const bool may_be_frame = audio->stray == 0 || audio->run < TRUSTED_RUN ||
                                  audio->follows_tag || kind == audio->kind;
        if (tag) {
            length = pass_tag(audio, tag, left);
        } else if (may_be_frame && (length = syntax->length(bytes)) > 0) {
            const WeftAvBareFault fault = count_frame(audio, length - left);
            worst = WEFT_MAX(worst, fault);
            audio->kind = kind;
        } else {
            length = 1;
            audio->stray++;
        }
    }
    return worst;
}
