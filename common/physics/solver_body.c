#include "common/physics/solver_body.h"

// As of a hard ball on a hard floor. Without it, nothing round would ever come to rest.
#define ROLLING_RESISTANCE 0.005
// A body that rocks feels its supports as they were at the start of the step, and that lag would
// keep it rocking. So corners resist turning a little, and a cylinder's rim more.
#define ROCKING_RESISTANCE 0.015
#define WOBBLE_RESISTANCE 0.05
// The share of its speed that a hinge loses in a second.
#define HINGE_DAMPING 0.5

static double hold_force(const Body *body)
{
    return clamp(body->hold.force_max_kg_cm_s2, 0, body->mass_kg * DRIVE_MAX_CM_S2);
}

// Toward the target, and slowly enough to stop there.
static Vec3 closing_velocity(Vec3 error, double deceleration)
{
    return vec3_limit(vec3_scale(error, PHYSICS_HOLD_GAIN / STEP_S),
                      sqrt(deceleration * vec3_length(error)));
}

static void aim_hold(SolverBody *solver_body)
{
    const Body *body = solver_body->body;
    Basis axes = basis_from_quat(body->hold.rotation);
    Vec3 target_cm = vec3_add(body->hold.location_cm, basis_to_world(&axes, body->local_centre_cm));
    double deceleration = hold_force(body) / body->mass_kg;
    solver_body->hold_cm_s =
        closing_velocity(vec3_sub(target_cm, body->shape.centre_cm), deceleration);
    solver_body->hold_rad_s =
        closing_velocity(quat_turn_between(body->pose.rotation, body->hold.rotation),
                         deceleration / body->outer_radius_cm);
    // A hinged body swings its centre toward the target, and ignores the target's rotation.
    if (body->hinged)
        solver_body->hold_rad_s =
            vec3_scale(vec3_cross(solver_body->arm_cm, solver_body->hold_cm_s),
                       1 / greater(vec3_square(solver_body->arm_cm), 1));
}

void solver_body_init(SolverBody *solver_body, const Body *body)
{
    solver_body->velocity = spatial(body->velocity_cm_s, body->spin_rad_s);
    solver_body->displacement = (Spatial){0};
    solver_body->body = body;
    solver_body->inverse_inertia = tensor_to_world(&body->inverse_inertia, &body->shape.axes);
    solver_body->arm_cm = vec3_sub(body->shape.centre_cm, body->origin_cm);
    solver_body->pressure = 0;
    solver_body->limit_rad_s2 = body->hinge.limit_rad_s2;
    if (body->held)
        aim_hold(solver_body);
}

static void apply_hold(SolverBody *solver_body, double substep_s)
{
    const Body *body = solver_body->body;
    const Basis *axes = &body->shape.axes;
    Vec3 velocity = spatial_linear(&solver_body->velocity);
    Vec3 spin = spatial_angular(&solver_body->velocity);
    double impulse_max = hold_force(body) * substep_s;
    Vec3 change =
        vec3_limit(vec3_sub(solver_body->hold_cm_s, velocity), impulse_max * body->inverse_mass);
    Vec3 twist =
        tensor_apply(&body->inertia, basis_to_local(axes, vec3_sub(solver_body->hold_rad_s, spin)));
    twist = basis_to_world(axes, vec3_limit(twist, impulse_max * body->outer_radius_cm / 2));
    solver_body->velocity =
        spatial(vec3_add(velocity, change),
                vec3_add(spin, tensor_apply(&solver_body->inverse_inertia, twist)));
}

static void swing(SolverBody *solver_body, double substep_s)
{
    Vec3 turn = spatial_angular(&solver_body->displacement);
    Vec3 arm_cm = vec3_add(solver_body->arm_cm, vec3_cross(turn, solver_body->arm_cm));
    Vec3 weight = {0, 0, -solver_body->body->mass_kg * PHYSICS_GRAVITY_CM_S2};
    Vec3 spin = vec3_scale(spatial_angular(&solver_body->velocity), 1 - HINGE_DAMPING * substep_s);
    spin = vec3_along(spin, tensor_apply(&solver_body->inverse_inertia, vec3_cross(arm_cm, weight)),
                      substep_s);
    Vec3 axis = basis_to_world(&solver_body->body->shape.axes, solver_body->body->hinge.axis);
    spin = vec3_along(spin, axis, solver_body->limit_rad_s2 * substep_s);
    solver_body->velocity = spatial((Vec3){0, 0, 0}, spin);
}

void solver_body_accelerate(SolverBody *solver_body, double substep_s)
{
    if (solver_body->body->hinged)
        swing(solver_body, substep_s);
    else
        solver_body->velocity.pairs[1] -= (Pair){PHYSICS_GRAVITY_CM_S2 * substep_s, 0};
    if (solver_body->body->held)
        apply_hold(solver_body, substep_s);
}

void solver_body_limit(SolverBody *solver_body, double substep_s)
{
    const Body *body = solver_body->body;
    const Hinge *hinge = &body->hinge;
    Vec3 axis = basis_to_world(&body->shape.axes, hinge->axis);
    double angle = hinge->angle_rad + vec3_dot(spatial_angular(&solver_body->displacement), axis);
    double unlimited = vec3_dot(spatial_angular(&solver_body->velocity), axis) -
                       solver_body->limit_rad_s2 * substep_s;
    double speed = clamp(unlimited, (hinge->min_rad - angle) / substep_s,
                         (hinge->max_rad - angle) / substep_s);
    solver_body->limit_rad_s2 = (speed - unlimited) / substep_s;
    solver_body->velocity = spatial((Vec3){0, 0, 0}, vec3_scale(axis, speed));
}

// The lever by which its contacts resist the spin.
static double resistance_cm(const Body *body, Vec3 spin, double square)
{
    const Shape *shape = &body->shape;
    if (shape->kind == CONVEX_BOX || shape->kind == CONVEX_HULL)
        return body->hinged ? 0 : ROCKING_RESISTANCE * body->inner_radius_cm;
    double axial = vec3_dot(spin, shape->axes.up), across = 1 - axial * axial / square;
    double rocking = shape->kind == CONVEX_CYLINDER                  ? WOBBLE_RESISTANCE
                     : shape->half_size_cm.z > shape->half_size_cm.x ? ROCKING_RESISTANCE
                                                                     : 0;
    return (ROLLING_RESISTANCE + rocking * across) * shape->half_size_cm.x;
}

void solver_body_resist_rolling(SolverBody *solver_body)
{
    Vec3 spin = spatial_angular(&solver_body->velocity);
    double square = vec3_square(spin), pressure = solver_body->pressure;
    solver_body->pressure = 0;
    if (pressure == 0 || square < 1e-30)
        return;
    // An angular impulse against the spin, no greater than the one that would stop it.
    Vec3 response = tensor_apply(&solver_body->inverse_inertia, spin);
    double factor = lesser(resistance_cm(solver_body->body, spin, square) * pressure / sqrt(square),
                           square / vec3_dot(spin, response));
    solver_body->velocity =
        spatial(spatial_linear(&solver_body->velocity), vec3_along(spin, response, -factor));
}
