// The rows that belong to a match and not to one episode: actors' changes, influences, and in a
// shared world every pawn's actions. Each batch of each episode carries all of them that are not
// yet known to be stored. So a stored episode can be drawn and replayed whatever becomes of the
// others. Actor rows and actions are not copied: the batches share reference-counted blocks.
#pragma once

#include "common/store/job.h"
#include "server/core/world_runner.h"

// A batch is due once this many rows have gone into none.
#define MATCH_LOG_BATCH_ROWS 4096
// With this many not yet stored a lockstep world blocks (backpressure), and a realtime one fails.
#define MATCH_LOG_LOCKSTEP_ROWS_MAX 24576
#define MATCH_LOG_REALTIME_ROWS_MAX 327680

typedef struct MatchBlock MatchBlock;

typedef struct MatchLog {
    const WorldRunner *world_runner;
    RowBatch open;              // all unconfirmed influences, and the rows that are in no block yet
    Array(MatchBlock *) blocks; // unconfirmed
    size_t unconfirmed_rows, unsent_rows;
    bool has_episode;         // with a frame
    int32_t inherited_frames; // whose rows were dropped, since the record's match has them
    size_t influences_taken;
    bool actors_have_changed; // since the latest step
} MatchLog;

// Listens to the world runner's world, and so must not move. Free it after the world.
void match_log_open(MatchLog *match_log, const WorldRunner *world_runner);
void match_log_free(MatchLog *match_log);

// Call after each step. `inputs` is by PawnId.
void match_log_add_step(MatchLog *match_log, const Input *inputs);

// What one batch carries of the match.
typedef struct MatchLogShare {
    Array(MatchBlock *) blocks;
    InfluenceRows influences;
    int32_t world_frame; // the newest that they cover
    int32_t inherited_frames;
    size_t new_rows; // that no batch has had before
} MatchLogShare;

// Fills an empty share, which may outlive the log.
void match_log_share(MatchLog *match_log, MatchLogShare *share);
// Moves the influences into the job, and lends it the blocks.
void match_log_share_give(MatchLogShare *share, StoreJob *job);
// Leaves it empty.
void match_log_share_free(MatchLogShare *share);

// A batch that covered that frame has been stored.
void match_log_confirm(MatchLog *match_log, int32_t world_frame);
