// An episode's pictures, from any cameras, at any size and stride. One of the recorded view comes
// from its stored files where they fit and are valid. Any other is drawn from the stored states.
#pragma once

#include "client/dataset/draw/image_cursor.h"
#include "client/dataset/read/source.h"
#include "client/util/progress.h"
#include "common/render/rig_renderer.h"
#include "common/store/layout.h"

#define SENSORS_OF_CAMERA (SENSOR_BIT(SENSOR_CAMERA_TO_WORLD) | SENSOR_BIT(SENSOR_INTRINSICS))

// What one camera saw at one frame.
typedef struct FrameImage {
    int32_t sim_frame;
    FrameView rows;   // all NULL at SCENE_PLAYBACK_START
    int camera_index; // in the rig
    Camera camera;
    Image image; // has the sensors that were asked for, and SENSORS_OF_CAMERA
    // Of RGB and depth. The recorded view has one if either's file is asked for, or `always_draw`.
    uint64_t pixel_hash;
    bool has_pixel_hash;
    Bytes files[SENSOR_COUNT]; // of the sensors that were asked for
    bool was_drawn;
} FrameImage;

typedef struct ImageRequest {
    const LoadedEpisode *loaded; // its rows are checked: in the range, and for flow a stride on
    CaptureSettings settings;    // frames 0, every, 2 * every and so on, at this size
    SensorSet sensors;           // to give as pixels and as files; may be none
    const CameraRig *rig;        // NULL for the recorded view alone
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
    // If not NULL, the frame of the next image after each of those. Flow is valid only where that
    // is a whole stride later.
    const int32_t *next_frames;

    // Called for one picture at a time, in order of frame and then of camera, on any thread. It
    // borrows the picture.
    void *context;
    bool (*take)(void *context, const FrameImage *picture, Error *error);
} ImageRequest;

// How many pictures there are at that stride.
size_t frame_images_count(const Episode *episode, int32_t every);

// How many it asks of each camera.
size_t frame_images_request_count(const ImageRequest *request);

// False, saying why, if the rig cannot draw at that size, or for a foreign episode whose own images
// and rows do not give what is asked for.
bool frame_images_can_run(const ImageRequest *request, Error *error);

// Works on the idle cores. It also fails if a picture that it draws is not the one that was
// recorded there, at the same size and render_version: then the rows or the hash have been changed.
bool frame_images_run(const ImageRequest *request, Error *error);

// The same as frame_images_run, on the calling thread. A caller that comes back to the episode
// keeps the cursor, and one renderer may serve all episodes. Either may be NULL.
bool frame_images_run_serially(const ImageRequest *request, ImageCursor *cursor,
                               RigRenderer *renderer, Error *error);

// The pose of the recorded view. The frame is NULL for SCENE_PLAYBACK_START.
Camera frame_images_recorded_camera(const EpisodeRow *row, const FrameRow *frame);

// JSON

// The size, fx, fy, cx, cy and field of view.
json_t *frame_images_intrinsics_json(CameraDef camera, int width, int height);
// Their names, as a list.
json_t *frame_images_sensors_json(SensorSet sensors);
// Appends `,"key":` and one of the image's SENSORS_OF_CAMERA, as a list of rows.
void frame_images_put_matrix(Bytes *out, const char *key, const Image *image, Sensor sensor);
