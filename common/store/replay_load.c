#include "common/store/replay_load.h"

#include "common/model/versions.h"
#include "common/store/reader.h"

bool replay_read_episode(sqlite3 *database, Episode *episode, Error *error)
{
    EpisodeRow *row = &episode->row;
    if (!reader_episode(database, row->episode_id, row, error))
        return false;
    if (row->status == STATUS_RECORDING)
        return error_failed(error, "it is still recording");
    if (episode_is_foreign(row))
        return error_failed(error,
                            "it was imported from another engine (%s), and cannot be replayed "
                            "exactly. To play its inputs here, give its trajectory.jsonl to "
                            "`simtrace replay --inputs`",
                            row->engine_version);
    if (!sim_version_is_known(row->spec.sim_version))
        return error_failed(error,
                            "it was recorded with sim_version %d and this server knows 1 to %d. "
                            "Replay it with revision %s",
                            row->spec.sim_version, SIM_VERSION, row->git_revision);
    return reader_rows(database, row, &episode->rows, error) &&
           (episode->rows.frames.count > 0 || error_failed(error, "it has no frames"));
}

bool replay_read_match(sqlite3 *database, const EpisodeRow *episode, Episode *match, Error *error)
{
    return reader_last_of_match(database, episode->match_id, &match->row, error) &&
           reader_match_inputs(database, match, error);
}
