// One simulation. It is pure: the same scene, spawns and actions give the same bits on every
// machine. Whatever wants to follow or steer a world binds to its delegates.
#pragma once

#include "common/base/delegate.h"
#include "common/scene/raycast.h"
#include "common/scene/snapshot.h"
#include "common/sim/action.h"
#include "common/sim/end_reason.h"

// Raised whenever the same seed and actions give other state hashes.
#define SIM_VERSION 1

#define SHOT_RANGE_CM 10000.0

typedef struct World World;

typedef struct Pawn {
    PawnId id;
    PawnState state;
    bool present; // false from the step after its episode ended
    EndReason end_reason;
    int32_t frame; // of its own episode; -1 before its first step
    int32_t shots_fired, shots_hit;
    ActorId last_shot_actor;
    bool target_hit;

    // Of the latest step.
    Action action;
    bool collision;
    double reward;
} Pawn;

typedef struct Shot {
    const Pawn *shooter;
    int32_t shot_id; // counts from 0 for each pawn
    Ray ray;
    RayHit hit;
} Shot;

typedef struct ActorMove {
    const World *world;
    ActorId actor;
} ActorMove;

// The question whether a pawn's episode is over. The listener answers in `reason`.
typedef struct Verdict {
    const World *world;
    const Pawn *pawn;
    EndReason reason;
} Verdict;

DECLARE_MULTICAST_DELEGATE(TickDelegate, tick_delegate, World)
DECLARE_MULTICAST_DELEGATE(PawnDelegate, pawn_delegate, const Pawn)
DECLARE_MULTICAST_DELEGATE(ShotDelegate, shot_delegate, const Shot)
DECLARE_MULTICAST_DELEGATE(ActorMoveDelegate, actor_move_delegate, const ActorMove)
DECLARE_DELEGATE(EndRuleDelegate, end_rule_delegate, Verdict)

typedef struct MovedActor {
    ActorId id;
    int32_t frame; // when it last moved
} MovedActor;

// Read any field. Change a world only through the functions below.
struct World {
    Scene scene;
    uint64_t course_hash; // of the scene as it was built
    Array(Pawn) pawns;    // by PawnId
    Array(MovedActor) moved_actors;
    int32_t frame;       // the step in progress, else the latest; -1 before the first
    uint64_t state_hash; // after the latest step, and covering that step's actions

    TickDelegate on_tick; // first in each step, but not in the warm-up
    PawnDelegate on_pawn_spawned, on_pawn_ended;
    ShotDelegate on_shot;
    ActorMoveDelegate on_actor_moved;
    EndRuleDelegate end_rule; // world_standard_end_rule unless rebound
};

// Takes over the scene, which needs at least one start.
World *world_create(Scene *scene);
void world_destroy(World *world);

// Adds a pawn, up to WORLD_PAWNS_MAX, between steps. It settles in a warm-up step with no input.
PawnId world_spawn_pawn(World *world);

// Advances one frame. `actions` has an entry for each PawnId; those of ended pawns are ignored.
void world_step(World *world, const Action *actions);

// Ends a pawn's episode from outside, unless it has ended.
void world_end_pawn(World *world, PawnId id, EndReason reason);

// For listeners of on_tick.
void world_move_actor(World *world, ActorId id, Pose pose);

// Replaces the snapshot's contents with every present pawn, and the actors that have moved after
// `since_frame`. With -1 that is all that differs from the scene as it was built.
void world_snapshot(const World *world, int32_t since_frame, Snapshot *snapshot);

// Reaching the goal, falling, or running out of time.
void world_standard_end_rule(void *unused, Verdict *verdict);
