/* Formats that are a chain of units, each of which states its length. */
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

#include "base/memory.h"
#include "nodes/ffmpeg/damage/layout.h"

typedef struct Header {
    uint8_t bytes[27 + 255]; /* Ogg's is the longest. Zeros follow the file's end. */
    size_t size;
    int64_t stated_size; /* Of every unit, by the file's header. */
} Header;

/* Each gives the length of the unit that starts with this header, or 0 if it is none. */

static int64_t asf_length(const Header *header)
{
    return AV_RB24(header->bytes) == 0x820000 ? header->stated_size : 0;
}

/* Lists are entered. */
static int64_t avi_length(const Header *header)
{
    const uint8_t *name = header->bytes;
    if (memcmp(name, "LIST", 4) == 0 || memcmp(name, "RIFF", 4) == 0)
        return 12;
    const bool is_chunk = (av_isdigit(name[0]) && av_isdigit(name[1]) && av_isgraph(name[2])) ||
                          memcmp(name, "JUNK", 4) == 0 || memcmp(name, "idx1", 4) == 0 ||
                          memcmp(name, "ix", 2) == 0;
    return is_chunk ? 8 + (((int64_t)AV_RL32(name + 4) + 1) & ~1) : 0;
}

static int64_t flv_length(const Header *header)
{
    enum { AUDIO = 8, VIDEO = 9, SCRIPT = 18, HEADER = 11, TRAILER = 4 };
    const int type = header->bytes[0];
    return type == AUDIO || type == VIDEO || type == SCRIPT
               ? HEADER + AV_RB24(header->bytes + 1) + TRAILER
               : 0;
}

static int64_t mxf_length(const Header *header)
{
    enum { KEY = 16, LONG_FORM = 0x80, MOST_DIGITS = 8 };
    const int first = header->bytes[KEY], digits = first & LONG_FORM ? first - LONG_FORM : 0;
    if (AV_RB32(header->bytes) != 0x060E2B34 || digits > MOST_DIGITS)
        return 0;
    uint64_t length = first & LONG_FORM ? 0 : (uint64_t)first;
    for (int i = 1; i <= digits; i++)
        length = length << 8 | header->bytes[KEY + i];
    return length >> 60 ? 0 : KEY + 1 + digits + (int64_t)length;
}

static int64_t ogg_length(const Header *header)
{
    enum { FIXED = 27 };
    if (memcmp(header->bytes, "OggS", WEFT_MIN(header->size, 4)) != 0)
        return 0;
    const int segments = header->bytes[FIXED - 1];
    int64_t length = FIXED + segments;
    for (int i = 0; i < segments; i++)
        length += header->bytes[FIXED + i];
    return length;
}

static int64_t ps_length(const Header *header)
{
    enum { END_CODE = 0x1B9, PACK_CODE = 0x1BA, LAST_CODE = 0x1FF, VIDEO_CD_ZEROS = 20 };
    const uint8_t *bytes = header->bytes;
    const uint32_t code = AV_RB32(bytes);
    if (code == 0 && AV_RB32(bytes + VIDEO_CD_ZEROS) == PACK_CODE)
        return VIDEO_CD_ZEROS;
    if (code < END_CODE || code > LAST_CODE)
        return 0;
    if (code != PACK_CODE)
        return code == END_CODE ? 4 : 6 + AV_RB16(bytes + 4);
    const bool is_mpeg2 = bytes[4] >> 6 == 1;
    return is_mpeg2 ? 14 + (bytes[13] & 7) : 12;
}

typedef struct Chain {
    const char *format;
    int64_t (*length)(const Header *header);
    const char *cut; /* The sign, if nothing else shows that the last unit is incomplete. */
    WeftAvChainCheck check;
    int header_size; /* From a unit's start to the position of its packet. */
    int spare;       /* What a writer may leave off the last unit. */
    bool ends_in_index;
} Chain;

#define CUT_PACKET "the file ends in the middle of a packet"

static const Chain chains[] = {
    {"asf", asf_length, .check = WEFT_AV_CHECK_AT_GAPS},
    {"avi", avi_length, .header_size = 8, .ends_in_index = true},
    {"flv", flv_length, CUT_PACKET, .check = WEFT_AV_CHECK_AT_GAPS, .spare = 4},
    {"mpeg", ps_length, CUT_PACKET, .check = WEFT_AV_CHECK_AT_GAPS},
    {"mxf", mxf_length, .check = WEFT_AV_CHECK_ALWAYS, .ends_in_index = true},
    {"ogg", ogg_length, .cut = "the file ends in the middle of a page"},
};

static const Chain *chain_of(const char *format)
{
    for (size_t i = 0; i < WEFT_COUNT(chains); i++)
        if (strcmp(chains[i].format, format) == 0)
            return &chains[i];
    return NULL;
}

/* Follows the units until one ends at or after `to`. If it stops sooner, `header` is what it met.
 */
static int64_t walk(const Chain *chain, const WeftAvBytes *file, int64_t at, int64_t to,
                    Header *header)
{
    for (int64_t length = 1; length > 0 && at < to; at = av_sat_add64(at, length)) {
        header->size = weft_av_reread(file, at, header->bytes, sizeof header->bytes);
        header->stated_size = file->promise.unit_size;
        length = header->size ? chain->length(header) : 0;
    }
    return at;
}

bool weft_av_is_chain(const char *format)
{
    return chain_of(format) != NULL;
}

WeftAvChainCheck weft_av_chain_check(const char *format)
{
    const Chain *chain = chain_of(format);
    return chain ? chain->check : WEFT_AV_CHECK_NEVER;
}

/* A packet may also be a piece from the middle of a unit, which shows nothing. */
bool weft_av_chain_breaks(const WeftAvBytes *file, int64_t from, int64_t to)
{
    const Chain *chain = chain_of(file->format);
    Header header = {0};
    const int64_t end = chain ? walk(chain, file, from, to, &header) : from;
    return end > from && end < to && header.size == sizeof header.bytes;
}

/* Whatever follows the last unit, such as a tag, is not ours to judge. Zeros where an index belongs
 * are what a download leaves that set the file's size first. */
const char *weft_av_chain_end(const WeftAvBytes *file, int64_t last_packet)
{
    static const uint8_t blank[16];
    const Chain *chain = chain_of(file->format);
    if (!chain)
        return NULL;
    Header header = {0};
    const int64_t from = last_packet - chain->header_size;
    const int64_t end = walk(chain, file, from, file->size, &header);
    if (end - chain->spare > file->size)
        return chain->cut;
    const bool is_blank = end > from && end < file->promise.size - (int64_t)sizeof blank &&
                          header.size >= sizeof blank &&
                          memcmp(header.bytes, blank, sizeof blank) == 0;
    return chain->ends_in_index && is_blank ? "the rest of the file is blank" : NULL;
}
