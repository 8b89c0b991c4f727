#include "client/bot/bot.h"

#include "client/bot/bot_expert.h"
#include "client/bot/bot_explorer.h"
#include "client/bot/bot_fighter.h"
#include "client/bot/bot_random.h"
#include "client/bot/bot_toppler.h"
#include "client/bot/bot_waypoints.h"
#include "common/base/memory.h"
#include "common/base/text.h"

const char *const BOT_NAMES[] = {"auto",    "waypoints", "navigator", "explore", "fighter",
                                 "toppler", "expert",    "random",    NULL};

struct Bot {
    BotKind kind;
    bool is_auto, has_had_objective, is_change_taken;
    ActionNoise action_noise;
    WaypointBot waypoints; // unless it is one of those below
    Expert *expert;
    RandomBot *random;
    Explorer *explorer;
    Fighter *fighter;
    Toppler *toppler;
};

BotKind bot_kind_for(BotKind kind, const char *scenario)
{
    if (kind != BOT_AUTO)
        return kind;
    if (text_equal(scenario, "arena"))
        return BOT_FIGHTER;
    if (text_equal(scenario, "playroom"))
        return BOT_TOPPLER;
    return text_equal(scenario, "range") ? BOT_WAYPOINTS : BOT_NAVIGATOR;
}

BotKind bot_kind(const Bot *bot)
{
    return bot->kind;
}

bool bot_has_had_objective(const Bot *bot)
{
    return bot->has_had_objective;
}

bool bot_take_change(Bot *bot)
{
    bool has_changed = !bot->is_change_taken;
    bot->is_change_taken = true;
    return has_changed;
}

Bot *bot_create(BotKind kind, const SimtraceSeat *seat, int64_t seed, double noise, double skill)
{
    Bot *bot = memory_new(1, sizeof *bot);
    SimtracePawn own;
    bot->action_noise =
        action_noise_create(seed, simtrace_own_pawn(seat, &own) ? own.id : 0, noise);
    bot->is_auto = kind == BOT_AUTO;
    kind = bot->kind = bot_kind_for(kind, simtrace_seat_scenario(seat));
    if (kind == BOT_EXPERT)
        bot->expert = expert_create(1);
    else if (kind == BOT_RANDOM)
        bot->random = random_bot_create();
    else if (kind == BOT_WAYPOINTS)
        waypoint_bot_start(&bot->waypoints, seat, &bot->action_noise);
    else if (kind == BOT_FIGHTER)
        bot->fighter = fighter_create(seat, skill);
    else if (kind == BOT_TOPPLER)
        bot->toppler = toppler_create(seat);
    else
        bot->explorer = explorer_create(seat, kind != BOT_EXPLORE);
    return bot;
}

Bot *bot_copy(const Bot *bot)
{
    if (!bot)
        return NULL;
    Bot *copy = memory_copy(bot, sizeof *bot);
    copy->explorer = bot->explorer ? explorer_copy(bot->explorer) : NULL;
    copy->fighter = bot->fighter ? fighter_copy(bot->fighter) : NULL;
    copy->toppler = bot->toppler ? toppler_copy(bot->toppler) : NULL;
    copy->expert = bot->expert ? expert_copy(bot->expert) : NULL;
    copy->random = bot->random ? random_bot_copy(bot->random) : NULL;
    return copy;
}

void bot_destroy(Bot *bot)
{
    if (bot && bot->explorer)
        explorer_destroy(bot->explorer);
    if (bot && bot->fighter)
        fighter_destroy(bot->fighter);
    if (bot && bot->toppler)
        toppler_destroy(bot->toppler);
    if (bot && bot->expert)
        expert_destroy(bot->expert);
    if (bot && bot->random)
        random_bot_destroy(bot->random);
    free(bot);
}

static void notice_objective(Bot *bot, const SimtraceSeat *seat)
{
    SimtraceObjective objective;
    simtrace_seat_objective(seat, &objective);
    if (objective.serial == 0)
        return;
    bot->has_had_objective = true;
    bot->is_change_taken = false;
    if (bot->is_auto) {
        bot->kind = BOT_EXPERT;
        bot->expert = expert_create(1);
    }
}

bool bot_has_no_route(const Bot *bot)
{
    return bot->expert ? expert_has_no_route(bot->expert)
                       : bot->explorer && explorer_has_no_route(bot->explorer);
}

BotInput bot_decide(Bot *bot, const SimtraceSeat *seat, const SimtraceState *state)
{
    action_noise_update(&bot->action_noise);
    if (!bot->has_had_objective)
        notice_objective(bot, seat);
    if (bot->expert)
        return expert_decide(bot->expert, seat, state, &bot->action_noise);
    if (bot->random)
        return random_bot_decide(bot->random, seat, state, &bot->action_noise.random);
    if (bot->toppler)
        return toppler_decide(bot->toppler, seat, state, &bot->action_noise);
    if (bot->fighter)
        return (BotInput){fighter_decide(bot->fighter, seat, state, &bot->action_noise)};
    if (bot->explorer)
        return (BotInput){explorer_decide(bot->explorer, seat, state, &bot->action_noise)};
    return (BotInput){waypoint_bot_decide(&bot->waypoints, seat, state, &bot->action_noise)};
}
