#include "client/bot/bot.h"

#include "client/bot/rover.h"
#include "client/bot/waypoints.h"
#include "common/base/memory.h"
#include "common/base/text.h"

const char *const BOT_NAMES[] = {"auto", "waypoints", "navigator", "explore", NULL};

struct Bot {
    Whim whim;
    WaypointBot waypoints; // unless it is a rover
    Rover *rover;
};

BotKind bot_kind_for(BotKind kind, const char *scenario)
{
    if (kind != BOT_AUTO)
        return kind;
    return text_equal(scenario, "range") ? BOT_WAYPOINTS : BOT_NAVIGATOR;
}

Bot *bot_create(BotKind kind, const SimtraceSeat *seat, int64_t seed, double noise)
{
    Bot *bot = memory_new(1, sizeof *bot);
    bot->whim = whim_create(seed, noise);
    if (kind == BOT_WAYPOINTS)
        waypoint_bot_start(&bot->waypoints, seat, &bot->whim);
    else
        bot->rover = rover_create(seat, kind != BOT_EXPLORE);
    return bot;
}

void bot_destroy(Bot *bot)
{
    if (bot && bot->rover)
        rover_destroy(bot->rover);
    free(bot);
}

SimtraceAction bot_decide(Bot *bot, const SimtraceSeat *seat, const SimtraceState *state)
{
    whim_drift(&bot->whim);
    return bot->rover ? rover_decide(bot->rover, seat, state, &bot->whim)
                      : waypoint_bot_decide(&bot->waypoints, seat, state, &bot->whim);
}
