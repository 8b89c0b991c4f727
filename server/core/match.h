// A world with the seats that play in it, and the set of all of them. scheduler.h steps them.
#pragma once

#include "proto/messages/messages.h"
#include "server/core/match_log.h"
#include "server/core/recording_context.h"
#include "server/core/server_config.h"

// What the latest match of that name plays, or played.
typedef struct NamedWorld {
    char match_name[NAME_SIZE];
    char scenario[NAME_SIZE];
    char params[SETTINGS_SIZE];
    int32_t match_size;
} NamedWorld;

// Set the first three members of a zeroed one.
typedef struct MatchSet {
    const ServerConfig *config;
    const ServerIo *io;
    RecordingContext *recording_context;
    bool stopping;

    List all, shared;
    List awake; // the run queue: waiting for a turn
    List held;  // backpressure: waiting for the writer to catch up
    List realtime;
    List seats; // playing, or being saved
    size_t seats_playing;
    size_t saved_bytes;             // of all saved states, and the matches that are kept for them
    Array(NamedWorld) named_worlds; // oldest first
} MatchSet;

typedef struct Match Match;
DECLARE_DELEGATE(MatchDelegate, match_delegate, Match)

struct Match {
    MatchSet *set;
    Link set_link;
    WorldRunner world_runner;
    World *world; // the world runner's
    MatchLog match_log;
    List records; // that a replay or a branch reads, for the world and for its pawns
    ScriptFailure *script_failure; // the first since a script was last reloaded, or NULL
    int32_t script_failure_frame;  // the world's
    bool is_unrecorded;            // and so its match log stays empty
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

    // No ordinary step reads what follows.
    ScriptEventDelegate
        on_script_event; // the world's script events, once `script_failure` reflects them
    EpisodeSetup setup;  // of a shared match's first seat, which has its name
    char match_id[ID_SIZE];
    int64_t seed;
    char params[SETTINGS_SIZE];
    uint64_t layout_hash;
    int64_t layout_seed; // a recorded world takes no step until this is known
    bool has_layout_seed;
    Bytes scene; // as it was built, encoded

    // While it has saved states (match_state.h), it outlasts its seats.
    size_t saved_state_count;
    size_t kept_bytes; // about how much memory that takes, besides the states
};

// Give it a seat, or a `first_seat_frame`, and wake it. The scheduler destroys it when its last
// seat has left, unless it has saved states. Fails if the scenario does.
Match *match_create(MatchSet *set, const WorldDef *world_def, Pace pace, Error *error);
void match_destroy(Match *match);

// Sets `script_failure` if a script has failed while the world was built or a pawn was spawned. The
// note of that is delivered only with the next step.
void match_find_early_script_failure(Match *match);

// Asks for a turn, because something that the match may have been waiting for has happened.
void match_wake(Match *match);

// Whether the episode has left a match that is still running. Deleting it might then take the
// match's rows from under a pawn that has stored none of its own yet. The same holds while a
// replay or a branch has more rows to read from that episode.
bool match_set_still_needs(const MatchSet *set, const char *episode_id);

// A layout scan has gone further, so the worlds that wait for one ask again.
void match_set_layouts_scanned(MatchSet *set);

// Hot reload: hands a saved script to each running world of the scenario.
void match_set_reload_script(MatchSet *set, const Scenario *scenario, const char *path,
                             Asset *source);
