/* What libavfilter's filters are called, and the options and pads that each has. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/eval.h>
#include <libavutil/opt.h>

#include "nodes/ffmpeg/filter/filtering.h"

enum { MOST_PADS = 4096 };

const char *weft_av_filter_name(size_t index)
{
    void *cursor = NULL;
    const AVFilter *filter;
    while ((filter = av_filter_iterate(&cursor)) && index > 0)
        index--;
    return filter ? filter->name : NULL;
}

const char *weft_av_filter_summary(const char *name)
{
    const AVFilter *filter = avfilter_get_by_name(name);
    return !filter ? NULL : filter->description ? filter->description : "";
}

bool weft_av_filter_keeps_time(const char *name)
{
    /* One that libavfilter can switch off unaided must work frame by frame. So do these. */
    static const char others[] =
        "acopy,anull,aselect,ashowinfo,asplit,astats,bbox,blackframe,colorspace,copy,crop,"
        "cropdetect,extractplanes,format,hflip,noformat,null,pad,scale,select,setdar,setfield,"
        "setparams,setrange,setsar,showinfo,shuffleplanes,signalstats,split,subtitles,ass,"
        "transpose,vflip,volumedetect,zscale,hqdn3d,eq,v360";
    const AVFilter *filter = avfilter_get_by_name(name);
    return filter && ((filter->flags & AVFILTER_FLAG_SUPPORT_TIMELINE_GENERIC) ||
                      weft_av_is_one_of(name, others));
}

bool weft_av_filter_takes_command(const char *name, const char *command)
{
    const AVFilter *filter = avfilter_get_by_name(name);
    if (!filter)
        return false;
    if (strcmp(command, "enable") == 0)
        return filter->flags & AVFILTER_FLAG_SUPPORT_TIMELINE;
    /* Older releases of overlay take these without marking them. */
    if (strcmp(command, "ping") == 0 ||
        (strcmp(name, "overlay") == 0 && weft_av_is_one_of(command, "x,y")))
        return true;
    const AVClass *kind = filter->priv_class;
    return kind &&
           av_opt_find(&kind, command, NULL, AV_OPT_FLAG_RUNTIME_PARAM, AV_OPT_SEARCH_FAKE_OBJ);
}

typedef enum Stored { AS_INTEGER, AS_DOUBLE, AS_TEXT, AS_OTHER } Stored;

static const struct {
    enum AVOptionType type;
    Stored stored;
    const char *name;
} option_types[] = {
    {AV_OPT_TYPE_FLAGS, AS_INTEGER, "flags"},
    {AV_OPT_TYPE_INT, AS_INTEGER, "integer"},
    {AV_OPT_TYPE_INT64, AS_INTEGER, "integer"},
    {AV_OPT_TYPE_UINT64, AS_INTEGER, "integer"},
    {AV_OPT_TYPE_BOOL, AS_INTEGER, "boolean"},
    {AV_OPT_TYPE_DOUBLE, AS_DOUBLE, "number"},
    {AV_OPT_TYPE_FLOAT, AS_DOUBLE, "number"},
    {AV_OPT_TYPE_RATIONAL, AS_DOUBLE, "ratio"},
    {AV_OPT_TYPE_STRING, AS_TEXT, "text"},
    {AV_OPT_TYPE_IMAGE_SIZE, AS_TEXT, "size"},
    {AV_OPT_TYPE_VIDEO_RATE, AS_TEXT, "rate"},
    {AV_OPT_TYPE_COLOR, AS_TEXT, "colour"},
    {AV_OPT_TYPE_CHLAYOUT, AS_TEXT, "channel layout"},
    {AV_OPT_TYPE_DURATION, AS_OTHER, "duration"},
    {AV_OPT_TYPE_PIXEL_FMT, AS_OTHER, "pixel format"},
    {AV_OPT_TYPE_SAMPLE_FMT, AS_OTHER, "sample format"},
};

static bool describe_option(const AVClass *kind, const AVOption *option, WeftArena *arena,
                            WeftAvFilterOption *out)
{
    *out = (WeftAvFilterOption){option->name, "value", option->help ? option->help : "", "", ""};
    Stored stored = AS_OTHER;
    for (size_t i = 0; i < WEFT_COUNT(option_types); i++)
        if (option_types[i].type == option->type) {
            out->type = option_types[i].name;
            stored = option_types[i].stored;
        }
    if (stored == AS_INTEGER)
        out->fallback = weft_arena_printf(arena, "%" PRId64, option->default_val.i64);
    else if (stored == AS_DOUBLE)
        out->fallback = weft_arena_printf(arena, "%g", option->default_val.dbl);
    else if (stored == AS_TEXT && option->default_val.str)
        out->fallback = option->default_val.str;

    for (const AVOption *named = NULL; option->unit && (named = av_opt_next(&kind, named));) {
        if (named->type != AV_OPT_TYPE_CONST || !named->unit ||
            strcmp(named->unit, option->unit) != 0)
            continue;
        if (stored == AS_INTEGER && named->default_val.i64 == option->default_val.i64)
            out->fallback = named->name;
        out->choices = weft_arena_printf(arena, "%s%s%s", out->choices, out->choices[0] ? "|" : "",
                                         named->name);
        if (!out->choices)
            return false;
    }
    return out->fallback;
}

static WeftStatus fail_unknown_filter(const char *name, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    void *cursor = NULL;
    for (const AVFilter *filter; (filter = av_filter_iterate(&cursor));)
        weft_suggestion_offer(&suggestion, filter->name);
    return weft_fail_unknown(err, &suggestion, "unknown filter '%s'", name);
}

WeftStatus weft_av_filter_options(const char *name, WeftArena *arena, WeftAvFilterOption **out,
                                  size_t *count, WeftError *err)
{
    *out = NULL;
    *count = 0;
    const AVFilter *filter = avfilter_get_by_name(name);
    if (!filter)
        return fail_unknown_filter(name, err);
    const AVClass *kind = filter->priv_class;
    size_t room = 1;
    for (const AVOption *option = NULL; kind && (option = av_opt_next(&kind, option));)
        room++;
    if (!(*out = WEFT_NEW(arena, WeftAvFilterOption, room)))
        return weft_fail_memory(err);
    for (const AVOption *option = NULL; kind && (option = av_opt_next(&kind, option));)
        if (option->type != AV_OPT_TYPE_CONST &&
            !describe_option(kind, option, arena, &(*out)[(*count)++]))
            return weft_fail_memory(err);
    return WEFT_OK;
}

WeftAvKind weft_av_pad_kind(const AVFilterInOut *pad, bool is_input)
{
    const AVFilterContext *filter = pad->filter_ctx;
    const AVFilterPad *pads = is_input ? filter->input_pads : filter->output_pads;
    return avfilter_pad_get_type(pads, pad->pad_idx) == AVMEDIA_TYPE_AUDIO ? WEFT_AV_AUDIO
                                                                           : WEFT_AV_VIDEO;
}

static WeftAvKind *list_kinds(const AVFilterInOut *first, bool is_input, WeftArena *arena,
                              size_t *count)
{
    for (const AVFilterInOut *pad = first; pad; pad = pad->next)
        ++*count;
    WeftAvKind *kinds = WEFT_NEW(arena, WeftAvKind, *count + 1), *at = kinds;
    for (const AVFilterInOut *pad = first; pad && kinds; pad = pad->next)
        *at++ = weft_av_pad_kind(pad, is_input);
    return kinds;
}

/* libavfilter says which option it did not know only in its message, between quotes. */
static WeftStatus fail_unknown_option(WeftAvScope *scope, const AVFilter *filter, WeftError *err)
{
    char cause[WEFT_AV_CAUSE_SIZE];
    weft_av_take_cause(scope, cause);
    char *word = strchr(cause, '\''), *end = word ? strchr(++word, '\'') : NULL;
    if (!end)
        return weft_fail(err, WEFT_INVALID, "%s: %s", filter->name, cause);
    *end = '\0';
    WeftSuggestion suggestion = {.word = word};
    const AVClass *kind = filter->priv_class;
    for (const AVOption *option = NULL; kind && (option = av_opt_next(&kind, option));)
        if (option->type != AV_OPT_TYPE_CONST)
            weft_suggestion_offer(&suggestion, option->name);
    return weft_fail_unknown(err, &suggestion, "%s has no option '%s'", filter->name, word);
}

/* The option that a value without a name stands for. Aliases share a place. */
static const char *option_at(const AVClass *kind, int position)
{
    int offset = -1;
    for (const AVOption *option = NULL; (option = av_opt_next(&kind, option));) {
        if (option->type == AV_OPT_TYPE_CONST || option->offset == offset)
            continue;
        offset = option->offset;
        if (position-- == 0)
            return option->name;
    }
    return "";
}

/* As a numeric option reads it; 0 for what libavfilter will refuse in its own words. */
static double evaluate(const char *text)
{
    static const char *const names[] = {"max", NULL};
    static const double values[] = {HUGE_VAL, 0};
    enum { UNHEARD = AV_LOG_TRACE }; /* Added to the level of its complaints. */
    double number;
    return av_expr_parse_and_eval(&number, text, names, values, NULL, NULL, NULL, NULL, NULL,
                                  UNHEARD, NULL) < 0
               ? 0
               : number;
}

/* The product of the options that count pads, as in concat=n=3:v=1:a=2. libavfilter makes pads one
 * at a time, and takes minutes over millions. */
static double count_pads(const AVFilter *filter, const char *options)
{
    double segments = 1, kinds = 0;
    char *key, *value;
    for (int position = 0;
         *options &&
         av_opt_get_key_value(&options, "=", ":", AV_OPT_FLAG_IMPLICIT_KEY, &key, &value) >= 0;
         position++, options += *options != '\0') {
        const char *name = key ? key : option_at(filter->priv_class, position);
        if (weft_av_is_one_of(name, "inputs,nb_inputs,outputs,nb_outputs,n"))
            segments = evaluate(value);
        else if (weft_av_is_one_of(name, "v,a"))
            kinds += evaluate(value);
        av_free(key);
        av_free(value);
    }
    return segments * WEFT_MAX(kinds, 1);
}

static WeftStatus check_pad_count(const AVFilter *filter, const char *text, WeftError *err)
{
    const char *escaped = strchr(text, '=');
    if (!escaped++ || !filter->priv_class ||
        !(filter->flags & (AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_DYNAMIC_OUTPUTS)))
        return WEFT_OK;
    char *options = av_get_token(&escaped, "[],;");
    if (!options)
        return weft_fail_memory(err);
    const double count = count_pads(filter, options);
    av_free(options);
    if (count > MOST_PADS)
        return weft_fail(err, WEFT_INVALID, "%s: a filter may have at most %d inputs or outputs",
                         filter->name, MOST_PADS);
    return WEFT_OK;
}

WeftStatus weft_av_filter_pads(WeftAv *av, const char *text, WeftArena *arena, WeftAvPads *out,
                               WeftError *err)
{
    *out = (WeftAvPads){0};
    const char *name = weft_arena_string(arena, text, strcspn(text, "=@"));
    if (!name)
        return weft_fail_memory(err);
    const AVFilter *filter = avfilter_get_by_name(name);
    if (!filter)
        return fail_unknown_filter(name, err);
    WeftStatus status = check_pad_count(filter, text, err);
    if (status != WEFT_OK)
        return status;
    AVFilterGraph *graph = avfilter_graph_alloc();
    if (!graph)
        return weft_fail_memory(err);

    weft_av_enter(&av->general);
    weft_av_set_quiet(&av->general, true);
    graph->nb_threads = 1;
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    const int code = avfilter_graph_parse2(graph, text, &inputs, &outputs);
    if (code == AVERROR_OPTION_NOT_FOUND)
        status = fail_unknown_option(&av->general, filter, err);
    else if (code < 0)
        status = weft_av_fail(&av->general, err, WEFT_INVALID, code, "%s", name);
    else if (!(out->inputs = list_kinds(inputs, true, arena, &out->input_count)) ||
             !(out->outputs = list_kinds(outputs, false, arena, &out->output_count)))
        status = weft_fail_memory(err);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    avfilter_graph_free(&graph);
    weft_av_set_quiet(&av->general, false);
    return status;
}
