// The rules that tie an episode to its scene. An episode that meets them can be drawn.
#include <inttypes.h>

#include "client/dataset/check/rules.h"
#include "common/base/text.h"
#include "common/scene/layout_hash.h"
#include "common/sim/world.h"
#include "proto/scene_codec.h"

static bool is_recorded_angle(double angle_deg)
{
    return angle_deg >= 0 && angle_deg <= 360;
}

// Leaves the scene as it is at the end.
static void check_actors(Reading *reading, Scene *scene)
{
    int32_t previous_frame = INT32_MIN;
    array_for_each (actor, &reading->episode.rows.actors) {
        if (!scene_apply(scene, &actor->change, &reading->episode.assets) ||
            actor->world_frame < previous_frame)
            FAULT_IN_ROW(reading, "scene", "the change of actor %d at world frame %d is impossible",
                         actor->change.id, actor->world_frame);
        previous_frame = actor->world_frame;
    }
}

static void check_influences(Reading *reading)
{
    const Episode *episode = &reading->episode;
    if (episode->rows.influences.count == 0)
        FAULT_IN_ROW(reading, "asset", "nothing says which script built its world");
    array_for_each (row, &episode->rows.influences) {
        const Asset *asset = asset_set_find(&episode->assets, row->asset_id);
        if (row->sequence != row - episode->rows.influences.items)
            FAULT_IN_ROW(reading, "asset", "an influence before number %d is missing",
                         row->sequence);
        else if (row->asset_id[0] && !(asset && asset->kind == row->request.kind))
            FAULT_IN_ROW(reading, "asset", "the stored copy of %s (%s) is missing or damaged",
                         row->request.path, row->asset_id);
    }
}

// The goal's offset follows from the pose, so this finds a change to either, even without images.
static void check_poses(Reading *reading, const Scene *scene)
{
    const Episode *episode = &reading->episode;
    for (size_t i = 0; i < episode->rows.frames.count; i++) {
        const FrameRow *frame = &episode->rows.frames.items[i];
        if (!lengths_are_sound(frame->state.position_cm) ||
            !is_recorded_angle(frame->state.pitch_deg) ||
            !is_recorded_angle(frame->state.yaw_deg)) {
            FAULT_IN_FRAME(reading, "scene", i, "the pawn's pose is out of range");
            continue;
        }
        Vec3 goal_cm = pawn_goal_relative_cm(&frame->state, scene);
        if (sim_version_is_known(episode->row.sim_version) &&
            vec3_length(vec3_sub(goal_cm, frame->goal_relative_cm)) != 0)
            FAULT_IN_FRAME(reading, "scene", i,
                           "the goal's offset does not follow from the position and the yaw");
    }
}

static void check_layout(Reading *reading, const Scene *scene)
{
    const EpisodeRow *row = &reading->episode.row;
    char layout_hash[NAME_SIZE];
    TEXT_FORMAT(layout_hash, "%016" PRIx64, scene_layout_hash(scene));
    if (!text_equal(layout_hash, row->layout_hash))
        FAULT_IN_ROW(reading, "scene", "layout_hash is %s, but its scene gives %s",
                     row->layout_hash, layout_hash);
}

static bool load_scene(Reading *reading, Scene *scene, Error *error)
{
    const Episode *episode = &reading->episode;
    if (episode->scene.count == 0)
        return error_input(error, "its scene is missing");
    if (!text_equal(sha256_of(bytes_span(&episode->scene)).text, episode->row.scene_hash))
        return error_input(error, "its scene does not have the hash that it is stored under");
    return scene_decode(bytes_span(&episode->scene), &episode->assets, scene, error);
}

void check_scene(Reading *reading)
{
    const Episode *episode = &reading->episode;
    const EpisodeRow *row = &episode->row;
    if (row->first_world_frame < 0 || row->first_world_frame > INT32_MAX / 2 || row->pawn < 0 ||
        row->pawn >= WORLD_PAWNS_MAX)
        FAULT_IN_ROW(reading, "value", "pawn or first_world_frame is out of range");
    if (episode_is_foreign(row)) {
        if (row->scene_hash[0] || episode->scene.count || episode->rows.actors.count)
            FAULT_IN_ROW(reading, "scene", "it has a scene, but no sim_version");
        return;
    }
    check_influences(reading);
    Scene scene;
    Error error;
    if (!load_scene(reading, &scene, &error)) {
        FAULT_IN_ROW(reading, "scene", "%s", error.message);
        return;
    }
    char course_hash[NAME_SIZE];
    TEXT_FORMAT(course_hash, "%016" PRIx64, scene_course_hash(&scene));
    if (sim_version_is_known(row->sim_version) && !text_equal(course_hash, row->course_hash))
        FAULT_IN_ROW(reading, "scene", "course_hash is %s, but its scene gives %s",
                     row->course_hash, course_hash);
    check_layout(reading, &scene);
    check_actors(reading, &scene);
    check_poses(reading, &scene);
    scene_free(&scene);
}
