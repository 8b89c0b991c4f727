// The parts of the player's and the viewer's picture that need no window.
#include "client/play/hud.h"
#include "client/play/input_settings.h"
#include "client/play/interpolation.h"
#include "client/play/watch/episode_cursor.h"
#include "common/base/random.h"
#include "common/codec/scene_codec.h"
#include "tests/unit/support/check.h"

TEST(a_huge_window_is_drawn_at_a_whole_fraction_of_its_size)
{
    static const int SIZES[][4] = {
        {1280, 720, 1280, 720},
        {2560, 1600, 2560, 1600},
        {3840, 2160, 1920, 1080},
        {5120, 400, 2560, 200},
        {0, 0, 1, 1},
    };
    Screen screen = screen_create(1, 1);
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        screen_fit(&screen, SIZES[i][0], SIZES[i][1]);
        assert_int_equal(screen.image.width, SIZES[i][2]);
        assert_int_equal(screen.image.height, SIZES[i][3]);
    }
    screen_free(&screen);
}

TEST(the_hud_and_the_copy_keep_within_a_screen_of_any_size)
{
    static const KeyHelp KEYS[] = {{"jump", {BUTTON_SPACE}}, {0}};
    Random random = random_seeded(1, 0);
    for (int round = 0; round < 100; round++) {
        int width = (int)random_between(&random, 1, 200), height = 1 + round;
        Screen screen = screen_create(width, height);
        screen_clear(&screen, 0);
        Hud hud = {.has_crosshair = true};
        if (round % 2)
            hud = (Hud){.headline = "Lost", .detail = " a very_long_word, and more", .keys = KEYS};
        for (int line = 0; line <= HUD_LINES_MAX; line++)
            hud_add(&hud.right, HUD_GOOD, "%200d", line);
        hud_draw(&hud, &screen, height);

        size_t stride = (size_t)width + 1;
        uint32_t *display = memory_new(stride * (size_t)height, sizeof *display);
        screen_copy_xrgb(&screen, display, stride * sizeof *display);
        const uint8_t *rgb = screen.image.rgb;
        for (size_t i = 0; i < stride * (size_t)height; i++) {
            bool is_padding = i % stride == (size_t)width;
            assert_int_equal(display[i], is_padding ? 0 : rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
            rgb += is_padding ? 0 : 3;
        }
        free(display);
        screen_free(&screen);
    }
}

TEST(the_hud_names_what_the_last_shot_hit)
{
    Actor wall = {.name = "wall"};
    Scene scene = {.actors = {&wall, 1}};
    Hud none = {0}, hit = {0}, miss = {0};
    hud_add_shots(&none, &(SimtraceState){.last_shot_actor = ACTOR_NONE}, &scene);
    hud_add_shots(&hit, &(SimtraceState){.shots_fired = 2, .shots_hit = 1}, &scene);
    hud_add_shots(&miss, &(SimtraceState){.shots_fired = 1, .last_shot_actor = ACTOR_NONE}, &scene);
    assert_int_equal(none.left.count, 1);
    assert_string_equal(hit.left.items[0].text, "shots 2");
    assert_string_equal(hit.left.items[1].text, "last shot: hit wall");
    assert_string_equal(miss.left.items[1].text, "last shot: miss");
}

TEST(a_stick_rests_in_a_round_dead_zone_and_reaches_full_tilt)
{
    InputSettings input_settings = {.stick_sensitivity = 2, .dead_zone = 0.2, .invert = true};
    assert_true(
        input_settings_tilt(&input_settings, &(InputEvent){.right = 0.14, .down = -0.14}).right ==
        0);
    Tilt half = input_settings_tilt(&input_settings, &(InputEvent){.right = 0.36, .down = -0.48});
    assert_float_equal(half.right, 0.3, 1e-6);
    assert_float_equal(half.down, -0.4, 1e-6);
    Tilt corner = input_settings_tilt(&input_settings, &(InputEvent){.right = 1, .down = 1});
    assert_float_equal(corner.right, sqrt(0.5), 1e-6);
    assert_float_equal(input_settings_stick_turn(&input_settings, (Tilt){0, 1}, 0.5).down_deg, -180,
                       1e-6);
}

static Scene scene_with_cart(void)
{
    Scene scene;
    scene_init(&scene);
    scene_add(&scene, "cart", &MESH_BOX, (Vec3){0}, (Vec3){10, 10, 10}, (Material){0}, ACTOR_SOLID);
    array_push(&scene.starts, (Start){0});
    return scene;
}

static Pose cart_pose(double x_cm, double yaw_deg)
{
    return (Pose){{x_cm}, quat_from_euler_deg(0, 0, yaw_deg), {1, 1, 1}};
}

TEST(a_stored_actor_glides_between_frames_unless_it_jumps)
{
    Scene scene = scene_with_cart();
    EpisodeCursor cursor = {.loaded.episode.row = {.frame_count = 4, .spec.sim_version = 1}};
    Episode *episode = &cursor.loaded.episode;
    scene_put(&episode->scene, &scene);
    const Pose poses[] = {cart_pose(20, 350), cart_pose(40, 10), cart_pose(1000, 10)};
    RowBatch rows = {0};
    for (int32_t i = 0; i < 3; i++)
        array_push(&rows.actors, (ActorRow){.world_frame = i + 1, .change.pose = poses[i]});
    for (int32_t i = 0; i < 4; i++)
        array_push(&rows.frames, (FrameRow){i});
    episode->source = row_source_in_memory(&rows);
    require(episode_cursor_prepare(&cursor), "%s", cursor.fault.message);

    static const double MOMENTS[][2] = {{0.25, 5}, {1, 20}, {2.5, 40}, {3, 1000}, {1.5, 30}};
    InterpolatedView view;
    for (size_t i = 0; i < COUNT_OF(MOMENTS); i++) {
        require(episode_cursor_seek(&cursor, MOMENTS[i][0], false, &view), "%s",
                cursor.fault.message);
        assert_near(view.scene->actors.items[0].pose.location_cm.x, MOMENTS[i][1], 1e-9);
    }
    assert_near(view.scene->actors.items[0].axes.forward.x, 1, 1e-9);
    episode_cursor_free(&cursor);
    scene_free(&scene);
}

TEST(a_live_view_moves_evenly_although_states_are_late_or_lost)
{
    const double picture_s = 1.0 / 144, frame_cm = 20, even_cm = frame_cm * 30 * picture_s;
    Random random = random_seeded(2, 0);
    SnapshotBuffer snapshots = {0};
    Scene scene = scene_with_cart();
    Camera before = {0};
    double arrives_s = 0;
    for (int picture = 0, frame = 0; picture < 144 * 30; picture++) {
        for (; arrives_s <= picture * picture_s; frame++) {
            actor_set_pose(scene.actors.items, cart_pose(frame * frame_cm, 0));
            if (frame == 0 || !random_chance(&random, 0.05))
                snapshot_buffer_add(&snapshots, frame,
                                    (Camera){{frame * frame_cm}, 0, wrap_360_deg(frame * 5)},
                                    &scene);
            arrives_s = (frame + 1) / 30.0 + random_between(&random, -0.02, 0.02);
        }
        InterpolatedView sight = snapshot_buffer_advance(&snapshots, picture_s);
        Camera now = sight.camera;
        assert_near(sight.scene->actors.items[0].pose.location_cm.x, now.position_cm.x, 1e-6);
        double moved_cm = now.position_cm.x - before.position_cm.x;
        require(picture < 144 || fabs(moved_cm / even_cm - 1) < 0.25, "it moved %g cm", moved_cm);
        assert_float_equal(wrap_180_deg(now.yaw_deg - now.position_cm.x / 4), 0, 1e-3);
        before = now;
    }
    snapshot_buffer_add(&snapshots, 5000, (Camera){{5000 * frame_cm}}, &scene);
    assert_true(snapshot_buffer_advance(&snapshots, picture_s).camera.position_cm.x >
                4980 * frame_cm);
    snapshot_buffer_free(&snapshots);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_huge_window_is_drawn_at_a_whole_fraction_of_its_size),
        cmocka_unit_test(the_hud_and_the_copy_keep_within_a_screen_of_any_size),
        cmocka_unit_test(the_hud_names_what_the_last_shot_hit),
        cmocka_unit_test(a_stick_rests_in_a_round_dead_zone_and_reaches_full_tilt),
        cmocka_unit_test(a_stored_actor_glides_between_frames_unless_it_jumps),
        cmocka_unit_test(a_live_view_moves_evenly_although_states_are_late_or_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
