// Rigid-body physics, in centimetres, kilograms and seconds. The same calls give the same bits on
// every machine, and nothing that comes out is NaN or -0.
//
// A body belongs to an actor and is known by its id. Every other actor that blocks pawns, and is
// not a pawn, is a solid, which bodies collide with and cannot move. Physics never changes the
// scene: after a step, the caller moves the actors of the bodies that moved.
//
// A body in flight keeps its angular velocity, with no gyroscopic effect, and there is no air drag.
// A body bears up to about 300 times its mass, and is squeezed out from under more.
//
// Vectors and poses that are passed in must pass lengths_are_valid and pose_is_valid. A function
// that takes a body's id requires that physics_has_body holds, unless it says otherwise.
#pragma once

#include "common/base/error.h"
#include "common/scene/scene.h"

#define PHYSICS_GRAVITY_CM_S2 980.0
#define PHYSICS_DEFAULT_FRICTION 0.6

#define PHYSICS_BODIES_MAX 1024
#define PHYSICS_CONTACTS_MAX 8192     // in one step; each has up to four points
#define PHYSICS_STEP_WORK_MAX 600000  // see physics_work
#define PHYSICS_STEP_WORK_FULL 300000 // past this, a step solves with fewer iterations
#define PHYSICS_HULL_VERTICES_MAX 32  // a larger hull is reduced to its outermost vertices
#define PHYSICS_MASS_MIN_KG 0.001
#define PHYSICS_MASS_MAX_KG 1e6
#define PHYSICS_SIZE_MIN_CM 0.5
#define PHYSICS_SIZE_MAX_CM 1e4
#define PHYSICS_FRICTION_MAX 10.0
// Greater speeds are reduced to these.
#define PHYSICS_SPEED_MAX_CM_S 15000.0
#define PHYSICS_SPIN_MAX_DEG_S 12000.0

typedef struct Physics Physics;

Physics *physics_create(void);
// The copy shares nothing with the original, and goes on to the same bits.
Physics *physics_copy(const Physics *physics);
// The memory that a new copy takes.
size_t physics_state_bytes(const Physics *physics);
void physics_destroy(Physics *physics); // takes NULL
// Covers each body's pose, velocities and sleep.
void physics_hash(const Physics *physics, Hasher *hasher);
// The work done since creation, the same on every machine. A unit takes 25 to 100 ns.
int64_t physics_work(const Physics *physics);

// Bodies

typedef enum BodyShape {
    BODY_BOX,
    BODY_SPHERE,   // its three sizes are equal
    BODY_CAPSULE,  // along Z; X and Y are its diameter, and Z includes the rounded ends
    BODY_CYLINDER, // along Z; X and Y are its diameter
    BODY_HULL,     // the convex hull of a mesh
} BodyShape;

typedef struct BodyDefinition {
    BodyShape shape;
    const Mesh *mesh; // only of a hull, and not kept
    Vec3 size_cm;     // the actor's `stretch`. It and the pose's scale never change afterwards.
    Pose pose;
    BodyVelocity velocity;
    double mass_kg;     // spread evenly
    double friction;    // a contact uses the geometric mean of the two
    double restitution; // 0..1; a contact uses the larger
} BodyDefinition;

// Fails, and changes nothing, for a value past a limit, a flat hull, or an actor that has a body.
bool physics_add_body(Physics *physics, ActorId id, const BodyDefinition *definition, Error *error);
// Forgets the actor's body or surface, and wakes what the body touched. Takes any id.
void physics_remove(Physics *physics, ActorId id);
bool physics_has_body(const Physics *physics, ActorId id);
size_t physics_body_count(const Physics *physics);

typedef struct BodyState {
    Pose pose;
    BodyVelocity velocity;
    Vec3 centre_of_mass_cm;
    double mass_kg;
    double hinge_deg; // 0 without a hinge
    bool asleep;
} BodyState;

BodyState physics_body_state(const Physics *physics, ActorId id);

// These wake the body. Setting the pose is a teleport, which takes a hinge along.
void physics_set_pose(Physics *physics, ActorId id, Vec3 location_cm, Quat rotation);
void physics_set_velocity(Physics *physics, ActorId id, BodyVelocity velocity);
void physics_add_impulse(Physics *physics, ActorId id, Vec3 impulse_kg_cm_s, Vec3 point_cm);

// Hinges and holds

// Joins a body to the fixed world. Its angle is 0 now, and rises as the angular velocity about the
// axis does. The body passes through the solids that are next to it now, such as a door's frame.
typedef struct HingeDefinition {
    Vec3 pivot_cm, axis;
    double min_deg, max_deg; // min <= 0 <= max; -INFINITY and INFINITY for no limit
} HingeDefinition;

// Fails for a zero axis, limits that leave out 0, or a body that has a hinge.
bool physics_add_hinge(Physics *physics, ActorId id, const HingeDefinition *hinge, Error *error);

// The share of the way to its target that a held body goes in a step.
#define PHYSICS_HOLD_GAIN 0.6

// Pulls a body toward a pose, while it still collides. A body that weighs more is not lifted.
typedef struct Hold {
    Vec3 location_cm;
    Quat rotation;
    double force_max_kg_cm_s2;
    ActorId holder; // a pawn that the body passes through meanwhile, or ACTOR_NONE
} Hold;

// Lasts until the next hold or the release, which leaves the body's velocity as it is.
void physics_hold(Physics *physics, ActorId id, const Hold *hold);
void physics_release(Physics *physics, ActorId id);

// Solids

// Without this, a solid has the default friction and no restitution. Fails for a value past a
// limit.
bool physics_set_surface(Physics *physics, ActorId id, double friction, double restitution,
                         Error *error);
// Says that a script has moved a solid from that pose. In the next step it travels from there to
// its pose in the scene, and pushes and carries bodies. Of several calls before a step, the first
// counts. A move past the speed limit, or with a change of scale, is a teleport.
void physics_move_solid(Physics *physics, ActorId id, Pose from);
// Wakes the bodies in or next to the bounds. Call it with those of a solid that is spawned or
// destroyed, or that starts or stops blocking.
void physics_wake(Physics *physics, Bounds bounds);

// Stepping

// An upright capsule. Bodies stop at it and never move it: the pawn's own movement treats their
// actors as solid. It pushes with a bounded force, so light bodies move and heavy ones do not.
typedef struct PhysicsPawn {
    ActorId actor;
    Vec3 centre_cm;
    double radius_cm, half_height_cm; // the height includes the rounded ends
    Vec3 push_velocity_cm_s;          // how it would move if nothing were in its way
    double push_force_kg_cm_s2;
    ActorId standing_on; // a body bears its weight; any other id has no effect
    double mass_kg;
} PhysicsPawn;

// Two actors have begun to touch.
typedef struct ContactEvent {
    ActorId body, other; // of two bodies, `body` has the lower id
    Vec3 point_cm;
    Vec3 normal;            // from `other` toward `body`
    double impulse_kg_cm_s; // along the normal, over the step
    double speed_cm_s;      // at which they were closing, at the fastest point
} ContactEvent;

// The arrays belong to the Physics, and last until its next step.
typedef struct PhysicsStep {
    const ActorId *moved; // the bodies that were awake in it, in rising order
    size_t moved_count;
    const ContactEvent *events; // in rising order of `body`, then of `other`
    size_t event_count;
} PhysicsStep;

// Advances by one frame. Pass the pawns in the same order every time. Fails, and moves nothing, if
// the step needs more contacts or work than the limits allow.
bool physics_step(Physics *physics, const Scene *scene, const PhysicsPawn *pawns, size_t pawn_count,
                  PhysicsStep *step, Error *error);
