/* Random graphs through the public API, with inputs, sources, side packets, offsets, bounds, cycles
 * and pollers, checked against a model that works on whole streams and has no scheduler. */
#include <stdio.h>
#include <string.h>
#include <weft/graph.h>

#include "base/thread.h"
#include "support/test.h"

enum { MOST_STREAMS = 10, TIMES = 96, FED_TIMES = 40 };

/* A LOOP mixes each packet with its own last result, which comes back through an echo node. */
typedef enum Role { INPUT, SOURCE, MIXER, LOOP } Role;
typedef enum Promise { SILENT, ADVANCES, HAS_OFFSET } Promise;
typedef enum Fault { NO_FAULT, FAIL, CANCEL } Fault;

/* Stream n, and the node that makes it. */
typedef struct Spec {
    Role role;
    Promise promise;
    int from[3], input_count, offset;
    int salted_by; /* The node whose side packet it takes, or -1 for the program's. */
    bool polled;
    uint64_t values[TIMES]; /* Zero where there is no packet. */
} Spec;

typedef struct Actor {
    const Spec *spec;
    uint64_t salt;
    int next_time, calls_to_fault, opens, closes, checked_to;
    Fault fault;
    bool faulted;
} Actor;

static Spec specs[MOST_STREAMS];
static Actor actors[MOST_STREAMS];
static int stream_count;
static WeftGraph *graph;
static WeftAtomic live_packets;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return ((hash ^ value) * 0x9E3779B97F4A7C15u >> 7) + 1;
}

static uint64_t salt_of(int n)
{
    return n < 0 ? 77 : mix(salt_of(specs[n].salted_by), (uint64_t)n);
}

static void model(Spec *spec)
{
    uint64_t last = 0;
    for (int t = 0; t + spec->offset < TIMES; t++) {
        uint64_t hash = salt_of(spec->salted_by), any = 0;
        for (int i = 0; i < spec->input_count; i++) {
            any |= specs[spec->from[i]].values[t];
            hash = mix(hash, specs[spec->from[i]].values[t]);
        }
        if (any && spec->role == LOOP)
            spec->values[t] = last = mix(hash, last);
        else if (any && hash % 4)
            spec->values[t + spec->offset] = hash;
    }
}

static void design(TestRandom *random)
{
    memset(specs, 0, sizeof specs);
    const int roots = test_between(random, 1, 3);
    stream_count = test_between(random, roots + 1, MOST_STREAMS);
    for (int n = 0; n < stream_count; n++) {
        Spec *spec = &specs[n];
        spec->role = n < roots                    ? (Role)test_between(random, INPUT, SOURCE)
                     : test_between(random, 0, 3) ? MIXER
                                                  : LOOP;
        spec->promise = (Promise)test_between(random, 0, spec->role == MIXER ? 2 : 1);
        spec->polled = test_between(random, 0, 1);
        spec->salted_by = test_between(random, -1, n - 1);
        if (spec->salted_by >= 0 && specs[spec->salted_by].role == INPUT)
            spec->salted_by = -1;
        const int sparseness = test_between(random, 0, 2) * 3;
        for (int t = 0; n < roots && t < FED_TIMES; t++)
            spec->values[t] = test_between(random, 0, sparseness) ? 0 : test_next(random) | 1;
        if (n < roots)
            continue;
        spec->input_count = spec->role == LOOP ? 1 : test_between(random, 1, 3);
        spec->offset = spec->role == LOOP ? 0 : test_between(random, 0, 3);
        for (int i = 0; i < spec->input_count; i++)
            spec->from[i] = test_between(random, 0, n - 1);
        model(spec);
    }
}

/* The nodes. They report by status, since cmocka's checks are for the main thread only. */

static void destroy_value(void *value)
{
    (void)value;
    weft_atomic_add(&live_packets, -1);
}

static WeftPacket *pack(uint64_t value)
{
    weft_atomic_add(&live_packets, 1);
    return weft_packet_object("value", (void *)(uintptr_t)value, destroy_value, value % 300);
}

static uint64_t unpack(const WeftPacket *packet)
{
    void *value = NULL;
    if (packet)
        (void)weft_packet_get_object(packet, "value", &value, NULL);
    return (uintptr_t)value;
}

static Actor *actor_of(const WeftContext *context)
{
    return &actors[weft_context_name(context)[1] - '0'];
}

static WeftStatus enter(Actor *actor, WeftError *err)
{
    if (actor->fault == NO_FAULT || actor->calls_to_fault-- != 0)
        return WEFT_OK;
    actor->faulted = true;
    if (actor->fault == FAIL)
        return weft_error(err, WEFT_IO, "injected");
    weft_graph_cancel(graph);
    return WEFT_OK;
}

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    (void)err;
    const Spec *spec = actor_of(context)->spec;
    for (int kind = WEFT_INPUT; kind <= WEFT_SIDE_OUTPUT; kind++)
        weft_context_declare(context, &(WeftPortDesc){.struct_size = sizeof(WeftPortDesc),
                                                      .kind = (WeftPortKind)kind,
                                                      .tag = "*"});
    weft_context_set_timing(context, &(WeftTimingDesc){.struct_size = sizeof(WeftTimingDesc),
                                                       .has_offset = spec->promise == HAS_OFFSET,
                                                       .offset = spec->offset});
    return WEFT_OK;
}

static WeftStatus open_actor(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    Actor *actor = actor_of(context);
    actor->salt = unpack(weft_context_side_input(context, 0));
    WeftStatus status = enter(actor, err);
    if (status == WEFT_OK)
        status = weft_context_set_side_output(
            context, 0, pack(mix(actor->salt, (uint64_t)(actor - actors))), err);
    if (status == WEFT_OK && actor->spec->role == LOOP)
        status = weft_context_emit(context, 1, pack(0), 0, err);
    actor->opens += status == WEFT_OK;
    return status;
}

/* Its second output carries the state to the next tick of time, until the inputs' times are past.
 */
static WeftStatus loop(WeftContext *context, const Actor *actor, WeftError *err)
{
    const int64_t time = weft_context_time(context);
    const uint64_t input = unpack(weft_context_input(context, 0));
    uint64_t last = unpack(weft_context_input(context, 1));
    WeftStatus status = WEFT_OK;
    if (input) {
        last = mix(mix(actor->salt, input), last);
        status = weft_context_emit(context, 0, pack(last), time, err);
    }
    if (status == WEFT_OK && time < TIMES)
        status = weft_context_emit(context, 1, pack(last), time + 1, err);
    return status;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    Actor *actor = actor_of(context);
    const Spec *spec = actor->spec;
    const WeftStatus status = enter(actor, err);
    if (status != WEFT_OK || spec->role == LOOP)
        return status == WEFT_OK ? loop(context, actor, err) : status;
    const bool is_source = spec->role == SOURCE;
    const int64_t time = is_source ? actor->next_time++ : weft_context_time(context) + spec->offset;
    if (is_source && time == FED_TIMES)
        return WEFT_END;
    uint64_t value = is_source ? spec->values[time] : actor->salt;
    for (int i = 0; i < spec->input_count; i++)
        value = mix(value, unpack(weft_context_input(context, (size_t)i)));
    if (is_source ? value : value % 4)
        return weft_context_emit(context, 0, pack(value), time, err);
    if (spec->promise == ADVANCES)
        weft_context_advance(context, 0, time + 1);
    return WEFT_OK;
}

static WeftStatus close_actor(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    actor_of(context)->closes++;
    return enter(actor_of(context), err);
}

static WeftStatus echo(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    return weft_context_emit(context, 0, weft_packet_ref(weft_context_input(context, 0)),
                             weft_context_time(context), err);
}

static int next_expected(const Actor *actor)
{
    int time = actor->checked_to;
    while (time < TIMES && !actor->spec->values[time])
        time++;
    return time;
}

static WeftStatus check_packet(void *user, WeftPacket *packet, WeftError *err)
{
    Actor *actor = user;
    const int time = next_expected(actor);
    actor->checked_to = time + 1;
    if (time >= TIMES || weft_packet_time(packet) != time ||
        unpack(packet) != actor->spec->values[time])
        return weft_error(err, WEFT_FAILED, "s%td differs from the model at %d", actor - actors,
                          time);
    return WEFT_OK;
}

/* The program. */

static void write_node(FILE *text, int n)
{
    const Spec *spec = &specs[n];
    if (spec->role == INPUT) {
        fprintf(text, "input_stream: 's%d'\n", n);
        return;
    }
    fprintf(text, "node { calculator: 'Actor' name: 'n%d' output_stream: 's%d'", n, n);
    fprintf(text, " input_side_packet: 'salt%d' output_side_packet: 'salt%d'", spec->salted_by + 1,
            n + 1);
    for (int i = 0; i < spec->input_count; i++)
        fprintf(text, " input_stream: 's%d'", spec->from[i]);
    if (spec->role == LOOP)
        fprintf(text,
                " input_stream: 'back%d' input_stream_info { tag_index: ':1' back_edge: true }"
                " output_stream: 'out%d' }\nnode { calculator: 'Echo'"
                " input_stream: 'out%d' output_stream: 'back%d'",
                n, n, n, n);
    fprintf(text, " }\n");
}

static void write_graph(char *out, size_t size, int queue_size)
{
    FILE *text = tmpfile();
    assert_non_null(text);
    fprintf(text, "max_queue_size: %d input_side_packet: 'salt0'\n", queue_size);
    for (int n = stream_count; n-- > 0;)
        write_node(text, n);
    assert_int_equal(fseek(text, 0, SEEK_SET), 0);
    out[fread(out, 1, size - 1, text)] = '\0';
    fclose(text);
}

/* One thread sends each input whole, and only then polls: the order that needs queues to grow. */
static WeftStatus drive(WeftPoller *const *pollers, WeftError *err)
{
    WeftStatus status = weft_graph_start(graph, err);
    for (int n = 0; n < stream_count; n++) {
        const char name[] = {'s', (char)('0' + n), '\0'};
        for (int t = 0; specs[n].role == INPUT && t < FED_TIMES && status == WEFT_OK; t++)
            if (specs[n].values[t])
                status = weft_graph_send(graph, name, pack(specs[n].values[t]), t, err);
            else if (specs[n].promise == ADVANCES)
                status = weft_graph_advance_input(graph, name, t + 1, err);
    }
    if (status == WEFT_OK)
        status = weft_graph_close_input(graph, NULL, err);
    for (int n = 0; n < stream_count; n++) {
        while (pollers[n] && status == WEFT_OK) {
            WeftPacket *packet = NULL;
            status = weft_poller_next(pollers[n], WEFT_FOREVER, &packet, err);
            if (status == WEFT_OK)
                status = check_packet(&actors[n], packet, err);
            weft_packet_unref(packet);
        }
        status = status == WEFT_END ? WEFT_OK : status;
    }
    return status == WEFT_OK ? weft_graph_wait_done(graph, WEFT_FOREVER, err) : status;
}

static void run_design(TestRandom *random, const WeftGraphDesc *desc, Fault fault)
{
    WeftError err;
    WeftPoller *pollers[MOST_STREAMS] = {0};
    assert_ok(weft_graph_create(desc, &graph, &err), &err);
    assert_ok(weft_graph_set_side_packet(graph, "salt0", pack(salt_of(-1)), &err), &err);
    for (int n = 0; n < stream_count; n++)
        actors[n] = (Actor){.spec = &specs[n]};
    for (int n = 0; n < stream_count; n++) {
        const char name[] = {'s', (char)('0' + n), '\0'};
        assert_ok(specs[n].polled
                      ? weft_graph_add_poller(graph, name, &pollers[n], &err)
                      : weft_graph_add_callback(graph, name, check_packet, &actors[n], &err),
                  &err);
    }
    Actor *victim = &actors[test_between(random, 0, stream_count - 1)];
    victim->fault = fault;
    victim->calls_to_fault = test_between(random, 0, 20);

    const WeftStatus status = drive(pollers, &err);
    weft_graph_destroy(graph);
    if (status != (!victim->faulted ? WEFT_OK : fault == FAIL ? WEFT_IO : WEFT_CANCELLED))
        fail_msg("status %d: %s\n%s", (int)status, status ? err.message : "", desc->text);
    assert_int_equal(weft_atomic_load(&live_packets), 0);
    for (int n = 0; n < stream_count; n++) {
        assert_int_equal(actors[n].opens, actors[n].closes);
        assert_true(status != WEFT_OK || next_expected(&actors[n]) == TIMES);
    }
}

static void test_every_schedule_gives_the_models_packets_or_the_fault(void **state)
{
    (void)state;
    static const int queue_sizes[] = {1, 2, 7, 100};
    static const uint32_t thread_counts[] = {0, 1, 2, 8}; /* Zero stands for a replay. */
    const WeftNodeTypeDesc type = {.struct_size = sizeof type,
                                   .name = "Actor",
                                   .contract = contract,
                                   .open = open_actor,
                                   .process = process,
                                   .close = close_actor};
    const WeftNodeTypeDesc echo_type = {
        .struct_size = sizeof type, .name = "Echo", .process = echo};
    char text[8192];
    WeftError err;
    WeftGraphDesc desc = {.struct_size = sizeof desc, .text = text};
    assert_ok(weft_registry_create(&desc.registry, &err), &err);
    assert_ok(weft_registry_add(desc.registry, &type, &err), &err);
    assert_ok(weft_registry_add(desc.registry, &echo_type, &err), &err);
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(200); round++) {
        design(&random);
        write_graph(text, sizeof text, queue_sizes[test_between(&random, 0, 3)]);
        for (int i = 0; i < 4; i++) {
            desc.threads = thread_counts[i];
            desc.replay_seed = desc.threads ? 0 : test_next(&random) | 1;
            run_design(&random, &desc, NO_FAULT);
            if (i % 2 == round % 2)
                run_design(&random, &desc, (Fault)test_between(&random, FAIL, CANCEL));
        }
    }
    weft_registry_destroy(desc.registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_schedule_gives_the_models_packets_or_the_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
