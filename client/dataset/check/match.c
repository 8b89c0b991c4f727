// The rules for an episode's place in a shared match, and for a branch.
#include "client/dataset/check/rules.h"

static void check_branch(LoadedEpisode *loaded)
{
    const EpisodeRow *row = &loaded->episode.row;
    if (row->branch_frame < 0 || row->branch_frame > row->frame_count) {
        // A branch that was cut short may not have been copied in full.
        if (row->branch_frame < 0 || row->status == STATUS_COMPLETE)
            FAULT_IN_ROW(loaded, "branch", "branch_frame is %d, but it has %d frames",
                         row->branch_frame, row->frame_count);
    } else if (row->branch_frame > 0 && !row->parent_episode_id[0]) {
        FAULT_IN_ROW(loaded, "branch", "branch_frame is %d, but it has no parent",
                     row->branch_frame);
    }
}

static bool is_same_input(const ActionRow *row, const FrameRow *frame)
{
    return action_is_equal(&row->action, &frame->action) &&
           row->seen_world_frame == frame->seen_world_frame;
}

static bool follows(const ActionRow *row, const ActionRow *previous)
{
    return row->world_frame != previous->world_frame ? row->world_frame > previous->world_frame
                                                     : row->pawn > previous->pawn;
}

// Marks each pawn that has acted.
static void check_actions(LoadedEpisode *loaded, bool has_acted[WORLD_PAWNS_MAX])
{
    const Episode *episode = &loaded->episode;
    const RowBatch *rows = &episode->rows;
    size_t next = 0; // of the episode's own frames
    array_for_each (row, &rows->actions) {
        if (row->pawn < 0 || row->pawn >= WORLD_PAWNS_MAX ||
            (row > rows->actions.items && !follows(row, row - 1))) {
            FAULT_IN_ROW(loaded, "match", "the action of pawn %d at world frame %d is impossible",
                         row->pawn, row->world_frame);
            continue;
        }
        has_acted[row->pawn] = true;
        int64_t frame = (int64_t)row->world_frame - episode->row.first_world_frame;
        if (row->pawn != episode->row.pawn || frame != (int64_t)next || next == rows->frames.count)
            continue;
        if (!is_same_input(row, &rows->frames.items[next]))
            FAULT_IN_FRAME(loaded, "match", next, "its input is not the one in match_actions");
        next++;
    }
    bool is_shared = rows->actions.count > 0;
    array_for_each (influence, &rows->influences)
        is_shared |= influence->kind == INFLUENCE_JOIN;
    if (is_shared && next < rows->frames.count)
        FAULT_IN_FRAME(loaded, "match", next, "its input is missing from match_actions");
}

void check_match(LoadedEpisode *loaded)
{
    const Episode *episode = &loaded->episode;
    bool has_acted[WORLD_PAWNS_MAX] = {0};
    check_branch(loaded);
    check_actions(loaded, has_acted);
    array_for_each (event, &episode->rows.events)
        if (event->victim < 0 || event->victim > WORLD_PAWNS_MAX ||
            (event->victim > 0 && !has_acted[event->victim - 1] &&
             event->victim - 1 != episode->row.pawn))
            FAULT_IN_ROW(loaded, "match",
                         "the victim of its '%s' at frame %d is no pawn of the match", event->event,
                         event->sim_frame);
}
