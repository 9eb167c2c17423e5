#include "nodes/raw/y4m.h"

#include <stdio.h>
#include <string.h>

typedef struct Layout {
    const char *tag;     /* After "C". */
    const char *old_tag; /* After "XYSCSS=", which came first and is still written. */
    const char *pixels;
    WeftSiting siting;
} Layout;

#define DEEP(chroma, bits)                                                                         \
    {                                                                                              \
        chroma "p" bits, chroma "P" bits, "yuv" chroma "p" bits "le", 0                            \
    }
#define ALL_DEEP(bits) DEEP("420", bits), DEEP("422", bits), DEEP("444", bits)

/* For writing, the first row with the pixels serves, unless another has the siting too. */
static const Layout layouts[] = {
    {"420jpeg", "420JPEG", "yuv420p", WEFT_SITING_CENTER},
    {"420mpeg2", "420MPEG2", "yuv420p", WEFT_SITING_LEFT},
    {"420paldv", "420PALDV", "yuv420p", WEFT_SITING_TOP_LEFT},
    {"420", NULL, "yuv420p", WEFT_SITING_CENTER},
    {"411", "411", "yuv411p", 0},
    {"422", "422", "yuv422p", 0},
    {"444", "444", "yuv444p", 0},
    {"444alpha", "444", "yuva444p", 0},
    {"mono", NULL, "gray", 0},
    {"mono9", NULL, "gray9le", 0},
    {"mono10", NULL, "gray10le", 0},
    {"mono12", NULL, "gray12le", 0},
    {"mono16", NULL, "gray16le", 0},
    ALL_DEEP("9"),
    ALL_DEEP("10"),
    ALL_DEEP("12"),
    ALL_DEEP("14"),
    ALL_DEEP("16"),
};

static const char field_letters[] = {
    [WEFT_PROGRESSIVE] = 'p', [WEFT_TOP_FIRST] = 't', [WEFT_BOTTOM_FIRST] = 'b'};

static const char *const range_tags[] = {
    [WEFT_RANGE_LIMITED] = "XCOLORRANGE=LIMITED", [WEFT_RANGE_FULL] = "XCOLORRANGE=FULL"};

static const Layout *layout_named(const char *tag, bool old)
{
    for (size_t i = 0; i < WEFT_COUNT(layouts); i++) {
        const char *name = old ? layouts[i].old_tag : layouts[i].tag;
        if (name && strcmp(name, tag) == 0)
            return &layouts[i];
    }
    return NULL;
}

static const Layout *layout_for(const WeftFormat *pixels, WeftSiting siting)
{
    const Layout *found = NULL;
    for (size_t i = 0; i < WEFT_COUNT(layouts); i++) {
        if (weft_format_find(layouts[i].pixels, NULL) != pixels)
            continue;
        if (layouts[i].siting == siting)
            return &layouts[i];
        if (!found)
            found = &layouts[i];
    }
    return found;
}

bool weft_y4m_holds(const WeftFormat *pixels)
{
    return layout_for(pixels, WEFT_SITING_UNSPECIFIED) != NULL;
}

/* Returns what follows the number, or NULL if there is none that fits. */
static const char *parse_number(const char *text, int32_t *out)
{
    int64_t value = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9' && value <= INT32_MAX; at++)
        value = value * 10 + (*at - '0');
    if (at == text || value > INT32_MAX)
        return NULL;
    *out = (int32_t)value;
    return at;
}

static bool parse_side(const char *text, int32_t *out)
{
    const char *end = parse_number(text, out);
    return end && !*end;
}

/* A zero on either side means unknown, and leaves `*out` as it is. */
static bool parse_ratio(const char *text, WeftRational *out)
{
    int32_t num, den;
    const char *colon = parse_number(text, &num);
    if (!colon || *colon != ':' || !parse_side(colon + 1, &den))
        return false;
    if (num && den)
        *out = weft_rational_make(num, den);
    return true;
}

static bool parse_fields(const char *text, WeftFields *out)
{
    const char *letter = memchr(field_letters, text[0], sizeof field_letters);
    if (letter)
        *out = (WeftFields)(letter - field_letters);
    return (letter || text[0] == '?') && !text[1];
}

typedef struct Header {
    WeftVideoFormat format;
    WeftRational rate;
    const Layout *layout, *old_layout;
} Header;

static void parse_extension(Header *header, const char *word)
{
    static const char old_prefix[] = "XYSCSS=";
    if (strncmp(word, old_prefix, sizeof old_prefix - 1) == 0)
        header->old_layout = layout_named(word + sizeof old_prefix - 1, true);
    for (size_t i = 0; i < WEFT_COUNT(range_tags); i++)
        if (range_tags[i] && strcmp(word, range_tags[i]) == 0)
            header->format.colour.range = (WeftRange)i;
}

static bool parse_word(Header *header, const char *word)
{
    switch (word[0]) {
    case 'W':
        return parse_side(word + 1, &header->format.width);
    case 'H':
        return parse_side(word + 1, &header->format.height);
    case 'F':
        return parse_ratio(word + 1, &header->rate);
    case 'A':
        return parse_ratio(word + 1, &header->format.aspect);
    case 'I':
        return parse_fields(word + 1, &header->format.fields);
    case 'C':
        header->layout = layout_named(word + 1, false);
        return header->layout != NULL;
    case 'X':
        parse_extension(header, word);
        return true;
    default: /* The format lets readers pass over tags that they do not know. */
        return true;
    }
}

WeftStatus weft_y4m_parse(char *line, WeftVideoFormat *format, WeftRational *rate, WeftError *err)
{
    static const char magic[] = WEFT_Y4M_MAGIC " ";
    if (strncmp(line, magic, sizeof magic - 1) != 0)
        return weft_fail(err, WEFT_DAMAGED, "not a Y4M file: it does not start with '%s'",
                         WEFT_Y4M_MAGIC);
    Header header = {.format = {.colour = weft_colour_untagged(), .aspect = {0, 1}}};
    for (char *word = line + sizeof magic - 1, *next; word; word = next) {
        next = strchr(word, ' ');
        if (next)
            *next++ = '\0';
        if (strcmp(word, "Im") == 0)
            return weft_fail(err, WEFT_UNSUPPORTED,
                             "Y4M that mixes interlaced and progressive frames is not supported");
        if (!parse_word(&header, word))
            return weft_fail(err, WEFT_DAMAGED, "the Y4M header has a bad field, '%.40s'", word);
    }
    if (!header.format.width || !header.format.height)
        return weft_fail(err, WEFT_DAMAGED, "the Y4M header gives no width or no height");

    const Layout *layout = header.layout ? header.layout : header.old_layout;
    header.format.pixels = weft_format_find(layout ? layout->pixels : "yuv420p", NULL);
    if (header.layout)
        header.format.colour.siting = header.layout->siting;
    *format = header.format;
    *rate = header.rate;
    return WEFT_OK;
}

size_t weft_y4m_print(const WeftVideoFormat *format, WeftRational rate,
                      char line[WEFT_Y4M_LONGEST_LINE])
{
    const Layout *layout = layout_for(format->pixels, format->colour.siting);
    const WeftRational aspect = format->aspect.num ? format->aspect : (WeftRational){0, 0};
    const char *range = range_tags[format->colour.range];
    return (size_t)snprintf(
        line, WEFT_Y4M_LONGEST_LINE, WEFT_Y4M_MAGIC " W%d H%d F%d:%d I%c A%d:%d C%s%s%s%s%s\n",
        (int)format->width, (int)format->height, (int)rate.num, (int)rate.den,
        field_letters[format->fields], (int)aspect.num, (int)aspect.den, layout->tag,
        layout->old_tag ? " XYSCSS=" : "", layout->old_tag ? layout->old_tag : "", range ? " " : "",
        range ? range : "");
}
