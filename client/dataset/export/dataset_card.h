// The README.md of a video export, which is a Hugging Face dataset card. It holds no path, tag or
// player's name.
#pragma once

#include <jansson.h>

#include "client/util/atomic_output.h"

// From the export's dataset.json, and the path of any of its files of labels.
bool dataset_card_write(const json_t *dataset, const char *labels_path, const Output *output,
                        Error *error);
