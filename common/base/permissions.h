// access(2) on behalf of another user, by the mode bits and the POSIX ACL. It gives root no
// privilege.
#pragma once

#include "common/base/user_groups.h"

// `wanted` is a sum of R_OK, W_OK and X_OK. The user must also be able to search each folder above
// the file, once its links are resolved. False if that cannot be found out.
bool permissions_allow(GroupCache *groups, uid_t user, const char *path, unsigned wanted);
