/* Live options on each device: a change reaches exactly its frame, and compiles nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "base/file.h"
#include "device/backend.h"
#include "support/allocations.h"
#include "support/vulkan.h"

#define DIAL "test_change.dial.zeta"
#define SHIFT "test_change.shift.zeta"
#define DIAL_FILTER "zeta@dial=" DIAL ":table=0|0|0|0:words=0|0"

enum { WIDTH = 8, HEIGHT = 4, FRAMES = 24, RATE = 25, LONG = 40 };

/* Each column shows one option. */
enum { LEVEL, SWITCH, TINT, PAIR, ARRAY, TABLE, WORDS, COLUMNS };
static const char dial[] =
    "pub fn dial(src: Plane, #[live] #[range(0..=200)] level: i32 = 0, #[live] on: bool = false,\n"
    "    #[live] tint: Colour = rgb(0, 0, 0), #[live] pair: [f32; 2] = [0.0, 0.0],\n"
    "    #[live] array: [u8; 40] = [0; 40], #[live] #[len(4..=8)] #[range(0.0..)] table: "
    "Vec<f32>,\n"
    "    #[live] words: Vec<i32>, fixed: i32 = 0) -> Plane {\n"
    "    image([8, 4], |p| match p.x {\n"
    "        0 => level as f32, 1 => on as i32 as f32, 2 => 255.0 * tint.g,\n"
    "        3 => 0.5 * (pair.x + pair.y), 4 => array[p.y + 36] as f32,\n"
    "        5 => table[p.y] + table[p.y + 4], _ => (-words[1] >> 16) as f32,\n"
    "    } / 255.0 + 0.0 * src[p])\n"
    "}\n";
static const char shift[] = "pub fn shift(src: Plane, by: i32) -> Plane {\n"
                            "    if by < 0 { src.past(-by) } else { src.future(by) }\n"
                            "}\n";

typedef struct Rig {
    WeftDevice *device;
    WeftJob *job;
    int frames, given, taken;
    uint8_t seen[FRAMES][COLUMNS];
    bool is_torn; /* Some frame has rows that differ. */
    WeftAtomic has_ended;
} Rig;

static const WeftBackend *real_backend;
static WeftBackend counting_backend;
static WeftAtomic compiled;

static WeftStatus count_program(WeftProgram *program, const WeftIr *ir, WeftError *err)
{
    weft_atomic_add(&compiled, 1);
    return real_backend->program_create(program, ir, err);
}

static WeftDevice *open_counting(const char *name)
{
    WeftDevice *device = NULL;
    if (strcmp(name, "vulkan") == 0)
        device = test_vulkan_open(NULL);
    else if (weft_device_open(&(WeftDeviceDesc){sizeof(WeftDeviceDesc), name, .threads = 2},
                              &device, NULL) != WEFT_OK)
        skip();
    real_backend = device->backend;
    counting_backend = *real_backend;
    counting_backend.program_create = count_program;
    device->backend = &counting_backend;
    return device;
}

static void close_counting(WeftDevice *device)
{
    device->backend = real_backend;
    test_vulkan_close(device);
}

static WeftStatus black_frame(int32_t width, WeftPacket **out, WeftError *err)
{
    WeftVideo video = {sizeof video, .format = "gray", .width = width, .height = HEIGHT};
    const WeftStatus status = weft_packet_new_video(&video, out, err);
    for (int y = 0; y < HEIGHT && status == WEFT_OK; y++)
        memset((char *)video.planes[0] + y * video.strides[0], 0, (size_t)width);
    return status;
}

static WeftStatus next(void *user, WeftPacket **packet, int64_t *time, WeftError *err)
{
    Rig *rig = user;
    if (rig->given == rig->frames)
        return WEFT_END;
    *time = (int64_t)rig->given * 1000000 / RATE;
    rig->given++;
    return black_frame(WIDTH, packet, err);
}

static WeftStatus look(void *user, WeftPacket *packet, WeftError *err)
{
    Rig *rig = user;
    WeftVideo video = {.struct_size = sizeof video};
    const WeftStatus status = weft_packet_get_video(packet, &video, err);
    if (status != WEFT_OK)
        return status;
    const uint8_t *top = video.planes[0];
    for (int y = 1; y < HEIGHT; y++)
        rig->is_torn |= memcmp(top, top + y * video.strides[0], COLUMNS) != 0;
    memcpy(rig->seen[rig->taken++ % FRAMES], top, COLUMNS);
    return WEFT_OK;
}

static WeftStatus take(void *user, WeftPacket *packet, WeftError *err)
{
    const WeftStatus status = look(user, packet, err);
    weft_packet_unref(packet);
    return status;
}

static WeftStatus create(Rig *rig, const char *filters, WeftError *err)
{
    const char *const args[] = {"-i", "made", "-vf", filters, "seen"};
    const WeftInputDesc input = {sizeof input, "made", .next = next, .user = rig}, *inputs = &input;
    const WeftJobOutput output = {sizeof output, "seen", .take = take, .user = rig};
    const WeftJobOutput *outputs = &output;
    const WeftJobDesc desc = {.struct_size = sizeof desc,
                              .args = args,
                              .arg_count = WEFT_COUNT(args),
                              .shared_device = rig->device,
                              .inputs = &inputs,
                              .input_count = 1,
                              .outputs = &outputs,
                              .output_count = 1};
    rig->frames = rig->frames ? rig->frames : FRAMES;
    return weft_job_create(&desc, &rig->job, err);
}

/* Makes every column show `value`, and that of the bool its lowest bit. A negative `frame` is at
 * once. */
static WeftStatus turn_all(WeftJob *job, int value, int frame, WeftError *err)
{
    char level[16], tint[16];
    (void)snprintf(level, sizeof level, "%d", value);
    (void)snprintf(tint, sizeof tint, "#00%02x00", (unsigned)value);
    const float number = (float)value, pair[2] = {number, number};
    const float table[4] = {number, number, number, number};
    const int32_t words[2] = {7, -(value << 16)};
    uint8_t array[LONG];
    memset(array, value, sizeof array);
    const size_t size = sizeof(WeftLiveValue);
    const WeftLiveValue *const values[] = {
        &(WeftLiveValue){size, "level", .text = level},
        &(WeftLiveValue){size, "on", .text = value & 1 ? "true" : "false"},
        &(WeftLiveValue){size, "tint", .text = tint},
        &(WeftLiveValue){size, "pair", .data = pair, .size = sizeof pair},
        &(WeftLiveValue){size, "array", .data = array, .size = sizeof array},
        &(WeftLiveValue){size, "table", .data = table, .size = sizeof table},
        &(WeftLiveValue){size, "words", .data = words, .size = sizeof words},
    };
    const WeftChangeDesc desc = {sizeof desc,        "zeta@dial", values,
                                 WEFT_COUNT(values), frame >= 0,  (double)frame / RATE};
    return weft_job_change(job, &desc, err);
}

static bool shows(const uint8_t *columns, int value)
{
    bool right = true;
    for (int c = 0; c < COLUMNS; c++)
        right = right && columns[c] == (c == SWITCH ? value & 1 : value);
    return right;
}

/* Frames 5 to 8 and every third get values of their own. */
static int value_of(int frame)
{
    return 1 + 7 * (frame >= 5 && frame <= 8 ? frame : frame / 3 * 3);
}

static void assert_timed_changes(WeftDevice *device, const char *filters, int offset)
{
    Rig rig = {.device = device};
    WeftError err;
    assert_ok(create(&rig, filters, &err), &err);
    assert_ok(weft_job_prepare(rig.job, &err), &err);
    const int32_t before = weft_atomic_load(&compiled);
    assert_true(before > 0);
    for (int frame = FRAMES - 1; frame >= 0; frame--)
        if (frame == 0 || value_of(frame) != value_of(frame - 1))
            assert_ok(turn_all(rig.job, value_of(frame), frame, &err), &err);
    assert_ok(weft_job_run(rig.job, &err), &err);
    weft_job_destroy(rig.job);
    assert_int_equal(weft_atomic_load(&compiled), before);
    assert_int_equal(rig.taken, FRAMES);
    assert_false(rig.is_torn);
    for (int frame = 0; frame < FRAMES; frame++) {
        const int wanted = value_of(WEFT_MIN(WEFT_MAX(frame + offset, 0), FRAMES - 1));
        if (!shows(rig.seen[frame], wanted))
            fail_msg("%s: frame %d shows %d, not %d", filters, frame, rig.seen[frame][0], wanted);
    }
}

static void test_timed_changes(void **state)
{
    WeftDevice *device = open_counting(*state);
    assert_timed_changes(device, DIAL_FILTER, 0);
    assert_timed_changes(device, DIAL_FILTER ",zeta=" SHIFT ":by=-2", -2);
    assert_timed_changes(device, DIAL_FILTER ",zeta=" SHIFT ":by=3", 3);
    close_counting(device);
}

static WeftStatus send_one(WeftGraph *graph, int frame, int32_t width, WeftError *err)
{
    WeftPacket *packet;
    WeftStatus status = black_frame(width, &packet, err);
    if (status == WEFT_OK)
        status = weft_graph_send(graph, "in", packet, frame, err);
    return status == WEFT_OK ? weft_graph_wait_idle(graph, WEFT_FOREVER, err) : status;
}

/* A graph can be idle, and so shows which frame is the next. */
static void test_changes_at_once(void **state)
{
    Rig rig = {.device = open_counting(*state)};
    WeftError err;
    WeftGraph *graph;
    const WeftGraphDesc desc = {sizeof desc, .shared_device = rig.device};
    const WeftGraphNodeDesc node = {sizeof node, DIAL,  "look",
                                    "in",        "out", .options = "table=0|0|0|0:words=0|0"};
    assert_ok(weft_graph_create(&desc, &graph, &err), &err);
    assert_ok(weft_graph_add_input(graph, "in", "video", &err), &err);
    assert_ok(weft_graph_add_node(graph, &node, &err), &err);
    assert_ok(weft_graph_add_callback(graph, "out", look, &rig, &err), &err);
    assert_int_equal(weft_graph_set(graph, "look", "level", "1", &err), WEFT_INVALID);
    assert_ok(weft_graph_start(graph, &err), &err);
    int32_t before = 0;
    for (int frame = 0; frame < 4; frame++) {
        static const char *const levels[] = {"10", "11", "12", "13"};
        static const char *const tables[] = {"0|0|0|0", "1|1|1|1", "2|2|2|2", "3|3|3|3"};
        assert_ok(weft_graph_set(graph, "look", "level", levels[frame], &err), &err);
        assert_ok(weft_graph_set(graph, NULL, "table", tables[frame], &err), &err);
        assert_int_equal(weft_graph_set(graph, "look", "level", "201", &err), WEFT_INVALID);
        assert_ok(send_one(graph, frame, WIDTH, &err), &err);
        assert_int_equal(rig.taken, frame + 1);
        assert_int_equal(rig.seen[frame][LEVEL], 10 + frame);
        assert_int_equal(rig.seen[frame][TABLE], frame);
        before = frame ? before : weft_atomic_load(&compiled);
    }
    assert_int_equal(weft_atomic_load(&compiled), before);
    /* Another size takes another plan, which finds the options as they were left. */
    assert_ok(send_one(graph, 4, 2 * WIDTH, &err), &err);
    assert_true(weft_atomic_load(&compiled) > before);
    assert_memory_equal(rig.seen[4], rig.seen[3], COLUMNS);
    weft_graph_destroy(graph);
    close_counting(rig.device);
}

static void slide(void *user)
{
    Rig *rig = user;
    for (int turn = 0; !weft_atomic_load(&rig->has_ended); turn++) {
        if (turn_all(rig->job, turn % 200, -1, NULL) != WEFT_OK)
            abort();
        if (turn % 64 == 0)
            weft_sleep_ns(100000);
    }
}

static void test_no_frame_sees_half(void **state)
{
    Rig rig = {.device = open_counting(*state)};
    WeftError err;
    WeftThread *slider;
    assert_ok(create(&rig, DIAL_FILTER, &err), &err);
    assert_ok(weft_job_prepare(rig.job, &err), &err);
    assert_ok(weft_thread_start(slide, &rig, &slider, &err), &err);
    const WeftStatus status = weft_job_run(rig.job, &err);
    weft_atomic_store(&rig.has_ended, 1);
    weft_thread_join(slider);
    assert_ok(status, &err);
    assert_false(rig.is_torn);
    for (int frame = 0; frame < FRAMES; frame++)
        assert_true(shows(rig.seen[frame], rig.seen[frame][LEVEL]));
    weft_job_destroy(rig.job);
    close_counting(rig.device);
}

static void test_a_refusal_changes_nothing(void **state)
{
    static const char *const cases[][4] = {
        {"dial", "level", "201", "zeta@dial: level='201': it must be 0 to 200"},
        {"dial", "level", "1.5",
         "zeta@dial: level='1.5': i32 holds only whole numbers; it must be 0 to 200"},
        {"dial", "pair", "1",
         "zeta@dial: pair='1': [f32; 2] takes 2 values with '|' between them, not 1"},
        {"dial", "tint", "0|2|0",
         "zeta@dial: tint='0|2|0': each number of a colour must be 0 to 1"},
        {"dial", "table", "1|2|3",
         "zeta@dial: table='1|2|3': it has 3 items, but the length must be 4 to 8"},
        {"dial", "table", "1|2|3|4|5",
         "zeta@dial: table='1|2|3|4|5': it has 5 items, but a live table keeps the length that it "
         "started with: 4 items"},
        {"dial", "table", "1|2|-3|4",
         "zeta@dial: table='1|2|-3|4': value 3 is -3; each must be at least 0"},
        {NULL, "fixed", "1",
         "zeta@dial: 'fixed' is not #[live], so it is compiled in and cannot change; the live "
         "options are level, on, tint, pair, array, table, words"},
        {"dial", "levle", "1",
         "zeta@dial: unknown option 'levle'; the live options are level, on, tint, pair, array, "
         "table, words"},
        {"zeta@dail", "level", "1",
         "no filter is named 'zeta@dail'; the Zeta filters are zeta@dial"},
        {"null", "level", "1",
         "null: 'level' cannot change: only the #[live] options of a Zeta filter can"},
        {"dial", "level", NULL, "zeta@dial: 'level' needs a value, as text or as data"},
    };
    Rig rig = {.device = open_counting(*state), .frames = 2};
    WeftError err;
    assert_ok(create(&rig, DIAL_FILTER ",null", &err), &err);
    assert_ok(turn_all(rig.job, 9, -1, &err), &err);
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        assert_int_equal(weft_job_set(rig.job, cases[i][0], cases[i][1], cases[i][2], &err),
                         WEFT_INVALID);
        assert_string_equal(err.message, cases[i][3]);
    }
    /* All but its level would do. */
    assert_int_equal(turn_all(rig.job, 222, -1, &err), WEFT_INVALID);
    assert_ok(weft_job_run(rig.job, &err), &err);
    assert_true(shows(rig.seen[0], 9) && shows(rig.seen[1], 9));
    weft_job_destroy(rig.job);
    close_counting(rig.device);
}

static void test_waiting_changes_are_bounded(void **state)
{
    Rig rig = {.device = open_counting(*state)};
    WeftError err;
    assert_ok(create(&rig, DIAL_FILTER, &err), &err);
    const WeftLiveValue value = {sizeof value, "on", .text = "1"}, *values = &value;
    WeftChangeDesc desc = {sizeof desc, .values = &values, .value_count = 1, .is_timed = 1};
    int count = 0;
    for (; count < 100000 && weft_job_change(rig.job, &desc, &err) == WEFT_OK; count++)
        desc.time_s++;
    assert_int_equal(count, 65536);
    assert_non_null(strstr(err.message, "'on' already has 65536 changes that wait"));
    desc.time_s = 65535;
    assert_ok(weft_job_change(rig.job, &desc, &err), &err);
    weft_job_destroy(rig.job);
    close_counting(rig.device);
}

static WeftStatus plan_and_change(void *user, WeftError *err)
{
    Rig rig = {.device = user};
    WeftStatus status = create(
        &rig, "sendcmd='0-1 [expr] zeta level T,[leave] zeta table 1|2|3|4'," DIAL_FILTER, err);
    if (status == WEFT_OK)
        status = turn_all(rig.job, 1, 3, err);
    weft_job_destroy(rig.job);
    return status;
}

static void test_without_memory(void **state)
{
    WeftDevice *device = open_counting(*state);
    test_each_path_failing(plan_and_change, device);
    close_counting(device);
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

#define ON(device, test)                                                                           \
    {                                                                                              \
#test " on " device, test, NULL, NULL, device                                              \
    }
#define ON_EACH(test)                                                                              \
    ON("interpreter", test), ON("cpu", test), ON("vulkan", test), ON("d3d11", test)

int main(void)
{
    test_vulkan_validate();
    write_text(DIAL, dial);
    write_text(SHIFT, shift);
    const struct CMUnitTest tests[] = {
        ON_EACH(test_timed_changes),
        ON_EACH(test_changes_at_once),
        ON_EACH(test_no_frame_sees_half),
        ON("interpreter", test_a_refusal_changes_nothing),
        ON("interpreter", test_waiting_changes_are_bounded),
        ON("interpreter", test_without_memory),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return remove(DIAL) == 0 && remove(SHIFT) == 0 ? failures : 1;
}
