#include "client/batch/slot_history.h"

#include "common/sim/world.h"

// How far a replay may act ahead of its state. Further ahead, snapshots would leave out actors that
// have been destroyed meanwhile.
#define REPLAY_LEAD_FRAMES 16

typedef struct History {
    int64_t seed;
    char from_episode_id[ID_SIZE];
    int32_t from_frame;
    int32_t match_size; // 0 for a solo world
    int32_t bot_count;
    Span branch_points; // BranchPoint, for the slot's seat and then each bot
    Span steps;         // LoggedStep

    // Of the last state.
    int32_t sim_version, frame;
    int64_t hash;
    bool has_expert_query;
} History;

static const Field HISTORY_FIELDS[] = {
    FIELD(History, seed),
    FIELD(History, from_episode_id),
    FIELD(History, from_frame),
    FIELD(History, match_size),
    FIELD(History, bot_count),
    FIELD(History, branch_points, .required = true),
    FIELD(History, steps, .required = true),
    FIELD(History, sim_version),
    FIELD(History, frame),
    FIELD(History, hash),
    FIELD(History, has_expert_query),
    {0},
};

static const MessageType HISTORY = {"history", HISTORY_FIELDS};

struct Replay {
    History history; // without its spans
    LoggedStep *steps;
    size_t step_count, next;
};

// There is no state hash before the first frame. A shared world's scene then depends on who has
// joined so far.
int64_t history_hash(const SimtraceSeat *seat)
{
    if (seat->state.frame >= 0)
        return (int64_t)seat->state.state_hash;
    Scene built = seat->scene;
    built.actors.count = (size_t)built.built_count;
    return (int64_t)scene_course_hash(&built);
}

static void append_branch_point(Bytes *out, BranchPoint point)
{
    bytes_append(out, &point, sizeof point);
}

void history_write(const Slot *slot, const SimtraceSeat *seat, int64_t hash, Bytes *out)
{
    Bytes points = {0}, steps = {0};
    append_branch_point(&points, client_seat_branch_point(seat));
    array_for_each (bot, &slot->bots)
        append_branch_point(&points, bot->seat ? client_seat_branch_point(bot->seat) : bot->end);
    step_log_write(&slot->log, &steps);
    History history = {.seed = seat->joined.seed,
                       .from_frame = seat->join.from_frame,
                       .match_size = seat->join.setup.match_name[0] ? seat->joined.match_size : 0,
                       .bot_count = (int32_t)slot->bots.count,
                       .branch_points = bytes_span(&points),
                       .steps = bytes_span(&steps),
                       .sim_version = seat->joined.sim_version,
                       .frame = seat->state.frame,
                       .hash = hash,
                       .has_expert_query = slot->has_expert_query};
    TEXT_COPY(history.from_episode_id, seat->join.from_episode_id);
    message_put(out, &HISTORY, &history);
    array_free(&points);
    array_free(&steps);
}

// The spans point into the bytes.
static bool history_read(Span bytes, History *history, BranchPoint points[MATCH_SEATS_MAX])
{
    Message message;
    if (!message_parse(&message, bytes, &(Error){0}))
        return false;
    bool ok =
        message_is(&message, &HISTORY) && message_read(&message, &HISTORY, history, &(Error){0});
    message_free(&message);
    if (!ok || history->match_size < 0 || history->match_size > MATCH_SEATS_MAX ||
        history->bot_count < 0 ||
        (history->bot_count > 0 && history->bot_count != history->match_size - 1) ||
        history->branch_points.size != ((size_t)history->bot_count + 1) * sizeof *points ||
        history->steps.size % sizeof(LoggedStep) != 0)
        return false;
    memcpy(points, history->branch_points.data, history->branch_points.size);
    for (int i = 0; i <= history->bot_count; i++)
        if (!memchr(points[i].episode_id, '\0', ID_SIZE))
            return false;
    return true;
}

bool simtrace_batch_replay(SimtraceBatch *batch, int slot, const SimtraceJoinOptions *options,
                           const void *bytes, size_t size, SimtraceError *error)
{
    History history = {0};
    BranchPoint points[MATCH_SEATS_MAX];
    if (!history_read((Span){bytes, size}, &history, points))
        return client_error_to_public(&(Error){ERROR_INPUT, "the state is damaged"}, error);
    SimtraceJoinOptions own = *options;
    own.seed = history.seed;
    own.from_episode_id = history.from_episode_id;
    own.from_frame = history.from_frame;
    own.match = history.match_size ? options->match : NULL;
    own.match_size = MAX(history.match_size, 1);
    if (!batch_join(batch, slot, &own, history.bot_count > 0, points, error))
        return false;
    Replay replay = {history, memory_copy(history.steps.data, history.steps.size),
                     history.steps.size / sizeof(LoggedStep)};
    batch->slots[slot].replay = memory_copy(&replay, sizeof replay);
    batch->replay_count++;
    return true;
}

void replay_stop(SimtraceBatch *batch, Slot *slot)
{
    if (!slot->replay)
        return;
    free(slot->replay->steps);
    free(slot->replay);
    slot->replay = NULL;
    batch->replay_count--;
}

// An action tells the server which frame its player has seen. A shared world uses that, and a
// recording keeps it. The last step waits too, so that its events stand alone.
static bool may_act_ahead(const SimtraceBatch *batch, int slot)
{
    const SimtraceSeat *seat = batch->seats[slot];
    const Replay *replay = batch->slots[slot].replay;
    return !replay->history.match_size && !seat->joined.episode_id[0] &&
           replay->next + 1 < replay->step_count &&
           !(replay->steps[replay->next].flags & STEP_FOLLOWS_EXPERT_QUERY) &&
           seat->next_action_frame + batch->options.frame_skip - seat->state.frame <=
               REPLAY_LEAD_FRAMES;
}

static bool check_last_state(const History *history, const SimtraceSeat *seat, Error *error)
{
    if (seat->joined.sim_version != history->sim_version)
        return error_input(error, "the state has sim_version %d, but this server has %d",
                           history->sim_version, seat->joined.sim_version);
    return (seat->state.frame == history->frame && history_hash(seat) == history->hash) ||
           error_input(error,
                       "the state's actions no longer lead to it. The files of the scenario '%s' "
                       "differ from those that it was played with",
                       seat->joined.scenario);
}

bool replay_advance(SimtraceBatch *batch, int slot, SimtraceError *error)
{
    const SimtraceSeat *seat = batch->seats[slot];
    Replay *replay = batch->slots[slot].replay;
    if (!seat->has_state)
        return true;
    while (replay->next < replay->step_count && !seat->state.last && !seat->ended) {
        if (!batch_has_answered(batch, slot) && !may_act_ahead(batch, slot))
            return true;
        LoggedStep step = replay->steps[replay->next++];
        if (step.flags & STEP_FOLLOWS_EXPERT_QUERY)
            batch_ask_expert(batch, slot);
        if (seat->task)
            seat->task->events.count = 0;
        if (!batch_play(batch, slot, step, error))
            return false;
    }
    if (!batch_has_answered(batch, slot))
        return true;
    History history = replay->history;
    replay_stop(batch, &batch->slots[slot]);
    Error problem;
    if (!check_last_state(&history, seat, &problem))
        return client_error_to_public(&problem, error);
    if (history.has_expert_query)
        batch_ask_expert(batch, slot);
    return true;
}
