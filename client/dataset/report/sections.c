#include "client/dataset/report/sections.h"

#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

// Outcomes

void outcome_counts_add(OutcomeCounts *counts, const EpisodeRow *row)
{
    EndReason reason = episode_outcome(row);
    counts->count++;
    if (reason == END_SCRIPT)
        breakdown_add(&counts->script_words, row->ending.word, 1);
    else
        counts->episodes[reason]++;
}

static void add_outcome(void *state, const SectionContext *input)
{
    const EpisodeRow *row = &input->episode->row;
    outcome_counts_add((OutcomeCounts *)state + row->setup.mode, row);
}

static void set_count(json_t *object, const char *key, int64_t count)
{
    if (count > 0)
        json_object_set_new(object, key, json_integer(count));
}

json_t *outcome_counts_json(const OutcomeCounts *counts)
{
    json_t *reasons = json_object();
    for (int reason = 0; reason < END_SCRIPT; reason++)
        set_count(reasons, reason == END_NONE ? "incomplete" : END_REASON_NAMES[reason],
                  counts->episodes[reason]);
    const Breakdown *words = &counts->script_words;
    for (size_t i = 0; i < words->count; i++)
        set_count(reasons, words->named[i].name, words->named[i].moments.count);
    set_count(reasons, "all others", words->others.count);
    return reasons;
}

static json_t *outcomes_json(const void *state)
{
    const OutcomeCounts *modes = state;
    json_t *object = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes[mode].count > 0)
            json_object_set_new(object, MODE_NAMES[mode], outcome_counts_json(&modes[mode]));
    return object;
}

static const Section SECTION_OUTCOMES = {"outcomes", sizeof(OutcomeCounts[MODE_COUNT]), add_outcome,
                                         outcomes_json};

static void add_success(void *state, const SectionContext *input)
{
    if (episode_succeeded(&input->episode->row))
        add_outcome(state, input);
}

static const Section SECTION_SUCCESSES = {"successes", sizeof(OutcomeCounts[MODE_COUNT]),
                                          add_success, outcomes_json};

// Sizes

typedef struct Sizes {
    Distribution frames;
    Distribution image_bytes; // of the episodes that have images
} Sizes;

static void add_size(void *state, const SectionContext *input)
{
    Sizes *sizes = state;
    const EpisodeRow *row = &input->episode->row;
    distribution_add(&sizes->frames, row->frame_count);
    if (row->capture_frames > 0)
        distribution_add(&sizes->image_bytes, (double)row->image_bytes);
}

static json_t *sizes_json(const void *state)
{
    const Sizes *sizes = state;
    return json_pack("{so so}", "frames", distribution_json(&sizes->frames), "image_bytes",
                     distribution_json(&sizes->image_bytes));
}

static const Section SECTION_SIZES = {"sizes", sizeof(Sizes), add_size, sizes_json};

// Labels

// Each value is an episode's frames.
typedef struct Labels {
    Breakdown scenarios, clients, tags;
} Labels;

static void add_labels(void *state, const SectionContext *input)
{
    Labels *labels = state;
    const EpisodeRow *row = &input->episode->row;
    breakdown_add(&labels->scenarios, row->setup.scenario, row->frame_count);
    breakdown_add(&labels->clients, row->client_name, row->frame_count);
    breakdown_add(&labels->tags, row->setup.tag, row->frame_count);
}

static json_t *labels_json(const void *state)
{
    const Labels *labels = state;
    return json_pack("{so so so}", "scenario", breakdown_json(&labels->scenarios), "client_name",
                     breakdown_json(&labels->clients), "tag", breakdown_json(&labels->tags));
}

static const Section SECTION_LABELS = {"frames_by", sizeof(Labels), add_labels, labels_json};

// Filled

typedef struct ModeFilling {
    int64_t frames, filled_frames, episodes_with_any;
    int32_t run_frames, longest_run_frames; // the first is of the run that is being read
    char longest_run_episode_id[ID_SIZE];
} ModeFilling;

static void add_filled_runs(void *state, const Episode *episode, const RowBatch *chunk)
{
    const EpisodeRow *row = &episode->row;
    ModeFilling *mode = (ModeFilling *)state + row->setup.mode;
    array_for_each (frame, &chunk->frames) {
        mode->run_frames = frame->filled ? mode->run_frames + 1 : 0;
        if (mode->run_frames > mode->longest_run_frames) {
            mode->longest_run_frames = mode->run_frames;
            TEXT_COPY(mode->longest_run_episode_id, row->episode_id);
        }
    }
}

static void add_filling(void *state, const SectionContext *input)
{
    const EpisodeRow *row = &input->episode->row;
    ModeFilling *mode = (ModeFilling *)state + row->setup.mode;
    mode->frames += row->frame_count;
    mode->filled_frames += row->filled_frames;
    mode->episodes_with_any += row->filled_frames > 0;
    mode->run_frames = 0;
}

static json_t *mode_filled_json(const ModeFilling *mode)
{
    return json_pack("{sI sI so sI si so}", "frames", (json_int_t)mode->frames, "filled_frames",
                     (json_int_t)mode->filled_frames, "share",
                     value_share(mode->filled_frames, mode->frames), "episodes_with_any",
                     (json_int_t)mode->episodes_with_any, "longest_run_frames",
                     mode->longest_run_frames, "longest_run_episode_id",
                     value_text(mode->longest_run_episode_id));
}

static json_t *filling_json(const void *state)
{
    const ModeFilling *modes = state;
    json_t *object = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes[mode].frames > 0)
            json_object_set_new(object, MODE_NAMES[mode], mode_filled_json(&modes[mode]));
    return object;
}

static const Section SECTION_FILLED = {"filled_inputs", sizeof(ModeFilling[MODE_COUNT]),
                                       add_filling, filling_json, add_filled_runs};

// Branches

typedef struct Branches {
    json_int_t episodes, copied_frames, own_frames;
} Branches;

static void add_branch(void *state, const SectionContext *input)
{
    Branches *branches = state;
    const EpisodeRow *row = &input->episode->row;
    if (!episode_is_branch(row))
        return;
    int32_t copied = MIN(row->branch_frame, row->frame_count);
    branches->episodes++;
    branches->copied_frames += copied;
    branches->own_frames += row->frame_count - copied;
}

static json_t *branches_json(const void *state)
{
    const Branches *branches = state;
    return json_pack("{sI sI sI}", "episodes", branches->episodes, "copied_frames",
                     branches->copied_frames, "own_frames", branches->own_frames);
}

static const Section SECTION_BRANCHES = {"branches", sizeof(Branches), add_branch, branches_json};

const Section *const SECTIONS[] = {
    &SECTION_SCENARIOS, &SECTION_OUTCOMES, &SECTION_SUCCESSES, &SECTION_SIZES, &SECTION_LABELS,
    &SECTION_ACTIONS,   &SECTION_COVERAGE, &SECTION_FILLED,    &SECTION_SHOTS, &SECTION_MATCHES,
    &SECTION_BRANCHES,  &SECTION_REPLAYS,  &SECTION_CAPTURE,
};
