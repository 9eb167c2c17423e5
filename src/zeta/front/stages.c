/* Making images, each of which is a stage of the pipeline.
 *
 * The whole filter is elaborated into one IR, in which a closure's code is a region and the pixel's
 * position is a pair of parameters. A stage's body is a copy of that region and of the filter's own
 * code before it, less what the region does not need. That is how a `let` outside the closure comes
 * to be known inside it. */
#include "zeta/front/light.h"
#include "zeta/front/notes.h"
#include "zeta/ir/passes.h"
#include "zeta/ir/reduce.h"

typedef struct Making {
    const Node *node;
    Stage *stage;
    Region *outside;
    bool real; /* False if it will not be kept. */
} Making;

static Making begin(Elab *e, const Node *node)
{
    WeftIr *ir = e->ir;
    Making making = {node, NEW(e, Stage, 1), e->region, !e->dead && e->pipeline};
    if (making.real && e->region->loop) {
        making.real = false;
        if (!weft_elab_unroll(e, false))
            weft_elab_error(e, node,
                            "an image cannot be made in a loop whose count is not known when "
                            "compiling\n%s",
                            weft_elab_live_hint(
                                e, e->region->loop->start,
                                "count with literals, constants or options that are not #[live]"));
    }
    Stage *stage = making.stage;
    *stage = (Stage){.outer = e->stage, .level = e->stage ? e->stage->level + 1 : 0};
    if (!e->dead)
        stage->start = weft_elab_open_region(e, WEFT_OP_IF, weft_ir_int(ir, WEFT_BOOL, 1), 0);
    for (uint32_t axis = 0; axis < 2; axis++) {
        const uint32_t param = 2 * stage->level + axis;
        if (param == ir->param_count)
            weft_ir_add_param(ir, axis ? "y" : "x", WEFT_I32);
        stage->position[axis] =
            weft_ir_append(ir, (WeftInst){.op = WEFT_OP_PARAM, .type = WEFT_I32, .ref = param});
    }
    e->stage = stage;
    weft_elab_open_sheet(e);
    return making;
}

typedef struct Copy {
    WeftValue *map;
    uint32_t *arrays;
} Copy;

/* A constant is visible everywhere, so it may stand in a part that was skipped. */
static WeftValue copied(Elab *e, const Copy *copy, WeftValue value)
{
    if (value && !copy->map[value] && weft_ir_constant(e->ir, value, NULL))
        copy->map[value] = weft_ir_import(e->body, e->ir, value, copy->map, copy->arrays);
    return copy->map[value];
}

static void copy_code(Elab *e, const Stage *stage, const Copy *copy)
{
    const WeftIr *ir = e->ir;
    /* Other stages are left out. Of the branches that are still open, the arm that leads here is
     * kept without its condition, which is safe since a filter has no effects. */
    WeftValue *skip_to = NEW(e, WeftValue, ir->inst_count);
    for (const Stage *other = e->finished_stages; other; other = other->next)
        skip_to[other->start] = other->end;
    for (const Region *region = e->region; region->parent; region = region->parent)
        skip_to[region->start] = region->divide ? region->divide : region->start;

    for (WeftValue value = 1; value < ir->inst_count; value++) {
        const WeftInst *inst = &ir->insts[value];
        if (skip_to[value]) {
            value = skip_to[value];
        } else if (inst->op == WEFT_OP_PARAM && inst->ref / 2 == stage->level) {
            copy->map[value] = weft_stage_coord(e->body, inst->ref % 2);
        } else if (inst->op != WEFT_OP_CONST) {
            weft_elab_charge(e, 8);
            for (size_t i = 0; i < WEFT_COUNT(inst->args); i++)
                copied(e, copy, inst->args[i]);
            copy->map[value] = weft_ir_import(e->body, ir, value, copy->map, copy->arrays);
        }
    }
}

static Copy start_body(Elab *e, const Stage *stage, const char *label)
{
    const Copy copy = {NEW(e, WeftValue, e->ir->inst_count), NEW(e, uint32_t, e->ir->array_count)};
    e->body = weft_ir_create(label);
    if (!e->body)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    /* The positions of the closures around this one, which it must turn out not to need. */
    for (uint32_t i = 0; i < 2 * stage->level; i++)
        weft_ir_add_param(e->body, "outer", WEFT_I32);
    copy_code(e, stage, &copy);
    return copy;
}

void weft_elab_copy_code(Elab *e, const Stage *stage)
{
    weft_elab_check_ir(e);
    start_body(e, stage ? stage : &(Stage){0}, e->zeta->entry->node->name);
    weft_elab_check_status(e, weft_ir_status(e->body, &e->error_text), &e->error_text);
}

/* Adds the stage that gives `pixel`. False after an error. */
static bool add_stage(Elab *e, const Making *making, Value pixel, const int32_t size[2],
                      uint32_t *index)
{
    WeftError *err = &e->error_text;
    e->node = making->node;
    weft_elab_check_status(e, weft_ir_status(e->ir, err), err);
    const char *label = weft_run_printf(&e->run, "%s:%u", e->zeta->entry->node->name,
                                        (unsigned)making->node->span.line);
    const Copy copy = start_body(e, making->stage, label);
    WeftStage stage = {.label = label, .width = size[0], .height = size[1]};
    for (; stage.channels < pixel.type->leaves; stage.channels++) {
        stage.types[stage.channels] = WEFT_F32;
        weft_stage_output(e->body, stage.channels, copied(e, &copy, pixel.leaves[stage.channels]));
    }
    weft_elab_check_status(e, weft_ir_status(e->body, err), err);
    weft_elab_check_status(e, weft_ir_remove_dead(&e->body, err), err);

    bool alone = true;
    for (size_t i = 0; i < e->body->inst_count; i++)
        alone = alone && e->body->insts[i].op != WEFT_OP_PARAM;
    if (alone && e->has_statistics)
        weft_elab_check_status(e, weft_pipeline_hoist(e->pipeline, &e->body, err), err);
    stage.body = e->body;
    stage.body->param_count = 0;
    e->body = NULL;
    if (alone) {
        weft_elab_check_status(e, weft_pipeline_add(e->pipeline, &stage, index, err), err);
        return true;
    }
    weft_ir_destroy(stage.body);
    weft_elab_error(e, making->node,
                    "this image would differ for each pixel of the one around it\nmake images "
                    "outside the closure, and choose between their pixels inside it");
    return false;
}

/* Gives `image` the channels of `pixel`, from plane `first` on. */
static void finish(Elab *e, const Making *making, Value pixel, Image *image, uint32_t first)
{
    Stage *stage = making->stage;
    uint32_t index = 0;
    const bool kept = making->real && !e->dead && !e->again && e->run.error_count == 0 &&
                      !failed(pixel.type) && image->sizes[first][0] > 0;
    if (!kept || !add_stage(e, making, pixel, image->sizes[first], &index))
        image->unbuilt = true;
    for (uint32_t i = 0; i < pixel.type->leaves; i++)
        image->base.planes[first + i].channel = (WeftChannel){index, i};
    const uint32_t sheet = weft_elab_close_sheet(e, kept ? image : NULL, first);
    e->stage = stage->outer;
    if (!stage->start)
        return;
    weft_elab_close_regions(e, making->outside);
    stage->end = (WeftValue)e->ir->inst_count - 1;
    stage->next = e->finished_stages;
    e->finished_stages = stage;
    weft_elab_show_sheet(e, making->node, sheet);
}

/* Calls the closure, and gives its result as one, three or four f32. */
static Value shade(Elab *e, const Node *call, const Node *closure, const Callable *code,
                   Value input)
{
    const Argument argument = {call, weft_elab_temporary(e, input)};
    const Value result = weft_elab_invoke(e, call, code, &argument, 1);
    const Type *type = result.type;
    const Node *node = closure->kind == NODE_CLOSURE ? weft_elab_result_node(closure->a) : closure;
    if (type->kind == TYPE_NEVER)
        return weft_elab_error(e, node, "this never gives a pixel\nlet its loop end");
    if (failed(type))
        return result;
    if (!is_integer(type) && !is_float(type) && (!is_vector(type) || type->count < 3))
        return weft_elab_error(
            e, node, "a pixel is a number or a colour, not %s\n%s", weft_elab_type_name(e, type),
            type->kind == TYPE_SCALAR  ? "convert it with 'as f32'"
            : type->kind == TYPE_ARRAY ? "make a colour with rgba(r, g, b, a)"
                                       : weft_elab_conversion_hint(e, type, &e->scalars[WEFT_F32]));
    const Value pixel = weft_elab_lanes_value(e, node, &e->scalars[WEFT_F32], type->leaves);
    for (uint32_t i = 0; i < type->leaves; i++)
        pixel.leaves[i] = weft_ir_cast(e->ir, WEFT_F32, result.leaves[i]);
    weft_elab_check_numbers(e, node, "this pixel", pixel);
    weft_elab_show(e, node, "pixel", weft_elab_temporary(e, pixel));
    return pixel;
}

/* Ends the stage as an image of its own, which takes its timing and its levels from `model`. */
static Value finish_image(Elab *e, const Making *making, Value pixel, const Image *model,
                          const int32_t size[2], bool keeps_alpha)
{
    Image image = weft_elab_plane_of(model, 0);
    image.unbuilt = keeps_alpha && model->unbuilt;
    if (pixel.type->leaves > 1) {
        image.base.kind = WEFT_IMAGE_RGB;
        image.base.full_range = true;
        for (uint32_t i = 0; i < (keeps_alpha ? 3u : 4u); i++)
            image.base.planes[i] =
                (WeftZetaPlane){.white = 1, .neutral = 0.5F, .index = (uint8_t)i, .is_rgb = true};
    }
    if (pixel.type->leaves == 3 && !keeps_alpha) {
        const Value opaque = weft_elab_lanes_value(e, making->node, pixel.type->item, 4);
        memcpy(opaque.leaves, pixel.leaves, 3 * sizeof *pixel.leaves);
        opaque.leaves[3] = weft_ir_float(e->ir, WEFT_F32, 1);
        pixel = opaque;
    }
    /* A plane's `.a` stays that of the picture that it came from. */
    for (uint32_t i = 0; i < weft_elab_plane_count(image.base.kind); i++)
        memcpy(image.sizes[i], size, sizeof image.sizes[i]);
    image.base.has_alpha = image.base.has_alpha || pixel.type->leaves == 4;
    finish(e, making, pixel, &image, 0);
    return failed(pixel.type) ? poison(e) : weft_elab_image_value(e, &image);
}

static void read_size(Elab *e, const Node *node, int32_t size[2])
{
    const Value value = weft_elab_expression(e, node);
    int64_t width, height;
    size[0] = size[1] = 0;
    if (failed(value.type))
        return;
    if (!is_vector(value.type) || value.type->count != 2) {
        weft_elab_error(e, node,
                        "a size is two integers, not %s\nwrite src.size, or [width, height]",
                        weft_elab_type_name(e, value.type));
    } else if (weft_elab_known_integer(e, node, weft_elab_value_part(value, 0), "an image's width",
                                       1, MAX_IMAGE_SIDE, &width) &&
               weft_elab_known_integer(e, node, weft_elab_value_part(value, 1), "an image's height",
                                       1, MAX_IMAGE_SIDE, &height)) {
        size[0] = (int32_t)width;
        size[1] = (int32_t)height;
    }
}

Value weft_elab_make_image(Elab *e, const Node *call)
{
    static const Image blank = {
        .base = {.planes = {{.white = 1, .neutral = 0.5f}}, .bits = 8, .full_range = true}};
    if (e->constant || (!e->is_filter && !e->uncalled))
        return weft_elab_error(e, call->a,
                               "only an image filter can make an image\na filter's entry takes and "
                               "returns Plane, Image<Yuv> or Image<Rgb>");
    int32_t size[2];
    read_size(e, call->list, size);
    const Callable *code = weft_elab_callable(e, call->list->next);
    if (!code)
        return poison(e);
    const Making making = begin(e, call);
    const Value position = weft_elab_lanes_value(e, call, &e->scalars[WEFT_I32], 2);
    memcpy(position.leaves, making.stage->position, sizeof making.stage->position);
    const Value pixel = shade(e, call, call->list->next, code, position);

    Image model = *(making.stage->first_read ? making.stage->first_read
                    : e->first_input         ? e->first_input
                                             : &blank);
    model.moment = 0;
    model.base.input = e->first_input ? e->first_input->base.input : 0;
    return finish_image(e, &making, pixel, &model, size, false);
}

static Value read_here(Elab *e, const Image *image)
{
    return weft_elab_read(e, memcpy(NEW(e, Image, 1), image, sizeof *image), e->stage->position[0],
                          e->stage->position[1]);
}

Value weft_elab_map_image(Elab *e, const Node *call, const Image *source)
{
    const Callable *code = weft_elab_callable(e, call->list);
    if (!code)
        return poison(e);
    if (source->base.kind != WEFT_IMAGE_YUV) {
        const Making making = begin(e, call);
        const Value pixel = shade(e, call, call->list, code, read_here(e, source));
        return finish_image(e, &making, pixel, source, source->sizes[0],
                            source->base.kind == WEFT_IMAGE_RGB);
    }
    Image image = *source;
    for (uint32_t i = 0; i < 3; i++) {
        const Image plane = weft_elab_plane_of(source, i);
        const Making making = begin(e, call);
        const Value pixel = shade(e, call, call->list, code, read_here(e, &plane));
        finish(e, &making, weft_elab_convert(e, call->list, pixel, &e->scalars[WEFT_F32]), &image,
               i);
    }
    return weft_elab_image_value(e, &image);
}

bool weft_elab_hold(Elab *e, const Node *node, Value value, WeftChannel *channels)
{
    Image image = {.sizes = {{1, 1}}};
    const Making making = begin(e, node);
    finish(e, &making, value, &image, 0);
    for (uint32_t i = 0; i < value.type->leaves; i++)
        channels[i] = image.base.planes[i].channel;
    return !image.unbuilt;
}

WeftValue weft_elab_choose_image(Elab *e, const Node *node, WeftValue condition, WeftValue yes,
                                 WeftValue no)
{
    const Image *a = weft_elab_image_of(e, yes), *b = weft_elab_image_of(e, no);
    if (a->unbuilt && e->run.error_count > 0)
        return yes;
    weft_elab_require_same_light(e, node, a, b);
    Image image = *a;
    for (uint32_t i = 0; i < weft_elab_plane_count(a->base.kind); i++) {
        const WeftChannel x = a->base.planes[i].channel, y = b->base.planes[i].channel;
        const int32_t *p = a->sizes[i], *q = b->sizes[i];
        if (!a->unbuilt && !b->unbuilt && x.stage == y.stage && x.index == y.index)
            continue;
        if (p[0] && q[0] && (p[0] != q[0] || p[1] != q[1]) && !weft_elab_unroll(e, false))
            weft_elab_error(
                e, node, "this image is %dx%d, but on other frames it would be %dx%d\n%s",
                (int)p[0], (int)p[1], (int)q[0], (int)q[1],
                weft_elab_live_hint(e, condition, "only constants and options can choose a size"));
        const Image planes[] = {weft_elab_plane_of(a, i), weft_elab_plane_of(b, i)};
        const Making making = begin(e, node);
        const Value pixel = read_here(e, &planes[0]);
        pixel.leaves[0] =
            weft_ir_select(e->ir, condition, pixel.leaves[0], read_here(e, &planes[1]).leaves[0]);
        finish(e, &making, pixel, &image, i);
    }
    return weft_elab_image_value(e, &image).leaves[0];
}
