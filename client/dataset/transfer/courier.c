#include "client/dataset/transfer/courier.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "client/work/interrupt.h"
#include "common/base/text.h"
#include "proto/bundle.h"

// A batch is sent when it reaches any of these. The rows bound how long the daemon's writer is kept
// from the episodes that it is recording.
#define BATCH_PARCELS 512
#define BATCH_ROWS 65536
#define BATCH_IMAGES 2048

bool courier_open(Courier *courier, const char *store, CourierReceipt *receipt, void *context,
                  Error *error)
{
    *courier = (Courier){.receipt = receipt, .context = context};
    if (!daemon_link_open(&courier->daemon, store, error))
        return false;
    incoming_sweep(store);
    if (dock_create(&courier->dock, store, error)) {
        interrupt_catch();
        return true;
    }
    daemon_link_close(&courier->daemon);
    return false;
}

void courier_close(Courier *courier)
{
    dock_release(&courier->dock);
    incoming_sweep(courier->dock.store);
    daemon_link_close(&courier->daemon);
    array_free(&courier->batch);
}

// Packing

Parcel courier_begin(Courier *courier, ParcelKind kind)
{
    return (Parcel){.number = courier->parcels_begun++, .kind = kind};
}

static bool cannot_write(const Courier *courier, Error *error)
{
    return error_failed(error, "cannot write to %s: %s. Run the command again once that is mended",
                        courier->dock.store, strerror(errno));
}

static Path file_of(const Courier *courier, const Parcel *parcel, const char *name)
{
    return path_join(dock_parcel_folder(&courier->dock, parcel->number).text, name);
}

static bool create_parent(Path path)
{
    return folder_create(dirname(path.text));
}

bool courier_put_file(const Courier *courier, const Parcel *parcel, const char *name, Span bytes,
                      Error *error)
{
    Path path = file_of(courier, parcel, name);
    return file_write(path.text, bytes) ||
           (errno == ENOENT && create_parent(path) && file_write(path.text, bytes)) ||
           cannot_write(courier, error);
}

bool courier_copy_file(const Courier *courier, const Parcel *parcel, const char *name,
                       const char *original, Error *error)
{
    Path path = file_of(courier, parcel, name);
    return (create_parent(path) && file_copy(original, path.text)) ||
           error_failed(error, "cannot copy %s into %s: %s", original, courier->dock.store,
                        strerror(errno));
}

bool courier_put_images(const Courier *courier, Parcel *parcel, CaptureRow *capture,
                        const Bytes pngs[STORED_SENSOR_COUNT], Error *error)
{
    capture->image_bytes = 0;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        if (!courier_put_file(courier, parcel, layout_image_name(sensor, capture->sim_frame).text,
                              bytes_span(&pngs[sensor]), error))
            return false;
        capture->image_bytes += (int64_t)pngs[sensor].count;
    }
    parcel->images++;
    return true;
}

bool courier_seal(const Courier *courier, Parcel *parcel, const Episode *episode, Error *error)
{
    if (!bundle_can_hold(episode, error))
        return false;
    TEXT_COPY(parcel->episode_id, episode->row.episode_id);
    parcel->rows = row_batch_count(&episode->rows);
    parcel->images_due = (int32_t)episode->rows.captures.count;
    parcel->is_foreign = episode_is_foreign(&episode->row);

    Bytes bundle = {0};
    bundle_put_alone(&bundle, episode);
    Path path = dock_parcel_bundle(&courier->dock, parcel->number);
    bool ok = file_write(path.text, bytes_span(&bundle)) || cannot_write(courier, error);
    array_free(&bundle);
    return ok;
}

void courier_discard(const Courier *courier, const Parcel *parcel)
{
    unlink(dock_parcel_bundle(&courier->dock, parcel->number).text);
    folder_remove(dock_parcel_folder(&courier->dock, parcel->number).text);
}

// Sending

static json_t *make_request(void *context, size_t index)
{
    const Courier *courier = context;
    const Parcel *parcel = &courier->batch.items[index];
    json_t *request =
        json_pack("{ss ss sI}", "command", parcel->kind == PARCEL_EPISODE ? "import" : "set_images",
                  "dock", courier->dock.name, "parcel", (json_int_t)parcel->number);
    if (parcel->kind == PARCEL_IMAGES)
        json_object_set_new(request, "replaces", json_sprintf("%016" PRIx64, parcel->replaces));
    return request;
}

static void take_reply(void *context, size_t index, json_t *reply)
{
    const Courier *courier = context;
    const Parcel *parcel = &courier->batch.items[index];
    Error failure;
    courier->receipt(courier->context, parcel, json_is_true(json_object_get(reply, "stored")),
                     daemon_reply_is_ok(reply, &failure) ? NULL : &failure);
    courier_discard(courier, parcel);
}

// Our own images can be drawn again after a power cut. Another engine's files cannot.
static bool sync_foreign_files(const Courier *courier, Error *error)
{
    array_for_each (parcel, &courier->batch)
        if (parcel->is_foreign)
            return syncfs(courier->dock.lock) == 0 || cannot_write(courier, error);
    return true;
}

bool courier_flush(Courier *courier, Error *error)
{
    RequestSeries requests = {courier->batch.count, courier, make_request, take_reply};
    bool ok = sync_foreign_files(courier, error) &&
              (daemon_link_ask_all(&courier->daemon, &requests, error) ||
               error_failed(error, "%s. Run the command again to finish", error->message));
    courier->batch.count = courier->batch_rows = courier->batch_images = 0;
    return ok;
}

bool courier_send(Courier *courier, const Parcel *parcel, Error *error)
{
    array_push(&courier->batch, *parcel);
    courier->batch_rows += parcel->rows;
    courier->batch_images += (size_t)parcel->images;
    bool is_full = courier->batch.count >= BATCH_PARCELS || courier->batch_rows >= BATCH_ROWS ||
                   courier->batch_images >= BATCH_IMAGES;
    return !is_full || courier_flush(courier, error);
}

bool courier_is_carrying(const Courier *courier, const char *episode_id)
{
    array_for_each (parcel, &courier->batch)
        if (text_equal(parcel->episode_id, episode_id))
            return true;
    return false;
}
