// Paths, files and folders. A function that returns false leaves the cause in errno.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "common/base/array.h"

typedef struct Path {
    char text[PATH_MAX];
} Path;

// A result that is too long is empty, which no system call accepts.
Path path_join(const char *folder, const char *name);

// The same, with the name as printf formats it.
__attribute__((format(printf, 2, 3))) Path path_format(const char *folder, const char *format, ...);

// A program that is installed in the same folder as the running one.
Path path_of_sibling_program(const char *name);

bool file_write_all(int descriptor, Span bytes);

// Replaces the contents of `bytes`. Anything but a regular file fails with EISDIR or EINVAL, and
// one that is too large with EFBIG.
bool file_read(const char *path, size_t max_bytes, Bytes *bytes);

// Opens a regular file for reading, without waiting if it is a pipe. Returns -1 as file_read fails.
int file_open_regular(const char *path, size_t *size);

bool file_copy(const char *from, const char *to);

// Creates or replaces the file. Leaves none behind if it fails.
bool file_write(const char *path, Span bytes);

// Creates the folder and any missing parents. It is no failure if it exists.
bool folder_create(const char *path);

// Calls `visit` with everything below the folder that is not itself a folder, by its path from
// there, following no link. Stops, and is false, if `visit` is.
typedef bool FileVisitor(void *context, const char *name, const struct stat *status);
bool folder_walk(const char *path, FileVisitor *visit, void *context);

// Removes the folder with all that it holds, following no link. It is no failure if it is absent.
bool folder_remove(const char *path);
