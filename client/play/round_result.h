// What a participant is told after an attempt. Whether it counts is read from how the server has
// moved their place, so the page cannot disagree with the store.
#pragma once

#include "proto/messages/study_messages.h"

typedef enum RoundVerdict {
    ROUND_INTERRUPTED, // it is played again, and has used no retry
    ROUND_RETRY,
    ROUND_DONE,
} RoundVerdict;

typedef struct RoundResult {
    RoundVerdict verdict;
    char text[64]; // empty for an interrupted one
} RoundResult;

RoundResult round_result_of(const StudyPlace *before, const StudyPlace *after, int32_t retries);

// Such as "You have 12 minutes left for the study.", or empty if there is no limit.
typedef struct TimeLeftText {
    char text[64];
} TimeLeftText;
TimeLeftText round_result_time_left(const StudyPlace *place);
