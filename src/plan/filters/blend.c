/* blend and tblend. */
#include "plan/filters/expr_zeta.h"
#include "plan/filters/planes.h"
#include "plan/samples.h"

/* Each group has four components, and then the option for all of them. */
enum { MODE = 0, EXPR = 5, OPACITY = 10, SYNC = 15, ALL = 4 };

static const WeftExprVariable names[] = {
    WEFT_PIXEL_VARIABLES,     {"A", WEFT_PIXEL_TOP},         {"TOP", WEFT_PIXEL_TOP},
    {"B", WEFT_PIXEL_BOTTOM}, {"BOTTOM", WEFT_PIXEL_BOTTOM}, {NULL, 0},
};

/* The first is only for all_mode. */
static const WeftChoice modes[] = {
    {"-1", -1},          {"normal", 0},          {"addition", 1},     {"and", 2},
    {"average", 3},      {"bleach", 36},         {"burn", 4},         {"darken", 5},
    {"difference", 6},   {"divide", 8},          {"dodge", 9},        {"exclusion", 10},
    {"extremity", 32},   {"freeze", 31},         {"geometric", 34},   {"glow", 27},
    {"grainextract", 7}, {"difference128", 7},   {"grainmerge", 28},  {"addition128", 28},
    {"hardlight", 11},   {"hardmix", 25},        {"hardoverlay", 39}, {"harmonic", 35},
    {"heat", 30},        {"interpolate", 38},    {"lighten", 12},     {"linearlight", 26},
    {"multiply", 13},    {"multiply128", 29},    {"negation", 14},    {"or", 15},
    {"overlay", 16},     {"phoenix", 17},        {"pinlight", 18},    {"reflect", 19},
    {"screen", 20},      {"softdifference", 33}, {"softlight", 21},   {"stain", 37},
    {"subtract", 22},    {"vividlight", 23},     {"xor", 24},         {NULL, 0},
};

static const WeftFilterOptionInfo options[] = {
    {.name = "c0_mode", .help = "For luma or green.", WEFT_CHOICE_OPTION("normal", modes + 1)},
    {.name = "c1_mode",
     .help = "For blue chroma or blue.",
     WEFT_CHOICE_OPTION("normal", modes + 1)},
    {.name = "c2_mode", .help = "For red chroma or red.", WEFT_CHOICE_OPTION("normal", modes + 1)},
    {.name = "c3_mode", .help = "For alpha.", WEFT_CHOICE_OPTION("normal", modes + 1)},
    {.name = "all_mode",
     .help = "Replaces all four, unless it is -1.",
     WEFT_CHOICE_OPTION("-1", modes)},
    {.name = "c0_expr",
     .help = "Replaces c0's mode and opacity. A is the top's code, and B the bottom's.",
     WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "c1_expr", .help = "Likewise for c1.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "c2_expr", .help = "Likewise for c2.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "c3_expr", .help = "Likewise for c3.", WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "all_expr",
     .help = "For the components that have none of their own.",
     WEFT_EXPRESSION_OPTION(NULL)},
    {.name = "c0_opacity", .help = "How strongly c0 gets its mode.", WEFT_NUMBER_OPTION("1", 0, 1)},
    {.name = "c1_opacity", .help = "Likewise for c1.", WEFT_NUMBER_OPTION("1", 0, 1)},
    {.name = "c2_opacity", .help = "Likewise for c2.", WEFT_NUMBER_OPTION("1", 0, 1)},
    {.name = "c3_opacity", .help = "Likewise for c3.", WEFT_NUMBER_OPTION("1", 0, 1)},
    {.name = "all_opacity",
     .help = "Replaces all four, unless it is 1.",
     WEFT_NUMBER_OPTION("1", 0, 1)},
    [SYNC] = WEFT_EOF_ACTION_OPTION,
    WEFT_SHORTEST_OPTION,
    WEFT_REPEATLAST_OPTION,
    WEFT_TS_SYNC_MODE_OPTION,
};

static WeftStatus blend_bind(WeftFilter *filter, WeftError *err)
{
    for (size_t option = EXPR; option <= EXPR + ALL; option++) {
        const WeftExpr *expr = filter->values[option].expr;
        const WeftStatus status = expr ? weft_expr_check_pixelwise(expr, err) : WEFT_OK;
        if (status != WEFT_OK)
            return weft_option_blame(filter, option, status, err);
    }
    if (filter->binder == &weft_tblend_binder) {
        filter->timing.drops_first = true;
        return WEFT_OK;
    }
    filter->input_count = 2;
    return weft_filter_sync(filter, WEFT_SYNC_MAIN, err);
}

static WeftStatus blend_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    const WeftVideoFormat *top = &inputs[0].format,
                          *bottom = &inputs[filter->input_count - 1].format;
    if (top->width != bottom->width || top->height != bottom->height)
        return weft_fail(err, WEFT_INVALID,
                         "the inputs are %dx%d and %dx%d, but must be of one size; scale one first",
                         (int)top->width, (int)top->height, (int)bottom->width,
                         (int)bottom->height);

    WeftPixelProgram program = weft_pixel_program(inputs);
    /* FFmpeg's blend has counted a frame by the time that it evaluates N for it. */
    program.terms.first_index = filter->input_count == 2;
    weft_text_printf(&program.text, "fn formula(top, bottom, p, terms) -> f32 {\nlet src = top;\n");
    const WeftOptionValue *values = filter->values;
    double chosen[4], opacities[4];
    for (int plane = 0; plane < 4; plane++) {
        const size_t c = weft_ffmpeg_plane(inputs, (size_t)plane);
        const WeftExpr *expr = values[EXPR + (values[EXPR + c].expr ? c : ALL)].expr;
        chosen[plane] =
            expr ? -1 : values[MODE + (values[MODE + ALL].number >= 0 ? ALL : c)].number;
        opacities[plane] = values[OPACITY + (values[OPACITY + ALL].number < 1 ? ALL : c)].number;
        if (expr && (inputs->samples->present >> plane & 1)) {
            weft_text_printf(&program.text, "if top.plane == %d ", plane);
            weft_pixel_program_add(&program, plane, expr);
            weft_text_printf(&program.text, " else ");
        }
    }
    weft_text_printf(&program.text, "{ top[p] }\n}\n");
    WeftStdArg args[3] = {{.name = "modes", .values = chosen},
                          {.name = "opacities", .values = opacities}};
    const WeftStatus status =
        weft_pixel_program_run(&program, canvas, filter->info.name, args, 2, inputs, picture, err);
    weft_text_release(&program.text);
    return status;
}

const WeftBinder weft_blend_binder = {
    .info = {"blend", "Blends two videos of one size.", options, WEFT_COUNT(options)},
    .variables = names,
    .has_timeline = true,
    .bind = blend_bind,
    .apply = blend_apply,
};

const WeftBinder weft_tblend_binder = {
    .info = {"tblend", "Blends each frame with the one before it.", options, SYNC},
    .variables = names,
    .has_timeline = true,
    .bind = blend_bind,
    .apply = blend_apply,
};
