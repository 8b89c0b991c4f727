// Snapshot interpolation: the view at a moment between two frames. `fraction` runs from 0 to 1.
#pragma once

#include "common/render/moment.h"

// The angles turn the short way.
Camera camera_interpolate(Camera from, Camera to, double fraction);

// Makes `copy`, which starts zeroed, look like `scene`. Free it with scene_free.
void scene_copy_for_drawing(Scene *copy, const Scene *scene);

// Whether its clock changes how it looks.
bool scene_has_animation(const Scene *scene);

// Returns `from`, or else `scratch` with its actors and clock interpolated. An actor that
// teleports, appears or changes its look does so only when `to` is reached. Free `scratch` with
// scene_free.
const Scene *scene_interpolate(const Scene *from, const Scene *to, double fraction, Scene *scratch);

// Snapshot buffer: hides jitter and packet loss by showing a live episode a few frames late.

#define SNAPSHOT_BUFFER_LENGTH 16

typedef struct BufferedSnapshot {
    int32_t frame;
    Camera camera;
    Scene scene;
} BufferedSnapshot;

// A zeroed one is empty, and so is one whose count is set to 0.
typedef struct SnapshotBuffer {
    BufferedSnapshot entries[SNAPSHOT_BUFFER_LENGTH]; // oldest first
    int count;
    double shown_frame;
    Scene scratch;
} SnapshotBuffer;

typedef struct InterpolatedView {
    const Scene *scene;
    Camera camera;
    WorldMoment from, to; // the frames that it lies between, which may be one
} InterpolatedView;

void snapshot_buffer_free(SnapshotBuffer *snapshots);

// Copies the scene, but borrows its meshes and textures. It ignores a frame that is not the newest.
void snapshot_buffer_add(SnapshotBuffer *snapshots, int32_t frame, Camera camera,
                         const Scene *scene);

// Advances the clock, and returns the view, which is valid until the next call. The buffer must not
// be empty.
InterpolatedView snapshot_buffer_advance(SnapshotBuffer *snapshots, double duration_s);
