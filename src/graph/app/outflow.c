#include "graph/app/outflow.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct TimeText {
    char text[32];
} TimeText;

static TimeText show(int64_t time)
{
    TimeText shown;
    const char *name = time == WEFT_TIME_UNSET         ? "WEFT_TIME_UNSET"
                       : time == WEFT_TIME_PRE_STREAM  ? "WEFT_TIME_PRE_STREAM"
                       : time == WEFT_TIME_MAX         ? "WEFT_TIME_MAX"
                       : time == WEFT_TIME_POST_STREAM ? "WEFT_TIME_POST_STREAM"
                                                       : NULL;
    if (name)
        (void)snprintf(shown.text, sizeof shown.text, "%s", name);
    else
        (void)snprintf(shown.text, sizeof shown.text, "%" PRId64, time);
    return shown;
}

static WeftStatus check_time(const WeftOutflow *flow, int64_t time, WeftError *err)
{
    const char *name = flow->wire->name;
    const bool has_sent = flow->last != WEFT_TIME_UNSET;
    if (time < WEFT_TIME_PRE_STREAM || time > WEFT_TIME_POST_STREAM)
        return weft_fail(err, WEFT_INVALID,
                         "cannot send a packet on the stream '%s' at %s, which is not a time\n"
                         "hint: give it one in microseconds; only 'process' has an input time",
                         name, show(time).text);
    if (has_sent && (time == WEFT_TIME_PRE_STREAM || time == WEFT_TIME_POST_STREAM))
        return weft_fail(err, WEFT_INVALID,
                         "cannot send a packet on the stream '%s' at %s, after one at %s\n"
                         "hint: such a packet must be the only one, so give it its own stream",
                         name, show(time).text, show(flow->last).text);
    if (has_sent && time <= flow->last)
        return weft_fail(err, WEFT_INVALID,
                         "the time on the stream '%s' does not rise: %s comes after %s\n"
                         "hint: give each packet a later time than the one before",
                         name, show(time).text, show(flow->last).text);
    if (time < flow->bound)
        return weft_fail(err, WEFT_INVALID,
                         "cannot send a packet on the stream '%s' at %s, since it has promised "
                         "none before %s\nhint: use a later time, or a lower bound or offset",
                         name, show(time).text, show(flow->bound).text);
    return WEFT_OK;
}

WeftStatus weft_outflow_check(WeftOutflow *flow, const WeftPacket *packet, int64_t time,
                              bool unordered, WeftError *err)
{
    const char *name = flow->wire->name;
    if (!packet)
        return weft_fail(err, WEFT_NO_MEMORY,
                         "the packet for the stream '%s' is NULL: memory ran out, or it came from "
                         "an input that has none",
                         name);
    if (flow->type && packet->type != flow->known &&
        !weft_packet_is(packet, flow->type, &flow->known))
        return weft_fail(err, WEFT_INVALID,
                         "cannot send %s on the stream '%s', which carries %s\n"
                         "hint: send %s, or change what the stream's nodes declare",
                         weft_packet_type(packet), name, flow->type, flow->type);
    if (flow->bound != INT64_MAX)
        return unordered ? WEFT_OK : check_time(flow, time, err);
    if (flow->last != WEFT_TIME_UNSET && weft_time_is_final(flow->last))
        return weft_fail(err, WEFT_INVALID,
                         "cannot send a packet on the stream '%s' after one at %s, which ends it\n"
                         "hint: use another stream, or ordinary times",
                         name, show(flow->last).text);
    return weft_fail(err, WEFT_INVALID, "cannot send a packet on the stream '%s', which has ended",
                     name);
}
