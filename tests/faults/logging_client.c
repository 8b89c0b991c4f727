// Plays episodes of every kind, and prints what the server tells it about them, so that a test can
// hold the store to that. After SIGTERM it lets the running episodes finish.
// Usage: witness ADDRESS SEED TIMEOUT_S
//
//     state   EPISODE PACE FRAME HASH
//     closed  EPISODE CODE END_REASON FRAMES IMAGES DROPPED MESSAGE
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "client/lib/simtrace.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/base/text.h"

#define ROUND_MS 4
#define REFUSAL_PAUSE_NS (100 * NS_PER_MS)
#define REALTIME .pace = SIMTRACE_PACE_REALTIME, .lead = 6

static const SimtraceJoinOptions KINDS[] = {
    {.no_capture = true},
    {.no_capture = true},
    {.capture_every = 3},
    {.capture_every = 10},
    {.match_size = 2, .no_capture = true},
    {.match_size = 2},
    {REALTIME, .no_capture = true},
    {REALTIME, .no_capture = true},
    {REALTIME},
    {REALTIME},
    {REALTIME, .match = "together", .no_capture = true},
    {REALTIME, .match = "together"},
};

// Plays one episode of its kind after another.
typedef struct Player {
    SimtraceJoinOptions kind;
    SimtraceSeat *seat; // until its episode ends
    int64_t join_after_ns;
} Player;

typedef struct Witness {
    SimtraceClient *client;
    Random random;
    Player players[COUNT_OF(KINDS)];
    int open_seats;
    SimtraceError error;
} Witness;

static volatile sig_atomic_t is_leaving;

static void on_signal(int signal_number)
{
    (void)signal_number;
    is_leaving = true;
}

static SimtraceAction any_action(Random *random)
{
    SimtraceAction action = {0};
    action.move_right = (float)random_between(random, -1, 1);
    action.move_forward = (float)random_between(random, -0.5, 1);
    action.look_yaw = (float)random_between(random, -2, 2);
    action.jump = random_chance(random, 0.03);
    action.fire = random_chance(random, 0.1);
    return action;
}

static void play(Witness *witness, Player *player)
{
    if (!player->seat && !is_leaving && clock_now_ns() >= player->join_after_ns) {
        player->kind.seed = (int64_t)(random_next(&witness->random) >> 40);
        player->seat = simtrace_join(witness->client, &player->kind, NULL);
        witness->open_seats += player->seat != NULL;
    }
    for (int due = player->seat ? simtrace_seat_actions_due(player->seat) : 0; due > 0; due--) {
        SimtraceAction action = any_action(&witness->random);
        simtrace_act(player->seat, &action, NULL);
    }
}

static void hear(Witness *witness, const SimtraceEvent *event)
{
    Player *player = simtrace_seat_user_data(event->seat);
    const char *id = simtrace_seat_episode_id(event->seat);
    const SimtraceOutcome *outcome = &event->outcome;
    if (event->type == SIMTRACE_EVENT_STATE) {
        printf("state\t%s\t%s\t%d\t%016" PRIx64 "\n", id,
               player->kind.pace == SIMTRACE_PACE_REALTIME ? "realtime" : "lockstep",
               event->state.frame, event->state.state_hash);
        return;
    }
    if (event->type == SIMTRACE_EVENT_CLOSED) {
        printf("closed\t%s\t%s\t%s\t%d\t%d\t%d\t%s\n", id, outcome->code, outcome->end_reason,
               outcome->frame_count, outcome->capture_frames, outcome->capture_dropped,
               outcome->message);
        fflush(stdout);
        witness->open_seats--;
        if (!outcome->saved)
            player->join_after_ns = clock_now_ns() + REFUSAL_PAUSE_NS;
    }
    if (player->seat == event->seat)
        player->seat = NULL;
}

static bool play_until_done(Witness *witness)
{
    while (!is_leaving || witness->open_seats > 0) {
        for (size_t i = 0; i < COUNT_OF(KINDS); i++)
            play(witness, &witness->players[i]);
        simtrace_flush(witness->client);
        clock_sleep_ms(ROUND_MS);
        for (SimtraceEvent event;; hear(witness, &event)) {
            if (!simtrace_poll(witness->client, 0, &event, &witness->error))
                return false;
            if (event.type == SIMTRACE_EVENT_NONE)
                break;
        }
        fflush(stdout);
    }
    return true;
}

int main(int argc, char **argv)
{
    int64_t seed, timeout_s;
    if (argc != 4 || !text_to_int(argv[2], &seed) || !text_to_int(argv[3], &timeout_s)) {
        fputs("Usage: witness ADDRESS SEED TIMEOUT_S\n", stderr);
        return 2;
    }
    signal(SIGTERM, on_signal);
    Witness witness = {.random = random_seeded((uint64_t)seed, 0)};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        witness.players[i].kind = KINDS[i];
        witness.players[i].kind.user_data = &witness.players[i];
    }
    witness.client = simtrace_connect(&(SimtraceConnectOptions){argv[1], "witness", (int)timeout_s},
                                      &witness.error);
    bool ok = witness.client && play_until_done(&witness);
    if (!ok)
        fprintf(stderr, "witness: %s\n", witness.error.message);
    simtrace_close(witness.client);
    return !ok;
}
