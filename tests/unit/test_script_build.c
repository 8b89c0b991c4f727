// What Build can make, and the shipped files that use it.
#include "common/script/runtime/runtime.h"
#include "common/script/template.h"
#include "server/scenarios/lib/vary.lua.h"
#include "server/scenarios/range.lua.h"
#include "tests/unit/support/script_checks.h"

static const ScriptFile RANGE[] = {
    {"range.lua", EMBEDDED_RANGE_LUA}, {"lib/vary.lua", EMBEDDED_VARY_LUA}, {NULL}};

static const Scene *open_varied(const ScriptFile *files, int64_t seed, const char *vary)
{
    script_tear_down(NULL);
    scripted_open(&scripted, files, seed, &(ScriptParam){"vary", vary}, vary != NULL);
    require(scripted.host, "%s", scripted.error.message);
    return &scripted.world->scene;
}

static uint64_t layout_hash(const Scene *scene)
{
    Hasher hasher = {0};
    array_for_each (actor, &scene->actors) {
        Actor bare = *actor;
        bare.material = (Material){0};
        actor_hash(&bare, &hasher);
    }
    return hasher_finish(&hasher);
}

TEST(the_range_keeps_no_lua_and_reads_no_module_unless_varied)
{
    open_varied(RANGE, 1, NULL);
    uint64_t plain = scripted.world->course_hash;
    assert_null(scripted.host->sandbox);
    assert_int_equal(scripted.assets.count, 1);
    const char *const noes[] = {"0", "false", "0.0"};
    for (size_t i = 0; i < COUNT_OF(noes); i++) {
        open_varied(RANGE, 1, noes[i]);
        assert_int_equal(scripted.world->course_hash, plain);
    }
}

TEST(varying_changes_every_look_by_the_seed_and_never_the_layout)
{
    Sky earlier_sky = {0};
    for (int64_t seed = 0; seed < 20; seed++) {
        uint64_t layout = layout_hash(open_varied(RANGE, seed, NULL));
        const Scene *scene = open_varied(RANGE, seed, "1");
        assert_int_equal(layout_hash(scene), layout);
        array_for_each (actor, &scene->actors)
            assert_non_null(actor->material.texture);
        int32_t wall = color_to_rgb(scripted_actor(&scripted, "wall_left")->material.color);
        assert_int_equal(wall,
                         color_to_rgb(scripted_actor(&scripted, "wall_right")->material.color));
        assert_int_not_equal(wall,
                             color_to_rgb(scripted_actor(&scripted, "floor")->material.color));
        assert_true(scene->sky.sun_direction.z > 0.4);
        assert_true(scene->sky.sun_direction.x != earlier_sky.sun_direction.x);
        assert_int_not_equal(color_to_rgb(scene->sky.zenith), color_to_rgb(earlier_sky.zenith));
        earlier_sky = scene->sky;
    }
}

TEST(the_template_builds_and_its_target_answers_a_shot)
{
    ScriptFile files[8] = {0};
    for (int i = 0; SCENARIO_TEMPLATE[i].path; i++)
        files[i] = (ScriptFile){SCENARIO_TEMPLATE[i].path, SCENARIO_TEMPLATE[i].text};
    open_varied(files, 3, "1");
    world_spawn_pawn(scripted.world);
    Vec3 before_cm = {900, scripted_actor(&scripted, "target")->pose.location_cm.y, 98.15};
    world_place_pawn(scripted.world, 0, &(PawnState){before_cm, .grounded = true});
    step(1, (Action){.fire = true});
    assert_contains(scripted_take_events(&scripted), "spinner_hit {\"point\":[11");
    step(60, FORWARD);
    assert_int_equal(pawn(0)->end_reason, END_GOAL);
}

TEST(build_sets_the_scene)
{
    OPEN(SCENARIO("World:AddStart(V(1,2,3), -90) World:SetGoal(V(4,5,6), V(7,8,9))"
                  "World:SetTimeLimit(0.1) World:SetSun{ Direction = V(0,3,4), Ambient = 0.25 }"
                  "World:SetSky{ Zenith = '#010203', Ground = { 4, 5, 6 } }"
                  "World:SpawnRamp{ Location = V(500,0,0), Size = V(400,400,20), Scale = 2,"
                  "                 Texture = 'stone', BlocksShots = false }",
                  ""));
    const Scene *scene = &scripted.world->scene;
    assert_near(scene->starts.items[1].yaw_deg, 270, 0);
    assert_vec3_near(scene->goal_size_cm, 7, 8, 9, 0);
    assert_int_equal(scene->time_limit_frames, 3);
    assert_vec3_near(scene->sky.sun_direction, 0, 0.6, 0.8, 1e-15);
    assert_near(scene->sky.ambient, 0.25, 0);
    assert_int_equal(color_to_rgb(scene->sky.zenith), 0x010203);
    assert_int_equal(color_to_rgb(scene->sky.ground), 0x040506);
    const Actor *ramp = scripted_actor(&scripted, "ramp_1");
    assert_ptr_equal(ramp->mesh, &MESH_RAMP);
    assert_vec3_near(ramp->stretch, 800, 800, 40, 0);
    assert_ptr_equal(ramp->material.texture, texture_built_in("stone"));
    assert_int_equal(color_to_rgb(ramp->material.color), 0xffffff);
    assert_int_equal(ramp->flags, ACTOR_SOLID & ~ACTOR_BLOCKS_SHOTS);
}

TEST(floors_get_shadows_by_themselves)
{
    OPEN(SCENARIO("World:SpawnBox{ Name = 'deck', Location = V(0,0,400), Size = V(300,300,20) }"
                  "World:SpawnBox{ Name = 'wall', Location = V(900,0,0), Size = V(20,900,300) }",
                  ""));
    uint32_t shadows = ACTOR_CASTS_SHADOW | ACTOR_RECEIVES_SHADOW;
    assert_int_equal(scripted_actor(&scripted, "floor")->flags & shadows, ACTOR_RECEIVES_SHADOW);
    assert_int_equal(scripted_actor(&scripted, "deck")->flags & shadows, shadows);
    assert_int_equal(scripted_actor(&scripted, "wall")->flags & shadows, ACTOR_CASTS_SHADOW);
}

TEST(parameters_arrive_as_numbers_booleans_and_strings)
{
    static const ScriptFile files[] = {
        SCENARIO("print(seed, params.a + 1, params.b * 2, params.c == false, params.d)", ""),
        {NULL}};
    const ScriptParam params[] = {{"a", "7"}, {"b", "0.25"}, {"c", "false"}, {"d", "7 up"}};
    scripted_open(&scripted, files, 42, params, COUNT_OF(params));
    step(1, IDLE);
    assert_events("42\\t8\\t0.5\\ttrue\\t7 up\n");
}

TEST(a_scenario_that_cannot_be_built_says_where)
{
    static const char *const CASES[][2] = {
        {"function Build() end", "main.lua: Build must call World:AddStart"},
        {"function build() end", "main.lua: a scenario needs a function Build"},
        {"\nfunction Build(", "main.lua:2: "},
        {"function Build(W)\n\nW:SetTimeLimit(-1) end", "main.lua:3: the time limit must be from"},
        {"function Build(W) W:SetDescription{ Title = ('x'):rep(41) } end", "of at most 40 bytes"},
        {"function Build(W) W:SetDescription{ Goal = 'a\\nb' } end", "must be one line of UTF-8"},
        {"function Build(W) W:SetDescription{ Name = 'Maze' } end", "Name"},
        {"function Build(W)\nW:SetSun{ Ambient = 2 } end",
         "main.lua:2: Ambient must be from 0 to 1"},
        {"function Build(W)\nW:SpawnMesh{ Mesh = 'a.obj' } end",
         "main.lua:2: Mesh: a.obj: no such"},
        {"function Build(W)\nwhile true do W:SpawnBox{} end end", "main.lua:2: a world may have"},
        {"function Build(W)\nwhile true do end end", "main.lua:2: ran past"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        script_tear_down(NULL);
        scripted_open(&scripted, (ScriptFile[]){{"main.lua", CASES[i][0]}, {NULL}}, 0, NULL, 0);
        assert_null(scripted.host);
        assert_contains(scripted.error.message, CASES[i][1]);
    }
}

TEST(each_file_is_asked_for_once_by_a_normalized_path)
{
    OPEN(SCENARIO("World:SpawnBox{ Script = { 'a\\\\b.lua', './a//c/../b.lua', 'gone.lua' } }"
                  "World:SpawnBox{ Script = 'gone.lua' }"
                  "pcall(World.SpawnMesh, World, { Mesh = 'm.obj', YUp = true })"
                  "pcall(World.SpawnMesh, World, { Mesh = 'm.obj', LeftHanded = true })",
                  ""),
         {"a/b.lua", ""});
    array_push(&scripted.requests, '\0');
    assert_string_equal((char *)scripted.requests.items,
                        "main.lua 0\na/b.lua 0\ngone.lua 0\nm.obj 1\nm.obj 2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(the_range_keeps_no_lua_and_reads_no_module_unless_varied),
        SCRIPT_TEST(varying_changes_every_look_by_the_seed_and_never_the_layout),
        SCRIPT_TEST(the_template_builds_and_its_target_answers_a_shot),
        SCRIPT_TEST(build_sets_the_scene),
        SCRIPT_TEST(floors_get_shadows_by_themselves),
        SCRIPT_TEST(parameters_arrive_as_numbers_booleans_and_strings),
        SCRIPT_TEST(a_scenario_that_cannot_be_built_says_where),
        SCRIPT_TEST(each_file_is_asked_for_once_by_a_normalized_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
