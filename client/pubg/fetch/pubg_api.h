// PUBG's API, and the host that serves its telemetry.
#pragma once

#include "client/pubg/aggregate.h"
#include "client/pubg/fetch/https.h"

#define PUBG_API_KEY_VARIABLE "PUBG_API_KEY"

typedef struct PubgApi {
    Site api, telemetry;
} PubgApi;

// The real service if `mock` is NULL. Otherwise it is "API_PORT,TELEMETRY_PORT,CERTIFICATE", and is
// borrowed. It cannot name a host: a mock is always on 127.0.0.1.
bool pubg_api_choose(PubgApi *pubg, const char *mock, Error *error);

// The caller frees what these two return. The first alone reads the key, and sends it.
char *pubg_api_latest_match_id(const PubgApi *pubg, const MatchOrigin *origin, Error *error);
char *pubg_api_telemetry_url(const PubgApi *pubg, const MatchOrigin *origin, Error *error);

// Writes what is at the origin's URL to the file, as it is sent.
bool pubg_api_download(const PubgApi *pubg, const MatchOrigin *origin, int file, Error *error);

// Checks what pubg_api_latest_match_id needs, without connecting.
bool pubg_api_check_player_search(const char *player_name, Error *error);
