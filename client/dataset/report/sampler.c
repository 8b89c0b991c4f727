#include "client/dataset/report/sampler.h"

#include "common/base/text.h"

// Returns SAMPLE_MAX if there is no room for another.
static size_t scenario_index(Sampler *sampler, const char *scenario)
{
    size_t index = 0;
    while (index < sampler->scenario_count && !text_equal(sampler->scenarios[index], scenario))
        index++;
    if (index == sampler->scenario_count && index < SAMPLE_MAX) {
        TEXT_COPY(sampler->scenarios[index], scenario);
        sampler->scenario_count++;
    }
    return index;
}

static size_t sample_size(const Sampler *sampler)
{
    return sampler->wanted == SAMPLE_BY_SCENARIOS ? MAX(SAMPLE_USUAL, sampler->scenario_count)
                                                  : (size_t)sampler->wanted;
}

void sampler_offer(Sampler *sampler, const char *name, const EpisodeRow *row, bool has_collided)
{
    Candidate offered = {
        name,
        scenario_index(sampler, row->setup.scenario),
        row->setup.seed,
        row->status == STATUS_COMPLETE,
        {
            [TRAIT_MODE] = (int)row->setup.mode,
            [TRAIT_ENGINE] = episode_is_foreign(row),
            [TRAIT_OUTCOME] = (int)episode_outcome(row) + END_REASON_COUNT * episode_succeeded(row),
            [TRAIT_SHOOTING] = (row->shots_fired > 0) + (row->shots_hit < row->shots_fired),
            [TRAIT_FILLED] = row->filled_frames > 0,
            [TRAIT_COLLIDED] = has_collided,
        },
    };
    size_t alike = 0;
    array_for_each (candidate, &sampler->candidates)
        alike += candidate->scenario == offered.scenario &&
                 memcmp(candidate->traits, offered.traits, sizeof offered.traits) == 0;
    if (offered.scenario < SAMPLE_MAX && alike < sample_size(sampler))
        array_push(&sampler->candidates, offered);
}

// The scenario with the fewest chosen comes first. Within it, each trait that none of its chosen
// shares outweighs all later ones. Then a new course counts, then being complete, and last of all
// being no replay, since that shows the same play twice.
static unsigned priority(const Candidate *candidate, const Candidate *chosen, size_t chosen_count)
{
    unsigned score = SAMPLE_MAX;
    bool is_shared[TRAIT_COUNT] = {0}, is_new_course = true;
    for (const Candidate *other = chosen; other < chosen + chosen_count; other++) {
        if (other->scenario != candidate->scenario)
            continue;
        score--;
        is_new_course &= other->seed != candidate->seed;
        for (int trait = 0; trait < TRAIT_COUNT; trait++)
            is_shared[trait] |= other->traits[trait] == candidate->traits[trait];
    }
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        score = 2 * score + !is_shared[trait];
    return 8 * score + 4 * is_new_course + 2 * candidate->is_complete +
           (candidate->traits[TRAIT_MODE] != MODE_INPUT_REPLAY);
}

void sampler_choose(Sampler *sampler)
{
    Candidate *items = sampler->candidates.items;
    size_t count = sampler->candidates.count, chosen = 0;
    for (; chosen < MIN(sample_size(sampler), count); chosen++) {
        size_t best = chosen;
        for (size_t i = chosen + 1; i < count; i++)
            if (priority(&items[i], items, chosen) > priority(&items[best], items, chosen))
                best = i;
        Candidate winner = items[best];
        memmove(&items[chosen + 1], &items[chosen], (best - chosen) * sizeof *items);
        items[chosen] = winner;
    }
    sampler->candidates.count = chosen;
}
