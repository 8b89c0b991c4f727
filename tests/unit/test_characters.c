// Characters and World:FindPath, through scripts.
#include "common/base/text.h"
#include "common/script/api/character.h"
#include "tests/unit/support/script_checks.h"

// Wall(x0, y0, x1, y1[, height]) spans those corners. Doorway(y, width) is in a wall at x = 500.
#define HELPERS                                                                             \
    "function Wall(x0, y0, x1, y1, h) h = h or 300 return World:SpawnBox{"                  \
    " Location = V((x0+x1)/2, (y0+y1)/2, h/2), Size = V(x1-x0, y1-y0, h) } end "            \
    "function Doorway(y, width) Wall(495, -4500, 505, y - width/2)"                         \
    " Wall(495, y + width/2, 505, 4500) end "                                               \
    "function Spawn(x, y, keys) keys = keys or {} keys.Name = keys.Name or 'c'"             \
    " keys.Location = V(x, y, 0) return World:SpawnCharacter(keys) end "                    \
    "function Cell(x, y) Wall(x-200, y-200, x+200, y-190) Wall(x-200, y+190, x+200, y+200)" \
    " Wall(x-200, y-200, x-190, y+200) return Wall(x+190, y-200, x+200, y+200) end "
#define WORLD(build, rest) SCENARIO(HELPERS build, rest)
#define AT(frame, code) "if World:GetFrame() == " #frame " then " code " end "
#define TICK(code) "function Tick() Pawn = World:GetPawns()[1] " code " end "
#define TELLER                                                                \
    {                                                                         \
        "tell.lua", "function OnArrived() print('arrived') end "              \
                    "function OnNoRoute() print('no route') end "             \
                    "function OnHit() print('hit') end "                      \
                    "function OnOverlap(_, Other) print(Other:GetName()) end" \
    }

static Vec3 place_of(const char *name)
{
    return scripted_actor(&scripted, name)->pose.location_cm;
}

static double distance_from(const char *name, double x_cm, double y_cm)
{
    return horizontal_distance(place_of(name), (Vec3){x_cm, y_cm, 0});
}

static int64_t grid_work(void)
{
    return scripted.host->crowd.grid.work;
}

TEST(it_stands_on_the_floor_and_walks_to_a_point_at_its_speed)
{
    OPEN(WORLD("Spawn(0, 500, { Speed = 150, Script = 'tell.lua' }):MoveTo(V(1000, 500, 0))", ""),
         TELLER);
    assert_near(place_of("c").z, STANDING_HEIGHT_CM, 0.01);
    step(30, IDLE);
    double x_cm = place_of("c").x;
    step(30, IDLE);
    assert_near(place_of("c").x - x_cm, 150, 0.1);
    assert_int_not_equal(scripted_actor(&scripted, "c")->posture, 0);
    assert_events("");
    step(200, IDLE);
    assert_true(distance_from("c", 1000, 500) <= 30);
    assert_int_equal(scripted_actor(&scripted, "c")->posture, 0);
    assert_events("arrived\n");
}

TEST(it_chases_a_pawn_through_a_narrow_doorway_wherever_that_lies_on_the_grid)
{
    for (int y_cm = 700; y_cm < 740; y_cm += 7) {
        static char text[2048];
        const ScriptFile scenario = WORLD(
            "Doorway(Y, 90) C = Spawn(1000, 0, { Script = 'tell.lua' })", TICK("C:MoveTo(Pawn)"));
        static ScriptFile files[] = {{"main.lua", text}, TELLER, {NULL}};
        TEXT_FORMAT(text, "Y = %d %s", y_cm, scenario.text);
        script_open(files);
        step(220, IDLE);
        assert_events("pawn_0\narrived\n");
        assert_near(distance_from("c", 0, 0), 69, 1.1);
        assert_near(vec3_length(vec3_flat(pawn(0)->state.position_cm)), 0, 0);
        step(30, (Action){.move_forward = -1});
        step(90, IDLE);
        assert_events("pawn_0\narrived\n");
    }
}

TEST(it_reports_no_route_once_searches_no_more_and_sets_out_when_a_wall_goes)
{
    OPEN(WORLD("Gate = Cell(1000, 0) Spawn(1000, 0, { Script = 'tell.lua' }):MoveTo(V(0, 500, 0))",
               TICK(AT(200, "Gate:Destroy()"))),
         TELLER);
    step(100, IDLE);
    assert_events("no route\n");
    assert_true(place_of("c").x < 900);
    uint32_t searches = scripted.host->crowd.search.number;
    step(100, IDLE);
    assert_int_equal(scripted.host->crowd.search.number, searches);
    step(300, IDLE);
    assert_events("arrived\n");
}

TEST(a_long_search_is_spread_over_frames)
{
    OPEN(WORLD("Cell(1000, 0) Spawn(0, 500, { Script = 'tell.lua' }):MoveTo(V(1000, 0, 0))", ""),
         TELLER);
    for (int frame = 0; frame < 300; frame++) {
        int64_t before = grid_work();
        step(1, IDLE);
        assert_true(grid_work() - before < CROWD_WORK_PER_FRAME * 11 / 10);
    }
    assert_true(grid_work() > 10 * CROWD_WORK_PER_FRAME);
    assert_events("no route\n");
}

TEST(it_climbs_steps_and_ramps_but_never_walks_off_a_ledge)
{
    OPEN(WORLD(
        "Wall(1000, -200, 1400, 200, 120) Wall(1000, 200, 1400, 300, 80)"
        "Wall(1000, 300, 1400, 400, 40) C = Spawn(500, 0) C:MoveTo(V(1200, 0, 120))"
        "Wall(-1400, -200, -1000, 200, 120)"
        "World:SpawnCharacter{ Name = 'high', Location = V(-1200, 0, 120) }:MoveTo(V(-800, 0, 0))",
        ""));
    step(200, IDLE);
    assert_true(distance_from("c", 1200, 0) <= 30);
    assert_near(place_of("c").z, 120 + STANDING_HEIGHT_CM, 0.01);
    assert_true(place_of("high").z > 180);
}

TEST(it_pushes_a_door_open_and_light_bodies_aside_and_goes_round_heavy_ones)
{
    OPEN(WORLD("Doorway(600, 110) World:AddHinge{ Pivot = V(500, 550, 0), Actor = World:SpawnBox{"
               " Location = V(500, 600, 105), Size = V(4, 100, 200), Mass = 20 } }"
               "World:SpawnBox{ Name = 'heavy', Location = V(250, 600, 50), Mass = 500 }"
               "World:SpawnBox{ Location = V(800, 600, 30), Size = V(60, 60, 60), Mass = 2 }"
               "Spawn(0, 600):MoveTo(V(1200, 600, 0))",
               ""));
    step(250, IDLE);
    assert_true(distance_from("c", 1200, 600) <= 30);
    assert_true(distance_from("heavy", 250, 600) < 1);
}

TEST(it_flees_and_faces_and_stops)
{
    OPEN(WORLD("Wall(600, -300, 620, 300) C = Spawn(300, 0)",
               TICK(AT(0, "C:FleeFrom(Pawn, { Distance = 1200 }) C:Face(Pawn)")
                        AT(200, "print(C:GetMoveStatus()) C:MoveTo(Pawn)")
                            AT(210, "print(C:GetMoveStatus()) C:Stop()")
                                AT(220, "print(C:GetMoveStatus(), C:GetVelocity():Size())"))));
    step(200, IDLE);
    assert_near(distance_from("c", 0, 0), 1205, 10);
    Vec3 toward = vec3_unit(vec3_flat(vec3_scale(place_of("c"), -1)));
    assert_near(vec3_dot(scripted_actor(&scripted, "c")->axes.forward, toward), 1, 1e-4);
    step(30, IDLE);
    assert_events("arrived\nmoving\nidle\\t0.0\n");
}

TEST(it_blocks_a_pawn_and_its_shots_until_it_is_no_longer_solid)
{
    OPEN(WORLD("C = Spawn(300, 0, { Script = 'tell.lua' })",
               TICK(AT(0, "print(World:Raycast(V(0, 0, 100), V(1, 0, 0)).Actor == C,"
                          " World:Raycast(C:GetLocation(), V(1, 0, 0)))")
                        AT(61, "C:SetStyle{ Solid = false }"))),
         TELLER);
    step(1, (Action){.fire = true});
    step(60, FORWARD);
    assert_events("true\\tnil\nhit\npawn_0\n");
    assert_near(pawn(0)->state.position_cm.x, 300 - 68, 0.5);
    assert_near(place_of("c").x, 300, 0);
    step(30, FORWARD);
    assert_true(pawn(0)->state.position_cm.x > 500);
}

TEST(it_enters_triggers_is_teleported_and_is_destroyed)
{
    OPEN(
        WORLD("T = World:SpawnTrigger{ Location = V(400, 500, 50), Script = 'tell.lua' }"
              "C = Spawn(0, 500) C:MoveTo(T) Spawn(0, -500, { Name = 'd' }):MoveTo(C)",
              TICK(AT(60, "C:Stop() C:SetLocation(V(2000, 0, 0))") AT(62, "C:Destroy() C:MoveTo(T)")
                       AT(63, "print(C:GetMoveStatus(), World:FindActor('d'):GetMoveStatus())"))),
        TELLER);
    step(62, IDLE);
    assert_events("c\n");
    assert_near(vec3_distance(place_of("c"), (Vec3){2000, 0, STANDING_HEIGHT_CM}), 0, 0.01);
    step(2, IDLE);
    assert_events("idle\\tidle\n");
}

TEST(a_mesh_stands_on_its_lowest_point)
{
    OPEN(WORLD("", ""));
    Actor ramp = {"c", &MESH_RAMP, {20, 20, 50}, .flags = ACTOR_CHARACTER};
    actor_set_pose(&ramp, pose_at((Vec3){0, 500, 0}));
    character_add(scripted.world, world_spawn_actor(scripted.world, &ramp));
    for (int frame = 0; frame < 30; frame++) {
        scripted.world->characters.list.items[0].action = FORWARD;
        step(1, IDLE);
    }
    assert_true(place_of("c").x > 400);
    assert_near(scripted_actor(&scripted, "c")->bounds.min.z, 0, 0.01);
}

TEST(two_pass_each_other_and_a_full_crowd_gets_through_a_doorway_without_overlapping)
{
    OPEN(WORLD("Doorway(0, 110) Spawn(-500, 900, { Name = 'a' }):MoveTo(V(-1500, 900, 0))"
               "Spawn(-1500, 900, { Name = 'b' }):MoveTo(V(-500, 900, 0))"
               "for i = 0, 45 do Spawn(800 + i % 7 * 100, i // 7 * 100):MoveTo(V(-2000, -2000, 0), "
               "{ Within = 900 }) end "
               "print(select(2, pcall(Spawn, 0, 0)):match('a world.*'))",
               ""));
    const Characters *all = &scripted.world->characters;
    for (int frame = 0; frame < 1200; frame++) {
        step(1, IDLE);
        array_for_each (one, &all->list)
            for (const Character *other = all->list.items; other < one; other++)
                assert_true(vec3_distance(one->state.position_cm, other->state.position_cm) > 67.9);
    }
    assert_events("a world may have at most 48 characters at once. Destroy some\n");
    assert_true(distance_from("a", -1500, 900) <= 33 && distance_from("b", -500, 900) <= 33);
    array_for_each (one, &all->list)
        require(one->state.position_cm.x < 0, "%d is at %g, %g", one->actor,
                one->state.position_cm.x, one->state.position_cm.y);
}

TEST(find_path_gives_corners_on_the_floor_and_a_length_or_nil)
{
    OPEN(WORLD("Doorway(1000, 110) local gate = Cell(-1000, 0) local from = V(0, 0, 0)"
               "local points, length = World:FindPath(from, V(1000, 0, 50))"
               "assert(length > 2150 and length < 2300 and #points <= 6, length .. ' ' .. #points)"
               "assert((points[1] - from):Size() < 0.01)"
               "assert((points[#points] - V(1000, 0, 0)):Size() < 0.01)"
               "assert(World:FindPath(V(-1000, 0, 0), from) == nil)"
               "gate:SetLocation(V(0, 0, -900))"
               "points, length = World:FindPath(V(-1000, 0, 0), from) print(#points, length)",
               ""));
    step(1, IDLE);
    assert_events("2\\t1000.0\n");
}

TEST(finding_paths_without_end_stops_the_script_and_names_the_cause)
{
    OPEN(WORLD("Cell(1000, 0)", TICK("while true do World:FindPath(Pawn, V(1000, 0, 0)) end")));
    step(1, IDLE);
    assert_non_null(strstr(scripted_take_events(&scripted), "mostly on FindPath"));
    assert_true(grid_work() < PATH_RESERVE_WORK + 2 * SANDBOX_FRAME_BUDGET);
}

TEST(wrong_arguments_are_named)
{
    OPEN(WORLD(
        "C = Spawn(0, 500) function Try(...) print((select(2, pcall(...)):gsub('^.-:1: ', ''))) "
        "end "
        "Try(C.MoveTo, C, 3) Try(C.SetSpeed, C, 601) Try(C.SetParent, C, World:FindActor('floor'))",
        ""));
    step(1, IDLE);
    const char *events = scripted_take_events(&scripted);
    assert_non_null(strstr(events, "where to move must be an FVector, an actor or a pawn"));
    assert_non_null(strstr(events, "the speed must be"));
    assert_non_null(strstr(events, "a character moves by itself"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(it_stands_on_the_floor_and_walks_to_a_point_at_its_speed),
        SCRIPT_TEST(it_chases_a_pawn_through_a_narrow_doorway_wherever_that_lies_on_the_grid),
        SCRIPT_TEST(it_reports_no_route_once_searches_no_more_and_sets_out_when_a_wall_goes),
        SCRIPT_TEST(a_long_search_is_spread_over_frames),
        SCRIPT_TEST(it_climbs_steps_and_ramps_but_never_walks_off_a_ledge),
        SCRIPT_TEST(it_pushes_a_door_open_and_light_bodies_aside_and_goes_round_heavy_ones),
        SCRIPT_TEST(it_flees_and_faces_and_stops),
        SCRIPT_TEST(it_blocks_a_pawn_and_its_shots_until_it_is_no_longer_solid),
        SCRIPT_TEST(it_enters_triggers_is_teleported_and_is_destroyed),
        SCRIPT_TEST(a_mesh_stands_on_its_lowest_point),
        SCRIPT_TEST(
            two_pass_each_other_and_a_full_crowd_gets_through_a_doorway_without_overlapping),
        SCRIPT_TEST(find_path_gives_corners_on_the_floor_and_a_length_or_nil),
        SCRIPT_TEST(finding_paths_without_end_stops_the_script_and_names_the_cause),
        SCRIPT_TEST(wrong_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
