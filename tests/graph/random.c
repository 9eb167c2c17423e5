/* Random graphs, checked against a model that works on whole lists and has no scheduler. */
#include <stdlib.h>
#include <string.h>

#include "graph/network.h"
#include "support/test.h"

enum { MOST_NODES = 14, MOST_INPUTS = 3, MOST_ITEMS = 200, FINE = 12 };

typedef struct Item {
    int64_t key;
    uint64_t value;
} Item;

typedef struct List {
    Item items[MOST_ITEMS];
    size_t count;
    int32_t per_second; /* Divides FINE. */
} List;

typedef enum Role { SOURCE, MIXER, SINK } Role;

typedef struct Spec {
    Role role;
    WeftLineUp line_up;
    size_t input_count, output_count;
    struct {
        size_t node, output;
    } from[MOST_INPUTS];
    size_t delay, copies, limit, bytes;
    bool promises;
    List outputs[2];
} Spec;

typedef struct Design {
    Spec specs[MOST_NODES];
    size_t count;
} Design;

typedef enum Fault { NO_FAULT, FAIL, CANCEL } Fault;

typedef struct Actor {
    const Design *design;
    const Spec *spec;
    WeftNetwork *graph;
    Item made[MOST_ITEMS];
    size_t made_count, sent[2], seen[MOST_INPUTS], ends;
    Fault fault;
    int calls_to_fault;
    bool faulted;
    int opens, closes, commits;
    WeftAtomic inside;
    size_t awaited; /* The chosen input, plus one. */
} Actor;

static WeftAtomic live_packets;

static void release_value(void *payload)
{
    (void)payload;
    weft_atomic_add(&live_packets, -1);
}

static const WeftPacketType value_type = {
    .name = "value", .payload_size = sizeof(uint64_t), .release = release_value};

static uint64_t mix(uint64_t hash, size_t input, uint64_t value)
{
    return (hash ^ value) * 0x100000001B3u + input + 1;
}

/* The model. */

static const List *input_list(const Design *design, const Spec *spec, size_t input)
{
    return &design->specs[spec->from[input].node].outputs[spec->from[input].output];
}

static int64_t fine_time(const List *list, size_t index)
{
    return index < list->count ? list->items[index].key * (FINE / list->per_second) : INT64_MAX;
}

static void append_copies(const Spec *spec, Item *items, size_t *count, Item item)
{
    for (size_t n = 0; n < spec->copies && *count < spec->limit; n++) {
        if (*count)
            item.key = WEFT_MAX(item.key, items[*count - 1].key + 1);
        items[(*count)++] = item;
    }
}

static void model_mixer(const Design *design, Spec *spec)
{
    size_t at[MOST_INPUTS] = {0};
    for (;;) {
        size_t lead = 0;
        for (size_t i = 1; i < spec->input_count && spec->line_up != WEFT_LINE_UP_LATEST; i++)
            if (fine_time(input_list(design, spec, i), at[i]) <
                fine_time(input_list(design, spec, lead), at[lead]))
                lead = i;
        Item item = {fine_time(input_list(design, spec, lead), at[lead]), 0};
        if (item.key == INT64_MAX)
            return;
        for (size_t i = 0; i < spec->input_count; i++) {
            const List *list = input_list(design, spec, i);
            const bool joins =
                spec->line_up == WEFT_LINE_UP_EXACT && fine_time(list, at[i]) == item.key;
            if (i == lead || joins) {
                item.value = mix(item.value, i, list->items[at[i]++].value);
            } else if (spec->line_up == WEFT_LINE_UP_LATEST && list->count) {
                while (fine_time(list, at[i] + 1) <= item.key)
                    at[i]++;
                item.value = mix(item.value, i, list->items[at[i]].value);
            }
        }
        append_copies(spec, spec->outputs[0].items, &spec->outputs[0].count, item);
    }
}

static void design_source(TestRandom *random, Spec *spec)
{
    spec->output_count = (size_t)test_between(random, 1, 2);
    for (size_t o = 0; o < spec->output_count; o++) {
        List *list = &spec->outputs[o];
        list->per_second = test_between(random, 1, 4);
        list->count = test_between(random, 0, 9) ? (size_t)test_between(random, 1, 40) : 0;
        const int32_t widest_gap = test_between(random, 0, 3) ? 2 : 30;
        int64_t key = test_between(random, -5, 10);
        for (size_t i = 0; i < list->count; i++, key += test_between(random, 1, widest_gap))
            list->items[i] = (Item){key, test_next(random)};
    }
}

static void design_graph(TestRandom *random, Design *design)
{
    static const WeftLineUp in_order[] = {WEFT_LINE_UP_EXACT, WEFT_LINE_UP_LATEST,
                                          WEFT_LINE_UP_MERGE};
    memset(design, 0, sizeof *design);
    const size_t sources = (size_t)test_between(random, 1, 3);
    const size_t producers = sources + (size_t)test_between(random, 0, 8);
    design->count = producers + (size_t)test_between(random, 1, 3);
    for (size_t n = 0; n < design->count; n++) {
        Spec *spec = &design->specs[n];
        spec->role = n < sources ? SOURCE : n < producers ? MIXER : SINK;
        spec->bytes = (size_t)test_between(random, 0, 600);
        spec->promises = test_between(random, 0, 1);
        if (spec->role == SOURCE) {
            design_source(random, spec);
            continue;
        }
        spec->input_count = (size_t)test_between(random, 1, MOST_INPUTS);
        const int32_t last = (int32_t)WEFT_MIN(n, producers) - 1;
        for (size_t i = 0; i < spec->input_count; i++) {
            const size_t node = (size_t)test_between(random, WEFT_MAX(last - 3, 0), last);
            spec->from[i].node = node;
            spec->from[i].output =
                design->specs[node].output_count == 2 && test_between(random, 0, 1);
        }
        if (spec->role == SINK) {
            spec->line_up = spec->promises ? WEFT_LINE_UP_ARRIVAL : WEFT_LINE_UP_MERGE;
            continue;
        }
        spec->line_up = in_order[test_between(random, 0, 2)];
        spec->delay = test_between(random, 0, 2) ? 0 : (size_t)test_between(random, 1, 20);
        spec->copies = test_between(random, 0, 3) ? 1 : 3;
        spec->limit = test_between(random, 0, 3) ? MOST_ITEMS : (size_t)test_between(random, 1, 30);
        spec->output_count = 1;
        spec->outputs[0].per_second = FINE;
        model_mixer(design, spec);
    }
}

/* The nodes. They report by status, since cmocka's checks are for the main thread only. */

static WeftStatus enter(Actor *actor, WeftError *err)
{
    if (actor->fault == NO_FAULT || actor->calls_to_fault-- != 0)
        return WEFT_OK;
    actor->faulted = true;
    if (actor->fault == FAIL)
        return weft_fail(err, WEFT_IO, "injected");
    weft_network_cancel(actor->graph);
    return WEFT_OK;
}

static WeftStatus send_item(WeftNode *node, const Actor *actor, size_t output, Item item,
                            WeftError *err)
{
    weft_atomic_add(&live_packets, 1);
    return weft_node_emit(
        node, output, weft_packet_create(&value_type, &item.value, item.key, actor->spec->bytes),
        err);
}

static WeftStatus source_step(WeftNode *node, Actor *actor, WeftError *err)
{
    const List *lists = actor->spec->outputs;
    size_t *sent = actor->sent;
    const size_t o = actor->spec->output_count == 2 &&
                     fine_time(&lists[1], sent[1]) < fine_time(&lists[0], sent[0]);
    if (sent[o] == lists[o].count) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    const WeftStatus status = send_item(node, actor, o, lists[o].items[sent[o]++], err);
    if (actor->spec->promises && sent[o] < lists[o].count)
        weft_node_advance(node, o, lists[o].items[sent[o]].key);
    else if (actor->spec->promises)
        weft_node_end_output(node, o);
    return status;
}

static WeftStatus send_made(WeftNode *node, Actor *actor, size_t keep, WeftError *err)
{
    if (actor->sent[0] + keep >= actor->made_count)
        return WEFT_OK;
    weft_node_again(node);
    return send_item(node, actor, 0, actor->made[actor->sent[0]++], err);
}

static WeftStatus mixer_step(WeftNode *node, Actor *actor, const WeftStep *step, WeftError *err)
{
    const Spec *spec = actor->spec;
    if (!step->resumed) {
        const int32_t per_second = weft_stream_time_base(weft_node_input(node, step->input)).den;
        Item item = {step->packet->key * (FINE / per_second), 0};
        for (size_t i = 0; i < spec->input_count; i++)
            if (step->packets[i])
                item.value = mix(item.value, i, *(uint64_t *)step->packets[i]->payload);
        append_copies(spec, actor->made, &actor->made_count, item);
        if (actor->made_count == spec->limit)
            weft_node_finish(node);
    }
    return send_made(node, actor, spec->delay, err);
}

static WeftStatus sink_step(WeftNode *node, Actor *actor, const WeftStep *step, WeftError *err)
{
    const List *list = input_list(actor->design, actor->spec, step->input);
    const size_t index = actor->seen[step->input]++;
    if (index >= list->count || list->items[index].key != step->packet->key ||
        list->items[index].value != *(uint64_t *)step->packet->payload)
        return weft_fail(err, WEFT_FAILED, "packet %zu differs from the model's", index);
    if (index % 5 == 2 && actor->spec->line_up == WEFT_LINE_UP_ARRIVAL) {
        const size_t input = index % 2 ? WEFT_ANY_INPUT : index % actor->spec->input_count;
        weft_node_choose_input(node, input);
        actor->awaited =
            input != WEFT_ANY_INPUT &&
                    actor->seen[input] < input_list(actor->design, actor->spec, input)->count
                ? input + 1
                : 0;
    }
    return WEFT_OK;
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    Actor *actor = self;
    if (weft_atomic_add(&actor->inside, 1) != 1)
        return weft_fail(err, WEFT_FAILED, "two threads are in one node");
    WeftStatus status = enter(actor, err);
    if (status == WEFT_OK)
        status = actor->spec->role == SOURCE  ? source_step(node, actor, err)
                 : actor->spec->role == MIXER ? mixer_step(node, actor, step, err)
                                              : sink_step(node, actor, step, err);
    weft_atomic_add(&actor->inside, -1);
    return status;
}

static WeftStatus input_ended(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    Actor *actor = self;
    actor->ends++;
    const size_t awaited = actor->awaited - 1;
    if (actor->awaited &&
        actor->seen[awaited] < input_list(actor->design, actor->spec, awaited)->count)
        return weft_fail(err, WEFT_FAILED, "an input ended while another was chosen");
    if (actor->spec->role == SINK &&
        actor->seen[step->input] != input_list(actor->design, actor->spec, step->input)->count)
        return weft_fail(err, WEFT_FAILED, "an input ended early");
    return WEFT_OK;
}

static WeftStatus advance(WeftNode *node, void *self, int64_t bound, WeftError *err)
{
    const Spec *spec = ((Actor *)self)->spec;
    const bool follows = spec->input_count == 1 || spec->line_up == WEFT_LINE_UP_LATEST;
    return follows && !spec->delay ? weft_node_pass_bound(node, self, bound, err) : WEFT_OK;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    const WeftStatus status = enter(self, err);
    return status == WEFT_OK ? send_made(node, self, 0, err) : status;
}

static WeftStatus open_actor(WeftNode *node, void *self, WeftError *err)
{
    (void)node;
    const WeftStatus status = enter(self, err);
    ((Actor *)self)->opens += status == WEFT_OK;
    return status;
}

static void close_actor(WeftNode *node, void *self)
{
    (void)node;
    ((Actor *)self)->closes++;
}

/* The network asks for files only in order to commit them. */
static WeftOutput *file(void *self, size_t index)
{
    (void)index;
    ((Actor *)self)->commits++;
    return NULL;
}

static void add_actor(WeftNetwork *graph, Actor *actor)
{
    static const WeftNodeClass kind = {.name = "actor",
                                       .open = open_actor,
                                       .process = process,
                                       .input_ended = input_ended,
                                       .advance = advance,
                                       .flush = flush,
                                       .close = close_actor,
                                       .file = file};
    const Spec *spec = actor->spec;
    WeftStream *inputs[MOST_INPUTS];
    for (size_t i = 0; i < spec->input_count; i++)
        inputs[i] =
            weft_node_output(weft_network_node(graph, spec->from[i].node), spec->from[i].output);
    const WeftStreamDesc outputs[] = {
        {.type = &value_type, .time_base = {1, spec->outputs[0].per_second}},
        {.type = &value_type, .time_base = {1, spec->outputs[1].per_second}}};
    const WeftNodeDesc desc = {.kind = &kind,
                               .self = actor,
                               .line_up = spec->line_up,
                               .inputs = inputs,
                               .input_count = spec->input_count,
                               .outputs = outputs,
                               .output_count = spec->output_count};
    WeftError err;
    assert_ok(weft_network_add(graph, &desc, NULL, &err), &err);
}

static void run_design(TestRandom *random, const Design *design, const WeftNetworkDesc *desc,
                       Fault fault)
{
    static Actor actors[MOST_NODES];
    WeftError err;
    WeftNetwork *graph;
    assert_ok(weft_network_create(desc, &graph, &err), &err);
    for (size_t n = 0; n < design->count; n++) {
        actors[n] = (Actor){.design = design, .spec = &design->specs[n], .graph = graph};
        add_actor(graph, &actors[n]);
    }
    Actor *victim = &actors[test_between(random, 0, (int32_t)design->count - 1)];
    victim->fault = fault;
    victim->calls_to_fault = test_between(random, 0, 20);

    const WeftStatus status = weft_network_run(graph, &err);
    if (victim->faulted) {
        assert_int_equal(status, fault == FAIL ? WEFT_IO : WEFT_CANCELLED);
        assert_string_equal(err.message, fault == FAIL ? "injected" : "the run was cancelled");
    } else {
        assert_ok(status, &err);
    }
    assert_int_equal(weft_atomic_load(&live_packets), 0);
    for (size_t n = 0; n < design->count; n++) {
        assert_int_equal(actors[n].opens, actors[n].closes);
        assert_int_equal(actors[n].commits, status == WEFT_OK);
        if (status == WEFT_OK && design->specs[n].role == SINK)
            assert_int_equal(actors[n].ends, design->specs[n].input_count);
    }
    weft_network_destroy(graph);
}

static void run_designs(Fault fault, int rounds)
{
    static const size_t queue_sizes[] = {1, 1, 1000, 0};
    static const uint32_t thread_counts[] = {1, 2, 8};
    static Design design;
    TestRandom random = test_random();
    for (int round = 0; round < test_rounds(rounds); round++) {
        design_graph(&random, &design);
        WeftNetworkDesc desc = {.queue_bytes = queue_sizes[test_between(&random, 0, 3)]};
        for (size_t i = 0; i < WEFT_COUNT(thread_counts); i++) {
            desc.threads = thread_counts[i];
            desc.replay_seed = 0;
            run_design(&random, &design, &desc, fault);
            desc.replay_seed = test_next(&random) | 1;
            run_design(&random, &design, &desc, fault);
        }
    }
}

static void test_every_schedule_gives_the_models_packets(void **state)
{
    (void)state;
    run_designs(NO_FAULT, 600);
}

static void test_a_failure_closes_everything_and_commits_nothing(void **state)
{
    (void)state;
    run_designs(FAIL, 300);
}

static void test_cancelling_closes_everything_and_commits_nothing(void **state)
{
    (void)state;
    run_designs(CANCEL, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_schedule_gives_the_models_packets),
        cmocka_unit_test(test_a_failure_closes_everything_and_commits_nothing),
        cmocka_unit_test(test_cancelling_closes_everything_and_commits_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
