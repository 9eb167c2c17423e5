/* Two pipes, since calls on one handle would wait for each other. */
#include "base/channel.h"

#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/win32/system.h"

enum { PIPE_BYTES = 1 << 16 };

struct WeftChannel {
    HANDLE in, out;
    HANDLE child; /* NULL in the child itself. */
};

const char *weft_program_path(WeftArena *arena, const char *otherwise)
{
    WeftWidePath wide;
    const DWORD length = GetModuleFileNameW(NULL, wide.text, WEFT_COUNT(wide.text));
    if (length == 0 || length == WEFT_COUNT(wide.text))
        return otherwise;
    char *path = weft_narrow(wide.text);
    const char *kept = path ? weft_arena_string(arena, path, strlen(path)) : NULL;
    free(path);
    return kept;
}

static void close_handle(HANDLE *handle)
{
    if (*handle)
        CloseHandle(*handle);
    *handle = NULL;
}

/* Without the list, a child would also get the pipes of one that another thread is starting, and
 * keep them open after that one has died. */
static DWORD spawn(const wchar_t *program, wchar_t *line, HANDLE given[3], HANDLE *child)
{
    const size_t count = given[2] ? 3 : 2;
    for (size_t i = 0; i < count; i++)
        SetHandleInformation(given[i], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = given[0],
                                            .hStdOutput = given[1],
                                            .hStdError = given[2]},
                            .lpAttributeList = malloc(size)};
    if (!start.lpAttributeList)
        return ERROR_NOT_ENOUGH_MEMORY;
    PROCESS_INFORMATION made = {0};
    const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | (GetConsoleCP() ? 0 : CREATE_NO_WINDOW);
    const bool has_list = InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
    const bool started =
        has_list &&
        UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  (void *)given, count * sizeof *given, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE, flags, NULL, NULL, &start.StartupInfo,
                       &made);
    const DWORD code = started ? 0 : GetLastError();
    if (has_list)
        DeleteProcThreadAttributeList(start.lpAttributeList);
    free(start.lpAttributeList);
    close_handle(&made.hThread);
    *child = made.hProcess;
    return code;
}

WeftStatus weft_channel_start(const char *const *words, bool is_quiet, WeftChannel **out,
                              WeftError *err)
{
    *out = NULL;
    wchar_t found[MAX_PATH];
    const bool has_folder = weft_path_folder_length(words[0]) > 0;
    if (!has_folder && !weft_program_find(words[0], found))
        return weft_fail_windows(err, ERROR_FILE_NOT_FOUND, words[0], "run");
    WeftChannel *channel = calloc(1, sizeof *channel);
    wchar_t *line = weft_program_line(words), *named = weft_widen(words[0]);
    HANDLE given[3] = {NULL, NULL,
                       is_quiet ? weft_handle_open("NUL", GENERIC_WRITE, OPEN_EXISTING, 0)
                                : weft_handle_copy(GetStdHandle(STD_ERROR_HANDLE))};
    DWORD code = ERROR_NOT_ENOUGH_MEMORY;
    if (channel && line && named)
        code = CreatePipe(&given[0], &channel->out, NULL, PIPE_BYTES) &&
                       CreatePipe(&channel->in, &given[1], NULL, PIPE_BYTES)
                   ? spawn(has_folder ? named : found, line, given, &channel->child)
                   : GetLastError();
    for (size_t i = 0; i < WEFT_COUNT(given); i++)
        close_handle(&given[i]);
    free(line);
    free(named);
    if (code) {
        weft_channel_close(channel, 0, NULL);
        return weft_fail_windows(err, code, words[0], "run");
    }
    *out = channel;
    return WEFT_OK;
}

WeftStatus weft_channel_adopt(WeftChannel **out, WeftError *err)
{
    *out = NULL;
    HANDLE in = GetStdHandle(STD_INPUT_HANDLE), to = GetStdHandle(STD_OUTPUT_HANDLE);
    if (GetFileType(in) != FILE_TYPE_PIPE || GetFileType(to) != FILE_TYPE_PIPE)
        return weft_fail(err, WEFT_INVALID, "this process was not started as a worker");
    WeftChannel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return weft_fail_memory(err);
    channel->in = weft_handle_copy(in);
    channel->out = channel->in ? weft_handle_copy(to) : NULL;
    if (!channel->out) {
        const DWORD code = GetLastError();
        weft_channel_close(channel, 0, NULL);
        return weft_fail_windows(err, code, "standard input", "read");
    }
    /* What a library prints must not pass for a message. A crash must end it, with no dialog. */
    (void)_dup2(_fileno(stderr), _fileno(stdout));
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    *out = channel;
    return WEFT_OK;
}

bool weft_channel_read(WeftChannel *channel, void *data, size_t size, bool (*give_up)(void *user),
                       void *user)
{
    WeftPipeCall call = {channel->in, data, NULL, size, give_up, user};
    for (size_t moved = 0; call.size > 0; call.size -= moved) {
        if ((give_up && give_up(user)) || weft_pipe_call(&call, &moved) != 0 || moved == 0)
            return false;
        call.into = (char *)call.into + moved;
    }
    return true;
}

bool weft_channel_write(WeftChannel *channel, const void *data, size_t size)
{
    WeftPipeCall call = {.handle = channel->out, .from = data, .size = size};
    for (size_t moved = 0; call.size > 0; call.size -= moved) {
        if (!call.handle || weft_pipe_call(&call, &moved) != 0)
            return false;
        call.from = (const char *)call.from + moved;
    }
    return true;
}

void weft_channel_hang_up(WeftChannel *channel)
{
    close_handle(&channel->out);
}

void weft_channel_close(WeftChannel *channel, int64_t patience_ns, char ending[64])
{
    if (!channel)
        return;
    close_handle(&channel->out);
    close_handle(&channel->in);
    DWORD code = 0;
    if (channel->child) {
        if (WaitForSingleObject(channel->child, (DWORD)(patience_ns / 1000000)) != WAIT_OBJECT_0)
            TerminateProcess(channel->child, 1);
        WaitForSingleObject(channel->child, INFINITE);
        GetExitCodeProcess(channel->child, &code);
        close_handle(&channel->child);
    }
    if (ending && code > 255)
        (void)snprintf(ending, 64, "the exception 0x%08lX", (unsigned long)code);
    else if (ending)
        (void)snprintf(ending, 64, "exit status %lu", (unsigned long)code);
    free(channel);
}
