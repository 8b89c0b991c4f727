// What has changed in a world since its scene was built. A scene and a snapshot are all that it
// takes to see a world.
#pragma once

#include "common/model/camera.h"
#include "common/model/pawn.h"
#include "common/scene/scene.h"

typedef struct PawnSnapshot {
    PawnId id;
    PawnState state;
    ActorId body;         // which follows `state`; ACTOR_NONE unless the world is shared
    int32_t team, health; // as its scenario has set them, or 0
    Posture posture;      // of its body

    // Its muzzle flash, which follows `state` too.
    bool has_flash;
    ActorId flash;
    int32_t flash_distance_cm;
} PawnSnapshot;

typedef struct Snapshot {
    int32_t world_frame; // -1 before the first step
    Array(PawnSnapshot) pawns;
    Array(ActorSnapshot) actors;
    int32_t scores[TEAMS_MAX]; // of teams 1 and up
    // Every actor with an id in this range has been destroyed, unless `actors` lists it.
    ActorId complete_from, complete_end;
} Snapshot;

void snapshot_free(Snapshot *snapshot);

// Returns NULL if the pawn is not in the snapshot.
const PawnState *snapshot_find_pawn(const Snapshot *snapshot, PawnId id);

// Moves, changes or adds an actor. The change may come from anyone. Returns false, changing
// nothing, if it does not fit the scene or names an asset that the set lacks. A new actor's id is
// above all earlier ones. Before one is added, destroyed ones may be removed.
bool scene_apply(Scene *scene, const ActorSnapshot *change, const AssetSet *assets);
// The same for each of the snapshot's actors, up to the first that fails, and for its pawns'
// bodies and flashes, and sets the scene's clock. It removes no actor: call scene_compact between
// snapshots.
bool snapshot_apply(const Snapshot *snapshot, Scene *scene, const AssetSet *assets);

// How others see a pawn: rounded to float32, so that a full match fits one datagram.
PawnState pawn_as_seen(const PawnState *pawn);
// It is the same for a pawn and for how it is seen.
Pose pawn_body_pose(const PawnState *pawn);
// Likewise. A distance of 0 hides it.
Pose pawn_flash_pose(const PawnState *pawn, int32_t distance_cm);

Camera pawn_camera(const PawnState *pawn);

// The goal minus the position, in the pawn's yaw frame: forward, right, up.
Vec3 pawn_goal_relative_cm(const PawnState *pawn, const Scene *scene);
