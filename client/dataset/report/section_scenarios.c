// The report's figures for each scenario and player. A rate over different scenarios or players
// describes none of them, so the page shows rates only from here.
#include "client/dataset/report/sections.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

#define GROUPS_MAX 128

typedef struct Group {
    char scenario[NAME_SIZE], player[NAME_SIZE];
    bool is_foreign;
    WorldAims aims; // of any of its episodes
    json_int_t episodes, frames, finished, stopped, incomplete;
    OutcomeCounts outcomes, successes;
    ShotCounts shots;
} Group;

typedef struct Scenarios {
    Group groups[GROUPS_MAX];
    size_t count;
    Group others;
    ShotCounts episode_shots; // of the episode that is being read
} Scenarios;

static Group *find_group(Scenarios *scenarios, const EpisodeRow *row)
{
    char player[NAME_SIZE];
    episode_player_kind(row, player);
    for (Group *group = scenarios->groups; group < scenarios->groups + scenarios->count; group++)
        if (text_equal(group->scenario, row->setup.scenario) && text_equal(group->player, player) &&
            group->is_foreign == episode_is_foreign(row))
            return group;
    if (scenarios->count == GROUPS_MAX)
        return &scenarios->others;
    Group *group = &scenarios->groups[scenarios->count++];
    TEXT_COPY(group->scenario, row->setup.scenario);
    TEXT_COPY(group->player, player);
    group->is_foreign = episode_is_foreign(row);
    return group;
}

static void add_shot(void *state, const Episode *episode, const EventRow *event,
                     ShotOutcome outcome)
{
    (void)episode, (void)event;
    ((Scenarios *)state)->episode_shots.struck[outcome]++;
}

static void add_episode(void *state, const SectionContext *input)
{
    Scenarios *scenarios = state;
    const EpisodeRow *row = &input->episode->row;
    Group *group = find_group(scenarios, row);
    group->episodes++;
    group->frames += row->frame_count;
    if (row->status != STATUS_COMPLETE)
        group->incomplete++;
    else if (end_reason_is_natural(row->ending.reason))
        group->finished++;
    else
        group->stopped++;
    if (episode_succeeded(row))
        outcome_counts_add(&group->successes, row);
    outcome_counts_add(&group->outcomes, row);
    group->aims.has_success |= input->aims.has_success;
    group->aims.has_targets |= input->aims.has_targets;
    for (ShotOutcome outcome = 0; outcome < SHOT_OUTCOME_COUNT; outcome++)
        group->shots.struck[outcome] += scenarios->episode_shots.struck[outcome];
    scenarios->episode_shots = (ShotCounts){0};
}

static json_t *group_json(const Group *group, bool with_rates)
{
    json_int_t succeeded = group->successes.count;
    bool has_success = group->aims.has_success || succeeded > 0;
    bool has_targets = group->aims.has_targets || shot_counts_hits(&group->shots) > 0;
    json_t *shots = shot_counts_json(&group->shots);
    if (!with_rates || !has_targets)
        json_object_set_new(shots, "hit_rate", json_null());
    return json_pack(
        "{so so sb sI sI sI sI sI sI sb so so so so}", "scenario", value_text(group->scenario),
        "player", value_text(group->player), "foreign", group->is_foreign, "episodes",
        group->episodes, "frames", group->frames, "finished", group->finished, "stopped",
        group->stopped, "incomplete", group->incomplete, "succeeded", succeeded, "can_succeed",
        has_success, "success_rate",
        with_rates && has_success ? value_share(succeeded, group->finished) : json_null(),
        "outcomes", outcome_counts_json(&group->outcomes), "successes",
        outcome_counts_json(&group->successes), "shots", shots);
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = *(const Group *const *)left, *b = *(const Group *const *)right;
    int order = strcmp(a->scenario, b->scenario);
    order = order ? order : a->is_foreign - b->is_foreign;
    return order ? order : strcmp(a->player, b->player);
}

static json_t *scenarios_json(const void *state)
{
    const Scenarios *scenarios = state;
    const Group *sorted[GROUPS_MAX];
    for (size_t i = 0; i < scenarios->count; i++)
        sorted[i] = &scenarios->groups[i];
    qsort((void *)sorted, scenarios->count, sizeof *sorted, compare_groups);
    json_t *list = json_array();
    for (size_t i = 0; i < scenarios->count; i++)
        json_array_append_new(list, group_json(sorted[i], true));
    if (scenarios->others.episodes > 0)
        json_array_append_new(list, group_json(&scenarios->others, false));
    return list;
}

const Section SECTION_SCENARIOS = {"scenarios", sizeof(Scenarios), add_episode, scenarios_json,
                                   .add_shot = add_shot};
