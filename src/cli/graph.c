#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "cli/graph_file.h"

static const char help[] =
    "Usage: weft graph GRAPH [-o FILE]\n"
    "       weft graph [run] RUN ARGUMENTS [-o FILE]\n"
    "\n"
    "Draws a graph file, or the nodes that a 'weft run' line becomes. Nothing is run.\n"
    "A FILE that ends in .svg, .png or .pdf needs Graphviz's 'dot'. Any other gets the DOT\n"
    "language, as standard output does by default.\n"
    "\n"
    "Examples:\n"
    "  weft graph relay.pbtxt -o relay.svg\n"
    "  weft graph -i in.mp4 -vf 'scale=1280:-2,hflip' out.mp4 -o job.svg\n";

static WeftStatus draw_file(CliWords words, const char *path, char **out, WeftError *err)
{
    CliGraph graph;
    WeftStatus status = weft_cli_graph_open(words, &graph, err);
    if (status == WEFT_OK && weft_file_same(graph.path, path))
        status = weft_fail(err, WEFT_INVALID, "%s is the graph file; write to another name", path);
    if (status == WEFT_OK)
        status = weft_graph_draw(graph.graph, out, err);
    weft_cli_graph_release(&graph);
    return status;
}

static WeftStatus draw_job(CliWords words, char **out, WeftError *err)
{
    WeftJob *job = NULL;
    WeftStatus status = weft_cli_plan_job(words, &job, err);
    if (status == WEFT_OK)
        status = weft_job_draw(job, out, err);
    weft_job_destroy(job);
    return status;
}

static WeftStatus write_drawing(const char *path, const char *dot, WeftError *err)
{
    static const char *const formats[][2] = {
        {".svg", "-Tsvg"}, {".png", "-Tpng"}, {".pdf", "-Tpdf"}};
    const char *format = NULL;
    for (size_t i = 0; i < WEFT_COUNT(formats); i++)
        if (weft_cli_ends_with(path, formats[i][0]))
            format = formats[i][1];
    if (!format)
        return weft_cli_write(path, dot, strlen(dot), err);

    WeftText picture = {0};
    WeftStatus status =
        weft_process_filter((const char *[]){"dot", format, NULL}, dot, &picture, err);
    if (status == WEFT_UNSUPPORTED)
        weft_fail(err, status,
                  "%s needs Graphviz's 'dot', which is not installed\n"
                  "hint: install it (apt-get install graphviz), or write a .dot file",
                  path);
    if (status == WEFT_OK)
        status = weft_cli_write(path, picture.data, picture.size, err);
    weft_text_release(&picture);
    return status;
}

static WeftStatus run(CliWords words, WeftError *err)
{
    const char *path = "-";
    const CliOption options[] = {{"-o", .value = &path}, {0}};
    WeftStatus status = weft_cli_take_options(&words, options, err);
    weft_cli_take_word(&words, "run");
    if (status == WEFT_OK && words.count == 0)
        return weft_fail(err, WEFT_INVALID, "graph needs a graph file or the arguments of a run");
    char *dot = NULL;
    if (status == WEFT_OK)
        status = weft_cli_is_graph(words) ? draw_file(words, path, &dot, err)
                                          : draw_job(words, &dot, err);
    if (status == WEFT_OK)
        status = write_drawing(path, dot, err);
    weft_free(dot);
    return status;
}

const CliCommand weft_cli_graph = {"graph", "draw a graph file or a run line", help, run};
