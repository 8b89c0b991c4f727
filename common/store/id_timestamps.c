#include "common/store/id_timestamps.h"

#include <time.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

void stamp_format(int64_t utc_ms, char text[STAMP_SIZE])
{
    struct tm calendar;
    gmtime_r(&(time_t){utc_ms / 1000}, &calendar);
    size_t length = strftime(text, STAMP_SIZE, "%Y%m%dT%H%M%S", &calendar);
    text_format(text + length, STAMP_SIZE - length, "%03dZ", (int)(utc_ms % 1000));
}

static uint64_t key_of(const char *stamp)
{
    return hash_bytes(stamp, strlen(stamp), 0);
}

bool id_timestamps_load(IdTimestamps *stamps, sqlite3 *database, int64_t now_ms, Error *error)
{
    *stamps = (IdTimestamps){.from_ms = now_ms};
    char now[STAMP_SIZE];
    stamp_format(now_ms, now);
    Statement query;
    bool ok = statement_prepare(&query, database, SQL_SELECT_LATER_STAMPS, NULL, error);
    if (ok) {
        sqlite3_bind_text(query.handle, 1, now, -1, SQLITE_STATIC);
        int result;
        while ((result = sqlite3_step(query.handle)) == SQLITE_ROW)
            map_put(&stamps->taken, key_of((const char *)sqlite3_column_text(query.handle, 0)),
                    stamps);
        ok = result == SQLITE_DONE || sql_failed(database, error);
    }
    statement_finalize(&query);
    return ok;
}

void id_timestamps_free(IdTimestamps *stamps)
{
    map_free(&stamps->taken);
}

int64_t id_timestamps_first_free(const IdTimestamps *stamps, int64_t earliest_ms)
{
    int64_t utc_ms = MAX(earliest_ms, stamps->from_ms);
    for (char text[STAMP_SIZE]; stamps->taken.count > 0; utc_ms++) {
        stamp_format(utc_ms, text);
        if (!map_get(&stamps->taken, key_of(text)))
            break;
    }
    return utc_ms;
}
