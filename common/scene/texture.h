// Pictures that cover surfaces. A texture never changes, and many actors may share it.
#pragma once

#include <stdint.h>

typedef struct Texture {
    const char *name; // how a scene refers to it
    int32_t width, height;
    const uint8_t *rgb; // from the top row down
} Texture;

// Returns NULL if no built-in texture has the name.
const Texture *texture_built_in(const char *name);
