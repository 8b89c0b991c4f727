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
