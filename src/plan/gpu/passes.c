/* From nests to passes. A nest is one pass, unless the GPU's limits on groups or on buffers cut it.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "plan/folds.h"
#include "plan/gpu/gpu.h"
#include "plan/gpu/writer.h"

/* Halving the groups is worth a pass if it leaves at most this share of what is too large to bind.
 */
static const double WORTH_HALVING = 0.9;

typedef struct Cutter {
    WeftPlan *plan;
    WeftTiling tiling;
    WeftPortion portion;
    WeftPassInfo *infos;
    size_t capacity; /* Of those, and of the plan's passes. */
} Cutter;

/* NULL when memory runs out. The plan releases the pass, whatever becomes of it. */
static WeftPass *new_pass(Cutter *cutter)
{
    WeftPlan *plan = cutter->plan;
    const size_t count = plan->info.pass_count;
    if (count == cutter->capacity) {
        cutter->capacity = 2 * count + 1;
        WeftPass *passes = WEFT_NEW(&plan->arena, WeftPass, cutter->capacity);
        WeftPassInfo *infos = WEFT_NEW(&plan->arena, WeftPassInfo, cutter->capacity);
        if (!passes || !infos)
            return NULL;
        for (size_t i = 0; i < count; i++) {
            passes[i] = plan->passes[i];
            infos[i] = cutter->infos[i];
        }
        plan->passes = passes;
        plan->info.passes = cutter->infos = infos;
    }
    return &plan->passes[plan->info.pass_count++];
}

static WeftStatus copy_to_bundle(Cutter *cutter, const WeftUse *use, WeftError *err)
{
    static const char *const lines[] = {"a copy, so that the next stages need fewer buffers"};
    const size_t most = weft_gpu_copy_bytes(&cutter->tiling);
    WeftStatus status = WEFT_OK;
    for (size_t done = 0; done < use->slot.size && status == WEFT_OK; done += most) {
        WeftSlot from = use->slot, to = cutter->portion.bundle;
        from.offset += done;
        to.offset = use->place + done;
        from.size = to.size = WEFT_MIN(use->slot.size - done, most);
        WeftPass *pass = new_pass(cutter);
        if (!pass)
            return weft_fail_memory(err);
        status = weft_gpu_copy_write(&cutter->tiling, from, to, pass, err);
        cutter->infos[pass - cutter->plan->passes] = (WeftPassInfo){pass->kernel, lines, 1};
    }
    return status;
}

static bool slots_fit(const Cutter *cutter)
{
    const WeftGpuLimits *limits = cutter->tiling.limits;
    return weft_portion_slots(&cutter->portion, limits) <= limits->buffers;
}

/* Bundles as many reads as it takes for the slots to fit. False if they still do not. */
static bool bundle_reads(Cutter *cutter)
{
    WeftPortion *portion = &cutter->portion;
    for (size_t i = portion->use_count; i-- > 0 && !slots_fit(cutter);) {
        WeftUse *use = &portion->uses[i];
        if (use->written)
            continue;
        use->bundled = true;
        use->place = portion->bundle.size;
        portion->bundle.size +=
            (use->slot.size + WEFT_GPU_ALIGNMENT - 1) / WEFT_GPU_ALIGNMENT * WEFT_GPU_ALIGNMENT;
    }
    return slots_fit(cutter);
}

static WeftStatus write_portion(Cutter *cutter, WeftError *err)
{
    WeftPlan *plan = cutter->plan;
    const WeftPortion *portion = &cutter->portion;
    WeftStatus status = WEFT_OK;
    if (portion->bundle.size) {
        WeftStore *store = &plan->stores[portion->bundle.index];
        store->bytes = WEFT_MAX(store->bytes, portion->bundle.size);
        plan->store_count = portion->bundle.index + 1;
    }
    for (size_t i = 0; i < portion->use_count && status == WEFT_OK; i++) {
        if (portion->uses[i].bundled)
            status = copy_to_bundle(cutter, &portion->uses[i], err);
    }
    if (status != WEFT_OK)
        return status;
    WeftPass *pass = new_pass(cutter);
    if (!pass)
        return weft_fail_memory(err);
    status = weft_gpu_pass_write(&cutter->tiling, plan, portion, pass, err);
    WeftPassInfo *info = &cutter->infos[pass - plan->passes];
    info->kernel = pass->kernel;
    if (status == WEFT_OK &&
        !weft_pass_describe(plan, cutter->tiling.nodes, portion->nest, portion->nest, info))
        return weft_fail_memory(err);
    return status;
}

/* Makes those groups the portion, and gives the bytes of its uses: of all, or of those that are too
 * large for one slot. */
static WeftStatus weigh(Cutter *cutter, WeftArea groups, bool all, double *bytes, WeftError *err)
{
    WeftPortion *portion = &cutter->portion;
    portion->groups = groups;
    const WeftStatus status = weft_portion_find_uses(&cutter->tiling, cutter->plan, portion, err);
    *bytes = 0;
    for (size_t i = 0; i < portion->use_count && status == WEFT_OK; i++) {
        const size_t size = portion->uses[i].slot.size;
        *bytes += all || size > weft_gpu_binding_bytes(cutter->tiling.limits) ? (double)size : 0;
    }
    return status;
}

static int32_t count_of(WeftRowSpan span)
{
    return span.high + 1 - span.low;
}

static WeftArea half_of(WeftArea groups, uint32_t axis, bool second)
{
    const int32_t middle = groups.along[axis].low + count_of(groups.along[axis]) / 2;
    *(second ? &groups.along[axis].low : &groups.along[axis].high) = middle - !second;
    return groups;
}

/* Sets `*axis` to one along which halves would need less memory bound, or to 2. */
static WeftStatus find_cut(Cutter *cutter, WeftArea groups, bool must, uint32_t *axis,
                           WeftError *err)
{
    double whole = 0, half = 0;
    WeftStatus status = weigh(cutter, groups, must, &whole, err);
    for (uint32_t along = 2; along-- > 0 && status == WEFT_OK && whole > 0;) {
        if (count_of(groups.along[along]) < 2)
            continue;
        status = weigh(cutter, half_of(groups, along, false), must, &half, err);
        if (must ? half < whole : half <= WORTH_HALVING * whole) {
            *axis = along;
            return status;
        }
    }
    *axis = 2;
    return status;
}

static WeftStatus cut_groups(Cutter *cutter, WeftArea groups, WeftError *err);

/* Writes the portion a plane or a channel at a time. */
static WeftStatus cut_writes(Cutter *cutter, WeftArea groups, WeftError *err)
{
    WeftPortion *portion = &cutter->portion;
    const unsigned writes = portion->writes;
    const WeftGpuLimits *limits = cutter->tiling.limits;
    if (!(writes & (writes - 1))) {
        const WeftNodes *nodes = cutter->tiling.nodes;
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "%s: it reads more at once than this GPU can bind, which is %" PRIu32
                         " buffers of %" PRIu64 " bytes; use smaller pictures, or --device cpu",
                         nodes->items[nodes->nests[portion->nest].root].note->filter,
                         limits->buffers, limits->buffer_bytes);
    }
    portion->writes = writes & (0 - writes);
    WeftStatus status = cut_groups(cutter, groups, err);
    portion->writes = writes & (writes - 1);
    if (status == WEFT_OK)
        status = cut_groups(cutter, groups, err);
    portion->writes = writes;
    return status;
}

static WeftStatus cut_groups(Cutter *cutter, WeftArea groups, WeftError *err)
{
    const uint32_t *most = cutter->tiling.limits->group_count;
    uint32_t axis = 0;
    while (axis < 2 && (uint32_t)count_of(groups.along[axis]) <= most[axis])
        axis++;
    WeftStatus status = axis < 2 ? WEFT_OK : find_cut(cutter, groups, false, &axis, err);
    if (status == WEFT_OK && axis == 2) {
        double bytes = 0;
        status = weigh(cutter, groups, true, &bytes, err);
        if (status == WEFT_OK && bundle_reads(cutter))
            return write_portion(cutter, err);
        /* Smaller parts help only a bundle that is itself too large. */
        const bool may_help = bytes > (double)weft_gpu_binding_bytes(cutter->tiling.limits);
        if (status == WEFT_OK && may_help)
            status = find_cut(cutter, groups, true, &axis, err);
        if (status == WEFT_OK && axis == 2)
            return cut_writes(cutter, groups, err);
    }
    for (int second = 0; second < 2 && status == WEFT_OK; second++)
        status = cut_groups(cutter, half_of(groups, axis, second), err);
    return status;
}

static const char *describe_placement(const WeftTiling *tiling, uint32_t index)
{
    const WeftNode *node = &tiling->nodes->items[index];
    const WeftTile *tile = &tiling->tiles[index];
    const char *where = node->keep == WEFT_KEEP_RING     ? "in shared memory"
                        : node->keep == WEFT_KEEP_OUTPUT ? "written out"
                        : node->stage.scan               ? "summed into a whole frame"
                                                         : "whole frame";
    WeftArena *arena = &tiling->nodes->canvas->pipeline.arena;
    if (weft_stage_has_totals(&node->stage))
        where = weft_fold_describe(tiling->nodes, index, arena);
    if (!where || node->stage.fold == WEFT_FOLD_ONCE)
        return where;
    return weft_arena_printf(arena, "%s, tiles of %dx%d in blocks of %dx%d", where,
                             (int)tile->size[0], (int)tile->size[1], (int)tile->block[0],
                             (int)tile->block[1]);
}

/* Gives each frame its stores, and leaves room for the bundle's. False when memory runs out. */
static bool place_nodes(WeftPlan *plan, const WeftTiling *tiling)
{
    const WeftNodes *nodes = tiling->nodes;
    plan->stores = WEFT_NEW(&plan->arena, WeftStore, (size_t)nodes->count * WEFT_MAX_CHANNELS + 1);
    for (uint32_t i = 0; plan->stores && i < nodes->count; i++) {
        WeftNode *node = &nodes->items[i];
        if (node->keep != WEFT_KEEP_NOTHING) {
            node->placement = describe_placement(tiling, i);
            if (!node->placement)
                return false;
        }
        for (uint32_t c = 0; c < node->stage.channels && weft_node_has_stores(node); c++) {
            if (node->live >> c & 1)
                plan->stores[plan->store_count++] =
                    (WeftStore){{i, c},
                                weft_store_pitch(&node->stage, c) * (size_t)node->stage.height,
                                node->history};
        }
    }
    return plan->stores != NULL;
}

static unsigned writes_of(const WeftNodes *nodes, uint32_t nest)
{
    unsigned writes = 0;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const WeftNode *node = &nodes->items[i];
        for (uint32_t c = 0; c < node->stage.channels; c++) {
            if (weft_node_is_in(node, nest) && node->keep != WEFT_KEEP_RING)
                writes |= weft_node_write_bit(node, c);
        }
    }
    return writes;
}

WeftStatus weft_gpu_add_passes(WeftPlan *plan, WeftNodes *nodes, const WeftGpuLimits *limits,
                               WeftError *err)
{
    Cutter cutter = {.plan = plan, .tiling = {.nodes = nodes, .limits = limits}};
    WeftStatus status = weft_tiling_make(&cutter.tiling, err);
    if (status == WEFT_OK && !place_nodes(plan, &cutter.tiling))
        status = weft_fail_memory(err);
    for (WeftClearing clearing = {0};
         status == WEFT_OK && weft_clearing_next(plan, nodes, &clearing);) {
        WeftPass *pass = new_pass(&cutter);
        status = pass ? weft_clearing_write(plan, nodes, limits, &clearing, pass,
                                            &cutter.infos[pass - plan->passes], err)
                      : weft_fail_memory(err);
    }
    cutter.portion.bundle =
        (WeftSlot){.kind = WEFT_SLOT_STORE, .index = (uint32_t)plan->store_count};
    for (uint32_t nest = nodes->nest_count; nest-- > 0 && status == WEFT_OK;) {
        const uint32_t *groups = cutter.tiling.grids[nest].groups;
        cutter.portion.nest = nest;
        cutter.portion.writes = writes_of(nodes, nest);
        status = cut_groups(
            &cutter, (WeftArea){{{0, (int32_t)groups[0] - 1}, {0, (int32_t)groups[1] - 1}}}, err);
    }
    free(cutter.portion.uses);
    return status;
}
