/* Short chains of resizes, conversions and users' filters, on small pictures of any format. */
#ifndef WEFT_TESTS_PLAN_RANDOM_CHAIN_H
#define WEFT_TESTS_PLAN_RANDOM_CHAIN_H

#include "plan/harness.h"

typedef struct RandomChain {
    TestChain chain;
    char texts[TEST_MAX_STEPS][64];
    WeftVideoFormat input;
} RandomChain;

enum { TEST_TALL = 70 }; /* The usual `tallest`, which is the most rows of an input. */

void test_random_chain(TestRandom *random, int tallest, RandomChain *out);
void test_describe_chain(const RandomChain *chain, char *out, size_t size);

typedef struct TestWay {
    WeftDevice *device;
    bool no_fuse, upside_down;
} TestWay;

/* Fails unless one random chain gives the same bytes in each way as in the first. */
void test_compare_ways(TestRandom *random, int tallest, const TestWay *ways, size_t count);

#endif
