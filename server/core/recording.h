// Records one episode. It buffers rows, requests images, and submits one batch at a time to the
// writer, so that a failed batch can never leave a gap before a later one.
#pragma once

#include "server/core/event_rows.h"
#include "server/core/match_log.h"
#include "server/core/recording_context.h"

#define CAPTURE_QUEUE_MAX 8
// With this many frames waiting behind a batch, a lockstep world blocks (backpressure) and a
// realtime episode fails.
#define PENDING_FRAMES_MAX 1024

typedef struct Recording Recording;
DECLARE_DELEGATE(RecordingDelegate, recording_delegate, Recording)

// What every step reads comes first.
struct Recording {
    RecordingContext *recording_context;
    World *world;        // NULL once the episode has ended
    MatchLog *match_log; // likewise
    AssetSet assets;     // of its world
    RowBatch pending;
    int64_t submitted_ns;
    Interleaving interleaving; // as of the latest frame
    bool job_out, store_failed;
    unsigned captures_out; // a bit for each

    // For the owner to read.
    TaskLog task_log;
    EndReason failure; // why the episode must end, if it must
    EpisodeRow episode;
    char failure_message[256];
    bool finished; // `episode.status` is final, and durable if it is STATUS_COMPLETE

    // Executed when a batch or an image comes back. The listener may destroy a finished recording.
    RecordingDelegate on_progress;

    Status final_status;
    bool is_status_deferred;
    Bytes scene;
    StoreJob job;
    MatchLogShare job_share;  // of the batch that is out
    MatchLogShare last_share; // from the episode's end until its next batch

    CaptureStream capture_stream;
    CaptureJob captures[CAPTURE_QUEUE_MAX];
};

// Starts listening to the world. `episode` has the setup, the names and the hashes; the recording
// fills in the rest.
Recording *recording_begin(RecordingContext *recording_context, const EpisodeRow *episode,
                           MatchLog *match_log, Span scene);

// Whether another frame can be taken without any loss.
bool recording_has_room(const Recording *recording);

// Call after each step. The row may be changed until the next call to a recording function.
FrameRow *recording_add_frame(Recording *recording, const FrameRow *frame);

// Hands over the rows gathered so far, if they are many or old. Call it between steps.
void recording_flush_if_due(Recording *recording, int64_t now_ns);

// Detaches from the world. A recording without frames is finished at once, and stores nothing.
void recording_end(Recording *recording, const Ending *ending, Status status);

// Call before recording_end. The last batch then waits for recording_set_status, which may destroy
// the recording.
void recording_defer_status(Recording *recording);
void recording_set_status(Recording *recording, Status status);

// Only once it is finished.
void recording_destroy(Recording *recording);
