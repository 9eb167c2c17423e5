/* Drawing a graph or a job in Graphviz's language, from the JSON that describes it. */
#include <stdlib.h>
#include <string.h>
#include <weft/graph.h>
#include <weft/job.h>

#include "base/json.h"

enum { LONGEST_LABEL = 60 };

static const char preamble[] =
    "digraph frameweft {\n"
    "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#f1f3f5\", "
    "fontname=Helvetica, fontsize=11];\n"
    "  edge [fontname=Helvetica, fontsize=9];\n";
static const char end_style[] = ", shape=ellipse, fillcolor=white";
static const char side_style[] = ", shape=note, fillcolor=white";
static const char kernel_style[] = ", fillcolor=\"#d0ebff\"";

/* For the inside of a quoted string, in which Graphviz also reads escapes and entities. */
static void write_escaped(WeftText *dot, const char *text, size_t most)
{
    size_t i = 0;
    for (; text[i] && (i < most || (text[i] & 0xC0) == 0x80); i++) {
        if (text[i] == '"' || text[i] == '\\')
            weft_text_printf(dot, "\\%c", text[i]);
        else if (text[i] == '&')
            weft_text_printf(dot, "&amp;");
        else
            weft_text_append(dot, (unsigned char)text[i] < ' ' ? " " : &text[i], 1);
    }
    if (text[i])
        weft_text_printf(dot, "...");
}

/* Starts a list of attributes with a label of up to two lines. */
static void begin_label(WeftText *dot, const char *first, const char *second)
{
    weft_text_printf(dot, " [label=\"");
    write_escaped(dot, first ? first : "", LONGEST_LABEL);
    if (second && (!first || strcmp(first, second) != 0)) {
        weft_text_printf(dot, "\\n");
        write_escaped(dot, second, LONGEST_LABEL);
    }
    weft_text_printf(dot, "\"");
}

static void draw_box(WeftText *dot, size_t id, const char *first, const char *second,
                     const char *style)
{
    weft_text_printf(dot, "  n%zu", id);
    begin_label(dot, first, second);
    weft_text_printf(dot, "%s];\n", style);
}

static void begin_edge(WeftText *dot, size_t from, size_t to, const char *first, const char *second)
{
    weft_text_printf(dot, "  n%zu -> n%zu", from, to);
    begin_label(dot, first, second);
}

/* Streams, or side packets. */
typedef struct Wires {
    const char *inputs, *outputs, *end_style, *edge_style;
    json_t *producers; /* The number of each one's box, by name. */
} Wires;

static void note_producers(WeftText *dot, const Wires *wires, const json_t *ports, size_t id)
{
    size_t i;
    const json_t *port;
    json_array_foreach (ports, i, port)
        dot->failed |= json_object_set_new(wires->producers, weft_json_text(port, "stream"),
                                           json_integer((json_int_t)id)) != 0;
}

static size_t producer_of(const Wires *wires, const json_t *port)
{
    return (size_t)json_integer_value(
        json_object_get(wires->producers, weft_json_text(port, "stream")));
}

static void draw_input(WeftText *dot, const Wires *wires, const json_t *port, size_t id)
{
    const char *tag = weft_json_text(port, "tag");
    WeftText name = {0};
    weft_text_printf(&name, "%s%s%s", tag, *tag ? ":" : "", weft_json_text(port, "stream"));
    dot->failed |= name.failed;
    begin_edge(dot, producer_of(wires, port), id, name.data, weft_json_text(port, "type"));
    weft_text_release(&name);
    const bool goes_back = json_is_true(json_object_get(port, "back_edge"));
    weft_text_printf(dot, "%s];\n",
                     goes_back ? ", style=dashed, constraint=false" : wires->edge_style);
}

/* The nodes' boxes are numbered first; `*next` is the number of the next end. */
static void draw_wires(WeftText *dot, const json_t *root, const Wires *wires, size_t *next)
{
    const json_t *nodes = json_object_get(root, "nodes"), *node, *port;
    size_t i, k;
    json_array_foreach (json_object_get(root, wires->inputs), i, port) {
        const char *name = weft_json_text(port, "stream");
        dot->failed |=
            json_object_set_new(wires->producers, name, json_integer((json_int_t)*next)) != 0;
        draw_box(dot, (*next)++, name, NULL, wires->end_style);
    }
    json_array_foreach (nodes, i, node)
        note_producers(dot, wires, json_object_get(node, wires->outputs), i);
    json_array_foreach (nodes, i, node)
        json_array_foreach (json_object_get(node, wires->inputs), k, port)
            draw_input(dot, wires, port, i);
    json_array_foreach (json_object_get(root, wires->outputs), i, port) {
        draw_box(dot, *next, weft_json_text(port, "stream"), NULL, wires->end_style);
        begin_edge(dot, producer_of(wires, port), (*next)++, weft_json_text(port, "type"), NULL);
        weft_text_printf(dot, "%s];\n", wires->edge_style);
    }
}

static void draw_graph(WeftText *dot, const json_t *root)
{
    const json_t *nodes = json_object_get(root, "nodes"), *node;
    size_t i, next = json_array_size(nodes);
    json_array_foreach (nodes, i, node)
        draw_box(dot, i, weft_json_text(node, "name"), weft_json_text(node, "type"),
                 json_is_true(json_object_get(node, "media")) ? kernel_style : "");
    const Wires kinds[] = {
        {"inputs", "outputs", end_style, "", json_object()},
        {"side_inputs", "side_outputs", side_style, ", style=dotted", json_object()}};
    for (i = 0; i < WEFT_COUNT(kinds); i++) {
        draw_wires(dot, root, &kinds[i], &next);
        json_decref(kinds[i].producers);
    }
}

static void draw_job(WeftText *dot, const json_t *root)
{
    const json_t *nodes = json_object_get(root, "nodes"), *node, *input;
    size_t i, k;
    json_array_foreach (nodes, i, node) {
        const char *device = weft_json_text(node, "device");
        WeftText kind = {0};
        weft_text_printf(&kind, "%s%s%s", weft_json_text(node, "kind"), device ? " on " : "",
                         device ? device : "");
        dot->failed |= kind.failed;
        draw_box(dot, i + 1, kind.data, weft_json_text(node, "name"), device ? kernel_style : "");
        weft_text_release(&kind);
        json_array_foreach (json_object_get(node, "inputs"), k, input) {
            const size_t from = (size_t)json_integer_value(input);
            if (from == 0)
                continue;
            begin_edge(dot, from, i + 1, weft_json_text(json_array_get(nodes, from - 1), "gives"),
                       NULL);
            weft_text_printf(dot, "];\n");
        }
    }
}

/* Takes the text of a call that returned `status`. */
static WeftStatus draw(WeftStatus status, char *description,
                       void (*draw_nodes)(WeftText *dot, const json_t *root), char **out,
                       WeftError *err)
{
    *out = NULL;
    if (status != WEFT_OK)
        return status;
    json_t *root = json_loads(description, 0, NULL);
    free(description);
    if (!root)
        return weft_fail_memory(err);
    WeftText dot = {0};
    weft_text_printf(&dot, "%s", preamble);
    draw_nodes(&dot, root);
    weft_text_printf(&dot, "}\n");
    json_decref(root);
    return weft_text_finish(&dot, out, err);
}

WeftStatus weft_graph_draw(WeftGraph *graph, char **out, WeftError *err)
{
    char *description = NULL;
    const WeftStatus status = weft_graph_describe(graph, &description, err);
    return draw(status, description, draw_graph, out, err);
}

WeftStatus weft_job_draw(const WeftJob *job, char **out, WeftError *err)
{
    char *description = NULL;
    const WeftStatus status = weft_job_explain(job, WEFT_STYLE_JSON, &description, err);
    return draw(status, description, draw_job, out, err);
}
