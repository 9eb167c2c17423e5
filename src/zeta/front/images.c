/* Images as values: their fields and methods, and reading their pixels. */
#include "zeta/front/elab.h"
#include "zeta/front/light.h"
#include "zeta/ir/reduce.h"

enum { PLANE = 1 << WEFT_IMAGE_PLANE, YUV = 1 << WEFT_IMAGE_YUV, RGB = 1 << WEFT_IMAGE_RGB };
enum { ANY = PLANE | YUV | RGB };
enum { OWN_COUNT = 99 }; /* Of the arguments of a method that counts them itself. */

/* Beyond this a coordinate is far outside every image, and an f32 has no fraction. */
#define FARTHEST 16777216.0

typedef struct Member {
    const char *name;
    uint32_t kinds;
    int arguments; /* -1 for a field. */
    Value (*build)(Elab *e, const Node *node, const Image *image, uint32_t detail);
    uint32_t detail;
} Member;

uint32_t weft_elab_plane_count(WeftImageKind kind)
{
    return kind == WEFT_IMAGE_PLANE ? 1 : 4;
}

Value weft_elab_image_value(Elab *e, const Image *image)
{
    const uint32_t count = e->image_count++;
    if ((count & (count - 1)) == 0) {
        const Image **table = NEW(e, const Image *, WEFT_MAX(2 * count, 1));
        for (uint32_t i = 0; i < count; i++)
            table[i] = e->image_table[i];
        e->image_table = table;
    }
    e->image_table[count] = memcpy(NEW(e, Image, 1), image, sizeof *image);
    return weft_elab_scalar(e, &e->images[image->base.kind], IMAGE_LEAF | count);
}

const Image *weft_elab_image_of(const Elab *e, WeftValue leaf)
{
    return e->image_table[leaf & ~IMAGE_LEAF];
}

static void copy_plane(Image *to, uint32_t to_plane, const Image *from, uint32_t from_plane)
{
    to->base.planes[to_plane] = from->base.planes[from_plane];
    memcpy(to->sizes[to_plane], from->sizes[from_plane], sizeof to->sizes[0]);
    to->unbuilt = to->unbuilt || from->unbuilt;
}

Image weft_elab_plane_of(const Image *image, uint32_t plane)
{
    Image result = *image;
    result.base.kind = WEFT_IMAGE_PLANE;
    copy_plane(&result, 0, image, plane);
    return result;
}

static bool is_real(const Elab *e, const Image *image)
{
    return !image->unbuilt && !e->dead;
}

Value weft_elab_read(Elab *e, const Image *image, WeftValue x, WeftValue y)
{
    const uint32_t count = weft_elab_plane_count(image->base.kind);
    const Value value = weft_elab_lanes_value(e, e->node, &e->scalars[WEFT_F32], count);
    if (e->stage && !e->stage->first_read && !e->dead)
        e->stage->first_read = image;
    if (!is_real(e, image))
        return weft_elab_unknown(e, value.type);
    for (uint32_t i = 0; i < count; i++)
        value.leaves[i] = weft_stage_read(e->ir, e->pipeline, image->base.planes[i].channel, x, y);
    return value;
}

static Value refuse_yuv(Elab *e, const Node *node)
{
    return weft_elab_error(e, node,
                           "an Image<Yuv> has no whole pixels, since each plane has its own "
                           "grid\nread .y, .u or .v, or take an Image<Rgb>");
}

static bool is_position(Elab *e, const Node *node, const Type *type)
{
    if (!failed(type) && (!is_vector(type) || type->count != 2))
        weft_elab_error(e, node, "a position is two numbers, not %s\nwrite it as [x, y]",
                        weft_elab_type_name(e, type));
    return is_vector(type) && type->count == 2;
}

Value weft_elab_image_index(Elab *e, const Node *node, Value image, Value position)
{
    if (image.type->image == WEFT_IMAGE_YUV)
        return refuse_yuv(e, node);
    if (!is_position(e, node->b, position.type))
        return poison(e);
    if (is_float(position.type->item))
        return weft_elab_error(e, node->b,
                               "a pixel's position must be whole numbers, not %s\nuse .sample(q) "
                               "to read between pixels, or convert with 'as i32'",
                               weft_elab_type_name(e, position.type));
    const Type *type = weft_elab_array_type(e, node, &e->scalars[WEFT_I32], 2);
    position = weft_elab_convert(e, node->b, position, type);
    if (failed(position.type))
        return position;
    return weft_elab_read(e, weft_elab_image_of(e, image.leaves[0]), position.leaves[0],
                          position.leaves[1]);
}

typedef struct Coordinate {
    WeftValue whole, fraction; /* The fraction is 0, no value, if there is sure to be none. */
} Coordinate;

/* The i32 that `value` was converted from, or 0. */
static WeftValue integer_in(const WeftIr *ir, WeftValue value)
{
    const WeftInst *inst = &ir->insts[value];
    return inst->op == WEFT_OP_CAST && weft_ir_type(ir, inst->args[0]) == WEFT_I32 ? inst->args[0]
                                                                                   : 0;
}

/* In `p.x + shift` only the shift is split, so the reads stay next to those of the next pixel. */
static Coordinate split(Elab *e, WeftValue value)
{
    WeftIr *ir = e->ir;
    WeftValue base = integer_in(ir, value);
    if (base)
        return (Coordinate){base, 0};
    const WeftInst inst = ir->insts[value];
    const bool adds = inst.op == WEFT_OP_ADD;
    if ((adds || inst.op == WEFT_OP_SUB) && integer_in(ir, inst.args[0])) {
        base = integer_in(ir, inst.args[0]);
        value = adds ? inst.args[1] : weft_ir_unary(ir, WEFT_OP_NEG, inst.args[1]);
    } else if (adds && integer_in(ir, inst.args[1])) {
        base = integer_in(ir, inst.args[1]);
        value = inst.args[0];
    }
    const WeftValue low = weft_ir_float(ir, WEFT_F32, -FARTHEST);
    value = weft_ir_clamp(ir, value, low, weft_ir_float(ir, WEFT_F32, FARTHEST));
    const WeftValue floor = weft_ir_unary(ir, WEFT_OP_FLOOR, value);
    Coordinate result = {weft_ir_cast(ir, WEFT_I32, floor), 0};
    result.fraction = weft_ir_binary(ir, WEFT_OP_SUB, value, floor);
    if (base)
        result.whole = weft_ir_binary(ir, WEFT_OP_ADD, base, result.whole);
    WeftScalar known;
    if (weft_ir_constant(ir, result.fraction, &known) && known.f == 0)
        result.fraction = 0;
    return result;
}

/* Blends along `axis`, and those below it. */
static Value blend(Elab *e, const Image *image, Coordinate x, Coordinate y, int axis)
{
    if (axis < 0)
        return weft_elab_read(e, image, x.whole, y.whole);
    WeftIr *ir = e->ir;
    const Value nearer = blend(e, image, x, y, axis - 1);
    Coordinate *moved = axis == 0 ? &x : &y;
    if (!moved->fraction)
        return nearer;
    moved->whole = weft_ir_binary(ir, WEFT_OP_ADD, moved->whole, weft_ir_int(ir, WEFT_I32, 1));
    const Value farther = blend(e, image, x, y, axis - 1);
    for (uint32_t i = 0; i < nearer.type->leaves; i++) {
        const WeftValue rise = weft_ir_binary(ir, WEFT_OP_SUB, farther.leaves[i], nearer.leaves[i]);
        nearer.leaves[i] = weft_ir_binary(ir, WEFT_OP_ADD, nearer.leaves[i],
                                          weft_ir_binary(ir, WEFT_OP_MUL, rise, moved->fraction));
    }
    return nearer;
}

static Value sample(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    (void)detail;
    const Value position = weft_elab_expression(e, call->list);
    if (image->base.kind == WEFT_IMAGE_YUV)
        return refuse_yuv(e, call);
    if (!is_position(e, call->list, position.type))
        return poison(e);
    const Coordinate x = split(e, weft_ir_cast(e->ir, WEFT_F32, position.leaves[0]));
    const Coordinate y = split(e, weft_ir_cast(e->ir, WEFT_F32, position.leaves[1]));
    return blend(e, image, x, y, 1);
}

static Value contains(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    (void)detail;
    WeftIr *ir = e->ir;
    const Value position = weft_elab_expression(e, call->list);
    if (!is_position(e, call->list, position.type))
        return poison(e);
    if (image->sizes[0][0] == 0)
        return weft_elab_unknown(e, &e->scalars[WEFT_BOOL]);
    const bool whole = is_integer(position.type->item);
    WeftValue inside = weft_ir_int(ir, WEFT_BOOL, 1);
    for (uint32_t axis = 0; axis < 2; axis++) {
        const int32_t side = image->sizes[0][axis];
        const WeftValue at = weft_ir_cast(ir, whole ? WEFT_I32 : WEFT_F32, position.leaves[axis]);
        const WeftValue low =
            whole ? weft_ir_int(ir, WEFT_I32, 0) : weft_ir_float(ir, WEFT_F32, -0.5);
        const WeftValue end =
            whole ? weft_ir_int(ir, WEFT_I32, side) : weft_ir_float(ir, WEFT_F32, side - 0.5);
        inside = weft_ir_binary(ir, WEFT_OP_AND, inside, weft_ir_binary(ir, WEFT_OP_LE, low, at));
        inside = weft_ir_binary(ir, WEFT_OP_AND, inside, weft_ir_binary(ir, WEFT_OP_LT, at, end));
    }
    return weft_elab_scalar(e, &e->scalars[WEFT_BOOL], inside);
}

/* `axis` is 2 for both. */
static Value size(Elab *e, const Node *node, const Image *image, uint32_t axis)
{
    const Value value = weft_elab_lanes_value(e, node, &e->scalars[WEFT_I32], axis == 2 ? 2 : 1);
    if (image->sizes[0][0] == 0)
        return weft_elab_unknown(e, value.type);
    for (uint32_t i = 0; i < value.type->leaves; i++)
        value.leaves[i] = weft_ir_int(e->ir, WEFT_I32, image->sizes[0][axis == 2 ? i : axis]);
    return value;
}

static Value level(Elab *e, const Node *node, const Image *image, uint32_t which)
{
    (void)node;
    const WeftZetaPlane *plane = &image->base.planes[0];
    const float levels[] = {plane->black, plane->white, plane->neutral};
    if (image->sizes[0][0] == 0)
        return weft_elab_unknown(e, &e->scalars[WEFT_F32]);
    return weft_elab_scalar(e, &e->scalars[WEFT_F32],
                            weft_ir_float(e->ir, WEFT_F32, levels[which]));
}

static Value uniform(Elab *e, const Node *node, const Image *image, uint32_t kind)
{
    (void)node;
    const Type *type = &e->scalars[kind == WEFT_UNIFORM_TIME ? WEFT_F32 : WEFT_I32];
    if (!is_real(e, image))
        return weft_elab_unknown(e, type);
    const WeftUniform wanted = {
        .kind = (WeftUniformKind)kind, .input = image->base.input, .moment = image->moment};
    return weft_elab_scalar(e, type, weft_stage_uniform(e->ir, e->pipeline, wanted));
}

static Value plane(Elab *e, const Node *node, const Image *image, uint32_t index)
{
    (void)node;
    const Image result = weft_elab_plane_of(image, index);
    return weft_elab_image_value(e, &result);
}

static Value with_plane(Elab *e, const Node *call, const Image *image, uint32_t index)
{
    const Value value = weft_elab_convert(e, call->list, weft_elab_expression(e, call->list),
                                          &e->images[WEFT_IMAGE_PLANE]);
    Image result = *image;
    if (failed(value.type)) {
        result.unbuilt = true;
        return weft_elab_image_value(e, &result);
    }
    const Image *given = weft_elab_image_of(e, value.leaves[0]);
    const int32_t *have = given->sizes[0], *want = image->sizes[index];
    if (image->base.kind == WEFT_IMAGE_RGB && !e->dead && have[0] && want[0] &&
        (have[0] != want[0] || have[1] != want[1]))
        weft_elab_error(e, call->list,
                        "this plane is %dx%d, but the image is %dx%d\nall planes of an Image<Rgb> "
                        "have one size",
                        (int)have[0], (int)have[1], (int)want[0], (int)want[1]);
    copy_plane(&result, index, given, 0);
    result.base.has_alpha = result.base.has_alpha || index == 3;
    /* Levels belong to the place in the image, wherever the samples came from. */
    result.base.planes[index] = image->base.planes[index];
    result.base.planes[index].channel = given->base.planes[0].channel;
    return weft_elab_image_value(e, &result);
}

static Value other_frame(Elab *e, const Node *call, const Image *image, uint32_t ahead)
{
    Image result = *image;
    int64_t count = 0;
    if (!weft_elab_known_integer(e, call->list, weft_elab_expression(e, call->list),
                                 ahead ? "the number of frames ahead" : "the number of frames back",
                                 0, WEFT_MAX_PAST, &count))
        result.unbuilt = true;
    if (!is_real(e, &result))
        return weft_elab_image_value(e, &result);
    if (ahead && count > 0 && weft_elab_is_fed_back(e, image))
        return weft_elab_error(
            e, call,
            "this image builds on earlier frames, so its later ones do not exist "
            "yet\nlook ahead in an input, or in a filter after this one");
    WeftError *err = &e->error_text;
    const WeftMoment moment = {(int32_t)(ahead ? count : -count), image->moment};
    WeftStatus status = weft_pipeline_moment(e->pipeline, moment, &result.moment, err);
    for (uint32_t i = 0; i < 4 && status == WEFT_OK; i++) {
        WeftChannel *channel = &result.base.planes[i].channel;
        weft_elab_charge(e, e->pipeline->stage_count);
        if (i < weft_elab_plane_count(image->base.kind) || (i == 3 && image->base.has_alpha))
            status = weft_pipeline_shift(e->pipeline, *channel, moment.offset, channel, err);
    }
    if (status == WEFT_INVALID)
        return weft_elab_error(e, call, "%s\nask for a nearer frame", err->message);
    weft_elab_check_status(e, status, err);
    return weft_elab_image_value(e, &result);
}

static Value box(Elab *e, const Node *call, const Image *image, uint32_t axis)
{
    Image result = *image;
    int64_t radius = 0;
    if (!weft_elab_known_integer(e, call->list, weft_elab_expression(e, call->list),
                                 "a box's radius", 0, WEFT_MAX_BOX_RADIUS, &radius))
        result.unbuilt = true;
    WeftError *err = &e->error_text;
    WeftChannel *channel = &result.base.planes[0].channel;
    if (is_real(e, &result))
        weft_elab_check_status(
            e, weft_pipeline_box(e->pipeline, *channel, axis, (int32_t)radius, channel, err), err);
    return weft_elab_image_value(e, &result);
}

enum { BITS, RANGE, TRANSFER, PRIMARIES, PLACE, SUBSAMPLING, IS_RGB, IS_CHROMA, HAS_ALPHA };

/* What describes the samples, and is known when compiling. */
static Value fact(Elab *e, const Node *node, const Image *image, uint32_t which)
{
    const WeftZetaImage *base = &image->base;
    const WeftZetaPlane *first = &base->planes[0];
    const int64_t facts[][2] = {[BITS] = {base->bits},
                                [RANGE] = {base->full_range},
                                [TRANSFER] = {base->transfer},
                                [PRIMARIES] = {base->primaries},
                                [PLACE] = {first->index},
                                [SUBSAMPLING] = {1 << first->shift[0], 1 << first->shift[1]},
                                [IS_RGB] = {first->is_rgb},
                                [IS_CHROMA] = {first->is_chroma},
                                [HAS_ALPHA] = {base->has_alpha}};
    const WeftType type = which >= IS_RGB ? WEFT_BOOL : WEFT_I32;
    const Value value =
        weft_elab_lanes_value(e, node, &e->scalars[type], which == SUBSAMPLING ? 2 : 1);
    if (image->sizes[0][0] == 0)
        return weft_elab_unknown(e, value.type);
    value.leaves[0] = weft_ir_int(e->ir, type, facts[which][0]);
    if (which == SUBSAMPLING)
        value.leaves[1] = weft_ir_int(e->ir, type, facts[SUBSAMPLING][1]);
    return value;
}

static Value map(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    (void)detail;
    return weft_elab_map_image(e, call, image);
}

static const Member members[] = {
    {"size", ANY, -1, size, 2},
    {"width", ANY, -1, size, 0},
    {"height", ANY, -1, size, 1},
    {"time", ANY, -1, uniform, WEFT_UNIFORM_TIME},
    {"index", ANY, -1, uniform, WEFT_UNIFORM_INDEX},
    {"black", PLANE, -1, level, 0},
    {"white", PLANE, -1, level, 1},
    {"neutral", PLANE, -1, level, 2},
    {"y", YUV, -1, plane, 0},
    {"u", YUV, -1, plane, 1},
    {"v", YUV, -1, plane, 2},
    {"r", RGB, -1, plane, 0},
    {"g", RGB, -1, plane, 1},
    {"b", RGB, -1, plane, 2},
    {"a", ANY, -1, plane, 3},
    {"with_y", YUV, 1, with_plane, 0},
    {"with_u", YUV, 1, with_plane, 1},
    {"with_v", YUV, 1, with_plane, 2},
    {"with_r", RGB, 1, with_plane, 0},
    {"with_g", RGB, 1, with_plane, 1},
    {"with_b", RGB, 1, with_plane, 2},
    {"with_a", YUV | RGB, 1, with_plane, 3},
    {"sample", ANY, 1, sample, 0},
    {"contains", ANY, 1, contains, 0},
    {"map", ANY, 1, map, 0},
    {"past", ANY, 1, other_frame, 0},
    {"future", ANY, 1, other_frame, 1},
    {"box_x", PLANE, 1, box, 0},
    {"box_y", PLANE, 1, box, 1},
    {"bits", ANY, -1, fact, BITS},
    {"range", ANY, -1, fact, RANGE},
    {"transfer", ANY, -1, fact, TRANSFER},
    {"primaries", ANY, -1, fact, PRIMARIES},
    {"has_alpha", ANY, -1, fact, HAS_ALPHA},
    {"plane", PLANE, -1, fact, PLACE},
    {"subsampling", PLANE, -1, fact, SUBSAMPLING},
    {"is_rgb", PLANE, -1, fact, IS_RGB},
    {"is_chroma", PLANE, -1, fact, IS_CHROMA},
    {"peak", ANY, -1, weft_elab_peak, 0},
    {"to_linear", YUV | RGB, 0, weft_elab_convert_light, LIGHT_LINEAR},
    {"to_transfer", YUV | RGB, 1, weft_elab_convert_light, LIGHT_TRANSFER},
    {"to_primaries", YUV | RGB, 1, weft_elab_convert_light, LIGHT_PRIMARIES},
    {"to_sdr", YUV | RGB, OWN_COUNT, weft_elab_to_sdr, 0},
    {"with_transfer", ANY, 1, weft_elab_retag, LIGHT_TRANSFER},
    {"with_primaries", ANY, 1, weft_elab_retag, LIGHT_PRIMARIES},
    {"sum", PLANE | RGB, 0, weft_elab_statistic, WEFT_STATISTIC_SUM},
    {"mean", PLANE | RGB, 0, weft_elab_statistic, WEFT_STATISTIC_MEAN},
    {"minimum", PLANE | RGB, 0, weft_elab_statistic, WEFT_STATISTIC_MINIMUM},
    {"maximum", PLANE | RGB, 0, weft_elab_statistic, WEFT_STATISTIC_MAXIMUM},
    {"histogram", PLANE, 1, weft_elab_histogram, 0},
};

static Value unknown_member(Elab *e, const Node *node, const Type *type, const Member *found)
{
    const bool is_method = node->kind == NODE_METHOD;
    WeftSuggestion suggestion = {.word = node->name};
    for (size_t i = 0; !found && i < WEFT_COUNT(members); i++)
        if (members[i].kinds & 1u << type->image)
            weft_elab_offer(e, &suggestion, members[i].name);
    /* These are a number's names for it, and are nearer to 'map'. */
    if (same(node->name, "min") || same(node->name, "max"))
        suggestion.best = same(node->name, "min") ? "minimum" : "maximum";
    const char *hint = "the Zeta reference lists what an image has";
    if (found && found->kinds & 1u << type->image)
        hint =
            is_method ? "it is a field; leave out the '()'" : "it is a method; call it with '()'";
    else if (found && weft_light_is_needed_by(found->name))
        hint = "it needs whole colours, so write the entry as 'pub fn f(src: Image<Rgb>) -> "
               "Image<Rgb>' and call it on 'src'; YUV video is converted on the way in and out";
    else if (found)
        hint = found->kinds & PLANE  ? "take it from one of the planes"
               : found->kinds == YUV ? "declare the image as Image<Yuv>"
                                     : "declare the image as Image<Rgb>";
    else if (strcmp(node->name, "previous") == 0)
        hint = "previous(src) is the filter's last result, and src.past(1) the frame before";
    return weft_elab_error(e, node->b, "%s has no %s '%s'\n%s", weft_elab_type_name(e, type),
                           is_method ? "method" : "field", node->name,
                           weft_run_hint(&e->run, &suggestion, hint));
}

Value weft_elab_image_member(Elab *e, const Node *node, Value image)
{
    const Member *member = NULL;
    for (size_t i = 0; i < WEFT_COUNT(members) && !member; i++)
        if (same(members[i].name, node->name))
            member = &members[i];
    const bool is_method = node->kind == NODE_METHOD;
    if (!member || !(member->kinds & 1u << image.type->image) ||
        is_method != (member->arguments >= 0))
        return unknown_member(e, node, image.type, member);
    if (is_method && member->arguments != OWN_COUNT &&
        !weft_elab_count_arguments(e, node, node->name, node->count, (uint32_t)member->arguments))
        return poison(e);
    return member->build(e, node, weft_elab_image_of(e, image.leaves[0]), member->detail);
}
