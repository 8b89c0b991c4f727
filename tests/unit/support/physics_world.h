// A scene with physics, stepped as a world would step it.
#pragma once

#include "common/base/random.h"
#include "common/model/pawn.h"
#include "common/physics/physics.h"
#include "tests/unit/support/check.h"

#define GRAVITY PHYSICS_GRAVITY_CM_S2

typedef struct PhysicsWorld {
    Scene scene;
    Physics *physics;
    PhysicsPawn pawn; // takes part if it has a radius
    PhysicsStep last;
    Array(ContactEvent) events; // of all steps
} PhysicsWorld;

PhysicsWorld empty_world(void);
// The floor is actor 0, and its top is at a height of 0.
PhysicsWorld world_with_floor(void);
void free_world(PhysicsWorld *world);

ActorId add_solid(PhysicsWorld *world, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm,
                  Quat rotation);
// Of 10 kg, with the default friction.
BodyDefinition body_at(BodyShape shape, Vec3 centre_cm, Vec3 size_cm);
ActorId add_body(PhysicsWorld *world, BodyDefinition definition);
// Moves a solid as a script would.
void move_solid(PhysicsWorld *world, ActorId id, Vec3 location_cm, Quat rotation);

// Each step must succeed, and give valid poses with no -0.
void run_steps(PhysicsWorld *world, int count);
BodyState state_of(const PhysicsWorld *world, ActorId id);
Vec3 location_of(const PhysicsWorld *world, ActorId id);
Vec3 velocity_of(const PhysicsWorld *world, ActorId id);

Vec3 random_vector(Random *random, double low, double high);
Quat random_rotation(Random *random);
// Of any shape, with any rotation, and from 10 to 50 cm across.
BodyDefinition random_body(Random *random, Vec3 centre_cm);
// A level square from -0.5 to 0.5, of that many squares each way. The caller destroys it.
Mesh *grid_mesh(uint32_t count);
