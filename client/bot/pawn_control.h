// The pawn's dimensions and speed, and the conversion of a desired move or facing into an action.
#pragma once

#include "client/lib/simtrace_vectors.h"

#define PAWN_CONTROL_RADIUS_CM 34.0
#define PAWN_CONTROL_CENTRE_HEIGHT_CM 98.15 // from the centre to level ground
#define PAWN_CONTROL_STEP_CM 45.0
#define PAWN_CONTROL_SPEED_CM_S 600.0
#define PAWN_CONTROL_LOOK_DEG_PER_UNIT 2.5

static inline Bounds actor_bounds(const SimtraceActor *actor)
{
    return (Bounds){vec3_from_public(actor->min_cm), vec3_from_public(actor->max_cm)};
}

static inline Vec3 raised(Vec3 point_cm, double rise_cm)
{
    return (Vec3){point_cm.x, point_cm.y, point_cm.z + rise_cm};
}

static inline double horizontal_distance(Vec3 a, Vec3 b)
{
    return vec3_length(vec3_flat(vec3_sub(a, b)));
}

static inline Vec3 nearest_in(Bounds bounds, Vec3 point)
{
    return vec3_min(vec3_max(point, bounds.min), bounds.max);
}

static inline double distance_to(Bounds bounds, Vec3 point)
{
    return vec3_distance(nearest_in(bounds, point), point);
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
