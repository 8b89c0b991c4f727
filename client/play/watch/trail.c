#include "client/play/watch/trail.h"

// Enough to bridge two lost packets in a row.
#define DELAY_FRAMES 4.0
#define CATCH_UP_S 0.5
// Further behind than this, as when a world runs faster than real time, it skips ahead.
#define LAG_MAX_FRAMES 15.0

Camera camera_between(Camera from, Camera to, double share)
{
    if (share == 0)
        return from;
    return (Camera){
        vec3_along(from.position_cm, vec3_sub(to.position_cm, from.position_cm), share),
        from.pitch_deg + wrap_180_deg(to.pitch_deg - from.pitch_deg) * share,
        from.yaw_deg + wrap_180_deg(to.yaw_deg - from.yaw_deg) * share,
    };
}

void trail_add(Trail *trail, int32_t frame, Camera camera)
{
    if (trail->count == 0)
        trail->shown_frame = frame - DELAY_FRAMES;
    if (trail->count == TRAIL_LENGTH)
        memmove(trail->points, trail->points + 1, (size_t)--trail->count * sizeof *trail->points);
    trail->points[trail->count].frame = frame;
    trail->points[trail->count++].camera = camera;
}

Camera trail_advance(Trail *trail, double duration_s)
{
    double newest = trail->points[trail->count - 1].frame;
    double shown = trail->shown_frame + duration_s * FRAMES_PER_SECOND;
    shown += (newest - DELAY_FRAMES - shown) * lesser(duration_s / CATCH_UP_S, 1);
    shown = trail->shown_frame = clamp(shown, newest - LAG_MAX_FRAMES, newest);

    int next = 0;
    while (next < trail->count - 1 && trail->points[next].frame < shown)
        next++;
    if (next == 0)
        return trail->points[0].camera;
    double from = trail->points[next - 1].frame;
    return camera_between(trail->points[next - 1].camera, trail->points[next].camera,
                          (shown - from) / (trail->points[next].frame - from));
}
