#include "client/play/controls.h"
#include "client/play/input_settings.h"
#include "common/base/random.h"
#include "common/model/action.h"
#include "tests/unit/support/check.h"

TEST(a_tap_shorter_than_a_frame_moves_for_exactly_one)
{
    Controls controls = {0};
    controls_set_key(&controls, DIRECTION_LEFT, true);
    controls_set_key(&controls, DIRECTION_LEFT, false);
    assert_near(controls_next_action(&controls).move_right, -1, 0);
    assert_near(controls_next_action(&controls).move_right, 0, 0);
}

TEST(a_held_key_moves_until_it_is_let_go_and_no_longer)
{
    Controls controls = {0};
    controls_set_key(&controls, DIRECTION_FORWARD, true);
    controls_set_stick(&controls, 0.25, 0.5);
    for (int i = 0; i < 3; i++) {
        SimtraceAction action = controls_next_action(&controls);
        assert_true(action.move_forward == 1 && action.move_right == 0.25);
        controls_set_key(&controls, DIRECTION_FORWARD, true); // the keyboard repeats
    }
    controls_release(&controls);
    assert_near(controls_next_action(&controls).move_forward, 0, 0);
}

TEST(each_press_of_a_declared_button_follows_a_frame_without_it)
{
    Controls controls = {0};
    // Two taps of button 15 and then a hold, all between two frames, while button 0 is held.
    for (int i = 0; i < 5; i++)
        controls_set_buttons(&controls, i % 2 ? 1 : 0x8001);
    assert_int_equal(controls_held_buttons(&controls), 0);
    for (int frame = 0; frame < 7; frame++) {
        assert_int_equal(controls_are_drained(&controls), frame > 4);
        assert_int_equal(controls_next_buttons(&controls), frame == 1 || frame == 3 ? 1 : 0x8001);
    }
    assert_int_equal(controls_held_buttons(&controls), 0x8001);
    controls_release(&controls);
    assert_int_equal(controls_next_buttons(&controls), 0);
}

TEST(every_key_that_a_scenario_may_choose_can_be_pressed)
{
    bool is_taken[BUTTON_COUNT] = {[BUTTON_NONE] = true};
    for (const char *const *key = BUTTON_KEYS; *key; key++) {
        ButtonSet declared = {0};
        assert_true(button_set_add(&declared, "use", *key, "", &(Error){0}));
        Button button = input_settings_key_of(&declared.items[0]);
        assert_false(is_taken[button]);
        is_taken[button] = true;
    }
}

TEST(a_click_with_a_still_view_fires_at_once)
{
    Controls controls = {0};
    controls_fire(&controls);
    assert_true(controls_next_action(&controls).fire);
    assert_false(controls_next_action(&controls).fire);
}

TEST(no_press_or_turn_is_lost_and_each_shot_goes_where_the_crosshair_was)
{
    Random random = random_seeded(1, 0);
    Controls controls = {0};
    double turned_deg = 0, applied_deg = 0, clicked_at_deg[2000];
    int clicks = 0, shots = 0, presses = 0, jumps = 0;
    for (int frame = 0; frame < 2050; frame++) {
        for (int event = 0; event < 4 && frame < 2000; event++) {
            // Now and then more than one action can hold.
            double right_deg = random_between(&random, -3, 3) * (frame % 97 == 0 ? 100 : 1);
            controls_turn(&controls, right_deg, 0);
            turned_deg += right_deg;
            if (random_chance(&random, 0.08)) {
                controls_fire(&controls);
                clicked_at_deg[clicks++] = turned_deg;
            }
            if (random_chance(&random, 0.08)) {
                controls_jump(&controls);
                presses++;
            }
        }
        SimtraceAction action = controls_next_action(&controls);
        require(shots + action.fire <= clicks, "a click was doubled");
        if (action.fire)
            assert_near(applied_deg, clicked_at_deg[shots], 0.01);
        assert_true(fabsf(action.look_yaw) <= ACTION_LOOK_MAX);
        applied_deg += action.look_yaw * LOOK_DEG_PER_UNIT;
        shots += action.fire;
        jumps += action.jump;
        assert_near(applied_deg + controls_pending_turn(&controls).right_deg, turned_deg, 0.01);
    }
    assert_true(clicks > 500 && shots == clicks && jumps == presses);
    assert_near(applied_deg, turned_deg, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tap_shorter_than_a_frame_moves_for_exactly_one),
        cmocka_unit_test(a_held_key_moves_until_it_is_let_go_and_no_longer),
        cmocka_unit_test(each_press_of_a_declared_button_follows_a_frame_without_it),
        cmocka_unit_test(every_key_that_a_scenario_may_choose_can_be_pressed),
        cmocka_unit_test(a_click_with_a_still_view_fires_at_once),
        cmocka_unit_test(no_press_or_turn_is_lost_and_each_shot_goes_where_the_crosshair_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
