// What a server sends to libsimtrace, which has asked for a lockstep seat (1), a realtime one (2)
// and one that follows (3). Each state is then used as a bot or a player would use it.
#include "client/lib/client.h"
#include "common/asset/holding.h"
#include "common/sim/world.h"
#include "tests/fuzz/support/fuzz.h"

#define SIDE 16

static void look_around(SimtraceSeat *seat, const SimtraceState *state)
{
    SimtraceActor actor;
    SimtracePawn pawn;
    for (int32_t i = 0; simtrace_actor(seat, i, &actor); i++)
        fuzz_require(strlen(actor.name) < ACTOR_NAME_MAX);
    for (int32_t i = 0; simtrace_changed_actor(seat, i) >= 0; i++)
        fuzz_require(simtrace_actor(seat, simtrace_changed_actor(seat, i), &actor));
    for (int32_t i = 0; simtrace_pawn(seat, i, &pawn); i++)
        simtrace_team_score(seat, pawn.team);
    fuzz_require(simtrace_own_pawn(seat, &pawn));
    simtrace_raycast(seat, SIMTRACE_RAY_SHOT, state->eye_cm, simtrace_goal_cm(seat), NULL);
    simtrace_sweep(seat, state->position_cm, simtrace_goal_cm(seat), NULL);
}

static void plan(const SimtraceSeat *seat, SimtraceState state)
{
    SimtraceTerrain *terrain = simtrace_terrain_create(seat, NULL, 0);
    SimtraceVec3 at = state.position_cm;
    simtrace_terrain_walk(terrain, at, (SimtraceVec3){at.x + 50, at.y, at.z});
    simtrace_terrain_step(terrain, &state, &(SimtraceAction){.move_forward = 1, .jump = true});
    simtrace_terrain_destroy(terrain);
}

static void play(SimtraceSeat *seat, const SimtraceState *state)
{
    static SimtracePainter *painter;
    painter = painter ? painter : simtrace_painter_create(1);
    uint8_t rgb[3 * SIDE * SIDE];
    uint16_t depth[SIDE * SIDE], segmentation[SIDE * SIDE];
    look_around(seat, state);
    plan(seat, *state);
    fuzz_require(simtrace_draw(painter, &seat, 1,
                               &(SimtraceImages){SIDE, SIDE, rgb, depth, segmentation}, NULL));
    int due = simtrace_seat_actions_due(seat);
    fuzz_require(due >= 0 && due <= ACTION_WINDOW);
    for (int i = 0; i < MIN(due, 3); i++)
        simtrace_act(seat, &(SimtraceAction){.move_forward = 1, .look_yaw = 1}, NULL);
    simtrace_seat_predict(seat);
}

// Assets that nobody holds stay in memory for a while, and would not be fetched.
static void crowd_out_idle_assets(void)
{
    for (int i = 0; i < 100; i++)
        asset_release(
            asset_create((Span){(uint8_t[]){'a' + i / 10, 'a' + i % 10}, 2}, &(Error){0}));
}

bool fuzz_one(Span input)
{
    crowd_out_idle_assets();
    int64_t now_ns = 0;
    SimtraceClient *client = memory_new(1, sizeof *client);
    client->fake_clock_ns = &now_ns;
    client->link.state = UPLINK_UP;
    client->link.welcome.sim_version = SIM_VERSION;
    client->link.outbox.batch_type = &MESSAGE_ACTIONS;
    simtrace_join(client, NULL, NULL);
    simtrace_join(client, &(SimtraceJoinOptions){.pace = SIMTRACE_PACE_REALTIME, .lead = 2}, NULL);
    simtrace_follow(client, NULL, 0, NULL);

    int states = 0;
    Message message;
    for (Span part; client->link.state == UPLINK_UP && fuzz_next_part(&input, &part);) {
        if (!message_parse(&message, part, &(Error){0}))
            continue;
        client_on_message(client, &message);
        message_free(&message);
        now_ns += NS_PER_S / FRAMES_PER_SECOND;
        for (SimtraceEvent event; client->events.count && simtrace_poll(client, 0, &event, NULL);) {
            states += event.type == SIMTRACE_EVENT_STATE;
            if (event.type == SIMTRACE_EVENT_STATE)
                play(event.seat, &event.state);
        }
    }
    bool ok = fuzz_verdict(client->link.state == UPLINK_UP, &client->link.error) && states > 0;
    client->link.state = UPLINK_FAILED;
    simtrace_close(client);
    return ok;
}
