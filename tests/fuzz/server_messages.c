// What a server sends to libsimtrace, which has asked for a lockstep seat (1), a realtime one (2)
// and one that follows (3). Each state is then used as a bot or a player would use it.
#include "client/lib/client.h"
#include "common/asset/asset_cache.h"
#include "common/sim/world.h"
#include "tests/fuzz/support/fuzz.h"

#define SIDE 16

static void look_around(SimtraceSeat *seat, const SimtraceState *state)
{
    SimtraceActor actor;
    SimtracePawn pawn;
    for (int32_t id = -1; simtrace_actor(seat, id = simtrace_next_actor(seat, id), &actor);)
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

// A transport that receives only the fuzz input.

static bool start_connect(Transport *transport, Error *error)
{
    (void)transport, (void)error;
    return true;
}

static void send_nowhere(Transport *transport, const Packet *packet)
{
    (void)transport;
    fuzz_require(packet->bytes.size <= (size_t)CLIENT_MESSAGE_MAX_BYTES);
}

static void do_nothing(Transport *transport)
{
    (void)transport;
}

static bool cut_wait_short(Transport *transport, int timeout_ms)
{
    (void)transport, (void)timeout_ms;
    return false;
}

static int ping_ms(const Transport *transport)
{
    (void)transport;
    return 1;
}

static const TransportMethods METHODS = {start_connect,  do_nothing, send_nowhere, do_nothing,
                                         cut_wait_short, ping_ms,    do_nothing};

bool fuzz_one(Span input)
{
    crowd_out_idle_assets();
    int64_t now_ns = 0;
    Transport transport = {&METHODS, .attempt_s = 1, .first_answer_s = 60, .absent_advice = "",
                           .lost_advice = ""};
    SimtraceClient *client = memory_new(1, sizeof *client);
    ServerConnection *link = &client->link;
    link->fake_clock_ns = &now_ns;
    message_delegate_bind(&link->on_message, client_on_message, client);
    server_connection_open(link, &transport, &(Hello){PROTOCOL_VERSION});
    link->welcome.sim_version = SIM_VERSION;
    simtrace_join(client, NULL, NULL);
    simtrace_join(client, &(SimtraceJoinOptions){.pace = SIMTRACE_PACE_REALTIME, .lead = 2}, NULL);
    simtrace_follow(client, NULL, 0, NULL);

    int states = 0;
    for (Span part; link->state != SERVER_CONNECTION_FAILED && fuzz_next_part(&input, &part);) {
        transport_report(&transport, (TransportEvent){TRANSPORT_MESSAGE, part});
        now_ns += NS_PER_S / FRAMES_PER_SECOND;
        for (SimtraceEvent event; simtrace_poll(client, 0, &event, NULL) && event.type;) {
            states += event.type == SIMTRACE_EVENT_STATE;
            if (event.type == SIMTRACE_EVENT_STATE)
                play(event.seat, &event.state);
        }
    }
    bool ok = fuzz_verdict(link->state != SERVER_CONNECTION_FAILED, &link->error) && states > 0;
    link->state = SERVER_CONNECTION_FAILED;
    simtrace_close(client);
    return ok;
}
