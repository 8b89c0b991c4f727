// Narrows a source down to the episodes that an EpisodeFilter asks for.
#pragma once

#include "client/dataset/read/source.h"

// Sets the source's names. For anything but a store, they hold every episode beforehand.
bool episode_filter_apply(EpisodeFilter filter, Source *source, Error *error);

// Adds the episodes of that one's match that are under way at the frame, going round by pawn so
// that it comes last itself.
bool episode_filter_of_players(sqlite3 *catalog, const EpisodeRow *episode, int32_t world_frame,
                               StringList *players, Error *error);
