#include "common/store/import_parts.h"

#include "common/store/episode_rows.h"
#include "common/store/import_parts.sql.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

// An event counts as one more row for each so many bytes of its data.
#define EVENT_BYTES_PER_ROW 256

#define MOVE_ROWS(to, from)        \
    do {                           \
        array_for_each (row, from) \
            array_push(to, *row);  \
        (from)->count = 0;         \
    } while (0)

// Returns how many rows they count as.
static size_t move_rows(RowBatch *to, RowBatch *from)
{
    size_t count = row_batch_count(from);
    array_for_each (event, &from->events)
        count += strlen(event->data) / EVENT_BYTES_PER_ROW;
    MOVE_ROWS(&to->frames, &from->frames);
    MOVE_ROWS(&to->events, &from->events);
    MOVE_ROWS(&to->captures, &from->captures);
    MOVE_ROWS(&to->actors, &from->actors);
    MOVE_ROWS(&to->actions, &from->actions);
    return count;
}

bool import_part_read(const Episode *episode, PartCursor *cursor, RowBatch *rows, bool *is_last,
                      Error *error)
{
    row_batch_clear(rows);
    RowBatch chunk = {0};
    int32_t chunk_count = episode_chunk_count(episode);
    bool ok = true;
    for (size_t count = 0; ok; count += move_rows(rows, &chunk)) {
        *is_last = cursor->next_chunk == chunk_count && cursor->match.first >= cursor->match.end;
        if (*is_last || count >= IMPORT_PART_ROWS)
            break;
        ok = cursor->next_chunk < chunk_count
                 ? episode_read_chunk(episode, cursor->next_chunk++, &chunk, error)
                 : episode_read_match(episode, MATCH_ACTORS | MATCH_ACTIONS, &cursor->match, &chunk,
                                      error);
    }
    row_batch_free(&chunk);
    if (ok && *is_last)
        array_for_each (influence, &episode->influences)
            array_push(&rows->influences, *influence);
    return ok;
}

// Leaves the key as it is if the query has no result.
static bool select_key(sqlite3 *database, const char *sql, EpisodeRow *episode, Error *error)
{
    Statement query;
    if (statement_prepare(&query, database, sql, EPISODE_FIELDS, error))
        statement_next(&query, episode, error);
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

bool unfinished_import_begin(sqlite3 *database, EpisodeRow *episode, bool *has_begun, Error *error)
{
    bool ok = select_key(database, SQL_SELECT_NEXT_EPISODE_KEY, episode, error) &&
              sql_run(database, SQL_BEGIN_UNFINISHED_IMPORT, EPISODE_FIELDS, episode, error);
    *has_begun = ok && sqlite3_changes(database) == 1;
    return ok;
}

bool unfinished_import_stands(sqlite3 *database, bool *stands, Error *error)
{
    EpisodeRow entry = {0};
    bool ok = select_key(database, SQL_SELECT_UNFINISHED_IMPORT, &entry, error);
    *stands = entry.episode_key != 0;
    return ok;
}

bool unfinished_import_end(sqlite3 *database, Error *error)
{
    return sql_run(database, SQL_END_UNFINISHED_IMPORT, NULL, NULL, error);
}

bool unfinished_import_discard(sqlite3 *database, Error *error)
{
    bool stands;
    return unfinished_import_stands(database, &stands, error) &&
           (!stands || sql_run(database, SQL_DISCARD_UNFINISHED_IMPORT, NULL, NULL, error));
}
