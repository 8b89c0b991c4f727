#include "client/dataset/draw/label_names.h"

#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/image/image.h"
#include "common/render/camera_placement.h"
#include "common/scene/actor_class.h"
#include "common/scene/pawn_body.h"

static void name_value(json_t *names, int value, const char *name)
{
    char key[12];
    TEXT_FORMAT(key, "%d", value);
    const json_t *known = json_object_get(names, key);
    if (!known)
        json_object_set_new(names, key, json_string(name));
    else if (json_is_string(known) && !text_equal(json_string_value(known), name))
        json_object_set_new(names, key, json_null());
}

static void name_class(LabelNames *names, const char *class_name)
{
    name_value(names->classes, class_number(class_name), class_name);
}

static void name_actor(LabelNames *names, ActorId actor, const char *name, const char *class_name)
{
    name_value(names->segments, actor_segment(actor), name);
    name_class(names, class_name);
}

static void name_rows(LabelNames *names, const ActorRows *rows)
{
    array_for_each (row, rows)
        if (row->change.body.mesh[0])
            name_actor(names, row->change.id, row->change.body.name, row->change.body.class_name);
}

// Of the actors that were spawned before the frame and are still there.
static bool name_earlier_actors(LabelNames *names, const Episode *episode, int32_t built_actors,
                                int32_t world_frame, Error *error)
{
    Keyframe keyframe = KEYFRAME_AS_BUILT;
    RowBatch rows = {0};
    bool ok = episode_read_keyframe(episode, world_frame - 1, &keyframe, error);
    FrameRange left = {keyframe.world_frame < 0 ? INT32_MIN : keyframe.world_frame + 1,
                       world_frame};
    while (ok && left.first < left.end) {
        ok = episode_read_match(episode, MATCH_ACTORS, &left, &rows, error);
        array_for_each (row, &rows.actors)
            keyframe_add(&keyframe, row, built_actors);
    }
    name_rows(names, &keyframe.actors);
    row_batch_free(&rows);
    keyframe_free(&keyframe);
    return ok;
}

static void name_own_figure(LabelNames *names, PawnId pawn, const CameraRig *rig)
{
    char name[NAME_SIZE];
    TEXT_FORMAT(name, PAWN_NAME_FORMAT, pawn);
    for (int i = 0; i < rig->count; i++)
        if (camera_mount_shows_pawn(&rig->mounts[i]))
            name_value(names->segments, actor_segment(OWN_FIGURE_ID), name);
}

// The starting state may be some frames before frame 0, and show actors that are gone by then.
static bool find_first_world_frame(const Episode *episode, int32_t sim_frame, int32_t *world_frame,
                                   Error *error)
{
    *world_frame = episode->row.first_world_frame + sim_frame;
    if (sim_frame > 0)
        return true;
    Snapshot start = {0};
    bool ok = episode_read_start(episode, &start, error);
    *world_frame = start.world_frame + 1;
    snapshot_free(&start);
    return ok;
}

bool label_names_read(const Episode *episode, FrameRange range, const CameraRig *rig,
                      LabelNames *names, Error *error)
{
    Scene built;
    int32_t first;
    if (!find_first_world_frame(episode, range.first, &first, error) ||
        !scene_decode(bytes_span(&episode->scene), &episode->assets, &built, error))
        return false;
    *names = (LabelNames){json_object(), json_object()};
    name_value(names->segments, SEGMENT_SKY, "sky");
    name_value(names->classes, CLASS_SKY, "sky");
    name_class(names, "");
    name_class(names, CLASS_NAME_OF_PAWNS);
    int32_t built_actors = (int32_t)built.actors.count;
    array_for_each (actor, &built.actors)
        name_actor(names, actor->id, actor->name, actor->class_name);
    scene_free(&built);

    FrameRange left = {first, range.end > 0 ? episode->row.first_world_frame + range.end
                                            : episode_match_range(episode).end};
    RowBatch rows = {0};
    bool ok = name_earlier_actors(names, episode, built_actors, first, error);
    while (ok && left.first < left.end) {
        ok = episode_read_match(episode, MATCH_ACTORS, &left, &rows, error);
        name_rows(names, &rows.actors);
    }
    row_batch_free(&rows);
    name_own_figure(names, episode->row.pawn, rig);
    if (!ok)
        label_names_free(names);
    return ok;
}

void label_names_free(LabelNames *names)
{
    json_decref(names->segments);
    json_decref(names->classes);
    *names = (LabelNames){0};
}
