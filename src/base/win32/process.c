#include "base/process.h"

#include <stdlib.h>
#include <string.h>

#include "base/win32/system.h"

/* As CommandLineToArgvW() reads it: backslashes are doubled only before a quote. */
static void quote(WeftText *line, const char *word)
{
    weft_text_printf(line, "%s\"", line->size ? " " : "");
    for (size_t slashes = 0;; word++) {
        if (*word == '"' || !*word)
            for (slashes += *word == '"'; slashes > 0; slashes--)
                weft_text_append(line, "\\", 1);
        if (!*word)
            break;
        slashes = *word == '\\' ? slashes + 1 : 0;
        weft_text_append(line, word, 1);
    }
    weft_text_append(line, "\"", 1);
}

static HANDLE create_nameless(void)
{
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH + 1];
    if (!GetTempPathW(WEFT_COUNT(folder), folder) || !GetTempFileNameW(folder, L"wef", 0, path))
        return NULL;
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, WEFT_SHARE_ALL, &inherited,
                              CREATE_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

wchar_t *weft_program_line(const char *const *words)
{
    WeftText line = {0};
    for (const char *const *word = words; *word; word++)
        quote(&line, *word);
    wchar_t *wide = line.failed ? NULL : weft_widen(line.data);
    weft_text_release(&line);
    return wide;
}

bool weft_program_find(const char *name, wchar_t found[MAX_PATH])
{
    wchar_t *wide = weft_widen(name);
    const wchar_t *folders = _wgetenv(L"PATH");
    const DWORD length =
        wide && folders ? SearchPathW(folders, wide, L".exe", MAX_PATH, found, NULL) : 0;
    free(wide);
    return length > 0 && length < MAX_PATH;
}

static WeftStatus run(const char *const *words, HANDLE in, HANDLE out, WeftError *err)
{
    wchar_t program[MAX_PATH];
    if (!weft_program_find(words[0], program))
        return weft_fail(err, WEFT_UNSUPPORTED, "the program '%s' is not installed", words[0]);
    wchar_t *wide = weft_program_line(words);
    if (!wide)
        return weft_fail_memory(err);
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = in,
                          .hStdOutput = out,
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    const bool started =
        CreateProcessW(program, wide, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child);
    DWORD code = GetLastError();
    free(wide);
    if (!started)
        return weft_fail_windows(err, code, words[0], "run");
    WaitForSingleObject(child.hProcess, INFINITE);
    const bool succeeded = GetExitCodeProcess(child.hProcess, &code) && code == 0;
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return succeeded ? WEFT_OK : weft_fail(err, WEFT_FAILED, "the program '%s' failed", words[0]);
}

static bool rewind_file(HANDLE file)
{
    return SetFilePointer(file, 0, NULL, FILE_BEGIN) == 0;
}

static WeftStatus read_back(HANDLE file, const char *label, WeftText *output, WeftError *err)
{
    char chunk[4096];
    DWORD got = 1;
    bool is_sound = rewind_file(file);
    while (is_sound && got > 0 && (is_sound = ReadFile(file, chunk, sizeof chunk, &got, NULL)))
        weft_text_append(output, chunk, got);
    if (!is_sound)
        return weft_fail_windows(err, GetLastError(), label, "read the result");
    return output->failed ? weft_fail_memory(err) : WEFT_OK;
}

/* Nameless files stand in for pipes, so that neither side can block the other. */
WeftStatus weft_process_filter(const char *const *words, const char *input, WeftText *output,
                               WeftError *err)
{
    HANDLE in = create_nameless(), out = in ? create_nameless() : NULL;
    DWORD written;
    const bool ready =
        out && WriteFile(in, input, (DWORD)strlen(input), &written, NULL) && rewind_file(in);
    WeftStatus status =
        ready ? run(words, in, out, err)
              : weft_fail_windows(err, GetLastError(), words[0], "make a temporary file");
    if (ready && status == WEFT_OK)
        status = read_back(out, words[0], output, err);
    if (in)
        CloseHandle(in);
    if (out)
        CloseHandle(out);
    return status;
}
