// A request to the store browser, apart from how it arrived.
#pragma once

#include <jansson.h>

#include "common/base/error.h"

typedef struct BrowseRequest {
    const char *path;
    json_t *parameters; // of the query string: an object of strings

    // Whether the page has stopped waiting for the answer.
    bool (*is_abandoned)(void *context);
    void *context;
} BrowseRequest;

// NULL if it is absent or empty.
const char *browse_request_text(const BrowseRequest *request, const char *name);

// Leaves `value` as it is if the parameter is absent.
bool browse_request_integer(const BrowseRequest *request, const char *name, int64_t min,
                            int64_t max, int64_t *value, Error *error);
