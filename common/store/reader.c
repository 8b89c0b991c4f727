#include "common/store/reader.h"

#include "common/base/text.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

bool reader_episode(sqlite3 *database, const char *episode_id, EpisodeRow *episode, Error *error)
{
    EpisodeRow wanted = {0};
    TEXT_COPY(wanted.episode_id, episode_id);
    Statement query;
    bool found = statement_prepare(&query, database, SQL_SELECT_EPISODE, EPISODE_FIELDS, error);
    if (found) {
        statement_bind(&query, &wanted);
        found = statement_next(&query, episode, error);
    }
    statement_finalize(&query);
    if (!found && error->kind == ERROR_NONE)
        return error_input(error, "there is no episode %s", episode_id);
    return found;
}

static bool read_frames(sqlite3 *database, const EpisodeRow *episode, FrameRows *frames,
                        Error *error)
{
    int32_t count = 0;
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_FRAMES, FRAME_FIELDS, error)) {
        statement_set_episode(&query, episode->episode_key);
        FrameRow frame = {0};
        for (; statement_next(&query, &frame, error) && frame.sim_frame == count; count++)
            array_push(frames, frame);
    }
    statement_finalize(&query);
    if (error->kind != ERROR_NONE)
        return error_failed(error, "frame %d cannot be read: %s", count, error->message);
    if (count < episode->frame_count)
        return error_failed(error, "frame %d is missing from the store", count);
    return true;
}

static bool read_events(sqlite3 *database, const EpisodeRow *episode, RowBatch *rows, Error *error)
{
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_EVENTS, EVENT_FIELDS, error)) {
        statement_set_episode(&query, episode->episode_key);
        for (EventRow event = {0}; statement_next(&query, &event, error);) {
            event.data = text_duplicate(event.data);
            array_push(&rows->events, event);
        }
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE ||
           error_failed(error, "an event cannot be read: %s", error->message);
}

bool reader_rows(sqlite3 *database, const EpisodeRow *episode, RowBatch *rows, Error *error)
{
    return read_frames(database, episode, &rows->frames, error) &&
           read_events(database, episode, rows, error);
}
