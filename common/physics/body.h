// One rigid body: its checks, mass, pose and velocities.
#pragma once

#include "common/physics/state.h"

bool finish_check(Finish finish, Error *error);

bool body_init(Body *body, ActorId id, const BodyDefinition *definition, int64_t *work,
               Error *error);
void body_free(Body *body);
bool body_add_hinge(Body *body, const HingeDefinition *hinge, Error *error);

// Sets the pose, and all that follows from it.
void body_place(Body *body, Vec3 location_cm, Quat rotation);
// The same, from outside a step: a hinge's frame is found again.
void body_teleport(Body *body, Vec3 location_cm, Quat rotation);
// Keeps the part that a hinge and the speed limits allow.
void body_set_velocity(Body *body, Vec3 velocity_cm_s, Vec3 spin_rad_s);
Vec3 body_velocity_at(const Body *body, Vec3 point_cm);
// How far beyond its present shape that turn may bring its surface.
double body_turn_reach_cm(const Body *body, Vec3 turn_rad);
// Moves it to the end of a step, with those velocities.
void body_advance(Body *body, Vec3 motion_cm, Vec3 turn_rad, Vec3 velocity_cm_s, Vec3 spin_rad_s);
