// Smooths the states of a live episode, which arrive unevenly and with gaps, by showing them a
// little late.
#pragma once

#include "client/play/interpolation.h"

#define SNAPSHOT_BUFFER_LENGTH 16

typedef struct BufferedSnapshot {
    int32_t frame;
    Camera camera;
    Scene scene;
} BufferedSnapshot;

// A zeroed one is empty, and so is one whose count is set to 0.
typedef struct SnapshotBuffer {
    BufferedSnapshot points[SNAPSHOT_BUFFER_LENGTH]; // oldest first
    int count;
    double shown_frame;
    Scene scratch;
} SnapshotBuffer;

typedef struct InterpolatedView {
    const Scene *scene;
    Camera camera;
} InterpolatedView;

void snapshot_buffer_free(SnapshotBuffer *snapshots);

// Copies the scene, but borrows its meshes and textures. It ignores a frame that is not the newest.
void snapshot_buffer_add(SnapshotBuffer *snapshots, int32_t frame, Camera camera,
                         const Scene *scene);

// Lets time pass, and returns what to show, which lasts until the next call. The trail is not
// empty.
InterpolatedView snapshot_buffer_advance(SnapshotBuffer *snapshots, double duration_s);
