// A thread-safe, reference-counted pool of connections that read one store. Each borrower gets one
// short transaction, so that its rows belong together and a daemon's log does not grow.
#pragma once

#include "common/store/statement.h"

typedef struct ConnectionPool ConnectionPool;
typedef struct StoreConnection StoreConnection;

// Opens the first connection, and fails as store_open_for_reading does. The caller has one
// reference.
ConnectionPool *connection_pool_open(const char *store, Error *error);

// A pool of just this connection, for its own thread. It may be inside a transaction. The pool
// keeps no statement on it between borrowers, and does not close it.
ConnectionPool *connection_pool_wrap(sqlite3 *database);

ConnectionPool *connection_pool_retain(ConnectionPool *pool);
// Takes NULL too.
void connection_pool_release(ConnectionPool *pool);

// Connections must not cross a fork. The next borrower opens another.
void connection_pool_close_idle(ConnectionPool *pool);

// Begins a transaction, which lasts until the connection is returned.
StoreConnection *connection_borrow(ConnectionPool *pool, Error *error);
void connection_return(StoreConnection *connection);

sqlite3 *connection_database(const StoreConnection *connection);

// The store's format, as of this transaction.
int connection_format(const StoreConnection *connection);

// The connection owns the statement, and keeps it prepared for the next borrower. `sql` must be a
// string literal. Returns NULL if it fails.
Statement *connection_statement(StoreConnection *connection, const char *sql, const Field *fields,
                                Error *error);
