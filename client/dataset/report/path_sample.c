#include "client/dataset/report/path_sample.h"

#include "client/dataset/report/course_map.h"
#include "client/util/json_safe.h"

// One path
//
// It is simplified as it is read (Reumann-Witkam): a straight stretch goes on while the pawn stays
// near the line that it set out on. So it cuts no corner, and a long one is ended early instead.

#define POINTS_MAX 300
#define TOLERANCE_CM 12.0

typedef struct PathBuilder {
    json_t *points;
    json_t *jumps;           // the points that the pawn was put at, and did not walk to
    Vec3 corner_cm, last_cm; // the latest point, and the latest position
    Vec3 direction;          // zero until the pawn has left the corner
    double farthest_cm;      // along that direction
} PathBuilder;

static void add_point(PathBuilder *path, Vec3 position_cm)
{
    json_array_append_new(path->points, course_map_point_json(position_cm));
    *path = (PathBuilder){path->points, path->jumps, position_cm, position_cm};
}

static void walk_to(PathBuilder *path, Vec3 position_cm)
{
    Vec3 offset_cm = vec3_sub(position_cm, path->corner_cm);
    double along_cm = vec3_dot(offset_cm, path->direction);
    double aside_cm = vec3_distance(offset_cm, vec3_scale(path->direction, along_cm));
    if (path->farthest_cm > 0 &&
        (aside_cm > TOLERANCE_CM || along_cm < path->farthest_cm - TOLERANCE_CM)) {
        add_point(path, path->last_cm);
        offset_cm = vec3_sub(position_cm, path->corner_cm);
    }
    double distance_cm = vec3_length(offset_cm);
    if (path->farthest_cm > 0) {
        path->farthest_cm = MAX(path->farthest_cm, along_cm);
    } else if (distance_cm > TOLERANCE_CM) {
        path->direction = vec3_scale(offset_cm, 1 / distance_cm);
        path->farthest_cm = distance_cm;
    }
    path->last_cm = position_cm;
}

static void jump_to(PathBuilder *path, Vec3 position_cm)
{
    add_point(path, path->last_cm);
    json_array_append_new(path->jumps, json_integer((json_int_t)json_array_size(path->points)));
    add_point(path, position_cm);
}

// Returns NULL on failure.
static json_t *path_json(const Episode *episode, Error *error)
{
    const EpisodeRow *row = &episode->row;
    PathBuilder path = {json_array(), json_array()};
    add_point(&path, vec3_flat(row->start.position_cm));
    FrameCursor cursor = {episode};
    FrameView view;
    int32_t frame = 0;
    bool ok = true;
    for (; ok && frame < row->frame_count && json_array_size(path.points) < POINTS_MAX; frame++)
        if ((ok = frame_cursor_seek(&cursor, frame, &view, error)))
            (view.frame->cut ? jump_to : walk_to)(&path, vec3_flat(view.frame->state.position_cm));
    frame_cursor_free(&cursor);
    add_point(&path, path.last_cm);
    json_t *object = json_pack("{so so sb si so so sb}", "episode_id", value_text(row->episode_id),
                               "end_reason", value_text(episode_outcome_name(row)), "success",
                               episode_succeeded(row), "team", row->team, "points", path.points,
                               "jumps", path.jumps, "is_partial", frame < row->frame_count);
    if (ok)
        return object;
    json_decref(object);
    return NULL;
}

// Outlines

// Looks may differ between courses of one layout, so only the shape counts. Free the key.
static char *shape_key(const json_t *actor)
{
    json_t *shape =
        json_pack("[OO]", json_object_get(actor, "corners"), json_object_get(actor, "is_overhead"));
    char *key = json_dumps(shape, JSON_COMPACT);
    json_decref(shape);
    return key;
}

// Removes from the outline what the other lacks. Returns whether the two differed.
static bool intersect_outlines(json_t *outline, const json_t *other)
{
    json_t *actors = json_object_get(outline, "actors"), *shapes = json_object();
    const json_t *others = json_object_get(other, "actors");
    size_t count = json_array_size(actors);
    for (size_t i = 0; i < json_array_size(others); i++) {
        char *key = shape_key(json_array_get(others, i));
        json_object_set_new(shapes, key, json_true());
        free(key);
    }
    for (size_t i = count; i-- > 0;) {
        char *key = shape_key(json_array_get(actors, i));
        if (!json_object_get(shapes, key))
            json_array_remove(actors, i);
        free(key);
    }
    json_decref(shapes);
    bool has_same_goal =
        json_equal(json_object_get(outline, "goal"), json_object_get(other, "goal"));
    if (!has_same_goal)
        json_object_set_new(outline, "goal", json_null());
    return !has_same_goal || json_array_size(actors) < MAX(count, json_array_size(others));
}

// The sample

#define PATHS_MAX 60
#define PATHS_PER_OUTCOME 2 // that are never thinned out, so that a rare outcome shows
#define COURSES_MAX 3
#define MATCH_MAPS_MAX 4

// Returns NULL if there is no room for another.
static ScenarioPaths *find_scenario(PathSample *sample, const EpisodeRow *row)
{
    for (size_t i = 0; i < sample->scenario_count; i++)
        if (text_equal(sample->scenarios[i].scenario, row->setup.scenario) &&
            sample->scenarios[i].is_foreign == episode_is_foreign(row))
            return &sample->scenarios[i];
    if (sample->scenario_count == PATH_SCENARIOS_MAX)
        return NULL;
    ScenarioPaths *added = &sample->scenarios[sample->scenario_count++];
    *added = (ScenarioPaths){.is_foreign = episode_is_foreign(row),
                             .paths = json_array(),
                             .courses = json_array(),
                             .stride = 1};
    TEXT_COPY(added->scenario, row->setup.scenario);
    return added;
}

// The number of a scenario's episodes is not known beforehand, so the stride doubles as they come.
static void thin_paths(ScenarioPaths *scenario)
{
    scenario->stride *= 2;
    for (size_t i = json_array_size(scenario->paths); i-- > 0;) {
        json_t *index = json_object_get(json_array_get(scenario->paths, i), "index");
        if (json_integer_value(index) % scenario->stride != 0)
            json_array_remove(scenario->paths, i);
    }
}

// The last place is kept for an outcome that the earlier episodes did not have.
static void add_course(ScenarioPaths *scenario, json_t *outline, json_t *path, bool is_new_outcome)
{
    size_t count = json_array_size(scenario->courses);
    if (count + 1 < COURSES_MAX || (count < COURSES_MAX && is_new_outcome))
        json_array_append_new(scenario->courses,
                              json_pack("{sO s[O]}", "outline", outline, "paths", path));
}

static bool add_to_scenario(ScenarioPaths *scenario, const Episode *episode, Error *error)
{
    const EpisodeRow *row = &episode->row;
    json_int_t index = scenario->episodes++;
    int64_t earlier_alike = scenario->by_outcome[episode_outcome(row)][episode_succeeded(row)]++;
    bool is_rare = earlier_alike < PATHS_PER_OUTCOME;
    if (!is_rare && index % scenario->stride != 0)
        return true;
    json_t *path = path_json(episode, error);
    if (!path)
        return false;
    if (!is_rare)
        json_object_set_new(path, "index", json_integer(index));
    json_t *outline = course_map_json(episode);
    if (!scenario->outline)
        scenario->outline = json_deep_copy(outline);
    else if (json_is_object(outline))
        scenario->varies |= intersect_outlines(scenario->outline, outline);
    add_course(scenario, outline, path, earlier_alike == 0);
    json_decref(outline);
    json_array_append_new(scenario->paths, path);
    if (json_array_size(scenario->paths) > PATHS_MAX)
        thin_paths(scenario);
    return true;
}

static bool add_to_match(PathSample *sample, const Episode *episode, Error *error)
{
    const char *match_id = episode->row.match_id;
    if (!sample->match_maps)
        sample->match_maps = json_object();
    json_t *maps = sample->match_maps;
    if (!json_object_get(maps, match_id) && json_object_size(maps) < MATCH_MAPS_MAX)
        json_object_set_new(maps, match_id,
                            json_pack("{so s[]}", "outline", course_map_json(episode), "paths"));
    json_t *paths = json_object_get(json_object_get(maps, match_id), "paths");
    return !paths || json_array_append_new(paths, path_json(episode, error)) == 0;
}

bool path_sample_add(PathSample *sample, const Episode *episode, Error *error)
{
    ScenarioPaths *scenario = find_scenario(sample, &episode->row);
    return (!scenario || add_to_scenario(scenario, episode, error)) &&
           (!episode_is_player(episode) || add_to_match(sample, episode, error));
}

json_t *path_sample_json(const PathSample *sample)
{
    json_t *maps = json_array();
    for (size_t i = 0; i < sample->scenario_count; i++) {
        const ScenarioPaths *each = &sample->scenarios[i];
        json_array_append_new(
            maps, json_pack("{so sb sI sO sO so}", "scenario", value_text(each->scenario),
                            "foreign", each->is_foreign, "episodes", each->episodes, "outline",
                            each->outline, "paths", each->paths, "courses",
                            each->varies ? json_incref(each->courses) : json_array()));
    }
    return json_pack("{so so}", "maps", maps, "match_maps",
                     sample->match_maps ? json_incref(sample->match_maps) : json_object());
}

void path_sample_free(PathSample *sample)
{
    for (size_t i = 0; i < sample->scenario_count; i++) {
        json_decref(sample->scenarios[i].outline);
        json_decref(sample->scenarios[i].paths);
        json_decref(sample->scenarios[i].courses);
    }
    json_decref(sample->match_maps);
}
