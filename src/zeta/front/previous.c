/* `previous(first)`: the filter's own last result. */
#include "zeta/front/elab.h"
#include "zeta/ir/feedback.h"

/* A call, to be held against the result once that is known. */
typedef struct Feedback {
    const Node *node;
    const Image *first;
    const struct Feedback *next;
} Feedback;

Value weft_elab_previous(Elab *e, const Node *call)
{
    const Value first = weft_elab_expression(e, call->list);
    if (e->constant || (!e->is_filter && !e->uncalled))
        return weft_elab_error(e, call->a,
                               "only an image filter has a previous result\na buffer kernel can "
                               "keep one in a 'mut' Vec");
    if (failed(first.type))
        return first;
    if (first.type->kind != TYPE_IMAGE)
        return weft_elab_error(e, call->list,
                               "'previous' takes an image, not %s\nit stands in for the last "
                               "result on the first frame; write previous(src), for example",
                               weft_elab_type_name(e, first.type));
    const Image *model = weft_elab_image_of(e, first.leaves[0]);
    Image image = *model;
    image.moment = 0;
    image.unbuilt = image.unbuilt || e->dead || !e->pipeline;
    if (image.unbuilt)
        return weft_elab_image_value(e, &image);

    Feedback *feedback = NEW(e, Feedback, 1);
    *feedback = (Feedback){call->list, model, e->feedbacks};
    e->feedbacks = feedback;
    WeftError *err = &e->error_text;
    const uint32_t together = image.base.kind == WEFT_IMAGE_RGB ? 4 : 1;
    for (uint32_t i = 0; i < weft_elab_plane_count(image.base.kind); i++) {
        WeftChannel *channel = &image.base.planes[i].channel;
        weft_elab_charge(e, e->pipeline->stage_count);
        const WeftStatus status = weft_pipeline_previous(e->pipeline, e->first_stage, i, together,
                                                         *channel, channel, err);
        weft_elab_check_status(e, status, err);
    }
    return weft_elab_image_value(e, &image);
}

static void check_call(Elab *e, const Feedback *call, const Image *result)
{
    static const char *const planes[] = {"", "U plane of ", "V plane of ", "alpha of "};
    const WeftImageKind kind = call->first->base.kind;
    if (kind != result->base.kind) {
        weft_elab_error(e, call->node,
                        "this is %s, but the filter's result is %s\ngive 'previous' an image of "
                        "the result's kind, and take planes from what it returns",
                        weft_elab_type_name(e, &e->images[kind]),
                        weft_elab_type_name(e, &e->images[result->base.kind]));
        return;
    }
    for (uint32_t i = 0; i < weft_elab_plane_count(kind); i++) {
        const int32_t *has = call->first->sizes[i], *wants = result->sizes[i];
        if (has[0] == wants[0] && has[1] == wants[1])
            continue;
        weft_elab_error(e, call->node,
                        "%s%sthis is %dx%d, but the filter's result is %dx%d\ngive 'previous' an "
                        "image of the result's size",
                        i ? "the " : "", planes[i], (int)has[0], (int)has[1], (int)wants[0],
                        (int)wants[1]);
        return;
    }
}

void weft_elab_check_previous(Elab *e, const Image *result)
{
    for (const Feedback *call = e->feedbacks; call; call = call->next)
        check_call(e, call, result);
}

bool weft_elab_is_fed_back(Elab *e, const Image *image)
{
    if (!e->feedbacks)
        return false;
    const WeftPipeline *pipeline = e->pipeline;
    uint8_t *needed = NEW(e, uint8_t, pipeline->stage_count);
    for (uint32_t i = 0; i < weft_elab_plane_count(image->base.kind); i++) {
        const WeftChannel channel = image->base.planes[i].channel;
        needed[channel.stage] |= (uint8_t)(1U << channel.index);
    }
    weft_pipeline_spread_needs(pipeline, needed);
    for (size_t i = e->first_stage; i < pipeline->stage_count; i++) {
        const WeftStage *stage = &pipeline->stages[i];
        if (needed[i] && stage->kind == WEFT_STAGE_PREVIOUS && !stage->moved_by)
            return true;
    }
    return false;
}
