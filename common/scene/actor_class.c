#include "common/scene/actor_class.h"

#include <string.h>

#define FIRST_NAMED_CLASS (CLASS_NONE + 1)

const char *actor_class_name(const Actor *actor)
{
    return actor->flags & ACTOR_PAWN ? CLASS_NAME_OF_PAWNS : actor->class_name;
}

uint16_t class_number(const char *name)
{
    if (!name[0])
        return CLASS_NONE;
    uint64_t hash = hash_bytes(name, strlen(name), 0);
    return (uint16_t)(FIRST_NAMED_CLASS + hash % (UINT16_MAX + 1 - FIRST_NAMED_CLASS));
}
