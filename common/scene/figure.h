// The built-in jointed figure, which is drawn in place of the mesh `pawn`. It faces +X, and at a
// pawn's size it has a person's proportions. figure.c has its shape, and figure_pose.c its motion.
#pragma once

#include "common/scene/mesh.h"
#include "common/scene/rig.h"

// The size at which the lengths of its joints are centimetres.
#define FIGURE_SIZE_CM ((Vec3){68, 68, 192})
// In the mesh's space, it stays within this in every pose.
#define FIGURE_BOUNDS ((Bounds){{-1.1, -1.1, -0.55}, {1.2, 1.1, 0.6}})

#define FIGURE_HIP_HEIGHT_CM (-8.0)
#define FIGURE_HIP_SIDE_CM 11.0
#define FIGURE_SHIN_CM 39.0 // the thigh is as long

// Each limb's joints follow one another, and the left one's come first.
typedef enum FigureJoint {
    FIGURE_PELVIS,
    FIGURE_CHEST,
    FIGURE_HEAD,
    FIGURE_SHOULDER,
    FIGURE_ELBOW,
    FIGURE_HIP,
    FIGURE_KNEE,
    FIGURE_ANKLE,
    FIGURE_RIGHT = FIGURE_ANKLE + 1 - FIGURE_SHOULDER, // added to a left joint, gives its twin
    FIGURE_JOINT_COUNT = FIGURE_ANKLE + 1 + FIGURE_RIGHT,
} FigureJoint;

// It is made on first use, from any thread, and kept for good.
const Mesh *figure_mesh(void);

// Its stride takes the same time at any speed, so that it does not jump when the speed changes.
// The id only shifts the stride, so that a crowd does not march in step.
void figure_pose(Posture posture, double clock_frames, ActorId id, Pose poses[FIGURE_JOINT_COUNT]);
