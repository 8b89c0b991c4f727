// Gathers the daemon's answers to `simtrace replay`, and reports them.
#pragma once

#include "client/cli/command.h"

// Makes one result from a reply. `episode_id` is NULL for inputs from a file.
json_t *replay_result(const char *episode_id, json_t *reply);

// Takes over the array. Fails if any replay diverged or could not be played.
bool replay_report(Command *call, json_t *results, Error *error);
