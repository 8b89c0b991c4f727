// Studies and their participants, as the store keeps them. A study never changes, and holds its own
// copy of its scenario's files.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/model/platform.h"
#include "common/model/rows.h"
#include "common/scene/asset.h"

typedef Array(int64_t) Seeds;

typedef struct StudyFile {
    AssetRequest request;
    Asset *asset; // held
} StudyFile;

typedef struct Study {
    char name[NAME_SIZE];
    EpisodeSetup setup; // its scenario, parameters, tag and images
    CameraDef camera;
    char scenario_path[ASSET_PATH_SIZE];
    Array(StudyFile) files;
    Seeds practice_seeds, seeds;
    bool shuffled;
    int32_t retries;
    int32_t time_limit_s; // from a person's consent; 0 for none
    char *instructions, *consent, *decline_text;
    char completion_url[COMPLETION_URL_MAX_BYTES + 1]; // with its placeholders; may be empty
    char platform_id_key[NAME_SIZE];                   // in a link; empty if no id is kept
    int32_t sim_version, render_version;
} Study;

typedef enum Consent {
    CONSENT_UNASKED,
    CONSENT_GIVEN,
    CONSENT_DECLINED,
} Consent;

typedef struct ParticipantRow {
    char name[NAME_SIZE]; // a pseudonym, which is also their invite's
    char study[NAME_SIZE];
    Seeds seeds; // the study's, in this person's order
    char completion_code[COMPLETION_CODE_SIZE];
    Consent consent;
    int64_t consent_ms;                 // UTC, of their answer
    char platform_id[PLATFORM_ID_SIZE]; // empty unless they have agreed
    bool withdrawn;
    StudyProgress progress;
} ParticipantRow;

typedef Array(Study) StudyRows;
typedef Array(ParticipantRow) ParticipantRows;

typedef struct StoredStudies {
    StudyRows studies;
    ParticipantRows participants;
} StoredStudies;

void study_free(Study *study);

// Returns NULL if the study has no such file.
Asset *study_find_file(const Study *study, const AssetRequest *request);

// Fills a zeroed one with all that the store has, or leaves it empty.
bool studies_read(const char *store, StoredStudies *stored, Error *error);

// For the store's writer, inside its transaction.
bool study_insert(sqlite3 *database, const Study *study, Error *error);
bool participant_insert(sqlite3 *database, const ParticipantRow *participant, Error *error);
// Also keeps their platform id, unless they have one already.
bool participant_set_consent(sqlite3 *database, const ParticipantRow *participant, Error *error);
// With each batch of one of their episodes.
bool participant_count_attempt(sqlite3 *database, const EpisodeRow *episode, Error *error);
