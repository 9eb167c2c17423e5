/* Sharing the outputs' folders with other batches, and with what dead ones have left. */
#include "base/hidden.h"
#include "base/path.h"
#include "base/tree.h"
#include "job/batch/state.h"

enum { ATTEMPTS = 8 };

/* Only the first output that is a file has a lock, so no two batches can wait for each other. */
static const char *lock_path(WeftArena *arena, const WeftBatchFile *file, const char **folder)
{
    for (size_t i = 0; i < file->info.output_count; i++) {
        if (!file->outputs[i].path)
            continue;
        const char *path = weft_receipt_path(arena, file->outputs[i].path, "lock");
        *folder = path ? weft_arena_string(arena, path, weft_path_folder_length(path) - 1) : NULL;
        return *folder ? path : NULL;
    }
    return NULL;
}

bool weft_batch_lock(const WeftBatchFile *file, WeftFolderLock **out)
{
    *out = NULL;
    WeftArena arena = {0};
    const char *folder = NULL, *path = lock_path(&arena, file, &folder);
    bool has_answer = false;
    /* Another job that has failed may remove the folder while it is empty. */
    for (int i = 0; path && i < ATTEMPTS && !has_answer; i++)
        has_answer = weft_folder_create(folder, NULL) == WEFT_OK &&
                     weft_folder_lock(path, out, NULL) == WEFT_OK;
    weft_arena_release(&arena);
    return *out || !has_answer;
}

void weft_batch_unlock(const WeftBatchFile *file, WeftFolderLock *lock)
{
    weft_folder_unlock(lock);
    WeftArena arena = {0};
    const char *folder = NULL;
    if (lock_path(&arena, file, &folder))
        weft_tree_remove_if_empty(folder);
    weft_arena_release(&arena);
}

/* Making an output is what sweeps its folder. */
static void sweep(const char *path)
{
    WeftOutput *output = NULL;
    weft_hidden_note_sweep(path, 0);
    if (weft_file_kind(path, NULL) != WEFT_FILE_SPECIAL)
        weft_output_open(path, &output, NULL);
    weft_output_destroy(output);
}

void weft_batch_sweep(const WeftBatchJob *batch)
{
    WeftArena arena = {0};
    WeftNames swept = {0};
    for (const WeftBatchFile *file = batch->files; file < batch->files + batch->count; file++) {
        for (size_t i = 0; file->was_tried && i < file->info.output_count; i++) {
            const char *path = file->outputs[i].path;
            char *folder =
                path ? weft_arena_string(&arena, path, weft_path_folder_length(path)) : NULL;
            if (folder && !weft_names_get(&swept, folder) && weft_names_set(&swept, folder, folder))
                sweep(path);
        }
    }
    weft_names_release(&swept);
    weft_arena_release(&arena);
}
