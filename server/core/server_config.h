// The settings that every part of the server reads.
#pragma once

#include "server/core/scenario.h"

typedef struct ServerConfig {
    // For clients that leave the choice to the server.
    const Scenario *scenario;
    char params[SETTINGS_SIZE]; // for that scenario alone
    CaptureSettings capture;    // all zero if this server draws no images
    CameraDef camera;           // zero for CAMERA_DEFAULT
    char tag[TAG_SIZE];

    bool unrecorded; // there is no store

    int max_seats; // playing at once
    int grace_s;
    int stall_timeout_s; // for which one seat may hold up a lockstep match
} ServerConfig;
