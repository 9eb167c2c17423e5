/* Reports the Vulkan device's own tests as skipped, in a build without it. */
#include "support/test.h"

TEST_SKIPPED(test_the_vulkan_device)

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_vulkan_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
