// The ways from one place to the next that are more than a walk.
#pragma once

#include "client/bot/route.h"

// Where a pawn that is let go there comes to stand, within `depth_cm`.
bool nav_link_fall(SimtraceTerrain *terrain, Vec3 from_cm, double depth_cm, Vec3 *landing_cm);

// The nearest firm ground in that direction, beyond what stopped a walk. Try it with jump_lands.
bool nav_link_beyond(SimtraceTerrain *terrain, Vec3 from_cm, Vec3 way, Vec3 *landing_cm);

// Whether a pawn can wait there clear of a platform, and cross between there and its deck.
bool nav_link_dock(SimtraceTerrain *terrain, Vec3 shore_cm, Bounds deck, MoveType *move_type);

// Finds ground on that side of a deck, which nav_link_dock accepts.
bool nav_link_ashore(SimtraceTerrain *terrain, Bounds deck, Vec3 way, Waypoint *shore);
