/* What a native filter is made of. To add one: write a file that defines a WeftBinder, declare it
 * at the end of this header, and add it to the table in filter.c. */
#ifndef WEFT_PLAN_FILTERS_BINDER_H
#define WEFT_PLAN_FILTERS_BINDER_H

#include "plan/filter.h"
#include "plan/filters/expr.h"
#include "plan/filters/syntax.h"

typedef struct WeftOptionValue {
    bool given;           /* Rather than left at its default. */
    const char *text;     /* NULL if there is neither a value nor a default. */
    double number;        /* Of a number, an integer, a bool or a choice. */
    const WeftExpr *expr; /* Of an expression. */
} WeftOptionValue;

typedef struct WeftChoice {
    const char *name;
    int value;
} WeftChoice;

/* How an option's text is read. */
typedef struct WeftOptionRule {
    /* NULL leaves it as text. */
    WeftStatus (*read)(WeftFilter *filter, const struct WeftOptionRule *rule,
                       WeftOptionValue *value, WeftError *err);
    double min, max;
    const WeftChoice *choices; /* Ends with a NULL name. */
} WeftOptionRule;

typedef WeftStatus WeftOptionReader(WeftFilter *filter, const WeftOptionRule *rule,
                                    WeftOptionValue *value, WeftError *err);
WeftOptionReader weft_option_read_expression, weft_option_read_number, weft_option_read_integer,
    weft_option_read_bool, weft_option_read_choice;

/* Each of these ends a WeftFilterOptionInfo, after its `.name`, `.alias` and `.help`. */
#define WEFT_OPTION(type_name, text, ...)                                                          \
    .type = (type_name), .default_text = (text), .rule = &(const WeftOptionRule)                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define WEFT_TEXT_OPTION(type_name, text) WEFT_OPTION(type_name, text, .read = NULL)
#define WEFT_EXPRESSION_OPTION(text)                                                               \
    WEFT_OPTION("expression", text, .read = weft_option_read_expression)
#define WEFT_NUMBER_OPTION(text, low, high)                                                        \
    WEFT_OPTION("number", text, .read = weft_option_read_number, .min = (low), .max = (high))
#define WEFT_INTEGER_OPTION(text, low, high)                                                       \
    WEFT_OPTION("integer", text, .read = weft_option_read_integer, .min = (low), .max = (high))
#define WEFT_BOOL_OPTION(text) WEFT_OPTION("bool", text, .read = weft_option_read_bool)
#define WEFT_CHOICE_OPTION(text, list)                                                             \
    WEFT_OPTION("choice", text, .read = weft_option_read_choice, .choices = (list))

extern const WeftChoice weft_eval_modes[]; /* Of the option `eval`: init is 0, and frame 1. */

typedef struct WeftBinder {
    WeftFilterInfo info;
    const char *source; /* Its file in std/, as "eq", if that is not named after it. */
    const WeftExprVariable *variables; /* Of its expressions. */
    const WeftExprFunction *functions; /* That it adds to them. Optional. */
    const char *const *uncovered; /* FFmpeg's other options for it, ending with NULL. Optional. */
    bool has_timeline;            /* FFmpeg's takes `enable`. */
    /* Its options are not known in advance: `bind` reads the arguments, and errors already say
     * where they are. */
    bool reads_arguments;
    size_t state_size;

    /* Optional. Checks what does not depend on the input, and fills in the state. */
    WeftStatus (*bind)(WeftFilter *filter, WeftError *err);
    void (*release)(WeftFilter *filter); /* Optional. Also called after `bind` fails. */
    /* Optional. `picture` starts as the first of `inputs`. */
    WeftStatus (*apply)(const WeftFilter *filter, WeftCanvas *canvas, const WeftPicture *inputs,
                        WeftPicture *picture, WeftError *err);
} WeftBinder;

struct WeftFilter {
    WeftArena arena; /* Holds all that the fields below point to. */
    const WeftBinder *binder;
    const char *label;
    WeftFilterInfo info;
    size_t input_count, output_count; /* Each is 1 unless `bind` changes it. */
    WeftFilterTiming timing;          /* For `bind` to set. */
    WeftArgument *arguments;
    size_t argument_count;
    WeftOptionValue *values; /* One per option of `info`. */
    const WeftExpr *enable;  /* NULL if it applies to every frame. */
    void *state;             /* The binder's own; zeroed at first. */
};

const WeftBinder *weft_binder_find(const char *name); /* NULL if the filter is not native. */

/* weft_filter_bind() for a binder that need not be in the table. */
WeftStatus weft_binder_bind(const WeftBinder *binder, const char *options, WeftFilter **out,
                            WeftError *err);
/* A filter with its arguments split, but not yet bound. */
WeftStatus weft_filter_create(const WeftBinder *binder, const char *options, WeftFilter **out,
                              WeftError *err);
/* Returns `status`. If that is a failure, first destroys the filter and sets it to NULL. */
WeftStatus weft_filter_keep_if(WeftStatus status, WeftFilter **filter);

/* Gives each option of `filter->info` its text: from `arguments`, or else its default. */
WeftStatus weft_options_match(WeftFilter *filter, const WeftArgument *arguments, size_t count,
                              WeftError *err);
/* Reads each option's text by its rule. */
WeftStatus weft_options_read(WeftFilter *filter, WeftError *err);
/* Parses the text of an option that `bind` has found to be an expression. */
WeftStatus weft_option_parse(WeftFilter *filter, size_t option, WeftError *err);
WeftStatus weft_option_evaluate(const WeftFilter *filter, size_t option, const double *variables,
                                double *out, WeftError *err);
WeftStatus weft_option_colour(const WeftFilter *filter, size_t option, uint8_t rgba[4],
                              WeftError *err);
/* WEFT_UNSUPPORTED if the option's expression carries anything from one frame to the next. */
WeftStatus weft_option_check_stateless(const WeftFilter *filter, size_t option, WeftError *err);
/* Puts the option and its text before the message in `err`. */
WeftStatus weft_option_blame(const WeftFilter *filter, size_t option, WeftStatus status,
                             WeftError *err);

/* Reads the option `enable`, which every filter with a timeline takes. */
WeftStatus weft_enable_read(WeftFilter *filter, const char *text, WeftError *err);
/* Stands in for the binder's `apply` when the filter has that option. */
WeftStatus weft_enable_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *picture, WeftError *err);

/* The options of FFmpeg's filters of several inputs. Each is a whole WeftFilterOptionInfo. */
extern const WeftChoice weft_eof_actions[], weft_sync_modes[];
/* clang-format off */
#define WEFT_EOF_ACTION_OPTION {.name = "eof_action", WEFT_CHOICE_OPTION("repeat", weft_eof_actions), \
    .help = "When the second input ends: repeat its last frame, end too, or pass the first on."}
#define WEFT_SHORTEST_OPTION {.name = "shortest", WEFT_BOOL_OPTION("false"), \
    .help = "End with the shortest input, not the longest."}
#define WEFT_REPEATLAST_OPTION {.name = "repeatlast", WEFT_BOOL_OPTION("true"), \
    .help = "False is the same as eof_action=pass."}
#define WEFT_TS_SYNC_MODE_OPTION {.name = "ts_sync_mode", WEFT_CHOICE_OPTION("default", weft_sync_modes), \
    .help = "Which frame of the second input is used. With nearest, libavfilter runs the filter."}
/* clang-format on */

/* For `bind`: sets the timing from whichever of those options the filter has. */
WeftStatus weft_filter_sync(WeftFilter *filter, WeftSync sync, WeftError *err);

WeftStatus weft_zeta_scalar_parse(const char *text, WeftType type, WeftScalar *out, WeftError *err);
/* Gives `out` the table that a Vec's option names or lists, and checks it. */
WeftStatus weft_zeta_table_read(WeftArena *arena, const WeftZetaParam *param, const char *text,
                                WeftZetaArg *out, WeftError *err);
/* A parameter's default, as a user would give it. NULL when memory runs out. */
const char *weft_zeta_default_text(WeftArena *arena, const WeftZetaParam *param);

/* The variables that FFmpeg's geometry filters share. A filter's own slots follow them. */
enum {
    WEFT_VAR_IN_W,
    WEFT_VAR_IN_H,
    WEFT_VAR_OUT_W,
    WEFT_VAR_OUT_H,
    WEFT_VAR_A,
    WEFT_VAR_SAR,
    WEFT_VAR_DAR,
    WEFT_VAR_HSUB,
    WEFT_VAR_VSUB,
    WEFT_VAR_FRAME,
    WEFT_VAR_OWN
};

/* clang-format off */
#define WEFT_GEOMETRY_VARIABLES \
    {"iw", WEFT_VAR_IN_W}, {"in_w", WEFT_VAR_IN_W}, {"ih", WEFT_VAR_IN_H}, {"in_h", WEFT_VAR_IN_H}, \
    {"ow", WEFT_VAR_OUT_W}, {"out_w", WEFT_VAR_OUT_W}, \
    {"oh", WEFT_VAR_OUT_H}, {"out_h", WEFT_VAR_OUT_H}, \
    {"a", WEFT_VAR_A}, {"sar", WEFT_VAR_SAR}, {"dar", WEFT_VAR_DAR}, \
    {"hsub", WEFT_VAR_HSUB}, {"vsub", WEFT_VAR_VSUB}, \
    {"n", WEFT_VAR_FRAME}, {"t", WEFT_VAR_FRAME}, {"pos", WEFT_VAR_FRAME}
/* clang-format on */

/* Sets the shared variables from the input, and the rest of the `count` to NaN. */
void weft_geometry_variables(const WeftVideoFormat *input, double *variables, size_t count);

/* The shape of pixel that displays a picture of this size in the shape of the input. */
WeftRational weft_geometry_aspect(const WeftVideoFormat *input, int32_t width, int32_t height);

extern const WeftBinder weft_alphamerge_binder;
extern const WeftBinder weft_avgblur_binder;
extern const WeftBinder weft_blend_binder;
extern const WeftBinder weft_boxblur_binder;
extern const WeftBinder weft_bwdif_binder;
extern const WeftBinder weft_chromakey_binder;
extern const WeftBinder weft_colorbalance_binder;
extern const WeftBinder weft_colorchannelmixer_binder;
extern const WeftBinder weft_colorkey_binder;
extern const WeftBinder weft_colorlevels_binder;
extern const WeftBinder weft_colorspace_binder;
extern const WeftBinder weft_convolution_binder;
extern const WeftBinder weft_crop_binder;
extern const WeftBinder weft_curves_binder;
extern const WeftBinder weft_dilation_binder;
extern const WeftBinder weft_drawbox_binder;
extern const WeftBinder weft_eq_binder;
extern const WeftBinder weft_erosion_binder;
extern const WeftBinder weft_fade_binder;
extern const WeftBinder weft_format_binder;
extern const WeftBinder weft_gblur_binder;
extern const WeftBinder weft_geq_binder;
extern const WeftBinder weft_hflip_binder;
extern const WeftBinder weft_hstack_binder;
extern const WeftBinder weft_hue_binder;
extern const WeftBinder weft_lut3d_binder;
extern const WeftBinder weft_lut_binder;
extern const WeftBinder weft_lutrgb_binder;
extern const WeftBinder weft_lutyuv_binder;
extern const WeftBinder weft_median_binder;
extern const WeftBinder weft_negate_binder;
extern const WeftBinder weft_null_binder;
extern const WeftBinder weft_overlay_binder;
extern const WeftBinder weft_pad_binder;
extern const WeftBinder weft_rotate_binder;
extern const WeftBinder weft_scale_binder;
extern const WeftBinder weft_sendcmd_binder;
extern const WeftBinder weft_setdar_binder;
extern const WeftBinder weft_setsar_binder;
extern const WeftBinder weft_sobel_binder;
extern const WeftBinder weft_split_binder;
extern const WeftBinder weft_tblend_binder;
extern const WeftBinder weft_tmix_binder;
extern const WeftBinder weft_tonemap_binder;
extern const WeftBinder weft_tosdr_binder;
extern const WeftBinder weft_transpose_binder;
extern const WeftBinder weft_unsharp_binder;
extern const WeftBinder weft_vflip_binder;
extern const WeftBinder weft_vignette_binder;
extern const WeftBinder weft_vstack_binder;
extern const WeftBinder weft_zeta_binder;

#endif
