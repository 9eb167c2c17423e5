/* The order of translation, its inputs, and the check that every option had an effect. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "job/arguments/translation.h"
#include "job/fractal.h"
#include "job/given.h"

WeftStatus weft_span_of(WeftTranslation *t, const WeftOptions *file, WeftAvSpan *out)
{
    const WeftOption *start = weft_option_last(file, WEFT_OPT_START);
    const WeftOption *duration = weft_option_last(file, WEFT_OPT_DURATION);
    const WeftOption *end = weft_option_last(file, WEFT_OPT_END);
    *out = (WeftAvSpan){.start_us = start ? start->number : 0,
                        .has_start = start != NULL,
                        .has_duration = duration || end};
    if (duration && duration->number < 0)
        return weft_fail(t->err, WEFT_INVALID, "%s: -t %s is negative", file->url, duration->text);
    if (duration && end)
        weft_log(t->log, WEFT_LOG_WARNING, "%s: -to has no effect beside -t", file->url);
    else if (end && end->number <= out->start_us)
        return weft_fail(t->err, WEFT_INVALID, "%s: -to %s is not after the start, %s", file->url,
                         end->text, start ? start->text : "0");
    if (out->has_duration)
        out->duration_us = duration ? duration->number : end->number - out->start_us;
    return WEFT_OK;
}

WeftStatus weft_source_named(WeftTranslation *t, const char *text, const char *what,
                             WeftSource **out, const char **specifier)
{
    const size_t count = t->description->source_count;
    char *end;
    const unsigned long index = strtoul(text, &end, 10);
    *out = NULL;
    if (!isdigit((unsigned char)*text) || (*end && *end != ':'))
        return weft_fail(t->err, WEFT_INVALID, "%s: expected the number of an input, as in 0:v",
                         what);
    if (index >= count)
        return weft_fail(t->err, WEFT_INVALID,
                         "%s: there is no input %lu; inputs count from 0, and there %s %zu", what,
                         index, count == 1 ? "is" : "are", count);
    *out = t->description->sources[index];
    *specifier = end + (*end == ':');
    return WEFT_OK;
}

/* The raw demuxers' names for what -r, -s and -pix_fmt say, which our own reader takes too. */
static void take_raw_options(WeftOptions *file, WeftAvInputDesc *desc)
{
    if (weft_plain_format(desc->format, desc->url) != WEFT_PLAIN_RAW)
        return;
    for (size_t i = 0; i < file->count; i++) {
        WeftOption *option = &file->items[i];
        if (strcmp(option->name, "framerate") == 0)
            desc->frame_rate = option->ratio;
        else if (strcmp(option->name, "video_size") == 0)
            desc->size = option->text;
        else if (strcmp(option->name, "pixel_format") == 0)
            desc->pixels = option->text;
        else
            continue;
        option->used = true;
    }
}

WeftStatus weft_describe_input(WeftTranslation *t, WeftOptions *file, WeftAvInputDesc *desc)
{
    const WeftOption *rate = weft_option_last(file, WEFT_OPT_RATE);
    const WeftOption *speed = weft_option_last(file, WEFT_OPT_READ_RATE);
    const WeftOption *from_end = weft_option_last(file, WEFT_OPT_START_FROM_END);
    *desc = (WeftAvInputDesc){
        .url = file->url,
        .format = weft_option_text(file, WEFT_OPT_FORMAT),
        .frame_rate = rate ? rate->ratio : (WeftRational){0, 0},
        .size = weft_option_text(file, WEFT_OPT_SIZE),
        .pixels = weft_option_text(file, WEFT_OPT_PIXELS),
        .sample_rate = (int32_t)weft_option_number(file, WEFT_OPT_SAMPLE_RATE, 0),
        .channels = (int32_t)weft_option_number(file, WEFT_OPT_CHANNELS, 0),
        .from_end = from_end != NULL,
        .offset_us = weft_option_number(file, WEFT_OPT_OFFSET, 0),
        .keep_times = weft_option_number(&t->command->global, WEFT_OPT_COPY_TIMES, 0) != 0,
        .loops = (int32_t)weft_option_number(file, WEFT_OPT_LOOPS, 0),
        .read_rate = speed ? (double)speed->ratio.num / speed->ratio.den
                           : (double)weft_option_number(file, WEFT_OPT_REAL_TIME, 0),
    };
    take_raw_options(file, desc);
    const WeftStatus status = weft_span_of(t, file, &desc->span);
    if (status != WEFT_OK)
        return status;
    if (from_end) {
        if (from_end->number >= 0 || desc->span.has_start || weft_option_last(file, WEFT_OPT_END))
            return weft_fail(t->err, WEFT_INVALID,
                             "%s: -sseof takes a negative time, and cannot go with -ss or -to",
                             file->url);
        desc->span.has_start = true;
        desc->span.start_us = from_end->number;
    }
    return weft_library_options(t, file, &desc->options);
}

static WeftStatus add_source(WeftTranslation *t, const WeftOptions *file, WeftAvInputDesc *desc,
                             WeftSource **out)
{
    if (desc->format && strcmp(desc->format, weft_fractal_binder.info.name) == 0)
        return weft_fractal_add(t->description, file, desc, out, t->err);
    const WeftInputDesc *given = weft_given_input(t->description, file->url);
    if (given && given->next)
        return weft_given_add_pulled(t->description, given, file, desc, out, t->err);
    if (given) {
        desc->bytes = given->bytes;
        desc->read = given->read;
        desc->read_user = given->user;
        desc->size_in_bytes = given->size;
    }
    return weft_description_add_source(t->description, desc, out, t->err);
}

static WeftStatus translate_input(WeftTranslation *t, WeftOptions *file)
{
    WeftAvInputDesc desc;
    WeftSource *source = NULL;
    WeftStatus status = weft_describe_input(t, file, &desc);
    if (status == WEFT_OK)
        status = add_source(t, file, &desc, &source);
    for (size_t i = 0; source && i < source->info.stream_count; i++) {
        const WeftStreamKey key = weft_input_key(source, i);
        WeftStreamOptions options;
        status = weft_stream_options(t, file, &key, &options);
        if (status != WEFT_OK)
            break;
        const WeftOption *codec = options.last[WEFT_OPT_CODEC];
        const WeftOption *autorotate = options.last[WEFT_OPT_AUTOROTATE];
        WeftElement *element = source->streams[i];
        element->decoder = codec ? codec->text : NULL;
        element->decoder_options = options.library;
        element->keep_orientation = autorotate && !autorotate->number;
        if (codec && !source->av && strcmp(codec->text, "rawvideo") != 0)
            return weft_fail(t->err, WEFT_INVALID, "%s: %s %s: the input holds raw video",
                             file->url, codec->written, codec->text);
    }
    return status;
}

static WeftStatus check_results_taken(WeftTranslation *t)
{
    for (const WeftOpenPad *pad = t->results; pad; pad = pad->next) {
        if (pad->taken)
            continue;
        weft_fail(t->err, WEFT_INVALID, "nothing takes [%s]; add -map '[%s]' before an output",
                  pad->label, pad->label);
        return weft_filter_text_blame(pad->graph, pad->offset, WEFT_INVALID, t->err);
    }
    return WEFT_OK;
}

WeftStatus weft_translate(WeftCommand *command, WeftDescription *description, WeftError *err)
{
    WeftTranslation t = {.command = command,
                         .description = description,
                         .arena = &description->arena,
                         .log = &description->av_desc.log,
                         .err = err};
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < command->input_count && status == WEFT_OK; i++)
        status = translate_input(&t, &command->inputs[i]);
    if (status == WEFT_OK)
        status = weft_translate_graphs(&t);
    for (size_t i = 0; i < command->output_count && status == WEFT_OK; i++)
        status = weft_translate_output(&t, &command->outputs[i]);
    return status == WEFT_OK ? check_results_taken(&t) : status;
}

static WeftStatus check_file(const WeftOptions *file, const char *takers, const WeftLog *log,
                             WeftError *err)
{
    for (size_t i = 0; i < file->count; i++) {
        const WeftOption *option = &file->items[i];
        const bool per_stream = option->flags & WEFT_OPTION_PER_STREAM;
        /* One command line often serves files with and without sound, so this is no error. */
        if (per_stream && !option->matched && !option->used) {
            weft_log(log, WEFT_LOG_WARNING, "%s: %s has no effect: there is no such stream",
                     file->url, option->written);
            continue;
        }
        /* A limit on threads is kept by whatever starts none. */
        if (option->id == WEFT_OPT_LIBRARY && !option->used && strcmp(option->name, "threads") != 0)
            return weft_fail(err, WEFT_INVALID, "%s: %s is not an option of its %s", file->url,
                             option->written, takers);
    }
    return WEFT_OK;
}

WeftStatus weft_translate_check_use(const WeftCommand *command, const WeftLog *log, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < command->input_count && status == WEFT_OK; i++)
        status = check_file(&command->inputs[i], "demuxer, or of a decoder in use", log, err);
    for (size_t i = 0; i < command->output_count && status == WEFT_OK; i++)
        status = check_file(&command->outputs[i], "muxer, or of an encoder in use", log, err);
    return status;
}
