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

typedef struct Visitor {
    SimtraceClient *client;
    FakeCarrier *carrier;
    Testimony *playing[SEATS_PER_CLIENT];
    int64_t asleep_until_ns;
    bool has_given_up;
} Visitor;

typedef struct Simulation {
    Rig *rig;
    Random random;
    bool is_harsh; // it has faults that are allowed to cost episodes
    bool is_calm;  // the trouble is over, and nobody joins any more
    int64_t disk_stalled_until_ns, disk_full_until_ns, workers_stalled_until_ns;
    Visitor visitors[CLIENTS];
    Array(Testimony *) testimonies;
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
    return simulation->rig->now_ns + below(simulation, most_s * 1000) * NS_PER_MS;
}

// Trouble

static void change_weather(Simulation *simulation, FakeCarrier *carrier)
{
    carrier->weather.round_trip_ms = 1 + below(simulation, below(simulation, 2) ? 20 : 250);
    carrier->weather.jitter_ms = below(simulation, 2) ? 0 : below(simulation, 80);
    carrier->weather.loss = below(simulation, 3) * 0.1;
    carrier->doubling = below(simulation, 3) * 0.15;
}

static void trouble_visitor(Simulation *simulation, Visitor *visitor)
{
    FakeCarrier *carrier = visitor->carrier;
    if (happens_every(simulation, 10))
        change_weather(simulation, carrier);
    // Mild trouble waits for the last to pass, so that it cannot add up to a grace period.
    if (!simulation->is_harsh && (visitor->client->link.state != UPLINK_UP ||
                                  simulation->rig->now_ns < visitor->asleep_until_ns))
        return;
    if (happens_every(simulation, 15))
        carrier->paused_until_ns = within_s(simulation, 3);
    if (happens_every(simulation, 30))
        visitor->asleep_until_ns = within_s(simulation, 7);
    if (happens_every(simulation, 10))
        fake_carrier_cut(carrier);
    if (simulation->is_harsh && happens_every(simulation, 60)) {
        fake_carrier_cut(carrier);
        carrier->down_until_ns = within_s(simulation, 2 * GRACE_DEFAULT_S);
    }
}

static void trouble_server(Simulation *simulation)
{
    if (happens_every(simulation, 12))
        simulation->disk_stalled_until_ns = within_s(simulation, 4);
    if (happens_every(simulation, 12))
        simulation->workers_stalled_until_ns = within_s(simulation, 4);
    if (simulation->is_harsh && happens_every(simulation, 20))
        simulation->disk_full_until_ns = within_s(simulation, 2);
    // The server itself does not run for a while.
    if (happens_every(simulation, 20))
        simulation->rig->now_ns = within_s(simulation, 2);
}

// Playing

static Testimony *join(Simulation *simulation, Visitor *visitor)
{
    Testimony *testimony = memory_new(1, sizeof *testimony);
    array_push(&simulation->testimonies, testimony);
    SimtraceJoinOptions *options = &testimony->options;
    options->user_data = testimony;
    options->seed = below(simulation, 1000);
    options->pace = below(simulation, 2) ? SIMTRACE_PACE_REALTIME : SIMTRACE_PACE_LOCKSTEP;
    options->lead = 1 + below(simulation, 8);
    options->no_capture = below(simulation, 2);
    int company = below(simulation, 4);
    if (company == 0)
        options->match = options->pace == SIMTRACE_PACE_REALTIME ? "realtime" : "lockstep";
    else if (company == 1)
        options->match_size = 3;
    testimony->seat = simtrace_join(visitor->client, options, NULL);
    assert_non_null(testimony->seat);
    return testimony;
}

// In quarters, which are stored exactly.
static float any_axis(Simulation *simulation)
{
    return (float)(below(simulation, 9) - 4) / 4;
}

static void act(Simulation *simulation, Testimony *testimony)
{
    SimtraceSeat *seat = testimony->seat;
    int due = simtrace_seat_actions_due(seat);
    if (due > 0 && testimony->options.pace == SIMTRACE_PACE_LOCKSTEP)
        due = testimony->options.lead;
    for (; due > 0; due--) {
        SimtraceAction action = {0};
        action.move_right = any_axis(simulation);
        action.move_forward = any_axis(simulation);
        action.look_yaw = any_axis(simulation);
        action.jump = below(simulation, 20) == 0;
        action.fire = below(simulation, 5) == 0;
        assert_true(simtrace_act(seat, &action, NULL));
        testimony->frames_given = seat->next_action_frame;
        assert_in_range(testimony->frames_given, 1, SIMULATED_FRAMES_MAX);
        testimony->frames[testimony->frames_given - 1].was_given = true;
        testimony->frames[testimony->frames_given - 1].action = action;
    }
    if (happens_every(simulation, 15))
        simtrace_abort(seat);
}

static void hear_state(Testimony *testimony, const SimtraceEvent *event)
{
    int32_t frame = event->state.frame;
    require(!testimony->has_ended && (!testimony->has_state || frame >= testimony->frames_heard),
            "%s: state %d came out of order", testimony->episode_id, frame);
    testimony->has_state = true;
    testimony->frames_heard = frame + 1;
    if (frame >= 0) {
        testimony->frames[frame].was_heard = true;
        testimony->frames[frame].state_hash = event->state.state_hash;
    }
}

static void hear(const Simulation *simulation, const SimtraceEvent *event)
{
    Testimony *testimony = simtrace_seat_user_data(event->seat);
    require(testimony->seat, "%s has an event after its last", testimony->episode_id);
    TEXT_COPY(testimony->episode_id, simtrace_seat_episode_id(event->seat));
    if (event->type == SIMTRACE_EVENT_STATE) {
        hear_state(testimony, event);
        return;
    }
    testimony->has_ended = true;
    if (event->type != SIMTRACE_EVENT_CLOSED)
        return;
    testimony->closed = event->seat->closed;
    testimony->seat = NULL;
    testimony_check(testimony, simulation->rig);
    require(simulation->is_harsh || event->outcome.saved || testimony->frames_heard == 0,
            "%s was lost to mild trouble: %s", testimony->episode_id, event->outcome.message);
}

static void play(Simulation *simulation, Visitor *visitor)
{
    if (visitor->has_given_up || simulation->rig->now_ns < visitor->asleep_until_ns)
        return;
    SimtraceEvent event;
    SimtraceError error;
    while (!(visitor->has_given_up = !simtrace_poll(visitor->client, 0, &event, &error)) &&
           event.type != SIMTRACE_EVENT_NONE)
        hear(simulation, &event);
    if (visitor->has_given_up) {
        require(simulation->is_harsh && strstr(error.message, "lost the server"), "%s",
                error.message);
        return;
    }
    bool may_join = !simulation->is_calm && visitor->client->link.state == UPLINK_UP;
    for (int i = 0; i < SEATS_PER_CLIENT; i++) {
        if (visitor->playing[i] && !visitor->playing[i]->has_ended)
            act(simulation, visitor->playing[i]);
        else if (may_join && happens_every(simulation, 0.3))
            visitor->playing[i] = join(simulation, visitor);
    }
    simtrace_flush(visitor->client);
}

// Checking

// What a crash would lose now, if the disk is keeping up.
static void check_frames_at_risk(const Simulation *simulation)
{
    if (simulation->rig->disk_stalled || simulation->rig->disk_full)
        return;
    array_for_each (each, &simulation->testimonies) {
        const Testimony *testimony = *each;
        if (!testimony->seat || testimony->options.pace != SIMTRACE_PACE_REALTIME)
            continue;
        int64_t unstored =
            testimony->frames_heard - testimony_stored_frames(testimony, simulation->rig);
        require(unstored <= LOST_FRAMES_MAX || simulation->disk_full_until_ns > 0,
                "%s has %d frames that are not stored", testimony->episode_id, (int)unstored);
    }
}

static bool is_over(const Simulation *simulation)
{
    const Server *server = simulation->rig->server;
    for (const Visitor *each = simulation->visitors; each < simulation->visitors + CLIENTS; each++)
        if (!each->has_given_up && each->client->seats.count > 0)
            return false;
    return server->seats.count + server->matches.count + server->recorder.abandons_out +
               server->recorder.abandons_to_retry.count ==
           0;
}

static void check_store(Rig *rig, SimulationTotals *totals)
{
    const Server *server = rig->server;
    assert_int_equal(server->seats_playing + server->absent_tickets.count, 0);
    assert_int_equal(server->recorder.rows_queued + server->recorder.captures_queued, 0);
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM episodes WHERE status = 'recording'"), 0);
    for (int64_t key = rig_query(rig, "SELECT max(episode_key) FROM episodes"); key > 0; key--) {
        char condition[64];
        TEXT_FORMAT(condition, "episode_key = %d", (int)key);
        require(rig_replay(rig, condition) == 1, "episode %d does not replay exactly", (int)key);
    }
    totals->frames += rig_query(rig, "SELECT count(*) FROM frame_rows");
    totals->filled_frames += rig_query(rig, "SELECT sum(filled) FROM frame_rows");
    totals->shared += rig_query(rig, "SELECT count(*) FROM episodes WHERE pawn > 0");
    totals->digest += (uint64_t)rig_query(rig, "SELECT sum(state_hash >> 24) FROM frame_rows");
}

static void step(Simulation *simulation)
{
    Rig *rig = simulation->rig;
    simulation->is_calm = rig->now_ns > TROUBLE_NS;
    if (!simulation->is_calm)
        trouble_server(simulation);
    rig->disk_stalled = rig->now_ns < simulation->disk_stalled_until_ns;
    rig->disk_full = rig->now_ns < simulation->disk_full_until_ns;
    rig->workers_stalled = rig->now_ns < simulation->workers_stalled_until_ns;
    for (Visitor *each = simulation->visitors; each < simulation->visitors + CLIENTS; each++) {
        if (!simulation->is_calm)
            trouble_visitor(simulation, each);
        play(simulation, each);
        fake_carrier_deliver(each->carrier);
    }
    rig_advance(rig, STEP_NS);
    if (happens_every(simulation, 0.5))
        check_frames_at_risk(simulation);
}

void simulation_run(uint64_t seed, SimulationTotals *totals)
{
    Simulation simulation = {rig_create(SCRIPT), random_seeded(seed, 1), .is_harsh = seed % 2};
    Rig *rig = simulation.rig;
    for (Visitor *each = simulation.visitors; each < simulation.visitors + CLIENTS; each++) {
        each->client = fake_carrier_connect(rig, random_next(&simulation.random), &each->carrier);
        change_weather(&simulation, each->carrier);
    }
    while (!simulation.is_calm || !is_over(&simulation)) {
        require(rig->now_ns < TROUBLE_NS + CALM_MAX_NS, "some seats are never closed");
        step(&simulation);
    }
    check_store(rig, totals);
    array_for_each (each, &simulation.testimonies) {
        testimony_check(*each, rig);
        ++*(text_equal((*each)->closed.code, "saved") ? &totals->saved : &totals->unsaved);
    }

    rig_destroy(rig);
    for (Visitor *each = simulation.visitors; each < simulation.visitors + CLIENTS; each++) {
        totals->connections += (int64_t)each->carrier->lines.count;
        fake_carrier_close(each->client);
    }
    array_for_each (each, &simulation.testimonies)
        free(*each);
    array_free(&simulation.testimonies);
}
