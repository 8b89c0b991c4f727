// What a Physics holds, for the files of this folder.
#pragma once

#include "common/model/pawn.h"
#include "common/physics/manifold.h"

#define STEP_S (1.0 / FRAMES_PER_SECOND)
// Each side's share of the distance within which shapes get speculative contacts.
#define CONTACT_MARGIN_CM 1.0
// A pawn's push, weight or hold accelerates a body by no more, so that it crushes no light one.
#define DRIVE_MAX_CM_S2 (20 * PHYSICS_GRAVITY_CM_S2)
// A pawn that is farther from a body does not stand on it.
#define STANDING_GAP_CM 5.0
// Bodies stop here, so that their poses stay valid.
#define WORLD_EDGE_CM (0.9 * SCENE_LENGTH_MAX_CM)
#define NO_INDEX (-1)

typedef struct Finish {
    double friction, restitution;
} Finish;

// Between a body and another body, a solid or a pawn. A mesh may give several.
typedef struct Contact {
    int32_t a, b; // indices of bodies in this step: a < b, or b is NO_INDEX
    int32_t next; // of a's contacts in this step
    ActorId other;
    Manifold manifold;
    Finish finish;
    // Of a solid or a pawn: how far it moves and turns in the step. Anchors are from its location.
    Vec3 motion_cm, turn_rad;
    double force_max; // INFINITY, but for a pawn's push
    bool active;      // it may touch, so it joins islands and is solved
    bool is_extra;    // added for a body that turns far, beside the pair's own contact

    // From the solver. The forces warm start the next step.
    double normal_forces[MANIFOLD_POINTS_MAX];
    Vec3 friction_forces[MANIFOLD_POINTS_MAX];
    double impulses[MANIFOLD_POINTS_MAX];
    double end_separation_cm;
    bool touching;
} Contact;

typedef Array(Contact) Contacts;

// A hinged body has one degree of freedom: its origin is the pivot, its inverse mass is zero, and
// its inverse inertia allows only the axis. So a hinge cannot stretch.
typedef struct Hinge {
    Vec3 axis; // in the body's axes
    double angle_rad, min_rad, max_rad;
    double limit_rad_s2; // the acceleration that a limit gave it, which warm starts the next step
    Bounds frame;        // it passes through the solids that reach into this
} Hinge;

typedef struct Body {
    ActorId id;
    bool asleep, hinged, held;
    ActorId island; // while asleep: the same for the bodies that wake together
    int32_t rest_steps;

    Pose pose;
    Vec3 velocity_cm_s; // of the origin
    Vec3 spin_rad_s;

    // Set by body_place. The shape's centre is the centre of mass.
    Shape shape;
    Vec3 origin_cm; // what it turns about
    Bounds bounds;

    // In its own axes.
    Vec3 local_centre_cm, local_origin_cm;
    Tensor inertia, inverse_inertia; // about the origin

    double mass_kg, inverse_mass;
    double inner_radius_cm, outer_radius_cm; // from the origin
    Finish finish;
    Hinge hinge;
    Hold hold;
    Hull *hull;        // owned, or NULL
    Contacts contacts; // of its last step, those in which it was `a` and was touching
} Body;

typedef struct SolidFinish {
    ActorId id;
    Finish finish;
} SolidFinish;

// Small, because a script may move thousands of solids in any order, and each is inserted.
typedef struct SolidMove {
    ActorId id;
    int32_t start; // its index in `move_starts`
} SolidMove;

typedef struct Workspace Workspace;

struct Physics {
    // Each in rising order of id, which is its items' first member.
    Array(Body) bodies;
    Array(SolidFinish) finishes;
    Array(SolidMove) moves;

    Array(Pose) move_starts;
    Array(PhysicsPawn) pawns; // as in the last step
    int64_t work;
    Workspace *workspace; // carries nothing from one step to the next
};

// The index of the first item whose id is not lower.
static inline size_t id_lower_bound(const void *items, size_t count, size_t item_size, ActorId id)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (*(const ActorId *)((const char *)items + middle * item_size) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The item with the id, or NULL.
static inline void *id_find(void *items, size_t count, size_t item_size, ActorId id)
{
    size_t index = id_lower_bound(items, count, item_size, id);
    if (index == count)
        return NULL;
    ActorId *item = (ActorId *)((char *)items + index * item_size);
    return *item == id ? item : NULL;
}

#define find_by_id(array, id)                                                                    \
    ((__typeof__((array)->items))id_find((array)->items, (array)->count, sizeof *(array)->items, \
                                         id))
