#include "job/tasks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define APPEND(buffer, ...)                                                                        \
    (void)snprintf((buffer) + strlen(buffer), sizeof(buffer) - strlen(buffer), __VA_ARGS__)

typedef struct State {
    const char *tag;
    int64_t seen, to;
    size_t eofs;
} State;

static const char *text_of(const WeftPacket *packet)
{
    const char *text = weft_packet_is_eof(packet) ? "EOF" : weft_packet_type(packet);
    if (strcmp(text, "text") == 0)
        (void)weft_packet_get_text(packet, &text, NULL);
    return text;
}

static void note(WeftTask *task, const State *state, const char *event)
{
    Rig *rig = weft_task_user(task);
    if (state->tag[0])
        APPEND(rig->events, "%s%s", rig->events[0] ? " " : "", event);
}

static WeftStatus configure(WeftTask *task, void *self, WeftError *err)
{
    State *state = self;
    const char *tag = "";
    state->to = INT64_MAX;
    WeftStatus status = weft_task_option_int(task, "to", &state->to, err);
    if (status == WEFT_OK)
        status = weft_task_option_text(task, "tag", &tag, err);
    if (status == WEFT_OK)
        state->tag = tag;
    return status;
}

static WeftStatus create(WeftTask *task, void *self, WeftError *err)
{
    const WeftStatus status = configure(task, self, err);
    if (status == WEFT_OK)
        note(task, self, "create");
    return status;
}

static WeftStatus reset(WeftTask *task, void *self, WeftError *err)
{
    (void)err;
    State *state = self;
    state->seen = 0;
    state->eofs = 0;
    note(task, state, "reset");
    return WEFT_OK;
}

static void close_module(WeftTask *task, void *self)
{
    note(task, self, "close");
}

static WeftStatus record(WeftTask *task, void *self, WeftError *err)
{
    State *state = self;
    char line[256] = "";
    for (size_t i = 0; i < weft_task_input_count(task); i++)
        for (WeftPacket *packet; (packet = weft_task_take(task, i));) {
            APPEND(line, "%s%zu:%s", line[0] ? " " : "", i, text_of(packet));
            if (weft_packet_time(packet) != WEFT_TIME_UNSET)
                APPEND(line, "@%" PRId64, weft_packet_time(packet));
            if (weft_packet_is_eof(packet) && weft_task_input_removed(task, i))
                APPEND(line, "(removed)");
            state->eofs += (size_t)weft_packet_is_eof(packet);
        }
    const WeftStatus status = weft_task_put(task, 0, weft_packet_text(line), WEFT_TIME_UNSET, err);
    return status == WEFT_OK && state->eofs == weft_task_input_count(task) ? WEFT_END : status;
}

static WeftStatus label(WeftTask *task, void *self, WeftError *err)
{
    State *state = self;
    for (size_t i = 0; i < weft_task_input_count(task); i++)
        for (WeftPacket *packet; (packet = weft_task_take(task, i));) {
            if (weft_packet_is_eof(packet))
                return WEFT_END;
            if (strcmp(text_of(packet), "poison") == 0)
                return weft_error(err, WEFT_DAMAGED, "it is poison");
            char line[256] = "";
            APPEND(line, "%s%" PRId64 ":%s", state->tag, state->seen++, text_of(packet));
            const WeftStatus status =
                weft_task_put(task, 0, weft_packet_text(line), weft_packet_time(packet), err);
            if (status != WEFT_OK)
                return status;
        }
    return WEFT_OK;
}

static WeftStatus count(WeftTask *task, void *self, WeftError *err)
{
    State *state = self;
    if (state->seen == state->to)
        return WEFT_END;
    char line[32] = "";
    APPEND(line, "%" PRId64, state->seen++);
    return weft_task_put(task, 0, weft_packet_text(line), WEFT_TIME_UNSET, err);
}

static WeftStatus first(WeftTask *task, void *self, WeftError *err)
{
    (void)self;
    const WeftStatus status =
        weft_task_put(task, 0, weft_packet_ref(weft_task_take(task, 0)), WEFT_TIME_UNSET, err);
    return status == WEFT_OK ? WEFT_END : status;
}

static WeftStatus hoard(WeftTask *task, void *self, WeftError *err)
{
    return weft_task_peek(task, 1) ? label(task, self, err) : WEFT_OK;
}

static WeftStatus ask(WeftTask *task, void *self, WeftError *err)
{
    (void)self;
    WeftPacket *packet = weft_task_take(task, 0), *reply = NULL;
    if (weft_packet_is_eof(packet))
        return WEFT_END;
    const WeftStatus status = weft_task_call(task, 5, weft_packet_ref(packet), &reply, err);
    return reply ? weft_task_put(task, 0, reply, WEFT_TIME_UNSET, err) : status;
}

static WeftStatus rogue(WeftTask *task, void *self, WeftError *err)
{
    (void)self;
    (void)weft_task_put(task, 7, weft_packet_ref(weft_task_take(task, 0)), 0, err);
    return WEFT_OK;
}

WeftStatus rig_add_types(Rig *rig, WeftError *err)
{
    static const WeftTaskTypeDesc types[] = {
        {.name = "record", .process = record},
        {.name = "label", .process = label, .reconfigure = configure},
        {.name = "count", .process = count},
        {.name = "first", .process = first},
        {.name = "hoard", .process = hoard},
        {.name = "ask", .process = ask},
        {.name = "rogue", .process = rogue},
    };
    WeftStatus status = weft_registry_create(&rig->registry, err);
    for (size_t i = 0; i < WEFT_COUNT(types) && status == WEFT_OK; i++) {
        WeftTaskTypeDesc desc = types[i];
        desc.struct_size = sizeof desc;
        desc.state_size = sizeof(State);
        desc.user = rig;
        desc.create = create;
        desc.reset = reset;
        desc.close = close_module;
        status = weft_registry_add_task_type(rig->registry, &desc, err);
    }
    return status;
}

int rig_set_up(void **state)
{
    Rig *rig = *state = calloc(1, sizeof *rig);
    return !rig || rig_add_types(rig, &rig->err) != WEFT_OK;
}

int rig_tear_down(void **state)
{
    Rig *rig = *state;
    weft_graph_destroy(rig->graph);
    weft_registry_destroy(rig->registry);
    free(rig);
    return 0;
}

const char *rig_json(Rig *rig, const char *quoted)
{
    assert_true(strlen(quoted) < sizeof rig->text);
    for (size_t i = 0; i <= strlen(quoted); i++)
        rig->text[i] = (char)(quoted[i] == '\'' ? '"' : quoted[i]);
    return rig->text;
}

WeftStatus rig_create(Rig *rig, const char *quoted, WeftError *err)
{
    weft_graph_destroy(rig->graph);
    const WeftGraphDesc desc = {.struct_size = sizeof desc,
                                .text = rig_json(rig, quoted),
                                .registry = rig->registry,
                                .threads = 2,
                                .memory = rig->memory,
                                .replay_seed = rig->replay_seed};
    const WeftStatus status = weft_graph_create(&desc, &rig->graph, err);
    return status == WEFT_OK ? weft_graph_add_poller(rig->graph, "out", &rig->out, err) : status;
}

void rig_start(Rig *rig, const char *quoted)
{
    assert_ok(rig_create(rig, quoted, &rig->err), &rig->err);
    assert_ok(weft_graph_start(rig->graph, &rig->err), &rig->err);
}

void rig_send(Rig *rig, const char *stream, const char *words)
{
    while (*words) {
        char word[64] = "";
        APPEND(word, "%.*s", (int)strcspn(words, "@ "), words);
        words += strlen(word);
        const int64_t time = *words == '@' ? strtoll(words + 1, NULL, 10) : WEFT_TIME_UNSET;
        words += strcspn(words, " ");
        words += *words == ' ';
        WeftPacket *packet = strcmp(word, "EOF") == 0 ? weft_packet_eof() : weft_packet_text(word);
        assert_ok(weft_graph_send(rig->graph, stream, packet, time, &rig->err), &rig->err);
    }
}

const char *rig_poll(Rig *rig, int count)
{
    rig->text[0] = '\0';
    for (int i = 0; i != count; i++) {
        WeftPacket *packet = NULL;
        const WeftStatus status = weft_poller_next(rig->out, WEFT_FOREVER, &packet, &rig->err);
        if (status == WEFT_END)
            break;
        assert_ok(status, &rig->err);
        APPEND(rig->text, "%s%s", i ? "|" : "", text_of(packet));
        weft_packet_unref(packet);
    }
    return rig->text;
}

const char *rig_finish(Rig *rig)
{
    assert_ok(weft_graph_close_input(rig->graph, NULL, &rig->err), &rig->err);
    assert_ok(weft_graph_wait_done(rig->graph, WEFT_FOREVER, &rig->err), &rig->err);
    return rig_poll(rig, -1);
}
