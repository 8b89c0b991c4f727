#include "common/base/random.h"
#include "common/sim/capsule.h"
#include "common/sim/overlap.h"
#include "tests/unit/support/check.h"

static Actor shape(const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm, Quat rotation)
{
    Actor actor = {.mesh = mesh, .size_cm = size_cm};
    actor_set_pose(&actor, (Pose){centre_cm, rotation, {1, 1, 1}});
    return actor;
}

static Vec3 random_vec3(Random *random, double low, double high)
{
    double x = random_between(random, low, high);
    double y = random_between(random, low, high);
    return (Vec3){x, y, random_between(random, low, high)};
}

TEST(pawns_overlap_as_capsules)
{
    Overlap overlap;
    assert_false(overlap_pawns((Vec3){0}, (Vec3){68, 0, 0}, &overlap));
    assert_false(overlap_pawns((Vec3){0}, (Vec3){50, 0, 180}, &overlap));
    assert_true(overlap_pawns((Vec3){0}, (Vec3){0, 60, 100}, &overlap));
    assert_near(overlap.depth_cm, 8, 1e-9);
}

TEST(a_pawn_overlaps_an_upright_box_exactly_when_its_capsule_does)
{
    Random random = random_seeded(1, 0);
    int overlap_count = 0;
    for (int i = 0; i < 5000; i++) {
        Vec3 size_cm = random_vec3(&random, 1, 400);
        Vec3 pawn_cm = random_vec3(&random, -200, 200);
        Quat turn = quat_from_euler_deg(0, 0, random_between(&random, 0, 360));
        Actor box = shape(&MESH_BOX, (Vec3){0}, size_cm, turn);
        UprightBox upright = {{0}, vec3_scale(size_cm, 0.5), box.axes};
        Overlap overlap;
        bool overlaps = overlap_pawn_and_actor(pawn_cm, &box, &overlap);
        assert_int_equal(overlaps, capsule_to_box(pawn_cm, &upright).gap_cm < 0);
        overlap_count += overlaps;
    }
    assert_in_range(overlap_count, 1000, 4000);
}

TEST(the_air_above_a_ramp_is_not_the_ramp)
{
    Actor ramp = shape(&MESH_RAMP, (Vec3){0}, (Vec3){1000, 1000, 1000}, QUAT_IDENTITY);
    Overlap overlap;
    assert_false(overlap_pawn_and_actor((Vec3){-200, 0, 0}, &ramp, &overlap));
    assert_true(overlap_pawn_and_actor((Vec3){-200, 100, -200}, &ramp, &overlap));
    assert_vec3_near(overlap.point_cm, -200, 100, -200, 1e-9);
}

TEST(turned_boxes_overlap_by_their_shapes_and_not_their_bounds)
{
    Quat diagonal = quat_from_euler_deg(0, 0, 45);
    Actor plank = shape(&MESH_BOX, (Vec3){0}, (Vec3){1000, 20, 20}, diagonal);
    Actor beside = shape(&MESH_BOX, (Vec3){200, -200, 0}, (Vec3){50, 50, 50}, QUAT_IDENTITY);
    Actor on_top = shape(&MESH_BOX, (Vec3){200, 200, 35}, (Vec3){50, 50, 50}, QUAT_IDENTITY);
    Actor sunk = shape(&MESH_BOX, (Vec3){200, 200, 32}, (Vec3){50, 50, 50}, QUAT_IDENTITY);
    Overlap overlap;
    assert_false(overlap_actors(&plank, &beside, &overlap));
    assert_false(overlap_actors(&plank, &on_top, &overlap));
    assert_true(overlap_actors(&plank, &sunk, &overlap));
    assert_near(overlap.depth_cm, 3, 1e-9);
    assert_vec3_near(overlap.point_cm, 200, 200, 8.5, 1e-9);
}

TEST(crossed_edges_can_be_all_that_keeps_two_boxes_apart)
{
    Actor lower =
        shape(&MESH_BOX, (Vec3){0}, (Vec3){1000, 100, 100}, quat_from_euler_deg(45, 0, 0));
    Overlap overlap;
    for (int height_cm = 141; height_cm <= 142; height_cm++) {
        Actor upper = shape(&MESH_BOX, (Vec3){0, 0, height_cm}, (Vec3){100, 1000, 100},
                            quat_from_euler_deg(0, 45, 0));
        // Bounds that are too wide leave the answer to the axes.
        upper.bounds.min.z = 0;
        assert_int_equal(overlap_actors(&lower, &upper, &overlap), height_cm == 141);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pawns_overlap_as_capsules),
        cmocka_unit_test(a_pawn_overlaps_an_upright_box_exactly_when_its_capsule_does),
        cmocka_unit_test(the_air_above_a_ramp_is_not_the_ramp),
        cmocka_unit_test(turned_boxes_overlap_by_their_shapes_and_not_their_bounds),
        cmocka_unit_test(crossed_edges_can_be_all_that_keeps_two_boxes_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
