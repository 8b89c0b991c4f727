// Off-mesh links: the moves between two positions that are not plain walks. These are drops, jumps
// and steps onto and off platforms. The planner tests a jump with the steering that will fly it.
#pragma once

#include "common/nav/terrain.h"

typedef enum MoveType {
    MOVE_TYPE_WALK,
    MOVE_TYPE_DROP, // off a ledge
    MOVE_TYPE_JUMP,
    MOVE_TYPE_RIDE, // from one of a platform's stops to another
} MoveType;

typedef struct Waypoint {
    Vec3 position_cm;
    MoveType move_type; // from the one before
    int mover, stop;    // of the platform that it is on, or -1
} Waypoint;

// Where a pawn that falls from there lands, within `depth_cm`.
bool nav_link_fall(Terrain *terrain, Vec3 from_cm, double depth_cm, Vec3 *landing_cm);

// The nearest firm ground in that direction, beyond what stopped a walk. Try it with jump_lands.
bool nav_link_jump(Terrain *terrain, Vec3 from_cm, Vec3 direction, Vec3 *landing_cm);

// Whether a pawn can wait there clear of a platform, and cross between there and its top.
bool nav_link_board(Terrain *terrain, Vec3 ground_cm, Bounds top, MoveType *move_type);

// Finds ground on that side of a platform, which nav_link_board accepts.
bool nav_link_dismount(Terrain *terrain, Bounds top, Vec3 direction, Waypoint *landing);

// The move that brings a pawn that is in the air, or about to jump, down with its centre there.
Vec3 jump_steer(const PawnState *state, Vec3 landing_cm);

// Whether a jump from this state ends there.
bool jump_lands(Terrain *terrain, PawnState state, Vec3 landing_cm);
