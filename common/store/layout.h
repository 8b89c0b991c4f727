// Where things are in a store's folder.
#pragma once

#include "common/base/files.h"

#define STORE_DATABASE "simtrace.db"
#define STORE_LOCK "simtrace.lock"
#define STORE_CONTROL_SOCKET "control.sock"
#define STORE_LOG "simtraced.log" // of a private daemon
#define STORE_EPISODES "episodes"
#define STORE_ORPHANS "orphaned"

typedef enum Sensor {
    SENSOR_RGB,
    SENSOR_DEPTH,
    SENSOR_COUNT,
} Sensor;

// Whether the text could be an episode's id, and so is safe as a folder's name.
bool layout_is_episode_id(const char *text);

Path layout_episode_folder(const char *store, const char *episode_id);
Path layout_sensor_folder(const char *store, const char *episode_id, Sensor sensor);
Path layout_image(const char *store, const char *episode_id, Sensor sensor, int32_t sim_frame);
