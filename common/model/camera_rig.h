// The cameras that a user asks for, and their one parser. docs/reference/images.md describes each
// key.
#pragma once

#include "common/model/camera.h"
#include "common/model/sensor.h"

#define RIG_CAMERAS_MAX 16
#define CAMERA_NAME_SIZE 32
#define CAMERA_COORDINATE_MAX 1e7 // of an offset, a location or a rotation
// An antialiased image is drawn at twice its size or more.
#define ANTIALIAS_SIDE_MAX (IMAGE_SIDE_MAX / 2)

typedef enum CameraFollow {
    FOLLOW_EYE,
    FOLLOW_CHASE,
    FOLLOW_TOP,
    FOLLOW_NOTHING, // it is fixed in the world
} CameraFollow;

// One camera. A zeroed one is the pawn's eye, with the episode's lens.
typedef struct CameraMount {
    char name[CAMERA_NAME_SIZE]; // an identifier; empty only if it is its rig's one camera
    CameraDef lens;              // zero for the episode's
    CameraFollow follow;
    // Its pose in the axes of the view that it follows, or in the world's if it is fixed.
    Camera pose;
    bool antialias;
} CameraMount;

typedef struct CameraRig {
    int count; // at least 1
    CameraMount mounts[RIG_CAMERAS_MAX];
} CameraRig;

#define CAMERA_RIG_DEFAULT ((CameraRig){.count = 1})

// Reads a JSON object with any of "camera", "cameras" and "antialias", as Python takes them. NULL
// gives the default.
bool camera_rig_parse(const char *json, CameraRig *rig, Error *error);
// Reads the values of --camera, up to a NULL. Each is [NAME=]VIEW, where VIEW is eye, chase, top or
// a JSON object. None gives the default.
bool camera_rig_parse_arguments(const char *const *arguments, CameraRig *rig, Error *error);
// Fails if the rig cannot draw images of that size.
bool camera_rig_check_size(const CameraRig *rig, int width, int height, Error *error);

// Whether it is placed and turned as the pawn's eye is, whatever its lens.
bool camera_mount_is_at_eye(const CameraMount *mount);
// Whether it draws the very images that an episode with that lens records.
bool camera_mount_is_recorded_view(const CameraMount *mount, CameraDef episode_lens);

typedef struct SensorKey {
    char text[CAMERA_NAME_SIZE + 32];
} SensorKey;

// "left.rgb", or "rgb" for a camera with no name.
SensorKey camera_mount_key(const CameraMount *mount, Sensor sensor);
