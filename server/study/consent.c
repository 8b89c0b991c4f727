#include "server/study/consent.h"

#include "common/base/text.h"
#include "server/study/participant_place.h"

#define OTHER_PERSON \
    "someone else has already taken part with this link. Ask the researcher for one of your own"

typedef struct AnswerJob {
    StoreJob job;
    ParticipantRow row;
} AnswerJob;

static bool store_answer(sqlite3 *database, StoreJob *job, Error *error)
{
    return participant_set_consent(database, &CONTAINER_OF(job, AnswerJob, job)->row, error);
}

static bool is_other_person(const Connection *connection)
{
    const char *kept = connection->participant->row.platform_id;
    return kept[0] && connection->platform_id[0] && !text_equal(kept, connection->platform_id);
}

// A platform that gives everyone one link would otherwise mix their rounds under one pseudonym.
static void kick_other_people(const Participant *participant)
{
    list_for_each (connection, &participant->registry->connections->all, Connection, link)
        if (connection->participant == participant && is_other_person(connection))
            server_kick(connection, "other_person", OTHER_PERSON);
}

static void on_answer_stored(void *object, StoreJob *job)
{
    Participant *participant = object;
    AnswerJob *answer = CONTAINER_OF(job, AnswerJob, job);
    participant->is_answering = false;
    if (job->error.kind == ERROR_NONE) {
        participant->row.consent = answer->row.consent;
        participant->row.consent_ms = answer->row.consent_ms;
        if (!participant->row.withdrawn)
            TEXT_COPY(participant->row.platform_id, answer->row.platform_id);
        kick_other_people(participant);
        place_send(participant);
    } else {
        recording_context_report(participant->registry->admission->matches->recording_context,
                                 participant->row.name, job->error.message);
        if (participant->holder)
            server_kick(participant->holder, "failed",
                        "the server could not store your answer. Try again later");
    }
    free(answer);
}

// The id is kept only with an agreement.
static void submit_answer(Connection *connection, Consent consent, int64_t consent_ms)
{
    Participant *participant = connection->participant;
    AnswerJob *answer = memory_new(1, sizeof *answer);
    answer->job = (StoreJob){.kind = STORE_JOB_CHANGE, .change = store_answer};
    answer->row = participant->row;
    answer->row.consent = consent;
    answer->row.consent_ms = consent_ms;
    if (consent == CONSENT_GIVEN)
        TEXT_COPY(answer->row.platform_id, connection->platform_id);
    store_job_delegate_bind(&answer->job.on_done, on_answer_stored, participant);
    participant->is_answering = true;
    participant->has_declined = consent == CONSENT_DECLINED;
    const ServerIo *io = participant->registry->admission->io;
    io->store(io->context, &answer->job);
    place_send(participant);
}

void consent_answer(Connection *connection, bool agrees)
{
    const Participant *participant = connection->participant;
    StudyStage stage = place_stage(participant, connection);
    if (stage == STUDY_CONSENT || (stage == STUDY_DECLINED && agrees))
        submit_answer(connection, agrees ? CONSENT_GIVEN : CONSENT_DECLINED,
                      participant_now_utc_ms(participant));
}

bool consent_set_platform_id(Connection *connection, const char *id, Refusal *fault)
{
    const Participant *participant = connection->participant;
    const ParticipantRow *row = &participant->row;
    if (participant->entry->study.platform_id_key[0])
        TEXT_COPY(connection->platform_id, id);
    if (is_other_person(connection)) {
        fault->code = "other_person";
        return error_failed(&fault->error, OTHER_PERSON);
    }
    // They may have agreed through a link that had no id.
    if (connection->platform_id[0] && !row->platform_id[0] && row->consent == CONSENT_GIVEN &&
        !participant->is_answering)
        submit_answer(connection, CONSENT_GIVEN, row->consent_ms);
    else
        place_send(participant);
    return true;
}
