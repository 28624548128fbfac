/* cmocka, and seeded random numbers that are the same everywhere. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* the project has a function of that name */

#define TEST(name) static void name(__attribute__((unused)) void **fixture)
#define CASE cmocka_unit_test
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = { __VA_ARGS__ };                                         \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_near(a, b, tolerance) assert_true(__builtin_fabs((a) - (b)) <= (tolerance))

/* From `low` to `high`, both included. */
static inline long draw(uint64_t *seed, long low, long high)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (long)(*seed >> 33) % (high - low + 1);
}
