// The bots that take the other seats of a slot's match.
#pragma once

#include "client/bot/bot.h"
#include "proto/messages/messages.h"

typedef struct MatchBot {
    SimtraceSeat *seat; // NULL once it has closed
    Bot *bot;           // once it has acted
    BranchPoint end;    // once it has closed
} MatchBot;

// A zeroed one is empty.
typedef Array(MatchBot) MatchBots;

// Takes all but one of the seats of the match that the options name, and give a size.
// `repeats` has an item for each bot, as client_join takes it, or is NULL.
bool match_bots_join(MatchBots *bots, SimtraceClient *client, const SimtraceJoinOptions *options,
                     const BranchPoint *repeats, SimtraceError *error);

// Acts for no frame that the player has yet to act for, as the server would take a player whom the
// others wait for to have stalled.
void match_bots_act(MatchBots *bots, const SimtraceSeat *player);

// Whether each has seen the result of the player's latest action, or has closed.
bool match_bots_have_caught_up(const MatchBots *bots, const SimtraceSeat *player);

// Call when the seat has closed.
void match_bots_remove(MatchBots *bots, const SimtraceSeat *seat);

// Aborts their episodes, and frees the bots.
void match_bots_leave(MatchBots *bots);

// As in common/base/unshare.h, with client_seat_copy. Free such copies with the second.
void match_bots_unshare(MatchBots *bots);
void match_bots_free_copies(MatchBots *bots);
