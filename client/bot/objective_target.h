// The geometry of one step of an objective: from where the pawn can do it, and where to look.
#pragma once

#include "client/bot/route_follower.h"

#define TARGET_OBSTACLES_MAX 16

typedef enum TargetKind {
    TARGET_NONE,
    TARGET_STAND, // at the place
    TARGET_PRESS, // a button, while looking at the actor
    TARGET_SHOOT,
    TARGET_PLACE, // the held body over the place
} TargetKind;

typedef struct ObjectiveTarget {
    TargetKind kind;
    const Scene *scene;
    const Actor *actor; // NULL for a point, or for the world's goal
    Bounds bounds;      // of the actor, the goal or the point
    double within_cm;   // 0 for the default
    const Actor *held;  // or NULL
    // For TARGET_PLACE: what is on the place already.
    Bounds obstacles[TARGET_OBSTACLES_MAX];
    size_t obstacle_count;
} ObjectiveTarget;

void objective_target_find_obstacles(ObjectiveTarget *target);

// Destination.find_end, for an ObjectiveTarget.
bool objective_target_find_end(const void *target, Terrain *terrain, Vec3 position_cm,
                               Vec3 *end_cm);

// The greatest distance from which the pawn can do it.
double objective_target_reach_cm(const ObjectiveTarget *target);

// How far from objective_target_point, on the ground plan, the pawn does best to stand.
double objective_target_stand_off_cm(const ObjectiveTarget *target, Vec3 position_cm);

// The centre of the target, or for TARGET_PLACE where the body's centre is to hang.
Vec3 objective_target_point(const ObjectiveTarget *target, Vec3 position_cm);

// Whether a pawn there, or up to `slack_cm` nearer, can press, shoot or let go. If so, it sets the
// point to aim at.
bool objective_target_is_in_reach(const ObjectiveTarget *target, Vec3 position_cm, double slack_cm,
                                  Vec3 *aim_cm);

// What a ray along the pawn's view meets first, apart from the held body.
ActorId objective_target_first_in_view(const ObjectiveTarget *target, const PawnState *pawn);

// Whether the body is over the target, or has come to rest on it.
bool objective_target_has_body(const ObjectiveTarget *target, const Actor *body);
