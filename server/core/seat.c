#include "server/core/seat.h"

#include <inttypes.h>
#include <jansson.h>

#include "common/base/clock.h"
#include "common/base/text.h"

static void emit(Seat *seat, SeatEventKind kind)
{
    seat_delegate_broadcast(&seat->on_event, &(SeatEvent){kind, seat});
}

static void close_if_finished(Seat *seat)
{
    if (seat->recording && !seat->recording->finished)
        return;
    emit(seat, SEAT_CLOSED);
    if (seat->recording)
        recording_destroy(seat->recording);
    list_unlink(&seat->set_link);
    seat_delegate_free(&seat->on_event);
    free(seat);
}

static void end_if_recording_failed(Seat *seat)
{
    // Rows are the truth. An episode that only lost images is whole up to where it stops.
    EndReason failure = seat->recording->failure;
    if (failure != END_NONE)
        seat_request_end(seat, (SeatEnding){failure, failure == END_IO_ERROR ? STATUS_INCOMPLETE
                                                                             : STATUS_COMPLETE});
}

static void on_recording_progress(void *object, Recording *recording)
{
    Seat *seat = object;
    // Also once it has ended, since its last batch may wait long for images.
    if (!recording->finished)
        recording_flush_if_due(recording, server_io_now_ns(seat->set->io));
    if (!seat->match) {
        close_if_finished(seat);
        return;
    }
    end_if_recording_failed(seat);
    match_wake(seat->match);
}

static void begin_recording(Seat *seat, const SeatRequest *request)
{
    Match *match = seat->match;
    EpisodeRow episode = {
        .setup = request->setup,
        .layout_seed = match->layout_seed,
        .pawn = seat->pawn,
        .branch_frame = request->branch_frame,
        .spec = {.render_version = request->render_version, .camera = seat->camera},
        .cuts_recorded = true};
    TEXT_COPY(episode.client_name, request->client_name);
    TEXT_COPY(episode.parent_episode_id,
              request->parent_episode_id ? request->parent_episode_id : "");
    TEXT_COPY(episode.match_id, match->match_id);
    TEXT_FORMAT(episode.course_hash, "%016" PRIx64, match->world->course_hash);
    TEXT_FORMAT(episode.layout_hash, "%016" PRIx64, match->layout_hash);
    seat->recording = recording_begin(seat->set->recording_context, &episode, &match->match_log,
                                      bytes_span(&match->scene));
    recording_delegate_bind(&seat->recording->on_progress, on_recording_progress, seat);
}

static void on_script_event(void *object, const ScriptEvent *note)
{
    Seat *seat = object;
    if (script_event_is_for(note, &seat->match->world->pawns.items[seat->pawn]))
        seat_delegate_broadcast(&seat->on_event, &(SeatEvent){SEAT_SCRIPT_EVENT, seat, note});
}

Seat *seat_create(Match *match, PawnId pawn, const SeatRequest *request)
{
    Seat *seat = memory_new(1, sizeof *seat);
    seat->set = match->set;
    seat->match = match;
    seat->pawn = pawn;
    seat->camera = camera_or(request->camera, camera_or(seat->set->config->camera, CAMERA_DEFAULT));
    seat_hand_over(seat, request->lead);
    seat->frame.sim_frame = -1;
    list_append(&seat->set->seats, &seat->set_link);
    list_append(&match->seats, &seat->match_link);
    script_event_delegate_add(&match->on_script_event, on_script_event, seat);
    seat->set->seats_playing++;
    if (!request->unrecorded && !seat->set->config->unrecorded)
        begin_recording(seat, request);
    return seat;
}

void seat_queue_action(Seat *seat, int32_t frame, const Input *input)
{
    if (!seat->match || seat->is_ending)
        return;
    // Nobody has seen a frame that has yet to be played.
    Input clamped = {input->action, MIN(input->seen_world_frame, seat->match->world->frame)};
    input_queue_put(&seat->inputs, frame, &clamped);
    if (!seat->match->realtime_link.list)
        match_wake(seat->match);
}

void seat_queue_recorded(Seat *seat, const Input *input, bool was_filled)
{
    input_queue_put(&seat->inputs, seat->inputs.next_frame, input);
    seat->repeats_filled_frame = was_filled;
    match_wake(seat->match);
}

void seat_hand_over(Seat *seat, int lead)
{
    seat->lead = seat->match->pace == PACE_REALTIME ? MAX(lead, 1) : 1;
    seat->repeats_filled_frame = false;
}

void seat_request_end(Seat *seat, SeatEnding ending)
{
    bool more_urgent = seat->ending.after_queued_actions && !ending.after_queued_actions;
    if (!seat->match || (seat->is_ending && !more_urgent))
        return;
    seat->is_ending = true;
    seat->ending = ending;
    seat->lead = 1;
    match_wake(seat->match);
}

bool seat_is_waiting(const Seat *seat)
{
    return seat->match->world->pawns.items[seat->pawn].is_waiting;
}

bool seat_has_actions(const Seat *seat)
{
    return input_queue_ready(&seat->inputs) >= seat->lead;
}

// Pausing

void seat_request_pause(Seat *seat, int32_t frame)
{
    if (!seat->match || seat->match->pace != PACE_REALTIME)
        return;
    seat->pause.is_asked = true;
    seat->pause.frame = MIN(frame, seat->inputs.next_frame + ACTION_WINDOW);
}

static void begin_pause(Seat *seat, int64_t now_ns)
{
    seat->pause.has_begun = true;
    seat->pause.begun_ns = now_ns;
    // A filled frame would repeat the movement, as if the keys were still held.
    seat->inputs.last.action = (Action){0};
    seat_delegate_broadcast(&seat->on_event, &(SeatEvent){SEAT_PAUSED, seat});
}

static void end_pause(Pause *pause, int64_t now_ns)
{
    if (pause->has_begun) {
        pause->has_pending_event = true;
        pause->duration_ms = (now_ns - pause->begun_ns) / NS_PER_MS;
    }
    pause->has_begun = false;
}

bool seat_update_pause(Seat *seat)
{
    Pause *pause = &seat->pause;
    if (!pause->is_asked || seat_is_waiting(seat))
        return false;
    int64_t now_ns = server_io_now_ns(seat->set->io);
    bool is_solo = seat->match->size <= 1;
    bool is_reached = seat->inputs.next_frame >= pause->frame;
    if (!is_reached || (is_solo ? seat_has_actions(seat) : input_queue_ready(&seat->inputs) > 0)) {
        end_pause(pause, now_ns);
        pause->is_asked = !is_reached;
        return false;
    }
    if (!pause->has_begun)
        begin_pause(seat, now_ns);
    else if (now_ns - pause->begun_ns >= PAUSE_MAX_S * NS_PER_S)
        seat_request_end(seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE});
    return is_solo;
}

// Emits the `pause` event of the first frame after one.
static void record_pause_event(Seat *seat)
{
    if (!seat->pause.has_pending_event)
        return;
    seat->pause.has_pending_event = false;
    char data[64];
    TEXT_FORMAT(data, "{\"duration_ms\":%" PRId64 "}", seat->pause.duration_ms);
    script_event_delegate_broadcast(
        &seat->match->world->on_script_event,
        &(ScriptEvent){seat->pawn, SCRIPT_EVENT_PAUSE, data, -1, PAWN_NONE});
}

void seat_replay_pause(Seat *seat, const EventRow *event)
{
    if (!text_equal(event->event, SCRIPT_EVENT_PAUSE))
        return;
    json_t *data = json_loads(event->data, 0, NULL);
    seat->pause.has_pending_event = true;
    seat->pause.duration_ms = json_integer_value(json_object_get(data, "duration_ms"));
    json_decref(data);
}

// Stepping

Input seat_take_input(Seat *seat)
{
    Input input;
    seat->frame.filled = !input_queue_take(&seat->inputs, &input) || seat->repeats_filled_frame;
    seat->filled_frames += seat->frame.filled;
    seat->frame.action = input.action;
    seat->frame.seen_world_frame = input.seen_world_frame;
    return input;
}

void seat_record_frame(Seat *seat)
{
    const World *world = seat->match->world;
    const Pawn *pawn = &world->pawns.items[seat->pawn];
    FrameRow *frame = &seat->frame;
    record_pause_event(seat);
    frame->sim_frame = pawn->frame;
    frame->state = pawn->state;
    frame->goal_relative_cm = pawn_goal_relative_cm(&pawn->state, &world->scene);
    frame->collision = pawn->collision;
    frame->cut = pawn->cut_frame == world->frame;
    frame->steered = pawn->is_steered;
    frame->applied = pawn->is_steered ? pawn->action : (Action){0};
    frame->reward = pawn->reward;
    seat->total_reward += pawn->reward;
    frame->rewind_frames = pawn->rewind_frames;
    frame->health = pawn->health;
    frame->state_hash = world->state_hash;
    if (seat->recording)
        seat->stored_row = recording_add_frame(seat->recording, frame);
}

void seat_finish_frame(Seat *seat, double frame_time_ms, int64_t now_ns)
{
    if (seat->recording) {
        seat->stored_row->frame_time_ms = frame_time_ms;
        recording_flush_if_due(seat->recording, now_ns);
        end_if_recording_failed(seat);
    }
    emit(seat, SEAT_STEPPED);
}

// Where a record is followed, it is the record that ends pawns.
static void take_pawn_out(const Seat *seat)
{
    WorldRunner *world_runner = &seat->match->world_runner;
    if (!world_runner->is_shared)
        world_end_pawn(world_runner->world, seat->pawn, END_MANUAL_ABORT);
    else if (!world_runner->record)
        world_runner_leave(world_runner, seat->pawn);
}

void seat_leave_if_ended(Seat *seat)
{
    World *world = seat->match->world;
    EndReason natural_end = world->pawns.items[seat->pawn].end_reason;
    if (natural_end != END_NONE)
        seat->ending = (SeatEnding){natural_end, STATUS_COMPLETE};
    else if (seat->is_ending &&
             !(seat->ending.after_queued_actions && input_queue_ready(&seat->inputs)))
        take_pawn_out(seat);
    else
        return;

    seat->result = natural_end != END_NONE ? world->pawns.items[seat->pawn].ending
                                           : (Ending){seat->ending.reason};
    emit(seat, SEAT_LEAVING);
    if (seat->recording && seat->match->world_runner.is_shared)
        array_push(&seat->match->departed, text_duplicate(seat->recording->episode.episode_id));
    list_unlink(&seat->match_link);
    script_event_delegate_remove_all(&seat->match->on_script_event, seat);
    seat->match = NULL;
    seat->set->seats_playing--;
    if (seat->recording)
        recording_end(seat->recording, &seat->result, seat->ending.status);
    emit(seat, SEAT_ENDED);
    close_if_finished(seat);
}
