// What scripts see of a world that pawns share, and what seats see of their doings.
#include "tests/unit/support/fake_link.h"
#include "tests/unit/support/script_checks.h"

#define OPEN_SHARED(...)                                     \
    static const ScriptFile files[] = {__VA_ARGS__, {NULL}}; \
    open_shared(files)

#define DUEL "World:AddStart(V(400,0,96), 180) "

// Pawn 0 has entered, and pawn 1 waits.
static void open_shared(const ScriptFile *files)
{
    scripted_open(&scripted, files, 0, NULL, 0);
    require(scripted.host, "%s", scripted.error.message);
    world_enter_pawn(scripted.world, world_join_pawn(scripted.world));
    world_join_pawn(scripted.world);
}

TEST(a_pawn_that_waits_has_begun_and_does_nothing_more_until_it_enters)
{
    OPEN_SHARED(SCENARIO(DUEL "World:AddPawnScript('p.lua')", ""),
                {"p.lua",
                 "local me = MyActor:GetName() "
                 "function BeginPlay() print('begin ' .. me)"
                 " StartCoroutine(function() coroutine.yield() print('wake ' .. me) end) end "
                 "function Tick() print(me .. ' of ' .. #World:GetPawns()) end"});
    step(1, IDLE);
    assert_events("begin pawn_0\nbegin pawn_1\npawn_0 of 1\nwake pawn_0\n");
    world_enter_pawn(scripted.world, 1);
    step(1, IDLE);
    assert_events("pawn_0 of 2\npawn_1 of 2\nwake pawn_1\n");
}

TEST(scripts_meet_each_pawn_once_and_never_its_body)
{
    OPEN_SHARED(SCENARIO(DUEL "World:SpawnTrigger{ Location = V(0,0,150), Size = V(2000,99,99),"
                              " Script = 't.lua' }",
                         ""),
                {"t.lua", "function OnOverlap(_, other) assert(other:IsPawn())"
                          " assert(#World:GetActors() == 2 and not World:FindActor('pawn_0'))"
                          " print(other) end"});
    step(3, FORWARD);
    assert_events("pawn_0\n");
    world_enter_pawn(scripted.world, 1);
    step(3, FORWARD);
    assert_events("pawn_1\n");
}

TEST(a_pawn_hears_of_its_hit_and_the_world_of_all_the_frames_shots_at_once)
{
    OPEN_SHARED(SCENARIO(DUEL "World:AddPawnScript('p.lua')",
                         "function BeginPlay() World.OnShots:Add(function(shots)"
                         " print(#shots .. ' ' .. tostring(shots[1].Victim)) end) end"),
                {"p.lua",
                 "function OnHit(Shooter, Point, Shot) assert(Shot.Victim == MyActor)"
                 " GameMode:RecordEvent('ouch', { by = Shooter, id = Shot.Id }, Shot) end"});
    step(1, (Action){.fire = true});
    assert_events("1 nil\n");
    world_enter_pawn(scripted.world, 1);
    step(1, IDLE);
    step(1, (Action){.fire = true});
    assert_events(
        "ouch {\"by\":\"pawn_0\",\"id\":1}\nouch {\"by\":\"pawn_1\",\"id\":0}\n2 pawn_1\n");
}

TEST(values_that_make_no_sense_are_refused_in_words)
{
    OPEN_SHARED(SCENARIO("print(select(2, pcall(World.SetMatchSize, World, 17)))",
                         "function Tick() local p = World:GetPawns()[1]"
                         " print(select(2, pcall(p.SetTeam, p, 9)))"
                         " print(select(2, pcall(p.SetHealth, p, 0.5)))"
                         " print(select(2, pcall(GameMode.SetScore, GameMode, 0, 1)))"
                         " GameMode:RecordEvent('x', {}, { Shooter = p, Id = 0 }) end"));
    step(1, IDLE);
    const char *notes = scripted_take_events(&scripted);
    assert_contains(notes, "the match size must be a whole number from 1 to 16, not 17");
    assert_contains(notes, "the team must be a whole number from 0 to 8, not 9");
    assert_contains(notes, "the health must be a whole number from 0 to 1000000, not 0.5");
    assert_contains(notes, "the team must be a whole number from 1 to 8, not 0");
    assert_contains(notes, "pawn_0 has fired no shot 0");
}

TEST(a_seat_sees_every_pawns_team_and_health_and_the_scores)
{
    ServerFixture *fixture = fixture_create(
        "function Build(World) World:SetMatchSize(2)"
        " World:AddStart(FVector.new(0,0,96)) World:AddStart(FVector.new(400,0,96), 180) end "
        "function Tick() GameMode:SetScore(8, -3) for i, p in ipairs(World:GetPawns()) do"
        " p:SetTeam(i) p:SetHealth(10 * i) end end");
    FakeLink *link = fake_link_create(fixture, (LinkConditions){0}, 0);
    SimtraceSeat *seats[2];
    SimtracePawn own, other;
    for (int i = 0; i < 2; i++)
        seats[i] = simtrace_join(link->client, &(SimtraceJoinOptions){0}, NULL);
    assert_false(simtrace_own_pawn(seats[1], &own));
    for (int tick = 0; tick < 50; tick++) {
        for (int i = 0; i < 2; i++)
            if (simtrace_seat_actions_due(seats[i]))
                simtrace_act(seats[i], &(SimtraceAction){0}, NULL);
        fake_link_tick(link);
    }
    assert_true(simtrace_own_pawn(seats[1], &own) && simtrace_pawn(seats[1], 0, &other));
    assert_true(own.id == 1 && own.team == 2 && own.health == 20 && own.yaw_deg == 180);
    assert_true(!other.is_own && other.team == 1 && other.health == 10);
    assert_int_equal(other.body_actor, simtrace_find_actor(seats[1], "pawn_0"));
    assert_false(simtrace_pawn(seats[1], 2, &other) || simtrace_pawn(seats[1], -1, &other));
    assert_int_equal(simtrace_team_score(seats[1], 8), -3);
    assert_int_equal(simtrace_team_score(seats[1], 9), 0);
    fixture_destroy(fixture);
    fake_link_destroy(link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_pawn_that_waits_has_begun_and_does_nothing_more_until_it_enters),
        SCRIPT_TEST(scripts_meet_each_pawn_once_and_never_its_body),
        SCRIPT_TEST(a_pawn_hears_of_its_hit_and_the_world_of_all_the_frames_shots_at_once),
        SCRIPT_TEST(values_that_make_no_sense_are_refused_in_words),
        cmocka_unit_test(a_seat_sees_every_pawns_team_and_health_and_the_scores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
