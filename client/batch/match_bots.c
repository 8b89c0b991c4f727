#include "client/batch/match_bots.h"

#include "client/bot/bot_settings.h"
#include "client/lib/client.h"
#include "common/base/unshare.h"

static const BotChoice CHOICE = {.skill = BOT_SKILL_DEFAULT};

bool match_bots_join(MatchBots *bots, SimtraceClient *client, const SimtraceJoinOptions *options,
                     const BranchPoint *repeats, SimtraceError *error)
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
        SimtraceSeat *seat = client_join(client, &own, repeats ? &repeats[n - 1] : NULL, error);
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
        if (!seat || simtrace_seat_actions_due(seat) == 0 ||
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

bool match_bots_have_caught_up(const MatchBots *bots, const SimtraceSeat *player)
{
    array_for_each (each, bots) {
        const SimtraceSeat *seat = each->seat;
        if (seat && (!seat->has_state || seat->state.last || client_seat_is_restoring(seat) ||
                     seat->state.frame + 1 < player->next_action_frame))
            return false;
    }
    return true;
}

void match_bots_remove(MatchBots *bots, const SimtraceSeat *seat)
{
    array_for_each (each, bots) {
        if (each->seat == seat) {
            bot_destroy(each->bot);
            *each = (MatchBot){.end = client_seat_branch_point(seat)};
        }
    }
}

void match_bots_leave(MatchBots *bots)
{
    array_for_each (each, bots) {
        if (!each->seat)
            continue;
        each->seat->user_data = NULL;
        simtrace_abort(each->seat);
        bot_destroy(each->bot);
    }
    array_free(bots);
}

void match_bots_unshare(MatchBots *bots)
{
    array_unshare(bots);
    array_for_each (each, bots) {
        each->seat = each->seat ? client_seat_copy(each->seat) : NULL;
        each->bot = bot_copy(each->bot);
    }
}

void match_bots_free_copies(MatchBots *bots)
{
    array_for_each (each, bots) {
        if (each->seat)
            client_seat_destroy(each->seat);
        bot_destroy(each->bot);
    }
    array_free(bots);
}
