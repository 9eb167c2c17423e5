/* The lines of `weft explain` for a pass. */
#include <string.h>

#include "plan/folds.h"

static const char *describe_node(WeftArena *arena, const WeftNodes *nodes, uint32_t index)
{
    const WeftNode *node = &nodes->items[index];
    const WeftStage *stage = &node->stage;
    const char *lanes = node->fixed ? "16-bit"
                        : stage->fold == WEFT_FOLD_SUMMARY || stage->fold == WEFT_FOLD_COUNT
                            ? "integers"
                            : "f32";
    const char *kept = "inlined";
    if (node->placement)
        kept = node->placement;
    else if (weft_stage_has_totals(stage))
        kept = weft_fold_describe(nodes, index, arena);
    else if (node->keep == WEFT_KEEP_RING)
        kept = weft_arena_printf(arena, "ring of %d row%s", (int)node->rows,
                                 node->rows == 1 ? "" : "s");
    else if (node->keep != WEFT_KEEP_NOTHING)
        kept = node->keep == WEFT_KEEP_FRAME ? "whole frame" : "written out";
    if (!kept)
        return NULL;
    return weft_arena_printf(arena, "%s: %s, %dx%d, %s, %s", node->note->filter, stage->label,
                             (int)stage->width, (int)stage->height, lanes, kept);
}

/* What would only crowd a description. */
static bool is_plumbing(const WeftNode *node)
{
    const char *label = node->stage.label;
    return weft_stage_is_earlier(&node->stage) || node->stage.kind == WEFT_STAGE_TOTALS ||
           (node->keep == WEFT_KEEP_NOTHING &&
            (node->note->role == WEFT_ROLE_NORMALISE || strcmp(label, "collect") == 0));
}

bool weft_pass_describe(WeftPlan *plan, const WeftNodes *nodes, uint32_t first, uint32_t last,
                        WeftPassInfo *info)
{
    const char **lines = WEFT_NEW(&plan->arena, const char *, nodes->count);
    info->stages = lines;
    for (uint32_t i = 0; lines && i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        const WeftNode *host = &nodes->items[node->host];
        if (host->keep == WEFT_KEEP_NOTHING || host->nest < first || host->nest > last ||
            is_plumbing(node))
            continue;
        lines[info->stage_count] = describe_node(&plan->arena, nodes, i);
        if (!lines[info->stage_count++])
            return false;
    }
    return lines != NULL;
}
