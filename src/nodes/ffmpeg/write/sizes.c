/* The filter that gives an encoder a size it takes. None lists its sizes, so it is asked. */
#include <stdio.h>
#include <string.h>

#include "nodes/ffmpeg/write/writing.h"

typedef struct Size {
    int width, height;
} Size;

/* In order of how little they change. */
static const struct {
    int multiple, least, most;
} rules[] = {
    {2, 2, WEFT_MAX_SIDE},  {4, 4, WEFT_MAX_SIDE},
    {8, 8, WEFT_MAX_SIDE},  {16, 16, WEFT_MAX_SIDE},
    {2, 16, WEFT_MAX_SIDE}, {8, 32, WEFT_MAX_SIDE},
    {8, 64, WEFT_MAX_SIDE}, {16, 128, WEFT_MAX_SIDE},
    {2, 2, 16382},          {2, 2, 8190},
    {2, 2, 4094},           {4, 4, 1152},
};

/* For the codecs that know only a few. */
static const Size standards[] = {{128, 96},  {176, 144},  {352, 288},   {704, 576},  {720, 480},
                                 {720, 576}, {1280, 720}, {1408, 1152}, {1920, 1080}};

static int fit_side(int side, int longest, size_t rule)
{
    if (longest > rules[rule].most)
        side = (int)av_rescale(side, rules[rule].most, longest);
    return WEFT_MAX(FFALIGN(side, rules[rule].multiple), rules[rule].least);
}

static bool find_size(WeftAvTrack *track, Size given, Size *out)
{
    const int longest = WEFT_MAX(given.width, given.height);
    for (size_t i = 0; i < WEFT_COUNT(rules); i++) {
        *out = (Size){fit_side(given.width, longest, i), fit_side(given.height, longest, i)};
        if ((out->width != given.width || out->height != given.height) &&
            weft_av_encoder_takes_size(track, out->width, out->height))
            return true;
    }
    /* The smallest that holds the picture, or else the largest. */
    bool found = false;
    for (size_t i = 0; i < WEFT_COUNT(standards); i++) {
        if (!weft_av_encoder_takes_size(track, standards[i].width, standards[i].height))
            continue;
        found = true;
        *out = standards[i];
        if (out->width >= given.width && out->height >= given.height)
            break;
    }
    return found;
}

void weft_av_hint_size(WeftAvTrack *track, WeftError *err)
{
    const Size given = {track->shape->width, track->shape->height};
    Size size;
    weft_av_set_quiet(&track->scope, true);
    const bool found = find_size(track, given, &size);
    weft_av_set_quiet(&track->scope, false);
    if (!found)
        return;
    char pad[48] = "";
    if (size.width >= given.width && size.height >= given.height)
        snprintf(pad, sizeof pad, " or pad=%d:%d", size.width, size.height);
    const size_t length = strlen(err->message);
    snprintf(err->message + length, sizeof err->message - length,
             "\nhint: end the filters with scale=%d:%d%s", size.width, size.height, pad);
}
