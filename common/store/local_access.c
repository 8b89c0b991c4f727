#include "common/store/local_access.h"

#include <unistd.h>

#include "common/base/permissions.h"
#include "common/store/layout.h"

// SQLite creates its file as 0644 whatever the umask allows. Whoever may write the folder and read
// that file can replace it, unless the folder is sticky.
static bool may_write_store(LocalAccess *access, uid_t user)
{
    struct stat folder;
    return permissions_allow(&access->groups, user, access->store, W_OK | X_OK) &&
           stat(access->store, &folder) == 0 &&
           permissions_allow(&access->groups, user, path_join(access->store, STORE_DATABASE).text,
                             folder.st_mode & S_ISVTX ? R_OK | W_OK : R_OK);
}

LocalAccessResult local_access_check(LocalAccess *access, const uid_t *user)
{
    if (access->allows_all_users)
        return LOCAL_ADMITTED;
    if (!user)
        return LOCAL_UNKNOWN_USER;
    bool is_admitted =
        *user == geteuid() || *user == 0 || (access->store && may_write_store(access, *user));
    return is_admitted ? LOCAL_ADMITTED : LOCAL_REFUSED;
}

void local_access_free(LocalAccess *access)
{
    group_cache_free(&access->groups);
}
