/* geq: each plane from an expression of its own. */
#include <string.h>

#include "plan/filters/expr_zeta.h"
#include "plan/samples.h"

enum { LUM, CB, CR, ALPHA, RED, GREEN, BLUE, INTERPOLATION };
enum { NEAREST, BILINEAR };

static const WeftExprVariable names[] = {WEFT_PIXEL_VARIABLES, {NULL, 0}};

/* Each starts with the four planes in order, and then the expression's own. Sums follow. */
enum { OWN_PLANE = 4, READER_COUNT };
static const WeftExprFunction yuv_readers[] = {
    {"lum", 2, NULL},      {"cb", 2, NULL},     {"cr", 2, NULL},    {"alpha", 2, NULL},
    {"p", 2, NULL},        {"lumsum", 2, NULL}, {"cbsum", 2, NULL}, {"crsum", 2, NULL},
    {"alphasum", 2, NULL}, {"psum", 2, NULL},   {NULL, 0, NULL},
};
static const WeftExprFunction rgb_readers[] = {
    {"r", 2, NULL},        {"g", 2, NULL},    {"b", 2, NULL},    {"alpha", 2, NULL},
    {"p", 2, NULL},        {"rsum", 2, NULL}, {"gsum", 2, NULL}, {"bsum", 2, NULL},
    {"alphasum", 2, NULL}, {"psum", 2, NULL}, {NULL, 0, NULL},
};

static const WeftChoice interpolations[] = {
    {"nearest", NEAREST}, {"n", NEAREST}, {"bilinear", BILINEAR}, {"b", BILINEAR}, {NULL, 0},
};

#define PLANE_OPTION(long_name, short_name, text)                                                  \
    {                                                                                              \
        .name = (long_name), .alias = (short_name), .help = (text),                                \
        WEFT_TEXT_OPTION("expression", NULL)                                                       \
    }

static const WeftFilterOptionInfo options[] = {
    [LUM] = PLANE_OPTION("lum", "lum_expr", "Luma. Give this, or one of r, g and b."),
    [CB] = PLANE_OPTION("cb", "cb_expr", "Blue chroma. If not given, as cr, or else as lum."),
    [CR] = PLANE_OPTION("cr", "cr_expr", "Red chroma. If not given, as cb, or else as lum."),
    [ALPHA] = PLANE_OPTION("a", "alpha_expr", "Alpha. If not given, opaque."),
    [RED] = PLANE_OPTION("r", "red_expr", "Red. If not given, unchanged."),
    [GREEN] = PLANE_OPTION("g", "green_expr", "Green, likewise."),
    [BLUE] = PLANE_OPTION("b", "blue_expr", "Blue, likewise."),
    [INTERPOLATION] = {.name = "interpolation",
                       .alias = "i",
                       .help = "How a position between samples is read.",
                       WEFT_CHOICE_OPTION("bilinear", interpolations)},
};

typedef struct Formulas {
    const WeftExprFunction *readers;
    const WeftExpr *planes[4]; /* NULL for one that has none. */
} Formulas;

static WeftStatus refuse_sums(const WeftExpr *expr, const WeftExprFunction *readers, WeftError *err)
{
    if (expr->op == WEFT_EXPR_CALL && expr->function - readers >= READER_COUNT)
        return weft_fail(err, WEFT_UNSUPPORTED, "column %u: %s() is not native",
                         (unsigned)expr->column, expr->function->name);
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < expr->arg_count && status == WEFT_OK; i++)
        status = refuse_sums(expr->args[i], readers, err);
    return status;
}

static WeftStatus geq_bind(WeftFilter *filter, WeftError *err)
{
    Formulas *formulas = filter->state;
    const WeftOptionValue *values = filter->values;
    const bool is_rgb = values[RED].given || values[GREEN].given || values[BLUE].given;
    if (!is_rgb && !values[LUM].given)
        return weft_fail(err, WEFT_INVALID, "give an expression for lum, or for r, g or b");
    if (is_rgb && (values[LUM].given || values[CB].given || values[CR].given))
        return weft_fail(err, WEFT_INVALID,
                         "give expressions for lum, cb and cr or for r, g and b, but not for both");
    formulas->readers = is_rgb ? rgb_readers : yuv_readers;
    const WeftExpr **planes = formulas->planes;
    for (size_t option = LUM; option <= BLUE; option++) {
        if (!values[option].given)
            continue;
        const WeftExpr **expr = &planes[option % RED];
        WeftStatus status = weft_expr_parse_with(&filter->arena, values[option].text, names,
                                                 formulas->readers, expr, err);
        if (status == WEFT_OK)
            status = refuse_sums(*expr, formulas->readers, err);
        if (status == WEFT_OK)
            status = weft_expr_check_pixelwise(*expr, err);
        if (status != WEFT_OK)
            return weft_option_blame(filter, option, status, err);
    }
    if (!is_rgb && !planes[CB])
        planes[CB] = planes[CR] ? planes[CR] : planes[LUM];
    if (!is_rgb && !planes[CR])
        planes[CR] = planes[CB];
    return WEFT_OK;
}

static bool is_variable(const WeftExpr *expr, uint32_t slot)
{
    return expr->op == WEFT_EXPR_VARIABLE && expr->slot == slot;
}

static bool is_own_sample(const Formulas *formulas, int plane)
{
    const WeftExpr *expr = formulas->planes[plane];
    return expr->op == WEFT_EXPR_CALL &&
           (expr->function == &formulas->readers[plane] ||
            expr->function == &formulas->readers[OWN_PLANE]) &&
           is_variable(expr->args[0], WEFT_PIXEL_X) && is_variable(expr->args[1], WEFT_PIXEL_Y);
}

static void write_entry(WeftPixelProgram *program, const Formulas *formulas, WeftModel model)
{
    static const struct {
        const char *type, *planes[4];
    } models[] = {
        [WEFT_MODEL_GRAY] = {"Plane", {"src", "none", "none", "src.a"}},
        [WEFT_MODEL_YUV] = {"Image<Yuv>", {"src.y", "src.u", "src.v", "src.a"}},
        [WEFT_MODEL_RGB] = {"Image<Rgb>", {"src.r", "src.g", "src.b", "src.a"}},
    };
    const bool is_gray = model == WEFT_MODEL_GRAY;
    const char *sources[READER_COUNT];
    memcpy((void *)sources, (const void *)models[model].planes, sizeof models[model].planes);
    program->readers = formulas->readers;
    program->sources = sources;

    WeftText *text = &program->text;
    weft_text_printf(text,
                     "pub fn geq(src: %s, terms: [f32; %d] = [0.0; %d]) -> %s {\n"
                     "let none = image(src.size, |p| 0.0);\nlet mut out = src;\n",
                     models[model].type, WEFT_MAX_CONTROL_VALUES, WEFT_MAX_CONTROL_VALUES,
                     models[model].type);
    for (int plane = 0; plane < (is_gray ? 1 : 4); plane++) {
        const WeftExpr *expr = formulas->planes[plane];
        if (expr ? is_own_sample(formulas, plane) : plane != ALPHA)
            continue;
        const char *own = sources[OWN_PLANE] = sources[plane];
        if (is_gray)
            weft_text_printf(text, "out = (");
        else
            weft_text_printf(text, "out = out.with_%c(", own[strlen(own) - 1]);
        weft_text_printf(text, "image(%s.size, |p| ", own);
        if (expr)
            weft_pixel_program_add(program, plane, expr);
        else
            weft_text_printf(text, "1.0");
        weft_text_printf(text, "));\n");
    }
    weft_text_printf(text, "out\n}\n");
    program->sources = NULL;
}

static WeftStatus geq_apply(const WeftFilter *filter, WeftCanvas *canvas, const WeftPicture *inputs,
                            WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    const Formulas *formulas = filter->state;
    const bool stays_gray = weft_picture_model(picture) == WEFT_MODEL_GRAY &&
                            !(picture->samples->present & WEFT_ALPHA_MASK) &&
                            !formulas->planes[ALPHA];
    const WeftModel model = formulas->readers == rgb_readers ? WEFT_MODEL_RGB
                            : stays_gray                     ? WEFT_MODEL_GRAY
                                                             : WEFT_MODEL_YUV;
    WeftStatus status =
        weft_picture_require(canvas, picture, model, "geq's expressions are for that model", err);
    if (status != WEFT_OK)
        return status;
    WeftPixelProgram program = weft_pixel_program(picture);
    program.nearest = filter->values[INTERPOLATION].number == NEAREST;
    write_entry(&program, formulas, model);
    WeftStdArg terms;
    status = weft_pixel_program_run(&program, canvas, "geq", &terms, 0, picture, picture, err);
    weft_text_release(&program.text);
    return status;
}

const WeftBinder weft_geq_binder = {
    .info = {"geq", "Computes each sample from an expression.", options, WEFT_COUNT(options)},
    .has_timeline = true,
    .state_size = sizeof(Formulas),
    .bind = geq_bind,
    .apply = geq_apply,
};
