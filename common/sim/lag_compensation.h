// The actors that stand for the pawns of a shared world, and where they have lately been. For the
// world's step.
#pragma once

#include "common/sim/world.h"

// It stays unseen until its pawn enters.
ActorId body_spawn(World *world, const Pawn *pawn);
void body_show(World *world, const Pawn *pawn);
void body_remove(World *world, const Pawn *pawn);

// Call at the end of each step.
void lag_compensation_follow_pawns(World *world);

// Shortens the shot if it meets another pawn where its shooter saw that pawn.
void lag_compensation_stop_shot(const World *world, Shot *shot);
