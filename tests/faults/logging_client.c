// Plays episodes of every kind, and prints what the server tells it about them, so that a test can
// hold the store to that. After SIGTERM it lets the running episodes finish.
// Usage: logging_client ADDRESS SEED TIMEOUT_S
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

// With an even seed these play too, so that the store interleaves the realtime episodes' rows.
#define CROWD_SIZE 16
static const SimtraceJoinOptions CROWD_KINDS[] = {
    {REALTIME, .no_capture = true},
    {REALTIME, .match_size = 2, .no_capture = true},
};

// Plays one episode of its kind after another.
typedef struct Player {
    SimtraceJoinOptions kind;
    SimtraceSeat *seat; // until its episode ends
    int64_t join_after_ns;
} Player;

typedef struct LoggingClient {
    SimtraceClient *client;
    Random random;
    Player players[COUNT_OF(KINDS) + CROWD_SIZE];
    size_t player_count;
    int open_seats;
    SimtraceError error;
} LoggingClient;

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

static void play(LoggingClient *logger, Player *player)
{
    if (!player->seat && !is_leaving && clock_now_ns() >= player->join_after_ns) {
        player->kind.seed = (int64_t)(random_next(&logger->random) >> 40);
        player->seat = simtrace_join(logger->client, &player->kind, NULL);
        logger->open_seats += player->seat != NULL;
    }
    for (int due = player->seat ? simtrace_seat_actions_due(player->seat) : 0; due > 0; due--) {
        SimtraceAction action = any_action(&logger->random);
        simtrace_act(player->seat, &action, NULL);
    }
}

static void hear(LoggingClient *logger, const SimtraceEvent *event)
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
        logger->open_seats--;
        if (!outcome->saved)
            player->join_after_ns = clock_now_ns() + REFUSAL_PAUSE_NS;
    }
    if (player->seat == event->seat)
        player->seat = NULL;
}

static bool play_until_done(LoggingClient *logger)
{
    while (!is_leaving || logger->open_seats > 0) {
        for (size_t i = 0; i < logger->player_count; i++)
            play(logger, &logger->players[i]);
        simtrace_flush(logger->client);
        clock_sleep_ms(ROUND_MS);
        for (SimtraceEvent event;; hear(logger, &event)) {
            if (!simtrace_poll(logger->client, 0, &event, &logger->error))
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
        fputs("Usage: logging_client ADDRESS SEED TIMEOUT_S\n", stderr);
        return 2;
    }
    signal(SIGTERM, on_signal);
    LoggingClient logger = {.random = random_seeded((uint64_t)seed, 0)};
    logger.player_count = COUNT_OF(KINDS) + (seed % 2 ? 0 : CROWD_SIZE);
    for (size_t i = 0; i < logger.player_count; i++) {
        logger.players[i].kind =
            i < COUNT_OF(KINDS) ? KINDS[i] : CROWD_KINDS[i % COUNT_OF(CROWD_KINDS)];
        logger.players[i].kind.user_data = &logger.players[i];
    }
    logger.client = simtrace_connect(
        &(SimtraceConnectOptions){argv[1], "logging_client", (int)timeout_s}, &logger.error);
    bool ok = logger.client && play_until_done(&logger);
    if (!ok)
        fprintf(stderr, "logging_client: %s\n", logger.error.message);
    simtrace_close(logger.client);
    return !ok;
}
