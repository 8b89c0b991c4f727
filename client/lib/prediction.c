// Client-side prediction and reconciliation, with the server's own movement code. Each frame is
// predicted once, and again only if the server disagrees or the scene has changed. Moving actors
// and other pawns are extrapolated.
#include "client/lib/client.h"
#include "common/sim/capsule.h"
#include "common/sim/movement.h"
#include "common/sim/pawn_collision.h"

#define CHARACTERS_NEAR_CM 400.0
#define PUSHED_ASIDE_MAX 32
// A body that reaches no higher above its soles bears a pawn, and is not in its way.
#define UNDERFOOT_CM 10.0

static bool is_same_state(const PawnState *a, const PawnState *b)
{
    return vec3_distance(a->position_cm, b->position_cm) == 0 &&
           vec3_distance(a->velocity_cm_s, b->velocity_cm_s) == 0 && a->pitch_deg == b->pitch_deg &&
           a->yaw_deg == b->yaw_deg && a->grounded == b->grounded;
}

static Prediction *prediction_of(SimtraceSeat *seat, int32_t frame)
{
    return &seat->predictions[prediction_index(frame)];
}

void client_seat_extrapolate(SimtraceSeat *seat, int32_t frame, const Snapshot *snapshot)
{
    if (snapshot->actors.count > 0 || seat->extrapolator.any_is_moving) {
        int32_t frames = seat->has_state ? frame - seat->state.frame : 0;
        if (seat->has_state && seat->state.frame < 0) // the world ran on while it waited to enter
            frames = MAX(frames, snapshot->world_frame - (int32_t)seat->scene.clock_frames);
        extrapolator_update(&seat->extrapolator, &seat->scene, snapshot, frames,
                            MAX(seat->next_action_frame - 1 - frame, 0));
        seat->predicted_frame = MIN(seat->predicted_frame, frame);
    }
}

static void observe_movers(SimtraceSeat *seat)
{
    Array(ChangedActor) changed = {0};
    array_for_each (moved, &seat->extrapolator.list) {
        const Actor *actor = scene_actor(&seat->scene, moved->actor);
        if (actor && !(actor->flags & ACTOR_DYNAMIC))
            array_push(&changed, (ChangedActor){actor, moved->step_cm});
    }
    movers_update(&seat->movers, seat->state.frame, changed.items, changed.count);
    array_free(&changed);
    if (seat->state.frame + 1 == seat->join.from_frame)
        movers_recall(&seat->movers, &seat->mover_history);
}

// A character blocks as a pawn does. Its feet are at the bottom of its box.
static void add_near_characters(SimtraceSeat *seat)
{
    const Vec3 around_cm = {CHARACTERS_NEAR_CM, CHARACTERS_NEAR_CM, CHARACTERS_NEAR_CM};
    const uint32_t solid = ACTOR_CHARACTER | ACTOR_PASSABLE;
    Bounds reach = bounds_around(seat->pawn.position_cm, around_cm);
    for (BroadPhaseWalk walk = scene_walk(&seat->scene, &reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &seat->scene.actors.items[walk.slot];
        if (!bounds_overlap(&reach, &actor->bounds) || (actor->flags & solid) != solid ||
            seat->others.count + 1 >= WORLD_PAWNS_MAX)
            continue;
        const Extrapolation *motion = extrapolator_find(&seat->extrapolator, actor->id);
        PawnState other = {actor->pose.location_cm, .grounded = true};
        other.position_cm.z = actor->bounds.min.z + CAPSULE_HALF_HEIGHT_CM;
        if (motion)
            other.velocity_cm_s = vec3_scale(motion->step_cm, FRAMES_PER_SECOND);
        array_push(&seat->others, other);
    }
}

static void reset_others(SimtraceSeat *seat)
{
    seat->others.count = 0;
    array_for_each (pawn, &seat->latest_snapshot.pawns)
        if (pawn->id != seat->joined.pawn && seat->others.count + 1 < WORLD_PAWNS_MAX)
            array_push(&seat->others, pawn->state);
    add_near_characters(seat);
}

// Moves the others on by a frame, and returns whether they were in the way of the seat's own move.
static bool collide_with_others(SimtraceSeat *seat, PawnState *own, Vec3 from_cm)
{
    PawnMove moves[WORLD_PAWNS_MAX];
    size_t count = 0;
    array_for_each (other, &seat->others) {
        moves[count++] = (PawnMove){other, other->position_cm};
        other->position_cm = vec3_along(other->position_cm, vec3_flat(other->velocity_cm_s),
                                        1.0 / FRAMES_PER_SECOND);
    }
    // In the server's order, which breaks ties.
    size_t place = 0;
    array_for_each (pawn, &seat->latest_snapshot.pawns)
        place += pawn->id < seat->joined.pawn && place < count;
    memmove(&moves[place + 1], &moves[place], (count - place) * sizeof *moves);
    moves[place] = (PawnMove){own, from_cm};
    pawn_collision_separate(&seat->scene, moves, count + 1, seat->joined.sim_version);
    return moves[place].was_blocked;
}

// A light body does, unless it stands still while the server says that the pawn is blocked.
static bool will_yield(const SimtraceSeat *seat, const Actor *actor)
{
    if (!(actor->flags & ACTOR_LIGHTWEIGHT) || !(actor->flags & ACTOR_BLOCKS_PAWNS))
        return false;
    const Extrapolation *motion = extrapolator_find(&seat->extrapolator, actor->id);
    return !seat->state.collision || (motion && vec3_length(motion->step_cm) >= BODY_YIELDING_CM);
}

// The prediction passes through the bodies that the server will push out of a walking pawn's way.
static bool move_pawn(SimtraceSeat *seat, const Motions *motions, PawnState *pawn,
                      const Action *action)
{
    Scene *scene = &seat->scene;
    if (!pawn->grounded)
        return platforms_step(scene, motions, pawn, action);
    double lowest_cm = pawn->position_cm.z - CAPSULE_HALF_HEIGHT_CM + UNDERFOOT_CM;
    Actor *aside[PUSHED_ASIDE_MAX];
    size_t count = 0;
    Vec3 move_cm = vec3_scale(movement_wished_velocity(pawn, action), 1.0 / FRAMES_PER_SECOND);
    Vec3 half_size_cm = {CAPSULE_RADIUS_CM, CAPSULE_RADIUS_CM, CAPSULE_HALF_HEIGHT_CM};
    Bounds reach = bounds_around(pawn->position_cm, vec3_add(half_size_cm, vec3_abs(move_cm)));
    for (BroadPhaseWalk walk = scene_walk(scene, &reach); broad_phase_walk_next(&walk);) {
        Actor *actor = &scene->actors.items[walk.slot];
        if (bounds_overlap(&reach, &actor->bounds) && actor->bounds.max.z > lowest_cm &&
            count < PUSHED_ASIDE_MAX && will_yield(seat, actor)) {
            actor->flags &= ~(uint32_t)ACTOR_BLOCKS_PAWNS;
            aside[count++] = actor;
        }
    }
    bool blocked = platforms_step(scene, motions, pawn, action);
    while (count > 0)
        aside[--count]->flags |= ACTOR_BLOCKS_PAWNS;
    return blocked;
}

void client_seat_reconcile(SimtraceSeat *seat)
{
    observe_movers(seat);
    Prediction *prediction = prediction_of(seat, seat->state.frame);
    bool was_predicted = seat->state.frame >= 0 && seat->state.frame <= seat->predicted_frame;
    bool was_right = was_predicted && is_same_state(&prediction->pawn, &seat->pawn);
    seat->corrections += was_predicted && !was_right;
    *prediction = (Prediction){seat->pawn, seat->state.collision};
    bool had_others = seat->others.count > 0;
    reset_others(seat);
    if (!was_right || had_others || seat->others.count > 0)
        seat->predicted_frame = seat->state.frame;
}

const Prediction *client_seat_predict(SimtraceSeat *seat)
{
    int32_t known_frame = seat->predicted_frame;
    while (seat->predicted_frame + 1 < seat->next_action_frame) {
        Prediction next = *prediction_of(seat, seat->predicted_frame++);
        const Motions *motions = extrapolator_advance(&seat->extrapolator, &seat->scene,
                                                      seat->predicted_frame - seat->state.frame);
        Vec3 from_cm = next.pawn.position_cm;
        next.collision = move_pawn(seat, motions, &next.pawn,
                                   &seat->inputs[seat->predicted_frame % ACTION_WINDOW].action);
        if (seat->others.count > 0)
            next.collision |= collide_with_others(seat, &next.pawn, from_cm);
        *prediction_of(seat, seat->predicted_frame) = next;
    }
    if (seat->predicted_frame > known_frame)
        extrapolator_advance(&seat->extrapolator, &seat->scene, 0);
    return prediction_of(seat, seat->predicted_frame);
}

SimtraceState simtrace_seat_predict(SimtraceSeat *seat)
{
    SimtraceState state = seat->state;
    const Prediction *prediction = client_seat_predict(seat);
    if (seat->predicted_frame > state.frame) {
        state.frame = seat->predicted_frame;
        state.collision = prediction->collision;
        client_state_from_pawn(&prediction->pawn, &seat->scene, &state);
    }
    return state;
}
