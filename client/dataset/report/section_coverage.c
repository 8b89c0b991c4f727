// How much of the actions and of the ground each kind of player covers in each scenario.
#include "client/dataset/report/sections.h"
#include "client/util/json_safe.h"
#include "common/base/random.h"

#define PLAYER_KINDS_MAX 128 // the last stands for all others

#define MOVE_MIN 0.3
#define LOOK_MIN 0.2
#define FLICK_MIN 3.0 // 225 degrees a second
#define STEEP_DEG 45.0
// Three ways for each axis, and two each for jump and fire.
#define COMBINATIONS (3 * 3 * 3 * 3 * 2 * 2)

#define CELL_CM 200.0
#define REVISIT_FRAMES (3 * FRAMES_PER_SECOND)
#define CELL_SLOTS 65536
#define CELLS_MAX (CELL_SLOTS / 2) // of one episode

typedef struct PlayerCoverage {
    char scenario[NAME_SIZE], name[NAME_SIZE];
    json_int_t episodes, frames, forward, backward, sideways, jump, fire, flick, steep, collision;
    json_int_t cells, revisits;
    bool has_combination[COMBINATIONS];
} PlayerCoverage;

typedef struct CellVisit {
    uint64_t key;
    int64_t episode; // counting from 1; a slot with an earlier one is free
    int32_t frame;
} CellVisit;

typedef struct Coverage {
    PlayerCoverage players[PLAYER_KINDS_MAX];
    size_t player_count;

    // Of the episode that is being read.
    PlayerCoverage *player;
    int64_t episode;
    size_t cell_count;
    CellVisit visits[CELL_SLOTS];
} Coverage;

static PlayerCoverage *find_player(Coverage *coverage, const EpisodeRow *row)
{
    char name[NAME_SIZE];
    episode_player_kind(row, name);
    for (size_t i = 0; i < coverage->player_count; i++)
        if (i + 1 == PLAYER_KINDS_MAX ||
            (text_equal(coverage->players[i].name, name) &&
             text_equal(coverage->players[i].scenario, row->setup.scenario)))
            return &coverage->players[i];
    PlayerCoverage *player = &coverage->players[coverage->player_count++];
    bool is_last = coverage->player_count == PLAYER_KINDS_MAX;
    TEXT_COPY(player->scenario, is_last ? "" : row->setup.scenario);
    TEXT_COPY(player->name, is_last ? "all others" : name);
    return player;
}

// 0, 1 or 2.
static int direction_of(double value, double least)
{
    return 1 + (value >= least) - (value <= -least);
}

static void add_action(PlayerCoverage *player, const FrameRow *frame)
{
    int forward = direction_of(frame_action_number(frame, AXIS_MOVE_FORWARD), MOVE_MIN);
    int right = direction_of(frame_action_number(frame, AXIS_MOVE_RIGHT), MOVE_MIN);
    double yaw = frame_action_number(frame, AXIS_LOOK_YAW);
    int look = 3 * direction_of(yaw, LOOK_MIN) +
               direction_of(frame_action_number(frame, AXIS_LOOK_PITCH), LOOK_MIN);
    player->has_combination[((forward * 3 + right) * 9 + look) * 4 + frame->action.jump * 2 +
                            frame->action.fire] = true;
    player->frames++;
    player->forward += forward == 2;
    player->backward += forward == 0;
    player->sideways += right != 1;
    player->jump += frame->action.jump;
    player->fire += frame->action.fire;
    player->flick += fabs(yaw) >= FLICK_MIN;
    player->steep += fabs(wrap_180_deg(frame->state.pitch_deg)) > STEEP_DEG;
    player->collision += frame->collision;
}

static uint32_t cell_index(double length_cm)
{
    return (uint32_t)(int32_t)clamp(floor(length_cm / CELL_CM), INT32_MIN, INT32_MAX);
}

static void add_position(Coverage *coverage, const FrameRow *frame)
{
    Vec3 position_cm = frame->state.position_cm;
    uint64_t key = (uint64_t)cell_index(position_cm.x) << 32 | cell_index(position_cm.y);
    size_t slot = random_mix(key) % CELL_SLOTS;
    while (coverage->visits[slot].episode == coverage->episode && coverage->visits[slot].key != key)
        slot = (slot + 1) % CELL_SLOTS;
    CellVisit *visit = &coverage->visits[slot];
    if (visit->episode == coverage->episode) {
        coverage->player->revisits += frame->sim_frame - visit->frame > REVISIT_FRAMES;
    } else if (coverage->cell_count < CELLS_MAX) {
        coverage->cell_count++;
        coverage->player->cells++;
    } else {
        return;
    }
    *visit = (CellVisit){key, coverage->episode, frame->sim_frame};
}

static void add_chunk(void *state, const Episode *episode, const RowBatch *chunk)
{
    Coverage *coverage = state;
    if (!coverage->player) {
        coverage->player = find_player(coverage, &episode->row);
        coverage->player->episodes++;
        coverage->episode++;
        coverage->cell_count = 0;
    }
    array_for_each (frame, &chunk->frames) {
        add_action(coverage->player, frame);
        add_position(coverage, frame);
    }
}

static void end_episode(void *state, const SectionContext *input)
{
    (void)input;
    ((Coverage *)state)->player = NULL;
}

static json_t *player_json(const PlayerCoverage *player)
{
    int combinations = 0;
    for (int i = 0; i < COMBINATIONS; i++)
        combinations += player->has_combination[i];
    return json_pack("{so so sI sI s{sI sI sI sI sI sI sI sI} si sI sI}", "scenario",
                     value_text(player->scenario), "name", value_text(player->name), "episodes",
                     player->episodes, "frames", player->frames, "frames_with", "forward",
                     player->forward, "backward", player->backward, "sideways", player->sideways,
                     "jump", player->jump, "fire", player->fire, "flick", player->flick, "steep",
                     player->steep, "collision", player->collision, "combinations", combinations,
                     "cells", player->cells, "revisits", player->revisits);
}

static json_t *coverage_json(const void *state)
{
    const Coverage *coverage = state;
    json_t *players = json_array();
    for (size_t i = 0; i < coverage->player_count; i++)
        json_array_append_new(players, player_json(&coverage->players[i]));
    return players;
}

const Section SECTION_COVERAGE = {"coverage", sizeof(Coverage), end_episode, coverage_json,
                                  add_chunk};
