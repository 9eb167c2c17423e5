#include "media/primaries.h"
#include "plan/filters/std.h"

/* clang-format off */
enum {
    ALL, SPACE, RANGE, PRIMARIES, TRC, FORMAT, FAST, DITHER, WPADAPT,
    IALL, ISPACE, IRANGE, IPRIMARIES, ITRC, CLIPGAMUT
};
/* clang-format on */

/* Transfers, by H.273 code point. BEYOND stands for FFmpeg's own additions to those lists. */
enum { TRC_BT709 = 1, TRC_BT2020_10 = 14, TRC_BT2020_12 = 15, BEYOND = 256 };

/* clang-format off */
static const WeftChoice standard_names[] = {
    {"bt470m", 1}, {"bt470bg", 2}, {"bt601-6-525", 3}, {"bt601-6-625", 4}, {"bt709", 5},
    {"smpte170m", 6}, {"smpte240m", 7}, {"bt2020", 8}, {NULL, 0}};

/* What each of those names stands for. */
static const struct {
    uint8_t matrix, primaries, transfer;
} standards[] = {
    {2, 2, 2}, {6, 4, 4}, {5, 5, 5}, {6, 6, 6}, {5, 5, 6}, {1, 1, 1},
    {6, 6, 6}, {7, 7, 7}, {9, 9, TRC_BT2020_10}};

static const WeftChoice spaces[] = {
    {"bt709", 1}, {"fcc", 4}, {"bt470bg", 5}, {"smpte170m", 6}, {"smpte240m", 7}, {"ycgco", 8},
    {"gbr", 0}, {"bt2020nc", 9}, {"bt2020ncl", 9}, {"unknown", 2}, {NULL, 0}};

static const WeftChoice ranges[] = {
    {"tv", WEFT_RANGE_LIMITED}, {"mpeg", WEFT_RANGE_LIMITED}, {"pc", WEFT_RANGE_FULL},
    {"jpeg", WEFT_RANGE_FULL}, {"unknown", WEFT_RANGE_UNSPECIFIED}, {NULL, 0}};

static const WeftChoice primaries[] = {
    {"bt709", 1}, {"bt470m", 4}, {"bt470bg", 5}, {"smpte170m", 6}, {"smpte240m", 7}, {"film", 8},
    {"bt2020", 9}, {"smpte428", 10}, {"smpte431", 11}, {"smpte432", 12}, {"jedec-p22", 22},
    {"ebu3213", 22}, {"vgamut", BEYOND}, {"unknown", 2}, {NULL, 0}};

static const WeftChoice transfers[] = {
    {"bt709", 1}, {"bt470m", 4}, {"gamma22", 4}, {"bt470bg", 5}, {"gamma28", 5}, {"smpte170m", 6},
    {"smpte240m", 7}, {"linear", 8}, {"xvycc", 11}, {"iec61966-2-4", 11}, {"srgb", 13},
    {"iec61966-2-1", 13}, {"bt2020-10", 14}, {"bt2020-12", 15}, {"vlog", BEYOND}, {"unknown", 2},
    {NULL, 0}};

/* For each transfer that is native, the first with the same curve. */
static const uint8_t curves[] = {
    [1] = TRC_BT709, [4] = 4, [5] = 5, [6] = TRC_BT709, [7] = 7, [8] = 8, [11] = TRC_BT709,
    [13] = 13, [TRC_BT2020_10] = TRC_BT709, [TRC_BT2020_12] = TRC_BT709};

/* With the numbers of FFmpeg's pixel formats. */
static const WeftChoice formats[] = {
    {"yuv420p", 0}, {"yuv420p10", 62}, {"yuv420p12", 123}, {"yuv422p", 4}, {"yuv422p10", 64},
    {"yuv422p12", 127}, {"yuv444p", 5}, {"yuv444p10", 68}, {"yuv444p12", 131}, {NULL, 0}};
/* clang-format on */

static const WeftChoice dithers[] = {{"none", 0}, {"fsb", 1}, {NULL, 0}};
static const WeftChoice clippings[] = {{"none", 0}, {"rgb", 1}, {NULL, 0}};
static const WeftChoice adaptations[] = {{"bradford", WEFT_ADAPT_BRADFORD},
                                         {"vonkries", WEFT_ADAPT_VON_KRIES},
                                         {"identity", WEFT_ADAPT_NOT},
                                         {NULL, 0}};

#define CHOICE(key, text, list, what)                                                              \
    {                                                                                              \
        .name = (key), .help = (what), WEFT_CHOICE_OPTION(text, list)                              \
    }

static const WeftFilterOptionInfo options[] = {
    [ALL] = CHOICE("all", NULL, standard_names, "The output's space, primaries and trc at once."),
    [SPACE] = CHOICE("space", NULL, spaces, "The output's matrix."),
    [RANGE] = CHOICE("range", NULL, ranges, "The output's range, if not as the input is tagged."),
    [PRIMARIES] = CHOICE("primaries", NULL, primaries, "The output's primaries."),
    [TRC] = CHOICE("trc", NULL, transfers, "The output's transfer."),
    [FORMAT] = CHOICE("format", NULL, formats, "The output's pixel format."),
    [FAST] = {.name = "fast",
              .help = "Converts only the matrix and the range, but still sets every tag.",
              WEFT_BOOL_OPTION("false")},
    [DITHER] = CHOICE("dither", "none", dithers, "fsb sends the filter to libavfilter."),
    [WPADAPT] = CHOICE("wpadapt", "bradford", adaptations, "How one white point becomes another."),
    [IALL] = CHOICE("iall", NULL, standard_names, "As all, for the input, whatever its tags."),
    [ISPACE] = CHOICE("ispace", NULL, spaces, "The input's matrix."),
    [IRANGE] = CHOICE("irange", NULL, ranges, "The input's range."),
    [IPRIMARIES] = CHOICE("iprimaries", NULL, primaries, "The input's primaries."),
    [ITRC] = CHOICE("itrc", NULL, transfers, "The input's transfer."),
    [CLIPGAMUT] = CHOICE("clipgamut", "none", clippings, "rgb clips colours to the gamut."),
};

static uint8_t choose_tag(const WeftOptionValue *own, uint8_t standard, uint8_t tagged)
{
    if (own->given && own->number != WEFT_TAG_UNSPECIFIED)
        return (uint8_t)own->number;
    return standard != WEFT_TAG_UNSPECIFIED ? standard : tagged;
}

/* `colour` with what the options of one side say instead; `values` starts at ALL or at IALL. */
static WeftColour overridden(WeftColour colour, const WeftOptionValue *values)
{
    const size_t all = (size_t)values[ALL].number;
    colour.matrix = choose_tag(&values[SPACE], standards[all].matrix, colour.matrix);
    colour.primaries = choose_tag(&values[PRIMARIES], standards[all].primaries, colour.primaries);
    colour.transfer = choose_tag(&values[TRC], standards[all].transfer, colour.transfer);
    if (values[RANGE].number != WEFT_RANGE_UNSPECIFIED)
        colour.range = (WeftRange)values[RANGE].number;
    return colour;
}

static uint8_t curve_of(uint8_t transfer)
{
    return transfer < WEFT_COUNT(curves) ? curves[transfer] : 0;
}

/* `first` is ALL or IALL. */
static WeftStatus check_side(const WeftColour *colour, size_t first, WeftError *err)
{
    const char *side = first == ALL ? "output" : "input";
    double kr, kb;
    const struct {
        const char *what;
        size_t option;
        uint8_t tag;
        bool native;
    } tags[] = {
        {"matrix", SPACE, colour->matrix, weft_matrix_weights(colour->matrix, &kr, &kb)},
        {"primaries", PRIMARIES, colour->primaries, weft_primaries_are_known(colour->primaries)},
        {"transfer", TRC, colour->transfer, curve_of(colour->transfer) != 0},
    };
    for (size_t i = 0; i < WEFT_COUNT(tags); i++) {
        if (tags[i].tag == WEFT_TAG_UNSPECIFIED)
            return weft_fail(
                err, WEFT_INVALID,
                "nothing names the %s's %s; add an option such as %s=bt709 or %s=bt709", side,
                tags[i].what, options[first].name, options[first + tags[i].option].name);
        if (!tags[i].native)
            return weft_fail(err, WEFT_UNSUPPORTED, "H.273's %s %d is not native for the %s",
                             tags[i].what, tags[i].tag, side);
    }
    return WEFT_OK;
}

static WeftStatus colorspace_bind(WeftFilter *filter, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    for (size_t i = 0; i < WEFT_COUNT(options); i++) {
        if (values[i].number == BEYOND || (i == DITHER && values[i].number != 0))
            return weft_fail(err, WEFT_UNSUPPORTED, "%s=%s is not native", options[i].name,
                             values[i].text);
    }
    const WeftColour colour = overridden(weft_colour_untagged(), &values[ALL]);
    return check_side(&colour, ALL, err);
}

/* The pixels that FFmpeg's filter would be given, and those that it would give. */
static void choose_pixels(const WeftFilter *filter, const WeftFormat *given, const WeftFormat **in,
                          const WeftFormat **out)
{
    const WeftOptionValue *format = &filter->values[FORMAT];
    const WeftFormat *planar[WEFT_COUNT(formats) - 1];
    for (size_t i = 0; i < WEFT_COUNT(planar); i++)
        planar[i] = weft_format_find(formats[i].name, NULL);
    *in = *out = weft_format_best(given, planar, WEFT_COUNT(planar));
    for (size_t i = 0; format->given && i < WEFT_COUNT(planar); i++) {
        if (formats[i].value == format->number)
            *out = planar[i];
    }
}

static WeftStatus convert_pixels(WeftCanvas *canvas, WeftPicture *picture, const WeftFormat *pixels,
                                 WeftError *err)
{
    const WeftVideoFormat format = weft_format_converted(&picture->format, pixels);
    return weft_picture_convert(canvas, picture, &format, "colorspace asks for it", err);
}

static WeftStatus convert_colour(const WeftFilter *filter, WeftCanvas *canvas, WeftPicture *picture,
                                 const WeftColour *to, WeftError *err)
{
    const WeftColour *from = &picture->format.colour;
    const bool same_primaries = weft_primaries_are_alike(from->primaries, to->primaries);
    const bool linear = filter->values[FAST].number == 0 &&
                        !(same_primaries && curve_of(from->transfer) == curve_of(to->transfer));
    double in[2] = {0}, out[2] = {0}, gamut[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    weft_matrix_weights(from->matrix, &in[0], &in[1]);
    weft_matrix_weights(to->matrix, &out[0], &out[1]);
    const bool full = to->range == WEFT_RANGE_FULL;
    if (!linear && in[0] == out[0] && in[1] == out[1] && full == (from->range == WEFT_RANGE_FULL))
        return WEFT_OK;
    if (!same_primaries)
        weft_primaries_matrix(from->primaries, to->primaries,
                              (WeftAdaptation)filter->values[WPADAPT].number, gamut);
    const WeftStdArg args[] = {
        {"in_weights", .values = in},
        {"out_weights", .values = out},
        {"range", .number = full},
        {"linear", .number = linear},
        {"in_transfer", .number = from->transfer},
        {"out_transfer", .number = to->transfer},
        {"gamut", .values = gamut},
        {"margin", .number = filter->values[CLIPGAMUT].number != 0 ? 0 : 1.0 / 14},
    };
    const WeftStdCall call = {.file = "colorspace", .args = args, .arg_count = WEFT_COUNT(args)};
    return weft_std_run(canvas, &call, picture, picture, err);
}

static WeftStatus colorspace_apply(const WeftFilter *filter, WeftCanvas *canvas,
                                   const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    const WeftFormat *in, *out;
    choose_pixels(filter, inputs[0].format.pixels, &in, &out);
    WeftStatus status = convert_pixels(canvas, picture, in, err);
    if (status != WEFT_OK)
        return status;
    WeftColour to = overridden(picture->format.colour, &values[ALL]);
    if (to.transfer == TRC_BT2020_10 && !values[TRC].given && out->depth >= 12)
        to.transfer = TRC_BT2020_12;
    picture->format.colour = overridden(picture->format.colour, &values[IALL]);
    status = check_side(&picture->format.colour, IALL, err);

    /* The work is done at the greater depth, and before any chroma is dropped. */
    const bool keeps_chroma =
        out->chroma_shift[0] + out->chroma_shift[1] <= in->chroma_shift[0] + in->chroma_shift[1];
    if (status == WEFT_OK && keeps_chroma && out->depth >= in->depth)
        status = convert_pixels(canvas, picture, out, err);
    to.siting = picture->format.colour.siting;
    if (status == WEFT_OK)
        status = convert_colour(filter, canvas, picture, &to, err);
    picture->format.colour = to;
    return status == WEFT_OK ? convert_pixels(canvas, picture, out, err) : status;
}

const WeftBinder weft_colorspace_binder = {
    .info = {"colorspace", "Converts between matrices, ranges, transfers and primaries.", options,
             WEFT_COUNT(options)},
    .has_timeline = true,
    .bind = colorspace_bind,
    .apply = colorspace_apply,
};
