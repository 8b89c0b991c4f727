#include "client/dataset/export/training_filter.h"

#include "client/bot/bot_settings.h"
#include "common/base/text.h"
#include "common/model/versions.h"
#include "common/store/episode_rows.h"

// Only edited rows can form a cycle, and this ends it.
#define ANCESTORS_MAX 1000

const char *const EXPORT_STATUS_NAMES[] = {
    "used",
    "input_replay",
    "incomplete",
    "uncounted",
    "script_error",
    "other_pawns",
    "one_frame",
    "filled",
    "invalid",
    "cannot_be_drawn",
    "shared_course",
    "mixed_participants",
    "unknown_participant",
    NULL,
};

ExportStatus export_status_of_conflict(SplitConflict conflict)
{
    static const ExportStatus STATUSES[] = {
        [SPLIT_NO_CONFLICT] = EXPORT_USED,
        [SPLIT_SHARED_COURSE] = EXPORT_SHARED_COURSE,
        [SPLIT_MIXED_PARTICIPANTS] = EXPORT_MIXED_PARTICIPANTS,
        [SPLIT_UNKNOWN_PARTICIPANT] = EXPORT_UNKNOWN_PARTICIPANT,
    };
    return STATUSES[conflict];
}

// Replaces the row with its parent's, if the source has that.
static bool read_parent(const Source *source, EpisodeRow *row)
{
    LoadedEpisode parent = {0};
    bool found = row->parent_episode_id[0] && source_has(source, row->parent_episode_id) &&
                 source_read(source, row->parent_episode_id, &parent);
    if (found)
        *row = parent.episode.row;
    loaded_episode_free(&parent);
    return found;
}

static bool has_failed_script(const Source *source, const EpisodeRow *row)
{
    if (row->script_errors > 0 || rule_late_pawns_get_script_error(row->spec.sim_version))
        return row->script_errors > 0;
    // A branch or a replay begins in its parent's world.
    EpisodeRow played = *row;
    for (int ancestors = 0; played.first_world_frame > 0 && ancestors < ANCESTORS_MAX;
         ancestors++) {
        if (source_has_earlier_script_error(source, &played))
            return true;
        if (!read_parent(source, &played))
            break;
    }
    return false;
}

// Joins it to the first span if the same steps run through both.
static void prepend_span(ActionSpans *spans, ActionSpan span)
{
    ActionSpan *next = spans->items;
    if (spans->count > 0 && next->first == span.last + 1 && next->frame_skip == span.frame_skip &&
        action_span_is_decision(&span, next->origin)) {
        next->first = span.first;
        next->origin = span.origin;
        return;
    }
    array_push(spans, span);
    memmove(spans->items + 1, spans->items, (spans->count - 1) * sizeof span);
    spans->items[0] = span;
}

// Goes from the last frame to the first, and from each episode to its parent, so that every frame
// is judged by the episode in which it was played. Where a parent is missing, its child stands in.
// Returns whether any frames were left out as uncounted.
static bool find_spans(const TrainingFilter *filter, const Source *source, const EpisodeRow *row,
                       ActionSpans *spans)
{
    EpisodeRow played = *row;
    int32_t begin = filter->include_copied ? 0 : MAX(row->branch_frame, 0), end = row->frame_count;
    bool has_uncounted = false, has_parent = true;
    for (int ancestors = 0; begin < end; ancestors++) {
        bool may_ascend = has_parent && ancestors < ANCESTORS_MAX;
        if (played.setup.mode == MODE_INPUT_REPLAY && may_ascend && read_parent(source, &played))
            continue;
        int32_t first = may_ascend ? MAX(played.branch_frame, begin) : begin;
        if (first < end) {
            if (episode_is_uncounted(&played) && !filter->include_uncounted)
                has_uncounted = true;
            else
                prepend_span(spans,
                             (ActionSpan){first, end - 1, first - 1, episode_frame_skip(&played)});
            end = first;
        }
        has_parent = begin < end && read_parent(source, &played);
    }
    return has_uncounted;
}

ExportStatus training_filter_episode(const TrainingFilter *filter, const Source *source,
                                     const EpisodeRow *row, ActionSpans *spans)
{
    if (row->setup.mode == MODE_INPUT_REPLAY && !filter->include_input_replay)
        return EXPORT_INPUT_REPLAY;
    if (text_equal(row->setup.tag, OTHER_PAWNS_TAG) && !filter->include_other_pawns)
        return EXPORT_OTHER_PAWNS;
    if (row->status != STATUS_COMPLETE)
        return EXPORT_INCOMPLETE;
    if (!filter->include_script_errors && has_failed_script(source, row))
        return EXPORT_SCRIPT_ERROR;
    bool has_uncounted = find_spans(filter, source, row, spans);
    return spans->count > 0 ? EXPORT_USED : has_uncounted ? EXPORT_UNCOUNTED : EXPORT_ONE_FRAME;
}

bool training_filter_needs_frames(const TrainingFilter *filter, const EpisodeRow *row)
{
    return row->filled_frames > 0 && !filter->include_filled;
}

static bool add_unfilled_spans(FrameCursor *cursor, ActionSpan span, ActionSpans *kept,
                               int32_t *cut, Error *error)
{
    for (int32_t frame = span.first; frame <= span.last; frame++) {
        FrameView view;
        if (!frame_cursor_seek(cursor, frame, &view, error))
            return false;
        if (!view.frame->filled)
            continue;
        if (span.first < frame)
            array_push(kept, (ActionSpan){span.first, frame - 1, span.origin, span.frame_skip});
        span.first = frame + 1;
        ++*cut;
    }
    if (span.first <= span.last)
        array_push(kept, span);
    return true;
}

bool training_filter_frames(const TrainingFilter *filter, const Episode *episode,
                            ActionSpans *spans, int32_t *cut, Error *error)
{
    if (!training_filter_needs_frames(filter, &episode->row))
        return true;
    FrameCursor cursor = {episode};
    ActionSpans kept = {0};
    bool ok = true;
    array_for_each (span, spans)
        ok = ok && add_unfilled_spans(&cursor, *span, &kept, cut, error);
    frame_cursor_free(&cursor);
    array_free(spans);
    *spans = kept;
    return ok;
}
