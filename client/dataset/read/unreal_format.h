// What the episode folder's format fixes, for its reader and its writer
// (docs/reference/bundles.md).
#pragma once

#include "client/util/recording_path.h"
#include "common/model/rows.h"

#define FOLDER_ARCHIVE_FORMAT "replay/simtrace_%s.replay" // with the episode's id

#define FOLDER_SCHEMA_VERSION 2 // 1 had no shots
#define FOLDER_IMAGES ((CaptureSettings){320, 180, 3})
#define FOLDER_CAPTURE_HZ 10
#define FOLDER_COMBAT_CONTRACT "one_bullet_outcome_ledger_v1"

// The format has no place for a script's own word, which goes in "script_end_reason".
static inline EndReason folder_end_reason(const Ending *ending)
{
    return ending->reason != END_SCRIPT ? ending->reason : ending->success ? END_GOAL : END_FELL;
}

// The manifest's keys that have one value in every folder. Each has either text or a number.
static const struct {
    const char *key;
    const char *text;
    int number;
} FOLDER_CONSTANTS[] = {
    {"simulation_hz", .number = FRAMES_PER_SECOND},
    {"capture_interval_sim_frames", .number = 3},
    {"capture_queue_capacity", .number = 8},
    {"image_width", .number = 320},
    {"image_height", .number = 180},
    {"sensor_type", "scene_depth"},
    {"depth_encoding", "uint16_linear_cm"},
    {"depth_max_cm", .number = (int)DEPTH_RANGE_CM},
    {"depth_decode_cm", "value == 0 ? invalid : min(value / 65535.0 * 2000.0, 2000.0)"},
};
