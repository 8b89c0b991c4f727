// Moving platforms: solids that carry and push a pawn. Like movement.h, this depends on its
// arguments alone, so that a client can predict with it.
#pragma once

#include "common/model/action.h"
#include "common/scene/snapshot.h"
#include "common/scene/teleport.h"

// A body that goes this far in one frame is giving way to a push.
#define BODY_YIELDING_CM 0.5

// A solid actor that has changed in this frame. The scene has it as it now is.
typedef struct Motion {
    ActorId actor;
    Pose earlier_pose;
} Motion;

typedef Array(Motion) Motions;

// movement_step, after the motions have carried and pushed the pawn. Being pushed counts as being
// blocked.
bool platforms_step(const Scene *scene, const Motions *motions, PawnState *pawn,
                    const Action *action);
