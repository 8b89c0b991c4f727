#include "client/play/snapshot_buffer.h"

#include "common/sim/moving_platforms.h"

// Enough to bridge two lost packets in a row.
#define DELAY_FRAMES 4.0
#define CATCH_UP_S 0.5
// Further behind than this, as when a world runs faster than real time, it skips ahead.
#define LAG_MAX_FRAMES 15.0

void snapshot_buffer_free(SnapshotBuffer *snapshots)
{
    for (int i = 0; i < SNAPSHOT_BUFFER_LENGTH; i++)
        scene_free(&snapshots->points[i].scene);
    scene_free(&snapshots->scratch);
}

void snapshot_buffer_add(SnapshotBuffer *snapshots, int32_t frame, Camera camera,
                         const Scene *scene)
{
    BufferedSnapshot *points = snapshots->points;
    if (snapshots->count == 0)
        snapshots->shown_frame = frame - DELAY_FRAMES;
    else if (frame <= points[snapshots->count - 1].frame)
        return;
    if (snapshots->count == SNAPSHOT_BUFFER_LENGTH) {
        BufferedSnapshot oldest = points[0];
        memmove(points, points + 1, (size_t)--snapshots->count * sizeof *points);
        points[snapshots->count] = oldest;
    }
    BufferedSnapshot *point = &points[snapshots->count++];
    point->frame = frame;
    point->camera = camera;
    scene_copy_look(&point->scene, scene);
}

InterpolatedView snapshot_buffer_advance(SnapshotBuffer *snapshots, double duration_s)
{
    double newest = snapshots->points[snapshots->count - 1].frame;
    double shown = snapshots->shown_frame + duration_s * FRAMES_PER_SECOND;
    shown += (newest - DELAY_FRAMES - shown) * lesser(duration_s / CATCH_UP_S, 1);
    shown = snapshots->shown_frame = clamp(shown, newest - LAG_MAX_FRAMES, newest);

    const BufferedSnapshot *from = &snapshots->points[snapshots->count - 1];
    while (from > snapshots->points && from->frame > shown)
        from--;
    if (from->frame >= shown)
        return (InterpolatedView){&from->scene, from->camera};
    const BufferedSnapshot *to = from + 1;
    double share = (shown - from->frame) / (to->frame - from->frame);
    // The eye of a pawn that is put elsewhere jumps with its body.
    bool jumps = vec3_distance(from->camera.position_cm, to->camera.position_cm) >
                 PLATFORMS_MAX_CM * (to->frame - from->frame);
    return (InterpolatedView){scene_between(&from->scene, &to->scene, share, &snapshots->scratch),
                              camera_between(from->camera, to->camera, jumps ? 0 : share)};
}
