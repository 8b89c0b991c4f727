#include "client/dataset/split/participants.h"

#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

// What the C library, the bots and Python call a client that was given no name.
static const char *const DEFAULT_BOT_NAMES[] = {"", "bot", "python", NULL};

// Beside the bits of the splits: someone played whom the source does not name.
#define UNKNOWN_BIT SPLIT_BIT(SPLIT_COUNT)

Lineage lineage_of(const EpisodeRow *row)
{
    bool is_replay = row->setup.mode == MODE_INPUT_REPLAY;
    bool is_unnamed_bot =
        row->setup.mode == MODE_BOT && text_index(DEFAULT_BOT_NAMES, row->client_name) >= 0;
    return (Lineage){text_duplicate(row->episode_id), text_duplicate(row->match_id),
                     text_duplicate(row->parent_episode_id),
                     is_replay || is_unnamed_bot ? NULL : text_duplicate(row->client_name),
                     is_replay};
}

void lineage_free(Lineage *lineage)
{
    free(lineage->episode_id);
    free(lineage->match_id);
    free(lineage->parent_episode_id);
    free(lineage->participant);
}

typedef struct Node Node;

struct Node {
    const Lineage *lineage;
    Node *match;  // one episode of its match, which holds the match's `splits`
    Node *parent; // NULL if the source lacks it
    Node *group;  // union-find: leads to one episode of all those that people connect
    Split own;    // of its participant
    SplitSet splits;
};

typedef struct Graph {
    Node *nodes; // in order of id
    size_t count;
    Array(Node *) played; // those with a participant, in order of name
} Graph;

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const Lineage *)a)->episode_id, ((const Lineage *)b)->episode_id);
}

static int compare_matches(const void *a, const void *b)
{
    return strcmp((*(Node *const *)a)->lineage->match_id, (*(Node *const *)b)->lineage->match_id);
}

static int compare_participants(const void *a, const void *b)
{
    return strcmp((*(Node *const *)a)->lineage->participant,
                  (*(Node *const *)b)->lineage->participant);
}

static void link_matches(Graph *graph)
{
    Node **sorted = memory_new(graph->count, sizeof *sorted);
    for (size_t i = 0; i < graph->count; i++)
        sorted[i] = &graph->nodes[i];
    qsort(sorted, graph->count, sizeof *sorted, compare_matches);
    for (size_t i = 1; i < graph->count; i++)
        if (compare_matches(&sorted[i - 1], &sorted[i]) == 0)
            sorted[i]->match = sorted[i - 1]->match;
    free(sorted);
}

static Graph graph_create(Lineage *episodes, size_t count)
{
    qsort(episodes, count, sizeof *episodes, compare_ids);
    Graph graph = {memory_new(count, sizeof(Node)), count};
    for (size_t i = 0; i < count; i++) {
        Node *node = &graph.nodes[i];
        const Lineage *parent = bsearch(&(Lineage){episodes[i].parent_episode_id}, episodes, count,
                                        sizeof *episodes, compare_ids);
        *node = (Node){&episodes[i], node, parent ? &graph.nodes[parent - episodes] : NULL, node};
        if (episodes[i].participant)
            array_push(&graph.played, node);
    }
    link_matches(&graph);
    if (graph.played.count > 1)
        qsort(graph.played.items, graph.played.count, sizeof(Node *), compare_participants);
    return graph;
}

// Gives each match the splits of its players, and those of the matches that it descends from.
static void propagate_splits(Graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        graph->nodes[i].splits = 0;
    // Ids are in order of time, so the first pass nearly always does it all.
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
            const Lineage *lineage = node->lineage;
            SplitSet splits = lineage->participant ? SPLIT_BIT(node->own) : 0;
            if (node->parent)
                splits |= node->parent->match->splits;
            else if (lineage->parent_episode_id[0] || lineage->is_replay)
                splits |= UNKNOWN_BIT;
            has_changed |= (splits & ~node->match->splits) != 0;
            node->match->splits |= splits;
        }
    }
}

static Node *find_group(Node *node)
{
    while (node->group != node)
        node = node->group = node->group->group;
    return node;
}

static void join_groups(Node *a, Node *b)
{
    Node *root = find_group(b);
    find_group(a)->group = root;
}

// Needs propagate_splits first: two people who branch from the same bots' match are not connected.
static void group_connected_people(Graph *graph)
{
    for (Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        join_groups(node, node->match);
        if (node->parent && node->parent->match->splits & ~UNKNOWN_BIT)
            join_groups(node, node->parent);
    }
    Node **played = graph->played.items;
    for (size_t i = 1; i < graph->played.count; i++)
        if (compare_participants(&played[i - 1], &played[i]) == 0)
            join_groups(played[i - 1], played[i]);
}

// A group is ranked by the first of its names.
static void rank_groups(Graph *graph, int64_t split_seed)
{
    group_connected_people(graph);
    const char **first_names = memory_new(graph->count, sizeof *first_names);
    SplitKey *keys = memory_new(graph->played.count, sizeof *keys);
    for (size_t i = 0; i < graph->played.count; i++) {
        Node *node = graph->played.items[i];
        const char **name = &first_names[find_group(node) - graph->nodes];
        *name = *name ? *name : node->lineage->participant;
        keys[i] = split_key_of_name(split_seed, *name);
        keys[i].split = &node->own;
    }
    split_by_rank(keys, graph->played.count);
    free(keys);
    free(first_names);
}

static void place(Placement *placement, SplitSet splits)
{
    if (splits == 0)
        return;
    placement->splits = splits & UNKNOWN_BIT ? SPLIT_BIT(SPLIT_COUNT) - 1 : splits;
    placement->conflict = splits & UNKNOWN_BIT    ? SPLIT_UNKNOWN_PARTICIPANT
                          : splits & (splits - 1) ? SPLIT_MIXED_PARTICIPANTS
                                                  : SPLIT_NO_CONFLICT;
    placement->split = (Split)__builtin_ctz(placement->splits);
}

bool split_place_by_participant(const SplitOptions *options, Lineage *episodes, size_t count)
{
    if (count == 0)
        return false;
    Graph graph = graph_create(episodes, count);
    array_for_each (node, &graph.played)
        (*node)->own =
            split_of_key(split_key_of_name(options->seed, (*node)->lineage->participant));
    propagate_splits(&graph);
    bool has_participants = graph.played.count > 0;
    if (has_participants && options->rule == SPLIT_RULE_RANK) {
        rank_groups(&graph, options->seed);
        propagate_splits(&graph);
    }
    for (size_t i = 0; i < count; i++)
        place(episodes[i].placement, graph.nodes[i].match->splits);
    array_free(&graph.played);
    free(graph.nodes);
    return has_participants;
}
