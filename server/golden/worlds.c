#include <inttypes.h>

#include "common/model/posture.h"
#include "common/render/renderer.h"
#include "common/scene/figure.h"
#include "common/scene/round_mesh.h"
#include "common/sim/grab.h"
#include "server/golden/golden.h"
#include "server/golden/lit_test_scenes.h"
#include "server/golden/test_bodies.h"
#include "server/golden/test_meshes.h"
#include "server/golden/test_rigs.h"
#include "server/golden/test_scenes.h"
#include "server/golden/textured_test_scenes.h"

#define PAWN_COUNT 3
#define FRAME_COUNT 600
#define FRAMES_PER_LINE 100
#define CROWD_SIZE 12
#define CROWD_FRAMES 60
#define BODY_COUNT 15
#define BODY_FRAMES 120
#define BODY_FRAMES_PER_LINE 40
#define CARRY_FRAMES 20

// Shows that the hashes cover eventful play.
typedef struct PlayCounts {
    int collisions, jumps, hits, misses;
    double travelled_cm;
} PlayCounts;

static uint64_t pixel_hash(const Scene *scene, Camera camera, RenderPath path, int width,
                           int height, int32_t render_version)
{
    Renderer *renderer = renderer_create(path);
    renderer_set_version(renderer, render_version);
    Image image = image_create(width, height);
    renderer_draw(renderer, scene, camera, &image);
    uint64_t hash = image_pixel_hash(&image);
    image_free(&image);
    renderer_destroy(renderer);
    return hash;
}

static void put_pixel_hash(Bytes *text, const Scene *scene, Camera camera, int width, int height)
{
    uint64_t hash = pixel_hash(scene, camera, RENDER_PATH_PORTABLE, width, height, RENDER_VERSION);
    bytes_format(text, " %dx%d %016" PRIx64, width, height, hash);
    for (RenderPath path = RENDER_PATH_PORTABLE + 1; path <= render_best_path(); path++)
        if (pixel_hash(scene, camera, path, width, height, RENDER_VERSION) != hash)
            bytes_format(text, " (the %s path differs)", render_path_name(path));
}

// These hashes are the first release's, and never change.
static void put_first_version(Bytes *text, const Scene *scene, Camera camera)
{
    bytes_format(text, " v1 %016" PRIx64,
                 pixel_hash(scene, camera, render_best_path(), 320, 180, 1));
}

static void put_view(Bytes *text, const Scene *scene, Camera camera)
{
    put_pixel_hash(text, scene, camera, 320, 180);
    put_pixel_hash(text, scene, camera, 61, 47);
    bytes_format(text, "\n");
}

static void step(World *world, Player *players, PlayCounts *counts)
{
    Action actions[PAWN_COUNT];
    Pawn before[PAWN_COUNT];
    for (int i = 0; i < PAWN_COUNT; i++) {
        actions[i] = player_act(&players[i]);
        before[i] = world->pawns.items[i];
    }
    world_step(world, actions);
    array_for_each (pawn, &world->pawns) {
        const PawnState *was = &before[pawn->id].state;
        if (!pawn->present)
            continue;
        counts->collisions += pawn->collision;
        counts->jumps += pawn->action.jump && was->grounded;
        counts->hits += pawn->action.fire && pawn->last_shot_actor != ACTOR_NONE;
        counts->misses += pawn->action.fire && pawn->last_shot_actor == ACTOR_NONE;
        counts->travelled_cm += vec3_distance(was->position_cm, pawn->state.position_cm);
    }
}

static void play(Bytes *text, World *world, const char *name, int64_t seed)
{
    bytes_format(text, "\n%s %" PRId64 " course %016" PRIx64 "\n", name, seed, world->course_hash);
    Player players[PAWN_COUNT];
    for (uint64_t i = 0; i < PAWN_COUNT; i++) {
        players[i] = (Player){random_seeded((uint64_t)seed, 10 + i), {.move_forward = 1}};
        world_spawn_pawn(world);
    }
    // A pawn that rests in a corner forgets how it came there, so every frame's hash is chained.
    Hasher states = {0};
    PlayCounts counts = {0};
    for (int frame = 1; frame <= FRAME_COUNT; frame++) {
        step(world, players, &counts);
        hasher_add(&states, world->state_hash);
        // Recorded with each row, but no part of the state.
        hasher_add_vec3(&states,
                        pawn_goal_relative_cm(&world->pawns.items[0].state, &world->scene));
        if (frame % FRAMES_PER_LINE != 0)
            continue;
        bytes_format(text, "  frames %d states %016" PRIx64, frame, hasher_finish(&states));
        put_first_version(text, &world->scene, pawn_camera(&world->pawns.items[0].state));
        put_view(text, &world->scene, pawn_camera(&world->pawns.items[0].state));
    }
    bytes_format(text, "  %d m, %d collisions, %d jumps, %d hits, %d misses\n",
                 (int)(counts.travelled_cm / 100), counts.collisions, counts.jumps, counts.hits,
                 counts.misses);
    world_destroy(world);
}

static void spin_last_actor(void *unused, World *world)
{
    (void)unused;
    ActorId id = (ActorId)world->scene.actors.count - 1;
    Pose pose = world->scene.actors.items[id].pose;
    pose.rotation = quat_from_euler_deg(20, world->frame * 0.3, atan2_deg(world->frame, 100));
    world_move_actor(world, id, pose);
}

// Version 1's built-in textures, and a smooth mesh whose triangles are large or tiny, by the view.
static void show_textures(Bytes *text)
{
    Hasher texels = {0};
    for (int i = 0; i < TEXTURE_FIRST_INDOOR; i++) {
        const Texture *texture = texture_built_in(TEXTURE_BUILT_IN_NAMES[i]);
        size_t count = (size_t)texture->level_starts[texture->level_count - 1] + 1;
        hasher_add(&texels, hash_bytes(texture->texels, count * sizeof(PackedColor), 0));
    }
    bytes_format(text, "\ntextures %016" PRIx64 "\n", hasher_finish(&texels));

    const MeshMaterial materials[] = {{{230, 120, 90}, texture_built_in("bricks")},
                                      {{90, 160, 250}}};
    Mesh *torus = sheet_mesh(sheet_torus, 60, 30, (Uv){6, 2}, materials);
    Scene scene;
    scene_init(&scene);
    build_rooms(&scene, 1, 4);
    Random random = random_seeded(1, 0);
    pose_at_random(add_solid(&scene, torus, (Vec3){400, 400, 150}, (Vec3){200, 200, 200}), &random);
    for (int view = 0; view < 4; view++) {
        bytes_format(text, "  view %d", view);
        Camera camera = {{250 - 100 * view, 250 - 90 * view, 160 + 200 * view}, -10 * view, 45};
        put_first_version(text, &scene, camera);
        put_view(text, &scene, camera);
    }
    scene_free(&scene);
    mesh_destroy(torus);
}

// With flow to another view of a later frame.
static void put_labels(Bytes *text, const Scene *scene, Camera camera)
{
    Scene next = {0};
    scene_rewind(&next, scene);
    next.clock_frames = scene->clock_frames + 6;
    WorldMoment now = {scene, camera}, later = {&next, camera};
    later.camera.position_cm.y += 40;
    later.camera.yaw_deg -= 7;
    Renderer *renderer = renderer_create(render_best_path());
    for (Sensor sensor = SENSOR_SEGMENTATION; sensor <= SENSOR_RAYS; sensor++) {
        Image image = image_create_with(61, 47, SENSOR_BIT(sensor));
        renderer_draw_moment(renderer, &now, &later, &image);
        Span data = image_sensor_data(&image, sensor);
        bytes_format(text, "  %s %016" PRIx64 "\n", SENSORS[sensor].name,
                     hash_bytes(data.data, data.size, 0));
        image_free(&image);
    }
    renderer_destroy(renderer);
    scene_free(&next);
}

// A skinned mesh in the middle of a cross-fade, and figures in many postures.
static void show_poses(Bytes *text)
{
    const MeshMaterial materials[] = {{{230, 120, 90}, texture_built_in("bricks")},
                                      {{90, 160, 250}}};
    Mesh *torus = sheet_mesh(sheet_torus, 40, 20, (Uv){6, 2}, materials);
    rig_as_chain(torus);
    Scene scene;
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){2000, 2000, 20})->flags |=
        ACTOR_RECEIVES_SHADOW;
    add_solid(&scene, torus, (Vec3){100, -100, 300}, (Vec3){200, 200, 200})->animation =
        (Animation){{TEST_CLIP_BEND, 0, 1.5, true}, {TEST_CLIP_LEAVE, -9, 0.5}, 20};
    Random random = random_seeded(2, 0);
    for (int i = 0; i < 6; i++) {
        Actor *figure = scene_add(&scene, "figure", pawn_mesh(), (Vec3){0, 110 * i - 275, 96},
                                  FIGURE_SIZE_CM, (Material){{240, 40 * i, 90}}, ACTOR_SOLID);
        Vec3 motion = random_vec3(&random, -90, 90);
        figure->posture =
            posture_pack((PostureParts){5 * motion.x, 5 * motion.y, motion.z, i == 1, i % 3 == 2});
        turn_actor(figure, (Vec3){0, 0, 70 * i});
    }
    bytes_format(text, "\nposes\n");
    for (int view = 0; view < 3; view++) {
        scene.clock_frames = 4 + 11.25 * view;
        bytes_format(text, "  view %d", view);
        put_view(text, &scene, (Camera){{-250 - 200 * view, 0, 200}, -5, 0});
    }
    put_labels(text, &scene, (Camera){{-350, 0, 150}, -5, 3});
    scene_free(&scene);
    mesh_destroy(torus);
}

// A mesh with holes, in front of itself and of rooms. One material repeats, and the other clamps.
static void show_cutouts(Bytes *text)
{
    Texture *disc = texture_disc(45, (Color){40, 200, 60});
    const MeshMaterial materials[] = {{{255, 255, 255}, disc, .alpha_cutoff = 128},
                                      {{250, 160, 250}, disc, .alpha_cutoff = 40, .clamps = true}};
    Mesh *torus = sheet_mesh(sheet_torus, 40, 20, (Uv){1.5F, 3}, materials);
    Scene scene;
    scene_init(&scene);
    build_rooms(&scene, 1, 3);
    Random random = random_seeded(2, 0);
    pose_at_random(add_solid(&scene, torus, (Vec3){400, 400, 150}, (Vec3){200, 200, 200}), &random);
    bytes_format(text, "\ncut-outs\n");
    for (int view = 0; view < 3; view++) {
        bytes_format(text, "  view %d", view);
        put_view(text, &scene,
                 (Camera){{330 - 150 * view, 330 - 140 * view, 160 + 250 * view}, -20 * view, 45});
    }
    scene_free(&scene);
    mesh_destroy(torus);
    texture_destroy(disc);
}

// Lamps and every kind of caster, with emission and vertex colours. The last views have fog.
static void show_lamps(Bytes *text)
{
    Texture *disc = texture_disc(45, (Color){240, 240, 240});
    Mesh *torus = glowing_torus(disc);
    Scene scene;
    scene_init(&scene);
    build_lit_rooms(&scene, 1, torus);
    bytes_format(text, "\nlamps\n");
    for (int view = 0; view < 4; view++) {
        if (view >= 2)
            scene.sky.fog = (Fog){{90, 100, 120}, 100, 1500 * view - 2000};
        bytes_format(text, "  view %d", view);
        put_view(text, &scene, (Camera){{-150 + 200 * view, -150, 170}, -15, 45 + 15 * view});
    }
    scene_free(&scene);
    mesh_destroy(torus);
    texture_destroy(disc);
}

// Pawns that share a start press on together. The rest of the play is the same in every version.
static void play_crowd(Bytes *text, const Mesh *mesh, int32_t sim_version)
{
    Scene scene;
    scene_init(&scene);
    build_yard(&scene, 0, mesh);
    World *world = world_create(&scene);
    world->sim_version = sim_version;
    Action actions[CROWD_SIZE];
    for (PawnId id = 0; id < CROWD_SIZE; id++) {
        world_enter_pawn(world, world_join_pawn(world));
        actions[id] = (Action){.move_forward = 1, .look_yaw = 0.1F * (float)(id % 3)};
    }
    Hasher states = {0}, pixels[RENDER_VERSION] = {0};
    for (int frame = 0; frame < CROWD_FRAMES; frame++) {
        world_step(world, actions);
        hasher_add(&states, world->state_hash);
        // From the corner of a body's bounds, where the versions disagree on whether it is hidden.
        Camera eye = pawn_camera(&world->pawns.items[frame % CROWD_SIZE].state);
        eye.position_cm = vec3_add(eye.position_cm, (Vec3){-30, -30, 0});
        for (int32_t version = 1; version <= RENDER_VERSION; version++)
            hasher_add(&pixels[version - 1],
                       pixel_hash(&world->scene, eye, render_best_path(), 16, 9, version));
    }
    bytes_format(text, "\ncrowd sim_version %d states %016" PRIx64 "\n", sim_version,
                 hasher_finish(&states));
    for (int32_t version = 1; version <= RENDER_VERSION; version++)
        bytes_format(text, "  render_version %d %016" PRIx64 "\n", version,
                     hasher_finish(&pixels[version - 1]));
    world_destroy(world);
}

// A tower of boxes, a door, and a body of each shape that flies at them. Returns the first's id.
static ActorId add_bodies(World *world)
{
    Random random = random_seeded(0, 2);
    const Mesh *const meshes[] = {&MESH_BOX, round_mesh_sphere(), round_mesh_cylinder(), &MESH_RAMP,
                                  round_mesh_capsule(25, 80)};
    ActorId first = world_next_actor_id(world);
    for (int i = 0; i < 5; i++)
        spawn_body(world, &MESH_BOX, pose_at((Vec3){0, 0, 25 + 50 * i}), (Vec3){50, 50, 50},
                   (Matter){5, PHYSICS_DEFAULT_FRICTION});
    for (int i = 5; i < BODY_COUNT - 1; i++) {
        Vec3 outward = basis_from_view(0, 40 * i).forward, angles = random_vec3(&random, 0, 360);
        Pose pose = pose_at(vec3_along((Vec3){0, 0, 20 * i}, outward, 220));
        pose.rotation = quat_from_euler_deg(angles.x, angles.y, angles.z);
        Matter matter = {i, 0.1 * (i - 4), 0.25 * (i % 4), vec3_scale(outward, -40 * i)};
        spawn_body(world, meshes[i % 5], pose, (Vec3){50, 50, i % 5 == 4 ? 80 : 50}, matter);
    }
    ActorId door = spawn_body(world, &MESH_BOX, pose_at((Vec3){0, 330, 105}), (Vec3){120, 8, 200},
                              (Matter){20, PHYSICS_DEFAULT_FRICTION, 0, {0, 150, 0}});
    physics_add_hinge(world->physics, door, &(HingeDefinition){{60, 330, 0}, {0, 0, 1}, -80, 80},
                      &(Error){0});
    return first;
}

// Pawns walk into the bodies and shoot them, and the first carries and throws one after another.
static void play_bodies(Bytes *text, const Mesh *mesh)
{
    Scene scene;
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){4000, 4000, 20});
    add_solid(&scene, mesh, (Vec3){130, 0, 10}, (Vec3){100, 100, 100});
    for (int i = 0; i < PAWN_COUNT; i++) {
        Vec3 forward = basis_from_view(0, 120 * i).forward;
        array_push(&scene.starts, (Start){vec3_along((Vec3){0, 0, 98.15}, forward, -350), 120 * i});
    }
    scene.goal_cm = (Vec3){5000, 0, 0};
    World *world = world_create(&scene);
    ActorId first = add_bodies(world);
    Player players[PAWN_COUNT];
    for (uint64_t i = 0; i < PAWN_COUNT; i++) {
        players[i] = (Player){random_seeded(0, 20 + i), {.move_forward = 0.3F}};
        world_spawn_pawn(world);
    }
    bytes_format(text, "\nbodies\n");
    Hasher states = {0};
    PlayCounts counts = {0};
    int grabs = 0;
    for (int frame = 1; frame <= BODY_FRAMES; frame++) {
        if (frame % CARRY_FRAMES == 0) {
            grab_release(world, 0, 500);
            grabs += grab_begin(world, 0, first + frame / CARRY_FRAMES);
        }
        step(world, players, &counts);
        hasher_add(&states, world->state_hash);
        if (frame % BODY_FRAMES_PER_LINE != 0)
            continue;
        bytes_format(text, "  frames %d states %016" PRIx64, frame, hasher_finish(&states));
        put_view(text, &world->scene, (Camera){{-450, 0, 350}, -35, 0});
    }
    bytes_format(text, "  %d collisions, %d hits, %d grabs, %" PRId64 " units of work\n",
                 counts.collisions, counts.hits, grabs, physics_work(world->physics));
    world_destroy(world);
}

void golden_play_worlds(Bytes *text)
{
    bytes_format(text, "SIM_VERSION %d\nRENDER_VERSION %d\n", SIM_VERSION, RENDER_VERSION);
    Scene scene;
    Mesh *torus = shape_torus(24, 12);
    for (int seed = 0; seed < 4; seed++) {
        scene_init(&scene);
        build_yard(&scene, (uint64_t)seed, torus);
        World *world = world_create(&scene);
        tick_delegate_add(&world->on_tick, spin_last_actor, NULL);
        play(text, world, "yard", seed);
    }
    for (int32_t sim_version = 1; sim_version <= SIM_VERSION; sim_version++)
        play_crowd(text, torus, sim_version);
    show_textures(text);
    show_cutouts(text);
    show_poses(text);
    show_lamps(text);
    play_bodies(text, torus);
    mesh_destroy(torus);
}
