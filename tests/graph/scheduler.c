/* Back-pressure, deadlocks, stopping, order of work and broken contracts, each on a small graph. */
#include <string.h>

#include "graph/network.h"
#include "support/test.h"

enum { PACKET_BYTES = 1 << 20 };

static const WeftPacketType blank = {.name = "blank"};
static const WeftStreamDesc two_streams[] = {{.type = &blank, .time_base = {1, 1}},
                                             {.type = &blank, .time_base = {1, 1}}};
static WeftError err;

/* Sends 0, 1, 2... on its first output, and nothing on its second. */
typedef struct Counter {
    int64_t next, end, stride;
    bool promises;
    bool damaged; /* Where it would end. */
} Counter;

static WeftStatus count(WeftNode *node, void *self, const WeftStep *step, WeftError *error)
{
    (void)step;
    Counter *counter = self;
    const int64_t key = counter->next;
    counter->next += counter->stride;
    if (counter->next == counter->end)
        weft_node_finish(node);
    if (counter->promises)
        weft_node_advance(node, 1, counter->next);
    if (counter->damaged && counter->next == counter->end) {
        weft_node_end_output(node, 0);
        return weft_fail(error, WEFT_DAMAGED, "torn");
    }
    return weft_node_emit(node, 0, weft_packet_create(&blank, NULL, key, PACKET_BYTES), error);
}

/* Passes packets on, if it has an output, and notes each of its steps in a shared diary. */
typedef struct Taker {
    char letter;
    char *diary;
    int64_t wanted;            /* Finishes after this many; 0 is never. */
    WeftNetwork *then_cancels; /* Optional. */
} Taker;

static WeftStatus take(WeftNode *node, void *self, const WeftStep *step, WeftError *error)
{
    Taker *taker = self;
    if (taker->diary)
        taker->diary[strlen(taker->diary)] = taker->letter;
    if (--taker->wanted == 0) {
        weft_node_finish(node);
        if (taker->then_cancels)
            weft_network_cancel(taker->then_cancels);
    }
    if (!weft_node_output(node, 0))
        return WEFT_OK;
    return weft_node_emit(node, 0, weft_packet_ref(step->packet), error);
}

static const WeftNodeClass counter_class = {.name = "counter", .process = count};
static const WeftNodeClass relay_class = {
    .name = "relay", .process = take, .advance = weft_node_pass_bound};
static const WeftNodeClass sink_class = {.name = "sink", .process = take};

static WeftNetwork *make_graph(WeftNetworkDesc desc)
{
    WeftNetwork *graph;
    assert_ok(weft_network_create(&desc, &graph, &err), &err);
    return graph;
}

static WeftNode *add(WeftNetwork *graph, const WeftNodeClass *kind, void *self, WeftStream *first,
                     WeftStream *second)
{
    WeftStream *inputs[] = {first, second};
    const WeftNodeDesc desc = {.kind = kind,
                               .self = self,
                               .line_up = WEFT_LINE_UP_MERGE,
                               .inputs = inputs,
                               .input_count = (first != NULL) + (second != NULL),
                               .outputs = two_streams,
                               .output_count = (kind != &sink_class) + (kind == &counter_class)};
    WeftNode *node;
    assert_ok(weft_network_add(graph, &desc, &node, &err), &err);
    return node;
}

static void write_diary(uint64_t seed, char *diary)
{
    WeftNetwork *graph = make_graph((WeftNetworkDesc){.replay_seed = seed});
    Counter counter = {.end = 8, .stride = 1};
    Taker takers[] = {{'a', diary, 0, NULL}, {'b', diary, 0, NULL}, {'c', diary, 0, NULL}};
    WeftNode *node = add(graph, &counter_class, &counter, NULL, NULL);
    for (int i = 0; i < 3; i++)
        node = add(graph, i < 2 ? &relay_class : &sink_class, &takers[i], weft_node_output(node, 0),
                   NULL);
    assert_ok(weft_network_run(graph, &err), &err);
    weft_network_destroy(graph);
}

static void test_one_thread_follows_each_packet_to_the_end(void **state)
{
    (void)state;
    char diary[32] = "";
    write_diary(0, diary);
    assert_string_equal(diary, "abcabcabcabcabcabcabcabc");
}

static void test_a_seed_replays_its_order(void **state)
{
    (void)state;
    char first[32] = "", again[32] = "", other[32] = "";
    write_diary(1, first);
    write_diary(1, again);
    write_diary(2, other);
    assert_string_equal(first, again);
    assert_string_not_equal(first, other);
}

/* A counter whose silent second stream meets its first again in a merge, each through a relay. */
typedef struct Diamond {
    Counter counter;
    Taker takers[3];
    WeftNode *busy_relay, *sink;
} Diamond;

static void add_diamond(WeftNetwork *graph, Diamond *diamond, bool promises)
{
    *diamond = (Diamond){.counter = {.end = 100, .stride = 1, .promises = promises}};
    WeftNode *source = add(graph, &counter_class, &diamond->counter, NULL, NULL);
    diamond->busy_relay =
        add(graph, &relay_class, &diamond->takers[0], weft_node_output(source, 0), NULL);
    WeftNode *silent =
        add(graph, &relay_class, &diamond->takers[1], weft_node_output(source, 1), NULL);
    diamond->sink = add(graph, &sink_class, &diamond->takers[2],
                        weft_node_output(diamond->busy_relay, 0), weft_node_output(silent, 0));
}

static size_t peak_of(const Diamond *diamond)
{
    return weft_node_queue_stats(diamond->busy_relay, 0).peak_packets +
           weft_node_queue_stats(diamond->sink, 0).peak_packets;
}

static void test_a_silent_stream_costs_memory_unless_it_promises(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 4; i++) {
        const bool promises = i & 1;
        WeftNetwork *graph = make_graph((WeftNetworkDesc){.threads = 1 + i / 2 * 3});
        Diamond diamond;
        add_diamond(graph, &diamond, promises);
        assert_ok(weft_network_run(graph, &err), &err);
        assert_int_equal(weft_node_stats(diamond.sink).packets_in, 100);
        assert_int_equal(weft_node_queue_stats(diamond.sink, 0).bytes, 100 * PACKET_BYTES);
        assert_int_equal(weft_node_queue_stats(diamond.sink, 0).last_key, 99);
        assert_in_range(peak_of(&diamond), promises ? 2 : 100, promises ? 2 : 200);
        weft_network_destroy(graph);
    }
}

static void test_past_the_budget_the_ring_is_named(void **state)
{
    (void)state;
    WeftNetwork *graph = make_graph((WeftNetworkDesc){.threads = 2, .budget = 10 << 20});
    Diamond diamond;
    add_diamond(graph, &diamond, false);
    assert_int_equal(weft_network_run(graph, &err), WEFT_FAILED);
    assert_string_equal(err.message,
                        "deadlock: streams wait on each other, and their queues have used the "
                        "memory budget of 10485760 bytes:\n"
                        "  counter waits for relay to read its output 0 (9 queued)\n"
                        "  relay waits for sink to read its output 0 (1 queued)\n"
                        "  sink waits for a packet from output 0 of relay\n"
                        "  relay waits for a packet from output 1 of counter\n"
                        "hint: raise the budget (--memory), or bring the streams closer in time: a "
                        "node that sends nothing must advance its bound, or declare an offset");
    weft_network_destroy(graph);
}

static void test_a_deadlock_is_broken_while_another_part_runs_for_ever(void **state)
{
    (void)state;
    WeftNetwork *graph = make_graph((WeftNetworkDesc){0});
    Diamond diamond;
    add_diamond(graph, &diamond, false);
    diamond.takers[2] = (Taker){.wanted = 100, .then_cancels = graph};
    Counter endless = {.end = -1, .stride = 1};
    Taker taker = {0};
    WeftNode *source = add(graph, &counter_class, &endless, NULL, NULL);
    add(graph, &sink_class, &taker, weft_node_output(source, 0), NULL);
    assert_int_equal(weft_network_run(graph, &err), WEFT_CANCELLED);
    assert_int_equal(weft_node_stats(diamond.sink).packets_in, 100);
    weft_network_destroy(graph);
}

static void note_tick(void *user)
{
    ++*(int *)user;
}

static void test_a_source_stops_when_its_last_consumer_has_enough(void **state)
{
    (void)state;
    int ticks = 0;
    WeftNetwork *graph =
        make_graph((WeftNetworkDesc){.tick = note_tick, .user = &ticks, .tick_ns = 1});
    Counter endless = {.end = -1, .stride = 1};
    Taker relay = {0}, few = {.wanted = 3}, more = {.wanted = 7};
    WeftNode *source = add(graph, &counter_class, &endless, NULL, NULL);
    WeftNode *middle = add(graph, &relay_class, &relay, weft_node_output(source, 0), NULL);
    WeftNode *first = add(graph, &sink_class, &few, weft_node_output(middle, 0), NULL);
    add(graph, &sink_class, &more, weft_node_output(middle, 0), NULL);
    assert_ok(weft_network_run(graph, &err), &err);
    assert_int_equal(weft_node_stats(first).packets_in, 3);
    assert_int_equal(weft_node_stats(source).packets_out, 7);
    assert_true(ticks > 0);
    weft_network_destroy(graph);
}

static void test_damage_counts_only_if_it_is_reached(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 120; i++) {
        const bool reached = i % 2;
        WeftNetwork *graph = make_graph((WeftNetworkDesc){
            .threads = 1 + i % 3, .replay_seed = i < 60 ? 0 : i, .queue_bytes = 16 << 20});
        Counter five_good = {.end = 6, .stride = 1, .damaged = true};
        Counter endless = {.end = -1, .stride = 1};
        Taker relay = {0}, taker = {.wanted = 5 + reached}, other = {0};
        WeftNode *node = add(graph, &counter_class, &five_good, NULL, NULL);
        node = add(graph, &relay_class, &relay, weft_node_output(node, 0), NULL);
        WeftNode *sink = add(graph, &sink_class, &taker, weft_node_output(node, 0), NULL);
        if (reached && i % 4 == 1) {
            node = add(graph, &counter_class, &endless, NULL, NULL);
            add(graph, &sink_class, &other, weft_node_output(node, 0), NULL);
        }
        assert_int_equal(weft_network_run(graph, &err), reached ? WEFT_DAMAGED : WEFT_OK);
        if (reached)
            assert_string_equal(err.message, "torn");
        assert_int_equal(weft_node_stats(sink).packets_in, 5);
        weft_network_destroy(graph);
    }
}

/* Each side waits inside its step for the other, which only overlap can satisfy. */
static WeftStatus meet(WeftNode *node, void *self, const WeftStep *step, WeftError *error)
{
    const bool is_source = !step->packet;
    const int64_t key = is_source ? weft_node_next_key(node, 0, WEFT_NO_TIME) : step->packet->key;
    if (key == (is_source ? 1 : 0))
        for (weft_atomic_add(self, 1); weft_atomic_load(self) < 2;)
            weft_sleep_ns(100000);
    if (key == 1)
        weft_node_finish(node);
    if (!is_source)
        return WEFT_OK;
    return weft_node_emit(node, 0, weft_packet_create(&blank, NULL, key, PACKET_BYTES), error);
}

static void test_a_producer_works_while_its_consumer_does(void **state)
{
    (void)state;
    static const WeftNodeClass kind = {.name = "meet", .process = meet};
    WeftNetwork *graph = make_graph((WeftNetworkDesc){.threads = 2});
    WeftAtomic arrived = {0};
    WeftStream *stream = weft_node_output(add(graph, &kind, &arrived, NULL, NULL), 0);
    const WeftNodeDesc sink = {
        .kind = &kind, .self = &arrived, .inputs = &stream, .input_count = 1};
    assert_ok(weft_network_add(graph, &sink, NULL, &err), &err);
    assert_ok(weft_network_run(graph, &err), &err);
    assert_int_equal(weft_atomic_load(&arrived), 2);
    weft_network_destroy(graph);
}

static void test_broken_contracts_are_named(void **state)
{
    (void)state;
    static const WeftPacketType text = {.name = "text"};
    WeftNetwork *graph = make_graph((WeftNetworkDesc){0});
    Counter stuck = {.next = 5, .end = -1};
    Taker taker = {0};
    WeftStream *stream = weft_node_output(add(graph, &counter_class, &stuck, NULL, NULL), 0);
    const WeftNodeDesc picky = {
        .kind = &sink_class, .inputs = &stream, .input_count = 1, .input_type = &text};
    assert_int_equal(weft_network_add(graph, &picky, NULL, &err), WEFT_INVALID);
    assert_string_equal(err.message, "sink: input 0 must be text, but counter sends blank");

    add(graph, &sink_class, &taker, stream, NULL);
    assert_int_equal(weft_network_run(graph, &err), WEFT_FAILED);
    assert_string_equal(err.message, "counter: sent time 5 on output 0, where times must rise and "
                                     "the earliest allowed is 6");
    assert_int_equal(weft_network_run(graph, &err), WEFT_INVALID);
    weft_network_destroy(graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_thread_follows_each_packet_to_the_end),
        cmocka_unit_test(test_a_seed_replays_its_order),
        cmocka_unit_test(test_a_silent_stream_costs_memory_unless_it_promises),
        cmocka_unit_test(test_past_the_budget_the_ring_is_named),
        cmocka_unit_test(test_a_deadlock_is_broken_while_another_part_runs_for_ever),
        cmocka_unit_test(test_a_source_stops_when_its_last_consumer_has_enough),
        cmocka_unit_test(test_damage_counts_only_if_it_is_reached),
        cmocka_unit_test(test_a_producer_works_while_its_consumer_does),
        cmocka_unit_test(test_broken_contracts_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
