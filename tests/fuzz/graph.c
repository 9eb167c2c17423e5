/* Graph files of either kind, with their subgraphs. One that passes its check is also started,
 * which is when nodes read their options, and is then given the change in the file "update". */
#include <stdlib.h>
#include <weft/weft.h>

#include "fuzz/fuzz.h"

enum { MEMORY = 1 << 20, PATIENCE_US = 2000 };

static void start(WeftGraph *graph)
{
    WeftError err = {0};
    if (!fuzz_ok(weft_graph_start(graph, &err), &err))
        return;
    fuzz_ok(weft_graph_wait_idle(graph, PATIENCE_US, &err), &err);
    char *update = fuzz_text("update");
    if (update)
        fuzz_ok(weft_graph_update(graph, update, &err), &err);
    free(update);
}

static void run(const uint8_t *data, size_t size)
{
    (void)data, (void)size;
    const WeftGraphDesc desc = {sizeof desc, .path = FUZZ_MAIN, .device = "interpreter",
                                .threads = 1, .memory = MEMORY};
    WeftError err = {0};
    WeftGraph *graph;
    if (!fuzz_ok(weft_graph_create(&desc, &graph, &err), &err))
        return;
    char *drawing = NULL;
    if (fuzz_ok(weft_graph_draw(graph, &drawing, &err), &err))
        start(graph);
    weft_free(drawing);
    weft_graph_destroy(graph);
}

const FuzzTarget fuzz_graph = {"graph", .run = run};
