// cmocka, with the headers that it needs first and the checks that it lacks.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// Declares a test, named after the behaviour that it pins.
#define TEST(name) static void name(void **state __attribute__((unused)))

// Fails the test. Unlike cmocka's own checks, the compiler can see that nothing runs afterwards.
#define require(condition, ...)    \
    do {                           \
        if (!(condition)) {        \
            fail_msg(__VA_ARGS__); \
            abort();               \
        }                          \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                  \
    require(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%s is %.17g, not %.17g", \
            #actual, (double)(actual), (double)(expected))

#define assert_vec3_near(actual, expected_x, expected_y, expected_z, tolerance) \
    do {                                                                        \
        assert_near((actual).x, expected_x, tolerance);                         \
        assert_near((actual).y, expected_y, tolerance);                         \
        assert_near((actual).z, expected_z, tolerance);                         \
    } while (0)

#define assert_contains(text, part) require(strstr(text, part), "'%s' lacks '%s'", text, part)
