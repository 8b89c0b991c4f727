// Worlds that spawn and destroy without end: what they keep, and what others see of them.
#include "common/base/random.h"
#include "common/codec/scene_codec.h"
#include "common/model/keyframe.h"
#include "common/render/renderer.h"
#include "common/script/runtime/runtime.h"
#include "tests/unit/support/script_checks.h"

static const char SHELL[] = "World.OnShots:Add(function() print(MyActor) end)"
                            "StartCoroutine(function() coroutine.yield(1000) end)"
                            "function OnOverlap() end "
                            "function Tick() MyActor:Destroy() end";

static size_t lua_bytes(void)
{
    lua_gc(scripted.host->lua, LUA_GCCOLLECT);
    return sandbox_memory_bytes(scripted.host->sandbox);
}

TEST(a_world_that_fires_scripted_shells_keeps_no_more_as_time_passes)
{
    OPEN(SCENARIO("",
                  "function Tick() for i = 1, 20 do"
                  "  World:SpawnTrigger{ Location = V(500, 200 * i, 500), Script = 'shell.lua' }"
                  " end end"),
         {"shell.lua", SHELL});
    step(256, IDLE);
    const World *world = scripted.world;
    size_t early_bytes = lua_bytes(), early_slots = world->scene.actors.count;
    step(768, IDLE);
    assert_events("");
    assert_true(world->scene.next_id > SCENE_ACTORS_MAX);
    assert_int_equal(world->scene.actors.count, early_slots);
    assert_int_equal(world->moved_actors.count, early_slots - 1);
    assert_in_range(scripted.host->scripts.count + scripted.host->ended_scripts.count, 20, 41);
    assert_in_range(lua_bytes(), 0, early_bytes * 3 / 2);

    // Only the newest shells listen, though they have the memory of earlier ones' scripts.
    step(1, (Action){.fire = true});
    int lines = 0;
    for (const char *text = scripted_take_events(&scripted); *text; text++)
        lines += *text == '\n';
    assert_int_equal(lines, 20);
}

TEST(a_stale_handle_reads_as_before_and_changes_nothing)
{
    OPEN(
        SCENARIO(
            "",
            "local function show() print(old, name, old:IsValid(), old:GetLocation().X,"
            "  old:GetStyle().Color[1], old.Data.n, part:GetOwner() == old, part:GetSceneId(),"
            "  old:GetRootComponent() == part, old:GetName() == name, lone_name) end "
            "function Tick() local frame = World:GetFrame()"
            "  if frame == 0 then"
            "    old = World:SpawnBox{ Location = V(700, 0, 0), Color = {9, 9, 9}, Data = {n = 5} }"
            "    name, part = old:GetName(), old:GetRootComponent()"
            "    local lone = World:SpawnTrigger{ Name = 'lone' } lone_name = lone:GetName()"
            "    World:SpawnBox{ Name = 'heir', Location = V(800, 0, 0) }"
            "    old:Destroy() lone:Destroy() show()"
            "    for _ = 1, 300 do World:SpawnTrigger{}:Destroy() end"
            "  elseif frame == 70 then"
            "    old:SetLocation(V(1, 2, 3)) old:SetStyle{ Color = {1, 1, 1} } old:Destroy()"
            "    old:AttachScript('shell.lua') show() print(#World:GetActors())"
            "  end end"),
        {"shell.lua", SHELL});
    step(1, IDLE);
    assert_events("box_1\\tbox_1\\tfalse\\t700.0\\t9\\t5\\ttrue\\t1\\ttrue\\ttrue\\tlone\n");
    step(69, IDLE);
    lua_bytes();
    step(3, IDLE);
    assert_events("box_1\\tbox_1\\tfalse\\t700.0\\t9\\t5\\ttrue\\t1\\ttrue\\ttrue\\tlone\n2\n");
    const Actor *heir = scripted_actor(&scripted, "heir");
    assert_int_equal(scene_slot(&scripted.world->scene, heir), 1);
    assert_near(heir->pose.location_cm.x, 800, 0);
    assert_int_equal(heir->material.color.r, 200);
}

TEST(the_limit_counts_live_actors)
{
    OPEN(SCENARIO("for _ = 1, 16000 do last = World:SpawnTrigger{} end",
                  "function Tick() for _ = 1, 383 do World:SpawnTrigger{} end"
                  "  print(select(2, pcall(World.SpawnTrigger, World, {})))"
                  "  last:Destroy() print(World:SpawnTrigger{}) end"));
    step(1, IDLE);
    assert_events("a world may have at most 16384 actors at once. Destroy some\ntrigger_16384\n");
}

// A world without scripts, in which boxes come and go on a few places, so that rays and pixels tie.

#define PLACES 5
#define LIVE_BOXES 24

static World *open_yard(Scene *built)
{
    Scene scene;
    scene_init(&scene);
    for (int i = 0; i < 2; i++)
        scene_add(&scene, "floor", &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){4000, 4000, 20},
                  (Material){{90, 90, 90}}, ACTOR_SOLID);
    array_push(&scene.starts, (Start){{0, 0, 96}});
    *built = (Scene){.sky = scene.sky};
    scene_rewind(built, &scene);
    World *world = world_create(&scene);
    world->goal_ends = false;
    world_spawn_pawn(world);
    return world;
}

static Pose random_place(Random *random)
{
    return pose_at((Vec3){600, 150 * floor(random_between(random, 0, PLACES)) - 300, 150});
}

static ActorId spawn(World *world, Random *random)
{
    Material paint = {{(uint8_t)random_between(random, 0, 255)}};
    Actor box = {"box", &MESH_BOX,   {100, 100, 100},
                 paint, ACTOR_SOLID, .pose = random_place(random)};
    return world_spawn_actor(world, &box);
}

static void destroy(World *world, ActorId id)
{
    world_restyle_actor(world, id, scene_actor(&world->scene, id)->material, ACTOR_DESTROYED);
}

static uint64_t hash_live_actors(const Scene *scene)
{
    Hasher hasher = {0};
    array_for_each (actor, &scene->actors) {
        if (!(actor->flags & ACTOR_DESTROYED)) {
            hasher_add(&hasher, (uint64_t)actor->id);
            actor_hash(actor, &hasher);
        }
    }
    return hasher_finish(&hasher);
}

static void assert_same_look(const Scene *scene, const Scene *expected, Renderer *renderer)
{
    Image images[2];
    for (int i = 0; i < 2; i++) {
        images[i] = image_create(32, 18);
        image_add_sensors(&images[i], 1U << SENSOR_SEGMENTATION);
        renderer_draw(renderer, i ? scene : expected, (Camera){{0, 0, 150}}, &images[i]);
    }
    assert_int_equal(image_pixel_hash(&images[0]), image_pixel_hash(&images[1]));
    assert_memory_equal(images[0].segments, images[1].segments, sizeof(uint16_t) * 32 * 18);
    Ray ahead = {{0, 0, 150}, {1, 0, 0}, 1000};
    ActorId hit = scene_raycast(scene, ahead, ACTOR_BLOCKS_SHOTS).actor;
    assert_int_equal(hit, scene_raycast(expected, ahead, ACTOR_BLOCKS_SHOTS).actor);
    if (hit != ACTOR_NONE)
        assert_int_equal(images[1].segments[9 * 32 + 16], actor_segment(hit));
    image_free(&images[0]);
    image_free(&images[1]);
}

static void send_snapshot(const World *world, int32_t since_frame, Snapshot *snapshot)
{
    Bytes bytes = {0};
    Document document;
    bool failed = false;
    world_snapshot(world, since_frame, snapshot);
    snapshot_put(&bytes, snapshot);
    snapshot->complete_from = snapshot->complete_end = 0;
    assert_true(document_parse(&document, bytes_span(&bytes), &(Error){0}));
    snapshot_read(&(Cursor){&document.data, 1, &failed}, snapshot);
    assert_false(failed);
    document_free(&document);
    array_free(&bytes);
}

TEST(rows_keyframes_and_snapshots_of_any_age_give_the_worlds_scene)
{
    static const int32_t GAPS[] = {1, 7, 45, 150}; // frames between a client's snapshots
    const AssetSet assets = {0};
    Scene built, played = {0}, sought = {0}, clients[COUNT_OF(GAPS)] = {0};
    World *world = open_yard(&built);
    played.sky = sought.sky = built.sky;
    scene_rewind(&played, &built);
    for (size_t i = 0; i < COUNT_OF(GAPS); i++)
        scene_rewind(&clients[i], &built);
    Renderer *renderer = renderer_create(render_best_path());
    Random random = random_seeded(1, 0);
    Keyframe keyframe = KEYFRAME_AS_BUILT;
    Snapshot snapshot = {0};
    ActorId live[LIVE_BOXES], lasting = spawn(world, &random);
    for (size_t i = 0; i < COUNT_OF(live); i++)
        live[i] = spawn(world, &random);
    destroy(world, 1);

    for (int32_t frame = 0; frame < 900; frame++) {
        // Slowly at first, and then faster than destroyed actors are kept.
        for (int n = frame < 600 ? 5 : 230; n > 0; n--) {
            ActorId *id = &live[(size_t)random_between(&random, 0, LIVE_BOXES)];
            if (n == 1) {
                world_move_actor(world, *id, random_place(&random));
                continue;
            }
            destroy(world, *id);
            *id = spawn(world, &random);
            assert_true(actor_segment(*id) > actor_segment(lasting));
        }
        world_step(world, &IDLE);
        uint64_t expected = hash_live_actors(&world->scene);

        world_snapshot(world, frame - 1, &snapshot);
        assert_int_equal(snapshot.complete_end, 0);
        array_for_each (change, &snapshot.actors) {
            assert_true(scene_apply(&played, change, &assets));
            keyframe_add(&keyframe, &(ActorRow){frame, *change}, built.built_count);
        }
        assert_in_range(played.actors.count, 0, 2 * SCENE_REMOVAL_BATCH + 230);
        for (size_t i = 0; i < COUNT_OF(GAPS); i++) {
            if (frame % GAPS[i] != 0)
                continue;
            // Its acknowledgement is late, so it is told some things twice.
            send_snapshot(world, MAX(frame - GAPS[i] - 2, -1), &snapshot);
            scene_compact(&clients[i]);
            assert_true(snapshot_apply(&snapshot, &clients[i], &assets));
            assert_int_equal(hash_live_actors(&clients[i]), expected);
        }
        if (frame % 50 != 49)
            continue;
        scene_rewind(&sought, &built);
        array_for_each (row, &keyframe.actors)
            assert_true(scene_apply(&sought, &row->change, &assets));
        assert_int_equal(hash_live_actors(&played), expected);
        assert_int_equal(hash_live_actors(&sought), expected);
        assert_same_look(&played, &world->scene, renderer);
        assert_same_look(&sought, &world->scene, renderer);
    }
    assert_true(world->scene.next_id > UINT16_MAX + lasting);
    world_step(world, &IDLE);
    world_snapshot(world, -1, &snapshot);
    assert_int_equal(snapshot.actors.count, COUNT_OF(live) + 2);

    // An id is never used again, whether or not its actor has been removed.
    ActorSnapshot again = {lasting + 1, pose_at((Vec3){0, 0, 0}), actor_body(built.actors.items)};
    assert_false(scene_apply(&played, &again, &assets));

    for (size_t i = 0; i < COUNT_OF(GAPS); i++)
        scene_free(&clients[i]);
    scene_free(&built);
    scene_free(&played);
    scene_free(&sought);
    snapshot_free(&snapshot);
    keyframe_free(&keyframe);
    renderer_destroy(renderer);
    world_destroy(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_world_that_fires_scripted_shells_keeps_no_more_as_time_passes),
        SCRIPT_TEST(a_stale_handle_reads_as_before_and_changes_nothing),
        SCRIPT_TEST(the_limit_counts_live_actors),
        cmocka_unit_test(rows_keyframes_and_snapshots_of_any_age_give_the_worlds_scene),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
