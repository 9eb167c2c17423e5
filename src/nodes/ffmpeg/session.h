/* Inside the room: the session, the objects that it owns, and how they report failure. */
#ifndef WEFT_NODES_FFMPEG_SESSION_H
#define WEFT_NODES_FFMPEG_SESSION_H

#include "base/memory.h"
#include "nodes/ffmpeg/av.h"
#include "nodes/ffmpeg/compat.h"

enum { WEFT_AV_CAUSE_SIZE = 512 };

/* Which of libav's messages mean that an input is damaged. */
typedef enum WeftAvWatch {
    WEFT_AV_WATCH_NOTHING,
    WEFT_AV_WATCH_DEMUXER,
    WEFT_AV_WATCH_DECODER
} WeftAvWatch;

enum {
    WEFT_AV_MOST_SIGNS = 32,
    WEFT_AV_STAMPS = 128, /* More than a decoder has packets under way. */
    WEFT_AV_NO_PID = -1,
    WEFT_AV_INNER_JOIN = -2 /* A counter broke in a playlist, whose segments need not agree. */
};

/* H.264 says these when it lacks an earlier picture, which a splice causes too. */
#define WEFT_AV_NO_REFERENCE "reference picture missing"
#define WEFT_AV_NO_COLOCATED "co located POCs unavailable"

/* Something that libav logged, and that shows damage. */
typedef struct WeftAvSign {
    int64_t at;         /* A demuxer's place in its file, or the time of a decoder's packet. */
    int64_t decoded_at; /* That packet's decode time. */
    int pid;            /* The transport stream's counter that broke, if that is the sign. */
    bool restarts;      /* It went back to zero. */
    char text[WEFT_LOSS_CAUSE_SIZE];
} WeftAvSign;

/* The first member of every object that a session owns. libav's log is one for the process, so
 * this is how a message finds its job: through a context's `opaque`, or else the thread. */
typedef struct WeftAvScope {
    WeftAv *av;
    struct WeftAvScope *next;
    void (*destroy)(void *object);

    /* The rest belongs to log.c, under its lock. */
    WeftAvWatch watch;
    bool quiet, is_owed_chunks;
    char cause[WEFT_AV_CAUSE_SIZE]; /* Errors, held in case the call that logged them fails. */
    uint32_t warned[64];            /* Hashes of earlier warnings. */
    WeftAvSign signs[WEFT_AV_MOST_SIGNS];
    size_t sign_count, stamp_count;
    struct {
        int64_t pts, dts;
    } stamps[WEFT_AV_STAMPS];
} WeftAvScope;

struct WeftAv {
    WeftAvDesc desc;
    WeftArena arena; /* Not for use while the graph runs. */
    WeftAvScope *scopes;
    WeftAvScope general; /* For calls that belong to no object. */
    WeftAv *next;

    /* schedule.c */
    int64_t created_ns;
    size_t schedule_count;
    WeftAtomic lag_ms; /* The most that a packet has come after its time, on any input. */
    WeftAvLiveCounts counts;
};

/* A zeroed object that starts with a scope, which the calling thread enters. `destroy` is called
 * with the session's end, latest first, and must accept a half-made object. */
void *weft_av_object(WeftAv *av, size_t size, void (*destroy)(void *object));

/* A copy that lasts as long as the session. NULL stays NULL; otherwise NULL sets `*failed`. */
const char *weft_av_keep(WeftAv *av, const char *text, bool *failed);

AVIOInterruptCB weft_av_interrupt(WeftAv *av);

/* Loads and registers libavdevice, which is slow enough to be left until it is needed. */
void weft_av_load_devices(void);

/* Where a user's name for an input or output leads. */
typedef struct WeftAvPlace {
    const char *url;  /* What to give libav. */
    const char *path; /* NULL unless it is local. */
} WeftAvPlace;

WeftStatus weft_av_place(WeftAv *av, const char *name, bool writing, WeftAvPlace *out,
                         WeftError *err);

static inline AVRational weft_av_q(WeftRational value)
{
    return (AVRational){value.num, value.den};
}

/* Whatever is not positive becomes 0/1. */
static inline WeftRational weft_av_rational(AVRational value)
{
    return value.num > 0 && value.den > 0 ? weft_rational_make(value.num, value.den)
                                          : (WeftRational){0, 1};
}

/* AV_TIME_BASE_Q, which is a compound literal in some versions and not in others. */
#define WEFT_AV_MICROSECONDS ((AVRational){1, 1000000})

static inline int64_t weft_av_from_us(int64_t time, AVRational base)
{
    return av_rescale_q(time, WEFT_AV_MICROSECONDS, base);
}

static inline int64_t weft_av_to_us(int64_t time, AVRational base)
{
    return av_rescale_q(time, base, WEFT_AV_MICROSECONDS);
}

/* A span in a stream's own units: `start` is INT64_MIN and `end` INT64_MAX where it is open. */
typedef struct WeftAvCut {
    int64_t start, end;
} WeftAvCut;

WeftAvCut weft_av_cut(const WeftAvSpan *span, AVRational base);

/* log.c */

void weft_av_log_attach(WeftAv *av);
void weft_av_log_detach(WeftAv *av);
void weft_av_log_add(WeftAvScope *scope);

/* Sends this thread's messages to `scope` from now on. Errors that it still holds did not lead to
 * a failure, and become warnings. */
void weft_av_enter(WeftAvScope *scope);
/* Whether an HTTP body has come in chunks, and its last has not. libav takes that for an end. */
bool weft_av_is_owed_chunks(WeftAvScope *scope);
/* A quiet scope logs only at the debug level, though it still collects causes. */
void weft_av_set_quiet(WeftAvScope *scope, bool quiet);
/* Also forgets any damage seen so far. */
void weft_av_watch(WeftAvScope *scope, WeftAvWatch watch);
/* Moves the text, which may be empty, into `out`, and says whether there was any. */
bool weft_av_take_cause(WeftAvScope *scope, char out[WEFT_AV_CAUSE_SIZE]);
/* Takes the first sign with this `pid` that is at or before `at`, if there is one. */
bool weft_av_take_sign(WeftAvScope *scope, int pid, int64_t at, WeftAvSign *out);
bool weft_av_has_sign(WeftAvScope *scope, int pid);
void weft_av_add_sign(WeftAvScope *scope, const char *text); /* It is before every place. */
/* Call before each packet is sent, so that signs have its times, whichever thread decodes it. */
void weft_av_stamp(WeftAvScope *scope, AVCodecContext *decoder, const AVPacket *packet);

/* Fails with "<message>: <what libav logged, or else what `code` means>". The status is `status`
 * unless the code says that memory ran out or the job was cancelled. */
WeftStatus weft_av_fail(WeftAvScope *scope, WeftError *err, WeftStatus status, int code,
                        const char *format, ...) WEFT_PRINTF(5, 6);

/* options.c */

void weft_av_option_mark(const WeftAvOption *option);
/* Copies the options that this encoder or decoder has into `*out`, and marks them. */
WeftStatus weft_av_codec_options(const AVCodec *codec, WeftAvOptions options, AVDictionary **out,
                                 WeftError *err);
/* Sets them one by one, so that a bad value is refused by name. */
WeftStatus weft_av_apply_options(WeftAvScope *scope, AVCodecContext *context,
                                 const AVDictionary *options, WeftError *err);
/* By an encoder's or decoder's name, or a codec's; an unknown one is refused with a suggestion. */
WeftStatus weft_av_find_codec(const char *name, enum AVMediaType type, bool encoder,
                              const AVCodec **out, WeftError *err);
/* Whether `name` is one of the words of a list such as "mov,mp4". */
bool weft_av_is_one_of(const char *name, const char *list);

#endif
