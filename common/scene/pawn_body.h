// The actor that shows a pawn to others, and its size.
#pragma once

#include "common/model/pawn.h"
#include "common/scene/scene.h"

#define CAPSULE_RADIUS_CM 34.0
#define CAPSULE_HALF_HEIGHT_CM 96.0

#define PAWN_NAME_FORMAT "pawn_%d" // of its body

// Not yet visible, and with no id.
Actor pawn_body_actor(PawnId id, const PawnState *state);
