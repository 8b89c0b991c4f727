#include "common/asset/triangulate.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

typedef Array(Vec3) Outline;

static void add(Outline *outline, double x, double y)
{
    array_push(outline, (Vec3){x, y, 0});
}

// Gives the outline, which turns left in the XY plane, any direction and any first corner. Then no
// triangle may face backward, so their areas add up to the polygon's only if none lies outside it.
static void check_area(Outline *outline, Random *random)
{
    uint32_t count = (uint32_t)outline->count, first = (uint32_t)(random_next(random) % count);
    Vec3 euler_deg = random_vec3(random, -180, 180);
    Basis axes = basis_from_quat(random_chance(random, 0.3)
                                     ? QUAT_IDENTITY
                                     : quat_from_euler_deg(euler_deg.x, euler_deg.y, euler_deg.z));
    Vec3 *points = memory_new(count, sizeof *points);
    double expected = 0, area = 0;
    for (uint32_t i = 0; i < count; i++) {
        points[i] = basis_to_world(&axes, outline->items[(first + i) % count]);
        expected += vec3_cross(outline->items[i], outline->items[(i + 1) % count]).z / 2;
    }
    Triangle *triangles = memory_new(count - 2, sizeof *triangles);
    polygon_triangulate(points, count, triangles);
    for (uint32_t i = 0; i < count - 2; i++) {
        const uint32_t *of = triangles[i].corners;
        Vec3 normal = vec3_cross(vec3_sub(points[of[1]], points[of[0]]),
                                 vec3_sub(points[of[2]], points[of[0]]));
        require(vec3_dot(normal, axes.up) > -1e-9, "triangle %u of %u faces backward", i,
                count - 2);
        area += vec3_length(normal) / 2;
    }
    assert_near(area, expected, 1e-7 * expected);
    free(points);
    free(triangles);
    array_free(outline);
}

static void check_star(uint32_t count, Random *random)
{
    Outline star = {0};
    for (uint32_t i = 0; i < count; i++) {
        SinCos turn = sin_cos_deg(360.0 * i / count);
        double radius = random_between(random, 0.1, 10);
        add(&star, radius * turn.cos, radius * turn.sin);
    }
    check_area(&star, random);
}

TEST(stars_keep_their_area)
{
    Random random = random_seeded(1, 0);
    for (uint32_t i = 0; i < 2000; i++)
        check_star(3 + i % 40, &random);
    check_star(POLYGON_CORNERS_MAX, &random);
}

// Whole numbers put many corners in line, on diagonals and on top of each other.
TEST(floor_plans_keep_their_area)
{
    Random random = random_seeded(2, 0);
    for (int i = 0; i < 3000; i++) {
        Outline plan = {0};
        int width = 1 + i % 9;
        for (int x = 0; x < width; x++) {
            double y = -(double)(random_next(&random) % 3);
            add(&plan, x, y);
            add(&plan, x + 1, y);
        }
        for (int x = width; x > 0; x--) {
            double y = 1 + (double)(random_next(&random) % 3);
            add(&plan, x, y);
            add(&plan, x - 1, y);
        }
        check_area(&plan, &random);
    }
}

TEST(a_wall_keeps_its_windows_open)
{
    static const double WALL[][2] = {
        {0, 0}, {1, 1}, {1, 3}, {3, 3}, {3, 1}, {1, 1}, {0, 0}, {8, 0},
        {7, 1}, {5, 1}, {5, 3}, {7, 3}, {7, 1}, {8, 0}, {8, 4}, {0, 4},
    };
    Random random = random_seeded(3, 0);
    for (int i = 0; i < 300; i++) {
        Outline wall = {0};
        for (size_t corner = 0; corner < COUNT_OF(WALL); corner++)
            add(&wall, WALL[corner][0], WALL[corner][1]);
        check_area(&wall, &random);
    }
}

TEST(a_tangle_gets_triangles_of_its_own_corners)
{
    Random random = random_seeded(4, 0);
    for (uint32_t i = 0; i < 1000; i++) {
        Vec3 points[32];
        Triangle triangles[32];
        uint32_t count = 3 + i % 30;
        for (uint32_t j = 0; j < count; j++)
            points[j] = vec3_scale(random_vec3(&random, -1, 1), i % 7);
        memset(triangles, 0xff, sizeof triangles);
        polygon_triangulate(points, count, triangles);
        for (uint32_t j = 0; j < 3 * (count - 2); j++)
            assert_in_range(triangles[j / 3].corners[j % 3], 0, count - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stars_keep_their_area),
        cmocka_unit_test(floor_plans_keep_their_area),
        cmocka_unit_test(a_wall_keeps_its_windows_open),
        cmocka_unit_test(a_tangle_gets_triangles_of_its_own_corners),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
