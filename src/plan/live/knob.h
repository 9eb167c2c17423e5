/* What the files behind knobs.h share. */
#ifndef WEFT_PLAN_LIVE_KNOB_H
#define WEFT_PLAN_LIVE_KNOB_H

#include "base/thread.h"
#include "plan/live/knobs.h"
#include "plan/live/timeline.h"

/* A value is the option's bytes as they lie in memory. It never changes, so frames share it. */
typedef struct WeftTimedValue {
    int64_t time;
    WeftStorage *value;
} WeftTimedValue;

typedef struct WeftKnob {
    const WeftZetaParam *param;
    size_t size;            /* Of each value, in bytes. */
    WeftZetaRange bounds;   /* That hold each scalar, whether or not the source says so. */
    WeftVideoFormat format; /* Of a table's picture. It has no pixels if uniforms give the value. */
    size_t slot;            /* Of its first scalar, or among the tables. */
    WeftStorage *initial;
    WeftTimeline timeline;

    /* The monitor guards these. */
    WeftTimedValue set;      /* The latest change that a frame has seen, and that frame's time. */
    WeftStorage *next;       /* For the next frame, or NULL. */
    WeftTimedValue *waiting; /* For later ones, the earliest first. */
    size_t waiting_count, waiting_capacity;
    bool has_warned;
} WeftKnob;

struct WeftKnobs {
    const WeftZetaSignature *signature;
    WeftKnob *items;
    size_t count, scalar_count, table_count;
    const char *name;
    WeftLog log;
    WeftMonitor *monitor;
    int64_t latest; /* The time of the last frame that was read, or WEFT_NO_TIME. */
};

/* Sets `*out` to the live option of that name. */
WeftStatus weft_knob_named(const WeftKnobs *knobs, const char *option, WeftKnob **out,
                           WeftError *err);
/* Checks a value that is given as text or as bytes. The message names the option. */
WeftStatus weft_knob_value_create(const WeftKnob *knob, const WeftLiveValue *given,
                                  WeftStorage **out, WeftError *err);
WeftStatus weft_knob_value_of_arg(const WeftKnob *knob, const WeftZetaArg *arg, WeftStorage **out,
                                  WeftError *err);
uint8_t *weft_knob_value_bytes(const WeftStorage *value);

#endif
