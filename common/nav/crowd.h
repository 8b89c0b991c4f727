// What a world's characters have been told to do, and the routes by which they do it. Each frame it
// gives them their actions. Like the grid, this is simulation: a change to its results needs a rule
// in common/model/versions.h.
#pragma once

#include "common/nav/grid_search.h"
#include "common/sim/world.h"

// For the routes of all characters, in the units of a script's budget. A search that needs more
// goes on in the next frame.
#define CROWD_WORK_PER_FRAME 100000
#define CHARACTER_SPEED_DEFAULT_CM_S 300.0

typedef enum TargetKind {
    TARGET_NONE,
    TARGET_POINT,
    TARGET_ACTOR,
    TARGET_PAWN,
} TargetKind;

typedef struct NavTarget {
    TargetKind kind;
    int32_t id;    // an ActorId or a PawnId
    Vec3 point_cm; // on or above the floor
} NavTarget;

typedef enum MoveStatus {
    MOVE_IDLE,
    MOVE_MOVING,
    MOVE_ARRIVED,
    MOVE_NO_ROUTE, // it goes as near as it can
} MoveStatus;

typedef struct MoveOrder {
    NavTarget target;
    double within_cm; // or 0, to touch the target
    bool flees;       // until it is `within_cm` away
} MoveOrder;

typedef struct CrowdAgent {
    ActorId actor;
    double speed_cm_s;
    MoveOrder order;
    NavTarget facing; // with none, it faces the way that it goes
    MoveStatus status;
    MoveStatus announced_status; // for whoever tells scripts

    NavPath path;
    size_t next;      // the point that it is heading for
    bool is_next_far; // nav_path_skip_ahead has chosen it
    bool is_straight; // nothing is between it and its target, so it needs no path
    bool needs_route;
    Vec3 planned_for_cm; // where the target was
    int32_t planned_frame, planned_change_count;
    double nearest_cm; // that it has come to the next point
    int32_t stalled_frames;
    Vec3 direction; // in which it last steered
    double left_cm; // of its route, roughly; or 0 if it stands
} CrowdAgent;

// A zeroed one is ready.
typedef struct Crowd {
    Array(CrowdAgent) agents; // one for each of the world's characters, in their order
    NavGrid grid;
    GridSearch search, query; // for one agent at a time, and for crowd_find_path
    bool is_searching;
    ActorId searcher;  // the latest
    int64_t work_owed; // done beyond the allowance of earlier frames
} Crowd;

void crowd_free(Crowd *crowd);
// As in common/base/unshare.h. The copy is for the same world.
size_t crowd_unshare(Crowd *crowd);

// The agent of a live character. The first call must come before the next character is spawned,
// and moves the other agents.
CrowdAgent *crowd_agent(Crowd *crowd, ActorId actor);
// Repeating an order, or moving its point, does not interrupt the character.
void crowd_order(Crowd *crowd, CrowdAgent *agent, MoveOrder order);

// Sets each character's action. It is for a listener of on_tick.
void crowd_steer(Crowd *crowd, World *world);

typedef enum PathResult {
    PATH_FOUND,
    PATH_NONE,
    PATH_TOO_COSTLY,
} PathResult;

// Replaces `corners` with the points of a straightened route, on the floor. Its work is added to
// that of the crowd's grid, and it stops once that has passed the limit.
PathResult crowd_find_path(Crowd *crowd, const World *world, NavTarget from, MoveOrder to,
                           int64_t work_max, NavPath *corners);
