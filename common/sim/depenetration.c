#include "common/sim/depenetration.h"

#include "common/sim/sweep.h"

#define LEVEL_WAYS 16
#define WAYS (LEVEL_WAYS + 2)
#define DISTANCE_MAX_CM 4000.0
#define DISTANCE_GROWTH 1.25

typedef struct PenetrationQuery {
    const Scene *scene;
    Vec3 centre_cm;
} PenetrationQuery;

static bool is_outside(const void *object, ActorId id)
{
    const PenetrationQuery *trap = object;
    return !sweep_overlaps(scene_actor(trap->scene, id), trap->centre_cm);
}

static bool is_free(const Scene *scene, Vec3 centre_cm)
{
    array_for_each (actor, &scene->actors)
        if (sweep_overlaps(actor, centre_cm))
            return false;
    return true;
}

// Up comes first and down last, to settle ties.
static Vec3 way_out(int index)
{
    if (index == 0 || index == WAYS - 1)
        return (Vec3){0, 0, index == 0 ? 1 : -1};
    SinCos turn = sin_cos_deg(360.0 * (index - 1) / LEVEL_WAYS);
    return (Vec3){turn.cos, turn.sin, 0};
}

Vec3 depenetration_find(const Scene *scene, Vec3 centre_cm)
{
    const PenetrationQuery trap = {scene, centre_cm};
    bool is_closed[WAYS] = {0};
    double distance_cm = 1;
    while (distance_cm < DISTANCE_MAX_CM) {
        Vec3 best_cm = centre_cm;
        double least_cm = INFINITY;
        for (int i = 0; i < WAYS; i++) {
            if (is_closed[i])
                continue;
            SweepHit out = sweep_capsule_among(scene, is_outside, &trap, centre_cm,
                                               vec3_scale(way_out(i), distance_cm));
            is_closed[i] = out.actor != ACTOR_NONE;
            if (!is_free(scene, out.centre_cm))
                continue;
            Vec3 back_cm = vec3_sub(centre_cm, out.centre_cm);
            Vec3 place_cm = sweep_capsule(scene, out.centre_cm, back_cm).centre_cm;
            if (vec3_distance(place_cm, centre_cm) < least_cm) {
                least_cm = vec3_distance(place_cm, centre_cm);
                best_cm = place_cm;
            }
        }
        if (least_cm < INFINITY)
            return best_cm;
        distance_cm *= DISTANCE_GROWTH;
    }
    return centre_cm;
}
