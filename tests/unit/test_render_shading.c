// What small, simple scenes look like.
#include "common/base/hash.h"
#include "common/render/renderer.h"
#include "tests/unit/support/check.h"

#define WIDTH 160
#define HEIGHT 90

static const Material RED = {{240, 0, 0}, 0};
static const Material GREEN = {{0, 240, 0}, 0};
static const Material CHECKED = {{240, 240, 240}, 100};
static const Camera AT_ORIGIN = {{0, 0, 0}, 0, 0};

static Renderer *renderer;
static Scene scene;
static Image image;

static int set_up(void **state)
{
    (void)state;
    renderer = renderer_create(render_best_path());
    scene_init(&scene);
    image = image_create(WIDTH, HEIGHT);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    renderer_destroy(renderer);
    scene_free(&scene);
    image_free(&image);
    return 0;
}

static Actor *add_box(Vec3 centre_cm, Vec3 size_cm, Material material)
{
    return scene_add(&scene, "box", &MESH_BOX, centre_cm, size_cm, material, ACTOR_VISIBLE);
}

static uint64_t draw(Camera camera)
{
    renderer_draw(renderer, &scene, camera, &image);
    return hash_bytes(image.rgb, WIDTH * HEIGHT * 3, 0);
}

static Color color_at(int x, int y)
{
    const uint8_t *rgb = &image.rgb[3 * (y * WIDTH + x)];
    return (Color){rgb[0], rgb[1], rgb[2]};
}

static int depth_at(int x, int y)
{
    return image.depth[y * WIDTH + x];
}

static void assert_color_near(Color actual, Color expected, int tolerance)
{
    assert_near(actual.r, expected.r, tolerance);
    assert_near(actual.g, expected.g, tolerance);
    assert_near(actual.b, expected.b, tolerance);
}

// The lightest minus the darkest.
static int contrast_of_row(int y)
{
    int darkest = 255, lightest = 0;
    for (int x = 0; x < WIDTH; x++) {
        darkest = MIN(darkest, color_at(x, y).g);
        lightest = MAX(lightest, color_at(x, y).g);
    }
    return lightest - darkest;
}

static int depth_of_wall_at(double distance_cm)
{
    scene.actors.count = 0;
    add_box((Vec3){distance_cm + 50, 0, 0}, (Vec3){100, 1e7, 1e7}, RED);
    draw(AT_ORIGIN);
    // Depth is planar, so a corner has the same as the middle.
    assert_int_equal(depth_at(0, 0), depth_at(WIDTH / 2, HEIGHT / 2));
    return depth_at(0, 0);
}

TEST(positive_y_is_on_the_right_and_positive_z_is_up)
{
    add_box((Vec3){400, 200, 100}, (Vec3){20, 20, 20}, RED);
    draw(AT_ORIGIN);
    assert_int_equal(color_at(120, 25).g, 0);
    assert_int_equal(depth_at(40, 25), 0);
    assert_int_equal(depth_at(120, 65), 0);

    draw((Camera){{0, 0, 0}, 12.6, 26.6});
    assert_int_equal(color_at(WIDTH / 2, HEIGHT / 2).g, 0);
}

TEST(depth_is_rounded_and_saturates_beyond_its_range)
{
    assert_int_equal(depth_of_wall_at(100), 3277); // 3276.75
    assert_int_equal(depth_of_wall_at(300), 9830); // 9830.25
    assert_int_equal(depth_of_wall_at(1999.97), 65534);
    assert_int_equal(depth_of_wall_at(2000), 65535);
    assert_int_equal(depth_of_wall_at(4e6), 65535);
}

TEST(depth_is_zero_only_where_nothing_lies_beyond_the_near_plane)
{
    assert_int_equal(depth_of_wall_at(1.01), 33);
    assert_int_equal(depth_of_wall_at(0.99), 0);
    assert_int_equal(depth_of_wall_at(-500), 0);
}

TEST(the_camera_sees_out_of_an_actor_that_it_is_inside)
{
    add_box((Vec3){500, 0, 0}, (Vec3){100, 100, 100}, RED);
    uint64_t from_outside = draw(AT_ORIGIN);
    add_box((Vec3){0, 0, 0}, (Vec3){100, 100, 100}, GREEN);
    assert_int_equal(draw(AT_ORIGIN), from_outside);
}

TEST(hidden_and_flattened_actors_are_not_drawn)
{
    uint64_t empty = draw(AT_ORIGIN);
    add_box((Vec3){500, 0, 0}, (Vec3){100, 100, 100}, RED)->flags = ACTOR_BLOCKS_PAWNS;
    add_box((Vec3){500, 0, 0}, (Vec3){0, 100, 100}, RED);
    assert_int_equal(draw(AT_ORIGIN), empty);
}

TEST(the_older_of_two_flush_faces_is_seen)
{
    add_box((Vec3){500, 0, 0}, (Vec3){100, 900, 900}, RED);
    Camera askew = {{3, 7, 11}, 13, 17};
    uint64_t alone = draw(askew);
    add_box((Vec3){460, 30, 20}, (Vec3){20, 500, 500}, GREEN);
    assert_int_equal(draw(askew), alone);

    // Even when it is the farther one, and so is drawn later.
    scene.actors.count = 0;
    add_box((Vec3){460, 300, 0}, (Vec3){20, 100, 100}, GREEN);
    add_box((Vec3){500, 0, 0}, (Vec3){100, 900, 900}, RED);
    draw(AT_ORIGIN);
    assert_int_equal(color_at(133, HEIGHT / 2).r, 0);
}

TEST(the_sky_follows_the_view)
{
    draw((Camera){{0, 0, 0}, 89.9, 0});
    assert_color_near(color_at(WIDTH / 2, HEIGHT / 2), scene.sky.zenith, 1);
    draw((Camera){{0, 0, 0}, 270.1, 0});
    assert_color_near(color_at(WIDTH / 2, HEIGHT / 2), scene.sky.ground, 1);
    draw(AT_ORIGIN);
    assert_color_near(color_at(WIDTH / 2, HEIGHT / 2 - 1), scene.sky.horizon, 4);
    for (int y = 5; y < HEIGHT / 2; y += 5)
        assert_true(color_at(WIDTH / 2, y - 5).r < color_at(WIDTH / 2, y).r);
}

TEST(a_face_is_lighter_the_more_it_faces_the_sun)
{
    add_box((Vec3){500, 0, 0}, (Vec3){100, 100, 100}, RED);
    int previous = 241;
    for (int angle_deg = 0; angle_deg <= 180; angle_deg += 30) {
        SinCos angle = sin_cos_deg(angle_deg);
        scene.sky.sun_direction = (Vec3){-angle.cos, 0, angle.sin};
        draw(AT_ORIGIN);
        int red = color_at(WIDTH / 2, HEIGHT / 2).r;
        assert_in_range(red, angle_deg == 0 ? 240 : 100, previous - 1);
        previous = red;
    }
}

TEST(squares_have_the_size_of_the_material_even_far_from_the_origin)
{
    add_box((Vec3){0, 0, -50}, (Vec3){2e7, 2e7, 100}, CHECKED);
    // Straight down from 800 cm, a square is 10 pixels wide.
    draw((Camera){{9e6, 9e6, 800}, -90, 0});
    int light = MAX(color_at(0, 0).g, color_at(10, 0).g), dark = light - contrast_of_row(0);
    assert_true(light - dark > 20);
    bool starts_light = color_at(0, 0).g == light;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            bool like_the_first = (x / 10 + (y + 5) / 10) % 2 == 0;
            assert_near(color_at(x, y).g, like_the_first == starts_light ? light : dark, 1);
        }
    }
}

TEST(a_step_of_one_centimetre_changes_the_picture)
{
    add_box((Vec3){0, 0, -50}, (Vec3){1e6, 1e6, 100}, CHECKED);
    uint64_t before = draw((Camera){{0, 0, 160}, 0, 0});
    assert_int_not_equal(draw((Camera){{1, 0, 160}, 0, 0}), before);
    assert_int_not_equal(draw((Camera){{0, 1, 160}, 0, 0}), before);
}

TEST(the_pattern_fades_with_distance)
{
    add_box((Vec3){0, 0, -50}, (Vec3){1e6, 1e6, 100}, CHECKED);
    draw((Camera){{20, 30, 160}, 0, 10});
    int near = contrast_of_row(HEIGHT - 1);
    assert_true(near > 20);
    assert_in_range(contrast_of_row(HEIGHT / 2 + 15), 1, near - 5);
    for (int y = HEIGHT / 2; y < HEIGHT / 2 + 10; y++)
        assert_int_equal(contrast_of_row(y), 0);
}

TEST(the_pattern_moves_and_turns_with_its_actor)
{
    scene.sky.sun_direction = (Vec3){0, 0, 1};
    Actor *floor = add_box((Vec3){0, 0, -50}, (Vec3){1e4, 1e4, 100}, CHECKED);
    draw((Camera){{0, 0, 300}, -60, 0});
    uint8_t *before = memory_copy(image.rgb, WIDTH * HEIGHT * 3);
    actor_set_pose(floor, (Pose){{37, 61, -50}, quat_from_euler_deg(0, 0, 25), {1, 1, 1}});
    draw((Camera){{37, 61, 300}, -60, 25});
    for (int i = 0; i < WIDTH * HEIGHT * 3; i++)
        assert_near(image.rgb[i], before[i], 1);
    free(before);
}

TEST(the_pixel_hash_is_the_documented_one)
{
    uint8_t rgb[] = {1, 2, 3, 4, 5, 6};
    uint16_t depth[] = {0x1234, 0xffff};
    // From Python's xxhash, by the recipe in docs/reference/images.md.
    assert_int_equal(image_pixel_hash(&(Image){2, 1, .pixels = {rgb, depth}}), 0xbc45fe4d603c9214);
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(positive_y_is_on_the_right_and_positive_z_is_up),
        SCENE_TEST(depth_is_rounded_and_saturates_beyond_its_range),
        SCENE_TEST(depth_is_zero_only_where_nothing_lies_beyond_the_near_plane),
        SCENE_TEST(the_camera_sees_out_of_an_actor_that_it_is_inside),
        SCENE_TEST(hidden_and_flattened_actors_are_not_drawn),
        SCENE_TEST(the_older_of_two_flush_faces_is_seen),
        SCENE_TEST(the_sky_follows_the_view),
        SCENE_TEST(a_face_is_lighter_the_more_it_faces_the_sun),
        SCENE_TEST(squares_have_the_size_of_the_material_even_far_from_the_origin),
        SCENE_TEST(a_step_of_one_centimetre_changes_the_picture),
        SCENE_TEST(the_pattern_fades_with_distance),
        SCENE_TEST(the_pattern_moves_and_turns_with_its_actor),
        SCENE_TEST(the_pixel_hash_is_the_documented_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
