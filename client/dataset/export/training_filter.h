// Which episodes, and which of their actions, are fit for training. The exports and Python's
// readers all take their defaults from here (docs/reference/exports.md).
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/split/split.h"

// A zeroed one is the default, which leaves all of these out.
typedef struct TrainingFilter {
    bool include_filled;        // actions that the server made up
    bool include_copied;        // the frames that a branch has from its parent
    bool include_input_replay;  // replays, which repeat their parents
    bool include_uncounted;     // a study's attempts that closed no real round, and copies of them
    bool include_script_errors; // episodes in which a script failed
    bool include_other_pawns;   // those of the bots that filled an environment's match
} TrainingFilter;

typedef enum ExportStatus {
    EXPORT_USED,
    EXPORT_INPUT_REPLAY,
    EXPORT_INCOMPLETE,
    EXPORT_UNCOUNTED,
    EXPORT_SCRIPT_ERROR,
    EXPORT_OTHER_PAWNS,
    EXPORT_ONE_FRAME,
    EXPORT_FILLED,
    EXPORT_INVALID,
    EXPORT_CANNOT_BE_DRAWN,
    EXPORT_SHARED_COURSE,
    EXPORT_MIXED_PARTICIPANTS,
    EXPORT_UNKNOWN_PARTICIPANT,
    EXPORT_STATUS_COUNT,
} ExportStatus;

extern const char *const EXPORT_STATUS_NAMES[];

ExportStatus export_status_of_conflict(SplitConflict conflict);

// Consecutive frames whose actions are all wanted. Their player saw frames `origin`,
// `origin + frame_skip` and so on, and chose an action after each.
typedef struct ActionSpan {
    int32_t first, last;
    int32_t origin; // -1 is the start
    int32_t frame_skip;
} ActionSpan;

typedef Array(ActionSpan) ActionSpans;

// Whether the player chose the next frame's action on seeing this frame, and did not repeat one.
static inline bool action_span_is_decision(const ActionSpan *span, int32_t observed_frame)
{
    return (observed_frame - span->origin) % span->frame_skip == 0;
}

// Judges an episode by its row. If it is used, `spans`, which starts empty, gets its wanted frames
// in order. To learn who played a replay or copied frames, it reads their parents from the source.
ExportStatus training_filter_episode(const TrainingFilter *filter, const Source *source,
                                     const EpisodeRow *row, ActionSpans *spans);

// Whether those spans are final only after training_filter_frames.
bool training_filter_needs_frames(const TrainingFilter *filter, const EpisodeRow *row);

// Cuts the filled frames out of the spans, unless they are wanted, and adds their number to `cut`.
bool training_filter_frames(const TrainingFilter *filter, const Episode *episode,
                            ActionSpans *spans, int32_t *cut, Error *error);
