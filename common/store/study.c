#include "common/store/study.h"

#include <inttypes.h>

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "common/store/statement.h"
#include "common/store/store.h"
#include "common/store/study.sql.h"

// Each of these is a row with its lists as JSON, and its texts borrowed.

typedef struct StoredStudy {
    Study study;
    const char *practice_seeds, *seeds, *instructions, *consent_text, *decline_text;
} StoredStudy;

typedef struct StoredFile {
    const char *study;
    AssetRequest request;
} StoredFile;

typedef struct StoredParticipant {
    ParticipantRow row;
    const char *seeds;
} StoredParticipant;

static const char *const CONSENT_NAMES[] = {"", "given", "declined", NULL};

static const Field STUDY_FIELDS[] = {
    FIELD_AS("study", StoredStudy, study.name),
    FIELD_AS("scenario", StoredStudy, study.setup.scenario),
    FIELD_AS("scenario_path", StoredStudy, study.scenario_path),
    FIELD_AS("params", StoredStudy, study.setup.params),
    FIELD(StoredStudy, practice_seeds),
    FIELD(StoredStudy, seeds),
    FIELD_AS("shuffled", StoredStudy, study.shuffled),
    FIELD_AS("retries", StoredStudy, study.retries),
    FIELD(StoredStudy, instructions),
    FIELD(StoredStudy, consent_text),
    FIELD(StoredStudy, decline_text),
    FIELD_AS("completion_url", StoredStudy, study.completion_url),
    FIELD_AS("platform_id_key", StoredStudy, study.platform_id_key),
    FIELD_AS("time_limit_s", StoredStudy, study.time_limit_s),
    FIELD_AS("tag", StoredStudy, study.setup.tag),
    FIELD_AS("image_width", StoredStudy, study.setup.capture.width),
    FIELD_AS("image_height", StoredStudy, study.setup.capture.height),
    FIELD_AS("capture_every", StoredStudy, study.setup.capture.every),
    FIELD_AS("fov_deg", StoredStudy, study.camera.fov_deg),
    FIELD_AS("sim_version", StoredStudy, study.sim_version),
    FIELD_AS("render_version", StoredStudy, study.render_version),
    {0},
};

static const Field FILE_FIELDS[] = {
    FIELD(StoredFile, study),
    FIELD_AS("path", StoredFile, request.path),
    FIELD_AS("asset_kind", StoredFile, request.kind, .names = ASSET_KIND_NAMES),
    FIELD_AS("mesh_options", StoredFile, request.mesh_options),
    {0},
};

static const Field PARTICIPANT_FIELDS[] = {
    FIELD_AS("participant", StoredParticipant, row.name),
    FIELD_AS("study", StoredParticipant, row.study),
    FIELD(StoredParticipant, seeds),
    FIELD_AS("completion_code", StoredParticipant, row.completion_code),
    FIELD_AS("consent", StoredParticipant, row.consent, .names = CONSENT_NAMES),
    FIELD_AS("consent_ms", StoredParticipant, row.consent_ms),
    FIELD_AS("platform_id", StoredParticipant, row.platform_id),
    FIELD_AS("withdrawn", StoredParticipant, row.withdrawn),
    FIELD_AS("rounds_done", StoredParticipant, row.progress.rounds_done),
    FIELD_AS("attempts", StoredParticipant, row.progress.attempts),
    FIELD_AS("retries_used", StoredParticipant, row.progress.retries_used),
    {0},
};

void study_free(Study *study)
{
    array_for_each (file, &study->files)
        asset_release(file->asset);
    array_free(&study->files);
    array_free(&study->practice_seeds);
    array_free(&study->seeds);
    free(study->instructions);
    free(study->consent);
    free(study->decline_text);
    *study = (Study){0};
}

Asset *study_find_file(const Study *study, const AssetRequest *request)
{
    array_for_each (file, &study->files)
        if (asset_request_is_same(&file->request, request))
            return file->asset;
    return NULL;
}

// Writing

// The caller frees it.
static char *seeds_to_json(const Seeds *seeds)
{
    Bytes text = {0};
    array_push(&text, '[');
    array_for_each (seed, seeds)
        bytes_format(&text, "%s%" PRId64, seed == seeds->items ? "" : ",", *seed);
    bytes_append(&text, "]", 2);
    return (char *)text.items;
}

static bool insert_files(sqlite3 *database, const Study *study, Error *error)
{
    Statement insert;
    bool ok = statement_prepare(&insert, database, SQL_INSERT_STUDY_FILE, FILE_FIELDS, error);
    for (size_t i = 0; ok && i < study->files.count; i++) {
        const StudyFile *file = &study->files.items[i];
        const Bytes *data = &file->asset->bytes;
        sqlite3_bind_blob64(insert.handle, sqlite3_bind_parameter_index(insert.handle, "$data"),
                            data->count ? (const void *)data->items : "", data->count,
                            SQLITE_STATIC);
        ok = statement_run(&insert, &(StoredFile){study->name, file->request}, error);
    }
    statement_finalize(&insert);
    return ok;
}

bool study_insert(sqlite3 *database, const Study *study, Error *error)
{
    char *practice = seeds_to_json(&study->practice_seeds), *seeds = seeds_to_json(&study->seeds);
    StoredStudy stored = {*study,         practice,           seeds, study->instructions,
                          study->consent, study->decline_text};
    bool ok = sql_run(database, SQL_INSERT_STUDY, STUDY_FIELDS, &stored, error);
    free(practice);
    free(seeds);
    return ok && insert_files(database, study, error);
}

bool participant_insert(sqlite3 *database, const ParticipantRow *participant, Error *error)
{
    char *seeds = seeds_to_json(&participant->seeds);
    bool ok = sql_run(database, SQL_INSERT_PARTICIPANT, PARTICIPANT_FIELDS,
                      &(StoredParticipant){*participant, seeds}, error);
    free(seeds);
    return ok;
}

bool participant_set_consent(sqlite3 *database, const ParticipantRow *participant, Error *error)
{
    return sql_run(database, SQL_SET_CONSENT, PARTICIPANT_FIELDS,
                   &(StoredParticipant){*participant}, error);
}

bool participant_count_attempt(sqlite3 *database, const EpisodeRow *episode, Error *error)
{
    bool is_saved = episode->status == STATUS_COMPLETE;
    StoredParticipant stored = {.row.progress = episode->round.progress_once_saved};
    TEXT_COPY(stored.row.name, episode->client_name);
    if (!is_saved)
        stored.row.progress.attempts = episode->round.attempt;
    return sql_run(database, is_saved ? SQL_SET_PROGRESS : SQL_NOTE_ATTEMPT, PARTICIPANT_FIELDS,
                   &stored, error);
}

// Reading

static Seeds seeds_from_json(const char *text)
{
    Seeds seeds = {0};
    while ((text = strpbrk(text, "0123456789")))
        array_push(&seeds, strtoll(text, (char **)&text, 10));
    return seeds;
}

static bool read_files(sqlite3 *database, Study *study, Error *error)
{
    Statement query;
    StoredFile file = {study->name};
    if (statement_prepare(&query, database, SQL_SELECT_STUDY_FILES, FILE_FIELDS, error)) {
        statement_bind(&query, &file);
        while (statement_next(&query, &file, error)) {
            const uint8_t *data = sqlite3_column_blob(query.handle, 0);
            Asset *asset =
                asset_create((Span){data, (size_t)sqlite3_column_bytes(query.handle, 0)}, error);
            if (!asset)
                break;
            array_push(&study->files, (StudyFile){file.request, asset});
        }
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

static bool read_studies(sqlite3 *database, StudyRows *studies, Error *error)
{
    Statement query;
    bool ok = statement_prepare(&query, database, SQL_SELECT_STUDIES, STUDY_FIELDS, error);
    for (StoredStudy stored = {0}; ok && statement_next(&query, &stored, error);) {
        Study study = stored.study;
        study.practice_seeds = seeds_from_json(stored.practice_seeds);
        study.seeds = seeds_from_json(stored.seeds);
        study.instructions = text_duplicate(stored.instructions);
        study.consent = text_duplicate(stored.consent_text);
        study.decline_text = text_duplicate(stored.decline_text);
        ok = read_files(database, &study, error);
        array_push(studies, study);
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

static bool read_participants(sqlite3 *database, ParticipantRows *participants, Error *error)
{
    Statement query;
    bool ok =
        statement_prepare(&query, database, SQL_SELECT_PARTICIPANTS, PARTICIPANT_FIELDS, error);
    for (StoredParticipant stored = {0}; ok && statement_next(&query, &stored, error);) {
        stored.row.seeds = seeds_from_json(stored.seeds);
        array_push(participants, stored.row);
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

bool studies_read(const char *store, StoredStudies *stored, Error *error)
{
    sqlite3 *database = store_open_for_reading(store, error);
    bool ok = database && read_studies(database, &stored->studies, error) &&
              read_participants(database, &stored->participants, error);
    sqlite3_close(database);
    if (ok)
        return true;
    array_for_each (study, &stored->studies)
        study_free(study);
    array_for_each (row, &stored->participants)
        array_free(&row->seeds);
    array_free(&stored->studies);
    array_free(&stored->participants);
    return error_failed(error, "cannot read the studies of %s: %s", store, error->message);
}
