/* Types of node, and finding one by name. */
#ifndef WEFT_GRAPH_REGISTRY_H
#define WEFT_GRAPH_REGISTRY_H

#include <weft/module.h>

#include "base/thread.h"
#include "graph/blueprint.h"

/* Immutable and counted. */
typedef struct WeftNodeType {
    WeftNodeTypeDesc desc;
    const WeftBlueprint *subgraph; /* If set, a node of this type is replaced by its nodes. */
    /* A filter, decoder or encoder: it has only a contract, and lowering joins it with its
     * neighbours. */
    bool is_media;
    WeftAtomic references;
} WeftNodeType;

/* What the later rooms build in. */
typedef struct WeftBuiltIns {
    const WeftNodeTypeDesc *const *types; /* Ends with NULL. */
    /* Fills `out` if `name` is a filter, a Zeta file, or one of BMF's FFmpeg modules. */
    bool (*find_media)(const char *name, WeftNodeTypeDesc *out);
    void (*suggest_media)(WeftSuggestion *suggestion);
} WeftBuiltIns;

WeftStatus weft_registry_create_with(const WeftBuiltIns *built_ins, WeftRegistry **out,
                                     WeftError *err);

/* What a built-in type may know beyond weft/node.h. */
const WeftBlueprintNode *weft_context_written(const WeftContext *context);
const json_t *weft_context_options_json(const WeftContext *context); /* Always an object. */

#endif
