// An episode's pictures, at any size and stride. Each comes from its stored files where they fit
// and are valid, and is otherwise drawn from the stored states.
#pragma once

#include "client/dataset/read/source.h"
#include "client/util/progress.h"
#include "common/image/image.h"
#include "common/store/layout.h"

typedef struct FrameImage {
    int32_t sim_frame;
    Image image;               // always has RGB and depth
    uint64_t pixel_hash;       // of those two
    Bytes files[SENSOR_COUNT]; // of the sensors that were asked for
    bool was_drawn;
} FrameImage;

typedef struct ImageRequest {
    const LoadedEpisode *loaded; // has passed check_rows
    CaptureSettings settings;    // frames 0, every, 2 * every and so on, at this size
    SensorSet sensors;           // to give as pixels and as files; may be none
    bool always_draw;
    // Gives the stored images of an unknown render_version, which are otherwise all drawn anew.
    // The caller must not keep them together with a picture that `was_drawn`.
    bool loads_unknown_version;
    bool omit_files;    // give those sensors only as pixels
    Progress *progress; // of the pictures; may be NULL

    // If not NULL, just these frames have pictures, whatever the stride. Unless the episode is
    // foreign, one may be SCENE_PLAYBACK_START.
    const int32_t *frames;
    size_t frame_count;

    // Called for one picture at a time, in order, on any thread. It borrows the picture.
    void *context;
    bool (*take)(void *context, const FrameImage *picture, Error *error);
} ImageRequest;

// How many pictures there are at that stride.
size_t frame_images_count(const Episode *episode, int32_t every);

// False, saying why, for a foreign episode whose own images do not give what is asked for.
bool frame_images_can_run(const ImageRequest *request, Error *error);

// Works on the idle cores. It also fails if a picture that it draws is not the one that was
// recorded there, at the same size and render_version: then the rows or the hash have been changed.
bool frame_images_run(const ImageRequest *request, Error *error);

// The same for its `frames`, on the calling thread.
bool frame_images_run_serially(const ImageRequest *request, Error *error);

// The table for a segmentation image: an object from each value, as text, to its actor's name.
// The episode is not foreign.
json_t *frame_images_segment_names(const Episode *episode);

// The size, fx, fy, cx, cy and field of view.
json_t *frame_images_intrinsics_json(CameraDef camera, int width, int height);
