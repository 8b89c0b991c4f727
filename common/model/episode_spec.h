// What an episode stores about its own shape: the versions of its rules, its buttons, its
// camera and its observations.
#pragma once

#include "common/base/field.h"
#include "common/model/buttons.h"
#include "common/model/camera.h"
#include "common/model/observations.h"

typedef struct EpisodeSpec {
    int32_t sim_version, render_version; // both 0 in a foreign episode
    ButtonSet buttons;
    CameraDef camera;
    ObservationSet observations;
} EpisodeSpec;

// Converts an EpisodeSpec to and from `episodes.spec`: {"buttons":["use"],"fov_deg":90.0}. The
// versions have columns of their own, so parsing leaves them as they are. It refuses unknown keys,
// which it could not keep. The key "observations" is there only if there are some.
extern const FieldCodec EPISODE_SPEC_CODEC;

// A list of the names of those buttons whose bits are in the mask.
struct json_t *button_set_to_json(const ButtonSet *buttons, uint32_t mask);
// Fails unless it is a list of at most BUTTONS_MAX different, valid names.
bool button_set_from_json(const struct json_t *names, ButtonSet *buttons);

// [{"name":"keys","size":3,"min":0.0,"max":null}], with null for no bound.
struct json_t *observation_set_to_json(const ObservationSet *set);
bool observation_set_from_json(const struct json_t *list, ObservationSet *set);
