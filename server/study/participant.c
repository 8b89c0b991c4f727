#include "server/study/participant.h"

#include "common/base/text.h"
#include "proto/messages/study_messages.h"

// A world that ends after this many filled frames has ended without its player.
#define ABSENT_FRAMES FRAMES_PER_SECOND
#define WITHDRAWN "this link has been withdrawn, and no longer works"
#define UNKNOWN "this link is for a study, but the server does not know its participant"

// The registry

static Asset *open_study_file(void *study, const AssetRequest *request, Error *error)
{
    Asset *asset = study_find_file(study, request);
    if (!asset)
        error_set(error, ERROR_INPUT, "%s is not among the study's files", request->path);
    return asset;
}

void study_registry_add(StudyRegistry *registry, const Study *study)
{
    StudyEntry *entry = memory_copy(&(StudyEntry){.study = *study}, sizeof *entry);
    TEXT_COPY(entry->scenario.name, study->setup.scenario);
    TEXT_COPY(entry->scenario.path, study->scenario_path);
    entry->scenario.supply = (AssetSupply){&entry->study, open_study_file};
    list_append(&registry->studies, &entry->link);
}

void participant_add(StudyRegistry *registry, ParticipantRow *row)
{
    Participant participant = {.registry = registry, *row, study_find(registry, row->study)};
    if (participant.entry)
        list_append(&registry->participants,
                    &((Participant *)memory_copy(&participant, sizeof participant))->link);
    else
        array_free(&row->seeds);
}

void study_registry_add_all(StudyRegistry *registry, StoredStudies *stored)
{
    array_for_each (study, &stored->studies)
        study_registry_add(registry, study);
    array_for_each (row, &stored->participants)
        participant_add(registry, row);
    array_free(&stored->studies);
    array_free(&stored->participants);
}

void study_registry_free(StudyRegistry *registry)
{
    list_for_each (participant, &registry->participants, Participant, link) {
        array_free(&participant->row.seeds);
        free(participant);
    }
    list_for_each (entry, &registry->studies, StudyEntry, link) {
        study_free(&entry->study);
        free(entry);
    }
}

const StudyEntry *study_find(const StudyRegistry *registry, const char *name)
{
    list_for_each (entry, &registry->studies, StudyEntry, link)
        if (text_equal(entry->study.name, name))
            return entry;
    return NULL;
}

Participant *participant_find(const StudyRegistry *registry, const char *name)
{
    list_for_each (participant, &registry->participants, Participant, link)
        if (text_equal(participant->row.name, name))
            return participant;
    return NULL;
}

// Their place

static StudyStage stage_of(const Participant *participant, const Connection *connection)
{
    const ParticipantRow *row = &participant->row;
    size_t rounds = participant->entry->study.practice_seeds.count + row->seeds.count;
    if ((size_t)row->progress.rounds_done >= rounds)
        return STUDY_FINISHED;
    if (connection != participant->holder)
        return STUDY_ELSEWHERE;
    if (participant->is_answering || participant->seat)
        return STUDY_BUSY;
    if (row->consent == CONSENT_GIVEN)
        return STUDY_READY;
    return participant->has_declined ? STUDY_DECLINED : STUDY_CONSENT;
}

static StudyPlace place_of(const Connection *connection)
{
    const Participant *participant = connection->participant;
    const StudyProgress *progress = &participant->row.progress;
    int32_t practice_rounds = (int32_t)participant->entry->study.practice_seeds.count;
    bool practice = progress->rounds_done < practice_rounds;
    StudyPlace place = {stage_of(participant, connection), practice,
                        progress->rounds_done - (practice ? 0 : practice_rounds) + 1,
                        progress->attempts + 1, progress->retries_used};
    if (place.stage == STUDY_FINISHED)
        TEXT_COPY(place.completion_code, participant->row.completion_code);
    return place;
}

static void send_place(const Participant *participant)
{
    list_for_each (connection, &participant->registry->connections->all, Connection, link) {
        if (connection->participant == participant) {
            StudyPlace place = place_of(connection);
            send_buffer_send(&connection->send_buffer, &MESSAGE_PLACE, &place);
        }
    }
}

// Connecting and disconnecting

// On hello. It sets `connection->participant` if the invite is one's, and fails if they have
// withdrawn, or if the store has lost them and so could not ask for their consent.
static bool identify(void *registry, Connection *connection, Refusal *fault)
{
    const User *user = connection->user;
    Participant *participant = user ? participant_find(registry, user->name) : NULL;
    if (participant ? participant->row.withdrawn : user && user->is_participant) {
        fault->code = "not_invited";
        return error_failed(&fault->error, "%s", participant ? WITHDRAWN : UNKNOWN);
    }
    connection->participant = participant;
    connection->may_watch &= !participant;
    return true;
}

static Span span_of(const char *text)
{
    return (Span){(const uint8_t *)text, strlen(text)};
}

static const char *study_name(const Connection *connection)
{
    return connection->participant->row.study;
}

// After the welcome.
static void greet(Connection *connection)
{
    Participant *participant = connection->participant;
    const Study *study = &participant->entry->study;
    if (!participant->holder)
        participant->holder = connection;
    StudyBrief brief = {span_of(study->consent), span_of(study->instructions),
                        (int32_t)study->practice_seeds.count, (int32_t)participant->row.seeds.count,
                        study->retries};
    StudyPlace place = place_of(connection);
    send_buffer_send(&connection->send_buffer, &MESSAGE_STUDY, &brief);
    send_buffer_send(&connection->send_buffer, &MESSAGE_PLACE, &place);
}

// The connection has resumed a seat, and so is the same client as one that may seem to be alive.
static void take_over(Connection *connection)
{
    connection->participant->holder = connection;
    send_place(connection->participant);
}

// Just before the connection is freed. Its round is interrupted: with a grace period the world
// would play itself to its end, and so use up the round.
static void leave(Connection *connection)
{
    Participant *participant = connection->participant;
    connection->participant = NULL;
    list_for_each (session, &connection->sessions, SeatSession, link)
        seat_session_abandon(session);
    if (participant->holder != connection)
        return;
    participant->holder = NULL;
    participant->has_declined = false;
    list_for_each (other, &participant->registry->connections->all, Connection, link)
        if (other->participant == participant &&
            (!participant->holder || other->opened_ns < participant->holder->opened_ns))
            participant->holder = other;
    send_place(participant);
}

void participant_withdraw(Participant *participant)
{
    participant->row.withdrawn = true;
    list_for_each (connection, &participant->registry->connections->all, Connection, link)
        if (connection->participant == participant)
            server_kick(connection, "not_invited", WITHDRAWN);
}

// Consent

typedef struct AnswerJob {
    StoreJob job;
    ParticipantRow row;
} AnswerJob;

static bool store_answer(sqlite3 *database, StoreJob *job, Error *error)
{
    return participant_set_consent(database, &CONTAINER_OF(job, AnswerJob, job)->row, error);
}

static void on_answer_stored(void *object, StoreJob *job)
{
    Participant *participant = object;
    AnswerJob *answer = CONTAINER_OF(job, AnswerJob, job);
    participant->is_answering = false;
    if (job->error.kind == ERROR_NONE) {
        participant->row.consent = answer->row.consent;
        send_place(participant);
    } else {
        recording_context_report(participant->registry->admission->matches->recording_context,
                                 participant->row.name, job->error.message);
        if (participant->holder)
            server_kick(participant->holder, "failed",
                        "the server could not store your answer. Try again later");
    }
    free(answer);
}

static void answer_consent(Connection *connection, bool agrees)
{
    Participant *participant = connection->participant;
    StudyStage stage = stage_of(participant, connection);
    if (stage != STUDY_CONSENT && !(stage == STUDY_DECLINED && agrees))
        return;
    AnswerJob *answer = memory_new(1, sizeof *answer);
    answer->job = (StoreJob){.kind = STORE_JOB_CHANGE, .change = store_answer};
    answer->row = participant->row;
    answer->row.consent = agrees ? CONSENT_GIVEN : CONSENT_DECLINED;
    store_job_delegate_bind(&answer->job.on_done, on_answer_stored, participant);
    participant->is_answering = true;
    participant->has_declined = !agrees;
    const ServerIo *io = participant->registry->admission->io;
    io->store(io->context, &answer->job);
    send_place(participant);
}

// Rounds

// The verdict travels with the episode's last rows, so that the two are stored together.
static void judge_step(Participant *participant, Seat *seat)
{
    participant->filled_in_a_row = seat->frame.filled ? participant->filled_in_a_row + 1 : 0;
    const Ending *ending = &seat->match->world->pawns.items[seat->pawn].ending;
    if (!end_reason_is_natural(ending->reason) || participant->filled_in_a_row >= ABSENT_FRAMES)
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
    if (event->kind != SEAT_CLOSED)
        return;
    if (episode->status == STATUS_COMPLETE)
        participant->row.progress = episode->round.progress_once_saved;
    else if (episode->episode_key)
        participant->row.progress.attempts = episode->round.attempt;
    participant->seat = NULL;
    send_place(participant);
}

static bool check_may_play(const Connection *connection, const Join *join, Refusal *refusal)
{
    static const char *const REFUSALS[][2] = {
        [STUDY_BUSY] = {"busy",
                        "a study is played one round at a time. Wait until this one is saved"},
        [STUDY_ELSEWHERE] = {"elsewhere", "this link is open in another tab or window. Close that"},
        [STUDY_CONSENT] = {"no_consent", "nothing is played or recorded before you have consented"},
        [STUDY_DECLINED] = {"no_consent", "you have declined to take part"},
        [STUDY_FINISHED] = {"finished", "this link is used up: you have played every round"},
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
    const char *const *reason = REFUSALS[stage_of(participant, connection)];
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
    // Before the session listens, so that a client knows its new place by the time of `closed`.
    seat_delegate_add(&seat->on_event, on_seat_event, participant);
    send_place(participant);
    seat_session_create(participant->registry->sessions, seat, connection, join, (Span){0});
    return true;
}

// Seats them in their next round, whatever world the join asks for, or refuses.
static void join_round(Connection *connection, Join *join)
{
    Refusal refusal;
    StudyPlace place = place_of(connection);
    if (!check_may_play(connection, join, &refusal) ||
        !rate_limit_round(connection->participant, &refusal) ||
        !resolve_round(connection, &place, join, &refusal) ||
        !start_round(connection, &place, join, &refusal.error))
        connection_refuse_seat(connection, join->seat, refusal.code, refusal.error.message);
}

void study_registry_init(StudyRegistry *registry, Server *server)
{
    *registry = (StudyRegistry){&server->connections, &server->admission, &server->sessions};
    server->participant_hooks = (ParticipantHooks){registry,       identify,   study_name, greet,
                                                   answer_consent, join_round, take_over,  leave};
}
