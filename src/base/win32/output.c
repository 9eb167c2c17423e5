/* Files that appear only when complete. A writer lets nobody else write to its hidden file, so one
 * that can be opened for writing was left by a process that died. */
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/hidden.h"
#include "base/output_state.h"
#include "base/path.h"
#include "base/text.h"
#include "base/win32/system.h"

/* A virus scanner or an indexer may hold a new file for a moment. */
enum { NAME_ATTEMPTS = 100, MOVE_ATTEMPTS = 20, MOVE_PAUSE_MS = 25 };

struct WeftOutputFile {
    HANDLE handle; /* A hidden file's stays open until it has its name. */
    bool is_pipe, is_finished;
    WeftOutput *next; /* Among those with hidden files. */
};

/* Global because the console's handler takes no pointer. */
static WeftOutput *growing;
static SRWLOCK growing_lock = SRWLOCK_INIT;

void weft_hidden_remove_open(void)
{
    AcquireSRWLockExclusive(&growing_lock);
    for (const WeftOutput *output = growing; output; output = output->file->next)
        if (output->hidden)
            weft_file_remove(output->hidden);
    ReleaseSRWLockExclusive(&growing_lock);
}

typedef struct Sweep {
    const char *folder;
    size_t entries;
} Sweep;

static void remove_if_abandoned(void *user, const char *name, const WIN32_FIND_DATAW *facts)
{
    Sweep *sweep = user;
    (void)facts;
    sweep->entries++;
    if (!weft_hidden_is_name(name))
        return;
    WeftText path = {0};
    weft_text_printf(&path, "%s%s", sweep->folder, name);
    HANDLE file = path.failed ? NULL
                              : weft_handle_open(path.data, GENERIC_WRITE | DELETE, OPEN_EXISTING,
                                                 FILE_FLAG_DELETE_ON_CLOSE);
    if (file)
        CloseHandle(file);
    weft_text_release(&path);
}

static WeftStatus fail_to_create(const WeftOutput *output, DWORD code, WeftError *err)
{
    return code == ERROR_PATH_NOT_FOUND ? weft_output_fail_folder(output, err)
                                        : weft_fail_windows(err, code, output->label, "create");
}

static DWORD try_name(WeftOutput *output, uint32_t attempt, SECURITY_ATTRIBUTES *security)
{
    const char *name = weft_hidden_name(&output->strings, output->target, attempt);
    WeftWidePath wide;
    if (!name || !weft_wide_path(name, &wide))
        return name ? GetLastError() : ERROR_NOT_ENOUGH_MEMORY;
    HANDLE file = CreateFileW(wide.text, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                              security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError();
    output->file->handle = file;
    output->hidden = name;
    output->seekable = output->is_replaced_whole = true;
    AcquireSRWLockExclusive(&growing_lock);
    output->file->next = growing;
    growing = output;
    ReleaseSRWLockExclusive(&growing_lock);
    return 0;
}

static WeftStatus create_hidden(WeftOutput *output, void *protection, WeftError *err)
{
    const char *folder = weft_arena_string(&output->strings, output->target,
                                           weft_path_folder_length(output->target));
    if (!folder)
        return weft_fail_memory(err);
    if (!output->in_series && weft_hidden_sweep_is_due(folder)) {
        Sweep sweep = {.folder = folder};
        weft_folder_list(folder, remove_if_abandoned, &sweep);
        weft_hidden_note_sweep(folder, sweep.entries);
    }
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security, .lpSecurityDescriptor = protection};
    DWORD code = ERROR_FILE_EXISTS;
    for (uint32_t i = 0; i < NAME_ATTEMPTS && code == ERROR_FILE_EXISTS; i++)
        code = try_name(output, i, &security);
    return code ? fail_to_create(output, code, err) : WEFT_OK;
}

static bool follow_links(WeftOutput *output, HANDLE older)
{
    WeftWidePath wide;
    const DWORD length = GetFinalPathNameByHandleW(older, wide.text, WEFT_LONGEST_PATH, 0);
    if (length == 0 || length >= WEFT_LONGEST_PATH)
        return true; /* Some drives have no such name, and no links. */
    char *path = weft_narrow(wide.text);
    output->target = path ? weft_arena_string(&output->strings, path, strlen(path)) : NULL;
    free(path);
    return output->target != NULL;
}

static WeftStatus open_replacement(WeftOutput *output, WeftError *err)
{
    /* Renaming would get round the older file's protection, which the new one also takes over. */
    HANDLE older =
        weft_handle_open(output->target, FILE_WRITE_DATA | READ_CONTROL, OPEN_EXISTING, 0);
    if (!older)
        return weft_fail_windows(err, GetLastError(), output->label, "replace");
    DWORD size = 0;
    GetKernelObjectSecurity(older, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    void *protection = size ? WEFT_NEW(&output->strings, uint64_t, size / 8 + 1) : NULL;
    const bool has_room = follow_links(output, older) && (protection || !size);
    if (protection &&
        !GetKernelObjectSecurity(older, DACL_SECURITY_INFORMATION, protection, size, &size))
        protection = NULL;
    CloseHandle(older);
    return has_room ? create_hidden(output, protection, err) : weft_fail_memory(err);
}

static WeftStatus open_in_place(WeftOutput *output, HANDLE handle, WeftError *err)
{
    if (!handle)
        return weft_fail_windows(err, GetLastError(), output->label, "open");
    output->file->handle = handle;
    output->file->is_pipe = GetFileType(handle) == FILE_TYPE_PIPE;
    return WEFT_OK;
}

WeftStatus weft_output_start(WeftOutput *output, bool is_standard, WeftError *err)
{
    output->file = WEFT_NEW(&output->strings, WeftOutputFile, 1);
    if (!output->file)
        return weft_fail_memory(err);
    if (is_standard)
        return open_in_place(output, weft_handle_copy(GetStdHandle(STD_OUTPUT_HANDLE)), err);
    const WeftFileKind kind = weft_file_kind(output->target, NULL);
    if (kind == WEFT_FILE_FOLDER || !output->target[weft_path_folder_length(output->target)])
        return weft_fail(err, WEFT_IO, "%s: cannot create: it names a folder", output->label);
    if (kind == WEFT_FILE_MISSING)
        return create_hidden(output, NULL, err);
    if (kind == WEFT_FILE_REGULAR)
        return open_replacement(output, err);
    const WeftStatus status = open_in_place(
        output, weft_handle_open(output->target, GENERIC_WRITE, OPEN_EXISTING, 0), err);
    /* NUL takes a format that must seek. */
    output->seekable = status == WEFT_OK && weft_file_same(output->target, "NUL");
    return status;
}

static WeftStatus fail_broken(WeftOutput *output, DWORD code, const char *action, WeftError *err)
{
    output->broken = true;
    return weft_fail_windows(err, code, output->label, action);
}

static bool is_cancelled(void *output)
{
    return weft_atomic_load(((WeftOutput *)output)->cancel) != 0;
}

WeftStatus weft_output_write(WeftOutput *output, const void *data, size_t size, WeftError *err)
{
    WeftPipeCall call = {.handle = output->file->is_finished ? NULL : output->file->handle,
                         .from = data,
                         .size = size,
                         .give_up = output->file->is_pipe && output->cancel ? is_cancelled : NULL,
                         .user = output};
    while (call.size > 0) {
        size_t count;
        const DWORD code = weft_pipe_call(&call, &count);
        if (code == ERROR_OPERATION_ABORTED && weft_output_check_cancel(output, err) != WEFT_OK)
            return WEFT_CANCELLED;
        if (code || count == 0)
            return fail_broken(output, code ? code : ERROR_DISK_FULL, "write", err);
        call.from = (const char *)call.from + count;
        call.size -= count;
    }
    return WEFT_OK;
}

WeftStatus weft_output_seek(WeftOutput *output, uint64_t offset, WeftError *err)
{
    if (!output->seekable)
        return weft_fail_windows(err, ERROR_SEEK_ON_DEVICE, output->label, "seek");
    const LARGE_INTEGER place = {.QuadPart = (int64_t)offset};
    if (output->is_replaced_whole &&
        !SetFilePointerEx(output->file->handle, place, NULL, FILE_BEGIN))
        return fail_broken(output, GetLastError(), "seek", err);
    return WEFT_OK;
}

WeftStatus weft_output_sync(WeftOutput *output, WeftError *err)
{
    if (output->is_replaced_whole && !output->file->is_finished &&
        !FlushFileBuffers(output->file->handle) && GetLastError() != ERROR_INVALID_FUNCTION)
        return fail_broken(output, GetLastError(), "write", err);
    return WEFT_OK;
}

/* Many programs cannot open a file that is still open for writing. */
static void close_if_done(WeftOutput *output)
{
    if (output->file->is_finished && !output->hidden && output->file->handle) {
        CloseHandle(output->file->handle);
        output->file->handle = NULL;
    }
}

WeftStatus weft_output_close(WeftOutput *output, WeftError *err)
{
    (void)err;
    output->file->is_finished = true;
    close_if_done(output);
    return WEFT_OK;
}

static DWORD move(const char *from, const char *to, bool as_link)
{
    WeftWidePath source, target;
    if (!weft_wide_path(from, &source) || !weft_wide_path(to, &target))
        return GetLastError();
    DWORD code = 0;
    for (int attempt = 0; attempt < MOVE_ATTEMPTS; attempt++) {
        const DWORD flags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
        const bool done = as_link ? CreateHardLinkW(target.text, source.text, NULL)
                                  : MoveFileExW(source.text, target.text, flags);
        code = done ? 0 : GetLastError();
        if (as_link || (code != ERROR_SHARING_VIOLATION && code != ERROR_ACCESS_DENIED))
            break;
        Sleep(MOVE_PAUSE_MS);
    }
    return code;
}

WeftStatus weft_file_rename(const char *from, const char *to, WeftError *err)
{
    const DWORD code = move(from, to, false);
    return code ? weft_fail_windows(err, code, to, "write") : WEFT_OK;
}

WeftStatus weft_output_keep_older(WeftOutput *output, WeftError *err)
{
    const char *name = weft_hidden_name(&output->strings, output->target, 0);
    const DWORD code = name ? move(output->target, name, true) : ERROR_NOT_ENOUGH_MEMORY;
    output->older = code ? NULL : name;
    /* Other codes say that this file system never gives a file a second name. */
    if (code == ERROR_DISK_FULL || code == ERROR_NOT_ENOUGH_MEMORY || code == ERROR_IO_DEVICE)
        return weft_fail_windows(err, code, output->label, "replace");
    return WEFT_OK;
}

WeftStatus weft_output_rename(WeftOutput *output, const char **name, WeftError *err)
{
    const DWORD code = move(*name, output->target, false);
    if (code == ERROR_SHARING_VIOLATION || code == ERROR_ACCESS_DENIED)
        return weft_fail(err, WEFT_IO, "%s: cannot replace: another program may have it open",
                         output->label);
    if (code)
        return weft_fail_windows(err, code, output->label, "create");
    *name = NULL;
    close_if_done(output);
    return WEFT_OK;
}

/* The rename has already been written through. */
void weft_output_sync_name(const WeftOutput *output)
{
    (void)output;
}

void weft_output_stop(WeftOutput *output)
{
    if (!output->file)
        return;
    AcquireSRWLockExclusive(&growing_lock);
    for (WeftOutput **link = &growing; *link; link = &(*link)->file->next) {
        if (*link == output) {
            *link = output->file->next;
            break;
        }
    }
    ReleaseSRWLockExclusive(&growing_lock);
    if (output->file->handle)
        CloseHandle(output->file->handle);
}
