// `import` and `set_images`: each stores one episode from a command's staging directory
// (common/store/staging.h).
#include "common/archive/bundle.h"
#include "common/store/episode_rows.h"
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
    ImportJob *import = object;
    // First, so that the sender can remove its staging directory as soon as it has the last reply.
    if (import->holds_staging_dir)
        staging_dir_release(&import->staging_dir);
    const char *episode_id = job->episode.episode_id;
    if (job->error.kind == ERROR_NONE &&
        import_check_is_ok(job->admission, import->context->store, episode_id, &job->error))
        request_reply(import->request, json_pack("{ss sb}", "episode_id", episode_id, "stored",
                                                 job->admission == IMPORT_CHECK_GRANTED));
    else
        request_fail(import->request, &job->error);
    episode_free(&import->episode);
    array_free(&job->written_images);
    free(import);
}

static bool read_staged(const char *path, Episode *episode, Error *error)
{
    return bundle_read_alone(path, episode, error) && episode_load_all(episode, error) &&
           (episode->row.status != STATUS_RECORDING ||
            error_input(error, "%s is still recording", episode->row.episode_id));
}

// On a thread of libuv's pool, so that no tick waits for the disk.
static void load(uv_work_t *work)
{
    ImportJob *import = CONTAINER_OF(work, ImportJob, load);
    StoreJob *job = &import->job;
    import->holds_staging_dir = staging_dir_share(&import->staging_dir, import->context->store,
                                                  import->staging_dir_name, &job->error);
    if (!import->holds_staging_dir)
        return;
    Path bundle = staged_bundle_path(&import->staging_dir, import->staged);
    if (!read_staged(bundle.text, &import->episode, &job->error) ||
        !image_set_read(&job->written_images, &import->episode, &job->error))
        return;
    import->files = staged_folder_path(&import->staging_dir, import->staged);
    job->files = import->files.text;
    job->whole = &import->episode;
    job->episode = import->episode.row;
    job->rows = import->episode.rows;
    job->assets = import->episode.assets;
    job->scene = bytes_span(&import->episode.scene);
}

// Loads end in any order. Episodes are stored in the order in which they were sent.
static void on_loaded(uv_work_t *work, int status)
{
    (void)status;
    ImportJob *loaded = CONTAINER_OF(work, ImportJob, load);
    CommandContext *context = loaded->context;
    loaded->is_loaded = true;
    context->jobs_running--;
    list_for_each (import, &context->imports, ImportJob, link) {
        if (!import->is_loaded)
            break;
        list_unlink(&import->link);
        if (import->job.error.kind == ERROR_NONE)
            store_writer_submit(context->writer, &import->job);
        else
            finish(import, &import->job);
    }
}

static bool read_request(ImportJob *import, Error *error)
{
    Refusal refusal;
    if (!admission_check_space(&import->context->server->admission, &refusal))
        return error_failed(error, "%s", refusal.error.message);
    const char *replaces = "0";
    json_error_t problem;
    if (json_unpack_ex(import->request->body, &problem, 0, "{ss sI s?s}", "dock",
                       &import->staging_dir_name, "parcel", &import->staged, "replaces",
                       &replaces) != 0)
        return error_input(error, "the request is malformed: %s", problem.text);
    import->job.replaces = strtoull(replaces, NULL, 16);
    return true;
}

static void start_import(CommandContext *context, Request *request, StoreJobKind kind)
{
    if (command_refuse_if_stopping(context, request))
        return;
    ImportJob *import = memory_new(1, sizeof *import);
    import->context = context;
    import->request = request;
    import->job.kind = kind;
    store_job_delegate_bind(&import->job.on_done, finish, import);
    if (!read_request(import, &import->job.error)) {
        finish(import, &import->job);
        return;
    }
    list_append(&context->imports, &import->link);
    context->jobs_running++;
    uv_queue_work(context->loop, &import->load, load, on_loaded);
}

void command_import(CommandContext *context, Request *request)
{
    start_import(context, request, STORE_JOB_IMPORT);
}

void command_set_images(CommandContext *context, Request *request)
{
    start_import(context, request, STORE_JOB_SET_IMAGES);
}
