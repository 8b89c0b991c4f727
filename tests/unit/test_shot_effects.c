// Muzzle flashes and bullet marks.
#include "common/render/renderer.h"
#include "common/scene/shot_shapes.h"
#include "tests/unit/support/script_checks.h"

#define WALL_AT(x) \
    "Wall = World:SpawnBox{ Name = 'wall', Location = V(" #x "+10,0,0), Size = V(20,9000,900) }"

static const Action FIRE = {.fire = true};

static int count_shown(uint32_t flag)
{
    int count = 0;
    array_for_each (actor, &scripted.world->scene.actors)
        count += (actor->flags & flag) && actor_has_volume(actor);
    return count;
}

static int count_pixels(PawnId viewer, const char *name)
{
    Renderer *renderer = renderer_create(render_best_path());
    Image image = image_create(160, 120);
    image_add_sensors(&image, 1 << SENSOR_SEGMENTATION);
    renderer_draw(renderer, &scripted.world->scene, pawn_camera(&pawn(viewer)->state), &image);
    int count = 0;
    for (int i = 0; i < 160 * 120; i++)
        count += image.segments[i] == actor_segment(scripted_actor(&scripted, name)->id);
    image_free(&image);
    renderer_destroy(renderer);
    return count;
}

TEST(a_world_that_does_not_ask_gets_none)
{
    OPEN(SCENARIO(WALL_AT(300), ""));
    step(2, FIRE);
    assert_int_equal(scripted.world->scene.actors.count, 2);
}

TEST(the_shooter_sees_a_flash_for_three_frames_and_the_mark_stays)
{
    OPEN(SCENARIO("World:ShowShots() " WALL_AT(300), ""));
    step(1, FIRE);
    assert_in_range(count_pixels(0, "shot_flash_0"), 100, 900);
    step(FLASH_FRAMES - 1, IDLE);
    assert_int_equal(count_shown(ACTOR_SHOT_FLASH), 1);
    step(1, IDLE);
    assert_int_equal(count_pixels(0, "shot_flash_0"), 0);
    assert_in_range(count_pixels(0, "shot_mark_0"), 2, 12);
    const Actor *mark = scripted_actor(&scripted, "shot_mark_0");
    Vec3 expected_cm = {300, 0, pawn_camera(&pawn(0)->state).position_cm.z};
    assert_true(vec3_distance(mark->pose.location_cm, expected_cm) < 0.5);
    step(1, FIRE);
    assert_int_equal(pawn(0)->last_shot_actor, scripted_actor(&scripted, "wall")->id);
    assert_int_equal(count_shown(ACTOR_SHOT_MARK), 1);
}

TEST(a_flash_stays_on_the_shooters_side_of_a_wall)
{
    OPEN(SCENARIO("World:ShowShots() " WALL_AT(37), ""));
    step(1, FIRE);
    assert_true(scripted_actor(&scripted, "shot_flash_0")->bounds.max.x < 37);
    assert_in_range(count_pixels(0, "shot_flash_0"), 100, 900);
}

TEST(marks_are_reused_and_scripts_never_see_them)
{
    OPEN(SCENARIO("World:ShowShots() " WALL_AT(300),
                  "function Tick() assert(#World:GetActors() == 2)"
                  " assert(not World:FindActor('shot_mark_0')) end"));
    step(2 * SHOT_MARKS_MAX, (Action){.look_yaw = 0.2F, .fire = true});
    assert_int_equal(count_shown(ACTOR_SHOT_MARK), SHOT_MARKS_MAX);
    assert_int_equal(scripted.world->scene.next_id, 2 + 1 + SHOT_MARKS_MAX);
    assert_events("");
}

TEST(a_mark_goes_when_its_surface_moves_or_goes_but_outlasts_a_restyle)
{
    OPEN(SCENARIO("World:ShowShots() " WALL_AT(300),
                  "function Tick() local frame = World:GetFrame()"
                  " if frame == 1 then Wall:SetStyle{ Color = '#ff0000' } end"
                  " if frame == 2 or frame == 3 then Wall:AddWorldLocation(V(5,0,0)) end"
                  " if frame == 5 then Wall:Destroy() end end"));
    const int expected[] = {1, 1, 0, 0, 1, 0};
    for (size_t frame = 0; frame < COUNT_OF(expected); frame++) {
        step(1, frame == 1 ? IDLE : FIRE);
        assert_int_equal(count_shown(ACTOR_SHOT_MARK), expected[frame]);
    }
}

TEST(another_client_has_the_flash_where_the_world_has_it_until_the_pawn_leaves)
{
    OPEN(SCENARIO("World:ShowShots() " WALL_AT(300), ""));
    World *world = scripted.world;
    Scene seen = {0};
    Snapshot snapshot = {0};
    scene_rewind(&seen, &world->scene);
    world_enter_pawn(world, world_join_pawn(world));
    for (int frame = 0; frame < 12; frame++) {
        if (frame == 9)
            world_end_pawn(world, 1, END_TIMEOUT);
        step(1, (Action){.move_right = 0.7F, .look_yaw = 0.3F, .fire = frame % 4 == 0});
        world_snapshot_for(world, 0, world->frame - 1, &snapshot);
        assert_true(snapshot_apply(&snapshot, &seen, NULL));
        assert_int_equal(seen.actors.count, world->scene.actors.count);
        array_for_each (actor, &world->scene.actors) {
            const Actor *copy = scene_actor(&seen, actor->id);
            assert_true(pose_is_same(&copy->pose, &actor->pose) && copy->flags == actor->flags);
        }
        assert_int_equal(count_shown(ACTOR_SHOT_FLASH), frame % 4 == 3 ? 0 : frame < 9 ? 2 : 1);
    }
    snapshot_free(&snapshot);
    scene_free(&seen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_world_that_does_not_ask_gets_none),
        SCRIPT_TEST(the_shooter_sees_a_flash_for_three_frames_and_the_mark_stays),
        SCRIPT_TEST(a_flash_stays_on_the_shooters_side_of_a_wall),
        SCRIPT_TEST(marks_are_reused_and_scripts_never_see_them),
        SCRIPT_TEST(a_mark_goes_when_its_surface_moves_or_goes_but_outlasts_a_restyle),
        SCRIPT_TEST(another_client_has_the_flash_where_the_world_has_it_until_the_pawn_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
