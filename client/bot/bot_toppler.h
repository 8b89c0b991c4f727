// The bot for worlds with rigid bodies. It knocks them over by walking into them, by shooting, and
// by throwing others at them. It takes a button named `use` to pick up what it looks at, and fire
// to throw that.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/bot.h"

typedef struct Toppler Toppler;

Toppler *toppler_create(const SimtraceSeat *seat);
Toppler *toppler_copy(const Toppler *toppler);
void toppler_destroy(Toppler *toppler);

BotInput toppler_decide(Toppler *toppler, const SimtraceSeat *seat, const SimtraceState *state,
                        ActionNoise *action_noise);
