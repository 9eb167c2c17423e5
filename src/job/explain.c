/* What a job will do. The facts are gathered as JSON, and the text is written from that. */
#include "job/explain.h"

#include <stdlib.h>

#include "job/chunks/chunks.h"
#include "nodes/kernel/kernel_node.h"

static const char *const part_kinds[] = {
    [WEFT_PART_READ] = "read",     [WEFT_PART_DECODE] = "decode",
    [WEFT_PART_KERNEL] = "kernel", [WEFT_PART_LIBAVFILTER] = "libavfilter",
    [WEFT_PART_TIMING] = "timing", [WEFT_PART_RATE] = "rate",
    [WEFT_PART_WRITE] = "write",   [WEFT_PART_FUNCTION] = "function",
};

static void add_format(WeftJson *json, json_t *parent, const char *key, const WeftAvFormat *format)
{
    char text[256];
    weft_av_format_describe(format, text, sizeof text);
    weft_json_add_text(json, parent, key, text);
}

/* The number of the part that gives the stream, or 0 if it is inside a part. */
static size_t producer_of(const WeftLowered *lowered, const WeftStream *stream)
{
    size_t number = 1;
    for (const WeftPart *part = lowered->parts; part; part = part->next, number++)
        for (size_t i = 0; i < part->output_count; i++)
            if (weft_node_output(part->node, i) == stream)
                return number;
    return 0;
}

void weft_explain_add_filter(WeftJson *json, json_t *filters, const WeftElement *element)
{
    json_t *filter = weft_json_add(json, filters, NULL, json_object());
    weft_json_add_text(json, filter, "name", element->filter.name);
    weft_json_add_text(json, filter, "options", element->filter.options);
    weft_json_add_text(json, filter, "origin", element->filter.place);
    weft_json_add_text(json, filter, "why_not_native", element->why_not_native);
    if (element->placement)
        weft_json_add_text(json, filter, "placement", element->placement);
}

static void add_filters(WeftJson *json, json_t *node, const WeftPart *part)
{
    json_t *filters = weft_json_add(json, node, "filters", json_array());
    for (size_t i = 0; i < part->filter_count; i++)
        weft_explain_add_filter(json, filters, part->filters[i]);
}

static void add_plan(WeftJson *json, json_t *node, const WeftPlanInfo *plan)
{
    json_t *passes = weft_json_add(json, node, "passes", json_array());
    for (size_t i = 0; i < plan->pass_count; i++) {
        json_t *pass = weft_json_add(json, passes, NULL, json_object());
        json_t *stages = weft_json_add(json, pass, "stages", json_array());
        for (size_t j = 0; j < plan->passes[i].stage_count; j++)
            weft_json_add_text(json, stages, NULL, plan->passes[i].stages[j]);
    }
    json_t *conversions = weft_json_add(json, node, "conversions", json_array());
    for (size_t i = 0; i < plan->conversion_count; i++) {
        json_t *conversion = weft_json_add(json, conversions, NULL, json_object());
        weft_json_add_text(json, conversion, "from", plan->conversions[i].from);
        weft_json_add_text(json, conversion, "to", plan->conversions[i].to);
        weft_json_add_text(json, conversion, "why", plan->conversions[i].why);
    }
    json_t *shared = weft_json_add(json, node, "shared_planes", json_array());
    for (int plane = 0; plane < WEFT_MAX_PLANES; plane++)
        if (plan->shared_planes & (1U << plane))
            weft_json_add(json, shared, NULL, json_integer(plane));
}

static void add_core(WeftJson *json, json_t *node, const WeftCore *core)
{
    json_t *entry = weft_json_add(json, node, "core", json_object());
    weft_json_add_text(json, entry, "id", core->id_text);
    weft_json_add(json, entry, "max_width", json_integer(core->max_width));
    weft_json_add(json, entry, "any_size", json_boolean(core->any_size));
    if (core->any_size) {
        weft_json_add(json, entry, "min_width", json_integer(core->least_size[0]));
        weft_json_add(json, entry, "min_height", json_integer(core->least_size[1]));
    }
    weft_json_add(json, entry, "words_in", json_integer((json_int_t)core->input.words));
    weft_json_add(json, entry, "words_out", json_integer((json_int_t)core->output.words));
}

static void add_track(WeftJson *json, json_t *tracks, const WeftRoute *route)
{
    const WeftElement *from = route->track->from.element;
    const WeftAvKind kind = route->track->desc.kind;
    const bool discards = !route->av && route->sink->plain == WEFT_PLAIN_NULL;
    json_t *track = weft_json_add(json, tracks, NULL, json_object());
    weft_json_add_text(json, track, "kind", weft_kind_name(kind));
    weft_json_add_text(json, track, "action",
                       route->copied        ? "copy"
                       : route->sink->taker ? "give"
                       : discards           ? "discard"
                       : route->av          ? "encode"
                                            : "store");
    weft_json_add_text(json, track, "codec",
                       route->copied ? weft_element_stream(from)->codec
                       : route->av   ? weft_av_track_codec(route->av)
                                     : "rawvideo");
    weft_json_add(json, track, "stream",
                  from->source
                      ? json_sprintf("%u:%u", (unsigned)from->source->index, (unsigned)from->stream)
                      : json_null());
    weft_json_add_text(json, track, "why", route->why);
    if (!route->copied && kind <= WEFT_AV_AUDIO)
        add_format(json, track, "format", &route->format);
    if (route->convert_why && !route->converts)
        weft_json_add_text(json, track, "swscale", route->convert_why);
}

static void add_part(WeftJson *json, json_t *nodes, const WeftLowered *lowered,
                     const WeftPart *part)
{
    json_t *node = weft_json_add(json, nodes, NULL, json_object());
    weft_json_add(json, node, "id", json_integer((json_int_t)json_array_size(nodes)));
    weft_json_add_text(json, node, "kind", part_kinds[part->kind]);
    weft_json_add_text(json, node, "name", part->title);
    json_t *inputs = weft_json_add(json, node, "inputs", json_array());
    for (size_t i = 0; i < part->input_count; i++)
        weft_json_add(json, inputs, NULL,
                      json_integer((json_int_t)producer_of(lowered, part->inputs[i])));
    if (part->gives)
        add_format(json, node, "gives", part->gives);
    if (part->kind == WEFT_PART_KERNEL || part->kind == WEFT_PART_LIBAVFILTER)
        add_filters(json, node, part);
    if (part->kind == WEFT_PART_KERNEL) {
        weft_json_add_text(json, node, "device", weft_device_name(lowered->device));
        weft_json_add(json, node, "stays_on_card",
                      json_boolean(weft_kernel_node_stays_on_card(part->node)));
        add_plan(json, node, weft_plan_info(weft_kernel_node_plan(part->node)));
        if (weft_kernel_node_core(part->node))
            add_core(json, node, weft_kernel_node_core(part->node));
    }
    json_t *tracks = part->route_count ? weft_json_add(json, node, "tracks", json_array()) : NULL;
    for (size_t i = 0; i < part->route_count; i++)
        add_track(json, tracks, &part->routes[i]);
}

void weft_explain_add_parts(WeftJson *json, json_t *parent, const WeftLowered *lowered)
{
    json_t *nodes = weft_json_add(json, parent, "nodes", json_array());
    for (const WeftPart *part = lowered->parts; part; part = part->next)
        add_part(json, nodes, lowered, part);
}

#define INDENT "                 "

static void render_core(const json_t *core, WeftText *text)
{
    weft_text_printf(text, INDENT "one stream on fpga, as the accelerator %s\n",
                     weft_json_text(core, "id"));
    weft_text_printf(text, INDENT "  %d words of 64 bytes in, and %d out\n",
                     (int)json_integer_value(json_object_get(core, "words_in")),
                     (int)json_integer_value(json_object_get(core, "words_out")));
    if (json_is_true(json_object_get(core, "any_size")))
        weft_text_printf(
            text, INDENT "  it also takes other sizes, from %dx%d on and up to %d pixels wide\n",
            (int)json_integer_value(json_object_get(core, "min_width")),
            (int)json_integer_value(json_object_get(core, "min_height")),
            (int)json_integer_value(json_object_get(core, "max_width")));
}

static void render_plan(const json_t *node, WeftText *text)
{
    const json_t *passes = json_object_get(node, "passes"), *item, *stage;
    size_t i, j;
    json_array_foreach (json_object_get(node, "conversions"), i, item)
        weft_text_printf(text, INDENT "converts %s to %s: %s\n", weft_json_text(item, "from"),
                         weft_json_text(item, "to"), weft_json_text(item, "why"));
    if (json_object_get(node, "core"))
        render_core(json_object_get(node, "core"), text);
    json_array_foreach (passes, i, item) {
        const json_t *stages = json_object_get(item, "stages");
        weft_text_printf(text, INDENT "pass %zu of %zu on %s", i + 1, json_array_size(passes),
                         weft_json_text(node, "device"));
        if (json_array_size(stages) > 1)
            weft_text_printf(text, ", with %zu stages fused", json_array_size(stages));
        weft_text_printf(text, ":\n");
        json_array_foreach (stages, j, stage)
            weft_text_printf(text, INDENT "  %s\n", json_string_value(stage));
    }
    json_array_foreach (json_object_get(node, "shared_planes"), i, item)
        weft_text_printf(text, INDENT "plane %d is shared with the input, not copied\n",
                         (int)json_integer_value(item));
    if (json_is_true(json_object_get(node, "stays_on_card")))
        weft_text_printf(text, INDENT "its frames stay on the card\n");
}

static void render_track(const json_t *track, WeftText *text)
{
    const char *action = weft_json_text(track, "action"), *codec = weft_json_text(track, "codec");
    const char *stream = weft_json_text(track, "stream"), *format = weft_json_text(track, "format");
    weft_text_printf(text, INDENT "%s%s%s", weft_json_text(track, "kind"), stream ? " " : "",
                     stream ? stream : "");
    switch (*action) {
    case 'c':
        weft_text_printf(text, " is copied (%s): %s\n", codec, weft_json_text(track, "why"));
        return;
    case 'e':
        weft_text_printf(text, " is encoded with %s%s%s: %s\n", codec, format ? " from " : "",
                         format ? format : "", weft_json_text(track, "why"));
        break;
    case 'g':
        weft_text_printf(text, " goes to the program as %s\n", format);
        break;
    default:
        weft_text_printf(text, *action == 'd' ? " is discarded (%s)\n" : " is stored as %s\n",
                         format);
    }
    if (weft_json_text(track, "swscale"))
        weft_text_printf(text, INDENT "  swscale converts it first: %s\n",
                         weft_json_text(track, "swscale"));
}

static void render_node(const json_t *node, WeftText *text)
{
    const json_t *inputs = json_object_get(node, "inputs"), *item;
    const json_int_t id = json_integer_value(json_object_get(node, "id"));
    weft_text_printf(text, "%2d  %-12s %s", (int)id, weft_json_text(node, "kind"),
                     weft_json_text(node, "name"));
    /* Reading the line above goes without saying. */
    const bool plain =
        json_array_size(inputs) == 1 && json_integer_value(json_array_get(inputs, 0)) == id - 1;
    size_t i, shown = 0;
    json_array_foreach (inputs, i, item)
        if (!plain && json_integer_value(item) > 0)
            weft_text_printf(text, "%s%d", shown++ ? ", " : "  <- ", (int)json_integer_value(item));
    weft_text_printf(text, "\n");

    json_array_foreach (json_object_get(node, "filters"), i, item) {
        const char *name = weft_json_text(item, "name");
        if (weft_json_text(item, "placement"))
            weft_text_printf(text, INDENT "%s (%s) copies no pixels: %s\n", name,
                             weft_json_text(item, "origin"), weft_json_text(item, "placement"));
        else if (weft_json_text(item, "why_not_native"))
            weft_text_printf(text, INDENT "%s (%s) is not fused: %s\n", name,
                             weft_json_text(item, "origin"),
                             weft_json_text(item, "why_not_native"));
    }
    render_plan(node, text);
    json_array_foreach (json_object_get(node, "tracks"), i, item)
        render_track(item, text);
    if (weft_json_text(node, "gives"))
        weft_text_printf(text, INDENT "gives %s\n", weft_json_text(node, "gives"));
}

void weft_explain_render_parts(const json_t *parent, WeftText *text)
{
    size_t i;
    const json_t *node;
    json_array_foreach (json_object_get(parent, "nodes"), i, node)
        render_node(node, text);
}

static void render(const json_t *root, WeftText *text)
{
    const char *device = weft_json_text(root, "device");
    const int threads = (int)json_integer_value(json_object_get(root, "threads"));
    weft_text_printf(text, "Device: %s. Threads: %d.\n", device ? device : "none is needed",
                     threads);
    if (weft_json_text(root, "device_why"))
        weft_text_printf(text, "Why: %s.\n", weft_json_text(root, "device_why"));
    weft_text_printf(text, "\n");
    weft_explain_render_parts(root, text);
    weft_chunks_render(root, text);
}

WeftStatus weft_job_explain(const WeftJob *job, WeftStyle style, char **out, WeftError *err)
{
    *out = NULL;
    const WeftDevice *device = job->lowered.device;
    WeftJson json = weft_json_begin();
    weft_json_add_text(&json, json.root, "device", device ? weft_device_name(device) : NULL);
    weft_json_add_text(&json, json.root, "device_why", job->lowered.device_why);
    const WeftEstimate *times = &job->lowered.estimate;
    if (times->gpu_s > 0)
        weft_json_add(&json, json.root, "estimate",
                      json_pack("{s:f, s:f}", "cpu_s", times->cpu_s, "gpu_s", times->gpu_s));
    weft_json_add(&json, json.root, "threads", json_integer(job->threads));
    weft_explain_add_parts(&json, json.root, &job->lowered);
    const WeftStatus status = job->chunks ? weft_chunks_explain(job, &json, err) : WEFT_OK;
    if (status == WEFT_OK)
        return weft_json_finish(&json, style, render, out, err);
    json_decref(json.root);
    return status;
}
