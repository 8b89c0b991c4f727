// Walking, jumping and looking, with nothing in the way.
#include "tests/unit/support/walker.h"

#define EXACT 1e-9

static double level_speed(void)
{
    return hypot(pawn.velocity_cm_s.x, pawn.velocity_cm_s.y);
}

TEST(an_idle_pawn_stays_where_it_is)
{
    assert_int_equal(hold(IDLE, 100), 0);
    assert_vec3_near(pawn.position_cm, 0, 0, REST_CM, 0);
    assert_true(pawn.grounded);
}

TEST(walking_accelerates_at_2048_up_to_600)
{
    double x_cm = 0;
    for (int frame = 1; frame <= 30; frame++) {
        double speed = fmin(2048.0 * frame / 30, 600);
        x_cm += speed / 30;
        assert_int_equal(hold(FORWARD, 1), 0);
        assert_vec3_near(pawn.velocity_cm_s, speed, 0, 0, EXACT);
        assert_vec3_near(pawn.position_cm, x_cm, 0, REST_CM, EXACT);
    }
}

TEST(a_diagonal_move_is_no_faster)
{
    Action diagonal = {.move_right = 1, .move_forward = 1};
    hold(diagonal, 1);
    assert_near(level_speed(), 2048.0 / 30, EXACT);
    hold(diagonal, 30);
    assert_vec3_near(pawn.velocity_cm_s, 600 / sqrt(2), 600 / sqrt(2), 0, EXACT);
}

TEST(half_a_move_settles_at_half_the_speed)
{
    hold(FORWARD, 30);
    hold((Action){.move_forward = 0.5F}, 10);
    assert_near(level_speed(), 300, EXACT);
}

TEST(moves_are_relative_to_the_yaw_and_ignore_the_pitch)
{
    place_pawn(90);
    pawn.pitch_deg = 80;
    hold(FORWARD, 30);
    assert_vec3_near(pawn.velocity_cm_s, 0, 600, 0, EXACT);
    hold((Action){.move_right = 1}, 90);
    assert_vec3_near(pawn.velocity_cm_s, -600, 0, 0, 1e-6);
}

TEST(braking_comes_to_rest_without_reversing)
{
    static const double SPEEDS[] = {211.7333, 30.5422, 0, 0}; // v - (16 v + 2048) / 30
    hold(FORWARD, 30);
    for (size_t i = 0; i < COUNT_OF(SPEEDS); i++) {
        hold(IDLE, 1);
        assert_near(pawn.velocity_cm_s.x, SPEEDS[i], 1e-4);
    }
    assert_near(level_speed(), 0, 0);
}

TEST(a_jump_follows_its_parabola_and_lands_without_a_collision)
{
    // Jump stays pressed, which does nothing in the air. The flight lasts 31.8 frames.
    for (int frame = 1; frame <= 31; frame++) {
        double t = frame / 30.0;
        assert_int_equal(hold((Action){.jump = true}, 1), 0);
        assert_false(pawn.grounded);
        assert_near(pawn.position_cm.z, REST_CM + 520 * t - 490 * t * t, EXACT);
        assert_near(pawn.velocity_cm_s.z, 520 - 980 * t, EXACT);
    }
    assert_int_equal(hold(IDLE, 1), 0);
    assert_true(pawn.grounded);
    assert_near(pawn.position_cm.z, REST_CM, 1e-3);
    assert_near(pawn.velocity_cm_s.z, 0, 0);
}

TEST(a_running_jump_keeps_its_speed_through_the_landing)
{
    hold(FORWARD, 30);
    double from_cm = pawn.position_cm.x;
    hold((Action){.jump = true}, 1);
    hold(IDLE, 20);
    assert_int_equal(hold(FORWARD, 19), 0);
    assert_true(pawn.grounded);
    assert_near(pawn.position_cm.x - from_cm, 40 * 20, 1e-6);
}

TEST(air_control_is_six_tenths_and_respects_the_top_speed)
{
    hold((Action){.jump = true}, 1);
    hold(FORWARD, 5);
    assert_near(pawn.velocity_cm_s.x, 0.6 * 2048 * 5 / 30, EXACT);
    hold(FORWARD, 20);
    assert_false(pawn.grounded);
    assert_near(pawn.velocity_cm_s.x, 600, EXACT);
}

TEST(a_fall_reaches_4000_and_still_lands)
{
    pawn = (PawnState){.position_cm = {0, 0, 20000}};
    hold(IDLE, 150);
    assert_near(pawn.velocity_cm_s.z, -4000, 0);
    hold(IDLE, 100);
    assert_near(pawn.position_cm.z, REST_CM, 1e-3);
}

TEST(yaw_turns_by_two_and_a_half_and_wraps)
{
    hold((Action){.look_yaw = -4}, 1);
    assert_near(pawn.yaw_deg, 350, 0);
    hold((Action){.look_yaw = 72}, 1);
    assert_near(pawn.yaw_deg, 170, 0);
    hold((Action){.look_yaw = 38}, 2);
    assert_near(pawn.yaw_deg, 0, 0);
    hold((Action){.look_yaw = -1e-30F}, 1);
    assert_true(pawn.yaw_deg >= 0 && pawn.yaw_deg < 360);
}

TEST(pitch_is_inverted_and_held_short_of_vertical)
{
    hold((Action){.look_pitch = 4}, 1);
    assert_near(pawn.pitch_deg, 350, 0);
    hold((Action){.look_pitch = 72}, 3);
    assert_near(pawn.pitch_deg, 270.1, EXACT);
    hold((Action){.look_pitch = -72}, 1);
    assert_near(pawn.pitch_deg, 89.9, EXACT);
}

TEST(a_move_uses_the_facing_from_before_the_look)
{
    hold((Action){.move_forward = 1, .look_yaw = 36}, 1);
    assert_vec3_near(pawn.velocity_cm_s, 2048.0 / 30, 0, 0, EXACT);
    assert_near(pawn.yaw_deg, 90, 0);
}

TEST(numbers_from_outside_are_clamped_and_rounded)
{
    Action action = {.jump = true};
    assert_true(action_set_axes(&action, (double[]){-1e300, 0.1, 73, -1e-300}));
    assert_true(action.move_right == -1 && action.move_forward == 0.1F && action.look_yaw == 72);
    assert_true(action.look_pitch == 0 && !signbit(action.look_pitch));
    assert_true(action.jump && !action.fire);
    for (int i = 0; i < 8; i++) {
        double axes[4] = {0};
        axes[i % 4] = i < 4 ? NAN : -INFINITY;
        assert_false(action_set_axes(&action, axes));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WALKER_TEST(an_idle_pawn_stays_where_it_is),
        WALKER_TEST(walking_accelerates_at_2048_up_to_600),
        WALKER_TEST(a_diagonal_move_is_no_faster),
        WALKER_TEST(half_a_move_settles_at_half_the_speed),
        WALKER_TEST(moves_are_relative_to_the_yaw_and_ignore_the_pitch),
        WALKER_TEST(braking_comes_to_rest_without_reversing),
        WALKER_TEST(a_jump_follows_its_parabola_and_lands_without_a_collision),
        WALKER_TEST(a_running_jump_keeps_its_speed_through_the_landing),
        WALKER_TEST(air_control_is_six_tenths_and_respects_the_top_speed),
        WALKER_TEST(a_fall_reaches_4000_and_still_lands),
        WALKER_TEST(yaw_turns_by_two_and_a_half_and_wraps),
        WALKER_TEST(pitch_is_inverted_and_held_short_of_vertical),
        WALKER_TEST(a_move_uses_the_facing_from_before_the_look),
        WALKER_TEST(numbers_from_outside_are_clamped_and_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
