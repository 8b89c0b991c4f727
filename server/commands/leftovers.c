// The writer deletes the rows and lists the folders. The loop strikes running episodes off that
// list, the writer moves the rest to the wastebin, and a thread of libuv's pool empties it.
#include "server/commands/leftovers.h"

#include <unistd.h>

#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/leftovers.h"
#include "common/store/reader.h"
#include "common/store/trash.h"
#include "server/commands/commands.h"
#include "server/core/seat.h"

typedef struct LeftoverDeletion {
    StoreJob rows_job, folders_job;
    uv_work_t removal;
    Error error;
    Daemon *daemon;
    Request *request;
    int64_t rows, folders;
    EpisodeIds ids;
} LeftoverDeletion;

static void reply(uv_work_t *removal, int status)
{
    (void)status;
    LeftoverDeletion *deletion = CONTAINER_OF(removal, LeftoverDeletion, removal);
    if (deletion->error.kind == ERROR_NONE)
        request_reply(deletion->request, json_pack("{sI sI}", "rows", (json_int_t)deletion->rows,
                                                   "folders", (json_int_t)deletion->folders));
    else
        request_fail(deletion->request, &deletion->error);
    deletion->daemon->loads_running--;
    array_free(&deletion->ids);
    free(deletion);
}

static void remove_images(uv_work_t *removal)
{
    LeftoverDeletion *deletion = CONTAINER_OF(removal, LeftoverDeletion, removal);
    array_for_each (id, &deletion->ids)
        if (deletion->error.kind == ERROR_NONE)
            trash_empty(deletion->daemon->config.store, id->text, &deletion->error);
}

static void start_removal(void *object, StoreJob *job)
{
    LeftoverDeletion *deletion = object;
    deletion->error = job->error;
    uv_queue_work(&deletion->daemon->loop, &deletion->removal, remove_images, reply);
}

// An episode may have been saved since its folder was listed.
static bool take_folders(sqlite3 *database, StoreJob *job, Error *error)
{
    LeftoverDeletion *deletion = CONTAINER_OF(job, LeftoverDeletion, folders_job);
    const char *store = deletion->daemon->config.store;
    deletion->folders = 0;
    array_for_each (id, &deletion->ids) {
        if (reader_episode(database, id->text, &(EpisodeRow){0}, error))
            continue;
        if (error->kind != ERROR_INPUT)
            return false;
        trash_take(store, id->text);
        Path folder = layout_episode_folder(store, id->text);
        if (access(folder.text, F_OK) == 0)
            return error_failed(error, "cannot remove %s. Remove it as its owner", folder.text);
        deletion->folders++;
    }
    return true;
}

static bool is_running(const Server *server, const char *episode_id)
{
    list_for_each (seat, &server->seats, Seat, server_link)
        if (seat->recording && text_equal(seat->recording->episode.episode_id, episode_id))
            return true;
    return false;
}

static void on_rows_deleted(void *object, StoreJob *job)
{
    LeftoverDeletion *deletion = object;
    if (job->error.kind != ERROR_NONE) {
        start_removal(deletion, job);
        return;
    }
    size_t kept = 0;
    array_for_each (id, &deletion->ids)
        if (!is_running(deletion->daemon->server, id->text))
            deletion->ids.items[kept++] = *id;
    deletion->ids.count = kept;
    store_writer_submit(deletion->daemon->writer, &deletion->folders_job);
}

static bool delete_rows(sqlite3 *database, StoreJob *job, Error *error)
{
    LeftoverDeletion *deletion = CONTAINER_OF(job, LeftoverDeletion, rows_job);
    deletion->ids.count = 0;
    return leftovers_delete_rows(database, &deletion->rows, error) &&
           leftovers_find_folders(database, deletion->daemon->config.store, &deletion->ids, error);
}

void command_delete_leftovers(Daemon *daemon, Request *request)
{
    if (command_refuse_if_stopping(daemon, request))
        return;
    LeftoverDeletion *deletion = memory_new(1, sizeof *deletion);
    *deletion = (LeftoverDeletion){
        .rows_job = {.kind = STORE_JOB_CHANGE, .change = delete_rows},
        .folders_job = {.kind = STORE_JOB_CHANGE, .change = take_folders},
        .daemon = daemon,
        .request = request,
    };
    store_job_delegate_bind(&deletion->rows_job.on_done, on_rows_deleted, deletion);
    store_job_delegate_bind(&deletion->folders_job.on_done, start_removal, deletion);
    daemon->loads_running++;
    store_writer_submit(daemon->writer, &deletion->rows_job);
}
