#include "client/dataset/report/sampler.h"

#include "client/dataset/report/sections.h"

static Candidate candidate_of(const char *name, const EpisodeRow *row, bool has_collided)
{
    return (Candidate){
        name,
        row->setup.seed,
        {
            [TRAIT_MODE] = (int)row->setup.mode,
            [TRAIT_ENGINE] = episode_is_foreign(row),
            [TRAIT_END_REASON] =
                (int)row->ending.reason + END_REASON_COUNT * ending_is_success(&row->ending),
            [TRAIT_SHOOTING] = (row->shots_fired > 0) + (row->shots_hit < row->shots_fired),
            [TRAIT_FILLED] = row->filled_frames > 0,
            [TRAIT_COLLIDED] = has_collided,
        },
    };
}

void sampler_offer(Sampler *sampler, const char *name, const EpisodeRow *row, bool has_collided)
{
    Candidate offered = candidate_of(name, row, has_collided);
    size_t alike = 0;
    array_for_each (candidate, &sampler->candidates)
        alike += memcmp(candidate->traits, offered.traits, sizeof offered.traits) == 0;
    if (alike < sampler->wanted)
        array_push(&sampler->candidates, offered);
}

// Each trait that none of the chosen shares outweighs all later ones. Then a new course counts, and
// last of all being no replay, since that shows the same play twice.
static unsigned novelty(const Candidate *candidate, const Candidate *chosen, size_t chosen_count)
{
    unsigned score = 0;
    for (int trait = 0; trait < TRAIT_COUNT; trait++) {
        bool is_new = true;
        for (size_t i = 0; i < chosen_count; i++)
            is_new &= chosen[i].traits[trait] != candidate->traits[trait];
        score = 2 * score + is_new;
    }
    bool is_new_course = true;
    for (size_t i = 0; i < chosen_count; i++)
        is_new_course &= chosen[i].seed != candidate->seed;
    return 4 * score + 2 * is_new_course + (candidate->traits[TRAIT_MODE] != MODE_INPUT_REPLAY);
}

void sampler_choose(Sampler *sampler)
{
    Candidate *items = sampler->candidates.items;
    size_t count = sampler->candidates.count, chosen = 0;
    for (; chosen < MIN(sampler->wanted, count); chosen++) {
        size_t best = chosen;
        for (size_t i = chosen + 1; i < count; i++)
            if (novelty(&items[i], items, chosen) > novelty(&items[best], items, chosen))
                best = i;
        Candidate winner = items[best];
        memmove(&items[chosen + 1], &items[chosen], (best - chosen) * sizeof *items);
        items[chosen] = winner;
    }
    sampler->candidates.count = chosen;
}
