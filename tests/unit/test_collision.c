// Steps, slopes, walls and ceilings.
#include "common/sim/sweep.h"
#include "tests/unit/support/walker.h"

// The skin that a sweep leaves, and a little more.
#define TOUCH_CM 0.06

static void add_block(Vec3 min_cm, Vec3 max_cm)
{
    add_solid(&scene, &MESH_BOX, vec3_scale(vec3_add(min_cm, max_cm), 0.5),
              vec3_sub(max_cm, min_cm));
}

static void add_step(double from_x_cm, double height_cm)
{
    add_block((Vec3){from_x_cm, -5000, 0}, (Vec3){9000, 5000, height_cm});
}

// Rises from x = 100.
static void add_slope(double slope_deg, double length_cm)
{
    double height_cm = length_cm * tan(RADIANS(slope_deg));
    add_solid(&scene, &MESH_RAMP, (Vec3){100 + length_cm / 2, 0, height_cm / 2},
              (Vec3){length_cm, 10000, height_cm});
}

// A wall of no thickness to speak of, which runs from a point along a heading.
static void add_wall(Vec3 from_cm, double heading_deg, double length_cm)
{
    Vec3 along = {cos(RADIANS(heading_deg)), sin(RADIANS(heading_deg)), 0};
    turn_actor(add_solid(&scene, &MESH_BOX, vec3_along(from_cm, along, length_cm / 2),
                         (Vec3){length_cm, 1e-3, 1000}),
               (Vec3){0, 0, heading_deg});
}

static void walk_freely(Action action, int frames, const char *what, double which)
{
    for (int i = 0; i < frames; i++) {
        int collisions = hold(action, 1);
        require(!collisions && pawn.grounded, "%s %g: %s at x %g, z %g, yaw %g", what, which,
                collisions ? "blocked" : "in the air", pawn.position_cm.x, pawn.position_cm.z,
                pawn.yaw_deg);
    }
}

TEST(steps_up_to_45_are_climbed_at_any_speed_and_heading)
{
    static const double HEIGHTS_CM[] = {1, 3, 10, 20, 34, 36.15, 40, 45};
    static const float PUSHES[] = {1, 0.3F, 0.02F};
    for (size_t i = 0; i < COUNT_OF(HEIGHTS_CM); i++) {
        start_again();
        add_step(60, HEIGHTS_CM[i]);
        for (size_t j = 0; j < COUNT_OF(PUSHES); j++) {
            for (int yaw_deg = 0; yaw_deg <= 75; yaw_deg += 15) {
                place_pawn(yaw_deg);
                walk_freely((Action){.move_forward = PUSHES[j]}, (int)(30 / PUSHES[j]), "step",
                            HEIGHTS_CM[i]);
                assert_near(pawn.position_cm.z, REST_CM + HEIGHTS_CM[i], 1e-3);
            }
        }
    }
}

TEST(steps_above_45_block)
{
    static const double HEIGHTS_CM[] = {45.2, 46, 47.2, 60, 80, 120};
    for (size_t i = 0; i < COUNT_OF(HEIGHTS_CM); i++) {
        start_again();
        add_step(100, HEIGHTS_CM[i]);
        for (int yaw_deg = 0; yaw_deg <= 75; yaw_deg += 15) {
            place_pawn(yaw_deg);
            assert_true(hold(FORWARD, 60) > 30);
            assert_near(pawn.position_cm.x, 100 - 34, TOUCH_CM);
            assert_near(pawn.position_cm.z, REST_CM, 1e-3);
        }
    }
}

TEST(a_thin_low_wall_is_stepped_over)
{
    add_block((Vec3){100, -500, 0}, (Vec3){100.1, 500, 40});
    walk_freely((Action){.move_forward = 0.2F}, 60, "wall", 40);
}

TEST(rough_but_gentle_ground_never_blocks)
{
    enum {
        SIDE = 30
    };
    Random random = random_seeded(1, 0);
    Vec3 vertices[SIDE * SIDE];
    Array(Triangle) triangles = {0};
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t column = i % SIDE, row = i / SIDE;
        // No face rises by more than 42 in 60 along each axis, which is 44.7 degrees.
        vertices[i] = (Vec3){column * 60, row * 60, random_between(&random, 0, 42)};
        if (column > 0 && row > 0) {
            array_push(&triangles, (Triangle){{i, i - 1, i - SIDE}});
            array_push(&triangles, (Triangle){{i - SIDE - 1, i - SIDE, i - 1}});
        }
    }
    Mesh *hills =
        mesh_create("hills", vertices, SIDE * SIDE, triangles.items, (uint32_t)triangles.count);
    add_solid(&scene, hills, (Vec3){-870, -870, 0}, (Vec3){1, 1, 1});
    for (int yaw_deg = 0; yaw_deg < 360; yaw_deg += 7) {
        pawn = (PawnState){.position_cm = {0, 0, 200}, .yaw_deg = yaw_deg};
        hold(IDLE, 30);
        walk_freely((Action){.move_forward = yaw_deg % 2 ? 1 : 0.3F}, 40, "hills", 45);
    }
    array_free(&triangles);
    mesh_destroy(hills);
}

TEST(stairs_are_walked_up_and_down_without_a_stumble)
{
    static const double RISES_AND_TREADS_CM[][2] = {
        {18, 28}, {30, 30}, {40, 45}, {45, 47}, {45, 71}};
    for (size_t i = 0; i < COUNT_OF(RISES_AND_TREADS_CM); i++) {
        double rise_cm = RISES_AND_TREADS_CM[i][0], tread_cm = RISES_AND_TREADS_CM[i][1];
        start_again();
        for (int stair = 0; stair < 10; stair++)
            add_step(200 + stair * tread_cm, (stair + 1) * rise_cm);
        for (int offset_cm = 0; offset_cm < 20; offset_cm++) {
            place_pawn(0);
            pawn.position_cm.x = offset_cm;
            walk_freely(FORWARD, 60, "up treads of", tread_cm);
            assert_near(pawn.position_cm.z, REST_CM + 10 * rise_cm, 1e-3);
            walk_freely((Action){.move_forward = -1}, 70, "down treads of", tread_cm);
            assert_near(pawn.position_cm.z, REST_CM, 1e-3);
        }
    }
}

TEST(a_pawn_falls_from_a_high_ledge)
{
    add_block((Vec3){-100, -100, 0}, (Vec3){100, 100, 200});
    pawn.position_cm.z += 200;
    hold(FORWARD, 14);
    assert_false(pawn.grounded);
    assert_int_equal(hold(FORWARD, 30), 0);
    assert_near(pawn.position_cm.z, REST_CM, 1e-3);
}

TEST(slopes_up_to_45_are_walked_at_any_heading)
{
    static const double SLOPES_DEG[] = {2, 15, 30, 44, 45};
    for (size_t i = 0; i < COUNT_OF(SLOPES_DEG); i++) {
        double slope = RADIANS(SLOPES_DEG[i]);
        start_again();
        add_slope(SLOPES_DEG[i], 4000);
        walk_freely(FORWARD, 100, "slope", SLOPES_DEG[i]);
        hold(IDLE, 5);
        PawnState halfway = pawn;
        walk_freely(IDLE, 30, "resting on slope", SLOPES_DEG[i]);
        assert_near(vec3_distance(pawn.position_cm, halfway.position_cm), 0, 1e-3);
        for (int yaw_deg = 0; yaw_deg < 360; yaw_deg += 15) {
            pawn = halfway;
            pawn.yaw_deg = yaw_deg;
            walk_freely(FORWARD, 40, "slope", SLOPES_DEG[i]);
            assert_near(hypot(pawn.velocity_cm_s.x, pawn.velocity_cm_s.y), 600, 1e-6);
            double ground_cm = (pawn.position_cm.x - 100) * tan(slope);
            assert_near(pawn.position_cm.z, ground_cm + 62 + 34 / cos(slope) + 2.15, 0.05);
        }
    }
}

TEST(the_foot_and_the_crest_of_a_slope_are_crossed_both_ways)
{
    add_slope(45, 300);
    add_step(400, 300);
    for (int yaw_deg = 0; yaw_deg <= 70; yaw_deg += 5) {
        place_pawn(yaw_deg);
        walk_freely(FORWARD, 80, "up", 45);
        assert_near(pawn.position_cm.z, REST_CM + 300, 1e-3);
        walk_freely((Action){.move_forward = -1}, 90, "down", 45);
        assert_near(pawn.position_cm.z, REST_CM, 1e-3);
    }
}

TEST(steeper_slopes_cannot_be_climbed_even_by_jumping)
{
    static const double SLOPES_DEG[] = {45.5, 46, 50, 60, 75, 88};
    for (size_t i = 0; i < COUNT_OF(SLOPES_DEG); i++) {
        start_again();
        add_slope(SLOPES_DEG[i], 1000);
        for (int yaw_deg = 0; yaw_deg <= 60; yaw_deg += 20) {
            place_pawn(yaw_deg);
            assert_true(hold(FORWARD, 40) > 15);
            assert_near(pawn.position_cm.z, REST_CM, 1e-3);
            assert_true(pawn.grounded);
            for (int frame = 0; frame < 200; frame++) {
                hold((Action){.move_forward = 1, .jump = true}, 1);
                require(pawn.position_cm.z <= REST_CM + 520.0 * 520 / (2 * 980) + 0.1,
                        "climbed a slope of %g to %g", SLOPES_DEG[i], pawn.position_cm.z);
            }
            hold(IDLE, 60);
            assert_true(pawn.grounded);
            assert_near(pawn.position_cm.z, REST_CM, 2.2);
        }
    }
}

TEST(a_slope_is_walked_up_and_down_while_pushing_against_a_wall)
{
    for (int lean_deg = 0; lean_deg <= 40; lean_deg += 10) {
        start_again();
        add_slope(20, 4000);
        turn_actor(add_solid(&scene, &MESH_BOX, (Vec3){0, 100, 0}, (Vec3){10000, 10, 4000}),
                   (Vec3){-lean_deg, 0, 0});
        place_pawn(45);
        double turned_at_cm = 0;
        for (int frame = 0; frame < 200; frame++) {
            if (frame == 90) {
                turned_at_cm = pawn.position_cm.x;
                require(turned_at_cm > 900, "lean %d: stuck at %g", lean_deg, turned_at_cm);
                pawn.yaw_deg = 110;
            }
            hold(FORWARD, 1);
            require(pawn.grounded, "lean %d: in the air at frame %d", lean_deg, frame);
        }
        assert_true(pawn.position_cm.x < turned_at_cm - 300);
    }
}

TEST(a_steep_gully_cannot_be_climbed)
{
    for (int slope_deg = 55; slope_deg <= 75; slope_deg += 5) {
        start_again();
        for (int side = -1; side <= 1; side += 2)
            turn_actor(add_solid(&scene, &MESH_BOX, (Vec3){300, 0, 0}, (Vec3){4000, 4000, 1}),
                       (Vec3){0, -slope_deg, side * 30});
        place_pawn(2);
        for (int frame = 0; frame < 300; frame++) {
            hold((Action){.move_forward = 1, .jump = true}, 1);
            assert_true(pawn.position_cm.z <= REST_CM + 520.0 * 520 / (2 * 980) + 0.1);
        }
        assert_true(pawn.position_cm.x > 200);
    }
}

TEST(a_pawn_wedged_between_steep_faces_can_jump_out)
{
    for (int side = -1; side <= 1; side += 2)
        turn_actor(add_solid(&scene, &MESH_RAMP, (Vec3){side * 30, 0, 50}, (Vec3){60, 2000, 100}),
                   (Vec3){0, 0, side > 0 ? 0 : 180});
    pawn = (PawnState){.position_cm = {10, 0, 300}};
    hold(IDLE, 60);
    walk_freely(IDLE, 10, "wedged", 59);
    assert_vec3_near(pawn.position_cm, 0, 0, 62 + 34 * hypot(60, 100) / 60, 0.2);
    hold((Action){.move_forward = 1, .jump = true}, 40);
    assert_true(pawn.position_cm.x > 200);
}

TEST(a_doorway_with_a_threshold_is_passed_if_the_pawn_fits)
{
    for (int threshold_cm = 5; threshold_cm <= 45; threshold_cm += 10) {
        start_again();
        add_step(200, threshold_cm);
        add_block((Vec3){200, -500, threshold_cm + 200}, (Vec3){240, 500, 500});
        hold(FORWARD, 40);
        require(pawn.position_cm.x > 400, "threshold %d: stuck at %g", threshold_cm,
                pawn.position_cm.x);
    }
}

TEST(a_slope_is_climbed_under_a_low_beam)
{
    add_slope(20, 2000);
    add_block((Vec3){500, -500, 420 * tan(RADIANS(20)) + 215}, (Vec3){520, 500, 1000});
    walk_freely(FORWARD, 60, "slope", 20);
}

TEST(a_wall_stops_the_pawn_and_collision_says_when)
{
    add_step(300, 250);
    assert_int_equal(hold(FORWARD, 17), 0); // 261.9 cm, of the 266 that are clear
    assert_int_equal(hold(FORWARD, 5), 5);
    assert_vec3_near(pawn.position_cm, 300 - 34, 0, REST_CM, TOUCH_CM);
    assert_vec3_near(pawn.velocity_cm_s, 0, 0, 0, 1e-9);
    assert_int_equal(hold(IDLE, 3), 0);
    assert_int_equal(hold((Action){.move_right = 1}, 10), 0);
    assert_int_equal(hold((Action){.jump = true}, 1), 0);
    assert_int_equal(hold(FORWARD, 10), 10);
}

TEST(a_wall_of_many_pieces_slides_like_one)
{
    for (int heading_deg = 0; heading_deg < 360; heading_deg += 37) {
        Vec3 along = {cos(RADIANS(heading_deg)), sin(RADIANS(heading_deg)), 0};
        Vec3 toward = {-along.y, along.x, 0}, ends_cm[2];
        for (int split = 0; split < 2; split++) {
            start_again();
            for (int i = 0; i < (split ? 60 : 1); i++)
                add_wall(vec3_along(vec3_scale(toward, 50), along, i * 30), heading_deg,
                         split ? 30 : 1800);
            place_pawn((heading_deg + 30) % 360);
            assert_true(hold(FORWARD, 80) > 70);
            ends_cm[split] = pawn.position_cm;
        }
        assert_near(vec3_dot(ends_cm[0], toward), 50 - 34, TOUCH_CM);
        assert_true(vec3_dot(ends_cm[0], along) > 1200);
        assert_near(vec3_distance(ends_cm[0], ends_cm[1]), 0, 1);
    }
}

TEST(running_along_a_touching_wall_never_catches_on_a_seam)
{
    for (int i = 0; i < 60; i++)
        add_wall((Vec3){i * 31 - 100, 50, 0}, 0, 31);
    hold((Action){.move_right = 1}, 10);
    assert_near(pawn.position_cm.y, 50 - 34, TOUCH_CM);
    walk_freely(FORWARD, 80, "pieces of", 31);
    for (int i = 0; i < 100; i++) {
        Vec3 from_cm = {i, 50 - 34 - SWEEP_SKIN_CM * (1 - i * 0.004), REST_CM};
        assert_int_equal(sweep_capsule(&scene, from_cm, (Vec3){130, 0, 0}).actor, ACTOR_NONE);
    }
}

TEST(a_pawn_pushed_into_a_corner_comes_to_rest)
{
    for (int opening_deg = 30; opening_deg <= 160; opening_deg += 10) {
        start_again();
        add_wall((Vec3){400, 0, 0}, 180 - opening_deg / 2.0, 2000);
        add_wall((Vec3){400, 0, 0}, 180 + opening_deg / 2.0, 2000);
        place_pawn(3);
        hold(FORWARD, 150);
        for (int frame = 0; frame < 10; frame++) {
            assert_int_equal(hold(FORWARD, 1), 1);
            Vec3 nook_cm = {400 - 34 / sin(RADIANS(opening_deg / 2.0)), 0, REST_CM};
            require(vec3_distance(pawn.position_cm, nook_cm) < 0.3 &&
                        vec3_length(pawn.velocity_cm_s) < 1e-6,
                    "opening %d: %g from the corner, at a speed of %g", opening_deg,
                    vec3_distance(pawn.position_cm, nook_cm), vec3_length(pawn.velocity_cm_s));
        }
        hold((Action){.move_forward = 1, .jump = true}, 1);
        hold(FORWARD, 14);
        assert_near(pawn.position_cm.z, REST_CM + 520 * 0.5 - 490 * 0.25, 1e-6);
        hold((Action){.move_forward = -1}, 30);
        assert_true(pawn.position_cm.x < 100);
    }
}

TEST(a_ceiling_ends_a_jump_but_not_the_run)
{
    add_block((Vec3){-5000, -5000, 250}, (Vec3){5000, 5000, 251});
    hold(FORWARD, 20);
    int collisions = hold((Action){.move_forward = 1, .jump = true}, 1) + hold(FORWARD, 3);
    assert_int_equal(collisions, 1);
    assert_near(pawn.position_cm.z, 250 - 96, TOUCH_CM);
    assert_vec3_near(pawn.velocity_cm_s, 600, 0, 0, 1e-6);
    assert_int_equal(hold(FORWARD, 12), 0);
    assert_true(pawn.grounded);
}

TEST(a_gap_is_passed_only_if_the_body_fits)
{
    for (int spare_cm = -1; spare_cm <= 1; spare_cm += 2) {
        start_again();
        add_block((Vec3){200, -500, REST_CM + 96 + spare_cm}, (Vec3){300, 500, 400});
        hold(FORWARD, 40);
        assert_int_equal(pawn.position_cm.x > 300, spare_cm > 0);

        start_again();
        add_block((Vec3){200, -500, 0}, (Vec3){300, -34 - spare_cm, 400});
        add_block((Vec3){200, 34 + spare_cm, 0}, (Vec3){300, 500, 400});
        hold(FORWARD, 40);
        assert_int_equal(pawn.position_cm.x > 300, spare_cm > 0);
    }
}

TEST(what_is_flattened_or_not_solid_does_not_block)
{
    add_step(100, 300);
    scene.actors.items[1].flags &= ~(uint32_t)ACTOR_BLOCKS_PAWNS;
    Actor *flat = add_solid(&scene, &MESH_BOX, (Vec3){200, 0, 0}, (Vec3){50, 500, 500});
    actor_set_pose(flat, (Pose){{200, 0, 0}, QUAT_IDENTITY, {0, 1, 1}});
    assert_int_equal(hold(FORWARD, 40), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WALKER_TEST(steps_up_to_45_are_climbed_at_any_speed_and_heading),
        WALKER_TEST(steps_above_45_block),
        WALKER_TEST(a_thin_low_wall_is_stepped_over),
        WALKER_TEST(rough_but_gentle_ground_never_blocks),
        WALKER_TEST(stairs_are_walked_up_and_down_without_a_stumble),
        WALKER_TEST(a_pawn_falls_from_a_high_ledge),
        WALKER_TEST(slopes_up_to_45_are_walked_at_any_heading),
        WALKER_TEST(the_foot_and_the_crest_of_a_slope_are_crossed_both_ways),
        WALKER_TEST(steeper_slopes_cannot_be_climbed_even_by_jumping),
        WALKER_TEST(a_slope_is_walked_up_and_down_while_pushing_against_a_wall),
        WALKER_TEST(a_steep_gully_cannot_be_climbed),
        WALKER_TEST(a_pawn_wedged_between_steep_faces_can_jump_out),
        WALKER_TEST(a_doorway_with_a_threshold_is_passed_if_the_pawn_fits),
        WALKER_TEST(a_slope_is_climbed_under_a_low_beam),
        WALKER_TEST(a_wall_stops_the_pawn_and_collision_says_when),
        WALKER_TEST(a_wall_of_many_pieces_slides_like_one),
        WALKER_TEST(running_along_a_touching_wall_never_catches_on_a_seam),
        WALKER_TEST(a_pawn_pushed_into_a_corner_comes_to_rest),
        WALKER_TEST(a_ceiling_ends_a_jump_but_not_the_run),
        WALKER_TEST(a_gap_is_passed_only_if_the_body_fits),
        WALKER_TEST(what_is_flattened_or_not_solid_does_not_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
