#include "common/store/schema.h"

#include "common/base/text.h"
#include "common/store/migrations.sql.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

static const char *const MIGRATIONS[] = {SQL_FORMAT_1, SQL_FORMAT_2 "CREATE " SQL_FRAMES_VIEW_2};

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

bool schema_migrate(const Schema *schema, sqlite3 *database, int version, Error *error)
{
    if (version == schema->version)
        return true;
    char stamp[128];
    TEXT_FORMAT(stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                STORE_APPLICATION_ID, schema->version);
    bool ok = sql_run(database, "BEGIN IMMEDIATE", NULL, NULL, error);
    for (; ok && version < schema->version; version++)
        ok = sql_run(database, schema->migrations[version], NULL, NULL, error);
    if (ok && sql_run(database, stamp, NULL, NULL, error))
        return true;
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

bool schema_read_as_current(sqlite3 *database, int version, Error *error)
{
    return version == STORE_SCHEMA.version ||
           sql_run(database, SQL_READ_FORMAT_1 "CREATE TEMP " SQL_FRAMES_VIEW_2, NULL, NULL, error);
}
