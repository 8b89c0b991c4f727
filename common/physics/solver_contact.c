#include "common/physics/solver_contact.h"

static inline void prepare_side(const SolverBody *body, Vec3 anchor_cm, Vec3 direction,
                                Spatial *jacobian, Spatial *response)
{
    Vec3 moment = vec3_cross(vec3_add(anchor_cm, body->arm_cm), direction);
    *jacobian = spatial(direction, moment);
    *response = spatial(vec3_scale(direction, body->body->inverse_mass),
                        tensor_apply(&body->inverse_inertia, moment));
}

// The change of speed along one row for a unit impulse along another.
static double coupling(const SolverContact *contact, const Row *row, const Row *other)
{
    return row_measure(row, &other->response_a, contact->b ? &other->response_b : NULL);
}

static inline void prepare_row(const SolverContact *contact, const ManifoldPoint *at,
                               Vec3 direction, Row *row)
{
    const Contact *source = contact->contact;
    prepare_side(contact->a, at->anchor_a_cm, direction, &row->jacobian_a, &row->response_a);
    row->speed = 0;
    if (contact->b) {
        prepare_side(contact->b, at->anchor_b_cm, vec3_negate(direction), &row->jacobian_b,
                     &row->response_b);
        return;
    }
    // Along the chord of a turning solid's arc, so that what rides on it does not creep outward.
    Vec3 swing_cm = vec3_cross(source->turn_rad, at->anchor_b_cm);
    Vec3 surface_cm = vec3_along(vec3_add(source->motion_cm, swing_cm),
                                 vec3_cross(source->turn_rad, swing_cm), 0.5);
    row->speed = vec3_dot(surface_cm, direction) * FRAMES_PER_SECOND;
}

// A hinged body can hardly move in some directions, and must not be thrown about by trying to.
static double effective_mass(const SolverContact *contact, double inverse)
{
    double total_kg = contact->a->body->mass_kg + (contact->b ? contact->b->body->mass_kg : 0);
    return inverse * total_kg > 1e-3 ? 1 / inverse : 0;
}

void solver_contact_prepare_friction(const SolverContact *contact, SolverPoint *point)
{
    const ManifoldPoint *at = &contact->contact->manifold.points[point - contact->points];
    Row *rows = point->tangents;
    for (int i = 0; i < 2; i++)
        prepare_row(contact, at, contact->tangents[i], &rows[i]);
    // One mass for both tangents, from the larger eigenvalue, keeps friction opposite to the slip.
    double u = coupling(contact, &rows[0], &rows[0]), v = coupling(contact, &rows[1], &rows[1]);
    double uv = coupling(contact, &rows[0], &rows[1]);
    point->friction_mass =
        effective_mass(contact, (u + v) / 2 + sqrt((u - v) * (u - v) / 4 + uv * uv));
    point->has_tangents = true;
}

static void prepare_point(const SolverContact *contact, int i, double substep_s)
{
    const Contact *source = contact->contact;
    const ManifoldPoint *at = &source->manifold.points[i];
    SolverPoint *point = &contact->points[i];
    prepare_row(contact, at, source->manifold.normal, &point->normal);
    point->start_separation_cm = point->separation_cm = at->separation_cm;
    point->total_impulse = 0;
    point->inverse_normal_mass = coupling(contact, &point->normal, &point->normal);
    point->normal_mass = effective_mass(contact, point->inverse_normal_mass);
    point->normal.impulse = substep_s * source->normal_forces[i];
    for (int j = 0; j < 2; j++)
        point->tangents[j].impulse =
            substep_s * vec3_dot(source->friction_forces[i], contact->tangents[j]);
    point->has_tangents = false;
    if (point->normal.impulse > 0)
        solver_contact_prepare_friction(contact, point);
}

void solver_contact_prepare(SolverContact *contact, double substep_s)
{
    const Contact *source = contact->contact;
    contact->end = contact->points + source->manifold.count;
    contact->friction = source->finish.friction;
    contact->restitution = source->finish.restitution;
    contact->impulse_max = source->force_max * substep_s / source->manifold.count;
    contact->tangents[0] = vec3_perpendicular(source->manifold.normal);
    contact->tangents[1] = vec3_cross(source->manifold.normal, contact->tangents[0]);
    for (int i = 0; i < source->manifold.count; i++)
        prepare_point(contact, i, substep_s);
}

void solver_contact_store(const SolverContact *contact, double substep_s)
{
    Contact *result = contact->contact;
    double per_second = 1 / substep_s;
    result->end_separation_cm = INFINITY;
    for (int i = 0; i < result->manifold.count; i++) {
        const SolverPoint *point = &contact->points[i];
        result->normal_forces[i] = point->normal.impulse * per_second;
        result->friction_forces[i] =
            vec3_along(vec3_scale(contact->tangents[0], point->tangents[0].impulse * per_second),
                       contact->tangents[1], point->tangents[1].impulse * per_second);
        result->impulses[i] = point->total_impulse;
        result->end_separation_cm = lesser(result->end_separation_cm, point->separation_cm);
    }
}
