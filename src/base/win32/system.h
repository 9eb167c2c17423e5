/* What the files for Windows share: its text, its paths and its errors. */
#ifndef WEFT_BASE_WIN32_SYSTEM_H
#define WEFT_BASE_WIN32_SYSTEM_H

#define WIN32_LEAN_AND_MEAN
#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

#include "base/error.h"

enum { WEFT_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };
enum { WEFT_LONGEST_PATH = 32768 };

/* Each gives NULL, and sets the last error, if it fails. The caller calls free(). */
wchar_t *weft_widen(const char *text);
char *weft_narrow(const wchar_t *text);

/* Absolute, and in the form that MAX_PATH does not limit. It needs no heap, so a lack of memory
 * never makes a file look missing, or keeps one from being removed. */
typedef struct WeftWidePath {
    wchar_t text[WEFT_LONGEST_PATH];
} WeftWidePath;

bool weft_wide_path(const char *path, WeftWidePath *out); /* Sets the last error if it fails. */
bool weft_wide_path_is_device(const WeftWidePath *path);  /* A pipe, NUL, CON and the like. */

/* CreateFileW() that shares everything. NULL if it fails. */
HANDLE weft_handle_open(const char *path, DWORD access, DWORD disposition, DWORD flags);
HANDLE weft_handle_copy(HANDLE handle); /* NULL if it fails. */

bool weft_facts_are_of_one_file(const BY_HANDLE_FILE_INFORMATION *a,
                                const BY_HANDLE_FILE_INFORMATION *b);

/* Fails with "<path>: cannot <action>: <reason>": WEFT_IO or WEFT_NO_MEMORY. */
WeftStatus weft_fail_windows(WeftError *err, DWORD code, const char *path, const char *action);

typedef struct WeftPipeCall {
    HANDLE handle;
    void *into;       /* For a read, */
    const void *from; /* or else a write. */
    size_t size;
    bool (*give_up)(void *user); /* Optional. Another thread calls it while this one waits. */
    void *user;
} WeftPipeCall;

/* Moves some bytes, and gives 0 or an error: ERROR_OPERATION_ABORTED if it gave up. A read moves
 * none only at the end. */
DWORD weft_pipe_call(const WeftPipeCall *call, size_t *moved);

/* Calls `visit` for each file in the folder, whose name ends with a separator or is "". */
void weft_folder_list(const char *folder,
                      void (*visit)(void *user, const char *name, const WIN32_FIND_DATAW *facts),
                      void *user);

/* Only PATH is searched: CreateProcessW() would try the working folder first. */
bool weft_program_find(const char *name, wchar_t found[MAX_PATH]);
/* The command line for `words`, which end with NULL. The caller calls free(). NULL if it fails. */
wchar_t *weft_program_line(const char *const *words);

static inline int64_t weft_join_halves(DWORD high, DWORD low)
{
    return (int64_t)((uint64_t)high << 32 | low);
}

#endif
