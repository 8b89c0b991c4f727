#include "common/model/episode_spec.h"

#include <jansson.h>

#include "common/base/text.h"

#define DEFAULT_JSON "{\"buttons\":[],\"fov_deg\":90.0}"

_Static_assert((BUTTON_NAME_SIZE + 3) * BUTTONS_MAX + 64 <= FIELD_CODEC_TEXT_SIZE,
               "every spec fits");

static FieldText format_spec(const void *value)
{
    const EpisodeSpec *spec = value;
    FieldText json = {DEFAULT_JSON};
    if (spec->buttons.count == 0 && spec->camera.fov_deg == CAMERA_FOV_DEFAULT_DEG)
        return json;
    json_t *names = button_set_to_json(&spec->buttons, BUTTONS_ALL);
    json_t *object = json_pack("{so sf}", "buttons", names, "fov_deg", spec->camera.fov_deg);
    size_t length = json_dumpb(object, json.text, sizeof json.text - 1, JSON_COMPACT);
    json.text[length < sizeof json.text ? length : 0] = '\0';
    json_decref(object);
    return json;
}

json_t *button_set_to_json(const ButtonSet *buttons, uint32_t mask)
{
    json_t *names = json_array();
    for (int i = 0; i < buttons->count; i++)
        if (mask >> i & 1)
            json_array_append_new(names, json_string(buttons->items[i].name));
    return names;
}

bool button_set_from_json(const json_t *names, ButtonSet *buttons)
{
    *buttons = (ButtonSet){0};
    if (!json_is_array(names) || json_array_size(names) > BUTTONS_MAX)
        return false;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name || strlen(name) != json_string_length(json_array_get(names, i)) ||
            !button_name_is_valid(name) || button_set_find(buttons, name) >= 0 ||
            !TEXT_COPY(buttons->items[i].name, name))
            return false;
        buttons->count++;
    }
    return true;
}

static bool parse_spec(const char *text, void *value)
{
    EpisodeSpec *spec = value;
    spec->buttons = (ButtonSet){0};
    spec->camera = (CameraDef){CAMERA_FOV_DEFAULT_DEG};
    // Nearly every row has this text, and readers list rows by the million.
    if (text_equal(text, DEFAULT_JSON))
        return true;
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, NULL), *names;
    double *fov_deg = &spec->camera.fov_deg;
    bool ok = json_unpack(object, "{so sF !}", "buttons", &names, "fov_deg", fov_deg) == 0 &&
              camera_is_possible(spec->camera) && button_set_from_json(names, &spec->buttons);
    json_decref(object);
    return ok;
}

const FieldCodec EPISODE_SPEC_CODEC = {format_spec, parse_spec, DEFAULT_JSON};
