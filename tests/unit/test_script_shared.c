// What scripts see of a world that pawns share.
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
    assert_notes("begin pawn_0\nbegin pawn_1\npawn_0 of 1\nwake pawn_0\n");
    world_enter_pawn(scripted.world, 1);
    step(1, IDLE);
    assert_notes("pawn_0 of 2\npawn_1 of 2\nwake pawn_1\n");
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
    assert_notes("pawn_0\n");
    world_enter_pawn(scripted.world, 1);
    step(3, FORWARD);
    assert_notes("pawn_1\n");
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
    assert_notes("1 nil\n");
    world_enter_pawn(scripted.world, 1);
    step(1, IDLE);
    step(1, (Action){.fire = true});
    assert_notes(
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
    const char *notes = scripted_take_notes(&scripted);
    assert_contains(notes, "the match size must be a whole number from 1 to 16, not 17");
    assert_contains(notes, "the team must be a whole number from 0 to 8, not 9");
    assert_contains(notes, "the health must be a whole number from 0 to 1000000, not 0.5");
    assert_contains(notes, "the team must be a whole number from 1 to 8, not 0");
    assert_contains(notes, "pawn_0 has fired no shot 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_pawn_that_waits_has_begun_and_does_nothing_more_until_it_enters),
        SCRIPT_TEST(scripts_meet_each_pawn_once_and_never_its_body),
        SCRIPT_TEST(a_pawn_hears_of_its_hit_and_the_world_of_all_the_frames_shots_at_once),
        SCRIPT_TEST(values_that_make_no_sense_are_refused_in_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
