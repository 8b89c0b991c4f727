// Messages between a study's participant and the server, and the probes that measure round trips.
#pragma once

#include "common/model/platform.h"
#include "proto/messages/messages.h"

// From the client.

typedef struct ConsentAnswer {
    bool agree;
} ConsentAnswer;

// Who the link says that they are. The server answers with their place.
typedef struct PlatformId {
    char id[PLATFORM_ID_SIZE];
} PlatformId;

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
    Span consent, instructions, decline_text; // UTF-8, with line breaks
    int32_t practice_rounds, rounds, retries;
    char platform_id_key[NAME_SIZE]; // empty unless the study keeps an id
} StudyBrief;

typedef enum StudyStage {
    STUDY_BUSY, // an answer or an episode is being played or saved
    STUDY_ELSEWHERE,
    STUDY_CONSENT,
    STUDY_DECLINED,
    STUDY_READY,
    STUDY_FINISHED, // or their time is up
} StudyStage;

// It follows the brief, and comes again whenever it changes.
typedef struct StudyPlace {
    StudyStage stage;
    bool practice;
    int32_t round;   // from 1, among the practice rounds or the real ones
    int32_t attempt; // from 1
    int32_t retries_used;
    int32_t time_left_s; // 0 if there is no limit, or it is over
    bool out_of_time;
    // Once they have finished.
    char completion_code[COMPLETION_CODE_SIZE];
    char completion_url[COMPLETION_URL_SIZE];
} StudyPlace;

// The `goodbye` to someone who has been withdrawn, whether or not their invite is still listed.
#define STUDY_WITHDRAWN_MESSAGE                                                              \
    "you have been withdrawn from the study, and nothing more is recorded. You need not do " \
    "anything"

extern const MessageType MESSAGE_CONSENT, MESSAGE_PLATFORM_ID, MESSAGE_PROBE, MESSAGE_SETTINGS,
    MESSAGE_STUDY, MESSAGE_PLACE;
