// Muzzle flashes and bullet marks, in a world that asks for them. They are actors that block
// nothing, and are reused: one flash for each pawn, and a ring of marks. One that is not shown has
// a scale of 0.
#pragma once

#include "common/model/actor.h"

// So that images of every third frame miss no shot.
#define FLASH_FRAMES 3
#define SHOT_MARKS_MAX 64

struct World;

typedef struct PawnFlash {
    bool exists; // from the pawn's first shot until it has left
    ActorId actor;
    int32_t frames_left;
    int32_t distance_cm; // see flash_pose
} PawnFlash;

typedef struct ShotMark {
    ActorId actor;
    ActorId surface; // the actor that it lies on, or ACTOR_NONE while it is not shown
} ShotMark;

typedef struct ShotEffects {
    bool are_shown;
    int32_t mark_count, next_mark;
    int32_t recent_marks; // rises with each, and falls by 1 a frame
    ShotMark marks[SHOT_MARKS_MAX];
} ShotEffects;

// Call it last in a step, when nothing else will move.
void shot_effects_update(struct World *world);
