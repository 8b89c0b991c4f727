// What the phases of a step pass to each other. It is kept only to save allocations.
#pragma once

#include "common/physics/solids.h"

// Where a body is expected to go, and so what it may touch.
typedef struct Path {
    Vec3 motion_cm;
    double margin_cm; // includes how far its turning may bring its surface out
    double blocked;   // the fraction after which it is inside a solid, or 1
    int32_t first_contact;
    // Rounds count from 1: the last in which its contacts were looked for, changed, and were
    // solved.
    int32_t searched_round, changed_round, solved_round;
    bool strayed; // the solver took it elsewhere
} Path;

// What the solver makes of a body's step, or until then what its velocities would.
typedef struct Outcome {
    Vec3 start_cm; // of its origin
    Vec3 motion_cm, turn_rad;
    Vec3 velocity_cm_s, spin_rad_s;
    double limit_rad_s2;
} Outcome;

// Awake bodies that contacts join. Its runs of `island_bodies` and `island_contacts`.
typedef struct Island {
    int32_t first_body, body_count;
    int32_t first_contact, contact_count;
} Island;

// A box, or a triangle of a mesh, that a body comes near.
typedef struct Piece {
    const Solid *solid;
    Shape shape;
    Vec3 motion_cm; // of the body, relative to it
    double margin_cm;
    Approach approach;
    bool is_face;  // the contact's normal is that of one of its faces
    bool is_flush; // it continues another piece's face, and has been given that normal
    bool was_plane;
} Piece;

typedef Array(int32_t) Indices;
typedef struct SolverMemory SolverMemory;

struct Workspace {
    // By the index of the body.
    Array(Path) paths;
    Array(Bounds) reaches;
    Array(Outcome) outcomes;
    Indices parents, island_of;

    Indices awake;
    Contacts contacts;
    int32_t round;
    bool contacts_changed; // in this round
    int64_t work_limit;

    Solids moving, near;
    Array(Piece) pieces;
    Array(Island) islands;
    Indices island_bodies, island_contacts;
    SolverMemory *solver;

    Array(ActorId) moved;
    Array(ContactEvent) events;
};

// Leaves new items unset.
#define array_set_count(array, new_count) \
    ((array)->count = 0, array_reserve(array, new_count), (void)((array)->count = (new_count)))

static inline bool step_may_iterate(const Physics *physics)
{
    int64_t start = physics->workspace->work_limit - PHYSICS_STEP_WORK_MAX;
    return physics->work - start <= PHYSICS_STEP_WORK_FULL;
}

static inline bool step_is_within_limits(const Physics *physics)
{
    const Workspace *workspace = physics->workspace;
    return workspace->contacts.count <= PHYSICS_CONTACTS_MAX &&
           physics->work <= workspace->work_limit;
}
