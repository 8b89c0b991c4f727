#include "tests/unit/support/simulation.h"

#include "common/base/text.h"
#include "tests/unit/support/check.h"

#define CLIENTS 4
#define SEATS_PER_CLIENT 3
#define STEP_NS (8 * NS_PER_MS)
#define TROUBLE_NS (40 * NS_PER_S)
// Longer than an outage, a grace period and an episode together.
#define CALM_MAX_NS (180 * NS_PER_S)
#define LOST_FRAMES_MAX 30

static const char SCRIPT[] =
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20)}\n"
    "  World:AddStart(FVector.new(-90, 0, 96), 0)\n"
    "  World:AddStart(FVector.new(90, 0, 96), 180)\n"
    "  World:SetTimeLimit(0.2 + 5 * math.random())\n"
    "  World.Data.Mover = World:SpawnBox{Location = FVector.new(0, 300, 50),\n"
    "                                    Size = FVector.new(90, 90, 90)}\n"
    "end\n"
    "function Tick() World.Data.Mover:AddWorldLocation(FVector.new(0, -2, 0)) end";

typedef struct SimulatedClient {
    SimtraceClient *client;
    FakeTransport *transport;
    Observations *playing[SEATS_PER_CLIENT];
    int64_t asleep_until_ns;
    bool has_given_up;
} SimulatedClient;

typedef struct Simulation {
    ServerFixture *fixture;
    Random random;
    bool is_harsh; // it has faults that are allowed to cost episodes
    bool is_calm;  // the trouble is over, and nobody joins any more
    int64_t disk_stalled_until_ns, disk_full_until_ns, workers_stalled_until_ns;
    SimulatedClient players[CLIENTS];
    Array(Observations *) all_observations;
} Simulation;

static int below(Simulation *simulation, int count)
{
    return (int)(random_next(&simulation->random) % (uint64_t)count);
}

static bool happens_every(Simulation *simulation, double interval_s)
{
    return random_chance(&simulation->random, STEP_NS / (interval_s * NS_PER_S));
}

static int64_t within_s(Simulation *simulation, int most_s)
{
    return simulation->fixture->now_ns + below(simulation, most_s * 1000) * NS_PER_MS;
}

// Fault injection

static void change_link_quality(Simulation *simulation, FakeTransport *transport)
{
    transport->conditions.round_trip_ms = 1 + below(simulation, below(simulation, 2) ? 20 : 250);
    transport->conditions.jitter_ms = below(simulation, 2) ? 0 : below(simulation, 80);
    transport->conditions.loss = below(simulation, 3) * 0.1;
    transport->doubling = below(simulation, 3) * 0.15;
}

static void inject_client_fault(Simulation *simulation, SimulatedClient *player)
{
    FakeTransport *transport = player->transport;
    if (happens_every(simulation, 10))
        change_link_quality(simulation, transport);
    // Mild trouble waits for the last to pass, so that it cannot add up to a grace period.
    if (!simulation->is_harsh && (player->client->link.state != SERVER_CONNECTION_UP ||
                                  simulation->fixture->now_ns < player->asleep_until_ns))
        return;
    if (happens_every(simulation, 15))
        transport->paused_until_ns = within_s(simulation, 3);
    if (happens_every(simulation, 30))
        player->asleep_until_ns = within_s(simulation, 7);
    if (happens_every(simulation, 10))
        fake_transport_cut(transport);
    if (simulation->is_harsh && happens_every(simulation, 60)) {
        fake_transport_cut(transport);
        transport->down_until_ns = within_s(simulation, 2 * GRACE_DEFAULT_S);
    }
}

static void inject_server_fault(Simulation *simulation)
{
    if (happens_every(simulation, 12))
        simulation->disk_stalled_until_ns = within_s(simulation, 4);
    if (happens_every(simulation, 12))
        simulation->workers_stalled_until_ns = within_s(simulation, 4);
    if (simulation->is_harsh && happens_every(simulation, 20))
        simulation->disk_full_until_ns = within_s(simulation, 2);
    // The server itself does not run for a while.
    if (happens_every(simulation, 20))
        simulation->fixture->now_ns = within_s(simulation, 2);
}

// Playing

static Observations *join(Simulation *simulation, SimulatedClient *player)
{
    Observations *observations = memory_new(1, sizeof *observations);
    array_push(&simulation->all_observations, observations);
    SimtraceJoinOptions *options = &observations->options;
    options->user_data = observations;
    options->seed = below(simulation, 1000);
    options->pace = below(simulation, 2) ? SIMTRACE_PACE_REALTIME : SIMTRACE_PACE_LOCKSTEP;
    options->lead = 1 + below(simulation, 8);
    options->no_capture = below(simulation, 2);
    int latest_snapshot = below(simulation, 4);
    if (latest_snapshot == 0)
        options->match = options->pace == SIMTRACE_PACE_REALTIME ? "realtime" : "lockstep";
    else if (latest_snapshot == 1)
        options->match_size = 3;
    observations->seat = simtrace_join(player->client, options, NULL);
    assert_non_null(observations->seat);
    return observations;
}

// In quarters, which are stored exactly.
static float any_axis(Simulation *simulation)
{
    return (float)(below(simulation, 9) - 4) / 4;
}

static void act(Simulation *simulation, Observations *observations)
{
    SimtraceSeat *seat = observations->seat;
    int due = simtrace_seat_actions_due(seat);
    if (due > 0 && observations->options.pace == SIMTRACE_PACE_LOCKSTEP)
        due = observations->options.lead;
    for (; due > 0; due--) {
        SimtraceAction action = {0};
        action.move_right = any_axis(simulation);
        action.move_forward = any_axis(simulation);
        action.look_yaw = any_axis(simulation);
        action.jump = below(simulation, 20) == 0;
        action.fire = below(simulation, 5) == 0;
        assert_true(simtrace_act(seat, &action, NULL));
        observations->frames_given = seat->next_action_frame;
        assert_in_range(observations->frames_given, 1, SIMULATED_FRAMES_MAX);
        observations->frames[observations->frames_given - 1].was_given = true;
        observations->frames[observations->frames_given - 1].action = action;
    }
    if (happens_every(simulation, 15))
        simtrace_abort(seat);
}

static void on_state(Observations *observations, const SimtraceEvent *event)
{
    int32_t frame = event->state.frame;
    require(!observations->has_ended &&
                (!observations->has_state || frame >= observations->frames_heard),
            "%s: state %d came out of order", observations->episode_id, frame);
    observations->has_state = true;
    observations->frames_heard = frame + 1;
    if (frame >= 0) {
        observations->frames[frame].was_heard = true;
        observations->frames[frame].state_hash = event->state.state_hash;
    }
}

static void on_event(const Simulation *simulation, const SimtraceEvent *event)
{
    Observations *observations = simtrace_seat_user_data(event->seat);
    require(observations->seat, "%s has an event after its last", observations->episode_id);
    TEXT_COPY(observations->episode_id, simtrace_seat_episode_id(event->seat));
    if (event->type == SIMTRACE_EVENT_STATE) {
        on_state(observations, event);
        return;
    }
    observations->has_ended = true;
    if (event->type != SIMTRACE_EVENT_CLOSED)
        return;
    observations->closed = event->seat->closed;
    observations->seat = NULL;
    observations_check(observations, simulation->fixture);
    require(simulation->is_harsh || event->outcome.saved || observations->frames_heard == 0,
            "%s was lost to mild trouble: %s", observations->episode_id, event->outcome.message);
}

static void play(Simulation *simulation, SimulatedClient *player)
{
    if (player->has_given_up || simulation->fixture->now_ns < player->asleep_until_ns)
        return;
    SimtraceEvent event;
    SimtraceError error;
    while (!(player->has_given_up = !simtrace_poll(player->client, 0, &event, &error)) &&
           event.type != SIMTRACE_EVENT_NONE)
        on_event(simulation, &event);
    if (player->has_given_up) {
        require(simulation->is_harsh && strstr(error.message, "lost the server"), "%s",
                error.message);
        return;
    }
    bool may_join = !simulation->is_calm && player->client->link.state == SERVER_CONNECTION_UP;
    for (int i = 0; i < SEATS_PER_CLIENT; i++) {
        if (player->playing[i] && !player->playing[i]->has_ended)
            act(simulation, player->playing[i]);
        else if (may_join && happens_every(simulation, 0.3))
            player->playing[i] = join(simulation, player);
    }
    simtrace_flush(player->client);
}

// Checking

// What a crash would lose now, if the disk is keeping up.
static void check_frames_at_risk(const Simulation *simulation)
{
    if (simulation->fixture->disk_stalled || simulation->fixture->disk_full)
        return;
    array_for_each (each, &simulation->all_observations) {
        const Observations *observations = *each;
        if (!observations->seat || observations->options.pace != SIMTRACE_PACE_REALTIME)
            continue;
        int64_t unstored = observations->frames_heard -
                           observations_stored_frames(observations, simulation->fixture);
        require(unstored <= LOST_FRAMES_MAX || simulation->disk_full_until_ns > 0,
                "%s has %d frames that are not stored", observations->episode_id, (int)unstored);
    }
}

static bool is_over(const Simulation *simulation)
{
    const Server *server = simulation->fixture->server;
    for (const SimulatedClient *each = simulation->players; each < simulation->players + CLIENTS;
         each++)
        if (!each->has_given_up && each->client->seats.count > 0)
            return false;
    return server->matches.seats.count + server->matches.all.count +
               server->recording_context.abandons_out +
               server->recording_context.abandons_to_retry.count ==
           0;
}

static void check_store(ServerFixture *fixture, SimulationTotals *totals)
{
    const Server *server = fixture->server;
    assert_int_equal(server->matches.seats_playing + server->sessions.absent.count, 0);
    assert_int_equal(
        server->recording_context.rows_queued + server->recording_context.captures_queued, 0);
    assert_int_equal(
        fixture_query(fixture, "SELECT count(*) FROM episodes WHERE status = 'recording'"), 0);
    for (int64_t key = fixture_query(fixture, "SELECT max(episode_key) FROM episodes"); key > 0;
         key--) {
        char condition[64];
        TEXT_FORMAT(condition, "episode_key = %d", (int)key);
        require(fixture_replay(fixture, condition) == 1, "episode %d does not replay exactly",
                (int)key);
    }
    totals->frames += fixture_query(fixture, "SELECT count(*) FROM frame_rows");
    totals->filled_frames += fixture_query(fixture, "SELECT sum(filled) FROM frame_rows");
    totals->shared += fixture_query(fixture, "SELECT count(*) FROM episodes WHERE pawn > 0");
    totals->digest +=
        (uint64_t)fixture_query(fixture, "SELECT sum(state_hash >> 24) FROM frame_rows");
}

static void step(Simulation *simulation)
{
    ServerFixture *fixture = simulation->fixture;
    simulation->is_calm = fixture->now_ns > TROUBLE_NS;
    if (!simulation->is_calm)
        inject_server_fault(simulation);
    fixture->disk_stalled = fixture->now_ns < simulation->disk_stalled_until_ns;
    fixture->disk_full = fixture->now_ns < simulation->disk_full_until_ns;
    fixture->workers_stalled = fixture->now_ns < simulation->workers_stalled_until_ns;
    for (SimulatedClient *each = simulation->players; each < simulation->players + CLIENTS;
         each++) {
        if (!simulation->is_calm)
            inject_client_fault(simulation, each);
        play(simulation, each);
        fake_transport_deliver(each->transport);
    }
    fixture_advance(fixture, STEP_NS);
    if (happens_every(simulation, 0.5))
        check_frames_at_risk(simulation);
}

void simulation_run(uint64_t seed, SimulationTotals *totals)
{
    Simulation simulation = {fixture_create(SCRIPT), random_seeded(seed, 1), .is_harsh = seed % 2};
    ServerFixture *fixture = simulation.fixture;
    for (SimulatedClient *each = simulation.players; each < simulation.players + CLIENTS; each++) {
        each->client =
            fake_transport_connect(fixture, random_next(&simulation.random), &each->transport);
        change_link_quality(&simulation, each->transport);
    }
    while (!simulation.is_calm || !is_over(&simulation)) {
        require(fixture->now_ns < TROUBLE_NS + CALM_MAX_NS, "some seats are never closed");
        step(&simulation);
    }
    check_store(fixture, totals);
    array_for_each (each, &simulation.all_observations) {
        observations_check(*each, fixture);
        ++*(text_equal((*each)->closed.code, "saved") ? &totals->saved : &totals->unsaved);
    }

    fixture_destroy(fixture);
    for (SimulatedClient *each = simulation.players; each < simulation.players + CLIENTS; each++) {
        totals->connections += (int64_t)each->transport->lines.count;
        fake_transport_close(each->client);
    }
    array_for_each (each, &simulation.all_observations)
        free(*each);
    array_free(&simulation.all_observations);
}
