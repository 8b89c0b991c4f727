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
    ScenePlayback *playback = memory_new(1, sizeof *playback);
    playback->episode = episode;
    playback->scene = scene;
    scene_rewind(&playback->built, &scene);
    return playback;
}

void scene_playback_destroy(ScenePlayback *playback)
{
    if (!playback)
        return;
    scene_free(&playback->scene);
    scene_free(&playback->built);
    renderer_destroy(playback->renderer);
    free(playback);
}

static void undo_all_moves(ScenePlayback *playback)
{
    scene_rewind(&playback->scene, &playback->built);
    playback->moves_made = 0;
}

const Scene *scene_playback_seek(ScenePlayback *playback, int32_t sim_frame)
{
    const RowBatch *rows = &playback->episode->rows;
    int64_t world_frame = (int64_t)playback->episode->row.first_world_frame + sim_frame;
    if (playback->moves_made > 0 &&
        rows->actors.items[playback->moves_made - 1].world_frame > world_frame)
        undo_all_moves(playback);
    for (; playback->moves_made < rows->actors.count; playback->moves_made++) {
        const ActorRow *move = &rows->actors.items[playback->moves_made];
        if (move->world_frame > world_frame)
            break;
        scene_apply(&playback->scene, &move->change,
                    &playback->episode->assets); // check_rows has seen it
    }
    return &playback->scene;
}

FrameRow scene_playback_start_row(ScenePlayback *playback)
{
    FrameRow start = {.sim_frame = SCENE_PLAYBACK_START, .state = playback->episode->row.start};
    start.goal_relative_cm =
        pawn_goal_relative_cm(&start.state, scene_playback_seek(playback, SCENE_PLAYBACK_START));
    return start;
}

void scene_playback_draw(ScenePlayback *playback, int32_t sim_frame, Image *image)
{
    const FrameRows *frames = &playback->episode->rows.frames;
    assert(sim_frame == SCENE_PLAYBACK_START || (size_t)sim_frame < frames->count);
    const PawnState *pawn = sim_frame == SCENE_PLAYBACK_START ? &playback->episode->row.start
                                                              : &frames->items[sim_frame].state;
    if (!playback->renderer)
        playback->renderer = renderer_create(render_best_path());
    renderer_set_version(playback->renderer, playback->episode->row.spec.render_version);
    renderer_set_lens(playback->renderer, playback->episode->row.spec.camera);
    renderer_draw(playback->renderer, scene_playback_seek(playback, sim_frame), pawn_camera(pawn),
                  image);
}
