/* What only the Vulkan device does: barriers, memory, the cache, limits and adoption. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/kernels.h"

static WeftError err;

static WeftBuffer *zeros(WeftDevice *device, size_t size)
{
    WeftBuffer *buffer;
    assert_ok(weft_buffer_create(device, size, &buffer, &err), &err);
    return buffer;
}

static uint32_t word_at(const WeftBuffer *buffer, size_t index)
{
    uint32_t word;
    assert_ok(weft_buffer_read(buffer, 4 * index, &word, 4, &err), &err);
    return word;
}

static void test_a_barrier_stands_only_at_a_hazard(void **state)
{
    (void)state;
    WeftDevice *device = test_vulkan_open(NULL);
    const WeftVk *vk = device->state;
    WeftProgram *program = test_kernel_build(device, test_add_source);
    static const struct {
        const char *steps; /* Pairs of buffers: from, to. Capitals are the second half of one. */
        uint64_t barriers;
    } cases[] = {{"ab ac ad", 0}, {"ab cd", 0},    {"ab bc", 1},       {"ab ca", 1},
                 {"ab cb", 1},    {"ab AB", 0},    {"ab Bc", 0},       {"ab AB bc BC", 1},
                 {"ab bc cd", 2}, {"ab ba ab", 2}, {"ab cd ba dc", 1}, {"aA Aa", 1}};
    for (size_t i = 0; i < WEFT_COUNT(cases); i++) {
        WeftBuffer *buffers[4], *bound[4][2];
        WeftByteRange ranges[4][2];
        WeftDispatch list[4];
        const WeftScalar one = {.u = 1};
        for (int b = 0; b < 4; b++)
            buffers[b] = zeros(device, 512);
        const size_t count = (strlen(cases[i].steps) + 1) / 3;
        for (size_t k = 0; k < count; k++) {
            for (int side = 0; side < 2; side++) {
                const char name = cases[i].steps[3 * k + side];
                bound[k][side] = buffers[(name | 0x20) - 'a'];
                ranges[k][side] = (WeftByteRange){name < 'a' ? 256 : 0, 256};
            }
            list[k] = test_add(program, bound[k], &one);
            list[k].ranges = ranges[k];
        }
        const uint64_t before = vk->epoch;
        assert_ok(test_kernel_run(device, list, count, &err), &err);
        if (vk->epoch - before != cases[i].barriers)
            fail_msg("%s: %d barriers", cases[i].steps, (int)(vk->epoch - before));
        for (int b = 0; b < 4; b++)
            weft_buffer_destroy(buffers[b]);
    }
    assert_true(weft_device_busy_seconds(device) > 0);
    weft_program_destroy(program);
    test_vulkan_close(device);
}

static void test_buffers_share_blocks_and_never_bytes(void **state)
{
    (void)state;
    enum { LIVE = 48 };
    TestRandom random = test_random();
    WeftDevice *device = test_vulkan_open(NULL);
    WeftBuffer *buffers[LIVE] = {0};
    for (int round = 0; round < test_rounds(600); round++) {
        WeftBuffer **place = &buffers[test_between(&random, 0, LIVE - 1)];
        weft_buffer_destroy(*place);
        const size_t size = (size_t)test_between(&random, 0, 1 << test_between(&random, 1, 22));
        assert_ok(weft_buffer_allocate(device, round % 2 ? WEFT_ON_HOST : WEFT_ON_DEVICE, size,
                                       place, &err),
                  &err);
        const WeftVkMemory *new = &((WeftVkBuffer *)(*place)->state)->memory;
        assert_true(new->size >= size &&new->offset % WEFT_BIND_ALIGN == 0);
        for (WeftBuffer **other = buffers; other < buffers + LIVE; other++) {
            const WeftVkMemory *old = *other ? &((WeftVkBuffer *)(*other)->state)->memory : new;
            assert_true(old == new || old->handle != new->handle ||
                        old->offset + old->size <= new->offset ||
                        new->offset + new->size <= old->offset);
        }
    }
    int blocks = 0;
    for (int i = 0; i < LIVE; i++) {
        bool is_first = buffers[i] != NULL;
        for (int k = 0; k < i && is_first; k++)
            is_first = !buffers[k] || ((WeftVkBuffer *)buffers[k]->state)->memory.block !=
                                          ((WeftVkBuffer *)buffers[i]->state)->memory.block;
        blocks += is_first;
    }
    assert_in_range(blocks, 2, LIVE / 4);
    for (int i = 0; i < LIVE; i++)
        weft_buffer_destroy(buffers[i]);
    test_vulkan_close(device);
}

static void test_large_writes_and_reads_go_in_pieces(void **state)
{
    (void)state;
    enum { SIZE = (13 << 20) + 5, OFFSET = 3 };
    WeftDevice *device = test_vulkan_open(NULL);
    WeftBuffer *buffer = zeros(device, OFFSET + SIZE);
    uint8_t *sent = malloc(SIZE), *got = malloc(OFFSET + SIZE);
    assert_true(sent && got);
    for (uint32_t i = 0; i < SIZE; i++)
        sent[i] = (uint8_t)(i * 2654435761U >> 24);
    assert_ok(weft_buffer_write(buffer, OFFSET, sent, SIZE, &err), &err);
    assert_ok(weft_buffer_read(buffer, 0, got, OFFSET + SIZE, &err), &err);
    assert_true(memcmp(got, "\0\0", OFFSET) == 0 && memcmp(got + OFFSET, sent, SIZE) == 0);
    free(sent);
    free(got);
    weft_buffer_destroy(buffer);
    test_vulkan_close(device);
}

static void test_a_pipeline_is_found_in_the_cache(void **state)
{
    (void)state;
    char source[128];
    snprintf(source, sizeof source, "#[workgroup(1)] pub fn f(mut a: Vec<u32>) { a[0] = %u; }",
             (unsigned)weft_clock_ns());
    for (int round = 0; round < 2; round++) {
        WeftDevice *device = test_vulkan_open(NULL);
        weft_program_destroy(test_kernel_build(device, source));
        assert_true(test_vulkan_logged(round ? "found in the cache" : "compiled for the GPU"));
        test_vulkan_close(device);
    }
}

static void test_groups_past_the_limit_are_split(void **state)
{
    (void)state;
    static const char source[] = "#[workgroup(1)]\n"
                                 "pub fn number(mut to: Vec<u32>) {\n"
                                 "    let (id, n) = (group_id(), group_count());\n"
                                 "    let i = (id.z * n.y + id.y) * n.x + id.x;\n"
                                 "    to[i] += i + 1;\n"
                                 "}\n";
    enum { X = 11, Y = 7, Z = 5 };
    WeftDevice *device = test_vulkan_open(NULL);
    memcpy(((WeftVk *)device->state)->limits.group_count, (uint32_t[]){4, 3, 2}, 12);
    WeftProgram *program = test_kernel_build(device, source);
    uint32_t got[X * Y * Z + 1];
    WeftBuffer *buffer = zeros(device, sizeof got);
    const WeftDispatch dispatch = {program, &buffer, .buffer_count = 1, .groups = {X, Y, Z}};
    assert_ok(test_kernel_run(device, &dispatch, 1, &err), &err);
    assert_ok(weft_buffer_read(buffer, 0, got, sizeof got, &err), &err);
    for (uint32_t i = 0; i < WEFT_COUNT(got); i++)
        assert_int_equal(got[i], i < X * Y * Z ? i + 1 : 0);
    weft_buffer_destroy(buffer);
    weft_program_destroy(program);
    test_vulkan_close(device);
}

static void test_a_list_may_outgrow_one_flight(void **state)
{
    (void)state;
    enum { STEPS = 1200 };
    static WeftDispatch list[STEPS];
    WeftDevice *device = test_vulkan_open(TEST_LESSER_GPU);
    WeftProgram *program = test_kernel_build(device, test_add_source);
    WeftBuffer *buffers[3] = {zeros(device, 4), zeros(device, 4)};
    buffers[2] = buffers[0];
    const WeftScalar amount = {.u = 3};
    for (int i = 0; i < STEPS; i++)
        list[i] = test_add(program, buffers + i % 2, &amount);
    assert_ok(test_kernel_run(device, list, STEPS, &err), &err);
    assert_int_equal(word_at(buffers[0], 0), 3 * STEPS);
    weft_buffer_destroy(buffers[0]);
    weft_buffer_destroy(buffers[1]);
    weft_program_destroy(program);
    test_vulkan_close(device);
}

static void test_a_loop_that_the_driver_cuts_short_is_an_error(void **state)
{
    (void)state;
    static const char source[] = "#[workgroup(1)]\n"
                                 "pub fn spin(mut to: Vec<u32>, turns: u32) {\n"
                                 "    let mut x: u32 = 0;\n"
                                 "    for i in 0..turns { x = x * 3 + i; }\n"
                                 "    to[0] = x;\n"
                                 "}\n";
    WeftDevice *device = test_vulkan_open(NULL);
    WeftProgram *program = test_kernel_build(device, source);
    WeftBuffer *buffer = zeros(device, 4);
    static const uint32_t counts[] = {60000, 65533, 65534, 65535, 65536, 200000, 5};
    for (size_t i = 0; i < WEFT_COUNT(counts); i++) {
        const WeftDispatch dispatch = {program, &buffer, &(WeftScalar){.u = counts[i]},
                                       1,       1,       .groups = {1, 1, 1}};
        uint32_t want = 0;
        for (uint32_t k = 0; k < counts[i]; k++)
            want = want * 3 + k;
        if (test_kernel_run(device, &dispatch, 1, &err) == WEFT_OK) {
            assert_int_equal(word_at(buffer, 0), want);
        } else {
            assert_true(weft_device_gpu(device)->loop_turns > 0 && counts[i] > 60000);
            assert_non_null(strstr(err.message, "kernel 'spin': its loops turn more than 65535"));
        }
    }
    weft_buffer_destroy(buffer);
    weft_program_destroy(program);
    test_vulkan_close(device);
}

static void test_what_the_card_lacks_is_named(void **state)
{
    (void)state;
    WeftDevice *device = test_vulkan_open("float64");
    WeftIr *ir = test_kernel_ir("#[workgroup(1)] pub fn f(mut a: Vec<f64>) { a[0] *= a[1]; }");
    WeftProgram *program;
    assert_int_equal(weft_program_build(device, ir, &program, &err), WEFT_UNSUPPORTED);
    assert_non_null(strstr(err.message, "f64"));
    weft_ir_destroy(ir);

    WeftBuffer *buffers[2];
    assert_int_equal(weft_buffer_create(device, PTRDIFF_MAX / 2, buffers, &err), WEFT_NO_MEMORY);
    program = test_kernel_build(device, test_add_source);
    ((WeftVk *)device->state)->limits.buffer_bytes = 1000;
    buffers[0] = zeros(device, 1004);
    buffers[1] = zeros(device, 1000);
    const WeftDispatch dispatch = test_add(program, buffers, &(WeftScalar){0});
    assert_int_equal(test_kernel_run(device, &dispatch, 1, &err), WEFT_UNSUPPORTED);
    assert_string_equal(err.message,
                        "kernel 'add': 'from' has 1004 bytes, but this GPU binds at most 1000\n"
                        "hint: run it on parts of the data, or on the cpu device");
    weft_buffer_destroy(buffers[0]);
    weft_buffer_destroy(buffers[1]);
    weft_program_destroy(program);
    test_vulkan_close(device);
}

static void lock(void *counts)
{
    assert_int_equal(((int *)counts)[0]++, ((int *)counts)[1]);
}

static void unlock(void *counts)
{
    ((int *)counts)[1]++;
}

/* A device of our own stands for the application, since its handles are ordinary ones. */
static void test_an_applications_device_and_buffers_are_used_in_place(void **state)
{
    (void)state;
    WeftDevice *application = test_vulkan_open("transfer-queues"), *device;
    const WeftVk *theirs = application->state;
    int locks[2] = {0};
    WeftVulkanDesc desc = {.struct_size = sizeof desc,
                           .instance = theirs->instance,
                           .physical_device = theirs->card,
                           .device = theirs->device,
                           .queue_family = theirs->queues[WEFT_VK_COMPUTE].family,
                           .lock_queue = lock,
                           .unlock_queue = unlock,
                           .user = locks};
    assert_int_equal(weft_vulkan_device_adopt(NULL, &desc, &device, &err), WEFT_INVALID);
    desc.queue = theirs->queues[WEFT_VK_COMPUTE].handle;
    assert_ok(weft_vulkan_device_adopt(NULL, &desc, &device, &err), &err);
    assert_false(weft_device_gpu(device)->has_f64);

    WeftBuffer *whole = zeros(application, 1024), *buffers[2];
    VkBuffer handle = weft_vulkan_buffer_handle(whole, NULL);
    assert_ok(weft_buffer_write(whole, 256, (uint32_t[]){10, 20, 30}, 12, &err), &err);
    assert_int_equal(weft_vulkan_buffer_adopt(device, handle, 4, 8, buffers, &err), WEFT_INVALID);
    assert_int_equal(weft_vulkan_buffer_adopt(application, handle, 0, 8, buffers, &err),
                     WEFT_INVALID);
    assert_ok(weft_vulkan_buffer_adopt(device, handle, 256, 12, &buffers[0], &err), &err);
    assert_ok(weft_vulkan_buffer_adopt(device, handle, 512, 8, &buffers[1], &err), &err);
    WeftProgram *program = test_kernel_build(device, test_add_source);
    const WeftDispatch dispatch = test_add(program, buffers, &(WeftScalar){.u = 5});
    assert_ok(test_kernel_run(device, &dispatch, 1, &err), &err);
    assert_int_equal(word_at(buffers[1], 1), 25);
    assert_true(locks[0] == 2 && locks[1] == 2);

    weft_buffer_destroy(buffers[0]);
    weft_buffer_destroy(buffers[1]);
    weft_program_destroy(program);
    weft_device_destroy(device);
    assert_true(word_at(whole, 128) == 15 && word_at(whole, 130) == 0);
    weft_buffer_destroy(whole);
    test_vulkan_close(application);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_barrier_stands_only_at_a_hazard),
        cmocka_unit_test(test_buffers_share_blocks_and_never_bytes),
        cmocka_unit_test(test_large_writes_and_reads_go_in_pieces),
        cmocka_unit_test(test_a_pipeline_is_found_in_the_cache),
        cmocka_unit_test(test_groups_past_the_limit_are_split),
        cmocka_unit_test(test_a_list_may_outgrow_one_flight),
        cmocka_unit_test(test_a_loop_that_the_driver_cuts_short_is_an_error),
        cmocka_unit_test(test_what_the_card_lacks_is_named),
        cmocka_unit_test(test_an_applications_device_and_buffers_are_used_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
