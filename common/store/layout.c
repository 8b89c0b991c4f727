#include "common/store/layout.h"

#include "common/base/text.h"

static const char *const SENSOR_FOLDERS[SENSOR_COUNT] = {"rgb", "depth"};

bool layout_is_episode_id(const char *text)
{
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzTZ0123456789_-";
    return strncmp(text, "episode_", 8) == 0 && text[strspn(text, ALLOWED)] == '\0';
}

Path layout_episode_folder(const char *store, const char *episode_id)
{
    char name[NAME_MAX];
    TEXT_FORMAT(name, STORE_EPISODES "/%s", episode_id);
    return path_join(store, name);
}

Path layout_sensor_folder(const char *store, const char *episode_id, Sensor sensor)
{
    char name[NAME_MAX];
    TEXT_FORMAT(name, STORE_EPISODES "/%s/%s", episode_id, SENSOR_FOLDERS[sensor]);
    return path_join(store, name);
}

Path layout_image(const char *store, const char *episode_id, Sensor sensor, int32_t sim_frame)
{
    char name[NAME_MAX];
    TEXT_FORMAT(name, STORE_EPISODES "/%s/%s/%06d.png", episode_id, SENSOR_FOLDERS[sensor],
                sim_frame);
    return path_join(store, name);
}
