#include "server/scenario/scenario_file_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/asset/asset_cache.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/script/template.h"

static void free_file(CachedFile *file)
{
    import_notes_free(&file->notes);
    asset_release(file->newest);
    asset_release(file->verified);
}

void file_cache_free(FileCache *cache)
{
    array_for_each (file, &cache->files)
        free_file(file);
    array_free(&cache->files);
}

static Asset *hold_if_any(Asset *asset)
{
    return asset ? asset_hold(asset) : NULL;
}

FileCache file_cache_copy(const FileCache *cache)
{
    FileCache copy = {cache->folder, cache->creates_scripts};
    array_for_each (file, &cache->files) {
        CachedFile twin = {file->request,
                           {{0}},
                           file->stamp,
                           file->stamp,
                           hold_if_any(file->newest),
                           file->error,
                           hold_if_any(file->verified),
                           file->is_preloaded};
        array_for_each (path, &file->notes.paths)
            array_push(&twin.notes.paths, text_duplicate(*path));
        array_for_each (warning, &file->notes.warnings)
            array_push(&twin.notes.warnings, text_duplicate(*warning));
        array_push(&copy.files, twin);
    }
    return copy;
}

// By name and not by a watch on the file, because editors save by renaming another over it.
static uint64_t stamp_of(const FileCache *cache, const CachedFile *file)
{
    Hasher hasher = {0};
    array_for_each (path, &file->notes.paths) {
        struct stat status = {0};
        stat(path_join(cache->folder.text, *path).text, &status);
        hasher_add(&hasher, status.st_ino);
        hasher_add(&hasher, (uint64_t)status.st_size);
        hasher_add(&hasher, (uint64_t)status.st_ctim.tv_sec);
        hasher_add(&hasher, (uint64_t)status.st_ctim.tv_nsec);
    }
    return hasher_finish(&hasher);
}

static bool create_script(const FileCache *cache, const char *name)
{
    Path path = path_join(cache->folder.text, name), folder = path;
    *strrchr(folder.text, '/') = '\0';
    int file = folder_create(folder.text)
                   ? open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                   : -1;
    if (file < 0)
        return false;
    bool written =
        file_write_all(file, (Span){(const uint8_t *)SCRIPT_TEMPLATE, strlen(SCRIPT_TEMPLATE)});
    close(file);
    return written;
}

static void import(const FileCache *cache, CachedFile *file)
{
    import_notes_free(&file->notes);
    file->notes = (ImportNotes){0};
    asset_release(file->newest);
    file->newest = (cache->defers_imports ? import_asset_if_quick : import_asset)(
        cache->folder.text, &file->request, &file->notes, &file->error);
}

static void log_warnings(const CachedFile *file)
{
    array_for_each (warning, &file->notes.warnings)
        log_warning("%s", *warning);
}

// Without a stamp it counts as changed, so hot reload reads it.
static void defer(CachedFile *file)
{
    import_notes_free(&file->notes);
    file->notes = (ImportNotes){0};
    array_push(&file->notes.paths, text_duplicate(file->request.path));
    error_set(&file->error, ERROR_INPUT,
              "%s: is not imported yet, and a realtime world cannot wait. Later episodes will have "
              "it. To import it ahead, write its path or its ending in quotes in a script",
              file->request.path);
}

static void read_file(const FileCache *cache, CachedFile *file)
{
    // A stamp from before the reading, so that a change during it is noticed. The first time only
    // the file's own name is known.
    if (file->notes.paths.count == 0)
        array_push(&file->notes.paths, text_duplicate(file->request.path));
    uint64_t before = stamp_of(cache, file);
    size_t path_count = file->notes.paths.count;
    bool is_first = !file->stamp;
    import(cache, file);
    if (file->notes.is_postponed) {
        defer(file);
        return;
    }
    if (is_first && file->notes.is_missing && file->request.kind == ASSET_SCRIPT &&
        cache->creates_scripts && create_script(cache, file->request.path)) {
        import(cache, file);
        array_push(
            &file->notes.warnings,
            text_duplicate(path_format(cache->folder.text,
                                       "%s was missing, and has been written from the template",
                                       file->request.path)
                               .text));
    }
    file->stamp = file->seen_stamp =
        file->notes.paths.count == path_count ? before : stamp_of(cache, file);
    if (!file->is_preloaded)
        log_warnings(file);
}

CachedFile *file_cache_find(const FileCache *cache, const AssetRequest *request)
{
    array_for_each (file, &cache->files)
        if (asset_request_is_same(&file->request, request))
            return file;
    return NULL;
}

static CachedFile *add_file(FileCache *cache, const AssetRequest *request, bool is_preloaded)
{
    array_push(&cache->files, (CachedFile){*request, .is_preloaded = is_preloaded});
    CachedFile *file = &cache->files.items[cache->files.count - 1];
    read_file(cache, file);
    return file;
}

CachedFile *file_cache_get(FileCache *cache, const AssetRequest *request)
{
    CachedFile *file = file_cache_find(cache, request);
    if (!file)
        return add_file(cache, request, false);
    if (file->is_preloaded)
        log_warnings(file);
    file->is_preloaded = false;
    return file;
}

Asset *file_cache_open_newest(void *cache, const AssetRequest *request, Error *error)
{
    const CachedFile *file = file_cache_get(cache, request);
    *error = file->error;
    return file->newest;
}

void file_cache_preload(FileCache *cache, const AssetRequest *request)
{
    if (!file_cache_find(cache, request))
        add_file(cache, request, true);
}

bool file_cache_has_settled_changes(FileCache *cache)
{
    bool has_changed = false, is_still = true;
    array_for_each (file, &cache->files) {
        uint64_t stamp = stamp_of(cache, file);
        has_changed |= stamp != file->stamp;
        is_still &= stamp == file->seen_stamp;
        file->seen_stamp = stamp;
    }
    return has_changed && is_still;
}

bool file_cache_has_changes(const FileCache *cache)
{
    array_for_each (file, &cache->files)
        if (file->seen_stamp != file->stamp)
            return true;
    return false;
}

void file_cache_read_changes(FileCache *cache)
{
    array_for_each (file, &cache->files)
        if (stamp_of(cache, file) != file->stamp)
            read_file(cache, file);
}

void file_cache_approve(FileCache *cache)
{
    array_for_each (file, &cache->files) {
        asset_release(file->verified);
        file->verified = hold_if_any(file->newest);
    }
}

void file_cache_merge(FileCache *cache, FileCache *copy)
{
    array_for_each (file, &copy->files) {
        CachedFile *own = file_cache_find(cache, &file->request);
        if (own) {
            file->is_preloaded &= own->is_preloaded;
            free_file(own);
            *own = *file;
        } else {
            array_push(&cache->files, *file);
        }
    }
    array_free(&copy->files);
}

void file_cache_merge_new_files(FileCache *cache, FileCache *copy)
{
    array_for_each (file, &copy->files) {
        CachedFile *own = file_cache_find(cache, &file->request);
        if (!own) {
            array_push(&cache->files, *file);
        } else if (!own->stamp) {
            free_file(own);
            *own = *file;
        } else {
            free_file(file);
        }
    }
    array_free(&copy->files);
}
