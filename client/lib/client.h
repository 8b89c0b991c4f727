// The structs behind SimtraceClient and SimtraceSeat, and the library's internal functions.
#pragma once

#include "client/lib/download.h"
#include "client/lib/extrapolation.h"
#include "client/lib/pacer.h"
#include "client/lib/server_connection.h"
#include "client/lib/simtrace_vectors.h"
#include "client/lib/study_state.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/model/objective.h"
#include "common/nav/movers.h"
#include "proto/messages/task_messages.h"

typedef struct Prediction {
    PawnState pawn;
    bool collision;
} Prediction;

// What every frame uses comes first.
struct SimtraceSeat {
    SimtraceClient *client;
    void *user_data;
    bool is_follower; // then `join` has only the seat's number
    bool has_joined, has_state, aborted, ended;
    bool is_synced; // with the server, on the current connection

    ScriptFailure *script_failure; // NULL unless the server has reported one
    SimtraceState state;
    PawnState pawn; // the same, as movement takes it
    int32_t seen_world_frame;
    Snapshot latest_snapshot; // the newest state's pawns and scores, without its actors
    int32_t next_action_frame;
    ReceivedTask *task; // NULL until the server has said something of it

    int32_t predicted_frame;
    Array(PawnState) others; // the other pawns, as they are expected to be at `predicted_frame`
    int64_t corrections;     // states that were not as predicted
    Scene scene;
    Extrapolator extrapolator;
    Movers movers; // for a bot, which may take over at any frame

    // Of a realtime seat.
    bool is_paused;
    bool is_resumed; // it is from client_resume
    bool has_sent;   // since the latest step came
    Pacer pacer;

    // Kept until they are played, to be sent again after a lost connection.
    Input inputs[ACTION_WINDOW];
    // From the newest state to `predicted_frame`.
    Prediction predictions[ACTION_WINDOW + 1];

    Link link;
    Join join;
    Follow follow;
    Movers mover_history; // of a branch, up to its first state
    Joined joined;        // its scene and buttons are not kept
    ButtonSet *buttons;   // NULL unless its world declares some
    Scene shown_scene;    // scratch, for local_player_scene
    Closed closed;
};

// A queued event.
typedef struct PendingEvent {
    SimtraceEventType type;
    SimtraceSeat *seat;
    SimtraceState state;
    char *note; // the name, its terminator, and the data
} PendingEvent;

struct SimtraceClient {
    ServerConnection link;
    List seats;
    Map open_seats; // by number, until they are closed
    SeatNumber last_number;
    CameraDef camera;  // that its joins ask for
    bool wants_events; // likewise
    SimtraceSeat *seat_to_free;
    char *note_to_free;
    Download download;
    StudyState study_state;
    Bytes scenario_names; // as in ScenarioList, and terminated; empty until they have come

    Array(PendingEvent) events;
    size_t events_delivered;

    Snapshot snapshot; // scratch
    Bytes entry;       // scratch
};

static inline int64_t client_now_ns(const SimtraceClient *client)
{
    return server_connection_now_ns(&client->link);
}

// The caller opens its connection.
SimtraceClient *client_create(void);

// As simtrace_connect, but ignores the address and the invite. Takes ownership of the transport.
SimtraceClient *client_connect_over(Transport *transport, const SimtraceConnectOptions *options,
                                    SimtraceError *error);

// The handler of ServerConnection.on_message: updates the seats and queues their events.
void client_on_message(void *object, const Message *message);

// simtrace_join, for a seat that will first play the frames of `repeats` again. That may be NULL.
SimtraceSeat *client_join(SimtraceClient *client, const SimtraceJoinOptions *options,
                          const BranchPoint *repeats, SimtraceError *error);

// Takes over a realtime seat of another client, such as a page before its reload. `options` are
// those that it joined with. If it has played any frame, it starts paused.
SimtraceSeat *client_resume(SimtraceClient *client, const SimtraceJoinOptions *options,
                            const char *token, SimtraceError *error);

// Sends a join with `find_layout`. The seat's `closed` will hold the answer.
SimtraceSeat *client_find_layout(SimtraceClient *client, const SimtraceJoinOptions *options,
                                 SimtraceError *error);

// Sends the seat's join or follow message, or its resume after a reconnect.
void client_seat_send_join(SimtraceSeat *seat);

// simtrace_act_with_buttons, for a player who was shown the other pawns as they were at an earlier
// frame.
bool client_seat_act(SimtraceSeat *seat, const SimtraceAction *given, uint32_t buttons,
                     int32_t seen_world_frame, Error *error);

// Replaces the `settings` of a running episode. It does nothing while the link is down.
void client_seat_set_settings(SimtraceSeat *seat, const char *settings);

// Resends the actions, pause and abort that were given while disconnected, or may have been lost.
void client_seat_resend(SimtraceSeat *seat);

// Call when the first state of a seat from client_resume has come.
void client_seat_take_over(SimtraceSeat *seat);

// Adjusts a realtime seat's clock, and repeats the actions that the server still lacks.
void client_seat_on_timing_report(SimtraceSeat *seat, const Step *step);

// Call the first when a new state arrives, and the second once the seat has it.
void client_seat_extrapolate(SimtraceSeat *seat, int32_t frame, const Snapshot *snapshot);
void client_seat_reconcile(SimtraceSeat *seat);
// The result of the latest action given, or the newest state if that is later.
const Prediction *client_seat_predict(SimtraceSeat *seat);

// For a client with thousands of seats, which do not fit in the processor's cache. The first is for
// the entries of a steps message, and the second for the events that are about to be given.
void client_prefetch_steps(const SimtraceClient *client, const msgpack_object *entries);
void client_prefetch_events(const SimtraceClient *client);

static inline size_t prediction_index(int32_t frame)
{
    return (size_t)(frame + 1) % (ACTION_WINDOW + 1);
}

// It is not clamped yet.
static inline Action action_from_public(const SimtraceAction *given)
{
    return (Action){
        .axes = {given->move_right, given->move_forward, given->look_yaw, given->look_pitch},
        .jump = given->jump,
        .fire = given->fire};
}

// Takes in what `joined` declares, and what a new state says.
bool client_seat_declare_observations(SimtraceSeat *seat, Span declarations, Error *error);
bool client_seat_update_task(SimtraceSeat *seat, const Step *step, Error *error);

// A deep copy, which is in none of its client's lists.
SimtraceSeat *client_seat_copy(const SimtraceSeat *seat);
void client_seat_destroy(SimtraceSeat *seat);

// Whether it is a copy that the server has yet to take up. It has no token until then.
static inline bool client_seat_is_restoring(const SimtraceSeat *seat)
{
    return seat->has_joined && !seat->is_follower && !seat->joined.token[0];
}

// The recorded episode that holds the seat's frames so far.
BranchPoint client_seat_branch_point(const SimtraceSeat *seat);

// Copies the error to `out`, which may be NULL. Returns false.
static inline bool client_error_to_public(const Error *error, SimtraceError *out)
{
    if (out) {
        out->wrong_call = error->kind == ERROR_INPUT;
        TEXT_COPY(out->message, error->message);
    }
    return false;
}

// The reverse conversion. Returns false.
static inline bool client_error_from_public(const SimtraceError *error, Error *out)
{
    error_set(out, error->wrong_call ? ERROR_INPUT : ERROR_FAILED, "%s", error->message);
    return false;
}

// An ActorVelocityFn whose context is a seat.
Vec3 client_actor_velocity(const void *seat, const Actor *actor);

// Sets the members of `state` that follow from the pawn.
void client_state_from_pawn(const PawnState *pawn, const Scene *scene, SimtraceState *state);
PawnState client_pawn_from_state(const SimtraceState *state);
