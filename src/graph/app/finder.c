/* Finding the type of a node: in its module, in the registry, among the built-ins, or in a file. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/store.h"
#include "graph/app/modules.h"
#include "graph/app/registry.h"
#include "graph/bmf/added.h"
#include "graph/bmf/node.h"
#include "graph/bmf/read.h"

/* A module or a subgraph. */
typedef struct WeftLoaded {
    struct WeftLoaded *next;
    const WeftModuleTable *table;
    WeftRegistry *types;
    WeftBlueprint blueprint;
    WeftNodeType subgraph;
} Loaded;

typedef struct Pattern {
    const char *prefix, *ending;
    bool is_module;
} Pattern;

static const Pattern type_patterns[] = {{"lib", WEFT_LIBRARY_ENDING, true},
                                        {"", WEFT_LIBRARY_ENDING, true},
                                        {"", ".pbtxt", false},
                                        {"", ".json", false}};
static const Pattern module_patterns[] = {
    {"", "", true}, {"lib", WEFT_LIBRARY_ENDING, true}, {"", WEFT_LIBRARY_ENDING, true}};

typedef struct Search {
    WeftFinder *finder;
    const WeftBlueprintNode *node;
    WeftFaults *faults;
    const char *name; /* What the patterns go around. */
    const Pattern *patterns, *match;
    size_t pattern_count;
    WeftText path;
} Search;

static bool is_over(const Search *search)
{
    return search->match || search->faults->out_of_memory;
}

static void look_in(Search *search, const char *folder, size_t length)
{
    for (size_t i = 0; i < search->pattern_count && length && !is_over(search); i++) {
        const Pattern *pattern = &search->patterns[i];
        search->path.size = 0;
        weft_text_printf(&search->path, "%.*s%s%s%s%s", (int)length, folder,
                         strchr(WEFT_PATH_SEPARATORS, folder[length - 1]) ? "" : "/",
                         pattern->prefix, search->name, pattern->ending);
        if (search->path.failed)
            search->faults->out_of_memory = true;
        else if (weft_file_kind(search->path.data, NULL) == WEFT_FILE_REGULAR)
            search->match = pattern;
    }
}

static void look_beside(Search *search, WeftPlace place)
{
    const size_t length = place.file ? weft_path_folder_length(place.file) : 0;
    if (length)
        look_in(search, place.file, length);
    else
        look_in(search, ".", 1);
}

static void look_in_folders(Search *search)
{
    const char *folder;
    for (size_t i = 0; (folder = weft_registry_folder(search->finder->registry, i)); i++)
        look_in(search, folder, strlen(folder));
    for (const char *list = weft_environment("WEFT_MODULE_PATH"); list && *list;) {
        const size_t length = strcspn(list, WEFT_LIST_SEPARATOR);
        look_in(search, list, length);
        list += length + (list[length] != '\0');
    }
}

static Loaded *add_loaded(Search *search)
{
    Loaded *loaded = WEFT_NEW(&search->finder->arena, Loaded, 1);
    if (loaded) {
        loaded->next = search->finder->loaded;
        search->finder->loaded = loaded;
    }
    search->faults->out_of_memory |= !loaded;
    return loaded;
}

static WeftRegistry *load_module(Search *search, const char *path)
{
    WeftError err;
    const WeftModuleTable *table;
    WeftStatus status = weft_module_open(path, &table, &err);
    if (status == WEFT_OK) {
        for (const Loaded *loaded = search->finder->loaded; loaded; loaded = loaded->next)
            if (loaded->types && loaded->table == table)
                return loaded->types;
        Loaded *loaded = add_loaded(search);
        if (!loaded)
            return NULL;
        loaded->table = table;
        status = weft_registry_of_module(table, path, &loaded->types, &err);
        if (status == WEFT_OK)
            return loaded->types;
    }
    weft_faults_add_error(search->faults, search->node->place, NULL, status, &err);
    return NULL;
}

static const WeftNodeType *find_in_module(Search *search, const char *path)
{
    WeftRegistry *types = load_module(search, path);
    const WeftNodeType *type = types ? weft_registry_find(types, search->node->type) : NULL;
    if (type || !types)
        return type;
    WeftText names = {0};
    for (size_t i = 0; (type = weft_registry_type(types, i)); i++)
        weft_text_printf(&names, "%s'%s'", i ? ", " : "", type->desc.name);
    weft_faults_add(search->faults, search->node->place,
                    "the module %s has no type of node named '%s'\nhint: it has %s", path,
                    search->node->type, names.data ? names.data : "none at all");
    search->faults->out_of_memory |= names.failed;
    weft_text_release(&names);
    return NULL;
}

/* A file with faults is not kept, so that each check reports them. */
static const WeftNodeType *load_subgraph(Search *search, const char *path)
{
    for (const Loaded *loaded = search->finder->loaded; loaded; loaded = loaded->next)
        if (loaded->subgraph.subgraph && weft_file_same(loaded->blueprint.path, path))
            return &loaded->subgraph;
    Loaded *loaded = add_loaded(search);
    if (!loaded)
        return NULL;
    WeftError err;
    WeftFaults faults = {0};
    WeftStatus status = weft_blueprint_read(path, NULL, &loaded->blueprint, &faults, &err);
    if (status == WEFT_OK)
        status = weft_faults_finish(&faults, &err);
    if (status == WEFT_OK) {
        loaded->subgraph.desc.name = loaded->blueprint.path;
        loaded->subgraph.subgraph = &loaded->blueprint;
        return &loaded->subgraph;
    }
    weft_blueprint_release(&loaded->blueprint);
    if (status == WEFT_NO_MEMORY)
        search->faults->out_of_memory = true;
    else
        weft_faults_add(search->faults, search->node->place,
                        "the subgraph '%s' cannot be read:\n%s", search->node->type, err.message);
    return NULL;
}

static const WeftNodeType *find_by_module(Search *search)
{
    const WeftBlueprintNode *node = search->node;
    if (weft_path_folder_length(node->module)) {
        char *path = weft_place_path(node->place, node->module);
        search->faults->out_of_memory |= !path;
        const WeftNodeType *type = path ? find_in_module(search, path) : NULL;
        free(path);
        return type;
    }
    search->name = node->module;
    search->patterns = module_patterns;
    search->pattern_count = WEFT_COUNT(module_patterns);
    look_beside(search, node->place);
    look_in_folders(search);
    if (search->match)
        return find_in_module(search, search->path.data);
    weft_faults_add(search->faults, node->place,
                    "cannot find the module '%s', which has the type '%s'\n"
                    "hint: give its path, or add its folder to WEFT_MODULE_PATH",
                    node->module, node->type);
    return NULL;
}

static void report_unknown(Search *search)
{
    WeftRegistry *registry = search->finder->registry;
    const WeftBuiltIns *built_ins = weft_registry_built_ins(registry);
    WeftSuggestion suggestion = {.word = search->node->type};
    const WeftNodeType *type;
    for (size_t i = 0; (type = weft_registry_type(registry, i)); i++)
        weft_suggestion_offer(&suggestion, type->desc.name);
    for (size_t i = 0; built_ins->types && built_ins->types[i]; i++)
        weft_suggestion_offer(&suggestion, built_ins->types[i]->name);
    weft_suggestion_offer(&suggestion, weft_pass_through_type.name);
    if (built_ins->suggest_media)
        built_ins->suggest_media(&suggestion);
    if (strncmp(suggestion.word, WEFT_BMF_PREMODULE, strlen(WEFT_BMF_PREMODULE)) == 0)
        weft_faults_add(search->faults, search->node->place,
                        "there is no type of node named '%s'\n"
                        "hint: make the module, and add it with weft_registry_add_task_module()",
                        suggestion.word);
    else if (suggestion.best)
        weft_faults_add(search->faults, search->node->place,
                        "there is no type of node named '%s'\nhint: did you mean '%s'?",
                        suggestion.word, suggestion.best);
    else
        weft_faults_add(search->faults, search->node->place,
                        "there is no type of node named '%s'\nhint: register it, or put "
                        "lib%s" WEFT_LIBRARY_ENDING
                        " or %s.pbtxt beside the graph or on WEFT_MODULE_PATH",
                        suggestion.word, suggestion.word, suggestion.word);
}

static const WeftNodeTypeDesc *find_task(const WeftFinder *finder, const WeftBlueprintNode *node)
{
    const WeftBuiltIns *built_ins = weft_registry_built_ins(finder->registry);
    if (strcmp(node->type, weft_pass_through_type.name) == 0)
        return &weft_pass_through_type;
    if (node->task.action == WEFT_ACTION_ADD && strcmp(node->type, weft_tap_type.name) == 0)
        return &weft_tap_type;
    const bool is_wanted = finder->wants_tasks || node->task.stands_alone;
    return is_wanted && built_ins->find_media_task ? built_ins->find_media_task(node->type) : NULL;
}

static bool find_built_in(const WeftFinder *finder, const WeftBlueprintNode *node, const char *name,
                          WeftNodeType *out)
{
    const WeftBuiltIns *built_ins = weft_registry_built_ins(finder->registry);
    const WeftNodeTypeDesc *task = find_task(finder, node);
    if (task) {
        out->desc = *task;
        return true;
    }
    for (size_t i = 0; built_ins->types && built_ins->types[i]; i++)
        if (strcmp(built_ins->types[i]->name, name) == 0) {
            out->desc = *built_ins->types[i];
            return true;
        }
    out->is_media = true;
    return built_ins->find_media && built_ins->find_media(name, &out->desc);
}

static bool yields(const WeftFinder *finder, const char *name)
{
    const char *const *names = weft_registry_built_ins(finder->registry)->yielding;
    while (names && *names && strcmp(*names, name) != 0)
        names++;
    return names && *names;
}

static const WeftNodeType *find_by_name(Search *search)
{
    WeftFinder *finder = search->finder;
    const WeftBlueprintNode *node = search->node;
    const char *name = weft_arena_printf(&finder->arena, "%s", node->type);
    WeftNodeType *built_in = WEFT_NEW(&finder->arena, WeftNodeType, 1);
    if (!name || !built_in) {
        search->faults->out_of_memory = true;
        return NULL;
    }
    const bool is_built_in = find_built_in(finder, node, name, built_in);
    if (is_built_in && !yields(finder, name))
        return built_in;

    search->name = name;
    search->patterns = type_patterns;
    search->pattern_count = weft_path_folder_length(name) ? 0 : WEFT_COUNT(type_patterns);
    /* The current folder is never searched unasked, since what is found there would be run. */
    if (weft_place_has_folder(node->place))
        look_beside(search, node->place);
    look_in_folders(search);
    /* A graph may be named after the filter that it uses. */
    if (is_built_in && (!search->match ||
                        (node->place.file && weft_file_same(node->place.file, search->path.data))))
        return built_in;
    if (!search->match) {
        report_unknown(search);
        return NULL;
    }
    return search->match->is_module ? find_in_module(search, search->path.data)
                                    : load_subgraph(search, search->path.data);
}

const WeftNodeType *weft_finder_find(WeftFinder *finder, const WeftBlueprintNode *node,
                                     WeftFaults *faults)
{
    const WeftNodeType *type =
        node->module ? NULL : weft_registry_find(finder->registry, node->type);
    if (type)
        return type;

    WeftText key = {0};
    weft_text_printf(&key, "%d%s\n%s\n%s", node->task.stands_alone, node->type,
                     node->module ? node->module : "", node->place.file ? node->place.file : "");
    faults->out_of_memory |= key.failed;
    type = key.failed ? NULL : weft_names_get(&finder->found, key.data);
    if (!type && !key.failed) {
        Search search = {.finder = finder, .node = node, .faults = faults};
        type = node->module ? find_by_module(&search) : find_by_name(&search);
        weft_text_release(&search.path);
        const char *kept = type ? weft_arena_string(&finder->arena, key.data, key.size) : NULL;
        if (type && !(kept && weft_names_set(&finder->found, kept, (void *)type)))
            faults->out_of_memory = true;
    }
    weft_text_release(&key);
    return type;
}

void weft_finder_release(WeftFinder *finder)
{
    for (Loaded *loaded = finder->loaded; loaded; loaded = loaded->next) {
        weft_registry_destroy(loaded->types);
        weft_blueprint_release(&loaded->blueprint);
    }
    weft_names_release(&finder->found);
    weft_arena_release(&finder->arena);
    weft_registry_destroy(finder->registry);
    *finder = (WeftFinder){0};
}
