#define _DEFAULT_SOURCE

#include "base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

static WeftFileKind kind_of(mode_t mode)
{
    return S_ISREG(mode) ? WEFT_FILE_REGULAR : S_ISDIR(mode) ? WEFT_FILE_FOLDER : WEFT_FILE_SPECIAL;
}

/* Most file systems say the kind in the listing, which spares a network a request for each file. */
static WeftTreeEntry describe(DIR *items, const struct dirent *item)
{
    WeftTreeEntry entry = {.name = item->d_name, .kind = kind_of(DTTOIF(item->d_type))};
    if (item->d_type != DT_UNKNOWN && item->d_type != DT_LNK)
        return entry;
    struct stat info;
    bool found = fstatat(dirfd(items), entry.name, &info, AT_SYMLINK_NOFOLLOW) == 0;
    entry.is_link = found && S_ISLNK(info.st_mode);
    if (entry.is_link)
        found = fstatat(dirfd(items), entry.name, &info, 0) == 0;
    entry.kind = found ? kind_of(info.st_mode) : WEFT_FILE_MISSING;
    return entry;
}

WeftStatus weft_tree_list(const char *folder,
                          WeftStatus (*visit)(void *user, const WeftTreeEntry *entry), void *user,
                          WeftError *err)
{
    const char *path = *folder ? folder : ".";
    DIR *items = opendir(path);
    if (!items)
        return weft_fail_errno(err, errno, path, "list the folder");
    WeftStatus status = WEFT_OK;
    while (status == WEFT_OK) {
        errno = 0;
        const struct dirent *item = readdir(items);
        if (!item) {
            status = errno ? weft_fail_errno(err, errno, path, "list the folder") : WEFT_OK;
            break;
        }
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0) {
            const WeftTreeEntry entry = describe(items, item);
            status = visit(user, &entry);
        }
    }
    (void)closedir(items);
    return status;
}

int64_t weft_tree_modified(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return 0;
    return (int64_t)((uint64_t)info.st_mtim.tv_sec * 1000000000 + (uint64_t)info.st_mtim.tv_nsec);
}

/* Name by name, since links may stand before or after a folder that is still to be made. */
static bool resolve_by_names(const char *path, char known[PATH_MAX])
{
    if (!realpath(path[0] == '/' ? "/" : ".", known))
        return false;
    for (const char *at = path; *(at += strspn(at, "/"));) {
        const size_t length = strcspn(at, "/"), size = strlen(known);
        char longer[PATH_MAX];
        if (length == 2 && at[0] == '.' && at[1] == '.') {
            const size_t folder = weft_path_folder_length(known);
            known[folder > 1 ? folder - 1 : 1] = '\0';
        } else if (length > 1 || at[0] != '.') {
            if (snprintf(longer, sizeof longer, "%s%s%.*s", known, size > 1 ? "/" : "", (int)length,
                         at) >= (int)sizeof longer)
                return false;
            if (!realpath(longer, known))
                memcpy(known, longer, strlen(longer) + 1);
        }
        at += length;
    }
    return true;
}

const char *weft_tree_identity(WeftArena *arena, const char *path)
{
    char known[PATH_MAX];
    const char *text = realpath(path, known) || resolve_by_names(path, known) ? known : path;
    return weft_arena_string(arena, text, strlen(text));
}

void weft_tree_remove_if_empty(const char *folder)
{
    (void)rmdir(folder);
}
