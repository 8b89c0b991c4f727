// The people in a store's studies. The server holds each one's place, and chooses every world that
// they play. A place moves on only with the commit that saves an episode.
#pragma once

#include "common/store/study.h"
#include "server/core/seat.h"
#include "server/session/server.h"

typedef struct StudyRegistry {
    ConnectionSet *connections;
    const Admission *admission;
    SessionTable *sessions;
    List studies, participants;
} StudyRegistry;

typedef struct StudyEntry {
    Link link;
    Study study;
    Scenario scenario; // which has only the study's own files
} StudyEntry;

struct Participant {
    Link link;
    StudyRegistry *registry;
    ParticipantRow row;
    const StudyEntry *entry;
    Connection *holder; // the one of their connections that may answer and play
    bool has_declined;  // on that connection
    bool is_answering;  // their answer is with the writer
    Seat *seat;         // until it is saved
    int32_t filled_in_a_row;
    bool has_stalled;     // in that seat's round
    bool was_out_of_time; // when that was last checked
    TokenBucket rounds;   // that they may start
};

// Installs the server's ParticipantHooks. The registry must not move, and must outlive the server.
void study_registry_init(StudyRegistry *registry, Server *server);

// Both take over what the row owns. The second ignores one whose study is unknown.
void study_registry_add(StudyRegistry *registry, const Study *study);
void participant_add(StudyRegistry *registry, ParticipantRow *row);
// Takes over all that the store had.
void study_registry_add_all(StudyRegistry *registry, StoredStudies *stored);
void study_registry_free(StudyRegistry *registry);

// Both return NULL if there is none.
const StudyEntry *study_find(const StudyRegistry *registry, const char *name);
Participant *participant_find(const StudyRegistry *registry, const char *name);

// Cuts them off for good.
void participant_withdraw(Participant *participant);
