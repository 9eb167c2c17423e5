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

const char *weft_filter_label(const WeftFilter *filter); /* As "scale=1280:-2". */
size_t weft_filter_input_count(const WeftFilter *filter);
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
