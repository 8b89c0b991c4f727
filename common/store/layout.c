#include "common/store/layout.h"

#include "common/base/text.h"

bool layout_is_episode_id(const char *text)
{
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    return strncmp(text, "episode_", 8) == 0 && text[strspn(text, ALLOWED)] == '\0';
}

ImageName layout_image_name(Sensor sensor, int32_t sim_frame)
{
    ImageName name;
    TEXT_FORMAT(name.text, "%s/%06d.%s", SENSORS[sensor].name, sim_frame, sensor_extension(sensor));
    return name;
}

bool layout_is_image_name(const char *name)
{
    const char *slash = strchr(name, '/');
    long frame = slash ? strtol(slash + 1, NULL, 10) : -1;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT && frame >= 0 && frame <= INT32_MAX; sensor++)
        if (text_equal(name, layout_image_name(sensor, (int32_t)frame).text))
            return true;
    return false;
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
    TEXT_FORMAT(name, STORE_EPISODES "/%s/%s", episode_id, SENSORS[sensor].name);
    return path_join(store, name);
}

Path layout_image(const char *store, const char *episode_id, Sensor sensor, int32_t sim_frame)
{
    char name[NAME_MAX];
    TEXT_FORMAT(name, STORE_EPISODES "/%s/%s", episode_id,
                layout_image_name(sensor, sim_frame).text);
    return path_join(store, name);
}
