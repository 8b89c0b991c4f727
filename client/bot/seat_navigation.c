#include "client/bot/seat_navigation.h"

#include "client/lib/client.h"

NavState seat_nav_state(const SimtraceSeat *seat, const SimtraceState *state)
{
    return (NavState){&seat->scene, client_pawn_from_state(state), state->frame};
}

void seat_update_movers(const SimtraceSeat *seat, Movers *movers)
{
    movers_copy(movers, &seat->movers);
}

const Scene *seat_scene(const SimtraceSeat *seat)
{
    return &seat->scene;
}

int32_t seat_received_frame(const SimtraceSeat *seat)
{
    return seat->state.frame;
}

const PawnState *seat_received_pawn(const SimtraceSeat *seat)
{
    return &seat->pawn;
}

Action seat_played_action(const SimtraceSeat *seat, int32_t frame)
{
    bool is_kept = frame >= 0 && frame < seat->next_action_frame &&
                   frame >= seat->next_action_frame - ACTION_WINDOW;
    return is_kept ? seat->inputs[frame % ACTION_WINDOW].action : (Action){0};
}
