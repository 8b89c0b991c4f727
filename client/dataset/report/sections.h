// The parts of summary.json that are figures over the episodes. docs/report.md says what their
// keys mean.
#pragma once

#include "client/dataset/read/compare.h"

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
} SectionContext;

// A replay or a branch of a match repeats play that is counted already.
static inline bool episode_is_player(const Episode *episode)
{
    return episode_is_shared(episode) && episode->row.frame_count > 0 &&
           !episode->row.parent_episode_id[0];
}

// The state starts zeroed and owns no other memory, so it cannot grow with the source.
typedef struct Section {
    const char *key;
    size_t state_size;
    void (*add)(void *state, const SectionContext *input); // may be NULL
    json_t *(*json)(const void *state);
    // Gets each of an episode's chunks in order, before `add` gets the episode. May be NULL.
    void (*add_chunk)(void *state, const Episode *episode, const RowBatch *chunk);
} Section;

// Those that have files of their own.
extern const Section SECTION_ACTIONS, SECTION_SHOTS, SECTION_MATCHES, SECTION_REPLAYS,
    SECTION_CAPTURE, SECTION_COVERAGE;

#define SECTION_COUNT 12
extern const Section *const SECTIONS[SECTION_COUNT];
