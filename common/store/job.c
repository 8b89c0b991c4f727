#include "common/store/job.h"

#include <unistd.h>

#include "common/base/text.h"
#include "common/store/deletion.h"
#include "common/store/episode_files.h"
#include "common/store/episode_rows.h"
#include "common/store/import_parts.h"
#include "common/store/layout.h"
#include "common/store/lineage.h"
#include "common/store/match_deletion.h"
#include "common/store/reader.h"
#include "common/store/recovery.h"
#include "common/store/schema.h"
#include "common/store/shared_frames.h"
#include "common/store/staging.h"
#include "common/store/statements.sql.h"
#include "common/store/study.h"

static bool prepare_insert_frames(JobRunner *runner, Statement *insert, bool has_rare_columns,
                                  Error *error)
{
    Statement compose;
    bool ok =
        statement_prepare(&compose, runner->database, SQL_COMPOSE_INSERT_FRAMES, NULL, error) &&
        sqlite3_bind_int(compose.handle, 1, has_rare_columns) == SQLITE_OK &&
        statement_next(&compose, NULL, error) &&
        statement_prepare(insert, runner->database,
                          (const char *)sqlite3_column_text(compose.handle, 0), NULL, error);
    statement_finalize(&compose);
    return ok;
}

bool job_runner_open(JobRunner *runner, sqlite3 *database, const char *store, Error *error)
{
    *runner = (JobRunner){.database = database, .store = store};
    runner->new_frames = (ArrayVtab){FRAME_FIELDS, sizeof(FrameRow)};
    if (!array_vtab_attach(&runner->new_frames, database, "new_frames", error))
        return false;
    const StatementSpec statements[] = {
        {&runner->select_next_key, SQL_SELECT_NEXT_EPISODE_KEY, EPISODE_FIELDS},
        {&runner->insert_scene, SQL_INSERT_SCENE, EPISODE_FIELDS},
        {&runner->insert_scene_reuse, SQL_INSERT_SCENE_REUSE, EPISODE_FIELDS},
        {&runner->insert_asset, SQL_INSERT_ASSET, INFLUENCE_FIELDS},
        {&runner->insert_episode, SQL_INSERT_EPISODE, EPISODE_FIELDS},
        {&runner->update_episode, SQL_UPDATE_EPISODE, EPISODE_FIELDS},
        {&runner->insert_event, SQL_INSERT_EVENT, EVENT_FIELDS},
        {&runner->insert_capture, SQL_INSERT_CAPTURE, CAPTURE_FIELDS},
        {&runner->insert_influence, SQL_INSERT_INFLUENCE, INFLUENCE_FIELDS},
    };
    bool ok = prepare_insert_frames(runner, &runner->insert_frames, true, error) &&
              prepare_insert_frames(runner, &runner->insert_plain_frames, false, error) &&
              span_writer_prepare(&runner->spans, database, "episode_spans", error) &&
              match_writer_prepare(&runner->match, database, error) &&
              statements_prepare(statements, COUNT_OF(statements), database, error);
    return ok ||
           error_input(error, "the tables of %s have been altered: %s", store, error->message);
}

void job_runner_close(JobRunner *runner)
{
    for (sqlite3_stmt *handle; (handle = sqlite3_next_stmt(runner->database, NULL));)
        sqlite3_finalize(handle);
}

static bool choose_key(JobRunner *runner, StoreJob *job, Error *error)
{
    sqlite3_stmt *query = runner->select_next_key.handle;
    bool ok = sqlite3_step(query) == SQLITE_ROW || sql_failed(runner->database, error);
    job->episode_key = sqlite3_column_int64(query, 0);
    sqlite3_reset(query);
    return ok;
}

static bool insert_episode(JobRunner *runner, StoreJob *job, Error *error)
{
    sqlite3_stmt *scene = runner->insert_scene.handle;
    sqlite3_bind_blob64(scene, sqlite3_bind_parameter_index(scene, "$data"), job->scene.data,
                        job->scene.size, SQLITE_STATIC);
    statement_set_episode(&runner->insert_episode, job->episode_key);
    if (!statement_run(&runner->insert_episode, &job->episode, error))
        return false;
    statement_set_episode(&runner->insert_scene, job->episode_key);
    statement_set_episode(&runner->insert_scene_reuse, job->episode_key);
    return statement_run(&runner->insert_scene, &job->episode, error) &&
           (sqlite3_changes(runner->database) == 1 ||
            statement_run(&runner->insert_scene_reuse, &job->episode, error));
}

static bool insert_assets(JobRunner *runner, const AssetSet *assets, Error *error)
{
    sqlite3_stmt *insert = runner->insert_asset.handle;
    array_for_each (held, assets) {
        const Asset *asset = *held;
        sqlite3_bind_text(insert, 1, asset->id, -1, SQLITE_STATIC);
        sqlite3_bind_text(insert, 2, ASSET_KIND_NAMES[asset->kind], -1, SQLITE_STATIC);
        // An empty script has no memory, and SQLite would take that for NULL.
        sqlite3_bind_blob64(insert, 3, asset->bytes.count ? (const void *)asset->bytes.items : "",
                            asset->bytes.count, SQLITE_STATIC);
        if (!statement_run(&runner->insert_asset, NULL, error))
            return false;
    }
    return true;
}

static bool insert_rows(Statement *insert, int64_t episode_key, const void *rows, size_t count,
                        size_t row_size, Error *error)
{
    statement_set_episode(insert, episode_key);
    for (size_t i = 0; i < count; i++)
        if (!statement_run(insert, (const char *)rows + i * row_size, error))
            return false;
    return true;
}

#define INSERT_ROWS(insert, key, rows, error) \
    insert_rows(insert, key, (rows).items, (rows).count, sizeof *(rows).items, error)

// `applied` is zero unless the frame is steered.
static bool uses_rare_columns(const FrameRows *frames)
{
    array_for_each (frame, frames)
        if (frame->cut || frame->steered || frame->action.declared)
            return true;
    return false;
}

// One statement for each run of frames with the same key.
static bool insert_frames(JobRunner *runner, const RowSpan *span, const FrameRows *frames,
                          Error *error)
{
    Statement *insert =
        uses_rare_columns(frames) ? &runner->insert_frames : &runner->insert_plain_frames;
    for (size_t first = 0, end = 0; first < frames->count; first = end) {
        int64_t key = row_span_key(span, frames->items[first].sim_frame);
        while (end < frames->count && row_span_key(span, frames->items[end].sim_frame) == key)
            end++;
        runner->new_frames.rows = &frames->items[first];
        runner->new_frames.count = end - first;
        statement_set_episode(insert, key);
        if (!statement_run(insert, NULL, error))
            return false;
    }
    return true;
}

static bool insert_frames_and_events(JobRunner *runner, const StoreJob *job, Error *error)
{
    RowBatch rows;
    if (!shared_frames_extend(runner->database, &job->episode, job->episode_key, &job->rows,
                              job->is_live, &rows, error))
        return false;
    int32_t last_frame = 0;
    array_for_each (frame, &rows.frames)
        last_frame = MAX(last_frame, frame->sim_frame);
    array_for_each (event, &rows.events)
        last_frame = MAX(last_frame, event->sim_frame);
    last_frame = MIN(last_frame, job->episode.frame_count);
    RowSpan span;
    bool ok = span_writer_extend(&runner->spans, job->episode_key, last_frame + 1,
                                 job->interleaving, &span, error) &&
              insert_frames(runner, &span, &rows.frames, error);
    array_for_each (event, &rows.events)
        ok = ok && insert_rows(&runner->insert_event, row_span_key(&span, event->sim_frame), event,
                               1, 0, error);
    return ok;
}

static bool insert_match_rows(JobRunner *runner, const StoreJob *job, Error *error)
{
    bool ok = job->inherited_frames == 0 ||
              match_writer_inherit(&runner->match, &job->episode, job->inherited_frames, error);
    array_for_each (rows, &job->match_rows)
        ok = ok &&
             match_writer_append(&runner->match, &job->episode, *rows, job->interleaving, error);
    return ok &&
           match_writer_append(&runner->match, &job->episode, &job->rows, job->interleaving, error);
}

static bool update_episode(JobRunner *runner, const StoreJob *job, Error *error)
{
    return insert_rows(&runner->update_episode, job->episode_key, &job->episode, 1, 0, error) &&
           (sqlite3_changes(runner->database) == 1 ||
            error_failed(error, "another program removed the episode's row"));
}

// All that needs no row in `episodes`.
static bool insert_bulk_rows(JobRunner *runner, const StoreJob *job, Error *error)
{
    runner->match.keyframes.scene = job->scene;
    if (job->is_live)
        shared_frames_link_images(runner->store, &job->episode, &job->rows);
    return insert_frames_and_events(runner, job, error) &&
           INSERT_ROWS(&runner->insert_capture, job->episode_key, job->rows.captures, error) &&
           insert_match_rows(runner, job, error);
}

static bool append(JobRunner *runner, StoreJob *job, Error *error)
{
    job->episode_key = job->episode.episode_key;
    bool has_row = job->episode_key
                       ? update_episode(runner, job, error)
                       : choose_key(runner, job, error) && insert_episode(runner, job, error);
    int64_t key = job->episode_key;
    return has_row && insert_bulk_rows(runner, job, error) &&
           INSERT_ROWS(&runner->insert_influence, key, job->rows.influences, error) &&
           insert_assets(runner, &job->assets, error);
}

// Files go first: after a crash only what is still `recording` is tidied. On a full disk that may
// also free the room to mark it.
static bool abandon(JobRunner *runner, const StoreJob *job, Error *error)
{
    recovery_remove_stray_images(runner->database, runner->store, job->episode.episode_id);
    EpisodeRow stored;
    if (!reader_episode(runner->database, job->episode.episode_id, &stored, error))
        return error->kind == ERROR_INPUT;
    // One that could not be stored because its id was taken must leave that episode alone.
    if (stored.episode_key != job->episode.episode_key)
        return true;
    stored.ending = job->episode.ending;
    return recovery_abandon_episode(runner->database, &stored, error);
}

static bool erase(JobRunner *runner, const StoreJob *job, Error *error)
{
    EpisodeRow stored;
    if (!reader_episode(runner->database, job->episode.episode_id, &stored, error))
        return false;
    if (stored.status == STATUS_RECORDING)
        return error_failed(error, "%s is still recording. Delete it once it has ended",
                            stored.episode_id);
    return (job->defers_removal ? deletion_begin : deletion_run_whole)(runner->database, &stored,
                                                                       error);
}

// Before the commit, so that no reader finds the rows without the files. Only once, although a job
// runs again if another in its transaction fails.
static bool place_files(const JobRunner *runner, StoreJob *job, Error *error)
{
    if (!job->files_are_placed)
        job->files_are_placed =
            episode_files_place_folder(runner->store, &job->episode, job->files, error);
    return job->files_are_placed;
}

// What the submitter has checked holds for as long as the unfinished import stands.
static bool admit(JobRunner *runner, StoreJob *job, Error *error)
{
    sqlite3 *database = runner->database;
    if (job->is_checked) {
        bool stands = false;
        Withdrawn withdrawn = WITHDRAWN_NO;
        bool ok = unfinished_import_stands(database, &stands, error) &&
                  (job->kind != STORE_JOB_IMPORT || !job->is_last_part ||
                   lineage_check_episode(database, job->whole, &withdrawn, error));
        job->admission =
            stands && withdrawn == WITHDRAWN_NO ? IMPORT_CHECK_GRANTED : IMPORT_CHECK_DISTURBED;
        return ok;
    }
    ConnectionPool *pool = connection_pool_wrap(database);
    bool ok = job->kind == STORE_JOB_IMPORT
                  ? import_check_of_episode(pool, job->whole, &job->admission, &(int32_t){0}, error)
                  : import_check_of_images(pool, job->whole, job->replaces, &job->admission, error);
    connection_pool_release(pool);
    return ok;
}

static bool import(JobRunner *runner, StoreJob *job, Error *error)
{
    if (!admit(runner, job, error))
        return false;
    if (job->admission != IMPORT_CHECK_GRANTED)
        return true;
    // Rows of its match may be left over, and need not agree with its own.
    if (job->is_first_part &&
        !match_delete_if_unused(runner->database, job->episode.match_id, error))
        return false;
    job->episode_key = job->episode.episode_key;
    if (!job->is_last_part)
        return insert_bulk_rows(runner, job, error);
    return (!job->is_checked || (unfinished_import_end(runner->database, error) &&
                                 insert_episode(runner, job, error))) &&
           append(runner, job, error) && place_files(runner, job, error);
}

static bool insert_new_captures(JobRunner *runner, const StoreJob *job, int64_t key, Error *error)
{
    RowBatch rows = {0};
    bool ok = true;
    for (int32_t i = 0; ok && i < episode_chunk_count(job->whole); i++) {
        rows.captures.count = 0;
        ok = capture_log_read(&job->captures, episode_chunk_range(job->whole, i), &rows, error) &&
             INSERT_ROWS(&runner->insert_capture, key, rows.captures, error);
    }
    row_batch_free(&rows);
    return ok;
}

static bool set_images(JobRunner *runner, StoreJob *job, Error *error)
{
    if (!admit(runner, job, error))
        return false;
    if (job->admission != IMPORT_CHECK_GRANTED)
        return true;
    EpisodeRow stored;
    return (!job->is_checked || unfinished_import_end(runner->database, error)) &&
           reader_episode(runner->database, job->episode.episode_id, &stored, error) &&
           sql_run(runner->database, SQL_RESET_IMAGES, EPISODE_FIELDS, &job->episode, error) &&
           insert_new_captures(runner, job, stored.episode_key, error) &&
           (!episode_is_foreign(&stored) || place_files(runner, job, error));
}

static bool apply(JobRunner *runner, StoreJob *job, Error *error)
{
    switch (job->kind) {
    case STORE_JOB_APPEND:
        return append(runner, job, error) &&
               (!job->episode.round.study[0] ||
                participant_count_attempt(runner->database, &job->episode, error));
    case STORE_JOB_CHANGE:
        return job->change(runner->database, job, error);
    case STORE_JOB_ABANDON:
        return abandon(runner, job, error);
    case STORE_JOB_DELETE:
        return erase(runner, job, error);
    case STORE_JOB_IMPORT:
        return import(runner, job, error);
    case STORE_JOB_SET_IMAGES:
        break;
    }
    return set_images(runner, job, error);
}

// After the commit, so that one that fails leaves the old images as they were. A crash in between
// leaves images that differ from their hashes, which the next recapture draws again.
static void replace_images(const JobRunner *runner, StoreJob *job)
{
    if (episode_files_merge_folder(runner->store, &job->episode, job->files, &job->error))
        episode_files_remove_strays(runner->store, job->episode.episode_id, &job->written_images);
}

static void remove_images(const JobRunner *runner, StoreJob *job)
{
    Path folder = layout_episode_folder(runner->store, job->episode.episode_id);
    // An import in the same transaction may have stored it again.
    Error absence;
    if (job->defers_removal &&
        !reader_episode(runner->database, job->episode.episode_id, &(EpisodeRow){0}, &absence) &&
        absence.kind == ERROR_INPUT)
        trash_take(runner->store, job->episode.episode_id);
    recovery_remove_stray_images(runner->database, runner->store, job->episode.episode_id);
    if (job->kind == STORE_JOB_DELETE && access(folder.text, F_OK) == 0)
        error_set(&job->error, ERROR_FAILED,
                  "the rows are gone, but not the images in %s. Remove that folder as its owner",
                  folder.text);
}

static void settle_files(const JobRunner *runner, StoreJob *job)
{
    bool failed = job->error.kind != ERROR_NONE;
    if ((job->kind == STORE_JOB_DELETE && !failed) ||
        (job->kind == STORE_JOB_IMPORT && failed && job->files_are_placed))
        remove_images(runner, job);
    else if (job->kind == STORE_JOB_SET_IMAGES && !failed &&
             job->admission == IMPORT_CHECK_GRANTED && !job->files_are_placed)
        replace_images(runner, job);
    else if (job->after_commit && !failed)
        job->after_commit(runner->database, job, &job->error);
}

// SQLite would go on committing to a file that has been deleted.
static bool check_still_there(const JobRunner *runner, Error *error)
{
    int moved = 0;
    sqlite3_file_control(runner->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved || error_failed(error, "%s has been moved or deleted", runner->store);
}

// A commit whose sync failed is whole in the log, and SQLite would take it up after a crash, though
// its jobs were reported as failed. The next write goes over it, so one that changes nothing
// follows.
static bool commit(sqlite3 *database, Error *error)
{
    if (sql_run(database, "COMMIT", NULL, NULL, error))
        return true;
    char blot[64];
    TEXT_FORMAT(blot, "PRAGMA application_id = %d", STORE_APPLICATION_ID);
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(database, blot, NULL, NULL, NULL);
    return false;
}

typedef enum Outcome {
    COMMITTED,
    ROLLED_BACK,
    NOT_BEGUN,
} Outcome;

// Runs `count` jobs from `first` on, and gives them all the same result.
static Outcome run_together(JobRunner *runner, Link *first, size_t count)
{
    Error error;
    bool begun = sql_run(runner->database, "BEGIN IMMEDIATE", NULL, NULL, &error), ok = begun;
    Link *link = first;
    for (size_t i = 0; ok && i < count; i++, link = link->next)
        ok = apply(runner, CONTAINER_OF(link, StoreJob, link), &error);
    if (ok && check_still_there(runner, &error) && commit(runner->database, &error))
        error = (Error){.kind = ERROR_NONE};
    else
        sqlite3_exec(runner->database, "ROLLBACK", NULL, NULL, NULL);

    link = first;
    for (size_t i = 0; i < count; i++, link = link->next)
        CONTAINER_OF(link, StoreJob, link)->error = error;
    return error.kind == ERROR_NONE ? COMMITTED : begun ? ROLLED_BACK : NOT_BEGUN;
}

void job_runner_run(JobRunner *runner, const List *jobs)
{
    if (run_together(runner, jobs->first, jobs->count) == ROLLED_BACK && jobs->count > 1)
        for (Link *link = jobs->first; link; link = link->next)
            run_together(runner, link, 1);
    list_for_each (job, jobs, StoreJob, link)
        settle_files(runner, job);
}
