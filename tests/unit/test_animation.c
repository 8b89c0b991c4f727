// Rigs: skinning, how posed meshes are drawn, the built-in figure, and the Lua that plays clips.
#include <stdio.h>

#include "common/asset/cooked_rig.h"
#include "common/model/posture.h"
#include "common/render/poser.h"
#include "common/render/renderer.h"
#include "common/scene/figure.h"
#include "common/sim/grab.h"
#include "server/golden/test_bodies.h"
#include "server/golden/test_rigs.h"
#include "server/golden/test_scenes.h"
#include "server/golden/textured_test_scenes.h"
#include "tests/unit/support/script_checks.h"

#define WIDTH 96
#define HEIGHT 72

static Mesh *torus;

static int make_torus(void **state)
{
    static const MeshMaterial MATERIALS[] = {{{255, 255, 255}}, {{255, 255, 255}}};
    (void)state;
    torus = sheet_mesh(sheet_torus, 24, 12, (Uv){1, 1}, MATERIALS);
    rig_as_chain(torus);
    return 0;
}

static int destroy_torus(void **state)
{
    (void)state;
    mesh_destroy(torus);
    return 0;
}

static bool holds(const Bounds *bounds, Vec3 point)
{
    return bounds_overlap(bounds, &(Bounds){point, point});
}

static Image draw(const Scene *scene, int32_t render_version)
{
    Renderer *renderer = renderer_create(render_best_path());
    renderer_set_version(renderer, render_version);
    Image image = image_create(WIDTH, HEIGHT);
    image_add_sensors(&image, SENSOR_BIT(SENSOR_SEGMENTATION));
    renderer_draw(renderer, scene, (Camera){{-300, 0, 250}, -25, 0}, &image);
    renderer_destroy(renderer);
    return image;
}

static uint64_t hash_of_view(const Scene *scene, int32_t render_version)
{
    Image image = draw(scene, render_version);
    uint64_t hash = image_pixel_hash(&image);
    image_free(&image);
    return hash;
}

static Actor *put_on_floor(Scene *scene, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm)
{
    scene_init(scene);
    scene_add(scene, "floor", &MESH_BOX, (Vec3){0, 0, -5}, (Vec3){3000, 3000, 10},
              (Material){{200, 200, 200}}, ACTOR_VISIBLE | ACTOR_RECEIVES_SHADOW);
    return scene_add(scene, "it", mesh, centre_cm, size_cm, (Material){{250, 90, 60}}, ACTOR_SOLID);
}

// Posed meshes

// At rest it is out of view. Its first joint brings it in, and turns all of it.
TEST(a_pose_is_drawn_like_the_same_mesh_moved_there)
{
    Joint *root = torus->rig->joints.items;
    Quat turn = quat_from_euler_deg(70, 0, 0);
    root->rest.rotation = turn;
    Scene posed, moved;
    Vec3 size_cm = {200, 200, 200};
    put_on_floor(&posed, torus, (Vec3){0, -800, 120}, size_cm)->animation.current =
        (ClipPlayback){TEST_CLIP_LEAVE, 10, 1};
    posed.clock_frames = 100;
    Actor *plain = put_on_floor(&moved, torus, (Vec3){0, 0, 120}, size_cm);
    actor_set_pose(plain, (Pose){plain->pose.location_cm, turn, {1, 1, 1}});
    Image got = draw(&posed, RENDER_VERSION), expected = draw(&moved, RENDER_VERSION);
    root->rest.rotation = QUAT_IDENTITY;

    int shown = 0, wrong = 0, recoloured = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        shown += expected.segments[i] == actor_segment(1);
        wrong +=
            got.segments[i] != expected.segments[i] || abs(got.depth[i] - expected.depth[i]) > 1;
        recoloured += abs(got.rgb[3 * i] - expected.rgb[3 * i]) > 2;
    }
    assert_in_range(shown, 300, WIDTH * HEIGHT);
    assert_in_range(wrong, 0, 3);       // floats may round an edge the other way
    assert_in_range(recoloured, 0, 20); // a posed mesh has a coarser shadow map
    image_free(&got);
    image_free(&expected);
    scene_free(&posed);
    scene_free(&moved);
}

static void check_bounds(const Scene *scene)
{
    const Actor *actor = scene_actor(scene, 1);
    Poser poser = {0};
    poser_start(&poser, scene, RENDER_VERSION);
    Bounds bounds = *poser_bounds(&poser, actor);
    const Actor *drawn = poser_actor(&poser, actor);
    const Mesh *mesh = drawn->mesh;
    assert_ptr_not_equal(mesh, actor->mesh);
    for (const MeshNode *node = mesh->nodes; node < mesh->nodes + mesh->node_count; node++) {
        for (uint32_t i = 0; i < 3 * node->triangle_count; i++) {
            Vec3 vertex =
                mesh->vertices[mesh->triangles[node->first_triangle + i / 3].corners[i % 3]];
            require(holds(&node->bounds, vertex) &&
                        holds(&bounds, actor_point_to_world(drawn, vertex)),
                    "(%g, %g, %g) is outside", vertex.x, vertex.y, vertex.z);
        }
    }
    poser_free(&poser);
}

TEST(every_pose_stays_within_the_bounds_that_cull_it)
{
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 1500; i++) {
        Scene scene;
        Actor *actor =
            put_on_floor(&scene, i < 100 ? torus : pawn_mesh(), (Vec3){0}, FIGURE_SIZE_CM);
        if (i < 100)
            pose_at_random(actor, &random);
        actor->animation = (Animation){{TEST_CLIP_BEND, 0, 1, true}, {TEST_CLIP_LEAVE, 0, 1}, 40};
        actor->posture = (Posture)random_between(&random, INT32_MIN, INT32_MAX);
        scene.clock_frames = random_between(&random, 0, 60);
        check_bounds(&scene);
        scene_free(&scene);
    }
}

TEST(a_pose_beyond_any_world_is_drawn_at_rest)
{
    Scene scene;
    Actor *actor = put_on_floor(&scene, torus, (Vec3){0, 0, 120}, (Vec3){200, 200, 200});
    actor->flags &= ~ACTOR_CASTS_SHADOW; // an animated actor has a coarser shadow map
    uint64_t at_rest = hash_of_view(&scene, RENDER_VERSION);
    actor->animation.current = (ClipPlayback){TEST_CLIP_BEND, -20, 1};
    assert_true(hash_of_view(&scene, RENDER_VERSION) != at_rest);
    double *scale = &torus->rig->joints.items[0].rest.scale.x;
    const double scales[] = {1e30, INFINITY, NAN};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        *scale = scales[i];
        assert_true(hash_of_view(&scene, RENDER_VERSION) == at_rest);
    }
    *scale = 1;
    scene_free(&scene);
}

TEST(actors_past_the_limit_are_at_rest_whichever_is_asked_for_first)
{
    Scene scene;
    scene_init(&scene);
    while (scene.actors.count * torus->triangle_count <= POSED_TRIANGLES_MAX)
        add_solid(&scene, torus, (Vec3){0}, (Vec3){1, 1, 1})->animation.current.clip = 1;
    Poser poser = {0};
    poser_start(&poser, &scene, RENDER_VERSION);
    const Actor *first = scene.actors.items, *last = first + scene.actors.count - 1;
    assert_ptr_equal(poser_actor(&poser, last), last);
    assert_ptr_not_equal(poser_actor(&poser, first), first);
    poser_free(&poser);
    scene_free(&scene);
}

TEST(a_fade_mixes_the_clips_and_a_loop_wraps)
{
    Animation animation = {{TEST_CLIP_LEAVE, 0, 1, true}};
    Pose poses[INFLUENCE_BONES], scratch[INFLUENCE_BONES];
    animation_sample(&animation, torus->rig, 75, poses, scratch);
    assert_near(poses[0].location_cm.y, 1, 1e-12);
    animation_play(&animation, torus->rig, (PlayRequest){.fade_frames = 20}, 70);
    animation_sample(&animation, torus->rig, 75, poses, scratch);
    assert_near(poses[0].location_cm.y, 0.75, 1e-12);
    assert_true(!animation_is_at_rest(&animation, 89) && animation_is_at_rest(&animation, 90));
}

// The cooked section

static const char *read_back(const Rig *rig, const StoredSkin *skin, size_t bytes_cut)
{
    static Error error;
    Bytes section = {0};
    cooked_rig_write(rig, skin, &section);
    Mesh *mesh = mesh_create("a", (Vec3[3]){0}, 3, &(Triangle){{0, 1, 2}}, 1);
    error.message[0] = 0;
    cooked_rig_read((Span){section.items, section.count - bytes_cut}, 1, 1, (VertexSource[3]){0},
                    mesh, &error);
    assert_true((mesh->rig != NULL) == (error.message[0] == 0));
    mesh_destroy(mesh);
    array_free(&section);
    return error.message;
}

#define assert_refused(field, value, fault)               \
    do {                                                  \
        __typeof__(field) before = (field);               \
        (field) = (value);                                \
        const char *message = read_back(rig, &skin, 0);   \
        (field) = before;                                 \
        assert_contains(message, fault " of its rig is"); \
    } while (0)

TEST(a_damaged_rig_is_refused)
{
    const Rig *rig = torus->rig;
    Influence influence = {{3}, {WEIGHT_ONE}};
    uint32_t first_bone = 0;
    StoredSkin skin = {{&influence, 1}, {&first_bone, 1}};
    assert_string_equal(read_back(rig, &skin, 0), "");
    assert_contains(read_back(rig, &skin, 1), "a count");
    assert_refused(rig->joints.items[1].parent, 1, "a joint");
    assert_refused(rig->bones.items[0].joint, 4, "a joint");
    assert_refused(rig->clips.items[1].channel_count, 2, "a clip");
    assert_refused(rig->clips.items[0].duration_s, NAN, "a clip");
    assert_refused(rig->clips.items[0].name[0], '\n', "a clip");
    assert_refused(rig->channels.items[0].joint, 4, "a key");
    assert_refused(rig->channels.items[3].key_count, 3, "a key");
    assert_refused(rig->keys.items[1].time_s, -1, "a key");
    assert_refused(influence.weights[1], 1, "a weight");
    assert_refused(first_bone, 1, "a weight");
    assert_refused(first_bone, UINT32_MAX, "a weight");
}

// The figure

TEST(a_posture_keeps_each_part_to_its_step)
{
    assert_int_equal(posture_of_pawn(&(PawnState){.grounded = true}, false), 0);
    PawnState pawn = {.velocity_cm_s = {210, 9000, 0}, .pitch_deg = 329, .yaw_deg = 90};
    PostureParts parts = posture_unpack(posture_of_pawn(&pawn, true));
    assert_true(parts.forward_cm_s == 600 && parts.right_cm_s == -200 && parts.pitch_deg == -30);
    assert_true(parts.is_airborne && parts.is_carrying);
}

// In centimetres, in the figure's axes.
static Affine place_joint(PostureParts parts, double clock_frames, FigureJoint joint)
{
    Pose poses[FIGURE_JOINT_COUNT];
    Affine placed[FIGURE_JOINT_COUNT], to_cm = figure_mesh()->rig->bones.items[0].inverse_bind;
    figure_pose(posture_pack(parts), clock_frames, 0, poses);
    rig_place_joints(figure_mesh()->rig, poses, placed);
    return affine_compose(&to_cm, &placed[joint]);
}

TEST(a_planted_foot_does_not_slide)
{
    const PostureParts motions[] = {{120}, {600}, {-400}, {0, 320}, {400, -400}};
    for (const PostureParts *parts = motions; parts < motions + COUNT_OF(motions); parts++) {
        Vec3 move_cm = vec3_sub(place_joint(*parts, 2, FIGURE_ANKLE).origin,
                                place_joint(*parts, 1, FIGURE_ANKLE).origin);
        assert_vec3_near(vec3_scale(move_cm, -FRAMES_PER_SECOND), parts->forward_cm_s,
                         parts->right_cm_s, 0, 1);
    }
}

TEST(the_figure_looks_and_points_along_its_view)
{
    PostureParts parts = {.right_cm_s = 400, .pitch_deg = 30};
    Vec3 view = basis_from_view(30, 0).forward;
    assert_true(vec3_dot(place_joint(parts, 3, FIGURE_HEAD).axes.forward, view) > 0.99);
    assert_true(vec3_dot(place_joint(parts, 3, FIGURE_ELBOW + FIGURE_RIGHT).axes.up, view) < -0.99);
    assert_true(place_joint((PostureParts){.is_carrying = true}, 0, FIGURE_ELBOW).origin.x > 20);
}

TEST(version_1_draws_the_capsule_in_any_posture)
{
    Scene scene;
    Actor *actor = put_on_floor(&scene, pawn_mesh(), (Vec3){0, 0, 96}, FIGURE_SIZE_CM);
    uint64_t capsule = hash_of_view(&scene, 1), standing = hash_of_view(&scene, 2);
    scene.clock_frames = 7;
    assert_true(hash_of_view(&scene, 2) == standing);
    actor->posture = posture_pack((PostureParts){600});
    assert_true(hash_of_view(&scene, 1) == capsule && hash_of_view(&scene, 2) != standing);
    scene_free(&scene);
}

TEST(a_body_has_its_pawns_posture_from_version_2)
{
    for (int32_t version = 1; version <= SIM_VERSION; version++) {
        Scene scene;
        put_on_floor(&scene, &MESH_BOX, (Vec3){0, 0, -5}, (Vec3){3000, 3000, 10});
        array_push(&scene.starts, (Start){{0, 0, 98.15}, 30});
        scene.goal_cm.x = 9000;
        World *world = world_create(&scene);
        world->sim_version = version;
        world_enter_pawn(world, world_join_pawn(world));
        for (int frame = 0; frame < 20; frame++)
            world_step(world, &FORWARD);
        const Actor *body = scene_actor(&world->scene, world->pawns.items[0].body);
        assert_int_equal(body->posture, version == 1 ? 0 : posture_pack((PostureParts){600}));
        if (version > 1) {
            Pose ahead = pose_at(vec3_add(body->pose.location_cm, (Vec3){130, 75, 50}));
            ActorId box = spawn_body(world, &MESH_BOX, ahead, (Vec3){30, 30, 30}, (Matter){5});
            assert_true(grab_begin(world, 0, box));
            world_step(world, &IDLE);
            body = scene_actor(&world->scene, world->pawns.items[0].body);
            assert_true(posture_unpack(body->posture).is_carrying);
        }
        world_destroy(world);
    }
}

// Lua

// `It` has the rigged mesh, and `show` prints what it plays.
static void open_with_tick(const char *statements)
{
    static char text[1000];
    static const ScriptFile files[] = {{"main.lua", text}, {NULL}};
    snprintf(text, sizeof text,
             "function Build() World:AddStart(FVector(0,0,96)) It = World:SpawnBox{ Name = 'it',"
             " Solid = false } end function show() local a = It:GetAnimation() print(a and"
             " ('%%s %%.1f %%s'):format(a.Name, a.Time * 30, a.Finished)) end"
             " function Tick() local frame = World:GetFrame() %s end",
             statements);
    script_open(files);
    scene_actor(&scripted.world->scene, 0)->mesh = torus;
}

TEST(playing_a_clip_in_every_frame_neither_restarts_nor_stores_it)
{
    open_with_tick("It:PlayAnimation('bend') show()");
    step(3, IDLE);
    assert_events("bend 0.0 false\nbend 1.0 false\nbend 2.0 false\n");
    assert_int_equal(world_find_moved(scripted.world, 0)->body_frame, 0);
    assert_int_equal(scripted_actor(&scripted, "it")->animation.fade_frames, 0);
}

TEST(a_change_of_speed_does_not_jump)
{
    open_with_tick(
        "It:PlayAnimation('bend', { Speed = ({ 20, 20, 0, 0.5, -1 })[frame + 1] }) show()");
    step(6, IDLE);
    assert_events("bend 0.0 false\nbend 20.0 false\nbend 10.0 false\nbend 10.0 false\n"
                  "bend 10.5 false\nbend 9.5 false\n");
}

TEST(a_clip_that_does_not_loop_holds_its_end_until_it_restarts_or_stops)
{
    open_with_tick("if frame == 4 then It:StopAnimation{ Fade = 1 } else It:PlayAnimation('leave',"
                   " { Loop = false, Speed = -40, Restart = frame == 3 }) end show()");
    step(5, IDLE);
    assert_events("leave 60.0 false\nleave 20.0 false\nleave 0.0 true\nleave 60.0 false\nnil\n");
    const Animation *animation = &scripted_actor(&scripted, "it")->animation;
    assert_true(animation->previous.clip == TEST_CLIP_LEAVE && animation->fade_frames == 30);
}

TEST(clips_are_listed_and_mistakes_are_explained)
{
    open_with_tick("for _, clip in ipairs(It:GetAnimations()) do print(clip.Name, clip.Length) end"
                   " print(select(2, pcall(It.PlayAnimation, It, 'Leave')))"
                   " print(select(2, pcall(It.PlayAnimation, It, 'bend', { Speed = 0/0 })))"
                   " print(select(2, pcall(It.PlayAnimation, World:GetPawns()[1], 'bend')))"
                   " It:Destroy() It:PlayAnimation('bend')");
    step(1, IDLE);
    const char *events = scripted_take_events(&scripted);
    assert_contains(events, "bend\\t1.0\nleave\\t2.0\n");
    assert_contains(events, "It has leave, bend\n");
    assert_contains(events, "Speed is NaN");
    assert_contains(events, "this actor has none");
    assert_false(animation_is_set(&scene_actor(&scripted.world->scene, 0)->animation));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pose_is_drawn_like_the_same_mesh_moved_there),
        cmocka_unit_test(every_pose_stays_within_the_bounds_that_cull_it),
        cmocka_unit_test(a_pose_beyond_any_world_is_drawn_at_rest),
        cmocka_unit_test(actors_past_the_limit_are_at_rest_whichever_is_asked_for_first),
        cmocka_unit_test(a_fade_mixes_the_clips_and_a_loop_wraps),
        cmocka_unit_test(a_damaged_rig_is_refused),
        cmocka_unit_test(a_posture_keeps_each_part_to_its_step),
        cmocka_unit_test(a_planted_foot_does_not_slide),
        cmocka_unit_test(the_figure_looks_and_points_along_its_view),
        cmocka_unit_test(version_1_draws_the_capsule_in_any_posture),
        cmocka_unit_test(a_body_has_its_pawns_posture_from_version_2),
        SCRIPT_TEST(playing_a_clip_in_every_frame_neither_restarts_nor_stores_it),
        SCRIPT_TEST(a_change_of_speed_does_not_jump),
        SCRIPT_TEST(a_clip_that_does_not_loop_holds_its_end_until_it_restarts_or_stops),
        SCRIPT_TEST(clips_are_listed_and_mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, make_torus, destroy_torus);
}
