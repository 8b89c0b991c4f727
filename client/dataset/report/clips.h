// The sampled episodes as the offline report's viewer shows them, with their pictures.
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/report/sampler.h"

// Appends a clip to the list for each chosen episode that can still be read. If one can have no
// pictures, its `no_pictures` says why. An anonymous clip has no text that could name a file.
bool clips_make(const Source *source, const Sampler *sampler, bool anonymous, json_t *clips,
                Error *error);
