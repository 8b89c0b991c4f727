// How far the report's replays are from their parents.
#include "client/dataset/report/sections.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

#define WORST_MAX 10

typedef struct DivergedReplay {
    char episode_id[ID_SIZE], parent_episode_id[ID_SIZE];
    Comparison comparison;
} DivergedReplay;

typedef struct Replays {
    int64_t count, without_parent, invalid_parent, compared, exact, within_target;
    Moments start_cm, mean_cm, p95_cm, final_cm, max_cm;
    DivergedReplay
        worst[WORST_MAX + 1]; // worst first; the last place is for the one that drops out
    size_t worst_count;
} Replays;

static bool is_worse(const Comparison *a, const Comparison *b)
{
    return a->within_target != b->within_target ? b->within_target : a->max_cm > b->max_cm;
}

static void rank_diverged(Replays *replays, const SectionContext *input)
{
    size_t place = replays->worst_count;
    for (; place > 0 && is_worse(&input->comparison, &replays->worst[place - 1].comparison);
         place--)
        replays->worst[place] = replays->worst[place - 1];
    DivergedReplay *diverged = &replays->worst[place];
    diverged->comparison = input->comparison;
    TEXT_COPY(diverged->episode_id, input->episode->row.episode_id);
    TEXT_COPY(diverged->parent_episode_id, input->episode->row.parent_episode_id);
    replays->worst_count = MIN(replays->worst_count + 1, WORST_MAX);
}

static void add_replay(void *state, const SectionContext *input)
{
    Replays *replays = state;
    replays->count += input->parent_status != PARENT_NOT_NEEDED;
    replays->without_parent += input->parent_status == PARENT_ABSENT;
    replays->invalid_parent += input->parent_status == PARENT_INVALID;
    if (input->parent_status != PARENT_COMPARED)
        return;

    const Comparison *comparison = &input->comparison;
    replays->compared++;
    replays->exact += comparison->exact;
    replays->within_target += comparison->within_target;
    moments_add(&replays->start_cm, comparison->start_cm);
    moments_add(&replays->mean_cm, comparison->mean_cm);
    moments_add(&replays->p95_cm, comparison->p95_cm);
    moments_add(&replays->final_cm, comparison->final_cm);
    moments_add(&replays->max_cm, comparison->max_cm);
    if (!comparison->exact)
        rank_diverged(replays, input);
}

static json_t *diverged_json(const DivergedReplay *diverged)
{
    const Comparison *comparison = &diverged->comparison;
    int32_t frame = comparison->first_differing_frame;
    return json_pack("{so so sb s{sb sb sb sb} so so so so so so}", "episode_id",
                     value_text(diverged->episode_id), "parent_episode_id",
                     value_text(diverged->parent_episode_id), "within_target",
                     comparison->within_target, "same", "seed", comparison->same_seed, "course",
                     comparison->same_course, "frames", comparison->same_frames, "shots",
                     comparison->same_shots, "start_cm", value_number(comparison->start_cm),
                     "mean_cm", value_number(comparison->mean_cm), "p95_cm",
                     value_number(comparison->p95_cm), "final_cm",
                     value_number(comparison->final_cm), "max_cm", value_number(comparison->max_cm),
                     "first_differing_frame", frame < 0 ? json_null() : json_integer(frame));
}

static json_t *errors_json(const Replays *replays)
{
    return json_pack("{so so so so so}", "start", moments_json(&replays->start_cm), "mean",
                     moments_json(&replays->mean_cm), "p95", moments_json(&replays->p95_cm),
                     "final", moments_json(&replays->final_cm), "max",
                     moments_json(&replays->max_cm));
}

static json_t *replays_json(const void *state)
{
    const Replays *replays = state;
    json_t *worst = json_array();
    for (size_t i = 0; i < replays->worst_count; i++)
        json_array_append_new(worst, diverged_json(&replays->worst[i]));
    json_t *target = json_pack("{sf sf sf sf}", "start", TARGET_START_CM, "mean", TARGET_MEAN_CM,
                               "p95", TARGET_P95_CM, "final", TARGET_FINAL_CM);
    return json_pack("{sI sI sI sI sI sI so so so}", "episodes", (json_int_t)replays->count,
                     "compared", (json_int_t)replays->compared, "exact", (json_int_t)replays->exact,
                     "within_target", (json_int_t)replays->within_target, "without_parent",
                     (json_int_t)replays->without_parent, "invalid_parent",
                     (json_int_t)replays->invalid_parent, "target_cm", target, "error_cm",
                     errors_json(replays), "worst", worst);
}

const Section SECTION_REPLAYS = {"replays", sizeof(Replays), add_replay, replays_json};
