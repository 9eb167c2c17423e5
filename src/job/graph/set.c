/* Changing the live options of a graph's filters. */
#include <stdlib.h>

#include "job/change.h"
#include "job/graph/state.h"

static WeftStatus change(const WeftRun *run, const WeftChangeDesc *desc, WeftError *err)
{
    WeftElementList filters = {0};
    bool listed = true;
    for (const WeftBatch *batch = run->batches; batch; batch = batch->next)
        listed &= weft_islands_lock_filters(batch->islands, &filters);
    const WeftStatus status =
        listed ? weft_change_make(desc, filters.items, filters.count, err) : weft_fail_memory(err);
    for (const WeftBatch *batch = run->batches; batch; batch = batch->next)
        weft_islands_unlock_filters(batch->islands);
    free(filters.items);
    return status;
}

WeftStatus weft_graph_change(WeftGraph *graph, const WeftChangeDesc *desc, WeftError *err)
{
    WeftStatus status = weft_graph_lock_run(graph, true, err);
    if (status != WEFT_OK)
        return status;
    status = change(graph->run, desc, err);
    weft_monitor_unlock(graph->monitor);
    return status;
}

WeftStatus weft_graph_set(WeftGraph *graph, const char *filter, const char *option,
                          const char *text, WeftError *err)
{
    const WeftLiveValue value = {sizeof value, option, .text = text}, *const values = &value;
    const WeftChangeDesc desc = {sizeof desc, filter, &values, .value_count = 1};
    return weft_graph_change(graph, &desc, err);
}
