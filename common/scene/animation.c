#include "common/scene/animation.h"

#include "common/model/pawn.h"

double playback_elapsed_s(const ClipPlayback *playback, double clock_frames)
{
    return playback->offset_s +
           (clock_frames - playback->start_frame) * playback->speed / FRAMES_PER_SECOND;
}

double playback_time_s(const ClipPlayback *playback, const Clip *clip, double clock_frames)
{
    double time_s = playback_elapsed_s(playback, clock_frames);
    if (playback->loops && clip->duration_s > 0)
        time_s -= clip->duration_s * floor(time_s / clip->duration_s);
    return clamp(time_s, 0, clip->duration_s);
}

bool playback_has_ended(const ClipPlayback *playback, const Clip *clip, double clock_frames)
{
    double elapsed_s = playback_elapsed_s(playback, clock_frames);
    return !playback->loops &&
           (playback->speed < 0 ? elapsed_s <= 0 : elapsed_s >= clip->duration_s);
}

// The weight of the current clip.
static double fade_share(const Animation *animation, double clock_frames)
{
    if (animation->fade_frames <= 0)
        return 1;
    return clamp((clock_frames - animation->current.start_frame) / animation->fade_frames, 0, 1);
}

bool animation_is_at_rest(const Animation *animation, double clock_frames)
{
    return animation->current.clip == 0 &&
           (animation->previous.clip == 0 || fade_share(animation, clock_frames) == 1);
}

static void sample(const ClipPlayback *playback, const Rig *rig, double clock_frames, Pose *poses)
{
    const Clip *clip = rig_clip(rig, playback->clip);
    rig_sample(rig, clip, clip ? playback_time_s(playback, clip, clock_frames) : 0, poses);
}

void animation_sample(const Animation *animation, const Rig *rig, double clock_frames, Pose *poses,
                      Pose *scratch)
{
    sample(&animation->current, rig, clock_frames, poses);
    double share = fade_share(animation, clock_frames);
    if (share == 1)
        return;
    sample(&animation->previous, rig, clock_frames, scratch);
    rig_blend(rig, poses, scratch, 1 - share);
}

// The start frame stays, since a fade counts from it.
static bool adjust(ClipPlayback *playback, const Clip *clip, PlayRequest request, int32_t frame)
{
    if (!clip || (playback->speed == request.speed && playback->loops == request.loops))
        return false;
    double time_s = playback_time_s(playback, clip, frame);
    *playback = (ClipPlayback){playback->clip, playback->start_frame, request.speed, request.loops};
    playback->offset_s = without_negative_zero(time_s - playback_elapsed_s(playback, frame));
    return true;
}

bool animation_play(Animation *animation, const Rig *rig, PlayRequest request, int32_t frame)
{
    const Clip *clip = rig_clip(rig, request.clip);
    request.speed = without_negative_zero(request.speed);
    if (request.clip == animation->current.clip && !request.restarts)
        return adjust(&animation->current, clip, request, frame);
    // Only two clips mix, so a fade that is cut short goes on from the one that shows more.
    ClipPlayback shown =
        fade_share(animation, frame) < 0.5 ? animation->previous : animation->current;
    *animation = (Animation){
        .current = {request.clip, frame, request.speed, request.loops,
                    clip && request.speed < 0 ? clip->duration_s : 0},
        .previous = request.fade_frames > 0 ? shown : (ClipPlayback){0},
        .fade_frames = request.fade_frames,
    };
    return true;
}
