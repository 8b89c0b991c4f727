#include "common/store/schema.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/base/text.h"
#include "common/model/rows.h"
#include "common/store/interleave.h"
#include "common/store/keyframe_writer.h"
#include "common/store/match_tables.sql.h"
#include "common/store/migrations.sql.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

// For the pages that the commit itself writes, and the daemon's own files.
#define MIGRATION_SPARE_BYTES (256 * 1024)

static const char *const MIGRATIONS[] = {SQL_FORMAT_1, SQL_FORMAT_2 SQL_FORMAT_2_MATCH_TABLES};

const Schema STORE_SCHEMA = {MIGRATIONS, COUNT_OF(MIGRATIONS)};

typedef struct Identity {
    int32_t application_id, user_version, objects;
} Identity;

static const Field IDENTITY_FIELDS[] = {
    FIELD(Identity, application_id),
    FIELD(Identity, user_version),
    FIELD(Identity, objects),
    {0},
};

bool schema_read_version(const Schema *schema, sqlite3 *database, const char *name, int *version,
                         Error *error)
{
    Identity identity = {0};
    Statement query;
    bool read = statement_prepare(&query, database, SQL_IDENTIFY, IDENTITY_FIELDS, error) &&
                statement_next(&query, &identity, error);
    statement_finalize(&query);
    if (!read)
        return error_input(error, "%s cannot be read as a SimTrace store: %s", name,
                           error->message);

    bool empty = identity.application_id == 0 && identity.user_version == 0 && !identity.objects;
    if (!empty && (identity.application_id != STORE_APPLICATION_ID || identity.user_version < 1))
        return error_input(error, "%s is a SQLite database, but not a SimTrace store", name);
    if (identity.user_version > schema->version)
        return error_input(error,
                           "%s has format version %d, but this SimTrace knows only up to %d. "
                           "Upgrade SimTrace to open it",
                           name, identity.user_version, schema->version);
    *version = identity.user_version;
    return true;
}

// `source` is a table, a view, or a query in parentheses.
static bool has_column(sqlite3 *database, const char *source, const Field *field)
{
    char *sql = sqlite3_mprintf("SELECT %s FROM %s", field->name, source);
    sqlite3_stmt *query = NULL;
    bool found = sqlite3_prepare_v2(database, sql, -1, &query, NULL) == SQLITE_OK;
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return found;
}

static bool view_has_plain_columns(sqlite3 *database)
{
    for_each_plain_column (field)
        if (!has_column(database, "frames", field))
            return false;
    return true;
}

static bool is_real(const Field *field)
{
    return field->type == FIELD_FLOAT || field->type == FIELD_DOUBLE;
}

static bool add_plain_columns(sqlite3 *database, Error *error)
{
    for_each_plain_column (field) {
        char sql[160];
        TEXT_FORMAT(sql, "ALTER TABLE frame_data ADD %s %s", field->name,
                    is_real(field) ? "REAL DEFAULT 0.0" : "INTEGER DEFAULT 0");
        if (!has_column(database, "frame_data", field) &&
            !sql_run(database, sql, NULL, NULL, error))
            return false;
    }
    return true;
}

// `schema_name` is "main" or "temp". A plain column that the table lacks is zero.
static bool create_frames_view(sqlite3 *database, const char *schema_name, Error *error)
{
    Bytes sql = {0};
    bytes_format(&sql, "CREATE VIEW %s.frames AS ", schema_name);
    bytes_append_text(&sql, SQL_FRAMES_VIEW_COLUMNS);
    for_each_plain_column (field) {
        if (has_column(database, "(" SQL_FRAMES_VIEW_COLUMNS " " SQL_FRAMES_VIEW_TABLES ")", field))
            continue;
        if (has_column(database, "frame_rows", field))
            bytes_format(&sql, ", frame_rows.%s", field->name);
        else
            bytes_format(&sql, ", %s AS %s", is_real(field) ? "0.0" : "0", field->name);
    }
    bytes_append(&sql, " " SQL_FRAMES_VIEW_TABLES, sizeof " " SQL_FRAMES_VIEW_TABLES);
    bool ok = sql_run(database, (const char *)sql.items, NULL, NULL, error);
    array_free(&sql);
    return ok;
}

typedef struct DatabaseSize {
    int64_t bytes;
} DatabaseSize;

// A migration that fits into the WAL may not fit into the database as well. Once committed, it
// would keep the disk full, so that nothing could be recorded or deleted.
static bool check_room_for_checkpoint(sqlite3 *database, Error *error)
{
    static const Field FIELDS[] = {FIELD(DatabaseSize, bytes), {0}};
    DatabaseSize size = {0};
    if (!sql_select_one(database, SQL_SELECT_DATABASE_BYTES, FIELDS, &size, error))
        return false;
    int flushed = sqlite3_db_cacheflush(database);
    if (flushed != SQLITE_OK)
        return error_failed(error, "%s", sqlite3_errstr(flushed));
    const char *path = sqlite3_db_filename(database, "main");
    struct stat file;
    struct statvfs disk;
    return stat(path, &file) != 0 || statvfs(path, &disk) != 0 ||
           (int64_t)(disk.f_bavail * disk.f_frsize) >=
               size.bytes - file.st_size + MIGRATION_SPARE_BYTES ||
           error_failed(error, "%s", sqlite3_errstr(SQLITE_FULL));
}

bool schema_migrate(const Schema *schema, sqlite3 *database, int version, Error *error)
{
    if (version == schema->version && view_has_plain_columns(database))
        return true;
    char stamp[128];
    TEXT_FORMAT(stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                STORE_APPLICATION_ID, schema->version);
    bool ok = sql_run(database, "BEGIN IMMEDIATE", NULL, NULL, error);
    bool is_format_1 = version == 1;
    for (; ok && version < schema->version; version++)
        ok = sql_run(database, schema->migrations[version], NULL, NULL, error);
    if (ok && sql_run(database, "DROP VIEW IF EXISTS frames", NULL, NULL, error) &&
        add_plain_columns(database, error) && interleave_create_views(database, error) &&
        create_frames_view(database, "main", error) &&
        (!is_format_1 ||
         (keyframes_update_all(database, error) && check_room_for_checkpoint(database, error))) &&
        sql_run(database, stamp, NULL, NULL, error))
        return true;
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    if (is_format_1)
        error_set(
            error, error->kind,
            "%s. It is left in format 1. Upgrading it takes free space of up to 2.5 times its "
            "database's size",
            error->message);
    return false;
}

bool schema_read_as_current(sqlite3 *database, int version, Error *error)
{
    if (version == STORE_SCHEMA.version && view_has_plain_columns(database))
        return true;
    return (version > 1 || sql_run(database, SQL_READ_FORMAT_1, NULL, NULL, error)) &&
           create_frames_view(database, "temp", error);
}
