// An actor's class, and its number in a `semantic` image. The number is a hash of the name, so it
// is the same in every world, and no table is stored.
#pragma once

#include "common/scene/scene.h"

#define CLASS_SKY 0
#define CLASS_NONE 1 // of an actor that has no class
#define CLASS_NAME_OF_PAWNS "pawn"

// Empty if it has none. A pawn's body stores no class, and has CLASS_NAME_OF_PAWNS.
const char *actor_class_name(const Actor *actor);
// CLASS_NONE for the empty name, and otherwise 2 + XXH3-64(name) % 65534.
uint16_t class_number(const char *name);
