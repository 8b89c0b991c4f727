// A scripted player, with the game's LocalPlayer, among other pawns and 150 ms from the server.
#include "client/play/local_player.h"
#include "common/sim/capsule.h"
#include "common/sim/movement.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define PICTURE_MS 7
#define WALK_CM_S 600.0

static const LinkConditions FAR_AWAY = {.round_trip_ms = 150, .jitter_ms = 20, .loss = 0.05};

// The player is pawn 1, and faces pawn 0 from 10 m away.
static const char YARD[] =
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(90000, 90000, 20)}\n"
    "  World:AddStart(FVector.new(1000, 0, 96), 180)\n"
    "  World:AddStart(FVector.new(0, 0, 96), 0)\n"
    "  World:SetTimeLimit(60)\n"
    "  World:ShowShots()\n"
    "end";

static const char WEDGE[] =
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20)}\n"
    "  World:SpawnBox{Location = FVector.new(0, 55, 0), Size = FVector.new(9000, 40, 900)}\n"
    "  World:AddStart(FVector.new(1000, -40, 96), 180)\n"
    "  World:AddStart(FVector.new(0, 0, 96), 0)\n"
    "end";

typedef struct Duel {
    ServerFixture *fixture;
    FakeLink *link;
    FixtureClient *rival; // beside the server
    bool rival_strafes;
    int32_t rival_frames;
    SimtraceSeat *seat;
    LocalPlayer local_player;
    Vec3 rival_cm; // as drawn
    Camera camera;
} Duel;

static FixtureClient *join_nearby(ServerFixture *fixture)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_send(client, &MESSAGE_JOIN, &(Join){1, {.match_name = "yard", .pace = PACE_REALTIME}});
    fixture_settle(fixture);
    return client;
}

static void move_rival(Duel *duel)
{
    int32_t seen = duel->rival->snapshot.world_frame;
    for (; duel->rival_frames < duel->rival->step.sim_frame + 3; duel->rival_frames++) {
        Action action = {
            .move_right =
                (float)(duel->rival_strafes ? 1 - 2 * ((duel->rival_frames + 75) / 150 % 2) : 0)};
        fixture_send_actions(duel->rival,
                             &(ActionRun){1, seen, duel->rival_frames, 1, {{action, seen}}});
    }
}

static void draw_display_frame(Duel *duel)
{
    for (int ms = 0; ms < PICTURE_MS; ms++) {
        move_rival(duel);
        fake_link_tick(duel->link);
    }
    local_player_update(&duel->local_player);
    const Actor *actors = local_player_scene(&duel->local_player)->actors.items;
    assert_false(actors[simtrace_find_actor(duel->seat, "pawn_1")].flags & ACTOR_VISIBLE);
    duel->rival_cm = actors[simtrace_find_actor(duel->seat, "pawn_0")].pose.location_cm;
    duel->camera = local_player_camera(&duel->local_player);
}

static Duel *start_in(const char *scenario, uint64_t seed, bool rival_strafes)
{
    Duel *duel = memory_new(1, sizeof *duel);
    duel->fixture = fixture_create(scenario);
    duel->rival = join_nearby(duel->fixture);
    duel->rival_strafes = rival_strafes;
    duel->link = fake_link_create(duel->fixture, FAR_AWAY, seed);
    SimtraceJoinOptions options = {
        .pace = SIMTRACE_PACE_REALTIME, LOCAL_PLAYER_LEAD, .no_capture = true, .match = "yard"};
    duel->seat = simtrace_join(duel->link->client, &options, NULL);
    while (!duel->seat->has_state)
        fake_link_tick(duel->link);
    local_player_start(&duel->local_player, duel->seat);
    while (duel->seat->state.frame < 30)
        draw_display_frame(duel);
    return duel;
}

static Duel *start(uint64_t seed, bool rival_strafes)
{
    return start_in(YARD, seed, rival_strafes);
}

static void finish(Duel *duel)
{
    local_player_free(&duel->local_player);
    fixture_destroy(duel->fixture);
    fake_link_destroy(duel->link);
    free(duel);
}

// Keeps the crosshair on the rival as it is drawn, and fires 20 times. Returns the hits.
static int32_t track_and_fire(uint64_t seed, bool says_what_it_saw)
{
    Duel *duel = start(seed, true);
    Controls *controls = &duel->local_player.controls;
    for (int picture = 1; duel->seat->state.shots_fired < 20; picture++) {
        Vec3 offset = vec3_sub(duel->rival_cm, duel->camera.position_cm);
        controls_turn(controls, wrap_180_deg(atan2_deg(offset.y, offset.x) - duel->camera.yaw_deg),
                      0);
        // The server takes a frame that is yet to come for the newest, and so rewinds nothing.
        if (!says_what_it_saw)
            controls->shown_frame = duel->seat->seen_world_frame + 100;
        if (picture % 71 == 0)
            controls_fire(controls);
        draw_display_frame(duel);
    }
    int32_t hits = duel->seat->state.shots_hit;
    finish(duel);
    return hits;
}

TEST(a_shot_at_a_strafing_pawn_as_it_is_drawn_hits_and_would_miss_without_the_rewind)
{
    int32_t hits = 0, hits_without = 0;
    for (uint64_t seed = 0; seed < 5; seed++) {
        hits += track_and_fire(seed, true);
        hits_without += track_and_fire(seed, false);
    }
    print_message("of 100 shots, %d hit, and %d without the rewind\n", hits, hits_without);
    assert_int_equal(hits, 100);
    // Where the rival turns round, it passes the place at which it was drawn.
    assert_true(hits_without <= 15);
}

TEST(another_pawn_moves_smoothly_however_its_states_arrive)
{
    Duel *duel = start(1, true);
    int still_pictures = 0;
    double largest_cm = 0;
    for (int picture = 0; picture < 2000; picture++) {
        Vec3 before_cm = duel->rival_cm;
        draw_display_frame(duel);
        double moved_cm = vec3_distance(before_cm, duel->rival_cm);
        largest_cm = greater(largest_cm, moved_cm);
        still_pictures += moved_cm == 0;
    }
    print_message("at most %.1f cm a picture; %d still\n", largest_cm, still_pictures);
    assert_true(largest_cm < 1.3 * WALK_CM_S * PICTURE_MS / 1000);
    assert_true(still_pictures < 20);
    finish(duel);
}

TEST(one_who_walks_into_another_stops_there_and_is_not_pulled_back)
{
    Duel *duel = start(2, false);
    controls_set_key(&duel->local_player.controls, DIRECTION_FORWARD, true);
    double furthest_cm = 0;
    for (int picture = 0; picture < 500; picture++) {
        draw_display_frame(duel);
        furthest_cm = greater(furthest_cm, duel->camera.position_cm.x);
    }
    assert_near(duel->seat->state.position_cm.x, 1000 - 2 * CAPSULE_RADIUS_CM, 1e-6);
    assert_near(furthest_cm, duel->seat->state.position_cm.x, 0.01);
    finish(duel);
}

// Walks on into the gap between the rival and a wall, which is too narrow.
static int64_t count_corrections_in_a_wedge(int32_t predicted_version)
{
    Duel *duel = start_in(WEDGE, 2, false);
    duel->seat->joined.sim_version = predicted_version;
    int64_t before = duel->seat->corrections;
    controls_set_key(&duel->local_player.controls, DIRECTION_FORWARD, true);
    for (int picture = 0; picture < 500; picture++)
        draw_display_frame(duel);
    assert_true(duel->seat->state.collision);
    int64_t corrections = duel->seat->corrections - before;
    finish(duel);
    return corrections;
}

TEST(one_who_is_wedged_between_a_pawn_and_a_wall_is_predicted_exactly)
{
    assert_int_equal(count_corrections_in_a_wedge(SIM_VERSION), 0);
    assert_true(count_corrections_in_a_wedge(1) > 10);
}

TEST(a_step_of_sixteen_moving_pawns_fits_one_unreliable_datagram)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *clients[16];
    for (int i = 0; i < 16; i++)
        clients[i] = join_nearby(fixture);
    int unreliable_before = 0;
    for (int32_t frame = 0; frame < 60; frame++) {
        for (int i = 0; i < 16; i++) {
            int32_t seen = clients[i]->snapshot.world_frame;
            Action action = {
                .axes = {0.3F, 0.9F, 0.11F * (float)(i + 1), 0.07F}, .jump = true, .fire = true};
            fixture_send_actions(clients[i], &(ActionRun){1, seen, frame, 1, {{action, seen}}});
        }
        fixture_advance(fixture, NS_PER_S / FRAMES_PER_SECOND + 1);
        if (frame == 9)
            unreliable_before = clients[0]->unreliable_packets;
    }
    print_message("a step takes %zu bytes\n", clients[0]->largest_unreliable_bytes);
    assert_int_equal(clients[0]->snapshot.pawns.count, 16);
    // But for the one in which their shots first meet the floor, and leave a burst of marks.
    assert_in_range(clients[0]->unreliable_packets - unreliable_before, 49, 50);
    assert_true(clients[0]->largest_unreliable_bytes <= BATCH_MAX_BYTES);
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_shot_at_a_strafing_pawn_as_it_is_drawn_hits_and_would_miss_without_the_rewind),
        cmocka_unit_test(another_pawn_moves_smoothly_however_its_states_arrive),
        cmocka_unit_test(one_who_walks_into_another_stops_there_and_is_not_pulled_back),
        cmocka_unit_test(one_who_is_wedged_between_a_pawn_and_a_wall_is_predicted_exactly),
        cmocka_unit_test(a_step_of_sixteen_moving_pawns_fits_one_unreliable_datagram),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
