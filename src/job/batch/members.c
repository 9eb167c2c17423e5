/* The files that one output stands for: itself, a numbered series, or a playlist's segments. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "job/batch/state.h"

enum { LARGEST_PLAYLIST = 64 << 20 };

static void write_member(WeftText *name, const char *series, int64_t number)
{
    size_t length = 0;
    const char *mark = weft_series_mark(series, &length);
    name->size = 0;
    for (const char *at = series; *at; at += at == mark                     ? length
                                             : at[0] == '%' && at[1] == '%' ? 2
                                                                            : 1) {
        if (at == mark)
            weft_text_printf(name, "%0*" PRId64, (int)WEFT_MIN(strtol(at + 1, NULL, 10), 255),
                             number);
        else
            weft_text_append(name, at, 1);
    }
}

static bool ends_with(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, extension) == 0;
}

static bool visit_segments(const char *playlist, WeftVisitFileFn visit, void *user)
{
    char *text = NULL;
    if (weft_file_read(playlist, LARGEST_PLAYLIST, &text, NULL, NULL) == WEFT_NO_MEMORY)
        return false;
    const int folder = (int)weft_path_folder_length(playlist);
    WeftText name = {0};
    for (const char *line = text; line && *(line += strspn(line, "\r\n"));) {
        const int length = (int)strcspn(line, "\r\n");
        uint64_t size;
        name.size = 0;
        weft_text_printf(&name, "%.*s%.*s", folder, playlist, length, line);
        if (*line != '#' && !name.failed && weft_file_kind(name.data, &size) == WEFT_FILE_REGULAR)
            visit(user, name.data, size);
        line += length;
    }
    const bool failed = name.failed;
    weft_text_release(&name);
    free(text);
    return !failed;
}

bool weft_batch_output_grows(const WeftBatchOutput *output)
{
    return output->is_series || ends_with(output->path, ".m3u8") || ends_with(output->path, ".mpd");
}

bool weft_batch_output_visit(const WeftBatchOutput *output, WeftVisitFileFn visit, void *user)
{
    uint64_t size;
    const bool is_one = weft_file_kind(output->path, &size) == WEFT_FILE_REGULAR;
    if (is_one)
        visit(user, output->path, size);
    if (is_one && ends_with(output->path, ".m3u8"))
        return visit_segments(output->path, visit, user);
    WeftText name = {0};
    /* Segments count from 0, and pictures from 1. */
    for (int64_t n = WEFT_MAX(output->first, 0); !is_one && output->is_series && n < INT64_MAX;
         n++) {
        write_member(&name, output->path, n);
        if (!name.failed && weft_file_kind(name.data, &size) == WEFT_FILE_REGULAR)
            visit(user, name.data, size);
        else if (name.failed || n > 0)
            break;
    }
    const bool failed = name.failed;
    weft_text_release(&name);
    return !failed;
}
