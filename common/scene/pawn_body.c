#include "common/scene/pawn_body.h"

#include "common/base/text.h"
#include "common/scene/snapshot.h"

static const Color BODY_COLOR = {236, 236, 240};

Actor pawn_body_actor(PawnId id, const PawnState *state)
{
    Actor body = {
        .mesh = pawn_mesh(),
        .size_cm = {2 * CAPSULE_RADIUS_CM, 2 * CAPSULE_RADIUS_CM, 2 * CAPSULE_HALF_HEIGHT_CM},
        .material = {BODY_COLOR},
        .flags = ACTOR_PAWN};
    TEXT_FORMAT(body.name, PAWN_NAME_FORMAT, id);
    actor_set_pose(&body, pawn_body_pose(state));
    return body;
}
