// The anonymous aggregate of one PUBG match's telemetry (docs/reference/reports.md).
#pragma once

#include <jansson.h>

#include "common/base/error.h"

#define AGGREGATE_SCHEMA_VERSION 1
#define AGGREGATE_DATASET "pubg_telemetry_aggregate"

#define PLATFORM_DEFAULT "steam"

// Where telemetry came from. Only the platform appears in the aggregate as it is.
typedef struct MatchOrigin {
    const char *platform, *match_id;
    const char *player_name, *url; // or NULL
} MatchOrigin;

// Whether the text can be a platform or a match id. Such text is safe in a URL and as a file's
// name.
bool match_origin_is_identifier(const char *text);

// Checks the platform, and the match id if there is one.
bool telemetry_origin_check(const MatchOrigin *origin, Error *error);

// Reads plain or gzipped telemetry. Errors call the file `shown`. The caller releases the result.
json_t *aggregate_of_file(const char *path, const char *shown, const MatchOrigin *origin,
                          Error *error);
