// An actor as it is sent and stored. common/scene has the form that is simulated and drawn.
#pragma once

#include "common/base/maths.h"
#include "common/model/asset_request.h"

#define ACTOR_NAME_MAX 48
#define ACTOR_CLASS_MAX 32

// Ids rise in the order of creation, and are never reused. Those of a scene as it was built count
// from 0. Later ones may have gaps.
typedef int32_t ActorId;
#define ACTOR_NONE (-1)
#define ACTOR_ID_MAX 2000000000

// An actor's value in a segmentation image, where 0 is the sky. A world skips each id whose value a
// live actor has.
static inline uint16_t actor_segment(ActorId id)
{
    return (uint16_t)(id % UINT16_MAX + 1);
}

typedef enum ActorFlag {
    ACTOR_BLOCKS_PAWNS = 1 << 0,
    ACTOR_BLOCKS_SHOTS = 1 << 1,
    ACTOR_VISIBLE = 1 << 2,
    ACTOR_CASTS_SHADOW = 1 << 3,
    ACTOR_RECEIVES_SHADOW = 1 << 4, // a floor; render version 1 has shadows only on its top
    ACTOR_TARGET = 1 << 5,          // the first hit on it is rewarded
    ACTOR_DESTROYED = 1 << 6,       // then it has no other flag, and its id is not used again
    ACTOR_PAWN = 1 << 7,            // the body of one, which is not drawn from inside
    ACTOR_DYNAMIC = 1 << 8,         // a rigid body
    ACTOR_PASSABLE = 1 << 9, // in place of ACTOR_BLOCKS_PAWNS, while a body is held or in a pawn
    ACTOR_LIGHTWEIGHT = 1 << 10,     // a body that clients expect a pawn to push aside
    ACTOR_EMITS_OWN_COLOR = 1 << 11, // its emissive colour follows its colour
    ACTOR_SHOT_FLASH = 1 << 12,
    ACTOR_CHARACTER = 1 << 13, // it walks as a pawn does, and is ACTOR_PASSABLE if it is solid
    ACTOR_DOOR = 1 << 14,      // a body on an upright hinge, which routes lead through
    ACTOR_SHOT_MARK = 1 << 15,
} ActorFlag;

static inline uint32_t actor_flags_passable(uint32_t flags)
{
    return flags & ACTOR_BLOCKS_PAWNS ? flags ^ (ACTOR_BLOCKS_PAWNS | ACTOR_PASSABLE) : flags;
}

// As a script has set them.
static inline uint32_t actor_flags_styled(uint32_t flags)
{
    return flags & ACTOR_PASSABLE ? (flags ^ ACTOR_PASSABLE) | ACTOR_BLOCKS_PAWNS : flags;
}

// Scripts never see these, and clients never smooth their moves.
#define ACTOR_EFFECT (ACTOR_SHOT_FLASH | ACTOR_SHOT_MARK)
#define ACTOR_SOLID (ACTOR_BLOCKS_PAWNS | ACTOR_BLOCKS_SHOTS | ACTOR_VISIBLE | ACTOR_CASTS_SHADOW)

typedef struct Pose {
    Vec3 location_cm;
    Quat rotation; // of unit length
    Vec3 scale;
} Pose;

// Of the centre of mass. The angular velocity is along the axis of rotation, in world axes: +Z
// raises the yaw.
typedef struct BodyVelocity {
    Vec3 linear_cm_s, angular_deg_s;
} BodyVelocity;

// A rigid body's actor has the solver's pose rounded to a binary grid, and its rows have the
// velocity likewise, so that they take few bytes to store. A rounded rotation passes pose_is_valid.
#define BODY_STEPS_PER_CM 0x1p10
#define BODY_ROTATION_STEPS 0x1p22
#define BODY_VELOCITY_STEPS 0x1p6 // per cm/s, and per degree/s

// Never gives -0.
static inline double round_to_grid(double value, double steps)
{
    return floor(value * steps + 0.5) / steps;
}

static inline Vec3 vec3_round_to_grid(Vec3 v, double steps)
{
    return (Vec3){round_to_grid(v.x, steps), round_to_grid(v.y, steps), round_to_grid(v.z, steps)};
}

#define LIGHT_INTENSITY_MAX 100.0
#define LIGHT_RADIUS_MIN_CM 1.0
#define LIGHT_RADIUS_MAX_CM 1e5
#define LIGHT_ANGLE_MAX_DEG 179.0

// An actor with a radius above 0 is a light, in the colour of its material. It shines from its
// location, and a spot light along its forward axis.
typedef struct Light {
    double intensity; // 1 lights a facing surface fully at close range; 0 is off
    double radius_cm; // at which it has faded to nothing
    double angle_deg; // of a spot light's cone, from edge to edge; 0 for a point light
} Light;

#define ANIMATION_CLIP_MAX 65535
#define ANIMATION_SPEED_MAX 1000.0  // either way
#define ANIMATION_OFFSET_MAX_S 1e11 // likewise

// The clip's time is offset_s + (Scene.clock_frames - start_frame) * speed / FRAMES_PER_SECOND.
typedef struct ClipPlayback {
    int32_t clip; // of the actor's mesh, from 1; or 0 for its rest pose
    int32_t start_frame;
    double speed;
    bool loops;      // otherwise it holds its last pose
    double offset_s; // lets the speed change with no jump in the time
} ClipPlayback;

// `current` fades in over `previous`, from its start. A zeroed one is the rest pose.
typedef struct Animation {
    ClipPlayback current, previous;
    int32_t fade_frames;
} Animation;

static inline bool animation_is_set(const Animation *animation)
{
    return animation->current.clip != 0 || animation->previous.clip != 0;
}

// How the built-in figure walks, aims and carries in one frame (posture.h). 0 is standing still.
typedef int32_t Posture;

// All of an actor but its pose, as it is sent and stored: with names in place of pointers.
typedef struct ActorBody {
    char name[ACTOR_NAME_MAX];
    char mesh[ASSET_ID_SIZE], texture[ASSET_ID_SIZE];
    Vec3 size_cm;
    int32_t flags, rgb;
    double checker_cm, texture_cm;
    int32_t emissive_rgb;
    Light light;
    Animation animation;
    char class_name[ACTOR_CLASS_MAX];
} ActorBody;

typedef struct ActorSnapshot {
    ActorId id;
    Pose pose;
    // Its mesh is empty unless the actor is new, or has changed in more than its pose.
    ActorBody body;
    Posture posture;
} ActorSnapshot;
