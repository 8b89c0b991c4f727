// The store's format version, and the way from each version to the next.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"

// "STrc" in the database's header.
#define STORE_APPLICATION_ID 0x53547263

typedef struct Schema {
    const char *const *migrations; // entry N takes version N to N + 1
    int version;                   // the number of entries
} Schema;

extern const Schema STORE_SCHEMA;

// Reads the format version, which is 0 for an empty database. Fails for one that is not a store, or
// that is newer than the schema. `name` is for the message.
bool schema_read_version(const Schema *schema, sqlite3 *database, const char *name, int *version,
                         Error *error);

// Takes the database from `version` to the schema's own in one transaction. It also adds the
// plain columns of FRAME_FIELDS that the store lacks.
bool schema_migrate(const Schema *schema, sqlite3 *database, int version, Error *error);

// Makes a store of an older `version` look like a current one to this connection, without changing
// its files.
bool schema_read_as_current(sqlite3 *database, int version, Error *error);
