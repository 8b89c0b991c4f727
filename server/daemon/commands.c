#include "server/daemon/commands.h"

#include "common/base/text.h"

static void command_stop(Daemon *daemon, Request *request)
{
    list_append(&daemon->waiting_for_stop, &request->link);
    daemon_stop(daemon, STATUS_COMPLETE);
}

// The sender is done. A private daemon stops with the last command that uses it.
static void command_release(Daemon *daemon, Request *request)
{
    if (daemon->config.is_private && daemon->control.clients.count == 1)
        command_stop(daemon, request);
    else
        request_reply(request, json_pack("{sb}", "stopped", false));
}

static void on_deleted(void *request, StoreJob *job)
{
    if (job->error.kind == ERROR_NONE)
        request_reply(request, json_pack("{ss}", "deleted", job->episode.episode_id));
    else
        request_fail(request, &job->error);
    free(job);
}

static void command_delete(Daemon *daemon, Request *request)
{
    const char *episode_id = json_string_value(json_object_get(request->body, "episode_id"));
    StoreJob job = {.kind = STORE_JOB_DELETE};
    if (!episode_id || !TEXT_COPY(job.episode.episode_id, episode_id)) {
        request_fail(request, &(Error){ERROR_INPUT, "delete needs an episode_id"});
        return;
    }
    if (server_still_needs(daemon->server, episode_id)) {
        error_set(&job.error, ERROR_FAILED,
                  "the match of %s is still running. Delete it once that has ended", episode_id);
        request_fail(request, &job.error);
        return;
    }
    store_job_delegate_bind(&job.on_done, on_deleted, request);
    store_writer_submit(daemon->writer, memory_copy(&job, sizeof job));
}

static void command_offer(Daemon *daemon, Request *request)
{
    shelf_take_request(&daemon->shelf, request);
}

void commands_handle(void *daemon, Request *request)
{
    static const char *const NAMES[] = {"status",    "stop",        "release",        "delete",
                                        "replay",    "import",      "set_images",     "invite",
                                        "revoke",    "invites",     "local_invite",   "offer",
                                        "study_new", "study_enrol", "study_withdraw", NULL};
    static void (*const HANDLERS[])(Daemon *, Request *) = {
        command_status,        command_stop,        command_release,        command_delete,
        command_replay,        command_import,      command_set_images,     command_change_guests,
        command_change_guests, command_invites,     command_local_invite,   command_offer,
        command_study_new,     command_study_enrol, command_study_withdraw,
    };
    const char *name = json_string_value(json_object_get(request->body, "command"));
    int index = name ? text_index(NAMES, name) : -1;
    if (index >= 0 && !((Daemon *)daemon)->config.store &&
        text_index((const char *const[]){"status", "stop", "release", "offer", NULL}, name) < 0) {
        request_fail(request, &(Error){ERROR_INPUT, "that command needs a daemon with a store"});
        return;
    }
    if (index >= 0) {
        HANDLERS[index](daemon, request);
        return;
    }
    char choices[256];
    text_alternatives(choices, sizeof choices, NAMES);
    Error error;
    error_set(&error, ERROR_INPUT, "\"command\" must be %s", choices);
    request_fail(request, &error);
}
