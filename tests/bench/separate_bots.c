// Realtime bots that each have a connection of their own, until the process is ended.
// Usage: separate_bots ADDRESS COUNT
#include <stdio.h>
#include <sys/resource.h>

#include "client/bot/bot.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/text.h"

#define LEAD 6
#define ROUND_NS (NS_PER_S / 30)

typedef struct Player {
    SimtraceClient *client;
    SimtraceSeat *seat;
    Bot *bot; // once it has acted
    int64_t seed;
} Player;

static bool join(Player *player, SimtraceError *error)
{
    static int64_t seeds_used;
    bot_destroy(player->bot);
    player->bot = NULL;
    player->seed = seeds_used++;
    SimtraceJoinOptions options = {
        .seed = player->seed, .pace = SIMTRACE_PACE_REALTIME, .lead = LEAD};
    player->seat = simtrace_join(player->client, &options, error);
    return player->seat != NULL;
}

static bool play(Player *player, SimtraceError *error)
{
    SimtraceEvent event;
    do {
        if (!simtrace_poll(player->client, 0, &event, error) ||
            (event.type == SIMTRACE_EVENT_ENDED && !join(player, error)))
            return false;
    } while (event.type != SIMTRACE_EVENT_NONE);

    for (int due = simtrace_seat_actions_due(player->seat); due > 0; due--) {
        if (!player->bot)
            player->bot =
                bot_create(BOT_WAYPOINTS, player->seat, player->seed, 0, BOT_SKILL_DEFAULT);
        SimtraceState expected = simtrace_seat_predict(player->seat);
        SimtraceAction action = bot_decide(player->bot, player->seat, &expected).action;
        if (!simtrace_act(player->seat, &action, error))
            return false;
    }
    simtrace_flush(player->client);
    return true;
}

static void play_until_failure(Player *players, int64_t count, const char *address,
                               SimtraceError *error)
{
    for (Player *player = players; player < players + count; player++) {
        player->client = simtrace_connect(&(SimtraceConnectOptions){address, "bot"}, error);
        if (!player->client || !join(player, error))
            return;
    }
    for (;;) {
        int64_t next_round_ns = clock_now_ns() + ROUND_NS;
        for (Player *player = players; player < players + count; player++)
            if (!play(player, error))
                return;
        clock_sleep_ms((int)MAX((next_round_ns - clock_now_ns()) / NS_PER_MS, 0));
    }
}

int main(int argc, char **argv)
{
    int64_t count;
    if (argc != 3 || !text_to_int(argv[2], &count) || count < 1) {
        fputs("Usage: separate_bots ADDRESS COUNT\n", stderr);
        return 2;
    }
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    SimtraceError error;
    Player *players = memory_new((size_t)count, sizeof *players);
    play_until_failure(players, count, argv[1], &error);
    fprintf(stderr, "separate_bots: %s\n", error.message);
    free(players);
    return 1;
}
