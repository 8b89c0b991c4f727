// Control of one pawn, and its episode. A seat does not know what drives it: a network client and a
// replay both queue actions and listen to `on_event`.
#pragma once

#include "server/core/input_queue.h"
#include "server/core/match.h"
#include "server/core/recording.h"

typedef struct Seat Seat;

// A realtime seat whose player has stopped playing for a while. A solo world stands still once it
// has played the actions that were sent, and starts again as it first did, when `lead` more have
// come. A shared world goes on, and fills the seat's frames. A zeroed one is no pause.
typedef struct Pause {
    bool is_asked, has_begun;
    int32_t frame; // the first that the player gave no action for
    int64_t begun_ns;
    bool has_pending_event; // one has ended, and the next frame is to say so
    int64_t duration_ms;
} Pause;

typedef enum SeatEventKind {
    SEAT_SCRIPT_EVENT, // `note` is for it, in the step that is about to be reported
    SEAT_STEPPED,      // `frame` is new
    SEAT_PAUSED,       // its pause has begun, after `frame`
    SEAT_LEAVING,      // it is about to leave its match; a listener may change `ending.status`
    SEAT_ENDED,        // it has left its match
    SEAT_CLOSED,       // its recording is finished; the seat is freed when the listeners return
} SeatEventKind;

typedef struct SeatEvent {
    SeatEventKind kind;
    Seat *seat;
    const ScriptEvent *note;
} SeatEvent;

DECLARE_MULTICAST_DELEGATE(SeatDelegate, seat_delegate, const SeatEvent)

typedef struct SeatRequest {
    EpisodeSetup setup;
    const char *client_name;
    const char *parent_episode_id;
    int lead; // actions that a realtime world waits for before it starts
    int32_t branch_frame;
    bool unrecorded;
    int32_t render_version; // its parent's or its study's, or 0 for the newest
    CameraDef camera;       // zero for the server's
} SeatRequest;

// How a seat is to end, short of its world ending it.
typedef struct SeatEnding {
    EndReason reason;
    Status status;
    bool after_queued_actions;
} SeatEnding;

struct Seat {
    MatchSet *set;
    Link set_link, match_link;
    Match *match; // NULL once it has ended
    PawnId pawn;
    int lead;
    Pause pause;
    bool repeats_filled_frame; // the next action was made up by a server when it was first played
    FrameRow frame;            // the latest; its sim_frame is -1 before the first
    int32_t filled_frames;
    double total_reward;
    FrameRow *stored_row; // during a step
    Recording *recording; // NULL if it is not recorded
    CameraDef camera;     // its client draws with this, also if it is not recorded
    bool is_stalled;      // its lockstep match no longer waits for it, and it is sent no steps
    bool is_ending;
    SeatEnding ending;
    Ending result; // once it has left its match
    SeatDelegate on_event;
    InputQueue inputs; // last, since a step reads little of it
};

// For a pawn that has just been added to the match. The caller listens to `on_event`.
Seat *seat_create(Match *match, PawnId pawn, const SeatRequest *request);

// Ignores one that is late, repeated or beyond the window.
void seat_queue_action(Seat *seat, int32_t frame, const Input *input);

// Gives the next frame's input as it was recorded.
void seat_queue_recorded(Seat *seat, const Input *input, bool was_filled);
// A client takes over from a recording.
void seat_hand_over(Seat *seat, int lead);

// Takes effect between steps. The first request stands, unless a later one is more urgent.
void seat_request_end(Seat *seat, SeatEnding ending);

// Does nothing to a lockstep seat, whose world waits in any case.
void seat_request_pause(Seat *seat, int32_t frame);

// Has the next frame repeat a recorded event, if that is a pause.
void seat_replay_pause(Seat *seat, const EventRow *event);

// For the scheduler.

// Call before each tick. Begins or ends the seat's pause, and ends the episode if that has lasted
// PAUSE_MAX_S. Returns whether the world must stand still.
bool seat_update_pause(Seat *seat);

// Whether its pawn has yet to enter a shared world.
bool seat_is_waiting(const Seat *seat);
// Enough to start, or in lockstep to take a step.
bool seat_has_actions(const Seat *seat);
Input seat_take_input(Seat *seat);
void seat_record_frame(Seat *seat);
void seat_finish_frame(Seat *seat, double frame_time_ms, int64_t now_ns);
// May free the seat.
void seat_leave_if_ended(Seat *seat);
