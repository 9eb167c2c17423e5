#include "base/lock.h"

#include "base/hidden.h"
#include "base/tree.h"

typedef struct Clearing {
    const char *prefix;
    bool (*is_ours)(const char *name);
    WeftArena paths;
} Clearing;

static WeftStatus remove_if_ours(void *user, const WeftTreeEntry *entry)
{
    Clearing *clearing = user;
    const char *path =
        clearing->is_ours(entry->name) || weft_hidden_is_name(entry->name)
            ? weft_arena_printf(&clearing->paths, "%s%s", clearing->prefix, entry->name)
            : NULL;
    if (path)
        weft_file_remove(path);
    return WEFT_OK;
}

void weft_folder_clear(const char *folder, bool (*is_ours)(const char *name))
{
    Clearing clearing = {.is_ours = is_ours};
    clearing.prefix = weft_arena_printf(&clearing.paths, "%s/", folder);
    if (clearing.prefix)
        weft_tree_list(clearing.prefix, remove_if_ours, &clearing, NULL);
    weft_arena_release(&clearing.paths);
}
