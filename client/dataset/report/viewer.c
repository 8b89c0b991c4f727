#include "client/dataset/report/viewer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/draw/shot_outcome.h"
#include "client/dataset/report/course_map.h"
#include "client/dataset/report/episode_facts.h"
#include "client/util/json_safe.h"
#include "proto/messages/script_event_format.h"

#define FRAMES_MAX (120 * FRAMES_PER_SECOND)
#define EVENTS_MAX 900
#define EVENT_TEXT_SIZE 200

// The columns of `frames` that the viewer shows.
static const char *const COLUMNS[] = {
    "move_right",   "move_forward", "look_yaw",  "look_pitch", "jump_pressed",
    "fire_pressed", "filled",       "collision", "x_cm",       "y_cm",
    "z_cm",         "yaw_deg",      "vx_cm_s",   "vy_cm_s",    "buttons",
};

static json_t *columns_json(const FrameRows *frames)
{
    json_t *columns = json_object();
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const Field *field = field_find(FRAME_FIELDS, COLUMNS[i], strlen(COLUMNS[i]));
        json_t *values = json_array();
        array_for_each (frame, frames) {
            FieldNumber value = field_get(field, frame);
            json_array_append_new(values, field->type == FIELD_DOUBLE
                                              ? value_number(value.as_double)
                                              : json_integer(value.as_int32));
        }
        json_object_set_new(columns, COLUMNS[i], values);
    }
    return columns;
}

// Of the data it takes only numbers unless `with_text`, since anything may have been put there.
static json_t *event_json(const EventRow *event, bool with_text)
{
    json_t *object = json_pack("{si so so}", "frame", event->sim_frame, "event",
                               value_text(event->event), "target_id", value_text(event->target_id));
    char text[EVENT_TEXT_SIZE];
    if (with_text && script_event_describe(event->event, event->data, text, sizeof text))
        json_object_set_new(object, "text", value_text(text));
    json_t *data = json_loads(event->data, 0, NULL);
    Vec3 impact_cm;
    double distance_cm;
    if (json_unpack(data, "{s[FFF] sF}", "impact_position_cm", &impact_cm.x, &impact_cm.y,
                    &impact_cm.z, "distance_cm", &distance_cm) == 0) {
        json_object_set_new(object, "impact_cm", course_map_point_json(impact_cm));
        json_object_set_new(object, "distance_cm", value_number(distance_cm));
    }
    json_decref(data);
    return object;
}

// A shot at a wall is a `hit` in the rows, and a miss to the person who looks at it.
static bool put_shot_outcome(json_t *object, ShotClassifier *shots, const EventRow *event,
                             Error *error)
{
    if (!event_is_shot_outcome(event))
        return true;
    ShotOutcome outcome;
    if (!shot_classify(shots, event, &outcome, error))
        return false;
    json_object_set_new(object, "kind", json_string(shot_outcome_is_hit(outcome) ? "hit" : "miss"));
    json_object_set_new(object, "struck", json_string(SHOT_OUTCOME_NAMES[outcome]));
    return true;
}

// It ends before the first frame whose events would not all fit, so that what it shows is whole.
static bool read_clip(const Episode *episode, bool anonymous, FrameRows *frames, json_t *events,
                      Error *error)
{
    FrameCursor cursor = {episode};
    ShotClassifier shots = {episode};
    bool ok = true;
    for (int32_t frame = 0; ok && frame < MIN(episode->row.frame_count, FRAMES_MAX); frame++) {
        FrameView view;
        ok = frame_cursor_seek(&cursor, frame, &view, error);
        if (!ok || json_array_size(events) + view.event_count > EVENTS_MAX)
            break;
        array_push(frames, *view.frame);
        for (size_t i = 0; ok && i < view.event_count; i++) {
            json_t *event = event_json(&view.events[i], !anonymous);
            json_array_append_new(events, event);
            ok = put_shot_outcome(event, &shots, &view.events[i], error);
        }
    }
    shot_classifier_free(&shots);
    frame_cursor_free(&cursor);
    return ok;
}

// The frames at which the pawn was put somewhere, and did not walk there.
static json_t *jumps_json(const FrameRows *frames)
{
    json_t *jumps = json_array();
    array_for_each (frame, frames)
        if (frame->cut)
            json_array_append_new(jumps, json_integer(frame->sim_frame));
    return jumps;
}

static json_t *about_json(const EpisodeRow *row)
{
    // The seed is text, because JavaScript's numbers cannot hold every one.
    return json_pack("{sb si so ss so so so so so si sb}", "success", episode_succeeded(row),
                     "branch_frame", row->branch_frame, "episode_id", value_text(row->episode_id),
                     "mode", MODE_NAMES[row->setup.mode], "seed",
                     json_sprintf("%lld", (long long)row->setup.seed), "end_reason",
                     value_text(episode_outcome(row) ? ending_name(&row->ending) : NULL),
                     "client_name", value_text(row->client_name), "tag", value_text(row->setup.tag),
                     "parent_episode_id", value_text(row->parent_episode_id), "frame_count",
                     row->frame_count, "foreign", episode_is_foreign(row));
}

json_t *viewer_data_json(LoadedEpisode *loaded, bool anonymous)
{
    const Episode *episode = &loaded->episode;
    Error ignored;
    FrameRows frames = {0};
    json_t *events = json_array(), *changes = NULL, *clip = NULL;
    if (check_frames(loaded, (FrameRange){0, FRAMES_MAX}) &&
        read_clip(episode, anonymous, &frames, events, &ignored) && frames.count > 0)
        changes = course_map_changes_json(episode, (int32_t)frames.count, &ignored);
    if (changes) {
        clip = about_json(&episode->row);
        json_object_set_new(clip, "columns", columns_json(&frames));
        json_object_set_new(clip, "buttons",
                            button_set_to_json(&episode->row.spec.buttons, BUTTONS_ALL));
        json_object_set(clip, "events", events);
        json_object_set_new(clip, "outline", course_map_json(episode));
        json_object_set_new(clip, "actor_changes", changes);
        json_object_set_new(clip, "depth_range_cm", json_real(DEPTH_RANGE_CM));
        json_object_set_new(clip, "fov_deg", json_real(episode->row.spec.camera.fov_deg));
        json_object_set_new(clip, "jumps", jumps_json(&frames));
    }
    json_decref(events);
    array_free(&frames);
    return clip;
}
