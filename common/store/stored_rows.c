#include "common/store/stored_rows.h"

#include "common/base/text.h"
#include "common/store/stored_rows.sql.h"

// Far more than can be recorded. They bound the memory that an edited store can take.
#define CHUNK_ROWS_MAX 131072
#define CHUNK_EVENT_BYTES_MAX ((size_t)32 * 1024 * 1024)

typedef struct StoredRows {
    RowSource source;
    ConnectionPool *pool;
    EpisodeRow row;
} StoredRows;

static bool has_same_images(const EpisodeRow *a, const EpisodeRow *b)
{
    return memcmp(&a->setup.capture, &b->setup.capture, sizeof a->setup.capture) == 0 &&
           a->spec.render_version == b->spec.render_version &&
           a->capture_frames == b->capture_frames && a->capture_dropped == b->capture_dropped &&
           a->image_bytes == b->image_bytes;
}

static bool check_unchanged(StoreConnection *connection, const EpisodeRow *row, bool with_images,
                            Error *error)
{
    Statement *query =
        connection_statement(connection, SQL_SELECT_EPISODE_STATE, EPISODE_FIELDS, error);
    if (!query)
        return false;
    EpisodeRow now = {0};
    statement_bind(query, row);
    bool found = statement_next(query, &now, error);
    if (error->kind != ERROR_NONE)
        return false;
    if (!found || now.frame_count < row->frame_count)
        return error_failed(error, "%s was deleted while it was being read", row->episode_id);
    return !with_images || row->status == STATUS_RECORDING || has_same_images(&now, row) ||
           error_failed(error, "the images of %s were replaced while it was being read. Try again",
                        row->episode_id);
}

// An open end also takes in what is no 32-bit integer, so that reading it reports the damage.
static Statement *start_query(StoreConnection *connection, const char *sql, const Field *fields,
                              int64_t episode_key, FrameRange range, Error *error)
{
    Statement *query = connection_statement(connection, sql, fields, error);
    if (!query)
        return NULL;
    statement_set_episode(query, episode_key);
    int first = sqlite3_bind_parameter_index(query->handle, "$first");
    int end = sqlite3_bind_parameter_index(query->handle, "$end");
    if (range.first == INT32_MIN)
        sqlite3_bind_double(query->handle, first, -INFINITY);
    else
        sqlite3_bind_int(query->handle, first, range.first);
    if (range.end == INT32_MAX)
        sqlite3_bind_blob(query->handle, end, "\xff", 1, SQLITE_STATIC);
    else
        sqlite3_bind_int(query->handle, end, range.end);
    return query;
}

static bool check_count(size_t count, const char *table, Error *error)
{
    return count < CHUNK_ROWS_MAX ||
           error_failed(error, "%s has more rows in one place than can have been recorded", table);
}

// Frames, events and captures

static bool read_frames(StoreConnection *connection, int64_t episode_key, FrameRange range,
                        FrameRows *frames, Error *error)
{
    Statement *query =
        start_query(connection, SQL_SELECT_FRAME_RANGE, FRAME_FIELDS, episode_key, range, error);
    for (FrameRow row = {0}; query && statement_next(query, &row, error) &&
                             check_count(frames->count, "frames", error);)
        array_push(frames, row);
    return error->kind == ERROR_NONE ||
           error_failed(error, "frame %zu cannot be read: %s",
                        (size_t)MAX(range.first, 0) + frames->count, error->message);
}

static bool read_events(StoreConnection *connection, int64_t episode_key, FrameRange range,
                        RowBatch *rows, Error *error)
{
    Statement *query =
        start_query(connection, SQL_SELECT_EVENT_RANGE, EVENT_FIELDS, episode_key, range, error);
    size_t bytes = 0;
    array_for_each (event, &rows->events)
        bytes += strlen(event->data);
    for (EventRow row = {0}; query && statement_next(query, &row, error) &&
                             check_count(rows->events.count, "events", error);) {
        bytes += strlen(row.data);
        if (bytes > CHUNK_EVENT_BYTES_MAX)
            return error_failed(error,
                                "the events up to frame %d hold more data than can have "
                                "been recorded",
                                row.sim_frame);
        row.data = text_duplicate(row.data);
        array_push(&rows->events, row);
    }
    return error->kind == ERROR_NONE ||
           error_failed(error, "an event cannot be read: %s", error->message);
}

static bool read_captures(StoreConnection *connection, int64_t episode_key, FrameRange range,
                          RowBatch *rows, Error *error)
{
    Statement *query = start_query(connection, SQL_SELECT_CAPTURE_RANGE, CAPTURE_FIELDS,
                                   episode_key, range, error);
    for (CaptureRow row = {0}; query && statement_next(query, &row, error) &&
                               check_count(rows->captures.count, "captures", error);)
        array_push(&rows->captures, row);
    return error->kind == ERROR_NONE;
}

// Those that a branch shares with its ancestors, and then its own.
static bool read_frames_and_events(StoreConnection *connection, int64_t episode_key,
                                   FrameRange range, RowBatch *rows, Error *error)
{
    Statement *owners = connection_statement(connection, SQL_SELECT_SHARED_FRAMES, NULL, error);
    if (!owners)
        return false;
    statement_set_episode(owners, episode_key);
    statement_set(owners, "$first", range.first);
    while (statement_next(owners, NULL, error)) {
        int64_t owner_key = sqlite3_column_int64(owners->handle, 0);
        FrameRange part = {range.first, MIN(range.end, sqlite3_column_int(owners->handle, 1))};
        if (!read_frames(connection, owner_key, part, &rows->frames, error) ||
            !read_events(connection, owner_key, part, rows, error))
            return false;
    }
    return error->kind == ERROR_NONE &&
           read_frames(connection, episode_key, range, &rows->frames, error) &&
           read_events(connection, episode_key, range, rows, error);
}

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    (void)index;
    const StoredRows *stored = (StoredRows *)source;
    const EpisodeRow *episode = &stored->row;
    if (episode->status == STATUS_RECORDING)
        range.end = MIN(range.end, episode->frame_count);
    StoreConnection *connection = connection_borrow(stored->pool, error);
    if (!connection)
        return false;
    bool ok = check_unchanged(connection, episode, true, error) &&
              read_frames_and_events(connection, episode->episode_key, range, rows, error) &&
              read_captures(connection, episode->episode_key, range, rows, error);
    connection_return(connection);
    return ok;
}

// The match's rows

// Merges the two tables by frame, so that neither is read beyond the chunk's end.
static bool read_match_rows(StoreConnection *connection, const EpisodeRow *episode,
                            MatchTables tables, FrameRange *range, RowBatch *rows, Error *error)
{
    bool is_old = connection_format(connection) == 1;
    const char *actors_sql =
        is_old ? SQL_SELECT_ACTOR_RANGE_FORMAT_1 : SQL_SELECT_ACTOR_COLUMNS SQL_OF_ACTOR_RANGE;
    const char *actions_sql = is_old ? SQL_SELECT_ACTION_RANGE_FORMAT_1 : SQL_SELECT_ACTION_RANGE;
    Statement *actors = NULL, *actions = NULL;
    if (tables & MATCH_ACTORS && !(actors = start_query(connection, actors_sql, ACTOR_FIELDS,
                                                        episode->episode_key, *range, error)))
        return false;
    if (tables & MATCH_ACTIONS && !(actions = start_query(connection, actions_sql, ACTION_FIELDS,
                                                          episode->episode_key, *range, error)))
        return false;
    ActorRow actor = {0};
    ActionRow action = {0};
    bool has_actor = actors && statement_next(actors, &actor, error);
    bool has_action =
        actions && error->kind == ERROR_NONE && statement_next(actions, &action, error);
    for (int32_t last = INT32_MIN; (has_actor || has_action) && error->kind == ERROR_NONE;) {
        bool is_actor = has_actor && (!has_action || actor.world_frame <= action.world_frame);
        int32_t frame = is_actor ? actor.world_frame : action.world_frame;
        size_t count = MAX(rows->actors.count, rows->actions.count);
        if (frame > last && count >= MATCH_CHUNK_ROWS) {
            range->end = last + 1;
            break;
        }
        if (!check_count(count, is_actor ? "actor_frames" : "match_actions", error))
            return false;
        last = frame;
        if (is_actor) {
            array_push(&rows->actors, actor);
            has_actor = statement_next(actors, &actor, error);
        } else {
            array_push(&rows->actions, action);
            has_action = statement_next(actions, &action, error);
        }
    }
    return error->kind == ERROR_NONE;
}

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    const StoredRows *stored = (StoredRows *)source;
    StoreConnection *connection = connection_borrow(stored->pool, error);
    if (!connection)
        return false;
    bool ok = check_unchanged(connection, &stored->row, false, error) &&
              read_match_rows(connection, &stored->row, tables, range, rows, error);
    connection_return(connection);
    return ok;
}

// Keyframes

static int compare_actor_rows(const void *first, const void *second)
{
    const ActorRow *a = first, *b = second;
    if (a->change.id != b->change.id)
        return a->change.id < b->change.id ? -1 : 1;
    return (a->world_frame > b->world_frame) - (a->world_frame < b->world_frame);
}

// The store gives up to two rows for an actor: that of its latest body, and its latest.
static void merge_actor_rows(ActorRows *rows)
{
    if (rows->count == 0)
        return;
    qsort(rows->items, rows->count, sizeof *rows->items, compare_actor_rows);
    ActorRow *last = rows->items;
    for (const ActorRow *row = last + 1; row < rows->items + rows->count; row++) {
        if (row->change.id != last->change.id) {
            *++last = *row;
        } else {
            last->world_frame = row->world_frame;
            last->change.pose = row->change.pose;
            last->change.posture = row->change.posture;
            last->velocity = row->velocity;
        }
    }
    rows->count = (size_t)(last - rows->items) + 1;
}

static bool read_latest_keyframe(StoreConnection *connection, const EpisodeRow *episode,
                                 int32_t world_frame, Keyframe *keyframe, Error *error)
{
    Statement *latest = connection_statement(connection, SQL_SELECT_LATEST_KEYFRAME, NULL, error);
    if (!latest)
        return false;
    statement_set_episode(latest, episode->episode_key);
    statement_set(latest, "$end", (int64_t)world_frame + 1);
    if (!statement_next(latest, NULL, error))
        return false;
    if (sqlite3_column_type(latest->handle, 1) == SQLITE_NULL)
        return true;
    keyframe->world_frame = sqlite3_column_int(latest->handle, 1);

    Statement *query = connection_statement(connection, SQL_SELECT_ACTOR_COLUMNS SQL_OF_KEYFRAME,
                                            ACTOR_FIELDS, error);
    if (!query)
        return false;
    statement_set(query, "$match", sqlite3_column_int64(latest->handle, 0));
    statement_set(query, "$frame", keyframe->world_frame);
    for (ActorRow row = {0}; statement_next(query, &row, error) &&
                             check_count(keyframe->actors.count, "a keyframe", error);)
        array_push(&keyframe->actors, row);
    merge_actor_rows(&keyframe->actors);
    return error->kind == ERROR_NONE;
}

static bool read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error)
{
    const StoredRows *stored = (StoredRows *)source;
    StoreConnection *connection = connection_borrow(stored->pool, error);
    if (!connection)
        return false;
    bool ok = connection_format(connection) == 1 ||
              (check_unchanged(connection, &stored->row, false, error) &&
               read_latest_keyframe(connection, &stored->row, world_frame, keyframe, error));
    connection_return(connection);
    return ok;
}

static void close_source(RowSource *source)
{
    connection_pool_release(((StoredRows *)source)->pool);
    free(source);
}

RowSource *stored_rows_open(ConnectionPool *pool, const EpisodeRow *row)
{
    static const RowSourceOps OPS = {read_chunk, read_match, read_keyframe, close_source};
    StoredRows *stored = memory_new(1, sizeof *stored);
    *stored = (StoredRows){{&OPS}, connection_pool_retain(pool), *row};
    return &stored->source;
}
