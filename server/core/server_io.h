// The I/O interface of core, session and study. The daemon implements it, and tests supply a fake
// clock, network, disk and capture pool. No function calls back into the server before it returns.
#pragma once

#include "common/store/job.h"
#include "proto/messages/capture_messages.h"
#include "proto/wire/send_buffer.h"
#include "server/core/record.h"
#include "server/core/scenario.h"

#define CAPTURE_WORKERS_MAX 16

// An episode whose images are being drawn.
typedef struct CaptureStream {
    CaptureOpen open;
    const AssetSet *assets;                  // which grow while its world runs
    bool realtime;                           // its world does not wait
    uint32_t opened_by[CAPTURE_WORKERS_MAX]; // for the pool's own use; starts at zero
} CaptureStream;

typedef struct CaptureJob CaptureJob;

typedef struct CaptureOutcome {
    CaptureJob *job;
    CaptureDrawn drawn;
} CaptureOutcome;

DECLARE_DELEGATE(CaptureDelegate, capture_delegate, const CaptureOutcome)

struct CaptureJob {
    Link link;
    CaptureStream *capture_stream;
    int32_t sim_frame;
    Bytes snapshot;
    CaptureDelegate on_done;
};

typedef struct RecordJob RecordJob;
DECLARE_DELEGATE(RecordJobDelegate, record_job_delegate, RecordJob)

// Opens an episode and its match from the store, as record.h does.
struct RecordJob {
    const char *episode_id;
    Record *episode, *match; // for the submitter to release, also after an error
    Error error;
    RecordJobDelegate on_done;
};

static inline void record_job_run(RecordJob *job, ConnectionPool *pool)
{
    job->episode = record_load_episode(pool, job->episode_id, &job->error);
    if (job->episode)
        job->match = record_load_match(pool, &job->episode->episode.row, &job->error);
}

// A world that is built on another thread and thrown away, to learn whether it can be.
typedef struct TestBuild TestBuild;

DECLARE_DELEGATE(TestBuildDelegate, test_build_delegate, TestBuild)

struct TestBuild {
    const Scenario *scenario; // from a folder
    int64_t seed;
    char params[SETTINGS_SIZE];
    bool was_built;
    Error error; // why not
    TestBuildDelegate on_done;
};

// What a seed of a scenario was found to build.
typedef struct BuiltLayout {
    const Scenario *scenario;
    const char *params;
    int64_t seed;
    uint64_t hash;
} BuiltLayout;

typedef struct ServerIo {
    void *context; // passed to each function

    int64_t (*now_ns)(void *context);
    int64_t (*utc_ms)(void *context);
    void (*random_bytes)(void *context, uint8_t *bytes, size_t size);

    // `peer` is what server_connect was given.
    void (*send)(void *context, void *peer, const Packet *packet);
    void (*set_timeout)(void *context, void *peer, int timeout_s);
    // Since the peer last acknowledged a packet. An idle one is pinged twice a second.
    int64_t (*silence_ns)(void *context, void *peer);
    // Delivers what was sent, then disconnects. The peer's Connection is gone.
    void (*disconnect)(void *context, void *peer);

    // Each job must come back once, through its `on_done`.
    void (*store)(void *context, StoreJob *job);
    void (*capture)(void *context, CaptureJob *job);
    void (*close_stream)(void *context, CaptureStream *capture_stream);

    // It lasts as long as the server. The error lists those that are on offer.
    const Scenario *(*find_scenario)(void *context, const char *name, Error *error);
    void (*load_record)(void *context, RecordJob *job);
    // It must come back once, through its `on_done`.
    void (*test_build)(void *context, TestBuild *test_build);

    // The lowest seed that builds the layout, and whether any two seeds build the same. Both are
    // false until enough seeds have been scanned: ask again after match_set_layouts_scanned.
    bool (*find_layout_seed)(void *context, const BuiltLayout *layout, int64_t *layout_seed);
    bool (*find_repeats)(void *context, const Scenario *scenario, const char *params,
                         bool *has_repeats);

    // Calls record_read_next on another thread, and then record_finish_read.
    void (*read_ahead)(void *context, Record *record);

    // The scenarios on offer, and NULL past the last. The function is NULL if none is listed.
    const Scenario *(*scenario_at)(void *context, size_t index);
} ServerIo;

static inline int64_t server_io_now_ns(const ServerIo *io)
{
    return io->now_ns(io->context);
}
