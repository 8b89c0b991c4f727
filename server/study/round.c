#include "server/study/round.h"

#include "common/base/text.h"
#include "server/study/participant_place.h"

// A round is interrupted by this many filled frames, if they are in a row or over the share.
#define STALL_FRAMES FRAMES_PER_SECOND
#define FILLED_PERCENT_MAX 25
#define STALLED "the connection or your computer stalled, so the game missed what you did"

// The world would go on without its player, and could use up the round or a retry.
static void interrupt_if_stalled(Participant *participant, Seat *seat)
{
    participant->filled_in_a_row = seat->frame.filled ? participant->filled_in_a_row + 1 : 0;
    bool is_mostly_played =
        seat->filled_frames < STALL_FRAMES ||
        seat->filled_frames * 100 <= (seat->frame.sim_frame + 1) * FILLED_PERCENT_MAX;
    if (participant->filled_in_a_row < STALL_FRAMES && is_mostly_played)
        return;
    participant->has_stalled = true;
    if (!seat->recording->failure_message[0])
        TEXT_COPY(seat->recording->failure_message, STALLED);
    seat_request_end(seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
}

// The verdict travels with the episode's last rows, so that the two are stored together.
static void judge_step(Participant *participant, Seat *seat)
{
    interrupt_if_stalled(participant, seat);
    const Ending *ending = &seat->match->world->pawns.items[seat->pawn].ending;
    if (!end_reason_is_natural(ending->reason) || participant->has_stalled)
        return;
    StudyRound *round = &seat->recording->episode.round;
    StudyProgress *progress = &round->progress_once_saved;
    if (!ending_is_success(ending) && progress->retries_used < participant->entry->study.retries) {
        progress->retries_used++;
    } else {
        *progress = (StudyProgress){progress->rounds_done + 1};
        round->counted = !round->practice;
    }
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Participant *participant = object;
    const EpisodeRow *episode = &event->seat->recording->episode;
    if (event->kind == SEAT_STEPPED)
        judge_step(participant, event->seat);
    // Its world may have ended in the very frame that stalled it.
    if (event->kind == SEAT_LEAVING && participant->has_stalled)
        event->seat->ending.status = STATUS_INCOMPLETE;
    if (event->kind != SEAT_CLOSED)
        return;
    if (episode->status == STATUS_COMPLETE)
        participant->row.progress = episode->round.progress_once_saved;
    else if (episode->episode_key)
        participant->row.progress.attempts = episode->round.attempt;
    participant->seat = NULL;
    place_send(participant);
}

static bool check_may_play(const Connection *connection, const Join *join, Refusal *refusal)
{
    static const char *const REFUSALS[][2] = {
        [STUDY_BUSY] = {"busy",
                        "a study is played one round at a time. Wait until this one is saved"},
        [STUDY_ELSEWHERE] = {"elsewhere", "this link is open in another tab or window. Close that"},
        [STUDY_CONSENT] = {"no_consent", "nothing is played or recorded before you have consented"},
        [STUDY_DECLINED] = {"no_consent", "you have declined to take part"},
        [STUDY_FINISHED] = {"finished", "this link is used up: no round or no time is left"},
    };
    const Participant *participant = connection->participant;
    const EpisodeSetup *setup = &join->setup;
    refusal->code = "forbidden";
    if (setup->mode != MODE_HUMAN || setup->pace != PACE_REALTIME)
        return error_failed(&refusal->error, "this invite is for a person in a study. Open it in a "
                                             "browser, or with: simtrace play --invite");
    if (join->from_episode_id[0] || setup->match_name[0] || join->match_size > 1)
        return error_failed(&refusal->error, "a study's round is no match and no branch");
    if (!sim_version_is_known(participant->entry->study.sim_version) ||
        !render_version_is_known(participant->entry->study.render_version))
        return error_failed(&refusal->error, "the study was made with a newer version of SimTrace, "
                                             "so it cannot go on here. Tell the researcher");
    const char *const *reason = REFUSALS[place_stage(participant, connection)];
    refusal->code = reason[0];
    return !reason[0] || error_failed(&refusal->error, "%s", reason[1]);
}

// Of what the client has asked for, only the settings stay.
static bool resolve_round(const Connection *connection, const StudyPlace *place, Join *join,
                          Refusal *refusal)
{
    const Participant *participant = connection->participant;
    const Study *study = &participant->entry->study;
    EpisodeSetup setup = study->setup;
    setup.seed =
        (place->practice ? study->practice_seeds : participant->row.seeds).items[place->round - 1];
    setup.mode = MODE_HUMAN;
    setup.pace = PACE_REALTIME;
    TEXT_COPY(setup.settings, join->setup.settings);
    join->setup = setup;
    join->camera = camera_or(study->camera, CAMERA_DEFAULT);
    join->lead = MAX(MIN(join->lead, ACTION_WINDOW), 1);
    const Admission *admission = participant->registry->admission;
    bool has_images = setup.capture.every > 0 && admission->config->capture.every > 0;
    return admission_check_space(admission, refusal) &&
           admission_check(admission, &join->setup, has_images, refusal);
}

// A round's world is built at once, without a turn in the join queue.
static bool rate_limit_round(Participant *participant, Refusal *refusal)
{
    refusal->code = "busy";
    return token_bucket_take(&participant->rounds, (Rate){ROUNDS_BURST, ROUNDS_PER_S}, 1,
                             server_io_now_ns(participant->registry->admission->io)) ||
           error_failed(&refusal->error, "rounds are being started too fast. Wait a second");
}

static bool start_round(Connection *connection, const StudyPlace *place, const Join *join,
                        Error *error)
{
    Participant *participant = connection->participant;
    const EpisodeSetup *setup = &join->setup;
    WorldDef world_def = {&participant->entry->scenario, NULL, setup->seed, setup->params,
                          participant->entry->study.sim_version};
    Match *match =
        match_create(participant->registry->admission->matches, &world_def, PACE_REALTIME, error);
    if (!match)
        return false;
    match->size = 1;
    Seat *seat = seat_create(
        match, world_spawn_pawn(match->world),
        &(SeatRequest){*setup, participant->row.name, .lead = join->lead, .camera = join->camera,
                       .render_version = participant->entry->study.render_version});
    StudyRound *round = &seat->recording->episode.round;
    *round = (StudyRound){.number = place->round,
                          place->practice,
                          place->attempt,
                          .progress_once_saved = participant->row.progress};
    TEXT_COPY(round->study, participant->row.study);
    round->progress_once_saved.attempts++;
    participant->seat = seat;
    participant->filled_in_a_row = 0;
    participant->has_stalled = false;
    // Before the session listens, so that a client knows its new place by the time of `closed`.
    seat_delegate_add(&seat->on_event, on_seat_event, participant);
    place_send(participant);
    seat_session_create(participant->registry->sessions, seat, connection, join, (Span){0});
    return true;
}

void round_join(Connection *connection, Join *join)
{
    Refusal refusal;
    StudyPlace place = place_of(connection);
    if (!check_may_play(connection, join, &refusal) ||
        !rate_limit_round(connection->participant, &refusal) ||
        !resolve_round(connection, &place, join, &refusal) ||
        !start_round(connection, &place, join, &refusal.error))
        connection_refuse_seat(connection, join->seat, refusal.code, refusal.error.message);
}
