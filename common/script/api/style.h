// How an actor looks and what it blocks: the keys that SetStyle and the spawn functions share.
#pragma once

#include "common/script/api/arg_check.h"

// A list of keys that starts with these can be given to style_apply.
#define STYLE_KEY_NAMES                                                                  \
    "Color", "Texture", "TextureSize", "Checker", "Solid", "BlocksPawns", "BlocksShots", \
        "Visible", "CastsShadow", "ReceivesShadow"

typedef enum StyleKey {
    KEY_COLOR,
    KEY_TEXTURE,
    KEY_TEXTURE_SIZE,
    KEY_CHECKER,
    KEY_SOLID,
    KEY_BLOCKS_PAWNS,
    KEY_BLOCKS_SHOTS,
    KEY_VISIBLE,
    KEY_CASTS_SHADOW,
    KEY_RECEIVES_SHADOW,
    STYLE_KEY_COUNT,
} StyleKey;

// Changes the actor's material and flags by the keys that are given.
void style_apply(const Keys *keys, Actor *actor);

// The same for the key Emissive, which version 1 lacks. Call it after style_apply.
void style_apply_emissive(const Keys *keys, int key, Actor *actor);

// As {red, green, blue}.
void style_push_color(lua_State *lua, Color color);

// An actor's GetStyle and SetStyle.
int style_get(lua_State *lua);
int style_set(lua_State *lua);
