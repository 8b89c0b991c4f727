#include "common/model/camera_rig.h"

#include "common/base/text.h"

bool camera_rig_check_size(const CameraRig *rig, int width, int height, Error *error)
{
    for (int i = 0; i < rig->count; i++)
        if (rig->mounts[i].antialias && (width > ANTIALIAS_SIDE_MAX || height > ANTIALIAS_SIDE_MAX))
            return error_input(error, "antialias takes sides of at most %d pixels, not %dx%d",
                               ANTIALIAS_SIDE_MAX, width, height);
    return true;
}

bool camera_mount_is_at_eye(const CameraMount *mount)
{
    const Camera *pose = &mount->pose;
    return mount->follow == FOLLOW_EYE && vec3_dot(pose->position_cm, pose->position_cm) == 0 &&
           pose->pitch_deg == 0 && pose->yaw_deg == 0 && pose->roll_deg == 0;
}

bool camera_mount_is_recorded_view(const CameraMount *mount, CameraDef episode_lens)
{
    return camera_mount_is_at_eye(mount) && !mount->antialias &&
           camera_or(mount->lens, episode_lens).fov_deg == episode_lens.fov_deg;
}

SensorKey camera_mount_key(const CameraMount *mount, Sensor sensor)
{
    SensorKey key;
    TEXT_FORMAT(key.text, "%s%s%s", mount->name, mount->name[0] ? "." : "", SENSORS[sensor].name);
    return key;
}
