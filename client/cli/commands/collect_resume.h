// What a store already has of a `collect` command's job: the seeds that are done, and whether their
// episodes are of the world that the command would record.
#pragma once

#include "client/cli/bot_run.h"
#include "client/control/daemon_link.h"

// Start with a zeroed one.
typedef struct EarlierEpisodes {
    Array(DoneSeed) done_seeds; // in rising order
    Map done_by_seed;
    // Empty, or what has changed since some of them were recorded, and the id of one of those.
    char change[256];
    char changed_episode_id[ID_SIZE];
} EarlierEpisodes;

// The daemon has offered the scenario, and `run->setup` has the daemon's defaults. Free the result
// even if this fails.
bool earlier_episodes_find(EarlierEpisodes *earlier, DaemonLink *daemon, const BotRun *run,
                           bool finds_changes, Error *error);
void earlier_episodes_free(EarlierEpisodes *earlier);
