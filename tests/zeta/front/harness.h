/* What the front end's tests share. */
#ifndef WEFT_TESTS_FRONT_HARNESS_H
#define WEFT_TESTS_FRONT_HARNESS_H

#include "support/test.h"
#include "zeta/front/zeta.h"

/* Where sources pretend to be, so that `use` finds the files beside it. */
#define TEST_ZETA_PATH TEST_SOURCE_ROOT "/tests/zeta/front/modules/test.zeta"

char *test_read(const char *path); /* From the repository's root. The caller calls free(). */

/* Adds 8 x 6 inputs for the filter, numbering their planes in order, and builds it with defaults.
 */
WeftStatus test_build_filter(const WeftZeta *zeta, WeftPipeline *pipeline, WeftZetaImage *out,
                             WeftError *err);
/* Builds a kernel or a filter, and verifies its IR. */
WeftStatus test_compile(const char *path, const char *source, WeftError *err);

/* Runs a block that gives a bool, after `items`, and fails the test unless it is true. */
void test_assert_zeta(const char *items, const char *block);
/* The same in a filter, for a block that gives a Plane whose every sample must be 1. */
void test_assert_image(const char *items, const char *block);

#endif
