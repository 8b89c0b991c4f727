// Narrows a source down to the episodes that a Choice asks for.
#pragma once

#include "client/dataset/read/source.h"

// Sets the source's names. For anything but a store, they hold every episode beforehand.
bool choice_apply(Choice choice, Source *source, Error *error);

// Adds the episodes of that one's match that are under way at the frame, going round by pawn so
// that it comes last itself.
bool choice_of_players(sqlite3 *catalog, const EpisodeRow *episode, int32_t world_frame,
                       Names *players, Error *error);
