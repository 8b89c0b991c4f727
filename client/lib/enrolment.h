// What a client has heard of the study that its invite is for, and the answers to its probes.
#pragma once

#include "proto/study_messages.h"

typedef struct Enrolment {
    bool is_known;    // the present connection has told its place
    StudyBrief brief; // without its texts
    char *consent, *instructions;
    StudyPlace place;
    int32_t probes_sent, probes_answered; // the number of the latest of each
} Enrolment;

void enrolment_free(Enrolment *enrolment);

// Ignores the messages that are not for it.
bool enrolment_on_message(Enrolment *enrolment, const Message *message, Error *error);
