#include "client/dataset/report/trajectories.h"

#include "client/dataset/report/course_map.h"
#include "client/dataset/report/json_safe.h"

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
