#include "server/core/replay.h"

#include "common/base/text.h"

static bool is_playable(const ReplayPart *part)
{
    return part->error.kind == ERROR_NONE;
}

static void finish_if_over(Replay *replay)
{
    if (replay->match || replay->open_seats > 0)
        return;
    array_for_each (part, &replay->parts)
        if (is_playable(part) && !part->verifier.world)
            error_set(
                &part->error, ERROR_FAILED,
                "its pawn never joined: the match's record is damaged, or the server was stopped");
    replay_delegate_execute(&replay->on_done, replay);
}

static void finish_part(ReplayPart *part, const Seat *seat)
{
    const Recording *recording = seat->recording;
    part->ending = seat->result;
    if (recording && recording->episode.frame_count > 0)
        TEXT_COPY(part->episode_id, recording->episode.episode_id);

    const Record *match_record = part->replay->match_record;
    const Error *unread = &part->verifier.record->window.error;
    if (match_record && unread->kind == ERROR_NONE)
        unread = &match_record->window.error;

    if (unread->kind != ERROR_NONE)
        part->error = *unread;
    else if (recording && recording->failure != END_NONE)
        error_set(&part->error, ERROR_FAILED, "%s", recording->failure_message);
    else if (part->ending.reason == END_MANUAL_ABORT && seat->set->stopping)
        error_set(&part->error, ERROR_FAILED, "the server was stopped");
    else
        replay_verifier_conclude(&part->verifier, &part->ending);
}

static void feed_next_input(ReplayPart *part)
{
    if (replay_verifier_feed(&part->verifier) != FEED_ENDED)
        return;
    bool is_whole = part->verifier.record->window.error.kind == ERROR_NONE;
    seat_request_end(part->verifier.seat, is_whole
                                              ? (SeatEnding){END_REPLAY_SOURCE_END, STATUS_COMPLETE}
                                              : (SeatEnding){END_NONE, STATUS_INCOMPLETE});
}

static void on_record_ready(void *part, Record *record)
{
    (void)record;
    feed_next_input(part);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    ReplayPart *part = object;
    if (event->kind == SEAT_STEPPED) {
        feed_next_input(part);
    } else if (event->kind == SEAT_CLOSED) {
        finish_part(part, event->seat);
        part->replay->open_seats--;
        finish_if_over(part->replay);
    }
}

static void take_seat(ReplayPart *part, PawnId pawn)
{
    const EpisodeRow *parent = replay_verifier_parent(&part->verifier);
    SeatRequest request = {part->setup,
                           "replay",
                           parent->episode_id,
                           .branch_frame = parent->branch_frame,
                           .unrecorded = part->replay->unrecorded,
                           .render_version = parent->spec.render_version,
                           .camera = camera_or(part->camera, parent->spec.camera)};
    Seat *seat = seat_create(part->replay->match, pawn, &request);
    part->replay->open_seats++;
    replay_verifier_start(&part->verifier, seat);
    seat_delegate_add(&seat->on_event, on_seat_event, part);
    record_delegate_bind(&part->verifier.record->on_ready, on_record_ready, part);
    feed_next_input(part);
}

static void on_recorded_pawn(void *object, const Pawn *pawn)
{
    array_for_each (part, &((Replay *)object)->parts) {
        if (is_playable(part) && !part->verifier.world &&
            replay_verifier_parent(&part->verifier)->pawn == pawn->id) {
            take_seat(part, pawn->id);
            return;
        }
    }
}

static void on_match_closing(void *replay, Match *match)
{
    (void)match;
    ((Replay *)replay)->match = NULL;
    finish_if_over(replay);
}

static bool admit_part(const Admission *admission, ReplayPart *part, Refusal *refusal)
{
    return (part->replay->unrecorded || admission_check_space(admission, refusal)) &&
           admission_check(admission, &part->setup, part->wants_images, refusal);
}

// Returns the first part that may be played, or NULL.
static ReplayPart *admit_parts(const Admission *admission, Replay *replay)
{
    ReplayPart *first = NULL;
    array_for_each (part, &replay->parts) {
        Refusal refusal;
        part->replay = replay;
        part->setup.mode = MODE_INPUT_REPLAY;
        part->setup.pace = PACE_LOCKSTEP;
        if (is_playable(part) && replay_verifier_prepare(&part->verifier, &part->error) &&
            !admit_part(admission, part, &refusal))
            part->error = refusal.error;
        if (!first && is_playable(part))
            first = part;
    }
    return first;
}

static Match *build_match(const Admission *admission, Replay *replay, ReplayPart *first,
                          Error *error)
{
    WorldDef world_def = {.seed = first->setup.seed,
                          first->setup.params,
                          replay_verifier_parent(&first->verifier)->spec.sim_version};
    if (replay->match_record)
        world_def.record = replay->match_record;
    else if (!(world_def.scenario = admission_resolve_scenario(admission, &first->setup, error)))
        return NULL;
    return match_create(admission->matches, &world_def, PACE_LOCKSTEP, error);
}

void replay_start(const Admission *admission, Replay *replay)
{
    Error error;
    ReplayPart *first = admit_parts(admission, replay);
    Match *match = replay->match = first ? build_match(admission, replay, first, &error) : NULL;
    if (!match) {
        array_for_each (part, &replay->parts)
            if (is_playable(part))
                part->error = error;
        finish_if_over(replay);
        return;
    }
    match->is_unrecorded |= replay->unrecorded;
    match_delegate_bind(&match->on_closing, on_match_closing, replay);
    recorded_pawn_delegate_bind(&match->world_runner.on_recorded_pawn, on_recorded_pawn, replay);
    array_for_each (part, &replay->parts) {
        if (!is_playable(part))
            continue;
        list_append(&match->records, &part->verifier.record->link);
        match->first_seat_frame =
            MAX(match->first_seat_frame,
                world_runner_entry_frame(&match->world_runner,
                                         replay_verifier_parent(&part->verifier)->pawn));
    }
    if (!match->world_runner.is_shared &&
        replay_verifier_map_buttons(&first->verifier, &match->world->buttons, &first->error))
        take_seat(first, world_spawn_pawn(match->world));
    match_wake(match);
}

void replay_free(Replay *replay)
{
    array_for_each (part, &replay->parts)
        replay_verifier_free(&part->verifier);
    array_free(&replay->parts);
    record_release(replay->match_record);
}
