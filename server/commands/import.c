// `import` and `set_images`: each stores one episode from a command's staging directory
// (common/store/staging.h).
#include "common/archive/bundle.h"
#include "common/store/episode_rows.h"
#include "server/commands/import_job.h"

// Joins and invites need libuv's pool too.
#define LOADS_MAX 2
// No load starts while this many rows are held. That bounds the memory, and how long one
// transaction keeps the writer from the episodes that it is recording.
#define HELD_ROWS_MAX (3 * IMPORT_PART_ROWS)
// What an episode counts as besides its rows, since it holds a file open.
#define ROWS_PER_EPISODE 256

static void advance(CommandContext *context);

void import_job_finish(ImportJob *import)
{
    CommandContext *context = import->context;
    StoreJob *job = &import->job;
    // First, so that the sender can remove its staging directory as soon as it has the last reply.
    episode_free(&import->episode);
    if (import->holds_staging_dir)
        staging_dir_release(&import->staging_dir);
    const char *episode_id = job->episode.episode_id;
    if (job->error.kind == ERROR_NONE &&
        import_check_is_ok(job->admission, context->store, episode_id, &job->error))
        request_reply(import->request, json_pack("{ss sb}", "episode_id", episode_id, "stored",
                                                 job->admission == IMPORT_CHECK_GRANTED));
    else
        request_fail(import->request, &job->error);
    row_batch_free(&job->rows);
    capture_log_free(&job->captures);
    array_free(&job->written_images);
    list_unlink(&import->link);
    free(import);
    context->jobs_running--;
    advance(context);
}

// Loading, on a thread of libuv's pool, so that no tick waits for the disk

static bool read_images(ImportJob *import, Error *error)
{
    const Episode *episode = &import->episode;
    StoreJob *job = &import->job;
    bool ok = image_set_read(&job->written_images, episode, error);
    for (int32_t i = 0; ok && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &job->rows, error);
        array_for_each (capture, &job->rows.captures)
            ok = ok && capture_log_add(&job->captures, capture, error);
    }
    return ok;
}

static bool read_staged(ImportJob *import, Error *error)
{
    Episode *episode = &import->episode;
    StoreJob *job = &import->job;
    Path bundle = staged_bundle_path(&import->staging_dir, import->staged);
    if (!bundle_read_alone(bundle.text, episode, error))
        return false;
    if (episode->row.status == STATUS_RECORDING)
        return error_input(error, "%s is still recording", episode->row.episode_id);
    import->files = staged_folder_path(&import->staging_dir, import->staged);
    job->files = import->files.text;
    job->whole = episode;
    job->episode = episode->row;
    job->assets = episode->assets;
    job->scene = bytes_span(&episode->scene);

    PartCursor cursor = {.match = episode_match_range(episode)};
    bool ok = (job->kind != STORE_JOB_SET_IMAGES || read_images(import, error)) &&
              import_part_read(episode, &cursor, &job->rows, &job->is_last_part, error);
    job->is_first_part = true;
    import->is_long = !job->is_last_part;
    return ok;
}

static void load(uv_work_t *work)
{
    ImportJob *import = CONTAINER_OF(work, ImportJob, work);
    Error error;
    import->holds_staging_dir = staging_dir_share(&import->staging_dir, import->context->store,
                                                  import->staging_dir_name, &error);
    if (!import->holds_staging_dir || !read_staged(import, &error))
        import->job.error = error;
}

// The queue

static void on_loaded(uv_work_t *work, int status)
{
    (void)status;
    ImportJob *import = CONTAINER_OF(work, ImportJob, work);
    import->stage = IMPORT_LOADED;
    if (import->job.error.kind == ERROR_NONE)
        advance(import->context);
    else
        import_job_finish(import);
}

static void on_stored(void *import, StoreJob *job)
{
    (void)job;
    import_job_finish(import);
}

// Loads end in any order. Episodes are stored in the order in which they were sent, and a long one
// alone.
static void start_storing(CommandContext *context)
{
    list_for_each (import, &context->imports, ImportJob, link) {
        if (import->stage < IMPORT_LOADED || (import->is_long && import->link.previous))
            return;
        bool is_due = import->stage == IMPORT_LOADED;
        import->stage = IMPORT_STORING;
        if (import->is_long) {
            if (is_due)
                long_import_start(import);
            return;
        }
        if (is_due)
            store_writer_submit(context->writer, &import->job);
    }
}

static void start_loading(CommandContext *context)
{
    size_t loads = 0, rows = 0;
    list_for_each (import, &context->imports, ImportJob, link) {
        if (import->stage == IMPORT_QUEUED) {
            if (loads == LOADS_MAX || rows >= HELD_ROWS_MAX)
                return;
            import->stage = IMPORT_LOADING;
            uv_queue_work(context->loop, &import->work, load, on_loaded);
        }
        if (import->stage == IMPORT_LOADING)
            loads++;
        else
            rows += ROWS_PER_EPISODE +
                    (import->is_long ? IMPORT_PART_ROWS : row_batch_count(&import->job.rows));
    }
}

static void advance(CommandContext *context)
{
    start_storing(context);
    start_loading(context);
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
    store_job_delegate_bind(&import->job.on_done, on_stored, import);
    list_append(&context->imports, &import->link);
    context->jobs_running++;
    if (read_request(import, &import->job.error))
        advance(context);
    else
        import_job_finish(import);
}

void command_import(CommandContext *context, Request *request)
{
    start_import(context, request, STORE_JOB_IMPORT);
}

void command_set_images(CommandContext *context, Request *request)
{
    start_import(context, request, STORE_JOB_SET_IMAGES);
}
