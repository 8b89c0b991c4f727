// `delete`: the writer removes an episode's rows, in steps, and then a thread of libuv's pool its
// images.
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/leftovers.h"
#include "common/store/reader.h"
#include "common/store/staging.h"
#include "server/commands/handlers.h"

typedef struct Deletion {
    Link link; // in the context's `removals`
    StoreJob job;
    PurgeWaiter purge_waiter;
    Error purge_error;
    uv_work_t removal;
    CommandContext *context;
    Request *request;
} Deletion;

static void remove_images(uv_work_t *removal)
{
    Deletion *deletion = CONTAINER_OF(removal, Deletion, removal);
    StoreJob *job = &deletion->job;
    if (job->error.kind == ERROR_NONE &&
        !trash_empty(deletion->context->store, job->episode.episode_id, &job->error))
        error_set(&job->error, ERROR_FAILED,
                  "the rows are gone, but the daemon %s. Remove that folder as its owner",
                  job->error.message);
}

static void start_removal(CommandContext *context);

static void reply(uv_work_t *removal, int status)
{
    (void)status;
    Deletion *deletion = CONTAINER_OF(removal, Deletion, removal);
    StoreJob *job = &deletion->job;
    if (job->error.kind == ERROR_NONE && deletion->purge_error.kind != ERROR_NONE)
        error_set(&job->error, ERROR_FAILED,
                  "the episode is gone, but its rows still take space: %s. The next `delete` or "
                  "daemon removes them",
                  deletion->purge_error.message);
    if (job->error.kind == ERROR_NONE)
        request_reply(deletion->request, json_pack("{ss}", "deleted", job->episode.episode_id));
    else
        request_fail(deletion->request, &job->error);
    deletion->context->jobs_running--;
    list_unlink(&deletion->link);
    start_removal(deletion->context);
    free(deletion);
}

// One at a time, since joins and invites need the pool too.
static void start_removal(CommandContext *context)
{
    Deletion *first = LIST_ITEM(context->removals.first, Deletion, link);
    if (first)
        uv_queue_work(context->loop, &first->removal, remove_images, reply);
}

static void on_rows_purged(PurgeWaiter *waiter, const Error *error)
{
    Deletion *deletion = CONTAINER_OF(waiter, Deletion, purge_waiter);
    deletion->purge_error = *error;
    list_append(&deletion->context->removals, &deletion->link);
    if (deletion->context->removals.count == 1)
        start_removal(deletion->context);
}

static void on_episode_deleted(void *object, StoreJob *job)
{
    (void)job;
    Deletion *deletion = object;
    deletion->purge_waiter.done = on_rows_purged;
    purge_request(&deletion->context->purge, deletion->context->writer, &deletion->purge_waiter);
}

// With `leftovers`, it removes the rows and image folders that belong to no episode. The writer
// deletes the rows and lists the folders. The loop takes running episodes off that list, the writer
// moves the rest to the trash, and a thread of libuv's pool empties it.

typedef struct LeftoverDeletion {
    StoreJob rows_job, folders_job;
    PurgeWaiter purge_waiter;
    uv_work_t removal;
    Error error;
    CommandContext *context;
    Request *request;
    int64_t rows, folders;
    EpisodeIds ids;
} LeftoverDeletion;

static void reply_for_leftovers(LeftoverDeletion *deletion)
{
    if (deletion->error.kind == ERROR_NONE)
        request_reply(deletion->request, json_pack("{sI sI}", "rows", (json_int_t)deletion->rows,
                                                   "folders", (json_int_t)deletion->folders));
    else
        request_fail(deletion->request, &deletion->error);
    deletion->context->jobs_running--;
    array_free(&deletion->ids);
    free(deletion);
}

static void on_leftovers_purged(PurgeWaiter *waiter, const Error *error)
{
    LeftoverDeletion *deletion = CONTAINER_OF(waiter, LeftoverDeletion, purge_waiter);
    if (deletion->error.kind == ERROR_NONE)
        deletion->error = *error;
    reply_for_leftovers(deletion);
}

static void purge_leftovers(uv_work_t *removal, int status)
{
    (void)status;
    LeftoverDeletion *deletion = CONTAINER_OF(removal, LeftoverDeletion, removal);
    deletion->purge_waiter.done = on_leftovers_purged;
    purge_request(&deletion->context->purge, deletion->context->writer, &deletion->purge_waiter);
}

static void remove_leftover_images(uv_work_t *removal)
{
    LeftoverDeletion *deletion = CONTAINER_OF(removal, LeftoverDeletion, removal);
    array_for_each (id, &deletion->ids)
        if (deletion->error.kind == ERROR_NONE)
            trash_empty(deletion->context->store, id->text, &deletion->error);
}

static void start_leftover_removal(void *object, StoreJob *job)
{
    LeftoverDeletion *deletion = object;
    deletion->error = job->error;
    uv_queue_work(deletion->context->loop, &deletion->removal, remove_leftover_images,
                  purge_leftovers);
}

// An episode may have been saved since its folder was listed.
static bool take_folders(sqlite3 *database, StoreJob *job, Error *error)
{
    LeftoverDeletion *deletion = CONTAINER_OF(job, LeftoverDeletion, folders_job);
    const char *store = deletion->context->store;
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

static bool is_running(const MatchSet *matches, const char *episode_id)
{
    list_for_each (seat, &matches->seats, Seat, set_link)
        if (seat->recording && text_equal(seat->recording->episode.episode_id, episode_id))
            return true;
    return false;
}

static void on_leftover_rows_deleted(void *object, StoreJob *job)
{
    LeftoverDeletion *deletion = object;
    if (job->error.kind != ERROR_NONE) {
        start_leftover_removal(deletion, job);
        return;
    }
    size_t kept = 0;
    array_for_each (id, &deletion->ids)
        if (!is_running(&deletion->context->server->matches, id->text))
            deletion->ids.items[kept++] = *id;
    deletion->ids.count = kept;
    store_writer_submit(deletion->context->writer, &deletion->folders_job);
}

static bool delete_rows(sqlite3 *database, StoreJob *job, Error *error)
{
    LeftoverDeletion *deletion = CONTAINER_OF(job, LeftoverDeletion, rows_job);
    deletion->ids.count = 0;
    return leftovers_delete_rows(database, &deletion->rows, error) &&
           leftovers_find_folders(database, deletion->context->store, &deletion->ids, error);
}

static void delete_leftovers(CommandContext *context, Request *request)
{
    if (command_refuse_if_stopping(context, request))
        return;
    LeftoverDeletion *deletion = memory_new(1, sizeof *deletion);
    *deletion = (LeftoverDeletion){
        .rows_job = {.kind = STORE_JOB_CHANGE, .change = delete_rows},
        .folders_job = {.kind = STORE_JOB_CHANGE, .change = take_folders},
        .context = context,
        .request = request,
    };
    store_job_delegate_bind(&deletion->rows_job.on_done, on_leftover_rows_deleted, deletion);
    store_job_delegate_bind(&deletion->folders_job.on_done, start_leftover_removal, deletion);
    context->jobs_running++;
    store_writer_submit(context->writer, &deletion->rows_job);
}

void command_delete(CommandContext *context, Request *request)
{
    if (json_is_true(json_object_get(request->body, "leftovers"))) {
        delete_leftovers(context, request);
        return;
    }
    const char *episode_id = json_string_value(json_object_get(request->body, "episode_id"));
    StoreJob job = {.kind = STORE_JOB_DELETE, .defers_removal = true};
    if (!episode_id || !TEXT_COPY(job.episode.episode_id, episode_id)) {
        request_fail(request, &(Error){ERROR_INPUT, "delete needs an episode_id"});
        return;
    }
    if (command_refuse_if_stopping(context, request))
        return;
    if (match_set_still_needs(&context->server->matches, episode_id)) {
        error_set(&job.error, ERROR_FAILED,
                  "the match of %s is still running, or a replay or branch of it is. Delete it "
                  "once that has ended",
                  episode_id);
        request_fail(request, &job.error);
        return;
    }
    Deletion *deletion = memory_new(1, sizeof *deletion);
    *deletion = (Deletion){.job = job, .context = context, .request = request};
    store_job_delegate_bind(&deletion->job.on_done, on_episode_deleted, deletion);
    context->jobs_running++;
    store_writer_submit(context->writer, &deletion->job);
}
