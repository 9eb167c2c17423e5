#include <string.h>

#include "media/frame.h"
#include "support/allocations.h"
#include "support/test.h"

static WeftFramePool *make_pool(const WeftFormat *pixels, int32_t width, int32_t height)
{
    const WeftVideoFormat format = {.pixels = pixels, .width = width, .height = height};
    WeftError err;
    WeftFramePool *pool;
    assert_ok(weft_frame_pool_create(&format, &pool, &err), &err);
    return pool;
}

static void test_planes_are_aligned_and_outlive_their_pool(void **state)
{
    (void)state;
    for (size_t i = 0; weft_format_at(i); i++) {
        const WeftFormat *pixels = weft_format_at(i);
        const int32_t width = i % 2 ? 4096 : 67;
        WeftFramePool *pool = make_pool(pixels, width, 5);
        WeftError err;
        WeftFrame frame;
        assert_ok(weft_frame_pool_get(pool, WEFT_ALL_PLANES, &frame, &err), &err);
        weft_frame_pool_destroy(pool);
        assert_int_equal(frame.time, WEFT_NO_TIME);
        for (int p = 0; p < pixels->planes; p++) {
            const WeftPlane *plane = &frame.planes[p];
            assert_int_equal(((uintptr_t)plane->data | (uintptr_t)plane->stride) % 64, 0);
            assert_int_not_equal(plane->stride % 4096, 0);
            assert_true((size_t)plane->stride >= weft_format_row_bytes(pixels, p, width));
            memset(plane->data, 1, (size_t)plane->stride * weft_format_plane_height(pixels, p, 5));
        }
        weft_frame_release(&frame);
    }
}

static void test_the_last_plane_returned_is_the_next_lent(void **state)
{
    (void)state;
    WeftFramePool *pool = make_pool(weft_format_find("yuv420p", NULL), 5, 3);
    WeftError err;
    WeftFrame first, second, copy;
    assert_ok(weft_frame_pool_get(pool, 1, &first, &err), &err);
    assert_null(first.planes[1].data);
    const uint8_t *luma = first.planes[0].data;
    weft_frame_ref(&copy, &first);
    weft_frame_release(&first);
    assert_ok(weft_frame_pool_get(pool, WEFT_ALL_PLANES, &second, &err), &err);
    assert_ptr_not_equal(second.planes[0].data, luma);
    assert_int_equal(weft_frame_bytes(&second), 5 * 3 + 2 * 3 * 2);
    weft_frame_release(&second);
    weft_frame_release(&copy);
    assert_ok(weft_frame_pool_get(pool, 1, &first, &err), &err);
    assert_ptr_equal(first.planes[0].data, luma);
    weft_frame_release(&first);
    weft_frame_pool_destroy(pool);
}

static void count_release(void *object)
{
    ++*(int *)object;
}

static void test_storage_is_released_once(void **state)
{
    (void)state;
    int releases = 0, kind = 0;
    WeftStorage *storage = weft_storage_create(&kind, &releases, count_release);
    assert_ptr_equal(weft_storage_object(storage, &kind), &releases);
    assert_null(weft_storage_object(storage, &releases));
    weft_storage_unref(weft_storage_ref(storage));
    assert_int_equal(releases, 0);
    weft_storage_unref(storage);
    assert_int_equal(releases, 1);
}

static WeftStatus get_one_frame(void *format, WeftError *err)
{
    WeftFramePool *pool;
    WeftFrame frame = {0};
    WeftStatus status = weft_frame_pool_create(format, &pool, err);
    if (status == WEFT_OK)
        status = weft_frame_pool_get(pool, WEFT_ALL_PLANES, &frame, err);
    weft_frame_release(&frame);
    weft_frame_pool_destroy(pool);
    return status;
}

static void test_failures(void **state)
{
    (void)state;
    WeftVideoFormat format = {
        .pixels = weft_format_find("yuva420p", NULL), .width = 8, .height = 8};
    test_each_allocation_failing(get_one_frame, &format);
    WeftError err;
    format.height = WEFT_MAX_SIDE + 1;
    assert_int_equal(get_one_frame(&format, &err), WEFT_INVALID);
    assert_string_equal(err.message, "the frame size is 8x16385; each side must be 1 to 16384");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_planes_are_aligned_and_outlive_their_pool),
        cmocka_unit_test(test_the_last_plane_returned_is_the_next_lent),
        cmocka_unit_test(test_storage_is_released_once),
        cmocka_unit_test(test_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
