#include "common/nav/walk.h"

#include "common/scene/raycast.h"
#include "common/sim/ground.h"

#define FRAME_STEP_CM 20.0 // one frame's walk
#define PROGRESS_MIN_FRACTION 0.2
#define UPRIGHT_NORMAL_Z 1e-6
#define ARRIVAL_CM 0.5

static bool hangs_on_edge(const Scene *scene, Footing footing)
{
    if (footing.height_cm - (footing.centre_cm.z - STANDING_HEIGHT_CM) < 0.01)
        return false;
    Ray down = {footing.centre_cm, {0, 0, -1}, STANDING_HEIGHT_CM + STEP_HEIGHT_CM};
    return scene_raycast(scene, down, ACTOR_BLOCKS_PAWNS).actor == ACTOR_NONE;
}

// An upright face that is too high to step onto, such as a table's edge.
static bool is_wall(const SweepHit *hit)
{
    return hit->actor != ACTOR_NONE && fabs(hit->contact.normal.z) < UPRIGHT_NORMAL_Z &&
           hit->contact.point_cm.z > hit->centre_cm.z - CAPSULE_HALF_HEIGHT_CM + STEP_HEIGHT_CM;
}

// Moves by one long sweep where the path is clear or along a wall, and otherwise by one frame of
// the real movement. Sets `blocked` or leaves it.
static Footing advance(const Scene *scene, Vec3 from_cm, Vec3 remaining_cm, bool *blocked)
{
    Vec3 move_cm = vec3_limit(remaining_cm, WALK_LEG_MAX_CM);
    SweepHit hit = sweep_capsule(scene, from_cm, move_cm);
    bool has_met_wall = is_wall(&hit);
    if (has_met_wall) {
        *blocked = true;
        move_cm = vec3_scale(move_cm, 1 - hit.fraction);
        move_cm = vec3_along(move_cm, hit.contact.normal, -vec3_dot(move_cm, hit.contact.normal));
        if (vec3_length(move_cm) > ARRIVAL_CM)
            hit = sweep_capsule(scene, hit.centre_cm, move_cm);
    }
    if (hit.actor == ACTOR_NONE || (has_met_wall && is_wall(&hit)) ||
        vec3_distance(from_cm, hit.centre_cm) > FRAME_STEP_CM) {
        Footing footing = ground_find(scene, hit.centre_cm, STEP_HEIGHT_CM);
        if (footing.found)
            return footing;
    }
    PawnState pawn = {from_cm, .grounded = true};
    *blocked |= slide_on_ground(scene, &pawn, vec3_limit(remaining_cm, FRAME_STEP_CM));
    return ground_find(scene, pawn.position_cm, 0);
}

TerrainWalk walk_toward(SceneNear *scene_near, void *object, Vec3 from_cm, Vec3 to_cm)
{
    TerrainWalk walk = {from_cm};
    Footing footing = {.centre_cm = from_cm};
    if (!lengths_are_valid(footing.centre_cm) || !lengths_are_valid(to_cm))
        return walk;
    const Scene *scene;
    for (bool goes_on = true; goes_on;) {
        Vec3 remaining_cm = vec3_flat(vec3_sub(to_cm, footing.centre_cm));
        scene = scene_near(object, footing.centre_cm);
        footing = advance(scene, footing.centre_cm, remaining_cm, &walk.blocked);
        double left_cm = vec3_length(vec3_flat(vec3_sub(to_cm, footing.centre_cm)));
        goes_on = footing.found && left_cm > ARRIVAL_CM &&
                  vec3_length(remaining_cm) - left_cm > PROGRESS_MIN_FRACTION * FRAME_STEP_CM;
    }
    walk.end_cm = footing.centre_cm;
    walk.grounded = footing.found;
    walk.on_edge = footing.found && hangs_on_edge(scene, footing);
    return walk;
}
