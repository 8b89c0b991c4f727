#include "common/model/episode_spec.h"

#include <jansson.h>
#include <math.h>

#include "common/base/text.h"

#define DEFAULT_JSON "{\"buttons\":[],\"fov_deg\":90.0}"

_Static_assert((BUTTON_NAME_SIZE + 3) * BUTTONS_MAX +
                       (OBSERVATION_NAME_SIZE + 96) * OBSERVATIONS_MAX + 96 <=
                   FIELD_CODEC_TEXT_SIZE,
               "every spec fits");

static FieldText format_spec(const void *value)
{
    const EpisodeSpec *spec = value;
    FieldText json = {DEFAULT_JSON};
    if (spec->buttons.count == 0 && spec->observations.count == 0 &&
        spec->camera.fov_deg == CAMERA_FOV_DEFAULT_DEG)
        return json;
    json_t *names = button_set_to_json(&spec->buttons, BUTTONS_ALL);
    json_t *object = json_pack("{so sf}", "buttons", names, "fov_deg", spec->camera.fov_deg);
    if (spec->observations.count > 0)
        json_object_set_new(object, "observations", observation_set_to_json(&spec->observations));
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

static json_t *bound_to_json(float bound)
{
    return isinf(bound) ? json_null() : json_real(bound);
}

json_t *observation_set_to_json(const ObservationSet *set)
{
    json_t *list = json_array();
    for (const ObservationDef *def = set->items; def < set->items + set->count; def++)
        json_array_append_new(list, json_pack("{ss si so so}", "name", def->name, "size", def->size,
                                              "min", bound_to_json(def->min), "max",
                                              bound_to_json(def->max)));
    return list;
}

// NaN for what is no bound.
static double bound_from_json(const json_t *bound, double absent)
{
    return json_is_null(bound) ? absent : json_is_number(bound) ? json_number_value(bound) : NAN;
}

bool observation_set_from_json(const json_t *list, ObservationSet *set)
{
    *set = (ObservationSet){0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name;
        json_int_t size;
        json_t *min, *max;
        Error error;
        if (json_unpack(json_array_get(list, i), "{ss sI so so !}", "name", &name, "size", &size,
                        "min", &min, "max", &max) != 0 ||
            !observation_set_add(set, name, size, bound_from_json(min, -INFINITY),
                                 bound_from_json(max, INFINITY), &error))
            return false;
    }
    return json_is_array(list);
}

static bool parse_spec(const char *text, void *value)
{
    EpisodeSpec *spec = value;
    spec->buttons = (ButtonSet){0};
    spec->observations = (ObservationSet){0};
    spec->camera = (CameraDef){CAMERA_FOV_DEFAULT_DEG};
    // Nearly every row has this text, and readers list rows by the million.
    if (text_equal(text, DEFAULT_JSON))
        return true;
    json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, NULL), *names, *observations = NULL;
    double *fov_deg = &spec->camera.fov_deg;
    bool ok = json_unpack(object, "{so sF s?o !}", "buttons", &names, "fov_deg", fov_deg,
                          "observations", &observations) == 0 &&
              camera_is_possible(spec->camera) && button_set_from_json(names, &spec->buttons) &&
              (!observations || observation_set_from_json(observations, &spec->observations));
    json_decref(object);
    return ok;
}

const FieldCodec EPISODE_SPEC_CODEC = {format_spec, parse_spec, DEFAULT_JSON};
