#include "common/store/episode_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"

static bool has_files(const char *store, const char *episode_id, const CaptureRow *capture)
{
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (access(layout_image(store, episode_id, sensor, capture->sim_frame).text, F_OK) != 0)
            return false;
    return true;
}

static int32_t count_chunks_with_captures(const Episode *episode)
{
    return episode->row.setup.capture.every > 0 ? episode_chunk_count(episode) : 0;
}

bool episode_files_count_missing(const char *store, const Episode *episode, int32_t *missing,
                                 Error *error)
{
    RowBatch rows = {0};
    bool ok = true;
    *missing = 0;
    for (int32_t i = 0; ok && i < count_chunks_with_captures(episode); i++) {
        ok = episode_read_chunk(episode, i, &rows, error);
        array_for_each (capture, &rows.captures)
            *missing += capture->dropped || !has_files(store, episode->row.episode_id, capture);
    }
    row_batch_free(&rows);
    return ok;
}

// Strays

bool image_set_read(ImageSet *written, const Episode *episode, Error *error)
{
    RowBatch rows = {0};
    bool ok = true;
    for (int32_t i = 0; ok && i < count_chunks_with_captures(episode); i++) {
        ok = episode_read_chunk(episode, i, &rows, error);
        array_for_each (capture, &rows.captures) {
            int32_t frame = capture->sim_frame;
            if (capture->dropped || frame < 0 || frame >= episode->row.frame_count)
                continue;
            while (written->count <= (size_t)frame / 64)
                array_push(written, 0);
            written->items[frame / 64] |= (uint64_t)1 << frame % 64;
        }
    }
    row_batch_free(&rows);
    return ok;
}

static bool is_stray(const ImageSet *written, Sensor sensor, const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || !text_equal(suffix, ".png"))
        return false;
    size_t frame = strtoul(name, NULL, 10);
    if (frame / 64 >= written->count || !(written->items[frame / 64] >> frame % 64 & 1))
        return true;
    ImageName named = layout_image_name(sensor, (int32_t)frame);
    return !text_equal(name, basename(named.text));
}

static int32_t visit_strays(const char *store, const char *episode_id, const ImageSet *written,
                            bool removes)
{
    int32_t count = 0;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        // What lies behind a link is not the store's to remove.
        Path path = layout_sensor_folder(store, episode_id, sensor);
        int descriptor = open(path.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;
        for (const struct dirent *entry; folder && (entry = readdir(folder));) {
            if (entry->d_type == DT_DIR || !is_stray(written, sensor, entry->d_name))
                continue;
            count++;
            if (removes)
                unlinkat(descriptor, entry->d_name, 0);
        }
        if (folder)
            closedir(folder);
    }
    return count;
}

int32_t episode_files_count_strays(const char *store, const char *episode_id,
                                   const ImageSet *written)
{
    return visit_strays(store, episode_id, written, false);
}

void episode_files_remove_strays(const char *store, const char *episode_id, const ImageSet *written)
{
    visit_strays(store, episode_id, written, true);
}

// Moving

bool episode_files_move_aside(const char *store, const char *episode_id)
{
    Path from = layout_episode_folder(store, episode_id), orphans = path_join(store, STORE_ORPHANS);
    if (!folder_create(orphans.text))
        return false;
    Path to = path_join(orphans.text, episode_id);
    for (int copy = 2; access(to.text, F_OK) == 0; copy++)
        to = path_format(orphans.text, "%s.%d", episode_id, copy);
    return rename(from.text, to.text) == 0;
}

static bool move_creating_parents(const char *from, const char *to)
{
    if (rename(from, to) == 0)
        return true;
    Path parent;
    TEXT_COPY(parent.text, to);
    return errno == ENOENT && folder_create(dirname(parent.text)) && rename(from, to) == 0;
}

static bool sync_folder(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0;
    return close(descriptor) == 0 && synced;
}

static bool cannot_move(const Path *place, Error *error)
{
    return error_failed(error, "cannot move files into %s: %s", place->text, strerror(errno));
}

bool episode_files_place_folder(const char *store, const EpisodeRow *episode, const char *staged,
                                Error *error)
{
    Path place = layout_episode_folder(store, episode->episode_id);
    bool is_free = rmdir(place.text) == 0 || errno == ENOENT;
    if (!is_free && !episode_files_move_aside(store, episode->episode_id))
        return cannot_move(&place, error);
    if (access(staged, F_OK) != 0)
        return true;
    if (!move_creating_parents(staged, place.text))
        return cannot_move(&place, error);
    return !episode_is_foreign(episode) ||
           (sync_folder(path_join(store, STORE_EPISODES).text) && sync_folder(store)) ||
           cannot_move(&place, error);
}

typedef struct Merge {
    const char *from, *to;
} Merge;

static bool move_file(void *context, const char *name, const struct stat *status)
{
    (void)status;
    const Merge *merge = context;
    return move_creating_parents(path_join(merge->from, name).text,
                                 path_join(merge->to, name).text);
}

bool episode_files_merge_folder(const char *store, const EpisodeRow *episode, const char *staged,
                                Error *error)
{
    Path place = layout_episode_folder(store, episode->episode_id);
    // With no folder there yet, one move does it all.
    return access(staged, F_OK) != 0 || move_creating_parents(staged, place.text) ||
           folder_walk(staged, move_file, &(Merge){staged, place.text}) ||
           cannot_move(&place, error);
}
