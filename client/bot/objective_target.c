#include "client/bot/objective_target.h"

#include "common/scene/raycast.h"
#include "common/scene/snapshot.h"
#include "common/sim/grab.h"

#define POINT_WITHIN_CM 30.0
#define PRESS_WITHIN_CM 200.0
#define SHOOT_WITHIN_CM 1200.0
#define RANGE_FRACTION 0.85 // of those, at which it aims to stand
#define LAST_WALK_MAX_CM 160.0

#define TOUCH_GAP_CM 5.0
#define OVERHEAD_MAX_CM 120.0 // above the pawn's head, where a jump reaches

#define HANG_GAP_CM 8.0     // under a body that is about to be let go
#define PLACE_INSET_CM 16.0 // from the edge of a top to the body
#define OVERLAP_COST 20.0   // for each centimetre, in centimetres of reach
#define SPOTS_A_SIDE 5      // of the middle, that are tried if the nearest is taken
#define PLACE_SLACK_CM 10.0 // beyond its reach, from where it edges closer
#define PLACED_WITHIN_CM 30.0
#define PLACED_ABOVE_MAX_CM 100.0
#define PLACED_BELOW_MAX_CM 10.0

static Vec3 eye_of(Vec3 position_cm)
{
    return raised(position_cm, EYE_HEIGHT_CM);
}

static double range_cm(const ObjectiveTarget *target)
{
    if (target->within_cm > 0)
        return target->within_cm;
    return target->kind == TARGET_SHOOT   ? SHOOT_WITHIN_CM
           : target->kind == TARGET_PRESS ? PRESS_WITHIN_CM
                                          : POINT_WITHIN_CM;
}

// Lines of sight

static bool is_not_held(void *held, ActorId id)
{
    return id != *(ActorId *)held;
}

static RayHit cast(const ObjectiveTarget *target, Vec3 from_cm, Vec3 to_cm, uint32_t flags)
{
    ActorId held = target->held ? target->held->id : ACTOR_NONE;
    Vec3 line_cm = vec3_sub(to_cm, from_cm);
    return scene_raycast_among(target->scene,
                               (Ray){from_cm, vec3_unit(line_cm), vec3_length(line_cm)}, flags,
                               is_not_held, &held);
}

ActorId objective_target_first_in_view(const ObjectiveTarget *target, const PawnState *pawn)
{
    Vec3 eye_cm = eye_of(pawn->position_cm);
    Vec3 forward = basis_from_view(pawn->pitch_deg, pawn->yaw_deg).forward;
    return cast(target, eye_cm, vec3_along(eye_cm, forward, 2 * range_cm(target)),
                ACTOR_BLOCKS_SHOTS)
        .actor;
}

// Tries the actor's centre, and then a point near its top. Something such as a shelf may hide one.
static bool find_visible_point(const ObjectiveTarget *target, Vec3 eye_cm, double reach_cm,
                               Vec3 *aim_cm)
{
    if (distance_to(target->bounds, eye_cm) > reach_cm)
        return false;
    for (int high = 0; high < 2; high++) {
        *aim_cm =
            raised(bounds_centre(target->bounds), high * 0.6 * bounds_half_size(target->bounds).z);
        RayHit hit = cast(target, eye_cm, *aim_cm, ACTOR_BLOCKS_SHOTS);
        if (hit.distance_cm <= reach_cm &&
            (hit.actor == target->actor->id || hit.actor == ACTOR_NONE))
            return true;
    }
    return false;
}

// Standing

static bool is_point(const ObjectiveTarget *target)
{
    return vec3_distance(target->bounds.min, target->bounds.max) == 0;
}

static bool stands_at(const ObjectiveTarget *target, Vec3 position_cm)
{
    Vec3 nearest_cm = nearest_in(target->bounds, position_cm);
    double rise_cm = nearest_cm.z - position_cm.z;
    bool must_touch = !is_point(target) && target->within_cm == 0;
    double within_cm = must_touch ? CAPSULE_RADIUS_CM + TOUCH_GAP_CM : range_cm(target);
    double below_cm = STANDING_HEIGHT_CM + (must_touch ? TOUCH_GAP_CM : STEP_HEIGHT_CM);
    // The body is round at both ends.
    if (must_touch && fabs(rise_cm) > CAPSULE_HALF_AXIS_CM)
        within_cm /= 2;
    if (horizontal_distance(nearest_cm, position_cm) > within_cm || rise_cm < -below_cm ||
        rise_cm > CAPSULE_HALF_HEIGHT_CM + (must_touch ? OVERHEAD_MAX_CM : TOUCH_GAP_CM))
        return false;
    // Not through a wall, or from the storey below.
    RayHit hit = cast(target, position_cm, raised(nearest_cm, TOUCH_GAP_CM), ACTOR_BLOCKS_PAWNS);
    return hit.actor == ACTOR_NONE || (target->actor && hit.actor == target->actor->id);
}

// Placing

static double footprint_radius_cm(const Actor *body)
{
    return vec3_length(vec3_flat(actor_half_size_cm(body)));
}

void objective_target_find_obstacles(ObjectiveTarget *target)
{
    Bounds above = target->bounds;
    above.min.z = above.max.z + 1;
    above.max.z += HANG_GAP_CM + 2 * bounds_half_size(target->held->bounds).z;
    array_for_each (actor, &target->scene->actors)
        if ((actor->flags & ACTOR_BLOCKS_PAWNS) && actor != target->held &&
            bounds_overlap(&above, &actor->bounds) && target->obstacle_count < TARGET_OBSTACLES_MAX)
            target->obstacles[target->obstacle_count++] = actor->bounds;
}

// How far the held body would reach into what is there already.
static double overlap_cm(const ObjectiveTarget *target, Vec3 spot_cm)
{
    double room_cm = footprint_radius_cm(target->held) + TOUCH_GAP_CM, most_cm = 0;
    for (size_t i = 0; i < target->obstacle_count; i++)
        most_cm = greater(
            most_cm,
            room_cm - horizontal_distance(nearest_in(target->obstacles[i], spot_cm), spot_cm));
    return most_cm;
}

// The nearest free spot that is well inside the top, since the pawn cannot reach the middle of a
// table. It works in the actor's own axes, as the box around a turned table exceeds its top.
static Vec3 hanging_point(const ObjectiveTarget *target, Vec3 position_cm)
{
    const Actor *actor = target->actor;
    bool is_upright = actor && actor->axes.up.z > 0.99;
    Basis axes = is_upright ? actor->axes : basis_from_view(0, 0);
    double inset_cm = footprint_radius_cm(target->held) + PLACE_INSET_CM;
    Vec3 half_cm = is_upright ? actor_half_size_cm(actor) : bounds_half_size(target->bounds);
    Vec3 room_cm = {greater(half_cm.x - inset_cm, 0), greater(half_cm.y - inset_cm, 0), 0};
    Vec3 centre_cm = bounds_centre(target->bounds);
    centre_cm.z = target->bounds.max.z + bounds_half_size(target->held->bounds).z + HANG_GAP_CM;

    // It can walk over anything as low as a rug, to its middle.
    bool is_low = target->bounds.max.z < position_cm.z - STANDING_HEIGHT_CM + STEP_HEIGHT_CM / 2;
    Vec3 wanted_cm = is_low ? (Vec3){0} : basis_to_local(&axes, vec3_sub(position_cm, centre_cm));
    Vec3 nearest_cm = nearest_in(bounds_around((Vec3){0}, room_cm), wanted_cm);
    Vec3 best_cm = vec3_add(centre_cm, basis_to_world(&axes, nearest_cm));
    if (overlap_cm(target, best_cm) == 0)
        return best_cm;
    double least_cm = INFINITY;
    for (int x = -SPOTS_A_SIDE; x <= SPOTS_A_SIDE; x++) {
        for (int y = -SPOTS_A_SIDE; y <= SPOTS_A_SIDE; y++) {
            Vec3 local_cm = {room_cm.x * x / SPOTS_A_SIDE, room_cm.y * y / SPOTS_A_SIDE, 0};
            Vec3 spot_cm = vec3_add(centre_cm, basis_to_world(&axes, local_cm));
            double cost_cm = horizontal_distance(local_cm, wanted_cm) +
                             OVERLAP_COST * overlap_cm(target, spot_cm);
            if (cost_cm < least_cm) {
                least_cm = cost_cm;
                best_cm = spot_cm;
            }
        }
    }
    return best_cm;
}

// A held body is on a sphere around the eye. This aims it over the spot, and no lower than that.
static bool find_placing_aim(const ObjectiveTarget *target, Vec3 position_cm, double slack_cm,
                             Vec3 *aim_cm)
{
    Vec3 eye_cm = eye_of(position_cm), spot_cm = hanging_point(target, position_cm);
    double hold_cm = grab_distance_cm(target->held), rise_cm = spot_cm.z - eye_cm.z;
    double away_cm = horizontal_distance(eye_cm, spot_cm);
    double up_cm = greater(rise_cm, 0);
    if (up_cm >= hold_cm || away_cm > sqrt(hold_cm * hold_cm - up_cm * up_cm) + slack_cm ||
        rise_cm < -(hold_cm + STANDING_HEIGHT_CM + EYE_HEIGHT_CM))
        return false;
    // The pawn must not stand where the body is to go.
    double least_cm = lesser(CAPSULE_RADIUS_CM + footprint_radius_cm(target->held), hold_cm / 2);
    if (rise_cm < 0 && away_cm < least_cm - slack_cm)
        return false;
    double height_cm = greater(rise_cm, -sqrt(greater(hold_cm * hold_cm - away_cm * away_cm, 0)));
    *aim_cm = raised(vec3_along(eye_cm, vec3_unit(vec3_flat(vec3_sub(spot_cm, eye_cm))),
                                sqrt(greater(hold_cm * hold_cm - height_cm * height_cm, 1))),
                     height_cm);
    RayHit hit = cast(target, eye_cm, spot_cm, ACTOR_BLOCKS_PAWNS);
    return hit.actor == ACTOR_NONE || (target->actor && hit.actor == target->actor->id);
}

bool objective_target_has_body(const ObjectiveTarget *target, const Actor *body)
{
    Vec3 centre_cm = bounds_centre(body->bounds);
    double off_cm = horizontal_distance(nearest_in(target->bounds, centre_cm), centre_cm);
    double above_cm = body->bounds.min.z - target->bounds.max.z;
    // A point may be in the air, and the body then falls below it.
    return off_cm <= (is_point(target) ? PLACED_WITHIN_CM : 0) && above_cm < PLACED_ABOVE_MAX_CM &&
           above_cm > -(is_point(target) ? PLACED_ABOVE_MAX_CM : PLACED_BELOW_MAX_CM);
}

// Any kind

double objective_target_reach_cm(const ObjectiveTarget *target)
{
    return target->kind == TARGET_PLACE ? grab_distance_cm(target->held) : range_cm(target);
}

Vec3 objective_target_point(const ObjectiveTarget *target, Vec3 position_cm)
{
    return target->kind == TARGET_PLACE ? hanging_point(target, position_cm)
                                        : bounds_centre(target->bounds);
}

double objective_target_stand_off_cm(const ObjectiveTarget *target, Vec3 position_cm)
{
    if (target->kind == TARGET_STAND)
        return target->within_cm / 2;
    bool places = target->kind == TARGET_PLACE;
    double reach_cm = places ? grab_distance_cm(target->held) : RANGE_FRACTION * range_cm(target);
    double rise_cm = objective_target_point(target, position_cm).z - eye_of(position_cm).z;
    double least_cm = CAPSULE_RADIUS_CM + TOUCH_GAP_CM +
                      footprint_radius_cm(places ? target->held : target->actor);
    double away_cm = sqrt(greater(reach_cm * reach_cm - rise_cm * rise_cm, 0));
    return places && rise_cm > 0 ? away_cm - TOUCH_GAP_CM
                                 : greater(away_cm, lesser(least_cm, RANGE_FRACTION * reach_cm));
}

// Nobody can lift what they stand on.
static bool stands_on(const Actor *actor, Vec3 position_cm)
{
    return (actor->flags & ACTOR_DYNAMIC) &&
           fabs(position_cm.z - STANDING_HEIGHT_CM - actor->bounds.max.z) < STEP_HEIGHT_CM &&
           horizontal_distance(nearest_in(actor->bounds, position_cm), position_cm) <
               CAPSULE_RADIUS_CM;
}

bool objective_target_is_in_reach(const ObjectiveTarget *target, Vec3 position_cm, double slack_cm,
                                  Vec3 *aim_cm)
{
    if (target->kind == TARGET_PLACE)
        return find_placing_aim(target, position_cm, slack_cm + PLACE_SLACK_CM, aim_cm);
    return target->kind != TARGET_STAND && !stands_on(target->actor, position_cm) &&
           find_visible_point(target, eye_of(position_cm), range_cm(target) + slack_cm, aim_cm);
}

bool objective_target_find_end(const void *object, Terrain *terrain, Vec3 position_cm, Vec3 *end_cm)
{
    const ObjectiveTarget *target = object;
    Vec3 nearest_cm = nearest_in(target->bounds, position_cm), aim_cm;
    double reach_cm = objective_target_reach_cm(target);
    if (horizontal_distance(nearest_cm, position_cm) > reach_cm + LAST_WALK_MAX_CM)
        return false;
    double stand_off_cm = objective_target_stand_off_cm(target, position_cm);
    if (horizontal_distance(nearest_cm, position_cm) > stand_off_cm + LAST_WALK_MAX_CM)
        return false;
    // The middle of a large place may be beyond a ledge.
    for (int to_edge = 0; to_edge <= (target->kind == TARGET_STAND); to_edge++) {
        Vec3 line_cm = vec3_flat(vec3_sub(
            to_edge ? nearest_cm : objective_target_point(target, position_cm), position_cm));
        double length_cm = greater(vec3_length(line_cm) - stand_off_cm, 0);
        TerrainWalk walk = terrain_walk(terrain, position_cm,
                                        vec3_add(position_cm, vec3_limit(line_cm, length_cm)));
        *end_cm = walk.end_cm;
        if (walk.grounded && !walk.on_edge &&
            (target->kind == TARGET_STAND
                 ? stands_at(target, walk.end_cm)
                 : objective_target_is_in_reach(target, walk.end_cm, -PLACE_SLACK_CM, &aim_cm)))
            return true;
    }
    return false;
}
