#include "client/dataset/report/json_safe.h"
#include "client/dataset/report/section.h"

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

static void add_player(void *state, const SectionContext *subject)
{
    Matches *matches = state;
    const EpisodeRow *row = &subject->episode->row;
    if (!episode_is_player(subject->episode))
        return;
    Listing *listing = listing_for(matches, row);
    matches->episodes++;
    matches->unlisted_episodes += !listing;
    Player *player = listing ? &listing->players[row->pawn] : &(Player){0};
    TEXT_COPY(player->episode_id, row->episode_id);
    player->team = row->team;
    player->first_world_frame = row->first_world_frame;
    player->frames = row->frame_count;
    array_for_each (event, &subject->episode->rows.events) {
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

const Section SECTION_MATCHES = {"matches", sizeof(Matches), add_player, matches_json};
