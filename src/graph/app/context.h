/* What a node's functions are given. */
#ifndef WEFT_GRAPH_APP_CONTEXT_H
#define WEFT_GRAPH_APP_CONTEXT_H

#include "graph/app/checked.h"

typedef enum WeftPhase {
    WEFT_PHASE_NONE = 0, /* Between calls. */
    WEFT_PHASE_CONTRACT = 1,
    WEFT_PHASE_OPEN = 2,
    WEFT_PHASE_PROCESS = 4,
    WEFT_PHASE_RESET = 8,
    WEFT_PHASE_CLOSE = 16,
    WEFT_PHASES_RUNNING = WEFT_PHASE_OPEN | WEFT_PHASE_PROCESS | WEFT_PHASE_RESET | WEFT_PHASE_CLOSE
} WeftPhase;

/* The first member of a contract's state in that phase, and of a WeftHost in the others. */
struct WeftContext {
    WeftPhase phase;
    /* The first of this call's requests that was refused. The call then fails whatever it returns,
     * or a node that ignores a status would lose packets in silence. */
    WeftStatus refused;
    char *refusal;
    const WeftCheckedNode *node;
    const json_t *options;
    const char *options_text;
    const WeftLog *log;
};

/* Remembers a refusal, and also gives it as weft_fail() does. */
WeftStatus weft_context_refuse(WeftContext *context, WeftError *err, WeftStatus status,
                               const char *format, ...) WEFT_PRINTF(4, 5);
/* Refuses a call of `function` in this phase. */
WeftStatus weft_context_refuse_phase(WeftContext *context, const char *function, WeftError *err);
/* For a call that returned `status`, or had a request refused: leaves the reason in `err`. */
WeftStatus weft_context_explain(WeftContext *context, WeftStatus status, WeftError *err);

static inline void weft_context_enter(WeftContext *context, WeftPhase phase, WeftError *err)
{
    context->phase = phase;
    err->message[0] = '\0';
}

static inline WeftStatus weft_context_leave(WeftContext *context, WeftStatus status, WeftError *err)
{
    if (status != WEFT_OK || context->refused != WEFT_OK)
        status = weft_context_explain(context, status, err);
    context->phase = WEFT_PHASE_NONE;
    return status;
}

#endif
