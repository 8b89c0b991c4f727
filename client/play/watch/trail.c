#include "client/play/watch/trail.h"

#include "common/sim/carry.h"

// Enough to bridge two lost packets in a row.
#define DELAY_FRAMES 4.0
#define CATCH_UP_S 0.5
// Further behind than this, as when a world runs faster than real time, it skips ahead.
#define LAG_MAX_FRAMES 15.0

void trail_free(Trail *trail)
{
    for (int i = 0; i < TRAIL_LENGTH; i++)
        scene_free(&trail->points[i].scene);
    scene_free(&trail->scratch);
}

void trail_add(Trail *trail, int32_t frame, Camera camera, const Scene *scene)
{
    TrailPoint *points = trail->points;
    if (trail->count == 0)
        trail->shown_frame = frame - DELAY_FRAMES;
    else if (frame <= points[trail->count - 1].frame)
        return;
    if (trail->count == TRAIL_LENGTH) {
        TrailPoint oldest = points[0];
        memmove(points, points + 1, (size_t)--trail->count * sizeof *points);
        points[trail->count] = oldest;
    }
    TrailPoint *point = &points[trail->count++];
    point->frame = frame;
    point->camera = camera;
    scene_copy_look(&point->scene, scene);
}

Sight trail_advance(Trail *trail, double duration_s)
{
    double newest = trail->points[trail->count - 1].frame;
    double shown = trail->shown_frame + duration_s * FRAMES_PER_SECOND;
    shown += (newest - DELAY_FRAMES - shown) * lesser(duration_s / CATCH_UP_S, 1);
    shown = trail->shown_frame = clamp(shown, newest - LAG_MAX_FRAMES, newest);

    const TrailPoint *from = &trail->points[trail->count - 1];
    while (from > trail->points && from->frame > shown)
        from--;
    if (from->frame >= shown)
        return (Sight){&from->scene, from->camera};
    const TrailPoint *to = from + 1;
    double share = (shown - from->frame) / (to->frame - from->frame);
    // The eye of a pawn that is put elsewhere jumps with its body.
    bool jumps = vec3_distance(from->camera.position_cm, to->camera.position_cm) >
                 CARRY_MAX_CM * (to->frame - from->frame);
    return (Sight){scene_between(&from->scene, &to->scene, share, &trail->scratch),
                   camera_between(from->camera, to->camera, jumps ? 0 : share)};
}
