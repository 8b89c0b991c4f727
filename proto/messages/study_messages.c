#include "proto/messages/study_messages.h"

static const char *const STAGE_NAMES[] = {"busy",  "elsewhere", "consent", "declined",
                                          "ready", "finished",  NULL};

static const Field CONSENT_FIELDS[] = {
    FIELD(ConsentAnswer, agree, .required = true),
    {0},
};

static const Field PLATFORM_ID_FIELDS[] = {
    FIELD(PlatformId, id, .required = true),
    {0},
};

static const Field PROBE_FIELDS[] = {
    FIELD(Probe, number, .required = true),
    {0},
};

static const Field SETTINGS_FIELDS[] = {
    FIELD(SeatSettings, seat, .required = true),
    FIELD(SeatSettings, settings, .required = true),
    {0},
};

static const Field STUDY_FIELDS[] = {
    FIELD(StudyBrief, consent, .required = true),
    FIELD(StudyBrief, instructions),
    FIELD(StudyBrief, practice_rounds),
    FIELD(StudyBrief, rounds),
    FIELD(StudyBrief, retries),
    FIELD(StudyBrief, decline_text),
    FIELD(StudyBrief, platform_id_key),
    {0},
};

static const Field PLACE_FIELDS[] = {
    FIELD(StudyPlace, stage, .names = STAGE_NAMES, .required = true),
    FIELD(StudyPlace, practice),
    FIELD(StudyPlace, round),
    FIELD(StudyPlace, attempt),
    FIELD(StudyPlace, retries_used),
    FIELD(StudyPlace, time_left_s),
    FIELD(StudyPlace, out_of_time),
    FIELD(StudyPlace, completion_code),
    FIELD(StudyPlace, completion_url),
    {0},
};

const MessageType MESSAGE_CONSENT = {"consent", CONSENT_FIELDS};
const MessageType MESSAGE_PLATFORM_ID = {"platform_id", PLATFORM_ID_FIELDS};
const MessageType MESSAGE_PROBE = {"probe", PROBE_FIELDS};
const MessageType MESSAGE_SETTINGS = {"settings", SETTINGS_FIELDS};
const MessageType MESSAGE_STUDY = {"study", STUDY_FIELDS};
const MessageType MESSAGE_PLACE = {"place", PLACE_FIELDS};
