#include "client/dataset/draw/scene_playback.h"

#include <assert.h>

#include "common/codec/scene_codec.h"
#include "common/render/renderer.h"

struct ScenePlayback {
    const Episode *episode;
    Scene scene, built;
    size_t moves_made;  // of the episode's actor rows
    Renderer *renderer; // NULL until something is drawn
};

ScenePlayback *scene_playback_create(const Episode *episode, Error *error)
{
    if (episode_is_foreign(&episode->row)) {
        error_set(error, ERROR_INPUT,
                  "%s was recorded by another engine, and has no scene to draw from",
                  episode->row.episode_id);
        return NULL;
    }
    Scene scene;
    if (!scene_decode(bytes_span(&episode->scene), &episode->assets, &scene, error))
        return NULL;
    ScenePlayback *stage = memory_new(1, sizeof *stage);
    stage->episode = episode;
    stage->scene = scene;
    scene_rewind(&stage->built, &scene);
    return stage;
}

void scene_playback_destroy(ScenePlayback *stage)
{
    if (!stage)
        return;
    scene_free(&stage->scene);
    scene_free(&stage->built);
    renderer_destroy(stage->renderer);
    free(stage);
}

static void undo_all_moves(ScenePlayback *stage)
{
    scene_rewind(&stage->scene, &stage->built);
    stage->moves_made = 0;
}

const Scene *scene_playback_seek(ScenePlayback *stage, int32_t sim_frame)
{
    const RowBatch *rows = &stage->episode->rows;
    int64_t world_frame = (int64_t)stage->episode->row.first_world_frame + sim_frame;
    if (stage->moves_made > 0 &&
        rows->actors.items[stage->moves_made - 1].world_frame > world_frame)
        undo_all_moves(stage);
    for (; stage->moves_made < rows->actors.count; stage->moves_made++) {
        const ActorRow *move = &rows->actors.items[stage->moves_made];
        if (move->world_frame > world_frame)
            break;
        scene_apply(&stage->scene, &move->change,
                    &stage->episode->assets); // check_rows has seen it
    }
    return &stage->scene;
}

FrameRow scene_playback_start_row(ScenePlayback *stage)
{
    FrameRow start = {.sim_frame = SCENE_PLAYBACK_START, .state = stage->episode->row.start};
    start.goal_relative_cm =
        pawn_goal_relative_cm(&start.state, scene_playback_seek(stage, SCENE_PLAYBACK_START));
    return start;
}

void scene_playback_draw(ScenePlayback *stage, int32_t sim_frame, Image *image)
{
    const FrameRows *frames = &stage->episode->rows.frames;
    assert(sim_frame == SCENE_PLAYBACK_START || (size_t)sim_frame < frames->count);
    const PawnState *pawn = sim_frame == SCENE_PLAYBACK_START ? &stage->episode->row.start
                                                              : &frames->items[sim_frame].state;
    if (!stage->renderer)
        stage->renderer = renderer_create(render_best_path());
    renderer_set_version(stage->renderer, stage->episode->row.render_version);
    renderer_draw(stage->renderer, scene_playback_seek(stage, sim_frame), pawn_camera(pawn), image);
}
