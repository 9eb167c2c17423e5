#include "lower/description.h"

#include <stdlib.h>
#include <string.h>

#include "plan/live/knobs.h"

void weft_description_close_files(WeftDescription *description)
{
    for (size_t i = 0; i < description->source_count; i++) {
        const WeftSource *source = description->sources[i];
        weft_raw_source_destroy(source->raw);
        if (source->puller.release)
            source->puller.release(source->puller.user);
    }
    for (size_t i = 0; i < description->sink_count; i++)
        free(description->sinks[i]->tracks);
    weft_av_destroy(description->av);
    description->av = NULL;
    description->source_count = description->sink_count = 0;
}

void weft_description_release(WeftDescription *description)
{
    for (size_t i = 0; i < description->element_count; i++)
        weft_filter_destroy(description->elements[i]->native);
    weft_description_close_files(description);
    free(description->sources);
    free(description->elements);
    free(description->sinks);
    weft_arena_release(&description->arena);
    *description = (WeftDescription){0};
}

WeftStatus weft_description_need_av(WeftDescription *description, WeftError *err)
{
    return description->av ? WEFT_OK : weft_av_create(&description->av_desc, &description->av, err);
}

WeftElement *weft_description_add_element(WeftDescription *description, const WeftAvPads *pads)
{
    WeftElement *element = WEFT_NEW(&description->arena, WeftElement, 1);
    WeftPort *inputs = WEFT_NEW(&description->arena, WeftPort, pads->input_count);
    if (!element || !inputs ||
        !WEFT_GROW(description->elements, description->element_capacity,
                   description->element_count + 1))
        return NULL;
    *element = (WeftElement){.index = description->element_count, .pads = *pads, .inputs = inputs};
    return description->elements[description->element_count++] = element;
}

WeftAvKind weft_port_kind(WeftPort port)
{
    return port.element->pads.outputs[port.pad];
}

const char *weft_kind_name(WeftAvKind kind)
{
    static const char *const names[] = {"video", "audio", "subtitle", "data", "attachment"};
    return names[kind];
}

const WeftAvStreamInfo *weft_element_stream(const WeftElement *element)
{
    return &element->source->info.streams[element->stream];
}

static void write_escaped(const char *token, WeftText *text)
{
    for (const char *c = token; *c; c++) {
        const bool at_edge = c == token || !c[1];
        if (strchr("\\'[],;", *c) || (at_edge && strchr(" \t\r\n", *c)))
            weft_text_append(text, "\\", 1);
        weft_text_append(text, c, 1);
    }
}

static void write_filter(const WeftFilterDesc *filter, WeftText *text)
{
    write_escaped(filter->name, text);
    if (filter->id) {
        weft_text_append(text, "@", 1);
        write_escaped(filter->id, text);
    }
    if (filter->options) {
        weft_text_append(text, "=", 1);
        write_escaped(filter->options, text);
    }
}

void weft_element_write(const WeftElement *element, WeftText *text)
{
    write_filter(&element->filter, text);
}

WeftKnobs *weft_element_knobs(const WeftElement *element)
{
    return element->native ? weft_filter_knobs(element->native) : NULL;
}

bool weft_element_has_live_options(const WeftElement *element)
{
    return weft_element_knobs(element) && weft_knobs_first_name(weft_element_knobs(element));
}

bool weft_element_keeps_time(const WeftElement *element)
{
    return element->pads.input_count == 1 && (element->native || element->function ||
                                              weft_av_filter_keeps_time(element->filter.name));
}

bool weft_element_may_lack(const WeftElement *element, size_t pad)
{
    const WeftFilterTiming *timing = element->native ? weft_filter_timing(element->native) : NULL;
    return pad == 1 && timing && timing->sync == WEFT_SYNC_MAIN && !timing->shortest &&
           !timing->skips_after;
}

void weft_filter_suggest(WeftSuggestion *suggestion)
{
    for (size_t i = 0; weft_filter_info_at(i); i++)
        weft_suggestion_offer(suggestion, weft_filter_info_at(i)->name);
    for (size_t i = 0; weft_av_filter_name(i); i++)
        weft_suggestion_offer(suggestion, weft_av_filter_name(i));
}

WeftStatus weft_filter_fail_unknown(const char *name, WeftError *err)
{
    WeftSuggestion suggestion = {.word = name};
    weft_filter_suggest(&suggestion);
    return weft_fail_unknown(err, &suggestion, "unknown filter '%s'%s", name,
                             weft_av_version() ? "" : " (this build has no libavfilter)");
}

static const char *keep_reason(WeftDescription *description, const WeftError *err)
{
    return weft_arena_string(&description->arena, err->message, strlen(err->message));
}

WeftStatus weft_element_demote(WeftDescription *description, WeftElement *element, WeftError *err)
{
    if (!weft_av_filter_summary(element->filter.name))
        return WEFT_UNSUPPORTED;
    weft_filter_destroy(element->native);
    element->native = NULL;
    element->why_not_native = keep_reason(description, err);
    return element->why_not_native
               ? weft_filter_clean_table(&description->arena, &element->filter, err)
               : weft_fail_memory(err);
}

static WeftStatus native_pads(WeftDescription *description, const WeftFilter *native,
                              WeftAvPads *pads, WeftError *err)
{
    const size_t inputs = weft_filter_input_count(native);
    const size_t outputs = weft_filter_output_count(native);
    WeftAvKind *kinds = WEFT_NEW(&description->arena, WeftAvKind, inputs + outputs);
    if (!kinds)
        return weft_fail_memory(err);
    for (size_t i = 0; i < inputs + outputs; i++)
        kinds[i] = WEFT_AV_VIDEO;
    *pads = (WeftAvPads){kinds, kinds + inputs, inputs, outputs};
    return WEFT_OK;
}

static WeftStatus libavfilter_pads(WeftDescription *description, const WeftFilterDesc *filter,
                                   WeftAvPads *pads, WeftError *err)
{
    WeftText builder = {0};
    char *text = NULL;
    write_filter(filter, &builder);
    WeftStatus status = weft_text_finish(&builder, &text, err);
    if (status == WEFT_OK)
        status = weft_description_need_av(description, err);
    if (status == WEFT_OK)
        status = weft_av_filter_pads(description->av, text, &description->arena, pads, err);
    free(text);
    return status;
}

/* A graph's scale flags are the default of each `scale` in it. */
static bool apply_scale_flags(WeftArena *arena, WeftFilterDesc *filter)
{
    const char *options = filter->options ? filter->options : "";
    if (!filter->scale_flags || strcmp(filter->name, "scale") != 0 || strstr(options, "flags"))
        return true;
    filter->options =
        weft_arena_printf(arena, "%s%sflags=%s", options, *options ? ":" : "", filter->scale_flags);
    return filter->options != NULL;
}

static WeftStatus add_call(WeftDescription *description, const WeftFilterDesc *desc,
                           WeftElement **out, WeftError *err)
{
    WeftAvKind *kind = WEFT_NEW(&description->arena, WeftAvKind, 1);
    if (!kind)
        return weft_fail_memory(err);
    *kind = strcmp(desc->name, "acall") == 0 ? WEFT_AV_AUDIO : WEFT_AV_VIDEO;
    const WeftProgramParts *given = &description->given;
    WeftSuggestion suggestion = {.word = desc->options ? desc->options : ""};
    for (size_t i = 0; i < given->function_count; i++) {
        weft_suggestion_offer(&suggestion, given->functions[i].name);
        if (strcmp(given->functions[i].name, suggestion.word) != 0)
            continue;
        if (!(*out = weft_description_add_element(description, &(WeftAvPads){kind, kind, 1, 1})))
            return weft_fail_memory(err);
        (*out)->filter = *desc;
        (*out)->function = &given->functions[i];
        return WEFT_OK;
    }
    return weft_fail_unknown(err, &suggestion, "%s: the program gives no function '%s'", desc->name,
                             suggestion.word);
}

WeftStatus weft_description_add_filter(WeftDescription *description, const WeftFilterDesc *desc,
                                       WeftElement **out, WeftError *err)
{
    *out = NULL;
    if (strcmp(desc->name, "call") == 0 || strcmp(desc->name, "acall") == 0)
        return add_call(description, desc, out, err);
    WeftFilterDesc filter = *desc;
    if (!apply_scale_flags(&description->arena, &filter))
        return weft_fail_memory(err);
    const bool in_libavfilter = weft_av_filter_summary(filter.name) != NULL;
    WeftFilter *native = NULL;
    const char *why = "there is no native filter of this name";
    if (weft_filter_info_find(filter.name)) {
        const WeftStatus bound = weft_filter_bind(filter.name, filter.options, &native, err);
        /* A file that an option names is part of the request. */
        if (bound == WEFT_IO)
            return err->status = WEFT_INVALID;
        if (bound != WEFT_OK && (bound != WEFT_UNSUPPORTED || !in_libavfilter))
            return bound;
        why = native ? NULL : keep_reason(description, err);
        if (!native && !why)
            return weft_fail_memory(err);
    } else if (!in_libavfilter) {
        return weft_filter_fail_unknown(filter.name, err);
    }

    WeftAvPads pads = {0};
    WeftStatus status = native ? native_pads(description, native, &pads, err)
                               : weft_filter_clean_table(&description->arena, &filter, err);
    if (status == WEFT_OK && !native)
        status = libavfilter_pads(description, &filter, &pads, err);
    WeftElement *element =
        status == WEFT_OK ? weft_description_add_element(description, &pads) : NULL;
    if (!element) {
        weft_filter_destroy(native);
        return status == WEFT_OK ? weft_fail_memory(err) : status;
    }
    element->filter = filter;
    element->native = native;
    element->why_not_native = why;
    *out = element;
    return WEFT_OK;
}

WeftStatus weft_description_append(WeftDescription *description, const WeftFilterDesc *desc,
                                   WeftPort *port, WeftError *err)
{
    WeftElement *element;
    const WeftStatus status = weft_description_add_filter(description, desc, &element, err);
    if (!element)
        return weft_fail_within(err, status, "%s", desc->place);
    element->inputs[0] = *port;
    *port = (WeftPort){element, 0};
    return WEFT_OK;
}
