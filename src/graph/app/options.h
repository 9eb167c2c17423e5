/* Reading the options of a node or a module, which are a JSON object. */
#ifndef WEFT_GRAPH_APP_OPTIONS_H
#define WEFT_GRAPH_APP_OPTIONS_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

/* As weft_context_option_text() and the calls after it. */
WeftStatus weft_options_text(const json_t *options, const char *name, const char **value,
                             WeftError *err);
WeftStatus weft_options_int(const json_t *options, const char *name, int64_t *value,
                            WeftError *err);
WeftStatus weft_options_float(const json_t *options, const char *name, double *value,
                              WeftError *err);
WeftStatus weft_options_bool(const json_t *options, const char *name, int *value, WeftError *err);

/* The caller releases `*out`. The second lays `text` over a copy of `options`, which may be NULL.
 */
WeftStatus weft_options_parse(const char *text, json_t **out, WeftError *err);
WeftStatus weft_options_overlay(const json_t *options, const char *text, json_t **out,
                                WeftError *err);

#endif
