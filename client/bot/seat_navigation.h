// Gives common/nav a seat's scene and state, which hold no more than libsimtrace shows any client.
#pragma once

#include "client/bot/pawn_control.h"
#include "common/nav/navigator.h"

// The scene lasts until the client is next polled.
NavState seat_nav_state(const SimtraceSeat *seat, const SimtraceState *state);

// Copies what the seat has learned of them, which goes back to before the bot took over.
void seat_update_movers(const SimtraceSeat *seat, Movers *movers);
