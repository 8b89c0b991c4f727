#include "common/store/shared_frames.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"
#include "common/store/reader.h"
#include "common/store/shared_frames.sql.h"
#include "common/store/stored_rows.h"

// Larger images are not compared.
#define IMAGE_MAX_BYTES ((size_t)64 * 1024 * 1024)

typedef struct Sharing {
    int64_t episode_key, parent_key;
    int32_t end_frame; // of what is shared
    bool is_store_sharing;
} Sharing;

static const Field SHARING_FIELDS[] = {
    FIELD(Sharing, episode_key),
    FIELD(Sharing, parent_key),
    FIELD(Sharing, end_frame),
    FIELD(Sharing, is_store_sharing),
    {0},
};

static bool has_same_events(const FrameView *theirs, const EventRow *ours, size_t count)
{
    size_t their_count = theirs->event_count + theirs->task_row_count;
    for (size_t i = 0; count == their_count && i < count; i++)
        if (!fields_are_equal(EVENT_FIELDS, &ours[i], &theirs->events[i]))
            return false;
    return count == their_count;
}

// Takes frames and their events off the front of `rest` while they are the parent's, and moves
// `end_frame` past them.
static void skip_same_frames(const Episode *parent, int32_t branch_frame, bool ignores_frame_times,
                             RowBatch *rest, int32_t *end_frame)
{
    FrameCursor cursor = {parent};
    FrameView theirs;
    while (rest->frames.count > 0 && *end_frame < branch_frame &&
           frame_cursor_seek(&cursor, *end_frame, &theirs, &(Error){0})) {
        FrameRow ours = rest->frames.items[0];
        if (ignores_frame_times)
            ours.frame_time_ms = theirs.frame->frame_time_ms;
        size_t events = ROWS_LOWER_BOUND(&rest->events, *end_frame + 1);
        if (!fields_are_equal(FRAME_FIELDS, &ours, theirs.frame) ||
            !has_same_events(&theirs, rest->events.items, events))
            break;
        rest->frames.items++;
        rest->frames.count--;
        if (events > 0)
            rest->events.items += events;
        rest->events.count -= events;
        ++*end_frame;
    }
    frame_cursor_free(&cursor);
}

bool shared_frames_extend(sqlite3 *database, const EpisodeRow *episode, int64_t episode_key,
                          const RowBatch *rows, bool ignores_frame_times, RowBatch *rest,
                          Error *error)
{
    *rest = *rows;
    if (!episode_is_branch(episode) || rows->frames.count == 0 ||
        rows->frames.items[0].sim_frame >= episode->branch_frame)
        return true;
    Sharing sharing = {episode_key};
    if (!sql_select_one(database, SQL_SELECT_SHARING_STATE, SHARING_FIELDS, &sharing, error))
        return false;
    // What it shares must come before all that it has of its own.
    int32_t old_end = sharing.end_frame;
    if (rows->frames.items[0].sim_frame != old_end ||
        sql_select_one(database, SQL_SELECT_HAS_OWN_EVENTS, SHARING_FIELDS, &sharing, error))
        return true;
    if (error->kind != ERROR_NONE)
        return false;

    // A parent that cannot be read is no reason to lose the branch.
    Episode parent = {0};
    if (!reader_episode(database, episode->parent_episode_id, &parent.row, &(Error){0}) ||
        parent.row.episode_key >= episode_key)
        return true;
    sharing.parent_key = parent.row.episode_key;
    ConnectionPool *pool = connection_pool_wrap(database);
    parent.source = stored_rows_open(pool, &parent.row);
    connection_pool_release(pool);
    skip_same_frames(&parent, episode->branch_frame, ignores_frame_times, rest, &sharing.end_frame);
    episode_free(&parent);
    return sharing.end_frame == old_end ||
           (sql_run(database, SQL_SHARE_FRAMES, SHARING_FIELDS, &sharing, error) &&
            (sharing.is_store_sharing ||
             sql_run(database, SQL_SWITCH_TO_SHARING_VIEWS, NULL, NULL, error)));
}

// Images

static bool have_same_bytes(const Path *a, const Path *b)
{
    Bytes first = {0}, second = {0};
    bool is_same = file_read(a->text, IMAGE_MAX_BYTES, &first) &&
                   file_read(b->text, first.count, &second) && first.count == second.count &&
                   first.count > 0 && memcmp(first.items, second.items, first.count) == 0;
    array_free(&first);
    array_free(&second);
    return is_same;
}

void shared_frames_link_images(const char *store, const EpisodeRow *episode, const RowBatch *rows)
{
    if (!episode_is_branch(episode) || !layout_is_episode_id(episode->parent_episode_id))
        return;
    array_for_each (capture, &rows->captures) {
        int32_t frame = capture->sim_frame;
        if (capture->dropped || frame >= episode->branch_frame)
            continue;
        for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
            Path theirs = layout_image(store, episode->parent_episode_id, sensor, frame);
            Path ours = layout_image(store, episode->episode_id, sensor, frame);
            // The name of no frame's image, so that recovery removes it after a crash.
            Path spare = layout_image(store, episode->episode_id, sensor, INT32_MAX);
            if (have_same_bytes(&theirs, &ours) && link(theirs.text, spare.text) == 0) {
                (void)!rename(spare.text, ours.text);
                unlink(spare.text);
            }
        }
    }
}
