// The evidence's README.md, from the figures of its report.
#pragma once

#include <jansson.h>

#include "common/base/array.h"

// `video` is the name of the video's file, or NULL.
void evidence_readme_put(Bytes *out, json_t *summary, const char *sample_id, const char *video);
