#include "job/ffmpeg_tasks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "graph/bmf/node.h"
#include "graph/bmf/read.h"
#include "job/graph/state.h"

enum { MEDIA_QUEUES = 2, NAME_SIZE = 32, POLL_US = 1000 };

static const char *const media_tags[MEDIA_QUEUES] = {"VIDEO:", "AUDIO:"};

typedef struct Inner {
    WeftGraph *graph;     /* NULL between jobs, and between a job's files. */
    WeftPoller **pollers; /* By output; NULL where there is none, or it has ended. */
    size_t poller_count;
    bool has_pollers;
    int64_t jobs;        /* That the encoder has begun. */
    char *result;        /* What the encoder reports when its file is complete. */
    json_t *files;       /* That the decoder has yet to begin. */
    int64_t offset, end; /* Where the decoder's file starts in the job, and what it has reached. */
} Inner;

static void stop(Inner *inner)
{
    weft_graph_destroy(inner->graph);
    free((void *)inner->pollers);
    free(inner->result);
    *inner = (Inner){
        .jobs = inner->jobs, .files = inner->files, .offset = inner->end, .end = inner->end};
}

static void close_inner(WeftTask *task, void *state)
{
    (void)task;
    Inner *inner = state;
    stop(inner);
    json_decref(inner->files);
    *inner = (Inner){.jobs = inner->jobs};
}

static WeftStatus reset(WeftTask *task, void *state, WeftError *err)
{
    (void)err;
    close_inner(task, state);
    return WEFT_OK;
}

static const char *stream_name(char name[NAME_SIZE], const char *side, size_t queue)
{
    (void)snprintf(name, NAME_SIZE, "%s_%zu", side, queue);
    return name;
}

static bool has_data(const WeftTask *task, size_t input)
{
    const WeftPacket *first = weft_task_peek(task, input);
    return first && !weft_packet_is_eof(first);
}

/* Which of the task's queues are ports of the inner node. */
typedef struct Wiring {
    bool takes_inputs, gives_outputs;
    WeftPortKind tagged; /* The side whose queues are VIDEO and AUDIO; otherwise neither kind. */
} Wiring;

static WeftStatus wire_inputs(WeftTask *task, Inner *inner, Wiring wiring, WeftText *ports,
                              WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < weft_task_input_count(task) && status == WEFT_OK; i++) {
        char name[NAME_SIZE];
        const bool is_tagged = wiring.tagged == WEFT_INPUT;
        if (is_tagged && !has_data(task, i)) {
            (void)weft_task_take(task, i);
            continue;
        }
        weft_text_printf(ports, "%s%s ", is_tagged ? media_tags[i] : "",
                         stream_name(name, "input", i));
        status = weft_graph_add_input(inner->graph, name, NULL, err);
    }
    return status;
}

static WeftStatus wire_outputs(WeftTask *task, Inner *inner, Wiring wiring, WeftText *ports,
                               WeftError *err)
{
    inner->poller_count = weft_task_output_count(task);
    inner->pollers = (WeftPoller **)calloc(inner->poller_count + 1, sizeof(WeftPoller *));
    if (!inner->pollers)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < inner->poller_count && status == WEFT_OK; i++) {
        char name[NAME_SIZE];
        if (task->outputs.queues[i].is_absent)
            continue;
        weft_text_printf(ports, "%s%s ", wiring.tagged == WEFT_OUTPUT ? media_tags[i] : "",
                         stream_name(name, "output", i));
        status = weft_graph_add_poller(inner->graph, name, &inner->pollers[i], err);
        inner->has_pollers = true;
    }
    return status;
}

static int is_cancelled(void *task)
{
    return weft_task_cancelled(task);
}

static WeftStatus create_graph(WeftTask *task, Inner *inner, WeftError *err)
{
    const WeftTaskHome *home = task->seat.home;
    const WeftGraphDesc desc = {.struct_size = sizeof desc,
                                .device = home->device,
                                .shared_device = home->shared_device,
                                .threads = home->threads,
                                .memory = home->memory,
                                .log = home->log.fn,
                                .log_user = home->log.user,
                                .interrupted = is_cancelled,
                                .interrupt_user = task};
    const WeftStatus status = weft_graph_create(&desc, &inner->graph, err);
    if (status == WEFT_OK)
        inner->graph->blueprint.unordered_inputs = true;
    return status;
}

/* The graph around this one names the node, and says "error". */
static WeftStatus trim_message(const char *type, WeftStatus status, WeftError *err)
{
    const char *const starts[] = {"error: ", type, ": "};
    const char *rest = err->message;
    for (size_t i = 0; i < WEFT_COUNT(starts) && status != WEFT_OK; i++)
        if (strncmp(rest, starts[i], strlen(starts[i])) == 0)
            rest += strlen(starts[i]);
    memmove(err->message, rest, status == WEFT_OK ? 0 : strlen(rest) + 1);
    return status;
}

/* Takes `options`, which is NULL if memory ran out. */
static WeftStatus start(WeftTask *task, Inner *inner, json_t *options, Wiring wiring,
                        WeftError *err)
{
    char *text = options ? weft_json_compact(options) : NULL;
    json_decref(options);
    WeftText inputs = {0}, outputs = {0};
    WeftStatus status = text ? create_graph(task, inner, err) : weft_fail_memory(err);
    if (status == WEFT_OK && wiring.takes_inputs)
        status = wire_inputs(task, inner, wiring, &inputs, err);
    if (status == WEFT_OK && wiring.gives_outputs)
        status = wire_outputs(task, inner, wiring, &outputs, err);
    if (status == WEFT_OK && (inputs.failed || outputs.failed))
        status = weft_fail_memory(err);
    const WeftGraphNodeDesc node = {.struct_size = sizeof node,
                                    .type = task->type->name,
                                    .inputs = inputs.data,
                                    .outputs = outputs.data,
                                    .options = text};
    if (status == WEFT_OK)
        status = weft_graph_add_node(inner->graph, &node, err);
    if (status == WEFT_OK)
        status = weft_graph_start(inner->graph, err);
    weft_text_release(&inputs);
    weft_text_release(&outputs);
    free(text);
    return trim_message(task->type->name, status, err);
}

static bool inputs_have_ended(const WeftTask *task)
{
    for (size_t i = 0; i < weft_task_input_count(task); i++)
        if (!task->inputs.queues[i].has_eof)
            return false;
    return true;
}

static WeftStatus send_inputs(WeftTask *task, Inner *inner, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < weft_task_input_count(task); i++) {
        char name[NAME_SIZE];
        for (WeftPacket *packet; status == WEFT_OK && (packet = weft_task_take(task, i));)
            status = weft_graph_send(inner->graph, stream_name(name, "input", i),
                                     weft_packet_ref(packet), weft_packet_time(packet), err);
    }
    return status;
}

/* Each file of a job goes on in time from where the one before it ended. */
static WeftPacket *follow_on(Inner *inner, WeftPacket *packet)
{
    WeftTiming timing = weft_packet_timing(packet);
    if (!inner->files || !packet->type->retime || timing.time == WEFT_TIME_UNSET)
        return packet;
    timing.time += inner->offset;
    inner->end = WEFT_MAX(inner->end, timing.time + WEFT_MAX(timing.duration, 1));
    if (inner->offset == 0)
        return packet;
    WeftPacket *moved = weft_packet_retime(packet, timing, timing.time);
    weft_packet_unref(packet);
    return moved;
}

/* Moves one packet to an output. WEFT_TIMED_OUT if there is none. */
static WeftStatus receive(WeftTask *task, Inner *inner, size_t output, int64_t timeout,
                          WeftError *err)
{
    if (!inner->pollers[output])
        return WEFT_TIMED_OUT;
    WeftPacket *packet = NULL;
    const WeftStatus status = weft_poller_next(inner->pollers[output], timeout, &packet, err);
    if (status == WEFT_END) {
        inner->pollers[output] = NULL;
        return WEFT_OK;
    }
    if (status != WEFT_OK)
        return status;
    packet = follow_on(inner, packet);
    return weft_task_put(task, output, packet, weft_packet_time(packet), err);
}

/* Everything that the inputs so far give, so that a call's results do not depend on timing. */
static WeftStatus receive_all(WeftTask *task, Inner *inner, WeftError *err)
{
    WeftStatus status =
        inner->has_pollers ? weft_graph_wait_idle(inner->graph, WEFT_FOREVER, err) : WEFT_OK;
    for (size_t i = 0; i < inner->poller_count && status == WEFT_OK; i++) {
        while (status == WEFT_OK)
            status = receive(task, inner, i, 0, err);
        status = status == WEFT_TIMED_OUT ? WEFT_OK : status;
    }
    return status;
}

static size_t first_open_output(const Inner *inner)
{
    size_t output = 0;
    while (output < inner->poller_count && !inner->pollers[output])
        output++;
    return output;
}

/* A packet from each output that has one, for a node that may give any amount. One output can wait
 * for room in another, so no wait is long. */
static WeftStatus receive_some(WeftTask *task, Inner *inner, WeftError *err)
{
    const uint64_t moves = task->moves;
    for (int64_t timeout = 0; task->moves == moves; timeout = POLL_US) {
        const size_t first = first_open_output(inner);
        if (first == inner->poller_count)
            break;
        if (weft_task_cancelled(task))
            return weft_fail(err, WEFT_CANCELLED, "cancelled");
        for (size_t i = first; i < inner->poller_count; i++) {
            const WeftStatus status = receive(task, inner, i, i == first ? timeout : 0, err);
            if (status != WEFT_OK && status != WEFT_TIMED_OUT)
                return status;
        }
    }
    return WEFT_OK;
}

/* WEFT_END once the inner graph has finished well. */
static WeftStatus pump(WeftTask *task, Inner *inner, bool takes_inputs, WeftError *err)
{
    const bool is_fed = takes_inputs && !inputs_have_ended(task);
    WeftStatus status = takes_inputs ? send_inputs(task, inner, err) : WEFT_OK;
    if (status == WEFT_OK)
        status = is_fed ? receive_all(task, inner, err) : receive_some(task, inner, err);
    if (status != WEFT_OK || first_open_output(inner) < inner->poller_count ||
        (is_fed && !inner->has_pollers))
        return status;
    status = weft_graph_close_input(inner->graph, NULL, err);
    if (status == WEFT_OK)
        status = weft_graph_wait_done(inner->graph, WEFT_FOREVER, err);
    return status == WEFT_OK ? WEFT_END : status;
}

static WeftStatus filter(WeftTask *task, void *state, WeftError *err)
{
    Inner *inner = state;
    const Wiring wiring = {.takes_inputs = true, .gives_outputs = true, .tagged = WEFT_SIDE_INPUT};
    const WeftStatus status =
        inner->graph ? WEFT_OK : start(task, inner, json_incref(task->options), wiring, err);
    return status == WEFT_OK ? pump(task, inner, true, err) : status;
}

static WeftStatus check_queues(const WeftTask *task, size_t count, const char *side, WeftError *err)
{
    if (count <= MEDIA_QUEUES)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "%s has two %s, video and audio, not %zu", task->type->name,
                     side, count);
}

/* A job is {"input_path": FILE}, or {"input_path": [{"input_path": FILE}, ...]}. */
static WeftStatus read_job(Inner *inner, const WeftPacket *packet, WeftError *err)
{
    const char *text = NULL;
    WeftStatus status = weft_packet_get_json(packet, &text, err);
    if (status != WEFT_OK)
        return status;
    json_t *job = json_loads(text, 0, NULL), *list = json_object_get(job, "input_path");
    const bool is_list = json_is_array(list);
    inner->files = inner->files ? inner->files : json_array();
    for (size_t i = 0; i < (is_list ? json_array_size(list) : 1) && status == WEFT_OK; i++) {
        json_t *path = is_list ? json_object_get(json_array_get(list, i), "input_path") : list;
        if (!json_is_string(path))
            status = weft_fail(err, WEFT_INVALID,
                               "the job %s names no file\n"
                               "hint: send {\"input_path\": [{\"input_path\": \"in.mp4\"}]}",
                               text);
        else if (json_array_append(inner->files, path))
            status = weft_fail_memory(err);
    }
    json_decref(job);
    return status;
}

/* A copy of the task's options with one changed. It takes `value`. NULL when memory runs out. */
static json_t *options_with(const WeftTask *task, const char *key, json_t *value)
{
    json_t *options = json_copy(task->options);
    if (json_object_set_new(options, key, value) == 0)
        return options;
    json_decref(options);
    return NULL;
}

static WeftStatus decode_files(WeftTask *task, Inner *inner, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    for (WeftPacket *packet; status == WEFT_OK && (packet = weft_task_take(task, 0));)
        status = weft_packet_is_eof(packet) ? WEFT_OK : read_job(inner, packet, err);
    if (status == WEFT_OK && !inner->graph && json_array_size(inner->files) > 0) {
        json_t *options =
            options_with(task, "input_path", json_incref(json_array_get(inner->files, 0)));
        (void)json_array_remove(inner->files, 0);
        status = start(task, inner, options, (Wiring){.gives_outputs = true, .tagged = WEFT_OUTPUT},
                       err);
    }
    if (status == WEFT_OK && inner->graph)
        status = pump(task, inner, false, err);
    if (status == WEFT_END)
        stop(inner);
    else if (status != WEFT_OK)
        return status;
    const bool has_more = inner->graph || json_array_size(inner->files) > 0;
    return has_more || !inputs_have_ended(task) ? WEFT_OK : WEFT_END;
}

static WeftStatus decode(WeftTask *task, void *state, WeftError *err)
{
    Inner *inner = state;
    WeftStatus status = check_queues(task, weft_task_output_count(task), "outputs", err);
    if (status != WEFT_OK)
        return status;
    const WeftPacket *first = weft_task_peek(task, 0);
    if (inner->files || (!inner->graph && weft_task_input_count(task) > 0 &&
                         (!has_data(task, 0) || strcmp(weft_packet_type(first), "json") == 0)))
        return decode_files(task, inner, err);
    const Wiring wiring = {.takes_inputs = true, .gives_outputs = true, .tagged = WEFT_OUTPUT};
    if (!inner->graph)
        status = start(task, inner, json_incref(task->options), wiring, err);
    return status == WEFT_OK ? pump(task, inner, true, err) : status;
}

/* With "output_prefix", job N goes to PREFIX/N/output.FORMAT, and its result is that folder. */
static WeftStatus name_output(WeftTask *task, Inner *inner, json_t **options, WeftError *err)
{
    const char *prefix = NULL, *format = "mp4", *path = "";
    WeftStatus status = weft_task_option_text(task, "output_prefix", &prefix, err);
    if (status == WEFT_OK)
        status = weft_task_option_text(task, "format", &format, err);
    if (status == WEFT_OK)
        status = weft_task_option_text(task, "output_path", &path, err);
    if (status != WEFT_OK)
        return status;
    WeftText result = {0};
    if (prefix)
        weft_text_printf(&result, "%s%s%" PRId64, prefix,
                         !*prefix || prefix[strlen(prefix) - 1] == '/' ? "" : "/", inner->jobs);
    else
        weft_text_printf(&result, "%s", path);
    status = weft_text_finish(&result, &inner->result, err);
    if (status == WEFT_OK && prefix)
        status = weft_folder_create(inner->result, err);
    if (status != WEFT_OK)
        return status;
    *options = prefix ? options_with(task, "output_path",
                                     json_sprintf("%s/output.%s", inner->result, format))
                      : json_copy(task->options);
    (void)json_object_del(*options, "output_prefix");
    return WEFT_OK;
}

/* The streams of the file are known once each input has shown a packet or its EOF. */
static WeftStatus begin_encoding(WeftTask *task, Inner *inner, WeftError *err)
{
    bool has_stream = false;
    for (size_t i = 0; i < weft_task_input_count(task); i++) {
        if (!weft_task_peek(task, i))
            return WEFT_OK;
        has_stream |= has_data(task, i);
    }
    if (!has_stream)
        return weft_fail(err, WEFT_INVALID, "there is nothing to encode: no frame came");
    inner->jobs++;
    int64_t pushes = 0;
    json_t *options = NULL;
    WeftStatus status = weft_task_option_int(task, "push_output", &pushes, err);
    if (status == WEFT_OK)
        status = name_output(task, inner, &options, err);
    const Wiring wiring = {.takes_inputs = true, .gives_outputs = pushes, .tagged = WEFT_INPUT};
    return status == WEFT_OK ? start(task, inner, options, wiring, err) : status;
}

static WeftStatus encode(WeftTask *task, void *state, WeftError *err)
{
    Inner *inner = state;
    WeftStatus status = check_queues(task, weft_task_input_count(task), "inputs", err);
    if (status == WEFT_OK && !inner->graph)
        status = begin_encoding(task, inner, err);
    if (status == WEFT_OK && inner->graph)
        status = pump(task, inner, true, err);
    if (status != WEFT_END || inner->has_pollers || weft_task_output_count(task) == 0)
        return status;
    status = weft_task_put(task, 0, weft_packet_text(inner->result), 1, err);
    return status == WEFT_OK ? WEFT_END : status;
}

/* Checks the options ahead, since a fault at the first frame would end the graph around it. */
static WeftStatus encoder_contract(WeftContext *context, WeftError *err)
{
    WeftStatus status = weft_task_node_contract(context, err);
    if (status != WEFT_OK || json_object_get(weft_context_options_json(context), "output_prefix"))
        return status;
    const bool has_video = weft_context_port_count(context, WEFT_INPUT, "VIDEO") > 0;
    const bool has_audio = weft_context_port_count(context, WEFT_INPUT, "AUDIO") > 0;
    const WeftGraphNodeDesc node = {
        .struct_size = sizeof node,
        .type = WEFT_BMF_ENCODER,
        .inputs = !has_audio  ? "VIDEO:video"
                  : has_video ? "VIDEO:video AUDIO:audio"
                              : "AUDIO:audio",
        .outputs = weft_context_port_count(context, WEFT_OUTPUT, NULL) ? "output" : NULL,
        .options = weft_context_options(context)};
    WeftGraph *graph = NULL;
    status = weft_graph_create(NULL, &graph, err);
    if (status == WEFT_OK)
        status = weft_graph_add_input(graph, "video", NULL, err);
    if (status == WEFT_OK)
        status = weft_graph_add_input(graph, "audio", NULL, err);
    if (status == WEFT_OK)
        status = weft_graph_add_node(graph, &node, err);
    if (status == WEFT_OK)
        status = weft_graph_check(graph, err);
    weft_graph_destroy(graph);
    return trim_message(WEFT_BMF_ENCODER, status, err);
}

#define FFMPEG_TASK(type_name, function)                                                           \
    {                                                                                              \
        .desc = {                                                                                  \
            .name = (type_name),                                                                   \
            .state_size = sizeof(Inner),                                                           \
            .process = (function),                                                                 \
            .reset = reset,                                                                        \
            .close = close_inner                                                                   \
        }                                                                                          \
    }

static const WeftTaskType tasks[] = {
    FFMPEG_TASK(WEFT_BMF_DECODER, decode),
    FFMPEG_TASK(WEFT_BMF_FILTER, filter),
    FFMPEG_TASK(WEFT_BMF_ENCODER, encode),
};

static const WeftNodeTypeDesc types[] = {
    WEFT_TASK_NODE_TYPE(WEFT_BMF_DECODER, NULL, &tasks[0], weft_task_node_contract),
    WEFT_TASK_NODE_TYPE(WEFT_BMF_FILTER, NULL, &tasks[1], weft_task_node_contract),
    WEFT_TASK_NODE_TYPE(WEFT_BMF_ENCODER, NULL, &tasks[2], encoder_contract),
};

const WeftNodeTypeDesc *weft_ffmpeg_task_find(const char *name)
{
    for (size_t i = 0; i < WEFT_COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}
