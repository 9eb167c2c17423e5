#include "cli/graph_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MOST_THREADS = 1024 };

static bool has_graph_ending(const char *word)
{
    static const char *const endings[] = {".pbtxt", ".txtpb", ".textproto", ".json"};
    for (size_t i = 0; i < WEFT_COUNT(endings); i++)
        if (weft_cli_ends_with(word, endings[i]))
            return true;
    return false;
}

static bool is_option(const char *word, const char *name)
{
    return strncmp(word, name, strlen(name)) == 0 && strcspn(word, "=") == strlen(name);
}

bool weft_cli_is_graph(CliWords words)
{
    bool is_graph = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *before = i ? words.items[i - 1] : "";
        if (is_option(word, "-i") || is_option(word, "-lavfi") || strstr(word, "-filter_") == word)
            return false;
        const bool is_result = strcmp(before, "--report") == 0 || strcmp(before, "--trace") == 0;
        is_graph |= is_option(word, "--feed") || is_option(word, "--print") ||
                    (word[0] != '-' && !is_result && has_graph_ending(word));
    }
    return is_graph;
}

static WeftStatus read_log_level(const char *name, int *out, WeftError *err)
{
    static const struct {
        const char *name;
        int level;
    } levels[] = {
        {"quiet", 0},
        {"error", 0},
        {"warning", WEFT_LOG_WARNING},
        {"info", WEFT_LOG_INFO},
        {"verbose", WEFT_LOG_DEBUG},
        {"debug", WEFT_LOG_DEBUG},
    };
    for (size_t i = 0; i < WEFT_COUNT(levels); i++) {
        if (strcmp(name, levels[i].name) == 0) {
            *out = levels[i].level;
            return WEFT_OK;
        }
    }
    return weft_fail(err, WEFT_INVALID,
                     "-v takes quiet, error, warning, info, verbose or debug, not '%s'", name);
}

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    const CliGraph *graph = user;
    if ((int)level <= graph->log_level)
        weft_cli_log(NULL, level, message);
}

static WeftStatus read_options(CliWords words, CliGraph *graph, WeftGraphDesc *desc, WeftError *err)
{
    const char *threads = NULL, *memory = NULL, *level = "info";
    bool overwrite = false; /* A graph's outputs always replace older files, as BMF's do. */
    const CliOption options[] = {
        {"--feed", .values = &graph->feeds},
        {"--print", .values = &graph->prints},
        {"--side", .values = &graph->sides},
        {"--module", .values = &graph->modules},
        {"--module-path", .values = &graph->folders},
        {"--device", .value = &desc->device},
        {"--threads", .value = &threads},
        {"--memory", .value = &memory},
        {"--report", .value = &graph->report},
        {"--trace", .value = &graph->trace},
        {"--capture", .value = &desc->capture},
        {"--capture-frames", .value = &desc->capture_frames},
        {"-v", .value = &level},
        {"-loglevel", .value = &level},
        {"-y", .flag = &overwrite},
        {0},
    };
    WeftStatus status = weft_cli_parse_options(&words, options, err);
    if (status == WEFT_OK)
        status = read_log_level(level, &graph->log_level, err);
    if (status != WEFT_OK)
        return status;
    if (words.count != 1)
        return weft_fail(err, WEFT_INVALID, "one graph file is needed, but %zu were given",
                         words.count);
    if (memory && !weft_parse_bytes(memory, &desc->memory))
        return weft_fail(err, WEFT_INVALID,
                         "--memory: '%s' is not a number of bytes, such as 512M or 2G", memory);
    desc->path = graph->path = words.items[0];
    desc->trace = graph->trace != NULL;
    return weft_cli_read_count("--threads", threads, MOST_THREADS, &desc->threads, err);
}

static WeftStatus make_registry(const CliGraph *graph, WeftRegistry **out, WeftError *err)
{
    WeftStatus status = weft_registry_create(out, err);
    for (size_t i = 0; status == WEFT_OK && i < graph->folders.count; i++)
        status = weft_registry_add_folder(*out, graph->folders.items[i], err);
    for (size_t i = 0; status == WEFT_OK && i < graph->modules.count; i++)
        status = weft_registry_load(*out, graph->modules.items[i], err);
    return status;
}

WeftStatus weft_cli_graph_describe(CliGraph *graph, WeftError *err)
{
    char *text = NULL;
    const WeftStatus status = weft_graph_describe(graph->graph, &text, err);
    if (status != WEFT_OK)
        return status;
    graph->description = json_loads(text, 0, NULL);
    weft_free(text);
    return graph->description ? WEFT_OK : weft_fail_memory(err);
}

static void before_commit(void *user)
{
    const CliGraph *graph = user;
    if (graph->before_commit)
        graph->before_commit(graph->user);
}

WeftStatus weft_cli_graph_open(CliWords words, CliGraph *out, WeftError *err)
{
    *out = (CliGraph){0};
    WeftGraphDesc desc = {.struct_size = sizeof desc,
                          .log = log_message,
                          .log_user = out,
                          .before_commit = before_commit,
                          .commit_user = out};
    WeftStatus status = read_options(words, out, &desc, err);
    if (status == WEFT_OK)
        status = make_registry(out, &desc.registry, err);
    if (status == WEFT_OK)
        status = weft_graph_create(&desc, &out->graph, err);
    weft_registry_destroy(desc.registry);
    return status;
}

void weft_cli_graph_release(CliGraph *graph)
{
    weft_graph_destroy(graph->graph);
    json_decref(graph->description);
    CliWords *const lists[] = {&graph->feeds, &graph->prints, &graph->sides, &graph->modules,
                               &graph->folders};
    for (size_t i = 0; i < WEFT_COUNT(lists); i++)
        free(lists[i]->items);
}
