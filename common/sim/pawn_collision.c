#include "common/sim/pawn_collision.h"

#include "common/model/versions.h"
#include "common/sim/ground.h"
#include "common/sim/movement.h"
#include "common/sim/slide.h"

#define APART_CM (2 * CAPSULE_RADIUS_CM)
// Pawns that have been separated exactly may be this much too close by rounding.
#define ROUNDING_CM 1e-6

#define ROOM_DIRECTIONS 16
#define ROOM_DISTANCE_MAX_CM 4000.0
#define ROOM_DISTANCE_GROWTH 1.25

// A way of pushing pawns apart, by Jacobi iteration: separating two may press one into a third.
typedef struct Relaxation {
    int passes;
    double margin_cm; // added to each push, so that the passes come to an end
    bool slides;      // along walls and slopes, where a plain push stops
    bool shoves;      // both give way by half, whichever came toward the other
} Relaxation;

static const Relaxation EXACT = {3};
static const Relaxation SLIDING = {12, 0.2, .slides = true};
static const Relaxation SHOVING = {24, 0.2, .slides = true, .shoves = true};

// Pawns are taken as cylinders, so that one that lands on a head slips off.
static double overlap_cm(Vec3 a_cm, Vec3 b_cm)
{
    Vec3 offset = vec3_sub(a_cm, b_cm);
    return fabs(offset.z) < 2 * CAPSULE_HALF_HEIGHT_CM ? APART_CM - vec3_length(vec3_flat(offset))
                                                       : 0;
}

static bool is_occupied(Vec3 place_cm, const PawnMove *own, const PawnMove *moves, size_t count)
{
    for (const PawnMove *other = moves; other < moves + count; other++)
        if (other != own && overlap_cm(place_cm, other->state->position_cm) > ROUNDING_CM)
            return true;
    return false;
}

// Returns a bit for each that overlaps another.
static uint64_t find_overlapping(const PawnMove *moves, size_t count)
{
    uint64_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (is_occupied(moves[i].state->position_cm, &moves[i], moves, count))
            found |= UINT64_C(1) << i;
    return found;
}

static double approach_cm(const PawnMove *walker, Vec3 toward)
{
    return greater(vec3_dot(vec3_sub(walker->state->position_cm, walker->from_cm), toward), 0);
}

// How far `own` must move to be clear of `other`.
static Vec3 way_out(const PawnMove *own, const PawnMove *other, const Relaxation *how)
{
    double depth_cm = overlap_cm(own->state->position_cm, other->state->position_cm);
    if (depth_cm <= (how->margin_cm > 0 ? ROUNDING_CM : 0))
        return (Vec3){0, 0, 0};
    Vec3 offset = vec3_flat(vec3_sub(own->state->position_cm, other->state->position_cm));
    // Only two on the very same spot have nothing but their order to tell them apart.
    Vec3 away = vec3_length(offset) > 0 ? vec3_unit(offset) : (Vec3){0, own < other ? -1 : 1, 0};
    double mine = approach_cm(own, vec3_scale(away, -1)), theirs = approach_cm(other, away);
    double share = mine + theirs > 0 && !how->shoves ? mine / (mine + theirs) : 0.5;
    return vec3_scale(away, (depth_cm + how->margin_cm) * share);
}

// Puts the pawn there, and takes away its speed against that direction.
static void give_way(PawnMove *walker, Vec3 place_cm, Vec3 direction)
{
    PawnState *state = walker->state;
    Vec3 away = vec3_unit(direction);
    double closing_cm_s = lesser(vec3_dot(state->velocity_cm_s, away), 0);
    state->velocity_cm_s =
        vec3_without_negative_zero(vec3_along(state->velocity_cm_s, away, -closing_cm_s));
    state->position_cm = vec3_without_negative_zero(place_cm);
    walker->was_blocked = true;
}

static void slide_away(const Scene *scene, PawnMove *walker, Vec3 move_cm)
{
    PawnState slid = *walker->state;
    (slid.grounded ? slide_on_ground : slide_in_air)(scene, &slid, move_cm);
    movement_undo_if_invalid(&slid, walker->state);
    walker->state->grounded &= slid.grounded;
    give_way(walker, slid.position_cm, move_cm);
}

// Returns whether it has found that none overlap.
static bool relax(const Scene *scene, PawnMove *moves, size_t count, const Relaxation *how)
{
    for (int pass = 0; pass < how->passes; pass++) {
        // All moves are worked out before any is made.
        Vec3 moves_cm[WORLD_PAWNS_MAX];
        bool touched = false;
        for (size_t i = 0; i < count; i++) {
            moves_cm[i] = (Vec3){0, 0, 0};
            for (size_t j = 0; j < count; j++) {
                if (j != i)
                    moves_cm[i] = vec3_add(moves_cm[i], way_out(&moves[i], &moves[j], how));
                touched |= vec3_dot(moves_cm[i], moves_cm[i]) > 0;
            }
        }
        if (!touched)
            return true;
        for (size_t i = 0; i < count; i++) {
            Vec3 place_cm = moves[i].state->position_cm, move_cm = moves_cm[i];
            if (vec3_length(move_cm) <= 1e-9)
                continue;
            if (how->slides)
                slide_away(scene, &moves[i], move_cm);
            else
                give_way(&moves[i], sweep_capsule(scene, place_cm, move_cm).centre_cm, move_cm);
        }
    }
    return !find_overlapping(moves, count);
}

// In a jam, those that overlap go back to where they began the frame, and then so do those that
// have stepped into their places. Returns whether none overlap.
static bool take_moves_back(const Scene *scene, PawnMove *moves, size_t count)
{
    uint64_t gone_back = 0, overlapping;
    while ((overlapping = find_overlapping(moves, count)) & ~gone_back) {
        for (size_t i = 0; i < count; i++) {
            Vec3 back_cm = vec3_flat(vec3_sub(moves[i].from_cm, moves[i].state->position_cm));
            if ((overlapping & ~gone_back) >> i & 1 && vec3_length(back_cm) > 0)
                slide_away(scene, &moves[i], back_cm);
        }
        gone_back |= overlapping;
    }
    return !overlapping;
}

// Tries level directions at growing distances, and also upward unless it needs ground.
static bool find_room(const Scene *scene, PawnMove *own, const PawnMove *moves, size_t count,
                      bool needs_ground)
{
    Vec3 from_cm = own->state->position_cm;
    bool is_closed[ROOM_DIRECTIONS + 1] = {[ROOM_DIRECTIONS] = needs_ground};
    double distance_cm = 1;
    while (distance_cm < ROOM_DISTANCE_MAX_CM) {
        for (int i = 0; i <= ROOM_DIRECTIONS; i++) {
            if (is_closed[i])
                continue;
            SinCos turn = sin_cos_deg(360.0 * i / ROOM_DIRECTIONS);
            Vec3 direction = i < ROOM_DIRECTIONS ? (Vec3){turn.cos, turn.sin, 0} : (Vec3){0, 0, 1};
            SweepHit hit = sweep_capsule(scene, from_cm, vec3_scale(direction, distance_cm));
            is_closed[i] = hit.actor != ACTOR_NONE;
            Footing footing = needs_ground ? ground_find(scene, hit.centre_cm, STEP_HEIGHT_CM)
                                           : (Footing){true, hit.centre_cm};
            if (!footing.found || !lengths_are_valid(footing.centre_cm) ||
                is_occupied(footing.centre_cm, own, moves, count))
                continue;
            own->state->grounded = needs_ground;
            give_way(own, footing.centre_cm, direction);
            return true;
        }
        distance_cm *= ROOM_DISTANCE_GROWTH;
    }
    return false;
}

void pawn_collision_find_room(const Scene *scene, PawnMove *own, const PawnMove *moves,
                              size_t count)
{
    if (is_occupied(own->state->position_cm, own, moves, count) &&
        !(own->state->grounded && find_room(scene, own, moves, count, true)))
        find_room(scene, own, moves, count, false);
}

// The highest goes first, as it may have landed on the others. Only their order settles a tie.
static void move_out_one_by_one(const Scene *scene, PawnMove *moves, size_t count)
{
    for (uint64_t left = find_overlapping(moves, count); left;) {
        size_t top = (size_t)__builtin_ctzll(left);
        for (size_t i = top; i < count; i++)
            if (left >> i & 1 && moves[i].state->position_cm.z >= moves[top].state->position_cm.z)
                top = i;
        pawn_collision_find_room(scene, &moves[top], moves, count);
        left &= ~(UINT64_C(1) << top);
    }
}

void pawn_collision_separate(const Scene *scene, PawnMove *moves, size_t count, int32_t sim_version)
{
    if (relax(scene, moves, count, &EXACT) || !rule_pawns_never_overlap(sim_version))
        return;
    if (relax(scene, moves, count, &SLIDING) || take_moves_back(scene, moves, count))
        return;
    // What is left has come of a teleport, a fall or a moving solid.
    if (!relax(scene, moves, count, &SHOVING))
        move_out_one_by_one(scene, moves, count);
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

bool pawn_collision_raycast(Vec3 centre_cm, const Ray *ray, RayHit *hit)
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
