// The structs behind SimtraceBatch, and what the files of this folder share.
#pragma once

#include "client/batch/match_bots.h"
#include "client/batch/step_log.h"
#include "client/bot/bot_expert.h"
#include "client/lib/client.h"

typedef struct Replay Replay;

// The user data of a seat and of its match's bots, until they leave the slot.
typedef struct Slot {
    Expert *expert; // once it has been asked
    MatchBots bots;
    double reward;       // since the previous result
    int32_t frame;       // of the newest state
    double total_reward; // at that frame
    bool was_shown;      // a result has been given for its episode, so it may act
    bool is_closed;      // the seat is kept only to be drawn
    Bytes events;        // those of the latest result, as terminated JSON; or empty
    StepLog log;
    bool has_expert_query; // in its present state
    bool is_unrestored;    // the server has refused one of its restored seats
    Replay *replay;        // until it has played a history to its end
} Slot;

struct SimtraceBatch {
    SimtraceClient *client;
    SimtracePainter *painter;
    SimtraceBatchOptions options;
    Slot *slots;
    SimtraceSeat **seats;       // by slot; NULL while it is empty
    SimtraceSeat *layout_query; // until it is answered
    Closed layout_answer;
    int found_match_size;
    char found_scenario[NAME_SIZE];
    bool has_bots;
    SimtraceSeat *button_query; // until its world is known
    ButtonSet found_buttons;
    ObservationSet found_observations;
    int replay_count;
    int64_t last_state_number;
    Array(int64_t) dropped_states; // that the server has yet to be told of
};

// As simtrace_batch_open. It takes ownership of the transport, or with NULL connects to `server`.
SimtraceBatch *batch_open(const SimtraceConnectOptions *server, Transport *transport,
                          const SimtraceBatchOptions *options, SimtraceError *error);

// Aborts its episodes, and leaves it empty.
void batch_clear_slot(SimtraceBatch *batch, int slot);
// simtrace_batch_join, or the same with bots. `repeats` has an item for the slot's seat and then
// for each bot, as client_join takes it, or is NULL.
bool batch_join(SimtraceBatch *batch, int slot, const SimtraceJoinOptions *options, bool with_bots,
                const BranchPoint *repeats, SimtraceError *error);

// Acts for the frames of one step, and logs it.
bool batch_play(const SimtraceBatch *batch, int slot, LoggedStep step, SimtraceError *error);
// The expert remembers what it has been asked, so that is logged too.
BotInput batch_ask_expert(const SimtraceBatch *batch, int slot);

// The events of the slot's latest result go back to the seat, for the next.
void batch_return_events(const Slot *slot, SimtraceSeat *seat);

// Whether the slot has the result of its latest action.
bool batch_has_answered(const SimtraceBatch *batch, int slot);
SimtraceProgress batch_wait_until(SimtraceBatch *batch, bool (*is_done)(const SimtraceBatch *),
                                  SimtraceError *error);

// Aborts the join that asks for a world's buttons, if one is open.
void batch_end_button_query(SimtraceBatch *batch);

// Tells the server which of its saved states are no longer needed.
void batch_send_dropped_states(SimtraceBatch *batch);
