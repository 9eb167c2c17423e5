/* Changing the options of a hosted node while it runs. */
#include <stdlib.h>

#include "base/json.h"
#include "graph/app/host.h"

/* How soon a caller sees that the run ended before the node's turn came. */
enum { LONGEST_WAIT_NS = 20000000 };

typedef struct WeftResetRequest {
    struct WeftResetRequest *next;
    json_t *options;
    bool is_awaited; /* If so, the one who waits destroys it. */
    bool is_done;
    WeftError result;
} Request;

static void destroy_request(Request *request)
{
    json_decref(request->options);
    free(request);
}

static WeftStatus call_reset(WeftHost *host, WeftError *err)
{
    weft_context_enter(&host->context, WEFT_PHASE_RESET, err);
    const WeftStatus status =
        host->context.node->type->desc.reset(&host->context, host->state, err);
    return weft_context_leave(&host->context, status, err);
}

/* A node that has yet to open will find the new options when it does. */
static WeftStatus apply(WeftHost *host, json_t *changes, WeftError *err)
{
    if (host->has_closed)
        return weft_fail(err, WEFT_INVALID, "it has closed, and so cannot be reset");
    const json_t *old_options = host->context.options;
    const char *old_text = host->context.options_text;
    json_t *options = json_deep_copy(old_options);
    char *text = json_object_update_recursive(options, changes) ? NULL : weft_json_compact(options);
    host->context.options = options;
    host->context.options_text = text;
    const WeftStatus status = !text           ? weft_fail_memory(err)
                              : host->is_open ? call_reset(host, err)
                                              : WEFT_OK;
    if (status != WEFT_OK) {
        host->context.options = old_options;
        host->context.options_text = old_text;
        json_decref(options);
        free(text);
        return status;
    }
    json_decref(host->own_options);
    free(host->own_options_text);
    host->own_options = options;
    host->own_options_text = text;
    return WEFT_OK;
}

static Request *take_request(WeftHost *host)
{
    weft_monitor_lock(host->board->monitor);
    host->is_gone = host->has_closed;
    Request *request = host->requests;
    if (request)
        host->requests = request->next;
    weft_monitor_unlock(host->board->monitor);
    return request;
}

WeftStatus weft_host_serve_resets(WeftHost *host, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (Request *request; status == WEFT_OK && (request = take_request(host));) {
        request->result.status = apply(host, request->options, &request->result);
        weft_monitor_lock(host->board->monitor);
        const bool is_awaited = request->is_awaited;
        request->is_done = true;
        weft_monitor_wake_all(host->board->monitor);
        weft_monitor_unlock(host->board->monitor);
        if (is_awaited)
            continue;
        if (request->result.status != WEFT_OK && !host->has_closed)
            status = weft_fail(err, request->result.status, "%s", request->result.message);
        destroy_request(request);
    }
    return status;
}

static bool enqueue(WeftHost *host, Request *request)
{
    weft_monitor_lock(host->board->monitor);
    const bool is_there = !host->is_gone;
    Request **end = &host->requests;
    while (*end)
        end = &(*end)->next;
    if (is_there)
        *end = request;
    weft_monitor_unlock(host->board->monitor);
    return is_there;
}

static WeftStatus await(WeftHost *host, Request *request, WeftError *err)
{
    weft_monitor_lock(host->board->monitor);
    while (!request->is_done && !weft_atomic_load(weft_node_cancel_flag(host->node)))
        weft_monitor_wait_for(host->board->monitor, LONGEST_WAIT_NS);
    const bool is_done = request->is_awaited = request->is_done;
    weft_monitor_unlock(host->board->monitor);
    if (!is_done)
        return weft_fail(err, WEFT_CANCELLED, "the run was cancelled");
    const WeftStatus status = request->result.status;
    if (status != WEFT_OK)
        weft_fail(err, status, "%s: %s", host->context.node->name, request->result.message);
    destroy_request(request);
    return status;
}

WeftStatus weft_host_reset(WeftHost *host, json_t *options, bool waits, WeftError *err)
{
    Request *request = calloc(1, sizeof *request);
    if (!request) {
        json_decref(options);
        return weft_fail_memory(err);
    }
    request->options = options;
    request->is_awaited = waits;
    if (!enqueue(host, request)) {
        destroy_request(request);
        return weft_fail(err, WEFT_INVALID, "%s: it has closed, and so cannot be reset",
                         weft_node_name(host->node));
    }
    weft_node_poke(host->node);
    return waits ? await(host, request, err) : WEFT_OK;
}
