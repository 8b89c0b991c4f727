// One frame on the way from one waypoint to the next. It is for the navigator's own use.
#pragma once

#include "client/bot/navigator.h"

// From a waypoint, which then counts as reached.
#define REACH_CM 50.0
#define CLOSE_REACH_CM 15.0

typedef struct PathSegment {
    const SimtraceState *state;
    Vec3 position_cm;
    const Waypoint *from, *to;
} PathSegment;

void navigator_head_for(Navigator *navigator, size_t next);

// Each steers along one kind of leg, and at its end heads for the next.
Steering path_segment_walk(Navigator *navigator, const SimtraceSeat *seat,
                           const PathSegment *segment, double pace);
Steering path_segment_jump(Navigator *navigator, const PathSegment *segment);
Steering path_segment_board(Navigator *navigator, const PathSegment *segment);
Steering path_segment_ride(Navigator *navigator, const PathSegment *segment);
Steering path_segment_alight(Navigator *navigator, const PathSegment *segment);

// What those share.

Vec3 path_segment_toward(const PathSegment *segment, Vec3 target_cm, double pace);
Vec3 path_segment_stop_at(const PathSegment *segment, Vec3 target_cm, double pace);
bool path_segment_is_poised(const PathSegment *segment);
Steering path_segment_fly(const Navigator *navigator, const PathSegment *segment);

// Call one on each frame of moving or of waiting. They give up if that goes on too long.
void path_segment_expect_headway(Navigator *navigator, const PathSegment *segment, Vec3 target_cm);
void path_segment_be_patient(Navigator *navigator, const PathSegment *segment);
void path_segment_give_up(Navigator *navigator, const PathSegment *segment);
