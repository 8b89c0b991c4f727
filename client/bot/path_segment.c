#include "client/bot/path_segment.h"

#include "client/bot/jump.h"

#define BRAKING_CM 70.0
#define SKID_CORRECTION 0.7
#define POISED_CM_S 40.0

#define HEADWAY_CM 8.0
#define STALL_FRAMES 25
#define WAIT_FRAMES 900
#define TROUBLES_MAX 16
#define TROUBLE_AHEAD_CM 120.0

// The next plan will rather go round the place just ahead.
void path_segment_give_up(Navigator *navigator, const PathSegment *segment)
{
    SearchContext *survey = &navigator->survey;
    if (survey->troubles_cm.count == TROUBLES_MAX)
        survey->troubles_cm.count = 0;
    Vec3 ahead_cm =
        vec3_limit(vec3_sub(segment->to->place_cm, segment->position_cm), TROUBLE_AHEAD_CM);
    array_push(&survey->troubles_cm, vec3_add(segment->position_cm, ahead_cm));
    navigator->has_route = false;
}

void path_segment_expect_headway(Navigator *navigator, const PathSegment *segment, Vec3 target_cm)
{
    double distance_cm = vec3_distance(segment->position_cm, target_cm);
    navigator->waited_frames = 0;
    if (distance_cm < navigator->nearest_cm - HEADWAY_CM) {
        navigator->nearest_cm = distance_cm;
        navigator->stalled_frames = 0;
    } else if (++navigator->stalled_frames > STALL_FRAMES) {
        path_segment_give_up(navigator, segment);
    }
}

void path_segment_be_patient(Navigator *navigator, const PathSegment *segment)
{
    navigator->nearest_cm = INFINITY;
    if (++navigator->waited_frames > WAIT_FRAMES)
        path_segment_give_up(navigator, segment);
}

// Leans against the speed that the pawn has across its way, so that it does not swing wide.
Vec3 path_segment_toward(const PathSegment *segment, Vec3 target_cm, double pace)
{
    Vec3 way = vec3_unit(vec3_flat(vec3_sub(target_cm, segment->position_cm)));
    Vec3 speed =
        vec3_scale(vec3_flat(own_vec3(segment->state->velocity_cm_s)), 1 / PAWN_CONTROL_SPEED_CM_S);
    Vec3 skid = vec3_along(speed, way, -vec3_dot(speed, way));
    return vec3_scale(vec3_unit(vec3_along(way, skid, -SKID_CORRECTION)), pace);
}

Vec3 path_segment_stop_at(const PathSegment *segment, Vec3 target_cm, double pace)
{
    double distance_cm = level_distance(segment->position_cm, target_cm);
    return path_segment_toward(
        segment, target_cm,
        distance_cm < CLOSE_REACH_CM / 2 ? 0 : lesser(pace, distance_cm / BRAKING_CM));
}

// Jumps are planned from a standstill, and speed in any other direction would spoil them.
bool path_segment_is_poised(const PathSegment *segment)
{
    Vec3 speed_cm_s = vec3_flat(own_vec3(segment->state->velocity_cm_s));
    Vec3 way = vec3_unit(vec3_flat(vec3_sub(segment->to->place_cm, segment->position_cm)));
    return vec3_length(speed_cm_s) - vec3_dot(speed_cm_s, way) < POISED_CM_S;
}

Steering path_segment_fly(const Navigator *navigator, const PathSegment *segment)
{
    Vec3 landing_cm = movers_chase(&navigator->movers, segment->state, segment->to->place_cm);
    return (Steering){jump_steer(segment->state, landing_cm), .is_delicate = true};
}
