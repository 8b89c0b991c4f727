// What all recordings share: unique ids, the load on the store's writer, totals, and the episodes
// that are still to be marked as failed.
#pragma once

#include "common/sim/world.h"
#include "common/store/id_timestamps.h"
#include "server/core/server_io.h"

typedef struct RecordingContextTotals {
    int64_t frames, filled_frames;
    int64_t captures, captures_dropped;
    int64_t episodes_complete, episodes_incomplete;
} RecordingContextTotals;

// Set `io` in a zeroed one.
typedef struct RecordingContext {
    const ServerIo *io;
    RecordingContextTotals totals;
    size_t rows_queued; // with the writer
    size_t captures_queued;
    int64_t tick;          // the number of the running or latest realtime tick
    size_t realtime_seats; // in the latest whole tick
    CaptureStreamId streams;
    Snapshot snapshot; // scratch

    const IdTimestamps *stamps; // may be NULL
    int64_t stamp_ms;
    int id_counter;
    int64_t quiet_until_ns;
    int64_t notes_until_ns; // the end of the second that `notes_logged` counts
    int notes_logged;

    size_t abandons_out;
    List abandons_to_retry;
} RecordingContext;

void recording_context_free(RecordingContext *recording_context);

// Writes "<kind>_20260731T130243221Z_<label>_s<seed>_00", leaving out a NULL label. No two are
// alike.
void recording_context_make_id(RecordingContext *recording_context, const char *kind,
                               const char *label, int64_t seed, char id[ID_SIZE]);
// Writes the time as "2026-07-31T13:02:43.221Z".
void recording_context_format_now(const RecordingContext *recording_context, char *text,
                                  size_t size);

// Backpressure: whether the writer is so far behind that lockstep worlds must block.
bool recording_context_has_backpressure(const RecordingContext *recording_context);

// Has what is stored of the episode marked `incomplete`, as soon as the store accepts writes.
void recording_context_abandon(RecordingContext *recording_context, const EpisodeRow *episode);
void recording_context_retry_abandons(RecordingContext *recording_context);

// Logs a failure, but not more than one a second: a full disk fails every episode at once.
void recording_context_report(RecordingContext *recording_context, const char *episode_id,
                              const char *message);

// Logs what a script prints, or its failure or reload, within a rate for all worlds together.
void recording_context_log_script_event(RecordingContext *recording_context, const char *scenario,
                                        const ScriptEvent *note);
