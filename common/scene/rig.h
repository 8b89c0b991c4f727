// A mesh's joints and animation clips. Sampling uses only operations that IEEE 754 defines exactly,
// so a pose has the same bits everywhere. A rigid part is a skin whose vertices have one bone.
#pragma once

#include "common/base/array.h"
#include "common/model/actor.h"

#define RIG_JOINTS_MAX 1024
#define RIG_BONES_MAX 16384
#define RIG_CLIPS_MAX 1024
#define RIG_KEYS_MAX 2097152
#define CLIP_NAME_SIZE 128
#define CLIP_DURATION_MAX_S 86400.0
#define JOINT_NONE (-1)
#define INFLUENCE_BONES 4
#define WEIGHT_ONE 32768

// Takes p to origin + basis_to_world(axes, p).
typedef struct Affine {
    Basis axes;
    Vec3 origin;
} Affine;

#define AFFINE_IDENTITY ((Affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}})

// Its pose, and then its offset, take its own space to its parent's, or else to the mesh's.
typedef struct Joint {
    int64_t parent; // an earlier joint, or JOINT_NONE
    Affine offset;
    Pose rest; // wherever a clip has no channel
} Joint;

typedef struct Bone {
    int64_t joint;       // JOINT_NONE: it stays in the mesh's space
    Affine inverse_bind; // takes the mesh's vertices to the joint's space
} Bone;

// The bones that move one vertex. The weights sum to WEIGHT_ONE.
typedef struct Influence {
    uint16_t bones[INFLUENCE_BONES], weights[INFLUENCE_BONES];
} Influence;

typedef enum ChannelTarget {
    CHANNEL_LOCATION,
    CHANNEL_ROTATION,
    CHANNEL_SCALE,
    CHANNEL_TARGET_COUNT
} ChannelTarget;

typedef struct ClipKey {
    float time_s;
    float value[4]; // X, Y and Z, and a rotation's W
} ClipKey;

// At least one key, in order of time, and interpolated linearly. Two at one time make a step.
typedef struct ClipChannel {
    uint32_t joint, target;
    uint32_t first_key, key_count;
} ClipChannel;

typedef struct Clip {
    char name[CLIP_NAME_SIZE];
    double duration_s;
    uint32_t first_channel, channel_count;
} Clip;

// A zeroed one is empty.
typedef struct Rig {
    Array(Joint) joints;
    Array(Bone) bones;
    Array(Clip) clips;
    Array(ClipChannel) channels;
    Array(ClipKey) keys;
    struct Skin *skin; // made by mesh_set_rig (skinning.h)
} Rig;

// Frees all but the skin.
void rig_free(Rig *rig);

// The clip's number, from 1; or 0 if there is none of that name. The rig may be NULL.
int32_t rig_find_clip(const Rig *rig, const char *name);
// NULL for a number that the rig lacks, or if the rig is NULL.
const Clip *rig_clip(const Rig *rig, int32_t number);

// Each of these takes one pose for each joint.

// A NULL clip gives the rest pose.
void rig_sample(const Rig *rig, const Clip *clip, double time_s, Pose *poses);
// Moves `poses` that share of the way to `others`.
void rig_blend(const Rig *rig, Pose *poses, const Pose *others, double share);
// Gives what takes each joint's space to the mesh's.
void rig_place_joints(const Rig *rig, const Pose *poses, Affine *placed);

// `second` after `first`.
Affine affine_compose(const Affine *second, const Affine *first);

static inline Vec3 affine_apply(const Affine *affine, Vec3 point)
{
    return vec3_add(affine->origin, basis_to_world(&affine->axes, point));
}

// A box that holds the transformed box.
Bounds affine_bounds(const Affine *affine, Bounds bounds);
