// A source's episodes as a database with a store's tables, so that the same SQL serves every
// source.
#pragma once

#include "client/dataset/read/source.h"

// For a store, its own database. For another source, a temporary one with the row of each chosen
// episode, and with its events if asked. Those that cannot be read are left out, each with a call
// of `on_unreadable`. Close it with sqlite3_close.
typedef struct CatalogRequest {
    bool with_events;
    void *context;
    void (*on_unreadable)(void *context, const LoadedEpisode *loaded);
} CatalogRequest;

sqlite3 *catalog_open(const Source *source, CatalogRequest request, Error *error);
