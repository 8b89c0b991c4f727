// What all recordings share: unique ids, the load on the store's writer, totals, and the episodes
// that are still to be marked as failed.
#pragma once

#include "common/sim/world.h"
#include "common/store/stamps.h"
#include "server/daemon/core/ports.h"

typedef struct RecorderTotals {
    int64_t frames, filled_frames;
    int64_t captures, captures_dropped;
    int64_t episodes_complete, episodes_incomplete;
} RecorderTotals;

// Set `ports` in a zeroed one.
typedef struct Recorder {
    const Ports *ports;
    RecorderTotals totals;
    size_t rows_queued; // with the writer
    size_t captures_queued;
    FilmId films;
    Snapshot snapshot; // scratch

    const Stamps *stamps; // may be NULL
    int64_t stamp_ms;
    int stamp_counter;
    int64_t quiet_until_ns;
    int64_t notes_until_ns; // the end of the second that `notes_logged` counts
    int notes_logged;

    size_t abandons_out;
    List abandons_to_retry;
} Recorder;

void recorder_free(Recorder *recorder);

// Writes "<kind>_20260731T130243221Z_<label>_s<seed>_00", leaving out a NULL label. No two are
// alike.
void recorder_make_id(Recorder *recorder, const char *kind, const char *label, int64_t seed,
                      char id[ID_SIZE]);
// Writes the time as "2026-07-31T13:02:43.221Z".
void recorder_format_now(const Recorder *recorder, char *text, size_t size);

// Whether the writer is so far behind that lockstep worlds should wait.
bool recorder_is_congested(const Recorder *recorder);

// Has what is stored of the episode marked `incomplete`, as soon as the store accepts writes.
void recorder_abandon(Recorder *recorder, const EpisodeRow *episode);
void recorder_retry_abandons(Recorder *recorder);

// Logs a failure, but not more than one a second: a full disk fails every episode at once.
void recorder_report(Recorder *recorder, const char *episode_id, const char *message);

// Logs what a script prints, or its failure or reload, within a rate for all worlds together.
void recorder_log_note(Recorder *recorder, const char *scenario, const Note *note);
