// The store browser's answers: the page's files, which hold no data, and JSON under /api/.
#pragma once

#include "client/web/store_browser/episode_reader.h"

typedef struct BrowseResponse {
    unsigned status; // of HTTP
    const char *type;
    Bytes body; // the caller frees it
} BrowseResponse;

// Only a caller who `has_key` gets data.
BrowseResponse browse_routes_answer(EpisodeReader *reader, const BrowseRequest *request,
                                    bool has_key);

// In plain text.
BrowseResponse browse_routes_refuse(unsigned status, const char *why);
