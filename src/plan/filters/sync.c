/* FFmpeg's options for how the frames of several inputs meet. */
#include <string.h>

#include "plan/filters/binder.h"

enum { REPEAT, END_ALL, PASS };

const WeftChoice weft_eof_actions[] = {
    {"repeat", REPEAT}, {"endall", END_ALL}, {"pass", PASS}, {NULL, 0}};
const WeftChoice weft_sync_modes[] = {{"default", 0}, {"nearest", 1}, {NULL, 0}};

static int value_of(const WeftFilter *filter, const char *name, int fallback)
{
    for (size_t i = 0; i < filter->info.option_count; i++)
        if (strcmp(filter->info.options[i].name, name) == 0)
            return (int)filter->values[i].number;
    return fallback;
}

WeftStatus weft_filter_sync(WeftFilter *filter, WeftSync sync, WeftError *err)
{
    if (value_of(filter, "ts_sync_mode", 0))
        return weft_fail(err, WEFT_UNSUPPORTED, "ts_sync_mode=nearest is not native");
    const int action =
        value_of(filter, "repeatlast", true) ? value_of(filter, "eof_action", REPEAT) : PASS;
    filter->timing.sync = sync;
    filter->timing.shortest = action == END_ALL || value_of(filter, "shortest", false);
    filter->timing.skips_after = action == PASS;
    return WEFT_OK;
}
