// Puts the files of page/ and the data together as one HTML file. Its script builds what is seen.
#pragma once

#include <jansson.h>

#include "common/base/array.h"

// `exhibits` is what only the page has: the `maps` and the viewer's `clips`.
void page_put(Bytes *out, const json_t *summary, const json_t *exhibits);
