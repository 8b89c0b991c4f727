// The bot that follows a script's objectives, or heads for the goal of a world that sets none. Its
// actions are labels for policies to learn, so they follow from the present state as far as they
// can, and it may be asked about states that it did not lead to.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/bot.h"

typedef struct Expert Expert;

// Each action will be repeated for that many frames.
Expert *expert_create(int frames_per_action);
Expert *expert_copy(const Expert *expert);
void expert_destroy(Expert *expert);

bool expert_has_no_route(const Expert *expert);

// Asked again about the same frame, it gives the same answer.
BotInput expert_decide(Expert *expert, const SimtraceSeat *seat, const SimtraceState *state,
                       ActionNoise *action_noise);
