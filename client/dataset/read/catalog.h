// A source's episodes as a database with a store's tables, so that the same SQL serves every
// source.
#pragma once

#include "client/dataset/read/source.h"

// For a store, its own database. For another source, a temporary one with the row of each chosen
// episode, and with its events if asked. A union's has all its episodes unless it has events. Those
// that cannot be read are left out, each with a call of `on_unreadable`. Close it with
// sqlite3_close.
typedef struct CatalogRequest {
    bool with_events;
    void *context;
    void (*on_unreadable)(void *context, const LoadedEpisode *loaded); // may be NULL
    // The user's query or condition on episodes, or NULL. It gets the events if it reads them, and
    // is refused if it reads a table that only a store has.
    const char *query, *condition;
} CatalogRequest;

sqlite3 *catalog_open(const Source *source, CatalogRequest request, Error *error);

// A union's rows, which are read once and then kept. A zeroed one has not been filled.
typedef struct CatalogCache {
    sqlite3 *database;
    StringList unreadable;
} CatalogCache;

void catalog_cache_free(CatalogCache *cache);
