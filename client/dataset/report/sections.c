#include "client/dataset/report/sections.h"

#include "client/dataset/report/capture_pairs.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

// Outcomes

typedef struct Outcomes {
    int64_t episodes[MODE_COUNT][END_REASON_COUNT];
} Outcomes;

static void add_outcome(void *state, const SectionContext *input)
{
    Outcomes *outcomes = state;
    const EpisodeRow *row = &input->episode->row;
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

static const Section SECTION_OUTCOMES = {"outcomes", sizeof(Outcomes), add_outcome, outcomes_json};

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

// Actions

// An axis has a bin around zero, and this many on each side of it. The outermost also hold all that
// lies beyond them.
#define SIDE_BINS 10

// Values are counted in grains, and a bin's width is chosen at the end. Half of any width is a
// whole number of grains, so that no grain lies across two bins.
#define GRAINS_PER_UNIT 200
#define MOVE_BIN_GRAINS 20
#define WIDEST_BIN_GRAINS 1000
#define GRAIN_COUNT (SIDE_BINS * WIDEST_BIN_GRAINS)
static const int LOOK_BIN_GRAINS[] = {2, 4, 10, 20, 40, 100, 200, 400, WIDEST_BIN_GRAINS};

typedef struct Axis {
    Moments moments;
    int64_t positive[GRAIN_COUNT], negative[GRAIN_COUNT];
} Axis;

// Different scenarios may declare different buttons. Those beyond this many names are not counted.
#define REPORT_BUTTONS_MAX 256

typedef struct ButtonUse {
    char name[BUTTON_NAME_SIZE];
    int64_t frames, down_frames; // of the episodes that have it
} ButtonUse;

typedef struct ModeActions {
    int64_t frames, jumps, fires, idle;
    Axis move_right, move_forward, look_yaw, look_pitch;
    ButtonUse buttons[REPORT_BUTTONS_MAX];
    size_t button_count;
} ModeActions;

static void axis_add(Axis *axis, double value)
{
    int grain = (int)lesser(fabs(value) * GRAINS_PER_UNIT, GRAIN_COUNT - 1);
    (value < 0 ? axis->negative : axis->positive)[grain]++;
    moments_add(&axis->moments, value);
}

static void add_button(ModeActions *mode, const Episode *episode, int index)
{
    const char *name = episode->row.spec.buttons.items[index].name;
    size_t place = 0;
    while (place < mode->button_count && !text_equal(mode->buttons[place].name, name))
        place++;
    if (place == REPORT_BUTTONS_MAX)
        return;
    ButtonUse *use = &mode->buttons[place];
    mode->button_count = MAX(mode->button_count, place + 1);
    TEXT_COPY(use->name, name);
    use->frames += (int64_t)episode->rows.frames.count;
    array_for_each (frame, &episode->rows.frames)
        use->down_frames += frame->action.declared >> index & 1;
}

static void add_actions(void *state, const SectionContext *input)
{
    ModeActions *mode = (ModeActions *)state + input->episode->row.setup.mode;
    array_for_each (frame, &input->episode->rows.frames) {
        const Action *action = &frame->action;
        mode->frames++;
        mode->jumps += action->jump;
        mode->fires += action->fire;
        mode->idle += action_is_equal(action, &(Action){0});
        axis_add(&mode->move_right, frame_action_number(frame, AXIS_MOVE_RIGHT));
        axis_add(&mode->move_forward, frame_action_number(frame, AXIS_MOVE_FORWARD));
        axis_add(&mode->look_yaw, frame_action_number(frame, AXIS_LOOK_YAW));
        axis_add(&mode->look_pitch, frame_action_number(frame, AXIS_LOOK_PITCH));
    }
    for (int i = 0; i < input->episode->row.spec.buttons.count; i++)
        add_button(mode, input->episode, i);
}

// The narrowest that leaves at most 1% beyond the bins. A few flicks would otherwise squeeze all
// the small corrections into one.
static int choose_look_bin_grains(const Axis *axis)
{
    int64_t beyond = axis->moments.count;
    int grain = 0;
    for (size_t i = 0; i + 1 < COUNT_OF(LOOK_BIN_GRAINS); i++) {
        for (; grain < (2 * SIDE_BINS + 1) * LOOK_BIN_GRAINS[i] / 2; grain++)
            beyond -= axis->positive[grain] + axis->negative[grain];
        if (100 * beyond <= axis->moments.count)
            return LOOK_BIN_GRAINS[i];
    }
    return WIDEST_BIN_GRAINS;
}

static json_t *axis_json(const Axis *axis, int bin_grains)
{
    int64_t bins[2 * SIDE_BINS + 1] = {0};
    for (int grain = 0; grain < GRAIN_COUNT; grain++) {
        int steps = MIN((grain + bin_grains / 2) / bin_grains, SIDE_BINS);
        bins[SIDE_BINS + steps] += axis->positive[grain];
        bins[SIDE_BINS - steps] += axis->negative[grain];
    }
    json_t *object = moments_json(&axis->moments), *counts = json_array();
    for (size_t i = 0; i < COUNT_OF(bins); i++)
        json_array_append_new(counts, json_integer(bins[i]));
    json_object_set_new(object, "width", json_real((double)bin_grains / GRAINS_PER_UNIT));
    json_object_set_new(object, "counts", counts);
    return object;
}

static json_t *mode_actions_json(const ModeActions *mode)
{
    json_t *object = json_pack("{sI sI sI sI}", "frames", (json_int_t)mode->frames, "jump_frames",
                               (json_int_t)mode->jumps, "fire_frames", (json_int_t)mode->fires,
                               "idle_frames", (json_int_t)mode->idle);
    const Axis *yaw = &mode->look_yaw, *pitch = &mode->look_pitch;
    json_object_set_new(object, "move_right", axis_json(&mode->move_right, MOVE_BIN_GRAINS));
    json_object_set_new(object, "move_forward", axis_json(&mode->move_forward, MOVE_BIN_GRAINS));
    json_object_set_new(object, "look_yaw", axis_json(yaw, choose_look_bin_grains(yaw)));
    json_object_set_new(object, "look_pitch", axis_json(pitch, choose_look_bin_grains(pitch)));
    json_t *buttons = json_object();
    for (const ButtonUse *use = mode->buttons; use < mode->buttons + mode->button_count; use++)
        json_object_set_new(buttons, use->name,
                            json_pack("{sI sI}", "frames", (json_int_t)use->frames, "down_frames",
                                      (json_int_t)use->down_frames));
    json_object_set_new(object, "buttons", buttons);
    return object;
}

static json_t *actions_json(const void *state)
{
    const ModeActions *modes = state;
    json_t *object = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes[mode].frames > 0)
            json_object_set_new(object, MODE_NAMES[mode], mode_actions_json(&modes[mode]));
    return object;
}

static const Section SECTION_ACTIONS = {"actions", sizeof(ModeActions[MODE_COUNT]), add_actions,
                                        actions_json};

// Filled

typedef struct ModeFilling {
    int64_t frames, filled_frames, episodes_with_any;
    int32_t longest_run_frames;
    char longest_run_episode_id[ID_SIZE];
} ModeFilling;

static int32_t longest_run_frames(const Episode *episode)
{
    int32_t run = 0, longest = 0;
    array_for_each (frame, &episode->rows.frames) {
        run = frame->filled ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

static void add_filling(void *state, const SectionContext *input)
{
    const EpisodeRow *row = &input->episode->row;
    ModeFilling *mode = (ModeFilling *)state + row->setup.mode;
    mode->frames += row->frame_count;
    mode->filled_frames += row->filled_frames;
    mode->episodes_with_any += row->filled_frames > 0;
    int32_t run_frames = longest_run_frames(input->episode);
    if (run_frames > mode->longest_run_frames) {
        mode->longest_run_frames = run_frames;
        TEXT_COPY(mode->longest_run_episode_id, row->episode_id);
    }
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
                                       add_filling, filling_json};

// Shots

typedef struct ShotCounts {
    int64_t fired, hit;
} ShotCounts;

typedef struct ShotStats {
    ShotCounts all, by_mode[MODE_COUNT];
    Distribution hit_distance_cm;
    Breakdown hit_distance_cm_by_target;
} ShotStats;

static void count_shots(ShotCounts *counts, const EpisodeRow *row)
{
    counts->fired += row->shots_fired;
    counts->hit += row->shots_hit;
}

static void add_hit(ShotStats *stats, const EventRow *hit)
{
    json_t *data = json_loads(hit->data, 0, NULL);
    double distance_cm = json_number_value(json_object_get(data, "distance_cm"));
    json_decref(data);
    distribution_add(&stats->hit_distance_cm, distance_cm);
    breakdown_add(&stats->hit_distance_cm_by_target, hit->target_id, distance_cm);
}

static void add_shots(void *state, const SectionContext *input)
{
    ShotStats *stats = state;
    const Episode *episode = input->episode;
    count_shots(&stats->all, &episode->row);
    count_shots(&stats->by_mode[episode->row.setup.mode], &episode->row);
    array_for_each (event, &episode->rows.events)
        if (text_equal(event->event, "hit"))
            add_hit(stats, event);
}

static json_t *counts_json(ShotCounts counts)
{
    return json_pack("{sI sI sI so}", "fired", (json_int_t)counts.fired, "hit",
                     (json_int_t)counts.hit, "missed", (json_int_t)(counts.fired - counts.hit),
                     "hit_rate", value_share(counts.hit, counts.fired));
}

static json_t *shots_json(const void *state)
{
    const ShotStats *stats = state;
    json_t *object = counts_json(stats->all), *by_mode = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (stats->by_mode[mode].fired > 0)
            json_object_set_new(by_mode, MODE_NAMES[mode], counts_json(stats->by_mode[mode]));
    json_object_set_new(object, "by_mode", by_mode);
    json_object_set_new(object, "hit_distance_cm", distribution_json(&stats->hit_distance_cm));
    json_object_set_new(object, "hit_distance_cm_by_target",
                        breakdown_json(&stats->hit_distance_cm_by_target));
    return object;
}

static const Section SECTION_SHOTS = {"shots", sizeof(ShotStats), add_shots, shots_json};

// Matches

#define LISTED_MAX 12

typedef struct Combat {
    double damage;
    json_int_t kills;
} Combat;

typedef struct Player {
    char episode_id[ID_SIZE]; // empty if the pawn's episode was not read
    int32_t team, first_world_frame, frames;
    Combat dealt, taken;
} Player;

typedef struct Listing {
    char match_id[ID_SIZE], scenario[NAME_SIZE];
    Player players[WORLD_PAWNS_MAX];
} Listing;

typedef struct Matches {
    json_int_t episodes, unlisted_episodes;
    Combat all;
    Listing listed[LISTED_MAX];
    size_t listed_count;
} Matches;

// Returns NULL if there is no room for another.
static Listing *listing_for(Matches *matches, const EpisodeRow *row)
{
    for (size_t i = 0; i < matches->listed_count; i++)
        if (text_equal(matches->listed[i].match_id, row->match_id))
            return &matches->listed[i];
    if (matches->listed_count == LISTED_MAX)
        return NULL;
    Listing *listing = &matches->listed[matches->listed_count++];
    TEXT_COPY(listing->match_id, row->match_id);
    TEXT_COPY(listing->scenario, row->setup.scenario);
    return listing;
}

static void add_combat(Combat *combat, const EventRow *event)
{
    combat->kills += text_equal(event->event, "kill");
    if (!text_equal(event->event, "damage"))
        return;
    json_t *data = json_loads(event->data, 0, NULL);
    combat->damage += json_number_value(json_object_get(data, "damage"));
    json_decref(data);
}

static void add_player(void *state, const SectionContext *input)
{
    Matches *matches = state;
    const EpisodeRow *row = &input->episode->row;
    if (!episode_is_player(input->episode))
        return;
    Listing *listing = listing_for(matches, row);
    matches->episodes++;
    matches->unlisted_episodes += !listing;
    Player *player = listing ? &listing->players[row->pawn] : &(Player){0};
    TEXT_COPY(player->episode_id, row->episode_id);
    player->team = row->team;
    player->first_world_frame = row->first_world_frame;
    player->frames = row->frame_count;
    array_for_each (event, &input->episode->rows.events) {
        add_combat(&matches->all, event);
        add_combat(&player->dealt, event);
        if (listing && event->victim)
            add_combat(&listing->players[event->victim - 1].taken, event);
    }
}

static json_t *listing_json(const Listing *listing)
{
    json_t *players = json_array();
    for (int pawn = 0; pawn < WORLD_PAWNS_MAX; pawn++) {
        const Player *player = &listing->players[pawn];
        if (player->episode_id[0])
            json_array_append_new(
                players, json_pack("{si si so si si so so sI sI}", "pawn", pawn, "team",
                                   player->team, "episode_id", value_text(player->episode_id),
                                   "first_world_frame", player->first_world_frame, "frames",
                                   player->frames, "damage", value_number(player->dealt.damage),
                                   "damage_taken", value_number(player->taken.damage), "kills",
                                   player->dealt.kills, "deaths", player->taken.kills));
    }
    return json_pack("{so so so}", "match_id", value_text(listing->match_id), "scenario",
                     value_text(listing->scenario), "players", players);
}

static json_t *matches_json(const void *state)
{
    const Matches *matches = state;
    json_t *listed = json_array();
    for (size_t i = 0; i < matches->listed_count; i++)
        json_array_append_new(listed, listing_json(&matches->listed[i]));
    return json_pack("{sI so sI so sI}", "episodes", matches->episodes, "damage",
                     value_number(matches->all.damage), "kills", matches->all.kills, "listed",
                     listed, "unlisted_episodes", matches->unlisted_episodes);
}

static const Section SECTION_MATCHES = {"matches", sizeof(Matches), add_player, matches_json};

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

// Replays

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

static const Section SECTION_REPLAYS = {"replays", sizeof(Replays), add_replay, replays_json};

// Capture

typedef struct EngineCost {
    int64_t episodes, images, dropped;
    Distribution pair_bytes;
    Distribution with_image_ms, between_images_ms, capture_off_ms;
} EngineCost;

// Another engine's frame time covers other work, on another machine, so the two are never mixed.
typedef struct Cost {
    EngineCost own, foreign;
    CapturePairs pairs;
} Cost;

static Distribution *frame_times_for(EngineCost *cost, const Episode *episode, int32_t sim_frame)
{
    if (episode->row.setup.capture.every == 0)
        return &cost->capture_off_ms;
    return episode_find_capture(episode, sim_frame) ? &cost->with_image_ms
                                                    : &cost->between_images_ms;
}

static void add_cost(void *state, const SectionContext *input)
{
    Cost *costs = state;
    const Episode *episode = input->episode;
    EngineCost *cost = episode_is_foreign(&episode->row) ? &costs->foreign : &costs->own;
    capture_pairs_add(&costs->pairs, episode);
    cost->episodes++;
    cost->images += episode->row.capture_frames;
    cost->dropped += episode->row.capture_dropped;
    array_for_each (frame, &episode->rows.frames)
        distribution_add(frame_times_for(cost, episode, frame->sim_frame), frame->frame_time_ms);
    array_for_each (capture, &episode->rows.captures)
        if (!capture->dropped)
            distribution_add(&cost->pair_bytes, (double)capture->image_bytes);
}

static json_t *engine_json(const EngineCost *cost)
{
    if (cost->episodes == 0)
        return json_null();
    json_t *times = json_pack("{so so so}", "with_image", distribution_json(&cost->with_image_ms),
                              "between_images", distribution_json(&cost->between_images_ms),
                              "capture_off", distribution_json(&cost->capture_off_ms));
    return json_pack("{sI sI sI so so}", "episodes", (json_int_t)cost->episodes, "images",
                     (json_int_t)cost->images, "dropped", (json_int_t)cost->dropped, "pair_bytes",
                     distribution_json(&cost->pair_bytes), "frame_time_ms", times);
}

static json_t *cost_json(const void *state)
{
    const Cost *costs = state;
    return json_pack("{so so so}", "own", engine_json(&costs->own), "foreign",
                     engine_json(&costs->foreign), "paired", capture_pairs_json(&costs->pairs));
}

static const Section SECTION_CAPTURE = {"capture", sizeof(Cost), add_cost, cost_json};

const Section *const SECTIONS[] = {
    &SECTION_OUTCOMES, &SECTION_SIZES,   &SECTION_LABELS,   &SECTION_ACTIONS, &SECTION_FILLED,
    &SECTION_SHOTS,    &SECTION_MATCHES, &SECTION_BRANCHES, &SECTION_REPLAYS, &SECTION_CAPTURE,
};
