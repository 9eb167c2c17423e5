/* Runs chains of filters on pictures that tests hold as plain numbers. */
#ifndef WEFT_TESTS_PLAN_HARNESS_H
#define WEFT_TESTS_PLAN_HARNESS_H

#include "nodes/kernel/runner.h"
#include "support/test.h"

typedef struct TestPlane {
    int width, height;
    double *samples; /* Codes, or a float format's own numbers. NULL if there is no such plane. */
} TestPlane;

typedef struct TestImage {
    WeftVideoFormat format;
    TestPlane planes[4];
} TestImage;

WeftVideoFormat test_format(const char *pixels, int width, int height);
const WeftFormat *test_random_pixels(TestRandom *random);
/* Any pixels, matrix, range and siting. */
WeftVideoFormat test_random_format(TestRandom *random, int width, int height);
double test_largest(const WeftFormat *pixels); /* 1 for floats. */

TestPlane test_plane(int width, int height);
double test_at(const TestPlane *plane, int x, int y); /* Repeats the edge. */
TestImage test_image(const WeftVideoFormat *format);
/* Noise, in which the extreme codes, the worst case for fixed point, are common. */
TestImage test_noise(TestRandom *random, const WeftVideoFormat *format);
void test_image_release(TestImage *image);
WeftFrame test_frame(const TestImage *image, bool upside_down);

/* Fails unless each sample is within `codes` of the other's. For floats a code is 1/65535. */
void assert_images_near(const TestImage *got, const TestImage *want, double codes,
                        const char *what);

enum { TEST_MAX_STEPS = 12 };

/* Each filter is "name=options", or Zeta source. A second image parameter gets the chain's input.
 */
typedef struct TestChain {
    const char *filters[TEST_MAX_STEPS + 1];
    const WeftVideoFormat *output;
    bool no_fuse;
    const WeftGpuLimits *gpu;
} TestChain;

/* It points into itself, so it stays where it was filled in. */
typedef struct TestBoundChain {
    WeftChain chain;
    WeftChainStep steps[TEST_MAX_STEPS];
    WeftFilter *filters[TEST_MAX_STEPS];
    WeftZeta *sources[TEST_MAX_STEPS];
} TestBoundChain;

void test_chain_bind(const TestChain *chain, const WeftVideoFormat *input, TestBoundChain *out);
void test_chain_release(TestBoundChain *bound);

WeftPlan *test_plan(const TestChain *chain, const WeftVideoFormat *input);

/* Feeds `count` frames, a 25th of a second apart, and gives the last result. Their rows are exactly
 * as long as they need be, and with `upside_down` stored from the last to the first. */
TestImage test_run_plan(const WeftPlan *plan, WeftDevice *device, const TestImage *frames,
                        int count, bool upside_down);
TestImage test_run(const TestChain *chain, WeftDevice *device, const TestImage *input);

WeftDevice *test_device(const char *name, uint32_t threads);
/* A group's set-up and tear-down, whose state is the interpreter. */
int test_open_interpreter(void **state);
int test_close_device(void **state);

#endif
