// An episode's pictures, at any size and stride. Each comes from its stored files where they fit
// and are valid, and is otherwise drawn from the stored states.
#pragma once

#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/read/source.h"
#include "client/util/progress.h"
#include "common/image/image.h"
#include "common/store/layout.h"

typedef struct FrameImage {
    int32_t sim_frame;
    FrameView rows;            // all NULL at SCENE_PLAYBACK_START
    Image image;               // always has RGB and depth
    uint64_t pixel_hash;       // of those two
    Bytes files[SENSOR_COUNT]; // of the sensors that were asked for
    bool was_drawn;
} FrameImage;

typedef struct ImageRequest {
    const LoadedEpisode *loaded; // its rows in the range have been checked
    CaptureSettings settings;    // frames 0, every, 2 * every and so on, at this size
    SensorSet sensors;           // to give as pixels and as files; may be none
    bool always_draw;
    // Gives the stored images of an unknown render_version, which are otherwise all drawn anew.
    // The caller must not keep them together with a picture that `was_drawn`.
    bool loads_unknown_version;
    bool omit_files;    // give those sensors only as pixels
    Progress *progress; // of the pictures; may be NULL

    FrameRange range; // only its frames have pictures; zero for the whole episode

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

// How many it asks for.
size_t frame_images_request_count(const ImageRequest *request);

// False, saying why, for a foreign episode whose own images do not give what is asked for.
bool frame_images_can_run(const ImageRequest *request, Error *error);

// Works on the idle cores. It also fails if a picture that it draws is not the one that was
// recorded there, at the same size and render_version: then the rows or the hash have been changed.
bool frame_images_run(const ImageRequest *request, Error *error);

// Where a thread is in one episode. It starts zeroed.
typedef struct ImageCursor {
    FrameCursor frames;
    ScenePlayback *playback; // NULL until something is drawn
} ImageCursor;

// The memory that it holds.
size_t image_cursor_bytes(const ImageCursor *cursor);
void image_cursor_free(ImageCursor *cursor);

// The same as frame_images_run, on the calling thread. A caller that comes back to the episode
// keeps the cursor, and one renderer may serve all episodes. Either may be NULL.
bool frame_images_run_serially(const ImageRequest *request, ImageCursor *cursor, Renderer *renderer,
                               Error *error);

// The table for the segmentation images of a range, which is zero for the whole episode: an object
// from each value, as text, to its actor's name. The episode is not foreign. NULL on failure.
json_t *frame_images_segment_names(const Episode *episode, FrameRange range, Error *error);

// The size, fx, fy, cx, cy and field of view.
json_t *frame_images_intrinsics_json(CameraDef camera, int width, int height);
