// The bots that take the other seats of a slot's match.
#pragma once

#include "client/bot/bot.h"
#include "common/base/array.h"

typedef struct MatchBot {
    SimtraceSeat *seat;
    Bot *bot; // once it has acted
} MatchBot;

// A zeroed one is empty.
typedef Array(MatchBot) MatchBots;

// Takes all but one of the seats of the match that the options name, and give a size.
bool match_bots_join(MatchBots *bots, SimtraceClient *client, const SimtraceJoinOptions *options,
                     SimtraceError *error);

// Acts for no frame that the player has yet to act for, as the server would take a player whom the
// others wait for to have stalled.
void match_bots_act(MatchBots *bots, const SimtraceSeat *player);

// Call when the seat has closed.
void match_bots_remove(MatchBots *bots, const SimtraceSeat *seat);

// Aborts their episodes, and frees the bots.
void match_bots_leave(MatchBots *bots);
