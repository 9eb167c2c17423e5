/* FFmpeg's command line, read into the options of each file. Nothing is opened here. */
#ifndef WEFT_JOB_ARGUMENTS_OPTIONS_H
#define WEFT_JOB_ARGUMENTS_OPTIONS_H

#include "base/memory.h"
#include "nodes/ffmpeg/av.h"

typedef enum WeftOptionId {
    WEFT_OPT_LIBRARY, /* A codec's, demuxer's or muxer's, by name. */
    WEFT_OPT_INPUT,

    WEFT_OPT_DEVICE,
    WEFT_OPT_THREADS,
    WEFT_OPT_NO_FUSE,
    WEFT_OPT_SALVAGE,
    WEFT_OPT_LIVE,
    WEFT_OPT_COMMANDS,
    WEFT_OPT_MEMORY,
    WEFT_OPT_CAPTURE,
    WEFT_OPT_CAPTURE_FRAMES,
    WEFT_OPT_PROBE,
    WEFT_OPT_CHECKED,
    WEFT_OPT_RESUME,
    WEFT_OPT_CHUNK_LENGTH,
    WEFT_OPT_REPORT,
    WEFT_OPT_TRACE,

    WEFT_OPT_OVERWRITE,
    WEFT_OPT_NEVER_OVERWRITE,
    WEFT_OPT_STDIN,
    WEFT_OPT_LOG_LEVEL,
    WEFT_OPT_STATS,
    WEFT_OPT_STATS_PERIOD,
    WEFT_OPT_PROGRESS,
    WEFT_OPT_GRAPH,
    WEFT_OPT_FILTER_THREADS,
    WEFT_OPT_VSYNC,
    WEFT_OPT_COPY_TIMES,
    WEFT_OPT_ALWAYS_SO, /* Asks for what we do anyway. */

    WEFT_OPT_FORMAT,
    WEFT_OPT_START,
    WEFT_OPT_START_FROM_END,
    WEFT_OPT_DURATION,
    WEFT_OPT_END,
    WEFT_OPT_OFFSET,
    WEFT_OPT_LOOPS,
    WEFT_OPT_REAL_TIME,
    WEFT_OPT_READ_RATE,
    WEFT_OPT_SHORTEST,
    WEFT_OPT_MAP,
    WEFT_OPT_MAP_METADATA,
    WEFT_OPT_MAP_CHAPTERS,
    WEFT_OPT_METADATA,
    WEFT_OPT_SCALE_FLAGS,
    WEFT_OPT_DITHER,
    WEFT_OPT_DISABLE, /* -vn, -an, -sn, -dn */

    WEFT_OPT_CODEC,
    WEFT_OPT_AUTOROTATE,
    WEFT_OPT_FILTER,
    WEFT_OPT_FRAMES,
    WEFT_OPT_QUALITY,
    WEFT_OPT_TAG,
    WEFT_OPT_DISPOSITION,
    WEFT_OPT_BITSTREAM_FILTERS,
    WEFT_OPT_TIME_BASE,
    WEFT_OPT_RATE,
    WEFT_OPT_FPS_MODE,
    WEFT_OPT_SIZE,
    WEFT_OPT_PIXELS,
    WEFT_OPT_ASPECT,
    WEFT_OPT_KEY_FRAMES,
    WEFT_OPT_SAMPLE_RATE,
    WEFT_OPT_CHANNELS,
    WEFT_OPT_SAMPLE_FORMAT,
    WEFT_OPT_LAYOUT,
    WEFT_OPT_COUNT
} WeftOptionId;

enum {
    WEFT_OPTION_GLOBAL = 1 << 0,
    WEFT_OPTION_INPUT = 1 << 1,
    WEFT_OPTION_OUTPUT = 1 << 2,
    /* It applies to streams, of which a specifier may choose some. */
    WEFT_OPTION_PER_STREAM = 1 << 3,
    /* It takes a suffix of a syntax of its own. */
    WEFT_OPTION_SUFFIX = 1 << 4,
    WEFT_OPTION_VIDEO_ONLY = 1 << 5,
    WEFT_OPTION_AUDIO_ONLY = 1 << 6,
    /* A stream that it applies to is not copied by default, */
    WEFT_OPTION_TOUCHES = 1 << 7,
    /* or cannot be copied at all. */
    WEFT_OPTION_NEEDS_FRAMES = 1 << 8,
    /* Its value is the path of a file that holds the real one. */
    WEFT_OPTION_SCRIPT = 1 << 9
};

typedef enum WeftFpsMode { WEFT_FPS_AUTO, WEFT_FPS_PASS, WEFT_FPS_CONSTANT } WeftFpsMode;

/* FFmpeg's numbers. */
enum { WEFT_LEVEL_WARNING = 24, WEFT_LEVEL_INFO = 32, WEFT_LEVEL_VERBOSE = 40 };

typedef struct WeftOption {
    WeftOptionId id;
    unsigned flags;
    const char *written;   /* As "-c:v". */
    const char *name;      /* As "c". */
    const char *specifier; /* As "v"; "" if there is none. */
    const char *text;      /* The value. A size is always WxH. */
    int64_t number;        /* A flag's 0 or 1, an integer, microseconds, bytes, a level or mode. */
    WeftRational ratio;
    bool matched; /* Some stream fits its specifier. */
    bool used;    /* A library took it. */
} WeftOption;

typedef struct WeftOptions {
    const char *url; /* Of the file that they precede; NULL for the global ones. */
    WeftOption *items;
    size_t count;
} WeftOptions;

typedef struct WeftCommand {
    WeftOptions global;
    WeftOptions *inputs, *outputs;
    size_t input_count, output_count;
} WeftCommand;

/* The result lives in the arena, with copies of the words. */
WeftStatus weft_command_parse(WeftArena *arena, const char *const *words, size_t count,
                              WeftCommand *out, WeftError *err);

/* The one that counts, or NULL. */
const WeftOption *weft_option_last(const WeftOptions *options, WeftOptionId id);
const char *weft_option_text(const WeftOptions *options, WeftOptionId id);
int64_t weft_option_number(const WeftOptions *options, WeftOptionId id, int64_t otherwise);

#endif
