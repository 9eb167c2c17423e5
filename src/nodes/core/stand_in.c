#include "nodes/core/stand_in.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const char storage_kind = 0;

static void release_stand_in(void *object)
{
    weft_storage_unref(((WeftStandIn *)object)->extra);
    free(object);
}

const WeftStandIn *weft_stand_in_of(const WeftStorage *extra)
{
    return extra ? weft_storage_object(extra, &storage_kind) : NULL;
}

WeftStorage *weft_stand_in_create(WeftStorage *extra, const int64_t *needs, size_t need_count)
{
    const WeftStandIn *older = weft_stand_in_of(extra);
    if (older && !need_count)
        return weft_storage_ref(extra);
    WeftStandIn *stand_in = malloc(sizeof *stand_in + need_count * sizeof *needs);
    WeftStorage *storage =
        stand_in ? weft_storage_create(&storage_kind, stand_in, release_stand_in) : NULL;
    if (!storage) {
        free(stand_in);
        return NULL;
    }
    stand_in->extra = weft_storage_ref(older ? older->extra : extra);
    stand_in->need_count = need_count;
    if (need_count)
        memcpy(stand_in->needs, needs, need_count * sizeof *needs);
    return storage;
}

bool weft_stand_in_mark(WeftFrame *frame, const int64_t *needs, size_t need_count)
{
    WeftStorage *extra = weft_stand_in_create(frame->extra, needs, need_count);
    weft_storage_unref(frame->extra);
    frame->extra = extra;
    return extra != NULL;
}

struct WeftSkipper {
    WeftFrame model; /* The first result. */
    WeftLook look;
    int64_t step_count, result_count;
    int64_t latest;    /* The latest step with a stand-in, or -1. */
    int64_t true_from; /* The first result that looks at none of those before that. */

    /* While needs are traced, every frame is a stand-in, and a result follows its step at once. */
    size_t need_count;
    int64_t *recent; /* A ring of `look.back` + 1 steps' needs, and then the latest result's. */
};

WeftSkipper *weft_skipper_create(size_t need_count)
{
    WeftSkipper *skipper = calloc(1, sizeof *skipper);
    if (skipper)
        *skipper = (WeftSkipper){.latest = -1, .need_count = need_count};
    return skipper;
}

void weft_skipper_destroy(WeftSkipper *skipper)
{
    if (!skipper)
        return;
    weft_frame_release(&skipper->model);
    free(skipper->recent);
    free(skipper);
}

static int64_t *needs_at(const WeftSkipper *skipper, size_t row)
{
    return skipper->need_count ? skipper->recent + row * skipper->need_count : NULL;
}

static void merge_needs(int64_t *into, const int64_t *needs, size_t count, bool is_first)
{
    for (size_t i = 0; i < count; i++)
        into[i] = is_first ? needs[i] : WEFT_MIN(into[i], needs[i]);
}

static const WeftStandIn *stand_in_in(const WeftPacket *packet)
{
    const WeftFrame *frame = weft_video_frame(packet);
    return frame ? weft_stand_in_of(frame->extra) : NULL;
}

static bool trace(WeftSkipper *skipper, WeftPacket *const *packets, size_t count)
{
    const size_t rows = (size_t)skipper->look.back + 1, width = skipper->need_count;
    if (!skipper->recent && !(skipper->recent = calloc((rows + 1) * width, sizeof(int64_t))))
        return false;
    const size_t step = (size_t)skipper->step_count;
    bool is_first = true;
    for (size_t i = 0; i < count; i++) {
        const WeftStandIn *stand_in = stand_in_in(packets[i]);
        if (!stand_in || stand_in->need_count != width)
            continue;
        merge_needs(needs_at(skipper, step % rows), stand_in->needs, width, is_first);
        is_first = false;
    }
    for (size_t row = 0; row < WEFT_MIN(rows, step + 1); row++)
        merge_needs(needs_at(skipper, rows), needs_at(skipper, row), width, row == 0);
    return true;
}

WeftStatus weft_skipper_meet(WeftSkipper *skipper, WeftPacket *const *packets, size_t count,
                             WeftLook look, bool *has_stand_in, WeftError *err)
{
    if (!skipper->recent) /* The ring has one size. */
        skipper->look = look;
    *has_stand_in = false;
    for (size_t i = 0; i < count; i++)
        *has_stand_in |= stand_in_in(packets[i]) != NULL;
    if (skipper->need_count && !trace(skipper, packets, count))
        return weft_fail_memory(err);
    if (*has_stand_in) {
        skipper->true_from = skipper->latest < 0 ? 0 : skipper->latest + skipper->look.back + 1;
        skipper->latest = skipper->step_count;
    }
    skipper->step_count++;
    return WEFT_OK;
}

static bool mark(const WeftSkipper *skipper, WeftFrame *frame)
{
    return weft_stand_in_mark(frame, needs_at(skipper, (size_t)skipper->look.back + 1),
                              skipper->need_count);
}

WeftStatus weft_skipper_skip(WeftSkipper *skipper, WeftNode *node, WeftTiming timing,
                             bool *has_skipped, WeftError *err)
{
    *has_skipped = skipper->result_count > 0;
    if (!*has_skipped)
        return WEFT_OK;
    if (!mark(skipper, &skipper->model))
        return weft_fail_memory(err);
    skipper->result_count++;
    WeftFrame frame = {0};
    weft_frame_ref(&frame, &skipper->model);
    frame.time = timing.time;
    frame.duration = timing.duration;
    const int64_t key = weft_node_next_key(node, 0, timing.time);
    return weft_node_emit(
        node, 0, weft_packet_create(&weft_video_packet, &frame, key, WEFT_STAND_IN_BYTES), err);
}

WeftStatus weft_skipper_emit(WeftSkipper *skipper, WeftNode *node, WeftFrame *frame, WeftError *err)
{
    const int64_t result = skipper->result_count++, latest = skipper->latest;
    if (result == 0)
        weft_frame_ref(&skipper->model, frame);
    const bool sees_latest = latest >= 0 && latest >= result - skipper->look.back &&
                             latest <= result + skipper->look.ahead;
    if ((sees_latest || result < skipper->true_from) && !mark(skipper, frame)) {
        weft_frame_release(frame);
        return weft_fail_memory(err);
    }
    return weft_video_emit(node, 0, frame, err);
}
