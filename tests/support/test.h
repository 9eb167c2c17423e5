/* What every unit test includes: cmocka, and seeded random numbers. */
#ifndef WEFT_TESTS_TEST_H
#define WEFT_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <weft/status.h>

/* Fails the test with the error's own words. */
#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if ((call) != WEFT_OK)                                                                     \
            fail_msg("%s", (err)->message);                                                        \
    } while (0)

/* Stands in for a test that this build cannot run, so that the skip is reported. */
#define TEST_SKIPPED(name)                                                                         \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        skip();                                                                                    \
    }

typedef struct TestRandom {
    uint64_t state;
    /* A fuzzer's bytes. While they last, each two of them decide one number. */
    const uint8_t *script;
    size_t script_size;
} TestRandom;

/* Seeded by WEFT_TEST_SEED or a fixed default. Prints the seed, so that a crash can be replayed. */
TestRandom test_random(void);
uint64_t test_next(TestRandom *random);
int32_t test_between(TestRandom *random, int32_t low, int32_t high); /* Both included. */
double test_unit(TestRandom *random);                                /* In [0, 1). */

/* `usual` times WEFT_TEST_SCALE, for a longer hunt than the everyday one. */
int test_rounds(int usual);

#endif
