// The people in a store's studies. The server holds each one's place, and chooses every world that
// they play. A place moves on only with the commit that saves an episode.
#pragma once

#include "common/store/study.h"
#include "server/core/seat.h"
#include "server/session/connection.h"

typedef struct StudyEntry {
    Link link;
    Study study;
    Scenario scenario; // which has only the study's own files
} StudyEntry;

struct Participant {
    Link link;
    Server *server;
    ParticipantRow row;
    const StudyEntry *offer;
    Connection *holder; // the one of their connections that may answer and play
    bool has_declined;  // on that connection
    bool is_answering;  // their answer is with the writer
    Seat *seat;         // until it is saved
    int32_t filled_in_a_row;
    TokenBucket rounds; // that they may start
};

// Both take over what the row owns. The second ignores one whose study is unknown.
void study_offer(Server *server, const Study *study);
void participant_add(Server *server, ParticipantRow *row);
// Takes over all that the store had.
void studies_offer_all(Server *server, StoredStudies *stored);
void studies_free(Server *server);

// Both return NULL if there is none.
const StudyEntry *study_find(const Server *server, const char *name);
Participant *participant_find(const Server *server, const char *name);

// Call it on hello. It sets `connection->participant` if the invite is one's, and fails if they
// have withdrawn, or if the store has lost them and so could not ask for their consent.
bool participant_recognise(Connection *connection, Refusal *fault);

// The rest but the last are for a connection that has a participant.

// After the welcome.
void participant_greet(Connection *connection);
void participant_answer(Connection *connection, bool agrees);
// Seats them in their next round, whatever world the join asks for, or refuses.
void participant_join(Connection *connection, Join *join);
// It has resumed a seat, and so is the same client as a connection that may seem to be alive.
void participant_take_over(Connection *connection);
// Just before it is freed. A round that it was playing is interrupted.
void participant_leave(Connection *connection);

// Cuts them off for good.
void participant_withdraw(Participant *participant);
