/* What the parts of translate.h share. */
#ifndef WEFT_JOB_ARGUMENTS_TRANSLATION_H
#define WEFT_JOB_ARGUMENTS_TRANSLATION_H

#include "job/arguments/filter_text.h"
#include "job/arguments/translate.h"

/* A filter's pad that its own graph does not connect. */
typedef struct WeftOpenPad {
    WeftElement *element;
    size_t pad;
    const char *label; /* NULL if it has none. */
    const WeftFilterText *graph;
    size_t offset;
    bool taken;
    struct WeftOpenPad *next;
} WeftOpenPad;

typedef struct WeftTranslation {
    WeftCommand *command;
    WeftDescription *description;
    WeftArena *arena;
    const WeftLog *log;
    WeftError *err;
    WeftOpenPad *results; /* The outputs of every -filter_complex, in order. */
} WeftTranslation;

/* A stream as a specifier sees it. */
typedef struct WeftStreamKey {
    WeftAvKind kind;
    bool is_cover, is_output;
    size_t index, index_in_kind, index_in_motion; /* The last leaves out covers. */
    const WeftElement *origin;                    /* The input's stream, or NULL. */
} WeftStreamKey;

WeftStreamKey weft_input_key(const WeftSource *source, size_t stream);
/* Before any -vf or -af is added to the track. */
WeftStreamKey weft_track_key(const WeftSink *sink, size_t track);
WeftStatus weft_specifier_match(const char *specifier, const WeftStreamKey *key, bool *matches,
                                WeftError *err);
/* Whether -vn, -an, -sn or -dn is among the options. */
bool weft_kind_disabled(const WeftOptions *options, WeftAvKind kind);

/* The options of a file that apply to one of its streams. */
typedef struct WeftStreamOptions {
    const WeftOption *last[WEFT_OPT_COUNT];
    WeftAvOptions library;
    const WeftOption *touches;      /* The first that names this stream and touches it. */
    const WeftOption *may_touch;    /* The first codec option that names no stream. */
    const WeftOption *needs_frames; /* The first that rules out a copy. */
} WeftStreamOptions;

WeftStatus weft_stream_options(WeftTranslation *t, WeftOptions *file, const WeftStreamKey *key,
                               WeftStreamOptions *out);
/* The options by name that the demuxer or muxer may take. */
WeftStatus weft_library_options(WeftTranslation *t, WeftOptions *file, WeftAvOptions *out);
/* How an input's options say to open it. */
WeftStatus weft_describe_input(WeftTranslation *t, WeftOptions *file, WeftAvInputDesc *desc);
/* -ss, with -t or -to. */
WeftStatus weft_span_of(WeftTranslation *t, const WeftOptions *file, WeftAvSpan *out);

/* Reads "N" or "N:specifier". `what` begins the message if there is no such input. */
WeftStatus weft_source_named(WeftTranslation *t, const char *text, const char *what,
                             WeftSource **out, const char **specifier);

/* Adds every -filter_complex, and leaves their outputs in `t->results`. */
WeftStatus weft_translate_graphs(WeftTranslation *t);
/* Adds a -vf or -af after `*port`, and moves `*port` to its result. */
WeftStatus weft_translate_chain(WeftTranslation *t, const WeftOption *option,
                                const char *scale_flags, WeftPort *port);
/* Whether a filter reads the stream. */
bool weft_stream_is_filtered(const WeftDescription *description, const WeftElement *stream);

/* Gives the sink its tracks, by -map or by default. */
WeftStatus weft_translate_maps(WeftTranslation *t, const WeftOptions *file, WeftSink *sink);
WeftStatus weft_translate_output(WeftTranslation *t, WeftOptions *file);

#endif
