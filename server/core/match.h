// A world with the seats that play in it, stepped at its pace.
#pragma once

#include "proto/messages/messages.h"
#include "server/core/match_log.h"
#include "server/session/server.h"

typedef struct Match Match;
DECLARE_DELEGATE(MatchDelegate, match_delegate, Match)

struct Match {
    Server *server;
    Link server_link;
    WorldRunner world_runner;
    World *world; // the director's
    MatchLog match_log;
    ScriptFailure *script_failure; // the first since a script was last reloaded, or NULL
    int32_t script_failure_frame;  // the world's
    bool is_unrecorded;            // and so its chronicle stays empty
    Pace pace;
    List seats;
    Link queue_link;    // while it waits for a turn
    Link realtime_link; // once it follows the clock

    // Of a match that clients share.
    Link shared_link;
    int size;               // the most seats at once
    int64_t joined_ns;      // when the latest seat came
    Array(char *) departed; // the ids of the episodes that have left it
    int64_t held_ns;        // since when some seats have kept the others waiting, or 0

    // Of one that follows a record: it goes on without seats until this frame is next.
    int32_t first_seat_frame;
    MatchDelegate on_closing;

    // No step reads what follows.
    EpisodeSetup setup; // of a shared match's first seat, which has its name
    char match_id[ID_SIZE];
    int64_t seed;
    char params[SETTINGS_SIZE];
    uint64_t layout_hash;
    int64_t layout_seed; // a recorded world takes no step until this is known
    bool has_layout_seed;
    Bytes scene; // as it was built, encoded
};

// Give it a seat, or a `first_seat_frame`, and wake it. It destroys itself when its last seat has
// left. Fails if the scenario does.
Match *match_create(Server *server, const WorldDef *world_def, Pace pace, Error *error);

// Sets `script_failure` if a script has failed while the world was built or a pawn was spawned. The
// note of that is delivered only with the next step.
void match_find_early_script_failure(Match *match);

// Asks for a turn, because something that the match may have been waiting for has happened.
void match_wake(Match *match);

// Lets go of the seats that were asked to end. Then steps a lockstep world, or starts a realtime
// one, if it can.
void match_take_turn(Match *match);

// Steps a realtime world, with or without its actions. It stands still while no seat has entered or
// is ready to, as nothing would store its rows, and while its only seat is paused.
void match_tick(Match *match);
