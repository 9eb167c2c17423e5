/* The types that a program has added, and where to look for more. */
#include "graph/app/registry.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/thread.h"
#include "graph/app/modules.h"

typedef struct Entry {
    WeftNodeType type;
    WeftBlueprint blueprint; /* Its arena also holds the type's strings. */
} Entry;

struct WeftRegistry {
    WeftBuiltIns built_ins;
    WeftAtomic references;
    WeftMonitor *monitor; /* Guards the rest. */
    WeftNames names;
    Entry **entries;
    char **folders;
    const WeftModuleTable **modules;
    size_t entry_count, entry_capacity, folder_count, folder_capacity;
    size_t module_count, module_capacity;
};

WeftStatus weft_registry_create_with(const WeftBuiltIns *built_ins, WeftRegistry **out,
                                     WeftError *err)
{
    *out = NULL;
    WeftRegistry *registry = calloc(1, sizeof *registry);
    WeftMonitor *monitor = registry ? weft_monitor_create() : NULL;
    if (!monitor) {
        free(registry);
        return weft_fail_memory(err);
    }
    *registry = (WeftRegistry){.built_ins = *built_ins, .references = {1}, .monitor = monitor};
    *out = registry;
    return WEFT_OK;
}

static void destroy_entry(Entry *entry)
{
    if (entry->type.desc.release)
        entry->type.desc.release(entry->type.desc.user);
    weft_blueprint_release(&entry->blueprint);
    free(entry);
}

WeftRegistry *weft_registry_ref(WeftRegistry *registry)
{
    weft_atomic_add(&registry->references, 1);
    return registry;
}

void weft_registry_destroy(WeftRegistry *registry)
{
    if (!registry || weft_atomic_add(&registry->references, -1) > 0)
        return;
    while (registry->entry_count)
        destroy_entry(registry->entries[--registry->entry_count]);
    for (size_t i = 0; i < registry->folder_count; i++)
        free(registry->folders[i]);
    free(registry->entries);
    free(registry->folders);
    free(registry->modules);
    weft_names_release(&registry->names);
    weft_monitor_destroy(registry->monitor);
    free(registry);
}

const WeftBuiltIns *weft_registry_built_ins(const WeftRegistry *registry)
{
    return &registry->built_ins;
}

const WeftNodeType *weft_registry_find(WeftRegistry *registry, const char *name)
{
    weft_monitor_lock(registry->monitor);
    const WeftNodeType *type = weft_names_get(&registry->names, name);
    weft_monitor_unlock(registry->monitor);
    return type;
}

const WeftNodeType *weft_registry_type(WeftRegistry *registry, size_t index)
{
    weft_monitor_lock(registry->monitor);
    const Entry *entry = index < registry->entry_count ? registry->entries[index] : NULL;
    weft_monitor_unlock(registry->monitor);
    return entry ? &entry->type : NULL;
}

const char *weft_registry_folder(WeftRegistry *registry, size_t index)
{
    weft_monitor_lock(registry->monitor);
    const char *folder = index < registry->folder_count ? registry->folders[index] : NULL;
    weft_monitor_unlock(registry->monitor);
    return folder;
}

/* With the lock held. It takes all of the entries, or none. */
static WeftStatus insert(WeftRegistry *registry, Entry *const *entries, size_t count,
                         WeftError *err)
{
    for (size_t i = 0; i < count; i++)
        if (weft_names_get(&registry->names, entries[i]->type.desc.name))
            return weft_fail(err, WEFT_INVALID, "the registry already has a type named '%s'",
                             entries[i]->type.desc.name);
    if (!weft_names_reserve(&registry->names, count) ||
        !WEFT_GROW(registry->entries, registry->entry_capacity, registry->entry_count + count))
        return weft_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        weft_names_set(&registry->names, entries[i]->type.desc.name, &entries[i]->type);
        registry->entries[registry->entry_count++] = entries[i];
    }
    return WEFT_OK;
}

/* Takes the entry. `status` says whether filling it went well. */
static WeftStatus add_entry(WeftRegistry *registry, Entry *entry, WeftStatus status, WeftError *err)
{
    if (status == WEFT_OK) {
        weft_monitor_lock(registry->monitor);
        status = insert(registry, &entry, 1, err);
        weft_monitor_unlock(registry->monitor);
    }
    if (status != WEFT_OK)
        destroy_entry(entry);
    return status;
}

static WeftStatus keep_strings(Entry *entry, WeftError *err)
{
    WeftNodeTypeDesc *desc = &entry->type.desc;
    if (!desc->name || !desc->name[0])
        return weft_fail(err, WEFT_INVALID, "WeftNodeTypeDesc.name is not set");
    desc->name = weft_arena_printf(&entry->blueprint.arena, "%s", desc->name);
    desc->help = weft_arena_printf(&entry->blueprint.arena, "%s", desc->help ? desc->help : "");
    return desc->name && desc->help ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_registry_add(WeftRegistry *registry, const WeftNodeTypeDesc *desc, WeftError *err)
{
    WeftNodeTypeDesc full;
    const WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftNodeTypeDesc", err);
    Entry *entry = status == WEFT_OK ? calloc(1, sizeof *entry) : NULL;
    if (!entry) {
        if (desc && desc->struct_size >= offsetof(WeftNodeTypeDesc, contract) && desc->release)
            desc->release(desc->user);
        return status == WEFT_OK ? weft_fail_memory(err) : status;
    }
    entry->type.desc = full;
    return add_entry(registry, entry, keep_strings(entry, err), err);
}

static WeftStatus name_subgraph(Entry *entry, const char *path, WeftError *err)
{
    const char *name = entry->blueprint.type;
    if (!name && !path)
        return weft_fail(err, WEFT_INVALID,
                         "the subgraph has no name\nhint: give it one, as in type: \"MyGraph\"");
    if (!name) {
        const char *start = path + weft_path_folder_length(path);
        const char *dot = strrchr(start, '.');
        name = weft_arena_string(&entry->blueprint.arena, start,
                                 dot ? (size_t)(dot - start) : strlen(start));
    }
    entry->type.desc.name = name;
    entry->type.subgraph = &entry->blueprint;
    return name ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_registry_add_subgraph(WeftRegistry *registry, const char *path, const char *text,
                                      WeftError *err)
{
    if (!path && !text)
        return weft_fail(err, WEFT_INVALID, "a subgraph needs a path or a text");
    Entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return weft_fail_memory(err);
    WeftFaults faults = {0};
    WeftStatus status = weft_blueprint_read(path, text, &entry->blueprint, &faults, err);
    if (status == WEFT_OK)
        status = weft_faults_finish(&faults, err);
    if (status == WEFT_OK)
        status = name_subgraph(entry, path, err);
    return add_entry(registry, entry, status, err);
}

WeftStatus weft_registry_add_folder(WeftRegistry *registry, const char *path, WeftError *err)
{
    if (!path || !path[0])
        return weft_fail(err, WEFT_INVALID, "the folder's path is empty; \".\" is the current one");
    char *copy = weft_string_copy(path);
    weft_monitor_lock(registry->monitor);
    const bool fits =
        copy && WEFT_GROW(registry->folders, registry->folder_capacity, registry->folder_count + 1);
    if (fits)
        registry->folders[registry->folder_count++] = copy;
    weft_monitor_unlock(registry->monitor);
    if (fits)
        return WEFT_OK;
    free(copy);
    return weft_fail_memory(err);
}

WeftStatus weft_registry_of_module(const WeftModuleTable *table, const char *path,
                                   WeftRegistry **out, WeftError *err)
{
    WeftStatus status = weft_registry_create_with(&(WeftBuiltIns){0}, out, err);
    if (status != WEFT_OK)
        return status;
    WeftError said;
    weft_fail(&said, WEFT_FAILED, "it failed to add its types, and did not say why");
    status = table->add_types(*out, &said);
    if (status == WEFT_OK)
        return WEFT_OK;
    weft_registry_destroy(*out);
    *out = NULL;
    return weft_fail(err, status, "%s: %s", path, said.message);
}

static bool has_module(const WeftRegistry *registry, const WeftModuleTable *table)
{
    for (size_t i = 0; i < registry->module_count; i++)
        if (registry->modules[i] == table)
            return true;
    return false;
}

/* With the lock held. */
static WeftStatus absorb(WeftRegistry *registry, WeftRegistry *module, const WeftModuleTable *table,
                         WeftError *err)
{
    if (has_module(registry, table))
        return WEFT_OK;
    if (!WEFT_GROW(registry->modules, registry->module_capacity, registry->module_count + 1) ||
        !WEFT_GROW(registry->folders, registry->folder_capacity,
                   registry->folder_count + module->folder_count))
        return weft_fail_memory(err);
    const WeftStatus status = insert(registry, module->entries, module->entry_count, err);
    if (status != WEFT_OK)
        return status;
    for (size_t i = 0; i < module->folder_count; i++)
        registry->folders[registry->folder_count++] = module->folders[i];
    module->entry_count = module->folder_count = 0;
    registry->modules[registry->module_count++] = table;
    return WEFT_OK;
}

/* The module fills a registry of its own, so that one that fails half way leaves nothing behind. */
WeftStatus weft_registry_load(WeftRegistry *registry, const char *path, WeftError *err)
{
    if (!path)
        return weft_fail(err, WEFT_INVALID, "the module's path is NULL");
    const WeftModuleTable *table;
    WeftStatus status = weft_module_open(path, &table, err);
    if (status != WEFT_OK)
        return status;
    weft_monitor_lock(registry->monitor);
    const bool is_loaded = has_module(registry, table);
    weft_monitor_unlock(registry->monitor);
    if (is_loaded)
        return WEFT_OK;

    WeftRegistry *module;
    status = weft_registry_of_module(table, path, &module, err);
    if (!module)
        return status;
    weft_monitor_lock(registry->monitor);
    status = absorb(registry, module, table, err);
    weft_monitor_unlock(registry->monitor);
    weft_registry_destroy(module);
    return status == WEFT_OK ? WEFT_OK : weft_fail_within(err, status, "%s", path);
}
