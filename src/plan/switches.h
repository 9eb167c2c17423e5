/* Work that a frame can do without. A switch is a bool that a control sets for each frame, as
 * `enable` does. A node that reads switches gets a second body for when all of them are off, and a
 * node that only the first bodies read is then not computed at all. */
#ifndef WEFT_PLAN_SWITCHES_H
#define WEFT_PLAN_SWITCHES_H

#include "plan/nodes.h"

/* Sets of switches have a bit for each of the pipeline's first 64 uniforms. */
enum { WEFT_MAX_SWITCHES = 64 };

typedef struct WeftSwitches {
    uint64_t *read;      /* Per node: those that its body reads. */
    uint64_t *needed_by; /* Per node: it is needed only if one of these is on. 0 means always. */
    WeftNodes idle;      /* The nodes, with the second body in each that reads a switch. */
} WeftSwitches;

/* For nodes that are scheduled. Release `*out` even if this fails. */
WeftStatus weft_switches_find(const WeftNodes *nodes, WeftSwitches *out, WeftError *err);
void weft_switches_release(WeftSwitches *switches);

#endif
