/* The live options of one `zeta` filter, which outlast each of its plans.
 *
 * A plan takes a small value as uniforms, and a large one as a picture among its inputs. Each frame
 * reads them all once, as it enters the kernel, and keeps them for as long as it is looked at. */
#ifndef WEFT_PLAN_LIVE_KNOBS_H
#define WEFT_PLAN_LIVE_KNOBS_H

#include <weft/change.h>

#include "media/frame.h"
#include "plan/filter.h"
#include "plan/live/script.h"

typedef struct WeftKnobs WeftKnobs;

/* `args` has an entry per parameter. The signature must outlive the result. */
WeftStatus weft_knobs_create(const WeftZetaSignature *signature, const WeftZetaArg *args,
                             WeftKnobs **out, WeftError *err);
void weft_knobs_destroy(WeftKnobs *knobs);
WeftKnobs *weft_filter_knobs(const WeftFilter *filter); /* NULL unless it is a `zeta`. */

/* The parameter of that name, live or not; or NULL. */
const WeftZetaParam *weft_knobs_find(const WeftKnobs *knobs, const char *option);
const char *weft_knobs_first_name(const WeftKnobs *knobs); /* Of a live option, or NULL. */

/* Before any frame is read, these add the commands of scripts, and then put them in order. `name`
 * and `log` are for a warning of an expression that leaves the option's range. */
WeftStatus weft_knobs_add_command(WeftKnobs *knobs, const WeftScriptCommand *command,
                                  WeftError *err);
WeftStatus weft_knobs_settle(WeftKnobs *knobs, const char *name, WeftLog log, WeftError *err);

/* Makes the whole change or none. `time` is in microseconds, or WEFT_NO_TIME for at once. Any
 * thread may call it. */
WeftStatus weft_knobs_change(WeftKnobs *knobs, const WeftLiveValue *values, size_t count,
                             int64_t time, WeftError *err);
/* Takes over the changes that wait in the same filter as it was bound before. Neither has read a
 * frame. */
void weft_knobs_inherit(WeftKnobs *knobs, WeftKnobs *older);

/* The state of a WeftControl that has no `evaluate`. */
typedef struct WeftKnobControl {
    WeftKnobs *knobs;
    uint32_t input; /* Whose frames give the time. */
    int32_t width, height;
    size_t scalar_count; /* A uniform's slot is below this. */
    size_t first_table;  /* Among the plan's inputs. */
    size_t table_count;
} WeftKnobControl;

static inline const WeftKnobControl *weft_knob_control(const WeftControl *control)
{
    return control->evaluate ? NULL : control->state;
}

/* Makes the live ones of `args`, which has an entry per parameter, follow the picture's frames. */
WeftStatus weft_knobs_attach(WeftKnobs *knobs, WeftCanvas *canvas, const WeftPicture *picture,
                             WeftZetaArg *args, WeftError *err);

/* Gives the values for a frame. The caller releases the tables. */
void weft_knobs_read(const WeftKnobControl *control, const WeftFrameClock *clock,
                     WeftScalar *scalars, WeftFrame *tables);

#endif
