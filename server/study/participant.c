#include "server/study/participant.h"

#include "common/base/text.h"
#include "server/study/consent.h"
#include "server/study/participant_place.h"
#include "server/study/round.h"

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

// Connecting and disconnecting

// On hello. It sets `connection->participant` if the invite is one's, and fails if they have
// withdrawn, or if the store has lost them and so could not ask for their consent.
static bool identify(void *registry, Connection *connection, Refusal *fault)
{
    const User *user = connection->user;
    Participant *participant = user ? participant_find(registry, user->name) : NULL;
    if (participant ? participant->row.withdrawn : user && user->is_participant) {
        fault->code = "not_invited";
        return error_failed(&fault->error, "%s", participant ? STUDY_WITHDRAWN_MESSAGE : UNKNOWN);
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
    StudyBrief brief = {span_of(study->consent),
                        span_of(study->instructions),
                        span_of(study->decline_text),
                        (int32_t)study->practice_seeds.count,
                        (int32_t)participant->row.seeds.count,
                        study->retries};
    TEXT_COPY(brief.platform_id_key, study->platform_id_key);
    StudyPlace place = place_of(connection);
    send_buffer_send(&connection->send_buffer, &MESSAGE_STUDY, &brief);
    send_buffer_send(&connection->send_buffer, &MESSAGE_PLACE, &place);
}

// The connection has resumed a seat, and so is the same client as one that may seem to be alive.
static void take_over(Connection *connection)
{
    connection->participant->holder = connection;
    place_send(connection->participant);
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
    place_send(participant);
}

void participant_withdraw(Participant *participant)
{
    participant->row.withdrawn = true;
    memset(participant->row.platform_id, 0, sizeof participant->row.platform_id);
    list_for_each (connection, &participant->registry->connections->all, Connection, link)
        if (connection->participant == participant)
            server_kick(connection, "not_invited", STUDY_WITHDRAWN_MESSAGE);
}

void study_registry_init(StudyRegistry *registry, Server *server)
{
    *registry = (StudyRegistry){&server->connections, &server->admission, &server->sessions};
    server->participant_hooks = (ParticipantHooks){
        registry,         identify,   study_name, greet, consent_answer, consent_set_platform_id,
        place_check_time, round_join, take_over,  leave};
}
