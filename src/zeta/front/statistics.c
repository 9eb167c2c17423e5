/* A plane's statistics. */
#include "zeta/front/elab.h"
#include "zeta/ir/reduce.h"

/* Whether the image has stages to reduce. */
static bool begin(Elab *e, const Image *image)
{
    e->has_statistics = e->has_statistics || !e->dead;
    if (image->unbuilt || e->dead)
        return false;
    weft_elab_charge(e, 8 * e->pipeline->stage_count);
    return true;
}

Value weft_elab_statistic(Elab *e, const Node *call, const Image *image, uint32_t which)
{
    const Value value = weft_elab_lanes_value(e, call, &e->scalars[WEFT_F32],
                                              weft_elab_plane_count(image->base.kind));
    if (!begin(e, image))
        return weft_elab_unknown(e, value.type);
    WeftError *err = &e->error_text;
    for (uint32_t i = 0; i < value.type->leaves; i++) {
        const WeftStatus status =
            weft_pipeline_statistic(e->pipeline, image->base.planes[i].channel,
                                    (WeftStatistic)which, e->ir, &value.leaves[i], err);
        weft_elab_check_status(e, status, err);
    }
    return value;
}

Value weft_elab_histogram(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    (void)detail;
    int64_t bins = 0;
    if (!weft_elab_known_integer(e, call->list, weft_elab_expression(e, call->list),
                                 "the number of bins", 1, WEFT_MAX_BINS, &bins))
        return poison(e);
    const Type *type = weft_elab_array_type(e, call, &e->scalars[WEFT_U32], (uint64_t)bins);
    if (!begin(e, image))
        return weft_elab_unknown(e, type);
    WeftError *err = &e->error_text;
    WeftChannel counts;
    const WeftStatus status = weft_pipeline_histogram(e->pipeline, image->base.planes[0].channel,
                                                      (int32_t)bins, &counts, err);
    weft_elab_check_status(e, status, err);
    return weft_elab_counts(e, type, counts);
}
