// A world with the seats that play in it, stepped at its pace.
#pragma once

#include "server/daemon/core/director.h"
#include "server/daemon/core/server.h"

typedef struct Match {
    Server *server;
    Link server_link;
    Director director;
    World *world; // the director's
    Pace pace;
    char match_id[ID_SIZE];
    Bytes scene; // as it was built, encoded
    List seats;
    Link queue_link;    // while it waits for a turn
    Link realtime_link; // once it follows the clock
} Match;

// Give it a seat straight away. It destroys itself when its last seat has left. Fails if the
// scenario does.
Match *match_create(Server *server, const Blueprint *blueprint, Pace pace, Error *error);

// Asks for a turn, because something that the match may have been waiting for has happened.
void match_wake(Match *match);

// Lets go of the seats that were asked to end. Then steps a lockstep world, or starts a realtime
// one, if it can.
void match_take_turn(Match *match);

// Steps a realtime world, with or without its actions.
void match_tick(Match *match);
