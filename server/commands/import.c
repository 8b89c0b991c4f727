// `import` and `set_images`: each takes one parcel from a command's dock (common/store/staging.h).
#include "common/archive/bundle.h"
#include "common/store/staging.h"
#include "server/commands/handlers.h"

typedef struct ImportJob {
    Link link; // in the context's `imports`, until it goes to the writer
    CommandContext *context;
    Request *request;
    uv_work_t load;
    bool is_loaded;

    const char *staging_dir_name; // borrowed from the request
    json_int_t staged;
    StagingDir staging_dir;
    bool holds_staging_dir; // so that no sweep takes the files if the sender dies
    Path files;
    Episode episode;
    StoreJob job; // borrows from `episode`
} ImportJob;

static void finish(void *object, StoreJob *job)
{
    ImportJob *delivery = object;
    // First, so that the sender can remove its dock as soon as it has the last reply.
    if (delivery->holds_staging_dir)
        staging_dir_release(&delivery->staging_dir);
    const char *episode_id = job->episode.episode_id;
    if (job->error.kind == ERROR_NONE &&
        import_check_is_ok(job->admission, delivery->context->store, episode_id, &job->error))
        request_reply(delivery->request, json_pack("{ss sb}", "episode_id", episode_id, "stored",
                                                   job->admission == IMPORT_CHECK_GRANTED));
    else
        request_fail(delivery->request, &job->error);
    episode_free(&delivery->episode);
    free(delivery);
}

static bool read_staged(const char *path, Episode *episode, Error *error)
{
    Bundle *bundle = bundle_open(path, error);
    if (!bundle)
        return false;
    bool ok = bundle_count(bundle) == 1 ? bundle_read(bundle, 0, episode, error)
                                        : error_input(error, "%s must hold one episode", path);
    bundle_close(bundle);
    return ok && (episode->row.status != STATUS_RECORDING ||
                  error_input(error, "%s is still recording", episode->row.episode_id));
}

// On a thread of libuv's pool, so that no tick waits for the disk.
static void load(uv_work_t *work)
{
    ImportJob *delivery = CONTAINER_OF(work, ImportJob, load);
    StoreJob *job = &delivery->job;
    delivery->holds_staging_dir = staging_dir_share(
        &delivery->staging_dir, delivery->context->store, delivery->staging_dir_name, &job->error);
    if (!delivery->holds_staging_dir)
        return;
    Path bundle = staged_bundle_path(&delivery->staging_dir, delivery->staged);
    if (!read_staged(bundle.text, &delivery->episode, &job->error))
        return;
    delivery->files = staged_folder_path(&delivery->staging_dir, delivery->staged);
    job->files = delivery->files.text;
    job->whole = &delivery->episode;
    job->episode = delivery->episode.row;
    job->rows = delivery->episode.rows;
    job->assets = delivery->episode.assets;
    job->scene = bytes_span(&delivery->episode.scene);
}

// Loads end in any order. Episodes are stored in the order in which they were sent.
static void on_loaded(uv_work_t *work, int status)
{
    (void)status;
    ImportJob *loaded = CONTAINER_OF(work, ImportJob, load);
    CommandContext *context = loaded->context;
    loaded->is_loaded = true;
    context->jobs_running--;
    list_for_each (delivery, &context->imports, ImportJob, link) {
        if (!delivery->is_loaded)
            break;
        list_unlink(&delivery->link);
        if (delivery->job.error.kind == ERROR_NONE)
            store_writer_submit(context->writer, &delivery->job);
        else
            finish(delivery, &delivery->job);
    }
}

static bool read_request(ImportJob *delivery, Error *error)
{
    Refusal refusal;
    if (!admission_check_space(&delivery->context->server->admission, &refusal))
        return error_failed(error, "%s", refusal.error.message);
    const char *replaces = "0";
    json_error_t problem;
    if (json_unpack_ex(delivery->request->body, &problem, 0, "{ss sI s?s}", "dock",
                       &delivery->staging_dir_name, "parcel", &delivery->staged, "replaces",
                       &replaces) != 0)
        return error_input(error, "the request is malformed: %s", problem.text);
    delivery->job.replaces = strtoull(replaces, NULL, 16);
    return true;
}

static void deliver(CommandContext *context, Request *request, StoreJobKind kind)
{
    if (command_refuse_if_stopping(context, request))
        return;
    ImportJob *delivery = memory_new(1, sizeof *delivery);
    delivery->context = context;
    delivery->request = request;
    delivery->job.kind = kind;
    store_job_delegate_bind(&delivery->job.on_done, finish, delivery);
    if (!read_request(delivery, &delivery->job.error)) {
        finish(delivery, &delivery->job);
        return;
    }
    list_append(&context->imports, &delivery->link);
    context->jobs_running++;
    uv_queue_work(context->loop, &delivery->load, load, on_loaded);
}

void command_import(CommandContext *context, Request *request)
{
    deliver(context, request, STORE_JOB_IMPORT);
}

void command_set_images(CommandContext *context, Request *request)
{
    deliver(context, request, STORE_JOB_SET_IMAGES);
}
