#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "plan/filters/spline.h"
#include "plan/filters/std.h"

enum { PRESET, MASTER, RED, GREEN, BLUE, ALL, PSFILE, PLOT, INTERP };
enum { NATURAL, PCHIP };
enum {
    CURVES = 4,     /* Master, red, green and blue, as in the options and in Photoshop's files. */
    MAX_KNOTS = 8,  /* Of a Curve in std/curves.zeta. */
    MAX_CUBICS = 12 /* For a pixel. Beyond it, three look-ups cost less. */
};

typedef struct Curves {
    WeftSpline splines[CURVES];
    /* For a look-up: every 16-bit sample of red, green and blue, and the 4,096 that 8 bits need. */
    uint16_t *fine, *coarse;
} Curves;

/* Each 8-bit code has an entry of its own in both. */
enum { FINE_COUNT = 65536, COARSE_COUNT = 255 * 16 + 1 };

static const WeftChoice preset_names[] = {
    {"none", 0},
    {"color_negative", 1},
    {"cross_process", 2},
    {"darker", 3},
    {"increase_contrast", 4},
    {"lighter", 5},
    {"linear_contrast", 6},
    {"medium_contrast", 7},
    {"negative", 8},
    {"strong_contrast", 9},
    {"vintage", 10},
    {NULL, 0},
};

/* The points that FFmpeg's presets stand for, in the order above. */
static const char *const presets[][CURVES] = {
    {NULL},
    {NULL, "0.129/1 0.466/0.498 0.725/0", "0.109/1 0.301/0.498 0.517/0",
     "0.098/1 0.235/0.498 0.423/0"},
    {NULL, "0/0 0.25/0.156 0.501/0.501 0.686/0.745 1/1",
     "0/0 0.25/0.188 0.38/0.501 0.745/0.815 1/0.815", "0/0 0.231/0.094 0.709/0.874 1/1"},
    {"0/0 0.5/0.4 1/1"},
    {"0/0 0.149/0.066 0.831/0.905 0.905/0.98 1/1"},
    {"0/0 0.4/0.5 1/1"},
    {"0/0 0.305/0.286 0.694/0.713 1/1"},
    {"0/0 0.286/0.219 0.639/0.643 1/1"},
    {"0/1 1/0"},
    {"0/0 0.301/0.196 0.592/0.6 0.686/0.737 1/1"},
    {NULL, "0/0.11 0.42/0.51 1/0.95", "0/0 0.5/0.48 1/1", "0/0.22 0.49/0.44 1/0.8"},
};

static const WeftChoice interps[] = {{"natural", NATURAL}, {"pchip", PCHIP}, {NULL, 0}};

#define POINTS WEFT_TEXT_OPTION("points", NULL)

static const WeftFilterOptionInfo options[] = {
    [PRESET] = {.name = "preset",
                .help = "Gives the curves that no other option does.",
                WEFT_CHOICE_OPTION("none", preset_names)},
    [MASTER] = {"master", "m", .help = "A curve for all three, after their own.", POINTS},
    [RED] = {"red", "r", .help = "The curve of red, as '0/0 0.5/0.6 1/1'.", POINTS},
    [GREEN] = {"green", "g", .help = "The curve of green.", POINTS},
    [BLUE] = {"blue", "b", .help = "The curve of blue.", POINTS},
    [ALL] = {.name = "all", .help = "The curve of each colour that has none.", POINTS},
    [PSFILE] = {.name = "psfile",
                .help = "Curves that Photoshop saved, in an .acv file.",
                WEFT_TEXT_OPTION("file", NULL)},
    [PLOT] = {.name = "plot",
              .help = "Sends the filter to libavfilter, which writes a Gnuplot script.",
              WEFT_TEXT_OPTION("file", NULL)},
    [INTERP] = {.name = "interp",
                .help = "Between the points: natural is smoothest, and pchip never overshoots.",
                WEFT_CHOICE_OPTION("natural", interps)},
};

/* There is room for it. */
static WeftStatus add_knot(WeftSpline *spline, double x, double y, WeftError *err)
{
    const size_t number = spline->count + 1;
    if (!(x >= 0 && x <= 1 && y >= 0 && y <= 1))
        return weft_fail(err, WEFT_INVALID, "point %zu is %g/%g, but both must be 0 to 1", number,
                         x, y);
    if (spline->count && x < spline->knots[spline->count - 1].x + 1.0 / FINE_COUNT)
        return weft_fail(err, WEFT_INVALID,
                         "point %zu has x = %g, which is not above the %g before", number, x,
                         spline->knots[spline->count - 1].x);
    spline->knots[spline->count++] = (WeftKnot){x, y, 0};
    return WEFT_OK;
}

/* As in FFmpeg, any one character may stand between two numbers. */
static bool read_number(const char **at, double *out)
{
    const char *start = *at;
    *out = weft_parse_double(start, at);
    if (*at == start)
        return false;
    *at += **at != 0;
    return true;
}

static WeftStatus read_points(WeftArena *arena, const char *text, WeftSpline *spline,
                              WeftError *err)
{
    spline->knots = WEFT_NEW(arena, WeftKnot, strlen(text) / 4 + 1);
    WeftStatus status = spline->knots ? WEFT_OK : weft_fail_memory(err);
    for (const char *at = text; spline->knots && status == WEFT_OK && at[strspn(at, " \t\n")];) {
        double x = 0, y = 0;
        if (!read_number(&at, &x) || !read_number(&at, &y))
            return weft_fail(err, WEFT_INVALID,
                             "column %zu: expected a number; write points as '0/0 0.5/0.6 1/1'",
                             (size_t)(at - text) + 1);
        status = add_knot(spline, x, y, err);
    }
    return status;
}

static size_t word_at(const uint8_t *bytes, size_t index)
{
    return (size_t)bytes[2 * index] << 8 | bytes[2 * index + 1];
}

/* Big-endian 16-bit words: a version, the number of curves, and for each its number of points and
 * their y and x, up to 255. Curves that `splines` has already are kept. */
static WeftStatus read_acv(WeftArena *arena, const uint8_t *bytes, size_t words,
                           WeftSpline *splines, WeftError *err)
{
    if (words < 2 || (word_at(bytes, 0) != 1 && word_at(bytes, 0) != 4))
        return weft_fail(err, WEFT_INVALID, "it is not an .acv file of Photoshop's");
    WeftStatus status = WEFT_OK;
    for (size_t c = 0, at = 2; c < WEFT_MIN(word_at(bytes, 1), CURVES) && status == WEFT_OK; c++) {
        const size_t count = at < words ? word_at(bytes, at) : 0;
        if (++at + 2 * count > words)
            return weft_fail(err, WEFT_INVALID, "the file ends within curve %zu", c + 1);
        const bool wanted = count && !splines[c].knots;
        if (wanted && !(splines[c].knots = WEFT_NEW(arena, WeftKnot, count)))
            return weft_fail_memory(err);
        for (size_t i = 0; wanted && i < count && status == WEFT_OK; i++)
            status = add_knot(&splines[c], (double)word_at(bytes, at + 2 * i + 1) / 255,
                              (double)word_at(bytes, at + 2 * i) / 255, err);
        at += 2 * count;
    }
    return status;
}

static WeftStatus read_psfile(WeftFilter *filter, WeftSpline *splines, WeftError *err)
{
    enum { MAX_SIZE = 1 << 20 };
    char *bytes;
    size_t size;
    WeftStatus status = weft_file_read(filter->values[PSFILE].text, MAX_SIZE, &bytes, &size, err);
    if (status != WEFT_OK)
        return status;
    status = read_acv(&filter->arena, (const uint8_t *)bytes, size / 2, splines, err);
    free(bytes);
    return weft_option_blame(filter, PSFILE, status, err);
}

/* A curve comes from its own option, or else from `all`, the file or the preset. */
static WeftStatus read_curves(WeftFilter *filter, WeftSpline *splines, WeftError *err)
{
    const WeftOptionValue *values = filter->values;
    WeftStatus status = WEFT_OK;
    for (size_t c = 0; c < CURVES && status == WEFT_OK; c++) {
        const size_t option = c == 0 || values[MASTER + c].text ? MASTER + c : ALL;
        if (values[option].text)
            status = weft_option_blame(
                filter, option, read_points(&filter->arena, values[option].text, &splines[c], err),
                err);
    }
    if (status == WEFT_OK && values[PSFILE].text)
        status = read_psfile(filter, splines, err);
    for (size_t c = 0; c < CURVES && status == WEFT_OK; c++) {
        const char *preset = presets[(size_t)values[PRESET].number][c];
        if (preset && !splines[c].knots)
            status = read_points(&filter->arena, preset, &splines[c], err);
    }
    return status;
}

static uint16_t *tabulate(WeftArena *arena, const WeftSpline *splines, size_t count)
{
    uint16_t *table = WEFT_NEW(arena, uint16_t, 3 * count);
    for (size_t c = 0; table && c < 3; c++) {
        for (size_t i = 0; i < count; i++) {
            const double own = weft_spline_at(&splines[1 + c], (double)i / (double)(count - 1));
            const double both = weft_spline_at(&splines[0], own);
            table[c * count + i] = (uint16_t)lrint(UINT16_MAX * fmin(fmax(both, 0), 1));
        }
    }
    return table;
}

static bool is_diagonal(const WeftSpline *spline)
{
    for (size_t i = 0; i < spline->count; i++) {
        if (spline->knots[i].x != spline->knots[i].y)
            return false;
    }
    return !spline->count || (spline->knots[0].x == 0 && spline->knots[spline->count - 1].x == 1);
}

/* FFmpeg's pchip does not level off beyond a curve of two points, but goes straight on. */
static void extend_line(WeftKnot knots[2])
{
    const WeftKnot first = knots[0];
    const double slope = (knots[1].y - first.y) / (knots[1].x - first.x);
    for (int end = 0; end < 2 && slope != 0; end++) {
        knots[end].y = fmin(fmax(first.y + slope * (end - first.x), 0), 1);
        knots[end].x = fmin(fmax(first.x + (knots[end].y - first.y) / slope, 0), 1);
    }
}

static WeftStatus curves_bind(WeftFilter *filter, WeftError *err)
{
    Curves *curves = filter->state;
    if (filter->values[PLOT].text)
        return weft_fail(err, WEFT_UNSUPPORTED, "the option 'plot' is not native");
    const WeftStatus status = read_curves(filter, curves->splines, err);
    if (status != WEFT_OK)
        return status;
    const bool pchip = filter->values[INTERP].number == PCHIP;
    size_t cubics = 0, most_knots = 0;
    for (size_t c = 0; c < CURVES; c++) {
        WeftSpline *spline = &curves->splines[c];
        if (pchip && spline->count == 2)
            extend_line(spline->knots);
        if (is_diagonal(spline))
            spline->count = 0;
        if (pchip)
            weft_spline_fit_monotone(spline);
        else if (!weft_spline_fit_natural(&filter->arena, spline))
            return weft_fail_memory(err);
        cubics += spline->count ? (spline->count - 1) * (c == 0 ? 3 : 1) : 0;
        most_knots = WEFT_MAX(most_knots, spline->count);
    }
    if (cubics <= MAX_CUBICS && most_knots <= MAX_KNOTS)
        return WEFT_OK;
    curves->fine = tabulate(&filter->arena, curves->splines, FINE_COUNT);
    curves->coarse = tabulate(&filter->arena, curves->splines, COARSE_COUNT);
    return curves->fine && curves->coarse ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus curves_apply(const WeftFilter *filter, WeftCanvas *canvas,
                               const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    static const char *const names[CURVES] = {"master", "red", "green", "blue"};
    const Curves *curves = filter->state;
    WeftStdArg args[CURVES];
    WeftStdCall call = {.file = "curves", .args = args, .arg_count = CURVES};
    double values[CURVES][3 * MAX_KNOTS];
    for (size_t c = 0; c < CURVES; c++) {
        const WeftSpline *spline = &curves->splines[c];
        for (size_t i = 0; i < MAX_KNOTS; i++) {
            const WeftKnot knot = i < spline->count ? spline->knots[i] : (WeftKnot){-1, -1, -1};
            memcpy(&values[c][3 * i], (double[]){knot.x, knot.y, knot.slope}, 3 * sizeof(double));
        }
        args[c] = (WeftStdArg){names[c], .values = values[c]};
    }
    if (curves->fine) {
        const bool coarse = inputs[0].format.pixels->depth <= 8;
        args[0] =
            (WeftStdArg){"table", .table = coarse ? curves->coarse : curves->fine,
                         .table_size = 3 * sizeof(uint16_t) * (coarse ? COARSE_COUNT : FINE_COUNT)};
        call = (WeftStdCall){.file = "curves_table", .args = args, .arg_count = 1};
    }
    return weft_std_run_in(canvas, &call, WEFT_MODEL_RGB, picture, err);
}

const WeftBinder weft_curves_binder = {
    .info = {"curves", "Bends red, green and blue along smooth curves through some points.",
             options, WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(Curves),
    .bind = curves_bind,
    .apply = curves_apply,
};
