// Reads back an aggregate that was saved, by SimTrace or by Unreal SimTrace.
#pragma once

#include <jansson.h>

#include "common/base/error.h"

bool aggregate_file_is_one(const char *path);

// The figures that a report shows, each checked. Whatever else the file holds is left behind. The
// caller releases the result.
json_t *aggregate_file_figures(const char *path, Error *error);
