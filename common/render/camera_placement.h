// Where a mounted camera is at one moment, and the scene as it sees it.
#pragma once

#include "common/model/camera_rig.h"
#include "common/render/moment.h"
#include "common/scene/pawn_body.h"

// The id of the figure that stands for a pawn with no body, as in a solo world. It is above every
// actor's, and its value in a segmentation image is 65535. Its name is PAWN_NAME_FORMAT's.
#define OWN_FIGURE_ID ((ACTOR_ID_MAX / UINT16_MAX + 1) * UINT16_MAX - 1)

// A world at one frame, and the pawn that the cameras follow.
typedef struct PawnMoment {
    const Scene *scene;
    PawnState pawn;
    PawnId pawn_id; // finds its body, if it has one
    // As in WorldMoment.
    ActorVelocityFn *velocity_of;
    const void *velocity_context;
} PawnMoment;

Camera camera_mount_place(const CameraMount *mount, const PawnMoment *moment);
// Whether it is far enough from the eye to show the pawn's own figure.
bool camera_mount_shows_pawn(const CameraMount *mount);

// Adds or hides the pawn's figure, and for a top view removes the roofs. The result borrows
// `moment` and `copy`, which is scratch memory: it starts zeroed, and is released with scene_free.
WorldMoment camera_mount_moment(const CameraMount *mount, const PawnMoment *moment, Scene *copy);
