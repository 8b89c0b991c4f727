#include "client/dataset/report/paths.h"

#include "client/dataset/report/outline.h"
#include "client/dataset/report/values.h"

#define SPREAD_PATHS 60
#define PATHS_PER_OUTCOME 3 // besides those, so that a rare outcome shows
#define POINTS_MAX 200
#define MAPS_MAX 4

Paths paths_start(size_t episode_count)
{
    return (Paths){json_array(), .stride = MAX(howmany(episode_count, SPREAD_PATHS), 1)};
}

// Returns NULL if there is no room for another map.
static json_t *map_for(Paths *paths, const Episode *episode)
{
    json_t *key = json_pack("{so sb}", "scenario", value_text(episode->row.setup.scenario),
                            "foreign", episode_is_foreign(&episode->row));
    json_t *found = NULL;
    for (size_t i = 0; !found && i < json_array_size(paths->maps); i++)
        if (json_equal(json_object_get(json_array_get(paths->maps, i), "of"), key))
            found = json_array_get(paths->maps, i);
    if (!found && json_array_size(paths->maps) < MAPS_MAX) {
        found = json_pack("{sO so s[]}", "of", key, "outline", outline_json(episode), "paths");
        json_array_append_new(paths->maps, found);
    }
    json_decref(key);
    return found;
}

// Marks each actor that the episode has elsewhere or not at all, since its path may go through it.
static void mark_differences(json_t *outline, const Episode *episode)
{
    json_t *own = outline_json(episode), *actor;
    size_t i;
    json_array_foreach(
        json_object_get(outline, "actors"), i,
        actor) if (!json_equal(actor, json_array_get(json_object_get(own, "actors"), i)))
        json_object_set_new(actor, "varies", json_true());
    json_decref(own);
}

static json_t *path_json(const Episode *episode)
{
    const FrameRows *frames = &episode->rows.frames;
    size_t count = MIN(frames->count, POINTS_MAX);
    json_t *points = json_pack("[o]", outline_point_json(episode->row.start.position_cm));
    for (size_t i = 1; i <= count; i++) {
        const FrameRow *frame = &frames->items[i * frames->count / count - 1];
        json_array_append_new(points, outline_point_json(frame->state.position_cm));
    }
    return json_pack("{so so so}", "episode_id", value_text(episode->row.episode_id), "end_reason",
                     value_text(END_REASON_NAMES[episode->row.end_reason]), "points", points);
}

void paths_add(Paths *paths, const Episode *episode)
{
    bool is_due = paths->episodes++ % paths->stride == 0;
    bool is_rare =
        paths->seen[episode->row.setup.mode][episode->row.end_reason]++ < PATHS_PER_OUTCOME;
    json_t *map = is_due || is_rare ? map_for(paths, episode) : NULL;
    if (!map)
        return;
    mark_differences(json_object_get(map, "outline"), episode);
    json_array_append_new(json_object_get(map, "paths"), path_json(episode));
}
