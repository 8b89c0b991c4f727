// The rules for a match's actor rows and keyframes.
#pragma once

#include "client/dataset/check/rules.h"

typedef struct ActorCheck {
    RowCheck *check;
    Scene *scene; // NULL if the episode has none
    int32_t built_actors, previous_frame;
    bool has_rows;
    Array(int32_t) keyframes_due; // their world frames, the latest first
    Keyframe expected, stored;
} ActorCheck;

// These three fail if a keyframe cannot be read. Free the check in any case.
bool actor_check_start(ActorCheck *actors, RowCheck *check, Scene *scene, Error *error);
bool actor_check_add(ActorCheck *actors, const ActorRows *rows, Error *error);
bool actor_check_finish(ActorCheck *actors, Error *error);
void actor_check_free(ActorCheck *actors);
