// The parts of check_rows, check_frames and check_images.
#pragma once

#include "client/dataset/read/finding_location.h"
#include "common/base/hash.h"
#include "common/scene/scene.h"
#include "common/store/episode_rows.h"

// One pass applies all the rules to each chunk. Their findings are listed in this order.
typedef enum RuleGroup {
    RULES_IDENTITY,
    RULES_NUMBERING,
    // The rest count only if the frames are numbered without a gap.
    RULES_VALUES,
    RULES_EVENTS,
    RULES_SCENE,
    RULES_POSES,
    RULES_MATCH,
    RULES_CAPTURES,
    RULE_GROUP_COUNT,
} RuleGroup;

// What the rules carry from one chunk to the next.
typedef struct RowCheck {
    LoadedEpisode *loaded;
    Findings findings[RULE_GROUP_COUNT];

    int64_t filled_frames;
    double reward;
    int32_t next_shot_id; // or SHOT_ID_UNKNOWN, in a pass that does not start at frame 0
    int32_t shots_hit, script_errors;
    int64_t captures, dropped_captures, image_bytes;
    bool has_stray_event, has_stray_capture; // whose frame has no row
    uint64_t inputs_hash;
    bool is_victim[WORLD_PAWNS_MAX], has_impossible_victim;
} RowCheck;

#define SHOT_ID_UNKNOWN (-1)

// Report an error in the episode's own row, or in the frame row at an index.
#define FAULT_IN_ROW(check, group, rule, ...)                                           \
    findings_add(&(check)->findings[group],                                             \
                 finding_location_of_row(&(FindingLocation){0}, (check)->loaded, rule), \
                 __VA_ARGS__)
#define FAULT_IN_FRAME(check, group, rule, index, ...)                                           \
    findings_add(&(check)->findings[group],                                                      \
                 finding_location_of_frame(&(FindingLocation){0}, (check)->loaded, rule, index), \
                 __VA_ARGS__)

// Reports a total of the episode's row that differs from the count of its rows.
static inline void check_total(RowCheck *check, RuleGroup group, const char *name, int64_t listed,
                               int64_t counted)
{
    if (listed != counted)
        FAULT_IN_ROW(check, group, "totals", "%s is %lld, but the rows give %lld", name,
                     (long long)listed, (long long)counted);
}

// Before the chunks. The first two return whether the chunks, and the scene, can be checked.
// Free the scene if it can.
bool check_episode_row(RowCheck *check);
bool check_scene(RowCheck *check, Scene *scene);
void check_branch(RowCheck *check);

// For each chunk, whose frames are numbered without a gap.
void check_frame_values(RowCheck *check, const RowBatch *rows);
void check_events(RowCheck *check, const RowBatch *rows);
void check_poses(RowCheck *check, const RowBatch *rows);
void check_captures(RowCheck *check, const RowBatch *rows);
void note_inputs_and_victims(RowCheck *check, const RowBatch *rows);

// After all of the chunks.
void check_frame_totals(RowCheck *check);
void check_event_totals(RowCheck *check);
void check_capture_totals(RowCheck *check);
// Reads the match's rows, and applies them to the scene, which is NULL if there is none. Fails if
// they cannot be read.
bool check_match(RowCheck *check, Scene *scene, Error *error);

// Images that no row names, and a manifest's count of files and bytes. It adds to the loaded
// episode's findings.
void check_files(LoadedEpisode *loaded);
