#include "client/dataset/transfer/luggage.h"

#include <errno.h>
#include <unistd.h>

#include "client/dataset/check/check.h"
#include "client/dataset/read/folder_format.h"
#include "client/work/parallel.h"
#include "common/base/text.h"
#include "common/render/png_decoder.h"
#include "common/store/episode_files.h"

// A file behind a link passes through memory.
#define LINKED_FILE_MAX_BYTES ((size_t)64 * 1024 * 1024)

typedef struct Packing {
    const Courier *courier;
    Parcel *parcel;
    Reading *reading;
    Error *error;
} Packing;

// Our own episodes

typedef struct ImageDesk {
    Bytes pngs[STORED_SENSOR_COUNT];
    Image image;
    bool is_sound;
} ImageDesk;

static bool load_if_sound(const Reading *reading, const CaptureRow *capture, ImageDesk *desk)
{
    CaptureSettings size = reading->episode.row.setup.capture;
    Error ignored;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (!reading_load_file(reading, layout_image_name(sensor, capture->sim_frame).text,
                               png_file_max_bytes(size.width, size.height), &desk->pngs[sensor],
                               &ignored))
            return false;
    if (!desk->image.rgb)
        desk->image = image_create(size.width, size.height);
    return png_decode_rgb(bytes_span(&desk->pngs[SENSOR_RGB]), &desk->image, &ignored) &&
           png_decode_depth(bytes_span(&desk->pngs[SENSOR_DEPTH]), &desk->image, &ignored) &&
           image_pixel_hash(&desk->image) == capture->pixel_hash;
}

static bool inspect_image(void *context, void *own_desk, size_t index, Error *error)
{
    (void)error;
    const Reading *reading = ((Packing *)context)->reading;
    const CaptureRow *capture = &reading->episode.rows.captures.items[index];
    ImageDesk *desk = own_desk;
    desk->is_sound = !capture->dropped && load_if_sound(reading, capture, desk);
    return true;
}

static bool pack_image(void *context, void *own_desk, size_t index, Error *error)
{
    const Packing *packing = context;
    const ImageDesk *desk = own_desk;
    CaptureRow *capture = &packing->reading->episode.rows.captures.items[index];
    return !desk->is_sound ||
           courier_put_images(packing->courier, packing->parcel, capture, desk->pngs, error);
}

static void tidy_image_desk(void *own_desk)
{
    ImageDesk *desk = own_desk;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        array_free(&desk->pngs[sensor]);
    image_free(&desk->image);
}

static bool pack_sound_images(Packing *packing)
{
    Episode *episode = &packing->reading->episode;
    if (!packing->reading->folder.text[0] || episode->rows.captures.count == 0)
        return true;
    Parallel job = {episode->rows.captures.count,
                    packing,
                    sizeof(ImageDesk),
                    inspect_image,
                    pack_image,
                    tidy_image_desk};
    bool ok = parallel_run(&job, packing->error);
    episode_set_images(episode, episode->row.setup.capture);
    return ok;
}

// Foreign episodes

static bool pack_file(void *context, const char *name, const struct stat *status)
{
    const Packing *packing = context;
    Path path = path_join(packing->reading->folder.text, name);
    if (S_ISREG(status->st_mode))
        return courier_copy_file(packing->courier, packing->parcel, name, path.text,
                                 packing->error);
    Bytes bytes = {0};
    Error *error = packing->error;
    bool ok =
        reading_load_file(packing->reading, name, LINKED_FILE_MAX_BYTES, &bytes, error)
            ? courier_put_file(packing->courier, packing->parcel, name, bytes_span(&bytes), error)
            : error_failed(error, "%s: it %s", path.text, error->message);
    array_free(&bytes);
    return ok;
}

static bool lies_within(const char *path, const char *folder)
{
    Path inner, outer;
    if (!realpath(path, inner.text) || !realpath(folder, outer.text))
        return false;
    size_t length = strlen(outer.text);
    return strncmp(inner.text, outer.text, length) == 0 &&
           (inner.text[length] == '/' || inner.text[length] == '\0');
}

static bool pack_whole_folder(Packing *packing)
{
    const char *folder = packing->reading->folder.text, *store = packing->courier->dock.store;
    if (lies_within(store, folder))
        return error_failed(packing->error,
                            "the store %s is inside the episode's folder. Choose another place",
                            store);
    packing->parcel->images = packing->reading->episode.row.capture_frames;
    *packing->error = (Error){0};
    if (folder_walk(folder, pack_file, packing))
        return true;
    return packing->error->kind == ERROR_NONE &&
           error_failed(packing->error, "cannot read %s: %s", folder, strerror(errno));
}

static bool pack_foreign(Packing *packing)
{
    Reading *reading = packing->reading;
    if (!reading->folder.text[0]) {
        episode_forget_images(&reading->episode);
        return true;
    }
    if (!luggage_check_foreign_images(reading, packing->error))
        return false;
    // A store has no folder for an episode that came to it in a bundle.
    return access(reading->folder.text, F_OK) != 0 || pack_whole_folder(packing);
}

bool luggage_check_foreign_images(Reading *reading, Error *error)
{
    check_images(reading);
    array_for_each (finding, &reading->findings.listed) {
        if (finding->fault.severity != SEVERITY_ERROR || text_equal(finding->fault.rule, "dropped"))
            continue;
        char description[ERROR_MESSAGE_MAX];
        finding_describe(finding, description, sizeof description);
        return error_failed(error,
                            "%s. Another engine recorded the episode, so only a sound copy of its "
                            "folder can mend it",
                            description);
    }
    return true;
}

bool luggage_pack(const Courier *courier, Parcel *parcel, Reading *reading, Error *error)
{
    Packing packing = {courier, parcel, reading, error};
    return episode_is_foreign(&reading->episode.row) ? pack_foreign(&packing)
                                                     : pack_sound_images(&packing);
}

static bool has_manifest(const char *folder)
{
    return access(path_join(folder, FOLDER_MANIFEST).text, F_OK) == 0;
}

bool luggage_is_wanted(const Reading *reading, const char *store, const Episode *stored)
{
    const EpisodeRow *offered = &reading->episode.row, *held = &stored->row;
    if (!reading->folder.text[0])
        return false;
    if (episode_is_foreign(held) && has_manifest(reading->folder.text) &&
        !has_manifest(layout_episode_folder(store, held->episode_id).text))
        return true;
    if (held->setup.capture.every == 0)
        return offered->capture_frames > 0;
    // Images that the store has are never given up for others.
    bool are_alike =
        offered->render_version == held->render_version &&
        memcmp(&offered->setup.capture, &held->setup.capture, sizeof(CaptureSettings)) == 0;
    int32_t missing = episode_files_count_missing(store, stored);
    return are_alike && missing > offered->capture_dropped;
}
