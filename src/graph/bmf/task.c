#include "graph/bmf/task.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "graph/app/options.h"

static const WeftPacketType eof_type = {.name = "eof"};

WeftPacket *weft_packet_eof(void)
{
    char nothing = 0;
    return weft_packet_stamp(weft_packet_create(&eof_type, &nothing, 0, 0), WEFT_TIME_UNSET, 0);
}

int weft_packet_is_eof(const WeftPacket *packet)
{
    return packet && packet->type == &eof_type;
}

bool weft_task_ports_resize(WeftTaskPorts *ports, size_t count)
{
    if (!WEFT_GROW(ports->queues, ports->capacity, count))
        return false;
    while (ports->count > count)
        weft_task_queue_release(&ports->queues[--ports->count]);
    ports->count = count;
    return true;
}

static void sweep_inputs(WeftTask *task)
{
    for (size_t i = 0; i < task->inputs.count; i++)
        weft_task_queue_sweep(&task->inputs.queues[i]);
}

typedef WeftStatus (*ModuleFn)(WeftTask *task, void *state, WeftError *err);

/* A module need not check `err` for NULL, and one that gives no reason still leaves a message. */
static WeftStatus call(WeftTask *task, ModuleFn function, WeftError *err)
{
    if (!function)
        return WEFT_OK;
    WeftError fault;
    fault.message[0] = '\0';
    const WeftStatus status = function(task, task->state, &fault), refused = task->refused;
    sweep_inputs(task);
    if (refused != WEFT_OK) {
        (void)weft_fail(&fault, refused, "%s", task->refusal ? task->refusal : "out of memory");
        free(task->refusal);
        task->refusal = NULL;
        task->refused = WEFT_OK;
    } else if (status == WEFT_OK || (status == WEFT_END && task->is_processing)) {
        return status;
    }
    const WeftStatus failure = refused != WEFT_OK   ? refused
                               : status == WEFT_END ? WEFT_FAILED
                                                    : status;
    return weft_fail(err, failure, "%s",
                     fault.message[0] ? fault.message : "the module failed, and gave no reason");
}

/* Calls `function` with these options in force, and keeps them if it succeeds. */
static WeftStatus call_with_options(WeftTask *task, ModuleFn function, const json_t *options,
                                    WeftError *err)
{
    json_t *old = task->options;
    char *old_text = task->options_text;
    task->options = options ? json_deep_copy(options) : json_object();
    task->options_text = task->options ? weft_json_compact(task->options) : NULL;
    const WeftStatus status =
        task->options_text ? call(task, function, err) : weft_fail_memory(err);
    json_decref(status == WEFT_OK ? old : task->options);
    free(status == WEFT_OK ? old_text : task->options_text);
    if (status != WEFT_OK) {
        task->options = old;
        task->options_text = old_text;
    }
    return status;
}

WeftStatus weft_task_create(WeftTask *task, const json_t *options, WeftError *err)
{
    task->state = calloc(1, WEFT_MAX(task->type->state_size, 1));
    if (!task->state)
        return weft_fail_memory(err);
    const WeftStatus status = call_with_options(task, task->type->create, options, err);
    task->is_created = status == WEFT_OK;
    return status;
}

WeftStatus weft_task_reconfigure(WeftTask *task, const json_t *options, WeftError *err)
{
    if (!task->type->reconfigure)
        return weft_fail(err, WEFT_UNSUPPORTED,
                         "%s cannot change its options once it is made\n"
                         "hint: give its type a `reconfigure` function",
                         task->type->name);
    return call_with_options(task, task->type->reconfigure, options, err);
}

void weft_task_release(WeftTask *task)
{
    if (task->is_created && task->type->close)
        task->type->close(task, task->state);
    (void)weft_task_ports_resize(&task->inputs, 0);
    (void)weft_task_ports_resize(&task->outputs, 0);
    free(task->inputs.queues);
    free(task->outputs.queues);
    json_decref(task->options);
    free(task->options_text);
    free(task->refusal);
    free(task->state);
    *task = (WeftTask){0};
}

static WeftStatus add_packet(WeftTaskQueue *queue, WeftPacket *packet, WeftError *err)
{
    const bool is_eof = weft_packet_is_eof(packet);
    if (!weft_task_queue_add(queue, packet))
        return weft_fail_memory(err);
    queue->has_eof = is_eof;
    return WEFT_OK;
}

WeftStatus weft_task_ports_add(WeftTaskPorts *ports, const char *what, size_t number,
                               WeftPacket *packet, int64_t time, WeftError *err)
{
    if (number < ports->count && !ports->queues[number].has_eof) {
        if (packet && packet->time != time)
            packet = weft_packet_stamp(packet, time, packet->key);
        return add_packet(&ports->queues[number], packet, err);
    }
    const bool is_eof = weft_packet_is_eof(packet);
    weft_packet_unref(packet);
    if (number >= ports->count)
        return weft_fail(err, WEFT_INVALID, "there is no %s %zu; the module has %zu, from 0", what,
                         number, ports->count);
    /* BMF's modules commonly answer each input's EOF on every output. */
    return is_eof
               ? WEFT_OK
               : weft_fail(err, WEFT_INVALID, "a packet follows the EOF of %s %zu", what, number);
}

WeftStatus weft_task_process(WeftTask *task, WeftError *err)
{
    task->is_processing = true;
    WeftStatus status = call(task, task->type->process, err);
    task->is_processing = false;
    if (status != WEFT_END)
        return status;
    task->is_done = true;
    status = WEFT_OK;
    for (size_t i = 0; i < task->outputs.count && status == WEFT_OK; i++)
        if (!task->outputs.queues[i].has_eof)
            status = add_packet(&task->outputs.queues[i], weft_packet_eof(), err);
    return status;
}

WeftStatus weft_task_reset(WeftTask *task, WeftError *err)
{
    for (size_t i = 0; i < task->inputs.count; i++)
        weft_task_queue_clear(&task->inputs.queues[i]);
    for (size_t i = 0; i < task->outputs.count; i++)
        weft_task_queue_clear(&task->outputs.queues[i]);
    task->is_done = false;
    return call(task, task->type->reset, err);
}

const char *weft_task_name(const WeftTask *task)
{
    return task->seat.name;
}

void *weft_task_user(const WeftTask *task)
{
    return task->type->user;
}

void weft_task_log(const WeftTask *task, WeftLogLevel level, const char *message)
{
    weft_log(&task->seat.home->log, level, "%s: %s", task->seat.name, message);
}

int weft_task_cancelled(const WeftTask *task)
{
    const WeftTaskHome *home = task->seat.home;
    return (task->seat.cancel && weft_atomic_load(task->seat.cancel)) ||
           (home->interrupted && home->interrupted(home->callback_user));
}

const char *weft_task_options(const WeftTask *task)
{
    return task->options_text;
}

WeftStatus weft_task_option_text(const WeftTask *task, const char *name, const char **value,
                                 WeftError *err)
{
    return weft_options_text(task->options, name, value, err);
}

WeftStatus weft_task_option_int(const WeftTask *task, const char *name, int64_t *value,
                                WeftError *err)
{
    return weft_options_int(task->options, name, value, err);
}

WeftStatus weft_task_option_float(const WeftTask *task, const char *name, double *value,
                                  WeftError *err)
{
    return weft_options_float(task->options, name, value, err);
}

WeftStatus weft_task_option_bool(const WeftTask *task, const char *name, int *value, WeftError *err)
{
    return weft_options_bool(task->options, name, value, err);
}

size_t weft_task_input_count(const WeftTask *task)
{
    return task->inputs.count;
}

size_t weft_task_output_count(const WeftTask *task)
{
    return task->outputs.count;
}

WeftPacket *weft_task_peek(const WeftTask *task, size_t input)
{
    return input < task->inputs.count ? weft_task_queue_peek(&task->inputs.queues[input]) : NULL;
}

WeftPacket *weft_task_take(WeftTask *task, size_t input)
{
    if (!weft_task_peek(task, input))
        return NULL;
    task->moves++;
    return weft_task_queue_lend(&task->inputs.queues[input]);
}

int weft_task_input_removed(const WeftTask *task, size_t input)
{
    return input < task->inputs.count && task->inputs.queues[input].is_removed;
}

/* Whether the packet is an input of which the module has taken no reference. */
static bool is_borrowed(const WeftTask *task, const WeftPacket *packet)
{
    if (!packet || weft_atomic_load(&packet->references) > 1 + (packet == task->arrived))
        return false;
    for (size_t i = 0; i < task->inputs.count; i++)
        if (weft_task_queue_is_lending(&task->inputs.queues[i], packet))
            return true;
    return false;
}

WeftStatus weft_task_put(WeftTask *task, size_t output, WeftPacket *packet, int64_t time,
                         WeftError *err)
{
    WeftError fault;
    WeftStatus status = WEFT_OK;
    if (is_borrowed(task, packet)) {
        status = weft_fail(&fault, WEFT_INVALID,
                           "weft_task_put() takes a reference, but was given an input, which is "
                           "only lent\nhint: pass weft_packet_ref(input)");
    } else if (task->is_processing) {
        status = weft_task_ports_add(&task->outputs, "output", output, packet, time, &fault);
    } else {
        weft_packet_unref(packet);
        status = weft_fail(&fault, WEFT_INVALID, "only `process` may put a packet");
    }
    task->moves++;
    if (status == WEFT_OK)
        return WEFT_OK;
    if (task->refused == WEFT_OK) {
        task->refused = status;
        task->refusal = weft_string_copy(fault.message);
    }
    return weft_fail(err, status, "%s", fault.message);
}

static int64_t callback_id(const WeftTaskNotes *notes, int64_t key)
{
    for (size_t i = 0; notes && i < notes->binding_count; i++)
        if (notes->bindings[i].key == key)
            return notes->bindings[i].id;
    return key;
}

WeftStatus weft_task_call(WeftTask *task, int64_t key, WeftPacket *message, WeftPacket **reply,
                          WeftError *err)
{
    const WeftTaskSeat *seat = &task->seat;
    WeftPacket *answer = NULL;
    WeftError fault;
    fault.message[0] = '\0';
    WeftStatus status = message ? WEFT_OK : weft_fail_memory(&fault);
    if (message && seat->home->callback)
        status = seat->home->callback(seat->home->callback_user, seat->name,
                                      callback_id(seat->notes, key), message, &answer, &fault);
    weft_packet_unref(message);
    if (reply)
        *reply = status == WEFT_OK ? answer : NULL;
    if (!reply || status != WEFT_OK)
        weft_packet_unref(answer);
    if (status == WEFT_OK)
        return WEFT_OK;
    return weft_fail(err, status, "%s",
                     fault.message[0] ? fault.message : "the callback failed, and gave no reason");
}
