#include "app/kit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static WeftStatus relay_contract(WeftContext *context, WeftError *err)
{
    (void)err;
    weft_context_declare(context, PORT(.kind = WEFT_INPUT, .tag = "*"));
    weft_context_declare(context, PORT(.kind = WEFT_OUTPUT, .tag = "*", .same_as = "*"));
    weft_context_declare(context, PORT(.kind = WEFT_SIDE_INPUT, .tag = "*"));
    weft_context_declare(context, PORT(.kind = WEFT_SIDE_OUTPUT, .tag = "*", .same_as = "*"));
    weft_context_set_timing(context, TIMING(.has_offset = 1));
    return WEFT_OK;
}

static WeftStatus relay_open(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; !status && i < weft_context_port_count(context, WEFT_OUTPUT, NULL); i++)
        if (weft_context_header(context, i))
            status = weft_context_set_header(context, i,
                                             weft_packet_ref(weft_context_header(context, i)), err);
    for (size_t i = 0; !status && i < weft_context_port_count(context, WEFT_SIDE_OUTPUT, NULL); i++)
        status = weft_context_set_side_output(
            context, i, weft_packet_ref(weft_context_side_input(context, i)), err);
    return status;
}

static WeftStatus relay_process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; !status && i < weft_context_port_count(context, WEFT_OUTPUT, NULL); i++)
        if (weft_context_input(context, i))
            status = weft_context_emit(context, i, weft_packet_ref(weft_context_input(context, i)),
                                       weft_context_time(context), err);
    return status;
}

static WeftStatus count_contract(WeftContext *context, WeftError *err)
{
    int64_t to = 0;
    weft_context_declare(context, PORT(.kind = WEFT_OUTPUT, .type = "int"));
    return weft_context_option_int(context, "to", &to, err);
}

static WeftStatus count_process(WeftContext *context, void *state, WeftError *err)
{
    int64_t *next = state, to = INT64_MAX;
    weft_context_option_int(context, "to", &to, err);
    if (*next >= to)
        return WEFT_END;
    const int64_t value = (*next)++;
    return weft_context_emit(context, 0, weft_packet_int(value), value, err);
}

static WeftStatus scale_contract(WeftContext *context, WeftError *err)
{
    (void)err;
    weft_context_declare(context, PORT(.kind = WEFT_INPUT, .type = "int"));
    weft_context_declare(context, PORT(.kind = WEFT_OUTPUT, .type = "int"));
    weft_context_declare(context,
                         PORT(.kind = WEFT_SIDE_INPUT, .tag = "BY", .type = "int", .optional = 1));
    return WEFT_OK;
}

static WeftStatus scale_open(WeftContext *context, void *state, WeftError *err)
{
    int64_t by = 1, side = 1;
    WeftStatus status = weft_context_option_int(context, "by", &by, err);
    if (status == WEFT_OK && weft_context_side_input(context, 0))
        status = weft_packet_get_int(weft_context_side_input(context, 0), &side, err);
    if (status == WEFT_OK)
        *(int64_t *)state = by * side;
    return status;
}

static WeftStatus scale_process(WeftContext *context, void *state, WeftError *err)
{
    int64_t value;
    WeftStatus status = weft_packet_get_int(weft_context_input(context, 0), &value, err);
    if (status == WEFT_OK)
        status = weft_context_count(context, "scaled", 1, err);
    if (status != WEFT_OK)
        return status;
    return weft_context_emit(context, 0, weft_packet_int(value * *(int64_t *)state),
                             weft_context_time(context), err);
}

static WeftStatus length_contract(WeftContext *context, WeftError *err)
{
    (void)err;
    weft_context_declare(context, PORT(.kind = WEFT_INPUT, .tag = "TEXT", .type = "text"));
    weft_context_declare(context, PORT(.kind = WEFT_OUTPUT, .type = "int"));
    return WEFT_OK;
}

static WeftStatus length_process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    const char *text;
    const WeftStatus status = weft_packet_get_text(weft_context_input(context, 0), &text, err);
    if (status != WEFT_OK)
        return status;
    return weft_context_emit(context, 0, weft_packet_int((int64_t)strlen(text)),
                             weft_context_time(context), err);
}

static WeftStatus show_process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    char line[256] = "";
    for (size_t i = 0; i < weft_context_port_count(context, WEFT_INPUT, NULL); i++) {
        const WeftPacket *packet = weft_context_input(context, i);
        char *text = NULL;
        if (packet && weft_packet_describe(packet, &text, err) != WEFT_OK)
            return err->status;
        const size_t used = strlen(line);
        (void)snprintf(line + used, sizeof line - used, "%s%s", i ? "," : "", text ? text : "-");
        weft_free(text);
    }
    return weft_context_emit(context, 0, weft_packet_text(line), weft_context_time(context), err);
}

static WeftStatus show_contract(WeftContext *context, WeftError *err)
{
    (void)err;
    weft_context_declare(context, PORT(.kind = WEFT_INPUT, .tag = "*"));
    weft_context_declare(context, PORT(.kind = WEFT_OUTPUT, .type = "text"));
    weft_context_set_timing(context, TIMING(.unordered = 1));
    return WEFT_OK;
}

WeftStatus kit_add_types(WeftRegistry *registry, WeftError *err)
{
    const WeftNodeTypeDesc *types[] = {
        TYPE(.name = "Relay", .contract = relay_contract, .open = relay_open,
             .process = relay_process),
        TYPE(.name = "Count", .state_size = sizeof(int64_t), .contract = count_contract,
             .process = count_process),
        TYPE(.name = "Scale", .state_size = sizeof(int64_t), .contract = scale_contract,
             .open = scale_open, .process = scale_process, .reset = scale_open),
        TYPE(.name = "Length", .contract = length_contract, .process = length_process),
        TYPE(.name = "Show", .contract = show_contract, .process = show_process),
    };
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < COUNT(types) && status == WEFT_OK; i++)
        status = weft_registry_add(registry, types[i], err);
    return status;
}

int kit_set_up(void **state)
{
    Kit *kit = *state = calloc(1, sizeof *kit);
    if (!kit || weft_registry_create(&kit->registry, NULL) || kit_add_types(kit->registry, NULL))
        return -1;
    kit->desc =
        (WeftGraphDesc){.struct_size = sizeof kit->desc, .registry = kit->registry, .threads = 2};
    return 0;
}

int kit_tear_down(void **state)
{
    Kit *kit = *state;
    weft_registry_destroy(kit->registry);
    weft_graph_destroy(kit->graph);
    free(kit);
    return 0;
}

void kit_read(Kit *kit, const char *text)
{
    WeftGraphDesc desc = kit->desc;
    desc.text = text;
    desc.path = text && !desc.path ? "g.pbtxt" : desc.path;
    weft_graph_destroy(kit->graph);
    assert_fine(weft_graph_create(&desc, &kit->graph, &kit->err));
}

WeftPoller *kit_poller(Kit *kit, const char *stream)
{
    WeftPoller *poller;
    assert_fine(weft_graph_add_poller(kit->graph, stream, &poller, &kit->err));
    return poller;
}

void kit_start(Kit *kit)
{
    assert_fine(weft_graph_start(kit->graph, &kit->err));
}

void kit_send(Kit *kit, const char *stream, int64_t value, int64_t time)
{
    assert_fine(weft_graph_send(kit->graph, stream, weft_packet_int(value), time, &kit->err));
}

WeftStatus kit_finish(Kit *kit)
{
    weft_graph_close_input(kit->graph, NULL, NULL);
    return weft_graph_wait_done(kit->graph, PATIENCE, &kit->err);
}

const char *kit_take(Kit *kit, WeftPoller *poller)
{
    assert_fine(weft_graph_wait_idle(kit->graph, PATIENCE, &kit->err));
    kit->text[0] = '\0';
    for (WeftPacket *packet; weft_poller_next(poller, 0, &packet, NULL) == WEFT_OK;) {
        char *text;
        assert_fine(weft_packet_describe(packet, &text, &kit->err));
        const size_t used = strlen(kit->text);
        (void)snprintf(kit->text + used, sizeof kit->text - used, "%s%s@%" PRId64, used ? " " : "",
                       text, weft_packet_time(packet));
        weft_free(text);
        weft_packet_unref(packet);
    }
    return kit->text;
}
