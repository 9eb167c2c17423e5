/* Reading a file and those it uses, and finding items by name. */
#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "zeta/front/library.h"
#include "zeta/front/light.h"
#include "zeta/front/syntax.h"

typedef struct Loader {
    Run run;
    WeftZeta *zeta;
    const WeftZetaDesc *desc;
    size_t total_size;
    Node light; /* Stands for a `use` of that file of std/, once a method needs it. */
    /* Held here so that they are freed if the run is abandoned. */
    Token *tokens;
    char *file;
    WeftError error;
} Loader;

static const Item *find_own(const Module *module, const char *owner, const char *name)
{
    for (const Item *item = module->items; item; item = item->next)
        if (item->node->kind != NODE_USE && same(item->node->name, name) &&
            (owner && item->owner ? same(owner, item->owner) : owner == item->owner))
            return item;
    return NULL;
}

/* `use file;` and `use file::*;` both bring in everything. */
static bool uses_all(const Item *use)
{
    return !use->node->a->a || same(use->node->name, "*");
}

const Item *weft_module_find(const Module *module, const char *owner, const char *name)
{
    const Item *found = find_own(module, owner, name);
    if (found || owner)
        return found;
    for (const Item *use = module->items; use; use = use->next)
        if (use->target && !uses_all(use) && same(use->node->name, name))
            return find_own(use->target, NULL, use->node->a->name);
    for (const Item *use = module->items; use && !found; use = use->next)
        if (use->target && uses_all(use))
            found = find_own(use->target, NULL, name);
    return found;
}

const Module *weft_module_find_used(const Module *module, const char *name)
{
    for (const Item *use = module->items; use; use = use->next)
        if (use->target && same(use->node->a->a ? use->target->name : use->node->name, name))
            return use->target;
    return NULL;
}

void weft_module_suggest(const Module *module, const char *owner, WeftSuggestion *suggestion)
{
    for (const Item *item = module->items; item; item = item->next)
        if (owner && item->owner ? same(owner, item->owner) : owner == item->owner)
            weft_suggestion_offer(suggestion, item->node->name);
}

static Module *add_module(Loader *loader, const char *path, const char *text, size_t size);

static const char *file_name(const char *path)
{
    return path + weft_path_folder_length(path);
}

static const Module *open_used(Loader *loader, const Module *user, const Node *name)
{
    Run *run = &loader->run;
    const char *beside = user->source.path;
    const WeftStdFile *std = name->flags & FLAG_STD ? weft_std_find(name->name) : NULL;
    const char *path = std ? std->path
                           : weft_run_printf(run, "%.*s%s.zeta", (int)(file_name(beside) - beside),
                                             beside, name->name);
    std = std ? std : weft_std_find_private(path);
    for (uint32_t i = 0; i < loader->zeta->module_count; i++) {
        const Module *module = loader->zeta->modules[i];
        if (!same(module->source.path, path))
            continue;
        if (!module->loading)
            return module;
        weft_run_report(run, name->span,
                        "'%s' is used in a circle\nmove what the files share into another file",
                        name->name);
        return NULL;
    }

    if (!std && loader->desc->on_use)
        loader->desc->on_use(loader->desc->user, path);
    size_t size = std ? strlen(std->text) : 0;
    const WeftStatus status =
        std ? WEFT_OK
        : weft_file_kind(path, NULL) == WEFT_FILE_SPECIAL
            ? weft_fail(&loader->error, WEFT_INVALID, "%s: not a regular file", path)
            : weft_file_read_text(path, WEFT_ZETA_MAX_SOURCE, &loader->file, &size, &loader->error);
    if (status == WEFT_NO_MEMORY)
        weft_run_abandon(run, status);
    if (status != WEFT_OK) {
        weft_run_report(run, name->span,
                        "cannot use '%s': %s\n'use %s' reads %s.zeta, beside this file", name->name,
                        loader->error.message, name->name, name->name);
        return NULL;
    }
    if (loader->zeta->module_count == MAX_FILES ||
        loader->total_size + size > WEFT_ZETA_MAX_SOURCE) {
        weft_run_report(run, name->span,
                        "the program is too large\nthe limits are %d files, and %d bytes in all",
                        MAX_FILES, WEFT_ZETA_MAX_SOURCE);
        weft_run_abandon(run, WEFT_INVALID);
    }
    return add_module(loader, path, std ? std->text : loader->file, size);
}

/* Makes `use std::file...` read as `use file...`, of the embedded file. False if there is none. */
static bool enter_std(Run *run, Node *path, const Node *root)
{
    bool names_constants = false;
    Node *file = path;
    for (; file->a && file->a != root; file = file->a)
        names_constants = names_constants || same(file->name, "consts");
    if (file != root && weft_std_find(file->name)) {
        file->a = NULL;
        file->flags |= FLAG_STD;
        return true;
    }
    WeftSuggestion suggestion = {.word = file->name};
    for (const WeftStdFile *std = weft_std_files; std->name; std++)
        weft_suggestion_offer(&suggestion, std->name);
    /* PI and its kin are always in scope. */
    if (!names_constants)
        weft_run_report(run, path->span, "the standard library has no '%s'\n%s", path->name,
                        weft_run_hint(run, &suggestion, "maths needs no 'use'"));
    return false;
}

static void resolve_use(Loader *loader, Item *use)
{
    const Node *path = use->node->a, *root = path;
    while (root->a)
        root = root->a;
    if (same(root->name, "std") || same(root->name, "core")) {
        if (enter_std(&loader->run, use->node->a, root))
            resolve_use(loader, use);
        return;
    }
    if (path != root && path->a != root) {
        weft_run_report(&loader->run, path->span,
                        "this path is too long\nwrite 'use file::name;' for file.zeta, beside this "
                        "file");
        return;
    }
    use->target = open_used(loader, use->module, root);
    if (!use->target || uses_all(use) || find_own(use->target, NULL, path->name))
        return;
    WeftSuggestion suggestion = {.word = path->name};
    weft_module_suggest(use->target, NULL, &suggestion);
    weft_run_report(&loader->run, path->span, "%s.zeta has no '%s'\n%s", root->name, path->name,
                    weft_run_hint(&loader->run, &suggestion, "define it there"));
}

static Module *add_module(Loader *loader, const char *path, const char *text, size_t size)
{
    Run *run = &loader->run;
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        text += 3;
        size -= 3;
    }
    Module *module = weft_run_alloc(run, 1, sizeof *module);
    module->source = (Source){.path = weft_run_printf(run, "%s", path),
                              .text = memcpy(weft_run_alloc(run, size + 1, 1), text, size),
                              .size = (uint32_t)size,
                              .index = loader->zeta->module_count};
    const char *name = file_name(path);
    module->name = weft_run_printf(run, "%.*s", (int)strcspn(name, "."), name);
    loader->zeta->modules[loader->zeta->module_count++] = module;
    loader->total_size += size;
    free(loader->file);
    loader->file = NULL;

    const size_t errors = run->error_count;
    weft_zeta_lex(run, &module->source, &loader->tokens);
    if (run->error_count == errors)
        weft_zeta_parse_module(run, module, loader->tokens);
    for (const Token *at = loader->tokens; run->error_count == 0 && at->kind != TOKEN_END; at++)
        if (at->kind == TOKEN_NAME && weft_light_is_needed_by(at->text))
            loader->light = (Node){.name = LIGHT_FILE, .flags = FLAG_STD, .span = at->span};
    free(loader->tokens);
    loader->tokens = NULL;

    module->loading = true;
    for (Item *item = module->items; item; item = item->next) {
        item->id = loader->zeta->item_count++;
        if (item->node->kind == NODE_USE)
            resolve_use(loader, item);
        module->search_cost += 1 + (item->target ? item->target->item_count : 0);
    }
    module->loading = false;
    return module;
}

/* The first `pub fn` from `item` on. */
static const Item *next_public(const Item *item)
{
    while (item &&
           (item->node->kind != NODE_FUNCTION || item->owner || !(item->node->flags & FLAG_PUBLIC)))
        item = item->next;
    return item;
}

static const Item *find_function(const Module *module, const char *name)
{
    const Item *item = find_own(module, NULL, name);
    return item && item->node->kind == NODE_FUNCTION ? item : NULL;
}

static const Item *find_named_entry(Run *run, const Module *module, const char *name)
{
    const Item *named = find_function(module, name);
    if (named && (named->node->flags & FLAG_PUBLIC || same(name, "main")))
        return named;
    if (named) {
        weft_run_report(run, named->node->span, "'%s' is a helper, not an entry\nmark it 'pub fn'",
                        name);
        return NULL;
    }
    WeftSuggestion suggestion = {.word = name};
    for (const Item *item = next_public(module->items); item; item = next_public(item->next))
        weft_suggestion_offer(&suggestion, item->node->name);
    weft_run_report(run, (Span){&module->source, 0, 0, 1}, "this file has no entry '%s'\n%s", name,
                    weft_run_hint(run, &suggestion, "name one of its 'pub fn's"));
    return NULL;
}

static const Item *find_default_entry(Loader *loader, const Module *module)
{
    const Item *first = next_public(module->items);
    const Item *second = first ? next_public(first->next) : NULL;
    if (first && !second)
        return first;
    const Item *named_main = find_function(module, "main");
    if (named_main)
        return named_main;
    if (second && loader->desc->first_of_many) {
        loader->zeta->has_other_entries = true;
        return first;
    }
    if (second)
        weft_run_report(&loader->run, second->node->span,
                        "both '%s' and '%s' could be the entry\nchoose one by name, as with "
                        "'--entry %s'; or keep 'pub' on only one, or name one 'main'",
                        first->node->name, second->node->name, first->node->name);
    else
        weft_run_report(&loader->run, (Span){&module->source, 0, 0, 1},
                        "this file has no entry\nmark one function 'pub fn', or name it 'main'");
    return NULL;
}

static void give_constant(Loader *loader, const WeftZetaConstant *constant)
{
    const WeftZeta *zeta = loader->zeta;
    double *value = weft_run_alloc(&loader->run, 1, sizeof *value);
    *value = constant->value;
    bool found = false;
    for (uint32_t i = 0; i < zeta->module_count; i++) {
        for (Item *item = zeta->modules[i]->items; item; item = item->next) {
            if (item->node->kind != NODE_CONST || item->owner ||
                !same(item->node->name, constant->name))
                continue;
            item->given = value;
            found = true;
        }
    }
    if (!found)
        weft_run_report(&loader->run, (Span){&zeta->modules[0]->source, 0, 0, 1},
                        "'%s' is given a value, but is no constant\ndeclare it with 'const'",
                        constant->name);
}

static void load(void *user)
{
    Loader *loader = user;
    const WeftZetaDesc *desc = loader->desc;
    const Module *module = add_module(loader, desc->path, desc->text, desc->size);
    if (loader->light.name)
        open_used(loader, module, &loader->light);
    if (loader->run.error_count > 0)
        return;
    loader->zeta->entry = desc->entry ? find_named_entry(&loader->run, module, desc->entry)
                                      : find_default_entry(loader, module);
    for (size_t i = 0; i < desc->constant_count; i++)
        give_constant(loader, &desc->constants[i]);
}

static WeftStatus open_text(const WeftZetaDesc *desc, WeftZeta **out, WeftError *err)
{
    if (desc->size > WEFT_ZETA_MAX_SOURCE)
        return weft_fail(err, WEFT_INVALID, "%s: the source has %zu bytes; the limit is %d",
                         desc->path, desc->size, WEFT_ZETA_MAX_SOURCE);
    WeftZeta *zeta = calloc(1, sizeof *zeta);
    if (!zeta)
        return weft_fail_memory(err);

    Loader loader = {.zeta = zeta, .desc = desc};
    WeftStatus status = weft_run_protected(&loader.run, load, &loader, err);
    zeta->arena = loader.run.arena;
    free(loader.tokens);
    free(loader.file);
    if (status == WEFT_OK)
        status = weft_zeta_check(zeta, err);
    if (status == WEFT_OK)
        *out = zeta;
    else
        weft_zeta_destroy(zeta);
    return status;
}

WeftStatus weft_zeta_open(const WeftZetaDesc *desc, WeftZeta **out, WeftError *err)
{
    *out = NULL;
    if (desc->text)
        return open_text(desc, out, err);
    WeftZetaDesc read = *desc;
    char *text;
    WeftStatus status =
        weft_file_read_text(desc->path, WEFT_ZETA_MAX_SOURCE, &text, &read.size, err);
    if (status != WEFT_OK)
        return status;
    read.text = text;
    status = open_text(&read, out, err);
    free(text);
    return status;
}

WeftStatus weft_zeta_parse(const char *path, const char *text, size_t size, WeftZeta **out,
                           WeftError *err)
{
    return weft_zeta_open(&(WeftZetaDesc){.path = path, .text = size ? text : "", .size = size},
                          out, err);
}

WeftStatus weft_zeta_load(const char *path, WeftZeta **out, WeftError *err)
{
    return weft_zeta_open(&(WeftZetaDesc){.path = path}, out, err);
}

const char *weft_zeta_other_entry(const WeftZeta *zeta, size_t index)
{
    const Item *item = zeta->has_other_entries ? next_public(zeta->entry->next) : NULL;
    for (; item && index > 0; index--)
        item = next_public(item->next);
    return item ? item->node->name : NULL;
}

const char *weft_zeta_source_at(const WeftZeta *zeta, size_t index, const char **path, size_t *size)
{
    if (index >= zeta->module_count)
        return NULL;
    const Source *source = &zeta->modules[index]->source;
    *path = source->path;
    *size = source->size;
    return source->text;
}

void weft_zeta_destroy(WeftZeta *zeta)
{
    if (!zeta)
        return;
    weft_arena_release(&zeta->arena);
    free(zeta);
}

const WeftZetaSignature *weft_zeta_signature(const WeftZeta *zeta)
{
    return &zeta->signature;
}
