/* Packets of values, and the registry. */
#include "app/kit.h"
#include "support/allocations.h"

static const char long_text[] = "a text that is too long to lie inside its packet's own block";

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void assert_described(Kit *kit, WeftPacket *packet, const char *type, const char *expected)
{
    char *text;
    assert_string_equal(weft_packet_type(packet), type);
    assert_true(weft_packet_time(packet) == WEFT_TIME_UNSET);
    assert_fine(weft_packet_describe(packet, &text, &kit->err));
    assert_string_equal(text, expected);
    weft_free(text);
    weft_packet_unref(packet);
}

static void test_each_type_is_described(void **state)
{
    Kit *kit = *state;
    assert_described(kit, weft_packet_text(""), "text", "");
    assert_described(kit, weft_packet_text(long_text), "text", long_text);
    assert_described(kit, weft_packet_json("[1]"), "json", "[1]");
    assert_described(kit, weft_packet_bytes("abc", 3), "bytes", "<3 bytes>");
    assert_described(kit, weft_packet_bool(7), "bool", "true");
    assert_described(kit, weft_packet_int(INT64_MIN), "int", "-9223372036854775808");
    assert_described(kit, weft_packet_float(0.1), "float", "0.1");
    assert_described(kit, weft_packet_float(0.1 + 0.2), "float", "0.30000000000000004");
    assert_described(kit, weft_packet_object("Face", NULL, NULL, 0), "Face", "<Face>");
    assert_described(kit, weft_packet_object("video", NULL, NULL, 0), "object", "<object>");
    assert_described(kit, NULL, "none", "<none>");
}

static void test_bytes_of_every_size_come_back(void **state)
{
    Kit *kit = *state;
    for (size_t size = 0; size < sizeof long_text; size++) {
        WeftPacket *packet = weft_packet_bytes(long_text, size);
        const void *data;
        size_t got;
        assert_fine(weft_packet_get_bytes(packet, &data, &got, &kit->err));
        assert_int_equal(got, size);
        assert_int_equal(memcmp(data, long_text, size), 0);
        weft_packet_unref(packet);
    }
}

static void test_wrong_type_names_both(void **state)
{
    Kit *kit = *state;
    int calls = 0;
    WeftPacket *face = weft_packet_object("Face", &calls, count_call, 0);
    WeftPacket *json = weft_packet_json("1");
    const char *text = "";
    int64_t number;
    void *object;
    assert_refused(weft_packet_get_text(json, &text, &kit->err), WEFT_INVALID,
                   "asked for text, but the packet holds json");
    assert_null(text);
    assert_refused(weft_packet_get_int(face, &number, &kit->err), WEFT_INVALID,
                   "asked for int, but the packet holds Face");
    assert_refused(weft_packet_get_int(NULL, &number, &kit->err), WEFT_INVALID,
                   "asked for int, but there is no packet");
    assert_refused(weft_packet_get_object(face, "Hand", &object, &kit->err), WEFT_INVALID,
                   "asked for Hand, but the packet holds Face");
    assert_fine(weft_packet_get_object(face, "Face", &object, &kit->err));
    assert_ptr_equal(object, &calls);
    weft_packet_unref(weft_packet_ref(face));
    assert_int_equal(calls, 0);
    weft_packet_unref(face);
    assert_int_equal(calls, 1);
    weft_packet_unref(json);
}

static WeftStatus make_object(void *user, WeftError *err)
{
    (void)user;
    int calls = 0;
    WeftPacket *packet = weft_packet_object(long_text, &calls, count_call, 0);
    const bool is_made = packet != NULL;
    weft_packet_unref(packet);
    assert_int_equal(calls, 1);
    return is_made ? WEFT_OK : weft_error(err, WEFT_NO_MEMORY, "out of memory");
}

static void test_object_is_destroyed_when_memory_runs_out(void **state)
{
    (void)state;
    test_each_allocation_failing(make_object, NULL);
}

static void test_registry_refuses_and_releases(void **state)
{
    Kit *kit = *state;
    int calls = 0;
    assert_refused(weft_registry_add(kit->registry,
                                     TYPE(.name = "Relay", .user = &calls, .release = count_call),
                                     &kit->err),
                   WEFT_INVALID, "the registry already has a type named 'Relay'");
    assert_refused(
        weft_registry_add(kit->registry, TYPE(.user = &calls, .release = count_call), &kit->err),
        WEFT_INVALID, "WeftNodeTypeDesc.name is not set");
    assert_int_equal(calls, 2);
    assert_refused(weft_registry_add(kit->registry, &(WeftNodeTypeDesc){.name = "X"}, &kit->err),
                   WEFT_INVALID,
                   "WeftNodeTypeDesc.struct_size is 0; set it to sizeof(WeftNodeTypeDesc)");
    assert_refused(weft_registry_add_subgraph(kit->registry, NULL, "input_stream: 'a'", &kit->err),
                   WEFT_INVALID,
                   "the subgraph has no name\nhint: give it one, as in type: \"MyGraph\"");
}

static void test_graph_keeps_its_types(void **state)
{
    Kit *kit = *state;
    int calls = 0;
    assert_fine(weft_registry_add(
        kit->registry, TYPE(.name = "Idle", .user = &calls, .release = count_call), &kit->err));
    kit_read(kit, "node { calculator: 'Idle' }");
    weft_registry_destroy(kit->registry);
    kit->registry = NULL;
    kit_start(kit);
    assert_fine(kit_finish(kit));
    assert_int_equal(calls, 0);
    weft_graph_destroy(kit->graph);
    kit->graph = NULL;
    assert_int_equal(calls, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(test_each_type_is_described),
        KIT_TEST(test_bytes_of_every_size_come_back),
        KIT_TEST(test_wrong_type_names_both),
        KIT_TEST(test_object_is_destroyed_when_memory_runs_out),
        KIT_TEST(test_registry_refuses_and_releases),
        KIT_TEST(test_graph_keeps_its_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
