#include "server/daemon/cupboard.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/asset/holding.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/script/template.h"

static void free_file(CupboardFile *file)
{
    import_notes_free(&file->notes);
    asset_release(file->newest);
    asset_release(file->proven);
}

void cupboard_free(Cupboard *cupboard)
{
    array_for_each (file, &cupboard->files)
        free_file(file);
    array_free(&cupboard->files);
}

static Asset *hold_if_any(Asset *asset)
{
    return asset ? asset_hold(asset) : NULL;
}

Cupboard cupboard_copy(const Cupboard *cupboard)
{
    Cupboard copy = {cupboard->folder, cupboard->creates_scripts};
    array_for_each (file, &cupboard->files) {
        CupboardFile twin = {file->request,
                             {{0}},
                             file->stamp,
                             file->stamp,
                             hold_if_any(file->newest),
                             file->error,
                             hold_if_any(file->proven),
                             file->is_guess};
        array_for_each (path, &file->notes.paths)
            array_push(&twin.notes.paths, text_duplicate(*path));
        array_for_each (warning, &file->notes.warnings)
            array_push(&twin.notes.warnings, text_duplicate(*warning));
        array_push(&copy.files, twin);
    }
    return copy;
}

// By name and not by a watch on the file, because editors save by renaming another over it.
static uint64_t stamp_of(const Cupboard *cupboard, const CupboardFile *file)
{
    Hasher hasher = {0};
    array_for_each (path, &file->notes.paths) {
        struct stat status = {0};
        stat(path_join(cupboard->folder.text, *path).text, &status);
        hasher_add(&hasher, status.st_ino);
        hasher_add(&hasher, (uint64_t)status.st_size);
        hasher_add(&hasher, (uint64_t)status.st_ctim.tv_sec);
        hasher_add(&hasher, (uint64_t)status.st_ctim.tv_nsec);
    }
    return hasher_finish(&hasher);
}

static bool create_script(const Cupboard *cupboard, const char *name)
{
    Path path = path_join(cupboard->folder.text, name), folder = path;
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

static void import(const Cupboard *cupboard, CupboardFile *file)
{
    import_notes_free(&file->notes);
    file->notes = (ImportNotes){0};
    asset_release(file->newest);
    file->newest = import_asset(cupboard->folder.text, &file->request, &file->notes, &file->error);
}

static void log_warnings(const CupboardFile *file)
{
    array_for_each (warning, &file->notes.warnings)
        log_warning("%s", *warning);
}

static void read_file(const Cupboard *cupboard, CupboardFile *file)
{
    // A stamp from before the reading, so that a change during it is noticed. The first time only
    // the file's own name is known.
    if (file->notes.paths.count == 0)
        array_push(&file->notes.paths, text_duplicate(file->request.path));
    uint64_t before = stamp_of(cupboard, file);
    size_t path_count = file->notes.paths.count;
    bool is_first = !file->stamp;
    import(cupboard, file);
    if (is_first && file->notes.is_missing && file->request.kind == ASSET_SCRIPT &&
        cupboard->creates_scripts && create_script(cupboard, file->request.path)) {
        import(cupboard, file);
        array_push(
            &file->notes.warnings,
            text_duplicate(path_format(cupboard->folder.text,
                                       "%s was missing, and has been written from the template",
                                       file->request.path)
                               .text));
    }
    file->stamp = file->seen_stamp =
        file->notes.paths.count == path_count ? before : stamp_of(cupboard, file);
    if (!file->is_guess)
        log_warnings(file);
}

CupboardFile *cupboard_find(const Cupboard *cupboard, const AssetRequest *request)
{
    array_for_each (file, &cupboard->files)
        if (asset_request_is_same(&file->request, request))
            return file;
    return NULL;
}

static CupboardFile *add_file(Cupboard *cupboard, const AssetRequest *request, bool is_guess)
{
    array_push(&cupboard->files, (CupboardFile){*request, .is_guess = is_guess});
    CupboardFile *file = &cupboard->files.items[cupboard->files.count - 1];
    read_file(cupboard, file);
    return file;
}

CupboardFile *cupboard_get(Cupboard *cupboard, const AssetRequest *request)
{
    CupboardFile *file = cupboard_find(cupboard, request);
    if (!file)
        return add_file(cupboard, request, false);
    if (file->is_guess)
        log_warnings(file);
    file->is_guess = false;
    return file;
}

Asset *cupboard_open_newest(void *cupboard, const AssetRequest *request, Error *error)
{
    const CupboardFile *file = cupboard_get(cupboard, request);
    *error = file->error;
    return file->newest;
}

void cupboard_guess(Cupboard *cupboard, const AssetRequest *request)
{
    if (!cupboard_find(cupboard, request))
        add_file(cupboard, request, true);
}

bool cupboard_has_settled_changes(Cupboard *cupboard)
{
    bool has_changed = false, is_still = true;
    array_for_each (file, &cupboard->files) {
        uint64_t stamp = stamp_of(cupboard, file);
        has_changed |= stamp != file->stamp;
        is_still &= stamp == file->seen_stamp;
        file->seen_stamp = stamp;
    }
    return has_changed && is_still;
}

void cupboard_read_changes(Cupboard *cupboard)
{
    array_for_each (file, &cupboard->files)
        if (stamp_of(cupboard, file) != file->stamp)
            read_file(cupboard, file);
}

void cupboard_approve(Cupboard *cupboard)
{
    array_for_each (file, &cupboard->files) {
        asset_release(file->proven);
        file->proven = hold_if_any(file->newest);
    }
}

void cupboard_merge(Cupboard *cupboard, Cupboard *copy)
{
    array_for_each (file, &copy->files) {
        CupboardFile *own = cupboard_find(cupboard, &file->request);
        if (own) {
            file->is_guess &= own->is_guess;
            free_file(own);
            *own = *file;
        } else {
            array_push(&cupboard->files, *file);
        }
    }
    array_free(&copy->files);
}

void cupboard_merge_new_files(Cupboard *cupboard, Cupboard *copy)
{
    array_for_each (file, &copy->files) {
        if (cupboard_find(cupboard, &file->request))
            free_file(file);
        else
            array_push(&cupboard->files, *file);
    }
    array_free(&copy->files);
}
