#include "client/dataset/draw/scene_playback.h"

#include "common/codec/scene_codec.h"

// A seek this few frames past the rows that have been read does not look for a keyframe.
#define NEAR_FRAMES 8
#define READ_AHEAD_FRAMES EPISODE_CHUNK_FRAMES

// Checkpoints stand in for the keyframes of a source that has none. When there are too many, every
// other one is dropped and their spacing doubles.
#define CHECKPOINTS_MAX 32
#define CHECKPOINTS_MAX_BYTES (8 << 20)
#define CHECKPOINT_SPACING_ROWS 4096

typedef struct Checkpoint {
    int32_t world_frame;
    int64_t rows_applied;
    Scene scene;
} Checkpoint;

struct ScenePlayback {
    const Episode *episode;
    Scene built;

    // The scene has all rows up to `changed_frame`. Those after it and below `read_end` are in
    // `ahead`, from `next_row` on. These frames are the world's.
    Scene scene;
    int32_t changed_frame, read_end;
    RowBatch ahead;
    size_t next_row;

    Snapshot start; // once `has_start`
    bool has_start;

    Keyframe keyframe;
    bool has_keyframes;
    Array(Checkpoint) checkpoints; // by rising frame
    int64_t rows_applied, checkpoint_spacing_rows;

    FrameCursor frames;
    Renderer *renderer; // NULL until it is needed
};

// Sets the scene to one that has all rows up to that frame. INT32_MIN is before any row.
static void restart(ScenePlayback *playback, const Scene *scene, int32_t world_frame,
                    int64_t rows_applied)
{
    scene_rewind(&playback->scene, scene);
    playback->changed_frame = world_frame;
    playback->read_end = world_frame == INT32_MIN ? INT32_MIN : world_frame + 1;
    playback->ahead.actors.count = playback->next_row = 0;
    playback->rows_applied = rows_applied;
}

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
    *playback = (ScenePlayback){
        .episode = episode,
        .scene = scene,
        .changed_frame = INT32_MIN,
        .read_end = INT32_MIN,
        .keyframe = KEYFRAME_AS_BUILT,
        .checkpoint_spacing_rows = CHECKPOINT_SPACING_ROWS,
        .frames = {episode},
    };
    scene_rewind(&playback->built, &scene);
    return playback;
}

void scene_playback_destroy(ScenePlayback *playback)
{
    if (!playback)
        return;
    scene_free(&playback->scene);
    scene_free(&playback->built);
    row_batch_free(&playback->ahead);
    snapshot_free(&playback->start);
    keyframe_free(&playback->keyframe);
    array_for_each (checkpoint, &playback->checkpoints)
        scene_free(&checkpoint->scene);
    array_free(&playback->checkpoints);
    frame_cursor_free(&playback->frames);
    renderer_destroy(playback->renderer);
    free(playback);
}

const Scene *scene_playback_built(const ScenePlayback *playback)
{
    return &playback->built;
}

static size_t checkpoint_bytes(const ScenePlayback *playback)
{
    size_t bytes = ARRAY_BYTES(&playback->checkpoints);
    array_for_each (checkpoint, &playback->checkpoints)
        bytes += ARRAY_BYTES(&checkpoint->scene.actors);
    return bytes;
}

size_t scene_playback_bytes(const ScenePlayback *playback)
{
    return sizeof *playback + ARRAY_BYTES(&playback->built.actors) +
           ARRAY_BYTES(&playback->scene.actors) + ARRAY_BYTES(&playback->ahead.actors) +
           ARRAY_BYTES(&playback->keyframe.actors) + checkpoint_bytes(playback) +
           ARRAY_BYTES(&playback->start.actors) + ARRAY_BYTES(&playback->start.pawns) +
           frame_cursor_bytes(&playback->frames);
}

// Checkpoints

static bool read_keyframe(ScenePlayback *playback, int32_t world_frame, Error *error)
{
    if (!episode_read_keyframe(playback->episode, world_frame, &playback->keyframe, error))
        return false;
    playback->has_keyframes |= playback->keyframe.world_frame >= 0;
    return true;
}

static void thin_checkpoints(ScenePlayback *playback)
{
    Checkpoint *checkpoints = playback->checkpoints.items;
    for (size_t i = 0; i < playback->checkpoints.count; i++)
        if (i % 2)
            checkpoints[i / 2] = checkpoints[i];
        else
            scene_free(&checkpoints[i].scene);
    playback->checkpoints.count /= 2;
    playback->checkpoint_spacing_rows *= 2;
}

// The scene must have all rows of `changed_frame`.
static bool save_checkpoint_if_due(ScenePlayback *playback, Error *error)
{
    size_t count = playback->checkpoints.count;
    int64_t saved_rows = count > 0 ? playback->checkpoints.items[count - 1].rows_applied : 0;
    if (playback->has_keyframes ||
        playback->rows_applied - saved_rows < playback->checkpoint_spacing_rows)
        return true;
    if (!read_keyframe(playback, playback->changed_frame, error))
        return false;
    if (playback->has_keyframes)
        return true;
    Checkpoint checkpoint = {playback->changed_frame, playback->rows_applied};
    scene_rewind(&checkpoint.scene, &playback->scene);
    array_push(&playback->checkpoints, checkpoint);
    if (count + 1 == CHECKPOINTS_MAX ||
        (count > 0 && checkpoint_bytes(playback) > CHECKPOINTS_MAX_BYTES))
        thin_checkpoints(playback);
    return true;
}

// Seeking

static bool apply(ScenePlayback *playback, const ActorRow *row, Error *error)
{
    return scene_apply(&playback->scene, &row->change, &playback->episode->assets) ||
           error_failed(error,
                        "%s: the change of actor %d at world frame %d is impossible. Restore the "
                        "episode from a copy, or delete it",
                        playback->episode->row.episode_id, row->change.id, row->world_frame);
}

// Restarts from the latest keyframe or checkpoint at or before the frame, unless the scene is
// nearer as it is.
static bool skip_toward(ScenePlayback *playback, int32_t world_frame, Error *error)
{
    if (!read_keyframe(playback, world_frame, error))
        return false;
    const Keyframe *keyframe = &playback->keyframe;
    const Checkpoint *best = NULL;
    array_for_each (checkpoint, &playback->checkpoints)
        if (checkpoint->world_frame <= world_frame &&
            checkpoint->world_frame >= keyframe->world_frame)
            best = checkpoint;
    int32_t start = best                         ? best->world_frame
                    : keyframe->world_frame >= 0 ? keyframe->world_frame
                                                 : INT32_MIN;
    if (playback->changed_frame <= world_frame && start <= playback->read_end)
        return true;
    if (best) {
        restart(playback, &best->scene, start, best->rows_applied);
        return true;
    }
    restart(playback, &playback->built, start, 0);
    array_for_each (row, &keyframe->actors)
        if (!apply(playback, row, error))
            return false;
    return true;
}

// Reads no row at or after `read_limit`, which is above the frame.
static bool play_to(ScenePlayback *playback, int32_t world_frame, int32_t read_limit, Error *error)
{
    const ActorRows *rows = &playback->ahead.actors;
    for (;;) {
        for (; playback->next_row < rows->count; playback->next_row++) {
            const ActorRow *row = &rows->items[playback->next_row];
            if (row->world_frame > world_frame)
                return true;
            if (row->world_frame > playback->changed_frame &&
                !save_checkpoint_if_due(playback, error))
                return false;
            if (!apply(playback, row, error))
                return false;
            playback->changed_frame = MAX(playback->changed_frame, row->world_frame);
            playback->rows_applied++;
        }
        if (world_frame < playback->read_end)
            return true;
        FrameRange remaining = {playback->read_end, read_limit};
        playback->next_row = 0;
        if (!episode_read_match(playback->episode, MATCH_ACTORS, &remaining, &playback->ahead,
                                error))
            return false;
        playback->read_end = remaining.first;
    }
}

const Scene *scene_playback_seek_world(ScenePlayback *playback, int32_t world_frame, Error *error)
{
    int32_t end = episode_match_range(playback->episode).end;
    world_frame = MAX(MIN(world_frame, end - 1), -1);
    int64_t unread_frames = (int64_t)world_frame - playback->read_end;
    bool is_forward = playback->changed_frame <= world_frame;
    bool is_near = is_forward && unread_frames < NEAR_FRAMES;
    bool is_playing = is_forward && unread_frames < READ_AHEAD_FRAMES;
    int64_t read_limit = (int64_t)world_frame + 1 + (is_playing ? READ_AHEAD_FRAMES : 0);
    if ((is_near || skip_toward(playback, world_frame, error)) &&
        play_to(playback, world_frame, (int32_t)MIN(read_limit, end), error)) {
        playback->scene.clock_frames = world_frame;
        return &playback->scene;
    }
    restart(playback, &playback->built, INT32_MIN, 0);
    return NULL;
}

static bool read_start(ScenePlayback *playback, Error *error)
{
    if (!playback->has_start)
        playback->has_start = episode_read_start(playback->episode, &playback->start, error);
    return playback->has_start;
}

static const Scene *seek_start(ScenePlayback *playback, Error *error)
{
    const Snapshot *start = &playback->start;
    if (!read_start(playback, error) ||
        !scene_playback_seek_world(playback, start->world_frame, error))
        return NULL;
    if (start->actors.count == 0)
        return &playback->scene;
    playback->changed_frame = INT32_MAX; // no row follows on from this, so the next seek restarts
    scene_compact(&playback->scene);
    if (snapshot_apply(start, &playback->scene, &playback->episode->assets))
        return &playback->scene;
    error_set(error, ERROR_FAILED,
              "%s: the world of its starting state is impossible. Restore the episode from a copy, "
              "or delete it",
              playback->episode->row.episode_id);
    return NULL;
}

const Scene *scene_playback_seek(ScenePlayback *playback, int32_t sim_frame, Error *error)
{
    if (sim_frame <= SCENE_PLAYBACK_START)
        return seek_start(playback, error);
    int64_t world_frame = (int64_t)playback->episode->row.first_world_frame + sim_frame;
    return scene_playback_seek_world(playback, (int32_t)MIN(world_frame, INT32_MAX), error);
}

const Scene *scene_playback_seek_previous(ScenePlayback *playback, int32_t sim_frame, Error *error)
{
    if (sim_frame != 0)
        return scene_playback_seek(playback, sim_frame - 1, error);
    if (!read_start(playback, error))
        return NULL;
    int32_t world_frame = MAX(playback->episode->row.first_world_frame, 0) - 1;
    bool has_waited = playback->start.world_frame < world_frame;
    return has_waited ? scene_playback_seek_world(playback, world_frame, error)
                      : seek_start(playback, error);
}

FrameRow scene_playback_start_row(const ScenePlayback *playback)
{
    FrameRow start = {.sim_frame = SCENE_PLAYBACK_START, .state = playback->episode->row.start};
    start.goal_relative_cm = pawn_goal_relative_cm(&start.state, &playback->scene);
    return start;
}

// Drawing

bool scene_playback_draw(ScenePlayback *playback, int32_t sim_frame, Image *image, Error *error)
{
    FrameView view = {0};
    if (sim_frame != SCENE_PLAYBACK_START &&
        !frame_cursor_seek(&playback->frames, sim_frame, &view, error))
        return false;
    const PawnState *pawn = view.frame ? &view.frame->state : &playback->episode->row.start;
    const Scene *scene = scene_playback_seek(playback, sim_frame, error);
    if (!scene)
        return false;
    if (!playback->renderer)
        playback->renderer = renderer_create(render_best_path());
    renderer_set_version(playback->renderer, playback->episode->row.spec.render_version);
    renderer_set_lens(playback->renderer, playback->episode->row.spec.camera);
    renderer_draw(playback->renderer, scene, pawn_camera(pawn), image);
    return true;
}
