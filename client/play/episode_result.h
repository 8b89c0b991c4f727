// How an episode ended, in words for its player.
#pragma once

#include "client/lib/simtrace.h"

// A zeroed one is no result: the world did not end the episode.
typedef struct EpisodeResult {
    char text[96]; // such as "Goal reached in 12.3 s" or "Your team won, 5 to 3"
    bool is_good;
} EpisodeResult;

// For a seat that has ended. With two teams or more it names the winner, or the leader if others
// play on.
EpisodeResult episode_result_of(const SimtraceSeat *seat, int32_t teams);
