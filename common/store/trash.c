#include "common/store/trash.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/store/layout.h"

#define PREFIX "deleted-"

static Path place_of(const char *store, const char *episode_id)
{
    return path_format(store, STORE_INCOMING "/" PREFIX "%s", episode_id);
}

void trash_take(const char *store, const char *episode_id)
{
    Path folder = layout_episode_folder(store, episode_id);
    if (layout_is_episode_id(episode_id) && access(folder.text, F_OK) == 0 &&
        folder_create(path_join(store, STORE_INCOMING).text))
        rename(folder.text, place_of(store, episode_id).text);
}

static bool remove_episode(const char *store, const char *episode_id, Error *error)
{
    Path folder = place_of(store, episode_id);
    return !layout_is_episode_id(episode_id) || folder_remove(folder.text) ||
           error_failed(error, "cannot remove the images in %s: %s", folder.text, strerror(errno));
}

bool trash_empty(const char *store, const char *episode_id, Error *error)
{
    if (episode_id)
        return remove_episode(store, episode_id, error);
    Path incoming = path_join(store, STORE_INCOMING);
    DIR *folder = opendir(incoming.text);
    if (!folder)
        return errno == ENOENT ||
               error_failed(error, "cannot read %s: %s", incoming.text, strerror(errno));
    bool ok = true;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0)
            ok &= remove_episode(store, entry->d_name + strlen(PREFIX), error);
    closedir(folder);
    return ok;
}
