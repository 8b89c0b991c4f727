// A body during the substeps, and what acts on it alone: gravity, its hinge's limits, its hold and
// rolling resistance.
#pragma once

#include "common/physics/constraint_row.h"
#include "common/physics/workspace.h"

typedef struct SolverBody {
    Spatial velocity, displacement;
    const Body *body;
    Tensor inverse_inertia; // in world axes, at the start of the step
    Vec3 arm_cm;            // from the origin to the centre of mass
    double pressure;        // the sum of its normal impulses in the substep
    double limit_rad_s2;    // as in Hinge
    // Of a held body: the velocities that take it to its target.
    Vec3 hold_cm_s, hold_rad_s;
} SolverBody;

void solver_body_init(SolverBody *solver_body, const Body *body);
// Applies the forces of a substep.
void solver_body_accelerate(SolverBody *solver_body, double substep_s);
// Keeps a hinged body from passing a limit in the next substep.
void solver_body_limit(SolverBody *solver_body, double substep_s);
void solver_body_resist_rolling(SolverBody *solver_body);
