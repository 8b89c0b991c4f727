// The broad phase: a grid of strips along X and Y, with a bit mask of the actors in each. Sweeps
// and rays then read only the actors that are near them, which matters most when thousands of
// worlds share a cache.
#pragma once

#include <stdint.h>

#include "common/base/maths.h"

#define STRIP_COUNT 16

typedef struct StripAxis {
    double origin_cm, strips_per_cm; // the outermost strips go on for ever
    uint64_t groups[STRIP_COUNT];    // a bit for each group that has been in the strip
} StripAxis;

// A zeroed one covers no actor.
typedef struct BroadPhase {
    int32_t covered; // actors from this slot on may be anywhere
    int group_shift; // an actor's group is its slot, shifted down by this
    StripAxis x, y;
} BroadPhase;

// For that many actors, whose centres are within the bounds. Then mark each of them.
BroadPhase broad_phase_create(Bounds centres, int32_t actor_count);
// Call it again whenever the actor's bounds change.
void broad_phase_mark(BroadPhase *broad_phase, int32_t slot, const Bounds *bounds);

// Gives slots in rising order: those of all actors that overlap the reach, and some others.
typedef struct BroadPhaseWalk {
    int32_t slot, run_end;
    uint64_t groups;
    int32_t covered, actor_count;
    int group_shift;
} BroadPhaseWalk;

BroadPhaseWalk broad_phase_walk(const BroadPhase *broad_phase, int32_t actor_count,
                                const Bounds *reach);

// Sets `slot`, or returns false at the end.
static inline bool broad_phase_walk_next(BroadPhaseWalk *walk)
{
    if (++walk->slot < walk->run_end)
        return true;
    if (walk->groups) {
        walk->slot = __builtin_ctzll(walk->groups) << walk->group_shift;
        walk->run_end = walk->slot + (1 << walk->group_shift);
        if (walk->run_end > walk->covered)
            walk->run_end = walk->covered;
        walk->groups &= walk->groups - 1;
        return true;
    }
    if (walk->slot < walk->covered)
        walk->slot = walk->covered;
    walk->run_end = walk->actor_count;
    return walk->slot < walk->run_end;
}
