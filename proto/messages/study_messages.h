// Messages between a study's participant and the server, and the probes that measure round trips.
#pragma once

#include "proto/messages/messages.h"

// From the client.

typedef struct ConsentAnswer {
    bool agree;
} ConsentAnswer;

// The server sends it back.
typedef struct Probe {
    int32_t number;
} Probe;

// Replaces those of a running episode.
typedef struct SeatSettings {
    SeatNumber seat;
    char settings[SETTINGS_SIZE];
} SeatSettings;

// From the server.

// It follows the welcome.
typedef struct StudyBrief {
    Span consent, instructions; // UTF-8, with line breaks
    int32_t practice_rounds, rounds, retries;
} StudyBrief;

typedef enum StudyStage {
    STUDY_BUSY, // an answer or an episode is being played or saved
    STUDY_ELSEWHERE,
    STUDY_CONSENT,
    STUDY_DECLINED,
    STUDY_READY,
    STUDY_FINISHED,
} StudyStage;

// It follows the brief, and comes again whenever it changes.
typedef struct StudyPlace {
    StudyStage stage;
    bool practice;
    int32_t round;   // from 1, among the practice rounds or the real ones
    int32_t attempt; // from 1
    int32_t retries_used;
    char completion_code[COMPLETION_CODE_SIZE]; // once they have finished
} StudyPlace;

extern const MessageType MESSAGE_CONSENT, MESSAGE_PROBE, MESSAGE_SETTINGS, MESSAGE_STUDY,
    MESSAGE_PLACE;
