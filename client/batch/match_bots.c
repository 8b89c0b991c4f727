#include "client/batch/match_bots.h"

#include "client/bot/bot_settings.h"
#include "client/lib/client.h"

static const BotChoice CHOICE = {.skill = BOT_SKILL_DEFAULT};

bool match_bots_join(MatchBots *bots, SimtraceClient *client, const SimtraceJoinOptions *options,
                     SimtraceError *error)
{
    char settings[BOT_SETTINGS_SIZE];
    bot_settings_write(&CHOICE, bot_kind_for(BOT_AUTO, options->scenario), settings);
    SimtraceJoinOptions own = {.scenario = options->scenario,
                               .seed = options->seed,
                               .tag = OTHER_PAWNS_TAG,
                               .settings = settings,
                               .no_capture = true,
                               .user_data = options->user_data,
                               .params = options->params,
                               .match = options->match,
                               .match_size = options->match_size};
    for (int n = 1; n < options->match_size; n++) {
        SimtraceSeat *seat = simtrace_join(client, &own, error);
        if (!seat)
            return false;
        array_push(bots, (MatchBot){seat});
    }
    return true;
}

void match_bots_act(MatchBots *bots, const SimtraceSeat *player)
{
    array_for_each (each, bots) {
        SimtraceSeat *seat = each->seat;
        if (simtrace_seat_actions_due(seat) == 0 ||
            seat->state.frame + 1 >= player->next_action_frame)
            continue;
        if (seat->task) // nobody reads a bot's events
            seat->task->events.count = 0;
        if (!each->bot)
            each->bot = bot_create(BOT_AUTO, seat, seat->joined.seed, CHOICE.noise, CHOICE.skill);
        BotInput input = bot_decide(each->bot, seat, &seat->state);
        bot_settings_correct(&CHOICE, each->bot, seat);
        if (!simtrace_act_with_buttons(seat, &input.action, input.buttons, NULL))
            simtrace_abort(seat);
    }
}

void match_bots_remove(MatchBots *bots, const SimtraceSeat *seat)
{
    size_t kept = 0;
    array_for_each (each, bots) {
        if (each->seat == seat)
            bot_destroy(each->bot);
        else
            bots->items[kept++] = *each;
    }
    bots->count = kept;
}

void match_bots_leave(MatchBots *bots)
{
    array_for_each (each, bots) {
        each->seat->user_data = NULL;
        simtrace_abort(each->seat);
        bot_destroy(each->bot);
    }
    array_free(bots);
}
