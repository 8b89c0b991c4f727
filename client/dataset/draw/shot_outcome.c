#include "client/dataset/draw/shot_outcome.h"

#include <jansson.h>

#include "common/base/text.h"

#define FOREIGN_TARGET_PREFIX "target"

const char *const SHOT_OUTCOME_NAMES[] = {"target",    "pawn",    "character",
                                          "team_mate", "scenery", "nothing"};

bool event_is_shot_outcome(const EventRow *event)
{
    return text_equal(event->event, "hit") || text_equal(event->event, "miss");
}

static Vec3 impact_position_cm(const EventRow *hit)
{
    Vec3 impact_cm = {0};
    json_t *data = json_loads(hit->data, 0, NULL);
    json_unpack(data, "{s[FFF]}", "impact_position_cm", &impact_cm.x, &impact_cm.y, &impact_cm.z);
    json_decref(data);
    return impact_cm;
}

static double distance_to_bounds(Vec3 point, Bounds box)
{
    Vec3 nearest = {clamp(point.x, box.min.x, box.max.x), clamp(point.y, box.min.y, box.max.y),
                    clamp(point.z, box.min.z, box.max.z)};
    return vec3_distance(point, nearest);
}

static ShotOutcome outcome_of_actor(const Actor *actor)
{
    return actor->flags & ACTOR_TARGET      ? SHOT_STRUCK_TARGET
           : actor->flags & ACTOR_CHARACTER ? SHOT_STRUCK_CHARACTER
                                            : SHOT_STRUCK_SCENERY;
}

// The shot may have destroyed its actor, or the same frame spawned it, so this looks both before
// and after the frame. Names need not be unique, so it takes the actor nearest to the impact.
static bool classify_by_scene(ScenePlayback *playback, const EventRow *hit, ShotOutcome *outcome,
                              Error *error)
{
    Vec3 impact_cm = impact_position_cm(hit);
    double nearest_cm = INFINITY;
    *outcome = SHOT_STRUCK_SCENERY;
    for (int32_t frame = hit->sim_frame - 1; frame <= hit->sim_frame; frame++) {
        const Scene *scene = scene_playback_seek(playback, frame, error);
        if (!scene)
            return false;
        array_for_each (actor, &scene->actors) {
            if (actor->flags & ACTOR_DESTROYED || !text_equal(actor->name, hit->target_id))
                continue;
            double distance_cm = distance_to_bounds(impact_cm, actor->bounds);
            if (distance_cm < nearest_cm) {
                nearest_cm = distance_cm;
                *outcome = outcome_of_actor(actor);
            }
        }
    }
    return true;
}

static bool classify_by_team(ShotClassifier *classifier, PawnId victim, ShotOutcome *outcome,
                             Error *error)
{
    const EpisodeRow *row = &classifier->episode->row;
    *outcome = SHOT_STRUCK_PAWN;
    if (row->team == 0 || victim >= WORLD_PAWNS_MAX)
        return true;
    if (!classifier->has_teams)
        classifier->has_teams =
            match_teams_read(classifier->source, row, &classifier->teams, error);
    if (classifier->teams.of_pawn[victim] == row->team)
        *outcome = SHOT_STRUCK_TEAM_MATE;
    return classifier->has_teams;
}

bool shot_classify(ShotClassifier *classifier, const EventRow *event, ShotOutcome *outcome,
                   Error *error)
{
    if (text_equal(event->event, "miss")) {
        *outcome = SHOT_STRUCK_NOTHING;
    } else if (event->victim > 0) {
        return classify_by_team(classifier, event->victim - 1, outcome, error);
    } else if (episode_is_foreign(&classifier->episode->row)) {
        bool is_target =
            strncmp(event->target_id, FOREIGN_TARGET_PREFIX, strlen(FOREIGN_TARGET_PREFIX)) == 0;
        *outcome = is_target ? SHOT_STRUCK_TARGET : SHOT_STRUCK_SCENERY;
    } else {
        if (!classifier->playback)
            classifier->playback = scene_playback_create(classifier->episode, error);
        return classifier->playback &&
               classify_by_scene(classifier->playback, event, outcome, error);
    }
    return true;
}

void shot_classifier_free(ShotClassifier *classifier)
{
    scene_playback_destroy(classifier->playback);
    classifier->playback = NULL;
}
