#include "common/sim/crowd.h"

#include "common/sim/sweep.h"

// Parting two may press one of them into a third.
#define PASSES 3
#define APART_CM (2 * CAPSULE_RADIUS_CM)

static double approach_cm(const Walker *walker, Vec3 toward)
{
    return greater(vec3_dot(vec3_sub(walker->state->position_cm, walker->from_cm), toward), 0);
}

// How far `own` must move to be clear of `other`. They are taken as cylinders, so that nobody can
// stand on a head.
static Vec3 way_out(const Walker *own, const Walker *other)
{
    Vec3 offset = vec3_sub(own->state->position_cm, other->state->position_cm);
    double distance_cm = vec3_length(vec3_flat(offset));
    if (distance_cm >= APART_CM || fabs(offset.z) >= 2 * CAPSULE_HALF_HEIGHT_CM)
        return (Vec3){0, 0, 0};
    // Only two on the very same spot have nothing but their order to tell them apart.
    Vec3 away = distance_cm > 0 ? vec3_unit(vec3_flat(offset)) : (Vec3){0, own < other ? -1 : 1, 0};
    double mine = approach_cm(own, vec3_scale(away, -1)), theirs = approach_cm(other, away);
    double share = mine + theirs > 0 ? mine / (mine + theirs) : 0.5;
    return vec3_scale(away, (APART_CM - distance_cm) * share);
}

static void give_way(const Scene *scene, Walker *walker, Vec3 move_cm)
{
    PawnState *state = walker->state;
    Vec3 away = vec3_unit(move_cm);
    double closing_cm_s = lesser(vec3_dot(state->velocity_cm_s, away), 0);
    state->velocity_cm_s =
        vec3_without_negative_zero(vec3_along(state->velocity_cm_s, away, -closing_cm_s));
    state->position_cm =
        vec3_without_negative_zero(sweep_capsule(scene, state->position_cm, move_cm).centre_cm);
    walker->was_blocked = true;
}

void crowd_part(const Scene *scene, Walker *walkers, size_t count)
{
    bool overlapped = true;
    for (int pass = 0; pass < PASSES && overlapped; pass++) {
        // All moves are worked out before any is made.
        Vec3 moves_cm[WORLD_PAWNS_MAX];
        for (size_t i = 0; i < count; i++) {
            moves_cm[i] = (Vec3){0, 0, 0};
            for (size_t j = 0; j < count; j++)
                if (j != i)
                    moves_cm[i] = vec3_add(moves_cm[i], way_out(&walkers[i], &walkers[j]));
        }
        overlapped = false;
        for (size_t i = 0; i < count; i++) {
            if (vec3_length(moves_cm[i]) > 1e-9) {
                give_way(scene, &walkers[i], moves_cm[i]);
                overlapped = true;
            }
        }
    }
}

// The distance along a line to where it enters a round thing at the origin, or -1. `direction` need
// not have unit length.
static double entry_cm(Vec3 origin_cm, Vec3 direction)
{
    double a = vec3_dot(direction, direction), b = vec3_dot(origin_cm, direction);
    double square =
        b * b - a * (vec3_dot(origin_cm, origin_cm) - CAPSULE_RADIUS_CM * CAPSULE_RADIUS_CM);
    return a > 0 && square >= 0 ? (-b - sqrt(square)) / a : -1;
}

bool crowd_raycast(Vec3 centre_cm, const Ray *ray, RayHit *hit)
{
    Vec3 origin_cm = vec3_sub(ray->origin_cm, centre_cm), axis_cm = {0, 0, CAPSULE_HALF_AXIS_CM};
    double side_cm = entry_cm(vec3_flat(origin_cm), vec3_flat(ray->direction));
    bool meets_side = fabs(origin_cm.z + ray->direction.z * side_cm) <= CAPSULE_HALF_AXIS_CM;
    const double entries_cm[] = {meets_side ? side_cm : -1,
                                 entry_cm(vec3_sub(origin_cm, axis_cm), ray->direction),
                                 entry_cm(vec3_add(origin_cm, axis_cm), ray->direction)};
    bool is_nearer = false;
    for (size_t i = 0; i < COUNT_OF(entries_cm); i++) {
        if (entries_cm[i] >= 0 && entries_cm[i] < hit->distance_cm) {
            hit->distance_cm = entries_cm[i];
            is_nearer = true;
        }
    }
    if (!is_nearer)
        return false;
    Vec3 point_cm = vec3_along(origin_cm, ray->direction, hit->distance_cm);
    hit->point_cm = vec3_add(centre_cm, point_cm);
    point_cm.z -= clamp(point_cm.z, -CAPSULE_HALF_AXIS_CM, CAPSULE_HALF_AXIS_CM);
    hit->normal = vec3_unit(point_cm);
    hit->from_behind = false;
    return true;
}
