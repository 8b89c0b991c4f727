// The parts of summary.json that are figures over the episodes. docs/reference/reports.md says what
// their keys mean.
#pragma once

#include "client/dataset/draw/shot_outcome.h"
#include "client/dataset/read/compare.h"
#include "client/dataset/report/episode_facts.h"
#include "client/dataset/report/statistics.h"

#define MODE_COUNT (MODE_INPUT_REPLAY + 1)
#define END_REASON_COUNT (END_SCRIPT + 1)

typedef enum ParentStatus {
    PARENT_NOT_NEEDED, // it is no replay
    PARENT_ABSENT,
    PARENT_INVALID,
    PARENT_COMPARED,
} ParentStatus;

// An episode whose rows are valid, and how it compares with its parent.
typedef struct SectionContext {
    const Episode *episode;
    ParentStatus parent_status;
    Comparison comparison;
    WorldAims aims;
} SectionContext;

// Episodes by episode_outcome_name.
typedef struct OutcomeCounts {
    int64_t episodes[END_SCRIPT]; // by EndReason, with the incomplete ones as END_NONE
    Breakdown script_words;
    int64_t count;
} OutcomeCounts;

void outcome_counts_add(OutcomeCounts *counts, const EpisodeRow *row);
json_t *outcome_counts_json(const OutcomeCounts *counts);

typedef struct ShotCounts {
    int64_t struck[SHOT_OUTCOME_COUNT];
} ShotCounts;

int64_t shot_counts_hits(const ShotCounts *counts);
json_t *shot_counts_json(const ShotCounts *counts);

// The state starts zeroed and owns no other memory, so it cannot grow with the source.
typedef struct Section {
    const char *key;
    size_t state_size;
    void (*add)(void *state, const SectionContext *input); // may be NULL
    json_t *(*json)(const void *state);
    // Gets each of an episode's chunks in order, before `add` gets the episode. May be NULL.
    void (*add_chunk)(void *state, const Episode *episode, const RowBatch *chunk);
    // Likewise gets the last event of each shot. May be NULL.
    void (*add_shot)(void *state, const Episode *episode, const EventRow *event,
                     ShotOutcome outcome);
} Section;

// Those that have files of their own.
extern const Section SECTION_ACTIONS, SECTION_SHOTS, SECTION_MATCHES, SECTION_REPLAYS,
    SECTION_CAPTURE, SECTION_COVERAGE, SECTION_SCENARIOS;

#define SECTION_COUNT 13
extern const Section *const SECTIONS[SECTION_COUNT];
