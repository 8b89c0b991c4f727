#include "server/core/replay_verifier.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "server/core/event_rows.h"

static bool has_parent(const ReplayVerifier *verifier)
{
    return verifier->record.row.episode_id[0] != '\0';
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
            episode_has_column(&verifier->record.row, field))
            diverge(verifier, frame, field->name);
}

static void compare_start(ReplayVerifier *verifier, const Seat *seat)
{
    verifier->played = verifier->record.row;
    verifier->played.start = verifier->world->pawns.items[seat->pawn].state;
    TEXT_FORMAT(verifier->played.course_hash, "%016" PRIx64, verifier->world->course_hash);
    verifier->played.spec.buttons = verifier->world->buttons;
    compare_rows(verifier, 0, EPISODE_FIELDS, &verifier->record.row, &verifier->played);
    verifier->played.total_reward = 0;
}

static void compare_frame(ReplayVerifier *verifier, const Seat *seat)
{
    FrameRow played = seat->frame;
    const FrameRow *recorded = &verifier->record.rows.frames.items[played.sim_frame];
    const Pawn *pawn = &verifier->world->pawns.items[seat->pawn];
    verifier->frames_compared += has_parent(verifier) || recorded->state_hash != 0;
    if (has_parent(verifier)) {
        played.frame_time_ms = recorded->frame_time_ms;
        if (!verifier->record.row.cuts_recorded)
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

static void compare_events(ReplayVerifier *verifier)
{
    size_t recorded_count = verifier->record.rows.events.count,
           played_count = verifier->played_rows.events.count;
    for (size_t i = 0; i < MAX(recorded_count, played_count); i++) {
        const EventRow *recorded =
            i < recorded_count ? &verifier->record.rows.events.items[i] : NULL;
        const EventRow *played = i < played_count ? &verifier->played_rows.events.items[i] : NULL;
        int32_t frame =
            MIN(recorded ? recorded->sim_frame : INT32_MAX, played ? played->sim_frame : INT32_MAX);
        if (recorded && played && recorded->sim_frame == played->sim_frame)
            compare_rows(verifier, MAX(frame, 0), EVENT_FIELDS, recorded, played);
        else
            diverge(verifier, MAX(frame, 0), "event");
    }
}

void replay_verifier_conclude(ReplayVerifier *verifier, EndReason end_reason)
{
    const FrameRows *frames = &verifier->record.rows.frames;
    if ((size_t)verifier->frames_played < frames->count &&
        (has_parent(verifier) || frames->items[verifier->frames_played].state_hash != 0))
        diverge(verifier, verifier->frames_played, "sim_frame");
    if (!has_parent(verifier))
        return;
    compare_events(verifier);
    // An end that came from outside is not among the inputs, and a crash can lose a natural one.
    if (end_reason_is_natural(verifier->record.row.end_reason))
        verifier->played.end_reason = end_reason;
    verifier->played.frame_count = verifier->frames_played;
    compare_rows(verifier, verifier->frames_played - 1, EPISODE_FIELDS, &verifier->record.row,
                 &verifier->played);
}

DivergenceHint replay_verifier_hint(const ReplayVerifier *verifier)
{
    DivergenceHint hint = {0};
    const char *recorded = verifier->record.row.lua_version;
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
        verifier->frames_played++;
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
    verifier->listening = seat_delegate_add(&seat->on_event, on_seat_event, verifier);
    shot_delegate_add(&verifier->world->on_shot, on_shot, verifier);
    if (has_parent(verifier))
        compare_start(verifier, seat);
}

void replay_verifier_stop(ReplayVerifier *verifier)
{
    seat_delegate_remove(&verifier->seat->on_event, verifier->listening);
    shot_delegate_remove_all(&verifier->world->on_shot, verifier);
}

bool replay_verifier_feed(ReplayVerifier *verifier)
{
    if ((size_t)verifier->frames_played == verifier->record.rows.frames.count)
        return false;
    const FrameRow *frame = &verifier->record.rows.frames.items[verifier->frames_played];
    Input input = {frame->action,
                   has_parent(verifier) ? frame->seen_world_frame : verifier->world->frame};
    seat_queue_recorded(verifier->seat, &input, frame->filled);
    // A pause came from outside the world, as the actions did.
    const RowBatch *rows = &verifier->record.rows;
    while (verifier->events_fed < rows->events.count &&
           rows->events.items[verifier->events_fed].sim_frame <= verifier->frames_played)
        seat_replay_pause(verifier->seat, &rows->events.items[verifier->events_fed++]);
    return true;
}

bool replay_verifier_prepare(ReplayVerifier *verifier, Error *error)
{
    verifier->first_divergent_frame = -1;
    array_for_each (frame, &verifier->record.rows.frames) {
        if (!frame_clamp_action(frame))
            return error_input(error, "frame %d has an input that is not finite", frame->sim_frame);
        if (!verifier->record.row.cuts_recorded)
            frame_clear_cut_and_steering(frame);
    }
    return true;
}

bool replay_verifier_map_buttons(ReplayVerifier *verifier, const ButtonSet *declared, Error *error)
{
    if (has_parent(verifier))
        return true;
    const ButtonSet *named = &verifier->record.row.spec.buttons;
    int indices[BUTTONS_MAX];
    for (int i = 0; i < named->count; i++)
        if ((indices[i] = button_set_find(declared, named->items[i].name)) < 0)
            return error_input(
                error,
                "the inputs have the button '%s', which the scenario does not declare. It has %s",
                named->items[i].name, button_set_names(declared).text);
    array_for_each (frame, &verifier->record.rows.frames) {
        uint32_t mask = 0;
        for (int i = 0; i < named->count; i++)
            mask |= (frame->action.declared >> i & 1U) << indices[i];
        frame->action.declared = mask;
    }
    return true;
}

void replay_verifier_free(ReplayVerifier *verifier)
{
    episode_free(&verifier->record);
    row_batch_free(&verifier->played_rows);
}
