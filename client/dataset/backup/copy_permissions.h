// Creates files and folders with another's permissions, and with its owner where that is allowed.
// A failure with no Error leaves the cause in errno.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

// Nobody else can open the file before it has them. It takes the model's time of change too.
bool permissions_write(const char *path, Span bytes, const struct stat *model);

// The folder may exist. Its owner can always write in it.
bool permissions_make_folder(const char *path, const struct stat *model);

// Copies all that is in a folder, if it exists, but for the names in a NULL-terminated list. It
// follows a link to a file, and passes over one to a folder and whatever vanishes meanwhile.
bool permissions_copy_folder(const char *from, const char *to, const char *const *except,
                             Error *error);
