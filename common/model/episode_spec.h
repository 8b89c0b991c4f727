// What an episode stores about its own shape: the versions of its rules, its buttons and its
// camera.
#pragma once

#include "common/base/field.h"
#include "common/model/camera.h"

#define BUTTONS_MAX 16
// Buffer sizes, with the terminator.
#define BUTTON_NAME_SIZE 32
#define BUTTON_KEY_SIZE 16
#define BUTTON_HELP_SIZE 64

// A button that a scenario declares. Only its name is stored: the key and the help are for a live
// player, and are empty in an episode that has been read back.
typedef struct ButtonDef {
    char name[BUTTON_NAME_SIZE];
    char key[BUTTON_KEY_SIZE];
    char help[BUTTON_HELP_SIZE];
} ButtonDef;

// A button's index is its bit in a mask of buttons.
typedef struct ButtonSet {
    int32_t count;
    ButtonDef items[BUTTONS_MAX];
} ButtonSet;

typedef struct EpisodeSpec {
    int32_t sim_version, render_version; // both 0 in a foreign episode
    ButtonSet buttons;
    CameraDef camera;
} EpisodeSpec;

// Converts an EpisodeSpec to and from `episodes.spec`: {"buttons":["use"],"fov_deg":90.0}. The
// versions have columns of their own, so parsing leaves them as they are. It refuses unknown keys,
// which it could not keep.
extern const FieldCodec EPISODE_SPEC_CODEC;

// Returns the button's index, or -1.
static inline int button_set_find(const ButtonSet *buttons, const char *name)
{
    for (int i = 0; i < buttons->count; i++)
        if (strcmp(buttons->items[i].name, name) == 0)
            return i;
    return -1;
}
