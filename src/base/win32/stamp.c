#include "base/stamp.h"

#include "base/win32/system.h"

static uint64_t joined(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

WeftStamp weft_file_stamp(const char *path)
{
    WeftWidePath wide;
    if (!weft_wide_path(path, &wide) || weft_wide_path_is_device(&wide))
        return (WeftStamp){0};
    /* With no access asked for, it stands in no editor's way. */
    HANDLE file = weft_handle_open(path, 0, OPEN_EXISTING, 0);
    if (!file)
        return (WeftStamp){0};
    BY_HANDLE_FILE_INFORMATION info;
    const bool is_known = GetFileInformationByHandle(file, &info);
    CloseHandle(file);
    if (!is_known)
        return (WeftStamp){0};
    return (WeftStamp){
        joined(info.nFileSizeHigh, info.nFileSizeLow),
        joined(info.ftLastWriteTime.dwHighDateTime, info.ftLastWriteTime.dwLowDateTime),
        joined(info.nFileIndexHigh, info.nFileIndexLow)};
}
