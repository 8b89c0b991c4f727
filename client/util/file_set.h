// A set of file names that stays small for a long episode's images. A name that ends in a frame's
// six or seven digits and an extension takes one bit.
#pragma once

#include "common/base/array.h"
#include "common/base/map.h"

typedef struct FileSet {
    Array(struct FileSeries *) series;
    Map by_pattern;
} FileSet;

void file_set_add(FileSet *set, const char *name);
bool file_set_has(const FileSet *set, const char *name);
void file_set_free(FileSet *set);

// As text, a line is a name. For evenly spaced numbers it is the first one's name, their count and
// their step, separated by tabs. The same names give the same text, in whatever order they came.
void file_set_put(FileSet *set, Bytes *out);
void file_set_add_line(FileSet *set, char *line);
