#include "common/store/interleave.h"

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/interleave.sql.h"

const Field ROW_SPAN_FIELDS[] = {
    FIELD(RowSpan, owner_key),
    FIELD(RowSpan, end_frame),
    FIELD(RowSpan, interleaved_from),
    FIELD(RowSpan, tick_offset),
    {0},
};

bool interleave_create_views(sqlite3 *database, Error *error)
{
    Statement compose;
    char *sql = NULL;
    // A copy, since a view cannot be dropped while a statement runs.
    if (statement_prepare(&compose, database, SQL_COMPOSE_ROW_VIEWS, NULL, error) &&
        statement_next(&compose, NULL, error))
        sql = sqlite3_mprintf("%s", sqlite3_column_text(compose.handle, 0));
    statement_finalize(&compose);
    bool ok = sql && sql_run(database, sql, NULL, NULL, error);
    sqlite3_free(sql);
    return ok;
}

bool span_writer_prepare(SpanWriter *writer, sqlite3 *database, const char *table, Error *error)
{
    char select[256], replace[256];
    TEXT_FORMAT(select, SQL_SELECT_SPAN, table);
    TEXT_FORMAT(replace, SQL_REPLACE_SPAN, table);
    const Field *fields = ROW_SPAN_FIELDS;
    return statement_prepare(&writer->select, database, select, fields, error) &&
           statement_prepare(&writer->replace, database, replace, fields, error) &&
           statement_prepare(&writer->select_next_number, database, SQL_SELECT_NEXT_FRAME_NUMBER,
                             fields, error) &&
           statement_prepare(&writer->insert_numbers, database, SQL_INSERT_FRAME_NUMBERS, fields,
                             error);
}

// Leaves `span` as it is if the query finds nothing.
static bool read_span(Statement *query, RowSpan *span, Error *error)
{
    statement_bind(query, span);
    statement_next(query, span, error);
    sqlite3_reset(query->handle);
    return error->kind == ERROR_NONE;
}

static bool switch_views(SpanWriter *writer, Error *error)
{
    sqlite3 *database = sqlite3_db_handle(writer->select.handle);
    RowSpan longest = {0};
    Statement query;
    bool ok =
        statement_prepare(&query, database, SQL_SELECT_LONGEST_SPAN, ROW_SPAN_FIELDS, error) &&
        read_span(&query, &longest, error);
    statement_finalize(&query);
    return ok && statement_run(&writer->insert_numbers, &longest, error) &&
           sql_run(database, SQL_DESCRIBE_FRAME_NUMBERS, NULL, NULL, error) &&
           interleave_create_views(database, error);
}

static bool update_frame_numbers(SpanWriter *writer, const RowSpan *span, Error *error)
{
    RowSpan numbered = {0};
    if (!read_span(&writer->select_next_number, &numbered, error))
        return false;
    if (numbered.end_frame == 0)
        return span->interleaved_from == NEVER_INTERLEAVED || switch_views(writer, error);
    return numbered.end_frame >= span->end_frame ||
           statement_run(&writer->insert_numbers, span, error);
}

bool span_writer_extend(SpanWriter *writer, int64_t owner_key, int32_t end_frame,
                        Interleaving interleaving, RowSpan *span, Error *error)
{
    if (end_frame > STORED_MATCH_FRAMES_MAX)
        return error_failed(error, "its match is longer than %d frames", STORED_MATCH_FRAMES_MAX);
    *span = (RowSpan){.owner_key = owner_key, .interleaved_from = NEVER_INTERLEAVED};
    if (!read_span(&writer->select, span, error))
        return false;
    if (interleaving.is_wanted && span->interleaved_from == NEVER_INTERLEAVED) {
        span->interleaved_from = span->end_frame;
        span->tick_offset = interleaving.tick_offset;
    }
    span->end_frame = MAX(span->end_frame, end_frame);
    return statement_run(&writer->replace, span, error) &&
           update_frame_numbers(writer, span, error);
}
