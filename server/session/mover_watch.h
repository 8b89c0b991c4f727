// Watches a world's moving solids while a branch catches up, as a client would have from the start.
// A bot that takes the pawn over then knows a lift from a wall.
#pragma once

#include "common/base/map.h"
#include "common/nav/movers.h"
#include "common/sim/world.h"

typedef struct WatchedActor {
    ActorId id;
    Vec3 location_cm; // in the previous frame
} WatchedActor;

// A zeroed one is ready.
typedef struct MoverWatch {
    Movers movers;
    Array(WatchedActor) watched; // in the order in which they first changed
    Map is_watched;              // by id
} MoverWatch;

void mover_watch_free(MoverWatch *watch);

// Call after each step, with the seat's frame.
void mover_watch_update(MoverWatch *watch, const World *world, int32_t frame);
