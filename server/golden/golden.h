// Seeded play whose hashes must be the same from every compiler and processor. Each function
// appends lines of text, which a file in this folder pins. tests/golden runs them in many builds,
// and `simtrace doctor` runs them in the installed one.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

// States, and pixels on the portable path and the best one: hashes.txt.
void golden_play_worlds(Bytes *text);

// scenario.lua and matches in `arena` and `playroom`, with what the scripts say: scripted.txt.
bool golden_play_scripts(Bytes *text, Error *error);
