// The server's core: connections, seats, pacing and recording, with no I/O and no clock of its own.
// Packets come in through connection.h, and everything goes out through the ports.
#pragma once

#include "common/base/map.h"
#include "server/core/recording_context.h"
#include "server/core/tick_clock.h"
#include "server/scenarios/scenario.h"

typedef struct ServerConfig {
    // For clients that leave the choice to the server.
    const Scenario *scenario;
    char params[SETTINGS_SIZE]; // for that scenario alone
    CaptureSettings capture;    // all zero if this server draws no images
    char tag[TAG_SIZE];

    bool unrecorded; // there is no store

    int max_seats; // playing at once
    int grace_s;
    int stall_timeout_s; // for which one seat may hold up a lockstep match
} ServerConfig;

typedef struct Server {
    ServerConfig config;
    ServerIo io;
    RecordingContext recording_context;
    TickClock tick_clock;
    bool stopping;
    bool was_released;     // by the last command that used it, so other clients are likely dead
    const Error *shortage; // if set, and of any kind but ERROR_NONE, why the disk takes no more
    int64_t housekeeping_due_ns, join_queue_rest_until_ns;
    int64_t joining_ns;   // spent on joins as they arrived, since the last update
    size_t joins_waiting; // in the foyer

    List connections;
    List studies, participants;
    List seats; // playing, or being saved
    size_t seats_playing;

    Map sessions;             // by the first half of their token
    List absent_sessions;     // without a connection, the first to expire first
    List unconfirmed_tickets; // whose episodes have ended, and wait for a sign of their clients
    List ended_sessions;      // kept so that a client that comes back can learn the outcome

    List matches, shared_matches;
    List branches_waiting;
    int branches_catching_up;
    List awake_matches; // waiting for a turn
    List held_matches;  // waiting for the writer to catch up
    List realtime_matches;

    Snapshot snapshot; // scratch
    Bytes entry;       // scratch
} Server;

Server *server_create(const ServerConfig *config, const ServerIo *io);

// Only once it has stopped.
void server_destroy(Server *server);

// Steps the worlds and sends what is due. Call it after anything has been passed to the server, and
// again by the time that it returns.
int64_t server_update(Server *server);

// Ends every episode as `manual_abort` with the given status, and admits no more.
void server_stop(Server *server, Status status);

// Whether every recording is finished and every client has been told.
bool server_has_stopped(const Server *server);

// Why an episode was not started.
typedef struct Refusal {
    const char *code;
    Error error;
} Refusal;

// Decides whether another episode may start, and fills in the tag and the images that its setup
// leaves to the server. A later failure to start it may keep the refusal's code.
bool server_admit(const Server *server, EpisodeSetup *setup, bool wants_images, Refusal *refusal);

// Decides whether the disk has room for another episode.
bool server_has_space(const Server *server, Refusal *refusal);

bool server_check_settings(const char *settings, Error *error);

// Fills in the server's default scenario and parameters. Returns the scenario to build, or NULL.
const Scenario *server_find_scenario(const Server *server, EpisodeSetup *setup, Error *error);
// The same, and then checks the parameters and rewrites them as an episode stores them.
const Scenario *server_settle_scenario(const Server *server, EpisodeSetup *setup, Error *error);

// Whether the episode has left a match that is still running. Deleting it might then take the
// match's rows from under a pawn that has stored none of its own yet.
bool server_still_needs(const Server *server, const char *episode_id);

// A layout scan has gone further, so the worlds that wait for one ask again.
void server_layouts_scanned(Server *server);

// Hands a saved script to each running world of the scenario.
void server_reload_script(Server *server, const Scenario *scenario, const char *path,
                          Asset *source);
