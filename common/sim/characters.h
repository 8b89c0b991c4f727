// Characters: actors that move as pawns do, by an action for each frame. They block pawns and each
// other while they are ACTOR_PASSABLE, which they have in place of ACTOR_BLOCKS_PAWNS.
#pragma once

#include "common/base/array.h"
#include "common/model/action.h"
#include "common/sim/pawn_collision.h"

// With the seats of a match, that is as many as pawn_collision_separate takes.
#define CHARACTERS_MAX 48
// For the moves of all, by overlap_estimate_work. Beyond it, they take turns.
#define CHARACTERS_WORK_PER_FRAME 150000
// A character and a pawn, or two characters, touch when their centres are this near on the level.
#define CHARACTER_TOUCH_CM 74.0

struct World;

typedef struct Character {
    ActorId actor;
    PawnState state;
    Action action;    // for the next move, after which it is cleared
    double centre_cm; // the height of the capsule's centre above the actor's location
    Pose pose;        // that the actor was last given. If it has another, a script has moved it.
    Vec3 move_start_cm;
} Character;

typedef struct Characters {
    Array(Character) list; // by rising actor
    size_t next_turn;      // the index of the first to move
} Characters;

// Makes a character of an actor that is ACTOR_CHARACTER, and has just been spawned. The lowest
// point of its mesh is at its feet.
void character_add(struct World *world, ActorId id);
// Returns NULL unless the actor is a character and has not been destroyed. The pointer lasts until
// the next is added, or the next step.
Character *character_find(const struct World *world, ActorId id);
size_t characters_count(const struct World *world);
// Whether it blocks pawns, bodies and other characters.
bool character_is_solid(const struct World *world, const Character *character);

// The phases of a step.

// Forgets those that are destroyed, and takes over the poses that scripts have set.
void characters_follow_actors(struct World *world);
// Makes their moves, and adds the solid ones to `moves`, which has room for WORLD_PAWNS_MAX.
// Returns the new count.
size_t characters_move(struct World *world, PawnMove *moves, size_t count);
void characters_move_actors(struct World *world);
void characters_hash(const Characters *characters, Hasher *hasher);
