// What lies behind the public header's two handles.
#pragma once

#include "client/lib/simtrace.h"
#include "client/lib/uplink.h"
#include "common/base/list.h"
#include "common/base/map.h"

struct SimtraceSeat {
    SimtraceClient *client;
    Link link;
    void *user_data;
    Join join;

    Joined joined; // its token is empty until the server has answered; its scene is not kept
    Scene scene;
    bool has_state;
    SimtraceState state;
    PawnState pawn; // the same, as movement takes it
    int32_t seen_world_frame;
    bool in_step; // the present connection has brought it up to date

    // Kept until they are played, to be sent again after a lost connection.
    Action actions[ACTION_WINDOW];
    int32_t next_action_frame;
    bool aborted;

    bool ended;
    Closed closed;
};

// What is kept of an event until it is given.
typedef struct PendingEvent {
    SimtraceEventType type;
    SimtraceSeat *seat;
    SimtraceState state;
} PendingEvent;

struct SimtraceClient {
    Uplink link;
    List seats;
    Map open_seats; // by number, until they are closed
    SeatNumber last_number;
    SimtraceSeat *seat_to_free;

    Array(PendingEvent) events;
    size_t events_given;

    Snapshot snapshot; // scratch
    Bytes entry;       // scratch
};

// A listener for Uplink.on_message: updates the seats and queues their events.
void client_on_message(void *object, const Message *message);

// Asks the server for the seat, or to have it back.
void client_seat_announce(SimtraceSeat *seat);

// Sends what the seat was given while it could not, or what a lost connection may have swallowed.
void client_seat_catch_up(SimtraceSeat *seat);

void client_seat_destroy(SimtraceSeat *seat);

// Copies the error for the caller, and is false.
bool client_report(const Error *error, SimtraceError *out);

// Sets the members of `state` that follow from the pawn.
void client_describe_pawn(const PawnState *pawn, const Scene *scene, SimtraceState *state);
