// One row of a visibility buffer, in the forms from which labels are made.
#pragma once

#include "common/render/visibility_buffer.h"

// Neighbouring pixels that show one actor, or the sky.
typedef struct ActorRun {
    Run run;
    uint16_t owner; // as in Face
} ActorRun;

typedef struct LabelRow {
    const VisibilityBuffer *vis_buffer;
    int y, width;
    Row row;
    // From left to right. Each actor's run is one or more whole runs of faces.
    const int *face_run_ends;
    const ActorRun *actor_runs;
    int face_run_count, actor_run_count;
} LabelRow;

// The actor as it is drawn, which for a posed one is a copy. The owner is not the sky.
static inline const Actor *drawn_actor(const VisibilityBuffer *vis_buffer, uint16_t owner)
{
    return vis_buffer->actor_views.items[owner].actor;
}
