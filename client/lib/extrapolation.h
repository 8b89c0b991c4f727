// Extrapolation (dead reckoning) of a seat's moving actors, at their last seen velocity.
#pragma once

#include "common/base/map.h"
#include "common/scene/snapshot.h"
#include "common/sim/moving_platforms.h"

// An actor that differs from the scene as it was built.
typedef struct Extrapolation {
    ActorId actor;
    Pose pose; // in the newest snapshot
    bool is_moving;
    Vec3 step_cm;    // in one frame
    Vec3 spin;       // likewise: its axis, times twice the tangent of half its angle
    Vec3 scale_step; // likewise, of the scale
    Vec3 error_cm;   // left by corrections; whoever draws adds it and decays it
} Extrapolation;

typedef struct Extrapolator {
    Array(Extrapolation) list; // in the order in which they first changed
    Map by_actor;              // from an ActorId into `list`
    Motions motions;           // scratch
    bool any_is_moving;
} Extrapolator;

void extrapolator_free(Extrapolator *extrapolator);
void extrapolator_unshare(Extrapolator *extrapolator);

// Returns NULL if the actor is as it was built.
const Extrapolation *extrapolator_find(const Extrapolator *extrapolator, ActorId id);

// Call before the snapshot is applied. It comes `frames` after the last, or 0 if it is the first.
// The seat's newest action is `ahead` frames after it.
void extrapolator_update(Extrapolator *extrapolator, const Scene *scene, const Snapshot *snapshot,
                         int32_t frames, int32_t ahead);

// Forgets the actors that the scene lacks. Call it when some have been removed, or if the snapshot
// could not be applied.
void extrapolator_remove_absent(Extrapolator *extrapolator, const Scene *scene);

Pose extrapolation_pose(const Extrapolation *extrapolation, double frames_ahead);

// Poses the moving actors as they will be, and returns how the solid ones move in the frame that
// leads there. 0 puts them back.
const Motions *extrapolator_advance(Extrapolator *extrapolator, Scene *scene, int32_t frames_ahead);
