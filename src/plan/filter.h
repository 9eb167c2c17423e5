/* Native filters: FFmpeg's names and options, bound to operations on pictures. */
#ifndef WEFT_PLAN_FILTER_H
#define WEFT_PLAN_FILTER_H

#include "plan/picture.h"

typedef struct WeftFilter WeftFilter; /* Immutable once bound. */

typedef struct WeftFilterOptionInfo {
    const char *name, *alias; /* `alias` may be NULL. */
    const char *type;
    const char *default_text; /* NULL if it has none. */
    const char *help;
    const struct WeftOptionRule *rule; /* The binder's own. */
} WeftFilterOptionInfo;

typedef struct WeftFilterInfo {
    const char *name, *help;
    const WeftFilterOptionInfo *options; /* In positional order. */
    size_t option_count;
} WeftFilterInfo;

/* When a filter of several inputs gives a frame, from the latest of each. */
typedef enum WeftSync {
    /* For each frame of the first input. One that has not started lends its first frame. */
    WEFT_SYNC_FIRST,
    /* For each frame of the first of two inputs, and when that has ended, of the second. Until the
     * second starts, the filter is skipped. */
    WEFT_SYNC_MAIN,
    /* For each frame of any input, once all have started. */
    WEFT_SYNC_ALL
} WeftSync;

/* How a filter's frames follow from those of its inputs. Zeroed, it gives one for one. */
typedef struct WeftFilterTiming {
    WeftSync sync;
    bool shortest;    /* It ends with whichever input ends first. */
    bool skips_after; /* MAIN: once the second input has ended, the filter is skipped. */
    bool drops_first; /* Its first result is thrown away. */
    bool per_field;   /* It is given each frame twice, at twice the rate. */
} WeftFilterTiming;

const WeftFilterInfo *weft_filter_info_find(const char *name); /* NULL if it is not native. */
const WeftFilterInfo *weft_filter_info_at(size_t index);       /* NULL past the end. */

/* `options` is the text after `name=`, with the filter graph's own level of quoting removed; it may
 * be NULL. WEFT_UNSUPPORTED means that libavfilter's filter of this name should run instead, and
 * the message says why. */
WeftStatus weft_filter_bind(const char *name, const char *options, WeftFilter **out,
                            WeftError *err);
/* The `zeta` filter of a source that is already parsed, and that must outlive the filter.
 * `options` holds no file name. */
WeftStatus weft_filter_bind_zeta(const WeftZeta *zeta, const char *options, WeftFilter **out,
                                 WeftError *err);
void weft_filter_destroy(WeftFilter *filter);

const char *weft_filter_label(const WeftFilter *filter);    /* As "scale=1280:-2". */
bool weft_filter_is_users(const WeftFilter *filter);        /* It is `zeta`. */
const WeftZeta *weft_filter_zeta(const WeftFilter *filter); /* NULL unless it is `zeta`. */
size_t weft_filter_input_count(const WeftFilter *filter);
/* More than one only for `split`, each of whose outputs is its input. */
size_t weft_filter_output_count(const WeftFilter *filter);
const WeftFilterTiming *weft_filter_timing(const WeftFilter *filter);
/* The options of this very filter; for `zeta`, those of its file. */
const WeftFilterInfo *weft_filter_info(const WeftFilter *filter);

/* Errors of this and of weft_filter_bind() already name the filter. */
WeftStatus weft_filter_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *out, WeftError *err);

/* Reads a number, a bool, `a|b|c` or a colour into `param->count` scalars, and checks that its type
 * holds them. The message does not name the parameter. */
WeftStatus weft_zeta_option_parse(const WeftZetaParam *param, const char *text, WeftScalar *out,
                                  WeftError *err);

#endif
