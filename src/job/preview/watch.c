/* The files that a preview depends on, and waiting for one to be saved.
 *
 * It polls, which works on network and container mounts too, where notifications do not. The list
 * does not come from a job, since a job is not made when a file has a fault or is missing. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/arguments/filter_text.h"
#include "job/preview/state.h"
#include "plan/filters/syntax.h"

enum { POLL_NS = 10000000, SETTLE_NS = 5000000 };
/* An editor may empty or remove a file before it writes it. So long is it given to do so. */
enum { GRACE_NS = 500000000 };

typedef struct Lister {
    WeftWatch *watch;
    const char *options;
    bool failed;
} Lister;

void weft_watch_release(WeftWatch *watch)
{
    free(watch->files);
    weft_arena_release(&watch->arena);
    *watch = (WeftWatch){0};
}

void weft_watched_write(const WeftWatched *file, WeftText *text)
{
    weft_text_printf(text, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", file->stamp.size,
                     file->stamp.modified, file->stamp.identity);
}

static void add_file(void *user, const char *path)
{
    Lister *lister = user;
    WeftWatch *watch = lister->watch;
    path = weft_arena_printf(&watch->arena, "%s", path);
    lister->failed |= !path || !WEFT_GROW(watch->files, watch->capacity, watch->count + 1);
    if (!lister->failed)
        watch->files[watch->count++] = (WeftWatched){path, lister->options, weft_file_stamp(path)};
}

/* Any other failure is for the job to tell. */
static bool goes_well(Lister *lister, WeftStatus status)
{
    lister->failed |= status == WEFT_NO_MEMORY;
    return status == WEFT_OK;
}

static void add_uses(Lister *lister, const WeftArgument *argument)
{
    const bool is_text = argument->key && strcmp(argument->key, "source") == 0;
    const WeftZetaDesc desc = {.path = is_text ? "" : argument->value,
                               .text = is_text ? argument->value : NULL,
                               .size = is_text ? strlen(argument->value) : 0,
                               .on_use = add_file,
                               .user = lister};
    WeftZeta *zeta = NULL;
    WeftError ignored;
    if (is_text || weft_file_kind(argument->value, NULL) == WEFT_FILE_REGULAR)
        goes_well(lister, weft_zeta_open(&desc, &zeta, &ignored));
    weft_zeta_destroy(zeta);
}

/* Each value is taken for a path. One that is none is never saved. */
static void add_filter(Lister *lister, const WeftWrittenFilter *filter)
{
    WeftArgument *arguments;
    size_t count;
    WeftError ignored;
    lister->options = filter->options;
    if (!goes_well(lister, weft_arguments_parse(&lister->watch->arena, filter->options, &arguments,
                                                &count, &ignored)))
        return;
    for (size_t i = 0; i < count; i++) {
        const char *key = arguments[i].key, *value = arguments[i].value;
        add_file(lister, value + (*value == '@'));
        if (strcmp(filter->name, "zeta") == 0 && (i == 0 || (key && strcmp(key, "file") == 0)))
            add_uses(lister, &arguments[i]);
    }
}

static void add_graph(Lister *lister, const WeftOption *option)
{
    WeftFilterText graph = {.origin = option->written, .text = option->text};
    WeftError ignored;
    char *script = NULL;
    size_t size;
    if (option->flags & WEFT_OPTION_SCRIPT) {
        lister->options = "";
        add_file(lister, option->text);
        if (weft_file_kind(option->text, NULL) != WEFT_FILE_REGULAR ||
            !goes_well(lister, weft_file_read_text(option->text, WEFT_MAX_FILTER_TEXT, &script,
                                                   &size, &ignored)))
            return;
        graph.text = script;
    }
    if (goes_well(lister, weft_filter_text_parse(&lister->watch->arena, &graph, &ignored)))
        for (const WeftWrittenFilter *filter = graph.first; filter; filter = filter->next)
            add_filter(lister, filter);
    free(script);
}

WeftStatus weft_watch_list(WeftWatch *watch, const WeftCommand *command, WeftError *err)
{
    weft_watch_release(watch);
    Lister lister = {.watch = watch};
    for (size_t i = 0; i < command->input_count; i++) {
        const char *path = weft_url_path(command->inputs[i].url, 0);
        if (path)
            add_file(&lister, path);
    }
    const WeftOptions *lists[] = {&command->global, &command->outputs[0]};
    for (size_t i = 0; i < WEFT_COUNT(lists); i++)
        for (const WeftOption *at = lists[i]->items; at < lists[i]->items + lists[i]->count; at++)
            if (at->id == WEFT_OPT_GRAPH || at->id == WEFT_OPT_FILTER)
                add_graph(&lister, at);
    return lister.failed ? weft_fail_memory(err) : WEFT_OK;
}

typedef struct Look {
    uint64_t digest; /* Of all the stamps. */
    bool has_changed, has_emptied;
} Look;

static Look look(const WeftWatch *watch)
{
    Look result = {0};
    for (const WeftWatched *file = watch->files; file < watch->files + watch->count; file++) {
        const WeftStamp now = weft_file_stamp(file->path);
        result.digest = ((result.digest * 31 + now.size) * 31 + now.modified) * 31 + now.identity;
        result.has_changed |= memcmp(&now, &file->stamp, sizeof now) != 0;
        result.has_emptied |= now.size == 0 && file->stamp.size > 0;
    }
    return result;
}

bool weft_watch_has_changed(const WeftWatch *watch)
{
    return look(watch).has_changed;
}

WeftStatus weft_watch_wait(const WeftWatch *watch, const WeftAtomic *cancel, WeftError *err)
{
    Look last = look(watch);
    for (int64_t since = weft_clock_ns(); !weft_atomic_load(cancel);) {
        weft_sleep_ns(last.has_changed ? SETTLE_NS : POLL_NS);
        const Look now = look(watch);
        if (now.digest != last.digest)
            since = weft_clock_ns();
        else if (now.has_changed && (!now.has_emptied || weft_clock_ns() - since > GRACE_NS))
            return WEFT_OK;
        last = now;
    }
    return weft_fail(err, WEFT_CANCELLED, "cancelled");
}
