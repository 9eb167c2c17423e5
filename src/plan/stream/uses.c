#include "plan/stream/uses.h"

#include <string.h>

typedef struct Finder {
    const WeftNodes *nodes;
    const WeftFormat *pixels;
    WeftStageUse *uses;
    bool sampled;
    bool lenient; /* It is refused already, so only a filter's own faults are looked for. */
} Finder;

static WeftSpot spot_of(const WeftNodes *nodes, uint32_t index)
{
    const WeftIr *body = nodes->canvas->pipeline.stages[index].body;
    const char *filter = nodes->items[index].note->filter;
    WeftSpot spot = {.filter = strcmp(filter, "output") == 0 ? "the output's format" : filter};
    for (WeftValue v = 1; body && v < body->inst_count; v++)
        spot = weft_spot_at(spot, body, body->insts[v].line);
    return spot;
}

/* The first line that reads a stage, at any remove, or else the stage's own spot. */
static WeftSpot spot_of_reader(const WeftNodes *nodes, uint32_t index)
{
    for (uint32_t i = index + 1; i < nodes->count; i++) {
        const WeftStage *stage = &nodes->canvas->pipeline.stages[i];
        WeftChannel read;
        for (uint32_t at = 0; nodes->items[i].live && weft_stage_next_read(stage, &at, &read);) {
            if (read.stage != index)
                continue;
            WeftSpot spot = spot_of(nodes, i);
            for (WeftValue v = spot.line ? (WeftValue)stage->body->inst_count : 0; v-- > 0;)
                if (stage->body->insts[v].op == WEFT_OP_READ && stage->body->insts[v].ref == index)
                    spot = weft_spot_at(spot, stage->body, stage->body->insts[v].line);
            spot = spot.line ? spot : spot_of_reader(nodes, i);
            return spot.line ? spot : spot_of(nodes, index);
        }
    }
    return spot_of(nodes, index);
}

static WeftStatus check_kind(const WeftNodes *nodes, uint32_t index, WeftError *err)
{
    const WeftStage *stage = &nodes->items[index].stage;
    const char *reason = NULL;
    if (stage->scan)
        reason = "a box this wide is a running sum, not a window";
    if (stage->kind == WEFT_STAGE_PAST || stage->moment)
        reason = "it reads another frame, and a core keeps none";
    if (stage->kind == WEFT_STAGE_PREVIOUS)
        reason = "it builds on its earlier results, and a core keeps no frame";
    if (stage->fold || stage->kind == WEFT_STAGE_TOTALS)
        reason = "a statistic needs the whole frame before its first pixel, and a core keeps none";
    if (stage->input > 0)
        reason = "it reads a second video, and a core takes one";
    return reason ? weft_spot_refuse(spot_of_reader(nodes, index), err, "%s", reason) : WEFT_OK;
}

/* The planner's own stages resample, so the filter that asked for them is blamed. */
static WeftStatus refuse_resampling(const WeftNodes *nodes, uint32_t index, WeftError *err)
{
    const WeftSpot own = spot_of(nodes, index), reader = spot_of_reader(nodes, index);
    return weft_spot_refuse(reader.filter == own.filter ? reader : own, err,
                            "it resamples a plane, as a resize does, or a conversion between "
                            "subsampled YUV and RGB");
}

/* Whether the stage takes an input plane apart. If so, this finds where its channels lie. */
static bool find_components(const Finder *finder, uint32_t index)
{
    const WeftNode *node = &finder->nodes->items[index];
    const WeftIr *body = node->stage.body;
    bool found = false;
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        const WeftInst *read = &body->insts[weft_body_output(body, c)];
        const WeftStage *plane = &finder->nodes->items[read->ref].stage;
        if (read->op != WEFT_OP_READ || plane->kind != WEFT_STAGE_INPUT)
            continue;
        WeftScalar first = {0};
        found = weft_value_along(body, read->args[0], 0, 0, &first);
        for (int k = 0; k < 4; k++) {
            const WeftComponent place = finder->pixels->components[k];
            if (place.step && place.plane == plane->plane && place.offset == first.u)
                finder->uses[index].channels[c] = (WeftChannelUse){
                    .plane = place.plane, .step = place.step, .byte = place.offset};
        }
    }
    return found;
}

static WeftStatus check_read(const Finder *finder, uint32_t index, WeftChannelUse *use,
                             WeftValue value, WeftError *err)
{
    const WeftStageUse *stage = &finder->uses[index];
    const WeftInst *read = &stage->body->insts[value];
    const WeftChannelUse *source = &finder->uses[read->ref].channels[read->imm.u];
    if (!use->spot.line && source->spot.line && !finder->nodes->items[index].note->is_matrix &&
        finder->nodes->items[index].note->role != WEFT_ROLE_GENERAL)
        use->spot = source->spot;
    if (source->constant)
        return WEFT_OK;
    const WeftReadPlace place = {stage->body, &finder->nodes->items[index].stage,
                                 &finder->nodes->items[read->ref].stage,
                                 weft_spot_at(use->spot, stage->body, read->line), finder->sampled};
    if (!finder->lenient && !use->constant && use->plane != source->plane)
        return weft_spot_refuse(place.spot, err,
                                "it mixes two planes, which pass through a core one after the "
                                "other\nin a packed format such as uyvy422 or rgba they pass "
                                "together");
    if (!finder->lenient && !use->constant && use->step != source->step)
        return weft_spot_refuse(place.spot, err, "it mixes luma with subsampled chroma");
    use->constant = false;
    use->plane = source->plane;
    use->step = source->step;
    return weft_read_classify(&place, read, stage->reads[value], err);
}

static WeftStatus check_channel(const Finder *finder, uint32_t index, uint32_t channel,
                                WeftError *err)
{
    WeftStageUse *stage = &finder->uses[index];
    WeftChannelUse *use = &stage->channels[channel];
    const WeftValue output = weft_body_output(stage->body, channel);
    *use = (WeftChannelUse){.constant = true, .spot = spot_of(finder->nodes, index)};
    weft_body_mark_needs(stage->body, output, stage->needed);
    WeftStatus status = WEFT_OK;
    for (WeftValue v = 1; v <= output && status == WEFT_OK; v++)
        if (stage->needed[v] && stage->body->insts[v].op == WEFT_OP_READ)
            status = check_read(finder, index, use, v, err);
    /* Neither has a line of its own, so its first user's is given. */
    for (WeftValue v = 1; v <= output && status == WEFT_OK; v++) {
        const WeftInst *inst = &stage->body->insts[v];
        for (int i = -1; i < 3 && stage->needed[v] && inst->op != WEFT_OP_READ; i++) {
            const WeftOp op = stage->body->insts[i >= 0 ? inst->args[i] : v == output ? v : 0].op;
            if (op == WEFT_OP_COORD || op == WEFT_OP_UNIFORM)
                return weft_spot_refuse(
                    weft_spot_at(use->spot, stage->body, inst->line), err, "%s",
                    op == WEFT_OP_COORD
                        ? "it computes with the pixel's position, which may only choose what is "
                          "read"
                        : "it changes from frame to frame, and a core's options are constants");
        }
    }
    return status;
}

static WeftStatus check_stage(const Finder *finder, uint32_t index, WeftError *err)
{
    const WeftNode *node = &finder->nodes->items[index];
    WeftStageUse *use = &finder->uses[index];
    WeftStatus status = check_kind(finder->nodes, index, err);
    if (status != WEFT_OK || node->stage.kind == WEFT_STAGE_INPUT || find_components(finder, index))
        return status;
    status = weft_body_straighten(node->stage.body, spot_of(finder->nodes, index), &use->body, err);
    if (status != WEFT_OK)
        return status;
    WeftArena *arena = &finder->nodes->canvas->pipeline.arena;
    use->reads = weft_arena_alloc(arena, use->body->inst_count, sizeof *use->reads);
    use->needed = WEFT_NEW(arena, bool, use->body->inst_count);
    if (!use->reads || !use->needed)
        return weft_fail_memory(err);
    for (uint32_t c = 0; c < node->stage.channels && status == WEFT_OK; c++)
        if (node->live >> c & 1)
            status = check_channel(finder, index, c, err);
    return status;
}

/* Readers come later than what they read, so a channel's own host is settled by now. */
static void find_hosts(const Finder *finder, WeftChannel reader)
{
    const WeftStageUse *stage = &finder->uses[reader.stage];
    const WeftStage *grid = &finder->nodes->items[reader.stage].stage;
    const WeftChannel host = stage->channels[reader.index].host;
    const WeftValue output = weft_body_output(stage->body, reader.index);
    weft_body_mark_needs(stage->body, output, stage->needed);
    for (WeftValue v = 1; v <= output; v++) {
        const WeftInst *read = &stage->body->insts[v];
        if (!stage->needed[v] || read->op != WEFT_OP_READ)
            continue;
        const WeftStage *source = &finder->nodes->items[read->ref].stage;
        WeftChannelUse *use = &finder->uses[read->ref].channels[read->imm.u];
        const WeftAxisRead *at = stage->reads[v];
        const bool in_place = source->width == grid->width && source->height == grid->height &&
                              !at[0].reversed && !at[0].offset && !at[1].offset;
        const bool alone =
            !use->used || (use->host.stage == host.stage && use->host.index == host.index);
        use->used = true;
        use->host = use->constant || (in_place && alone && finder->uses[read->ref].body)
                        ? host
                        : (WeftChannel){read->ref, (uint32_t)read->imm.u};
    }
}

WeftStatus weft_uses_find(const WeftNodes *nodes, const WeftFormat *pixels, bool sampled,
                          WeftStageUse *uses, WeftError *err)
{
    Finder finder = {nodes, pixels, uses, sampled, false};
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        /* A conversion comes before the filter, which may have a better reason to be refused. */
        if (node->live && node->note->weights && !finder.lenient) {
            status = refuse_resampling(nodes, i, err);
            finder.lenient = true;
        }
        const WeftStatus own =
            node->live && !node->note->weights ? check_stage(&finder, i, err) : WEFT_OK;
        if (own != WEFT_OK)
            return own;
    }
    if (status != WEFT_OK)
        return status;
    for (uint32_t i = nodes->count; i-- > 0;) {
        for (uint32_t c = 0; c < nodes->items[i].stage.channels && uses[i].body; c++) {
            if (nodes->items[i].note->role == WEFT_ROLE_SINK) {
                uses[i].channels[c].used = true;
                uses[i].channels[c].host = (WeftChannel){i, c};
            }
            if (uses[i].channels[c].used)
                find_hosts(&finder, (WeftChannel){i, c});
        }
    }
    return WEFT_OK;
}
