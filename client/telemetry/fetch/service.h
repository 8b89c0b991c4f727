// PUBG's API, and the host that serves its telemetry.
#pragma once

#include "client/telemetry/aggregate.h"
#include "client/telemetry/fetch/https.h"

#define SERVICE_KEY_VARIABLE "PUBG_API_KEY"

typedef struct Service {
    Site api, telemetry;
} Service;

// The real service if `mock` is NULL. Otherwise it is "API_PORT,TELEMETRY_PORT,CERTIFICATE", and is
// borrowed. It cannot name a host: a mock is always on 127.0.0.1.
bool service_choose(Service *service, const char *mock, Error *error);

// The caller frees what these two return. The first alone reads the key, and sends it.
char *service_latest_match_id(const Service *service, const Origin *origin, Error *error);
char *service_telemetry_url(const Service *service, const Origin *origin, Error *error);

// Writes what is at the origin's URL to the file, as it is sent.
bool service_download(const Service *service, const Origin *origin, int file, Error *error);

// Checks what service_latest_match_id needs, without connecting.
bool service_check_player_search(const char *player_name, Error *error);
