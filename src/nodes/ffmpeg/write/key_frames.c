/* -force_key_frames: a list of times, an expression, or the source's own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/eval.h>
#include <libavutil/parseutils.h>

#include "nodes/ffmpeg/write/writing.h"

static const char *const variable_names[] = {"n", "n_forced", "prev_forced_n", "prev_forced_t",
                                             "t", NULL};
enum { N, N_FORCED, PREVIOUS_N, PREVIOUS_T, T, VARIABLE_COUNT };

struct WeftAvKeyFrames {
    WeftAvScope scope;
    bool follow_source;
    int64_t *times_us;
    size_t count, next;
    AVExpr *expression;
    double variables[VARIABLE_COUNT];
    int64_t first_time;
};

static void destroy_key_frames(void *object)
{
    av_expr_free(((WeftAvKeyFrames *)object)->expression);
}

static int compare_times(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const int64_t *)a, *(const int64_t *)b);
}

static WeftStatus parse_times(WeftAvKeyFrames *keys, const char *text, WeftError *err)
{
    WeftArena *arena = &keys->scope.av->arena;
    char *copy = weft_arena_string(arena, text, strlen(text)), *rest = NULL;
    keys->times_us = WEFT_NEW(arena, int64_t, strlen(text) / 2 + 1);
    if (!copy || !keys->times_us)
        return weft_fail_memory(err);
    for (char *word = av_strtok(copy, ",", &rest); word; word = av_strtok(NULL, ",", &rest))
        if (av_parse_time(&keys->times_us[keys->count++], word, 1) < 0)
            return weft_fail(err, WEFT_INVALID,
                             "-force_key_frames takes times, 'expr:...' or 'source', not '%s'",
                             word);
    qsort(keys->times_us, keys->count, sizeof *keys->times_us, compare_times);
    return WEFT_OK;
}

WeftStatus weft_av_key_frames_parse(WeftAv *av, const char *text, WeftAvKeyFrames **out,
                                    WeftError *err)
{
    WeftAvKeyFrames *keys = *out = weft_av_object(av, sizeof *keys, destroy_key_frames);
    if (!keys)
        return weft_fail_memory(err);
    keys->follow_source = strcmp(text, "source") == 0;
    const char *formula;
    if (!av_strstart(text, "expr:", &formula))
        return keys->follow_source ? WEFT_OK : parse_times(keys, text, err);

    keys->variables[PREVIOUS_N] = keys->variables[PREVIOUS_T] = NAN;
    const int code =
        av_expr_parse(&keys->expression, formula, variable_names, NULL, NULL, NULL, NULL, 0, NULL);
    return code < 0
               ? weft_av_fail(&keys->scope, err, WEFT_INVALID, code, "-force_key_frames %s", text)
               : WEFT_OK;
}

bool weft_av_key_frames_due(WeftAvKeyFrames *keys, const AVFrame *frame, AVRational base)
{
    if (keys->follow_source)
        return weft_av_frame_is_key(frame);
    bool due = false;
    for (; keys->next < keys->count; keys->next++, due = true)
        if (frame->pts < weft_av_from_us(keys->times_us[keys->next], base))
            break;
    if (!keys->expression)
        return due;

    double *variables = keys->variables;
    if (variables[N] == 0)
        keys->first_time = frame->pts;
    /* One division, so that a time which is a round number compares as one. */
    variables[T] = ((double)frame->pts - (double)keys->first_time) * base.num / base.den;
    due = av_expr_eval(keys->expression, variables, NULL) != 0;
    if (due) {
        variables[N_FORCED]++;
        variables[PREVIOUS_N] = variables[N];
        variables[PREVIOUS_T] = variables[T];
    }
    variables[N]++;
    return due;
}
