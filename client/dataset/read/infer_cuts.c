#include "client/dataset/read/infer_cuts.h"

#include <pthread.h>

#include "common/sim/movement.h"
#include "common/store/episode_rows.h"

// More than a turning platform gives in a frame.
#define UNEXPLAINED_TURN_MAX_DEG 30.0
#define SPEED_TOLERANCE_CM_S 0.01
#define CHUNK_ENDS_KEPT 16

// The pawn's state in the last frame of the chunk before `next_index`.
typedef struct ChunkEnd {
    int32_t next_index; // 0 if this entry is unused
    PawnState state;
} ChunkEnd;

typedef struct InferringSource {
    WrappingSource base;
    bool is_foreign, can_steer;
    PawnState start;
    pthread_mutex_t mutex;
    ChunkEnd ends[CHUNK_ENDS_KEPT]; // a cache, so that a pass in order reads each chunk once
} InferringSource;

static bool scripts_can_steer(const Episode *episode)
{
    static const char *const METHODS[] = {"MoveForward", "MoveRight", "Turn",
                                          "LookUp",      "Jump",      NULL};
    return episode_scripts_mention(episode, METHODS);
}

// Where the recorded action would take the pawn with nothing in its way.
static PawnState predict(PawnState pawn, const FrameRow *frame)
{
    Action action = frame->action;
    if (!action_clamp(&action))
        action = (Action){0};
    movement_step(&(Scene){0}, &pawn, &action);
    return pawn;
}

static bool departs_from_prediction(const PawnState *before, const PawnState *predicted,
                                    const FrameRow *frame)
{
    const PawnState *after = &frame->state;
    if (after->yaw_deg != predicted->yaw_deg || after->pitch_deg != predicted->pitch_deg)
        return true;
    if (!frame->action.jump && movement_estimate_action(before, after).jump)
        return true;
    Vec3 miss_cm_s = vec3_flat(vec3_sub(after->velocity_cm_s, predicted->velocity_cm_s));
    return !frame->collision && vec3_length(miss_cm_s) > SPEED_TOLERANCE_CM_S;
}

// `before` is NULL if the earlier state is not known.
static void infer_frame(const InferringSource *source, const PawnState *before, FrameRow *frame)
{
    frame_clear_cut_and_steering(frame);
    if (!before)
        return;
    // A pawn that has just been stopped came at its earlier speed.
    frame->cut = movement_exceeds_speed(before->position_cm, &frame->state) &&
                 movement_exceeds_speed(frame->state.position_cm, before);
    if (frame->cut || source->is_foreign)
        return;
    if (source->can_steer) {
        PawnState predicted = predict(*before, frame);
        frame->steered = departs_from_prediction(before, &predicted, frame);
        if (frame->steered)
            frame->applied = movement_estimate_action(before, &frame->state);
    } else {
        double turn_deg = frame->state.yaw_deg - before->yaw_deg;
        frame->cut = fabs(wrap_180_deg(turn_deg - LOOK_DEG_PER_UNIT * frame->action.look_yaw)) >
                     UNEXPLAINED_TURN_MAX_DEG;
    }
}

static ChunkEnd end_of(const FrameRows *frames, int32_t index)
{
    return frames->count > 0 ? (ChunkEnd){index + 1, frames->items[frames->count - 1].state}
                             : (ChunkEnd){0};
}

// Leaves `end` unused if the chunk before has no frames.
static bool find_end_before(InferringSource *source, int32_t index, ChunkEnd *end, Error *error)
{
    pthread_mutex_lock(&source->mutex);
    *end = source->ends[index % CHUNK_ENDS_KEPT];
    pthread_mutex_unlock(&source->mutex);
    if (end->next_index == index)
        return true;
    RowBatch rows = {0};
    FrameRange range = {index == 1 ? INT32_MIN : (index - 1) * EPISODE_CHUNK_FRAMES,
                        index * EPISODE_CHUNK_FRAMES};
    bool ok =
        source->base.inner->ops->read_chunk(source->base.inner, index - 1, range, &rows, error);
    *end = end_of(&rows.frames, index - 1);
    row_batch_free(&rows);
    return ok;
}

static bool read_chunk(RowSource *base, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    InferringSource *source = (InferringSource *)base;
    if (!source->base.inner->ops->read_chunk(source->base.inner, index, range, rows, error))
        return false;
    if (rows->frames.count == 0)
        return true;
    ChunkEnd end = {0};
    if (index > 0 && !find_end_before(source, index, &end, error))
        return false;
    const PawnState *before = end.next_index ? &end.state : NULL;
    if (index == 0 && !source->is_foreign)
        before = &source->start;
    array_for_each (frame, &rows->frames) {
        infer_frame(source, before, frame);
        before = &frame->state;
    }
    pthread_mutex_lock(&source->mutex);
    source->ends[(index + 1) % CHUNK_ENDS_KEPT] = end_of(&rows->frames, index);
    pthread_mutex_unlock(&source->mutex);
    return true;
}

static void close_source(RowSource *base)
{
    InferringSource *source = (InferringSource *)base;
    source->base.inner->ops->close(source->base.inner);
    pthread_mutex_destroy(&source->mutex);
    free(source);
}

static size_t held_bytes(RowSource *base)
{
    return sizeof(InferringSource) + row_source_bytes(((InferringSource *)base)->base.inner);
}

void infer_cuts(Episode *episode)
{
    static const RowSourceOps OPS = {read_chunk, wrapping_source_read_match,
                                     wrapping_source_read_keyframe, close_source, held_bytes};
    if (episode->row.cuts_recorded)
        return;
    InferringSource *source = memory_new(1, sizeof *source);
    *source = (InferringSource){{{&OPS}, episode->source},
                                episode_is_foreign(&episode->row),
                                scripts_can_steer(episode),
                                episode->row.start};
    pthread_mutex_init(&source->mutex, NULL);
    episode->source = &source->base.source;
}
