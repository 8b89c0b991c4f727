// Writes the numbers and strings of events, which are on a step's path. Jansson gives the same
// text, and writes the rare cases, but takes longer for one shot than a small world does for ten
// frames.
#pragma once

#include "common/base/array.h"

// With 17 significant digits, and never as an integer. It must be finite.
void json_scalars_put_real(Bytes *out, double value);

// The text must be valid UTF-8.
void json_scalars_put_string(Bytes *out, const char *text);
