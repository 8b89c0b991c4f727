// What the bots read from inside a seat, in the types of common/nav. It holds no more than
// libsimtrace shows any client.
#pragma once

#include "client/bot/pawn_control.h"
#include "common/nav/navigator.h"

// The scene lasts until the client is next polled.
NavState seat_nav_state(const SimtraceSeat *seat, const SimtraceState *state);

// Copies what the seat has learned of them, which goes back to before the bot took over.
void seat_update_movers(const SimtraceSeat *seat, Movers *movers);

const Scene *seat_scene(const SimtraceSeat *seat);

// Of the server's latest state, which a realtime bot acts ahead of.
int32_t seat_received_frame(const SimtraceSeat *seat);
const PawnState *seat_received_pawn(const SimtraceSeat *seat);

// The action that led to the frame, if the seat gave it lately.
Action seat_played_action(const SimtraceSeat *seat, int32_t frame);
