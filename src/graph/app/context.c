/* What a node may ask in any of its functions: its ports, its name and its options. */
#include "graph/app/context.h"

#include <stdlib.h>
#include <string.h>

#include "graph/app/options.h"

static const char *phase_name(WeftPhase phase)
{
    switch (phase) {
    case WEFT_PHASE_CONTRACT:
        return "contract";
    case WEFT_PHASE_OPEN:
        return "open";
    case WEFT_PHASE_PROCESS:
        return "process";
    case WEFT_PHASE_RESET:
        return "reset";
    default:
        return "close";
    }
}

WeftStatus weft_context_refuse(WeftContext *context, WeftError *err, WeftStatus status,
                               const char *format, ...)
{
    WeftError said;
    va_list args;
    va_start(args, format);
    weft_vfail(&said, status, format, args);
    va_end(args);
    if (context->refused == WEFT_OK && context->phase != WEFT_PHASE_NONE) {
        context->refused = status;
        context->refusal = weft_string_copy(said.message);
    }
    return weft_fail(err, status, "%s", said.message);
}

WeftStatus weft_context_refuse_phase(WeftContext *context, const char *function, WeftError *err)
{
    if (context->phase == WEFT_PHASE_NONE)
        return weft_fail(err, WEFT_INVALID, "%s() was called outside the node's functions",
                         function);
    return weft_context_refuse(context, err, WEFT_INVALID, "%s() cannot be called in '%s'",
                               function, phase_name(context->phase));
}

WeftStatus weft_context_explain(WeftContext *context, WeftStatus status, WeftError *err)
{
    const char *phase = phase_name(context->phase);
    if (context->refused != WEFT_OK) {
        status = context->refusal ? weft_fail(err, context->refused, "%s", context->refusal)
                                  : weft_fail_memory(err);
        free(context->refusal);
        context->refusal = NULL;
        context->refused = WEFT_OK;
    } else if (status == WEFT_END && context->phase != WEFT_PHASE_PROCESS) {
        status =
            weft_fail(err, WEFT_FAILED, "'%s' returned WEFT_END, which only 'process' may", phase);
    } else if (status != WEFT_END && !err->message[0]) {
        weft_fail(err, status, "'%s' failed, and did not say why", phase);
    }
    /* It would tell whoever waits for the graph to wait again. */
    return status == WEFT_TIMED_OUT ? WEFT_FAILED : status;
}

size_t weft_context_port_count(const WeftContext *context, WeftPortKind kind, const char *tag)
{
    if ((unsigned)kind >= WEFT_PORT_KINDS)
        return 0;
    const WeftLinks *links = &context->node->written->ports[kind];
    return tag ? weft_links_count(links, tag) : links->count;
}

size_t weft_context_port(const WeftContext *context, WeftPortKind kind, const char *tag,
                         size_t index)
{
    if ((unsigned)kind >= WEFT_PORT_KINDS)
        return WEFT_NO_PORT;
    return weft_links_find(&context->node->written->ports[kind], tag ? tag : "", index);
}

const char *weft_context_port_type(const WeftContext *context, WeftPortKind kind, size_t port)
{
    if (context->phase == WEFT_PHASE_CONTRACT ||
        port >= weft_context_port_count(context, kind, NULL))
        return NULL;
    return context->node->wires[kind][port]->type;
}

const char *weft_context_name(const WeftContext *context)
{
    return context->node->name;
}

void *weft_context_user(const WeftContext *context)
{
    return context->node->type->desc.user;
}

const WeftBlueprintNode *weft_context_written(const WeftContext *context)
{
    return context->node->written;
}

void weft_context_log(const WeftContext *context, WeftLogLevel level, const char *message)
{
    weft_log(context->log, level, "%s: %s", context->node->name, message ? message : "");
}

const char *weft_context_options(const WeftContext *context)
{
    return context->options_text;
}

const json_t *weft_context_options_json(const WeftContext *context)
{
    return context->options;
}

WeftStatus weft_context_option_text(const WeftContext *context, const char *name,
                                    const char **value, WeftError *err)
{
    return weft_options_text(context->options, name, value, err);
}

WeftStatus weft_context_option_int(const WeftContext *context, const char *name, int64_t *value,
                                   WeftError *err)
{
    return weft_options_int(context->options, name, value, err);
}

WeftStatus weft_context_option_float(const WeftContext *context, const char *name, double *value,
                                     WeftError *err)
{
    return weft_options_float(context->options, name, value, err);
}

WeftStatus weft_context_option_bool(const WeftContext *context, const char *name, int *value,
                                    WeftError *err)
{
    return weft_options_bool(context->options, name, value, err);
}
