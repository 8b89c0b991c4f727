#include "common/base/permissions.h"

#include <endian.h>
#include <errno.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/base/files.h"

#define ACL_ENTRIES_MAX 1024

// As the attribute system.posix_acl_access holds it.
typedef struct Acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[ACL_ENTRIES_MAX];
} Acl;

typedef struct Query {
    GroupCache *groups;
    uid_t user;
    unsigned wanted;
} Query;

static bool grants(const Query *query, unsigned bits)
{
    return (bits & query->wanted) == query->wanted;
}

// The algorithm of acl(5), for a user who is not the owner. Named users come before groups in the
// list, and the mode's group bits are the mask.
static bool acl_allows(const Query *query, const struct stat *file, const Acl *acl, size_t count)
{
    bool is_in_a_group = false;
    for (size_t i = 0; i < count; i++) {
        unsigned tag = le16toh(acl->entries[i].e_tag);
        id_t id = tag == ACL_GROUP_OBJ ? file->st_gid : le32toh(acl->entries[i].e_id);
        bool is_granted = grants(query, le16toh(acl->entries[i].e_perm) & file->st_mode >> 3);
        if (tag == ACL_USER && id == query->user)
            return is_granted;
        if ((tag == ACL_GROUP_OBJ || tag == ACL_GROUP) &&
            user_is_in_group(query->groups, query->user, id)) {
            if (is_granted)
                return true;
            is_in_a_group = true;
        }
    }
    return !is_in_a_group && grants(query, file->st_mode);
}

// Groups can be slow to look up, so that is left until the answer depends on them.
static bool file_allows(const Query *query, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    if (file.st_uid == query->user)
        return grants(query, file.st_mode >> 6);
    bool group_may = grants(query, file.st_mode >> 3), others_may = grants(query, file.st_mode);
    if (!group_may && !others_may)
        return false;

    // Linux ignores an ACL whose mask is empty.
    if (file.st_mode & S_IRWXG) {
        Acl acl;
        ssize_t size = getxattr(path, "system.posix_acl_access", &acl, sizeof acl);
        if (size >= (ssize_t)sizeof acl.header)
            return acl_allows(query, &file, &acl,
                              ((size_t)size - sizeof acl.header) / sizeof *acl.entries);
        if (errno != ENODATA && errno != ENOTSUP)
            return false;
    }
    return (group_may && others_may) ||
           user_is_in_group(query->groups, query->user, file.st_gid) == group_may;
}

bool permissions_allow(GroupCache *groups, uid_t user, const char *path, unsigned wanted)
{
    Path real;
    if (!realpath(path, real.text) || !file_allows(&(Query){groups, user, wanted}, real.text))
        return false;
    for (char *slash; (slash = strrchr(real.text, '/'));) {
        *slash = '\0';
        if (!file_allows(&(Query){groups, user, X_OK}, real.text[0] ? real.text : "/"))
            return false;
    }
    return true;
}
