// Messages between clients and the server. docs/reference/protocol.md is the reference.
#pragma once

#include "common/asset/request.h"
#include "common/image/image.h"
#include "common/model/description.h"
#include "common/model/rows.h"
#include "common/scene/snapshot.h"
#include "proto/wire/envelope.h"
#include "proto/wire/limits.h"

// A client's own number for a seat. It never uses one twice.
typedef int64_t SeatNumber;

// From the client.

typedef struct Hello {
    int32_t protocol;
    char client_name[NAME_SIZE];
    int32_t timeout_s;
    bool sparse_actors;   // it can follow actor ids that have gaps and pass SCENE_ACTORS_MAX
    bool wants_scenarios; // a `scenarios` message is to follow the welcome
} Hello;

// The first frames of an episode.
typedef struct BranchPoint {
    char episode_id[ID_SIZE]; // empty for none
    int32_t frames;
} BranchPoint;

typedef struct Join {
    SeatNumber seat;
    EpisodeSetup setup; // what is empty or zero is the server's choice
    CameraDef camera;   // zero for the server's, or for a branch's parent's
    bool capture;
    int32_t lead; // actions that a realtime world waits for before it starts
    bool notes;   // it wants `note` messages
    int32_t match_size;
    char from_episode_id[ID_SIZE]; // for a branch
    int32_t from_frame;
    bool find_layout;       // it takes no seat, and is answered by `closed` with the code "layout"
    bool events;            // a lockstep seat wants its events inside its steps
    BranchPoint repeats;    // the client will play these again, so the episode is their branch
    bool world_is_default;  // the scenario and parameters yield to those of a named match
    char token[TOKEN_SIZE]; // of the client's choosing, so that the join can be repeated
} Join;

typedef struct Resume {
    SeatNumber seat;
    char token[TOKEN_SIZE];
} Resume;

typedef struct Abort {
    SeatNumber seat;
} Abort;

typedef struct PauseRequest {
    SeatNumber seat;
    int32_t frame; // the first that has no action
} PauseRequest;

typedef struct Follow {
    SeatNumber seat;
    char episode_id[ID_SIZE]; // empty for the newest
    int32_t offset;           // from that one, among those that are running
} Follow;

// One entry of an `actions` message.
typedef struct ActionRun {
    SeatNumber seat;
    int32_t seen_world_frame;
    int32_t first_frame;
    int32_t count;
    Input inputs[ACTION_WINDOW];
} ActionRun;

extern const MessageType MESSAGE_HELLO, MESSAGE_JOIN, MESSAGE_RESUME, MESSAGE_ABORT, MESSAGE_FOLLOW,
    MESSAGE_FETCH, MESSAGE_PAUSE, MESSAGE_ACTIONS;

void action_run_put(Bytes *out, const ActionRun *run);
// Reads the next entry, and clamps its actions.
bool action_run_read(Cursor *entries, ActionRun *run, Error *error);

// From the server.

typedef struct Welcome {
    int32_t protocol;
    int32_t sim_version; // the oldest that a client may predict by
    int32_t max_seats;
    int32_t grace_s;
    char scenario[NAME_SIZE]; // of a join that names none
    char study[NAME_SIZE];    // that the invite is for, if any
    bool saves_states;        // see state_messages.h
} Welcome;

// Those that the server offers.
typedef struct ScenarioList {
    Span names; // UTF-8, with a line break after each
} ScenarioList;

typedef struct Joined {
    SeatNumber seat;
    char token[TOKEN_SIZE];
    char episode_id[ID_SIZE];
    PawnId pawn;
    Span scene;
    Mode mode;
    int64_t seed;
    char client_name[NAME_SIZE];
    char scenario[NAME_SIZE];
    char match_id[ID_SIZE];
    int32_t match_size;                  // the seats that its match has room for
    int64_t layout_seed;                 // of a branch: its parent's
    int32_t sim_version, render_version; // older than the server's if it goes on from a recording
    Span buttons;                        // empty if its world declares none
    CameraDef camera;
    Span observations;           // likewise: see task_messages.h
    int32_t scenario_match_size; // how many pawns its scenario asks for
    Span movers;                 // of a branch: see mover_history.h
    WorldDescription description;
} Joined;

// The bytes of Joined.buttons.
void button_set_put(Bytes *out, const ButtonSet *buttons);
bool button_set_read(Span bytes, ButtonSet *buttons, Error *error);

// One entry of a `steps` message. A snapshot travels with it.
typedef struct Step {
    SeatNumber seat;
    int32_t sim_frame; // -1 for the state before the first action
    bool last, filled, collision;
    double reward;
    uint64_t state_hash;
    int32_t shots_fired, shots_hit;
    ActorId last_shot_actor;
    int32_t early_frames; // how far beyond this frame the newest action to have arrived is
    int32_t filled_frames;
    double total_reward;
    Span task_to_put;                // from task_update_put
    const msgpack_object *read_task; // for task_update_apply, while the message lasts; or NULL
} Step;

// A world of this connection uses the asset. It comes before anything that names it.
typedef struct AssetOffer {
    char asset_id[ASSET_ID_SIZE];
    int64_t size;
} AssetOffer;

// The answer to a client's `fetch`, which is the same without the data.
typedef struct AssetChunk {
    char asset_id[ASSET_ID_SIZE];
    int64_t offset;
    Span data;
} AssetChunk;

// One of a frame's events, other than a shot's.
typedef struct SeatScriptEvent {
    SeatNumber seat;
    int32_t sim_frame;
    char event[32];
    Span data; // JSON
} SeatScriptEvent;

// The first script failure in a seat's world.
typedef struct ScriptFailure {
    SeatNumber seat;
    int32_t sim_frame; // -1 if it came before the episode's first frame
    char file[ASSET_PATH_SIZE];
    int32_t line; // 0 if no one line is at fault
    char message[ERROR_MESSAGE_MAX];
} ScriptFailure;

typedef struct Ended {
    SeatNumber seat;
    char end_reason[NAME_SIZE];
    bool success;
} Ended;

// The last message for a seat, also for one that was refused.
typedef struct Closed {
    SeatNumber seat;
    char code[32]; // "saved", or why not
    char message[256];
    char episode_id[ID_SIZE];
    char end_reason[NAME_SIZE];
    int32_t frame_count, filled_frames;
    int32_t capture_frames, capture_dropped;
    int32_t script_errors;
    int64_t layout_seed; // the answer to `find_layout`
    bool layouts_repeat;
    bool success;
} Closed;

// The last message of a connection.
typedef struct Goodbye {
    char code[32];
    char message[ERROR_MESSAGE_MAX];
} Goodbye;

extern const MessageType MESSAGE_WELCOME, MESSAGE_JOINED, MESSAGE_STEPS, MESSAGE_ASSET,
    MESSAGE_CHUNK, MESSAGE_NOTE, MESSAGE_SCRIPT_ERROR, MESSAGE_ENDED, MESSAGE_CLOSED,
    MESSAGE_GOODBYE, MESSAGE_SCENARIOS;

void step_put(Bytes *out, const Step *step, const Snapshot *snapshot);
// Reads the next entry, replacing the snapshot's contents.
bool step_read(Cursor *entries, Step *step, Snapshot *snapshot, Error *error);
