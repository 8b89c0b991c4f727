#include "client/bot/bot.h"

#include "client/bot/fighter.h"
#include "client/bot/rover.h"
#include "client/bot/waypoints.h"
#include "common/base/memory.h"
#include "common/base/text.h"

const char *const BOT_NAMES[] = {"auto", "waypoints", "navigator", "explore", "fighter", NULL};

struct Bot {
    Whim whim;
    WaypointBot waypoints; // unless it is one of the next two
    Rover *rover;
    Fighter *fighter;
};

BotKind bot_kind_for(BotKind kind, const char *scenario)
{
    if (kind != BOT_AUTO)
        return kind;
    if (text_equal(scenario, "arena"))
        return BOT_FIGHTER;
    return text_equal(scenario, "range") ? BOT_WAYPOINTS : BOT_NAVIGATOR;
}

Bot *bot_create(BotKind kind, const SimtraceSeat *seat, int64_t seed, double noise, double skill)
{
    Bot *bot = memory_new(1, sizeof *bot);
    SimtracePawn own;
    bot->whim = whim_create(seed, simtrace_own_pawn(seat, &own) ? own.id : 0, noise);
    if (kind == BOT_WAYPOINTS)
        waypoint_bot_start(&bot->waypoints, seat, &bot->whim);
    else if (kind == BOT_FIGHTER)
        bot->fighter = fighter_create(seat, skill);
    else
        bot->rover = rover_create(seat, kind != BOT_EXPLORE);
    return bot;
}

void bot_destroy(Bot *bot)
{
    if (bot && bot->rover)
        rover_destroy(bot->rover);
    if (bot && bot->fighter)
        fighter_destroy(bot->fighter);
    free(bot);
}

SimtraceAction bot_decide(Bot *bot, const SimtraceSeat *seat, const SimtraceState *state)
{
    whim_drift(&bot->whim);
    if (bot->fighter)
        return fighter_decide(bot->fighter, seat, state, &bot->whim);
    return bot->rover ? rover_decide(bot->rover, seat, state, &bot->whim)
                      : waypoint_bot_decide(&bot->waypoints, seat, state, &bot->whim);
}
