#include "client/dataset/export/export_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "client/util/json_text.h"
#include "client/util/output_path_check.h"

#define RECORD_FILE "record.json"
#define SCRATCH_FOLDER "scratch"

bool export_cache_open(ExportCache *cache, const char *out, bool shared, Error *error)
{
    Path place;
    if (!output_path_resolve(out, &place, error))
        return false;
    Path parent = output_path_parent(place);
    *cache = (ExportCache){
        out, path_format(parent.text, ".%.200s.simtrace-parts", basename(place.text))};
    cache->lock = folder_create(cache->folder.text)
                      ? open(cache->folder.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                      : -1;
    if (cache->lock < 0)
        return error_input(error, "cannot write beside %s: %s. Choose another place", out,
                           strerror(errno));
    if (flock(cache->lock, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(cache->lock);
        return error_failed(error, "another command is writing %s", out);
    }
    interrupt_catch();
    cache->is_shared = shared;
    if (!shared)
        folder_remove(path_join(cache->folder.text, SCRATCH_FOLDER).text);
    return true;
}

bool export_cache_close(ExportCache *cache, bool is_whole)
{
    const char *folder = cache->folder.text;
    bool is_removed = false;
    if (!cache->is_shared) {
        folder_remove(is_whole ? folder : path_join(folder, SCRATCH_FOLDER).text);
        is_removed = is_whole || rmdir(folder) == 0;
    }
    close(cache->lock);
    return !is_removed;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

// By size and time. To hash them again, the last run would have to read the whole export.
static bool has_unchanged_files(const Path *item, const json_t *record, struct timespec written)
{
    const json_t *files = json_object_get(record, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name;
        json_int_t size;
        struct stat status;
        if (json_unpack(json_array_get(files, i), "{ss sI}", "name", &name, "bytes", &size) != 0 ||
            stat(path_join(item->text, name).text, &status) != 0 || status.st_size != size ||
            is_later(status.st_mtim, written))
            return false;
    }
    return json_array_size(files) > 0;
}

json_t *export_cache_find(const ExportCache *cache, const Sha256Text *key)
{
    Path item = path_join(cache->folder.text, key->text), path = path_join(item.text, RECORD_FILE);
    struct stat status;
    json_t *record = stat(path.text, &status) == 0 ? json_load_file(path.text, 0, NULL) : NULL;
    if (record && has_unchanged_files(&item, record, status.st_mtim))
        return record;
    json_decref(record);
    return NULL;
}

void export_record_add_file(json_t *record, const char *name, int64_t size_bytes,
                            const Sha256Text *sha256)
{
    json_array_append_new(json_object_get(record, "files"),
                          json_pack("{ss sI ss}", "name", name, "bytes", (json_int_t)size_bytes,
                                    "sha256", sha256->text));
}

static bool sync_file(void *folder, const char *name, const struct stat *status)
{
    (void)status;
    int file = file_open_regular(path_join(folder, name).text, &(size_t){0});
    bool ok = file >= 0 && fsync(file) == 0;
    int cause = errno;
    if (file >= 0)
        close(file);
    errno = cause;
    return ok;
}

// The files reach the disk first, so that no record outlives them in a power cut.
static bool write_record(Output *scratch, const json_t *record, Error *error)
{
    Bytes text = {0};
    json_text_value(&text, record);
    bool ok = (folder_walk(scratch->draft.text, sync_file, scratch->draft.text) ||
               output_failed(scratch, error)) &&
              output_write(scratch, RECORD_FILE, bytes_span(&text), error);
    array_free(&text);
    return ok;
}

// What is in its place is damaged, or else another process has just made the same.
static bool put_in_place(const ExportCache *cache, const Sha256Text *key, const Output *scratch,
                         Error *error)
{
    Path item = path_join(cache->folder.text, key->text);
    if (rename(scratch->draft.text, item.text) == 0)
        return true;
    json_t *twin = export_cache_find(cache, key);
    bool ok = twin || (folder_remove(item.text) && rename(scratch->draft.text, item.text) == 0) ||
              output_failed(scratch, error);
    json_decref(twin);
    return ok;
}

json_t *export_cache_add(const ExportCache *cache, const Sha256Text *key, ItemWriter *write,
                         void *context, Error *error)
{
    // Not mkdtemp, whose folder other users' tasks could not read.
    uint64_t random;
    randombytes_buf(&random, sizeof random);
    Output scratch = {cache->shown, .draft = path_format(cache->folder.text, SCRATCH_FOLDER "/%llx",
                                                         (unsigned long long)random)};
    json_t *record = json_pack("{s[]}", "files");
    bool ok = (folder_create(scratch.draft.text) || output_failed(&scratch, error)) &&
              write(context, &scratch, record, error) && write_record(&scratch, record, error) &&
              put_in_place(cache, key, &scratch, error);
    folder_remove(scratch.draft.text);
    if (ok)
        return record;
    json_decref(record);
    return NULL;
}

// Some file systems have no hard links.
bool export_cache_link(const ExportCache *cache, const Sha256Text *key, const char *file,
                       const Output *output, const char *name, Error *error)
{
    Path from = path_format(cache->folder.text, "%s/%s", key->text, file);
    Path to = path_join(output->draft.text, name);
    return link(from.text, to.text) == 0 || file_copy(from.text, to.text) ||
           output_failed(output, error);
}
