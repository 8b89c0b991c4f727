// Tracks the moving solids (lifts, platforms and doors), and learns their stops by observation.
#pragma once

#include "common/base/array.h"
#include "common/nav/terrain.h"

#define MOVER_STOPS_MAX 6

// A pawn in its scene. The frame may lie ahead of the scene's, if the pawn's state is a prediction.
typedef struct NavState {
    const Scene *scene;
    PawnState pawn;
    int32_t frame;
} NavState;

// An actor that differs from the scene as it was built.
typedef struct ChangedActor {
    const Actor *actor;
    Vec3 step_cm; // in one frame
} ChangedActor;

// A place where a mover has rested or turned back.
typedef struct Stop {
    Vec3 centre_cm;
    int32_t stay_frames; // the longest that has been seen there
} Stop;

typedef struct Mover {
    int32_t actor;
    bool is_solid;
    // It has moved recently. Any other solid is treated as static.
    bool is_active;
    Vec3 centre_cm, half_size_cm; // of its bounds
    Vec3 step_cm;                 // in one frame
    Stop stops[MOVER_STOPS_MAX];
    int stop_count;

    Vec3 first_cm, heading;
    bool has_travelled;
    int32_t moved_frame; // when it last moved
} Mover;

typedef struct Movers {
    // A mover keeps its index. Once its actor has left the scene, the entry is reused.
    Array(Mover) list;
    Array(int32_t) order, unused; // indices; the first in the order of the changed actors
    int32_t frame;                // of the newest state
    int32_t change_count;         // counts the changes that could open or close a route
} Movers;

void movers_free(Movers *movers);
void movers_unshare(Movers *movers);

// Call at least once for each new frame, with the actors in the order in which they first changed.
void movers_update(Movers *movers, int32_t frame, const ChangedActor *changed, size_t count);

// Adds what another observer has learned of the same actors, up to the same frame.
void movers_recall(Movers *movers, const Movers *history);

// Copies all that planning and steering read. The copy cannot be updated.
void movers_copy(Movers *copy, const Movers *movers);

// Whether it is active, and has room to stand on.
bool mover_is_platform(const Mover *mover);

// Its top, with the mover's centre there, raised to the height of a rider's centre.
Bounds mover_top(const Mover *mover, Vec3 centre_cm);

// Its top in the state's frame, which may lie ahead.
Bounds mover_top_at(const Movers *movers, const Mover *mover, const NavState *state);

// The index of the platform that the pawn stands on, or -1.
int movers_find_ridden(const Movers *movers, const NavState *state);

// The corrected landing point, if the landing is on a platform that may have moved since.
Vec3 movers_predict_landing(const Movers *movers, const NavState *state, Vec3 landing_cm);

// Whether it has rested at the stop for nearly as long as it ever does.
bool mover_is_about_to_leave(const Movers *movers, const Mover *mover, int stop,
                             const NavState *state);
