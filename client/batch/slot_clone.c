// Clones of a match's slots. A clone holds the client's side: the seats, the bots and the expert.
// The server keeps the world under the clone's number, if it can.
#include "client/batch/slot_history.h"
#include "common/base/unshare.h"
#include "common/sim/world.h"
#include "proto/messages/state_messages.h"

// So that a message stays below CLIENT_MESSAGE_MAX_BYTES.
#define DROPPED_STATES_PER_MESSAGE 4096

typedef struct SlotCopy {
    Slot slot;
    SimtraceSeat *seat;
    int64_t hash; // for its history
} SlotCopy;

struct SimtraceClone {
    int64_t number; // 0 if the server was not asked to save it
    bool is_running;
    Bytes history; // the latest that was asked for
    int count;
    SlotCopy copies[];
};

static SlotCopy copy_slot(Slot *slot, const SimtraceSeat *seat)
{
    StepLog log = step_log_copy(&slot->log);
    SlotCopy copy = {*slot, client_seat_copy(seat)};
    copy.slot.log = log;
    copy.slot.expert = slot->expert ? expert_copy(slot->expert) : NULL;
    match_bots_unshare(&copy.slot.bots);
    copy.slot.events = (Bytes){0};
    copy.slot.reward = 0;
    copy.slot.was_shown = false;
    batch_return_events(slot, copy.seat);
    return copy;
}

static bool can_send(const SimtraceBatch *batch)
{
    return batch->client->link.state == SERVER_CONNECTION_UP &&
           batch->client->link.welcome.saves_states;
}

static bool is_settled(const SimtraceBatch *batch, int index)
{
    const SimtraceSeat *seat = batch->seats[index];
    const Slot *slot = &batch->slots[index];
    if (!seat || slot->is_unrestored)
        return true;
    bool has_result = seat->state.last || client_seat_is_restoring(seat)
                          ? slot->is_closed
                          : batch_has_answered(batch, index);
    return has_result && !slot->replay && match_bots_have_caught_up(&slot->bots, seat);
}

static bool are_all_settled(const SimtraceBatch *batch)
{
    for (int slot = batch->options.slots - 1; slot >= 0; slot--)
        if (!is_settled(batch, slot))
            return false;
    return true;
}

SimtraceProgress simtrace_batch_settle(SimtraceBatch *batch, SimtraceError *error)
{
    SimtraceProgress progress = batch_wait_until(batch, are_all_settled, error);
    for (int slot = 0; progress == SIMTRACE_DONE && slot < batch->options.slots; slot++)
        if (batch->slots[slot].is_unrestored)
            batch_clear_slot(batch, slot);
    return progress;
}

static bool has_slots(const SimtraceBatch *batch, int first, int count)
{
    return first >= 0 && count >= 1 && count <= MATCH_SEATS_MAX &&
           first <= batch->options.slots - count;
}

static bool check_can_clone(const SimtraceBatch *batch, int first, int count, Error *error)
{
    if (!has_slots(batch, first, count))
        return error_input(error, "the batch has no such slots");
    for (int slot = first; slot < first + count; slot++) {
        const SimtraceSeat *seat = batch->seats[slot];
        if (!seat || !seat->has_state || (seat->ended && !seat->state.last))
            return error_input(error, "no episode is running. Start one first");
        if (!is_settled(batch, slot))
            return error_input(error, "the batch has yet to settle. Wait for it first");
        if (simtrace_seat_match_size(seat) != count + (int)batch->slots[slot].bots.count ||
            !text_equal(seat->join.setup.match_name, batch->seats[first]->join.setup.match_name))
            return error_input(error, "a match that other clients play in cannot be cloned. Let "
                                      "bots fill it, or play every pawn");
    }
    return true;
}

SimtraceClone *simtrace_batch_clone(SimtraceBatch *batch, int first, int count,
                                    SimtraceError *error)
{
    Error problem;
    if (!check_can_clone(batch, first, count, &problem)) {
        client_error_to_public(&problem, error);
        return NULL;
    }
    SimtraceClone *clone = memory_new(1, sizeof *clone + (size_t)count * sizeof *clone->copies);
    clone->count = count;
    const SimtraceSeat *running = NULL;
    for (int i = 0; i < count; i++) {
        const SimtraceSeat *seat = batch->seats[first + i];
        clone->copies[i] = copy_slot(&batch->slots[first + i], seat);
        clone->copies[i].hash = history_hash(seat);
        running = seat->ended ? running : seat;
    }
    clone->is_running = running != NULL;
    if (running && can_send(batch)) {
        clone->number = ++batch->last_state_number;
        send_buffer_send(&batch->client->link.send_buffer, &MESSAGE_SAVE,
                         &(SaveState){clone->number, running->join.seat});
    }
    return clone;
}

// The seats of one match that the server is to take up.
typedef struct RunningSeats {
    SimtraceSeat *items[WORLD_PAWNS_MAX];
    int count;
} RunningSeats;

static void adopt_seat(SimtraceBatch *batch, int slot, SimtraceSeat *seat, RunningSeats *running)
{
    seat->user_data = &batch->slots[slot];
    list_append(&batch->client->seats, &seat->link);
    if (seat->ended)
        seat->join.seat = ++batch->client->last_number;
    else
        running->items[running->count++] = seat;
}

static int compare_pawns(const void *a, const void *b)
{
    return (*(SimtraceSeat *const *)a)->joined.pawn - (*(SimtraceSeat *const *)b)->joined.pawn;
}

static void send_restore(SimtraceClient *client, int64_t number, RunningSeats *running)
{
    RestoreState request = {number, client->last_number + 1, running->count, client->wants_events};
    qsort((void *)running->items, (size_t)running->count, sizeof(SimtraceSeat *), compare_pawns);
    for (int i = 0; i < running->count; i++) {
        SimtraceSeat *seat = running->items[i];
        seat->join.seat = ++client->last_number;
        seat->joined.token[0] = '\0';
        seat->is_synced = true;
        map_put(&client->open_seats, (uint64_t)seat->join.seat, seat);
    }
    send_buffer_send(&client->link.send_buffer, &MESSAGE_RESTORE, &request);
}

// Bots stand still once the player's episode has ended, so then they need no seats.
static void retire_bots(MatchBots *bots)
{
    array_for_each (bot, bots) {
        SimtraceSeat *seat = bot->seat;
        if (seat) {
            match_bots_remove(bots, seat);
            client_seat_destroy(seat);
        }
    }
}

void simtrace_batch_restore(SimtraceBatch *batch, int first, SimtraceClone *clone)
{
    if (!has_slots(batch, first, clone->count))
        return;
    for (int slot = first; slot < first + clone->count; slot++)
        batch_clear_slot(batch, slot);
    if (clone->is_running && !(clone->number && can_send(batch)))
        return;
    RunningSeats running = {.count = 0};
    for (int slot = first; slot < first + clone->count; slot++) {
        SlotCopy *saved = &clone->copies[slot - first];
        SlotCopy copy = copy_slot(&saved->slot, saved->seat);
        if (!clone->is_running)
            retire_bots(&copy.slot.bots);
        batch->slots[slot] = copy.slot;
        batch->seats[slot] = copy.seat;
        adopt_seat(batch, slot, copy.seat, &running);
        array_for_each (bot, &copy.slot.bots)
            if (bot->seat)
                adopt_seat(batch, slot, bot->seat, &running);
    }
    if (clone->is_running)
        send_restore(batch->client, clone->number, &running);
}

const void *simtrace_clone_history(SimtraceClone *clone, int index, size_t *size)
{
    clone->history.count = 0;
    if (index >= 0 && index < clone->count)
        history_write(&clone->copies[index].slot, clone->copies[index].seat,
                      clone->copies[index].hash, &clone->history);
    *size = clone->history.count;
    return clone->history.items;
}

void simtrace_clone_free(SimtraceClone *clone, SimtraceBatch *batch)
{
    if (!clone)
        return;
    if (batch && clone->number)
        array_push(&batch->dropped_states, clone->number);
    for (SlotCopy *copy = clone->copies; copy < clone->copies + clone->count; copy++) {
        if (copy->slot.expert)
            expert_destroy(copy->slot.expert);
        match_bots_free_copies(&copy->slot.bots);
        step_log_free(&copy->slot.log);
        client_seat_destroy(copy->seat);
    }
    array_free(&clone->history);
    free(clone);
}

// A lost connection has taken its states with it.
void batch_send_dropped_states(SimtraceBatch *batch)
{
    Bytes *numbers = &batch->client->entry;
    while (batch->dropped_states.count > 0 && can_send(batch)) {
        size_t count = MIN(batch->dropped_states.count, DROPPED_STATES_PER_MESSAGE);
        numbers->count = 0;
        wire_put_array(numbers, count);
        while (count-- > 0)
            wire_put_int(numbers, batch->dropped_states.items[--batch->dropped_states.count]);
        send_buffer_send(&batch->client->link.send_buffer, &MESSAGE_FORGET,
                         &(ForgetStates){bytes_span(numbers)});
    }
    batch->dropped_states.count = 0;
}
