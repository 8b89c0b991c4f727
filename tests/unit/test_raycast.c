// Rays against scenes, and the hierarchy that speeds up rays and sweeps.
#include "common/scene/raycast.h"
#include "common/sim/sweep.h"
#include "server/golden/test_meshes.h"
#include "tests/unit/support/walker.h"

static RayHit cast(Vec3 origin_cm, Vec3 direction, double length_cm)
{
    return scene_raycast(&scene, (Ray){origin_cm, vec3_unit(direction), length_cm},
                         ACTOR_BLOCKS_SHOTS);
}

TEST(a_ray_finds_the_nearest_face_from_either_side)
{
    add_solid(&scene, &MESH_BOX, (Vec3){900, 0, 50}, (Vec3){100, 100, 100});
    add_solid(&scene, &MESH_BOX, (Vec3){500, 0, 50}, (Vec3){100, 100, 100});
    for (int from_cm = 0; from_cm <= 500; from_cm += 500) {
        RayHit hit = cast((Vec3){from_cm, 0, 50}, (Vec3){1, 0, 0}, 2000);
        assert_int_equal(hit.actor, 2);
        assert_near(hit.distance_cm, from_cm ? 50 : 450, 1e-9);
        assert_vec3_near(hit.point_cm, from_cm ? 550 : 450, 0, 50, 1e-9);
        assert_vec3_near(hit.normal, -1, 0, 0, 1e-12);
    }
}

TEST(a_miss_ends_where_the_ray_does)
{
    RayHit hit = cast((Vec3){0, 0, 100}, (Vec3){3, 0, -4}, 124);
    assert_int_equal(hit.actor, ACTOR_NONE);
    assert_near(hit.distance_cm, 124, 0);
    assert_vec3_near(hit.point_cm, 74.4, 0, 0.8, 1e-9);
    assert_vec3_near(hit.normal, 0, 0, 0, 0);
    assert_int_equal(cast((Vec3){0, 0, 100}, (Vec3){3, 0, -4}, 126).actor, 0);
}

TEST(flags_choose_the_actors_and_the_older_wins_a_tie)
{
    for (int i = 0; i < 3; i++)
        add_solid(&scene, &MESH_BOX, (Vec3){500, 0, 50}, (Vec3){100, 100, 100});
    scene.actors.items[1].flags = ACTOR_BLOCKS_PAWNS;
    assert_int_equal(cast((Vec3){0, 0, 50}, (Vec3){1, 0, 0}, 2000).actor, 2);
}

TEST(a_stretched_and_mirrored_ramp_has_the_right_normal)
{
    Actor *ramp = add_solid(&scene, &MESH_RAMP, (Vec3){0}, (Vec3){100, 100, 100});
    actor_set_pose(ramp, (Pose){{0, 0, 150}, quat_from_euler_deg(0, 0, 90), {-4, 1, 3}});
    RayHit hit = cast((Vec3){0, -100, 1000}, (Vec3){0, 0, -1}, 2000);
    assert_near(hit.point_cm.z, 225, 1e-9);
    assert_vec3_near(hit.normal, 0, 0.6, 0.8, 1e-12);
}

TEST(no_ray_slips_between_triangles)
{
    Mesh *ball = shape_ball(24, 12);
    Actor *actor = add_solid(&scene, ball, (Vec3){0, 0, 900}, (Vec3){300, 200, 100});
    turn_actor(actor, (Vec3){10, 20, 30});
    for (uint32_t i = 0; i < ball->triangle_count; i++) {
        const uint32_t *corners = ball->triangles[i].corners;
        Vec3 a = ball->vertices[corners[0]], edge = vec3_sub(ball->vertices[corners[1]], a);
        for (int half = 0; half < 2; half++) {
            Vec3 seam_cm = actor_point_to_world(actor, vec3_along(a, edge, half * 0.5));
            Vec3 way_cm = vec3_sub(seam_cm, actor->pose.location_cm);
            assert_near(cast(actor->pose.location_cm, way_cm, 500).distance_cm, vec3_length(way_cm),
                        1e-6);
        }
    }
    mesh_destroy(ball);
}

TEST(the_hierarchy_agrees_with_trying_every_triangle)
{
    Mesh *torus = shape_torus(20, 9);
    MeshNode everything = {{{-50, -50, -50}, {50, 50, 50}}, 0, torus->triangle_count, 0};
    Mesh flat = *torus;
    flat.nodes = &everything;
    Random random = random_seeded(1, 0);
    int hits = 0;
    for (int i = 0; i < 1500; i++) {
        scene.actors.count = 0;
        Actor *actor = add_solid(&scene, torus, (Vec3){9, 8, 7}, (Vec3){500, 400, 600});
        pose_at_random(actor, &random);
        Vec3 from_cm = random_vec3(&random, -400, 400);
        Vec3 move_cm = vec3_sub(random_vec3(&random, -200, 200), from_cm);
        RayHit ray = cast(from_cm, move_cm, 600);
        SweepHit sweep = sweep_capsule(&scene, from_cm, move_cm);
        actor->mesh = &flat;
        actor_set_pose(actor, actor->pose);
        assert_near(ray.distance_cm, cast(from_cm, move_cm, 600).distance_cm, 0);
        assert_near(sweep.fraction, sweep_capsule(&scene, from_cm, move_cm).fraction, 0);
        hits += ray.actor != ACTOR_NONE;
    }
    assert_in_range(hits, 400, 1100);
    mesh_destroy(torus);
}

static Vec3 random_place(Random *random)
{
    return vec3_mul(random_vec3(random, -1500, 1500), (Vec3){1, 1, 0.1});
}

static void add_random_solid(Random *random)
{
    add_solid(&scene, &MESH_BOX, random_place(random), random_vec3(random, 10, 500));
}

static void change_at_random(Random *random)
{
    ActorId id = (ActorId)random_between(random, 0, (double)scene.actors.count - 1);
    Pose pose = pose_at(vec3_scale(random_place(random), 1.3));
    ActorBody grown = actor_body(&scene.actors.items[id]);
    grown.size_cm = random_vec3(random, 10, 900);
    if (random_chance(random, 0.3))
        add_random_solid(random);
    else if (random_chance(random, 0.5))
        scene_move(&scene, id, pose);
    else
        assert_true(scene_apply(&scene, &(ActorSnapshot){id, pose, grown}, &(AssetSet){0}));
}

TEST(the_index_agrees_with_trying_every_actor_as_they_move_grow_and_appear)
{
    static const int COUNTS[] = {1, 2, 20, 63, 64, 65, 129, 300};
    Random random = random_seeded(2, 0);
    int hits = 0;
    for (size_t round = 0; round < 5 * COUNT_OF(COUNTS); round++) {
        scene_free(&scene);
        for (int i = 0; i < COUNTS[round % COUNT_OF(COUNTS)]; i++)
            add_random_solid(&random);
        scene_index(&scene);
        for (int i = 0; i < 100; i++) {
            if (i % 10 == 9)
                change_at_random(&random);
            Scene plain = {.actors = {scene.actors.items, scene.actors.count}};
            Vec3 from_cm = vec3_scale(random_place(&random), 1.3);
            Vec3 move_cm = vec3_scale(random_place(&random), i % 2 ? 1 : 0.1);
            Ray ray = {from_cm, vec3_unit(move_cm), vec3_length(move_cm)};
            ActorId struck = scene_raycast(&scene, ray, ACTOR_BLOCKS_PAWNS).actor;
            assert_int_equal(struck, scene_raycast(&plain, ray, ACTOR_BLOCKS_PAWNS).actor);
            assert_int_equal(sweep_capsule(&scene, from_cm, move_cm).actor,
                             sweep_capsule(&plain, from_cm, move_cm).actor);
            hits += struck != ACTOR_NONE;
        }
    }
    assert_in_range(hits, 500, 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WALKER_TEST(a_ray_finds_the_nearest_face_from_either_side),
        WALKER_TEST(a_miss_ends_where_the_ray_does),
        WALKER_TEST(flags_choose_the_actors_and_the_older_wins_a_tie),
        WALKER_TEST(a_stretched_and_mirrored_ramp_has_the_right_normal),
        WALKER_TEST(no_ray_slips_between_triangles),
        WALKER_TEST(the_hierarchy_agrees_with_trying_every_triangle),
        WALKER_TEST(the_index_agrees_with_trying_every_actor_as_they_move_grow_and_appear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
