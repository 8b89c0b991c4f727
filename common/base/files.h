// Paths, files and folders. A function that returns false leaves the cause in errno.
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "common/base/array.h"

typedef struct Path {
    char text[PATH_MAX];
} Path;

// A result that is too long is empty, which no system call accepts.
Path path_join(const char *folder, const char *name);

// A program that is installed in the same folder as the running one.
Path path_of_sibling_program(const char *name);

bool file_write_all(int descriptor, Span bytes);

// Creates or replaces the file. Leaves none behind if it fails.
bool file_write(const char *path, Span bytes);

// Creates the folder and any missing parents. It is no failure if it exists.
bool folder_create(const char *path);

// Removes the folder with all that it holds, following no link. It is no failure if it is absent.
bool folder_remove(const char *path);
