#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

TestRandom test_random(void)
{
    const char *text = getenv("WEFT_TEST_SEED");
    const uint64_t seed = text ? strtoull(text, NULL, 0) : 1;
    (void)fprintf(stderr, "replay with WEFT_TEST_SEED=%" PRIu64 "\n", seed);
    return (TestRandom){.state = seed};
}

/* SplitMix64. */
uint64_t test_next(TestRandom *random)
{
    if (random->script_size >= 2) {
        random->state = (uint64_t)random->script[0] << 8 | random->script[1];
        random->script += 2;
        random->script_size -= 2;
    }
    random->state += 0x9E3779B97F4A7C15U;
    uint64_t z = random->state;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

int32_t test_between(TestRandom *random, int32_t low, int32_t high)
{
    return (int32_t)(low + (int64_t)(test_next(random) % (uint64_t)((int64_t)high - low + 1)));
}

double test_unit(TestRandom *random)
{
    return (double)(test_next(random) >> 11) * 0x1p-53;
}

int test_rounds(int usual)
{
    const char *text = getenv("WEFT_TEST_SCALE");
    const long scale = text ? strtol(text, NULL, 10) : 1;
    return usual * (int)(scale > 0 ? scale : 1);
}
