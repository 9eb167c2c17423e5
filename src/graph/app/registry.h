/* Types of node, and finding one by name. */
#ifndef WEFT_GRAPH_APP_REGISTRY_H
#define WEFT_GRAPH_APP_REGISTRY_H

#include <weft/module.h>

#include "base/names.h"
#include "graph/app/blueprint.h"

/* Immutable. It lives as long as the registry or the finder that gave it. */
typedef struct WeftNodeType {
    WeftNodeTypeDesc desc;
    const WeftBlueprint *subgraph; /* If set, a node of this type is replaced by its nodes. */
    /* A filter, decoder or encoder: it has only a contract, and lowering joins it with its
     * neighbours. */
    bool is_media;
} WeftNodeType;

/* What the later rooms build in. Each field is optional. */
typedef struct WeftBuiltIns {
    const WeftNodeTypeDesc *const *types; /* Ends with NULL. */
    /* Fills `out` if `name` is a filter, a Zeta file, or one of BMF's FFmpeg modules. */
    bool (*find_media)(const char *name, WeftNodeTypeDesc *out);
    /* Media types that a module or a subgraph of the same name overrules. Ends with NULL. */
    const char *const *yielding;
    void (*suggest_media)(WeftSuggestion *suggestion);
    /* The task module that stands in for a media type, or NULL. */
    const WeftNodeTypeDesc *(*find_media_task)(const char *name);
} WeftBuiltIns;

WeftStatus weft_registry_create_with(const WeftBuiltIns *built_ins, WeftRegistry **out,
                                     WeftError *err);
WeftRegistry *weft_registry_ref(WeftRegistry *registry); /* weft_registry_destroy() undoes it. */
const WeftBuiltIns *weft_registry_built_ins(const WeftRegistry *registry);

/* Among the types that were added; NULL if there is none. */
const WeftNodeType *weft_registry_find(WeftRegistry *registry, const char *name);
/* Both count in the order of adding, and give NULL after the last. */
const WeftNodeType *weft_registry_type(WeftRegistry *registry, size_t index);
const char *weft_registry_folder(WeftRegistry *registry, size_t index);

/* A new registry with only the types of one module. `path` is for errors. */
WeftStatus weft_registry_of_module(const WeftModuleTable *table, const char *path,
                                   WeftRegistry **out, WeftError *err);

/* One graph's search for types. What it loads stays out of the registry, which others share. Set
 * `registry` to a reference, and `wants_tasks`, and zero the rest. One thread at a time. */
typedef struct WeftFinder {
    WeftRegistry *registry;
    bool wants_tasks; /* In place of media types, which cannot begin again for another job. */
    WeftNames found;
    struct WeftLoaded *loaded;
    WeftArena arena;
} WeftFinder;

/* NULL comes with a fault. */
const WeftNodeType *weft_finder_find(WeftFinder *finder, const WeftBlueprintNode *node,
                                     WeftFaults *faults);
void weft_finder_release(WeftFinder *finder);

/* What a built-in type may know and do beyond weft/node.h. */
const WeftBlueprintNode *weft_context_written(const WeftContext *context);
const json_t *weft_context_options_json(const WeftContext *context); /* Always an object. */
/* In `contract`: the handler to use unless the graph states one. */
void weft_context_prefer_handler(WeftContext *context, WeftHandlerKind kind);
/* In `contract`: gives one port a type of its own, which must outlive the graph. */
void weft_context_type_port(WeftContext *context, WeftPortKind kind, size_t port, const char *type);
/* In `open` or `process`: the node takes no more, and closes. Unlike WEFT_END, it stops no other.
 */
void weft_context_finish(WeftContext *context);
/* In `contract`: the network's node gets one more input or output, after those that were written.
 * The input is silent until it is connected. */
void weft_context_keep_spare(WeftContext *context, WeftPortKind kind);
/* While it runs. There is a step only in `process`. */
struct WeftNode *weft_context_node(const WeftContext *context);
const struct WeftStep *weft_context_step(const WeftContext *context);
const struct WeftTaskHome *weft_context_home(const WeftContext *context);

#endif
