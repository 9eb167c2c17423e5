/* Which filters can be cut into chunks. A native one says how far it looks. Of libavfilter's, only
 * those on these lists are known well enough. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lower/lowering.h"
#include "plan/filters/syntax.h"

/* Each list has a space before and after every name. */

/* They choose frames and set their times, without looking inside. They are given the stand-ins, so
 * they may remember what they like. */
static const char timing_filters[] = " concat fps framestep select setpts settb split trim ";

/* Each makes a frame from one frame and its time. They are spared the stand-ins. */
static const char pixel_filters[] =
    " alphaextract ass avgblur bilateral boxblur cas chromahold chromakey chromanr chromashift "
    "colorbalance colorchannelmixer colorcontrast colorcorrect colorhold colorize colorkey "
    "colorlevels colormatrix colorspace colortemperature convolution copy crop curves dblur "
    "dctdnoiz deband deblock deflate delogo despill dilation drawbox drawgrid drawtext edgedetect "
    "eq erosion exposure field fieldorder fillborders format gblur geq gradfun grayworld hflip "
    "hqx hsvhold hsvkey hue huesaturation il inflate kirsch lenscorrection limiter lumakey lut "
    "lut1d lut3d lutrgb lutyuv median monochrome negate nlmeans noformat null pad perspective "
    "pixelize prewitt pseudocolor removegrain rgbashift roberts rotate sab scale scharr "
    "selectivecolor setdar setfield setparams setrange setsar shear shuffleplanes smartblur sobel "
    "subtitles super2xsai swaprect swapuv tonemap transpose unsharp v360 vaguedenoiser vflip "
    "vibrance xbr yaepblur zscale ";

/* They make the same frames on every run. */
static const char source_filters[] =
    " allrgb allyuv color colorchart colorspectrum haldclutsrc mandelbrot pal100bars pal75bars "
    "rgbtestsrc smptebars smptehdbars testsrc testsrc2 yuvtestsrc ";
static const char sound_filters[] = " aevalsrc anoisesrc anullsrc sine ";

/* Words of expressions and options, and what each does that a chunk cannot follow. */
static const struct {
    const char *filters, *words, *why;
} hindrances[] = {
    {timing_filters,
     " scene pict_type interlace_type key pos POS INTERLACED RTCTIME RTCSTART concatdec_select "
     "time ",
     "reads '%s', which is not known of the frames that a chunk skips"},
    {pixel_filters, " n N frame_num timecode ", "counts frames ('%s'); use the time, 't'"},
    {" perspective ", " in on ", "counts frames ('%s')"},
    {pixel_filters, " random randomi rand st localtime gmtime reload ",
     "depends on more than the frame and its time ('%s')"},
};

static bool is_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list; (at = strchr(at, ' ')) && at[1]; at++)
        if (length && strncmp(at + 1, word, length) == 0 && at[1 + length] == ' ')
            return true;
    return false;
}

static bool is_in(const char *list, const WeftElement *filter)
{
    return is_listed(list, filter->filter.name, strlen(filter->filter.name));
}

static bool is_word_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* The first of `words` in the text, or NULL. Of a text that is drawn, only what is in %{} counts.
 */
static const char *find_word(const char *text, bool is_drawn, const char *words, size_t *length)
{
    int depth = !is_drawn;
    for (const char *at = text; *at; at += *length ? *length : 1) {
        for (*length = 0; is_word_letter(at[*length]);)
            ++*length;
        if (depth > 0 && is_listed(words, at, *length))
            return at;
        if (is_drawn)
            depth += at[0] == '%' && at[1] == '{' ? 1 : *at == '}' && depth ? -1 : 0;
    }
    return NULL;
}

/* crop touches no pixel, so one that counts frames may as well be given them all. */
static bool sees_stand_ins(const WeftElement *filter)
{
    const char *options = filter->filter.options;
    return is_in(timing_filters, filter) ||
           (is_in(" crop ", filter) && options && find_word(options, false, " n ", &(size_t){0}));
}

/* Whether a source filter leads to it through libavfilter's alone. */
static bool is_generated(const WeftElement *filter)
{
    while (!filter->source && !filter->native && filter->pads.input_count == 1)
        filter = filter->inputs[0].element;
    return !filter->source && filter->pads.input_count == 0;
}

bool weft_chunking_may_join(const WeftElement *producer, const WeftElement *reader)
{
    if (producer->pads.outputs[0] != WEFT_AV_VIDEO || is_generated(reader))
        return true;
    return !is_generated(producer) && sees_stand_ins(producer) == sees_stand_ins(reader);
}

bool weft_chunking_skips(const WeftLowering *l, const WeftGroup *group)
{
    const WeftChunking *chunking = l->desc->chunking;
    const WeftElement *first = group->members[0];
    return chunking && chunking->makes_video[first->index] && group->input_count &&
           !sees_stand_ins(first);
}

static WeftStatus check_text(const WeftElement *filter, const char *text, bool is_drawn,
                             WeftError *err)
{
    for (size_t i = 0; i < WEFT_COUNT(hindrances); i++) {
        size_t length = 0;
        const char *word = is_in(hindrances[i].filters, filter)
                               ? find_word(text, is_drawn, hindrances[i].words, &length)
                               : NULL;
        if (!word)
            continue;
        const char *why = hindrances[i].why, *gap = strstr(why, "%s");
        return weft_chunking_refuse(err, "%s (%s) %.*s%.*s%s", filter->filter.name,
                                    filter->filter.place, (int)(gap - why), why, (int)length, word,
                                    gap + 2);
    }
    return WEFT_OK;
}

static WeftStatus check_argument(const WeftElement *filter, const WeftArgument *argument,
                                 WeftError *err)
{
    enum { LONGEST_TEXT = 1 << 20 };
    const char *key = argument->key ? argument->key : "";
    if (strcmp(key, "textfile") == 0) {
        char *text = NULL;
        WeftStatus status = weft_file_read(argument->value, LONGEST_TEXT, &text, NULL, err);
        if (status == WEFT_OK)
            status = check_text(filter, text, true, err);
        free(text);
        return status;
    }
    if (weft_file_kind(argument->value, NULL) != WEFT_FILE_MISSING)
        return WEFT_OK;
    const bool is_drawtext = strcmp(filter->filter.name, "drawtext") == 0;
    /* An expression for the place sees where the text was in the frame before. */
    const char *places = strcmp(key, "x") == 0 ? " x y " : strcmp(key, "y") == 0 ? " y " : "";
    if (is_drawtext && find_word(argument->value, false, places, &(size_t){0}))
        return weft_chunking_refuse(err,
                                    "drawtext (%s) takes %s from where the text was in the frame "
                                    "before; use the time, 't'",
                                    filter->filter.place, key);
    const WeftStatus status = is_drawtext ? check_text(filter, key, false, err) : WEFT_OK;
    return status == WEFT_OK
               ? check_text(filter, argument->value, is_drawtext && strcmp(key, "text") == 0, err)
               : status;
}

static WeftStatus check_arguments(const WeftElement *filter, WeftError *err)
{
    WeftArena arena = {0};
    WeftArgument *arguments = NULL;
    size_t count = 0;
    WeftStatus status =
        weft_arguments_parse(&arena, filter->filter.options, &arguments, &count, err);
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = check_argument(filter, &arguments[i], err);
    weft_arena_release(&arena);
    return status;
}

static bool is_pixel_filter(const WeftElement *filter)
{
    return is_in(pixel_filters, filter) && filter->pads.input_count == 1 &&
           filter->pads.output_count == 1;
}

WeftStatus weft_filter_works_frame_by_frame(const WeftElement *filter, bool *out, WeftError *err)
{
    WeftError why;
    const WeftStatus status =
        is_pixel_filter(filter) ? check_arguments(filter, &why) : WEFT_INVALID;
    *out = status == WEFT_OK;
    return status == WEFT_NO_MEMORY ? weft_fail_memory(err) : WEFT_OK;
}

/* zscale and its kin make the pixels that a later filter asks for, if that is in their graph. */
static const WeftElement *asked_across_timing(const WeftElement *filter)
{
    bool has_timing = false;
    for (const WeftElement *at = filter; !at->source && !at->native && at->pads.input_count;
         at = at->inputs[0].element) {
        if (has_timing && is_in(" scale zscale ", at))
            return at;
        if (at != filter && is_in(" format scale zscale ", at))
            break;
        has_timing |= sees_stand_ins(at);
    }
    return NULL;
}

static WeftStatus check_libavfilter(WeftLowering *l, const WeftElement *filter)
{
    const char *name = filter->filter.name, *place = filter->filter.place;
    const WeftGroup *group = weft_vertex_of(l, filter)->group;
    const bool is_timing = sees_stand_ins(filter);
    const bool is_pixel = is_pixel_filter(filter);
    if (!is_timing && !is_pixel && !is_in(source_filters, filter))
        return weft_chunking_refuse(
            l->err, "%s (%s) is run by libavfilter, and is not known to work frame by frame%s",
            name, place, strcmp(name, "yadif") == 0 ? "; bwdif can be resumed" : "");
    for (size_t pad = 0; pad < filter->pads.output_count; pad++)
        if (filter->pads.outputs[pad] != WEFT_AV_VIDEO)
            return weft_chunking_refuse(l->err,
                                        "%s (%s) takes sound along with the video; give the sound "
                                        "a %s of its own",
                                        name, place, name);
    if (group->input_count == 0 || (is_timing && is_pixel))
        return WEFT_OK;
    const WeftElement *maker = is_timing ? NULL : asked_across_timing(filter);
    if (maker || is_timing != sees_stand_ins(group->members[0]))
        return weft_chunking_refuse(l->err,
                                    "%s (%s) must not be parted from %s by a filter that changes "
                                    "times; move that to the start",
                                    name, place, (maker ? maker : group->members[0])->filter.name);
    return check_arguments(filter, l->err);
}

/* The graph of `-f lavfi` runs from its start in every chunk, so it need only be repeatable. */
static WeftStatus check_generator(WeftLowering *l, const char *graph)
{
    for (const char *at = graph; *at; at += *at != '\0') {
        const char *name = weft_token_read(l->arena, &at, ",;");
        if (!name)
            return weft_fail_memory(l->err);
        while (*name == '[' && strchr(name, ']'))
            name = strchr(name, ']') + 1 + strspn(strchr(name, ']') + 1, " ");
        const size_t length = strcspn(name, "=@[ ");
        if (!is_listed(source_filters, name, length) && !is_listed(sound_filters, name, length) &&
            !is_listed(pixel_filters, name, length) && !is_listed(timing_filters, name, length))
            return weft_chunking_refuse(
                l->err, "%.*s (-f lavfi) is not known to give the same frames on every run",
                (int)length, name);
    }
    return WEFT_OK;
}

WeftStatus weft_lower_check_chunkable(WeftLowering *l, const bool *makes_video)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < l->description->element_count && status == WEFT_OK; i++) {
        const WeftElement *element = l->description->elements[i];
        if (!makes_video[i])
            continue;
        if (element->source && strcmp(element->source->info.format, "lavfi") == 0)
            status = check_generator(l, element->source->info.url);
        else if (l->memos[i].traits & WEFT_TRAIT_FEEDBACK)
            status =
                weft_chunking_refuse(l->err,
                                     "%s (%s) remembers what it made, so each frame "
                                     "depends on all that came before",
                                     weft_filter_label(element->native), element->filter.place);
        else if (!element->source && !element->native)
            status = check_libavfilter(l, element);
    }
    return status;
}
