// The client's copy of its study's state, and the counts of its probes.
#pragma once

#include "proto/messages/study_messages.h"

typedef struct StudyState {
    bool is_known;    // `place` has arrived on the current connection
    StudyBrief brief; // without its texts
    char *consent, *instructions, *decline_text;
    bool has_sent_platform_id; // on the current connection
    StudyPlace place;
    int32_t probes_sent, probes_answered; // the number of the latest of each
} StudyState;

void study_state_free(StudyState *study_state);

// Ignores the messages that are not for it.
bool study_state_on_message(StudyState *study_state, const Message *message, Error *error);
