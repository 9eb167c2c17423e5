#include "media/transfer.h"
#include "plan/filters/std.h"
#include "plan/samples.h"

enum { PEAK, WHITE, FROM, DITHER };

static const WeftChoice transfers[] = {{"auto", 0},
                                       {"pq", WEFT_TRANSFER_PQ},
                                       {"smpte2084", WEFT_TRANSFER_PQ},
                                       {"hlg", WEFT_TRANSFER_HLG},
                                       {"arib-std-b67", WEFT_TRANSFER_HLG},
                                       {NULL, 0}};

static const WeftFilterOptionInfo options[] = {
    [PEAK] = {.name = "peak",
              .help = "The source's brightest light, in nits; 0 asks each frame's HDR data.",
              WEFT_NUMBER_OPTION("0", 0, 10000)},
    [WHITE] = {.name = "white",
               .help = "The nits that become white. Fewer give a brighter picture.",
               WEFT_NUMBER_OPTION("203", 100, 1000)},
    [FROM] = {.name = "from",
              .help = "Read the input as pq or hlg, whatever its tag.",
              WEFT_CHOICE_OPTION("auto", transfers)},
    [DITHER] = {.name = "dither",
                .help = "Hide the steps of 8 bits with an ordered dither.",
                WEFT_BOOL_OPTION("false")},
};

static WeftStatus tosdr_apply(const WeftFilter *filter, WeftCanvas *canvas,
                              const WeftPicture *inputs, WeftPicture *picture, WeftError *err)
{
    (void)inputs;
    const WeftOptionValue *values = filter->values;
    WeftColour *colour = &picture->format.colour;
    canvas->dither |= values[DITHER].number != 0;
    if (values[FROM].number != 0)
        colour->transfer = (uint8_t)values[FROM].number;
    const bool is_hdr = weft_transfer_is_hdr(colour->transfer);
    if (!is_hdr && colour->transfer != WEFT_TRANSFER_LINEAR)
        return WEFT_OK;
    if (is_hdr && picture->format.pixels->model == WEFT_MODEL_YUV &&
        colour->matrix == WEFT_TAG_UNSPECIFIED)
        colour->matrix = WEFT_MATRIX_BT2020;
    const WeftStdArg args[] = {{"peak", .number = values[PEAK].number},
                               {"white", .number = values[WHITE].number}};
    const WeftStdCall call = {.file = "tosdr", .args = args, .arg_count = WEFT_COUNT(args)};
    const WeftStatus status = weft_std_run(canvas, &call, picture, picture, err);
    if (status != WEFT_OK)
        return status;
    /* The samples stay as they are, so a deeper format that follows loses nothing. */
    WeftSamples samples = weft_samples_of(picture);
    samples.detached = true;
    weft_video_make_plain_sdr(&picture->format);
    return weft_samples_keep(canvas, &samples, picture, err);
}

const WeftBinder weft_tosdr_binder = {
    .info = {"tosdr", "Turns HDR into 8-bit BT.709, by BT.2390. SDR passes through.", options,
             WEFT_COUNT(options)},
    .apply = tosdr_apply,
};
