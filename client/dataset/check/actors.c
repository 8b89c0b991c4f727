#include "client/dataset/check/actors.h"

#include "common/scene/snapshot.h"

bool actor_check_start(ActorCheck *actors, RowCheck *check, Scene *scene, Error *error)
{
    *actors = (ActorCheck){check, scene, scene ? (int32_t)scene->actors.count : 0, INT32_MIN,
                           .expected = KEYFRAME_AS_BUILT};
    const Episode *episode = &check->loaded->episode;
    for (int32_t frame = episode_match_range(episode).end - 1; scene && frame >= 0;) {
        if (!episode_read_keyframe(episode, frame, &actors->stored, error))
            return false;
        frame = MIN(frame, actors->stored.world_frame);
        if (frame >= 0)
            array_push(&actors->keyframes_due, frame--);
    }
    return true;
}

// When the actor last changed is not drawn, so a source need not keep it.
static bool is_same_actor(ActorRow a, const ActorRow *b)
{
    a.world_frame = b->world_frame;
    for (const Field *field = ACTOR_FIELDS; field->name; field++)
        if (field->type == FIELD_DOUBLE
                ? field_get(field, &a).as_double != field_get(field, b).as_double
                : !field_is_equal(field, &a, b))
            return false;
    return true;
}

static void compare_keyframe(ActorCheck *actors, int32_t world_frame)
{
    const ActorRows *due = &actors->expected.actors, *stored = &actors->stored.actors;
    size_t i = 0;
    while (i < due->count && i < stored->count && is_same_actor(due->items[i], &stored->items[i]))
        i++;
    if (i < due->count || i < stored->count)
        FAULT_IN_ROW(actors->check, RULES_SCENE, "scene",
                     "the keyframe at world frame %d differs from the rows of actor %d",
                     world_frame,
                     MIN(i < due->count ? due->items[i].change.id : INT32_MAX,
                         i < stored->count ? stored->items[i].change.id : INT32_MAX));
}

static bool check_keyframes_before(ActorCheck *actors, int32_t end_frame, Error *error)
{
    for (; actors->keyframes_due.count > 0; actors->keyframes_due.count--) {
        int32_t frame = actors->keyframes_due.items[actors->keyframes_due.count - 1];
        if (frame >= end_frame)
            break;
        if (!episode_read_keyframe(&actors->check->loaded->episode, frame, &actors->stored, error))
            return false;
        compare_keyframe(actors, frame);
    }
    return true;
}

bool actor_check_add(ActorCheck *actors, const ActorRows *rows, Error *error)
{
    actors->has_rows |= rows->count > 0;
    if (!actors->scene)
        return true;
    array_for_each (row, rows) {
        if (!check_keyframes_before(actors, row->world_frame, error))
            return false;
        if (!scene_apply(actors->scene, &row->change, &actors->check->loaded->episode.assets) ||
            !lengths_are_valid(row->velocity.linear_cm_s) ||
            !lengths_are_valid(row->velocity.angular_deg_s) ||
            row->world_frame < actors->previous_frame) {
            FAULT_IN_ROW(actors->check, RULES_SCENE, "scene",
                         "the change of actor %d at world frame %d is impossible", row->change.id,
                         row->world_frame);
            actors->keyframes_due.count = 0; // there is nothing sound to compare them with
        }
        if (actors->keyframes_due.count > 0)
            keyframe_add(&actors->expected, row, actors->built_actors);
        actors->previous_frame = row->world_frame;
    }
    return true;
}

bool actor_check_finish(ActorCheck *actors, Error *error)
{
    const Episode *episode = &actors->check->loaded->episode;
    // check_scene has reported one that has a scene as well.
    if (actors->has_rows && episode_is_foreign(&episode->row) && !episode->row.scene_hash[0] &&
        !episode->scene.count)
        FAULT_IN_ROW(actors->check, RULES_SCENE, "scene", "it has a scene, but no sim_version");
    return check_keyframes_before(actors, INT32_MAX, error);
}

void actor_check_free(ActorCheck *actors)
{
    array_free(&actors->keyframes_due);
    keyframe_free(&actors->expected);
    keyframe_free(&actors->stored);
}
