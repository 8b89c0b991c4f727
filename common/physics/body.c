#include "common/physics/body.h"

#define SPIN_MAX_RAD_S (PHYSICS_SPIN_MAX_DEG_S / DEGREES_PER_RADIAN)

static bool is_within(double value, double low, double high)
{
    return value >= low && value <= high;
}

bool finish_check(Finish finish, Error *error)
{
    if (!is_within(finish.friction, 0, PHYSICS_FRICTION_MAX))
        return error_input(error, "friction must be from 0 to %g", PHYSICS_FRICTION_MAX);
    if (!is_within(finish.restitution, 0, 1))
        return error_input(error, "restitution must be from 0 to 1");
    return true;
}

static bool check_size(Vec3 size_cm, double least_cm, Error *error)
{
    for (int axis = 0; axis < 3; axis++)
        if (!is_within(vec3_axis(size_cm, axis), least_cm, PHYSICS_SIZE_MAX_CM))
            return error_input(error, "a body must measure from %g to %g cm along each axis",
                               PHYSICS_SIZE_MIN_CM, PHYSICS_SIZE_MAX_CM);
    return true;
}

static bool init_hull(Body *body, const BodyDefinition *definition, int64_t *work, Error *error)
{
    Vec3 half_size = bounds_half_size(definition->mesh->nodes[0].bounds);
    if (!check_size(vec3_abs(vec3_mul(vec3_scale(half_size, 2), definition->size_cm)), 0, error))
        return false;
    Hull hull;
    if (!hull_build(&hull, definition->mesh, definition->size_cm, work))
        return error_input(error,
                           "the mesh is flat, so it cannot be a body: make it at least %g cm "
                           "thick, or give it no mass",
                           PHYSICS_SIZE_MIN_CM);
    body->hull = memory_copy(&hull, sizeof hull);
    body->shape = (Shape){CONVEX_HULL, .hull = body->hull};
    body->local_centre_cm = body->local_origin_cm = hull.centre_cm;
    return true;
}

static bool init_primitive(Body *body, const BodyDefinition *definition, Error *error)
{
    static const ShapeKind KINDS[] = {[BODY_BOX] = CONVEX_BOX,
                                      [BODY_SPHERE] = CONVEX_SPHERE,
                                      [BODY_CAPSULE] = CONVEX_CAPSULE,
                                      [BODY_CYLINDER] = CONVEX_CYLINDER};
    ShapeKind kind = KINDS[definition->shape];
    Vec3 size_cm = vec3_abs(definition->size_cm);
    if (!check_size(size_cm, PHYSICS_SIZE_MIN_CM, error))
        return false;
    if (kind == CONVEX_SPHERE && (size_cm.x != size_cm.y || size_cm.x != size_cm.z))
        return error_input(error, "a sphere with mass must have the same scale along each axis");
    if (kind != CONVEX_BOX && size_cm.x != size_cm.y)
        return error_input(
            error, "a capsule or a cylinder with mass must have the same scale along X and Y");
    if (kind == CONVEX_CAPSULE && size_cm.z < size_cm.x)
        return error_input(error, "a capsule must be at least as tall as it is wide");
    body->shape = shape_primitive(kind, (Vec3){0, 0, 0}, &(Basis){0}, vec3_scale(size_cm, 0.5));
    return true;
}

bool body_init(Body *body, ActorId id, const BodyDefinition *definition, int64_t *work,
               Error *error)
{
    double mass_kg = definition->mass_kg;
    *body = (Body){.id = id,
                   .pose = definition->pose,
                   .mass_kg = mass_kg,
                   .finish = {definition->friction, definition->restitution}};
    if (!is_within(mass_kg, PHYSICS_MASS_MIN_KG, PHYSICS_MASS_MAX_KG))
        return error_input(error, "a body's mass must be from %g to %.0f kg", PHYSICS_MASS_MIN_KG,
                           PHYSICS_MASS_MAX_KG);
    if (!finish_check(body->finish, error) ||
        !(definition->shape == BODY_HULL ? init_hull(body, definition, work, error)
                                         : init_primitive(body, definition, error)))
        return false;

    Tensor unit = shape_inertia_cm2(&body->shape);
    body->inertia = (Tensor){vec3_scale(unit.x, mass_kg), vec3_scale(unit.y, mass_kg),
                             vec3_scale(unit.z, mass_kg)};
    body->inverse_inertia = tensor_inverse(&body->inertia);
    body->inverse_mass = 1 / mass_kg;
    body->inner_radius_cm = shape_inner_radius_cm(&body->shape);
    body->outer_radius_cm = shape_outer_radius_cm(&body->shape);
    body->pose.scale = vec3_without_negative_zero(body->pose.scale);
    body_place(body, definition->pose.location_cm, definition->pose.rotation);
    body_set_velocity(body, definition->velocity.linear_cm_s,
                      vec3_scale(definition->velocity.angular_deg_s, 1 / DEGREES_PER_RADIAN));
    return true;
}

void body_free(Body *body)
{
    free(body->hull);
    array_free(&body->contacts);
}

// As it swings, a door's near corners stand out by up to half its thickness.
static void find_frame(Body *body)
{
    body->hinge.frame = bounds_widen(body->bounds, shape_inner_radius_cm(&body->shape));
}

bool body_add_hinge(Body *body, const HingeDefinition *hinge, Error *error)
{
    if (body->hinged)
        return error_input(error, "the body already has a hinge");
    if (!(vec3_length(hinge->axis) > 1e-9))
        return error_input(error, "a hinge's axis must not be zero");
    if (!(hinge->min_deg <= 0 && hinge->max_deg >= 0))
        return error_input(error, "a hinge starts at 0 degrees, so its limits must include 0");
    Vec3 arm_cm = basis_to_local(&body->shape.axes, vec3_sub(hinge->pivot_cm, body->origin_cm));
    if (!(vec3_length(arm_cm) <= PHYSICS_SIZE_MAX_CM))
        return error_input(error, "a hinge's pivot must be within %g cm of its body",
                           PHYSICS_SIZE_MAX_CM);

    Vec3 axis = vec3_unit(basis_to_local(&body->shape.axes, hinge->axis));
    arm_cm = vec3_along(arm_cm, axis, -vec3_dot(arm_cm, axis));
    double inertia =
        vec3_dot(axis, tensor_apply(&body->inertia, axis)) + body->mass_kg * vec3_square(arm_cm);
    body->hinged = true;
    body->hinge =
        (Hinge){axis, 0, hinge->min_deg / DEGREES_PER_RADIAN, hinge->max_deg / DEGREES_PER_RADIAN};
    body->inertia = tensor_add_outer((Tensor){0}, axis, inertia);
    body->inverse_inertia = tensor_add_outer((Tensor){0}, axis, 1 / inertia);
    body->inverse_mass = 0;
    body->local_origin_cm = vec3_add(body->local_centre_cm, arm_cm);
    body->inner_radius_cm = 0;
    body->outer_radius_cm += vec3_length(arm_cm);
    body_teleport(body, body->pose.location_cm, body->pose.rotation);
    return true;
}

static void place(Body *body, Vec3 location_cm, Quat rotation, const Basis *axes)
{
    body->pose.location_cm = vec3_without_negative_zero(location_cm);
    body->pose.rotation =
        (Quat){without_negative_zero(rotation.x), without_negative_zero(rotation.y),
               without_negative_zero(rotation.z), without_negative_zero(rotation.w)};
    body->shape.axes = *axes;
    body->shape.centre_cm = vec3_add(location_cm, basis_to_world(axes, body->local_centre_cm));
    body->origin_cm = vec3_add(location_cm, basis_to_world(axes, body->local_origin_cm));
    body->bounds = shape_bounds(&body->shape);
}

void body_place(Body *body, Vec3 location_cm, Quat rotation)
{
    Basis axes = basis_from_quat(rotation);
    place(body, location_cm, rotation, &axes);
}

void body_teleport(Body *body, Vec3 location_cm, Quat rotation)
{
    body_place(body, location_cm, rotation);
    if (!body->hinged)
        return;
    find_frame(body);
    body_set_velocity(body, body->velocity_cm_s, body->spin_rad_s);
}

void body_set_velocity(Body *body, Vec3 velocity_cm_s, Vec3 spin_rad_s)
{
    if (body->hinged) {
        Vec3 axis = basis_to_world(&body->shape.axes, body->hinge.axis);
        spin_rad_s = vec3_scale(axis, vec3_dot(spin_rad_s, axis));
        velocity_cm_s = (Vec3){0, 0, 0};
    }
    body->velocity_cm_s = vec3_limit(velocity_cm_s, PHYSICS_SPEED_MAX_CM_S);
    body->spin_rad_s = vec3_limit(spin_rad_s, SPIN_MAX_RAD_S);
}

Vec3 body_velocity_at(const Body *body, Vec3 point_cm)
{
    return vec3_add(body->velocity_cm_s,
                    vec3_cross(body->spin_rad_s, vec3_sub(point_cm, body->origin_cm)));
}

double body_turn_reach_cm(const Body *body, Vec3 turn_rad)
{
    return lesser(vec3_length(turn_rad) * body->outer_radius_cm,
                  body->outer_radius_cm - body->inner_radius_cm);
}

// Twice the energy.
static double spin_energy(const Body *body, Vec3 spin_rad_s)
{
    Vec3 local = basis_to_local(&body->shape.axes, spin_rad_s);
    return vec3_dot(local, tensor_apply(&body->inertia, local));
}

void body_advance(Body *body, Vec3 motion_cm, Vec3 turn_rad, Vec3 velocity_cm_s, Vec3 spin_rad_s)
{
    double energy = spin_energy(body, spin_rad_s);
    if (body->hinged)
        body->hinge.angle_rad +=
            vec3_dot(turn_rad, basis_to_world(&body->shape.axes, body->hinge.axis));

    Quat rotation = quat_turn(body->pose.rotation, turn_rad);
    Basis axes = basis_from_quat(rotation);
    Vec3 swing_cm = vec3_sub(basis_to_world(&body->shape.axes, body->local_origin_cm),
                             basis_to_world(&axes, body->local_origin_cm));
    Vec3 location_cm = vec3_add(body->pose.location_cm, vec3_add(motion_cm, swing_cm));
    Vec3 edge = {WORLD_EDGE_CM, WORLD_EDGE_CM, WORLD_EDGE_CM};
    Vec3 within_cm = vec3_max(vec3_min(location_cm, edge), vec3_negate(edge));
    if (vec3_square(vec3_sub(within_cm, location_cm)) > 0)
        velocity_cm_s = spin_rad_s = (Vec3){0, 0, 0};
    place(body, within_cm, rotation, &axes);

    // The solver used the inertia of the old orientation. The new one must add no energy.
    double new_energy = spin_energy(body, spin_rad_s);
    if (new_energy > energy)
        spin_rad_s = vec3_scale(spin_rad_s, sqrt(greater(energy, 0) / greater(new_energy, 1e-300)));
    body_set_velocity(body, velocity_cm_s, spin_rad_s);
}
