#include "base/tree.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/win32/system.h"

WeftStatus weft_tree_list(const char *folder,
                          WeftStatus (*visit)(void *user, const WeftTreeEntry *entry), void *user,
                          WeftError *err)
{
    const char *path = *folder ? folder : ".\\";
    WeftWidePath pattern;
    WIN32_FIND_DATAW facts;
    HANDLE search = INVALID_HANDLE_VALUE;
    if (weft_wide_path(path, &pattern)) {
        wmemcpy(pattern.text + wcslen(pattern.text), L"*", 2);
        search = FindFirstFileW(pattern.text, &facts);
    }
    WeftStatus status = WEFT_OK;
    for (bool has_more = search != INVALID_HANDLE_VALUE; has_more && status == WEFT_OK;
         has_more = FindNextFileW(search, &facts)) {
        char name[3 * MAX_PATH];
        const DWORD marks = facts.dwFileAttributes;
        /* Files that a cloud drive keeps are reparse points too, but stand for no other name. */
        const WeftTreeEntry entry = {.name = name,
                                     .kind = marks & FILE_ATTRIBUTE_DIRECTORY ? WEFT_FILE_FOLDER
                                                                              : WEFT_FILE_REGULAR,
                                     .is_link = (marks & FILE_ATTRIBUTE_REPARSE_POINT) &&
                                                IsReparseTagNameSurrogate(facts.dwReserved0)};
        if (WideCharToMultiByte(CP_UTF8, 0, facts.cFileName, -1, name, sizeof name, NULL, NULL) &&
            strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            status = visit(user, &entry);
    }
    const DWORD code = GetLastError();
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    /* An empty drive has not even "." in it. */
    if (status == WEFT_OK && code != ERROR_NO_MORE_FILES && code != ERROR_FILE_NOT_FOUND)
        return weft_fail_windows(err, code, path, "list the folder");
    return status;
}

int64_t weft_tree_modified(const char *path)
{
    HANDLE file = weft_handle_open(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
    if (!file)
        return 0;
    FILETIME time = {0};
    GetFileTime(file, NULL, NULL, &time);
    CloseHandle(file);
    return weft_join_halves(time.dwHighDateTime, time.dwLowDateTime);
}

const char *weft_tree_identity(WeftArena *arena, const char *path)
{
    WeftWidePath wide;
    if (!weft_wide_path(path, &wide))
        return weft_arena_string(arena, path, strlen(path));
    int length = (int)wcslen(wide.text);
    if (wide.text[length - 1] == L'\\')
        wide.text[--length] = L'\0';
    LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, wide.text, length, wide.text, length);
    char *narrow = weft_narrow(wide.text);
    const char *kept = narrow ? weft_arena_string(arena, narrow, strlen(narrow)) : NULL;
    free(narrow);
    return kept;
}

void weft_tree_remove_if_empty(const char *folder)
{
    WeftWidePath wide;
    if (weft_wide_path(folder, &wide))
        RemoveDirectoryW(wide.text);
}
