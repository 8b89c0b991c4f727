// Lights as scripts see them: the keys that SpawnLight and SetLight share.
#pragma once

#include "common/script/api/arg_check.h"

// A list of keys that starts with these can be given to light_apply.
#define LIGHT_KEY_NAMES "Color", "Intensity", "Radius", "Direction", "Angle", "On"

typedef enum LightKey {
    LIGHT_KEY_COLOR,
    LIGHT_KEY_INTENSITY,
    LIGHT_KEY_RADIUS,
    LIGHT_KEY_DIRECTION,
    LIGHT_KEY_ANGLE,
    LIGHT_KEY_ON,
    LIGHT_KEY_COUNT,
} LightKey;

// A white point light that is switched on.
Actor light_default(Vec3 location_cm);
// Changes the light's colour, settings and rotation by the keys that are given.
void light_apply(const Keys *keys, Actor *actor);

// An actor's GetLight and SetLight.
int light_get(lua_State *lua);
int light_set(lua_State *lua);
