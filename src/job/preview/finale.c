/* Which of a job's last steps can make one frame from footage, without the frames before it. */
#include <string.h>

#include "job/preview/state.h"
#include "lower/chunking.h"
#include "nodes/kernel/kernel_node.h"

static bool has_zeta(const WeftPart *part)
{
    for (size_t i = 0; i < part->filter_count; i++)
        if (strcmp(part->filters[i]->filter.name, "zeta") == 0)
            return true;
    return false;
}

static bool reads_only(const WeftPart *part, const WeftPart *producer)
{
    return part->input_count == 1 && producer->output_count == 1 &&
           part->inputs[0] == weft_node_output(producer->node, 0);
}

/* Whether it makes each result from one frame, and gives it that frame's time. */
static WeftStatus works_frame_by_frame(const WeftPart *part, bool *out, WeftError *err)
{
    WeftReach reach = {0};
    if (part->kind == WEFT_PART_KERNEL)
        weft_kernel_node_reach(part->node, &reach.back, &reach.ahead);
    *out = part->kind == WEFT_PART_LIBAVFILTER ||
           (part->kind == WEFT_PART_KERNEL && reach.back == 0 && reach.ahead == 0);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < part->filter_count && *out && status == WEFT_OK; i++)
        if (!part->filters[i]->native)
            status = weft_filter_works_frame_by_frame(part->filters[i], out, err);
    return status;
}

WeftStatus weft_finale_find(const WeftJob *job, WeftFinale *out, WeftError *err)
{
    *out = (WeftFinale){0};
    const WeftPart *first = NULL, *before = NULL, *part = job->lowered.parts;
    for (; part->next; before = part, part = part->next) {
        bool follows = false;
        const WeftStatus status =
            first && reads_only(part, before) ? works_frame_by_frame(part, &follows, err) : WEFT_OK;
        if (status != WEFT_OK)
            return status;
        /* What comes before the first of the user's kernels need not be done at each save. */
        if (!follows || (has_zeta(part) && !has_zeta(first)))
            first = part->kind == WEFT_PART_KERNEL ? part : NULL;
    }
    if (first && reads_only(part, before)) {
        *out = (WeftFinale){.kernel = first, .last = before};
        weft_kernel_node_reach(first->node, &out->reach.back, &out->reach.ahead);
    }
    for (part = job->lowered.parts; part->next && part != out->kernel; part = part->next)
        if (part->kind != WEFT_PART_READ && part->kind != WEFT_PART_DECODE)
            out->obstacle = part;
    return WEFT_OK;
}

size_t weft_finale_inspected_filters(const WeftFinale *finale)
{
    size_t count = 0;
    for (const WeftPart *part = finale->kernel; part; part = part->next)
        if (part->kind == WEFT_PART_KERNEL)
            count += weft_kernel_node_inspected_filters(part->node);
    return count;
}

static bool uses(const WeftPart *part, const WeftWatched *file)
{
    for (size_t i = 0; i < part->filter_count && file->options; i++)
        if (part->filters[i]->filter.options &&
            strcmp(part->filters[i]->filter.options, file->options) == 0)
            return true;
    return false;
}

static bool is_only_the_finales(const WeftJob *job, const WeftFinale *finale,
                                const WeftWatched *file)
{
    const WeftPart *user = job->lowered.parts;
    while (user != finale->kernel && !uses(user, file))
        user = user->next;
    if (user != finale->kernel)
        return false;
    while (user && !uses(user, file))
        user = user->next;
    return user != NULL;
}

WeftStatus weft_finale_describe_origin(const WeftJob *job, const WeftFinale *finale,
                                       const WeftWatch *watch, char **out, WeftError *err)
{
    WeftText text = {0};
    for (const WeftPart *part = job->lowered.parts; part != finale->kernel; part = part->next) {
        char format[160] = "";
        if (part->gives)
            weft_av_format_describe(part->gives, format, sizeof format);
        weft_text_printf(&text, "%s %zu %s\n", part->title, part->input_count, format);
    }
    weft_text_printf(&text, "%zu\n", finale->kernel ? finale->kernel->input_count : 0);
    for (const WeftWatched *file = watch->files; file < watch->files + watch->count; file++)
        if (file->stamp.modified && !is_only_the_finales(job, finale, file))
            weft_watched_write(file, &text);
    return weft_text_finish(&text, out, err);
}

void weft_finale_explain_delay(const WeftFinale *finale, WeftText *text)
{
    const WeftPart *kernel = finale->kernel;
    if (kernel && finale->reach.back == INT64_MAX)
        weft_text_printf(text, "'%s' remembers what it made", kernel->title);
    else if (kernel && kernel->input_count > 1)
        weft_text_printf(text, "'%s' has several inputs", kernel->title);
    else if (finale->obstacle)
        weft_text_printf(text, "a preview cannot skip the step '%s'", finale->obstacle->title);
}
