/* Recording a run, and writing it in the Trace Event Format, which Perfetto opens. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "graph/internal.h"

enum { MOST_EVENTS = 1 << 19 };

/* A step, or else the new depth of a queue. */
typedef struct WeftTraceEvent {
    const WeftNode *node;
    int64_t time_ns;
    int64_t amount; /* The duration, or the depth. */
    int64_t key;
    uint32_t index;    /* The runner's, or the input's. */
    WeftAction action; /* WAIT for a queue. */
} WeftTraceEvent;

static const char *const action_names[] = {[WEFT_ACTION_OPEN] = "open",
                                           [WEFT_ACTION_PROCESS] = "process",
                                           [WEFT_ACTION_INPUT_ENDED] = "input ended",
                                           [WEFT_ACTION_ADVANCE] = "advance",
                                           [WEFT_ACTION_KEEP_LATEST] = "keep latest",
                                           [WEFT_ACTION_POKED] = "poked",
                                           [WEFT_ACTION_FLUSH] = "flush",
                                           [WEFT_ACTION_CLOSE] = "close"};

/* Once one event is dropped all later ones are, so that what is kept has no holes. */
static WeftTraceEvent *next_event(WeftTrace *trace)
{
    if (!trace->dropped && trace->count < MOST_EVENTS &&
        WEFT_GROW(trace->events, trace->capacity, trace->count + 1))
        return &trace->events[trace->count++];
    trace->dropped++;
    return NULL;
}

void weft_trace_step(const WeftRunner *runner, const WeftNode *node, int64_t start_ns,
                     int64_t end_ns)
{
    WeftTraceEvent *event = next_event(&node->graph->trace);
    if (event)
        *event = (WeftTraceEvent){.node = node,
                                  .time_ns = start_ns - node->graph->start_ns,
                                  .amount = end_ns - start_ns,
                                  .key = node->step.key,
                                  .index = runner->index,
                                  .action = node->move.action};
}

void weft_trace_queue(const WeftQueue *queue)
{
    const WeftNode *node = queue->consumer;
    WeftTraceEvent *event = next_event(&node->graph->trace);
    if (event)
        *event = (WeftTraceEvent){.node = node,
                                  .time_ns = weft_clock_ns() - node->graph->start_ns,
                                  .amount = (int64_t)queue->count,
                                  .index = (uint32_t)(queue - node->inputs)};
}

static void write_name(WeftText *text, const WeftTraceEvent *event)
{
    const WeftNode *node = event->node;
    if (event->action == WEFT_ACTION_WAIT) {
        const char *stream = node->inputs[event->index].stream->desc.name;
        if (stream) {
            weft_json_append_escaped(text, stream);
            weft_text_printf(text, " to ");
        } else {
            weft_text_printf(text, "input %" PRIu32 " of ", event->index);
        }
    }
    weft_json_append_escaped(text, node->name);
}

static void write_microseconds(WeftText *text, const char *key, int64_t nanoseconds)
{
    weft_text_printf(text, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000,
                     (int)(nanoseconds % 1000));
}

static void write_event(WeftText *text, const WeftTraceEvent *event)
{
    weft_text_printf(text, ",\n{\"name\":\"");
    write_name(text, event);
    weft_text_printf(text, "\",\"pid\":1");
    write_microseconds(text, "ts", event->time_ns);
    if (event->action == WEFT_ACTION_WAIT) {
        weft_text_printf(text, ",\"ph\":\"C\",\"args\":{\"packets\":%" PRId64 "}}", event->amount);
        return;
    }
    write_microseconds(text, "dur", event->amount);
    weft_text_printf(text, ",\"ph\":\"X\",\"tid\":%" PRIu32 ",\"cat\":\"%s\"", event->index + 1,
                     action_names[event->action]);
    if (event->action == WEFT_ACTION_PROCESS && event->key != WEFT_NO_TIME)
        weft_text_printf(text, ",\"args\":{\"time\":%" PRId64 "}", event->key);
    weft_text_printf(text, "}");
}

static void write_trace(WeftText *text, const WeftTrace *trace, uint32_t runner_count)
{
    weft_text_printf(text,
                     "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":%" PRIu64 "},"
                     "\"traceEvents\":[\n"
                     "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,"
                     "\"args\":{\"name\":\"graph\"}}",
                     trace->dropped);
    for (uint32_t tid = 1; tid <= runner_count; tid++)
        weft_text_printf(text,
                         ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%" PRIu32
                         ",\"args\":{\"name\":\"thread %" PRIu32 "\"}}",
                         tid, tid);
    for (size_t i = 0; i < trace->count; i++)
        write_event(text, &trace->events[i]);
    if (trace->dropped) {
        weft_text_printf(text,
                         ",\n{\"name\":\"the trace is full: %" PRIu64
                         " later events were dropped\","
                         "\"ph\":\"i\",\"s\":\"g\",\"pid\":1,\"tid\":1",
                         trace->dropped);
        write_microseconds(text, "ts", trace->count ? trace->events[trace->count - 1].time_ns : 0);
        weft_text_printf(text, "}");
    }
    weft_text_printf(text, "\n]}\n");
}

WeftStatus weft_network_trace(WeftNetwork *network, char **out, WeftError *err)
{
    *out = NULL;
    /* Writing takes long, so it works on a copy while the run goes on. */
    weft_network_lock(network);
    WeftTrace copy = network->trace;
    const uint32_t runner_count = network->runner_count;
    copy.events = malloc(WEFT_MAX(copy.count, 1) * sizeof *copy.events);
    if (copy.events && copy.count)
        memcpy(copy.events, network->trace.events, copy.count * sizeof *copy.events);
    weft_network_unlock(network);
    if (!copy.events)
        return weft_fail_memory(err);

    WeftText text = {0};
    write_trace(&text, &copy, runner_count);
    free(copy.events);
    if (copy.dropped)
        weft_log(&network->desc.log, WEFT_LOG_WARNING,
                 "the trace holds the first %zu events; %" PRIu64 " later ones were dropped",
                 copy.count, copy.dropped);
    return weft_text_finish(&text, out, err);
}
