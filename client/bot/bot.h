// The built-in bots. Each sees only what libsimtrace shows any client, and its actions depend on
// nothing but its seed, its noise and what it has seen.
#pragma once

#include "client/lib/simtrace.h"

typedef enum BotKind {
    BOT_AUTO,
    BOT_WAYPOINTS, // plays `range`
    BOT_NAVIGATOR, // finds its own way to the goal
    BOT_EXPLORE,   // wanders, and looks around
    BOT_FIGHTER,   // hunts other pawns
    BOT_TOPPLER,   // knocks rigid bodies over
    BOT_EXPERT,    // follows a script's objectives
    BOT_RANDOM,    // presses keys as a restless person does
} BotKind;

#define BOT_SKILL_DEFAULT 0.5

// By BotKind, and NULL-terminated.
extern const char *const BOT_NAMES[];

// Resolves BOT_AUTO to the scenario's bot, which plays unless the world sets an objective.
BotKind bot_kind_for(BotKind kind, const char *scenario);

typedef struct Bot Bot;

// The arguments of simtrace_act_with_buttons.
typedef struct BotInput {
    SimtraceAction action;
    uint32_t buttons;
} BotInput;

// Call once the seat has its first state. The noise, and a fighter's skill, are from 0 to 1.
Bot *bot_create(BotKind kind, const SimtraceSeat *seat, int64_t seed, double noise, double skill);
// The copy goes on to the same actions. NULL is allowed.
Bot *bot_copy(const Bot *bot);
// NULL is allowed, and the seat may have gone.
void bot_destroy(Bot *bot);

// Never BOT_AUTO. A bot that was made as that becomes BOT_EXPERT at its first objective.
BotKind bot_kind(const Bot *bot);

bool bot_has_had_objective(const Bot *bot);
// True the first time, and then once if either of those has changed.
bool bot_take_change(Bot *bot);

// Whether its latest search found no route to the goal or to its objective.
bool bot_has_no_route(const Bot *bot);

// `state` is the one that the action will follow, which in realtime is a prediction.
BotInput bot_decide(Bot *bot, const SimtraceSeat *seat, const SimtraceState *state);
