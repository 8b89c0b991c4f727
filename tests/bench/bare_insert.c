// The ceiling for recording without images: a loop that does nothing but insert 24-column rows into
// SQLite in key order, as durably as the store does. Usage: bare_insert FILE ROWS
#include <sqlite3.h>
#include <stdio.h>

#include "common/base/text.h"

#define COLUMNS 24
#define ROWS_PER_COMMIT 50000

static bool insert_rows(sqlite3 *database, sqlite3_stmt *insert, int64_t count)
{
    for (int64_t row = 1; row <= count; row++) {
        // As in a frame: six small integers, and the rest reals.
        for (int column = 1; column <= COLUMNS; column++) {
            if (column <= 6)
                sqlite3_bind_int64(insert, column, row % 165);
            else
                sqlite3_bind_double(insert, column, (double)row * 0.37 + column);
        }
        if (sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK)
            return false;
        if (row % ROWS_PER_COMMIT == 0 && sqlite3_exec(database, "COMMIT; BEGIN", NULL, NULL, NULL))
            return false;
    }
    return sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
}

int main(int argc, char **argv)
{
    int64_t count;
    if (argc != 3 || !text_to_int(argv[2], &count)) {
        fputs("Usage: bare_insert FILE ROWS\n", stderr);
        return 2;
    }
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    bool ok =
        sqlite3_open(argv[1], &database) == SQLITE_OK &&
        sqlite3_exec(database,
                     "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN;"
                     "CREATE TABLE t (a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x)",
                     NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_prepare_v2(database,
                           "INSERT INTO t VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                           -1, &insert, NULL) == SQLITE_OK &&
        insert_rows(database, insert, count);
    if (!ok)
        fprintf(stderr, "bare_insert: %s\n", sqlite3_errmsg(database));
    sqlite3_finalize(insert);
    sqlite3_close(database);
    return ok ? 0 : 1;
}
