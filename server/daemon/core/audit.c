#include "server/daemon/core/audit.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "server/daemon/core/ledger.h"

static bool has_parent(const Audit *audit)
{
    return audit->record.row.episode_id[0] != '\0';
}

static void diverge(Audit *audit, int32_t frame, const char *column)
{
    if (audit->first_divergent_frame < 0 || frame < audit->first_divergent_frame) {
        audit->first_divergent_frame = frame;
        audit->divergent_column = column;
    }
}

static void compare_rows(Audit *audit, int32_t frame, const Field *fields, const void *recorded,
                         const void *played)
{
    for (const Field *field = fields; field->name; field++)
        if (!field_is_equal(field, recorded, played))
            diverge(audit, frame, field->name);
}

static void compare_start(Audit *audit, const Seat *seat)
{
    audit->played = audit->record.row;
    audit->played.start = audit->world->pawns.items[seat->pawn].state;
    TEXT_FORMAT(audit->played.course_hash, "%016" PRIx64, audit->world->course_hash);
    compare_rows(audit, 0, EPISODE_FIELDS, &audit->record.row, &audit->played);
    audit->played.total_reward = 0;
}

static void compare_frame(Audit *audit, const Seat *seat)
{
    FrameRow played = seat->frame;
    const FrameRow *recorded = &audit->record.rows.frames.items[played.sim_frame];
    const Pawn *pawn = &audit->world->pawns.items[seat->pawn];
    audit->frames_compared += has_parent(audit) || recorded->state_hash != 0;
    if (has_parent(audit)) {
        played.frame_time_ms = recorded->frame_time_ms;
        if (!audit->record.row.cuts_recorded)
            frame_clear_cut_and_steering(&played);
        compare_rows(audit, played.sim_frame, FRAME_FIELDS, recorded, &played);
        audit->played.total_reward += played.reward;
        audit->played.team = pawn->team;
        audit->played.shots_fired = pawn->shots_fired;
        audit->played.shots_hit = pawn->shots_hit;
    } else if (recorded->state_hash != 0 && recorded->state_hash != played.state_hash) {
        diverge(audit, played.sim_frame, "state_hash");
    }
}

static void compare_events(Audit *audit)
{
    size_t recorded_count = audit->record.rows.events.count,
           played_count = audit->played_rows.events.count;
    for (size_t i = 0; i < MAX(recorded_count, played_count); i++) {
        const EventRow *recorded = i < recorded_count ? &audit->record.rows.events.items[i] : NULL;
        const EventRow *played = i < played_count ? &audit->played_rows.events.items[i] : NULL;
        int32_t frame =
            MIN(recorded ? recorded->sim_frame : INT32_MAX, played ? played->sim_frame : INT32_MAX);
        if (recorded && played && recorded->sim_frame == played->sim_frame)
            compare_rows(audit, MAX(frame, 0), EVENT_FIELDS, recorded, played);
        else
            diverge(audit, MAX(frame, 0), "event");
    }
}

void audit_conclude(Audit *audit, EndReason end_reason)
{
    const FrameRows *frames = &audit->record.rows.frames;
    if ((size_t)audit->frames_played < frames->count &&
        (has_parent(audit) || frames->items[audit->frames_played].state_hash != 0))
        diverge(audit, audit->frames_played, "sim_frame");
    if (!has_parent(audit))
        return;
    compare_events(audit);
    // An end that came from outside is not among the inputs, and a crash can lose a natural one.
    if (end_reason_is_natural(audit->record.row.end_reason))
        audit->played.end_reason = end_reason;
    audit->played.frame_count = audit->frames_played;
    compare_rows(audit, audit->frames_played - 1, EPISODE_FIELDS, &audit->record.row,
                 &audit->played);
}

AuditHint audit_hint(const Audit *audit)
{
    AuditHint hint = {0};
    const char *recorded = audit->record.row.lua_version;
    if (recorded[0] && !text_equal(recorded, script_lua_version()))
        TEXT_FORMAT(hint.text, "It was recorded with Lua %s, and this server has Lua %s", recorded,
                    script_lua_version());
    return hint;
}

static void on_shot(void *object, const Shot *shot)
{
    Audit *audit = object;
    if (shot->shooter->id == audit->seat->pawn)
        ledger_add_shot(&audit->played_rows, &audit->world->scene, shot);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Audit *audit = object;
    if (event->kind == SEAT_STEPPED) {
        compare_frame(audit, event->seat);
        audit->frames_played++;
    } else if (event->kind == SEAT_NOTED) {
        ledger_add_note(&audit->played_rows, audit->world, event->seat->pawn, event->note);
    } else if (event->kind == SEAT_ENDED) {
        audit_stop(audit);
    }
}

void audit_start(Audit *audit, Seat *seat)
{
    audit->seat = seat;
    audit->world = seat->match->world;
    audit->listening = seat_delegate_add(&seat->on_event, on_seat_event, audit);
    shot_delegate_add(&audit->world->on_shot, on_shot, audit);
    if (has_parent(audit))
        compare_start(audit, seat);
}

void audit_stop(Audit *audit)
{
    seat_delegate_remove(&audit->seat->on_event, audit->listening);
    shot_delegate_remove_all(&audit->world->on_shot, audit);
}

bool audit_feed(Audit *audit)
{
    if ((size_t)audit->frames_played == audit->record.rows.frames.count)
        return false;
    const FrameRow *frame = &audit->record.rows.frames.items[audit->frames_played];
    Input input = {.seen_world_frame =
                       has_parent(audit) ? frame->seen_world_frame : audit->world->frame};
    recorded_action_to(&frame->action, &input.action); // audit_prepare has seen it
    seat_queue_recorded(audit->seat, &input, frame->filled);
    // A pause came from outside the world, as the actions did.
    const RowBatch *rows = &audit->record.rows;
    while (audit->events_fed < rows->events.count &&
           rows->events.items[audit->events_fed].sim_frame <= audit->frames_played)
        pause_repeat(audit->seat, &rows->events.items[audit->events_fed++]);
    return true;
}

bool audit_prepare(Audit *audit, Error *error)
{
    audit->first_divergent_frame = -1;
    array_for_each (frame, &audit->record.rows.frames) {
        Action action;
        if (!recorded_action_to(&frame->action, &action))
            return error_input(error, "frame %d has an input that is not finite", frame->sim_frame);
        frame->action = recorded_action_from(action);
        if (!audit->record.row.cuts_recorded)
            frame_clear_cut_and_steering(frame);
    }
    return true;
}

void audit_free(Audit *audit)
{
    episode_free(&audit->record);
    row_batch_free(&audit->played_rows);
}
