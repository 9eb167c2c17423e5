#include "zeta/front/light.h"

#include "media/format.h"
#include "zeta/front/library.h"

/* H.273's code points, as std/colour.zeta names them. */
enum {
    BT709 = 1,
    UNSPECIFIED = 2,
    LINEAR = 8,
    BT2020 = 9,
    PQ = 16,
    HLG = 18,
    LAST_CODE_POINT = 255
};

/* In nits: BT.2408's reference white, and the peak of HLG's display and of PQ that states none. */
#define WHITE 203.0
#define USUAL_PEAK 1000.0

/* A bit for each transfer that std/light.zeta has. It reads the reserved 0 and 3 as unspecified. */
static const uint32_t KNOWN_TRANSFERS = 0x1FF | 1u << 11 | 0xF << 13 | 1u << HLG;

bool weft_light_is_needed_by(const char *name)
{
    return same(name, "to_linear") || same(name, "to_sdr") || same(name, "to_transfer") ||
           same(name, "to_primaries");
}

static bool is_hdr(uint8_t transfer)
{
    return transfer == PQ || transfer == HLG;
}

/* The transfer that the image has, or if that is linear, the one that it had before. */
static uint8_t last_curve(const Image *image)
{
    const bool was_curved = image->base.transfer == LINEAR && image->curve;
    return was_curved ? image->curve : image->base.transfer;
}

static uint8_t assumed_primaries(const Image *image)
{
    const uint8_t tagged = image->base.primaries;
    if (tagged != UNSPECIFIED && tagged != 0 && tagged != 3)
        return tagged;
    return is_hdr(last_curve(image)) ? BT2020 : BT709;
}

static Image tagged(const Image *image, uint32_t tag, uint8_t code)
{
    Image result = *image;
    if (tag == LIGHT_TRANSFER) {
        result.curve = last_curve(image);
        result.base.transfer = code;
    } else {
        result.base.primaries = code;
    }
    result.base.retagged = true;
    return result;
}

/* What stands for a result that will not be kept. */
static Value unbuilt(Elab *e, const Image *image)
{
    Image result = *image;
    result.unbuilt = true;
    return weft_elab_image_value(e, &result);
}

static bool read_code_point(Elab *e, const Node *call, uint32_t tag, uint8_t *out)
{
    int64_t code = 0;
    const bool known = weft_elab_known_integer(e, call->list, weft_elab_expression(e, call->list),
                                               tag == LIGHT_TRANSFER ? "a transfer's code point"
                                                                     : "the primaries' code point",
                                               0, LAST_CODE_POINT, &code);
    *out = (uint8_t)code;
    return known;
}

Value weft_elab_retag(Elab *e, const Node *call, const Image *image, uint32_t tag)
{
    uint8_t code;
    if (!read_code_point(e, call, tag, &code))
        return unbuilt(e, image);
    Image result = tagged(image, tag, code);
    /* Light that a filter has made linear by its own means still has the peak of HDR. */
    if (tag == LIGHT_TRANSFER && code != image->base.transfer && !is_hdr(result.curve))
        result.curve = 0;
    return weft_elab_image_value(e, &result);
}

static bool check_transfer(Elab *e, const Node *call, uint8_t code)
{
    if (code < 32 && (KNOWN_TRANSFERS >> code & 1))
        return true;
    weft_elab_error(e, call->b,
                    "there is no conversion for H.273's transfer %d\nstd::colour names the usual "
                    "ones, and .with_transfer(...) corrects a wrong tag",
                    code);
    return false;
}

static Value number(Elab *e, double value)
{
    return weft_elab_scalar(e, &e->scalars[WEFT_F32], weft_ir_float(e->ir, WEFT_F32, value));
}

/* The matrix from the image's primaries to others. */
static Value gamut(Elab *e, const Node *call, const Image *image, uint8_t to, bool *changes)
{
    const uint8_t from = assumed_primaries(image);
    double matrix[9];
    if (!image->base.gamut || !image->base.gamut(from, to, matrix))
        return weft_elab_error(
            e, call->b,
            "there is no conversion from H.273's primaries %d to %d\nstd::colour "
            "names the usual ones, and .with_primaries(...) corrects a wrong tag",
            from, to);
    *changes = matrix[0] != 1 || matrix[4] != 1 || matrix[8] != 1;
    const Type *row = weft_elab_array_type(e, call, &e->scalars[WEFT_F32], 3);
    const Value value = weft_elab_value(e, weft_elab_array_type(e, call, row, 3));
    for (size_t i = 0; i < WEFT_COUNT(matrix); i++)
        value.leaves[i] = weft_ir_float(e->ir, WEFT_F32, matrix[i]);
    return value;
}

/* Calls a function of the file with the image and `rest`. The result has the image's tags. */
static Image call_file(Elab *e, const Node *call, const char *name, const Image *image,
                       const Value *rest, uint32_t count)
{
    const char *path = weft_std_find(LIGHT_FILE)->path;
    const Item *item = NULL;
    for (uint32_t i = 0; i < e->zeta->module_count && !item; i++)
        if (same(e->zeta->modules[i]->source.path, path))
            item = weft_module_find(e->zeta->modules[i], NULL, name);
    Argument *args = NEW(e, Argument, count + 1);
    args[0] = (Argument){call, weft_elab_temporary(e, weft_elab_image_value(e, image))};
    for (uint32_t i = 0; i < count; i++)
        args[i + 1] = (Argument){call, weft_elab_temporary(e, rest[i])};
    const Value value =
        item && item->node->kind == NODE_FUNCTION
            ? weft_elab_invoke(e, call, &(Callable){.node = item->node, .item = item}, args,
                               count + 1)
            : weft_elab_error(e, call->b, "this program's own %s hides the built-in one\nrename it",
                              path);
    return *weft_elab_image_of(
        e, (value.type->kind == TYPE_IMAGE ? value : unbuilt(e, image)).leaves[0]);
}

static Value to_transfer(Elab *e, const Node *call, const Image *image, uint8_t transfer)
{
    const uint8_t from = image->base.transfer;
    if (from == transfer)
        return weft_elab_image_value(e, image);
    if (!check_transfer(e, call, from) || !check_transfer(e, call, transfer))
        return unbuilt(e, image);
    const Value code =
        weft_elab_scalar(e, &e->scalars[WEFT_I32], weft_ir_int(e->ir, WEFT_I32, transfer));
    Image result = call_file(e, call, "change_transfer", image, &code, 1);
    /* The new transfer must not change what missing primaries are taken for. */
    if (is_hdr(last_curve(image)) || is_hdr(transfer))
        result.base.primaries = assumed_primaries(image);
    result = tagged(&result, LIGHT_TRANSFER, transfer);
    return weft_elab_image_value(e, &result);
}

static Value to_primaries(Elab *e, const Node *call, const Image *image, uint8_t primaries)
{
    bool changes = false;
    const Value matrix = gamut(e, call, image, primaries, &changes);
    if (failed(matrix.type) || !check_transfer(e, call, image->base.transfer))
        return unbuilt(e, image);
    Image result = changes ? call_file(e, call, "change_primaries", image, &matrix, 1) : *image;
    result = tagged(&result, LIGHT_PRIMARIES, primaries);
    result.base.new_matrix = true;
    return weft_elab_image_value(e, &result);
}

static Value convert_rgb(Elab *e, const Node *call, const Image *image, uint32_t tag)
{
    uint8_t code = LINEAR;
    if ((tag != LIGHT_LINEAR && !read_code_point(e, call, tag, &code)) || image->unbuilt || e->dead)
        return unbuilt(e, image);
    return (tag == LIGHT_PRIMARIES ? to_primaries : to_transfer)(e, call, image, code);
}

/* `nits` if it is above zero, else `otherwise`. */
static Value if_stated(Elab *e, WeftValue nits, Value otherwise)
{
    const WeftValue stated = weft_ir_binary(e->ir, WEFT_OP_LT, number(e, 0).leaves[0], nits);
    return weft_elab_scalar(e, otherwise.type,
                            weft_ir_select(e->ir, stated, nits, otherwise.leaves[0]));
}

Value weft_elab_peak(Elab *e, const Node *node, const Image *image, uint32_t detail)
{
    (void)node, (void)detail;
    if (image->unbuilt || e->dead)
        return weft_elab_unknown(e, &e->scalars[WEFT_F32]);
    const uint8_t curve = last_curve(image);
    const Value usual = number(e, is_hdr(curve) ? USUAL_PEAK : WHITE);
    if (curve != PQ && curve != LINEAR)
        return usual;
    const WeftUniform peak = {
        .kind = WEFT_UNIFORM_PEAK, .input = image->base.input, .moment = image->moment};
    return if_stated(e, weft_stage_uniform(e->ir, e->pipeline, peak), usual);
}

static Value rgb_to_sdr(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    Value args[] = {poison(e), number(e, 0), number(e, WHITE)};
    if (call->count > 2 && !weft_elab_count_arguments(e, call, call->name, call->count, 2))
        return poison(e);
    Value *next = &args[1];
    for (const Node *node = call->list; node; node = node->next)
        *next++ = weft_elab_convert(e, node, weft_elab_expression(e, node), &e->scalars[WEFT_F32]);
    if (image->unbuilt || e->dead || failed(args[1].type) || failed(args[2].type))
        return unbuilt(e, image);

    /* What was SDR goes back to how it was, unless a peak says that it has since grown brighter. */
    const uint8_t curve = last_curve(image);
    const bool is_linear = image->base.transfer == LINEAR;
    if (!is_hdr(curve) && curve != LINEAR && !(is_linear && call->list))
        return to_transfer(e, call, image, curve);
    args[0] = gamut(e, call, image, BT709, &(bool){false});
    if (failed(args[0].type))
        return unbuilt(e, image);
    WeftScalar peak;
    if (!weft_ir_constant(e->ir, args[1].leaves[0], &peak) || !(peak.f > 0))
        args[1] = if_stated(e, args[1].leaves[0], weft_elab_peak(e, call, image, detail));
    Image result = call_file(e, call, "tone_map", image, args, WEFT_COUNT(args));
    result = tagged(&result, LIGHT_TRANSFER, BT709);
    result.base.primaries = BT709;
    result.base.new_matrix = true;
    return weft_elab_image_value(e, &result);
}

static Value pair(Elab *e, const Node *call, double first, double second)
{
    const Value value = weft_elab_lanes_value(e, call, &e->scalars[WEFT_F32], 2);
    value.leaves[0] = number(e, first).leaves[0];
    value.leaves[1] = number(e, second).leaves[0];
    return value;
}

/* The weights of red and blue in its luma, and where its chroma starts. False after an error. */
static bool describe_yuv(Elab *e, const Node *call, const Image *image, Value out[2])
{
    const WeftZetaImage *base = &image->base;
    bool fits = true;
    for (int plane = 1; plane < 3; plane++) {
        for (int axis = 0; axis < 2; axis++)
            fits &= image->sizes[plane][axis] ==
                    ((image->sizes[0][axis] - 1) >> base->planes[plane].shift[axis]) + 1;
    }
    double red = 0, blue = 0;
    const bool is_known = weft_matrix_weights(base->matrix, &red, &blue);
    if (!is_known)
        weft_elab_error(e, call->b,
                        "there is no conversion for H.273's matrix %d\nif that tag is wrong, "
                        "correct it with setparams before this filter",
                        base->matrix);
    else if (!fits)
        weft_elab_error(e, call->b,
                        "this image's chroma no longer fits its luma, so it has no whole "
                        "colours\nconvert it before you resize its planes");
    out[0] = pair(e, call, red, blue);
    out[1] = pair(e, call, base->chroma_start[0], base->chroma_start[1]);
    return is_known && fits;
}

/* `tags`, with the samples of `samples`. */
static Image with_samples(const Image *tags, const Image *samples)
{
    Image result = *tags;
    result.base.kind = samples->base.kind;
    result.base.full_range = samples->base.full_range;
    result.unbuilt = samples->unbuilt;
    memcpy(result.base.planes, samples->base.planes, sizeof result.base.planes);
    memcpy(result.sizes, samples->sizes, sizeof result.sizes);
    return result;
}

typedef Value Conversion(Elab *e, const Node *call, const Image *image, uint32_t detail);

/* Takes YUV to RGB and back, unless the conversion turns out to change nothing. */
static Value on_colours(Elab *e, const Node *call, const Image *image, Conversion *convert,
                        uint32_t detail)
{
    if (image->base.kind == WEFT_IMAGE_RGB || image->unbuilt || e->dead)
        return convert(e, call, image, detail);
    Value args[3];
    if (!describe_yuv(e, call, image, args))
        return unbuilt(e, image);
    Image rgb = call_file(e, call, "rgb_of", image, args, 2);
    rgb = with_samples(image, &rgb);
    args[2] = convert(e, call, &rgb, detail);
    const Image *made = failed(args[2].type) ? NULL : weft_elab_image_of(e, args[2].leaves[0]);
    if (!made || made->unbuilt)
        return unbuilt(e, image);

    Image result = with_samples(made, image);
    if (made->base.new_matrix)
        result.base.matrix = image->base.usual_matrix(made->base.primaries);
    if (made->base.planes[0].channel.stage == rgb.base.planes[0].channel.stage &&
        result.base.matrix == image->base.matrix)
        return weft_elab_image_value(e, &result);
    if (!describe_yuv(e, call, &result, args))
        return unbuilt(e, image);
    result = call_file(e, call, "with_colours", &result, args, 3);
    return weft_elab_image_value(e, &result);
}

Value weft_elab_convert_light(Elab *e, const Node *call, const Image *image, uint32_t tag)
{
    return on_colours(e, call, image, convert_rgb, tag);
}

Value weft_elab_to_sdr(Elab *e, const Node *call, const Image *image, uint32_t detail)
{
    return on_colours(e, call, image, rgb_to_sdr, detail);
}

void weft_elab_require_same_light(Elab *e, const Node *node, const Image *a, const Image *b)
{
    const WeftZetaImage *x = &a->base, *y = &b->base;
    if (a->unbuilt || b->unbuilt || e->dead || !(x->retagged || y->retagged) ||
        (x->transfer == y->transfer && x->primaries == y->primaries) || weft_elab_unroll(e, false))
        return;
    weft_elab_error(e, node,
                    "on other frames this image would have another transfer or other primaries\n"
                    "all frames of a video share those tags; convert both images");
}
