/* Reading a graph file of either kind, and finding what it names beside it. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "graph/app/blueprint.h"

enum { LARGEST_FILE = 64 << 20 };

bool weft_place_has_folder(WeftPlace place)
{
    return place.file && strcmp(place.file, WEFT_TEXT_PATH) != 0;
}

char *weft_place_path(WeftPlace place, const char *path)
{
    const bool is_relative = !weft_path_is_absolute(path) && weft_place_has_folder(place);
    WeftText text = {0};
    if (is_relative)
        weft_text_append(&text, place.file, weft_path_folder_length(place.file));
    weft_text_printf(&text, "%s", path);
    char *joined;
    weft_text_finish(&text, &joined, NULL);
    return joined;
}

static const char *skip_comments(const char *at)
{
    while (*(at += strspn(at, " \t\r\n")) == '#' || *at == '/')
        at += strcspn(at, "\n");
    return at;
}

/* Protobuf text starts with a field's name, never with a brace. */
bool weft_graph_text_is_json(const char *text)
{
    return *skip_comments(text) == '{';
}

WeftStatus weft_blueprint_read(const char *path, const char *text, WeftBlueprint *blueprint,
                               WeftFaults *faults, WeftError *err)
{
    blueprint->path = weft_arena_printf(&blueprint->arena, "%s", path ? path : WEFT_TEXT_PATH);
    if (!blueprint->path)
        return weft_fail_memory(err);
    char *content = NULL;
    size_t size = 0;
    if (!text) {
        const WeftStatus status = weft_file_read_text(path, LARGEST_FILE, &content, &size, err);
        /* A name that leads to no file is a wrong request, as a missing input is. */
        if (status == WEFT_IO && weft_file_kind(path, NULL) == WEFT_FILE_MISSING) {
            if (err)
                err->status = WEFT_INVALID;
            return WEFT_INVALID;
        }
        if (status != WEFT_OK)
            return status;
        text = content;
    }
    bool is_usable = false;
    if (size && strlen(text) != size)
        weft_faults_add(faults, (WeftPlace){.file = path},
                        "this is not text\nhint: a graph file is protobuf text or JSON");
    else if (weft_graph_text_is_json(text))
        is_usable = weft_bmf_read(text, blueprint, faults);
    else
        is_usable = weft_pbtxt_read(text, blueprint, faults);
    free(content);
    return is_usable && !faults->out_of_memory ? WEFT_OK : weft_faults_finish(faults, err);
}
