#include "client/dataset/report/section.h"

typedef struct Outcomes {
    int64_t episodes[MODE_COUNT][END_REASON_COUNT];
} Outcomes;

static void add_outcome(void *state, const SectionContext *subject)
{
    Outcomes *outcomes = state;
    const EpisodeRow *row = &subject->episode->row;
    outcomes->episodes[row->setup.mode][row->end_reason]++;
}

static json_t *reasons_json(const int64_t episodes[END_REASON_COUNT])
{
    json_t *reasons = json_object();
    for (int reason = 0; reason < END_REASON_COUNT; reason++)
        if (episodes[reason] > 0)
            json_object_set_new(reasons,
                                reason == END_NONE ? "incomplete" : END_REASON_NAMES[reason],
                                json_integer(episodes[reason]));
    return reasons;
}

static json_t *outcomes_json(const void *state)
{
    const Outcomes *outcomes = state;
    json_t *modes = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        json_t *reasons = reasons_json(outcomes->episodes[mode]);
        if (json_object_size(reasons) > 0)
            json_object_set(modes, MODE_NAMES[mode], reasons);
        json_decref(reasons);
    }
    return modes;
}

const Section SECTION_OUTCOMES = {"outcomes", sizeof(Outcomes), add_outcome, outcomes_json};
