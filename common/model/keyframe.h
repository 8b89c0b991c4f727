// What all of a match's actor rows up to one frame amount to. Drawing a frame starts from the
// keyframe before it, and not from the scene as it was built.
#pragma once

#include "common/model/rows.h"

typedef struct Keyframe {
    int32_t world_frame; // the rows of this frame are included; -1 for the scene as it was built
    // One row for each actor that differs from the scene as it was built, by rising id: its latest
    // row, with its latest body if it has had one. Actors that were spawned and then destroyed are
    // left out.
    ActorRows actors;
} Keyframe;

#define KEYFRAME_AS_BUILT ((Keyframe){.world_frame = -1})

// Takes in the match's next row. `built_actors` is how many the scene was built with.
void keyframe_add(Keyframe *keyframe, const ActorRow *row, int32_t built_actors);

void keyframe_free(Keyframe *keyframe);
