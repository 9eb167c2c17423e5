/* What one media node of a graph adds to a description. None of this knows the node's neighbours.
 * Messages do not name the node. */
#ifndef WEFT_JOB_ISLANDS_MODULES_H
#define WEFT_JOB_ISLANDS_MODULES_H

#include "graph/app/blueprint.h"
#include "lower/description.h"

#define WEFT_DECODER_TYPE "c_ffmpeg_decoder"
#define WEFT_ENCODER_TYPE "c_ffmpeg_encoder"
#define WEFT_FILTER_TYPE "c_ffmpeg_filter"

/* Arrays of this size are indexed by WEFT_AV_VIDEO and WEFT_AV_AUDIO. */
enum { WEFT_FRAME_KINDS = 2 };

/* settings.c: reading JSON options by a table */

typedef enum WeftSettingKind {
    WEFT_SETTING_TEXT,    /* const char *; a number is spelt out. */
    WEFT_SETTING_COUNT,   /* WeftCount, from 0 to INT32_MAX; a bool is 0 or 1. */
    WEFT_SETTING_SECONDS, /* WeftCount, in microseconds. */
    WEFT_SETTING_RATE,    /* WeftRational */
    WEFT_SETTING_OBJECT,  /* const json_t *, as is the next. */
    WEFT_SETTING_LIST,
    WEFT_SETTING_NOTED /* It is accepted, and says nothing about the media. */
} WeftSettingKind;

typedef struct WeftCount {
    bool is_given;
    int64_t value;
} WeftCount;

typedef struct WeftSetting {
    const char *name;
    WeftSettingKind kind;
    size_t offset;
} WeftSetting;

typedef struct WeftSettingTable {
    const char *group; /* As "video_params.", or "". */
    const WeftSetting *rows;
    size_t count;
    const char *refused; /* BMF's other options, with a space before and after each. */
} WeftSettingTable;

const char *weft_setting_expectation(WeftSettingKind kind); /* As "a list". */
/* Sets the fields of `out` that `object`, which may be NULL, names. Any other name is refused,
 * unless there is `rest`, which then collects it for a library. */
WeftStatus weft_settings_read(WeftArena *arena, const WeftSettingTable *table, const json_t *object,
                              void *out, WeftAvOptions *rest, WeftError *err);
/* A string, a number, a bool as 1 or 0, or a list of those with '|' between. */
WeftStatus weft_setting_text(WeftArena *arena, const char *name, const json_t *value,
                             const char **out, WeftError *err);
/* Refuses the first option that no library has taken. */
WeftStatus weft_settings_check_use(WeftAvOptions options, const char *group, const char *taker,
                                   WeftError *err);

/* types.c */

typedef struct WeftMediaModule {
    const char *name, *help;
    WeftStatus (*contract)(WeftContext *context, WeftError *err);
    const WeftSettingTable *const *tables; /* NULL, or a list that ends with NULL. */
} WeftMediaModule;

const WeftMediaModule *weft_media_module_at(size_t index); /* NULL after the last. */

/* filters.c */

bool weft_is_zeta_file(const char *type);

typedef struct WeftFilterInput {
    size_t port; /* The node's, */
    WeftPort to; /* and the input pad that it feeds. */
} WeftFilterInput;

typedef struct WeftFilterPorts {
    WeftFilterInput *inputs;
    size_t input_count;
    WeftPort *outputs; /* One for each output of the node. */
} WeftFilterPorts;

/* Adds the filter, or those of a merged c_ffmpeg_filter, and checks the number of ports. */
WeftStatus weft_filter_node_describe(WeftDescription *description, const WeftBlueprintNode *node,
                                     const char *place, WeftFilterPorts *out, WeftError *err);

/* decoder.c */

extern const WeftSettingTable *const weft_decoder_tables[];

typedef struct WeftDecoderOptions {
    WeftAvInputDesc input; /* With no URL if the bytes are pushed to it. */
    WeftCount streams[WEFT_FRAME_KINDS], frames[WEFT_FRAME_KINDS];
    const char *codecs[WEFT_FRAME_KINDS];
    bool copies[WEFT_FRAME_KINDS];
    const char *selection; /* For the select filter, if there are several durations. */
    WeftAvOptions video_options;
    WeftRational highest_rate;
    bool keep_orientation;
} WeftDecoderOptions;

WeftStatus weft_decoder_options_read(WeftArena *arena, const json_t *options,
                                     WeftDecoderOptions *out, WeftError *err);
/* Opens the input. A stream that the file lacks has no element. */
WeftStatus weft_decoder_describe(WeftDescription *description, const WeftDecoderOptions *options,
                                 const char *place, WeftPort out[WEFT_FRAME_KINDS], WeftError *err);

/* encoder.c */

extern const WeftSettingTable *const weft_encoder_tables[];

typedef struct WeftEncoderOptions {
    WeftAvOutputDesc output;
    WeftTrack tracks[WEFT_FRAME_KINDS];
    const char *size; /* For the scale filter, or NULL. */
    WeftSink *sink;   /* Once it is described, if it has a track. */
    bool has_params[WEFT_FRAME_KINDS], discards;
} WeftEncoderOptions;

WeftStatus weft_encoder_options_read(WeftArena *arena, const json_t *options,
                                     WeftEncoderOptions *out, WeftError *err);
/* A port with no element makes no track. `copies` says which are packets, not frames. */
WeftStatus weft_encoder_describe(WeftDescription *description, WeftEncoderOptions *options,
                                 const char *place, const WeftPort from[WEFT_FRAME_KINDS],
                                 const bool copies[WEFT_FRAME_KINDS], WeftError *err);
WeftStatus weft_encoder_check_use(const WeftEncoderOptions *options, WeftError *err);

#endif
