/* A graph as it was written: sources, filters, sinks and the edges between them. Every way of
 * stating a job produces one of these, and lower.h turns it into the graph that runs. */
#ifndef WEFT_LOWER_DESCRIPTION_H
#define WEFT_LOWER_DESCRIPTION_H

#include "media/frame.h"
#include "nodes/core/flow.h"
#include "nodes/ffmpeg/filter.h"
#include "nodes/program/program.h"
#include "nodes/raw/raw.h"
#include "plan/filter.h"

typedef struct WeftElement WeftElement;

typedef struct WeftPort {
    WeftElement *element;
    size_t pad; /* Which of its outputs. */
} WeftPort;

/* An opened input. */
typedef struct WeftSource {
    size_t index;
    WeftAvInputDesc desc;
    WeftAvInputInfo info;
    WeftElement **streams; /* One for each stream of `info`. */
    WeftAvInput *av;       /* NULL for a raw or Y4M file that we read ourselves, */
    WeftRawSource *raw;    /* which is this, until a graph takes it. */

    /* With neither, it is one stream of frames that a function or some other node gives. */
    bool is_feed;
    WeftPuller puller;
    WeftStream *feed;       /* With no puller: for the author to set before the nodes are added. */
    WeftRational file_base; /* As in WeftFeedDesc. */
    bool may_be_on_card;    /* Of a feed. Lowering sets it if only kernels look at the pixels. */
} WeftSource;

typedef struct WeftFilterDesc {
    const char *name;
    const char *id, *options; /* Either may be NULL. */
    const char *place;        /* Where it was written, or why it was added. For messages. */
    const char *scale_flags;  /* For `scale`, and conversions that libavfilter inserts. Optional. */
    /* Stands for the graph that it was written in, where it is number `position`. Optional. */
    const void *graph;
    size_t position;
} WeftFilterDesc;

/* A stream of a source, or a filter. */
struct WeftElement {
    size_t index;
    WeftAvPads pads;
    WeftPort *inputs; /* One for each input pad, for the author to fill in. */

    WeftSource *source; /* NULL for a filter. */
    size_t stream;
    const char *decoder;
    WeftAvOptions decoder_options;
    bool keep_orientation; /* The display matrix is handed on, not applied. */
    bool has_frame_limit;
    int64_t frame_limit;       /* Of the decoded frames that are left after the next. */
    WeftRational highest_rate; /* If it is set, decoded frames are dropped to keep within it. */

    WeftFilterDesc filter;
    WeftFilter *native;              /* NULL if libavfilter runs it, */
    const char *why_not_native;      /* and then the reason. */
    const WeftJobFunction *function; /* Set if the program runs it instead. */
    bool dither;                     /* Its kernel dithers wherever the depth drops. */
    const char *placement; /* Of a filter that only changes timing: where it went, and why. */
};

/* A stream of a sink. */
typedef struct WeftTrack {
    WeftPort from;
    WeftAvTrackDesc desc; /* With no codec, it is copied if it can be. */
    /* The option that rules out a copy, as the user wrote it, or NULL. */
    const char *touched_by;
    bool dither;        /* If its last conversion drops the depth. */
    bool constant_rate; /* Repeat and drop frames to keep `desc.frame_rate`, or else their own. */
    bool never_repeats; /* With `constant_rate`: only drop them. */
    WeftRateLength frame_length;
    bool is_carried; /* A cover or an attachment that no option asked for, or applies to. */
} WeftTrack;

/* The outputs that need no FFmpeg. */
typedef enum WeftPlainSink {
    WEFT_PLAIN_NONE,
    WEFT_PLAIN_NULL,
    WEFT_PLAIN_RAW,
    WEFT_PLAIN_Y4M
} WeftPlainSink;

typedef struct WeftSink {
    WeftAvOutputDesc desc;
    WeftAvOutputInfo info;
    WeftPlainSink plain;
    WeftAvOutput *av; /* Set unless the sink is plain, or once it asks too much to stay so. */
    WeftTrack **tracks;
    size_t track_count, track_capacity;

    /* A tap is a null sink whose one track is left for other nodes. */
    bool is_tap;
    const WeftFormat *pixels; /* To ask for, which need not be a row of the table. Optional. */
    WeftAvFormat format;      /* Lowering sets this, and the next two. */
    WeftStream *tapped;       /* Frames in host memory, of our table; or a pushed sink's bytes. */
    WeftOrigin origin;
    bool takes_card; /* Its planes may also be on the card. Set before the nodes are added. */
    const WeftJobOutput *taker; /* If a tap has one, that gets the frames. */
} WeftSink;

/* What the program gives to a job. */
typedef struct WeftProgramParts {
    WeftInputDesc *inputs;
    WeftJobOutput *outputs;
    WeftJobFunction *functions;
    size_t input_count, output_count, function_count;
} WeftProgramParts;

/* Set `av_desc` and zero the rest. Strings and options that it is given must outlive it. */
typedef struct WeftDescription {
    WeftAvDesc av_desc;
    WeftProgramParts given;
    bool is_chunked; /* Then FFmpeg reads and writes even raw video and Y4M. */
    WeftArena arena;
    WeftAv *av; /* Made when it is first needed. */
    WeftSource **sources;
    WeftElement **elements;
    WeftSink **sinks;
    size_t source_count, element_count, sink_count;
    size_t source_capacity, element_capacity, sink_capacity;
} WeftDescription;

void weft_description_release(WeftDescription *description);
void weft_description_close_files(WeftDescription *description); /* Only its filters are left. */
WeftStatus weft_description_need_av(WeftDescription *description, WeftError *err);

/* Opens the input, and adds an element for each of its streams. */
WeftStatus weft_description_add_source(WeftDescription *description, const WeftAvInputDesc *desc,
                                       WeftSource **out, WeftError *err);

typedef struct WeftFeedDesc {
    const char *name;
    WeftAvFormat format;
    /* The time base for a file, where the format's own is finer than the frames need. Optional. */
    WeftRational file_base;
    WeftPuller puller; /* Optional. The description releases it, also if this fails. */
    double duration_s; /* 0 when unknown. */
} WeftFeedDesc;

WeftStatus weft_description_add_feed(WeftDescription *description, const WeftFeedDesc *desc,
                                     WeftSource **out, WeftError *err);
/* The time base in which a file should hold frames that count in `base`. */
WeftRational weft_description_file_base(const WeftDescription *description, WeftRational base);

/* Finds the filter, checks its options, and learns its pads. */
WeftStatus weft_description_add_filter(WeftDescription *description, const WeftFilterDesc *desc,
                                       WeftElement **out, WeftError *err);
/* Adds a filter of one input and one output after `*port`, and moves `*port` to its result. */
WeftStatus weft_description_append(WeftDescription *description, const WeftFilterDesc *desc,
                                   WeftPort *port, WeftError *err);

/* Chooses the container. It touches no file. */
WeftStatus weft_description_add_sink(WeftDescription *description, const WeftAvOutputDesc *desc,
                                     WeftSink **out, WeftError *err);
WeftTrack *weft_description_add_track(WeftDescription *description, WeftSink *sink, WeftPort from);
/* A tap with no track yet, whose frames go to the output's `take`. */
WeftStatus weft_description_add_taker(WeftDescription *description, const WeftJobOutput *output,
                                      const WeftAvSpan *span, WeftSink **out, WeftError *err);
WeftStatus weft_description_add_tap(WeftDescription *description, const char *name, WeftPort from,
                                    WeftSink **out, WeftError *err);

/* An element with zeroed inputs. NULL when memory runs out. */
WeftElement *weft_description_add_element(WeftDescription *description, const WeftAvPads *pads);

WeftAvKind weft_port_kind(WeftPort port);
const char *weft_kind_name(WeftAvKind kind);
const WeftAvStreamInfo *weft_element_stream(const WeftElement *element);
/* Appends the filter as it would be written in a graph, without labels. */
void weft_element_write(const WeftElement *element, WeftText *text);
/* Leaves a native filter to libavfilter. `err` says why, and stays if there is no such filter. */
WeftStatus weft_element_demote(WeftDescription *description, WeftElement *element, WeftError *err);

struct WeftKnobs *weft_element_knobs(const WeftElement *element); /* NULL unless it is `zeta`. */
bool weft_element_has_live_options(const WeftElement *element);

/* Whether it is a filter of one input that gives each frame, if at all, at that frame's time. */
bool weft_element_keeps_time(const WeftElement *element);
/* Whether it is a native filter that works whenever its other input does, as overlay does. */
bool weft_element_may_lack(const WeftElement *element, size_t pad);

/* For a filter that libavfilter will run: may point its options to a clean copy of its table. */
WeftStatus weft_filter_clean_table(WeftArena *arena, WeftFilterDesc *filter, WeftError *err);

void weft_filter_suggest(WeftSuggestion *suggestion); /* Offers every filter's name. */
/* Fails with a suggestion from every filter's name. */
WeftStatus weft_filter_fail_unknown(const char *name, WeftError *err);

/* The path of a local file, "-" for the standard stream `descriptor`, or NULL for another URL. */
const char *weft_url_path(const char *url, int descriptor);
/* What a format's name, or without one a URL's extension, says. */
WeftPlainSink weft_plain_format(const char *format, const char *url);

bool weft_has_only_taps(const WeftDescription *description);
/* Whether the sink holds an input's stream, and whether by a copy. */
WeftAvFit weft_sink_fit(const WeftSink *sink, const WeftElement *stream);
/* How many streams of a kind it holds: 0, 1 or SIZE_MAX. */
size_t weft_sink_capacity(const WeftSink *sink, WeftAvKind kind);
WeftStatus weft_sink_need_av(WeftDescription *description, WeftSink *sink, WeftError *err);

#endif
