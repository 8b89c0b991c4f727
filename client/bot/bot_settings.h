// What an episode's `settings` say about its bot.
#pragma once

#include "client/bot/bot.h"

#define BOT_SETTINGS_SIZE 160
#define OTHER_PAWNS_TAG "other_pawns" // of the episodes of bots that fill an environment's match

// What the user asked for.
typedef struct BotChoice {
    double noise, skill;
    int match_size; // 0 unless it was given
    bool has_seed;  // a branch records its bot's seed, as its own is its parent's
    int64_t seed;
} BotChoice;

// `kind` is the bot that plays, and so not BOT_AUTO.
void bot_settings_write(const BotChoice *choice, BotKind kind, char settings[BOT_SETTINGS_SIZE]);

// Which bot `auto` stands for is not certain until the world has been seen, so call this after each
// decision. In a world that sets objectives it also adds `objectives`, from which a resumed run can
// tell what `auto` would have been.
void bot_settings_correct(const BotChoice *choice, Bot *bot, SimtraceSeat *seat);
