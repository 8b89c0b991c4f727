// What a script wants the expert bot to do next with a pawn. It is advice from outside the
// simulation: it is in no state hash, row or observation.
#pragma once

#include "common/model/actor.h"

#define OBJECTIVE_AVOID_MAX 64

typedef enum ObjectiveKind {
    OBJECTIVE_NONE,
    OBJECTIVE_GO_TO,
    OBJECTIVE_USE,
    OBJECTIVE_SHOOT,
    OBJECTIVE_CARRY,
} ObjectiveKind;

// The members are those of SimtraceObjective.
typedef struct Objective {
    ObjectiveKind kind;
    ActorId actor, place_actor;
    Vec3 place_cm;
    double within_cm;
    int32_t button;
    int32_t serial;
    int32_t avoid_count;
    ActorId avoid[OBJECTIVE_AVOID_MAX];
} Objective;

#define OBJECTIVE_EMPTY ((Objective){.actor = ACTOR_NONE, .place_actor = ACTOR_NONE, .button = -1})
