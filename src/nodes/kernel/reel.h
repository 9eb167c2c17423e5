/* The input frames that a plan can still look at, and the values that follow from them. */
#ifndef WEFT_NODES_KERNEL_REEL_H
#define WEFT_NODES_KERNEL_REEL_H

#include "nodes/kernel/runner.h"
#include "plan/plan.h"

typedef struct WeftHeld {
    WeftFrame frame;
    WeftFrameClock clock;
    WeftStorage *uploaded[WEFT_MAX_PLANES]; /* Copies on the card, made when a pass needs one. */
} WeftHeld;

typedef struct WeftReel {
    const WeftPlan *plan;
    WeftHeld *held;       /* Per input, a ring of `window`. */
    WeftScalar *settings; /* A ring of `window` too: the scalars of all live options. */
    size_t setting_count;
    WeftFrame *tables; /* Room for those of one frame. */
    size_t window;
    int64_t given; /* Frames. */
    int64_t made;  /* The number of the frame that is being made. */
} WeftReel;

bool weft_reel_init(WeftReel *reel, const WeftPlan *plan);
void weft_reel_release(WeftReel *reel);

WeftStatus weft_reel_give(WeftReel *reel, const WeftRunnerInput *inputs, WeftError *err);
/* Gives the frame that has been made its time and side data, and moves on to the next. */
void weft_reel_advance(WeftReel *reel, WeftFrame *made);

/* An input as it is at a moment of the plan, seen from the frame that is being made. */
WeftHeld *weft_reel_at(const WeftReel *reel, size_t input, uint32_t moment);
WeftScalar weft_reel_uniform(const WeftReel *reel, const WeftUniform *uniform);

/* A new reference to the part of `whole`, which is in host memory, that `share` names. */
WeftPlane weft_plane_share(const WeftPlane *whole, const WeftShare *share);

#endif
