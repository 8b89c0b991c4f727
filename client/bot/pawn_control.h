// The conversion of a desired move or facing into an action.
#pragma once

#include "client/lib/simtrace_vectors.h"
#include "common/nav/geometry.h"

#define PAWN_CONTROL_LOOK_DEG_PER_UNIT 2.5

static inline Bounds actor_bounds(const SimtraceActor *actor)
{
    return (Bounds){vec3_from_public(actor->min_cm), vec3_from_public(actor->max_cm)};
}

typedef struct Facing {
    double pitch_deg, yaw_deg;
} Facing;

Facing facing_along(Vec3 offset);

// Sets the move. It is along the world's axes, and a length of 1 is top speed.
void pawn_control_move(const SimtraceState *state, Vec3 move, SimtraceAction *action);

// Sets a look that turns smoothly. Returns how far off the view still is, before this action.
double pawn_control_look(const SimtraceState *state, Facing facing, SimtraceAction *action);
// Feed-forward: adds the turn that follows an aim point from `now` to `next` in this frame.
void pawn_control_track(Facing now, Facing next, SimtraceAction *action);
