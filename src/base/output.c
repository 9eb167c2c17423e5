/* Files that appear only when complete. */
#include <stdlib.h>
#include <string.h>

#include "base/hidden.h"
#include "base/output_state.h"
#include "base/path.h"

WeftStatus weft_output_create(const WeftOutputDesc *desc, WeftOutput **out, WeftError *err)
{
    *out = NULL;
    if (!desc->path[0])
        return weft_fail(err, WEFT_INVALID, "the output's name is empty");
    WeftOutput *output = malloc(sizeof *output);
    if (!output)
        return weft_fail_memory(err);
    *output = (WeftOutput){
        .cancel = desc->cancel, .in_series = desc->in_series, .is_disposable = desc->is_disposable};
    const bool is_standard = strcmp(desc->path, "-") == 0;
    output->target = weft_arena_string(&output->strings, desc->path, strlen(desc->path));
    output->label = is_standard ? "standard output" : output->target;
    const WeftStatus status =
        output->target ? weft_output_start(output, is_standard, err) : weft_fail_memory(err);
    if (status == WEFT_OK)
        *out = output;
    else
        weft_output_destroy(output);
    return status;
}

WeftStatus weft_output_open(const char *path, WeftOutput **out, WeftError *err)
{
    return weft_output_create(&(WeftOutputDesc){.path = path}, out, err);
}

WeftStatus weft_output_check_cancel(WeftOutput *output, WeftError *err)
{
    if (!output->cancel || !weft_atomic_load(output->cancel))
        return WEFT_OK;
    output->broken = true;
    return weft_fail(err, WEFT_CANCELLED, "%s: writing was cancelled", output->label);
}

WeftStatus weft_output_fail_folder(const WeftOutput *output, WeftError *err)
{
    const size_t length = WEFT_MAX(weft_path_folder_length(output->target), 1) - 1;
    return weft_fail(err, WEFT_IO, "%s: cannot create: the folder '%.*s' does not exist",
                     output->label, (int)length, output->target);
}

bool weft_output_seekable(const WeftOutput *output)
{
    return output->seekable;
}

const char *weft_output_working_path(const WeftOutput *output)
{
    return output->hidden ? output->hidden : output->target;
}

static WeftStatus sync_if_whole(WeftOutput *output, WeftError *err)
{
    if (output->broken)
        return weft_fail(err, WEFT_IO, "%s: incomplete, since a write failed", output->label);
    return output->is_disposable ? WEFT_OK : weft_output_sync(output, err);
}

WeftStatus weft_output_finish(WeftOutput *output, WeftError *err)
{
    const WeftStatus status = sync_if_whole(output, err);
    return status == WEFT_OK ? weft_output_close(output, err) : status;
}

static void forget_older(WeftOutput *output)
{
    if (output->older)
        weft_file_remove(output->older);
    output->older = NULL;
}

static WeftStatus give_name(WeftOutput *output, bool may_take_back, WeftError *err)
{
    if (!output->hidden)
        return WEFT_OK;
    const bool is_new = weft_file_kind(output->target, NULL) == WEFT_FILE_MISSING;
    WeftStatus status = may_take_back && !is_new ? weft_output_keep_older(output, err) : WEFT_OK;
    if (status == WEFT_OK)
        status = weft_output_rename(output, &output->hidden, err);
    if (status == WEFT_OK)
        output->is_new = is_new;
    else
        forget_older(output);
    return status;
}

WeftStatus weft_output_reveal(WeftOutput *output, WeftError *err)
{
    WeftStatus status = sync_if_whole(output, err);
    if (status == WEFT_OK)
        status = give_name(output, false, err);
    output->is_new = false; /* So that no failed commit takes the name back. */
    return status;
}

/* Where a file cannot have two names, the older one is gone, and the complete new one stays. */
static void take_name_back(WeftOutput *output)
{
    if (output->is_new)
        weft_file_remove(output->target);
    else if (output->older)
        (void)weft_output_rename(output, &output->older, NULL);
}

WeftStatus weft_outputs_commit(WeftOutput *const *outputs, size_t count, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_output_finish(outputs[i], err);
    weft_hidden_begin_naming();
    size_t tried = 0;
    for (; tried < count && status == WEFT_OK; tried++)
        status = give_name(outputs[tried], tried + 1 < count, err);
    while (tried-- > 0) {
        WeftOutput *output = outputs[tried];
        if (status != WEFT_OK)
            take_name_back(output);
        else if (output->is_replaced_whole && !output->in_series && !output->is_disposable)
            weft_output_sync_name(output);
        forget_older(output);
    }
    weft_hidden_end_naming();
    return status;
}

WeftStatus weft_output_commit(WeftOutput *output, WeftError *err)
{
    return weft_outputs_commit(&output, 1, err);
}

void weft_output_abandon(WeftOutput *output)
{
    output->broken = true;
    if (output->hidden)
        weft_file_remove(output->hidden);
}

void weft_output_destroy(WeftOutput *output)
{
    if (!output)
        return;
    weft_output_abandon(output);
    weft_output_stop(output);
    weft_arena_release(&output->strings);
    free(output);
}
