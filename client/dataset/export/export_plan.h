// The first pass of a training export: which episodes it uses, in which split, and why not the
// others. It keeps a few bytes about each, and the second pass reads them again.
#pragma once

#include "client/dataset/export/training_filter.h"
#include "client/dataset/read/source.h"
#include "client/dataset/split/split.h"
#include "client/util/atomic_output.h"

// What every training export is told: which episodes count, and how they are split.
typedef struct TrainingOptions {
    SplitRule rule;
    int64_t split_seed;
    SplitUnit split_unit;
    TrainingFilter filter;
    bool skip_invalid; // otherwise an invalid episode fails the export
    bool allow_empty;  // otherwise it fails if no episode is usable
    bool is_dry_run;   // only plans, and so checks no rows

    // The episodes, in order of name, are cut into this many equal runs; zero means one. With
    // `is_one_part`, this process writes only the run `part`, and no index.
    int64_t parts, part;
    bool is_one_part;
} TrainingOptions;

typedef struct PlanEntry {
    const char *name;
    ExportStatus status;
    char *detail;           // of a fault that the user should hear of
    char *published_detail; // for the export, where `detail` may hold local paths

    Placement placement;
    int32_t frame_count;
    ActionSpans spans;       // the actions to export
    int32_t filled_left_out; // frames
    CaptureSettings capture;
    CameraDef camera;
    int32_t render_version; // that draws it
    size_t spec;            // its index in the plan's
    bool is_foreign;
    uint64_t fingerprint;
    int64_t part;
} PlanEntry;

typedef enum ImageCheck {
    CHECK_ALL_IMAGES,
    CHECK_FOREIGN_IMAGES, // for an export that can draw the others anew from their rows
} ImageCheck;

typedef struct ExportPlan {
    const Source *source;
    TrainingOptions options;
    Array(PlanEntry) entries; // in order of name, whatever the source's order
    Array(PlanEntry *) used;  // the same order; filled by export_plan_finish
    Array(EpisodeSpec) specs; // one for each kind of buttons and observations
    int64_t counts[EXPORT_STATUS_COUNT];
    int64_t split_counts[SPLIT_COUNT]; // of the used ones

    // Of every chosen episode, used or not. The two sets are the keys of objects.
    Sha256Text source_sha256;
    json_t *engine_versions, *git_revisions;
} ExportPlan;

// Reads and checks each chosen episode, on every core. The plan starts zeroed, borrows the source,
// and must be freed in any case.
bool export_plan_scan(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                      ImageCheck image_check, Error *error);
void export_plan_free(ExportPlan *plan);

// A hash of all that an export takes from the episode. Also gives its episode_digest. It is 0 for
// an episode whose rows cannot be read, which its check then finds.
uint64_t export_plan_fingerprint(const Episode *episode, Sha256Text *digest);

// Finds the camera of the used episodes, or of those that have stored images. Fails if they differ.
// It is zero if there are none.
bool export_plan_find_camera(const ExportPlan *plan, bool stored_images_only, CameraDef *camera,
                             Error *error);

// Leaves out an episode that was to be used. The detail may be NULL.
void export_plan_leave_out(ExportPlan *plan, PlanEntry *entry, ExportStatus status,
                           const char *detail);

// Divides the episodes among the splits. Fails if none is usable, or if one is invalid or cannot be
// drawn and the options do not skip those, or if the usable ones differ in their buttons or
// observations.
bool export_plan_finish(ExportPlan *plan, Error *error);
// Those of every episode that a finished plan uses.
const EpisodeSpec *export_plan_spec(const ExportPlan *plan);

// False for an episode of another process's part.
static inline bool export_plan_writes(const ExportPlan *plan, const PlanEntry *entry)
{
    return !plan->options.is_one_part || entry->part == plan->options.part;
}

// How many of its wanted actions follow a frame, which frame 0's does not.
int64_t plan_entry_transition_count(const PlanEntry *entry);

// How many were left out for each reason: "2 input_replay, 1 invalid".
typedef struct ExportCounts {
    char text[256];
} ExportCounts;

ExportCounts export_plan_count(const ExportPlan *plan);

// Fails if the episode is no longer what the scan checked. Any thread may call it.
bool export_plan_read_again(const ExportPlan *plan, const PlanEntry *entry, LoadedEpisode *loaded,
                            Error *error);

// What every training export says about its episodes, in dataset.json and left_out.jsonl.

#define DATASET_FILE "dataset.json"
#define LEFT_OUT_FILE "left_out.jsonl"

// Each takes a plan that has been through export_plan_finish.

// The rule, the number of episodes in each split and, if it is by seed, each used seed's split.
json_t *export_plan_split_json(const ExportPlan *plan);

// An object from split to count. Like Unreal SimTrace's, it has no entry for an empty split.
json_t *export_plan_split_counts_json(const int64_t counts[SPLIT_COUNT]);

// Adds the keys that describe the source, and which of its episodes were used.
void export_plan_add_source_json(const ExportPlan *plan, json_t *dataset);

// Writes dataset.json, and left_out.jsonl with a line for each episode that is not used.
bool export_plan_write_json(const ExportPlan *plan, const json_t *dataset, const Output *output,
                            Error *error);

// An object from each reason for leaving out to its count.
json_t *export_plan_left_out_json(const ExportPlan *plan);
