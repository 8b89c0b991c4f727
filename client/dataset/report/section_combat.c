// The report's shots and hits, and the damage and kills of matches.
#include "client/dataset/report/sections.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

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
}

static void add_hits(void *stats, const Episode *episode, const RowBatch *chunk)
{
    (void)episode;
    array_for_each (event, &chunk->events)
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

const Section SECTION_SHOTS = {"shots", sizeof(ShotStats), add_shots, shots_json, add_hits};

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
