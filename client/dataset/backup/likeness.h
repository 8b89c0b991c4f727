// Creates files and folders with another's permissions, and with its owner where that is allowed.
// A failure leaves the cause in errno.
#pragma once

#include "common/base/files.h"

// Nobody else can open the file before it has them. It takes the model's time of change too.
bool likeness_write(const char *path, Span bytes, const struct stat *model);
bool likeness_copy(const char *from, const char *to, const struct stat *model);

// For a file that exists.
bool likeness_apply(const char *path, const struct stat *model);

// The folder may exist. Its owner can always write in it.
bool likeness_make_folder(const char *path, const struct stat *model);
