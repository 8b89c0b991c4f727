// Where a seat's unplayed actions will lead, by the server's own movement code. Each is worked out
// once, and again only if the server disagrees or the scene has changed.
#include "client/lib/client.h"
#include "common/sim/movement.h"

static bool is_same_state(const PawnState *a, const PawnState *b)
{
    return vec3_distance(a->position_cm, b->position_cm) == 0 &&
           vec3_distance(a->velocity_cm_s, b->velocity_cm_s) == 0 && a->pitch_deg == b->pitch_deg &&
           a->yaw_deg == b->yaw_deg && a->grounded == b->grounded;
}

static Prediction *prediction_of(SimtraceSeat *seat, int32_t frame)
{
    return &seat->predictions[(size_t)(frame + 1) % COUNT_OF(seat->predictions)];
}

void client_seat_reconcile(SimtraceSeat *seat, bool scene_has_changed)
{
    Prediction *prediction = prediction_of(seat, seat->state.frame);
    bool was_predicted = seat->state.frame >= 0 && seat->state.frame <= seat->predicted_frame;
    bool was_right = was_predicted && is_same_state(&prediction->pawn, &seat->pawn);
    seat->corrections += was_predicted && !was_right;
    *prediction = (Prediction){seat->pawn, seat->state.collision};
    if (!was_right || scene_has_changed)
        seat->predicted_frame = seat->state.frame;
}

const Prediction *client_seat_predict(SimtraceSeat *seat)
{
    while (seat->predicted_frame + 1 < seat->next_action_frame) {
        Prediction next = *prediction_of(seat, seat->predicted_frame++);
        next.collision = movement_step(&seat->scene, &next.pawn,
                                       &seat->inputs[seat->predicted_frame % ACTION_WINDOW].action);
        *prediction_of(seat, seat->predicted_frame) = next;
    }
    return prediction_of(seat, seat->predicted_frame);
}

SimtraceState simtrace_seat_predict(SimtraceSeat *seat)
{
    SimtraceState state = seat->state;
    const Prediction *prediction = client_seat_predict(seat);
    if (seat->predicted_frame > state.frame) {
        state.frame = seat->predicted_frame;
        state.collision = prediction->collision;
        client_describe_pawn(&prediction->pawn, &seat->scene, &state);
    }
    return state;
}
