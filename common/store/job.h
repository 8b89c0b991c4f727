// A change to a store, and the code that makes it.
#pragma once

#include "common/base/delegate.h"
#include "common/base/list.h"
#include "common/store/episode_files.h"
#include "common/store/episode_images.h"
#include "common/store/import_check.h"
#include "common/store/interleave.h"
#include "common/store/match_writer.h"

typedef enum StoreJobKind {
    STORE_JOB_APPEND,     // adds `rows`, and sets the episode's status and totals to `episode`'s
    STORE_JOB_ABANDON,    // marks the episode `incomplete` with what is stored of it, if anything
    STORE_JOB_DELETE,     // removes the episode and its images, unless it is recording
    STORE_JOB_IMPORT,     // adds an episode with its files, or a part of it, if it is admitted
    STORE_JOB_SET_IMAGES, // replaces a stored episode's capture rows, and moves its new files in
    STORE_JOB_CHANGE,     // calls `change`, and then `after_commit`
} StoreJobKind;

typedef struct StoreJob StoreJob;
DECLARE_DELEGATE(StoreJobDelegate, store_job_delegate, StoreJob)

// The submitter owns the job, and must leave it alone until it comes back.
struct StoreJob {
    Link link;
    StoreJobKind kind;
    EpisodeRow episode;
    Span scene; // with the episode's first rows
    RowBatch rows;
    // More of its match's actor rows and actions, in order, which other jobs may hold too.
    Array(const RowBatch *) match_rows;
    bool is_live;             // its frames have just been stepped, and are not imported
    int32_t inherited_frames; // if above 0, see match_writer_inherit
    Interleaving interleaving;
    AssetSet assets;          // that its influences name
    StoreJobDelegate on_done; // for whoever collects finished jobs to execute

    // For STORE_JOB_DELETE, if the submitter will take the deletion's steps and empty the trash.
    bool defers_removal;

    // Only for STORE_JOB_IMPORT and STORE_JOB_SET_IMAGES.
    const Episode *whole; // what `episode`, `scene` and `rows` come from
    const char *files;    // a folder on the store's disk, which need not exist
    bool files_are_placed;
    bool is_checked; // by the submitter, who has begun an unfinished import: see import_parts.h
    bool is_first_part, is_last_part;

    // Only for STORE_JOB_SET_IMAGES.
    uint64_t replaces; // see import_check_of_images
    CaptureLog captures;
    ImageSet written_images;

    // Only for STORE_JOB_CHANGE. Both run on the writer's thread, and the second may be NULL. The
    // first runs again if another job in its transaction fails.
    bool (*change)(sqlite3 *database, StoreJob *job, Error *error);
    bool (*after_commit)(sqlite3 *database, StoreJob *job, Error *error);

    // The outcome. Without an error the change is on disk, safe from a power cut.
    Error error;
    int64_t episode_key;
    ImportCheck admission; // a refusal is no error, so that it rolls no other job back
};

// A connection that is open for writing, with its prepared statements.
typedef struct JobRunner {
    sqlite3 *database;
    const char *store;
    Statement select_next_key;
    Statement insert_scene, insert_scene_reuse, insert_asset, insert_episode, update_episode;
    Statement insert_frames, insert_event, insert_capture, insert_influence;
    Statement insert_plain_frames; // faster, for frames that use none of the rare columns
    ArrayVtab new_frames;
    SpanWriter spans;
    MatchWriter match;
} JobRunner;

// Borrows both arguments. Close the runner even if this fails.
bool job_runner_open(JobRunner *runner, sqlite3 *database, const char *store, Error *error);
void job_runner_close(JobRunner *runner);

// Runs a list of jobs, in one transaction if it can. One job's failure does not fail the others.
void job_runner_run(JobRunner *runner, const List *jobs);
