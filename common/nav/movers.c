#include "common/nav/movers.h"

#include "common/base/unshare.h"

#define TRAVEL_CM 5.0
#define SAME_STOP_CM 30.0
#define REST_SPEED_MAX_CM 0.01 // a frame; anything slower rests
#define MOVING_SPEED_MIN_CM 1.0
#define PARKED_FRAMES 240
#define PLATFORM_HALF_WIDTH_MIN_CM 40.0
#define RIDING_TOLERANCE_CM 15.0
#define BOARDING_FRAMES 12

static Stop *stop_at(Movers *movers, Mover *mover, Vec3 centre_cm)
{
    for (Stop *stop = mover->stops; stop < mover->stops + mover->stop_count; stop++) {
        double off_cm = vec3_distance(stop->centre_cm, centre_cm);
        if (off_cm < SAME_STOP_CM) {
            movers->change_count += mover_is_platform(mover) && off_cm > SAME_STOP_CM / 2;
            stop->centre_cm = centre_cm;
            return stop;
        }
    }
    if (mover->stop_count == MOVER_STOPS_MAX)
        return NULL;
    movers->change_count += mover_is_platform(mover);
    mover->stops[mover->stop_count] = (Stop){centre_cm};
    return &mover->stops[mover->stop_count++];
}

// Returns its index.
static int32_t add_mover(Movers *movers, const ChangedActor *changed)
{
    const Actor *actor = changed->actor;
    Vec3 earlier_cm = vec3_sub(bounds_centre(actor->bounds), changed->step_cm);
    Mover mover = {actor->id, .centre_cm = earlier_cm, .first_cm = earlier_cm,
                   .moved_frame = movers->frame};
    // One that moves from the first frame may be anywhere on its path.
    if (movers->frame > 1 || vec3_length(changed->step_cm) < MOVING_SPEED_MIN_CM)
        stop_at(movers, &mover, earlier_cm);
    // It may have been a wall until now.
    movers->change_count += !(actor->flags & (ACTOR_BLOCKS_PAWNS | ACTOR_TARGET));
    if (movers->unused.count == 0) {
        array_push(&movers->list, mover);
        return (int32_t)movers->list.count - 1;
    }
    int32_t index = movers->unused.items[--movers->unused.count];
    movers->list.items[index] = mover;
    return index;
}

static void remove_mover(Movers *movers, int32_t index)
{
    Mover *mover = &movers->list.items[index];
    movers->change_count += mover->is_solid;
    mover->is_solid = mover->is_active = false;
    array_push(&movers->unused, index);
}

void movers_unshare(Movers *movers)
{
    array_unshare(&movers->list);
    array_unshare(&movers->order);
    array_unshare(&movers->unused);
}

void movers_free(Movers *movers)
{
    array_free(&movers->list);
    array_free(&movers->order);
    array_free(&movers->unused);
}

void movers_recall(Movers *movers, const Movers *history)
{
    array_for_each (known, &history->list) {
        array_for_each (mover, &movers->list) {
            if (mover->actor != known->actor)
                continue;
            Mover seen = *mover;
            *mover = *known;
            mover->is_solid = seen.is_solid;
            mover->centre_cm = seen.centre_cm;
            mover->half_size_cm = seen.half_size_cm;
        }
    }
}

void movers_copy(Movers *copy, const Movers *movers)
{
    copy->list.count = 0;
    array_for_each (mover, &movers->list)
        array_push(&copy->list, *mover);
    copy->frame = movers->frame;
    copy->change_count = movers->change_count;
}

static void learn_stops(Movers *movers, Mover *mover, Vec3 earlier_cm)
{
    if (vec3_length(mover->step_cm) < REST_SPEED_MAX_CM) {
        stop_at(movers, mover, mover->centre_cm);
        mover->heading = (Vec3){0, 0, 0};
        return;
    }
    bool starts_moving = vec3_length(mover->heading) == 0;
    bool turns_back = vec3_dot(mover->step_cm, mover->heading) < 0;
    if (turns_back || (starts_moving && mover->has_travelled)) {
        Stop *stop = stop_at(movers, mover, earlier_cm);
        if (stop)
            stop->stay_frames = MAX(stop->stay_frames, movers->frame - mover->moved_frame);
    }
    if (turns_back || starts_moving)
        mover->heading = mover->step_cm;
    mover->moved_frame = movers->frame;
}

static void update_mover(Movers *movers, Mover *mover, const ChangedActor *changed)
{
    const Actor *actor = changed->actor;
    bool is_solid = actor->flags & ACTOR_BLOCKS_PAWNS;
    Vec3 earlier_cm = mover->centre_cm;
    mover->centre_cm = bounds_centre(actor->bounds);
    mover->half_size_cm = bounds_half_size(actor->bounds);
    mover->step_cm = changed->step_cm;
    if (is_solid)
        learn_stops(movers, mover, earlier_cm);
    mover->has_travelled |= vec3_distance(mover->centre_cm, mover->first_cm) > TRAVEL_CM;

    int32_t idle_limit_frames = PARKED_FRAMES;
    for (int i = 0; i < mover->stop_count; i++)
        idle_limit_frames = MAX(idle_limit_frames, 2 * mover->stops[i].stay_frames);
    bool is_active =
        is_solid && mover->has_travelled && movers->frame - mover->moved_frame < idle_limit_frames;
    movers->change_count += is_active != mover->is_active || is_solid != mover->is_solid;
    mover->is_active = is_active;
    mover->is_solid = is_solid;
}

void movers_update(Movers *movers, int32_t frame, const ChangedActor *changed, size_t count)
{
    // A script's first Tick may put an actor anywhere on its path, which says nothing of its speed.
    if (frame < 1 || frame == movers->frame)
        return;
    movers->frame = frame;
    size_t old_count = movers->order.count, old = 0;
    movers->order.count = 0;
    for (size_t i = 0; i < count; i++) {
        ActorId id = changed[i].actor->id;
        // A rigid body has no regular motion to wait for or to ride.
        if (changed[i].actor->flags & ACTOR_DYNAMIC)
            continue;
        while (old < old_count && movers->list.items[movers->order.items[old]].actor != id)
            remove_mover(movers, movers->order.items[old++]);
        int32_t index =
            old < old_count ? movers->order.items[old++] : add_mover(movers, &changed[i]);
        array_push(&movers->order, index);
        update_mover(movers, &movers->list.items[index], &changed[i]);
    }
    while (old < old_count)
        remove_mover(movers, movers->order.items[old++]);
}

bool mover_is_platform(const Mover *mover)
{
    return mover->is_active &&
           lesser(mover->half_size_cm.x, mover->half_size_cm.y) >= PLATFORM_HALF_WIDTH_MIN_CM;
}

Bounds mover_top(const Mover *mover, Vec3 centre_cm)
{
    return bounds_around(raised(centre_cm, mover->half_size_cm.z + STANDING_HEIGHT_CM),
                         vec3_flat(mover->half_size_cm));
}

Bounds mover_top_at(const Movers *movers, const Mover *mover, const NavState *state)
{
    return mover_top(mover,
                     vec3_along(mover->centre_cm, mover->step_cm, state->frame - movers->frame));
}

int movers_find_ridden(const Movers *movers, const NavState *state)
{
    Vec3 position_cm = state->pawn.position_cm;
    array_for_each (mover, &movers->list) {
        if (!state->pawn.grounded || !mover_is_platform(mover))
            continue;
        Vec3 nearest_cm = nearest_in(mover_top_at(movers, mover, state), position_cm);
        if (vec3_distance(nearest_cm, position_cm) < RIDING_TOLERANCE_CM)
            return (int)(mover - movers->list.items);
    }
    return -1;
}

Vec3 movers_predict_landing(const Movers *movers, const NavState *state, Vec3 landing_cm)
{
    array_for_each (mover, &movers->list) {
        for (int stop = 0; mover_is_platform(mover) && stop < mover->stop_count; stop++) {
            Vec3 nearest_cm =
                nearest_in(mover_top(mover, mover->stops[stop].centre_cm), landing_cm);
            if (vec3_distance(nearest_cm, landing_cm) < RIDING_TOLERANCE_CM)
                return vec3_along(bounds_centre(mover_top_at(movers, mover, state)),
                                  vec3_flat(mover->step_cm), BOARDING_FRAMES);
        }
    }
    return landing_cm;
}

bool mover_is_about_to_leave(const Movers *movers, const Mover *mover, int stop,
                             const NavState *state)
{
    int32_t stay_frames = mover->stops[stop].stay_frames;
    return stay_frames > 2 * BOARDING_FRAMES && mover->moved_frame < movers->frame &&
           state->frame - mover->moved_frame > stay_frames - BOARDING_FRAMES &&
           movers->frame - mover->moved_frame <= stay_frames;
}
