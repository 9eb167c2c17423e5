/* What the parts of weft/preview.h share.
 *
 * Each half of the picture is a shot: one frame of a job. The job is planned anew for each render,
 * so it is what `weft run` would do with the files as they are. Running it is what takes long, and
 * is saved when it has a finale whose inputs are at hand, as footage. */
#ifndef WEFT_JOB_PREVIEW_STATE_H
#define WEFT_JOB_PREVIEW_STATE_H

#include <weft/preview.h>
#include <weft/reader.h>

#include "base/stamp.h"
#include "job/state.h"
#include "nodes/kernel/runner.h"

#define WEFT_PREVIEW_OUTPUT "the preview"

/* Which frame of a job's output. */
typedef struct WeftAim {
    bool by_time;
    bool takes_nearest; /* A time past the end gives the last frame. */
    int64_t number;
    int64_t time_us; /* The frame that is on show then. */
} WeftAim;

typedef struct WeftWords {
    const char **items;
    size_t count;
} WeftWords;

typedef struct WeftPreviewLine {
    WeftCommand command;
    WeftWords words; /* Of the job that gives the frame after. */
    const char *path;
    WeftAim aim;
    int64_t probed_frame; /* Negative for the one that is shown. */
} WeftPreviewLine;

typedef struct WeftWatched {
    const char *path;
    const char *options; /* Of the filter that names it; NULL for an input. */
    WeftStamp stamp;
} WeftWatched;

typedef struct WeftWatch {
    WeftWatched *files;
    size_t count, capacity;
    WeftArena arena;
} WeftWatch;

/* Successive frames of each input of a kernel. */
typedef struct WeftFootage {
    char *origin; /* Tells all that they depend on. NULL if there are none. */
    struct WeftTake *takes;
    size_t input_count, count, capacity; /* There are `count` takes for each input. */
    size_t bytes;
    int64_t first, wanted; /* The numbers of the first frame, and of the one that is aimed at. */
    bool has_end;          /* The stream has no more. */
} WeftFootage;

/* What footage must hold around a frame. */
typedef struct WeftReach {
    int64_t back, ahead;
} WeftReach;

/* A job's last steps: a kernel, and after it any that work frame by frame. */
typedef struct WeftFinale {
    const WeftPart *kernel, *last; /* NULL if the job does not end so. */
    WeftReach reach;               /* The kernel's. */
    const WeftPart *obstacle;      /* The last other step that does more than read, or NULL. */
} WeftFinale;

typedef struct WeftShot {
    WeftFrame frame;
    int64_t number, time_us;
} WeftShot;

/* Makes frames fit to be shown. It keeps its plan while their format stays the same. */
typedef struct WeftDisplay {
    WeftVideoFormat format;
    WeftFilter *filter;
    WeftPlan *plan;
    WeftRunner *runner;
    WeftFrame shown; /* sRGB's 8-bit codes, packed, with alpha if the frame has it. */
} WeftDisplay;

struct WeftPreview {
    WeftArena arena;
    WeftLog log;
    WeftPreviewLine line;
    uint32_t threads;
    WeftDevice *device, *host; /* They may be one. */
    WeftWatch watch;
    WeftFootage footage;
    WeftDisplay before, after;
    char *before_origin; /* Tells which frame `before` shows. */
    bool has_rendered, has_explained_delay;
    bool is_overtaken; /* A save has stopped this render. */
    WeftAtomic frames_taken;

    /* For a cancel, which may use the job or the reader while its flag is set. */
    WeftAtomic cancelled, cancelling, has_job, has_reader;
    WeftJob *job;
    WeftReader *reader;
};

/* line.c */

WeftStatus weft_preview_read_line(WeftArena *arena, WeftWords words, WeftPreviewLine *out,
                                  WeftError *err);
bool weft_preview_is_pipe(const char *url);
/* The options of a file, as they were written. NULL `items` when memory runs out. */
WeftWords weft_preview_option_words(WeftArena *arena, const WeftOptions *file);
/* Of a job that gives a stream of an input upright, and otherwise unfiltered. Likewise. */
WeftWords weft_preview_plain_words(WeftArena *arena, const WeftPreviewLine *line,
                                   const WeftElement *stream);

/* watch.c */

/* Lists and stamps the inputs, and each file that the filters may read. */
WeftStatus weft_watch_list(WeftWatch *watch, const WeftCommand *command, WeftError *err);
WeftStatus weft_watch_wait(const WeftWatch *watch, const WeftAtomic *cancel, WeftError *err);
bool weft_watch_has_changed(const WeftWatch *watch);
void weft_watch_release(WeftWatch *watch);
void weft_watched_write(const WeftWatched *file, WeftText *text); /* Its stamp, as a line. */

/* finale.c */

WeftStatus weft_finale_find(const WeftJob *job, WeftFinale *out, WeftError *err);
size_t weft_finale_inspected_filters(const WeftFinale *finale);
/* All that its inputs depend on: the steps before it, and the files of those. */
WeftStatus weft_finale_describe_origin(const WeftJob *job, const WeftFinale *finale,
                                       const WeftWatch *watch, char **out, WeftError *err);
/* Why the filters need every frame before the one that is shown. Nothing if they do not. */
void weft_finale_explain_delay(const WeftFinale *finale, WeftText *text);

/* lookout.c */

typedef struct WeftLookout {
    WeftPreview *preview;
    WeftMonitor *monitor;
    WeftThread *thread;
    bool is_over, has_stopped;
} WeftLookout;

/* For the preview's open job. The second follows even a failure, and says if it stopped the job. */
WeftStatus weft_lookout_start(WeftLookout *lookout, WeftPreview *preview, WeftError *err);
bool weft_lookout_end(WeftLookout *lookout);

/* footage.c */

void weft_footage_release(WeftFootage *footage);
bool weft_footage_covers(const WeftFootage *footage, WeftReach reach);
/* Appends the next frame of each input. False, and all is dropped, if that cannot be done. */
bool weft_footage_add(WeftFootage *footage, const WeftRunnerInput *inputs, size_t count);
void weft_footage_drop_first(WeftFootage *footage);
WeftRunnerInput weft_footage_at(const WeftFootage *footage, int64_t number, size_t input);
/* Fills it from a stream of an input, by seeking. Where that cannot be done it stays empty. */
WeftStatus weft_footage_seek(WeftPreview *preview, WeftFootage *footage, const WeftElement *stream,
                             WeftAim aim, WeftReach reach, WeftError *err);
size_t weft_footage_budget(const WeftPreview *preview);

/* shot.c */

/* The frame of the preview's line, and the frame of its first input at that time. `before` stays
 * zeroed if `preview->before` shows that already, or if the filters read no input. */
WeftStatus weft_preview_shoot(WeftPreview *preview, WeftShot *after, WeftShot *before,
                              WeftError *err);

/* preview.c */

bool weft_preview_is_talkative(const WeftPreview *preview); /* Its level is info, or more. */
/* Clears one of the flags above, and waits for a cancel that has seen it set. */
void weft_preview_withdraw(WeftPreview *preview, WeftAtomic *flag);

/* display.c */

WeftStatus weft_display_show(WeftDisplay *display, WeftDevice *host, const WeftFrame *frame,
                             WeftError *err);
void weft_display_release(WeftDisplay *display);

/* png.c */

/* Writes frames of rgb24 or rgba side by side, with their top edges in line. */
WeftStatus weft_png_write(WeftOutput *output, const WeftFrame *const *frames, size_t count,
                          WeftError *err);
WeftStatus weft_png_is_preview(const char *path, bool *out, WeftError *err); /* Written so. */

#endif
