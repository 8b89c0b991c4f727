// The rules that tie an episode to its scene. An episode that meets them can be drawn.
#include <inttypes.h>

#include "client/dataset/check/rules.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/scene/layout_hash.h"
#include "common/sim/world.h"

static void check_influences(RowCheck *check)
{
    const Episode *episode = &check->loaded->episode;
    if (episode->influences.count == 0)
        FAULT_IN_ROW(check, RULES_SCENE, "asset", "nothing says which script built its world");
    array_for_each (row, &episode->influences) {
        const Asset *asset = asset_set_find(&episode->assets, row->asset_id);
        if (row->sequence != row - episode->influences.items)
            FAULT_IN_ROW(check, RULES_SCENE, "asset", "an influence before number %d is missing",
                         row->sequence);
        else if (row->asset_id[0] && !(asset && asset->kind == row->request.kind))
            FAULT_IN_ROW(check, RULES_SCENE, "asset",
                         "the stored copy of %s (%s) is missing or damaged", row->request.path,
                         row->asset_id);
    }
}

static void check_layout(RowCheck *check, const Scene *scene)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    char layout_hash[NAME_SIZE];
    TEXT_FORMAT(layout_hash, "%016" PRIx64, scene_layout_hash(scene));
    if (!text_equal(layout_hash, row->layout_hash))
        FAULT_IN_ROW(check, RULES_SCENE, "scene", "layout_hash is %s, but its scene gives %s",
                     row->layout_hash, layout_hash);
}

static bool load_scene(const Episode *episode, Scene *scene, Error *error)
{
    if (episode->scene.count == 0)
        return error_input(error, "its scene is missing");
    if (!text_equal(sha256_of(bytes_span(&episode->scene)).text, episode->row.scene_hash))
        return error_input(error, "its scene does not have the hash that it is stored under");
    return scene_decode(bytes_span(&episode->scene), &episode->assets, scene, error);
}

bool check_scene(RowCheck *check, Scene *scene)
{
    const Episode *episode = &check->loaded->episode;
    const EpisodeRow *row = &episode->row;
    if (row->first_world_frame < 0 || row->first_world_frame > INT32_MAX / 2 || row->pawn < 0 ||
        row->pawn >= WORLD_PAWNS_MAX)
        FAULT_IN_ROW(check, RULES_SCENE, "value", "pawn or first_world_frame is out of range");
    if (episode_is_foreign(row)) {
        if (row->scene_hash[0] || episode->scene.count)
            FAULT_IN_ROW(check, RULES_SCENE, "scene", "it has a scene, but no sim_version");
        return false;
    }
    check_influences(check);
    Error error;
    if (!load_scene(episode, scene, &error)) {
        FAULT_IN_ROW(check, RULES_SCENE, "scene", "%s", error.message);
        return false;
    }
    char course_hash[NAME_SIZE];
    TEXT_FORMAT(course_hash, "%016" PRIx64, scene_course_hash(scene));
    if (sim_version_is_known(row->spec.sim_version) && !text_equal(course_hash, row->course_hash))
        FAULT_IN_ROW(check, RULES_SCENE, "scene", "course_hash is %s, but its scene gives %s",
                     row->course_hash, course_hash);
    check_layout(check, scene);
    check->loaded->checked.has_goal = true;
    check->loaded->checked.goal_cm = scene->goal_cm;
    return true;
}

static bool is_recorded_angle(double angle_deg)
{
    return angle_deg >= 0 && angle_deg <= 360;
}

// The goal's offset follows from the pose, so this finds a change to either, even without images.
void check_poses(RowCheck *check, const RowBatch *rows)
{
    const LoadedEpisode *loaded = check->loaded;
    if (!loaded->checked.has_goal)
        return;
    const Scene scene = {.goal_cm = loaded->checked.goal_cm};
    array_for_each (frame, &rows->frames) {
        if (!lengths_are_valid(frame->state.position_cm) ||
            !is_recorded_angle(frame->state.pitch_deg) ||
            !is_recorded_angle(frame->state.yaw_deg)) {
            FAULT_IN_FRAME(check, RULES_POSES, "scene", frame->sim_frame,
                           "the pawn's pose is out of range");
            continue;
        }
        Vec3 goal_cm = pawn_goal_relative_cm(&frame->state, &scene);
        if (sim_version_is_known(loaded->episode.row.spec.sim_version) &&
            vec3_length(vec3_sub(goal_cm, frame->goal_relative_cm)) != 0)
            FAULT_IN_FRAME(check, RULES_POSES, "scene", frame->sim_frame,
                           "the goal's offset does not follow from the position and the yaw");
    }
}
