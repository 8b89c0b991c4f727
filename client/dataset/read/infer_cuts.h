// Teleports and steering in episodes that did not record them: those of store format 1, and those
// of other engines.
#pragma once

#include "common/store/episode.h"

// Wraps the episode's source in one that sets each frame's `cut`, `steered` and `applied` from the
// pawn's states, unless the episode has `cuts_recorded`. docs/reference/exports.md gives the rules.
void infer_cuts(Episode *episode);
