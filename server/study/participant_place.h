// A participant's place: their stage, their next round and the time that they have left.
#pragma once

#include "proto/messages/study_messages.h"
#include "server/study/participant.h"

int64_t participant_now_utc_ms(const Participant *participant);

// Both are as one of their connections sees it.
StudyStage place_stage(const Participant *participant, const Connection *connection);
StudyPlace place_of(const Connection *connection);

// To each of their connections.
void place_send(const Participant *participant);

// Call it several times a second. Once the time is up it ends a round that has not begun.
void place_check_time(Connection *connection);
