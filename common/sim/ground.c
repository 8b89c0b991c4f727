#include "common/sim/ground.h"

#include "common/scene/raycast.h"

// The cosine of 45 degrees, a little low so that a slope of exactly 45 passes.
#define WALKABLE_NORMAL_Z 0.7071
#define EDGE_PROBE_CM 0.01
#define HOVER_TOLERANCE_CM 1e-3

static const Vec3 DOWN = {0, 0, -1};

bool ground_is_walkable(Vec3 normal)
{
    return normal.z >= WALKABLE_NORMAL_Z;
}

bool ground_is_under(const Scene *scene, const SweepHit *hit)
{
    const Contact *contact = &hit->contact;
    if (ground_is_walkable(contact->normal))
        return true;
    if (contact->normal.z <= 0)
        return false;
    // On an edge the contact's normal follows the capsule's round end. The surface just beyond the
    // edge tells a step from a steep face.
    Vec3 beyond_cm =
        vec3_along(contact->point_cm, vec3_unit(vec3_flat(contact->normal)), -EDGE_PROBE_CM);
    Ray probe = {vec3_along(beyond_cm, DOWN, -2 * EDGE_PROBE_CM), DOWN, 4 * EDGE_PROBE_CM};
    return ground_is_walkable(scene_raycast(scene, probe, ACTOR_BLOCKS_PAWNS).normal);
}

ActorId ground_actor(const Scene *scene, const PawnState *pawn)
{
    if (!pawn->grounded)
        return ACTOR_NONE;
    SweepHit hit = sweep_capsule(scene, pawn->position_cm, vec3_scale(DOWN, 2 * GROUND_HOVER_CM));
    return hit.actor != ACTOR_NONE && ground_is_under(scene, &hit) ? hit.actor : ACTOR_NONE;
}

Vec3 ground_standing_place(const Scene *scene, Vec3 point_cm, double depth_cm)
{
    Ray ray = {vec3_along(point_cm, DOWN, -GROUND_HOVER_CM), DOWN, depth_cm + 3 * GROUND_HOVER_CM};
    RayHit floor = scene_raycast(scene, ray, ACTOR_BLOCKS_PAWNS);
    if (floor.actor == ACTOR_NONE || floor.from_behind)
        return point_cm;
    // On a slope, the capsule's round end touches to one side.
    double slope_cm = CAPSULE_RADIUS_CM * (1 / greater(floor.normal.z, WALKABLE_NORMAL_Z) - 1);
    return (Vec3){point_cm.x, point_cm.y, floor.point_cm.z + STANDING_HEIGHT_CM + slope_cm};
}

static Vec3 lifted(const Scene *scene, Vec3 centre_cm, double rise_cm)
{
    return sweep_capsule(scene, centre_cm, (Vec3){0, 0, rise_cm}).centre_cm;
}

// A pawn that leans on a steep face touches it before the floor, but still stands on the floor.
static Footing footing_beside_steep_face(const Scene *scene, Vec3 centre_cm)
{
    Ray ray = {vec3_along(centre_cm, DOWN, CAPSULE_HALF_AXIS_CM), DOWN, 2 * CAPSULE_RADIUS_CM};
    RayHit below = scene_raycast(scene, ray, ACTOR_BLOCKS_PAWNS);
    double gap_cm = below.distance_cm * below.normal.z - CAPSULE_RADIUS_CM;
    bool found = ground_is_walkable(below.normal) && gap_cm <= 2 * GROUND_HOVER_CM;
    double rise_cm = found ? GROUND_HOVER_CM - gap_cm / below.normal.z : 0;
    if (rise_cm > HOVER_TOLERANCE_CM)
        centre_cm = lifted(scene, centre_cm, rise_cm);
    return (Footing){found, centre_cm, below.point_cm.z};
}

Footing ground_find(const Scene *scene, Vec3 centre_cm, double drop_cm)
{
    double reach_cm = drop_cm + GROUND_HOVER_CM + SWEEP_SKIN_CM;
    SweepHit hit = sweep_capsule(scene, centre_cm, vec3_scale(DOWN, reach_cm));
    if (hit.actor == ACTOR_NONE)
        return (Footing){.centre_cm = centre_cm};
    if (!ground_is_under(scene, &hit))
        return footing_beside_steep_face(scene, centre_cm);

    double rise_cm = GROUND_HOVER_CM - hit.fraction * reach_cm - hit.contact.gap_cm;
    if (rise_cm > HOVER_TOLERANCE_CM)
        centre_cm = lifted(scene, centre_cm, rise_cm);
    else if (rise_cm < -HOVER_TOLERANCE_CM)
        centre_cm.z += rise_cm;
    return (Footing){true, centre_cm, hit.contact.point_cm.z};
}
