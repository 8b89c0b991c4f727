// The rules for an episode's place in a shared match, and for a branch.
//
// One pass over the match's rows gives a summary, which its other episodes can use too. Only if an
// episode disagrees with the summary are its rows read again, to find where.
#include "client/dataset/check/actors.h"
#include "client/dataset/read/chunk_pass.h"
#include "client/dataset/read/match_cache.h"

void check_branch(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    if (row->branch_frame < 0 || row->branch_frame > row->frame_count) {
        // A branch that was cut short may not have been copied in full.
        if (row->branch_frame < 0 || row->status == STATUS_COMPLETE)
            FAULT_IN_ROW(check, RULES_MATCH, "branch", "branch_frame is %d, but it has %d frames",
                         row->branch_frame, row->frame_count);
    } else if (row->branch_frame > 0 && !row->parent_episode_id[0]) {
        FAULT_IN_ROW(check, RULES_MATCH, "branch", "branch_frame is %d, but it has no parent",
                     row->branch_frame);
    }
}

// Extends the hash of a pawn's earlier inputs.
static uint64_t hash_input(uint64_t hash, const ActionRow *row)
{
    _Static_assert(sizeof *row == sizeof row->action + 3 * sizeof(int32_t), "it has no padding");
    return hash_bytes(row, sizeof *row, hash);
}

void note_inputs_and_victims(RowCheck *check, const RowBatch *rows)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    array_for_each (frame, &rows->frames) {
        int32_t world_frame = (int32_t)((int64_t)row->first_world_frame + frame->sim_frame);
        ActionRow input = {world_frame, row->pawn, frame->action, frame->seen_world_frame};
        check->inputs_hash = hash_input(check->inputs_hash, &input);
    }
    array_for_each (event, &rows->events) {
        if (event->victim < 0 || event->victim > WORLD_PAWNS_MAX)
            check->has_impossible_victim = true;
        else if (event->victim > 0)
            check->is_victim[event->victim - 1] = true;
    }
}

// The match's rows

#define BEFORE_ANY_ACTION ((ActionRow){INT32_MIN, -1})

static bool is_possible(const ActionRow *row, const ActionRow *previous)
{
    return row->pawn >= 0 && row->pawn < WORLD_PAWNS_MAX &&
           (row->world_frame != previous->world_frame ? row->world_frame > previous->world_frame
                                                      : row->pawn > previous->pawn);
}

static void summarise_action(MatchSummary *summary, const ActionRow *row)
{
    PawnSummary *pawn = &summary->pawns[row->pawn];
    if (!pawn->has_acted)
        *pawn = (PawnSummary){true, row->world_frame};
    pawn->inputs_hash = hash_input(pawn->inputs_hash, row);
}

static bool scan_match(RowCheck *check, Scene *scene, MatchSummary *summary, Error *error)
{
    const Episode *episode = &check->loaded->episode;
    FrameRange left = episode_match_range(episode);
    *summary = (MatchSummary){left.end};
    RowBatch rows = {0};
    ActionRow previous = BEFORE_ANY_ACTION;
    ActorCheck actors;
    bool ok = actor_check_start(&actors, check, scene, error);
    while (ok && left.first < left.end) {
        ok = episode_read_match(episode, MATCH_ACTORS | MATCH_ACTIONS, &left, &rows, error) &&
             actor_check_add(&actors, &rows.actors, error);
        array_for_each (row, &rows.actions) {
            if (is_possible(row, &previous))
                summarise_action(summary, row);
            else
                summary->has_impossible_action = true;
            previous = *row;
        }
    }
    ok = ok && actor_check_finish(&actors, error);
    actor_check_free(&actors);
    row_batch_free(&rows);
    return ok;
}

// The episode against the summary

static bool has_acted(const Episode *episode, const MatchSummary *summary, PawnId pawn)
{
    return summary->pawns[pawn].has_acted &&
           summary->pawns[pawn].first_world_frame < episode_match_range(episode).end;
}

static bool is_shared(const Episode *episode, const MatchSummary *summary)
{
    bool has_sign = summary->has_impossible_action;
    for (PawnId pawn = 0; pawn < WORLD_PAWNS_MAX; pawn++)
        has_sign |= has_acted(episode, summary, pawn);
    array_for_each (influence, &episode->influences)
        has_sign |= influence->kind == INFLUENCE_JOIN;
    return has_sign;
}

static bool inputs_agree(const RowCheck *check, const MatchSummary *summary)
{
    PawnId pawn = check->loaded->episode.row.pawn;
    return !summary->has_impossible_action && pawn >= 0 && pawn < WORLD_PAWNS_MAX &&
           summary->pawns[pawn].inputs_hash == check->inputs_hash;
}

static bool compare_input(RowCheck *check, FrameCursor *cursor, const ActionRow *row,
                          int32_t sim_frame, Error *error)
{
    FrameView view;
    if (!frame_cursor_seek(cursor, sim_frame, &view, error))
        return false;
    if (!action_is_equal(&row->action, &view.frame->action) ||
        row->seen_world_frame != view.frame->seen_world_frame)
        FAULT_IN_FRAME(check, RULES_MATCH, "match", sim_frame,
                       "its input is not the one in match_actions");
    return true;
}

static bool report_actions(RowCheck *check, Error *error)
{
    const Episode *episode = &check->loaded->episode;
    int64_t frame_count = check->loaded->counts.frames;
    FrameCursor cursor = {episode};
    RowBatch rows = {0};
    ActionRow previous = BEFORE_ANY_ACTION;
    int32_t next = 0; // of the episode's own frames
    bool ok = true;
    for (FrameRange left = episode_match_range(episode); ok && left.first < left.end;) {
        ok = episode_read_match(episode, MATCH_ACTIONS, &left, &rows, error);
        array_for_each (row, &rows.actions) {
            if (!is_possible(row, &previous))
                FAULT_IN_ROW(check, RULES_MATCH, "match",
                             "the action of pawn %d at world frame %d is impossible", row->pawn,
                             row->world_frame);
            else if (row->pawn == episode->row.pawn && next < frame_count &&
                     (int64_t)row->world_frame - episode->row.first_world_frame == next)
                ok = ok && compare_input(check, &cursor, row, next++, error);
            previous = *row;
        }
    }
    // Beyond a frame_count that is too low, the match's rows were not read.
    if (next < MIN(frame_count, episode->row.frame_count))
        FAULT_IN_FRAME(check, RULES_MATCH, "match", next,
                       "its input is missing from match_actions");
    row_batch_free(&rows);
    frame_cursor_free(&cursor);
    return ok;
}

static bool can_be_hit(const Episode *episode, const MatchSummary *summary, PawnId pawn)
{
    return pawn == episode->row.pawn || has_acted(episode, summary, pawn);
}

static bool check_victims(RowCheck *check, const MatchSummary *summary, Error *error)
{
    const Episode *episode = &check->loaded->episode;
    bool has_fault = check->has_impossible_victim;
    for (PawnId pawn = 0; pawn < WORLD_PAWNS_MAX; pawn++)
        has_fault |= check->is_victim[pawn] && !can_be_hit(episode, summary, pawn);
    ChunkPass pass = {episode};
    while (has_fault && chunk_pass_next(&pass, error))
        array_for_each (event, &pass.rows.events)
            if (event->victim < 0 || event->victim > WORLD_PAWNS_MAX ||
                (event->victim > 0 && !can_be_hit(episode, summary, event->victim - 1)))
                FAULT_IN_ROW(check, RULES_MATCH, "match",
                             "the victim of its '%s' at frame %d is no pawn of the match",
                             event->event, event->sim_frame);
    return chunk_pass_finish(&pass);
}

bool check_match(RowCheck *check, Scene *scene, Error *error)
{
    const Episode *episode = &check->loaded->episode;
    MatchCache *cache = scene ? check->loaded->source->checked_matches : NULL;
    MatchSummary summary;
    if (!match_cache_find(cache, episode, &summary)) {
        if (!scan_match(check, scene, &summary, error))
            return false;
        if (is_shared(episode, &summary) && !summary.has_impossible_action &&
            check->findings[RULES_SCENE].errors == 0)
            match_cache_add(cache, episode, &summary);
    }
    return (!is_shared(episode, &summary) || inputs_agree(check, &summary) ||
            report_actions(check, error)) &&
           check_victims(check, &summary, error);
}
