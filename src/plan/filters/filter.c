/* The table of native filters, and the life of a bound one. */
#include <stdlib.h>
#include <string.h>

#include "plan/filters/binder.h"

/* clang-format off */
static const WeftBinder *const binders[] = {
    &weft_alphamerge_binder,
    &weft_avgblur_binder,
    &weft_blend_binder,
    &weft_boxblur_binder,
    &weft_bwdif_binder,
    &weft_chromakey_binder,
    &weft_colorbalance_binder,
    &weft_colorchannelmixer_binder,
    &weft_colorkey_binder,
    &weft_colorlevels_binder,
    &weft_colorspace_binder,
    &weft_convolution_binder,
    &weft_crop_binder,
    &weft_curves_binder,
    &weft_dilation_binder,
    &weft_drawbox_binder,
    &weft_eq_binder,
    &weft_erosion_binder,
    &weft_fade_binder,
    &weft_format_binder,
    &weft_gblur_binder,
    &weft_geq_binder,
    &weft_hflip_binder,
    &weft_hstack_binder,
    &weft_hue_binder,
    &weft_lut3d_binder,
    &weft_lut_binder,
    &weft_lutrgb_binder,
    &weft_lutyuv_binder,
    &weft_median_binder,
    &weft_negate_binder,
    &weft_null_binder,
    &weft_overlay_binder,
    &weft_pad_binder,
    &weft_rotate_binder,
    &weft_scale_binder,
    &weft_sendcmd_binder,
    &weft_setdar_binder,
    &weft_setsar_binder,
    &weft_sobel_binder,
    &weft_split_binder,
    &weft_tblend_binder,
    &weft_tmix_binder,
    &weft_tonemap_binder,
    &weft_tosdr_binder,
    &weft_transpose_binder,
    &weft_unsharp_binder,
    &weft_vflip_binder,
    &weft_vignette_binder,
    &weft_vstack_binder,
    &weft_zeta_binder,
};
/* clang-format on */

const WeftBinder *weft_binder_find(const char *name)
{
    for (size_t i = 0; i < WEFT_COUNT(binders); i++)
        if (strcmp(name, binders[i]->info.name) == 0)
            return binders[i];
    return NULL;
}

const WeftFilterInfo *weft_filter_info_find(const char *name)
{
    const WeftBinder *binder = weft_binder_find(name);
    return binder ? &binder->info : NULL;
}

const WeftFilterInfo *weft_filter_info_at(size_t index)
{
    return index < WEFT_COUNT(binders) ? &binders[index]->info : NULL;
}

static WeftStatus blame_filter(const WeftFilter *filter, WeftStatus status, WeftError *err)
{
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    return weft_fail_within(err, status, "%s", filter->binder->info.name);
}

WeftStatus weft_filter_keep_if(WeftStatus status, WeftFilter **filter)
{
    if (status != WEFT_OK) {
        weft_filter_destroy(*filter);
        *filter = NULL;
    }
    return status;
}

WeftStatus weft_filter_create(const WeftBinder *binder, const char *options, WeftFilter **out,
                              WeftError *err)
{
    WeftFilter *filter = *out = malloc(sizeof *filter);
    if (!filter)
        return weft_fail_memory(err);
    *filter =
        (WeftFilter){.binder = binder, .info = binder->info, .input_count = 1, .output_count = 1};
    options = options ? options : "";
    filter->label = weft_arena_printf(&filter->arena, "%s%s%s", binder->info.name,
                                      *options ? "=" : "", options);
    filter->state = weft_arena_alloc(&filter->arena, 1, binder->state_size);
    const WeftStatus status =
        filter->label && filter->state
            ? weft_arguments_parse(&filter->arena, options, &filter->arguments,
                                   &filter->argument_count, err)
            : weft_fail_memory(err);
    return weft_filter_keep_if(blame_filter(filter, status, err), out);
}

static WeftStatus bind_options(WeftFilter *filter, WeftError *err)
{
    const WeftBinder *binder = filter->binder;
    if (binder->reads_arguments)
        return binder->bind(filter, err);
    WeftStatus status = weft_options_match(filter, filter->arguments, filter->argument_count, err);
    if (status == WEFT_OK)
        status = weft_options_read(filter, err);
    if (status == WEFT_OK && binder->bind)
        status = binder->bind(filter, err);
    return blame_filter(filter, status, err);
}

WeftStatus weft_binder_bind(const WeftBinder *binder, const char *options, WeftFilter **out,
                            WeftError *err)
{
    const WeftStatus status = weft_filter_create(binder, options, out, err);
    return *out ? weft_filter_keep_if(bind_options(*out, err), out) : status;
}

WeftStatus weft_filter_bind(const char *name, const char *options, WeftFilter **out, WeftError *err)
{
    *out = NULL;
    const WeftBinder *binder = weft_binder_find(name);
    if (!binder)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s: the filter is not native", name);
    return weft_binder_bind(binder, options, out, err);
}

void weft_filter_destroy(WeftFilter *filter)
{
    if (!filter)
        return;
    if (filter->state && filter->binder->release)
        filter->binder->release(filter);
    weft_arena_release(&filter->arena);
    free(filter);
}

const char *weft_filter_label(const WeftFilter *filter)
{
    return filter->label;
}

bool weft_filter_is_users(const WeftFilter *filter)
{
    return filter->binder == &weft_zeta_binder;
}

size_t weft_filter_input_count(const WeftFilter *filter)
{
    return filter->input_count;
}

size_t weft_filter_output_count(const WeftFilter *filter)
{
    return filter->output_count;
}

const WeftFilterTiming *weft_filter_timing(const WeftFilter *filter)
{
    return &filter->timing;
}

const WeftFilterInfo *weft_filter_info(const WeftFilter *filter)
{
    return &filter->info;
}

WeftStatus weft_filter_apply(const WeftFilter *filter, WeftCanvas *canvas,
                             const WeftPicture *inputs, WeftPicture *out, WeftError *err)
{
    const WeftBinder *binder = filter->binder;
    WeftPicture picture = inputs[0];
    WeftStatus status = WEFT_OK;
    if (binder->apply)
        status = (filter->enable ? weft_enable_apply : binder->apply)(filter, canvas, inputs,
                                                                      &picture, err);
    if (status == WEFT_OK)
        *out = picture;
    return binder->reads_arguments ? status : blame_filter(filter, status, err);
}
