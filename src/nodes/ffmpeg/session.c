#include "nodes/ffmpeg/session.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/file.h"
#include "base/library.h"

const char *weft_av_version(void)
{
    return av_version_info();
}

WeftStatus weft_av_create(const WeftAvDesc *desc, WeftAv **out, WeftError *err)
{
    WeftAv *av = *out = calloc(1, sizeof *av);
    if (!av)
        return weft_fail_memory(err);
    av->desc = *desc;
    if (!av->desc.level)
        av->desc.level = WEFT_LOG_WARNING;
    av->created_ns = weft_clock_ns();
    av->general.av = av;
    av->scopes = &av->general;
    weft_av_log_attach(av);
    return WEFT_OK;
}

void weft_av_destroy(WeftAv *av)
{
    if (!av)
        return;
    for (WeftAvScope *scope = av->scopes; scope; scope = scope->next) {
        /* What ran has had its say; what did not would print empty statistics. */
        weft_av_enter(scope);
        weft_av_set_quiet(scope, true);
        if (scope->destroy)
            scope->destroy(scope);
    }
    weft_av_log_detach(av);
    weft_arena_release(&av->arena);
    free(av);
}

void *weft_av_object(WeftAv *av, size_t size, void (*destroy)(void *object))
{
    WeftAvScope *scope = weft_arena_alloc(&av->arena, 1, size);
    if (!scope)
        return NULL;
    scope->av = av;
    scope->destroy = destroy;
    weft_av_log_add(scope);
    weft_av_enter(scope);
    return scope;
}

const char *weft_av_keep(WeftAv *av, const char *text, bool *failed)
{
    if (!text)
        return NULL;
    const char *copy = weft_arena_string(&av->arena, text, strlen(text));
    *failed |= !copy;
    return copy;
}

static int is_cancelled(void *user)
{
    const WeftAv *av = user;
    return av->desc.cancel && weft_atomic_load(av->desc.cancel);
}

AVIOInterruptCB weft_av_interrupt(WeftAv *av)
{
    return (AVIOInterruptCB){is_cancelled, av};
}

void weft_av_load_devices(void)
{
    /* It always has the same major version as libavformat. */
#define MAJOR AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR)
    static const char *const names[] = {"libavdevice.so." MAJOR, "libavdevice." MAJOR ".dylib",
                                        "avdevice-" MAJOR ".dll"};
    for (size_t i = 0; i < WEFT_COUNT(names); i++) {
        WeftLibrary *library;
        if (weft_library_open(names[i], &library, NULL) != WEFT_OK)
            continue;
        /* Never closed: libavformat keeps pointers into it. */
        const WeftAnyFn register_all = weft_library_find(library, "avdevice_register_all");
        if (register_all)
            register_all();
        return;
    }
}

WeftStatus weft_av_place(WeftAv *av, const char *name, bool writing, WeftAvPlace *out,
                         WeftError *err)
{
    *out = (WeftAvPlace){0};
    if (strcmp(name, "-") == 0) {
        out->url = writing ? "pipe:1" : "pipe:0";
        return WEFT_OK;
    }
    const char *protocol = avio_find_protocol_name(name);
    bool remote = protocol ? strcmp(protocol, "file") != 0 : strstr(name, "://") != NULL;
    if (weft_file_kind(name, NULL) != WEFT_FILE_MISSING)
        remote = false;
    else
        av_strstart(name, "file:", &name);

    bool failed = false;
    out->url = weft_av_keep(av, name, &failed);
    out->path = remote ? NULL : out->url;
    /* Only where a colon needs it: the prefix would spoil globs, and show in playlists. */
    if (out->path && strchr(out->path, ':'))
        out->url = weft_arena_printf(&av->arena, "file:%s", out->path);
    return failed || !out->url ? weft_fail_memory(err) : WEFT_OK;
}

WeftAvCut weft_av_cut(const WeftAvSpan *span, AVRational base)
{
    const int64_t origin = weft_av_from_us(span->start_us, base);
    return (WeftAvCut){
        span->has_start ? origin : INT64_MIN,
        span->has_duration
            ? av_sat_add64(origin, weft_av_from_us(span->duration_us, base) + span->includes_end)
            : INT64_MAX,
    };
}
