/* Which files in the folder are the job's. A folder of that name may also be the user's own. */
#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "base/tree.h"
#include "job/chunks/state.h"

static bool is_numbered(const char *name, size_t fewest_digits, const char *ending)
{
    const size_t digits = strspn(name, "0123456789");
    return digits >= fewest_digits && strcmp(name + digits, ending) == 0;
}

static bool is_listing(const char *name)
{
    return is_numbered(name, 1, ".index");
}

static bool is_piece(const char *name)
{
    return is_listing(name) || is_numbered(name, 6, ".chunk");
}

static bool is_record(const char *name)
{
    return strcmp(name, WEFT_MANIFEST_NAME) == 0 || strcmp(name, WEFT_JOINED_NAME) == 0;
}

void weft_chunks_clear_listings(const WeftChunks *chunks)
{
    weft_folder_clear(chunks->folder, is_listing);
}

void weft_chunks_finish(WeftJob *job, bool is_complete)
{
    WeftChunks *chunks = job->chunks;
    /* The records go last, so that a run after a kill here still knows that the output is its. */
    if (chunks->lock && is_complete) {
        weft_folder_clear(chunks->folder, is_piece);
        weft_folder_clear(chunks->folder, is_record);
    }
    weft_folder_unlock(chunks->lock);
    chunks->lock = NULL;
}

typedef struct Inspection {
    const char *prefix;
    WeftArena paths;
    bool has_manifest;
    const char *stranger; /* A file that has one of our names, and other contents. */
    WeftError *err;
} Inspection;

static bool never(void *user)
{
    (void)user;
    return false;
}

static bool looks_ours(const char *name, const char *head, size_t size)
{
    if (strcmp(name, WEFT_LOCK_NAME) == 0)
        return size == 0;
    if (strcmp(name, WEFT_MANIFEST_NAME) == 0)
        return strstr(head, "\"format\"") && strstr(head, "\"written_by\"");
    if (strcmp(name, WEFT_JOINED_NAME) == 0)
        return strstr(head, "\"manifest\"") && strstr(head, "\"output\"");
    return strncmp(head, is_listing(name) ? "WEFTIDX" : "WEFTCHK", 7) == 0;
}

static WeftStatus inspect(void *user, const WeftTreeEntry *entry)
{
    Inspection *inspection = user;
    const char *name = entry->name;
    if (entry->kind != WEFT_FILE_REGULAR ||
        !(is_piece(name) || is_record(name) || strcmp(name, WEFT_LOCK_NAME) == 0))
        return WEFT_OK;
    const char *path = weft_arena_printf(&inspection->paths, "%s%s", inspection->prefix, name);
    if (!path)
        return weft_fail_memory(inspection->err);
    char head[256] = "";
    size_t size = 0;
    WeftInput *input = NULL;
    WeftStatus status = weft_input_open(path, never, NULL, &input, inspection->err);
    if (status == WEFT_OK)
        status = weft_input_read(input, head, sizeof head - 1, &size, inspection->err);
    weft_input_close(input);
    /* Another run may be clearing up. Any other fault is met again when the file is used. */
    if (status != WEFT_OK)
        return status == WEFT_NO_MEMORY ? status : WEFT_OK;
    if (!looks_ours(name, head, size))
        inspection->stranger = path;
    else if (strcmp(name, WEFT_MANIFEST_NAME) == 0)
        inspection->has_manifest = true;
    return WEFT_OK;
}

/* Beside a manifest, what has one of our names is ours, however torn. */
static WeftStatus find_stranger(Inspection *inspection)
{
    const WeftTreeEntry manifest = {.name = WEFT_MANIFEST_NAME, .kind = WEFT_FILE_REGULAR};
    WeftStatus status = inspect(inspection, &manifest);
    if (status == WEFT_OK && !inspection->has_manifest)
        status = weft_tree_list(inspection->prefix, inspect, inspection, inspection->err);
    if (inspection->has_manifest)
        inspection->stranger = NULL;
    return status == WEFT_NO_MEMORY ? status : WEFT_OK;
}

WeftStatus weft_chunks_check_folder(const WeftChunks *chunks, WeftError *err)
{
    const WeftFileKind kind = weft_file_kind(chunks->folder, NULL);
    if (kind == WEFT_FILE_MISSING)
        return WEFT_OK;
    Inspection inspection = {.err = err};
    inspection.prefix = weft_arena_printf(&inspection.paths, "%s/", chunks->folder);
    WeftStatus status = inspection.prefix ? WEFT_OK : weft_fail_memory(err);
    if (kind != WEFT_FILE_FOLDER)
        inspection.stranger = chunks->folder;
    else if (status == WEFT_OK)
        status = find_stranger(&inspection);
    if (status == WEFT_OK && inspection.stranger)
        status = weft_chunking_refuse(err,
                                      "%s is in the way, and does not look like an earlier run's\n"
                                      "hint: move %s away, or give the output another name",
                                      inspection.stranger, chunks->folder);
    weft_arena_release(&inspection.paths);
    return status;
}
