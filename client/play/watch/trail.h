// Smooths the states of a live episode, which arrive unevenly and with gaps, by showing them a
// little late.
#pragma once

#include "client/play/watch/between.h"

#define TRAIL_LENGTH 16

typedef struct TrailPoint {
    int32_t frame;
    Camera camera;
    Scene scene;
} TrailPoint;

// A zeroed one is empty, and so is one whose count is set to 0.
typedef struct Trail {
    TrailPoint points[TRAIL_LENGTH]; // oldest first
    int count;
    double shown_frame;
    Scene scratch;
} Trail;

typedef struct Sight {
    const Scene *scene;
    Camera camera;
} Sight;

void trail_free(Trail *trail);

// Copies the scene, but borrows its meshes and textures. It ignores a frame that is not the newest.
void trail_add(Trail *trail, int32_t frame, Camera camera, const Scene *scene);

// Lets time pass, and returns what to show, which lasts until the next call. The trail is not
// empty.
Sight trail_advance(Trail *trail, double duration_s);
