#include "server/core/replay_verifier.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/store/statement.h"

static bool has_parent(const ReplayVerifier *verifier)
{
    return replay_verifier_parent(verifier)->episode_id[0] != '\0';
}

// The one that is to be played next, or NULL if the window lacks it.
static const FrameRow *next_frame(const ReplayVerifier *verifier)
{
    const FrameRows *frames = &verifier->record->window.rows.frames;
    size_t index =
        frames->count ? (size_t)(verifier->frames_played - frames->items[0].sim_frame) : 0;
    return index < frames->count ? &frames->items[index] : NULL;
}

static void diverge(ReplayVerifier *verifier, int32_t frame, const char *column)
{
    if (verifier->first_divergent_frame < 0 || frame < verifier->first_divergent_frame) {
        verifier->first_divergent_frame = frame;
        verifier->divergent_column = column;
    }
}

static void compare_rows(ReplayVerifier *verifier, int32_t frame, const Field *fields,
                         const void *recorded, const void *played)
{
    for (const Field *field = fields; field->name; field++)
        if (!field_is_equal(field, recorded, played) &&
            episode_has_column(replay_verifier_parent(verifier), field))
            diverge(verifier, frame, field->name);
}

static void compare_start(ReplayVerifier *verifier, const Seat *seat)
{
    verifier->played = *replay_verifier_parent(verifier);
    verifier->played.start = verifier->world->pawns.items[seat->pawn].state;
    TEXT_FORMAT(verifier->played.course_hash, "%016" PRIx64, verifier->world->course_hash);
    verifier->played.spec.buttons = verifier->world->buttons;
    verifier->played.spec.observations = verifier->world->observations;
    compare_rows(verifier, 0, EPISODE_FIELDS, replay_verifier_parent(verifier), &verifier->played);
    verifier->played.total_reward = 0;
}

static void compare_frame(ReplayVerifier *verifier, const Seat *seat)
{
    FrameRow played = seat->frame;
    const FrameRow *recorded = next_frame(verifier);
    const Pawn *pawn = &verifier->world->pawns.items[seat->pawn];
    verifier->frames_compared += has_parent(verifier) || recorded->state_hash != 0;
    if (has_parent(verifier)) {
        played.frame_time_ms = recorded->frame_time_ms;
        if (!replay_verifier_parent(verifier)->cuts_recorded)
            frame_clear_cut_and_steering(&played);
        compare_rows(verifier, played.sim_frame, FRAME_FIELDS, recorded, &played);
        verifier->played.total_reward += played.reward;
        verifier->played.team = pawn->team;
        verifier->played.shots_fired = pawn->shots_fired;
        verifier->played.shots_hit = pawn->shots_hit;
    } else if (recorded->state_hash != 0 && recorded->state_hash != played.state_hash) {
        diverge(verifier, played.sim_frame, "state_hash");
    }
}

// Compares the events that have been played since the last call with those recorded up to the
// frame.
static void compare_events(ReplayVerifier *verifier, int32_t last_frame)
{
    const RowBatch *rows = &verifier->record->window.rows;
    size_t first = verifier->next_event, played_count = verifier->played_rows.events.count;
    while (verifier->next_event < rows->events.count &&
           rows->events.items[verifier->next_event].sim_frame <= last_frame)
        verifier->next_event++;
    size_t recorded_count = verifier->next_event - first;
    for (size_t i = 0; has_parent(verifier) && i < MAX(recorded_count, played_count); i++) {
        const EventRow *recorded = i < recorded_count ? &rows->events.items[first + i] : NULL;
        const EventRow *played = i < played_count ? &verifier->played_rows.events.items[i] : NULL;
        int32_t frame =
            MIN(recorded ? recorded->sim_frame : INT32_MAX, played ? played->sim_frame : INT32_MAX);
        bool are_both = recorded && played && recorded->sim_frame == played->sim_frame;
        const EventRow *either = played ? played : recorded;
        if (either && event_is_task_row(either) &&
            !(are_both && fields_are_equal(EVENT_FIELDS, recorded, played)))
            diverge(verifier, MAX(frame, 0), "observations");
        else if (are_both)
            compare_rows(verifier, MAX(frame, 0), EVENT_FIELDS, recorded, played);
        else
            diverge(verifier, MAX(frame, 0), "event");
    }
    row_batch_clear(&verifier->played_rows);
}

void replay_verifier_conclude(ReplayVerifier *verifier, const Ending *ending)
{
    const FrameRow *unplayed = next_frame(verifier);
    if (unplayed && (has_parent(verifier) || unplayed->state_hash != 0))
        diverge(verifier, verifier->frames_played, "sim_frame");
    if (!has_parent(verifier))
        return;
    compare_events(verifier, INT32_MAX);
    // An end that came from outside is not among the inputs, and a crash can lose a natural one.
    if (end_reason_is_natural(replay_verifier_parent(verifier)->ending.reason))
        verifier->played.ending = *ending;
    verifier->played.frame_count = verifier->frames_played;
    compare_rows(verifier, verifier->frames_played - 1, EPISODE_FIELDS,
                 replay_verifier_parent(verifier), &verifier->played);
}

DivergenceHint replay_verifier_hint(const ReplayVerifier *verifier)
{
    DivergenceHint hint = {0};
    const char *recorded = replay_verifier_parent(verifier)->lua_version;
    if (recorded[0] && !text_equal(recorded, script_lua_version()))
        TEXT_FORMAT(hint.text, "It was recorded with Lua %s, and this server has Lua %s", recorded,
                    script_lua_version());
    return hint;
}

static void on_shot(void *object, const Shot *shot)
{
    ReplayVerifier *verifier = object;
    if (shot->shooter->id == verifier->seat->pawn)
        event_rows_add_shot(&verifier->played_rows, &verifier->world->scene, shot);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    ReplayVerifier *verifier = object;
    if (event->kind == SEAT_STEPPED) {
        compare_frame(verifier, event->seat);
        task_log_add_frame(&verifier->task_log, verifier->world, event->seat->pawn,
                           &verifier->played_rows);
        compare_events(verifier, verifier->frames_played++);
    } else if (event->kind == SEAT_SCRIPT_EVENT) {
        event_rows_add_script_event(&verifier->played_rows, verifier->world, event->seat->pawn,
                                    event->note);
    } else if (event->kind == SEAT_ENDED) {
        replay_verifier_stop(verifier);
    }
}

void replay_verifier_start(ReplayVerifier *verifier, Seat *seat)
{
    verifier->seat = seat;
    verifier->world = seat->match->world;
    verifier->task_log = task_log_begin(verifier->world, seat->pawn);
    verifier->listening = seat_delegate_add(&seat->on_event, on_seat_event, verifier);
    shot_delegate_add(&verifier->world->on_shot, on_shot, verifier);
    if (has_parent(verifier))
        compare_start(verifier, seat);
}

void replay_verifier_stop(ReplayVerifier *verifier)
{
    seat_delegate_remove(&verifier->seat->on_event, verifier->listening);
    record_delegate_unbind(&verifier->record->on_ready);
    shot_delegate_remove_all(&verifier->world->on_shot, verifier);
}

static Action with_declared_buttons(const ReplayVerifier *verifier, Action action)
{
    uint32_t mask = 0;
    for (int i = 0; i < replay_verifier_parent(verifier)->spec.buttons.count; i++)
        mask |= (action.declared >> i & 1U) << verifier->button_bits[i];
    action.declared = mask;
    return action;
}

FeedResult replay_verifier_feed(ReplayVerifier *verifier)
{
    Record *record = verifier->record;
    if (verifier->frames_played == record->window.end_frame)
        verifier->next_event = 0;
    if (!record_reach(record, verifier->seat->set->io, verifier->frames_played))
        return FEED_WAITING;
    const FrameRow *frame = next_frame(verifier);
    if (!frame)
        return FEED_ENDED;
    Input input = {frame->action, frame->seen_world_frame};
    if (!has_parent(verifier))
        input = (Input){with_declared_buttons(verifier, frame->action), verifier->world->frame};
    seat_queue_recorded(verifier->seat, &input, frame->filled);
    // A pause came from outside the world, as the actions did.
    const RowBatch *rows = &record->window.rows;
    for (size_t i = verifier->next_event;
         i < rows->events.count && rows->events.items[i].sim_frame <= frame->sim_frame; i++)
        seat_replay_pause(verifier->seat, &rows->events.items[i]);
    return FEED_QUEUED;
}

bool replay_verifier_prepare(ReplayVerifier *verifier, Error *error)
{
    verifier->first_divergent_frame = -1;
    *error = verifier->record->window.error;
    return error->kind == ERROR_NONE;
}

bool replay_verifier_map_buttons(ReplayVerifier *verifier, const ButtonSet *declared, Error *error)
{
    if (has_parent(verifier))
        return true;
    const ButtonSet *named = &replay_verifier_parent(verifier)->spec.buttons;
    for (int i = 0; i < named->count; i++)
        if ((verifier->button_bits[i] = button_set_find(declared, named->items[i].name)) < 0)
            return error_input(
                error,
                "the inputs have the button '%s', which the scenario does not declare. It has %s",
                named->items[i].name, button_set_names(declared).text);
    return true;
}

void replay_verifier_free(ReplayVerifier *verifier)
{
    record_release(verifier->record);
    verifier->record = NULL;
    row_batch_free(&verifier->played_rows);
    task_log_free(&verifier->task_log);
}
