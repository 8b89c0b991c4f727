#include "client/dataset/report/course_map.h"

#include "client/dataset/draw/scene_playback.h"
#include "client/util/json_safe.h"
#include "common/codec/scene_codec.h"
#include "common/scene/pawn_body.h"
#include "common/scene/shot_shapes.h"

#define ACTORS_MAX 1500
#define CHANGES_MAX 2000

json_t *course_map_point_json(Vec3 position_cm)
{
    return json_pack("[oo]", value_number(round(position_cm.x * 10) / 10),
                     value_number(round(position_cm.y * 10) / 10));
}

// The box is in the actor's mesh, or in the world if there is no actor.
static json_t *corners_json(Bounds box, const Actor *actor)
{
    const Vec3 corners[] = {{box.min.x, box.min.y},
                            {box.max.x, box.min.y},
                            {box.max.x, box.max.y},
                            {box.min.x, box.max.y}};
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        Vec3 corner_cm = actor ? actor_point_to_world(actor, corners[i]) : corners[i];
        json_array_append_new(list, course_map_point_json(corner_cm));
    }
    return list;
}

// A roof, a lintel or a lamp: the pawn would pass under it, at the height at which it starts.
static bool is_overhead(const Actor *actor, const EpisodeRow *row)
{
    return !(actor->flags & (ACTOR_TARGET | ACTOR_PAWN | ACTOR_CHARACTER | ACTOR_DYNAMIC)) &&
           actor->bounds.min.z >= row->start.position_cm.z + CAPSULE_HALF_HEIGHT_CM;
}

static json_t *actor_json(const Actor *actor, const EpisodeRow *row)
{
    // A tilted box has no four corners from above, so the box around it stands in.
    bool is_upright = fabs(actor->axes.up.z) > 0.999;
    json_t *corners = is_upright ? corners_json(actor->mesh->nodes[0].bounds, actor)
                                 : corners_json(actor->bounds, NULL);
    Color color = actor->material.color;
    return json_pack("{si so so so s[iii] sb sb}", "id", actor->id, "name", value_text(actor->name),
                     "corners", corners, "top_cm", value_number(actor->bounds.max.z), "color",
                     color.r, color.g, color.b, "is_floor",
                     (actor->flags & ACTOR_RECEIVES_SHADOW) != 0, "is_overhead",
                     is_overhead(actor, row));
}

json_t *course_map_json(const Episode *episode)
{
    Scene scene;
    Error ignored;
    if (episode->scene.count == 0 ||
        !scene_decode(bytes_span(&episode->scene), &episode->assets, &scene, &ignored))
        return json_null();

    json_t *actors = json_array();
    int left_out = 0;
    array_for_each (actor, &scene.actors) {
        if (!(actor->flags & ACTOR_VISIBLE))
            continue;
        if (json_array_size(actors) < ACTORS_MAX)
            json_array_append_new(actors, actor_json(actor, &episode->row));
        else
            left_out++;
    }
    Bounds goal = bounds_around(scene.goal_cm, vec3_scale(scene.goal_size_cm, 0.5));
    bool has_goal = scene.goal_size_cm.x > 0;
    scene_free(&scene);
    // As text, because JavaScript's numbers cannot hold every seed.
    json_t *seed = json_sprintf("%lld", (long long)episode->row.setup.seed);
    return json_pack("{so so so si}", "seed", seed, "goal",
                     has_goal ? corners_json(goal, NULL) : json_null(), "actors", actors,
                     "actors_left_out", left_out);
}

// Changes

typedef struct ChangeLog {
    const Episode *episode;
    ScenePlayback *playback;
    json_t *changes;
    RowBatch rows;
    Keyframe changed; // the actors that have changed since the last frame that was logged
    // The map may show those with lower ids, so it must learn that they are destroyed.
    ActorId shown_end;
} ChangeLog;

// By its name, because only a row with a body has flags.
static bool is_shot_effect(const ActorRow *row)
{
    const char *name = row->change.body.name;
    return strncmp(name, SHOT_FLASH_NAME "_", sizeof SHOT_FLASH_NAME) == 0 ||
           strncmp(name, SHOT_MARK_NAME "_", sizeof SHOT_MARK_NAME) == 0;
}

static bool count_actor_rows(ChangeLog *log, FrameRange range, int64_t *count, Error *error)
{
    while (range.first < range.end) {
        if (!episode_read_match(log->episode, MATCH_ACTORS, &range, &log->rows, error))
            return false;
        array_for_each (row, &log->rows.actors)
            *count += !is_shot_effect(row);
    }
    return true;
}

static bool log_frame(ChangeLog *log, int32_t frame, Error *error)
{
    if (log->changed.actors.count == 0)
        return true;
    const Scene *scene = scene_playback_seek(log->playback, frame, error);
    if (!scene)
        return false;
    array_for_each (row, &log->changed.actors) {
        if (json_array_size(log->changes) == 2 * (size_t)CHANGES_MAX)
            break;
        ActorId id = row->change.id;
        const Actor *actor = scene_actor(scene, id);
        if (actor && actor->flags & ACTOR_EFFECT)
            continue;
        json_t *seen = actor && actor->flags & ACTOR_VISIBLE ? actor_json(actor, &log->episode->row)
                                                             : json_null();
        json_array_append_new(log->changes, json_pack("[iio]", frame, id, seen));
        log->shown_end = MAX(log->shown_end, id + 1);
    }
    log->changed.actors.count = 0;
    return true;
}

// The first frame also has all that changed before it.
static bool log_changes(ChangeLog *log, FrameRange frames, Error *error)
{
    int32_t first = log->episode->row.first_world_frame;
    int64_t row_count = 0;
    if (!count_actor_rows(log, (FrameRange){first + frames.first, first + frames.end}, &row_count,
                          error) ||
        !episode_read_keyframe(log->episode, first + frames.first, &log->changed, error))
        return false;
    int32_t stride = (int32_t)(row_count / CHANGES_MAX) + 1, frame = frames.first;
    int32_t last_frame = frame + (frames.end - frame - 1) / stride * stride;
    FrameRange left = {log->changed.world_frame < 0 ? INT32_MIN : log->changed.world_frame + 1,
                       first + last_frame + 1};
    while (left.first < left.end) {
        if (!episode_read_match(log->episode, MATCH_ACTORS, &left, &log->rows, error))
            return false;
        array_for_each (row, &log->rows.actors) {
            for (; row->world_frame > first + frame; frame += stride)
                if (!log_frame(log, frame, error))
                    return false;
            keyframe_add(&log->changed, row, log->shown_end);
        }
    }
    return log_frame(log, frame, error);
}

json_t *course_map_changes_json(const Episode *episode, FrameRange frames, Error *error)
{
    if (episode_is_foreign(&episode->row))
        return json_array();
    ScenePlayback *playback = scene_playback_create(episode, error);
    if (!playback)
        return NULL;
    ChangeLog log = {episode, playback, json_array(), .changed = KEYFRAME_AS_BUILT,
                     .shown_end = (ActorId)scene_playback_built(playback)->actors.count};
    bool ok = log_changes(&log, frames, error);
    scene_playback_destroy(playback);
    row_batch_free(&log.rows);
    keyframe_free(&log.changed);
    if (!ok)
        json_decref(log.changes);
    return ok ? log.changes : NULL;
}
