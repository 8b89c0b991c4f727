// Lights, emission, fog and classes: their Lua, their hashes, and how scenes and snapshots carry
// them.
#include "common/codec/scene_codec.h"
#include "common/scene/layout_hash.h"
#include "tests/unit/support/script_checks.h"

static const Actor *named(const char *name)
{
    return scripted_actor(&scripted, name);
}

// Opens a world whose Build has these statements. Returns the error, which is empty if it built.
static const char *build(const char *statements)
{
    static char text[1000];
    static const ScriptFile files[] = {{"main.lua", text}, {NULL}};
    snprintf(text, sizeof text, "V = FVector.new function Build() World:AddStart(V(0,0,96)) %s end",
             statements);
    script_tear_down(NULL);
    scripted_open(&scripted, files, 0, NULL, 0);
    return scripted.host ? "" : scripted.error.message;
}

TEST(a_light_has_defaults_and_no_shape)
{
    assert_string_equal(
        build("World:SpawnLight{ Name = 'point', Location = V(100,0,0) }"
              " World:SpawnLight{ Name = 'down', Angle = 30 }"
              " World:SpawnLight{ Name = 'spot', Direction = V(0,3,4), Color = '#102030' }"
              " World:SpawnLight{ Name = 'back', Direction = V(-1,0,0), On = false }"
              " assert(not World:Raycast(V(0,0,0), V(1,0,0)))"
              " assert(World:SpawnBox{}:GetLight() == nil)"),
        "");
    const Actor *point = named("point");
    assert_true(point->light.intensity == 1 && point->light.radius_cm == 1000);
    assert_true(point->light.angle_deg == 0 && point->flags == 0 && !actor_has_volume(point));
    assert_true(vec3_distance(named("down")->axes.forward, (Vec3){0, 0, -1}) < 1e-12);
    assert_true(vec3_distance(named("spot")->axes.forward, (Vec3){0, 0.6, 0.8}) < 1e-12);
    assert_true(vec3_distance(named("back")->axes.forward, (Vec3){-1, 0, 0}) < 1e-12);
    assert_true(named("down")->light.angle_deg == 30 && named("spot")->light.angle_deg == 60);
    assert_int_equal(color_to_rgb(named("spot")->material.color), 0x102030);
    assert_true(named("back")->light.intensity == 0);
}

TEST(a_light_follows_its_parent_and_keeps_its_intensity_while_off)
{
    OPEN(SCENARIO(
        "Cart = World:SpawnBox{ Location = V(500,0,50) }"
        " Lamp = World:SpawnLight{ Name = 'lamp', Parent = Cart, Intensity = 3,"
        " Location = V(0,0,100) }",
        "function Tick() Cart:AddWorldLocation(V(10,0,0))"
        " Lamp:SetLight{ On = World:GetFrame() > 0 } print(Lamp:GetLight().Intensity) end"));
    step(1, IDLE);
    assert_true(named("lamp")->light.intensity == 0);
    assert_events("3.0\n");
    step(2, IDLE);
    const Actor *lamp = named("lamp");
    assert_true(lamp->light.intensity == 3);
    assert_true(vec3_distance(lamp->pose.location_cm, (Vec3){530, 0, 150}) == 0);
    // Setting what it already has stores no new body.
    assert_int_equal(world_find_moved(scripted.world, lamp->id)->body_frame, 1);
}

TEST(emission_is_a_colour_or_follows_the_actors_own)
{
    assert_string_equal(
        build("local a = World:SpawnBox{ Name = 'own', Emissive = true, Class = 'sign' }"
              " a:SetStyle{ Color = '#ff0000' }"
              " local b = World:SpawnSphere{ Name = 'given', Emissive = {1,2,3} }"
              " b:SetStyle{ Color = '#ff0000' } b:SetStyle(b:GetStyle())"
              " World:SpawnBox{ Name = 'off', Emissive = true }:SetStyle{ Emissive = false }"
              " assert(a:GetStyle().Emissive == true and b:GetStyle().Emissive[3] == 3)"
              " assert(a:GetClass() == 'sign' and b:GetClass() == nil)"),
        "");
    assert_int_equal(color_to_rgb(named("own")->material.emissive), 0xff0000);
    assert_int_equal(color_to_rgb(named("given")->material.emissive), 0x010203);
    assert_int_equal(color_to_rgb(named("off")->material.emissive), 0);
}

TEST(mistakes_are_named)
{
    static const char *const CASES[][2] = {
        {"World:SpawnLight{ Intensity = -1 }", "Intensity"},
        {"World:SpawnLight{ Radius = 0 }", "Radius"},
        {"World:SpawnLight{ Angle = 180 }", "Angle"},
        {"World:SpawnLight{ Direction = V(0,0,0) }", "Direction must not be zero"},
        {"World:SpawnLight{}:SetStyle{ Solid = true }", "Use SetLight"},
        {"World:SpawnBox{}:SetLight{ On = true }", "needs an actor from World:SpawnLight"},
        {"World:SpawnBox{ Emissive = 1 }", "Emissive must be a colour"},
        {"World:SpawnBox{ Class = ('x'):rep(32) }", "Class must be 1 to 31 bytes"},
        {"World:SpawnBox{ Class = 'tile_47' } World:SpawnSphere{ Class = 'tile_255' }",
         "'tile_255' and 'tile_47' would both be 35275"},
        {"World:SpawnBox{ Class = 'c15380' }", "'c15380' and 'pawn' would both be"},
        {"World:SetFog{ Start = 6000 }", "End (5000.0) must be"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        require(strstr(build(CASES[i][0]), CASES[i][1]), "%s: %s", CASES[i][0],
                scripted.error.message);
}

TEST(each_look_changes_the_course_and_survives_the_codec_but_leaves_the_layout)
{
    static const char *const WORLDS[] = {
        "World:SpawnBox{}",
        "World:SpawnBox{ Emissive = '#ffffff' }",
        "World:SpawnBox{} World:SetFog{}",
        "World:SpawnBox{} World:SetFog{ Start = 10 }",
        "World:SpawnBox{} World:SpawnLight{}",
        "World:SpawnBox{} World:SpawnLight{ Intensity = 2 }",
        "World:SpawnBox{} World:SpawnLight{ Angle = 20, Class = 'lamp' }",
    };
    uint64_t courses[COUNT_OF(WORLDS)], layout = 0;
    for (size_t i = 0; i < COUNT_OF(WORLDS); i++) {
        assert_string_equal(build(WORLDS[i]), "");
        const Scene *scene = &scripted.world->scene;
        courses[i] = scene_course_hash(scene);
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(courses[i], courses[j]);
        layout = i == 0 ? scene_layout_hash(scene) : layout;
        assert_int_equal(scene_layout_hash(scene), layout);

        Bytes bytes = {0};
        Scene decoded;
        scene_put(&bytes, scene);
        assert_true(scene_decode(bytes_span(&bytes), &scripted.assets, &decoded, &(Error){0}));
        assert_int_equal(scene_course_hash(&decoded), courses[i]);
        scene_free(&decoded);
        array_free(&bytes);
    }
}

TEST(a_class_survives_the_codec_but_leaves_the_course)
{
    assert_string_equal(build("World:SpawnBox{}"), "");
    uint64_t plain = scripted.world->course_hash;
    assert_string_equal(build("World:SpawnBox{ Class = 'crate' }"), "");
    assert_int_equal(scripted.world->course_hash, plain);
    Bytes bytes = {0};
    Scene decoded;
    scene_put(&bytes, &scripted.world->scene);
    assert_true(scene_decode(bytes_span(&bytes), &scripted.assets, &decoded, &(Error){0}));
    assert_string_equal(decoded.actors.items[decoded.actors.count - 1].class_name, "crate");
    scene_free(&decoded);
    array_free(&bytes);
}

TEST(a_snapshot_carries_animations_postures_and_the_clock)
{
    OPEN(SCENARIO("World:SpawnBox{ Name = 'a', Location = V(500,0,0) }", ""));
    World *world = scripted.world;
    Scene seen = {0};
    scene_rewind(&seen, &world->scene);
    PawnId joined = world_join_pawn(world);
    world_enter_pawn(world, joined);
    step(3, IDLE);
    ActorId ids[] = {named("floor")->id, named("a")->id, pawn(joined)->body};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        world_set_actor_posture(world, ids[i], 1000 + ids[i]);
    world_set_actor_animation(world, ids[1], (Animation){{2, 3, 1.5, true, 0.25}, {1, -4, 0.5}, 6});

    Snapshot sent = {0}, received = {0};
    Bytes bytes = {0};
    Document document;
    bool failed = false;
    world_snapshot(world, -1, &sent);
    snapshot_put(&bytes, &sent);
    assert_true(document_parse(&document, bytes_span(&bytes), &(Error){0}));
    snapshot_read(&(Cursor){&document.data, 1, &failed}, &received);
    assert_true(!failed && snapshot_apply(&received, &seen, &scripted.assets));
    assert_true(seen.clock_frames == 2);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        Hasher ours = {0}, theirs = {0};
        actor_hash(scene_actor(&world->scene, ids[i]), &ours);
        actor_hash(scene_actor(&seen, ids[i]), &theirs);
        assert_int_equal(hasher_finish(&ours), hasher_finish(&theirs));
        assert_int_equal(scene_actor(&seen, ids[i])->posture, 1000 + ids[i]);
    }
    assert_int_equal(scene_actor(&seen, ids[1])->animation.previous.start_frame, -4);
    document_free(&document);
    array_free(&bytes);
    snapshot_free(&sent);
    snapshot_free(&received);
    scene_free(&seen);
}

TEST(unsound_lights_and_animations_are_refused)
{
    const ActorBody sound = {"a", "box", .light = {1, 100, 0}, .animation = {{1, 0, 1}}};
    ActorBody bodies[] = {sound, sound, sound, sound, sound, sound, sound, sound};
    bodies[1].light.intensity = NAN;
    bodies[2].light.radius_cm = -1;
    bodies[3].light.radius_cm = 0;
    bodies[4].light.angle_deg = 180;
    bodies[5].animation.current.clip = -1;
    bodies[6].animation.previous.speed = INFINITY;
    bodies[7].animation.fade_frames = -1;
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        Actor actor;
        assert_int_equal(actor_from_body(&bodies[i], pose_at((Vec3){0}), &(AssetSet){0}, &actor),
                         i == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_light_has_defaults_and_no_shape),
        SCRIPT_TEST(a_light_follows_its_parent_and_keeps_its_intensity_while_off),
        SCRIPT_TEST(emission_is_a_colour_or_follows_the_actors_own),
        SCRIPT_TEST(mistakes_are_named),
        SCRIPT_TEST(each_look_changes_the_course_and_survives_the_codec_but_leaves_the_layout),
        SCRIPT_TEST(a_class_survives_the_codec_but_leaves_the_course),
        SCRIPT_TEST(a_snapshot_carries_animations_postures_and_the_clock),
        SCRIPT_TEST(unsound_lights_and_animations_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
