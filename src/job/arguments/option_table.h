/* The options that the parser knows by name. */
#ifndef WEFT_JOB_ARGUMENTS_OPTION_TABLE_H
#define WEFT_JOB_ARGUMENTS_OPTION_TABLE_H

#include "job/arguments/options.h"

typedef enum WeftValueKind {
    WEFT_VALUE_ON, /* These two take no value. */
    WEFT_VALUE_OFF,
    WEFT_VALUE_TEXT,
    WEFT_VALUE_COUNT,
    WEFT_VALUE_POSITIVE,
    WEFT_VALUE_INDEX, /* A count, or -1. */
    WEFT_VALUE_TIME,
    WEFT_VALUE_SIZE,
    WEFT_VALUE_RATE,
    WEFT_VALUE_RATIO,
    WEFT_VALUE_BYTES,
    WEFT_VALUE_LEVEL,
    WEFT_VALUE_FPS_MODE
} WeftValueKind;

typedef struct WeftOptionRow {
    const char *spelling; /* With its dashes. */
    WeftOptionId id;
    WeftValueKind value;
    unsigned flags;
    const char *specifier; /* What it means without one. */
} WeftOptionRow;

const WeftOptionRow *weft_option_row_find(const char *spelling);
/* Why a real option is refused, or NULL if it is not one of those. */
const char *weft_option_refusal(const char *spelling);
WeftStatus weft_option_fail_unknown(const char *spelling, WeftError *err);

#endif
