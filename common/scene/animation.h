// Playback of a rig's clips: the time in a clip, looping and cross-fades. An Animation changes only
// when a clip is started or stopped. The pose in any frame follows from it and the scene's clock.
#pragma once

#include "common/scene/rig.h"

#define ANIMATION_FADE_MAX_S 60.0

// Not wrapped or clamped to the clip.
double playback_elapsed_s(const ClipPlayback *playback, double clock_frames);
// Within the clip, whatever numbers the playback holds.
double playback_time_s(const ClipPlayback *playback, const Clip *clip, double clock_frames);
// Whether a clip that does not loop has reached its end, or its start if it plays backward.
bool playback_has_ended(const ClipPlayback *playback, const Clip *clip, double clock_frames);

// Whether the mesh is drawn as it is stored.
bool animation_is_at_rest(const Animation *animation, double clock_frames);
// Gives a pose for each joint. `scratch` has room for as many. A clip that the rig lacks is the
// rest pose.
void animation_sample(const Animation *animation, const Rig *rig, double clock_frames, Pose *poses,
                      Pose *scratch);

typedef struct PlayRequest {
    int32_t clip; // 0 stops
    double speed;
    bool loops;
    int32_t fade_frames;
    bool restarts; // even if the clip is the current one
} PlayRequest;

// Fades to the clip, from that frame on. If it is the current clip already, only its speed and
// looping change, with no jump in its time. Returns whether anything has changed.
bool animation_play(Animation *animation, const Rig *rig, PlayRequest request, int32_t frame);
