// Smooths the cameras of a live episode, which arrive unevenly and with gaps, by showing them a
// little late.
#pragma once

#include "common/scene/snapshot.h"

#define TRAIL_LENGTH 32

// A zeroed one is empty.
typedef struct Trail {
    struct {
        int32_t frame;
        Camera camera;
    } points[TRAIL_LENGTH]; // oldest first
    int count;
    double shown_frame;
} Trail;

// The frames rise.
void trail_add(Trail *trail, int32_t frame, Camera camera);

// Lets time pass, and returns the camera to show. The trail is not empty.
Camera trail_advance(Trail *trail, double duration_s);

// `share` runs from 0 to 1. The angles turn the short way.
Camera camera_between(Camera from, Camera to, double share);
