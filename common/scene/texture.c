#include "common/scene/texture.h"

#include <stddef.h>

const Texture *texture_built_in(const char *name)
{
    (void)name;
    return NULL;
}
