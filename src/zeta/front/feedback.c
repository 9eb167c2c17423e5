/* What a filter carries from one frame to the next: `previous(first)`, which is its own last
 * result, and `remember(first, |last| ...)`, which is anything else. */
#include "zeta/ir/feedback.h"
#include "zeta/front/elab.h"

/* The PREVIOUS stages of one call, by the first plane that each shows. 0 where there is none. */
typedef struct Loop {
    uint32_t stages[WEFT_MAX_CHANNELS];
} Loop;

/* A call of `previous`, to be held against the result once that is known. */
typedef struct Feedback {
    const Node *node;
    const Image *first;
    Loop loop;
    const struct Feedback *next;
} Feedback;

/* Changes each of the channels into what the loop brings back, or itself on the first frame. The
 * planes go round `together` at a time. */
static void enter_loop(Elab *e, Loop *loop, WeftChannel *channels, uint32_t count,
                       uint32_t together)
{
    WeftError *err = &e->error_text;
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < count && status == WEFT_OK; i++) {
        uint32_t *stage = &loop->stages[i - i % together];
        if (!*stage)
            status = weft_pipeline_open_loop(e->pipeline, channels[i], i, together, stage, err);
        if (status == WEFT_OK)
            status = weft_pipeline_start_with(
                e->pipeline, channels[i], (WeftChannel){*stage, i % together}, &channels[i], err);
    }
    weft_elab_check_status(e, status, err);
}

static void close_loop(Elab *e, const Loop *loop, WeftChannel channels[WEFT_MAX_CHANNELS])
{
    WeftError *err = &e->error_text;
    for (uint32_t i = 0; i < WEFT_MAX_CHANNELS; i++) {
        if (loop->stages[i])
            weft_elab_check_status(
                e, weft_pipeline_close_loop(e->pipeline, loop->stages[i], false, channels, err),
                err);
    }
}

static void get_channels(const Image *image, WeftChannel channels[WEFT_MAX_CHANNELS])
{
    for (uint32_t i = 0; i < WEFT_MAX_CHANNELS; i++)
        channels[i] = image->base.planes[i].channel;
}

static void set_channels(Image *image, const WeftChannel channels[WEFT_MAX_CHANNELS])
{
    for (uint32_t i = 0; i < WEFT_MAX_CHANNELS; i++)
        image->base.planes[i].channel = channels[i];
}

static Image image_from_loop(Elab *e, Loop *loop, const Image *first)
{
    Image image = *first;
    image.moment = 0;
    image.unbuilt = image.unbuilt || e->dead || !e->pipeline;
    if (image.unbuilt)
        return image;
    WeftChannel channels[WEFT_MAX_CHANNELS];
    get_channels(first, channels);
    enter_loop(e, loop, channels, weft_elab_plane_count(image.base.kind),
               image.base.kind == WEFT_IMAGE_RGB ? WEFT_MAX_CHANNELS : 1);
    set_channels(&image, channels);
    return image;
}

static bool is_in_filter(Elab *e, const Node *call)
{
    if (!e->constant && (e->is_filter || e->uncalled))
        return true;
    weft_elab_error(
        e, call->a,
        "only an image filter can use '%s'\na buffer kernel keeps things in a 'mut' Vec",
        call->a->name);
    return false;
}

/* The first plane whose size differs between two images of one kind, or -1. */
static int differing_plane(const Image *a, const Image *b)
{
    for (uint32_t i = 0; i < weft_elab_plane_count(a->base.kind); i++) {
        if (a->sizes[i][0] != b->sizes[i][0] || a->sizes[i][1] != b->sizes[i][1])
            return (int)i;
    }
    return -1;
}

/* Whether `first`, at `node`, can stand in for `result`, which the messages call `what`. */
static bool stands_in(Elab *e, const Node *node, const Image *first, const Image *result,
                      const char *what)
{
    static const char *const planes[] = {"", "the U plane of ", "the V plane of ", "the alpha of "};
    if (first->base.kind != result->base.kind) {
        weft_elab_error(e, node, "this is %s, but %s is %s\nstart from an image of the same kind",
                        weft_elab_type_name(e, &e->images[first->base.kind]), what,
                        weft_elab_type_name(e, &e->images[result->base.kind]));
        return false;
    }
    const int i = first->unbuilt || result->unbuilt ? -1 : differing_plane(first, result);
    if (i >= 0)
        weft_elab_error(e, node,
                        "%sthis is %dx%d, but %s is %dx%d\nstart from an image of the same size",
                        planes[i], (int)first->sizes[i][0], (int)first->sizes[i][1], what,
                        (int)result->sizes[i][0], (int)result->sizes[i][1]);
    return i < 0;
}

Value weft_elab_previous(Elab *e, const Node *call)
{
    const Value value = weft_elab_expression(e, call->list);
    if (!is_in_filter(e, call) || failed(value.type))
        return poison(e);
    if (value.type->kind != TYPE_IMAGE)
        return weft_elab_error(e, call->list,
                               "'previous' takes an image, not %s\nit stands in for the last "
                               "result on the first frame; write previous(src), for example",
                               weft_elab_type_name(e, value.type));
    const Image *first = weft_elab_image_of(e, value.leaves[0]);
    Feedback *own = NEW(e, Feedback, 1);
    *own = (Feedback){.node = call->list, .first = first, .next = e->feedbacks};
    /* All calls share one loop. If they differ, one of them will be found to be wrong. */
    const Feedback *other = e->feedbacks;
    if (other && other->first->base.kind == first->base.kind)
        own->loop = other->loop;
    const Image image = image_from_loop(e, &own->loop, first);
    if (!image.unbuilt)
        e->feedbacks = own;
    return weft_elab_image_value(e, &image);
}

void weft_elab_check_previous(Elab *e, const Image *result)
{
    for (const Feedback *call = e->feedbacks; call; call = call->next)
        stands_in(e, call->node, call->first, result, "the filter's result");
}

static Value step(Elab *e, const Node *call, const Callable *code, Value last)
{
    const Argument argument = {call, weft_elab_temporary(e, last)};
    return weft_elab_invoke(e, call, code, &argument, 1);
}

static Value remember_image(Elab *e, const Node *call, const Callable *code, const Image *first)
{
    Loop loop = {{0}};
    const Image last = image_from_loop(e, &loop, first);
    const Value value = step(e, call, code, weft_elab_image_value(e, &last));
    if (failed(value.type))
        return poison(e);
    if (value.type->kind != TYPE_IMAGE)
        return weft_elab_error(e, call->list->next,
                               "this gives %s, but starts from an image\nmake the next one with "
                               "image(size, |p| ...) or .map(|v| ...)",
                               weft_elab_type_name(e, value.type));
    Image next = *weft_elab_image_of(e, value.leaves[0]);
    if (!stands_in(e, call->list, first, &next, "the closure's result"))
        return poison(e);
    next.unbuilt = next.unbuilt || last.unbuilt;
    if (!next.unbuilt) {
        WeftChannel channels[WEFT_MAX_CHANNELS];
        get_channels(&next, channels);
        close_loop(e, &loop, channels);
        set_channels(&next, channels);
    }
    return weft_elab_image_value(e, &next);
}

static Value read_numbers(Elab *e, const Type *type, const WeftChannel *channels)
{
    const WeftValue zero = weft_ir_int(e->ir, WEFT_I32, 0);
    const Value value = weft_elab_value(e, type);
    for (uint32_t i = 0; i < type->leaves; i++)
        value.leaves[i] = weft_stage_read(e->ir, e->pipeline, channels[i], zero, zero);
    return value;
}

/* They go round as an image of one pixel. */
static Value remember_numbers(Elab *e, const Node *call, const Callable *code, Value first)
{
    const uint32_t count = first.type->leaves;
    const Type *type = weft_elab_lanes_value(e, call, &e->scalars[WEFT_F32], count).type;
    Loop loop = {{0}};
    WeftChannel channels[WEFT_MAX_CHANNELS] = {{0}};
    const bool real =
        weft_elab_hold(e, call, weft_elab_convert(e, call->list, first, type), channels);
    if (real)
        enter_loop(e, &loop, channels, count, count);
    const Value last = real ? read_numbers(e, type, channels) : weft_elab_unknown(e, type);
    const Value next = weft_elab_convert(e, call->list->next, step(e, call, code, last), type);
    if (failed(next.type))
        return poison(e);
    if (!real || !weft_elab_hold(e, call, next, channels))
        return weft_elab_unknown(e, type);
    close_loop(e, &loop, channels);
    return read_numbers(e, type, channels);
}

Value weft_elab_remember(Elab *e, const Node *call)
{
    const Value first = weft_elab_expression(e, call->list);
    const Callable *code = weft_elab_callable(e, call->list->next);
    if (!is_in_filter(e, call) || failed(first.type) || !code)
        return poison(e);
    if (first.type->kind == TYPE_IMAGE)
        return remember_image(e, call, code, weft_elab_image_of(e, first.leaves[0]));
    if (is_integer(first.type) || is_float(first.type) || is_vector(first.type))
        return remember_numbers(e, call, code, first);
    return weft_elab_error(e, call->list,
                           "'remember' keeps an image, a number or a vector, not %s\nkeep a longer "
                           "array as an image of one row",
                           weft_elab_type_name(e, first.type));
}

bool weft_elab_is_fed_back(Elab *e, const Image *image)
{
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
