// A contact during the substeps: for each point, a row along the normal and two across it.
#pragma once

#include "common/physics/solver_body.h"

typedef struct SolverPoint {
    double start_separation_cm, separation_cm;
    double normal_mass, inverse_normal_mass, friction_mass;
    double total_impulse;
    double impact_cm_s; // how fast it was closing at the start of the substep
    bool arriving;      // it was not touching then
    bool has_tangents;  // their rows are prepared
    Row normal, tangents[2];
} SolverPoint;

typedef struct SolverContact {
    SolverBody *a, *b; // b may be NULL
    SolverPoint *points, *end;
    double friction, restitution, impulse_max;
    bool pressed; // some point has had an impulse in this substep
    bool near;    // some point is touching
    Vec3 tangents[2];
    Contact *contact;
} SolverContact;

#define for_each_point(point, contact) \
    for (SolverPoint *point = (contact)->points; point < (contact)->end; point++)

// Sets all else from `a`, `b`, `points` and `contact`.
void solver_contact_prepare(SolverContact *contact, double substep_s);
// Most points never touch, so this waits until one has an impulse.
void solver_contact_prepare_friction(const SolverContact *contact, SolverPoint *point);
// Puts the forces and impulses back in its Contact.
void solver_contact_store(const SolverContact *contact, double substep_s);
