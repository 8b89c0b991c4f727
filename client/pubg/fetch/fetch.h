// Downloads one match's telemetry, keeps it private, and gives its aggregate.
#pragma once

#include "client/pubg/fetch/pubg_api.h"

#define FETCH_RAW_FOLDER_DEFAULT "pubg-raw"
#define FETCH_RAW_EXTENSION ".telemetry"

// The origin has a match id or a player's name. The raw file appears, as RAW_FOLDER/<match
// id>.telemetry, only if it is whole and valid. The caller releases the result.
json_t *fetch_aggregate(const PubgApi *pubg, MatchOrigin origin, const char *raw_folder,
                        Error *error);
