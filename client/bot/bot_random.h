// A bot for the data of world models. It holds keys and moves the mouse as a restless person does,
// and returns to places that it has seen. It knows nothing of the goal or of objectives.
#pragma once

#include "client/bot/bot.h"
#include "common/base/random.h"

typedef struct RandomBot RandomBot;

RandomBot *random_bot_create(void);
RandomBot *random_bot_copy(const RandomBot *bot);
void random_bot_destroy(RandomBot *bot);

BotInput random_bot_decide(RandomBot *bot, const SimtraceSeat *seat, const SimtraceState *state,
                           Random *random);
