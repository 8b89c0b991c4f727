#include "client/dataset/report/course_map.h"

#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/report/json_safe.h"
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
    ScenePlayback *stage = row_count > 0 ? scene_playback_create(episode, &(Error){0}) : NULL;
    if (!stage)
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
        add_changes(changes, scene_playback_seek(stage, frame), frame, rows + first, rows + end);
    }
    scene_playback_destroy(stage);
    return changes;
}
