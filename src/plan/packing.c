#include "plan/packing.h"

#include "plan/plan.h"

static WeftType element_type(const WeftFormat *pixels)
{
    return pixels->is_float ? WEFT_F32 : pixels->element_size == 2 ? WEFT_U16 : WEFT_U8;
}

static WeftValue in_byte_order(WeftIr *body, const WeftFormat *pixels, WeftValue element)
{
    if (!pixels->big_endian)
        return element;
    return weft_ir_binary(body, WEFT_OP_OR, weft_body_with(body, WEFT_OP_SHL, element, 8),
                          weft_body_with(body, WEFT_OP_SHR, element, 8));
}

static WeftValue code_of(WeftIr *body, const WeftFormat *pixels, WeftValue element)
{
    if (pixels->is_float)
        return element;
    const WeftValue code =
        weft_body_with(body, WEFT_OP_SHR, in_byte_order(body, pixels, element), pixels->shift);
    /* Nothing stops a file from setting the bits above its depth. */
    return weft_body_with(body, WEFT_OP_MIN, code, (1 << pixels->depth) - 1);
}

static WeftValue element_of(WeftIr *body, const WeftFormat *pixels, WeftValue code)
{
    if (pixels->is_float)
        return code;
    return in_byte_order(body, pixels, weft_body_with(body, WEFT_OP_SHL, code, pixels->shift));
}

static WeftStatus add_input_planes(WeftCanvas *canvas, uint32_t input,
                                   const WeftVideoFormat *format, uint32_t *stages, WeftError *err)
{
    const WeftFormat *pixels = format->pixels;
    WeftStatus status = WEFT_OK;
    for (int p = 0; p < pixels->planes && status == WEFT_OK; p++) {
        const WeftStage stage = {
            .kind = WEFT_STAGE_INPUT,
            .label = "input",
            .width =
                (int32_t)(weft_format_row_bytes(pixels, p, format->width) / pixels->element_size),
            .height = weft_format_plane_height(pixels, p, format->height),
            .channels = 1,
            .types = {element_type(pixels)},
            .input = input,
            .plane = (uint32_t)p};
        status = weft_canvas_add(canvas, &stage, &(WeftStageNote){0}, &stages[p], err);
    }
    return status;
}

static WeftStatus unpack_grid(WeftCanvas *canvas, const WeftVideoFormat *format,
                              const uint32_t *stages, unsigned mask, WeftSamples *samples,
                              WeftError *err)
{
    WeftDraft draft;
    const WeftStatus status = weft_draft_begin(canvas, samples, 0, "unpack", &draft, err);
    if (status != WEFT_OK)
        return status;
    const int first = weft_first_plane(mask);
    draft.stage.width = weft_layout_size(&samples->layout, first, 0, format->width);
    draft.stage.height = weft_layout_size(&samples->layout, first, 1, format->height);
    for (int c = 0; c < 4; c++) {
        if (!(mask >> c & 1))
            continue;
        const WeftComponent place = format->pixels->components[c];
        const WeftValue x = weft_body_affine(draft.body, draft.x, place.step, place.offset);
        const WeftChannel plane = {stages[place.plane], 0};
        const WeftValue element = weft_stage_read(draft.body, &canvas->pipeline, plane, x, draft.y);
        weft_draft_give(&draft, c, code_of(draft.body, format->pixels, element));
    }
    return weft_draft_end(&draft, err);
}

WeftStatus weft_picture_unpack(WeftCanvas *canvas, uint32_t input, const WeftVideoFormat *format,
                               WeftPicture *out, WeftError *err)
{
    WeftSamples samples = {.layout = weft_layout_of(format), .input = input};
    for (int c = 0; c < 4; c++)
        samples.present |= (unsigned)weft_format_has_component(format->pixels, c) << c;

    canvas->largest = WEFT_MAX(canvas->largest, weft_layout_largest(&samples.layout));
    uint32_t stages[WEFT_MAX_PLANES] = {0};
    WeftStatus status = add_input_planes(canvas, input, format, stages, err);
    for (int grid = 0; grid < 2 && status == WEFT_OK; grid++) {
        const unsigned mask = weft_samples_grid(&samples, grid);
        if (mask)
            status = unpack_grid(canvas, format, stages, mask, &samples, err);
    }
    for (int c = 0; c < 4; c++)
        samples.planes[c].view =
            (WeftView){.pixels = format->pixels, .input = input, .component = c};
    out->format = *format;
    return status == WEFT_OK ? weft_samples_keep(canvas, &samples, out, err) : status;
}

static bool is_stored(const WeftFormat *pixels, int component)
{
    return weft_format_has_component(pixels, component) ||
           (component == WEFT_ALPHA && pixels->has_filler);
}

static bool stores_alike(const WeftFormat *a, const WeftFormat *b)
{
    return a->element_size == b->element_size && a->depth == b->depth && a->shift == b->shift &&
           a->big_endian == b->big_endian;
}

/* Where the output's `component` would find its plane in an input, if it can. */
static WeftShare find_share(const WeftFormat *pixels, const WeftSamples *samples, int component)
{
    const WeftView *view = &samples->planes[component].view;
    if (!(samples->present >> component & 1) || !view->pixels ||
        !stores_alike(view->pixels, pixels))
        return (WeftShare){0};
    const WeftComponent from = view->pixels->components[view->component];
    const WeftComponent to = pixels->components[component];
    if (from.step != to.step || from.offset != to.offset)
        return (WeftShare){0};
    return (WeftShare){.shared = true,
                       .input = view->input,
                       .plane = from.plane,
                       .byte = (size_t)view->x * from.step * pixels->element_size,
                       .row = view->y,
                       .upside_down = view->upside_down};
}

/* A plane is shared if all of its components agree on where it is. */
static WeftShare share_plane(const WeftFormat *pixels, const WeftSamples *samples, int plane)
{
    WeftShare agreed = {0};
    for (int c = 0; c < 4; c++) {
        if (!is_stored(pixels, c) || pixels->components[c].plane != plane)
            continue;
        const WeftShare share = find_share(pixels, samples, c);
        if (!share.shared ||
            (agreed.shared && (share.input != agreed.input || share.plane != agreed.plane ||
                               share.byte != agreed.byte || share.row != agreed.row ||
                               share.upside_down != agreed.upside_down)))
            return (WeftShare){0};
        agreed = share;
    }
    return agreed;
}

static bool keeps_gpu_layout(const WeftShare *share, const WeftChain *chain,
                             const WeftVideoFormat *output, int plane)
{
    const WeftVideoFormat *input = &chain->inputs[share->input];
    const size_t pitch =
        weft_gpu_pitch(weft_format_row_bytes(input->pixels, (int)share->plane, input->width));
    return !share->upside_down && share->byte == 0 &&
           (size_t)share->row * pitch % WEFT_GPU_ALIGNMENT == 0 &&
           pitch == weft_gpu_pitch(weft_format_row_bytes(output->pixels, plane, output->width));
}

/* One sink for the components in `mask`, on the grid of `like`. Where luma is packed with chroma,
 * that is the chroma grid, and each turn stores `repeat` luma samples. */
static WeftStatus add_sink(WeftCanvas *canvas, const WeftFormat *pixels, WeftSamples *samples,
                           unsigned mask, unsigned like, WeftError *err)
{
    WeftDraft draft;
    const WeftStatus status = weft_draft_begin(canvas, samples, like, "pack", &draft, err);
    if (status != WEFT_OK)
        return status;
    draft.note.role = WEFT_ROLE_SINK;
    for (int c = 0; c < 4; c++) {
        const WeftComponent place = pixels->components[c];
        const int repeat = like >> c & 1 ? 1 : 1 << pixels->chroma_shift[0];
        for (int i = 0; i < repeat && (mask >> c & 1); i++) {
            const WeftValue x = weft_body_affine(draft.body, draft.x, repeat, i);
            draft.note.targets[draft.stage.channels] =
                (WeftTarget){place.plane, place.offset + i * place.step, place.step * repeat};
            weft_draft_give(&draft, -1,
                            element_of(draft.body, pixels, weft_draft_read(&draft, c, x, draft.y)));
        }
    }
    return weft_draft_end(&draft, err);
}

WeftStatus weft_picture_pack(WeftCanvas *canvas, const WeftChain *chain, WeftPicture *picture,
                             WeftShare shares[WEFT_MAX_PLANES], WeftError *err)
{
    const WeftFormat *pixels = picture->format.pixels;
    WeftStatus status = weft_picture_round(canvas, picture, err);
    if (status != WEFT_OK)
        return status;
    WeftSamples samples = weft_samples_of(picture);
    if (is_stored(pixels, WEFT_ALPHA) && !(samples.present & WEFT_ALPHA_MASK)) {
        const int32_t size[2] = {picture->format.width, picture->format.height};
        status = weft_samples_fill(canvas, &samples, WEFT_ALPHA_MASK, size, 1, err);
        if (status == WEFT_OK)
            status = weft_samples_quantise(canvas, &samples, err);
    }

    unsigned needed = 0;
    for (int p = 0; p < WEFT_MAX_PLANES; p++) {
        shares[p] = share_plane(pixels, &samples, p);
        if (chain->gpu && shares[p].shared &&
            !keeps_gpu_layout(&shares[p], chain, &picture->format, p))
            shares[p] = (WeftShare){0};
    }
    for (int c = 0; c < 4; c++) {
        if (is_stored(pixels, c) && !shares[pixels->components[c].plane].shared)
            needed |= 1U << c;
    }
    const unsigned coarse = weft_samples_grid(&samples, 1);
    if (status == WEFT_OK && needed && coarse && pixels->planes == 1)
        return add_sink(canvas, pixels, &samples, needed, coarse, err);
    for (int grid = 0; grid < 2 && status == WEFT_OK; grid++) {
        const unsigned mask = needed & weft_samples_grid(&samples, grid);
        if (mask)
            status = add_sink(canvas, pixels, &samples, mask, mask, err);
    }
    return status;
}
