#include "client/dataset/read/infer_cuts.h"

#include "common/sim/movement.h"

// More than a turning platform gives in a frame.
#define UNEXPLAINED_TURN_MAX_DEG 30.0
#define SPEED_TOLERANCE_CM_S 0.01

static bool scripts_can_steer(const Episode *episode)
{
    static const char *const METHODS[] = {"MoveForward", "MoveRight", "Turn", "LookUp", "Jump"};
    array_for_each (asset, &episode->assets) {
        const Bytes *text = &(*asset)->bytes;
        for (size_t i = 0; (*asset)->kind == ASSET_SCRIPT && i < COUNT_OF(METHODS); i++)
            if (text->count > 0 && memmem(text->items, text->count, METHODS[i], strlen(METHODS[i])))
                return true;
    }
    return false;
}

// Where the recorded action would take the pawn with nothing in its way.
static PawnState predict(PawnState pawn, const FrameRow *frame)
{
    Action action = frame->action;
    if (!action_clamp(&action))
        action = (Action){0};
    movement_step(&(Scene){0}, &pawn, &action);
    return pawn;
}

static bool departs_from_prediction(const PawnState *before, const PawnState *predicted,
                                    const FrameRow *frame)
{
    const PawnState *after = &frame->state;
    if (after->yaw_deg != predicted->yaw_deg || after->pitch_deg != predicted->pitch_deg)
        return true;
    if (!frame->action.jump && movement_estimate_action(before, after).jump)
        return true;
    Vec3 miss_cm_s = vec3_flat(vec3_sub(after->velocity_cm_s, predicted->velocity_cm_s));
    return !frame->collision && vec3_length(miss_cm_s) > SPEED_TOLERANCE_CM_S;
}

void infer_cuts(Episode *episode)
{
    FrameRows *frames = &episode->rows.frames;
    if (episode->row.cuts_recorded)
        return;
    bool is_foreign = episode_is_foreign(&episode->row), can_steer = scripts_can_steer(episode);
    for (size_t i = 0; i < frames->count; i++) {
        FrameRow *frame = &frames->items[i];
        frame_clear_cut_and_steering(frame);
        if (i == 0 && is_foreign)
            continue;
        const PawnState *before = i > 0 ? &frame[-1].state : &episode->row.start;
        // A pawn that has just been stopped came at its earlier speed.
        frame->cut = movement_exceeds_speed(before->position_cm, &frame->state) &&
                     movement_exceeds_speed(frame->state.position_cm, before);
        if (frame->cut || is_foreign)
            continue;
        if (can_steer) {
            PawnState predicted = predict(*before, frame);
            frame->steered = departs_from_prediction(before, &predicted, frame);
            if (frame->steered)
                frame->applied = movement_estimate_action(before, &frame->state);
        } else {
            double turn_deg = frame->state.yaw_deg - before->yaw_deg;
            frame->cut = fabs(wrap_180_deg(turn_deg - LOOK_DEG_PER_UNIT * frame->action.look_yaw)) >
                         UNEXPLAINED_TURN_MAX_DEG;
        }
    }
}
