#include "client/dataset/report/course_map.h"

#include "client/dataset/draw/scene_playback.h"
#include "client/util/json_safe.h"
#include "common/codec/scene_codec.h"

#define ACTORS_MAX 500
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

static json_t *actor_json(const Scene *scene, const Actor *actor)
{
    // A tilted box has no four corners from above, so the box around it stands in.
    bool is_upright = fabs(actor->axes.up.z) > 0.999;
    json_t *corners = is_upright ? corners_json(actor->mesh->nodes[0].bounds, actor)
                                 : corners_json(actor->bounds, NULL);
    Color color = actor->material.color;
    return json_pack("{si so so so s[iii] sb}", "id", (int)(actor - scene->actors.items), "name",
                     value_text(actor->name), "corners", corners, "top_cm",
                     value_number(actor->bounds.max.z), "color", color.r, color.g, color.b,
                     "is_floor", (actor->flags & ACTOR_RECEIVES_SHADOW) != 0);
}

json_t *course_map_json(const Episode *episode)
{
    Scene scene;
    Error ignored;
    if (episode->scene.count == 0 ||
        !scene_decode(bytes_span(&episode->scene), &episode->assets, &scene, &ignored))
        return json_null();

    json_t *actors = json_array();
    array_for_each (actor, &scene.actors)
        if (actor->flags & ACTOR_VISIBLE && json_array_size(actors) < ACTORS_MAX)
            json_array_append_new(actors, actor_json(&scene, actor));
    Bounds goal = bounds_around(scene.goal_cm, vec3_scale(scene.goal_size_cm, 0.5));
    bool has_goal = scene.goal_size_cm.x > 0;
    scene_free(&scene);
    // As text, because JavaScript's numbers cannot hold every seed.
    json_t *seed = json_sprintf("%lld", (long long)episode->row.setup.seed);
    return json_pack("{so so so}", "seed", seed, "goal",
                     has_goal ? corners_json(goal, NULL) : json_null(), "actors", actors);
}

// Of each actor that the rows from `first` up to `end` change.
static void add_changes(json_t *changes, const Scene *scene, int32_t frame, const ActorRow *first,
                        const ActorRow *end)
{
    bool *is_added = memory_new(scene->actors.count + 1, sizeof *is_added);
    for (const ActorRow *row = first;
         row < end && json_array_size(changes) < 2 * (size_t)CHANGES_MAX; row++) {
        size_t id = (size_t)row->change.id;
        if (id >= scene->actors.count || is_added[id])
            continue;
        is_added[id] = true;
        const Actor *actor = &scene->actors.items[id];
        json_t *seen = actor->flags & ACTOR_VISIBLE ? actor_json(scene, actor) : json_null();
        json_array_append_new(changes, json_pack("[iio]", frame, (int)id, seen));
    }
    free(is_added);
}

json_t *course_map_changes_json(const Episode *episode, int32_t frame_count)
{
    json_t *changes = json_array();
    size_t row_count = episode->rows.actors.count;
    ScenePlayback *playback = row_count > 0 ? scene_playback_create(episode, &(Error){0}) : NULL;
    if (!playback)
        return changes;
    const ActorRow *rows = episode->rows.actors.items;
    int32_t first_frame = episode->row.first_world_frame;
    while (row_count > 0 && rows[row_count - 1].world_frame - first_frame >= frame_count)
        row_count--;
    int32_t stride = (int32_t)(row_count / CHANGES_MAX) + 1;
    size_t end = 0;
    for (int32_t frame = 0; frame < frame_count; frame += stride) {
        size_t first = end;
        while (end < row_count && rows[end].world_frame - first_frame <= frame)
            end++;
        const Scene *scene = scene_playback_seek(playback, frame, &(Error){0});
        if (scene)
            add_changes(changes, scene, frame, rows + first, rows + end);
    }
    scene_playback_destroy(playback);
    return changes;
}

// Trajectories

#define SPREAD_PATHS 60
#define PATHS_PER_OUTCOME 3 // besides those, so that a rare outcome shows
#define POINTS_MAX 200
#define MAPS_MAX 4
#define JUMP_CM 200 // in one frame, which no pawn covers by itself

Trajectories trajectories_start(size_t episode_count)
{
    return (Trajectories){json_array(), json_object(),
                          .stride = MAX(howmany(episode_count, SPREAD_PATHS), 1)};
}

// Returns NULL if there is no room for another map.
static json_t *map_for(Trajectories *paths, const Episode *episode)
{
    json_t *key = json_pack("{so sb}", "scenario", value_text(episode->row.setup.scenario),
                            "foreign", episode_is_foreign(&episode->row));
    json_t *found = NULL;
    for (size_t i = 0; !found && i < json_array_size(paths->maps); i++)
        if (json_equal(json_object_get(json_array_get(paths->maps, i), "of"), key))
            found = json_array_get(paths->maps, i);
    if (!found && json_array_size(paths->maps) < MAPS_MAX) {
        found = json_pack("{sO so s[]}", "of", key, "outline", course_map_json(episode), "paths");
        json_array_append_new(paths->maps, found);
    }
    json_decref(key);
    return found;
}

// Marks each actor that the episode has elsewhere or not at all, since its path may go through it.
static void mark_differences(json_t *outline, const Episode *episode)
{
    json_t *own = course_map_json(episode), *actor;
    size_t i;
    json_array_foreach(
        json_object_get(outline, "actors"), i,
        actor) if (!json_equal(actor, json_array_get(json_object_get(own, "actors"), i)))
        json_object_set_new(actor, "varies", json_true());
    json_decref(own);
}

static bool has_jump(const FrameRows *frames, size_t first, size_t end)
{
    for (size_t i = MAX(first, 1); i < end; i++)
        if (vec3_length(vec3_sub(frames->items[i].state.position_cm,
                                 frames->items[i - 1].state.position_cm)) > JUMP_CM)
            return true;
    return false;
}

static json_t *path_json(const Episode *episode)
{
    const FrameRows *frames = &episode->rows.frames;
    size_t count = MIN(frames->count, POINTS_MAX);
    json_t *points = json_pack("[o]", course_map_point_json(episode->row.start.position_cm));
    json_t *jumps = json_array(); // the points that the pawn was put at, and did not walk to
    for (size_t i = 1; i <= count; i++) {
        const FrameRow *frame = &frames->items[i * frames->count / count - 1];
        if (has_jump(frames, (i - 1) * frames->count / count, i * frames->count / count))
            json_array_append_new(jumps, json_integer((json_int_t)i));
        json_array_append_new(points, course_map_point_json(frame->state.position_cm));
    }
    return json_pack("{si so so so so}", "team", episode->row.team, "jumps", jumps, "episode_id",
                     value_text(episode->row.episode_id), "end_reason",
                     value_text(END_REASON_NAMES[episode->row.end_reason]), "points", points);
}

static void add_to_match(json_t *maps, const Episode *episode)
{
    const char *match_id = episode->row.match_id;
    if (!json_object_get(maps, match_id) && json_object_size(maps) < MAPS_MAX)
        json_object_set_new(maps, match_id,
                            json_pack("{so s[]}", "outline", course_map_json(episode), "paths"));
    json_t *paths = json_object_get(json_object_get(maps, match_id), "paths");
    if (paths)
        json_array_append_new(paths, path_json(episode));
}

void trajectories_add(Trajectories *paths, const Episode *episode)
{
    if (episode_is_player(episode))
        add_to_match(paths->match_maps, episode);
    bool is_due = paths->episodes++ % paths->stride == 0;
    bool is_rare =
        paths->seen[episode->row.setup.mode][episode->row.end_reason]++ < PATHS_PER_OUTCOME;
    json_t *map = is_due || is_rare ? map_for(paths, episode) : NULL;
    if (!map)
        return;
    mark_differences(json_object_get(map, "outline"), episode);
    json_array_append_new(json_object_get(map, "paths"), path_json(episode));
}
