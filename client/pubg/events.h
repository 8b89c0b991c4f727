// Reads a JSON array of events, one at a time, in bounded memory. An event that is too large to
// hold is read in pieces, and only the members that the reader asks for are put together again.
#pragma once

#include <jansson.h>

#include "client/pubg/gzip_reader.h"

typedef struct EventReader {
    void *context;
    // What `take` looks at, in an event or in an object directly inside it. NULL-terminated.
    const char *const *keys;
    // Sees every event whole, or else each of its pieces. `key` is "" for a piece that has none.
    void (*see)(void *context, const char *key, json_t *piece);
    bool (*take)(void *context, const json_t *event, Error *error);
} EventReader;

// Reads to the end of the file. A fault in it is ERROR_INPUT, with the byte offset.
bool events_read(GzipReader *gzip, const EventReader *reader, Error *error);
