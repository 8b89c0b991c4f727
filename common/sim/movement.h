// How an action moves a pawn. This depends on the scene and the pawn alone, so that a client can
// predict with the very code that the server runs.
#pragma once

#include "common/model/action.h"
#include "common/scene/snapshot.h"

#define TOP_SPEED_CM_S 600.0

// Advances the pawn by one frame. Returns whether something other than the ground blocked it.
bool movement_step(const Scene *scene, PawnState *pawn, const Action *action);

// The level velocity that the action would give the pawn in this frame if nothing were in its way.
Vec3 movement_wished_velocity(const PawnState *pawn, const Action *action);

// A move can end beyond SCENE_LENGTH_MAX_CM, or in NaN against an actor of absurd size, and neither
// can be sent or stored. Such a move is undone and the pawn stopped. Returns whether it was.
bool movement_undo_if_invalid(PawnState *pawn, const PawnState *before);

// The part of a step that turns the view. The pitch stops just short of straight up and down.
void movement_turn(PawnState *pawn, double right_deg, double down_deg);

// Whether the pawn has come much farther in one frame than its velocity, a stair or a moving
// platform would take it.
bool movement_exceeds_speed(Vec3 from_cm, const PawnState *pawn);

// The action that comes closest to explaining a step: exact in its look and its jump, and the
// pawn's own pace as its move.
Action movement_estimate_action(const PawnState *before, const PawnState *after);
