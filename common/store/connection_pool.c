#include "common/store/connection_pool.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/base/text.h"
#include "common/store/lock.h"
#include "common/store/store.h"

typedef struct CachedStatement {
    const char *sql;
    Statement *statement;
} CachedStatement;

struct StoreConnection {
    ConnectionPool *pool;
    sqlite3 *database;
    Array(CachedStatement) statements;
    bool has_format_1_views, owns_transaction;
    int format;
};

struct ConnectionPool {
    atomic_int references;
    char *store;      // NULL if it wraps a connection
    sqlite3 *wrapped; // NULL if it opens its own
};

// The idle connections of all pools, least recently used first. Each holds three files open, and a
// process may read any number of stores.
#define IDLE_CONNECTIONS_MAX 32

static struct {
    pthread_mutex_t mutex;
    StoreConnection *items[IDLE_CONNECTIONS_MAX];
    size_t count;
} idle = {PTHREAD_MUTEX_INITIALIZER};

static void lock_idle(void)
{
    pthread_mutex_lock(&idle.mutex);
}

static void unlock_idle(void)
{
    pthread_mutex_unlock(&idle.mutex);
}

static void lock_across_forks(void)
{
    pthread_atfork(lock_idle, unlock_idle, unlock_idle);
}

static ConnectionPool *pool_new(void)
{
    ConnectionPool *pool = memory_new(1, sizeof *pool);
    atomic_init(&pool->references, 1);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, lock_across_forks);
    return pool;
}

static StoreConnection *connection_open(ConnectionPool *pool, Error *error)
{
    sqlite3 *database = pool->wrapped ? pool->wrapped : store_open_for_reading(pool->store, error);
    if (!database)
        return NULL;
    // In KiB. Rows are mostly read once, and the kernel caches the file too.
    if (!pool->wrapped)
        sqlite3_exec(database, "PRAGMA cache_size = -2048", NULL, NULL, NULL);
    StoreConnection *connection = memory_new(1, sizeof *connection);
    *connection = (StoreConnection){pool, database};
    sqlite3_stmt *probe = NULL;
    connection->has_format_1_views =
        sqlite3_prepare_v2(database, "SELECT 1 FROM temp.episodes", -1, &probe, NULL) == SQLITE_OK;
    sqlite3_finalize(probe);
    return connection;
}

static void connection_close(StoreConnection *connection)
{
    array_for_each (cached, &connection->statements) {
        statement_finalize(cached->statement);
        free(cached->statement);
    }
    array_free(&connection->statements);
    if (connection->owns_transaction && !sqlite3_get_autocommit(connection->database))
        sqlite3_exec(connection->database, "ROLLBACK", NULL, NULL, NULL);
    if (!connection->pool->wrapped)
        sqlite3_close(connection->database);
    free(connection);
}

// The lock is held.
static StoreConnection *remove_idle(size_t index)
{
    StoreConnection *connection = idle.items[index];
    for (idle.count--; index < idle.count; index++)
        idle.items[index] = idle.items[index + 1];
    return connection;
}

static void add_idle(StoreConnection *connection)
{
    lock_idle();
    if (idle.count == IDLE_CONNECTIONS_MAX)
        connection_close(remove_idle(0));
    idle.items[idle.count++] = connection;
    unlock_idle();
}

// Returns NULL if the pool has none.
static StoreConnection *take_idle(const ConnectionPool *pool)
{
    if (pool->wrapped)
        return NULL;
    StoreConnection *connection = NULL;
    lock_idle();
    for (size_t i = idle.count; !connection && i-- > 0;)
        if (idle.items[i]->pool == pool)
            connection = remove_idle(i);
    unlock_idle();
    return connection;
}

ConnectionPool *connection_pool_open(const char *store, Error *error)
{
    ConnectionPool *pool = pool_new();
    pool->store = text_duplicate(store);
    StoreConnection *first = connection_open(pool, error);
    if (!first) {
        connection_pool_release(pool);
        return NULL;
    }
    add_idle(first);
    return pool;
}

ConnectionPool *connection_pool_wrap(sqlite3 *database)
{
    ConnectionPool *pool = pool_new();
    pool->wrapped = database;
    return pool;
}

ConnectionPool *connection_pool_retain(ConnectionPool *pool)
{
    atomic_fetch_add(&pool->references, 1);
    return pool;
}

void connection_pool_release(ConnectionPool *pool)
{
    if (!pool || atomic_fetch_sub(&pool->references, 1) > 1)
        return;
    connection_pool_close_idle(pool);
    free(pool->store);
    free(pool);
}

void connection_pool_close_idle(ConnectionPool *pool)
{
    for (StoreConnection *connection; (connection = take_idle(pool));)
        connection_close(connection);
}

static bool run(StoreConnection *connection, const char *sql, Error *error)
{
    Statement *statement = connection_statement(connection, sql, NULL, error);
    return statement && statement_run(statement, NULL, error);
}

// A connection sees an older format through views of its own, so it is of no use after a migration.
static bool begin(StoreConnection *connection, Error *error)
{
    connection->owns_transaction = sqlite3_get_autocommit(connection->database);
    if (connection->owns_transaction && !run(connection, "BEGIN", error))
        return false;
    Statement *query = connection_statement(connection, "PRAGMA user_version", NULL, error);
    if (!query || !statement_next(query, NULL, error))
        return false;
    connection->format = sqlite3_column_int(query->handle, 0);
    return (connection->format == 1) == connection->has_format_1_views ||
           error_failed(error, "the store was upgraded while it was being opened. Try again");
}

StoreConnection *connection_borrow(ConnectionPool *pool, Error *error)
{
    // A daemon may have started since the connection was opened.
    if (pool->store && !host_check(pool->store, error))
        return NULL;
    StoreConnection *connection = take_idle(pool);
    if (connection && begin(connection, error))
        return connection;
    if (connection)
        connection_close(connection);
    connection = connection_open(pool, error);
    if (connection && !begin(connection, error)) {
        connection_close(connection);
        return NULL;
    }
    return connection;
}

void connection_return(StoreConnection *connection)
{
    array_for_each (cached, &connection->statements)
        sqlite3_reset(cached->statement->handle);
    bool has_ended = connection->owns_transaction && run(connection, "ROLLBACK", &(Error){0});
    ConnectionPool *pool = connection->pool;
    if (pool->wrapped || !has_ended) {
        connection_close(connection);
        return;
    }
    add_idle(connection);
}

sqlite3 *connection_database(const StoreConnection *connection)
{
    return connection->database;
}

int connection_format(const StoreConnection *connection)
{
    return connection->format;
}

Statement *connection_statement(StoreConnection *connection, const char *sql, const Field *fields,
                                Error *error)
{
    array_for_each (cached, &connection->statements) {
        if (cached->sql == sql) {
            sqlite3_reset(cached->statement->handle);
            return cached->statement;
        }
    }
    Statement statement;
    if (!statement_prepare(&statement, connection->database, sql, fields, error)) {
        statement_finalize(&statement);
        return NULL;
    }
    CachedStatement cached = {sql, memory_new(1, sizeof statement)};
    *cached.statement = statement;
    array_push(&connection->statements, cached);
    return cached.statement;
}
