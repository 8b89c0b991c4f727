// The engine's work for a script counts against its budget, and the message names that work.
#include "common/script/runtime/runtime.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/script_checks.h"

#define MOVER "function Tick() MyActor:AddWorldLocation(V(0,0,0.01)) end "
#define ACTOR_FILE(path, text)              \
    {                                       \
        path, "local V = FVector.new " text \
    }

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(a_pile_is_stopped_after_little_work_and_a_bystander_goes_on)
{
    OPEN(
        SCENARIO(
            "for i = 1, 1000 do World:SpawnTrigger{ Location = V(500,0,500), Script = 'a.lua' } end"
            " World:SpawnTrigger{ Location = V(0,0,96), Script = 'b.lua' }",
            ""),
        ACTOR_FILE("a.lua", MOVER "function OnOverlap() end"),
        {"b.lua", "function OnOverlap() print('met') end"});
    step(1, IDLE);
    const char *notes = scripted_take_events(&scripted);
    assert_contains(notes, "met\n");
    assert_true(count_of(notes, "script_error") > 990);
    assert_int_equal(count_of(notes, "script_error"), count_of(notes, "which actors overlap"));
    // A script remembers what it has been tested against.
    size_t tested = 0;
    array_for_each (script, &scripted.host->scripts)
        tested += (*script)->overlaps.count;
    assert_in_range(tested, 1, 50000);
}

TEST(many_movers_that_are_spread_out_all_go_on_and_meet_their_neighbours)
{
    OPEN(SCENARIO("for i = 0, 1499 do World:SpawnTrigger{ Script = 'a.lua',"
                  " Location = V(i // 2 % 30 * 300, i // 60 * 300, 500 + i % 2 * 50) } end"
                  " World.Data.Met = 0",
                  "function Tick() print(World.Data.Met) end"),
         ACTOR_FILE("a.lua", MOVER "function OnOverlap() World.Data.Met = World.Data.Met + 1 end"));
    step(3, IDLE);
    assert_events("0\n1500\n1500\n");
}

TEST(an_actor_that_a_callback_moves_or_spawns_is_met_in_that_frame)
{
    OPEN(SCENARIO(
             "for i = 1, 200 do World:SpawnTrigger{ Name = 't' .. i, Location = V(i * 300,0,500),"
             " Script = 'a.lua' } end World:FindActor('t150'):SetLocation(V(0,0,96))",
             ""),
         ACTOR_FILE("a.lua",
                    MOVER "function OnOverlap(_, other) if other:IsPawn() then"
                          " World:FindActor('t1'):SetLocation(V(54000,0,500))"
                          " World:SpawnTrigger{ Name = 'new', Location = V(57000,0,500) }"
                          " else print(MyActor:GetName() .. ' ' .. other:GetName()) end end"));
    step(1, IDLE);
    assert_events("t180 t1\nt190 new\n");
}

#define BOXES(place) "for i = 1, 500 do World:SpawnBox{ Location = " place " } end "

TEST(an_overrun_names_the_work_that_caused_it)
{
    static const struct {
        ScriptFile scenario;
        const char *cause;
    } CASES[] = {
        {SCENARIO(BOXES("V(500,0,96)"),
                  "function Tick() for i = 1, 100 do World:Raycast(V(0,0,96), V(1,0,0)) end end"),
         "mostly on ray casts"},
        {SCENARIO("", "function Tick() while true do World:SpawnTrigger{} end end"),
         "mostly on spawning actors"},
        {SCENARIO(BOXES("V(500,0,96)"),
                  "function Tick() for i = 1, 99 do World:GetActors() end end"),
         "mostly on FindActor, GetActors"},
        {SCENARIO(BOXES("V(60,0,96)"), "function Tick() for _, box in ipairs(World:GetActors()) do"
                                       " box:AddWorldLocation(V(-1,0,0)) end end"),
         "mostly on solid actors that push a pawn"},
        {SCENARIO("", "function Tick() World:GetActors() while true do end end"), "End the loop"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const ScriptFile files[] = {CASES[i].scenario, {NULL}};
        script_open(files);
        step(1, IDLE);
        const char *notes = scripted_take_events(&scripted);
        assert_contains(notes, CASES[i].cause);
    }
}

typedef struct Found {
    bool actors[300];
} Found;

static bool note_found(void *found, ActorId id)
{
    assert_false(((Found *)found)->actors[id]);
    return ((Found *)found)->actors[id] = true;
}

TEST(the_tree_finds_what_a_scan_does)
{
    Random random = random_seeded(1, 0);
    ActorTree tree = {0};
    Scene scene;
    scene_init(&scene);
    for (size_t count = 1; count <= 300; count++) {
        add_solid(&scene, &MESH_BOX, random_vec3(&random, -900, 900), random_vec3(&random, 1, 600));
        actor_tree_build(&tree, &scene);
        ActorId moved = (ActorId)(random_next(&random) % count);
        scene_move(&scene, moved, pose_at(random_vec3(&random, -900, 900)));
        actor_tree_refit(&tree, &scene, moved, scene_actor(&scene, moved)->bounds);
        Found found = {0};
        const Bounds *reach = &scene.actors.items[moved].bounds;
        actor_tree_query(&tree, reach, note_found, &found);
        for (size_t id = 0; id < count; id++)
            assert_int_equal(found.actors[id],
                             bounds_overlap(reach, &scene.actors.items[id].bounds));
    }
    actor_tree_free(&tree);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_pile_is_stopped_after_little_work_and_a_bystander_goes_on),
        SCRIPT_TEST(many_movers_that_are_spread_out_all_go_on_and_meet_their_neighbours),
        SCRIPT_TEST(an_actor_that_a_callback_moves_or_spawns_is_met_in_that_frame),
        SCRIPT_TEST(an_overrun_names_the_work_that_caused_it),
        cmocka_unit_test(the_tree_finds_what_a_scan_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
