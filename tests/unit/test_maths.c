// The portable trigonometry, rotations, random numbers and hashes.
#include "common/base/hash.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

#define RADIANS_PER_DEGREE (M_PIl / 180)

TEST(sine_and_cosine_agree_with_libm)
{
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 50000; i++) {
        double angle_deg = random_between(&random, -1, 1) * (i % 2 ? 360 : 1e6);
        long double radians = fmod(angle_deg, 360) * RADIANS_PER_DEGREE;
        assert_near(sin_cos_deg(angle_deg).sin, sinl(radians), 4e-16);
        assert_near(sin_cos_deg(angle_deg).cos, cosl(radians), 4e-16);
    }
}

TEST(right_angles_are_exact)
{
    static const double SINES[] = {0, 1, 0, -1};
    for (int i = 0; i < 24; i++) {
        assert_near(sin_cos_deg(90 * i - 1080).sin, SINES[i % 4], 0);
        assert_near(sin_cos_deg(90 * i - 1080).cos, SINES[(i + 1) % 4], 0);
    }
}

TEST(the_arctangent_agrees_with_libm)
{
    Random random = random_seeded(2, 0);
    for (int i = 0; i < 50000; i++) {
        Vec3 v = random_vec3(&random, -1, 1);
        v.y *= i % 2 ? 1 : pow(10, 12 * v.z);
        assert_near(atan2_deg(v.y, v.x), atan2l(v.y, v.x) / RADIANS_PER_DEGREE, 1e-13);
    }
    assert_near(atan2_deg(0, 0), 0, 0);
    assert_near(atan2_deg(0, -3), 180, 0);
    assert_near(atan2_deg(-3, 0), -90, 0);
}

TEST(angles_wrap_into_half_open_ranges)
{
    static const double CASES[][3] = {{360, 0, 0},      {-0.0, 0, 0},  {-1e-20, 0, 0},
                                      {180, 180, -180}, {-1, 359, -1}, {725.5, 5.5, 5.5}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_near(wrap_360_deg(CASES[i][0]), CASES[i][1], 0);
        assert_near(wrap_180_deg(CASES[i][0]), CASES[i][2], 0);
        assert_false(signbit(wrap_360_deg(CASES[i][0])));
    }
}

// Turns the axis of `a` toward that of `b`.
static void turn(double *a, double *b, double angle_deg)
{
    double s = sin(angle_deg * M_PI / 180), c = cos(angle_deg * M_PI / 180), old_a = *a;
    *a = c * old_a - s * *b;
    *b = s * old_a + c * *b;
}

TEST(euler_angles_turn_about_x_then_y_then_z)
{
    Random random = random_seeded(3, 0);
    for (int i = 0; i < 1000; i++) {
        Vec3 angles = random_vec3(&random, -360, 360);
        Vec3 point = random_vec3(&random, -1, 1), turned = point;
        turn(&turned.y, &turned.z, angles.x);
        turn(&turned.z, &turned.x, angles.y);
        turn(&turned.x, &turned.y, angles.z);
        Basis basis = basis_from_quat(quat_from_euler_deg(angles.x, angles.y, angles.z));
        assert_near(vec3_distance(basis_to_world(&basis, point), turned), 0, 1e-14);
        assert_near(vec3_distance(basis_to_local(&basis, turned), point), 0, 1e-14);
    }
}

TEST(positive_pitch_looks_up_and_positive_yaw_right)
{
    Basis view = basis_from_view(30, 90);
    assert_vec3_near(view.forward, 0, sqrt(0.75), 0.5, 1e-15);
    assert_vec3_near(view.right, -1, 0, 0, 1e-15);
    assert_vec3_near(view.up, 0, -0.5, sqrt(0.75), 1e-15);
}

TEST(random_numbers_are_splitmix64)
{
    Random random = {0};
    assert_int_equal(random_next(&random), 0xe220a8397b1dcdaf);
    assert_int_equal(random_next(&random), 0x6e789e6aa1b965f4);
    int counts[10] = {0};
    for (int i = 0; i < 100000; i++)
        counts[(int)(random_between(&random, -5, 5) + 5)]++;
    for (int i = 0; i < 10; i++)
        assert_in_range(counts[i], 9600, 10400);
}

static uint64_t hash_of_zeros(int count, int index, double value)
{
    Hasher hasher = {0};
    for (int i = 0; i < count; i++)
        hasher_add_double(&hasher, i == index ? value : 0);
    return hasher_finish(&hasher);
}

TEST(a_hash_covers_every_value_but_not_the_sign_of_zero)
{
    assert_int_equal(hash_bytes("", 0, 0), 0x2d06800538d394c2); // XXH3-64 of nothing
    uint64_t plain = hash_of_zeros(100, 0, 0);
    for (int i = 0; i < 100; i++) {
        assert_int_equal(hash_of_zeros(100, i, -0.0), plain);
        assert_int_not_equal(hash_of_zeros(100, i, 0x1p-1074), plain);
        assert_int_not_equal(hash_of_zeros(i, 0, 0), plain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sine_and_cosine_agree_with_libm),
        cmocka_unit_test(right_angles_are_exact),
        cmocka_unit_test(the_arctangent_agrees_with_libm),
        cmocka_unit_test(angles_wrap_into_half_open_ranges),
        cmocka_unit_test(euler_angles_turn_about_x_then_y_then_z),
        cmocka_unit_test(positive_pitch_looks_up_and_positive_yaw_right),
        cmocka_unit_test(random_numbers_are_splitmix64),
        cmocka_unit_test(a_hash_covers_every_value_but_not_the_sign_of_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
