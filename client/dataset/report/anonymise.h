// Takes out of an episode what says who played it, or where.
#pragma once

#include "common/base/text.h"
#include "common/store/rows.h"

// The id, the course and every frame stay as they are, so the episode still replays.
static inline void anonymise_episode(EpisodeRow *row)
{
    memset(row->client_name, 0, sizeof row->client_name);
    memset(row->setup.tag, 0, sizeof row->setup.tag);
    memset(row->setup.match_name, 0, sizeof row->setup.match_name);
    memset(row->setup.match_name, 0, sizeof row->setup.match_name);
    TEXT_COPY(row->setup.settings, "{}");
}
