#include "common/scene/layout_hash.h"
#include "tests/unit/support/check.h"

static Scene two_boxes(void)
{
    Scene scene;
    scene_init(&scene);
    scene_add(&scene, "floor", asset_set_find_mesh(NULL, "box"), (Vec3){0, 0, -10},
              (Vec3){900, 900, 20}, (Material){0}, ACTOR_SOLID);
    scene_add(&scene, "crate", asset_set_find_mesh(NULL, "box"), (Vec3){200, 0, 50},
              (Vec3){100, 100, 100}, (Material){0}, ACTOR_SOLID);
    array_push(&scene.starts, (Start){{0, 0, 96}, 0});
    return scene;
}

// Stores hold it, and compare it with what later releases compute.
#define TWO_BOXES_HASH UINT64_C(0x006bff8359fdf841)

#define AFTER(assertion, change)                              \
    do {                                                      \
        Scene scene = two_boxes();                            \
        Actor *crate = &scene.actors.items[1];                \
        (void)crate;                                          \
        change;                                               \
        assertion(scene_layout_hash(&scene), TWO_BOXES_HASH); \
        scene_free(&scene);                                   \
    } while (0)

static void swap_actors(Scene *scene)
{
    Actor first = scene->actors.items[0];
    scene->actors.items[0] = scene->actors.items[1];
    scene->actors.items[1] = first;
}

TEST(looks_names_order_and_the_time_limit_are_not_layout)
{
    AFTER(assert_int_equal, crate->material.color.r = 9);
    AFTER(assert_int_equal, crate->material.checker_cm = 9);
    AFTER(assert_int_equal, crate->material.texture = asset_set_find_texture(NULL, "bricks"));
    AFTER(assert_int_equal, crate->flags ^= ACTOR_VISIBLE | ACTOR_CASTS_SHADOW);
    AFTER(assert_int_equal, crate->name[0] = 'g');
    AFTER(assert_int_equal, scene.sky = (Sky){0});
    AFTER(assert_int_equal, scene.time_limit_frames++);
    AFTER(assert_int_equal, swap_actors(&scene));
}

TEST(shapes_poses_starts_and_the_goal_are_layout)
{
    AFTER(assert_int_not_equal, crate->mesh = asset_set_find_mesh(NULL, "ramp"));
    AFTER(assert_int_not_equal, crate->size_cm.z++);
    AFTER(assert_int_not_equal, crate->pose.location_cm.y++);
    AFTER(assert_int_not_equal, crate->flags ^= ACTOR_BLOCKS_PAWNS);
    AFTER(assert_int_not_equal, crate->flags ^= ACTOR_TARGET);
    AFTER(assert_int_not_equal, crate->flags = ACTOR_DESTROYED);
    AFTER(assert_int_not_equal, scene.starts.items[0].yaw_deg++);
    AFTER(assert_int_not_equal, scene.goal_cm.x++);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(looks_names_order_and_the_time_limit_are_not_layout),
        cmocka_unit_test(shapes_poses_starts_and_the_goal_are_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
