// `delete`: the writer removes an episode's rows, and then a thread of libuv's pool its images.
#include "common/base/text.h"
#include "common/store/trash.h"
#include "server/commands/commands.h"
#include "server/commands/leftovers.h"

typedef struct Deletion {
    Link link; // in the daemon's `removals`
    StoreJob job;
    uv_work_t removal;
    Daemon *daemon;
    Request *request;
} Deletion;

static void remove_images(uv_work_t *removal)
{
    Deletion *deletion = CONTAINER_OF(removal, Deletion, removal);
    StoreJob *job = &deletion->job;
    if (job->error.kind == ERROR_NONE &&
        !trash_empty(deletion->daemon->config.store, job->episode.episode_id, &job->error))
        error_set(&job->error, ERROR_FAILED,
                  "the rows are gone, but the daemon %s. Remove that folder as its owner",
                  job->error.message);
}

static void start_removal(Daemon *daemon);

static void reply(uv_work_t *removal, int status)
{
    (void)status;
    Deletion *deletion = CONTAINER_OF(removal, Deletion, removal);
    const StoreJob *job = &deletion->job;
    if (job->error.kind == ERROR_NONE)
        request_reply(deletion->request, json_pack("{ss}", "deleted", job->episode.episode_id));
    else
        request_fail(deletion->request, &job->error);
    deletion->daemon->loads_running--;
    list_unlink(&deletion->link);
    start_removal(deletion->daemon);
    free(deletion);
}

// One at a time, since joins and invites need the pool too.
static void start_removal(Daemon *daemon)
{
    Deletion *first = LIST_ITEM(daemon->removals.first, Deletion, link);
    if (first)
        uv_queue_work(&daemon->loop, &first->removal, remove_images, reply);
}

static void on_rows_deleted(void *object, StoreJob *job)
{
    (void)job;
    Deletion *deletion = object;
    list_append(&deletion->daemon->removals, &deletion->link);
    if (deletion->daemon->removals.count == 1)
        start_removal(deletion->daemon);
}

void command_delete(Daemon *daemon, Request *request)
{
    if (json_is_true(json_object_get(request->body, "leftovers"))) {
        command_delete_leftovers(daemon, request);
        return;
    }
    const char *episode_id = json_string_value(json_object_get(request->body, "episode_id"));
    StoreJob job = {.kind = STORE_JOB_DELETE, .uses_trash = true};
    if (!episode_id || !TEXT_COPY(job.episode.episode_id, episode_id)) {
        request_fail(request, &(Error){ERROR_INPUT, "delete needs an episode_id"});
        return;
    }
    if (command_refuse_if_stopping(daemon, request))
        return;
    if (server_still_needs(daemon->server, episode_id)) {
        error_set(&job.error, ERROR_FAILED,
                  "the match of %s is still running. Delete it once that has ended", episode_id);
        request_fail(request, &job.error);
        return;
    }
    Deletion *deletion = memory_new(1, sizeof *deletion);
    *deletion = (Deletion){.job = job, .daemon = daemon, .request = request};
    store_job_delegate_bind(&deletion->job.on_done, on_rows_deleted, deletion);
    daemon->loads_running++;
    store_writer_submit(daemon->writer, &deletion->job);
}
