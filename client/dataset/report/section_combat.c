// The report's shots and hits, and the damage and kills of matches.
#include "client/dataset/report/sections.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

// Shots

typedef struct ShotStats {
    ShotCounts all, by_mode[MODE_COUNT];
    Distribution hit_distance_cm;
    Breakdown hit_distance_cm_by_target;
} ShotStats;

static int64_t count_fired(const ShotCounts *counts)
{
    int64_t fired = 0;
    for (ShotOutcome outcome = 0; outcome < SHOT_OUTCOME_COUNT; outcome++)
        fired += counts->struck[outcome];
    return fired;
}

int64_t shot_counts_hits(const ShotCounts *counts)
{
    int64_t hits = 0;
    for (ShotOutcome outcome = 0; outcome < SHOT_OUTCOME_COUNT; outcome++)
        hits += shot_outcome_is_hit(outcome) ? counts->struck[outcome] : 0;
    return hits;
}

json_t *shot_counts_json(const ShotCounts *counts)
{
    json_t *struck = json_object();
    for (ShotOutcome outcome = 0; outcome < SHOT_OUTCOME_COUNT; outcome++)
        json_object_set_new(struck, SHOT_OUTCOME_NAMES[outcome],
                            json_integer(counts->struck[outcome]));
    json_int_t fired = count_fired(counts), hits = shot_counts_hits(counts);
    return json_pack("{sI sI sI so so}", "fired", fired, "hit", hits, "missed", fired - hits,
                     "hit_rate", value_share(hits, fired), "struck", struck);
}

static void add_shot(void *state, const Episode *episode, const EventRow *event,
                     ShotOutcome outcome)
{
    ShotStats *stats = state;
    stats->all.struck[outcome]++;
    stats->by_mode[episode->row.setup.mode].struck[outcome]++;
    if (!shot_outcome_is_hit(outcome))
        return;
    json_t *data = json_loads(event->data, 0, NULL);
    double distance_cm = json_number_value(json_object_get(data, "distance_cm"));
    json_decref(data);
    distribution_add(&stats->hit_distance_cm, distance_cm);
    // A pawn's name is only its index in one match.
    breakdown_add(&stats->hit_distance_cm_by_target,
                  outcome == SHOT_STRUCK_PAWN ? "pawn" : event->target_id, distance_cm);
}

static json_t *shots_json(const void *state)
{
    const ShotStats *stats = state;
    json_t *object = shot_counts_json(&stats->all), *by_mode = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (count_fired(&stats->by_mode[mode]) > 0)
            json_object_set_new(by_mode, MODE_NAMES[mode], shot_counts_json(&stats->by_mode[mode]));
    json_object_set_new(object, "by_mode", by_mode);
    json_object_set_new(object, "hit_distance_cm", distribution_json(&stats->hit_distance_cm));
    json_object_set_new(object, "hit_distance_cm_by_target",
                        breakdown_json(&stats->hit_distance_cm_by_target));
    return object;
}

const Section SECTION_SHOTS = {"shots", sizeof(ShotStats), .json = shots_json,
                               .add_shot = add_shot};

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
}

static void add_fights(void *state, const Episode *episode, const RowBatch *chunk)
{
    Matches *matches = state;
    if (!episode_is_player(episode))
        return;
    Listing *listing = listing_for(matches, &episode->row);
    array_for_each (event, &chunk->events) {
        add_combat(&matches->all, event);
        if (listing)
            add_combat(&listing->players[episode->row.pawn].dealt, event);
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

const Section SECTION_MATCHES = {"matches", sizeof(Matches), add_player, matches_json, add_fights};
