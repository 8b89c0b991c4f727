#include "common/store/recovery.h"

#include <dirent.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/episode_files.h"
#include "common/store/layout.h"
#include "common/store/leftovers.h"
#include "common/store/reader.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

typedef Array(EpisodeRow) EpisodeRows;

bool recovery_abandon_episode(sqlite3 *database, const EpisodeRow *episode, Error *error)
{
    return sql_run(database, SQL_ABANDON_EPISODE, EPISODE_FIELDS, episode, error);
}

// True only if the query ran and found nothing, so that no failure removes a file.
static bool finds_nothing(Statement *query, void *row)
{
    Error error;
    statement_bind(query, row);
    return !statement_next(query, row, &error) && error.kind == ERROR_NONE;
}

static void remove_stray_files(Statement *written_capture, const char *folder_path)
{
    DIR *folder = opendir(folder_path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char *suffix;
        CaptureRow capture = {.sim_frame = (int32_t)strtol(entry->d_name, &suffix, 10)};
        if (suffix != entry->d_name && text_equal(suffix, ".png") &&
            finds_nothing(written_capture, &capture))
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

void recovery_remove_stray_images(sqlite3 *database, const char *store, const char *episode_id)
{
    if (!layout_is_episode_id(episode_id))
        return;
    Error error;
    EpisodeRow episode;
    if (!reader_episode(database, episode_id, &episode, &error)) {
        Path folder = layout_episode_folder(store, episode_id);
        if (error.kind == ERROR_INPUT)
            folder_remove(folder.text);
        return;
    }
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_WRITTEN_CAPTURE, CAPTURE_FIELDS, &error)) {
        statement_set_episode(&query, episode.episode_key);
        for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
            Path folder = layout_sensor_folder(store, episode_id, sensor);
            remove_stray_files(&query, folder.text);
        }
    }
    statement_finalize(&query);
}

static int move_orphans_aside(sqlite3 *database, const char *store)
{
    int moved = 0;
    EpisodeIds ids = {0};
    leftovers_find_folders(database, store, &ids, &(Error){0});
    array_for_each (id, &ids)
        moved += episode_files_move_aside(store, id->text);
    array_free(&ids);
    return moved;
}

static bool read_unfinished(sqlite3 *database, EpisodeRows *episodes, Error *error)
{
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_UNFINISHED_EPISODES, EPISODE_FIELDS, error))
        for (EpisodeRow episode = {0}; statement_next(&query, &episode, error);)
            array_push(episodes, episode);
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

static bool abandon_all(sqlite3 *database, const EpisodeRows *episodes, Error *error)
{
    bool ok = sql_run(database, "BEGIN IMMEDIATE", NULL, NULL, error);
    array_for_each (episode, episodes)
        ok = ok && recovery_abandon_episode(database, episode, error);
    return ok && sql_run(database, "COMMIT", NULL, NULL, error);
}

bool recovery_run(sqlite3 *database, const char *store, bool after_crash, Recovered *found,
                  Error *error)
{
    EpisodeRows episodes = {0};
    bool ok = read_unfinished(database, &episodes, error);
    // Files go first: if this too is interrupted, the episodes are still found the next time.
    array_for_each (episode, &episodes)
        recovery_remove_stray_images(database, store, episode->episode_id);
    found->folders = ok && after_crash ? move_orphans_aside(database, store) : 0;
    ok = ok && (episodes.count == 0 || abandon_all(database, &episodes, error));
    found->episodes = (int)episodes.count;
    array_free(&episodes);
    return ok || error_failed(error, "cannot recover %s: %s", store, error->message);
}
