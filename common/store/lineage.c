#include "common/store/lineage.h"

#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/lineage.sql.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

// Imported episodes can name each other as parents.
#define ANCESTORS_MAX 1000

static const Field LINEAGE_FIELDS[] = {
    FIELD(LineageRow, episode_key),
    FIELD(LineageRow, episode_id),
    FIELD(LineageRow, parent_episode_id),
    FIELD(LineageRow, client_name),
    FIELD(LineageRow, scenario),
    FIELD(LineageRow, mode, .names = MODE_NAMES),
    FIELD(LineageRow, seed),
    FIELD(LineageRow, branch_frame),
    FIELD(LineageRow, is_recording),
    FIELD(LineageRow, is_deleted),
    FIELD_AS("fingerprint", LineageRow, fingerprint.text),
    {0},
};

// Once a query has failed, the others do nothing and find nothing, and `close_queries` is false.
typedef struct Queries {
    sqlite3 *database;
    Error *error;
    Statement name, digest, parent; // prepared at first use, since each episode needs them
} Queries;

static Queries open_queries(sqlite3 *database, Error *error)
{
    error->kind = ERROR_NONE;
    return (Queries){database, error};
}

static bool is_ok(const Queries *queries)
{
    return queries->error->kind == ERROR_NONE;
}

static bool close_queries(Queries *queries)
{
    statement_finalize(&queries->name);
    statement_finalize(&queries->digest);
    statement_finalize(&queries->parent);
    return is_ok(queries);
}

static bool start(Queries *queries, Statement *query, const char *sql, const LineageRow *parameters)
{
    if (!is_ok(queries) || (!query->handle && !statement_prepare(query, queries->database, sql,
                                                                 LINEAGE_FIELDS, queries->error)))
        return false;
    statement_bind(query, parameters);
    return true;
}

static bool select_one(Queries *queries, Statement *query, const char *sql,
                       const LineageRow *parameters, LineageRow *result)
{
    bool found =
        start(queries, query, sql, parameters) && statement_next(query, result, queries->error);
    sqlite3_reset(query->handle);
    return found;
}

static bool has_result(Queries *queries, const char *sql, const LineageRow *parameters)
{
    Statement query = {0};
    bool found = select_one(queries, &query, sql, parameters, &(LineageRow){0});
    statement_finalize(&query);
    return found;
}

static LineageRows select_all(Queries *queries, const char *sql, const LineageRow *parameters)
{
    LineageRows rows = {0};
    Statement query = {0};
    if (start(queries, &query, sql, parameters))
        for (LineageRow row = {0}; statement_next(&query, &row, queries->error);)
            array_push(&rows, row);
    statement_finalize(&query);
    return rows;
}

static void change(Queries *queries, const char *sql, const LineageRow *parameters)
{
    if (is_ok(queries))
        sql_run(queries->database, sql, LINEAGE_FIELDS, parameters, queries->error);
}

// Evidence

static Sha256Text digest_of_id(const char *episode_id)
{
    return sha256_of((Span){(const uint8_t *)episode_id, strlen(episode_id)});
}

static Sha256Text fingerprint_of(Queries *queries, LineageRow *row)
{
    if (!row->fingerprint.text[0] && row->episode_key && is_ok(queries))
        fingerprint_of_stored(queries->database, row->episode_key, row->seed, &row->fingerprint,
                              queries->error);
    return row->fingerprint;
}

static bool is_withdrawn_digest(Queries *queries, Sha256Text digest)
{
    return select_one(queries, &queries->digest, SQL_SELECT_WITHDRAWN_DIGEST,
                      &(LineageRow){.fingerprint = digest}, &(LineageRow){0});
}

// Whether the id fits a round of a withdrawn participant whose episodes were deleted in format 1.
static bool fits_untraced_round(Queries *queries, const char *episode_id, Mode mode,
                                const char *scenario)
{
    LineageRow wanted = {.mode = mode};
    TEXT_COPY(wanted.episode_id, episode_id);
    TEXT_COPY(wanted.scenario, scenario);
    return has_result(queries, SQL_SELECT_UNTRACED_ROUND, &wanted);
}

static bool begins_like_anothers_episode(Queries *queries, LineageRow *row)
{
    LineageRows others = select_all(queries, SQL_SELECT_LINEAGE SQL_WHERE_ORIGINAL_OF_SEED, row);
    bool found = false;
    array_for_each (other, &others)
        found = found ||
                text_equal(fingerprint_of(queries, other).text, fingerprint_of(queries, row).text);
    array_free(&others);
    return found;
}

static bool has_untraced_parent(Queries *queries, LineageRow *row)
{
    const char *parent = row->parent_episode_id;
    return fits_untraced_round(queries, parent, MODE_HUMAN, row->scenario) ||
           (fits_untraced_round(queries, parent, MODE_INPUT_REPLAY, row->scenario) &&
            !begins_like_anothers_episode(queries, row));
}

// A replay of a file of inputs, or the anonymous sample of `export evidence`.
static bool is_copy_without_parent(Queries *queries, LineageRow *row)
{
    if (row->mode == MODE_INPUT_REPLAY)
        return is_withdrawn_digest(queries, fingerprint_of(queries, row));
    return !row->client_name[0] &&
           fits_untraced_round(queries, row->episode_id, MODE_HUMAN, row->scenario);
}

// Looks one generation back. `parent` is left zeroed unless the verdict depends on it.
static Withdrawn check_row(Queries *queries, LineageRow *row, LineageRow *parent)
{
    *parent = (LineageRow){0};
    bool has_parent = row->parent_episode_id[0];
    if (select_one(queries, &queries->name, SQL_SELECT_WITHDRAWN_NAME, row, &(LineageRow){0}) ||
        is_withdrawn_digest(queries, digest_of_id(row->episode_id)) ||
        (has_parent && is_withdrawn_digest(queries, digest_of_id(row->parent_episode_id))))
        return WITHDRAWN_YES;
    if (!has_parent)
        return is_copy_without_parent(queries, row) ? WITHDRAWN_YES : WITHDRAWN_NO;
    if (select_one(queries, &queries->parent, SQL_SELECT_LINEAGE SQL_WHERE_PARENT, row, parent))
        return WITHDRAWN_NO;
    return is_withdrawn_digest(queries, fingerprint_of(queries, row)) ||
                   has_untraced_parent(queries, row)
               ? WITHDRAWN_UNLESS_PARENT_IS_KNOWN
               : WITHDRAWN_NO;
}

// Checks

bool lineage_has_withdrawals(sqlite3 *database, bool *has, Error *error)
{
    Queries queries = open_queries(database, error);
    *has = has_result(&queries, SQL_SELECT_ANY_WITHDRAWN, &(LineageRow){0});
    return close_queries(&queries);
}

bool lineage_check_episode(sqlite3 *database, const Episode *episode, Withdrawn *verdict,
                           Error *error)
{
    const EpisodeRow *own = &episode->row;
    LineageRow row = {.mode = own->setup.mode, .seed = own->setup.seed}, parent = {0};
    Queries queries = open_queries(database, error);
    *verdict = WITHDRAWN_NO;
    if (has_result(&queries, SQL_SELECT_ANY_WITHDRAWN, &row)) {
        TEXT_COPY(row.episode_id, own->episode_id);
        TEXT_COPY(row.parent_episode_id, own->parent_episode_id);
        TEXT_COPY(row.client_name, own->client_name);
        TEXT_COPY(row.scenario, own->setup.scenario);
        if (fingerprint_of_episode(episode, &row.fingerprint, error))
            *verdict = check_row(&queries, &row, &parent);
    }
    for (int depth = 0; parent.episode_id[0] && depth < ANCESTORS_MAX; depth++) {
        row = parent;
        if (check_row(&queries, &row, &parent) != WITHDRAWN_NO)
            *verdict = WITHDRAWN_YES;
    }
    return close_queries(&queries);
}

bool lineage_check_id(sqlite3 *database, const char *episode_id, bool *is_withdrawn, Error *error)
{
    Queries queries = open_queries(database, error);
    *is_withdrawn = is_withdrawn_digest(&queries, digest_of_id(episode_id)) ||
                    fits_untraced_round(&queries, episode_id, MODE_HUMAN, "") ||
                    fits_untraced_round(&queries, episode_id, MODE_INPUT_REPLAY, "");
    return close_queries(&queries);
}

bool lineage_check_orphan(sqlite3 *database, const char *episode_id, bool *is_withdrawn,
                          Error *error)
{
    if (!lineage_check_id(database, episode_id, is_withdrawn, error))
        return false;
    LineageRow row = {0};
    TEXT_COPY(row.episode_id, episode_id);
    Queries queries = open_queries(database, error);
    *is_withdrawn = *is_withdrawn || has_result(&queries, SQL_SELECT_POSSIBLE_ROUND, &row);
    return close_queries(&queries);
}

// Changes

// A branch goes on with someone else's actions, which must not count as the participant's.
static void keep_digests(Queries *queries, LineageRow *row)
{
    change(queries, SQL_INSERT_WITHDRAWN_DIGEST,
           &(LineageRow){.fingerprint = digest_of_id(row->episode_id)});
    bool is_branch =
        row->branch_frame > 0 || (row->parent_episode_id[0] && row->mode != MODE_INPUT_REPLAY);
    if (!is_branch && !row->is_recording)
        change(queries, SQL_INSERT_WITHDRAWN_DIGEST,
               &(LineageRow){.fingerprint = fingerprint_of(queries, row)});
}

bool lineage_find_withdrawn(sqlite3 *database, LineageRows *found, Error *error)
{
    Queries queries = open_queries(database, error);
    LineageRows rows =
        select_all(&queries, SQL_SELECT_LINEAGE SQL_WHERE_POSSIBLY_WITHDRAWN, &(LineageRow){0});
    array_for_each (row, &rows) {
        if (check_row(&queries, row, &(LineageRow){0}) != WITHDRAWN_NO) {
            keep_digests(&queries, row);
            array_push(found, *row);
        }
    }
    array_free(&rows);
    return close_queries(&queries);
}

bool lineage_forget(sqlite3 *database, const LineageRow *row, Error *error)
{
    return sql_run(database, SQL_FORGET_DELETED_EPISODE, LINEAGE_FIELDS, row, error);
}

bool lineage_fingerprint_deleted(sqlite3 *database, Error *error)
{
    Queries queries = open_queries(database, error);
    LineageRows rows = select_all(&queries, SQL_SELECT_DUE_FINGERPRINTS, &(LineageRow){0});
    array_for_each (row, &rows) {
        fingerprint_of(&queries, row);
        change(&queries, SQL_SET_DELETED_FINGERPRINT, row);
    }
    array_free(&rows);
    return close_queries(&queries);
}

typedef struct Fingerprint {
    Sha256 digest;
    Action previous;
    int frames, changes;
} Fingerprint;

// Returns whether it needs more frames.
static bool add_action(Fingerprint *fingerprint, const Action *action)
{
    double numbers[ACTION_STANDARD_NUMBERS + 1] = {[ACTION_STANDARD_NUMBERS] = action->declared};
    // Adding 0 turns -0.0 into 0.0, as SQLite does.
    for (int i = 0; i < ACTION_STANDARD_NUMBERS; i++)
        numbers[i] = action_number(action, i) + 0.0;
    // Stores keep fingerprints, so a frame with no declared button down adds only its six numbers.
    size_t count = ACTION_STANDARD_NUMBERS + (action->declared != 0);
    sha256_add(&fingerprint->digest, (Span){(const uint8_t *)numbers, count * sizeof *numbers});
    bool has_changed = !action_is_equal(action, &fingerprint->previous);
    fingerprint->previous = *action;
    fingerprint->frames++;
    fingerprint->changes += has_changed;
    return fingerprint->changes < FINGERPRINT_CHANGES;
}

static Sha256Text finish(Fingerprint *fingerprint, int64_t seed)
{
    if (fingerprint->changes < FINGERPRINT_CHANGES)
        sha256_add(&fingerprint->digest, (Span){(const uint8_t *)&seed, sizeof seed});
    return fingerprint->frames > 0 ? sha256_finish(&fingerprint->digest) : (Sha256Text){0};
}

bool fingerprint_of_episode(const Episode *episode, Sha256Text *result, Error *error)
{
    Fingerprint fingerprint = {sha256_start()};
    RowBatch rows = {0};
    bool ok = true, needs_more = true;
    for (int32_t i = 0; ok && needs_more && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &rows, error);
        array_for_each (frame, &rows.frames)
            needs_more = needs_more && add_action(&fingerprint, &frame->action);
    }
    row_batch_free(&rows);
    *result = finish(&fingerprint, episode->row.setup.seed);
    return ok;
}

bool fingerprint_of_stored(sqlite3 *database, int64_t episode_key, int64_t seed, Sha256Text *result,
                           Error *error)
{
    Fingerprint fingerprint = {sha256_start()};
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_OWN_ACTIONS, FRAME_FIELDS, error)) {
        statement_set_episode(&query, episode_key);
        for (FrameRow frame = {0}; statement_next(&query, &frame, error);)
            if (!add_action(&fingerprint, &frame.action))
                break;
    }
    statement_finalize(&query);
    *result = finish(&fingerprint, seed);
    return error->kind == ERROR_NONE;
}
