// Handles the server's messages. Duplicates after a reconnect are dropped, and so are messages
// about a seat that has closed.
#include "client/lib/client.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "proto/messages/mover_history.h"
#include "proto/messages/state_messages.h"

static SimtraceSeat *find_seat(const SimtraceClient *client, SeatNumber number)
{
    return map_get(&client->open_seats, (uint64_t)number);
}

static void queue_event(SimtraceSeat *seat, SimtraceEventType type)
{
    array_push(&seat->client->events, (PendingEvent){type, seat, seat->state});
}

static void on_welcome(SimtraceClient *client)
{
    download_reset(&client->download);
    client->study_state.is_known = false;
    list_for_each (seat, &client->seats, SimtraceSeat, link)
        if (find_seat(client, seat->join.seat))
            client_seat_send_join(seat);
}

static bool on_scenarios(SimtraceClient *client, const Message *message, Error *error)
{
    ScenarioList list = {0};
    if (!message_read(message, &MESSAGE_SCENARIOS, &list, error))
        return false;
    client->scenario_names.count = 0;
    bytes_append(&client->scenario_names, list.names.data, list.names.size);
    array_push(&client->scenario_names, '\0');
    return true;
}

static bool on_joined(SimtraceClient *client, const Message *message, Error *error)
{
    // A server that does not say has only the first versions.
    Joined joined = {.sim_version = 1, .render_version = 1};
    if (!message_read(message, &MESSAGE_JOINED, &joined, error))
        return false;
    SimtraceSeat *seat = find_seat(client, joined.seat);
    if (!seat || seat->has_joined)
        return true;
    // One that gives no field of view has ignored the one that was asked for.
    if (joined.camera.fov_deg == 0 &&
        camera_or(seat->join.camera, CAMERA_DEFAULT).fov_deg != CAMERA_FOV_DEFAULT_DEG)
        return error_failed(error,
                            "the server records only at a field of view of %g degrees. Upgrade it",
                            CAMERA_FOV_DEFAULT_DEG);
    joined.camera = camera_or(joined.camera, CAMERA_DEFAULT);
    if (!camera_is_possible(joined.camera))
        return error_failed(error, "the server gave an impossible fov_deg, %g",
                            joined.camera.fov_deg);
    seat->has_joined = true;
    seat->joined = joined;
    seat->joined.scene = seat->joined.buttons = seat->joined.observations = (Span){0};
    if (!client_seat_declare_observations(seat, joined.observations, error))
        return false;
    seat->joined.movers = (Span){0};
    if (joined.movers.size > 0 && !mover_history_read(joined.movers, &seat->mover_history, error))
        return false;
    if (joined.buttons.size > 0) {
        seat->buttons = memory_new(1, sizeof *seat->buttons);
        if (!button_set_read(joined.buttons, seat->buttons, error))
            return false;
    }
    if (!scene_decode(joined.scene, &client->download.assets, &seat->scene, error))
        return false;
    scene_index(&seat->scene);
    return true;
}

static bool on_restored(SimtraceClient *client, const Message *message, Error *error)
{
    Restored restored = {0};
    if (!message_read(message, &MESSAGE_RESTORED, &restored, error))
        return false;
    SimtraceSeat *seat = find_seat(client, restored.seat);
    if (seat && client_seat_is_restoring(seat)) {
        TEXT_COPY(seat->joined.token, restored.token);
        queue_event(seat, SIMTRACE_EVENT_STATE);
    }
    return true;
}

// All but what follows from the pawn.
static void describe_step(const Step *step, SimtraceState *state)
{
    state->frame = step->sim_frame;
    state->last = step->last;
    state->filled = step->filled;
    state->collision = step->collision;
    state->reward = step->reward;
    state->state_hash = step->state_hash;
    state->shots_fired = step->shots_fired;
    state->shots_hit = step->shots_hit;
    state->last_shot_actor = step->last_shot_actor;
    state->filled_frames = step->filled_frames;
    state->early_frames = step->early_frames;
    state->total_reward = step->total_reward;
}

static void keep_snapshot(Snapshot *latest_snapshot, const Snapshot *snapshot)
{
    latest_snapshot->world_frame = snapshot->world_frame;
    latest_snapshot->pawns.count = 0;
    array_for_each (pawn, &snapshot->pawns)
        array_push(&latest_snapshot->pawns, *pawn);
    memcpy(latest_snapshot->scores, snapshot->scores, sizeof latest_snapshot->scores);
}

static bool on_step(SimtraceSeat *seat, const Step *step, const Snapshot *snapshot, Error *error)
{
    if (!seat->has_state || step->sim_frame > seat->state.frame) {
        const PawnState *pawn = snapshot_find_pawn(snapshot, seat->joined.pawn);
        if (!pawn)
            return error_input(error, "a snapshot lacks its own pawn");
        if (scene_compact(&seat->scene))
            extrapolator_remove_absent(&seat->extrapolator, &seat->scene);
        client_seat_extrapolate(seat, step->sim_frame, snapshot);
        // A realtime step may overtake the offer of an asset that it names. It then counts as lost.
        if (!snapshot_apply(snapshot, &seat->scene, &seat->client->download.assets)) {
            extrapolator_remove_absent(&seat->extrapolator, &seat->scene);
            if (!step->last)
                return true;
        }
        if (!client_seat_update_task(seat, step, error))
            return false;
        bool takes_over = seat->is_resumed && !seat->has_state;
        seat->has_state = true;
        seat->pawn = *pawn;
        keep_snapshot(&seat->latest_snapshot, snapshot);
        describe_step(step, &seat->state);
        client_state_from_pawn(pawn, &seat->scene, &seat->state);
        seat->seen_world_frame = snapshot->world_frame;
        if (takes_over)
            client_seat_take_over(seat);
        client_seat_reconcile(seat);
        client_seat_on_timing_report(seat, step);
        queue_event(seat, SIMTRACE_EVENT_STATE);
    }
    if (!seat->is_synced)
        client_seat_resend(seat);
    return true;
}

static bool on_steps(SimtraceClient *client, const Message *message, Error *error)
{
    client_prefetch_steps(client, message->body);
    bool failed = false;
    for (Cursor entries = cursor_over(message->body, &failed); entries.remaining > 0;) {
        Step step;
        if (!step_read(&entries, &step, &client->snapshot, error))
            return false;
        SimtraceSeat *seat = find_seat(client, step.seat);
        if (seat && seat->has_joined && !seat->ended &&
            !on_step(seat, &step, &client->snapshot, error))
            return false;
    }
    return !failed || error_input(error, "the body of a steps message must be an array");
}

static bool on_script_event(SimtraceClient *client, const Message *message, Error *error)
{
    SeatScriptEvent note = {0};
    if (!message_read(message, &MESSAGE_NOTE, &note, error))
        return false;
    SimtraceSeat *seat = find_seat(client, note.seat);
    if (!seat)
        return true;
    Bytes texts = {0};
    bytes_append(&texts, note.event, strlen(note.event) + 1);
    bytes_append(&texts, note.data.data, note.data.size);
    array_push(&texts, '\0');
    array_push(&client->events,
               (PendingEvent){SIMTRACE_EVENT_NOTE, seat, seat->state, (char *)texts.items});
    return true;
}

static bool on_script_error(SimtraceClient *client, const Message *message, Error *error)
{
    ScriptFailure failure = {0};
    if (!message_read(message, &MESSAGE_SCRIPT_ERROR, &failure, error))
        return false;
    SimtraceSeat *seat = find_seat(client, failure.seat);
    if (seat && !seat->script_failure)
        seat->script_failure = memory_copy(&failure, sizeof failure);
    return true;
}

static bool on_ended(SimtraceClient *client, const Message *message, Error *error)
{
    Ended ended = {0};
    if (!message_read(message, &MESSAGE_ENDED, &ended, error))
        return false;
    SimtraceSeat *seat = find_seat(client, ended.seat);
    if (seat && !seat->ended) {
        seat->ended = true;
        TEXT_COPY(seat->closed.end_reason, ended.end_reason);
        seat->closed.success = ended.success;
        queue_event(seat, SIMTRACE_EVENT_ENDED);
    }
    return true;
}

static bool on_closed(SimtraceClient *client, const Message *message, Error *error)
{
    Closed closed = {0};
    if (!message_read(message, &MESSAGE_CLOSED, &closed, error))
        return false;
    SimtraceSeat *seat = find_seat(client, closed.seat);
    if (seat) {
        seat->ended = true;
        seat->closed = closed;
        map_remove(&client->open_seats, (uint64_t)closed.seat);
        queue_event(seat, SIMTRACE_EVENT_CLOSED);
    }
    return true;
}

// One of the deferred messages may start the next download, which defers the rest again.
static bool on_chunk(SimtraceClient *client, const Message *message, Error *error)
{
    Download *download = &client->download;
    if (!download_on_chunk(download, message, &client->link.send_buffer, error))
        return false;
    if (download_is_busy(download))
        return true;
    Download held = {.waiting = download->waiting};
    download->waiting = (Download){0}.waiting;
    download->waiting_bytes = 0;
    array_for_each (bytes, &held.waiting) {
        Message earlier;
        if (message_parse(&earlier, bytes_span(bytes), error)) {
            client_on_message(client, &earlier);
            message_free(&earlier);
        }
    }
    download_free(&held);
    return true;
}

void client_on_message(void *object, const Message *message)
{
    SimtraceClient *client = object;
    Error error;
    // A type that this version does not know is ignored, which lets later servers add some.
    bool ok = true;
    if (message_is(message, &MESSAGE_WELCOME))
        on_welcome(client);
    else if (message_is(message, &MESSAGE_CHUNK))
        ok = on_chunk(client, message, &error);
    else if (download_is_busy(&client->download))
        ok = download_defer_message(&client->download, message, &error);
    else if (message_is(message, &MESSAGE_STEPS))
        ok = on_steps(client, message, &error);
    else if (message_is(message, &MESSAGE_JOINED))
        ok = on_joined(client, message, &error);
    else if (message_is(message, &MESSAGE_RESTORED))
        ok = on_restored(client, message, &error);
    else if (message_is(message, &MESSAGE_ENDED))
        ok = on_ended(client, message, &error);
    else if (message_is(message, &MESSAGE_CLOSED))
        ok = on_closed(client, message, &error);
    else if (message_is(message, &MESSAGE_NOTE))
        ok = on_script_event(client, message, &error);
    else if (message_is(message, &MESSAGE_SCRIPT_ERROR))
        ok = on_script_error(client, message, &error);
    else if (message_is(message, &MESSAGE_SCENARIOS))
        ok = on_scenarios(client, message, &error);
    else if (message_is(message, &MESSAGE_ASSET))
        ok = download_on_offer(&client->download, message, &client->link.send_buffer, &error);
    else
        ok = study_state_on_message(&client->study_state, message, &error);
    if (!ok)
        server_connection_fail(&client->link, &error);
}
