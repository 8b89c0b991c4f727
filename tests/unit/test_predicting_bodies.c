// A player who pushes, rides and carries rigid bodies, 100 ms from the server.
#include "client/play/local_player.h"
#include "common/base/text.h"
#include "proto/wire/limits.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define PICTURE_MS 8

// The largest error that was being smoothed away, in each of two periods.
typedef struct Corrections {
    double first_cm, later_cm;
    double reached_cm; // the pawn's x at the end
} Corrections;

static size_t most_in_flight_bytes;

static double play_until(FakeLink *link, LocalPlayer *local_player, int32_t frame)
{
    double largest_cm = 0;
    while (local_player->seat->state.frame < frame) {
        for (int ms = 0; ms < PICTURE_MS; ms++)
            fake_link_tick(link);
        local_player_update(local_player);
        size_t bytes = 0;
        array_for_each (packet, &link->in_flight)
            bytes += packet->bytes.count;
        most_in_flight_bytes = MAX(most_in_flight_bytes, bytes);
        largest_cm = greater(largest_cm, vec3_length(local_player->error.position_cm));
    }
    return largest_cm;
}

// The player starts to walk after a second, and meets what is at x = 400 in the second after.
static Corrections play(const char *build, const char *tick, bool walks)
{
    char scenario[1024];
    TEXT_FORMAT(scenario,
                "V = FVector.new function Build(World) World:AddStart(V(0, 0, 98.15))"
                "World:SpawnBox{ Location = V(0, 0, -30), Size = V(90000, 9000, 20) } %s end "
                "function Tick() %s end",
                build, tick);
    ServerFixture *fixture = fixture_create(scenario);
    FakeLink *link =
        fake_link_create(fixture, (LinkConditions){100, .jitter_ms = 10, .loss = 0.02}, 1);
    SimtraceJoinOptions options = {
        .pace = SIMTRACE_PACE_REALTIME, LOCAL_PLAYER_LEAD, .no_capture = true};
    SimtraceSeat *seat = simtrace_join(link->client, &options, NULL);
    while (!seat->has_state)
        fake_link_tick(link);
    LocalPlayer local_player = {0};
    local_player_start(&local_player, seat);
    play_until(link, &local_player, 30);
    controls_set_key(&local_player.controls, DIRECTION_FORWARD, walks);
    Corrections corrections = {play_until(link, &local_player, 90)};
    corrections.later_cm = play_until(link, &local_player, 130);
    print_message("corrections: %.1f cm, then %.1f cm\n", corrections.first_cm,
                  corrections.later_cm);
    corrections.reached_cm = seat->pawn.position_cm.x;
    local_player_free(&local_player);
    fixture_destroy(fixture);
    fake_link_destroy(link);
    return corrections;
}

#define CRATE(mass) \
    "Crate = World:SpawnBox{ Location = V(400, 0, 10), Size = V(160, 160, 60), Mass = " #mass " }"

TEST(pushing_is_corrected_at_the_impact_and_is_then_steady)
{
    static const struct {
        const char *build;
        Corrections bounds; // the most, the most and the least
    } CASES[] = {{CRATE(2), {8, 1, 1700}},
                 {CRATE(10), {25, 1, 1700}},
                 {CRATE(20), {50, 1, 1600}},
                 {CRATE(60), {15, 15, 1200}},
                 {CRATE(500), {1, 0.1, 280}}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Corrections corrections = play(CASES[i].build, "", true);
        assert_near(corrections.first_cm, 0, CASES[i].bounds.first_cm);
        assert_near(corrections.later_cm, 0, CASES[i].bounds.later_cm);
        assert_true(corrections.reached_cm > CASES[i].bounds.reached_cm);
    }
}

TEST(riding_and_carrying_need_no_correction)
{
    Corrections riding = play("World:SpawnBox{ Location = V(0, 0, -10), Size = V(300, 300, 20),"
                              "Mass = 200, Friction = 0, Velocity = V(300, 0, 0) }",
                              "", false);
    assert_near(riding.later_cm, 0, 0.1);
    assert_true(riding.reached_cm > 1200);
    Corrections carrying = play(CRATE(30), "assert(World:GetPawns()[1]:Grab(Crate))", true);
    assert_near(greater(carrying.first_cm, carrying.later_cm), 0, 0.1);
    assert_true(carrying.reached_cm > 1700);
}

TEST(snapshots_of_many_datagrams_do_not_pile_up_and_leave_a_walk_as_it_was_predicted)
{
    Corrections corrections =
        play("for i = 1, 400 do World:SpawnSphere{ Radius = 20, Location = V(50 * i, 900, 500),"
             "Mass = 1, Restitution = 1 } end",
             "", true);
    assert_near(greater(corrections.first_cm, corrections.later_cm), 0, 0.1);
    assert_in_range(most_in_flight_bytes, UNSEEN_STEPS_MAX_BYTES / 2, 2 * UNSEEN_STEPS_MAX_BYTES);
}

TEST(running_into_a_character_is_predicted)
{
    Corrections seen = play("World:SpawnCharacter{ Location = V(400, 0, -20) }", "", true);
    assert_true(seen.first_cm < 5 && seen.later_cm < 5);
    assert_near(seen.reached_cm, 400 - 68, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_into_a_character_is_predicted),
        cmocka_unit_test(pushing_is_corrected_at_the_impact_and_is_then_steady),
        cmocka_unit_test(riding_and_carrying_need_no_correction),
        cmocka_unit_test(
            snapshots_of_many_datagrams_do_not_pile_up_and_leave_a_walk_as_it_was_predicted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
