// Anonymises an episode: removes what says who played it, or where.
#pragma once

#include "client/dataset/report/capture_pairs.h"
#include "common/base/text.h"
#include "common/store/episode.h"

// The id, the course and every frame stay as they are, so the episode still replays.
static inline void anonymise_episode(EpisodeRow *row)
{
    memset(row->client_name, 0, sizeof row->client_name);
    if (!text_equal(row->setup.tag, CAPTURE_PAIR_TAG))
        memset(row->setup.tag, 0, sizeof row->setup.tag);
    memset(row->setup.match_name, 0, sizeof row->setup.match_name);
    episode_settings_for_copy(row, row->setup.settings);
    row->round = (StudyRound){0};
}
