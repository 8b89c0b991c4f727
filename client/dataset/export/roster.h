// The first pass of a training export: which episodes it uses, in which split, and why not the
// others. It keeps a few bytes about each, and the second pass reads them again.
#pragma once

#include "client/dataset/export/training_options.h"
#include "client/dataset/read/source.h"

typedef struct RosterEntry {
    const char *name;
    Verdict verdict;
    char *detail; // of a fault that the user should hear of

    Placement placement;
    int32_t frame_count;
    ActionSpans spans;       // the actions to export
    int32_t filled_left_out; // frames
    CaptureSettings capture;
    int32_t render_version; // that draws it
    bool is_foreign;
    uint64_t fingerprint;
} RosterEntry;

typedef enum ImageCheck {
    CHECK_ALL_IMAGES,
    CHECK_FOREIGN_IMAGES, // for an export that can draw the others anew from their rows
} ImageCheck;

typedef struct Roster {
    const Source *source;
    TrainingOptions options;
    Array(RosterEntry) entries; // in order of name, whatever the source's order
    Array(RosterEntry *) used;  // the same order; filled by roster_settle
    int64_t counts[VERDICT_COUNT];
    int64_t split_counts[SPLIT_COUNT]; // of the used ones

    // Of every chosen episode, used or not. The two sets are the keys of objects.
    Sha256Text source_sha256;
    json_t *engine_versions, *git_revisions;
} Roster;

// Reads and checks each chosen episode, on every core. The roster starts zeroed, borrows the
// source, and must be freed in any case.
bool roster_survey(Roster *roster, const Source *source, const TrainingOptions *options,
                   ImageCheck image_check, Error *error);
void roster_free(Roster *roster);

// Leaves out an episode that was to be used. The detail may be NULL.
void roster_leave_out(Roster *roster, RosterEntry *entry, Verdict verdict, const char *detail);

// Divides the episodes among the splits. Fails if none is usable, or if one is invalid or cannot be
// drawn and the options do not skip those.
bool roster_settle(Roster *roster, Error *error);

// How many of its wanted actions follow a frame, which frame 0's does not.
int64_t roster_transition_count(const RosterEntry *entry);

// How many were left out for each reason: "2 input_replay, 1 invalid".
typedef struct Tally {
    char text[256];
} Tally;

Tally roster_tally(const Roster *roster);

// Fails if the episode is no longer what the survey checked. Any thread may call it.
bool roster_read_again(const Roster *roster, const RosterEntry *entry, Reading *reading,
                       Error *error);
