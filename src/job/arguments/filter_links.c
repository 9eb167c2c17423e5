/* Adding a written filter graph to the description, linked as FFmpeg links it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "job/arguments/translation.h"

typedef struct PadList {
    WeftOpenPad *first, **tail;
} PadList;

typedef struct Linker {
    WeftTranslation *t;
    WeftFilterText *graph;
    PadList inputs, outputs;
    size_t filter_count;
} Linker;

static WeftStatus blame(WeftTranslation *t, const WeftOpenPad *pad)
{
    return weft_filter_text_blame(pad->graph, pad->offset, WEFT_INVALID, t->err);
}

static WeftStatus connect_pad(WeftTranslation *t, WeftOpenPad *input, WeftPort from)
{
    const WeftAvKind wanted = input->element->pads.inputs[input->pad];
    if (weft_port_kind(from) != wanted) {
        weft_fail(t->err, WEFT_INVALID, "'%s' takes %s, but is given %s",
                  input->element->filter.name, weft_kind_name(wanted),
                  weft_kind_name(weft_port_kind(from)));
        return blame(t, input);
    }
    input->element->inputs[input->pad] = from;
    input->taken = true;
    return WEFT_OK;
}

static WeftStatus link_pads(WeftTranslation *t, WeftOpenPad *input, WeftOpenPad *output)
{
    output->taken = true;
    return connect_pad(t, input, (WeftPort){output->element, output->pad});
}

/* Lists a filter's pads on one side; its labels go to the first of them. */
static WeftStatus list_pads(Linker *k, const WeftWrittenFilter *written, WeftElement *element,
                            bool inputs)
{
    PadList *list = inputs ? &k->inputs : &k->outputs;
    const WeftLabel *label = inputs ? written->inputs : written->outputs;
    const size_t count = inputs ? element->pads.input_count : element->pads.output_count;
    for (size_t i = 0; i < count; i++) {
        WeftOpenPad *pad = *list->tail = WEFT_NEW(k->t->arena, WeftOpenPad, 1);
        if (!pad)
            return weft_fail_memory(k->t->err);
        *pad = (WeftOpenPad){.element = element,
                             .pad = i,
                             .label = label ? label->name : NULL,
                             .graph = k->graph,
                             .offset = label ? label->offset : written->offset};
        list->tail = &pad->next;
        label = label ? label->next : NULL;
    }
    if (!label)
        return WEFT_OK;
    weft_fail(k->t->err, WEFT_INVALID, "'%s' has %zu %s%s, so there is none for [%s]",
              written->name, count, inputs ? "input" : "output", count == 1 ? "" : "s",
              label->name);
    return weft_filter_text_blame(k->graph, label->offset, WEFT_INVALID, k->t->err);
}

static WeftOpenPad *next_unlabelled(WeftOpenPad *pad)
{
    while (pad && (pad->label || pad->taken))
        pad = pad->next;
    return pad;
}

/* Adds one filter. After a comma, the outputs from `*carried` on feed its unlabelled inputs. */
static WeftStatus add_filter(Linker *k, const WeftWrittenFilter *written, const char *scale_flags,
                             WeftOpenPad **carried)
{
    WeftTranslation *t = k->t;
    const WeftFilterDesc desc = {
        .name = written->name,
        .id = written->id,
        .options = written->options,
        .place = weft_filter_text_place(t->arena, k->graph, written->offset),
        .scale_flags = scale_flags,
        .graph = k->graph,
        .position = k->filter_count++,
    };
    if (!desc.place)
        return weft_fail_memory(t->err);
    WeftElement *element;
    WeftStatus status = weft_description_add_filter(t->description, &desc, &element, t->err);
    if (status != WEFT_OK)
        return weft_filter_text_blame(k->graph, written->offset, status, t->err);

    WeftOpenPad **inputs = k->inputs.tail, **outputs = k->outputs.tail;
    status = list_pads(k, written, element, true);
    WeftOpenPad *from = written->follows_comma ? next_unlabelled(*carried) : NULL;
    for (WeftOpenPad *to = next_unlabelled(*inputs); from && to && status == WEFT_OK;
         from = next_unlabelled(from), to = next_unlabelled(to))
        status = link_pads(t, to, from);
    if (status == WEFT_OK)
        status = list_pads(k, written, element, false);
    *carried = *outputs;
    return status;
}

static WeftOpenPad *find_label(WeftOpenPad *pad, const char *label)
{
    while (pad && (pad->taken || !pad->label || strcmp(pad->label, label) != 0))
        pad = pad->next;
    return pad;
}

static WeftStatus read_graph(WeftTranslation *t, const WeftOption *option, WeftFilterText *graph)
{
    *graph = (WeftFilterText){.origin = option->written, .text = option->text};
    if (option->flags & WEFT_OPTION_SCRIPT) {
        char *text;
        size_t size;
        const WeftStatus status =
            weft_file_read_text(option->text, WEFT_MAX_FILTER_SCRIPT, &text, &size, t->err);
        if (status != WEFT_OK)
            return weft_fail_within(t->err, status == WEFT_IO ? WEFT_INVALID : status, "%s",
                                    option->written);
        graph->origin = option->text;
        graph->text = weft_arena_string(t->arena, text, size);
        free(text);
        if (!graph->text)
            return weft_fail_memory(t->err);
    }
    return weft_filter_text_parse(t->arena, graph, t->err);
}

/* Adds the filters and the links within the graph. The pads that are not `taken` are open. */
static WeftStatus add_graph(WeftTranslation *t, const WeftOption *option, const char *scale_flags,
                            Linker *k)
{
    *k = (Linker){.t = t,
                  .graph = WEFT_NEW(t->arena, WeftFilterText, 1),
                  .inputs.tail = &k->inputs.first,
                  .outputs.tail = &k->outputs.first};
    if (!k->graph)
        return weft_fail_memory(t->err);
    WeftStatus status = read_graph(t, option, k->graph);
    if (k->graph->sws_flags)
        scale_flags = k->graph->sws_flags;
    WeftOpenPad *carried = NULL;
    for (const WeftWrittenFilter *f = k->graph->first; f && status == WEFT_OK; f = f->next)
        status = add_filter(k, f, scale_flags, &carried);
    for (WeftOpenPad *to = k->inputs.first; to && status == WEFT_OK; to = to->next) {
        WeftOpenPad *from = to->label ? find_label(k->outputs.first, to->label) : NULL;
        if (from)
            status = link_pads(t, to, from);
    }
    return status;
}

WeftStatus weft_translate_read_graph(WeftDescription *description, const WeftOption *option,
                                     bool binds, WeftFilterText *out, WeftError *err)
{
    WeftTranslation t = {.description = description,
                         .arena = &description->arena,
                         .log = &description->av_desc.log,
                         .err = err};
    if (!binds)
        return read_graph(&t, option, out);
    Linker k;
    const WeftStatus status = add_graph(&t, option, NULL, &k);
    if (k.graph)
        *out = *k.graph;
    return status;
}

static size_t count_open(WeftOpenPad *pad, WeftOpenPad **last)
{
    size_t count = 0;
    for (; pad; pad = pad->next) {
        if (!pad->taken) {
            *last = pad;
            count++;
        }
    }
    return count;
}

WeftStatus weft_translate_chain(WeftTranslation *t, const WeftOption *option,
                                const char *scale_flags, WeftPort *port)
{
    Linker k;
    WeftStatus status = add_graph(t, option, scale_flags, &k);
    if (status != WEFT_OK)
        return status;
    WeftOpenPad *input = NULL, *output = NULL;
    const size_t inputs = count_open(k.inputs.first, &input);
    const size_t outputs = count_open(k.outputs.first, &output);
    if (!input || !output || inputs > 1 || outputs > 1) {
        weft_fail(t->err, WEFT_INVALID,
                  "%s needs one open input and one open output, but this graph has %zu and %zu; "
                  "use -filter_complex for other shapes",
                  option->written, inputs, outputs);
        const WeftOpenPad *extra = inputs > 1 ? input : outputs > 1 ? output : NULL;
        return weft_filter_text_blame(k.graph, extra ? extra->offset : 0, WEFT_INVALID, t->err);
    }
    const WeftAvKind kind = weft_port_kind(*port);
    status = connect_pad(t, input, *port);
    *port = (WeftPort){output->element, output->pad};
    if (status != WEFT_OK || weft_port_kind(*port) == kind)
        return status;
    weft_fail(t->err, WEFT_INVALID, "%s must give %s, but '%s' gives %s; use -filter_complex",
              option->written, weft_kind_name(kind), output->element->filter.name,
              weft_kind_name(weft_port_kind(*port)));
    return blame(t, output);
}

bool weft_stream_is_filtered(const WeftDescription *description, const WeftElement *stream)
{
    for (size_t i = 0; i < description->element_count; i++) {
        const WeftElement *element = description->elements[i];
        for (size_t pad = 0; pad < element->pads.input_count; pad++)
            if (element->inputs[pad].element == stream)
                return true;
    }
    return false;
}

/* The first stream of the pad's kind that fits; a cover only if nothing else does. */
static WeftStatus find_stream(WeftTranslation *t, const WeftSource *source, const char *specifier,
                              const WeftOpenPad *pad, WeftElement **out)
{
    const WeftAvKind kind = pad->element->pads.inputs[pad->pad];
    if (weft_kind_disabled(&t->command->inputs[source->index], kind))
        return WEFT_OK;
    for (size_t i = 0; i < source->info.stream_count; i++) {
        const WeftStreamKey key = weft_input_key(source, i);
        bool matches;
        const WeftStatus status = weft_specifier_match(specifier, &key, &matches, t->err);
        if (status != WEFT_OK)
            return status;
        if (!matches || key.kind != kind ||
            (!pad->label && weft_stream_is_filtered(t->description, source->streams[i])))
            continue;
        if (!*out || (weft_element_stream(*out)->is_cover && !key.is_cover))
            *out = source->streams[i];
    }
    return WEFT_OK;
}

static WeftStatus fail_label(WeftTranslation *t, const Linker *k, const WeftOpenPad *pad)
{
    WeftSuggestion suggestion = {.word = pad->label};
    for (const WeftOpenPad *output = k->outputs.first; output; output = output->next) {
        if (output->label && strcmp(output->label, pad->label) == 0)
            return weft_fail(t->err, WEFT_INVALID,
                             "[%s] is already taken; use split or asplit to read it twice",
                             pad->label);
        if (output->label && !output->taken)
            weft_suggestion_offer(&suggestion, output->label);
    }
    return weft_fail_unknown(t->err, &suggestion, "no filter gives [%s]", pad->label);
}

static WeftStatus feed_input(WeftTranslation *t, const Linker *k, WeftOpenPad *pad)
{
    WeftOpenPad *earlier = pad->label ? find_label(t->results, pad->label) : NULL;
    if (earlier)
        return link_pads(t, pad, earlier);
    const char *kind = weft_kind_name(pad->element->pads.inputs[pad->pad]);
    WeftElement *stream = NULL;
    WeftStatus status = WEFT_OK;
    if (!pad->label) {
        for (size_t i = 0; i < t->description->source_count && status == WEFT_OK; i++)
            status = find_stream(t, t->description->sources[i], "", pad, &stream);
        if (!stream)
            weft_fail(t->err, WEFT_INVALID, "no %s stream is left for input %zu of '%s'", kind,
                      pad->pad + 1, pad->element->filter.name);
    } else if (isdigit((unsigned char)*pad->label)) {
        WeftSource *source;
        const char *specifier;
        status = weft_source_named(t, pad->label, pad->label, &source, &specifier);
        if (source)
            status = find_stream(t, source, specifier, pad, &stream);
        if (source && status == WEFT_OK && !stream)
            weft_fail(t->err, WEFT_INVALID, "%s has no %s stream that matches [%s]",
                      source->info.url, kind, pad->label);
    } else {
        fail_label(t, k, pad);
    }
    return stream && status == WEFT_OK ? connect_pad(t, pad, (WeftPort){stream, 0}) : blame(t, pad);
}

WeftStatus weft_translate_graphs(WeftTranslation *t)
{
    const WeftOptions *global = &t->command->global;
    const char *scale_flags = weft_option_text(&t->command->outputs[0], WEFT_OPT_SCALE_FLAGS);
    WeftOpenPad **tail = &t->results;
    for (size_t i = 0; i < global->count; i++) {
        if (global->items[i].id != WEFT_OPT_GRAPH)
            continue;
        Linker k;
        WeftStatus status = add_graph(t, &global->items[i], scale_flags, &k);
        for (WeftOpenPad *pad = k.inputs.first; pad && status == WEFT_OK; pad = pad->next)
            if (!pad->taken)
                status = feed_input(t, &k, pad);
        if (status != WEFT_OK)
            return status;
        for (*tail = k.outputs.first; *tail;)
            tail = &(*tail)->next;
    }
    return WEFT_OK;
}
