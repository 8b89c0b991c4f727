// Where to look with a held body, which hangs in front of the eye and collides with things.
#pragma once

#include "client/bot/seat_navigation.h"

#define CARRYING_LOW_TURN_MAX_DEG 10.0

// A body that is swung low knocks others over. So it is lifted, then turned, and only then lowered,
// if `may_lower`. Returns whether it has yet to be lifted.
bool carrying_lift_to_turn(const NavState *state, const Actor *held, bool may_lower,
                           Facing *facing);

typedef enum SwingRoom {
    SWING_FREE,
    SWING_HELD_BACK, // the pawn must walk without looking ahead, and draw the body after it
    SWING_CATCHING,  // and must let the view turn first
} SwingRoom;

// A turn in a doorway would leave the body behind the wall, so the view turns only where there is
// room.
SwingRoom carrying_limit_swing(const NavState *state, const Actor *held, Vec3 move, bool is_placing,
                               Facing *facing);

// Whether the body is far from its place, and behind something.
bool carrying_is_caught(const Scene *scene, const PawnState *pawn, const Actor *held);
