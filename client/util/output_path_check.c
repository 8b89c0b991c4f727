#include "client/util/output_path_check.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "client/util/recording_path.h"
#include "common/base/text.h"
#include "common/store/layout.h"

Path output_path_parent(Path path)
{
    Path parent;
    TEXT_COPY(parent.text, dirname(path.text));
    return parent;
}

static bool holds(Path folder, const char *name)
{
    return access(path_join(folder.text, name).text, F_OK) == 0;
}

static bool resolve(const char *shown, Path path, Path *place, Error *error)
{
    if (realpath(path.text, place->text))
        return true;
    int cause = errno;
    Path named_parent = output_path_parent(path), parent;
    const char *name = basename(path.text);
    if (cause != ENOENT || text_equal(name, ".") || text_equal(name, ".."))
        return error_input(error, "cannot create %s: %s", shown, strerror(cause));
    if (!resolve(shown, named_parent, &parent, error))
        return false;
    *place = path_join(parent.text, name);
    struct stat status;
    return lstat(place->text, &status) != 0 ||
           error_input(error,
                       "%s is a link to something that is missing. Create that, or choose "
                       "another path",
                       place->text);
}

// A store cleans up its own folders, and an episode's manifest counts every file in its folder.
static bool check_outside_recordings(const char *shown, Path place, Error *error)
{
    static const char *const STORE_PARTS[] = {STORE_EPISODES, STORE_INCOMING, STORE_ORPHANS,
                                              STORE_LOCK,     STORE_LOG,      (STORE_WAL),
                                              (STORE_SHM),    STORE_HOST,     NULL};
    for (Path path = place; strlen(path.text) > 1; path = output_path_parent(path)) {
        const char *name = strrchr(path.text, '/') + 1;
        bool is_episode = layout_is_episode_id(name) && holds(path, FOLDER_MANIFEST);
        if (is_episode ||
            (text_index(STORE_PARTS, name) >= 0 && holds(output_path_parent(path), STORE_DATABASE)))
            return error_input(error,
                               "%s would be among the files of %s. Choose a place outside %s",
                               shown, is_episode ? "an episode" : "a store", path.text);
    }
    return true;
}

static bool is_mount_point(const Path *place)
{
    struct statx status;
    return statx(AT_FDCWD, place->text, 0, 0, &status) == 0 &&
           (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

// The system refuses to swap a mount point, and a shell would be left in the old folder.
static bool check_can_swap(const char *shown, const Path *place, Error *error)
{
    Path current;
    bool is_current =
        getcwd(current.text, sizeof current.text) && text_equal(current.text, place->text);
    return !(is_current || is_mount_point(place)) ||
           error_input(error,
                       "%s is %s, which cannot be replaced whole. Choose a new name, such as %s",
                       shown, is_current ? "the current folder" : "a mount point",
                       path_join(shown, "out").text);
}

bool output_path_resolve_shared(const char *path, Path *place, Error *error)
{
    Path given;
    if (!path[0] || !TEXT_COPY(given.text, path))
        return error_input(error, "the output's path is empty or too long");
    return resolve(path, given, place, error) &&
           (place->text[0] || error_input(error, "the output's path is too long")) &&
           check_outside_recordings(path, *place, error);
}

bool output_path_resolve(const char *path, Path *place, Error *error)
{
    return output_path_resolve_shared(path, place, error) && check_can_swap(path, place, error);
}

Path output_path_existing_ancestor(Path place)
{
    while (strlen(place.text) > 1 && access(place.text, F_OK) != 0)
        place = output_path_parent(place);
    return place;
}

void output_path_remove_empty_parents(Path place, const Path *existing_ancestor)
{
    while (strlen(place.text) > strlen(existing_ancestor->text) &&
           (rmdir(place.text) == 0 || errno == ENOENT))
        place = output_path_parent(place);
}
