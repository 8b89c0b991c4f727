// Lag compensation: each pawn of a shared world has a body actor and a position history, so that a
// shot is tested against the others where its shooter saw them. Only world.c calls these.
#pragma once

#include "common/sim/world.h"

// It stays unseen until its pawn enters.
ActorId lag_compensation_spawn_body(World *world, const Pawn *pawn);
void lag_compensation_show_body(World *world, const Pawn *pawn);
void lag_compensation_remove_body(World *world, const Pawn *pawn);

// Call at the end of each step.
void lag_compensation_follow_pawns(World *world);

// Shortens the shot if it meets another pawn where its shooter saw that pawn.
void lag_compensation_stop_shot(const World *world, Shot *shot);
