// What a bot has learnt by watching the solids that move: lifts, ferries and doors.
#pragma once

#include "client/bot/pawn_control.h"
#include "common/base/array.h"

#define MOVER_STOPS_MAX 6

// A place where a mover has rested or turned back.
typedef struct Stop {
    Vec3 centre_cm;
    int32_t stay_frames; // the longest that has been seen there
} Stop;

typedef struct Mover {
    int32_t actor;
    bool is_solid;
    // It has been going places of late. Any other solid is taken to stay as it is.
    bool is_active;
    Vec3 centre_cm, half_size_cm; // of its bounds
    Vec3 step_cm;                 // in one frame
    Stop stops[MOVER_STOPS_MAX];
    int stop_count;

    Vec3 first_cm, heading;
    bool has_travelled;
    int32_t moved_frame; // when it was last seen to
} Mover;

typedef struct Movers {
    Array(Mover) list; // only ever grows
    int32_t frame;     // of the newest state
    int32_t news;      // counts the changes that could open or close a way
} Movers;

// Call at least once for each new state.
void movers_watch(Movers *movers, const SimtraceSeat *seat);

// Whether it is active, and has room to stand on.
bool mover_is_platform(const Mover *mover);

// Its top, with the mover's centre there, raised to the height of a rider's centre.
Bounds mover_deck(const Mover *mover, Vec3 centre_cm);

// Its deck in the state's frame, which may lie ahead.
Bounds mover_deck_at(const Movers *movers, const Mover *mover, const SimtraceState *state);

// The index of the platform that the pawn stands on, or -1.
int movers_find_ridden(const Movers *movers, const SimtraceState *state);

// Where to come down instead, if the landing was on a platform, which may have set off since.
Vec3 movers_chase(const Movers *movers, const SimtraceState *state, Vec3 landing_cm);

// Whether it has rested at the stop for nearly as long as it ever does.
bool mover_is_about_to_leave(const Movers *movers, const Mover *mover, int stop,
                             const SimtraceState *state);
