#include "client/dataset/transfer/import_client.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "common/archive/bundle_writer.h"
#include "common/base/text.h"

// A batch is sent when it reaches any of these.
#define BATCH_EPISODES 512
#define BATCH_BUNDLE_BYTES (8 * 1024 * 1024)
#define BATCH_IMAGES 2048

bool import_client_open(ImportClient *import_client, const char *store, ImportCallback *on_done,
                        void *context, Error *error)
{
    *import_client = (ImportClient){.on_done = on_done, .context = context};
    if (!daemon_link_open(&import_client->daemon, store, error))
        return false;
    staging_sweep(store);
    if (staging_dir_create(&import_client->staging_dir, store, error)) {
        interrupt_catch();
        return true;
    }
    daemon_link_close(&import_client->daemon);
    return false;
}

void import_client_close(ImportClient *import_client)
{
    staging_dir_release(&import_client->staging_dir);
    staging_sweep(import_client->staging_dir.store);
    daemon_link_close(&import_client->daemon);
    array_free(&import_client->batch);
}

// Staging

StagedEpisode import_client_begin(ImportClient *import_client, StagedKind kind)
{
    return (StagedEpisode){.number = import_client->staged_count++, .kind = kind};
}

static bool cannot_write(const ImportClient *import_client, Error *error)
{
    return error_failed(error, "cannot write to %s: %s. Run the command again once that is fixed",
                        import_client->staging_dir.store, strerror(errno));
}

static Path file_of(const ImportClient *import_client, const StagedEpisode *staged,
                    const char *name)
{
    return path_join(staged_folder_path(&import_client->staging_dir, staged->number).text, name);
}

static bool create_parent(Path path)
{
    return folder_create(dirname(path.text));
}

bool import_client_put_file(const ImportClient *import_client, const StagedEpisode *staged,
                            const char *name, Span bytes, Error *error)
{
    Path path = file_of(import_client, staged, name);
    return file_write(path.text, bytes) ||
           (errno == ENOENT && create_parent(path) && file_write(path.text, bytes)) ||
           cannot_write(import_client, error);
}

bool import_client_copy_file(const ImportClient *import_client, const StagedEpisode *staged,
                             const char *name, const char *original, Error *error)
{
    Path path = file_of(import_client, staged, name);
    return (create_parent(path) && file_copy(original, path.text)) ||
           error_failed(error, "cannot copy %s into %s: %s", original,
                        import_client->staging_dir.store, strerror(errno));
}

bool import_client_put_images(const ImportClient *import_client, StagedEpisode *staged,
                              CaptureRow *capture, const Bytes pngs[STORED_SENSOR_COUNT],
                              Error *error)
{
    capture->image_bytes = 0;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        if (!import_client_put_file(import_client, staged,
                                    layout_image_name(sensor, capture->sim_frame).text,
                                    bytes_span(&pngs[sensor]), error))
            return false;
        capture->image_bytes += (int64_t)pngs[sensor].count;
    }
    staged->images++;
    return true;
}

bool import_client_seal(const ImportClient *import_client, StagedEpisode *staged,
                        const Episode *episode, Error *error)
{
    TEXT_COPY(staged->episode_id, episode->row.episode_id);
    staged->images_due = episode->row.capture_frames + episode->row.capture_dropped;
    staged->is_foreign = episode_is_foreign(&episode->row);
    Path path = staged_bundle_path(&import_client->staging_dir, staged->number);
    return bundle_write_alone(path.text, episode, &staged->bundle_bytes, error);
}

void import_client_discard(const ImportClient *import_client, const StagedEpisode *staged)
{
    unlink(staged_bundle_path(&import_client->staging_dir, staged->number).text);
    folder_remove(staged_folder_path(&import_client->staging_dir, staged->number).text);
}

// Sending

static json_t *make_request(void *context, size_t index)
{
    const ImportClient *import_client = context;
    const StagedEpisode *staged = &import_client->batch.items[index];
    json_t *request =
        json_pack("{ss ss sI}", "command", staged->kind == STAGED_EPISODE ? "import" : "set_images",
                  "dock", import_client->staging_dir.name, "parcel", (json_int_t)staged->number);
    if (staged->kind == STAGED_IMAGES)
        json_object_set_new(request, "replaces", json_sprintf("%016" PRIx64, staged->replaces));
    return request;
}

static void take_reply(void *context, size_t index, json_t *reply)
{
    const ImportClient *import_client = context;
    const StagedEpisode *staged = &import_client->batch.items[index];
    Error failure;
    import_client->on_done(import_client->context, staged,
                           json_is_true(json_object_get(reply, "stored")),
                           daemon_reply_is_ok(reply, &failure) ? NULL : &failure);
    import_client_discard(import_client, staged);
}

// Our own images can be drawn again after a power cut. Another engine's files cannot.
static bool sync_foreign_files(const ImportClient *import_client, Error *error)
{
    array_for_each (staged, &import_client->batch)
        if (staged->is_foreign)
            return syncfs(import_client->staging_dir.lock) == 0 ||
                   cannot_write(import_client, error);
    return true;
}

bool import_client_flush(ImportClient *import_client, Error *error)
{
    RequestSeries requests = {import_client->batch.count, import_client, make_request, take_reply};
    bool ok = sync_foreign_files(import_client, error) &&
              (daemon_link_ask_all(&import_client->daemon, &requests, error) ||
               error_failed(error, "%s. Run the command again to finish", error->message));
    import_client->batch.count = import_client->batch_images = 0;
    import_client->batch_bundle_bytes = 0;
    return ok;
}

bool import_client_send(ImportClient *import_client, const StagedEpisode *staged, Error *error)
{
    array_push(&import_client->batch, *staged);
    import_client->batch_bundle_bytes += staged->bundle_bytes;
    import_client->batch_images += (size_t)staged->images;
    bool is_full = import_client->batch.count >= BATCH_EPISODES ||
                   import_client->batch_bundle_bytes >= BATCH_BUNDLE_BYTES ||
                   import_client->batch_images >= BATCH_IMAGES;
    return !is_full || import_client_flush(import_client, error);
}

bool import_client_has_pending(const ImportClient *import_client, const char *episode_id)
{
    array_for_each (staged, &import_client->batch)
        if (text_equal(staged->episode_id, episode_id))
            return true;
    return false;
}
