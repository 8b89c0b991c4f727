// Where things are in a store's folder.
#pragma once

#include "common/base/files.h"
#include "common/model/sensor.h"

#define STORE_DATABASE "simtrace.db"
#define STORE_WAL STORE_DATABASE "-wal"
#define STORE_SHM STORE_DATABASE "-shm"
#define STORE_LOCK "simtrace.lock"
#define STORE_HOST "simtrace.host"
#define STORE_CONTROL_SOCKET "control.sock"
#define STORE_INVITES "invites.json"
#define STORE_LOG "simtraced.log"     // of a private daemon
#define STORE_WEB_URL "web.url"       // of the latest gateway
#define STORE_BROWSE_URL "browse.url" // of that gateway's store browser, with its key
#define STORE_EPISODES "episodes"
#define STORE_ORPHANS "orphaned"
#define STORE_INCOMING "incoming"

// Whether the text could be an episode's id, and so is safe as a folder's name.
bool layout_is_episode_id(const char *text);

// An image's path within its episode's folder: rgb/000042.png.
typedef struct ImageName {
    char text[48];
} ImageName;

ImageName layout_image_name(Sensor sensor, int32_t sim_frame);
// Whether that gives the name, for some sensor and frame.
bool layout_is_image_name(const char *name);

Path layout_episode_folder(const char *store, const char *episode_id);
Path layout_sensor_folder(const char *store, const char *episode_id, Sensor sensor);
Path layout_image(const char *store, const char *episode_id, Sensor sensor, int32_t sim_frame);
