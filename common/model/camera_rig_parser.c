// Reads a rig from JSON, or from the values of --camera.
#include <jansson.h>
#include <string.h>

#include "common/base/text.h"
#include "common/model/camera_rig.h"

static const char *const FOLLOW_NAMES[] = {"eye", "chase", "top", NULL};
static const char *const MOUNT_KEYS[] = {"fov_deg",     "follow",       "offset_cm",
                                         "location_cm", "rotation_deg", NULL};
static const char *const RIG_KEYS[] = {"camera", "cameras", "antialias", NULL};

// The member, or NULL if it is absent or null.
static json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool refuse(const char *what, const char *wanted, const json_t *value, Error *error)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    error_set(error, ERROR_INPUT, "%s must be %s, not %.200s", what, wanted, text);
    free(text);
    return false;
}

static bool check_keys(json_t *object, const char *what, const char *const *known, Error *error)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (text_index(known, json_object_iter_key(at)) >= 0)
            continue;
        char choices[128];
        text_alternatives(choices, sizeof choices, known);
        return error_input(error, "%s has no key '%.64s'. It takes %s", what,
                           json_object_iter_key(at), choices);
    }
    return true;
}

// Leaves the vector as it is if the key is absent.
static bool read_vector(const json_t *object, const char *key, const char *axes, Vec3 *vector,
                        Error *error)
{
    json_t *value = member(object, key);
    if (!value)
        return true;
    if (json_unpack(value, "[FFF!]", &vector->x, &vector->y, &vector->z) == 0 &&
        greater(greater(fabs(vector->x), fabs(vector->y)), fabs(vector->z)) <=
            CAMERA_COORDINATE_MAX)
        return true;
    char wanted[96];
    TEXT_FORMAT(wanted, "three numbers (%s), each within %.0f of zero", axes,
                CAMERA_COORDINATE_MAX);
    return refuse(key, wanted, value, error);
}

static bool read_follow(const json_t *value, CameraMount *mount, Error *error)
{
    int index = json_is_string(value) ? text_index(FOLLOW_NAMES, json_string_value(value)) : -1;
    if (index < 0)
        return refuse("follow", "eye, chase or top", value, error);
    mount->follow = (CameraFollow)index;
    return true;
}

static bool read_lens(const json_t *value, CameraMount *mount, Error *error)
{
    char wanted[64];
    TEXT_FORMAT(wanted, "from %d to %d degrees", CAMERA_FOV_MIN_DEG, CAMERA_FOV_MAX_DEG);
    mount->lens.fov_deg = json_number_value(value);
    return camera_is_possible(mount->lens) || refuse("fov_deg", wanted, value, error);
}

static bool read_mount(json_t *value, CameraMount *mount, Error *error)
{
    if (json_is_string(value) && text_index(FOLLOW_NAMES, json_string_value(value)) >= 0)
        return read_follow(value, mount, error);
    if (!json_is_object(value))
        return refuse("camera", "eye, chase, top, or a dict such as {\"fov_deg\": 60}", value,
                      error);
    const json_t *fov = json_object_get(value, "fov_deg"), *follow = member(value, "follow");
    if (member(value, "location_cm")) {
        if (follow || member(value, "offset_cm"))
            return error_input(error, "location_cm fixes a camera in the world, so leave out %s",
                               follow ? "follow" : "offset_cm");
        mount->follow = FOLLOW_NOTHING;
    }
    Vec3 position_cm = {0}, angles_deg = {0};
    if (!check_keys(value, "camera", MOUNT_KEYS, error) || (fov && !read_lens(fov, mount, error)) ||
        (follow && !read_follow(follow, mount, error)) ||
        !read_vector(value, "offset_cm", "forward, right, up", &position_cm, error) ||
        !read_vector(value, "location_cm", "x, y, z", &position_cm, error) ||
        !read_vector(value, "rotation_deg", "pitch, yaw, roll", &angles_deg, error))
        return false;
    mount->pose = (Camera){position_cm, angles_deg.x, angles_deg.y, angles_deg.z};
    return true;
}

static bool add_named_mount(CameraRig *rig, const char *name, json_t *value, Error *error)
{
    if (!text_is_identifier(name, CAMERA_NAME_SIZE))
        return error_input(error,
                           "a camera's name is a lower-case letter and up to %d more such letters, "
                           "digits and underscores, not '%.64s'",
                           CAMERA_NAME_SIZE - 2, name);
    for (int i = 0; i < rig->count; i++)
        if (text_equal(rig->mounts[i].name, name))
            return error_input(error, "two cameras are named '%s'", name);
    if (rig->count == RIG_CAMERAS_MAX)
        return error_input(error, "a rig has at most %d cameras", RIG_CAMERAS_MAX);
    CameraMount *mount = &rig->mounts[rig->count++];
    TEXT_COPY(mount->name, name);
    return read_mount(value, mount, error) ||
           error_input(error, "camera '%s': %s", name, error->message);
}

static bool read_named_mounts(json_t *cameras, CameraRig *rig, Error *error)
{
    if (!json_is_object(cameras))
        return refuse("cameras", "a dict from names to cameras", cameras, error);
    if (json_object_size(cameras) == 0)
        return error_input(error, "cameras has no camera. Name at least one, or leave it out");
    rig->count = 0;
    for (void *at = json_object_iter(cameras); at; at = json_object_iter_next(cameras, at))
        if (!add_named_mount(rig, json_object_iter_key(at), json_object_iter_value(at), error))
            return false;
    return true;
}

static bool read_rig(json_t *object, CameraRig *rig, Error *error)
{
    if (!json_is_object(object))
        return refuse("a rig", "a JSON object", object, error);
    json_t *camera = member(object, "camera"), *cameras = member(object, "cameras");
    const json_t *antialias = member(object, "antialias");
    if (camera && cameras)
        return error_input(error, "give either camera or cameras, not both");
    if (antialias && !json_is_boolean(antialias))
        return refuse("antialias", "true or false", antialias, error);
    if (!check_keys(object, "a rig", RIG_KEYS, error) ||
        (camera && !read_mount(camera, &rig->mounts[0], error)) ||
        (cameras && !read_named_mounts(cameras, rig, error)))
        return false;
    for (int i = 0; i < rig->count; i++)
        rig->mounts[i].antialias = json_is_true(antialias);
    return true;
}

static json_t *load(const char *text, const char *what, Error *error)
{
    json_error_t problem;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        error_set(error, ERROR_INPUT, "%s is not valid JSON: %s", what, problem.text);
    return value;
}

bool camera_rig_parse(const char *json, CameraRig *rig, Error *error)
{
    *rig = CAMERA_RIG_DEFAULT;
    if (!json)
        return true;
    json_t *object = load(json, "the rig", error);
    bool ok = object && read_rig(object, rig, error);
    json_decref(object);
    return ok;
}

static json_t *load_view(const char *view, Error *error)
{
    if (text_index(FOLLOW_NAMES, view) >= 0)
        return json_string(view);
    if (strchr(view, '{'))
        return load(view, "--camera", error);
    error_set(error, ERROR_INPUT,
              "--camera takes eye, chase, top, or JSON such as '{\"offset_cm\": [0, 6, 0]}', not "
              "'%.64s'",
              view);
    return NULL;
}

bool camera_rig_parse_arguments(const char *const *arguments, CameraRig *rig, Error *error)
{
    *rig = (CameraRig){0};
    for (const char *const *argument = arguments; *argument; argument++) {
        size_t length = strcspn(*argument, "={");
        bool is_named = (*argument)[length] == '=';
        if (!is_named && arguments[1])
            return error_input(error, "give each of several cameras a name: --camera NAME=VIEW");
        char name[2 * CAMERA_NAME_SIZE];
        TEXT_FORMAT(name, "%.*s", (int)length, *argument);
        json_t *view = load_view(is_named ? *argument + length + 1 : *argument, error);
        bool ok = view && (is_named ? add_named_mount(rig, name, view, error)
                                    : read_mount(view, &rig->mounts[0], error));
        json_decref(view);
        if (!ok)
            return false;
    }
    rig->count = rig->count > 0 ? rig->count : 1;
    return true;
}
