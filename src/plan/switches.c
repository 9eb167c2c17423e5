#include "plan/switches.h"

#include "plan/body.h"

static uint64_t switch_of(const WeftInst *inst)
{
    const bool is_switch =
        inst->op == WEFT_OP_UNIFORM && inst->type == WEFT_BOOL && inst->ref < WEFT_MAX_SWITCHES;
    return is_switch ? UINT64_C(1) << inst->ref : 0;
}

static bool switch_off(const WeftCopy *copy, WeftValue value)
{
    if (!switch_of(&copy->from->insts[value]))
        return false;
    copy->map[value] = weft_ir_int(copy->to, WEFT_BOOL, false);
    return true;
}

static WeftStatus make_idle(const WeftNodes *nodes, uint32_t index, WeftSwitches *switches,
                            WeftError *err)
{
    const WeftStage *stage = &nodes->items[index].stage;
    uint64_t read = 0;
    /* A running sum keeps its totals in one place, which two bodies could not share. */
    for (WeftValue v = 1; v < stage->body->inst_count && !stage->scan; v++)
        read |= switch_of(&stage->body->insts[v]);
    if (!read)
        return WEFT_OK;
    WeftIr *body = NULL;
    WeftNodePlace place = {nodes, index};
    WeftStatus status = weft_body_copy(stage->body, switch_off, NULL, &body, err);
    if (status == WEFT_OK)
        status = weft_ir_optimise(&body, &(WeftRangeHints){weft_node_hint, &place}, err);
    switches->read[index] = read;
    switches->idle.items[index].stage.body = body;
    return status;
}

/* Says that what `reader` reads is needed when one of `when` is on, or if that is 0, always. */
static void need_sources(const WeftNodes *nodes, const WeftStage *reader, uint64_t when,
                         uint64_t *needed_by, bool *always)
{
    WeftChannel read;
    for (uint32_t at = 0; weft_stage_next_read(reader, &at, &read);) {
        const WeftStage *stage = &nodes->items[read.stage].stage;
        const uint32_t source =
            stage->kind == WEFT_STAGE_TOTALS ? stage->source : weft_nodes_stored(nodes, read.stage);
        needed_by[source] |= when;
        always[source] |= when == 0;
    }
}

WeftStatus weft_switches_find(const WeftNodes *nodes, WeftSwitches *out, WeftError *err)
{
    WeftArena *arena = &nodes->canvas->pipeline.arena;
    *out = (WeftSwitches){WEFT_NEW(arena, uint64_t, nodes->count),
                          WEFT_NEW(arena, uint64_t, nodes->count), *nodes};
    out->idle.items = weft_arena_copy(arena, nodes->items, nodes->count * sizeof *nodes->items);
    bool *always = WEFT_NEW(arena, bool, nodes->count);
    if (!out->read || !out->needed_by || !out->idle.items || !always)
        return weft_fail_memory(err);
    for (uint32_t i = nodes->count; i-- > 0;) {
        const WeftNode *node = &nodes->items[i];
        if (node->keep == WEFT_KEEP_NOTHING)
            continue;
        /* A later frame may look back at this one. */
        if (always[i] || node->history)
            out->needed_by[i] = 0;
        const WeftStatus status = make_idle(nodes, i, out, err);
        if (status != WEFT_OK)
            return status;
        need_sources(nodes, &out->idle.items[i].stage, out->needed_by[i], out->needed_by, always);
        if (out->read[i])
            need_sources(nodes, &node->stage, out->read[i], out->needed_by, always);
    }
    return WEFT_OK;
}

void weft_switches_release(WeftSwitches *switches)
{
    for (uint32_t i = 0; switches->read && i < switches->idle.count; i++) {
        if (switches->read[i])
            weft_ir_destroy(switches->idle.items[i].stage.body);
    }
}
