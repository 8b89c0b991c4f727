#include "client/util/recording_path.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "common/archive/bundle.h"
#include "common/base/text.h"
#include "common/store/layout.h"

// simtrace.ray.collect keeps it beside the bundles.
#define COLLECTION_INDEX "collection.jsonl"

bool recording_path_is_episode(const char *path)
{
    static const char *const NAMES[] = {FOLDER_MANIFEST, FOLDER_PARTIAL_MANIFEST,
                                        FOLDER_TRAJECTORY};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (access(path_join(path, NAMES[i]).text, F_OK) == 0)
            return true;
    return false;
}

bool recording_path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool recording_path_is_store(const char *path)
{
    return access(path_join(path, STORE_DATABASE).text, F_OK) == 0;
}

bool recording_path_has_episode(const char *root, const char *name)
{
    Path path = path_join(root, name);
    return name[0] != '.' && !strchr(name, '/') &&
           (recording_path_is_episode(path.text) ||
            (layout_is_episode_id(name) && recording_path_is_folder(path.text)));
}

static bool list_one_folder(const char *given, Path *root, StringList *names, Error *error)
{
    Path path, copy;
    TEXT_COPY(path.text, given);
    copy = path;
    // Where the path is "." or a link, its last part is not the folder's name.
    if (!layout_is_episode_id(basename(copy.text)) && !realpath(given, path.text))
        return error_input(error, "cannot open %s: %s", given, strerror(errno));
    copy = path;
    array_push(names, text_duplicate(basename(copy.text)));
    TEXT_COPY(root->text, dirname(path.text));
    return true;
}

static bool list_folder_of_folders(const char *given, Path *root, StringList *names, Error *error)
{
    TEXT_COPY(root->text, given);
    DIR *folder = opendir(given);
    if (!folder)
        return error_input(error, "cannot open %s: %s", given, strerror(errno));
    bool has_manifests = false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!recording_path_has_episode(root->text, entry->d_name))
            continue;
        array_push(names, text_duplicate(entry->d_name));
        has_manifests =
            has_manifests || recording_path_is_episode(path_join(given, entry->d_name).text);
    }
    closedir(folder);
    if (!has_manifests && (recording_path_is_store(path_join(given, "..").text) ||
                           recording_path_is_store(path_join(given, "../..").text)))
        return error_input(error,
                           "%s is a part of a store. Give the folder above that holds %s, and "
                           "choose episodes by id or with --where",
                           given, STORE_DATABASE);
    return names->count > 0 ||
           error_input(error,
                       "%s is not a store, and holds no episode folder or bundle. Give the folder "
                       "that `simtrace collect` or `simtrace export episodes` wrote",
                       given);
}

bool recording_path_list_episodes(const char *path, Path *root, StringList *names, Error *error)
{
    return recording_path_is_episode(path) ? list_one_folder(path, root, names, error)
                                           : list_folder_of_folders(path, root, names, error);
}

// One that has lost its start is still known by its name, so that opening it reports the damage.
static bool is_bundle(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && text_equal(extension, ".bundle") ? !recording_path_is_folder(path)
                                                         : bundle_is_at(path);
}

void recording_path_list_members(const char *path, StringList *paths)
{
    DIR *folder = recording_path_is_episode(path) ? NULL : opendir(path);
    if (!folder)
        return;
    StringList bundles = {0};
    bool has_episodes = false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        Path file = path_join(path, entry->d_name);
        has_episodes = has_episodes ||
                       (entry->d_type != DT_REG && recording_path_has_episode(path, entry->d_name));
        if (entry->d_name[0] != '.' && is_bundle(file.text))
            array_push(&bundles, text_duplicate(file.text));
    }
    closedir(folder);
    if (has_episodes && bundles.count > 0)
        array_push(paths, text_duplicate(path));
    string_list_sort(&bundles);
    array_for_each (bundle, &bundles)
        array_push(paths, *bundle);
    array_free(&bundles);
}

static bool holds_recordings(const char *path)
{
    if (recording_path_is_store(path))
        return true;
    StringList found = {0};
    recording_path_list_members(path, &found);
    bool holds =
        found.count > 0 || recording_path_list_episodes(path, &(Path){0}, &found, &(Error){0});
    string_list_free(&found);
    return holds;
}

// It does not look inside the sources that it finds.
static void list_nested(const char *path, StringList *paths)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        Path child = path_join(path, entry->d_name);
        if (entry->d_name[0] == '.' || entry->d_type == DT_REG ||
            !recording_path_is_folder(child.text) ||
            recording_path_has_episode(path, entry->d_name))
            continue;
        struct stat status;
        if (holds_recordings(child.text))
            array_push(paths, text_duplicate(child.text));
        else if (lstat(child.text, &status) == 0 && !S_ISLNK(status.st_mode)) // links may loop
            list_nested(child.text, paths);
    }
    closedir(folder);
}

static bool is_among(const char *path, const char *const *paths, size_t count)
{
    struct stat own, other;
    if (stat(path, &own) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (stat(paths[i], &other) == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino)
            return true;
    return false;
}

static bool check_nested_are_listed(const char *folder, const char *const *paths, size_t count,
                                    Error *error)
{
    StringList nested = {0};
    list_nested(folder, &nested);
    string_list_sort(&nested);
    bool ok = true;
    for (size_t i = 0; ok && i < nested.count; i++)
        ok = is_among(nested.items[i], paths, count) ||
             error_input(error,
                         "%s holds recordings, but the subfolders of a source are not read. "
                         "Move it out of %s, or list it as a source too",
                         nested.items[i], folder);
    string_list_free(&nested);
    return ok;
}

// A folder that is no source is left for opening it to refuse, since its tree may be of any size.
bool recording_path_check_nested(const char *const *paths, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!recording_path_is_store(paths[i]) && !recording_path_is_episode(paths[i]) &&
            holds_recordings(paths[i]) && !check_nested_are_listed(paths[i], paths, count, error))
            return false;
    return true;
}

bool recording_path_check_for_store(const char *path, Error *error)
{
    if (!recording_path_is_store(path) && access(path_join(path, COLLECTION_INDEX).text, F_OK) == 0)
        return error_input(error,
                           "%s is a folder of bundles, so it cannot be a store. To copy them into "
                           "one, run: simtrace import STORE %s",
                           path, path);
    Path root;
    StringList names = {0};
    bool has_episodes = false;
    if (recording_path_is_folder(path) && !recording_path_is_store(path) &&
        access(path, R_OK) == 0 && recording_path_list_episodes(path, &root, &names, &(Error){0}))
        array_for_each (name, &names)
            has_episodes |= layout_is_episode_id(*name);
    string_list_free(&names);
    return !has_episodes ||
           error_input(error,
                       "%s holds episodes as folders, so it cannot be a store. To copy them into "
                       "one, run: simtrace import STORE %s",
                       path, path);
}
