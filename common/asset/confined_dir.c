#include "common/asset/confined_dir.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/text.h"

bool confined_dir_open(ConfinedDir *folder, const char *path, ImportNotes *notes, Error *error)
{
    *folder = (ConfinedDir){.notes = notes, .budget = SIZE_MAX};
    return realpath(path, folder->root.text) ||
           error_input(error, "its folder cannot be read: %s", strerror(errno));
}

bool confined_dir_charge(ConfinedDir *folder, size_t amount, Error *error)
{
    folder->is_over_budget |= amount > folder->budget;
    if (folder->is_over_budget)
        return error_input(error, "is too large to read now");
    folder->budget -= amount;
    return true;
}

static void note_path(ImportNotes *notes, const char *path)
{
    array_for_each (known, &notes->paths)
        if (text_equal(*known, path))
            return;
    array_push(&notes->paths, text_duplicate(path));
}

static bool holds(const ConfinedDir *folder, const char *real)
{
    size_t length = strlen(folder->root.text);
    return length == 1 || (strncmp(real, folder->root.text, length) == 0 &&
                           (real[length] == '/' || real[length] == '\0'));
}

// Whether a file that is written at this absent path would be in the folder. A link that leads
// nowhere might put it anywhere.
static bool would_hold(const ConfinedDir *folder, Path absent)
{
    struct stat status;
    Path real;
    if (strstr(absent.text, "/../"))
        return false;
    for (char *slash; lstat(absent.text, &status) != 0 && (slash = strrchr(absent.text, '/'));)
        slash[slash == absent.text] = '\0';
    return realpath(absent.text, real.text) && holds(folder, real.text);
}

static bool resolve(ConfinedDir *folder, const char *path, Path *real, Error *error)
{
    Path full = path_join(folder->root.text, path);
    if (realpath(full.text, real->text))
        return holds(folder, real->text) ||
               error_input(error, "%s: leads outside the folder. Copy the file into it", path);
    if (errno != ENOENT)
        return error_input(error, "%s: cannot be read: %s", path, strerror(errno));
    folder->was_missing = would_hold(folder, full);
    return error_input(error, "%s: %s", path,
                       folder->was_missing ? "there is no such file"
                                           : "leads to no file in the folder. Copy one there");
}

static bool refuse(const char *path, size_t max_bytes, Error *error)
{
    if (errno == EFBIG)
        return error_input(error, "%s: is larger than the limit of %zu MiB", path, max_bytes >> 20);
    if (errno == EISDIR || errno == EINVAL)
        return error_input(error, "%s: is %s", path,
                           errno == EISDIR ? "a folder, not a file" : "not a regular file");
    return error_input(error, "%s: cannot be read: %s", path, strerror(errno));
}

static bool find(ConfinedDir *folder, const char *path, Path *real, Error *error)
{
    folder->was_missing = false;
    note_path(folder->notes, path);
    struct stat status;
    return resolve(folder, path, real, error) &&
           (stat(real->text, &status) != 0 ||
            confined_dir_charge(folder, (size_t)status.st_size, error));
}

// A clone that was made without Git LFS has these in place of its large files.
static bool check_not_lfs_pointer(const char *path, const void *start, size_t size, Error *error)
{
    static const char POINTER[] = "version https://git-lfs.";
    return size < strlen(POINTER) || memcmp(start, POINTER, strlen(POINTER)) != 0 ||
           error_input(
               error, "%s: is a Git LFS pointer, and not the file itself. Run: git lfs pull", path);
}

int confined_dir_open_file(ConfinedDir *folder, const char *path, size_t max_bytes, Error *error)
{
    Path real;
    size_t size;
    if (!find(folder, path, &real, error))
        return -1;
    int descriptor = file_open_regular(real.text, &size);
    if (descriptor >= 0 && size <= max_bytes) {
        char start[32] = "";
        if (pread(descriptor, start, sizeof start, 0) <= 0 ||
            check_not_lfs_pointer(path, start, sizeof start, error))
            return descriptor;
        close(descriptor);
        return -1;
    }
    if (descriptor >= 0) {
        close(descriptor);
        errno = EFBIG;
    }
    refuse(path, max_bytes, error);
    return -1;
}

bool confined_dir_read_file(ConfinedDir *folder, const char *path, size_t max_bytes, Bytes *bytes,
                            Error *error)
{
    Path real;
    return find(folder, path, &real, error) &&
           (file_read(real.text, max_bytes, bytes) || refuse(path, max_bytes, error)) &&
           check_not_lfs_pointer(path, bytes->items, bytes->count, error);
}

// `name` is the last part of `path`. Of several matches it takes the first in byte order, so that
// the order of the folder's entries does not matter.
static bool match_case(const ConfinedDir *folder, const char *path, char *name)
{
    struct stat status;
    if (lstat(path_join(folder->root.text, path).text, &status) == 0)
        return true;
    Path parent = path_format(folder->root.text, "%.*s", (int)(name - path), path), real;
    DIR *entries =
        realpath(parent.text, real.text) && holds(folder, real.text) ? opendir(real.text) : NULL;
    if (!entries)
        return false;
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (strcasecmp(entry->d_name, name) == 0 && (!found || strcmp(entry->d_name, name) < 0)) {
            text_copy(name, strlen(name) + 1, entry->d_name);
            found = true;
        }
    }
    closedir(entries);
    return found;
}

bool confined_dir_find_in_any_case(ConfinedDir *folder, Path *path)
{
    if (!path->text[0])
        return false;
    note_path(folder->notes, path->text);
    for (char *name = path->text;;) {
        char *end = strchrnul(name, '/'), separator = *end;
        *end = '\0';
        bool found = match_case(folder, path->text, name);
        *end = separator;
        if (!found || !separator)
            return found;
        name = end + 1;
    }
}
