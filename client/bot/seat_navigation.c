#include "client/bot/seat_navigation.h"

#include "client/lib/client.h"

NavState seat_nav_state(const SimtraceSeat *seat, const SimtraceState *state)
{
    return (NavState){&seat->scene, client_pawn_from_state(state), state->frame};
}

void seat_update_movers(const SimtraceSeat *seat, Movers *movers)
{
    Array(ChangedActor) changed = {0};
    array_for_each (moved, &seat->extrapolator.list) {
        const Actor *actor = scene_actor(&seat->scene, moved->actor);
        if (actor)
            array_push(&changed, (ChangedActor){actor, moved->step_cm});
    }
    movers_update(movers, seat->state.frame, changed.items, changed.count);
    array_free(&changed);
}
